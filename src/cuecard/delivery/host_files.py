"""What delivery is told of the files that were written for hosts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from cuecard.events import ToolCall
from cuecard.notes.cue_keys import Cues, cues_of
from cuecard.notes.frontmatter import Value
from cuecard.shell import paths
from cuecard.system.classes import dataclass
from cuecard.system.project import RULES, Layout


@dataclass(frozen=True, slots=True)
class Place:
    """A host, and the folder in which its session began."""

    host: str  # empty if none is named
    edition: str
    start: Path
    reported: frozenset[str] | None = None  # as in `Audience`


@dataclass(frozen=True, slots=True)
class HostFile:
    """An instruction file, a rule, or what one of them imports, as it stands to one host."""

    path: Path  # the real file
    reached_as: Path
    folder: Path  # whose work it governs
    is_private: bool = False
    sent: str = ""  # what the host gives the model of it
    is_loaded: bool = False  # that is all of it
    is_later: bool = False  # and only once a file that it governs is read
    waits_for: Cues | None = None  # the patterns of those files, for a rule
    may_pass_on: bool = True  # else only the host may read it out

    @property
    def layout(self) -> Layout:
        """Whose kind of rule it is, if it is one."""
        by_name: Layout = "copilot-rules" if self.reached_as.name.endswith(".instructions.md") else ""
        return next((layout for layout, name in RULES.items() if f"/{name}/" in self.reached_as.as_posix()), by_name)

    def cues(self, fields: dict[str, Value]) -> Cues | None:
        return cues_of(fields, self.layout) if self.layout else None

    def fitting(self, cues: Cues, files: Sequence[Path]) -> tuple[Path, str] | None:
        """The first of these files that one of a rule's patterns fits, with that pattern."""
        pairs = ((path, pattern) for path in files if path.is_relative_to(self.folder) for pattern in cues.paths)
        return next((p for p in pairs if paths.matches_as_written(p[1], p[0], self.folder)), None)

    def fits(self, files: Sequence[Path]) -> bool:
        """Whether the host would load it for these files, as far as its patterns go."""
        return not (self.waits_for and self.waits_for.paths) or self.fitting(self.waits_for, files) is not None


class Loader(Protocol):
    """When a host loads nested files and path rules. `hosts.host.Agent` explains each."""

    loads_once: bool
    shows_loaded: bool

    def loads_for(self, call: ToolCall | None) -> bool | None: ...


class Survey(Protocol):
    def loader(self, host: str) -> Loader: ...

    def files(self, place: Place, touched: Iterable[Path]) -> list[HostFile]:
        """The files that hold at the project's top, and in the folders down to those that are `touched`."""

    def forget(self) -> None:
        """Ask the hosts afresh."""
