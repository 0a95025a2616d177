"""Hooks among the user's settings, for a Gemini CLI that is started in a subfolder or another worktree of a project.

It reads a project's settings only from the very folder in which it starts. One set of entries serves every project,
runs `gate.py`, and lists the projects that want it, so that it goes with the last of them.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cuecard.hosts.kit import commands
from cuecard.hosts.kit.handlers import Hooks
from cuecard.hosts.kit.json_file import JsonFile, Keys, listed
from cuecard.hosts.kit.startup import strings

NAME = "cuecard-subfolders"
_PROJECTS = "wantedBy"


def register(file: JsonFile, hooks: Hooks, root: Path) -> None:
    projects = sorted({*_projects(file), root.as_posix()})
    for event, matcher in hooks.matchers.items():
        handler = {"name": NAME, "type": "command", "command": _command(hooks), "timeout": hooks.timeout}
        group = {**({"matcher": matcher} if matcher else {}), "hooks": [handler], _PROJECTS: projects}
        file.get(("hooks", event), list)  # raises if it is no list
        present = next((each for each in _groups(file) if each[0][1] == event), None)
        if present is None:
            file.add(("hooks", event), group)
        elif present[1] != group:
            file.replace(present[0], group)


def remove(file: JsonFile, root: Path) -> None:
    """Take the project off the list, and the entries out if no other project that still exists wants them."""
    if others := sorted(_projects(file) - {root.as_posix()}):
        for keys, group in list(_groups(file)):
            if root.as_posix() in strings(group.get(_PROJECTS)):
                file.replace((*keys, _PROJECTS), others)
    while not others and (present := next(_groups(file), None)):
        file.remove(present[0])


def can_run(file: JsonFile, hooks: Hooks) -> bool:
    """Whether every event has its entry, and the installation that it names is there."""
    events = set()
    for keys, group in _groups(file):
        words = commands.split(str(group["hooks"][0].get("command")))
        if len(words) > 3 and os.path.isfile(words[0]) and os.path.isfile(words[3]):
            events.add((keys[1], group.get("matcher", "")))
    return events >= {*hooks.matchers.items()}


def _command(hooks: Hooks) -> str:
    """The private hook's command with the gate for the launcher, which is silent if the installation has gone."""
    command = commands.hook(hooks.host, portable=False, powershell=hooks.powershell)
    start, _, end = command.rpartition(commands.LAUNCHER.name)
    return f"{start}hosts/gemini/gate.py{end}".replace(" hook gemini 2>", " 2>").replace(" 'hook' 'gemini' 2>", " 2>")


def _projects(file: JsonFile) -> set[str]:
    return {name for _, group in _groups(file) for name in strings(group.get(_PROJECTS)) if os.path.isdir(name)}


def _groups(file: JsonFile) -> Iterator[tuple[Keys, dict[str, Any]]]:
    for event, groups in file.get(("hooks",), dict).items():
        for at, group in enumerate(listed(groups)):
            match group:
                case {"hooks": [{"name": name}]} if name == NAME:
                    yield ("hooks", event, at), group
