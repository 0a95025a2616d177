"""Decide whether a command that passed covers one that failed: the same work, in the same folder, and no less of it."""

import os
import re
import shlex
from collections.abc import Iterable

from cuecard.memory import tasks
from cuecard.memory.tasks import Task
from cuecard.shell.action import Command
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

# These change how a run is shown or scheduled, and not what it does.
_NEUTRAL = regex(
    r"-[vqxsj]|--?(?:verbose|quiet|silent|debug|info|(?:no-)?colou?r|tb|reporter|no-header|exitfirst|bail|jobs|durations"
    r"|nocapture|show-output|stacktrace|runInBand|run|(?:no-)?progress|(?:no-)?watch(?:All)?|output-format|console)"
)
_SELECTS = regex(r"-[kmtg]|--?(?:run|grep|filter|tests?|test-?(?:name|path)-?pattern|lf|last-failed)|-Dtest", re.I)
_WIDENS = regex(r"--(?:all(?:-\w+)?|workspaces?|recursive)")
_STRICT = regex(r"(?i)werror|strict|locked|frozen|pedantic|check|verify|^-W|^-D$|^-ea$")
_REFUSAL = regex(r"(?i)unknown|unrecogni[sz]ed|invalid|unexpected|bad option|no such option")
_SCRIPT_WORDS = frozenset({"run", "run-script"})


@dataclass(frozen=True, slots=True)
class Run:
    folder: str  # from the project's root
    command: Command

    def covers(self, failed: "Run", error: str) -> bool:
        own, other = tasks.arguments(self.command), tasks.arguments(failed.command)
        if (self.folder, own.program) != (failed.folder, other.program):
            return False
        (targets, options), (failed_targets, failed_options) = _split(self.command), _split(failed.command)
        added, dropped = options - failed_options, failed_options - options
        if tasks.task_of(failed.command) is Task.CHECK:  # any option that is not known may leave tests out
            return (
                all(_WIDENS.fullmatch(name) and not value for name, value in added)
                and all(_SELECTS.fullmatch(name) or _is_refused(name, error) for name, _ in dropped)
                and _includes(targets, failed_targets, self.command)
            )
        gone = {name for name, _ in dropped} - {name for name, _ in added}
        return (
            targets == failed_targets
            and all(_is_refused(name, error) for name in gone)
            and not any(_SELECTS.fullmatch(name) for name, _ in added if len(name) > 2)
        )

    def changes(self, failed: "Run") -> bool:
        """Whether this run has other options than the failed one, which may be why it passed."""
        changed = _split(self.command)[1] ^ _split(failed.command)[1]
        is_check = tasks.task_of(self.command) is Task.CHECK
        return any(not (is_check and (_SELECTS.fullmatch(name) or _WIDENS.fullmatch(name))) for name, _ in changed)


def masked(runs: Iterable[Run], line: str) -> list[Run]:
    """Blank the runs' words that the masked line lacks, since a variable or `$(…)` may have put a secret in one."""

    def shown(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word[:200] if word in line and word.isprintable() else "?" for word in words[:50])

    return [Run(run.folder, Command(shown(run.command.words))) for run in runs]


def written(runs: Iterable[Run]) -> str:
    """Write runs as a failure's key, which `read` parses."""
    return "\n".join(f"{shlex.join(run.command.words)}\t{run.folder}" for run in runs)


def read(key: str) -> list[Run]:
    try:
        parts = [line.partition("\t") for line in key.split("\n")]
        return [Run(folder or ".", Command(tuple(shlex.split(words)))) for words, _, folder in parts if words.strip()]
    except ValueError:  # 0.1.0 did not quote its keys
        return []


def _split(command: Command) -> tuple[list[str], set[tuple[str, str]]]:
    """A command's operands, and the options that matter with their values."""
    # A runner passes on what follows `--`, options included.
    mode = ("--", "--test") if command.program == "node" else ("--",)
    given = tasks.arguments(Command(tuple(word for word in command.words if word not in mode)))
    is_check = tasks.task_of(command) is Task.CHECK
    selected = {option.following for option in given.options if is_check and _SELECTS.fullmatch(option.name)}
    options = {
        (option.name, option.value or (option.following if option.following in selected else "") or "")
        for option in given.options
        if not _NEUTRAL.fullmatch(option.name) or option.name == "-run"
    }
    operands = (text for text in given.texts if text not in selected and text not in _SCRIPT_WORDS)
    return [os.path.normpath(text) for text in operands if text], options


def _includes(targets: list[str], failed: list[str], command: Command) -> bool:
    """Whether the targets include the failed ones, as `tests/cart` does `tests/cart/test_sum.py::test_empty`."""
    if targets == failed:
        return True
    if command.program in tasks.TASK_RUNNERS:
        return set(failed) <= set(targets) and bool(failed) and not any("=" in each for each in targets)
    named = int(tasks.arguments(command).program in (*tasks.TOOLS, "ruff", "biome"))  # the subcommand comes first
    wide, narrow = targets[named:], failed[named:]

    def is_inside(path: str) -> bool:
        folders = (each.removesuffix("...").rstrip("/") or "." for each in wide)
        return any(each in (".", path) or path.startswith((f"{each}/", f"{each}::")) for each in folders)

    if targets[:named] != failed[:named]:
        return False
    return (not wide and command.program != "go") or all(map(is_inside, narrow or ["."]))


def _is_refused(option: str, error: str) -> bool:
    """Whether an option may be dropped: the error complains of it, and it did more than make the run stricter."""
    complaints = (line for line in error.split("\n")[1:] if _REFUSAL.search(line))
    return any(option in line for line in complaints) and not _STRICT.search(option)
