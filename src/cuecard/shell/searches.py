"""Searches through folders: the files that their filters name, and whether they would show a line of a guarded file.

Without that test, a guard on `.env` would stop every `grep -r` from the project's root.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path

from cuecard.shell import repository
from cuecard.shell.action import Action, locate
from cuecard.shell.disk import FILE
from cuecard.shell.globs import MAX_SPELLINGS, expand_braces, name_matches, names_match
from cuecard.shell.options import Arguments, read
from cuecard.shell.selections import EVERYWHERE, MARK, Scope, Selection, contents
from cuecard.shell.touched import ROOT, Touched
from cuecard.system import git
from cuecard.system.patterns import regex

_NO_LINES = ("-l", "-c", "-q", "--files-with-matches", "--files-without-match", "--count", "--quiet", "--name-only")
_WITHOUT_MATCH = ("-L", "--files-without-match")
_RECURSIVE = ("-r", "-R", "--recursive", "--dereference-recursive")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg", "ag", "ack")
_PLAIN_FILTER = ("-v", "-i", "-E", "-F", "-w", "-e")
_UNKNOWN_VALUE = regex(rf"\$[\w(]|{MARK.pattern}")
_ESCAPE = regex(r"\\[bBdDsSwWnt<>]?|\0")
_BASIC_OPERATOR = regex(r"\\.|[(){}|+?]", re.DOTALL)


def words_of(*patterns: str) -> str:
    """A search's patterns and globs as text to look up, without the escapes that would stick to their words."""
    return " ".join(_ESCAPE.sub(" ", " ".join(patterns)).split())


def sought(action: Action) -> str:
    """What the action's commands search the files for. One that filters another's output is no such search."""
    found = []
    for command in action.commands:
        program, words = command.program, command.words[1:]
        if program == "find":
            found += [word for test, word in pairwise(words) if test in ("-name", "-iname", "-path", "-ipath")]
        elif not command.piped and (program in _SEARCHERS or (program, *words[:1]) == ("git", "grep")):
            given = read(program, words)
            texts = [] if given.has("--files") else given.texts[1:] if program == "git" else given.texts
            found += [*(given.values("-e", "--regexp") or texts[:1]), *_globs(given), *given.values("-t", "--type")]
    return words_of(*(MARK.sub("", word) for word in found if word[:1] != "!"))


def named(filters: Iterable[str], searched: Sequence[str | Path], folder: Path) -> list[str]:
    """The paths that a search's filters name. Each comes as written, wildcards and all, to fit a pattern that it
    repeats; then with `**`, which guards take for every file that it fits.

    A name that starts with `*` picks a kind of file and names none, so it is not looked for.
    """
    globs = globs_in(text for text in filters if text[:1] != "!")
    places = [locate(str(name), folder) for name in searched if "\0" not in str(name)] or [folder]
    places = [place for place in places if not os.path.isfile(place)]
    # Ripgrep starts a filter that has a slash from its working folder.
    starts = [(start, names) for names in globs for start in places]
    starts += [(folder, names) for names in globs if len(names) > 1 and names[0] != "**"]
    paths = [start.joinpath(*(name for name in names if name != "**")) for start, names in starts]
    paths += [start.joinpath("**", *names) for start, names in starts if not names[-1].startswith("*")]
    return list(dict.fromkeys(map(str, paths)))


