"""What each split replaced, kept in the project's private folder, and the way back."""

from contextlib import closing, suppress
from pathlib import Path

import msgspec

from cuecard.edits import bundle
from cuecard.errors import CuecardError, NotFoundError
from cuecard.notes import note
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.vault import Vault
from cuecard.system import transaction
from cuecard.system.files import revision_of
from cuecard.system.phrases import path_from
from cuecard.system.project import Mount, Project
from cuecard.system.transaction import Transaction
from cuecard.upkeep.split import repository
from cuecard.upkeep.startup import splits


def record(files: Transaction, project: Project, stubs: list[Path], vaults: list[Path], tag: str) -> Path:
    """Add copies of all that `files` replaces to the same transaction, and return their folder."""
    earlier = splits.records(project)
    folder = splits.records_folder(project) / f"{int(earlier[-1].name) + 1 if earlier else 1:04}"
    changes, changed = [], files.changed
    for number, (path, data) in enumerate(changed.items()):
        change = splits.Change(path_from(project.root, path), "", revision_of(data or b""))
        if (before := files.original(path)) is not None:
            change.before = f"{number}-{path.name}.before"
            files.write(folder / change.before, before)
        if path in stubs:
            change.stub = f"{number}-{path.name}.after"
            files.write(folder / change.stub, data)
        changes.append(change)
    made = {each for path in changed for each in path.parents if not each.exists()}
    names = [[path_from(project.root, path) for path in paths] for paths in (sorted(made), vaults)]
    files.write(folder / splits.RECORD, msgspec.json.encode(splits.Record(splits.FORMAT, tag, changes, *names)))
    return folder


class Undoing:
    """The last split in this checkout, taken back in memory. Nothing is written until `apply`."""

    def __init__(self, project: Project) -> None:
        transaction.finish_interrupted(project.root)
        if not (records := splits.records(project)):
            raise NotFoundError(f"{project.root}: has no split to undo. One made elsewhere can be undone with git.")
        self._project, self._folder, self._record = project, records[-1], splits.load(records[-1])
        self._files = files = Transaction()
        self.restored: list[Path] = []
        self.removed: list[Path] = []
        edited = [each for each in self._record.changes if self._is_edited(each)]
        # Notes that were added since have changed the listings, which is no reason to refuse.
        relisted = [Path(each.path).name in (INDEX, LOG) for each in edited]
        if not all(relisted):
            names = ", ".join(each.path for each, is_listing in zip(edited, relisted, strict=True) if not is_listing)
            raise CuecardError(
                f"Nothing was undone, as it would lose what has changed since the split in: {names}. "
                f"Take those changes back, or merge by hand with the originals in {self._folder}."
            )
        for change in self._record.changes:
            path = project.root / change.path
            if not edited or path.name not in (INDEX, LOG, ".gitattributes", "config.toml"):
                files.write(path, self._original(change))
                (self.restored if change.before else self.removed).append(path)
        for name in self._record.vaults if edited else ():
            self._relist(Mount("project", project.root / name, None))

    def apply(self) -> list[Path]:
        """Undo the split. Return any files that were left because someone changed them in the last instant."""
        for path in self._folder.iterdir():
            self._files.write(path, None)
        with transaction.locked(self._project.root), transaction.uninterrupted():
            missed = commit(self._files)
            repository.untag(self._project, self._record.tag)
            for folder in (*(self._project.root / name for name in reversed(self._record.folders)), self._folder):
                with suppress(OSError):  # it holds something else
                    folder.rmdir()
        return missed

    def _original(self, change: splits.Change) -> bytes | None:
        return (self._folder / change.before).read_bytes() if change.before else None

    def _is_edited(self, change: splits.Change) -> bool:
        path = self._project.root / change.path
        now = self._files.read(path)
        return path.is_symlink() or (now != self._original(change) and revision_of(now or b"") != change.after)

    def _relist(self, mount: Mount) -> None:
        with closing(Vault(mount)) as vault:
            notes = {name: data for name, data in vault.changes() if data and self._files.exists(mount.root / name)}
        contents = {name: note.read(data, name)[0] for name, data in notes.items()}
        labels = {name: bundle.Label(each.title, each.description) for name, each in contents.items()}
        bundle.update_indexes(self._files, mount, labels, {})
        bundle.log(self._files, mount, ["**Update**: the last split was undone"], [])


def commit(files: Transaction) -> list[Path]:
    try:
        return files.commit()
    except transaction.DisturbedError as error:
        raise CuecardError("Nothing was changed, as a file was edited in the meantime. Run it again.") from error
