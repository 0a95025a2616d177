"""Follow-up changes to a note that was edited in the user's own editor, through `cuecard edit`."""

from contextlib import suppress
from pathlib import Path

from cuecard.edits import keys, provenance
from cuecard.edits.draft import Draft
from cuecard.edits.source import Source
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.workspace import Workspace


def follow(workspace: Workspace, path: Path, opened: bytes) -> None:
    """Update `generated` after a hand edit. A new id that another note has is undone, with an error; the rest stays."""
    refusals: list[CuecardError] = []

    def mend(draft: Draft, entry: Entry) -> None:
        before, after = Source(path, opened), draft.source(entry)
        if (old_id := before.front.fields.get("id", "")) != after.front.fields.get("id", ""):
            try:
                draft.check_id(entry, after, entry.name)
            except CuecardError as error:
                refusals.append(error)
                after = keys.set_text(after, "id", str(old_id)) if old_id else keys.remove(after, "id")
        draft.update(entry, provenance.updated(draft, before, after, provenance.person()))

    if not path.exists() or path.read_bytes() == opened:
        return
    put_back = ""
    with suppress(CuecardError):  # the file is saved as the user wrote it, and its faults are reported as any note's
        Writer(workspace).rewrite(str(path), mend)
        put_back = " The note has its old id again, and your other changes."
    if refusals:
        raise CuecardError(f"{refusals[0]}{put_back}")
