"""A repository at one commit: what is in it, what has gone from it, and when each file came and last changed."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cuecard.index.drift import commits, scripts
from cuecard.index.drift.commits import Commit
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

WORD = regex(r"[A-Za-z0-9_]+")


@dataclass(frozen=True, slots=True)
class Gone:
    kind: str  # file, folder, symbol or script
    name: str
    successor: str  # its name now, or nothing if it was removed
    commit: Commit
    file: str = ""  # that defined a symbol or script

    @property
    def fate(self) -> str:
        return f"renamed to {self.successor}" if self.successor else "removed"


@dataclass(frozen=True, slots=True)
class Tree:
    blobs: dict[str, str]  # by path
    folders: set[str]
    by_last_part: dict[str, list[str]]  # files and folders

    @classmethod
    def at(cls, top: Path, commit: str) -> "Tree | None":
        if (listed := git.output(top, "ls-tree", "-r", "-t", "-z", "--full-tree", commit)) is None:
            return None
        tree = cls({}, set(), {})
        for kind, blob, path in re.findall(r"\d+ (\w+) (\w+)\t([^\0]*)\0", commits.text(listed)):
            if kind == "blob":
                tree.blobs[path] = blob
            else:
                tree.folders.add(path)
            tree.by_last_part.setdefault(posixpath.basename(path), []).append(path)
        return tree

    def has(self, path: str) -> bool:
        return path in self.blobs or path in self.folders

    def has_ending(self, ending: str) -> bool:
        return any(_ends_with(path, ending) for path in self.by_last_part.get(posixpath.basename(ending), ()))


class History:
    def __init__(self, top: Path, line: Sequence[Commit], tree: Tree) -> None:
        """Replay the commits in `line`, which lists them newest first."""
        self.head, self.tree = line[0].id, tree
        self.age = {commit.id: at for at, commit in enumerate(line)}  # times tie, and can run backwards
        self.born: dict[str, Commit] = {}
        self.changed: dict[str, Commit] = {}
        self.paths: dict[str, Gone] = {}
        self.symbols: dict[str, Gone] = {}  # which may live on in another file
        self.scripts: dict[str, Gone] = {}
        for commit in reversed(line):
            self._apply(commit)
        self.paths = {path: gone for path, gone in self.paths.items() if not tree.has(path)}
        self.paths = {path: replace(gone, successor=self._path_now(path)) for path, gone in self.paths.items()}
        self.paths |= {folder.name: folder for folder in self._gone_folders()}
        self._drop_living_scripts(top)
        self._by_last_part: defaultdict[str, list[Gone]] = defaultdict(list)
        for gone in self.paths.values():
            self._by_last_part[posixpath.basename(gone.name)].append(gone)
        names = (*self._by_last_part, *self.symbols, *(script.partition(" ")[2] for script in self.scripts))
        # A text with none of these words names nothing that is gone, which is the usual case and quick to see.
        self.words = {max(WORD.findall(name.rpartition(".")[0] or name), key=len, default="") for name in names}

    def ending_in(self, ending: str) -> Gone | None:
        """The most recently lost path with this ending. None if a path that still exists has the ending too."""
        found = [
            gone for gone in self._by_last_part.get(posixpath.basename(ending), ()) if _ends_with(gone.name, ending)
        ]
        return min(found, key=self._age) if found and not self.tree.has_ending(ending) else None

    def _age(self, gone: Gone) -> int:
        return self.age[gone.commit.id]

    def _apply(self, commit: Commit) -> None:
        for path in commit.added:
            self.born[path] = self.changed[path] = commit
        for old, new in commit.files.items():
            self.paths[old] = Gone("file", old, new, commit)
            for table in (self.born, self.changed):
                if (earlier := table.pop(old, None)) and new:
                    table[new] = earlier
        self.changed |= dict.fromkeys(commit.changed, commit)
        for kind, table_of_gone, names in (
            ("symbol", self.symbols, commit.symbols),
            ("script", self.scripts, commit.scripts),
        ):
            table_of_gone |= {name: Gone(kind, name, new, commit, file) for name, (file, new) in names.items()}

    def _path_now(self, path: str) -> str:
        """Follow a path's renames to its present name. Empty if it is gone."""
        passed = set()
        while path in self.paths and path not in passed:
            passed.add(path)
            gone = self.paths[path]
            path = gone.successor or self._namesake(gone)
        return path if self.tree.has(path) else ""

    def _namesake(self, gone: Gone) -> str:
        """The only file of this name, if the same commit added it. Git misses a move that also rewrites the file."""
        alike = self.tree.by_last_part.get(posixpath.basename(gone.name), [])
        return alike[0] if len(alike) == 1 and self.born.get(alike[0]) is gone.commit else ""

    def _gone_folders(self) -> Iterator[Gone]:
        held: defaultdict[str, list[Gone]] = defaultdict(list)
        for gone in self.paths.values():
            folder = gone.name
            while (folder := posixpath.dirname(folder)) and not self.tree.has(folder):
                held[folder].append(gone)
        for folder, files in held.items():
            last = min(files, key=self._age).commit
            moves = [(gone.successor, gone.name[len(folder) :]) for gone in files if gone.commit is last]
            homes = Counter(new.removesuffix(rest) if new.endswith(rest) else "" for new, rest in moves)
            yield Gone("folder", folder, homes.most_common(1)[0][0], last)

    def _drop_living_scripts(self, top: Path) -> None:
        """Forget gone scripts that some manifest still defines, since a note seldom says which package it means."""
        families = {script.partition(" ")[0] for script in self.scripts}
        manifests = {
            path: blob for path, blob in self.tree.blobs.items() if families and scripts.family(path) in families
        }
        contents = git.blobs(top, list(manifests.values()))
        for path, blob in manifests.items():
            for script in scripts.defined(path, contents.get(blob, b"")) or ():
                self.scripts.pop(script, None)


def _ends_with(path: str, ending: str) -> bool:
    return path == ending or path.endswith(f"/{ending}")
