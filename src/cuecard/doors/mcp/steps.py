"""A call that changes one note in several steps. If one fails, the reply says which were done."""

from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from cuecard.doors.mcp import replies
from cuecard.doors.mcp.revisions import Revisions
from cuecard.doors.mcp.tools import PartlyDoneError, Writing
from cuecard.errors import CuecardError, NotFoundError, OutdatedError
from cuecard.knowledge import Knowledge
from cuecard.notes import markdown
from cuecard.results import Change


class Editing(Writing):
    @classmethod
    def meant_empty(cls, given: Set[str], empty: Set[str]) -> Set[str]:
        """An empty `new` deletes `old`. Any other empty value clears something only if it is the call's only one."""
        if given - {"id", "revision", "section"}:
            return {"new"} if "old" in given else set()
        clearable = {"content"} if "section" in given else {"content", "description", "tags", "related"}
        return empty & clearable if len(empty) == 1 else set()


class Steps:
    def __init__(self, knowledge: Knowledge, revisions: Revisions, name: str, revision: str | None) -> None:
        self._knowledge, self._revisions, self._revision = knowledge, revisions, (revision or "").strip()
        self.note = knowledge.note(name)
        self._steps: list[tuple[str, Callable[[], Change]]] = []

    def __len__(self) -> int:
        return len(self._steps)

    def edit(self, load_tool: str, **wanted: Any) -> None:
        """Add an edit step. Takes the arguments of `Knowledge.edit`, with None for those not given."""
        wanted = {key: value for key, value in wanted.items() if value is not None}
        if not wanted:
            return
        if wanted.get("append", "").strip().lower() in ("true", "false"):
            raise CuecardError(
                "Not changed: append is the text to add, not a switch. Put the text there, not in content."
            )
        if "content" in wanted:
            self._check_replacement(load_tool, wanted)
        self._steps.append((f"change {', '.join(wanted)}", partial(self._edit, wanted)))

    def link(self, other: str) -> None:
        self._steps.append((f"link {other}", partial(self._relink, self._knowledge.link, other)))

    def unlink(self, other: str) -> None:
        self._steps.append((f"unlink {other}", partial(self._relink, self._knowledge.unlink, other)))

    def move(self, to: str) -> None:
        self._steps.append((f"move to {to}", partial(self._move, to)))

    def run(self) -> str:
        if not self._steps:
            raise CuecardError("Nothing was changed, as no change was given. Say what to change.")
        if self._revision not in ("", self.note.revision):
            message = f"Not changed: {self.note.id} is at revision {self.note.revision}, not {self._revision[:40]}."
            raise OutdatedError(message, self.note.revision)
        labels, changes = [label for label, _ in self._steps], []
        for at, (label, step) in enumerate(self._steps):
            try:
                changes.append(step())
            except CuecardError as error:
                if not changes:
                    raise
                lines = [f"Done: {'; '.join(labels[:at])}.", replies.changed("Updated", changes)]
                lines += [f"Not tried: {'; '.join(rest)}."] if (rest := labels[at + 1 :]) else []
                raise PartlyDoneError("\n".join((*lines, f"Failed: {label}: {error}"))) from error
        return replies.changed("Updated", changes)

    def _check_replacement(self, load_tool: str, wanted: dict[str, Any]) -> None:
        note = self.note
        if section := wanted.get("section"):
            if self._revisions.saw_only_others(note, section):
                raise CuecardError(
                    f'Not changed: content would replace "{section[:200]}", and you have loaded only other sections '
                    f"of {note.id}. Call {load_tool} for that one, or use append."
                )
        elif wanted.get("append"):
            raise CuecardError(
                "Not changed: content replaces the whole note and append adds to it, so both together are ambiguous. "
                "Give one of them."
            )
        # An empty content is refused by the edit itself.
        elif wanted["content"].strip() and not (self._revision or self._revisions.of(note.path).whole):
            raise CuecardError(
                f"Not changed: content would replace all of {note.id}, which you have not loaded whole. "
                f"Call {load_tool} and pass its revision, or use append."
            )

    def _edit(self, wanted: dict[str, Any]) -> Change:
        seen, replaces = self._revisions.of(self.note.path), "content" in wanted
        base = self._revision or seen.revision
        try:
            change = self._knowledge.edit(self.note.id, **wanted, revision=base)
        except OutdatedError:
            if self._revision or replaces:
                raise
            # This edit loses nothing, but the other writer's text is still unseen, so the old revision stays.
            return self._knowledge.edit(self.note.id, **wanted)
        whole = (replaces and not wanted.get("section")) or (seen.whole and seen.revision == base)
        self._revisions.saw(change.path, change.revision, whole=whole)
        if replaces and wanted.get("section") and not (self._revision or seen.whole or seen.sections):
            return replace(change, notices=(*change.notices, *self._unseen_text(wanted["section"], wanted["content"])))
        return change

    def _unseen_text(self, section: str, content: str) -> list[str]:
        """Hand back what a section said before it was replaced without being loaded, as no other copy may exist."""
        with suppress(NotFoundError):
            found = markdown.find_section(self.note.body, section, self.note.id, exactly=True)
            if (old := self.note.body[found.text_start : found.end].strip()) not in content:
                return [f"You had not loaded that section. Put back whatever should stay of its text:\n{old}"]
        return []

    def _relink(self, write: Callable[[str, str], Change], other: str) -> Change:
        with self._revisions.relinking(self._knowledge, (self.note.id, other)):
            return write(self.note.id, other)

    def _move(self, to: str) -> Change:
        before, seen = self._knowledge.note(self.note.id), self._revisions.of(self.note.path)
        change = self._knowledge.move(self.note.id, to)
        current = seen.revision == before.revision
        revision = change.revision if current else seen.revision
        self._revisions.saw(change.path, revision, whole=seen.whole, sections=seen.sections)
        return change
