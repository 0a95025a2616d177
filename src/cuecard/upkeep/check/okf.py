"""What OKF asks of a vault that claims to be a bundle, and that each note can be reached from the top index."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from pathlib import Path

import yaml

from cuecard.edits import bundle, keys
from cuecard.edits.bundle import Label
from cuecard.edits.source import Source, Splice
from cuecard.index.entry import Entry
from cuecard.notes import links, listings
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.note import read
from cuecard.results import Problem
from cuecard.system import git
from cuecard.system.patterns import regex
from cuecard.system.project import Mount
from cuecard.system.transaction import Transaction
from cuecard.upkeep.check.fault import Fixable, line_at

_BLOCK = regex(r"---[^\S\n]*\n(.*\n|)---[^\S\n]*\n?", re.DOTALL)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_STATUSES = ("", "draft", "stable", "deprecated", "superseded")
_LOG_HEADING = regex(r"^## (?!\d{4}-\d\d-\d\d[^\S\n]*$)", re.MULTILINE)


def is_claimed(mount: Mount, notes: list[Entry], top: Source | None) -> bool:
    """Whether a vault is an OKF bundle: declared, kept so by cuecard, or a bare listing over mostly typed notes."""
    if bundle.is_kept(Transaction(), mount) or (top and listings.declares_okf(top.data)):
        return True
    typed = sum("type" in note.content.fields for note in notes)
    return top is not None and listings.only_lists(top.data) and 2 * typed > len(notes)


def note_faults(note: Entry, source: Source) -> Iterator[Problem]:
    path, content = source.path, note.content
    if source.front.end and not _is_yaml(source):
        message = "frontmatter is not YAML between two lines of ---. Quote any value that holds : * or brackets"
        if _quoted(source) is source:
            yield Problem(path, 1, message, "okf", "error")
        else:
            yield Fixable(path, 1, message, "okf", "error", _quoted)
    if not isinstance(kind := content.fields.get("type"), str) or not kind.strip():
        # Auto memory's category, if it has one, so that Claude Code's rewrites change nothing.
        wanted = content.type or "note"
        message = f"has no `type`, which OKF requires. Add type: {wanted}"
        if kind:
            yield Problem(path, 1, message, "okf", "error")
        else:
            yield Fixable(path, 1, message, "okf", "error", lambda now: keys.set_text(now, "type", wanted))
    if not content.description:
        message = "has no description. Add `description:` with one sentence that says what is in it"
        yield Problem(path, 1, message, "description")
    if content.status.lower() not in _STATUSES:
        yield Problem(path, 1, "`status` is not one of OKF's. Use draft, stable or deprecated", "okf")


def listing_faults(name: str, source: Source, hidden: Set[str]) -> Iterator[Problem]:
    if posixpath.basename(name) == LOG:
        for heading in _LOG_HEADING.finditer(source.text):
            message = "a log's headings are dates. Write it as ## 2027-06-01"
            yield Problem(source.path, line_at(source.text, heading.start()), message, "okf", "error")
        if bundle.in_order(source) is not source:
            message = "does not have each day once, newest first. Sort it"
            yield Fixable(source.path, None, message, "okf", "error", bundle.in_order)
        if bundle.without_titles(source, hidden) is not source:
            message = "has the title of a note that a guard forbids reading. Take it out"
            yield Fixable(source.path, None, message, "index", "warning", partial(bundle.without_titles, hidden=hidden))
    elif extra := sorted(source.front.fields.keys() - ({"okf_version"} if name == INDEX else set())):
        message = f"has `{extra[0]}`, but an index has no frontmatter beyond okf_version at the top. Take it out"
        yield Problem(source.path, 1, message, "okf", "error")


def index_faults(
    mount: Mount, notes: list[Entry], indexes: Mapping[str, Source], hidden: Set[str]
) -> Iterator[Problem]:
    """Yield the faults of a bundle's indexes, keyed by path. A folder needs none, unless cuecard keeps them."""
    kept, reached = bundle.is_kept(Transaction(), mount), _reached(indexes)
    if INDEX not in indexes and not os.path.lexists(mount.root / INDEX):
        yield Fixable(mount.root / INDEX, None, "is missing. Create it", "index", "error")
        return
    in_reach = {target for name in reached for target in _targets(name, indexes[name])}
    for name in sorted({posixpath.join(note.folder, INDEX) for note in notes if note.name not in in_reach}):
        if name in indexes and name not in reached:
            message = "cannot be reached from the top index. List it in the one above it"
            yield Fixable(mount.root / name, None, message, "index", "error" if kept else "warning")
    listed = reached.union(*map(_targets, indexes, indexes.values()))
    for note in notes:
        own = posixpath.join(note.folder, INDEX)
        if note.name not in listed and (kept or own in indexes):
            yield Fixable(Path(note.path), None, f"is not listed in {own}. Add it", "index", "error")
        elif note.name in hidden:
            for line in bundle.telling(indexes[own], note.name)[:1] if own in indexes else ():
                message = f"tells what is in {note.name}, which a guard forbids reading. List only its file's name"
                yield Fixable(
                    mount.root / own, line_at(indexes[own].text, indexes[own].text.find(line)), message, "index"
                )
        elif kept and own in indexes and (at := _outdated_line(note, indexes[own])) is not None:
            # A line is only replaced if it is known not to be a person's own wording.
            is_ours = (label := _committed_label(note)) is not None and bundle.has_line(indexes[own], note.name, label)
            advice = "Update the line" if is_ours else "For the note's, delete the line and use --fix"
            message = f"describes {note.name} in other words than the note does. {advice}"
            yield (Fixable if is_ours else Problem)(mount.root / own, line_at(indexes[own].text, at), message, "index")


