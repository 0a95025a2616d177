"""What `find` would list, delete and run."""

import math
import os
import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from fnmatch import translate
from itertools import takewhile

from cuecard.shell.disk import FOLDER, locate_text
from cuecard.shell.options import word_set
from cuecard.shell.selections import Scope, Selection
from cuecard.shell.touched import Touched
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

PRINT = "-print"
_PRINTS = word_set("-print -print0 -printf -ls")
_RUNS = word_set("-exec -execdir -ok -okdir")
_ALWAYS = word_set("-depth -d -xdev -mount -follow -daystart -noleaf -true -quit -a -and")
_WITHOUT_VALUE = word_set("-readable -writable -executable -nouser -nogroup -false")
_AMOUNT = regex(r"([+-]?)([0-9]{1,15})([ckMG]?)")
_UNITS = {"c": 1, "": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}


@dataclass(slots=True)
class _Entry:
    name: str  # as find would print it
    path: str
    kind: str
    done: list[str] = field(default_factory=list)  # the actions that it reached


_Test = Callable[[_Entry], bool]


class Find:
    """A parsed `find` command. A test that is not modelled here, such as `-user`, may be true of any file."""

    def __init__(self, words: Sequence[str], files: Touched) -> None:
        self._files = files
        words = [word for word in words if word not in ("-H", "-L", "-P", "-E")]
        starts = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
        self._starts = [name for word in starts or ["."] for name in files.names(word)]
        self._rest = deque(words[len(starts) :])
        self._depths = {"-mindepth": 0.0, "-maxdepth": math.inf}
        self._actions: set[str] = set()
        self.commands: dict[str, list[str]] = {}  # by the name of their action
        self._test = self._either(True)
        if not self._actions - {"-prune"}:
            self._test = _all([self._test, self._action(PRINT)])

    def found(self, action: str) -> list[str]:
        """The names that reach an action."""
        starts = self._starts if action in self._actions else []
        return [name for start in starts for name in self._found_from(start, action)]

    def _found_from(self, start: str, action: str) -> list[str]:
        files = self._files
        if not (folder := files.start_of(start)):
            return []
        if files.lists.mark_in(folder + start):
            return files.located(lambda: (entry.path for entry in self._reaching(action, start, folder)))
        return files.lists.gathered(lambda: (entry.name for entry in self._reaching(action, start, folder)), start)

    def record_deletions(self) -> None:
        files, names = self._files, self.found("-delete")
        files.write(known := [name for name in names if not files.lists.mark_in(name)])
        if len(known) < len(names):
            starts = [(start, folder) for start in self._starts if (folder := files.start_of(start))]

            def members(scope: Scope) -> Iterator[str]:
                for start, folder in starts:
                    for entry in self._reaching("-delete", start, folder, scope):
                        yield from files.disk.spellings(entry.path)

            files.select(Selection("write", members), (locate_text(*each) for each in starts))

    def _reaching(self, action: str, start: str, folder: str, scope: Scope | None = None) -> Iterator[_Entry]:
        for each in self._files.lists.filled(f"{folder}\0{start}"):
            above, _, name = each.partition("\0")
            yield from (entry for entry in self._walk(name, locate_text(name, above), scope) if action in entry.done)

    def _walk(self, name: str, top: str, scope: Scope | None) -> Iterator[_Entry]:
        disk, pruned = self._files.disk, set()
        size, shown = len(os.path.join(top, "")), os.path.join(name, "")
        least, most = self._depths["-mindepth"], self._depths["-maxdepth"]

        def depth(path: str) -> int:
            return 0 if path == top else path.count(os.sep, size) + 1

        def enter(path: str) -> bool:
            near = scope is None or any(map(scope.reaches, disk.spellings(path)))
            return near and path not in pruned and depth(path) < most

        def tested(entry: _Entry) -> _Entry:
            if not least or depth(entry.path) >= least:
                self._test(entry)
            if "-prune" in entry.done:
                pruned.add(entry.path)
            return entry

        yield tested(_Entry(name, top, disk.kind(top)))
        yield from (tested(_Entry(shown + path[size:], path, kind)) for path, kind in disk.below(top, enter))

    def _either(self, doubt: bool) -> _Test:
        """Parse tests joined by `-o`. An unknown test gives `doubt`, so that any number of `!` keeps the file."""
        choices: list[list[_Test]] = [[]]
        while self._rest and (word := self._rest.popleft()) != ")":
            if word in ("-o", "-or"):
                choices.append([])
            else:
                choices[-1].append(self._one(word, doubt))
        tests = [_all(choice) for choice in choices]
        return tests[0] if len(tests) == 1 else lambda entry: any(test(entry) for test in tests)

    def _one(self, word: str, doubt: bool) -> _Test:
        if word == "(":
            return self._either(doubt)
        if word in ("!", "-not"):
            inner = self._one(self._value(), not doubt)
            return lambda entry: not inner(entry)
        if word in _RUNS:
            action = f"{word} {len(self.commands)}"
            self.commands[action] = []
            while self._rest and (each := self._rest.popleft()) not in (";", "+"):
                self.commands[action].append(each)
            return self._action(action)
        if word in _PRINTS or word in ("-delete", "-prune"):
            if word == "-printf":
                self._value()
            return self._action(PRINT if word in _PRINTS else word)
        if word == "-empty":
            return self._is_empty
        if word in _ALWAYS or word in _WITHOUT_VALUE:
            return lambda _: doubt or word in _ALWAYS
        value = self._value()
        if word in self._depths:
            self._depths[word] = float(value) if value.isdecimal() else self._depths[word]
            return lambda _: True
        return self._valued(word, value) or (lambda _: doubt)

    def _valued(self, word: str, value: str) -> _Test | None:
        if self._files.lists.mark_in(value):
            return None
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            self._files.spend(10 + len(value))
            fits = re.compile(translate(value), re.IGNORECASE if word[1] == "i" else 0).match
            if word in ("-name", "-iname"):
                return lambda entry: bool(fits(entry.name.rstrip("/").rpartition("/")[2]))
            return lambda entry: bool(fits(entry.name))
        if word == "-type":
            return lambda entry: entry.kind in value
        if word in ("-mtime", "-mmin", "-size") and (amount := _AMOUNT.fullmatch(value)):
            return lambda entry: _has_amount(entry.path, word, amount)
        return None

    def _value(self) -> str:
        return self._rest.popleft() if self._rest else ""

    def _action(self, name: str) -> _Test:
        def reached(entry: _Entry) -> bool:
            entry.done.append(name)
            return True

        self._actions.add(name)
        return reached

    def _is_empty(self, entry: _Entry) -> bool:
        if entry.kind == FOLDER:
            return not self._files.disk.entries(entry.path)
        return os.path.isfile(entry.path) and not os.path.getsize(entry.path)


def _all(tests: list[_Test]) -> _Test:
    def passes(entry: _Entry) -> bool:
        for test in tests:  # noqa: SIM110 - a generator would double the time of a large search
            if not test(entry):
                return False
        return True

    return passes


def _has_amount(path: str, test: str, amount: re.Match[str]) -> bool:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return False
    age = time.time() - status.st_mtime
    found = {
        "-mtime": age // 86400,
        "-mmin": math.ceil(age / 60),
        "-size": math.ceil(status.st_size / _UNITS[amount[3]]),
    }
    difference = found[test] - int(amount[2])
    return {"+": difference > 0, "-": difference < 0, "": difference == 0}[amount[1]]
