"""One project's settings, index and ledger, brought up to date before each use."""

import logging
import math
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path

from cuecard.delivery import corrections, ledger_file
from cuecard.delivery.ledger import Ledger
from cuecard.delivery.skill_files import Skills
from cuecard.delivery.view import View as View
from cuecard.errors import CuecardError
from cuecard.hosts.kit import variables
from cuecard.hosts.skills import SkillSurvey
from cuecard.hosts.survey import Survey
from cuecard.index import embedder
from cuecard.index.drift.monitor import Monitor
from cuecard.index.index import Index
from cuecard.index.listed import ListedIndex
from cuecard.index.skills import SkillIndex
from cuecard.index.team import login
from cuecard.index.team.client import Team
from cuecard.memory import store
from cuecard.memory.history import History
from cuecard.notes import shared, submodules
from cuecard.system import config, transaction
from cuecard.system.classes import dataclass
from cuecard.system.config import NO_MODEL
from cuecard.system.project import Layout, Mount, Project


@dataclass(frozen=True, slots=True)
class Timeouts:
    """How many seconds a caller will wait for each thing before taking a degraded answer."""

    notes: float | None
    model: float | None  # None: do not load it at all
    download: float
    vectors: float


FOR_PEOPLE = Timeouts(notes=None, model=30, download=30, vectors=8)
WITHOUT_MODEL = Timeouts(notes=None, model=None, download=0, vectors=0)
_ANSWER_SECONDS = 0.5  # of a hook's time, kept for deciding after all waiting
_GIT_SECONDS_FOR_PEOPLE, _GIT_SECONDS_IN_A_HOOK = 5, 0.25

_looked_at = ContextVar[set[Index] | None]("looked_at", default=None)


@contextmanager
def one_look() -> Iterator[None]:
    """Check the settings and the files only once in this block, however many steps it has. It must write neither."""
    before = _looked_at.set(set())
    try:
        yield
    finally:
        _looked_at.reset(before)


def is_looked_at(index: Index) -> bool:
    """Whether all its files were checked earlier in this `one_look`."""
    return index in (_looked_at.get() or ()) and not index.reading


