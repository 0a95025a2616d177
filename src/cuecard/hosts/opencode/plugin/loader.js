// Written by `cuecard init`. OpenCode 1 does not look into folders; OpenCode 2 finds cuecard/ by itself.
import plugin from "./cuecard/index.js"

export default { id: `${plugin.id}-loader`, server: plugin.server, setup() {} }
