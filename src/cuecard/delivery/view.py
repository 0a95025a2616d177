"""One project's settings, notes and stores, as they are at one moment."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import field, replace
from pathlib import Path

from cuecard.delivery.host_files import Survey
from cuecard.delivery.ledger import Ledger
from cuecard.delivery.skill_files import Skills
from cuecard.delivery.steers import Steer
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.index.listed import ListedIndex
from cuecard.memory import switch
from cuecard.memory.capture import Capture
from cuecard.memory.history import History
from cuecard.system.classes import dataclass
from cuecard.system.config import Settings
from cuecard.system.project import Project


@dataclass(frozen=True, slots=True)
class View:
    project: Project
    settings: Settings
    index: Index
    ledger: Ledger
    past: History
    warnings: tuple[str, ...]
    instructions: ListedIndex  # the instruction files that some agent's host does not load
    survey: Survey | None  # of such files. A lone vault has none
    skills: Skills
    # Brings a further index up to date, in the time that there is, with no one wait over so many seconds.
    prepare: Callable[[Index, float], None] = lambda index, _: index.refresh()
    is_rehearsal: bool = False  # what is delivered leaves no trace
    planned: Mapping[Path, str] = field(default_factory=dict)  # instruction files as a split would leave them
    steers: tuple[Steer, ...] = ()

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(notice for notice in (*self.warnings, self.index.shortfall(), self.ledger.fault) if notice)

    @property
    def indexes(self) -> tuple[Index, ...]:
        """The notes, and then the files that were written for hosts."""
        return self.index, self.instructions, self.skills.index

    def holder(self, entry: Entry) -> Index:
        return next((each for each in self.indexes if entry.mount in each.mounts), self.index)

    @property
    def capture(self) -> Capture:
        return Capture(self.past, self.project.root, self.settings)

    def keeps(self, source: str) -> bool:
        """Whether capture is on, and records this source."""
        return not switch.why_off(self.project, self.settings) and self.capture.keeps(source)

    @contextmanager
    def rehearsal(self) -> Iterator["View"]:
        """The same view with an empty, temporary ledger that has the user's mutes."""
        with (
            tempfile.TemporaryDirectory(prefix="cuecard-") as scratch,
            closing(Ledger(Path(scratch, "ledger.sqlite"), lambda: None)) as ledger,
        ):
            for key in self.ledger.muted():
                ledger.set_muted(key, True)
            yield replace(self, ledger=ledger, is_rehearsal=True)
