// Written by `cuecard init`. The hooks and events of OpenCode 1.
import { Relay, isDue, textOf, textPart } from "./relay.js"

const HOUSEKEEPING = /^You are a (title generator|context summarization agent)/
const GOES_ON = ["tool-calls", "unknown"]
// `opencode run` exits once its session is idle, and no hook before that is told that the turn is ending.
const EXITS_WHEN_IDLE = process.argv.includes("run")

// The count at which OpenCode 1 compacts by itself.
function hostsLimit({ context, input, output } = {}, { auto, reserved } = {}) {
  if (auto === false || !context) return Infinity
  const answer = Math.min(output || Infinity, 32000)
  return input ? input - (reserved ?? Math.min(answer, 20000)) : context - answer
}

export async function server(commands, { client, directory }, options) {
  if (!(await isDue(commands, directory))) return {}
  const relay = new Relay(commands, directory, options, {
    edition: "1",
    describe: async (id) => (await client.session.get({ path: { id } })).data,
    async messages(id) {
      const { data } = await client.session.messages({ path: { id } })
      return data?.slice(Math.max(data.findLastIndex(({ info }) => info.summary === true), 0))
    },
    show: (body) => client.tui.showToast({ body }),
    log: (message) => client.app.log({ body: { service: "cuecard", level: "warn", message } }).catch(() => {}),
    // With `auto`, the agent is told to go on afterwards.
    compact: async (id, { model, last }) =>
      client.session.summarize({ path: { id }, body: { ...model, auto: !last }, throwOnError: true }),
  })
  const limits = new Map() // by provider and model
  let compaction // the host's settings for it

  async function partChanged({ type, sessionID, messageID, tool, callID, state, text, time, synthetic }) {
    const session = relay.sessions.get(sessionID)
    if (session && type === "text" && time?.end && !synthetic) session.said = text
    if (session && type === "tool") session.calledIn = messageID
    if (type !== "tool") return
    // No hook runs after a tool that failed. The model is shown what one had printed when it was stopped.
    if (session && state.status === "error") {
      const text = [state.error, state.metadata?.output].filter(Boolean).join("\n")
      await relay.after(session, callID, tool, state.input, { text, failed: true })
    }
    // Nor for a command that the user ran with `!`, which unlike the agent's has no title.
    if (state.status === "completed" && ["bash", "shell"].includes(tool) && !state.title) {
      const result = { tool, input: state.input, text: state.output, is_users: true }
      await relay.unreported(await relay.session(sessionID), result)
    }
  }

  async function messageChanged({ id, sessionID, role, finish, error, summary, tokens, providerID, modelID }) {
    const session = relay.sessions.get(sessionID)
    if (!session || role !== "assistant") return
    if (error || !summary) session.isDone = !error && finish === "stop" && session.calledIn !== id
    if (!(finish || error) || session.step === id) return
    const text = session.said
    Object.assign(session, { step: id, said: "", summary: summary && text })
    if (error && summary) session.compactions.end()
    if (error || summary) return
    const limit = limits.get(`${providerID}/${modelID}`)
    const step = { text, tokens, last: !GOES_ON.includes(finish), model: { providerID, modelID } }
    await relay.stepped(sessionID, { ...step, window: limit?.context, hostsLimit: hostsLimit(limit, compaction) })
  }

  // A session is also idle after an abort, an error or a refused call, and must then stay so.
  async function idle(id) {
    const session = relay.sessions.get(id)
    if (EXITS_WHEN_IDLE || !session?.isDone || !session.request) return
    session.isDone = false
    const text = await relay.finishing(id)
    if (!text) return
    const { agent, model, system, tools, format } = session.request // or the host would take its defaults
    const parts = [{ ...textPart(text), synthetic: true }]
    const body = { agent, model, variant: model?.variant, system, tools, format, parts }
    await client.session.promptAsync({ path: { id }, body, throwOnError: true })
  }

  async function event({ event: { type, properties } }) {
    if (type === "message.part.updated") await partChanged(properties.part)
    if (type === "message.updated") await messageChanged(properties.info)
    if (type === "session.idle") await idle(properties.sessionID)
    if (type === "session.updated" && properties.info?.revert) relay.reverted(properties.info.id)
    if (type === "session.compacted")
      await relay.compacted(properties.sessionID, relay.sessions.get(properties.sessionID)?.summary || "")
  }

  const hooks = {
    async config(config) {
      compaction = config.compaction
      if ((await relay.ask("load")) === undefined) return
      config.mcp = { cuecard: relay.mcpServer, ...config.mcp }
      const agents = Object.values(config.agent ?? {}).filter((agent) => agent?.description)
      const descriptions = await relay.resolved(agents.map((agent) => `- agent: ${agent.description}`))
      agents.forEach((agent, at) => (agent.description = descriptions[at].slice("- agent: ".length)))
    },
    async "chat.message"(_, { message, parts }) {
      const session = await relay.session(message.sessionID, message.agent)
      if (session.sentBack && parts.some((part) => part.synthetic && part.text === session.sentBack)) return
      Object.assign(session, { request: message, isDone: false })
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text)
      const urls = parts.filter((part) => part.type === "file").map((part) => part.url)
      const text = parts.length && (await relay.prompt(session, typed.join("\n"), urls))
      const ids = { id: `${parts.at(-1)?.id}z`, messageID: message.id, sessionID: message.sessionID }
      if (text) parts.push({ ...ids, ...textPart(text), synthetic: true })
    },
    async "experimental.chat.system.transform"({ sessionID, model }, { system }) {
      if (!sessionID) return
      limits.set(`${model?.providerID}/${model?.id}`, model?.limit)
      const session = await relay.session(sessionID)
      // This hook is told neither the kind of request nor its agent.
      const blocks = await relay.blocks(session, !HOUSEKEEPING.test(system[0]))
      system.splice(0, system.length, ...(await relay.resolved(system, session)), ...blocks)
    },
    async "experimental.session.compacting"({ sessionID }, { context }) {
      const text = await relay.compacting(await relay.session(sessionID))
      if (text) context.push(text)
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const added = await relay.before(await relay.session(sessionID), callID, tool, args)
      if (added) Object.assign(args, added)
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const outcome = { text: result.output ?? textOf(result.content ?? []), exit: result.metadata?.exit }
      const text = await relay.after(await relay.session(sessionID), callID, tool, args, outcome)
      if (text && result.content) result.content.push(textPart(text))
      else if (text) result.output += `\n${text}`
    },
  }
  const guarded = Object.entries(hooks).map(([name, work]) => [name, relay.hook(work)])
  return { ...Object.fromEntries(guarded), event: relay.listener(event), dispose: () => relay.close() }
}
