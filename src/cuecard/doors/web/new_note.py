"""Save the form for a new note. One form makes one note: if it is sent again, its changes go to that note."""

import posixpath
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cuecard.doors.web.cue_form import CueForm
from cuecard.edits import note_edit, provenance
from cuecard.edits.draft import Draft
from cuecard.edits.new_notes import NewNote, first_sentence
from cuecard.edits.note_edit import Edit
from cuecard.edits.source import Source
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index.entry import Entry
from cuecard.notes.note import as_list
from cuecard.results import Change
from cuecard.system.files import revision_of
from cuecard.workspace import WITHOUT_MODEL, Workspace

ABOUT = ("title", "text", "description", "tags", "folder", "scope")
UNWRITTEN = "new-note.md"


class UnclearError(CuecardError):
    """A second save would lose something of the first one's note. `revision` is empty if that note is gone."""

    def __init__(self, cause: str, note_id: str, revision: str = "") -> None:
        super().__init__(f"Not saved: this form has already made {note_id}, {cause}.")
        self.note_id, self.revision = note_id, revision


@dataclass(slots=True)
class _Made:
    change: Change
    about: dict[str, str]  # as last saved
    was: dict[str, str]  # the form's record of its cues, guards and checks
    body: str  # as it was written


class NewNotes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._writer = workspace, Writer(workspace)
        self._made: dict[str, _Made] = {}  # by the form's token
        self._saving = threading.Lock()

    def save(self, sent: Mapping[str, str], about: dict[str, str]) -> Change:
        with self._saving:
            if (made := self._made.get(sent["token"])) and not sent["force"]:
                return self._changed(made, sent, about)
            form = CueForm.sent(sent)
            with self._workspace.current(WITHOUT_MODEL) as view:
                cues = form.applied(Draft(view.index), Source(Path(UNWRITTEN), b"")).front.fields
            filed = ([about["tags"]], about["folder"], about["description"])
            new = NewNote(
                about["title"], about["text"], provenance.person(), *filed, force=bool(sent["force"]), cues=cues
            )
            change = self._writer.save(about["scope"] or "project", new)
            if sent["token"]:
                body = Source(change.path, data := change.path.read_bytes()).body
                is_ours = revision_of(data) == change.revision
                self._made[sent["token"]] = _Made(change, about, form.as_saved(), body if is_ours else "")
            return change

    def _changed(self, made: _Made, sent: Mapping[str, str], about: dict[str, str]) -> Change:
        """Apply what differs from the last save, to the file as it is now."""
        form, old, body = CueForm.sent({**sent, **made.was}), made.about, made.body

        def rewrite(draft: Draft, entry: Entry) -> None:
            nonlocal body
            before = draft.source(entry)
            if (cause := _doubt(made, about, before)) and sent["replacing"] != (revision := revision_of(before.data)):
                raise UnclearError(cause, made.change.id, revision)
            if (cued := form.applied(draft, before)).data != before.data:
                draft.update(entry, provenance.updated(draft, before, cued, provenance.person()))
                draft.log(entry.mount, "Update", entry.name)
            note_edit.edit(draft, entry, _edit(old, about), None, provenance.person())
            body = made.body if about["text"] == old["text"] else draft.source(entry).body

        try:
            change = self._writer.rewrite(str(made.change.path), rewrite)
        except NotFoundError as error:
            raise UnclearError("which has since been moved or deleted", made.change.id) from error
        is_edited = change.revision != made.change.revision
        made.change, made.was, made.body = change, form.as_saved(), body
        made.about = about | {name: old[name] for name in ("folder", "scope")}  # the move may yet be refused
        if about["scope"] != old["scope"] or _folder(about) != _folder(old):
            moved = self._writer.move(
                str(change.path), posixpath.join(_folder(about), change.path.name), about["scope"] or "project"
            )
            notices = (*(change.notices if is_edited else ()), *moved.notices)
            made.change = change = replace(moved, notices=notices)
        made.about = about
        return change


def _doubt(made: _Made, about: dict[str, str], present: Source) -> str:
    """Why the form's text should not take the place of the note's unasked, if there is a reason."""
    old = made.about
    if about["text"] == old["text"]:
        return ""
    if present.body != made.body:
        return "whose text has been changed since"
    drops_words = not set(re.findall(r"\w+", old["text"])) <= set(re.findall(r"\w+", about["text"]))
    return "and now has another title and text" if drops_words and about["title"] != old["title"] else ""


def _edit(old: dict[str, str], new: dict[str, str]) -> Edit:
    changed = {name: text for name, text in new.items() if text != old[name]}
    if changed.get("description") == "":
        changed["description"] = first_sentence(new["text"]) or new["title"]
    had, has = as_list([old["tags"]]), as_list([new["tags"]])
    return Edit(
        content=changed.get("text"),
        title=changed.get("title"),
        description=changed.get("description"),
        add_tags=[tag for tag in has if tag not in had],
        remove_tags=["-".join(tag.split()) for tag in had if tag not in has],
    )


def _folder(about: dict[str, str]) -> str:
    return about["folder"].strip().rstrip("/")
