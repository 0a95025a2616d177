"""Serena's `mem:name` references, which name a memory by its path in that tool's folder. They count in code too."""

import re
from collections.abc import Iterator
from pathlib import Path

from cuecard.edits.draft import Draft
from cuecard.edits.filenames import shown
from cuecard.edits.source import Source, Splice
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.notes.note import plain_text
from cuecard.system.files import printable

_FOLDER = (".serena", "memories")
_MARK = "mem:"


def spans(text: str, target: Path) -> list[tuple[int, int]]:
    """Where a text refers to the memory in this file: the span of each name."""
    if not (name := _name(target)):
        return []
    pattern = rf"(?<![\w:/-])_*{_MARK}({re.escape(name)})(?:\.md)?_*(?![\w/-]|\.\w)"  # in emphasis or not
    return [match.span(1) for match in re.finditer(pattern, text)]


def renamed(source: Source, old: Path, new: Path) -> Source:
    """The text with its references to a memory that moves renamed, if they can reach it there."""
    found = spans(source.text, old) if _can_follow(old, new) else []
    return source.spliced(Splice(*span, _name(new)) for span in found)


def follow(draft: Draft, entry: Entry, new: Path) -> None:
    """Rename the other notes' references to a note that moves, or name those that will lead nowhere."""
    if not _can_follow(old := Path(entry.path), new):
        report(draft, entry)
        return
    for other in _referring(draft, entry):
        try:
            draft.update(other, renamed(draft.source(other), old, new))
        except CuecardError as error:
            draft.notices.append(f"The links in {shown(other.content.id)} were not repaired: {error}")


def report(draft: Draft, entry: Entry) -> None:
    """Add a notice of the references that will lead nowhere once the note has left Serena's folder."""
    places = []
    for other in filter(draft.may_read, _referring(draft, entry)):
        text = plain_text(draft.files.read(Path(other.path)) or b"")
        lines = (text.count("\n", 0, start) + 1 for start, _ in spans(text, Path(entry.path)))
        places += [f"{printable(other.name)}:{line}" for line in dict.fromkeys(lines)]
    if places:
        draft.notices.append(
            f"These still refer to {_MARK}{_name(Path(entry.path))}. Change them: {', '.join(places)}."
        )


def _referring(draft: Draft, entry: Entry) -> Iterator[Entry]:
    """The other notes that name it. In one that every project has, the name may mean another project's memory."""
    path = Path(entry.path)
    for other in draft.index if _name(path) else ():
        is_near = other.scope in ("project", "local", entry.scope) and not other.mount.is_reference
        own = other.content
        if other is not entry and is_near and spans(f"{own.description}\n{own.written or own.body}", path):
            yield other


def _can_follow(old: Path, new: Path) -> bool:
    return _top(old) == _top(new) and bool(_name(new))


def _top(path: Path) -> Path | None:
    return next((folder for folder in path.parents if folder.parts[-2:] == _FOLDER), None)


def _name(path: Path) -> str:
    top = _top(path)
    return printable(path.relative_to(top).with_suffix("").as_posix()) if top and path.suffix == ".md" else ""
