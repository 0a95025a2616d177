// Written by `cuecard init`. OpenCode 2 runs this in the terminal, where it shows what index.js sends.
import plugin from "./index.js"

export default {
  id: plugin.id,
  setup: (ctx) => ctx.data.on(`rpc.${plugin.id}.toast`, ({ data }) => ctx.ui.toast.show(data)),
}
