"""Two-way links through `related`, and the lists that name other notes."""

from collections.abc import Iterable

from cuecard.edits import keys
from cuecard.edits.draft import Draft
from cuecard.edits.filenames import shown
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.index.relations import is_private
from cuecard.notes import links
from cuecard.notes.frontmatter import listed
from cuecard.notes.links import Link
from cuecard.system.project import Mount


def reference(from_mount: Mount, mount: Mount, note_id: str) -> str | None:
    """How a note in one vault names another. A shared note never names a private one."""
    if is_private(mount) and not is_private(from_mount):
        return None
    return note_id if mount.scope == from_mount.scope else f"{mount.name or mount.scope}:{note_id}"


def link(draft: Draft, one: Entry, other: Entry) -> None:
    if one is other:
        raise CuecardError("A note cannot be linked to itself. Name two notes.")
    pairs = ((one, other), (other, one))
    if not any(not e.mount.read_only and reference(e.mount, target.mount, target.content.id) for e, target in pairs):
        raise CuecardError(
            "Neither note can hold the link: a shared vault is read-only, "
            "and the project's notes cannot name a vault that only you have."
        )
    for entry, target in pairs:
        if entry.mount.read_only or target not in _named(draft, entry, "related").values():
            mention(draft, entry, target.mount, target.content.id)


def mention(draft: Draft, entry: Entry, mount: Mount, note_id: str) -> None:
    if entry.mount.read_only:
        draft.notices.append(f"{shown(entry.content.id)} is in a read-only vault, so it does not link back.")
    elif name := reference(entry.mount, mount, note_id):
        draft.update(entry, with_items(draft.source(entry), "related", [name]))
    else:
        draft.notices.append(f"{shown(entry.content.id)} is shared, so only the private note holds the link.")


def unlink(draft: Draft, one: Entry, other_name: str) -> None:
    """Take two notes out of each other's `related`. The other note need not exist any more."""
    found = draft.names.candidates(other_name)
    unwritten = [] if found else [item for item in _named(draft, one, "related") if links.bare(item) == other_name]
    if unwritten:
        draft.update(one, without_items(draft.source(one), one.mount, "related", unwritten))
        return
    other = draft.names.resolve(other_name)
    for entry, target in ((one, other), (other, one)):
        if entry.mount.read_only and not any(end is target for _, end in draft.index.relations.links(entry)):
            continue
        drop(draft, entry, "related", target)
        if any(link.kind != "related" and end is target for link, end in draft.index.relations.links(entry)):
            draft.notices.append(
                f"{shown(entry.content.id)} still links to {shown(target.content.id)} outside `related`."
            )


def supersede(draft: Draft, mount: Mount, source: Source, names: Iterable[str], itself: Entry | None) -> Source:
    for name in names:
        old = draft.names.resolve(name)
        if itself in _line_of(draft, old):
            raise CuecardError(
                f"{shown(old.content.id)} is this note, or its correction, so cannot be superseded by it."
            )
        if (written := reference(mount, old.mount, old.content.id)) is None:
            raise CuecardError(
                f"{shown(old.content.id)} is private, so a shared note cannot supersede it. Delete it instead."
            )
        source = with_items(source, "supersedes", [written])
        draft.notices.append(
            f"{shown(draft.names.id_of(old))} is now marked as superseded, and is no longer delivered."
        )
    return source


def superseded(draft: Draft, entry: Entry) -> list[Entry]:
    """The notes that this one names in `supersedes`."""
    return [old for link, old in draft.index.relations.links(entry) if old and link.kind == "supersedes"]


def _line_of(draft: Draft, entry: Entry) -> list[Entry]:
    """The note and all that it corrects, directly or not."""
    line = [entry, *(old for old, new in draft.index.relations.successors.items() if new is entry)]
    for each in line:
        line += [old for old in superseded(draft, each) if old not in line]
    return line


def drop(draft: Draft, entry: Entry, key: str, target: Entry) -> list[str]:
    """Take a note out of one of another's lists. Gives the items as they were written."""
    items = [item for item, named in _named(draft, entry, key).items() if named is target]
    if items:
        draft.update(entry, without_items(draft.source(entry), entry.mount, key, items))
    return items


def with_items(source: Source, key: str, items: Iterable[str]) -> Source:
    present = listed(source.front.fields, key)
    as_wikilinks = bool(present) and all(item.startswith("[[") for item in present)
    new = [item for item in items if links.bare(item) not in map(links.bare, present)]
    return keys.set_list(
        source, key, [*present, *(f"[[{links.bare(item)}]]" if as_wikilinks else item for item in new)]
    )


def without_items(source: Source, mount: Mount, key: str, items: list[str]) -> Source:
    rest = [item for item in listed(source.front.fields, key) if item not in items]
    return keys.set_list(source, key, rest) if rest or mount.layout == "kb" else keys.remove(source, key)


def _named(draft: Draft, entry: Entry, key: str) -> dict[str, Entry | None]:
    items = listed(draft.source(entry).front.fields, key)
    relations = draft.index.relations
    return {item: relations.target(entry.mount, entry.folder, Link("related", links.bare(item))) for item in items}