class Workspace:
    def __init__(
        self,
        folder: Path,
        environ: Mapping[str, str],
        *,
        lone_vault: bool,
        timeouts: Timeouts = FOR_PEOPLE,
        offline: bool = False,
    ) -> None:
        if lone_vault and not folder.is_dir():
            raise CuecardError(f"{folder}: is not a folder. Give a folder that holds Markdown files.")
        self.timeouts = timeouts
        self.lone_vault = lone_vault
        self._offline = offline or lone_vault
        self.environ = environ
        self.project = Project(folder.resolve(), None) if lone_vault else Project.around(folder)
        self._lock = threading.Lock()
        self._view: View | None = None
        self._drift = Monitor(self.project)
        self._survey = None if lone_vault else Survey(self.project)
        self._closed = False
        self.configure()

    @property
    def busy(self) -> bool:
        return self._view is not None and (any(each.busy for each in self._view.indexes) or self._view.past.busy)

    @property
    def team(self) -> Team | None:
        """The server that the user is logged in to. A lone vault stays alone."""
        try:
            chosen = None if self._offline else login.load()
        except CuecardError as error:  # which `doctor` shows
            logging.getLogger(__name__).warning("%s", error)
            return None
        return Team(chosen, self.project) if chosen else None

    @property
    def view(self) -> View:
        """The view as it was last configured, for work that is too quick to read the settings first."""
        return self.configure() if self._view is None or self._closed else self._view

    def configure(self) -> View:
        """Read the settings again, and follow any change to the vaults or the model."""
        with self._lock, variables.of(self.environ):
            if self._closed:
                raise CuecardError("This Knowledge is closed. Open a new one.")
            root = self.project.root
            loaded = config.load(None if self.lone_vault else root, self.environ)
            if self._survey is None:
                mounts, warnings = [Mount("project", root, root)], list[str]()
            else:
                self.project = Project.around(root)
                mounts, warnings = shared.mounts(self.project, loaded, self.environ)
                mounts += [
                    m for m in submodules.inherited_mounts(self.project) if all(m.root != o.root for o in mounts)
                ]
                mounts = [self._survey.without_hosts_files(each) for each in mounts]
                memories = [each for each in self._survey.memories() if all(each.root != o.root for o in mounts)]
                mounts += [self.project.with_exclusions(each, loaded) for each in memories]
            model, old = loaded.settings.model or NO_MODEL, self._view
            is_in_place = old and self._survey and old.index.mounts[0] == mounts[0]  # which lies in the data folder
            ledger_path = old.ledger.path if old and is_in_place else self.project.data_dir / ledger_file.FILE_NAME
            held = old and (_in_full(old.index.mounts), old.index.model.name, old.ledger.path)
            if old and held == (_in_full(mounts), model, ledger_path) and not old.index.interrupted:
                index, ledger, past, instructions, skills = (
                    old.index,
                    old.ledger,
                    old.past,
                    old.instructions,
                    old.skills,
                )
            else:
                self._release()
                index = Index(mounts, root, embedder.loader(model))
                instructions = ListedIndex(self._listed("instructions", loaded), root, index.model)
                survey = None if self.lone_vault else SkillSurvey(self.project)
                skills = Skills(SkillIndex(self._listed("skills", loaded), index), survey)
                ledger = Ledger(ledger_path, self.project.make_data_dir)
                past = History(
                    store.Store(ledger_path.with_name(store.FILE_NAME), self.project.make_data_dir), index.model
                )
            warnings = [*loaded.warnings, *warnings]
            self._view = View(
                self.project, loaded.settings, index, ledger, past, tuple(warnings), instructions, self._survey, skills
            )
            return self._view

    def _listed(self, layout: Layout, loaded: config.Config) -> list[Mount]:
        """The mounts for one kind of file that was written for hosts: the project's, and then the user's."""
        root = self.project.root
        mounts = (Mount("project", root, root, layout), Mount("user", Path.home().resolve(), None, layout))
        return [self.project.with_exclusions(mount, loaded) for mount in mounts]

    @contextmanager
    def current(self, timeouts: Timeouts) -> Iterator[View]:
        """Give a view of the notes as they are on disk now, held still for the length of the block."""
        view = self.view
        if not (is_known := is_looked_at(view.index)):
            transaction.finish_interrupted(self.project.root)
            view = self.configure()
            view.ledger.recover()
            _read(view.index, math.inf, timeouts)
        index = view.index
        _embed(index, math.inf, timeouts, needs_model=not len(index) and view.past.store.path.exists())
        with index.lock, variables.of(self.environ):
            if not is_known:
                hurried = None if timeouts.notes is None else min(timeouts.notes, _GIT_SECONDS_IN_A_HOOK)
                self._drift.begin(view.project, _GIT_SECONDS_FOR_PEOPLE if hurried is None else hurried)
                index.relations.decay = self._drift.warnings
            if (seen := _looked_at.get()) is not None:
                seen.add(index)
            steers = corrections.in_force(view.ledger.path.parent)
            yield replace(view, prepare=partial(_prepare, timeouts=timeouts), steers=steers)

    def timeouts_until(self, deadline: float, *, with_model: bool) -> Timeouts:
        """Share a hook's remaining time among the waits: a degraded answer is better than a late one, which is lost."""
        if with_model and self.view.index.busy:
            # `Timeouts.model` counts from the start of loading, which an earlier hook may have used up.
            model = self.configure().index.model
            while model.loading and not model.downloading and time.time() < deadline - 3 * _ANSWER_SECONDS:
                time.sleep(0.01)
        left = max(deadline - time.time() - _ANSWER_SECONDS, 0)
        if not with_model:
            return replace(WITHOUT_MODEL, notes=left / 4)
        return Timeouts(notes=left / 3, model=left / 2, download=0, vectors=left / 3)

    def ledgers(self, *, every_project: bool) -> Iterator[Ledger]:
        yield (own := self.configure().ledger)
        for path in own.path.parents[1].glob(f"*/{own.path.name}") if every_project else ():
            if path != own.path:
                with closing(Ledger(path, lambda: None)) as other:
                    yield other

    def private_folders(self, *, every_project: bool) -> list[Path]:
        """The folder of this project's observations and ledger, then that of each other project."""
        own = self.configure().ledger.path.parent
        return [own, *(each for each in sorted(own.parent.glob("*/") if every_project else ()) if each != own)]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._drift.close()
            self._release()

    def _release(self) -> None:
        if self._view is not None:
            for index in self._view.indexes:
                index.close()
            self._view.ledger.close()
            self._view.past.close()


def _in_full(mounts: Iterable[Mount]) -> list[object]:
    """The mounts with what they leave out, which their own equality ignores."""
    return [(each, each.exclude, each.hosts_files) for each in mounts]


def _prepare(index: Index, longest: float = math.inf, *, timeouts: Timeouts) -> None:
    """Take in what has changed, and embed it as far as the caller will wait."""
    _read(index, longest, timeouts)
    _embed(index, longest, timeouts)


def _read(index: Index, longest: float, timeouts: Timeouts) -> None:
    index.refresh(None if timeouts.notes is None else time.monotonic() + min(timeouts.notes, longest))


def _embed(index: Index, longest: float, timeouts: Timeouts, *, needs_model: bool = False) -> None:
    if timeouts.model is not None and (len(index) or needs_model):
        index.model.start()
        index.model.wait(timeouts.model, timeouts.download)
    index.embed(until=time.monotonic() + min(timeouts.vectors, longest))
