"""The `@path` imports of an instruction file, as Claude Code and Gemini CLI each find them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyromark

from cuecard.notes.markdown import character_offsets
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_CLAUDE = re.compile(rb"(?<!\S)@((?:~/|[\w./-])(?:[^\s\\]|\\ )*)")
_GEMINI = regex(r"(?<!\S)@([A-Za-z./]\S*)")
_GEMINI_CODE = regex(r"(?<!`)(`++).*?\1", re.DOTALL)
_PUNCTUATION = ".,;:!?)]}'\""


@dataclass(frozen=True, slots=True)
class Import:
    path: Path  # absolute; it need not exist, since `@someone` reads the same
    start: int  # of the `@`, in characters of the file's text
    end: int


def claude_imports(text: str, folder: Path) -> list[Import]:
    """The imports that Claude Code finds: in prose, lists, tables and link text, but not in code or HTML."""
    data = text.encode()
    found = [(start, match) for start, end in _prose(text) for match in _CLAUDE.finditer(data[start:end])]
    character = character_offsets(data, (start + match.start() for start, match in found))
    imports = []
    for start, match in found:
        written = match[1].decode().partition("#")[0]
        if not os.path.isfile(_located(written, folder)):
            written = written.rstrip(_PUNCTUATION)
        if written:
            at = character[start + match.start()]
            imports.append(Import(_located(written, folder), at, at + 1 + len(written)))
    return imports


def gemini_imports(text: str, folder: Path) -> list[Import]:
    """The imports that Gemini CLI finds: anywhere but between backticks, each up to the next space."""
    prose = _GEMINI_CODE.sub(lambda code: "`" * len(code[0]), text)
    return [Import(Path(os.path.normpath(folder / each[1])), *each.span()) for each in _GEMINI.finditer(prose)]


def _prose(text: str) -> Iterator[tuple[int, int]]:
    """Runs of plain text that hold an `@`, in bytes."""
    if "@" not in text:
        return
    in_code = False
    event: Any
    for event, span in pyromark.events_with_range(text, merge_text=True):
        match event:
            case {"Start": {"CodeBlock": _}}:
                in_code = True
            case {"End": "CodeBlock"}:
                in_code = False
            case {"Text": str(words)} if "@" in words and not in_code:
                yield span["start"], span["end"]


def _located(written: str, folder: Path) -> Path:
    name = written.replace("\\ ", " ")
    return Path(os.path.normpath(Path.home() / name[2:] if name.startswith("~/") else folder / name))
