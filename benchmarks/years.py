"""cuecard after years of use: a ledger of 250,000 prompts, and a daemon with five full stores of observations.

With --beside, each measure is also taken of another release. Needs Linux, and 3 GB in the temporary folder.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing, contextmanager
from itertools import count
from pathlib import Path
from statistics import median

import large_stores
from common import arguments, scratch, table
from hook import COMMAND, cuecard, daemon_in, milliseconds
from pages import UI, fetch
from peers_suite import processes

EXAMPLES = Path(__file__).parents[1] / "examples/engineering"
TOPICS = ("write a database migration", "choose a log level", "restore a backup", "review the deploy", "name a test")
FACTS = (
    "The build server is called wombat42, and stands in Marrowby Road.",
    "Invoices for Quillfeather Ltd go out on the 17th of each month.",
    "The staging password is rotated by Ignatius Plumtree every quarter.",
    "Parcels for the Leeds office are signed for by Perpetua Oddfellow.",
)
OBSERVATIONS, PROJECTS, ROUNDS = 50_000, 5, 20
# A child's peak starts at the size of its parent, so a small one stands between.
_USAGE = """import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000])"""


@contextmanager
def release(source):
    """Have commands run from another release's `src` folder, if one is given."""
    os.environ |= {"PYTHONPATH": str(source)} if source else {}
    try:
        yield
    finally:
        os.environ.pop("PYTHONPATH", None)


def new_project(folder):
    """Returns its hook, and the folder of its stores, which have some real records and one real vector."""
    shutil.copytree(EXAMPLES, folder / "knowledge")
    with daemon_in(folder) as hook:
        before = set(Path(os.environ["CUECARD_HOME"]).rglob("ledger.sqlite"))
        cuecard("index")
        for number, topic in enumerate(TOPICS):
            prompt(hook, topic, f"real{number}")
        cuecard("recall", "embed them")
    [ledger] = set(Path(os.environ["CUECARD_HOME"]).rglob("ledger.sqlite")) - before
    return hook, ledger.parent


def prompt(hook, text, session="now", folder="."):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text}
    return milliseconds(hook, json.dumps(payload | {"cwd": os.path.abspath(folder)}).encode())[0]


def usage(*words, runs=1, **variables):
    """Seconds, CPU seconds and peak megabytes, each as the median."""
    command = [sys.executable, "-Sc", _USAGE, *COMMAND, *words]
    measured = (json.loads(subprocess.check_output(command, env=os.environ | variables)) for _ in range(runs))
    wall, cpu, peak = map(median, zip(*measured, strict=True))
    return f"{wall:.2f} s, {cpu:.2f} CPU s, {peak:.0f} MB"


def megabytes(pid, field="VmRSS"):
    lines = Path(f"/proc/{pid}/status").read_text(encoding="utf-8").splitlines()
    return round(next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1000)


def warm_daemon(hook):
    milliseconds(
        hook, json.dumps({"hook_event_name": "SessionStart", "session_id": "now", "cwd": os.getcwd()}).encode()
    )
    cuecard("context", "warm the daemon up")
    processes.wait_until_quiet([pid := json.loads(cuecard("daemon", "status", "--json"))["pid"]])
    return pid


