"""Changes to files, gathered without writing and then made all together, and the record that undoes them."""

import copy
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from cuecard.errors import CuecardError
from cuecard.hosts.kit.json_file import Blanks, JsonFile
from cuecard.system import git, places, record, transaction
from cuecard.system.classes import dataclass
from cuecard.system.files import is_inside, read_if_present
from cuecard.system.project import Project
from cuecard.system.transaction import Transaction

FILE_NAME = "install.json"

_FORMAT = 1

# For this user in this project, for the team to commit, or for this user in every project.
Form = Literal["private", "shared", "user"]

_COMMON_FILE = "install-common.json"


class Trace(msgspec.Struct):
    """One file that init changed."""

    blanks: Blanks = msgspec.field(default_factory=lambda: Blanks(None, {}))
    kept: list[str] = []  # entries like ours that the user had written already


class Record(msgspec.Struct):
    """Paths are relative to the main checkout where they can be, so the record survives a move."""

    format: int = _FORMAT
    root: str = ""  # the main checkout at the last init
    files: dict[str, Trace] = {}
    folders: set[str] = set()  # those that init created
    tools: list[str] = []  # the sets of MCP tools that were last asked for
    places: set[str] = set()  # the worktrees and packages in which init ran
    gated: dict[str, set[str]] = {}  # in the common record, by host: the projects that want hooks in the user's file


def load(path: Path) -> Record:
    """Read an install record. A missing or damaged one is empty: our entries can be recognised without it."""
    return record.read_if_sound(path, Record, _FORMAT) or Record()


def dump(recorded: Record) -> bytes | None:
    is_empty = not recorded.files and not any(recorded.gated.values())
    return None if is_empty else msgspec.json.encode(recorded, order="sorted")


@dataclass(frozen=True, slots=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "edit"


class Plan:
    def __init__(self, project: Project, form: Form = "private") -> None:
        self.project = project
        self.form = form
        self.main = _real(Path.home()) if form == "user" else git.main_checkout(project)
        self.record = load(self._record_file)
        # Of the user's own files. Every project and `--user` edit those, and whichever leaves last restores them.
        self._common_file = Path(places.data_dir()) / _COMMON_FILE
        self._common = load(self._common_file)
        self.remarks: list[str] = []
        self.spares_the_teams = False
        self.sets_tools = False  # the record's were asked for just now, so they replace those that an entry has
        self.vault: Path | None = None
        self._recorded = frozenset(self.record.files)
        self._files = Transaction(read)

    @property
    def _record_file(self) -> Path:
        return (Path(places.data_dir()) if self.form == "user" else self.project.clone_dir) / FILE_NAME

    @property
    def changes(self) -> list[Change]:
        return [Change(path, self._files.original(path), data) for path, data in self._files.changed.items()]

    @property
    def set_up_elsewhere(self) -> list[Path]:
        """The clone's other worktrees and packages in which init ran."""
        names = sorted(self.record.places - {self._name(self.project.root)})
        return [folder for name in names if (folder := self.main / name).is_dir()]

    def record_place(self, *, is_set_up: bool) -> None:
        (self.record.places.add if is_set_up else self.record.places.discard)(self._name(self.project.root))

    def read(self, path: Path) -> bytes | None:
        """A file as the plan so far leaves it."""
        return self._files.read(_real(path))

    def write(self, path: Path, data: bytes | None) -> None:
        if data != self.read(path):
            self._files.write(_real(path), data)
            self.trace(path)

    @contextmanager
    def edit_json(self, path: Path, *, comments: bool = False) -> Iterator[JsonFile]:
        known, name = self._traces(path)
        trace = known.get(name, Trace())
        file = JsonFile(path, self.read(path), trace.blanks, comments=comments)
        yield file
        if file.data != self.read(path):
            known.setdefault(name, trace).blanks = trace.blanks
            self.write(path, b"{}\n" if file.data is None and path.is_symlink() else file.data)
            if known is self._common.files and not self.mentions(path, "cuecard"):
                del known[name]

    def json_trace(self, path: Path) -> Trace:
        """The trace that `edit_json` keeps, which for one of the user's own files is common to all projects."""
        known, name = self._traces(path)
        return known.setdefault(name, Trace())

    def gated_projects(self, host: str) -> set[str]:
        """The projects that want hooks among the user's settings, as a set that may be changed."""
        projects = self._common.gated.setdefault(host, set())
        projects -= {root for root in projects if not os.path.isdir(root)}
        return projects

    def would_change(self, step: Callable[[], None]) -> bool:
        """Whether a step would change any file. The plan is left as it was."""
        changes = self.changes
        saved = copy.deepcopy((self.record, self._common, self.remarks, self._files))
        with suppress(CuecardError):  # a file that cannot be parsed is not changed
            step()
        changed = self.changes != changes
        self.record, self._common, self.remarks, self._files = saved
        return changed

    def mentions(self, path: Path, text: str) -> bool:
        """Whether a file holds the text. It is not parsed, so faults in one without our entries stop no uninstall."""
        return text.encode() in (self.read(path) or b"").replace(b"\0", b"")

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)

    def trace(self, path: Path) -> Trace:
        return self.record.files.setdefault(self._name(path), Trace())

    def forget(self, path: Path) -> None:
        self.record.files.pop(self._name(path), None)

    def is_recorded(self, path: Path) -> bool:
        return self._name(path) in self._recorded

    def came_from_others(self, path: Path) -> bool:
        """Whether the record shows that this user's init never changed the file."""
        return bool(self._recorded) and not self.is_recorded(path)

    def apply(self) -> None:
        """Make all the changes or none, with their record."""
        changes, folders = self.changes, self._files.new_folders
        if not self._recorded:  # so any folder that the changes leave empty is taken for ours
            deleted = (change.path for change in changes if change.after is None)
            folders += [folder for path in deleted for folder in path.parents if self.main in folder.parents]
        self.record.folders |= set(map(self._name, folders))
        self._common.folders |= {folder.as_posix() for folder in folders if self._is_common(folder)}
        files = copy.deepcopy(self._files)  # the records are none of the plan's `changes`
        files.write(_real(self._record_file), dump(self.record))
        files.write(_real(self._common_file), dump(self._common))
        missed = files.commit_once()
        transaction.remove_empty(self.main / name for name in self.record.folders | self._common.folders)
        for path in (path for path in files.changed if files.original(path) is None):
            if self.form == "user" or not any(map(path.is_relative_to, (self.main, self.project.root))):
                path.chmod(0o600)  # a host adds the user's keys to its own file
        if missed:  # the host rewrites its own files at any time, and knows nothing of our lock
            raise CuecardError(f"{missed[0]}: another program just changed it, so it was left out. Try again.")

    def _is_common(self, path: Path) -> bool:
        return self.main == _real(Path.home()) or not _real(path).is_relative_to(self.main)

    def _traces(self, path: Path) -> tuple[dict[str, Trace], str]:
        if self._is_common(path):
            return self._common.files, _real(path).as_posix()
        return self.record.files, self._name(path)

    def _name(self, path: Path) -> str:
        path = _real(path)
        return (path.relative_to(self.main) if path.is_relative_to(self.main) else path).as_posix()


def read(path: Path) -> bytes | None:
    try:
        return read_if_present(path)
    except OSError as error:
        raise CuecardError(f"{path}: cannot be read ({error.strerror}). Make it a readable file.") from error


def inside(path: Path, root: Path) -> Path:
    if not is_inside(path, root):
        raise CuecardError(
            f"{path}: leads outside the project's files, to {_real(path)}. Replace the link with a real copy."
        )
    return path


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
