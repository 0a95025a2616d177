"""Which projects a hook's event concerns. An agent may leave the one where its session began, or reach into others."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from cuecard.delivery import shell_folders
from cuecard.delivery.session_guards import SessionGuards
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, BeforeTool, Caller, Event, ToolCall
from cuecard.shell.action import Action, locate, real_path
from cuecard.system import git
from cuecard.system.config import PROJECT_FILE
from cuecard.system.patterns import regex
from cuecard.system.project import Project

_VARIABLE = regex(r"(?i)\$\{?(?:env:)?(\w+)")
_SIGNS = (".git", str(PROJECT_FILE.parent), ".knowledge", ".opencode", "knowledge")  # one stands at each project's top


def located(caller: Caller, event: Event, otherwise: str, environ: Mapping[str, str]) -> tuple[Project, Event]:
    """The session's project, and the event with its call completed: a folder if the host gave none, and more."""
    named = (caller.folder, caller.started_in, otherwise)
    folder = next((each for each in named if os.path.isabs(each) and os.path.isdir(each)), None)
    if folder is None:
        raise CuecardError(f"{caller.folder or 'The current folder'}: is not a folder. Start again in one that exists.")
    if isinstance(event, BeforeTool | AfterTool):
        call = event.call if os.path.isabs(event.call.folder) else replace(event.call, folder=folder)
        call = replace(shell_folders.placed(caller, call), variables=path_variables(call.command, environ)).completed()
        if isinstance(event, AfterTool) or event.has_run:
            shell_folders.follow(caller, call)
        event = replace(event, call=call)
    return _of_session(caller.started_in, folder), event


def path_variables(command: str, environ: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """The command's variables that name an existing path. Any other could be a secret, which a reason would quote."""
    used = {name.upper() for name in _VARIABLE.findall(command)} - {"PWD", "OLDPWD", "_"}
    named = ((name, value) for name, value in environ.items() if name.upper() in used)
    return tuple((name, value) for name, value in named if os.path.isabs(value) and os.path.exists(value))


def visited(own: Project, folder: str) -> Project | None:
    """The project around the folder, if it is not the session's own and has notes."""
    if folder == str(own.root) or not os.path.isdir(folder):
        return None
    project = Project.around(Path(folder))
    return project if project.root != own.root and project.has_notes else None


def reached(own: Project, caller: Caller, call: ToolCall) -> list[Project]:
    """The other projects with notes around the session's first folder, its current one, and what the call touches."""
    return around(_folders(caller, call), but_for=own.root)


def emptied(own: Project, caller: Caller, call: ToolCall) -> list[Project]:
    """Likewise those that have lost all their notes in this session, which may keep their guards."""
    roots = [each.root for each in SessionGuards(caller.context_id.session, own.root).emptied()]
    folders = _folders(caller, call) if roots else []
    return [Project(root, None) for root in roots if any(folder.is_relative_to(root) for folder in folders)]


def _folders(caller: Caller, call: ToolCall) -> list[Path]:
    session = (Path(folder) for folder in (caller.started_in, caller.folder) if os.path.isabs(folder))
    return [*session, *reached_by(call.action(), Path(call.folder))]


def _of_session(started_in: str, working_in: str) -> Project:
    """The project that keeps the session's ledger and observations, and whose settings apply.

    That is where it began, unless that place has no notes or the agent has moved to another worktree.
    """
    here = Project.around(Path(working_in))
    if started_in == working_in or not os.path.isdir(started_in):
        return here
    home = Project.around(Path(started_in))
    if home.root == here.root or not here.has_notes:
        return home
    is_other_worktree = here.git_dir == home.git_dir and git.checkout(here.root) != git.checkout(home.root)
    return here if is_other_worktree or not home.has_notes else home


def around(folders: Iterable[Path], but_for: Path | None = None) -> list[Project]:
    """Every project with notes that holds one of these folders, however deep."""
    seen: set[str] = set()
    found = []
    for folder in map(str, folders):
        while folder not in seen:
            seen.add(folder)
            if folder != str(but_for) and any(os.path.exists(os.path.join(folder, sign)) for sign in _SIGNS):
                project = Project.around(Path(folder))
                if project.root != but_for and project.has_notes and project not in found:
                    found.append(project)
            folder = os.path.dirname(folder)
    return found


def reached_by(action: Action, folder: Path) -> Iterator[Path]:
    """The folders that a call runs in or touches."""
    yield folder
    for command in action.commands:
        moves = command.program in ("cd", "pushd")
        for before, word in pairwise(command.words):
            if (moves or before == "-C") and "\0" not in word:
                yield (target := locate(os.path.expanduser(word), folder))
                folder = target if moves else folder
    for path in action.paths:
        yield path if os.path.isdir(path) else path.parent
        if os.path.islink(path):
            yield Path(real_path(path))
    yield from (Path(real_path(parent)) for parent in {path.parent for path in action.paths})
