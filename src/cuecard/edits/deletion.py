"""Delete a note and the references to it, bring both back, or erase it for good."""

import os
import posixpath
from pathlib import Path

import msgspec

from cuecard.edits import filenames, outside_links, references, serena_references
from cuecard.edits.draft import Draft, check_writable
from cuecard.edits.filenames import shown
from cuecard.edits.link_repair import Location
from cuecard.edits.new_notes import now
from cuecard.edits.source import Source
from cuecard.edits.trash import FORMAT_VERSION, Item, Slip, Trash
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index.entry import Entry
from cuecard.notes.note import strip_suffix
from cuecard.system import git

_HISTORY_SECONDS = 5


def delete(draft: Draft, trash: Trash | None, entry: Entry) -> None:
    """Move a note to the trash and clean out the references to it. Without a trash, nothing is kept."""
    check_writable(entry)
    path = filenames.inside(entry.mount, entry.name)
    if os.path.islink(entry.path):
        raise CuecardError(f"{entry.path}: is a link. Remove it with your shell.")
    data = draft.files.read(path) or b""
    taken_out = references.clean(draft, entry)
    serena_references.report(draft, entry)
    outside_links.report(draft, entry)
    if trash is not None:
        own, mount = entry.content, entry.mount
        where = (mount.scope, trash.vault_name(mount), os.fsencode(entry.name))
        trash.put(draft.files, Slip(FORMAT_VERSION, own.id, own.title, *where, now(), *taken_out), data)
        draft.log(entry.mount, "Deletion", entry.name)
    draft.files.write(path, None)
    draft.unlist(entry)


def restore(draft: Draft, trash: Trash, name: str) -> Location:
    if not (found := trash.named(name)):
        held = ", ".join(dict.fromkeys(item.slip.id for item in trash.items()[:10]))
        raise NotFoundError(f'"{name}" is not in the trash. {f"It holds: {held}." if held else "That is empty."}')
    item = found[0]
    location = location_of(draft, trash, item)
    if taken := os.path.lexists(location.path):
        location = Location(
            location.mount,
            filenames.free_name(location.mount, location.folder, strip_suffix(posixpath.basename(location.name))),
        )
        draft.notices.append(
            f"Another note is at {shown(item.name)} now and stays as it is, so this one is {shown(location.name)}."
        )
    if (data := draft.files.read(item.note_file)) is None:
        raise CuecardError(f"{item.note_file}: is missing, so the note cannot be restored. Look for it in git.")
    draft.put(location.mount, location.name, Source(filenames.inside(location.mount, location.name), data))
    draft.log(location.mount, "Restoration", location.name)
    if not taken:
        for repair in item.slip.repairs:
            references.restore_note(draft, repair)
        for listing in item.slip.listings:
            references.restore_index(draft, location.mount, listing)
    elif item.slip.repairs:
        draft.notices.append("The links to it were not put back, as they would lead to that other note.")
    _take_out(draft, item)
    return location


def purge(draft: Draft, trash: Trash, items: list[Item], location: Location, key: str) -> list[bytes]:
    """Erase a note's deleted versions and its traces in the trash and the log. Gives those versions."""
    versions = [draft.files.read(item.note_file) or b"" for item in items]
    for item in trash.items():
        if item in items:
            _take_out(draft, item)
        elif any(repair.note == key for repair in item.slip.repairs):
            item.slip.repairs = [repair for repair in item.slip.repairs if repair.note != key]
            draft.files.write(item.slip_file, msgspec.json.encode(item.slip))
    draft.erase_from_log(location.mount, location.name)
    if (top := git.checkout(location.mount.root)) and _was_committed(top, location.path):
        draft.notices.append(
            f"It is still in the git history of {top}, and of every remote and clone that has those commits. To erase"
            f" it there, rewrite that history without {shown(os.path.relpath(location.path, top))}, as with"
            " `git filter-repo`. If it held a secret, change the secret."
        )
    return versions


def follow(draft: Draft, trash: Trash, old_key: str, new_key: str) -> None:
    """Give a moved note its new key in the trash, which holds lines of it that a restore or a purge must find."""
    for item in trash.items():
        for repair in item.slip.repairs:
            if repair.note == old_key and item.slip.format == FORMAT_VERSION:
                repair.note = new_key
                draft.files.write(item.slip_file, msgspec.json.encode(item.slip))


def location_of(draft: Draft, trash: Trash, item: Item) -> Location:
    where = item.slip.scope, item.slip.vault
    same = (mount for mount in draft.index.mounts if (mount.scope, trash.vault_name(mount)) == where)
    return Location(next(same, None) or draft.vault(item.slip.scope), Path(item.name).as_posix())


def _was_committed(top: Path, path: Path) -> bool:
    """Whether any commit has the file. In a history too long to search in time, it may have."""
    search = ("--literal-pathspecs", "rev-list", "-1", "--all", "--full-history", "--", str(path))
    return git.output(top, *search, seconds=_HISTORY_SECONDS) != b""


def _take_out(draft: Draft, item: Item) -> None:
    draft.files.write(item.slip_file, None)
    draft.files.write(item.note_file, None)
