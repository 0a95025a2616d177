"""The revision of each note that a connection has seen, so that it never replaces text which it has not."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from cuecard.delivery.loader import PAGE_BYTES
from cuecard.doors.mcp.readable import Readable
from cuecard.edits.protection import BlockedError
from cuecard.errors import NotFoundError
from cuecard.index.team import spaces
from cuecard.notes import markdown
from cuecard.results import Context, Note


class Seen(NamedTuple):
    revision: str = ""
    whole: bool = False  # or only a section or a page
    sections: Sequence[str] = ()  # those that were loaded by themselves, as `Parent > Heading`


class Revisions:
    """What was seen of each note, by path, as a namesake changes an id. `keep` stores it beyond this daemon's life."""

    def __init__(self, kept: Mapping[str, Any], keep: Callable[[str, Seen], None]) -> None:
        self._seen = {path: Seen(*seen) for path, seen in kept.items()}
        self._keep = keep

    def of(self, path: Path) -> Seen:
        return self._seen.get(str(path), Seen())

    def saw(self, path: Path, revision: str, *, whole: bool, sections: Sequence[str] | None = None) -> None:
        """Record a revision as seen. Without `sections` they stay as they were, as after the connection's write."""
        before = self.of(path)
        whole = whole or (before.whole and before.revision == revision)
        sections = () if whole else before.sections if sections is None else sections
        self._seen[str(path)] = seen = Seen(revision, whole, sections)
        self._keep(str(path), seen)

    def loaded(self, knowledge: Readable, context: Context, section: str | None) -> None:
        for decision in (*context.notes, *context.withheld):
            # A withheld note has a revision if it is in the context already. A team note cannot be edited.
            if decision.revision and not spaces.is_team(decision.id):
                with suppress(NotFoundError, BlockedError):
                    note = knowledge.note(decision.id)
                    before = self.of(note.path)
                    sections = {*before.sections} if before.revision == decision.revision else set()
                    sections |= {_heading_path(note, section, exactly=False)} if section else set()
                    whole = decision.outcome == "note" or (not section and len(note.body.encode()) <= PAGE_BYTES)
                    self.saw(note.path, decision.revision, whole=whole, sections=sorted(sections))

    def saw_only_others(self, note: Note, section: str) -> bool:
        """Whether sections of the note were loaded, but not this one or one that holds it."""
        if loaded := self.of(note.path).sections:
            with suppress(NotFoundError):  # which the edit itself explains
                path = f"{_heading_path(note, section, exactly=True)} > "
                return not any(path.startswith(f"{each} > ") for each in loaded)
        return False

    @contextmanager
    def relinking(self, knowledge: Readable, names: Iterable[str]) -> Iterator[None]:
        """Wrap a write that changes only these notes' frontmatter, and carry what was seen to their new revisions."""
        current = [note for note in _notes(knowledge, names) if note.revision == self.of(note.path).revision]
        yield
        for before in current:
            for after in _notes(knowledge, [str(before.path)]):
                if after.body == before.body:
                    self.saw(after.path, after.revision, whole=self.of(before.path).whole)


def _heading_path(note: Note, section: str, *, exactly: bool) -> str:
    return " > ".join(markdown.find_section(note.body, section, note.id, exactly=exactly).path)


def _notes(knowledge: Readable, names: Iterable[str]) -> Iterator[Note]:
    for name in names:
        with suppress(NotFoundError):
            yield knowledge.note(name)
