"""Move or rename a note, within its vault or to another scope."""

import os
import posixpath
from pathlib import Path

from cuecard.edits import bundle, filenames, keys, outside_links, serena_references
from cuecard.edits.draft import Draft
from cuecard.edits.filenames import shown
from cuecard.edits.link_repair import Location, Relinker
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.note import SUFFIXES, fold, strip_suffix


def move(draft: Draft, entry: Entry, to: str, scope: str | None) -> Location:
    """Move a note and repair its links. `to` is a new name, or a folder: one that exists, or that ends in a slash."""
    mount = entry.mount if scope in (None, entry.mount.scope) else draft.vault(str(scope))
    old, new = (
        Location(entry.mount, entry.name),
        Location(mount, _new_name(entry, Location(mount, ""), draft.clean_name(to))),
    )
    if new == old:
        raise CuecardError(f"{shown(entry.content.id)} is there already. Give another name, folder or scope.")
    if mount != entry.mount and posixpath.basename(new.name) in (INDEX, LOG):
        raise CuecardError(f"{new.name}: OKF reserves that name. Give the note another as it moves.")
    source, path = draft.source(entry), filenames.inside(mount, new.name)
    if os.path.islink(entry.path):
        raise CuecardError(f"{entry.path}: is a link. Move it with your shell.")
    siblings = os.listdir(path.parent) if path.parent.is_dir() else []
    if any(fold(name) == fold(path.name) and path.with_name(name) != source.path for name in siblings):
        raise CuecardError(f"{path}: exists already and stays as it is. Choose another name.")
    if mount.scope != entry.mount.scope or not entry.content.fields.get("id"):
        draft.check_id(entry, source, new.name, mount.scope)
    relinker = Relinker(draft, entry, new, Source(path, source.data))
    draft.files.move(source.path, path)
    source = serena_references.renamed(relinker.repair_own(), Path(entry.path), new.path)
    if entry.mount.layout == "kb" and "folder" in source.front.fields:
        source = keys.set_text(source, "folder", new.folder)
    if mount != entry.mount and not entry.content.type and (bundle.is_kept(draft.files, mount) or draft.is_ours(mount)):
        source = keys.set_text(source, "type", "note")  # which OKF requires
    draft.unlist(entry)
    draft.put(mount, new.name, source)
    relinker.repair_others()
    serena_references.follow(draft, entry, new.path)
    outside_links.report(draft, entry)
    if entry.content.fields.get("id"):
        draft.notices.append(f"It keeps its id, and its file is now {shown(new.name)}.")
    if entry.mount.scope == "user" != mount.scope:
        draft.notices.append("It has left the user scope, so your other projects no longer have it.")
    if mount == entry.mount:
        draft.log(mount, "Move", new.name, entry.name)
    else:
        draft.erase_from_log(entry.mount, entry.name)  # a later purge would not know to look there
        draft.log(mount, "Creation", new.name)
    return new


def _new_name(entry: Entry, top: Location, to: str) -> str:
    to, base = to.replace("\\", "/"), posixpath.basename(entry.name)
    if not to:
        return entry.name
    to = filenames.from_top(top.mount, to)
    name = filenames.path_name(to)
    if to.endswith("/") or (top.mount.root / name).is_dir():
        name = posixpath.join(name, base)
    filenames.folder_name(posixpath.dirname(name))
    if posixpath.basename(name) != base:
        filenames.stem_name(strip_suffix(posixpath.basename(name)))
    return name if name.lower().endswith(SUFFIXES) else name + base[len(strip_suffix(base)) :]
