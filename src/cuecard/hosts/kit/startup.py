"""A file as a host loads it, and what the hosts' rules have in common."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from typing import Any, Literal

from cuecard.errors import CuecardError
from cuecard.hosts.kit.imports import Import
from cuecard.hosts.kit.json_file import JsonFile
from cuecard.notes import markdown
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.files import decode, plain_lines
from cuecard.system.patterns import regex
from cuecard.system.phrases import tokens
from cuecard.system.project import Project

LOCAL_NAME = "CLAUDE.local.md"
MAX_BYTES = 4 * 1024 * 1024  # Claude Code's limit, and so ours
_FRONTMATTER = regex(r"---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = regex(r"<!--.*?(?:-->|\Z)", re.DOTALL)

# `outside`: above the project, or reached from it by an import or a symlink. `local`: private, as CLAUDE.local.md.
Owner = Literal["managed", "user", "outside", "project", "local", "memory"]
Kind = Literal["instructions", "rule", "import", "memory"]


@dataclass(frozen=True, slots=True)
class Loaded:
    path: Path  # as the host reaches it, which may be by a symlink
    owner: Owner
    kind: Kind
    text: str  # as stored, line ends included, without a byte order mark
    sent: str  # what the model gets of it, without its imports
    imports: tuple[Import, ...] = ()
    imported_by: Path | None = None
    when: str = ""  # empty for start-up, else as in "a file in api/ is read"
    remark: str = ""
    is_cut: bool = False  # the host sends only its start

    @property
    def real(self) -> Path:
        return real(self.path)

    @property
    def tokens(self) -> int:
        return tokens(self.sent)


@dataclass(slots=True)
class Startup:
    """One host, started in one folder."""

    project: Project
    folder: Path
    files: list[Loaded] = field(default_factory=list)  # before the first prompt, in the host's order
    later: list[Loaded] = field(default_factory=list)  # nested files, and rules with `paths`
    skipped: dict[Path, str] = field(default_factory=dict)  # files that one might expect it to load, with why not
    unreadable: set[Path] = field(default_factory=set)  # those among them that are too large or cannot be opened
    as_if: Mapping[Path, bytes] = field(default_factory=dict)  # read in place of what these real files hold
    edition: str = ""  # of a host whose versions load different files. If empty, what any of them would load
    reported: frozenset[str] | None = None  # all that it has loaded since the start, by its own word and in its names
    declined: set[Path] = field(default_factory=set)  # files that the user has told this host to do without
    depends_on: set[Path] = field(default_factory=set)  # what was read, or looked for, to work this out

    @property
    def tokens(self) -> int:
        return sum(file.tokens for file in self.files)

    def add(self, file: Loaded) -> None:
        (self.later if file.when else self.files).append(file)

    def read(self, path: Path) -> str | None:
        """A file's text. None if it is no file, or is too large or unreadable, which is noted in `skipped`."""
        self.depends_on.add(path)
        try:
            if not os.path.isfile(path):
                return None
            if path.stat().st_size > MAX_BYTES:
                self.skipped[path] = f"it is over {MAX_BYTES // 2**20} MB"
                self.unreadable.add(path)
                return None
            return decode(self.as_if.get(real(path)) or path.read_bytes()).text
        except OSError as error:
            self.skipped[path] = f"it cannot be read ({error.strerror})"
            self.unreadable.add(path)
            return None

    def settings(self, path: Path) -> dict[str, Any]:
        self.depends_on.add(path)
        return settings(path)

    def add_whole(self, path: Path, owner: Owner, when: str = "", remark: str = "") -> None:
        if (text := self.read(path)) is not None:
            self.add(Loaded(path, self.owner_of(path, owner), "instructions", text, text, when=when, remark=remark))

    def owner_of(self, path: Path, claimed: Owner) -> Owner:
        """A file's real owner. What a project reaches is its own only if it lies in it, and not among git's files."""
        if claimed not in ("project", "local", "outside"):
            return claimed
        path, root = real(path), self.project.root
        if not path.is_relative_to(root) or ".git" in (part.lower() for part in path.relative_to(root).parts):
            return "outside"
        return "local" if claimed == "local" or path.name == LOCAL_NAME else "project"

    def on_reading(self, below: Path) -> str:
        return f"a file in {below.relative_to(self.folder).as_posix()}/ is read"


def as_sent(text: str) -> str:
    """A text as Claude Code sends it: without frontmatter, or comments that stand as blocks of their own."""
    text = text.replace("\r\n", "\n")
    text = text[front.end() :] if (front := _FRONTMATTER.match(text)) else text
    kept, at = [], 0
    for block in markdown.outline(text).blocks if "<!--" in text else ():
        source = text[block.start : block.end]
        if block.kind == "HtmlBlock" and source.lstrip().startswith("<!--") and "-->" in source:
            kept += [text[at : block.start], _COMMENT.sub("", source).strip()]
            at = block.end
    return "".join((*kept, text[at:])).strip()


def real(path: Path) -> Path:
    try:
        return Path(os.path.realpath(path))
    except ValueError:  # a zero byte in an import
        return path


def settings(path: Path) -> dict[str, Any]:
    """A host's JSON settings. A file that cannot be read counts as empty, since the host itself reports that."""
    with suppress(OSError, CuecardError):
        if os.path.isfile(path) and path.stat().st_size <= MAX_BYTES:
            return JsonFile(path, plain_lines(decode(path.read_bytes()).text).encode(), comments=True).value
    return {}


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]


def folders_below(top: Path, names: set[str]) -> Iterator[Path]:
    """The folders that hold one of `names`, except hidden and ignored ones, dependencies and other repositories."""
    for folder, folders, files in os.walk(top):
        present = {*folders, *files}
        if folder != str(top) and present & {".git", "pyvenv.cfg", "CACHEDIR.TAG"}:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("node_modules", "__pycache__"))
        if folder != str(top) and present & names:
            if git.checkout(top) and git.is_ignored(top, Path(folder)):
                folders.clear()
            else:
                yield Path(folder)
