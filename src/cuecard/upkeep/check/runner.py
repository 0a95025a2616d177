"""Run every check on what a project shares, and mend under the lock. Private notes and files are left out."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cuecard.delivery import guard_notes
from cuecard.delivery.checks import rules
from cuecard.edits import bundle, keys
from cuecard.edits.bundle import Label
from cuecard.edits.protection import without_unreadable
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.notes import conflicts, near_misses
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.note import SUFFIXES
from cuecard.notes.vault import MAX_NOTE_BYTES, is_left_out, is_skipped_folder
from cuecard.results import Problem
from cuecard.system import git, transaction
from cuecard.system.project import RULES, Mount
from cuecard.system.transaction import DisturbedError, Transaction
from cuecard.upkeep import startup
from cuecard.upkeep.check import diffs, okf, secrets, stubs
from cuecard.upkeep.check.fault import Fixable, line_at
from cuecard.upkeep.check.links import Links
from cuecard.workspace import WITHOUT_MODEL, View, Workspace


@dataclass(slots=True)
class Report:
    notes: int = 0
    stubs: int = 0
    faults: list[Problem] = field(default_factory=list)
    fixed: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def run(workspace: Workspace, movable: stubs.Movable, *, fix: bool = False) -> Report:
    first = _report(workspace, movable)
    fixable = [fault for fault in first.faults if isinstance(fault, Fixable)]
    if not (fix and fixable):
        return first
    with transaction.locked(workspace.project.root):
        # The notes first, as the indexes are made from them.
        notices = _mend_files(fixable)
        with workspace.current(WITHOUT_MODEL) as view:
            notices += _relist(view, [fault.path for fault in fixable if not fault.mend])
    last = _report(workspace, movable)
    left = {(fault.path, fault.message) for fault in last.faults}
    last.fixed = [fault for fault in fixable if (fault.path, fault.message) not in left]
    last.notices += notices
    return last


def breaches(workspace: Workspace, since: str | None) -> list[Problem]:
    """Where the staged changes, or those since a revision, break the checks of any of the user's notes."""
    with workspace.current(WITHOUT_MODEL) as view:
        holding = [rule for rule in rules.holding(view.index, view.project.root) if rule.check.kind != "then_run"]
        return without_unreadable(list(diffs.faults(holding, view.project.root, since)))


def _report(workspace: Workspace, movable: stubs.Movable) -> Report:
    files = (
        [] if workspace.lone_vault else [file for file in startup.project_files(workspace.project) if not file.private]
    )
    with workspace.current(WITHOUT_MODEL) as view:
        report, root = Report(stubs=len(files), notices=list(view.warnings)), view.project.root
        mounts = [mount for mount in view.index.mounts if mount.scope == "project"]
        links = Links(view.index, mounts)
        mounts = [mount for mount in mounts if not mount.is_reference]
        for mount in mounts:
            notes = _notes_in(view, mount)
            report.notes += 0 if mount.layout in RULES else sum(not each.content.is_template for each in notes)
            report.faults += _vault_faults(mount, notes, links, _hidden(view, mount, notes))
        report.faults += [
            problem
            for problem in view.index.problems()
            if problem.kind in ("skipped", "cue") and any(problem.path.is_relative_to(mount.root) for mount in mounts)
        ]
        for file in files:
            if ((own := view.index.names.at(file.path)) is None or own.mount.is_reference) and (
                source := _source(file.path)
            ):
                leaks = list(secrets.faults(file.path, source.text))
                report.faults += leaks if leaks and not git.is_ignored(root, file.path) else ()
                if file.path.name.lower().endswith(SUFFIXES):
                    report.faults += links.faults(Mount("project", root, root), source, exact=True)
    report.faults += stubs.budget_faults(files, view.settings.stub_tokens, movable)
    report.faults = sorted(
        dict.fromkeys(without_unreadable(report.faults)), key=lambda fault: (fault.path, fault.line or 0)
    )
    return report


