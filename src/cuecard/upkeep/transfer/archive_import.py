"""Import an export. What is here already is never overwritten."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cuecard.delivery import corrections
from cuecard.delivery.corrections import Correction
from cuecard.edits.draft import Draft
from cuecard.errors import CuecardError
from cuecard.index.drift import dismissals
from cuecard.memory import observation, privacy, retention
from cuecard.memory.index import keep_terms
from cuecard.notes.listings import ATTRIBUTES_FILE, INDEX, LOG
from cuecard.results import Record
from cuecard.system import record
from cuecard.system.files import revision_of
from cuecard.upkeep.transfer import archive, records
from cuecard.upkeep.transfer.archive import Manifest, Observation
from cuecard.upkeep.transfer.job import Job, Report

_Shape = TypeVar("_Shape")
_HERE = "here already"
_BATCH = 500  # observations in one transaction, which hooks wait for


def restore(job: Job, folder: Path) -> None:
    manifest = record.read(folder / archive.MANIFEST, Manifest, archive.FORMAT_VERSION, "Export again.")
    if manifest is None:
        raise CuecardError(f"{folder / archive.MANIFEST}: is missing. Export again.")
    observations = _rows(job, folder / archive.OBSERVATIONS, Observation)
    ledger = _rows(job, folder / archive.LEDGER, Record)
    for label in archive.folders(job.project):
        _restore_files(job, label, folder / label)
    for start in range(0, len(observations), _BATCH):
        with job.past.store.writing():
            for each in observations[start : start + _BATCH]:
                _restore_observation(job, each)
    retention.cap(job.past.store, job.view.settings.max_observations)

    known = {(each.at, each.session, each.agent, each.event) for each in job.view.ledger.log.scan()}
    new = [each for each in ledger if (each.at, each.session, each.agent, each.event) not in known]
    job.report.added += Counter({"ledger records": len(new)})
    job.imported.items |= manifest.imported.items
    job.imported.sessions = manifest.imported.sessions | job.imported.sessions
    if not job.dry_run:
        job.view.ledger.log.restore(replace(each, prompt=_masked(job, each.prompt)) for each in new)
        for note in manifest.muted:
            job.view.ledger.set_muted(note, True)
        if manifest.corrections:
            _restore_corrections(job, manifest.corrections)
        if manifest.dismissed:
            dismissals.change(job.project, set(manifest.dismissed), dismissed=True)


def _rows(job: Job, path: Path, shape: type[_Shape]) -> list[_Shape]:
    if not path.is_file():
        job.report.notices.append(f"{path}: is missing, so the rest is imported without it.")
        return []
    found, damaged = records.read(path, job.report)
    job.report.damaged(path, damaged)
    return list(records.shaped(path, found, shape, job.report))


def _masked(job: Job, text: str) -> str:
    """Mask a text as capture would today."""
    return privacy.masked(text, job.project.root, job.project.root)


def _restore_corrections(job: Job, exported: list[Correction]) -> None:
    def with_new(own: list[Correction]) -> list[Correction]:
        ids = {each.id for each in own}
        return [*own, *(each for each in exported if each.id not in ids)]

    job.project.make_data_dir()
    corrections.change(job.view.ledger.path.parent, with_new)


def _restore_files(job: Job, label: str, source: Path) -> None:
    names = [] if source.is_symlink() else list(archive.files_in(source, follow_links=False))
    written: dict[Path, Path] = {}
    relist: set[Path] = set()

    def plan(draft: Draft) -> Report:
        tally, target = Report(), archive.folders(job.project)[label]
        written.clear()
        for name in names:
            data, path, kind = (source / name).read_bytes(), target / name, archive.kind_of(label, name)
            if draft.files.read(path) not in (None, data):
                if name.name in (INDEX, LOG, ATTRIBUTES_FILE) or label.startswith("trash/"):
                    relist.add(name)
                    continue
                path = path.with_stem(f"{path.stem}-conflict-{revision_of(data)[:7]}")
                if not draft.files.exists(path):
                    draft.notices.append(f"{target / name}: differs, and stays. The export's is now {path.name}.")
            if draft.files.exists(path):
                tally.skipped[_HERE] += bool(kind)
            else:
                draft.copy_in(path, data)
                written[path] = source / name
                tally.added[kind] += bool(kind)
        return tally

    def keep_listings(draft: Draft) -> Report:
        draft.keep_listings(draft.vault(label))
        return Report()

    if names and job.write(plan).added.total() and not job.dry_run:
        for path, original in written.items():
            with suppress(OSError):  # a note that states no date is as old as its file
                os.utime(path, ns=(original.stat().st_atime_ns, original.stat().st_mtime_ns))
        if relist and label in ("local", "user"):
            job.write(keep_listings)


def _restore_observation(job: Job, row: Observation) -> None:
    if not (observation.is_id(row.id) and row.sightings and all(0 < each.at < 2**34 for each in row.sightings)):
        return job.skip("damaged")
    store, text = job.past.store, _masked(job, row.text)
    draft = observation.Draft(row.source, text, row.files, "", row.causes, row.parts, row.id, row.verdict)
    if store.rows("SELECT 1 FROM observations WHERE id = ?", row.id):
        job.skip(_HERE)
    else:
        store.put(draft, row.uses, compressed=row.compressed)
    for sighting in row.sightings:
        store.add(draft, sighting)
    return keep_terms(store, row.id)
