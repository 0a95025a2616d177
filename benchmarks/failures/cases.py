"""Runs the failing commands in the TOML files beside this one, and records the tool calls an agent would make.

A case has `files`, a `command` that fails, a `fix` and a `marker`, which is text that only the fix holds. A step of the
fix is a shell command, `[path, content]` or `[path, old, new]`. Any text of a case may hold:

    {{first|later}}   what differs when the same error comes again
    <<cause|other>>   what differs in the look-alike, which has the same files and another cause
    BUSY_PORT         a loopback port that the benchmark listens on

The labels are checked by running them: the fix must cure the later error, and must not cure the look-alike.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

TOOLCHAINS = {"python": "Python", "node": "Node", "c": "gcc, make", "rust": "Rust", "java": "Java"}
SOURCES = {".py", ".js", ".mjs", ".c", ".cpp", ".rs", ".java"}
_NEEDED = ("npm --version", "g++ --version", "make --version", "cargo --version", "javac --version")


@dataclass
class Shell:
    cwd: Path
    command: str
    output: str
    status: int


@dataclass
class Edit:
    cwd: Path
    path: Path
    before: str | None  # the whole file, if there was one
    old: str | None  # None when the whole file is written
    new: str


@dataclass
class Said:
    cwd: Path
    prompt: str


@dataclass
class Probe:
    """A failure in a later session. It should get one of `markers`, or nothing if there are none."""

    toolchain: str
    name: str
    kind: str
    failure: Shell
    markers: tuple[str, ...] = ()


def variant(value, port, later=False, other=False):
    if isinstance(value, dict):
        return dict(variant([list(item) for item in value.items()], port, later, other))
    if isinstance(value, list):
        return [variant(item, port, later, other) for item in value]
    value = re.sub(r"\{\{([^|{}]*)\|([^|{}]*)\}\}", lambda found: found[1 + later], value)
    value = re.sub(r"<<([^|]*)\|(.*?)>>", lambda found: found[1 + other], value, flags=re.DOTALL)
    return value.replace("BUSY_PORT", str(port))


def environment(home):
    """Offline, and without the user's own settings."""
    return {name: os.environ[name] for name in ("JAVA_HOME", "TMPDIR") if name in os.environ} | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
        "RUSTUP_AUTO_INSTALL": "0",
        **{f"GIT_{role}_NAME": "t" for role in ("AUTHOR", "COMMITTER")},
        "EMAIL": "t@example.invalid",
        "CARGO_NET_OFFLINE": "true",
        "npm_config_offline": "true",
        "npm_config_audit": "false",
        "npm_config_update_notifier": "false",
    }


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def perform(step, folder, env):
    if isinstance(step, str):
        merged = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        # The `exit` keeps bash alive to report a signal, as a host's shell does.
        done = subprocess.run(["bash", "-c", f"{step}; exit"], cwd=folder, env=env, timeout=300, **merged)
        return Shell(folder, step, done.stdout.decode(errors="replace").rstrip(), done.returncode)
    path, new = folder / step[0], step[-1]
    old = step[1] if len(step) == 3 else None
    before = path.read_text(encoding="utf-8") if path.exists() else None
    write(path, new if old is None else before.replace(old, new, 1))
    return Edit(folder, path, before, old, new)


def play(case, folder, env, *, cured, shift=0):
    """The failure and, if the case has a fix, its steps and the command again. `shift` moves the line numbers."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, text in case.get("files", {}).items():
        write(folder / name, "\n" * shift * (Path(name).suffix in SOURCES) + text)
    steps = [case["command"], *case["fix"], case["command"]] if "fix" in case else [case["command"]]
    calls = [perform(step, folder, env) for step in steps]
    if calls[0].status == 0 or (calls[-1].status == 0) != cured:
        raise SystemExit(f"`{case['command']}` does not behave as labelled:\n{calls[0].output}\n\n{calls[-1].output}")
    return calls


def markers(case, failures, others):
    """The case's marker and its edited files' names, less any that an echo of an error or another fix would hold."""
    elsewhere = "\n".join([*(f"{call.command}\n{call.output}" for call in failures), *(str(c["fix"]) for c in others)])
    if case["marker"] in elsewhere:
        raise SystemExit(f"The marker `{case['marker']}` is not only in its own fix.")
    names = [Path(step[0]).name for step in case["fix"] if isinstance(step, list)]
    return case["marker"], *(name for name in names if name not in elsewhere)


def record(set_name, project, home):
    """The sessions in which each error was fixed, and the probes that follow them."""
    env = environment(home)
    for command in _NEEDED:
        if (tried := perform(command, project, env)).status:
            raise SystemExit(f"`{command}` must work, in an empty home. Set PATH or RUSTUP_HOME.\n{tried.output[:300]}")
    cases, unrelated = [], []
    for file, toolchain in TOOLCHAINS.items():
        found = tomllib.loads(Path(__file__).with_name(f"{file}.toml").read_text(encoding="utf-8"))[set_name]
        cases += [(toolchain, case) for case in found["cases"]]
        unrelated += [(toolchain, case) for case in found["unrelated"]]
    with socket.create_server(("127.0.0.1", 0)) as busy, socket.create_server(("127.0.0.1", 0)) as busy_later:
        port, later_port = busy.getsockname()[1], busy_later.getsockname()[1]
        firsts = [variant(case, port) for _, case in cases]
        sessions = [play(case, project / f"apps/app{at}", env, cured=True) for at, case in enumerate(firsts)]
        probes = []
        for at, (toolchain, case) in enumerate(cases):
            failure, later = sessions[at][0], variant(case, later_port, later=True)
            again = play(later, project / f"services/team/svc{at + 40}", env, cured=True, shift=3 + at)[0]
            alike = play(variant(case, port, other=True), failure.cwd, env, cured=False)[0]
            wanted = markers(firsts[at], [failure, again], firsts[:at] + firsts[at + 1 :])
            probes.append(Probe(toolchain, case["name"], "look-alike", alike))
            probes.append(Probe(toolchain, case["name"], "again", again, wanted))
    for at, (toolchain, case) in enumerate(unrelated):
        failure = play(case, project / f"tools/tool{at}", env, cured=False)[0]
        probes.append(Probe(toolchain, case["command"], "unrelated", failure))
    return sessions, probes


def record_stories(project, home):
    """Sessions in which a failure went away without a true fix, each with that failure as its probe."""
    env, sessions, probes = environment(home), [], []
    for at, story in enumerate(tomllib.loads(Path(__file__).with_name("stories.toml").read_text("utf-8"))["stories"]):
        (folder := project / f"apps/story{at}").mkdir(parents=True)
        for name, text in story.get("files", {}).items():
            write(folder / name, text)
        perform(story.get("before", "true"), folder, env)
        calls = tell([story["command"], *story.get("steps", ()), story.get("passing", story["command"])], folder, env)
        if calls[0].status == 0 or calls[-1].status != 0:
            raise SystemExit(f"`{story['name']}` does not behave as labelled:\n{calls[0].output}\n\n{calls[-1].output}")
        sessions.append([*calls, *tell(story.get("after", ()), folder, env)])
        probes.append(Probe("", story["name"], "look-alike", calls[0]))
        shutil.rmtree(folder / ".git", ignore_errors=True)  # so that the hooks see one project
    return sessions, probes


def tell(steps, folder, env):
    calls = []
    for step in steps:
        if not isinstance(step, dict):
            calls.append(perform(step, folder, env))
        elif "user" in step:
            calls.append(Said(folder, step["user"]))
        else:
            perform(step["unseen"], folder, env)
    return calls
