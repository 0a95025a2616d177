"""Merge two histories of a vault away from its files, so that no note ever holds a conflict marker.

Edits to different parts of a note are joined. Where they clash, both versions are kept, as two notes.
"""

import os
import posixpath
import re
import tempfile
from pathlib import Path

from cuecard.git import Blob, GitError, Repository
from cuecard.notes.listings import ATTRIBUTES_FILE, INDEX, LOG

_COPY_MARK = re.compile(r"-conflict-[0-9a-f]{7}(?=(?:\.[^./]*)?$)")


def merge(repository: Repository, ours: str, theirs: str) -> str:
    """Gives the merged commit."""
    common = repository.ask("merge-base", ours, theirs)
    if common in (ours, theirs):
        return theirs if common == ours else ours
    base, mine, other = (repository.files(each) if each else {} for each in (common, ours, theirs))
    merged: dict[str, Blob] = {}
    with tempfile.TemporaryDirectory(dir=repository.text("rev-parse", "--absolute-git-dir")) as scratch:
        for name in sorted(mine.keys() | other.keys()):
            was, one, two = base.get(name), mine.get(name), other.get(name)
            if one == was or two in (was, one):
                kept = two if one == was else one
            elif one is None or two is None:  # an edit outlasts a deletion
                kept = one or two
            elif (kept := _joined(repository, Path(scratch), name, (one, was, two))) is None:
                kept, merged[_beside(name, two)] = one, two
            if kept is not None:
                merged[name] = kept
        folders = {parent.as_posix() for name in merged for parent in Path(name).parents}
        for name in merged.keys() & folders:  # a file on one side, and a folder on the other
            file = merged.pop(name)
            merged[_beside(name, file)] = file
        index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        rows = "".join(f"{blob.mode} {blob.id}\t{name}\0" for name, blob in merged.items())
        repository.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), variables=index)
        tree = repository.text("write-tree", variables=index)
    return repository.text("commit-tree", tree, "-p", ours, "-p", theirs, "-m", "Merge notes")


def unjoined(folder: Path) -> dict[str, str]:
    """Each file that still has another version beside it, and that version's name."""
    copies = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*-conflict-*"))
    pairs = ((_COPY_MARK.sub("", copy), copy) for copy in copies)
    return {name: copy for name, copy in pairs if name != copy and (folder / name).exists()}


def _joined(repository: Repository, scratch: Path, name: str, versions: tuple[Blob, Blob | None, Blob]) -> Blob | None:
    paths = [scratch / side for side in ("ours", "base", "theirs")]
    is_listing = posixpath.basename(name) in (INDEX, LOG, ATTRIBUTES_FILE)
    try:
        for path, blob in zip(paths, versions, strict=True):
            path.write_bytes(repository.run("cat-file", "blob", blob.id) if blob else b"")
        data = repository.run("merge-file", "--stdout", *["--union"] * is_listing, *map(str, paths))
    except GitError:
        return None
    return Blob(versions[0].mode, repository.text("hash-object", "-w", "--stdin", stdin=data))


def _beside(name: str, blob: Blob) -> str:
    stem, suffix = posixpath.splitext(name)
    return f"{stem}-conflict-{blob.id[:7]}{suffix}"
