// Written by `cuecard init`. It relays the hooks of OpenCode 1 (`server`) and 2 (`setup`) to cuecard,
// which decides everything. A failure here must never fail a turn: only a guard's block throws.
import { server } from "./opencode1.js"
import { setup } from "./opencode2.js"

const COMMANDS = {"hook": ["cuecard", "hook", "opencode"], "mcp": ["cuecard", "mcp"]}

// The user's copy and the project's may both be loaded. Their ids must differ, and the later one answers.
const id = import.meta.url.includes("/.opencode/plugins/") ? "cuecard" : "cuecard-user"

export default {
  id,
  server: (input, options) => server(COMMANDS, input, options),
  setup: (ctx) => setup(COMMANDS, id, ctx),
}
