"""Many agents at once on one project, while the daemon is killed, branches are switched and cuecard is upgraded.

Kills and the upgrade fall in the first 60% of the events. One daemon then serves the rest, which is where growth
would show. The observations are at their cap throughout, and that daemon's cache of words is filled at once.
Exits 1 on any fault. Linux only, as it reads /proc.
"""

import argparse
import json
import multiprocessing
import os
import random
import re
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import large_stores
from common import scratch
from huggingface_hub import constants

import cuecard
from cuecard.system import places, transport

EXAMPLES = Path(__file__).parents[1] / "examples/engineering"
STORMY = 0.6
MIX = {
    "prompt": 22, "command": 22, "edit": 10, "failure": 4, "answer": 10, "start": 4, "guard": 8, "cue": 8,
    "search": 6, "append": 4, "save": 1.5, "remember": 0.5,
}  # fmt: skip
TOPICS = ("write a database migration", "choose a log level", "restore a backup", "review the deploy", "name a test")
RULES = "---\npaths: ['billing/**']\nguards:\n  - command: 'dropdb *'\n---\n# House rules\n\nMoney is kept in cents.\n"
MARK = re.compile(r"\bmark\d+x\d+\b")
UNSURE = "may or may not have been done"
# What a hook logs when it finds the daemon dead and carries on alone.
RECOVERED = re.compile(r"the daemon went away during|the daemon does not answer")
ALLOWED_GROWTH = {"MB": 0.05, "open files": 0.0, "mapped files": 1.0}  # the last come and go as postings are merged
LEAST_SAMPLES = 20
REST_SECONDS = (0, 0, 0, 0, 1)  # before each sample


@dataclass
class Tally:
    events: Counter = field(default_factory=Counter)
    observed: list = field(default_factory=list)  # marks that must be in exactly one observation
    written: list = field(default_factory=list)  # marks that must be in the notes exactly once
    unsure: list = field(default_factory=list)  # writes that the agent was told to check, so at most once
    failures: list = field(default_factory=list)


@dataclass(frozen=True)
class Site:
    """A project, and an installation of its own that can be upgraded."""

    folder: Path

    @property
    def project(self):
        return self.folder / "shop"

    @property
    def package(self):
        return self.folder / "site/cuecard"

    @property
    def launcher(self):
        return [sys.executable, "-S", "-I", str(self.package / "launch.py")]

    def run(self, *command, check=True, stdin=""):
        return subprocess.run(
            command, cwd=self.project, input=stdin, capture_output=True, encoding="utf-8", check=check, timeout=300
        )

    def cuecard(self, *arguments, check=True):
        return self.run(*self.launcher, *arguments, check=check)

    def git(self, *arguments):
        self.run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments)

    def set_up(self, deadline):
        shutil.copytree(Path(cuecard.__file__).parent, self.package)
        if deadline:
            hook = self.package / "doors/hook.py"
            text, found = re.subn(r"(?m)^(DEADLINE_SECONDS =).*", rf"\1 {deadline}", hook.read_text(encoding="utf-8"))
            assert found
            hook.write_text(text, encoding="utf-8")
        self.project.mkdir()
        self.git("init", "-q", "-b", "main")
        self.cuecard("init", "--host", "claude-code", "--yes")
        vault = self.project / "knowledge"
        tracked = [Path(shutil.copy(path, vault)) for path in sorted(EXAMPLES.glob("*.md")) if path.stem != "index"]
        self.git("add", *tracked)
        self.git("commit", "-qm", "Add the notes")
        self.git("switch", "-qc", "other")
        self.git("rm", "-q", tracked[0])
        for path in tracked[1:]:
            path.write_bytes(path.read_bytes() + b"\nThis is under review.\n")
        self.git("commit", "-qam", "Change the notes")
        (vault / "house-rules.md").write_text(RULES, encoding="utf-8")
        (vault / "diary.md").write_text("# Diary\n", encoding="utf-8")
        self.cuecard("index")

    def store(self, name):
        [path] = Path(os.environ["CUECARD_HOME"]).rglob(f"{name}.sqlite")
        return path

    def fill(self, cap):
        """Fill the store with observations so old that an eviction never takes the run's own."""
        os.environ["CUECARD_MAX_OBSERVATIONS"] = str(cap)
        first = "with cuecard.Knowledge.open() as k: k.observe('It began'); k.recall('began'); k.context('Go', 's')"
        self.run(sys.executable, "-c", f"import cuecard\n{first}")
        lines = [line for path in sorted(EXAMPLES.glob("*.md")) for line in path.read_text("utf-8").splitlines()]
        large_stores.fill_observations(self.store("observations"), [*filter(None, lines)], cap, days_earlier=1000)

    def upgrade(self):
        """Every file is replaced by a new one, under the feet of whatever runs."""
        for path in sorted(self.package.rglob("*.py"), key=lambda path: path == self.package / "__init__.py"):
            new = path.with_suffix(".new")
            new.write_bytes(path.read_bytes().replace(b'__version__ = "', b'__version__ = "1!'))
            new.replace(path)

    def processes(self):
        """The arguments of each process of this installation, by its id."""
        found = {}
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                if (words := os.fsdecode(path.read_bytes()).split("\0"))[:4] == self.launcher:
                    found[int(path.parent.name)] = " ".join(words[4:]).strip()
        return found


