// Written by `cuecard init`. What both versions do at each hook: ask `cuecard hook opencode`, and keep its answers.
import { spawn } from "node:child_process"
import { homedir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { Compactions } from "./compaction.js"

const COMMAND_MS = 5000 // cuecard gives up by itself a little sooner
const GUARD_MS = 9000 // as it does before a tool
const HOOK_MS = 20000
const HISTORY_MS = 2000
const GONE = "Notes and guards are off. Install cuecard again, and run cuecard init."
const OURS = /<\/(cuecard|note)>/
const WARNING_MS = 15000
const MAX_SESSIONS = 500
const MAX_STRING = 1 << 20
const MAX_UNREPORTED = 10
const END = 32000 // characters at each end of a long output, which is all that cuecard reads
const loaded = (globalThis[Symbol.for("cuecard.plugins")] ??= [])

class Blocked extends Error {}

export class Relay {
  sessions = new Map()
  warnings = new Map()
  scripts = new Map() // by call id: text that Code Mode's inner calls earned, which the model would not see
  reports = new Set() // on their way, with nobody waiting

  constructor(commands, directory, options, host) {
    const settings = process.env.XDG_CONFIG_HOME || join(homedir(), ".config")
    this.place = { directory, options, edition: host.edition, user_folder: join(settings, "opencode") }
    this.commands = commands
    this.host = host
    loaded.push(this)
  }

  async close() {
    await Promise.allSettled(this.reports)
    if (loaded.includes(this)) loaded.splice(loaded.indexOf(this), 1)
  }

  get mcpServer() {
    return { type: "local", command: [...this.commands.mcp], codemode: false }
  }

  get answers() {
    return loaded.findLast((other) => other.place.directory === this.place.directory) === this
  }

  hook(work) {
    return async (...given) => {
      if (!this.answers) return
      try {
        await within(HOOK_MS, work(...given))
      } catch (error) {
        if (error instanceof Blocked) throw new Error(error.message)
        this.host.log(`cuecard: a hook failed: ${error}`)
      }
    }
  }

  // For an event. The host waits for none, so `close` does.
  listener(work) {
    const hook = this.hook(work)
    return (event) => {
      const report = hook(event).finally(() => this.reports.delete(report))
      this.reports.add(report)
      return report
    }
  }

  // Gives undefined if cuecard is not installed, and null if it had no answer.
  async ask(event, session, details) {
    const payload = { event, ...this.place, session: session?.id, parent: session?.parent, agent: session?.agent }
    const unreported = session?.unreported
    const reply = await run(this.commands.hook, { ...payload, ...details, unreported }, this.place.directory)
    if (session && reply !== null) session.unreported = session.unreported.filter((each) => !unreported.includes(each))
    // The team's form runs `cuecard` from PATH, and is silent for someone who has none.
    const gone = reply === undefined && event === "start" && this.commands.hook[0] !== "cuecard"
    this.show(reply ?? (gone ? { problems: [GONE] } : {})).catch(() => {})
    return reply
  }

  // A toast replaces the one before it, so a warning is repeated until it has had its time.
  async show({ for_user, problems = [] }) {
    if (!for_user && !problems.length) return
    const now = Date.now()
    for (const problem of problems) this.warnings.set(`cuecard: ${problem}`, now + WARNING_MS)
    for (const [warning, end] of this.warnings) if (end < now) this.warnings.delete(warning)
    const message = [...this.warnings.keys(), for_user].filter(Boolean).join("\n")
    const style = this.warnings.size ? { variant: "warning", duration: WARNING_MS } : { variant: "info" }
    await this.host.show({ message, ...style })
  }

  async session(id, agent) {
    const fresh = () => ({ id, unreported: [], standing: new Map(), resolved: new Map(), compactions: new Compactions() })
    const session = this.sessions.get(id) ?? fresh()
    this.sessions.delete(id)
    this.sessions.set(id, session)
    if (this.sessions.size > MAX_SESSIONS) this.sessions.delete(this.sessions.keys().next().value)
    await (session.known ??= this.describe(session).then(() => (session.agent ??= "build")))
    await session.reopened
    if (agent) session.agent = agent
    return session
  }

  async describe(session) {
    const info = await within(COMMAND_MS, this.host.describe(session.id)).catch(() => {})
    session.parent = info?.parentID ?? undefined
    session.agent = info?.agent ?? session.agent
  }

  // Asked once for each agent, so that the system prompt stays as the provider has cached it.
  standing(session) {
    if (!session.standing.has(session.agent)) session.standing.set(session.agent, this.ask("start", session))
    return session.standing.get(session.agent)
  }

  async blocks(session, forAgent) {
    const reply = (await this.standing(session)) ?? {}
    if (forAgent) session.stepBegan = Date.now() / 1000
    return (forAgent ? [reply.text, reply.general, reply.for_agent] : [reply.general]).filter(Boolean)
  }

  // Gives text for the summary.
  async compacting(session) {
    session.compactions.begin()
    return (await this.ask("compacting", session))?.text
  }

  async compacted(id, summary) {
    const session = this.sessions.get(id)
    if (!session) return
    const before = session.standing.get(session.agent)
    session.reopened = this.ask("compact", session, { text: summary }).then((reply) => reply ?? before)
    session.standing = new Map([[session.agent, session.reopened]])
    session.compactions.end()
    await session.reopened
  }

  // One request to the model is over. A subagent is left alone: a summary could take its report's place.
  async stepped(id, step) {
    const session = this.sessions.get(id)
    if (!session || session.parent) return
    const answered = step.last && step.text && this.ask("answer", session, { text: step.text })
    const settings = (await this.standing(session))?.compaction
    const percent = settings && session.compactions.claim(step, settings)
    if (percent) {
      this.show({ for_user: `cuecard: compacting early, at ${percent}% of the context window` }).catch(() => {})
      // Never awaited: OpenCode 1 answers only when the whole turn is over.
      this.host.compact(id, step).catch((error) => {
        session.compactions.end()
        this.host.log(`cuecard: early compaction failed: ${error}`)
      })
    }
    await answered
  }

  // The agent is about to end its turn. Gives the text with which to send it back, if any.
  async finishing(id) {
    const session = this.sessions.get(id)
    if (!session || session.parent) return
    const reply = await this.ask("finishing", session, { sent_back: Boolean(session.sentBack) })
    if (reply?.blocked) return (session.sentBack = reply.text)
  }

  async prompt(session, text, urls) {
    session.sentBack = undefined
    if (session.standing.has(session.agent) && !(await this.standing(session))) session.standing.delete(session.agent)
    await this.standing(session)
    session.prompted = true
    session.compactions.asked = false // in case the last turn was stopped before it came to that
    return (await this.ask("prompt", session, { text, files: urls.flatMap(pathOf), ...(await this.history(session)) }))?.text
  }

  // What the conversation holds of ours, when the ledger may not know: it may be a fork, or have been reverted.
  async history(session) {
    const { followed, reverted } = session
    if (followed && !reverted) return
    Object.assign(session, { followed: true, reverted: false })
    const messages = await within(HISTORY_MS, this.host.messages(session.id)).catch(() => {})
    if (!messages) return
    const history = []
    const keep = (_, value) => (typeof value === "string" && OURS.test(value) && history.push(value), value)
    const text = JSON.stringify(messages, keep)
    return { history, reverted, answered: /"(role|type)":"assistant"/.test(text) }
  }

  reverted(id) {
    const session = this.sessions.get(id)
    if (session) session.reverted = true
  }

  async resolved(texts, session) {
    const known = session?.resolved ?? new Map()
    const fresh = texts.filter((text) => text?.includes?.("{env:") && !known.has(text))
    const reply = fresh.length ? await this.ask("resolve", session, { texts: fresh }) : null
    fresh.forEach((text, at) => known.set(text, reply?.texts?.[at] ?? text))
    return texts.map((text) => known.get(text) ?? text)
  }

  // Gives arguments to add.
  async before(session, id, tool, input) {
    if (tool === "execute") this.scripts.set(id, [])
    const reply = await this.ask("before", session, { tool, input, step_began: session.stepBegan })
    if (reply?.blocked) throw new Blocked(reply.text)
    return reply?.input
  }

  // The outcome has the tool's `text`, and a command's `exit` or another tool's `failed`.
  async after(session, id, tool, input, outcome) {
    const inner = this.scripts.get(id)
    if (tool === "execute") {
      this.scripts.delete(id)
      return inner?.join("\n")
    }
    const at = Date.now()
    const reply = await this.ask("after", session, { tool, input, ...outcome })
    if (reply === null) this.keep(session, { tool, input, ...outcome }, at)
    if (!inner) return reply?.text
    if (reply?.text) inner.push(reply.text)
  }

  // A result that no hook of the host's comes with: a refusal, or what the user's own command printed.
  async unreported(session, result) {
    this.keep(session, result, Date.now())
    await this.ask("unreported", session)
  }

  // It goes with each of the session's events, until one is answered.
  keep(session, result, at) {
    const whole = String(result.text ?? "")
    const text = whole.length > 2 * END ? `${whole.slice(0, END)}\n${whole.slice(-END)}` : whole
    session.unreported = [...session.unreported, { ...result, text, at: at / 1000 }].slice(-MAX_UNREPORTED)
  }
}

// A copy with a gate is among the user's plugins. It serves only a project that was set up in another worktree.
export async function isDue({ gate }, directory) {
  return !gate || (await run(gate, { event: "before" }, directory)) === true
}

// An attachment may also be pasted data, or a server's resource.
function pathOf(url) {
  try {
    return [fileURLToPath(url)]
  } catch {
    return []
  }
}

function run([program, ...words], payload, cwd) {
  const timeout = payload.event === "before" ? GUARD_MS : COMMAND_MS
  // OpenCode 2 ends its whole process group on exit, which would take the record of the last answer with it.
  const detached = process.platform !== "win32"
  const options = { cwd, detached, stdio: ["pipe", "pipe", "ignore"], windowsHide: true }
  // A huge file's content is cut, so that the call is still within the size that guards look at.
  const cut = (key, value) => (/^(content|oldString|newString)$/.test(key) ? value?.slice?.(0, MAX_STRING) : value)
  return new Promise((done) => {
    const child = spawn(program, words, options)
    const parts = []
    const timer = setTimeout(() => (child.kill("SIGKILL"), done(null)), timeout)
    child.stdout.on("data", (part) => parts.push(part))
    child.on("error", () => (clearTimeout(timer), done(undefined)))
    child.on("close", (status) => {
      clearTimeout(timer)
      try {
        done(status ? undefined : JSON.parse(Buffer.concat(parts).toString()))
      } catch {
        done(null)
      }
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload, cut))
  }).catch(() => undefined)
}

export function within(milliseconds, work) {
  let timer
  const late = new Promise((_, fail) => (timer = setTimeout(() => fail(new Error("it took too long")), milliseconds)))
  return Promise.race([work, late]).finally(() => clearTimeout(timer))
}

export const textPart = (text) => ({ type: "text", text })
export const textOf = (parts) => parts.map((part) => part.text ?? "").join("\n")
