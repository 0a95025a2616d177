"""Which files an observation may tell the content of, so that a `read` guard covers what was captured before it."""

from pathlib import Path

from cuecard.memory.observation import COMMAND, FAILURE, FIX, Draft
from cuecard.memory.secret_files import is_secret_file
from cuecard.system.patterns import regex

_FILE_NAME = regex(r"(?<![\w/.:-])/?(?:[\w.-]{1,80}/){0,12}[\w-]{1,80}(?:\.\w{1,20}){1,3}\b")


def of(draft: Draft, root: Path) -> list[Path]:
    """The files that it changed, that its output names, or that the agent had read when it said this.

    Of a secret file, no line was ever stored.
    """
    is_run = draft.source in (COMMAND, FAILURE, FIX)
    shown = _FILE_NAME.findall(draft.text.partition("\n")[2]) if is_run else draft.parts
    return [root / name for name in dict.fromkeys((*draft.files, *shown)) if not is_secret_file(name)]
