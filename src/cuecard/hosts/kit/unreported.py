"""Read from a host's transcript the results that no hook may have reported."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cuecard.events import Unreported
from cuecard.hosts.kit.transcript import Rows, field, mapped, time_of
from cuecard.system.classes import dataclass

_LAG_SECONDS = 10  # by which a row may be written late, or out of order
_TAIL_BYTES = 16_000_000
_NEAR_BYTES = 64_000
_TIME = re.compile(rb'"timestamp":"([\w:.+-]+)"')


@dataclass(frozen=True, slots=True)
class Record:
    """A transcript, and how to read it. It may be pickled, since capture can be left to another process."""

    path: Path
    marks: tuple[bytes, ...]  # of the rows that may hold a result
    results: Callable[[Rows, int], Iterable[Unreported]]  # those in the row at a position
    subagents: Path | None = None  # the folder with their transcripts

    def __call__(self, since: float) -> list[Unreported]:
        """The results from about that time on, the earliest first."""
        since -= _LAG_SECONDS
        paths = [self.path]
        with suppress(OSError, ValueError):
            own = self.subagents.glob("*.jsonl") if self.subagents else ()
            paths += (path for path in own if os.path.getmtime(path) >= since)
        return sorted((each for path in paths for each in self._latest(path, since)), key=lambda each: each.at)

    def _latest(self, path: Path, since: float) -> Iterator[Unreported]:
        with mapped(path) as rows:
            end = len(rows)
            while end > max(len(rows) - _TAIL_BYTES, 0):
                start, found = rows.rfind(b"\n", 0, end) + 1, []
                if any(rows.find(mark, start, end) >= 0 for mark in self.marks):
                    with suppress(LookupError, TypeError, AttributeError, ValueError):  # a row of another shape
                        found = list(self.results(rows, start))
                    if not found and field(rows, start) is None:
                        yield _damaged(rows, start, end, since)
                if found and all(each.at < since for each in found):
                    return
                yield from found
                end = start - 1


def _damaged(rows: Rows, start: int, end: int, since: float) -> Unreported:
    """A row that was cut, or written onto a cut one. It may be that of the user's own command, so all of it counts."""
    times = _TIME.findall(rows, max(start - _NEAR_BYTES, 0), end)
    at = time_of(times[-1].decode(), since) if times else since
    return Unreported(rows[start:end].decode(errors="replace"), at=at, is_users=True)
