"""Each hook, as a whole process with a warm daemon, against an interpreter that does nothing."""

import json
import os
import subprocess
import sys
import tarfile
import time
import uuid
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from statistics import median, quantiles

from common import arguments, rows, scratch, table

FLOOR = [sys.executable, "-S", "-I", "-c", "pass"]
COMMAND = [sys.executable, "-m", "cuecard"]
HEADER = ("Event", "Answered", "Floor, ms", "Hook, ms", "Hook p95, ms", "Ratio")


@cache
def rfc_notes(data):
    """The bytes of each note, by its path in a vault."""
    with tarfile.open(data / "retrieval/rfc-notes.tar.gz") as archive:
        notes = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    return {Path(*Path(name).parts[-2:]): notes[name] for name in sorted(notes)}


def write_notes(data, vault, count):
    for name, text in list(rfc_notes(data).items())[:count]:
        (vault / name).parent.mkdir(parents=True, exist_ok=True)
        (vault / name).write_bytes(text)


def milliseconds(command, payload):
    began = time.perf_counter()
    output = subprocess.run(command, input=payload, capture_output=True, check=True).stdout
    return 1000 * (time.perf_counter() - began), output


def prompted(prompts):
    return [{"hook_event_name": "UserPromptSubmit", "prompt": prompt} for prompt in prompts]


def ran(command, output):
    response = {"stdout": "\n".join([*(f"step {number} of the build" for number in range(60)), output])}
    return {
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_response": response,
    }


def failed(number):
    error = f"Exit code 1\n  File \"app/m{number}.py\", line 3\nModuleNotFoundError: No module named 'lib{number}'"
    return ran("pytest", "") | {"hook_event_name": "PostToolUseFailure", "error": error}


def edited(event):
    """Edits that each add 600 characters of the standard library's code, six to a file."""
    code = Path(tarfile.__file__).read_text(encoding="utf-8")
    for number in range(102):
        new = code[600 * number :][:600]
        given = {"file_path": f"src/part{number // 6}/archive.py", "old_string": "pass", "new_string": new}
        yield {"hook_event_name": event, "tool_name": "Edit", "tool_input": given, "tool_response": {}}


def runs(hook, events, pause=0):
    """The floor's time, the hook's, and whether it answered. Each prompt is new, so its embedding is never cached."""
    for number, event in enumerate(events):
        if number % 6 == 0:
            session = uuid.uuid4().hex
        payload = {"session_id": session, "cwd": os.getcwd(), **event}
        time.sleep(pause)
        floor = milliseconds(FLOOR, b"")[0]
        elapsed, output = milliseconds(hook, json.dumps(payload).encode())
        yield floor, elapsed, bool(output)


def summary(measured):
    floors, times, answered = zip(*measured, strict=True)
    ratio = f"{median(times) / median(floors):.2f}"
    p95 = quantiles(times, n=20, method="inclusive")[-1]
    return f"{sum(answered)} of {len(times)}", median(floors), median(times), p95, ratio


@contextmanager
def daemon_in(project):
    """Sets the project up for Claude Code, and gives the hook that `init` registered."""
    with chdir(project):
        subprocess.run(["git", "init", "-q"], check=True)
        try:
            cuecard("init", "--host", "claude-code", "--yes")
            settings = json.loads(Path(".claude/settings.local.json").read_bytes())
            yield ["sh", "-c", settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]]
        finally:
            cuecard("daemon", "stop")


def cuecard(*arguments):
    return subprocess.run([*COMMAND, *arguments], check=True, capture_output=True).stdout


def prompt_sets(data):
    lines = (data / "peer-driver/queries.tsv").read_text(encoding="utf-8").splitlines()
    on_topic = [text for line in lines for text in line.split("\t")[1:]]
    coding = [row["prompt"] for row in rows(data / "retrieval/tasks/dev.jsonl")]
    paste = b"".join(list(rfc_notes(data).values())[:400]).decode()
    pasted = [f"{text}\n\n{paste[5000 * at :][:20_000]}" for at, text in enumerate(on_topic)]
    sets = {"About the notes": on_topic, "Coding prompts": coding, "With 20 KB pasted": pasted}
    return {name: prompted(prompts) for name, prompts in sets.items()}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--notes", type=int, default=1000)
    given = parser.parse_args()
    sets = prompt_sets(given.data)
    sets["After a tool: capture alone"] = [ran(f"make target{number}", "done") for number in range(100)]
    sets["After a tool: a fix recalled"] = [failed(number) for number in range(60)]
    sets["Before an edit"], sets["After an edit"] = edited("PreToolUse"), edited("PostToolUse")
    solved = ((failed(n), ran(f"pip install lib{n}", "Installed"), ran("pytest", "ok")) for n in range(60))
    with scratch(given.home) as folder:
        write_notes(given.data, folder / "app/knowledge", given.notes)
        with daemon_in(folder / "app") as hook:
            cuecard("index")
            cuecard("context", "warm the daemon up")
            list(runs(hook, [event for events in solved for event in events]))
            table(HEADER, ((name, *summary(runs(hook, events))) for name, events in sets.items()))


if __name__ == "__main__":
    main()