def _committed_label(note: Entry) -> Label | None:
    path = Path(note.path)
    if not (data := git.output(path.parent, "cat-file", "blob", f"HEAD:./{path.name}")):
        return None
    content, _ = read(data, note.name)
    return Label(content.title, content.description)


def outdated_labels(notes: list[Entry], indexes: Mapping[str, Source]) -> dict[str, Label]:
    """The last committed title and description of each note whose index describes it in other words."""
    listed = ((note, indexes.get(posixpath.join(note.folder, INDEX))) for note in notes)
    outdated = (note for note, index in listed if index and _outdated_line(note, index) is not None)
    return {note.name: label for note in outdated if (label := _committed_label(note))}


def _reached(indexes: Mapping[str, Source]) -> set[str]:
    """The indexes that links lead to from the top one, or from a folder that has none."""
    reached = [name for name in indexes if name == INDEX]
    for name in reached:
        for target in _targets(name, indexes[name]):
            below = target.removesuffix(INDEX) if target.endswith(f"/{INDEX}") and target not in indexes else None
            reached += [n for n in indexes if n not in reached and (n.startswith(below) if below else n == target)]
    return set(reached)


def _targets(name: str, index: Source) -> set[str]:
    """The paths in the vault that an index links to. A folder stands for its index."""
    found = set()
    for link in links.of_note(index.text, index.front):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(name), link.target)).lstrip("/")
        found |= {path} if path.endswith(".md") else {path, f"{path}.md", f"{path}/{INDEX}"}
    return found


def _outdated_line(note: Entry, index: Source) -> int | None:
    link = f"]({links.quoted(posixpath.basename(note.name))})"
    current = f"{link} - {bundle.plain(note.content.description)}"
    at = index.text.find(link)
    return at if at >= 0 and note.content.description and current not in index.text else None


def _is_yaml(source: Source) -> bool:
    with suppress(yaml.YAMLError):
        if block := _BLOCK.fullmatch(source.text, 0, source.front.end):
            return isinstance(yaml.load(block[1], _LOADER) or {}, dict)
    return False


def _quoted(source: Source) -> Source:
    """Quote the frontmatter values that only a lenient reader understands, if that alone makes it valid YAML."""
    splices = []
    for key, value in source.front.fields.items():
        if (place := keys.find(source, key)) and place.node is None:
            written = keys.scalar(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            splices.append(Splice(place.value, place.end, f" {written}"))
    mended = source.spliced(splices)
    return mended if _is_yaml(mended) and mended.front.fields == source.front.fields else source
