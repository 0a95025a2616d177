"""Path patterns: globs relative to a project's root, held against a path as written and as it really is."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from cuecard.shell.action import locate
from cuecard.shell.disk import real_path
from cuecard.shell.globs import (
    IGNORES_CASE,
    MAX_EXPANSIONS,
    MAX_LENGTH,
    Names,
    expand_braces,
    is_wild,
    names_in,
    names_match,
)
from cuecard.shell.selections import Scope
from cuecard.shell.words import at_home
from cuecard.system.patterns import regex

_EXTENSION = regex(r"(?:\.[\w+-]+)+")
_BY_EXTENSION = regex(r".*\*.*\.\w+")


def fault_in(pattern: str) -> str:
    """Why a path pattern is unusable, or ""."""
    if not pattern.strip():
        return "it is empty; name a file, a folder or a glob, as in db/migrations/**"
    if len(pattern) > MAX_LENGTH:
        return f"it is longer than {MAX_LENGTH} characters; shorten it with * or **"
    if not pattern.strip().isprintable():
        return "it holds a line break or another control character; give one pattern for each list item"
    if pattern.lstrip().startswith("!"):
        return "a leading ! is not supported; in a guard or a check, list such paths under except"
    if pattern.count("{") != pattern.count("}"):
        return "its braces do not pair up; write them as in *.{ts,tsx}"
    if expand_braces(pattern) is None:
        return f"its braces are too many, or give more than {MAX_EXPANSIONS} spellings; use * or several patterns"
    return ""


def spellings(path: Path, root: Path) -> list[Path]:
    """The path as written, and where it leads if that differs."""
    written = locate(str(path), root)
    return list(dict.fromkeys([written, Path(real_path(written))]))


class PathPattern:
    """A pattern tied to a root, and to the symlinks that exist now. An unusable one matches nothing."""

    def __init__(self, pattern: str, root: Path, *, follow_last: bool = True) -> None:
        """Compile `pattern`. Without `follow_last`, one that names a symlink does not stand for its target."""
        self._globs: list[tuple[Path, Names, Names]] = []  # a folder, its names, and the globs below it
        for start, globs in _compile(pattern):
            written = Path(os.path.abspath(os.path.join(root, at_home(start))))
            real = real_path(written) if globs[:-1] or follow_last else Path(real_path(written.parent), written.name)
            folders = [written, Path(real), Path(os.path.normpath(os.path.join(real_path(root), at_home(start))))]
            if start.startswith("/") and len(written.parts) > 1 and not os.path.lexists(Path(*written.parts[:2])):
                folders += [root / start[1:], Path(real_path(root / start[1:]))]  # `/dist`, as in .gitignore
            self._globs += [(folder, names_in(folder), globs) for folder in dict.fromkeys(folders)]

    def matches(self, path: str | Path) -> bool:
        names = names_in(path)
        return any(
            names[: len(start)] == start and names_match(globs, names[len(start) :]) for _, start, globs in self._globs
        )

    @property
    def scope(self) -> Scope:
        starts = {(*start, *takewhile(lambda glob: glob != "**", globs)) for _, start, globs in self._globs}
        # Without those that lie inside another, all patterns that hold at any depth share one listing.
        return Scope(frozenset(each for each in starts if not any(each[:at] in starts for at in range(len(each)))))

    def among(self, joined: str) -> Iterator[str]:
        """The matching paths in a NUL-separated text. Only those that hold a plain part of the pattern are tried."""
        parts = (
            max((part for glob in globs for part in re.split(r"[*?]|\[.*", glob)), key=len, default="") or str(folder)
            for folder, _, globs in self._globs
        )
        for part in dict.fromkeys(parts):
            search, end = re.compile(re.escape(part), re.IGNORECASE if IGNORES_CASE else 0).search, 0
            while found := search(joined, end):
                end = joined.index("\0", found.start() + 1)
                if self.matches(path := joined[joined.rindex("\0", 0, end) + 1 : end]):
                    yield path


def matches_as_written(pattern: str, path: Path, root: Path) -> bool:
    """Whether a path matches, symlinks ignored. This is quick enough for every note's patterns on every tool call."""
    names = names_in(path)
    return any(
        names[: len(start)] == start and names_match(globs, names[len(start) :])
        for start, globs in _rooted(pattern, root)
    )


def examples(pattern: str, root: Path) -> Iterator[Path]:
    """Paths that a pattern matches: with its stars as short as can be, and with long names and deep folders."""
    for start, globs in _compile(pattern):
        for folders, letters in (("", ""), ("§/§/§/§", "§§§§")):
            names = (folders if glob == "**" else glob.replace("*", letters) or "§" for glob in globs)
            yield Path(root, at_home(start), *names)


@lru_cache(maxsize=4096)
def _rooted(pattern: str, root: Path) -> list[tuple[Names, Names]]:
    rooted = []
    for start, globs in _compile(pattern):
        starts = dict.fromkeys((at_home(start), start.removeprefix("/")))  # `/dist`, as in .gitignore
        rooted += [(names_in(os.path.abspath(os.path.join(root, each))), globs) for each in starts]
    return rooted


@lru_cache(maxsize=4096)
def _compile(pattern: str) -> list[tuple[str, Names]]:
    """Each spelling as its leading plain names, and the globs that follow."""
    if fault_in(pattern):
        return []
    compiled = []
    for spelling in expand_braces(pattern.strip()) or []:
        text = re.sub(r"\\(.)", lambda match: f"[{match[1]}]" if is_wild(match[1]) else match[1], spelling)
        names = [name for name in text.split("/") if name not in ("", ".")]
        # `*.js` means files; anything else may be a folder, and covers what is below it.
        below = [] if names and _BY_EXTENSION.fullmatch(names[-1]) and not text.endswith("/") else ["**"]
        forms = [names]
        if names and "/" not in text.rstrip("/") and text not in ("~", "~/", ".."):
            forms = [["**", *names], names]  # the second finds the target of a symlink at the root
        for form in forms:
            plain = list(takewhile(lambda name: not is_wild(name), form))
            compiled.append(
                (("/" if text.startswith("/") else "") + "/".join(plain), _folded([*form[len(plain) :], *below]))
            )
        if _EXTENSION.fullmatch(text):
            compiled.append(("", _folded(["**", f"*{text}"])))
    return compiled


def _folded(globs: list[str]) -> Names:
    return tuple(glob.lower() if IGNORES_CASE else glob for glob in globs)
