// Written by `cuecard init`. The hooks and events of OpenCode 2.
import { Relay, isDue, textOf, textPart, within } from "./relay.js"

const MCP_MS = 8000
const EVENT_MS = 2000

export async function setup(commands, id, ctx) {
  if (!ctx.session?.hook) return // OpenCode 1 calls this as well
  if (!(await isDue(commands, ctx.location.directory))) return
  // Only the terminal's side of a plugin can show a toast: see tui.js.
  const events = { toast: { schema: { type: "object" } } }
  const terminal = await (async () => ctx.rpc.register({ id, methods: {}, events }, {}))().catch(() => {})
  const relay = new Relay(commands, ctx.location.directory, ctx.options, {
    edition: "2",
    async describe(sessionID) {
      const info = await ctx.session.get({ sessionID })
      return { ...info, agent: info.agent ?? (await ctx.agent.list().catch(() => {}))?.data?.[0]?.id }
    },
    // A revert is carried out only after the next prompt's hook.
    async messages(sessionID) {
      const [{ revert }, all] = await Promise.all([ctx.session.get({ sessionID }), ctx.session.context({ sessionID })])
      const end = all.findIndex(({ id }) => id === revert?.messageID)
      return end < 0 ? all : all.slice(0, end)
    },
    show: (toast) => terminal.events.emit("toast", toast),
    log: console.warn,
    compact: async (sessionID) => ctx.session.compact({ sessionID }),
  })
  if ((await relay.ask("load")) === undefined) return () => relay.close()
  await ctx.mcp.transform((servers) => {
    if (relay.answers && !servers.get("cuecard")) servers.set("cuecard", relay.mcpServer)
  })

  let connected // the first request would not wait for the server
  async function awaitTools() {
    const end = Date.now() + MCP_MS
    while (Date.now() < end && !(await ctx.tool.list()).some((tool) => tool.id.startsWith("cuecard_")))
      await new Promise((done) => setTimeout(done, 50))
  }

  async function prompt({ sessionID, prompt }) {
    connected ??= awaitTools().catch(() => {})
    const session = await relay.session(sessionID)
    if (session.prompted) await relay.describe(session) // the user may have switched agents
    const text = await relay.prompt(session, prompt.text, prompt.files?.map((file) => file.uri) ?? [])
    if (text) await ctx.session.synthetic({ sessionID, text, resume: false })
    await connected
  }

  async function request({ sessionID, agent, system, tools }) {
    const session = await relay.session(sessionID, agent)
    const blocks = await relay.blocks(session, Boolean(agent)) // a title request has none
    const texts = await relay.resolved([...system.map((part) => part.text), tools?.subagent?.description], session)
    if (tools?.subagent) tools.subagent.description = texts.at(-1)
    const parts = system.map((part, at) => ({ ...part, text: texts[at] })).filter((part) => part.text)
    system.splice(0, system.length, ...parts, ...blocks.map(textPart))
  }

  async function step(given) {
    const session = await relay.session(given.sessionID)
    const { id, providerID } = given.model ?? {}
    const models = (await ctx.model?.list().catch(() => {}))?.data ?? []
    session.window = models.find((model) => model.id === id && model.providerID === providerID)?.limit?.context
    // The event that ends a compaction comes a moment after the next request has begun.
    await within(EVENT_MS, session.compactions.running).catch(() => session.compactions.end())
    await request(given)
  }

  async function compaction(given) {
    const text = await relay.compacting(await relay.session(given.sessionID))
    await request(given)
    if (text) given.system.push(textPart(text))
  }

  const running = new Map() // by id, the calls that `after` has not seen
  async function before(call) {
    const added = await relay.before(await relay.session(call.sessionID, call.agent), call.id, call.tool, call.input)
    running.set(call.id, { tool: call.tool, input: call.input })
    if (added) call.input = { ...call.input, ...added }
  }

  async function after(call) {
    const { sessionID, tool, input, status, result, error } = call
    running.delete(call.id)
    const content = result?.content ?? []
    const parts = typeof content === "string" ? [textPart(content)] : content
    const failed = status !== "completed"
    const outcome = { text: failed ? error?.message : textOf(parts), exit: result?.metadata?.exit, failed }
    const text = await relay.after(await relay.session(sessionID), call.id, tool, input, outcome)
    if (text && result) call.result = { ...result, content: [...parts, textPart(text)] }
  }

  // The host waits for this, and goes on if there is new input. Without `resume`, an interrupted turn stays over.
  async function idle({ sessionID }) {
    const text = await relay.finishing(sessionID)
    if (text) await ctx.session.synthetic({ sessionID, text, resume: false })
  }

  async function stepped(session) {
    const step = { ...session.ended, window: session.window }
    session.ended = undefined
    await relay.stepped(session.id, step)
  }

  async function event({ type, data, location }) {
    const session = relay.sessions.get(data?.sessionID)
    // No hook runs for a command that the user ran with `!`, which may be the first thing in a session.
    if (type === "session.shell.ended" && (session || location?.directory === ctx.location.directory)) {
      const result = { tool: "shell", input: { command: data.shell.command }, text: data.output?.output, is_users: true }
      await relay.unreported(await relay.session(data.sessionID), result)
    }
    if (!session) return
    // Nor after a call that the user or another plugin refused.
    if (type === "session.tool.failed" && running.has(data.id)) {
      const text = textOf([textPart(data.error?.message), ...(data.content ?? [])])
      const result = { ...running.get(data.id), text, failed: true }
      running.delete(data.id)
      await relay.unreported(session, result)
    }
    if (type.startsWith("session.revert.")) relay.reverted(session.id)
    if (type === "session.text.ended") session.said = data.text
    if (type === "session.step.ended") {
      session.ended = { text: session.said, tokens: data.tokens, last: data.finish !== "tool-calls" }
      session.said = ""
    }
    // OpenCode 2 decides on its own compaction between two steps, so ours waits for the next to begin.
    if (session.ended && (session.ended.last || type === "session.step.started")) await stepped(session)
    if (type === "session.compaction.started") {
      session.ended = undefined
      session.compactions.begin()
    }
    if (type === "session.compaction.failed") session.compactions.end()
    if (type === "session.compaction.ended") await relay.compacted(session.id, data.text)
  }

  await ctx.session.hook("prompt", relay.hook(prompt))
  const kinds = { context: step, compaction, generate: request, title: request }
  for (const [kind, work] of Object.entries(kinds)) await ctx.session.hook(kind, relay.hook(work))
  await ctx.session.hook("experimental.idle", relay.hook(idle))
  await ctx.tool.hook("execute.before", relay.hook(before))
  await ctx.tool.hook("execute.after", relay.hook(after))
  const listener = relay.listener(event)
  const stop = new AbortController()
  void (async () => {
    for await (const each of ctx.event.subscribe({ signal: stop.signal })) void listener(each)
  })().catch(() => {})
  return () => {
    stop.abort()
    return relay.close()
  }
}
