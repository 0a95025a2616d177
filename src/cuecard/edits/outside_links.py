"""Name the links to a note from the project's other Markdown, such as its README. No edit changes those files."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cuecard.edits import serena_references
from cuecard.edits.draft import Draft
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.hosts.kit.imports import claude_imports
from cuecard.index.entry import Entry
from cuecard.notes import links
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.note import SUFFIXES, strip_suffix
from cuecard.notes.vault import MAX_NOTE_BYTES, is_skipped_folder
from cuecard.system import git
from cuecard.system.files import printable
from cuecard.system.phrases import path_from

_MOST_FOLDERS = 5000  # of a project without git
_MOST_NAMED = 10


def report(draft: Draft, entry: Entry) -> None:
    """Add a notice of the links and imports that will lead nowhere once the note has left its place."""
    root, path = draft.index.project_root, Path(entry.path)
    if not path.is_relative_to(root):
        return
    found = []
    for file in _markdown(root):
        is_listing = file.name in (INDEX, LOG) and file.is_relative_to(entry.mount.root)
        if not is_listing and draft.names.at(file) is None:
            with suppress(OSError, CuecardError):
                found += [f"{printable(path_from(root, file))}:{line}" for line in _lines(file, path, root)]
    if found:
        more = f" and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
        draft.notices.append(
            f"These are in no vault, and still lead to {printable(path_from(root, path))}. "
            f"Change them: {', '.join(found[:_MOST_NAMED])}{more}."
        )


def _markdown(root: Path) -> Iterator[Path]:
    patterns = (f":(icase)*{suffix}" for suffix in SUFFIXES)
    if (listed := git.output(root, "ls-files", "-zco", "--exclude-standard", "--", *patterns, seconds=5)) is not None:
        names = {*map(os.fsdecode, listed.split(b"\0")), *os.listdir(root)}  # a private file at the top is ignored
        yield from (root / name for name in sorted(names) if name.lower().endswith(SUFFIXES))
        return
    for folder, folders, files in islice(os.walk(root), _MOST_FOLDERS):
        folders[:] = sorted(name for name in folders if not is_skipped_folder(name))
        yield from (Path(folder, name) for name in sorted(files) if name.lower().endswith(SUFFIXES))


def _lines(file: Path, target: Path, root: Path) -> list[int]:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_NOTE_BYTES:
        return []
    source = Source(file, file.read_bytes())
    if not all(word in source.text for word in re.findall("[A-Za-z0-9]+", target.stem)):  # the rest may be escaped
        return []
    starts = [each.start for each in claude_imports(source.text, file.parent) if each.path == target]
    starts += [start for start, _ in serena_references.spans(source.text, target)]
    for each in links.placed(source.text, source.front):
        name = each.link.target
        place = os.path.normpath((root if name.startswith("/") else file.parent) / name.lstrip("/"))
        starts += [each.start] if each.link.is_path and place in (str(target), strip_suffix(str(target))) else []
    return sorted({source.text.count("\n", 0, start) + 1 for start in starts})