def globs_in(filters: Iterable[str]) -> list[list[str]]:
    """Each spelling of each filter, name by name. Braces with too many spellings stand for any file."""
    usable = (text for text in filters if text.isprintable())
    spellings = (spelling for text in usable for spelling in expand_braces(text, MAX_SPELLINGS // 50) or ["?*"])
    split = ([name for name in text.split("/") if name not in ("", ".")] for text in spellings)
    return [names for names in split if names]


def record(given: Arguments, inputs: Sequence[str], files: Touched) -> None:
    """Record as reads what a search's filters name and what it shows. `given.program` is `git` for `git grep`."""
    if (globs := _globs(given)) and files.folder:
        files.spend(len(globs_in(globs)) * (1 + len(inputs)))
        files.read(named(globs, files.paths(inputs), files.folder))
    if _shows_lines(given):
        for search in _searches(given, inputs, files):
            shown = Selection("read", search.members, confirm=search.shows, shown_by="the search")
            files.select(shown, [search.folder])


def record_files(given: Arguments, inputs: Sequence[str], files: Touched) -> None:
    """Record as reads the files that a search names. Of those that it has from a list, only the ones that it shows."""
    can_try = _can_try(given)
    files.read(name for name in inputs if not (can_try and files.is_listed(name)))
    if can_try and _shows_lines(given):
        for paths, each, fits in _among(given, list(filter(files.is_listed, inputs)), files):
            files.select(Selection("read", partial(_spelt, each, files), False, fits, shown_by="the search"), paths)


def _shows_lines(given: Arguments) -> bool:
    return not given.has(*_NO_LINES) and not (given.program != "rg" and given.has("-L"))


def _can_try(given: Arguments) -> bool:
    patterns = given.values("-e", "--regexp") or given.texts[:1]
    return given.program in _SEARCHERS and not any(map(_UNKNOWN_VALUE.search, patterns))


def _spelt(paths: Callable[[], Iterable[str]], files: Touched, _: Scope) -> Iterator[str]:
    return (spelling for path in paths() for spelling in files.disk.spellings(path))


def _among(
    given: Arguments, names: Sequence[str], files: Touched
) -> Iterator[tuple[list[str], Callable[[], Iterator[str]], Callable[[str], bool]]]:
    """The files that a search is given, list by list: as written, one by one, and a test of which have a match."""
    finder = cache(lambda: _finder(given, files) if _can_try(given) and not given.has(*_WITHOUT_MATCH) else bool)
    excluded = given.values("--exclude")

    def each(paths: Sequence[str]) -> Iterator[str]:
        every = (path for marked in paths for path in files.each(marked))
        return (path for path in every if not any(name_matches(glob, os.path.basename(path)) for glob in excluded))

    def fits(mark: str, path: str) -> bool:
        return files.lists.tests.get(mark, bool)(path) and any(map(finder(), files.texts([path])))

    for mark, group in groupby(files.paths(names), files.lists.mark_in):
        paths = list(group)
        yield paths, partial(each, paths), partial(fits, mark)


def record_stored(given: Arguments, revisions: Sequence[str], names: Sequence[str], files: Touched) -> None:
    """Record what `git grep` shows of the files as these revisions have them. An empty revision is the index."""
    finder = cache(lambda: _finder(given, files))

    def shows(text: str) -> bool:
        return (given.has("-a", "--text") or "\0" not in text) and finder()(text)

    for revision in () if given.has(*_NO_LINES, "-L") else revisions:
        repository.record_tree(revision, names, files, shows)


def listed(given: Arguments, inputs: Sequence[str], files: Touched) -> list[str]:
    """Marks for the files that `grep -l` would print, from folders and from among the files that it is given."""
    has_matches = given.has("-l", "--files-with-matches", "--name-only")
    searches = _searches(given, inputs, files) if has_matches else []
    among = _among(given, inputs, files) if has_matches or given.has(*_WITHOUT_MATCH) else ()
    marks = [files.lists.marked(each.files, ROOT, each.shows) for each in searches]
    for paths, _, fits in among:
        if files.lists.mark_in(paths[0]):  # which may be a loop's variable, so they stay in step with it
            marks += [files.lists.changed(path, str, fits) for path in paths]
        elif found := list(filter(os.path.isfile, paths)):
            marks.append(files.lists.marked(found.copy, ROOT, fits))
    return marks


def line_filter(program: str, words: Sequence[str], files: Touched) -> Callable[[str], bool] | None:
    """A test of which lines of its input a `grep` passes on. None if it does anything else, or that cannot be told."""
    given = read(program, words)
    patterns = [*given.values("-e"), *given.texts]
    is_plain = all(option.name in _PLAIN_FILTER for option in given.options)
    if not is_plain or len(given.texts) != int(not given.has("-e")) or any(map(_UNKNOWN_VALUE.search, patterns)):
        return None
    finder = _finder(replace(given, options=[option for option in given.options if option.name != "-v"]), files)
    return None if finder is bool else lambda line: finder(line) != given.has("-v")


def _globs(given: Arguments) -> list[str]:
    return given.values("--include") if given.program.endswith("grep") else given.values("-g", "--glob", "--iglob")


def _searches(given: Arguments, inputs: Sequence[str], files: Touched) -> list["_Search"]:
    if given.program.endswith("grep") and not given.has(*_RECURSIVE):
        return []
    paths = files.paths([name for name in inputs if name[:1] != ":"] or ["."])
    return [
        _Search(given, _globs(given), each, files) for each in paths if files.lists.mark_in(each) or os.path.isdir(each)
    ]


class _Search:
    def __init__(self, given: Arguments, globs: Sequence[str], folder: str, files: Touched) -> None:
        self._given, self._globs, self.folder, self._files = given, globs, folder, files
        self._finder = cache(lambda: _finder(given, files))
        self._ignored = cache(lambda top: repository.ignored(top, files.disk))
        grep, unrestricted = given.program.endswith("grep"), sum(option.name == "-u" for option in given.options)
        self._sees_ignored = grep or unrestricted > 0 or given.has("--no-ignore", "--no-ignore-vcs")
        self._sees_hidden = grep or unrestricted > 1 or given.has("--hidden", "-.") or given.program == "git"
        self._left_out: set[str] = set()
        self._tops: set[str] = set()
        texts = [*given.values("--exclude", "--exclude-dir"), *(glob[1:] for glob in globs if glob[:1] == "!")]
        texts += [text[2:] for text in given.texts if text.startswith((":!", ":^"))]
        self._excluded = [["**", *names] for names in globs_in(texts)]

    def members(self, scope: Scope) -> Iterator[str]:
        disk = self._files.disk
        for top in filter(os.path.isdir, self._files.each(self.folder)):
            if any(map(scope.reaches, tops := disk.spellings(top))):
                if not self._sees_ignored:
                    self._left_out |= {os.path.join(each, name) for each in tops for name in self._ignored(top)}
                self._tops.update(tops)
                yield from contents(top, disk, lambda path: path in self._tops or self._is_searched(path))(scope)

    def files(self) -> Iterator[str]:
        return (path for path in self.members(EVERYWHERE) if self._files.disk.kind(path) == FILE)

    def _is_searched(self, path: str) -> bool:
        names = path.split(os.sep)
        hidden = names[-1].startswith(".") and not self._sees_hidden
        return not (hidden or path in self._left_out or any(names_match(each, names) for each in self._excluded))

    def shows(self, path: str) -> bool:
        included = globs_in(glob for glob in self._globs if glob[:1] != "!")
        if included and not any(names_match(["**", *each], path.split(os.sep)) for each in included):
            return False
        if os.path.islink(path) or not self._is_searched(path):
            return False
        binary_too = self._given.has("-a", "--text")
        if not any((binary_too or "\0" not in text) and self._finder()(text) for text in self._files.texts([path])):
            return False
        return self._given.program != "git" or git.may_be_tracked(Path(path))


def _finder(given: Arguments, files: Touched) -> Callable[[str], bool]:
    """A test of whether the search shows a line of a text. With patterns that cannot be read here, any text passes."""
    import re2  # few searches pass a guarded file

    if given.has("-v", "--invert-match", "-f", "--file", "--passthru"):
        return bool
    texts = given.values("-e", "--regexp") or given.texts[:1]
    patterns = [each for text in texts for each in files.lists.filled(text)] or texts  # an empty list seeks nothing
    patterns = [line for pattern in patterns for line in pattern.split("\n")]
    if given.has("-F", "--fixed-strings") or given.program == "fgrep":
        patterns = [re2.escape(pattern) for pattern in patterns]
    elif given.program in ("grep", "zgrep", "git") and not given.has("-E", "-P", "--extended-regexp", "--perl-regexp"):
        patterns = [_BASIC_OPERATOR.sub(_extended, pattern) for pattern in patterns]
    either = "|".join(f"(?:{pattern})" for pattern in patterns).replace(r"\<", r"\b").replace(r"\>", r"\b")
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = not (given.has("-i", "--ignore-case", "-S", "--smart-case") or given.program == "ag")
    either = rf"\b(?:{either})\b" if given.has("-w", "--word-regexp") else either
    try:
        search = re2.compile(f"(?m){either}", options).search
    except (re2.error, UnicodeError):
        return bool
    return lambda text: bool(text and search(text))


def _extended(operator: re.Match[str]) -> str:
    """Turn an operator of a basic regular expression into its extended form, which is escaped the other way round."""
    text = operator[0]
    return text if text[-1] not in "(){}|+?" else text[1] if len(text) == 2 else f"\\{text}"
