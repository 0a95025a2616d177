"""Whether a fix comes back when its error does, and stays away from other errors: real commands, through the hooks."""

import argparse
import difflib
import json
import pickle
import subprocess
import sys
import time
import uuid
from pathlib import Path

from common import scratch, table
from failures.cases import TOOLCHAINS, Said, Shell, record, record_stories

COMMAND = [sys.executable, "-m", "cuecard"]
SETS = ("dev", "held-out", "stories")
COLUMNS = {"again": "Got their fix", "look-alike": "Look-alikes answered", "unrelated": "Other errors answered"}
SETTLE_SECONDS = 3  # Capture does not make the host wait, so it may still be running when the hook returns.


def claude_code(call):
    if isinstance(call, Shell):
        fields = {"tool_name": "Bash", "tool_input": {"command": call.command}}
        if call.status:
            error = f"Exit code {call.status}\n{call.output}"
            return fields | {"hook_event_name": "PostToolUseFailure", "error": error}
        return fields | {"tool_response": {"stdout": call.output, "stderr": "", "interrupted": False}}
    change = {"content": call.new} if call.old is None else {"old_string": call.old, "new_string": call.new}
    return {
        "tool_name": "Write" if call.old is None else "Edit",
        "tool_input": {"file_path": str(call.path), **change},
        "tool_response": {"filePath": str(call.path), "originalFile": call.before},
    }


def codex(call):
    if isinstance(call, Shell):
        return {"tool_name": "Bash", "tool_input": {"command": call.command}, "tool_response": call.output}
    name = call.path.relative_to(call.cwd).as_posix()
    if call.before is None:
        letter, lines = "A", [f"*** Add File: {name}", *(f"+{line}" for line in call.new.splitlines())]
    else:
        after = call.new if call.old is None else call.before.replace(call.old, call.new, 1)
        hunks = list(difflib.unified_diff(call.before.splitlines(), after.splitlines()))[2:]
        letter, lines = "M", [f"*** Update File: {name}", *("@@" if line[:2] == "@@" else line for line in hunks)]
    return {
        "tool_name": "apply_patch",
        "tool_input": {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])},
        "tool_response": f"Success. Updated the following files:\n{letter} {name}\n",
    }


HOSTS = {"claude-code": claude_code, "codex": codex}


def hook(host, session, call):
    """The context that the host would add to this call's result."""
    payload = {"hook_event_name": "PostToolUse", "session_id": session, "tool_use_id": uuid.uuid4().hex}
    said = isinstance(call, Said) and {"hook_event_name": "UserPromptSubmit", "prompt": call.prompt}
    payload |= {"cwd": str(call.cwd), **(said or HOSTS[host](call))}
    sent = json.dumps(payload).encode()
    done = subprocess.run([*COMMAND, "hook", host], input=sent, cwd=call.cwd, capture_output=True, check=True)
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def replay(host, project, sessions, probes):
    """Each probe's context, from a memory that starts empty and is given all the sessions."""
    with scratch(None):
        try:
            for step in (["init", "--host", host, "--yes"], ["daemon", "start"]):
                subprocess.run([*COMMAND, *step], cwd=project, check=True, capture_output=True)
            for calls in sessions:
                session = str(uuid.uuid4())
                for call in calls:
                    hook(host, session, call)
            time.sleep(SETTLE_SECONDS)
            return [hook(host, str(uuid.uuid4()), probe.failure) for probe in probes]
        finally:
            subprocess.run([*COMMAND, "daemon", "stop"], cwd=project, check=False, capture_output=True)


def answered(probe, context):
    return any(marker in context for marker in probe.markers) if probe.markers else bool(context)


def counts(results):
    for kind in COLUMNS:
        outcomes = [answered(probe, context) for probe, context in results if probe.kind == kind]
        yield f"{sum(outcomes)} of {len(outcomes)}"


def report(title, results, verbose):
    groups = {name: [result for result in results if result[0].toolchain == name] for name in TOOLCHAINS.values()}
    table(
        (title, *COLUMNS.values()),
        ((name, *counts(group)) for name, group in (groups | {"All": results}).items() if group),
    )
    for probe, context in results:
        if verbose and answered(probe, context) != bool(probe.markers):
            print(f"\n--- {probe.toolchain}, {probe.name} ({probe.kind}): wanted {probe.markers or 'nothing'}")
            print(f"$ {probe.failure.command}\n{probe.failure.output}\n--- got\n{context or 'nothing'}")


def recording(set_name, folder):
    project, saved = folder / "project", folder / "calls.pickle"
    if not saved.exists():
        subprocess.run(["git", "init", "-q", project], check=True)
        calls = record_stories(project, folder) if set_name == "stories" else record(set_name, project, folder)
        saved.write_bytes(pickle.dumps(calls))
    return project, *pickle.loads(saved.read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, help="default: all. Tune on dev only")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each miss and each false answer")
    parser.add_argument("--keep", type=Path, help="record the commands here, so that a second run only replays them")
    given = parser.parse_args()
    for name in [given.set] if given.set else SETS:
        with scratch(None) as folder:
            project, sessions, probes = recording(name, (given.keep or folder).resolve() / name)
            for host in HOSTS:
                contexts = replay(host, project, sessions, probes)
                report(f"{name}, {host}", list(zip(probes, contexts, strict=True)), given.verbose)


if __name__ == "__main__":
    main()
