"""Which lines of a file are new. Versions are compared by their lines' digests, in linear time."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from cuecard.system.classes import dataclass
from cuecard.system.files import decode, plain_lines

MAX_BYTES = 1 << 20  # of a file whose lines are checked

_QUOTES, _LAYOUT = bytes.maketrans(b"'", b'"'), b" \t;,"  # what formatters change

Digests = Sequence[int]  # one for each line: of the line without its layout, and below that of the line as it is
Added = dict[int, bool]  # by each new line's position: whether only its layout is new
_Landmarks = dict[str, dict[int, int]]


class _Clue(NamedTuple):
    """What two lines must share to be taken for the same: so many lines on each side, and perhaps a landmark."""

    above: int = 0
    below: int = 0
    landmark: str = ""
    ignores_layout: bool = False

    def key(self, lines: Digests, landmarks: _Landmarks, at: int) -> Hashable:
        if self.ignores_layout:
            return without_layout(lines[at])
        mark = landmarks[self.landmark][at] if self.landmark else 0
        return mark, lines[at], *lines[max(at - self.above, 0) : at + self.below + 1]


# The strongest first. They tell which of several equal lines is the new one.
_CLUES = (
    *(_Clue(*reach, side) for reach in ((3, 3), (1, 1)) for side in ("above", "below")),
    *(_Clue(1, 0, "above"), _Clue(0, 1, "below"), _Clue(landmark="above"), _Clue(landmark="below")),
    *(_Clue(1, 1), _Clue(), _Clue(ignores_layout=True)),
)


@dataclass(frozen=True, slots=True)
class Version:
    """What a file holds. One that is no text, or too large, has no lines and one digest. One that is gone has none."""

    lines: list[str]
    digests: Digests

    @classmethod
    def of(cls, data: bytes | None) -> "Version":
        if data is None:
            return cls([], [])
        if len(data) > MAX_BYTES or "\0" in (text := plain_lines(decode(data).text)):
            return cls([], [crc32(data)])
        lines = text.removesuffix("\n").split("\n")
        encoded = (line.encode(errors="replace") for line in lines)
        return cls(lines, [crc32(line.translate(_QUOTES, _LAYOUT)) << 32 | crc32(line) for line in encoded])

    @classmethod
    def at(cls, path: Path) -> "Version":
        """Read a file. A link is not followed, and a pipe or a large file is not opened."""
        try:
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES:
                return cls.of(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return cls.of(None)
        except OSError:
            pass
        return cls([], [crc32(stamp(path).encode())])


def without_layout(digest: int) -> int:
    return digest >> 32


def stamp(path: Path) -> str:
    """A text that changes whenever the file does. Empty if it is gone."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def added(old: Digests, new: Digests) -> Added:
    """The lines that `new` has and `old` lacks. A line that only moved is not among them."""
    pairs = paired(old, new)
    return {at: pair is not None for at, pair in enumerate(pairs) if pair is None or old[pair] != new[at]}


def paired(old: Digests, new: Digests) -> list[int | None]:
    """For each of the new lines, the position of the old one that it is, laid out alike or not."""
    pairs: list[int | None] = [None] * len(new)
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    tail = next((at for at in range(shortest - head) if old[-1 - at] != new[-1 - at]), shortest - head)
    pairs[:head], pairs[len(new) - tail :] = range(head), range(len(old) - tail, len(old))
    free, unpaired = list(range(head, len(old) - tail)), list(range(head, len(new) - tail))
    counts, places = Counter(new[at] for at in unpaired), Counter(old[at] for at in free)
    unique = {line for line, count in counts.items() if count == 1 == places[line]}
    sides = [(lines, _landmarks(lines, middle, unique)) for lines, middle in ((old, free), (new, unpaired))]
    for clue in _CLUES:
        waiting = defaultdict(list)
        for at in reversed(free if unpaired else []):
            waiting[clue.key(*sides[0], at)].append(at)
        for at in unpaired if free else ():
            if equals := waiting.get(clue.key(*sides[1], at)):
                pairs[at] = equals.pop()
        free = sorted(at for equals in waiting.values() for at in equals)
        unpaired = [at for at in unpaired if pairs[at] is None]
    return pairs


def rebased(before: Digests, seen: Digests, now: Digests) -> Digests:
    """What `before` becomes when someone else changes `seen` to `now`, so that only the first change still shows."""
    if before == seen:
        return now
    from_before, from_seen = paired(before, seen), paired(seen, now)
    returned = paired(before, now)
    others = [
        line
        for line, pair, original in zip(now, from_seen, returned, strict=True)
        if pair is None or from_before[pair] is not None or original is not None
    ]
    kept = {*from_before, *returned}
    return others + [line for at, line in enumerate(before) if at not in kept]


def origins(created: Mapping[str, Digests], deleted: Mapping[str, Digests]) -> dict[str, str]:
    """For each new file that is a renamed one, its earlier name: that of a deleted file with half its lines."""
    holders: defaultdict[int, list[str]] = defaultdict(list)
    for name, digests in deleted.items() if created else ():
        for line in set(digests):
            holders[line].append(name)
    found = {}
    for name, digests in created.items():
        own = set(digests)
        # A line that many files have, such as `}`, says nothing, and counting it would take quadratic time.
        votes = Counter(each for line in own if len(holders[line]) <= 8 for each in holders[line])
        for origin, _ in votes.most_common(1):
            if 2 * len(own.intersection(deleted[origin])) >= min(len(own), len(set(deleted[origin]))):
                found[name] = origin
    return found


def _landmarks(lines: Digests, positions: Sequence[int], unique: Set[int]) -> _Landmarks:
    """For each position, the nearest line above it and below it that both versions have exactly once."""

    def nearest(order: Sequence[int]) -> dict[int, int]:
        marks, last = {}, -1
        for at in order:
            marks[at] = last = lines[at] if lines[at] in unique else last
        return marks

    return {"above": nearest(positions), "below": nearest(positions[::-1])}
