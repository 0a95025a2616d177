"""Files that are too many to name one by one. They are listed only when a guard asks, and then all of them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field
from functools import cache
from itertools import islice, repeat, takewhile
from pathlib import Path

from cuecard.shell.disk import MAX_ENTRIES, Disk, UncheckedError
from cuecard.shell.globs import Names, name_matches, names_in
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

# Characters that Unicode leaves unassigned, so that no real text holds one.
_FIRST_MARK, _MAX_MARKS = 0xD0000, 0xFFFE
MARK = regex("[\U000d0000-\U000dfffd]")

# What is listed at once, for the cues and records that want a few real names.
_FIRST_NAMES, _FIRST_NAMES_IN_ALL = 200, 4000
_FIRST_ENTRIES, _LATER_ENTRIES = 20_000, 400


@dataclass(frozen=True, slots=True)
class Scope:
    """Where a pattern could match: the globs that the first names of a path must fit."""

    starts: frozenset[Names]

    def reaches(self, folder: str) -> bool:
        names = names_in(folder)
        return any(all(map(name_matches, start, names)) for start in self.starts)


EVERYWHERE = Scope(frozenset({()}))
Narrow = Callable[[Iterable[str]], Iterable[str]]


@dataclass(slots=True, eq=False)
class Selection:
    """Files that a call reads or writes."""

    kind: str
    members: Callable[[Scope], Iterable[str]]  # absolute paths; it may leave out those beyond the scope
    scoped: bool = True  # whether it does
    confirm: Callable[[str], bool] = lambda _: True  # a costly test, made only of the members that are guarded
    folder: str = ""  # set if this is all that a folder holds
    shown_by: str = ""  # what would show the files, if the call can be told to leave one out
    near: tuple[Path, ...] = ()  # where the members start, to find the projects whose guards may hold
    narrow: Narrow = field(default=iter)  # as `confirm`, but of all the guarded members at once
    doubt: str = ""  # why the members are a guess, and how to mend the call
    _joined: dict[Scope | None, str] = field(default_factory=dict)

    def joined(self, scope: Scope) -> str:
        """The members as one text, each between two NULs. A pattern finds its few candidates there at C speed."""
        key = scope if self.scoped else None
        if key not in self._joined:
            self._joined[key] = "\0".join(["", *self.members(scope), ""])
        return self._joined[key]


def contents(
    folder: str, disk: Disk, enter: Callable[[str], bool] = lambda _: True
) -> Callable[[Scope], Iterator[str]]:
    """All that a folder holds, under the folder's written and real names."""
    return lambda scope: (
        path
        for top in disk.spellings(folder)
        for path, _ in disk.below(top, lambda each: scope.reaches(each) and enter(each))
    )


