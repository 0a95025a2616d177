"""One edit of one note, which may change several things about it at once."""

from collections.abc import Sequence
from dataclasses import field

from cuecard.edits import cues, keys, provenance, text_edits, two_way_links
from cuecard.edits.bundle import is_kept
from cuecard.edits.draft import Draft
from cuecard.edits.filenames import shown
from cuecard.edits.link_repair import Location, Relinker
from cuecard.edits.new_notes import first_sentence, now
from cuecard.edits.source import Source
from cuecard.errors import CuecardError, OutdatedError
from cuecard.index.entry import Entry
from cuecard.notes import markdown
from cuecard.notes.frontmatter import Value
from cuecard.notes.note import as_list, distinct_tags
from cuecard.system.classes import dataclass
from cuecard.system.files import printable, revision_of
from cuecard.system.phrases import counted


@dataclass(frozen=True, slots=True)
class Edit:
    append: str | None = None
    section: str | None = None
    content: str | None = None
    old: str | None = None
    new: str | None = None
    title: str | None = None
    description: str | None = None
    tags: Sequence[str] | None = None
    add_tags: Sequence[str] = ()
    remove_tags: Sequence[str] = ()
    supersedes: Sequence[str] = ()
    cues: dict[str, Value] = field(default_factory=dict)  # to add, with guards and checks
    remove: Sequence[str] = ()  # of those

    def __post_init__(self) -> None:
        if (self.old is None) != (self.new is None):
            raise CuecardError("To replace a string, give both the old text and the new.")
        if self.section and self.append is None and self.content is None and self.old is None:
            raise CuecardError("Say what to do with the section: give its new content, or text to append.")
        if self.content is not None and not self.section and not self.content.strip():
            raise CuecardError(
                "Not changed: an empty content would erase the whole note. Leave it out, or delete the note."
            )


def edit(draft: Draft, entry: Entry, wanted: Edit, revision: str | None, author: str) -> None:
    before = draft.source(entry)
    if revision and revision.strip() != (current := revision_of(before.data)):
        raise OutdatedError(
            f"Not changed: {shown(draft.names.id_of(entry))} has been edited since revision "
            f"{revision[:40]}. It is now at revision {current}. Load it again, and redo the edit.",
            current,
        )
    source = _with_keys(draft, entry, _following_text(draft, before, _with_text(draft, before, wanted)), wanted)
    source = cues.changed(draft, source, wanted.cues, wanted.remove)
    if source.data == before.data:
        return
    cues.check_sound(draft, before, source)
    if before.front.fields.get("type") and not source.front.fields.get("type") and is_kept(draft.files, entry.mount):
        raise CuecardError(f"{source.path}: would lose its `type`, which OKF requires. Change the value instead.")
    if entry.mount.layout == "kb" and "updated" in source.front.fields:  # as mcp-knowledge does
        source = keys.set_text(source, "updated", (time := now()), written=time)
    source = provenance.updated(draft, before, source, author)
    if wanted.title is not None:
        relinker = Relinker(draft, entry, Location(entry.mount, entry.name), source)
        draft.update(entry, relinker.repair_own())
        relinker.repair_others()
    else:
        draft.update(entry, source)
    draft.log(entry.mount, "Update", entry.name)


def _with_text(draft: Draft, source: Source, wanted: Edit) -> Source:
    section = printable(wanted.section) if wanted.section else None
    if wanted.content is not None:
        before = source
        source, lost, lines = text_edits.replace_stretch(source, draft.clean(wanted.content), section)
        if lost and section:
            draft.notices.append(f"The subsections under it were replaced too: {'; '.join(lost)}.")
        if source.data != before.data:
            draft.notices.append(f"Replaced {counted(lines, 'line')}: the whole {'section' if section else 'body'}.")
    if wanted.old is not None and wanted.new is not None:
        source = text_edits.replace_string(source, printable(wanted.old), wanted.new, section, draft.clean)
    if wanted.append is not None:
        source = text_edits.append(source, draft.clean(wanted.append), section)
    return source


def _following_text(draft: Draft, before: Source, after: Source) -> Source:
    """Update a description that cuecard copied from the first sentence, so that it does not outlive that sentence."""
    fields = before.front.fields
    copied = {"author", "created"} <= fields.keys() and fields.get("description") == first_sentence(before.body)
    if copied and after.front.fields == fields and (sentence := first_sentence(after.body)):
        if sentence != fields["description"]:
            draft.notices.append("The description was a copy of the first sentence, and has changed with it.")
        return keys.set_text(after, "description", sentence)
    return after


def _with_keys(draft: Draft, entry: Entry, source: Source, wanted: Edit) -> Source:
    if wanted.title is not None:
        if not 0 < len(title := draft.clean_line(wanted.title)) <= markdown.MAX_HEADING:
            raise CuecardError(f"A title must have from 1 to {markdown.MAX_HEADING} characters.")
        source = text_edits.set_title(source, title)
    if wanted.description is not None:
        source = keys.set_text(source, "description", draft.clean_line(wanted.description))
    if wanted.tags is not None or wanted.add_tags or wanted.remove_tags:
        tags = None if wanted.tags is None else draft.clean_tags(wanted.tags, entry.content.tags)
        added = draft.clean_tags(wanted.add_tags, entry.content.tags)
        source = text_edits.set_tags(source, tags, added, distinct_tags(as_list(wanted.remove_tags)))
    return two_way_links.supersede(draft, entry.mount, source, wanted.supersedes, entry)