def _vault_faults(mount: Mount, notes: list[Entry], links: Links, hidden: set[str]) -> Iterator[Problem]:
    listings = dict(_listings(mount))
    is_bundle = mount.layout not in RULES and okf.is_claimed(mount, notes, listings.get(INDEX))
    for note in notes:
        if (is_bundle and note.name in listings) or not (source := _source(Path(note.path))):
            continue
        yield from secrets.faults(source.path, source.text)
        if note.content.is_template:
            continue
        yield from links.faults(mount, source, exact=is_bundle)
        yield from _reading_faults(note, is_bundle)
        for miss in near_misses.among(note.content.fields, mount):
            place = keys.find(source, miss.key)
            yield Problem(source.path, line_at(source.text, place.start if place else 0), str(miss), "cue")
        if is_bundle and not note.content.conflicted:  # which no mend may touch
            yield from okf.note_faults(note, source)
    notes = [note for note in notes if is_bundle or not note.content.is_template]
    for name, source in listings.items():
        yield from secrets.faults(source.path, source.text)
        if conflict := conflicts.fault_in(source.text):
            yield conflict.at(source.path)
        if posixpath.basename(name) == INDEX:  # a log may name what is gone
            yield from links.faults(mount, source, exact=is_bundle)
        if is_bundle:
            yield from okf.listing_faults(name, source, hidden)
    if is_bundle:
        indexes = {name: source for name, source in listings.items() if posixpath.basename(name) == INDEX}
        yield from okf.index_faults(mount, [note for note in notes if note.name not in listings], indexes, hidden)
    elif mount.layout not in RULES and (count := sum(not note.content.description for note in notes)):
        message = f"{count:,} of its {len(notes):,} notes have no description. One helps an agent choose what to open"
        yield Problem(mount.root, None, message, "description")


def _reading_faults(note: Entry, is_bundle: bool) -> Iterator[Problem]:
    """Yield a note's parsing faults, except warnings on other tools' rules and what the OKF check reports itself."""
    for problem in (fault.at(Path(note.path)) for fault in note.content.faults):
        if problem.severity == "error" or not (note.mount.layout in RULES or (is_bundle and problem.kind == "yaml")):
            yield problem


def _notes_in(view: View, mount: Mount) -> list[Entry]:
    return [entry for entry in view.index if entry.mount == mount]


def _hidden(view: View, mount: Mount, notes: list[Entry]) -> set[str]:
    return guard_notes.unlistable(view.index, mount, (note.name for note in notes))


def _listings(mount: Mount) -> Iterator[tuple[str, Source]]:
    for folder, folders, names in os.walk(mount.root):
        folders[:] = [name for name in folders if not is_skipped_folder(name)]
        for path in (Path(folder, name) for name in (INDEX, LOG) if name in names):
            name = path.relative_to(mount.root).as_posix()
            if not (path.is_symlink() or is_left_out(mount, name)) and (source := _source(path)):
                yield name, source


def _source(path: Path) -> Source | None:
    """Read a file, or return None if it is unreadable or too large. The index reports such a note."""
    with suppress(OSError, CuecardError):
        if path.is_file() and path.stat().st_size <= MAX_NOTE_BYTES:
            return Source(path, path.read_bytes())
    return None


def _mend_files(faults: list[Fixable]) -> list[str]:
    files, notices = Transaction(), []
    for fault in faults:
        # A link may lead out of the vault, and a read-only file is meant to stay as it is.
        if fault.mend and Path(os.path.realpath(fault.path)) == fault.path and os.access(fault.path, os.W_OK):
            try:
                files.write(fault.path, fault.mend(Source(fault.path, files.read(fault.path) or b"")).data)
            except CuecardError as error:
                notices.append(str(error))
    return notices + _committed(files)


def _relist(view: View, paths: list[Path]) -> list[str]:
    files = Transaction()
    for mount in view.index.mounts:
        notes = _notes_in(view, mount)
        faulty = mount.scope == "project" and any(path.is_relative_to(mount.root) for path in paths)
        if faulty and okf.is_claimed(mount, notes, _source(mount.root / INDEX)):
            concepts = (note for note in notes if posixpath.basename(note.name) not in (INDEX, LOG))
            labels = {note.name: Label(note.content.title, note.content.description) for note in concepts}
            earlier = okf.outdated_labels(notes, dict(_listings(mount)))
            bundle.update_indexes(files, mount, labels, earlier, _hidden(view, mount, notes))
    return _committed(files)


def _committed(files: Transaction) -> list[str]:
    try:
        return [f"{path} was being edited at that moment and was left as it is." for path in files.commit()]
    except DisturbedError:
        return ["Some files were not mended, as another program was changing them. Run this again."]
