"""Programs that rewrite the files which they are given: formatters, and linters that are told to fix."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cuecard.shell import options, words
from cuecard.shell.options import Arguments
from cuecard.shell.paths import PathPattern
from cuecard.shell.selections import Scope, Selection
from cuecard.shell.touched import Touched

_REWRITING = ("--write", "--fix", "--in-place", "--inplace", "--autocorrect", "--autocorrect-all")
_SHORT = options.table({
    "prettier, gofmt, gofumpt, goimports, shfmt": "-w",
    "clang-format, yapf, autopep8, autoflake": "-i",
    "rubocop": "-a -A",
})  # fmt: skip
_ALWAYS = options.word_set("black isort rustfmt stylua")
_CHECKING = ("--check", "-check", "--check-only", "--diff", "--dry-run", "--stdin-filename", "--help")
_SETTING = re.compile("config|ignore|exclude|plugin|^-c$")


def rewrites(given: Arguments) -> bool:
    formats = given.program in _ALWAYS or given.texts[:1] in (["fmt"], ["format"])
    return given.has(*_REWRITING, *_SHORT.get(given.program, ())) or (formats and not given.has(*_CHECKING))


def record(given: Arguments, files: Touched) -> None:
    """Record writes of named files and globs only: which files of a folder would change is up to the settings."""
    settings = {option.following for option in given.options if _SETTING.search(option.name)}
    names = [text for text in given.texts if text not in settings]
    spared = [name[1:] for name in names if name.startswith("!")]
    # These programs fill in quoted wildcards themselves.
    globs = [each for name in names if not name.startswith("!") for each in words.unquoted(name)]
    paths = files.paths(name for glob in globs for name in files.names(glob, skipped="node_modules"))
    ignore_file = files.paths([".prettierignore"] if given.program == "prettier" else [])

    def members(_: Scope) -> Iterator[str]:
        return (spelling for path in paths for each in files.each(path) for spelling in files.disk.spellings(each))

    if spared or any(map(os.path.isfile, ignore_file)):
        folder = files.folder or Path("/")

        def is_changed(path: str) -> bool:
            if not patterns:
                lines = [line for text in files.texts(ignore_file) for line in text.splitlines()]
                patterns.extend(_patterns([*spared, *lines], folder))
            return os.path.exists(path) and next((kept for each, kept in patterns if each.matches(path)), True)

        patterns: list[tuple[PathPattern, bool]] = []
        files.select(Selection("write", members, scoped=False, confirm=is_changed), paths)
    else:
        files.write(path for path in paths if files.lists.mark_in(path) or os.path.exists(path))


def _patterns(lines: Sequence[str], folder: Path) -> list[tuple[PathPattern, bool]]:
    """The lines of an ignore file, last first, each with whether it takes files back in."""
    return [(PathPattern(line.removeprefix("!"), folder), line.startswith("!")) for line in reversed(lines)]
