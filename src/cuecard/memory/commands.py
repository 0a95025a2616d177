"""Tell the commands that do something from those that only look, and know a command when it is run again."""

import re
from collections.abc import Sequence
from pathlib import Path

from cuecard.memory import tasks
from cuecard.memory.runs import Run
from cuecard.memory.secret_files import is_secret_file
from cuecard.shell.action import Action, Command, locate
from cuecard.shell.options import word_set
from cuecard.system.patterns import regex

_LOOKING = frozenset(
    """[ ack ag awk basename bat cat cd clear cmp column cut date df diff dirname du env eza fd file find grep egrep
    head hostname id jq less ls lsof more nl od popd printenv ps pushd pwd readlink realpath rg sed sleep sort stat
    tail tee test tr tree true type uname uniq wc whereis which whoami xxd echo printf""".split()  # noqa: SIM905
)
_GIT_LOOKING = frozenset({"blame", "diff", "grep", "log", "ls-files", "reflog", "rev-parse", "show", "status"})
_ONLY_ASKING = frozenset(
    {"--help", "--version", "-version", "--dry-run", "--collect-only", "--co", "--list", "--listTests", "--no-run"}
)
_SETTING_UP = frozenset({"export", "set", "unset", "source", "."})
_LAUNCHERS = frozenset(
    "bun cargo docker dotnet git go kubectl make node npm npx pip pnpm poetry python uv yarn".split()  # noqa: SIM905
)
_PRINTING = frozenset({"echo", "printf"})
_SHOWS_VALUES = word_set("echo printf env printenv ps journalctl logs credential config")
_SHOWS_STATE = word_set("ps status images pods version stop restart pull migrate")
_SERVING = word_set("dev serve server start watch preview runserver http.server up vite uvicorn gunicorn nodemon")
_HIDES_STATUS = regex(r"[|;\n]")


def only_looks(action: Action) -> bool:
    """Whether the action only shows what is in the project, and can be looked at again."""
    printing = all(command.program in _PRINTING for command in action.commands)
    return not action.writes and not printing and all(map(only_asks, _working(action)))


def does_work(action: Action) -> bool:
    return bool(_working(action))


def shows_environment(action: Action) -> bool:
    alone = tasks.innermost(action)
    return any(c.program in ("env", "printenv") or c.words in (("set",), ("export",), ("export", "-p")) for c in alone)


def shows_no_data(line: str, action: Action, kept: Sequence[str]) -> bool:
    """Whether a line prints only harmless results, the project's own files and history, or the state of services."""

    def is_ordinary(command: Command) -> bool:
        verbs = {command.program, *tasks.arguments(command).texts[:2]}
        if tasks.is_harmless(command, kept) or tasks.adds_nothing(command, line):
            return True
        if _looks(command) or command.program == "git" or only_asks(command):
            committed = (word.partition(":")[2] for word in command.words if command.program == "git")
            return verbs.isdisjoint(_SHOWS_VALUES) and not any(map(is_secret_file, committed))
        return not verbs.isdisjoint(_SHOWS_STATE) or ("up" in verbs and "-d" in command.words)

    return not action.cut_short and all(map(is_ordinary, tasks.innermost(action)))


def serves(action: Action) -> bool:
    """Whether the action starts a server or a watcher, of which some hosts never report an end."""
    return any(not _SERVING.isdisjoint((each.program, *each.words[1:4])) for each in tasks.innermost(action))


def is_ours(action: Action) -> bool:
    return any("cuecard" in (command.program, *command.words[2:3]) for command in action.commands)


def runs(action: Action, folder: Path, root: Path) -> list[Run]:
    """A run for each program that does the action's work, with the folder that it runs in."""
    working = _working(action) or [command for command in action.commands if command.program != "cd"][:1]
    found = []
    for command in action.commands:
        if command.program in ("cd", "pushd") and (target := command.words[-1]) != command.words[0]:
            # Some hosts report the folder that the line ended in.
            there = locate(target, folder)
            folder = folder if folder.parts[-len(Path(target).parts) :] == Path(target).parts else there
        elif any(command is each for each in working) and command.words[0] not in _SETTING_UP:
            place = folder.relative_to(root) if folder.is_relative_to(root) else folder
            found += [] if only_asks(command) else [Run(place.as_posix(), command)]
    return found


def names(action: Action) -> list[str]:
    """What a person would call each command that does work: `pytest`, but `git push` and `npm run build`."""
    return list(filter(None, map(name_of, _working(action))))


def programs(action: Action) -> list[str]:
    return [each for command in action.commands for each in (command.program, *command.words[:1])]


def name_of(command: Command) -> str:
    words = _key(command).split()
    return " ".join(words[: 1 + (words[0] in _LAUNCHERS) + (words[1:2] == ["run"])]) if words else ""


def hides_errors(text: str, action: Action) -> bool:
    """Whether a command line filters or discards its errors, so that silence does not show success."""
    filtered = any(command.piped and command.program in ("head", "grep", "wc") for command in action.commands)
    return filtered or (may_hide_failure(text) and re.search(r"[2&]> ?/dev/null|/dev/null 2>&1", text) is not None)


def may_hide_failure(text: str) -> bool:
    """Whether a line's exit status may hide a failure: that of `pytest | tail` is the status of `tail`."""
    return _HIDES_STATUS.search(text.strip()) is not None


def _working(action: Action) -> list[Command]:
    return [command for command in tasks.innermost(action) if not _looks(command)]


def only_asks(command: Command) -> bool:
    """Whether the command is run for its help, a list or a trial, and so does none of its work."""
    return not _ONLY_ASKING.isdisjoint(command.words) or (command.program == "make" and "-n" in command.words)


def _looks(command: Command) -> bool:
    if command.program == "git":
        return not _GIT_LOOKING.isdisjoint(command.words[1:4])
    if command.program == "find":
        return "-delete" not in command.words
    return command.program in _LOOKING or command.program == "journalctl" or "logs" in command.words[1:3]


def _key(command: Command) -> str:
    words = command.words[2:] if command.program == "python" and command.words[1:2] == ("-m",) else command.words
    program = Command(words).program if words else command.program
    return " ".join((program, *(word.removeprefix("./") for word in words[1:] if not word.startswith("-"))))[:300]
