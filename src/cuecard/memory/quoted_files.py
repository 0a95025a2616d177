"""Which files an observation may tell the content of, so that a `read` guard covers what was captured before it."""

from collections.abc import Set
from pathlib import Path

from cuecard.memory.observation import COMMAND, FAILURE, FIX, Draft
from cuecard.memory.secret_files import is_secret_file
from cuecard.system.patterns import regex

_FILE_NAME = regex(r"(?<![\w/.:-])/?(?:[\w.-]{1,80}/){0,12}[\w-]{1,80}(?:\.\w{1,20}){1,3}\b")


def names(draft: Draft) -> list[str]:
    """The files that it changed, that its output names, or that the agent had read when it said this."""
    is_run = draft.source in (COMMAND, FAILURE, FIX)
    shown = _FILE_NAME.findall(draft.text.partition("\n")[2]) if is_run else draft.parts
    return [*dict.fromkeys((*draft.files, *shown))]


def of(draft: Draft, root: Path, but_for: Set[str] = frozenset()) -> list[Path]:
    """The paths of those, less secret files, of which no line was ever stored."""
    return [root / name for name in names(draft) if not (name in but_for or is_secret_file(name))]
