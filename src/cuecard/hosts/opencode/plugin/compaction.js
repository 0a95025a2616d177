// Written by `cuecard init`. When to compact a session before OpenCode would, and never beside it.

export class Compactions {
  running // a promise, while the host is at it, whoever asked
  #finish
  asked = false // by us, in this turn
  #last = -Infinity

  begin() {
    this.running ??= new Promise((done) => (this.#finish = done))
  }

  end() {
    this.#finish?.()
    this.running = undefined
    this.asked = false
    this.#last = Date.now()
  }

  // Gives how full the window is, in percent, if the caller is to ask for a compaction now.
  claim({ tokens, window, hostsLimit = Infinity }, settings) {
    const { input = 0, output = 0, reasoning = 0, cache = {} } = tokens ?? {}
    const used = input + output + reasoning + (cache.read ?? 0) + (cache.write ?? 0)
    const percent = (100 * used) / (window || settings.default_window)
    const full = settings.compact_percent && percent >= settings.compact_percent && used >= settings.compact_min_tokens
    const cool = Date.now() - this.#last >= 1000 * settings.compact_cooldown_seconds
    if (!full || !cool || this.asked || this.running || used >= hostsLimit) return 0
    this.asked = true
    return Math.round(percent)
  }
}