class Agent:
    """One host: the hook command that `init` registered, and an MCP server that it keeps for its whole life."""

    def __init__(self, site, number):
        self.site, self.number, self.tally = site, number, Tally()
        self.session = f"agent-{number}"
        settings = json.loads((site.project / ".claude/settings.local.json").read_bytes())
        self.hook_command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
        self.server = subprocess.Popen(
            [*site.launcher, "mcp"], cwd=site.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        client = {"name": "soak", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')

    def ask(self, method, **params):
        request = {"jsonrpc": "2.0", "id": os.urandom(4).hex(), "method": method, "params": params}
        self.server.stdin.write(json.dumps(request).encode() + b"\n")
        reply = json.loads(self.server.stdout.readline())
        assert reply["id"] == request["id"] and "result" in reply, reply
        return reply["result"]

    def hook(self, event, session=None, **fields):
        payload = {"hook_event_name": event, "session_id": session or self.session, "cwd": str(self.site.project)}
        # Without the registered command's ending, which would hide a crash.
        command = self.hook_command.replace(" 2>/dev/null || true", "")
        finished = self.site.run("sh", "-c", command, stdin=json.dumps(payload | fields), check=False)
        assert (finished.returncode, finished.stderr) == (0, ""), finished
        return finished.stdout

    def recorded(self, mark, event, **fields):
        self.hook(event, **fields)
        self.tally.observed.append(mark)

    def write(self, mark, tool, **arguments):
        result = self.ask("tools/call", name=tool, arguments=arguments)
        assert not result["isError"] or UNSURE in str(result), result
        (self.tally.unsure if result["isError"] else self.tally.written).append(mark)

    def act(self, kind, mark, topic):
        bash = {"tool_name": "Bash", "tool_input": {"command": f"make {mark}"}}
        match kind:
            case "prompt":
                self.recorded(mark, "UserPromptSubmit", prompt=f"For the {mark} module, {topic}")
            case "command":
                self.recorded(mark, "PostToolUse", **bash, tool_response={"stdout": "Built 3 targets", "stderr": ""})
            case "failure":
                self.recorded(mark, "PostToolUseFailure", **bash, error="Exit code 2\nmake: *** No rule. Stop.")
            case "edit":
                change = {"file_path": str(self.site.project / "app.py"), "old_string": "pass", "new_string": mark}
                self.recorded(mark, "PostToolUse", tool_name="Edit", tool_input=change, tool_response="")
            case "answer":
                self.recorded(mark, "Stop", last_assistant_message=f"I finished {mark}, and next will {topic}.")
            case "start":
                self.session = f"session-{mark}"
                assert "additionalContext" in self.hook("SessionStart", source="startup"), "no map was given"
            case "guard":
                assert '"deny"' in self.hook("PreToolUse", tool_name="Bash", tool_input={"command": "dropdb shop"})
            case "cue":
                file = {"file_path": str(self.site.project / "billing/tax.py")}
                assert "in cents" in self.hook("PreToolUse", mark, tool_name="Read", tool_input=file), "no note"
            case "search":
                result = self.ask("tools/call", name="knowledge_search", arguments={"query": "money cents"})
                assert "house-rules" in str(result), result
            case "append":
                self.write(mark, "knowledge_edit", id="diary", append=f"- {mark}")
            case "save":
                title = f"Finding {mark.removeprefix('mark')}"
                self.write(mark, "knowledge_save", title=title, content=f"See {mark}.", description=topic, force=True)
            case "remember":
                self.site.cuecard("remember", f"The build server is called {mark}.")
                self.tally.written.append(mark)


def work(site, number, events, seed):
    agent, dice = Agent(site, number), random.Random(f"{seed}/{number}")
    for step, kind in enumerate(dice.choices(list(MIX), list(MIX.values()), k=events)):
        try:
            agent.act(kind, f"mark{number}x{step}", dice.choice(TOPICS))
        except (AssertionError, subprocess.SubprocessError) as error:
            agent.tally.failures.append(f"{kind} failed at event {DONE.value}: {error}")
        agent.tally.events[kind] += 1
        with DONE.get_lock():
            DONE.value += 1
    agent.server.stdin.close()
    agent.server.wait(90)
    return agent.tally


def disturb(site, given, running):
    """Gives what was done, and the size of the lasting processes through the calm."""
    dice, stormy = random.Random(given.seed), int(given.events * STORMY)
    plan = [(given.events // 2, "upgrade"), *((dice.randrange(stormy), "kill") for _ in range(given.kills))]
    plan += [(dice.randrange(given.events), "switch") for _ in range(given.switches)]
    plan.append((stormy, "new words"))
    plan.sort(reverse=True)
    done, samples, sampled, rests = Counter(), {}, stormy, cycle(REST_SECONDS)
    while not all(each.done() for each in running):
        time.sleep(0.02)
        if plan and plan[-1][0] <= DONE.value:
            if plan[-1][1] == "switch":
                site.git("switch", "-q", "-")
            elif plan[-1][1] == "upgrade":
                site.upgrade()
            elif plan[-1][1] == "new words":
                large_stores.add_words(site.store("ledger"))
            elif pid := status().get("pid"):
                os.kill(pid, signal.SIGKILL)
            else:
                continue
            done[plan.pop()[1]] += 1
        elif DONE.value >= sampled + 20 and not any(each.done() for each in running):
            sampled = DONE.value
            # Each call under way holds a socket, so now and then the agents wait, at their count of events.
            with DONE.get_lock():
                time.sleep(next(rests))
                for process, size in sizes_of(site):
                    samples.setdefault(process, []).append(size)
    return done, samples


def sizes_of(site):
    for pid, role in site.processes().items():
        with suppress(OSError):
            pages = int(Path(f"/proc/{pid}/statm").read_bytes().split()[1])
            files = [os.readlink(each) for each in Path(f"/proc/{pid}/fd").iterdir()]
            mapped = sum(name.endswith("(deleted)") for name in files)
            yield (role, pid), (pages * os.sysconf("SC_PAGESIZE") / 1e6, len(files) - mapped, mapped)


def status():
    folder = Path(places.run_dir())
    for address in (*folder.glob("*.sock"), *folder.glob("*.port")):
        with suppress(OSError):
            if connection := transport.dial(str(address.with_suffix(""))):
                transport.send(connection, transport.request("status"))
                return transport.receive(connection)
    return {}


def growth(samples):
    """The second quarter of each process's samples against the last, as the first is spent warming up."""
    for (role, _), sizes in sorted(samples.items()):
        if len(sizes) >= LEAST_SAMPLES:
            quarter = len(sizes) // 4
            # Files are fewest at rest, and a leak raises that floor.
            for unit, column, typical in (
                ("MB", 0, statistics.median),
                ("open files", 1, min),
                ("mapped files", 2, min),
            ):
                early, late = (
                    typical(size[column] for size in part) for part in (sizes[quarter : 2 * quarter], sizes[-quarter:])
                )
                yield role, unit, early, late


def lost(site, tallies):
    with cuecard.Knowledge.open(site.project) as knowledge:
        observed = Counter()
        for each in knowledge.observations(limit=None):
            observed.update(dict.fromkeys(MARK.findall(each.text), each.count))
        written = Counter(mark for note in knowledge.notes() for mark in MARK.findall(note.body))
        yield from (f"a note is faulty: {problem}" for problem in knowledge.problems())
    for tally in tallies:
        yield from (f"{mark} was observed {observed[mark]} times" for mark in tally.observed if observed[mark] != 1)
        yield from (f"{mark} was written {written[mark]} times" for mark in tally.written if written[mark] != 1)
        yield from (f"{mark} was written {written[mark]} times" for mark in tally.unsure if written[mark] > 1)
    yield from (f"{path} was left behind" for path in site.folder.rglob(".cuecard-*.tmp"))


def strays(site):
    site.cuecard("daemon", "stop", check=False)
    give_up = time.monotonic() + 30
    while (left := site.processes()) and time.monotonic() < give_up:
        time.sleep(0.05)
    for pid in left:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)
    return [f"a stray process: {role}" for role in left.values()]


def soak(site, given):
    site.set_up(given.deadline)
    site.fill(given.events)
    began, share = time.monotonic(), given.events // given.agents
    try:
        with ProcessPoolExecutor(given.agents, multiprocessing.get_context("fork")) as pool:
            running = [pool.submit(work, site, number, share, given.seed) for number in range(given.agents)]
            done, samples = disturb(site, given, running)
        tallies, version = [each.result() for each in running], status().get("version", "")
    finally:
        faults = strays(site)
    seconds = time.monotonic() - began
    log = Path(places.log_file())
    logged = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    faults += [f"logged: {line}" for line in logged if not RECOVERED.search(line)]
    faults += [*(failure for tally in tallies for failure in tally.failures), *lost(site, tallies)]
    with closing(sqlite3.connect(site.store("observations"))) as store:
        kept, stored = store.execute("SELECT count(*), max(number) FROM observations").fetchone()
    if not 0.97 * given.events <= kept <= given.events < stored:
        faults.append(f"{kept} of {stored} observations are kept, under a cap of {given.events}")
    if not version.startswith("1!"):
        faults.append(f"the daemon is of version {version!r} after the upgrade")

    events = sum((tally.events for tally in tallies), Counter())
    print(f"{events.total()} events from {given.agents} agents in {seconds:.0f} s: {dict(events)}")
    print(f"Disturbances: {dict(done)}. Hooks that lost their daemon: {sum(map(bool, map(RECOVERED.search, logged)))}")
    print(", ".join(f"{sum(len(getattr(t, k)) for t in tallies)} {k}" for k in ("observed", "written", "unsure")))
    print(f"{kept} of {stored} observations are kept")
    for role, unit, early, late in growth(samples):
        print(f"{role}: {early:.1f} to {late:.1f} {unit}")
        if late > early * (1 + ALLOWED_GROWTH[unit]):
            faults.append(f"{role} grew from {early:.1f} to {late:.1f} {unit}")
    for (role, _), sizes in samples.items():
        if role == "daemon run":
            print("The daemon's MB through the calm:", [round(size) for size, *_ in sizes[:: len(sizes) // 10 + 1]])
    kinds = Counter(re.sub(r"\d+", "N", fault) for fault in faults)
    print(*(f"{count} times: {kind}" for kind, count in kinds.most_common()), f"{len(faults)} faults", sep="\n")
    return not faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"events": 10_000, "agents": 8, "kills": 30, "switches": 100, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--loopback", action="store_true", help="use a port, as on Windows, and not a Unix socket")
    parser.add_argument("--deadline", type=float, help="give hooks this many seconds, where speed is not the question")
    given = parser.parse_args()
    DONE = multiprocessing.get_context("fork").Value("i", 0)
    with scratch(None) as folder:
        os.environ.update(HF_HUB_CACHE=constants.HF_HUB_CACHE, HOME=str(folder))
        os.environ["CUECARD_HOME"] += "-too-long-for-a-socket" * 5 * given.loopback
        sys.exit(not soak(Site(folder.resolve()), given))
