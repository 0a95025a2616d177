"""Which files an observation may tell the content of, so that a `read` guard covers what was captured before it."""

from collections.abc import Iterable
from pathlib import Path

from cuecard.memory.observation import COMMAND, FAILURE, FIX
from cuecard.memory.secret_files import is_secret_file
from cuecard.system.patterns import regex

_FILE_NAME = regex(r"(?<![\w/.:-])/?(?:[\w.-]{1,80}/){0,12}[\w-]{1,80}(?:\.\w{1,20}){1,3}\b")


def of(source: str, text: str, files: Iterable[str], root: Path) -> list[Path]:
    """The files that it changed, and those that its output names. Of a secret file, no line was ever stored."""
    printed = _FILE_NAME.findall(text.partition("\n")[2]) if source in (COMMAND, FAILURE, FIX) else []
    return [root / name for name in dict.fromkeys((*files, *printed)) if not is_secret_file(name)]
