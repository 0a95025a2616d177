"""The files that a line of shell touches, gathered as its folder changes."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cuecard.shell.disk import FOLDER, LINK, Disk, UncheckedError, locate_text, real_path
from cuecard.shell.selections import MARK, Lists, Scope, Selection
from cuecard.shell.words import Wild, items_in
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

ROOT = "/" if os.sep == "/" else ""  # what every absolute path starts with
UNKNOWN = "$(...)"  # stands for text that only running would give
_LONGEST_PATH = 4096  # no system call takes a longer one
_LIST_BYTES, _LIST_SAMPLE, _LIST_WORK = 1 << 22, 50, 50
_DEVICES = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty", "/dev/zero")
_PLAIN_FOLDERS = regex(r"/?(?:[^*?\[/]+/)*")


class Made(NamedTuple):
    """What a line has written to a file."""

    before: "Made | None"
    appended: Callable[[], str | None]
    keeps_saved: bool  # it has only added to what is on disk


@dataclass(frozen=True, slots=True)
class Touched:
    """Collects reads and writes, from names relative to `folder`. A name or the folder may hold marks of `lists`."""

    folder: Path | None  # None after `cd` to somewhere unknown
    spend: Callable[[int], None]  # told of the work done, and raises when that is too much
    lists: Lists
    reads: dict[Path, None] = field(default_factory=dict)
    writes: dict[Path, None] = field(default_factory=dict)
    selections: dict[object, Selection] = field(default_factory=dict)
    made: dict[str, Made] = field(default_factory=dict)  # by path

    @property
    def disk(self) -> Disk:
        return self.lists.disk

    def within(self, *folders: str) -> "Touched":
        files = self
        for folder in folders:
            files = replace(files, folder=next(map(Path, files.paths([folder])), None))
        return files

    def paths(self, names: Iterable[str]) -> list[str]:
        """The absolute path of each name, unless it starts with an unknown value or no file can have it."""
        return [
            locate_text(each, folder) for name in names if (folder := self.start_of(name)) for each in self.names(name)
        ]

    def start_of(self, name: str) -> str:
        """The folder that a name starts from, or "" if it names no file that can be known."""
        self.spend(1 + len(str(self.folder)) // 256)
        if not 0 < len(name) < _LONGEST_PATH or name == "-" or name.startswith(("$", *_DEVICES)) or "\0" in name:
            return ""
        return "/" if name.startswith("/") else str(self.folder or "")

    def names(self, word: str, skipped: str = "") -> list[str]:
        """A word with its wildcards filled in, relative if it was."""
        if not isinstance(word, Wild) or not (folder := self.start_of(word)):
            return [word]
        if self.lists.mark_in(folder + word):
            # Each folder has its own matches, so these are absolute, and in step with the folders.
            return [str(word), self.lists.changed(f"{folder}\0{word.pattern}", partial(self._matches, skipped))]
        plain = match[0] if (match := _PLAIN_FOLDERS.match(word.pattern)) else ""
        return self.lists.gathered(lambda: self.disk.glob(word.pattern, folder, skipped), plain) or [str(word)]

    def _matches(self, skipped: str, folder_and_pattern: str) -> str:
        start, _, pattern = folder_and_pattern.partition("\0")
        return self.lists.marked(
            lambda: (locate_text(name, start) for name in self.disk.glob(pattern, start, skipped)), ROOT
        )

    def located(self, paths: Callable[[], Iterable[str]]) -> list[str]:
        """Absolute paths, with a mark for them if they are many."""
        return self.lists.gathered(paths, ROOT)

    def each(self, path: str) -> Iterator[str]:
        """Each path that a marked path stands for."""
        return (locate_text(each, "/") for each in self.lists.filled(path))

    def is_listed(self, name: str) -> bool:
        """Whether the call has this name from a list of files, and does not spell it or give its wildcards."""
        return not isinstance(name, Wild) and self.lists.has(name)

    def read(self, names: Iterable[str], *, existing: bool = False) -> None:
        for path in self.paths(names):
            if self.lists.mark_in(path):
                self._defer("read", path, self._as_given, os.path.isfile if existing else None)
            elif not existing or os.path.isfile(path):
                self.reads[Path(path)] = None

    def write(self, names: Iterable[str]) -> None:
        """Record files as written. For a folder, this means something in it, not all of it."""
        for path in self.paths(names):
            if self.lists.mark_in(path):
                self._defer("write", path, self._as_changed)
            else:
                self.writes[Path(self._changed(path))] = None

    def write_trees(self, names: Iterable[str]) -> None:
        for name in names:
            for path in self.paths([name]):
                if self.lists.mark_in(path):
                    self._defer("write", path, self._as_tree)
                else:
                    # With a slash at its end, a link stands for the folder that it leads to.
                    self.writes[Path(real_path(path) if name.endswith("/") and os.path.islink(path) else path)] = None

    def select(self, selection: Selection, near: Iterable[str], key: object = None) -> None:
        """Record a selection whose files start at the paths `near`. Of selections with one `key`, the last is kept."""
        self.spend(100)
        selection.near = tuple(dict.fromkeys(Path(MARK.split(path)[0]) for path in near))
        self.selections[key or selection] = selection

    def _defer(
        self,
        kind: str,
        path: str,
        touched: Callable[[str, Scope], Iterable[str]],
        confirm: Callable[[str], bool] | None = None,
    ) -> None:
        def members(scope: Scope) -> Iterator[str]:
            return (member for each in self.each(path) for member in touched(each, scope))

        tests = (confirm or bool, self.lists.tests[self.lists.mark_in(path)])
        selection = Selection(kind, members, touched == self._as_tree, lambda each: all(test(each) for test in tests))
        self.select(selection, [path], (path, touched.__name__, confirm))

    def _as_given(self, path: str, _: Scope) -> Iterable[str]:
        return self.disk.spellings(path)

    def _as_changed(self, path: str, _: Scope) -> Iterable[str]:
        return self.disk.spellings(self._changed(path))

    def _as_tree(self, path: str, scope: Scope) -> Iterator[str]:
        yield from (spellings := self.disk.spellings(path))
        if self.disk.kind(path) == FOLDER:
            yield from (held for top in spellings for held, _ in self.disk.below(top, scope.reaches))

    def _changed(self, path: str) -> str:
        kind = self.disk.kind(path)
        return os.path.join(path, "*") if kind == FOLDER or (kind == LINK and os.path.isdir(path)) else path

    def made_among(self, names: Iterable[str]) -> list[str]:
        """The paths of those named files that the line has written."""
        return [path for name in (names if self.made else ()) if (path := self._plain(name)) in self.made]

    def _plain(self, name: str) -> str:
        is_known = (self.folder or name.startswith("/")) and len(name) < _LONGEST_PATH and "\0" not in name
        return locate_text(name, str(self.folder or "/")) if is_known else ""

    def text_made(self, path: str) -> str:
        """The text that the line has written to a file, as far as that is known."""
        parts, made = list[str](), self.made.get(path)
        while made:
            made, output, _ = made
            parts.append(output() or "")
            self.spend(1 + len(parts[-1]) // 512)
        return "".join(reversed(parts))

    def listed_in(self, names: Iterable[str]) -> list[str]:
        """The lines of these files, if they are lists of existing paths. Any other line could be a secret."""

        def is_path(line: str) -> bool:
            return bool(self._plain(line)) and os.path.lexists(self._plain(line))

        def paths_in(line: str) -> list[str]:
            if is_path(line):
                return [line]
            words = items_in(line)
            paths = list(filter(is_path, words))
            return paths if 2 * len(paths) >= len(words) else []  # and not a sentence that names a file

        def as_written(path: str, line: str) -> str:
            return path if path == line or items_in(path) == [path] else shlex.quote(path)

        found: list[str] = []
        for path in filter(os.path.isfile, self.paths(names)):
            with suppress(OSError), open(path, "rb") as file:
                self.spend(_LIST_WORK)
                lines = os.fsdecode(file.read(_LIST_BYTES)).replace("\0", "\n").splitlines()
                lines = [line for line in lines if line.strip()]
                if any(map(paths_in, lines[:_LIST_SAMPLE])):
                    if file.read(1):
                        raise UncheckedError("it takes too long a list of files; split it into several calls")
                    by_line = list(map(paths_in, lines))
                    paths = [path for each in by_line for path in each]
                    written = (
                        as_written(path, line) for line, each in zip(lines, by_line, strict=True) for path in each
                    )
                    found += written if len(paths) <= _LIST_SAMPLE else self.lists.collapsed(paths)
                    found += [] if all(by_line) else [UNKNOWN]
        return found

    def filtered(self, name: str, passes: Callable[[str], bool]) -> list[str]:
        """The name if it passes, or a mark for those that do of the names that it stands for."""
        if not (mark := self.lists.mark_in(name)):
            return [name] if passes(name) else []
        start = os.path.join(self.folder or "", "")  # git and grep print no more than what follows it

        def passing() -> Iterator[str]:
            return (each for each in self.lists.filled(name) if passes(each.removeprefix(start)))

        return [self.lists.marked(passing, MARK.split(name)[0], self.lists.tests[mark])]

    def texts(self, paths: Iterable[str]) -> Iterator[str]:
        for path in (each for marked in paths for each in self.each(marked)):
            if text := self.text_made(path):
                yield text
            elif os.path.isfile(path):
                with suppress(OSError):
                    self.disk.spend(10 + os.path.getsize(path) // 32)
                    yield Path(path).read_bytes().decode("utf-8", "replace")