class Lists:
    """Long lists of names. One character, its mark, stands for every name in a list.

    A mark passes through variables, pipes and `cd` like any text, so `"$f.bak"` in a loop over 100,000 files is
    followed once. A list that is made from another, as by `${f%.ts}`, keeps in step with it: a text that holds both
    stands for one text for each name, and not for every pair.
    """

    def __init__(self, spend: Callable[[int], None]) -> None:
        self.disk = Disk()
        self.disk.left = _FIRST_ENTRIES
        self.tests: dict[str, Callable[[str], bool]] = {}
        self._spend = spend
        self._lists: list[Callable[[], Sequence[str]]] = []
        self._sources: dict[str, str] = {}  # by mark, that of the list with which it keeps in step
        self._looped: set[str] = set()  # the marks that stand for a loop's variable
        self._found: set[str] = set()
        self._room = _FIRST_NAMES_IN_ALL
        self._open = False

    def open(self) -> None:
        """Allow whole lists to be read. Called once the command has been followed, when only guards still ask."""
        self._open, self.disk.left = True, MAX_ENTRIES

    def gathered(self, names: Callable[[], Iterable[str]], prefix: str = "") -> list[str]:
        """List the names if they are few and quickly found, or else the first and a mark. All start with `prefix`."""
        most = min(_FIRST_NAMES, max(self._room, 4))
        self.disk.left = before = max(self.disk.left, _LATER_ENTRIES)
        first: list[str] = []
        try:
            first += islice(names(), most + 1)
            whole = len(first) <= most
        except UncheckedError:
            whole = False
        self._room -= len(first)
        self._found.update(first)
        self._spend(len(first) + (before - max(self.disk.left, 0)) // 32)
        return first if whole else [*first, self.marked(names, prefix)]

    def collapsed(self, names: Sequence[str], *, always: bool = False) -> list[str]:
        """At most two words that stand for all the names: one for the relative, and one for the absolute.

        A lone name stands for itself, unless there must `always` be a mark.
        """
        groups = [[name for name in names if os.path.isabs(name) == absolute] for absolute in (False, True)]
        return [
            group[0] if len(group) == 1 and not always else self.marked(group.copy, _shared_folder(group))
            for group in groups
            if group
        ]

    def changed(self, text: str, change: Callable[[str], str], test: Callable[[str], bool] = bool) -> str:
        """Apply `change` to a text or, if it has marks, to each name that it stands for."""
        if not (mark := self.mark_in(text)):
            return change(text)
        prefix = "/" if change(text).startswith("/") else ""
        word = self.marked(lambda: (self.changed(row, change) for row in self._rows(text, mark)), prefix, test)
        self._sources[word[-1]] = self._sources[mark]
        return word

    def looped(self, text: str) -> str:
        """A text as a loop's variable. It gets a mark of its own, since two loops over one list are not in step."""
        if not (mark := self.mark_in(text)) or self._sources[mark] in self._looped:
            return text
        own = self.marked(lambda: self._rows(text, mark), text.partition(mark)[0], self.tests[mark])
        self._looped.add(own[-1])
        return own

    def marked(self, names: Callable[[], Iterable[str]], prefix: str, test: Callable[[str], bool] = bool) -> str:
        """A marked word for names that all start with `prefix`. `test` drops more, and runs only on guarded paths."""
        if len(self._lists) >= _MAX_MARKS:
            raise UncheckedError("it has too many lists of files; split it into several calls")
        self._lists.append(cache(lambda: [name[len(prefix) :] for name in names()]))
        self.tests[mark := chr(_FIRST_MARK + len(self._lists) - 1)] = test
        self._sources[mark] = mark
        return prefix + mark

    def mark_in(self, text: str) -> str:
        marks = () if text.isascii() else MARK.findall(text)
        return next((mark for mark in marks if ord(mark) - _FIRST_MARK < len(self._lists)), "")

    def has(self, name: str) -> bool:
        """Whether a listing gave this name, or the names that it stands for."""
        return name in self._found or bool(self.mark_in(name))

    def filled(self, text: str) -> Iterator[str]:
        """Each text that a marked text stands for."""
        if not (mark := self.mark_in(text)):
            yield text
            return
        for each in dict.fromkeys(self._rows(text, mark)):
            if each.isascii():
                yield each
            else:
                yield from self.filled(each)

    def _rows(self, text: str, mark: str) -> list[str]:
        """The text once for each name of one list, with that list and those in step with it filled in."""
        if not self._open:
            raise UncheckedError("it runs the text of too many files; split it into several calls")
        rows: list[str] = []
        for each in dict.fromkeys(MARK.findall(text)):
            if self._sources.get(each) == self._sources[mark]:
                names = self._lists[ord(each) - _FIRST_MARK]()
                self.disk.spend(len(names) * (1 + len(text) // 256))
                rows = [row.replace(each, name) for row, name in zip(rows or repeat(text), names, strict=False)]
        return rows


def _shared_folder(names: list[str]) -> str:
    folders = zip(*(name.rstrip("/").split("/")[:-1] for name in names), strict=False)
    return "".join(f"{same[0]}/" for same in takewhile(lambda level: len(set(level)) == 1, folders))