def pages(with_usage):
    """The Notes page, which a browser opens first, has the server load the model."""

    def visit(path, expected):
        processes.wait_until_quiet([server.pid])
        cpu, began = processes.cpu_seconds([server.pid]), time.perf_counter()
        assert expected in fetch(site + path)
        wall, cpu = time.perf_counter() - began, processes.cpu_seconds([server.pid]) - cpu
        return f"{wall:.2f} s, {cpu:.2f} CPU s, {megabytes(server.pid)} MB, peak {megabytes(server.pid, 'VmHWM')} MB"

    with subprocess.Popen(UI, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            site = server.stdout.readline().strip()
            yield "The Sessions page", visit("sessions", "/session?id=")
            fetch(site)
            yield "The Sessions page, after the Notes page", visit("sessions", "/session?id=")
            if with_usage:
                yield "The Usage page", visit("usage", "/session?id=")
        finally:
            server.terminate()


def forget(memory, pid):
    """With what the daemon spends, since it does the work."""
    cpu = processes.cpu_seconds([pid])
    took = usage("forget", memory)
    return f"{took}; the daemon {processes.cpu_seconds([pid]) - cpu:.2f} CPU s, {megabytes(pid)} MB"


def forget_beside_hooks(hook, memory, pid):
    times = []
    with ThreadPoolExecutor(1) as pool:
        forgetting = pool.submit(forget, memory, pid)
        while not forgetting.done():
            times.append(prompt(hook, f"{TOPICS[len(times) % 5]} {len(times)}", f"beside{len(times) // 6}"))
            time.sleep(0.05)
    return forgetting.result(), f"median {median(times):.0f} ms, longest {max(times):.0f} ms, of {len(times)}"


def ledger(data, folder, given, source):
    texts, runs = large_stores.sentences(data), 1 if source else 3
    hook, stores = new_project(folder / "app")
    with chdir(folder / "app"):
        memories = [json.loads(cuecard("remember", fact, "--json")) for fact in FACTS]
        named = {"id": memories[2]["id"], "title": "A memory", "outcome": "pointer", "reason": "in the map"}
        large_stores.fill_observations(stores / "observations.sqlite", texts, OBSERVATIONS - 1000)
        large_stores.fill_ledger(
            stores / "ledger.sqlite", texts, given.prompts, named | {"revision": memories[2]["revision"]}
        )
        if source:
            yield "The upgrade of its ledger", upgrade(stores / "ledger.sqlite", folder / "copy.sqlite")
        else:
            yield "`why`, with no daemon", usage("why", runs=runs)
            yield "`forget`, with no daemon, before the ledger is indexed", usage("forget", memories[0]["id"])
            yield "`why NOTE`, with no daemon", usage("why", "logging", runs=runs)
        try:
            pid = warm_daemon(hook)
            prompt(hook, "which is the day for Quillfeather's invoices")
            yield "`why`", usage("why", runs=runs)
            yield "`why NOTE`", usage("why", "logging", runs=runs)
            yield "`why --session`", usage("why", "--session", "s7", runs=runs)
            if not source:
                yield (
                    "`cuecard why` as a prompt",
                    f"{median(prompt(hook, 'cuecard why', 's7') for _ in range(5)):.0f} ms",
                )
            yield from pages(with_usage=not source)
            if not source:
                yield "`stats`", usage("stats", runs=runs)
                yield "`ledger`", usage("ledger")
                yield "`forget`, with no daemon", usage("forget", memories[3]["id"], CUECARD_DAEMON="0")
            yield "`forget`", forget(memories[1]["id"], pid)
            took, hooks = forget_beside_hooks(hook, memories[2]["id"], pid)
            yield "`forget` of a memory that every session was given", took
            yield "Prompt hooks meanwhile", hooks
        finally:
            cuecard("daemon", "stop")


def upgrade(path, copy):
    """What this release's first hook spends on another's ledger."""
    from cuecard.delivery.ledger import Ledger

    shutil.copy(path, copy)
    with closing(sqlite3.connect(path)) as old, closing(Ledger(copy, lambda: None)) as new:
        os.sync()  # or the upgrade's first write would wait for the copy
        began = time.perf_counter()
        new.muted()
        took = time.perf_counter() - began
        with closing(sqlite3.connect(copy)) as upgraded:
            totals = "SELECT count(*), total(tokens), (SELECT count(*) FROM given) FROM records"
            assert upgraded.execute(totals).fetchone() == old.execute(totals).fetchone()
    copy.unlink()
    return f"{took:.2f} s"


def daemon(data, folder, _given, _source):
    texts, numbers = large_stores.sentences(data), count()
    projects = [folder / f"app{number}" for number in range(PROJECTS)]
    hook, stores = zip(*map(new_project, projects), strict=True)
    large_stores.fill_observations(stores[0] / "observations.sqlite", texts, OBSERVATIONS - 2 * ROUNDS - 5)
    large_stores.add_words(stores[0] / "ledger.sqlite")
    for each in stores[1:]:
        for part in each.glob("observations.sqlite-*"):
            part.unlink()
        shutil.copy(stores[0] / "observations.sqlite", each)

    def ask(project):
        number = next(numbers)
        time.sleep(0.05)
        return prompt(hook[0], f"{texts[7 * number % len(texts)]} ({number})", f"n{number // 6}", project)

    try:
        for project in projects:
            with chdir(project):
                pid = warm_daemon(hook[0])
        for name, order in (
            ("one project at a time", sorted(projects * ROUNDS)),
            ("each in another project", projects * ROUNDS),
        ):
            cpu = processes.cpu_seconds([pid])
            wall = median(map(ask, order))
            cpu = 1000 * (processes.cpu_seconds([pid]) - cpu) / len(order)
            yield f"Prompt hooks, {name}", f"{wall:.0f} ms, and {cpu:.0f} ms of the daemon's CPU"
        yield "The daemon", f"{megabytes(pid)} MB, peak {megabytes(pid, 'VmHWM')} MB"
        cpu = processes.cpu_seconds([pid])
        longest = median(max(ask(project) for _ in range(10)) for project in projects)
        cpu = (processes.cpu_seconds([pid]) - cpu) / PROJECTS
        for each in stores:
            with closing(sqlite3.connect(each / "observations.sqlite")) as store:
                assert store.execute("SELECT count(*) FROM observations").fetchone()[0] < OBSERVATIONS - 900
        yield "Ten hooks across an eviction", f"longest {longest:.0f} ms, and {cpu:.2f} s of the daemon's CPU"
        yield "The daemon after an eviction in each", f"{megabytes(pid)} MB, peak {megabytes(pid, 'VmHWM')} MB"
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "years", "version": "1"}}
        search = {"name": "knowledge_search", "arguments": {"query": TOPICS[0]}}
        save = {"name": "knowledge_save", "arguments": {"title": "Invoices", "content": FACTS[1]}}
        with subprocess.Popen([*COMMAND, "mcp"], cwd=projects[0], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as mcp:
            for message in (
                {"id": 1, "method": "initialize", "params": hello},
                {"method": "notifications/initialized"},
                {"id": 2, "method": "tools/call", "params": search},
                {"id": 3, "method": "tools/call", "params": save},  # which loads the SDK
            ):
                mcp.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
                mcp.stdin.flush()
                assert "id" not in message or "result" in json.loads(mcp.stdout.readline())
            yield "With an MCP client too", f"{megabytes(pid)} MB, peak {megabytes(pid, 'VmHWM')} MB"
    finally:
        cuecard("daemon", "stop")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=("ledger", "daemon"))
    parser.add_argument("--prompts", type=int, default=250_000)
    parser.add_argument("--beside", type=Path, metavar="SRC", help="the src folder of another release")
    given = parser.parse_args()
    sources = {"This release": None} | ({"Beside it": given.beside.absolute()} if given.beside else {})
    for part in (ledger, daemon):
        if given.only in (None, part.__name__):
            columns = []
            for source in sources.values():
                with scratch(None) as folder, release(source):
                    columns.append(dict(part(given.data.absolute(), folder, given, source)))
            names = dict.fromkeys(name for column in columns for name in column)
            table((part.__name__.title(), *sources), ((name, *(c.get(name, "") for c in columns)) for name in names))


if __name__ == "__main__":
    main()
