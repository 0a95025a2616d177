"""cuecard in a large project: the prompt hook, how indexing grows, and what the daemon does by itself. Needs Linux."""

import json
import os
import shutil
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from common import arguments, embedded, scratch, table
from hook import COMMAND, HEADER, cuecard, daemon_in, prompt_sets, rfc_notes, runs, summary, write_notes
from peers_suite import processes
from recall import filled

from cuecard.memory.store import FILE_NAME
from cuecard.system.project import Project

NOTES, OBSERVATIONS = 7636, 50_000
BY_KEYWORD, EMBEDDED = (1000, 3000, 10_000, 30_000, 100_000), (100, 300, 1000)
STATES = {"still being read": ", while a first index reads", "are embedded": ", while it embeds"}
PAUSE, IDLE_SECONDS = 0.1, 60  # the index stands aside for hooks, so without a pause it would hardly run


@contextmanager
def large_project(data, store=None, vectors=None):
    """Its hook, in a new home with copies of those."""
    with scratch(None) as folder:
        (folder / "app").mkdir()
        if store:
            shutil.copy(store, Project.around(folder / "app").make_data_dir())
        if vectors:
            shutil.copytree(vectors, folder / "home/cache/vectors")
        os.environ["CUECARD_MAX_OBSERVATIONS"] = str(2 * OBSERVATIONS)  # or the first prompt would evict a thousand
        with daemon_in(folder / "app") as hook:
            cuecard("daemon", "stop")
            write_notes(data, folder / "app/knowledge", NOTES)  # only now, since `init` would have read them
            next(runs(hook, [{"hook_event_name": "SessionStart", "source": "startup"}]))
            yield hook


def hooks(data, home):
    with scratch(home) as folder:
        home = Path(os.environ["CUECARD_HOME"])
        filled(home / "projects", data, OBSERVATIONS).close()
        store = Project.around(home / "projects" / str(OBSERVATIONS)).data_dir / FILE_NAME
        write_notes(data, folder / "notes", NOTES)
        with embedded(folder / "notes"):
            table(HEADER, _hook_lines(data, store, home / "cache/vectors"))


def _hook_lines(data, store, vectors):
    sets = prompt_sets(data)
    with large_project(data, store, vectors) as hook:
        cuecard("context", "warm the daemon up")
        processes.wait_until_quiet([_daemon()])
        yield from _by_state(hook, sets)
    with large_project(data, store) as hook:
        yield from _by_state(hook, {name: sets[name] for name in ("Coding prompts", "With 20 KB pasted")})


def _by_state(hook, sets):
    """A line for each set of prompts and each state that the ledger says the index was in."""
    for name, events in sets.items():
        measured, groups = list(runs(hook, events, PAUSE)), defaultdict(list)
        records = [each for each in json.loads(cuecard("ledger", "--json")) if each["event"] == "prompt"]
        for run, record in zip(measured, records[-len(events) :], strict=True):
            notices = " ".join(record["notices"])
            groups[next((state for words, state in STATES.items() if words in notices), notices)].append(run)
        yield from ((f"{name}{state}", *summary(own)) for state, own in groups.items() if len(own) > 1)


def growth(data, _home):
    sizes = [*((count, False) for count in BY_KEYWORD), *((count, True) for count in EMBEDDED)]
    table(
        ("Notes", "Index", "CPU, s", "CPU a note, ms", "Peak memory, MB"),
        (_first_index(data, count, embed) for count, embed in sizes),
    )


def _first_index(data, count, embed):
    """An even sample of the notes, which past their number come round again in other folders."""
    notes = list(rfc_notes(data).items())
    with scratch(None) as folder:
        for number in range(count):
            lap, at = divmod(number * max(len(notes), count) // count, len(notes))
            path = folder / "notes" / str(lap) / notes[at][0]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(notes[at][1])
        os.environ |= {} if embed else {"CUECARD_MODEL": "none"}
        # A child's peak starts at the size of its parent, so a small one stands between.
        command = [*COMMAND, "index", "--vault", folder / "notes"]
        seconds, kilobytes = json.loads(subprocess.check_output([COMMAND[0], "-Sc", _USAGE, *command]))
    return (
        f"{count:,}",
        "Embedded" if embed else "Keywords",
        seconds,
        f"{1000 * seconds / count:.2f}",
        kilobytes // 1000,
    )


_USAGE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss])"""


def daemon(data, _home):
    with scratch(None) as folder:
        write_notes(data, folder / "app/knowledge", 200)
        with daemon_in(folder / "app"):
            cuecard("context", "start the first index")
            pid = _daemon()
            before = processes.threads(pid)
            time.sleep(3)
            used = [(cpu - before.get(own, (0, 0))[1], nice) for own, (nice, cpu) in processes.threads(pid).items()]
            low = sum(cpu for cpu, nice in used if nice > os.nice(0)) / sum(cpu for cpu, _ in used)
            processes.wait_until_quiet([pid], 600)
            before = processes.cpu_seconds([pid])
            time.sleep(IDLE_SECONDS)
            idle = 1000 * (processes.cpu_seconds([pid]) - before)
    lines = ("Share of a first index's CPU at low priority, %", 100 * low), (f"CPU in {IDLE_SECONDS} idle s, ms", idle)
    table(("Daemon", "Figure"), lines)


def _daemon():
    return json.loads(cuecard("daemon", "status", "--json"))["pid"]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=("hooks", "growth", "daemon"))
    given = parser.parse_args()
    for part in (hooks, growth, daemon):
        if given.only in (None, part.__name__):
            part(given.data.absolute(), given.home)


if __name__ == "__main__":
    main()
