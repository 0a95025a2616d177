"""Files that a git command would discard or show without naming them. Git lists them, only when a guard asks."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from cuecard.shell.disk import Disk, UncheckedError, locate_text
from cuecard.shell.globs import is_wild
from cuecard.shell.options import Arguments, word_set
from cuecard.shell.patches import unquoted
from cuecard.shell.selections import Narrow, Scope, Selection, contents
from cuecard.shell.touched import ROOT, Touched
from cuecard.system import git
from cuecard.system.patterns import regex

_SECONDS = 5
_MANY_NAMES = 200
_COST = 5000  # of starting git, in entries of a folder

_ALIAS, _ALIAS_WORK = regex(r"[A-Za-z][A-Za-z0-9-]{0,63}"), 500
# No alias can hide one of git's own commands, so it is not asked about the common ones.
_BUILT_IN = word_set(
    "add am apply archive bisect blame branch cat-file checkout cherry-pick clean clone commit config describe diff"
    " fetch format-patch grep init log ls-files ls-tree merge merge-base mv pull push rebase reflog remote reset"
    " restore rev-list rev-parse revert rm shortlog show stash status submodule switch tag worktree"
)

_LISTING_SECONDS, _HISTORY_SECONDS = 1, 4  # together within what a hook waits for guards
_LATEST, _UNLIMITED = 300, 10**9  # commits
_NO_PROGRAMS = ("--no-textconv", "--no-ext-diff")
_NAMES = ("-z", "--name-only", "--format=", "--no-renames", "--no-show-signature", *_NO_PROGRAMS)
_PLAINLY = ("-c", "core.quotePath=false", "-c", "log.showSignature=false", "-c", "color.ui=never")
_VALUED = "since|after|until|before|author|committer|grep|skip|diff-filter"
_TAKES_VALUE = regex(rf"-[nSG]|--(?:max-count|date|{_VALUED})")
_COUNT = regex(r"(?:-p?n?|--max-count=)([0-9]{1,8})")
_CHOOSES = regex(
    rf"(?s)-[SG].+|-[imEFg]|--(?:{_VALUED}|branches|tags|remotes)=.*|--(?:all|branches|tags|remotes|not|first-parent"
    r"|walk-reflogs|(?:no-)?merges|follow|full-diff|pickaxe-all|pickaxe-regex|all-match|invert-grep|regexp-ignore-case)"
)
_SHAPES_LIST = regex(
    r"-[rR]|-M[0-9]*|--(?:name-only|name-status|cached|staged|merge-base|root|no-commit-id|no-renames|no-merges"
    r"|relative(?:=.*)?|(?:include|only)-untracked)"
)
_ONLY_LIST = word_set("ls-files ls-tree status")  # no option makes them write or run anything


def record_discarded(given: Arguments, files: Touched) -> None:
    """Record as writes the files whose content git would discard. `given.program` is the subcommand."""
    names, source = given.texts, next(iter(given.values("-s", "--source")), "")
    if given.program == "clean":
        _select(files, lambda folder: _cleaned(given, folder, files))
    elif given.program == "restore" or (given.program == "checkout" and not given.has("-b", "-B", "--orphan")):
        if given.program == "checkout" and len(names) > 1 and not _is_path(names[0], given, files):
            source, *names = names
        if names:
            source = source or ("HEAD" if given.has("-S", "--staged") else "")
            _select(files, _for_names(names, files, partial(_changed, source=source, disk=files.disk)))
    forced = given.has("-f", "--force", "--discard-changes") and len(given.texts) < 2 and given.after_dashes is None
    if given.has("--hard") or (given.program in ("checkout", "switch") and forced):
        _select(files, lambda folder: _changed(str(git.checkout(Path(folder)) or folder), [], "HEAD", files.disk))


def record_compared(given: Arguments, files: Touched) -> None:
    """Record as reads the files whose changes `git diff` or `git show` would show."""
    is_name = (name[:1] == ":" or _is_path(name, replace(given, after_dashes=None), files) for name in given.texts)
    first = next((at for at, found in enumerate(is_name) if found), len(given.texts))
    first = first if given.after_dashes is None else given.after_dashes
    commits, names = given.texts[:first], given.texts[first:]
    if given.program == "diff" and len(commits) < 2 and ".." not in "".join(commits):
        source = "".join(commits) or ("HEAD" if given.has("--cached", "--staged") else "")
        _select(files, _for_names(names or [":/"], files, partial(_changed, source=source, disk=files.disk)), "read")
    elif not given.has("-s", "--no-patch") and not any(":" in commit or commit[:1] == "-" for commit in commits):
        options = ["-z", "--name-only", "--format=", "--no-renames", "--no-show-signature"]

        def changed(folder: str, paths: Sequence[str]) -> list[str]:
            return _from_top(folder, _listed(folder, files.disk, given.program, *options, *commits, "--", *paths))

        _select(files, _for_names(names, files, changed), "read")


def record_stashed(stash: str, flags: Sequence[str], files: Touched) -> None:
    """Record as reads the files whose changes `git stash show -p` would show."""

    def changed(folder: str) -> list[str]:
        names = ("-z", "--name-only", "--no-renames")
        return _from_top(folder, _listed(folder, files.disk, "stash", "show", *names, *flags, stash))

    if stash[:1] != "-":
        _select(files, changed, "read")


def record_tree(
    revision: str, names: Sequence[str], files: Touched, shows: Callable[[str], bool] | None = None
) -> None:
    """Record as reads a revision's files below the folder, or those whose text passes `shows`. "" is the index."""

    def held(folder: str) -> list[str]:
        command = ["ls-files"]
        if revision:  # unlike `ls-tree`, a comparison with the empty tree takes wildcards and exclusions
            empty = "".join(_listed(folder, files.disk, "hash-object", "-t", "tree", "--stdin")).strip()
            command = ["diff-tree", "-r", "--name-only", "--relative", empty, revision]
        listed = _listed(folder, files.disk, command[0], "-z", *command[1:], "--", *_filled(names, files))
        return [os.path.join(folder, name) for name in listed]

    def shown(guarded: Iterable[str]) -> Iterator[str]:
        for path in guarded:
            for folder in files.each(str(files.folder)):
                name = f"{revision}:./{Path(os.path.relpath(path, folder)).as_posix()}"
                if shows and shows("\0".join(_listed(folder, files.disk, "cat-file", "blob", name))):
                    yield path

    if revision[:1] != "-":
        _select(files, held, "read", shown if shows else iter)


def record_blob(digest: str, files: Touched) -> None:
    """If this names a file's content, record as reads the files that last came to have it, or ceased to."""

    def holders(folder: str) -> list[str]:
        if _listed(folder, files.disk, "cat-file", "-t", digest) != ["blob\n"]:
            return []
        return _from_top(folder, _listed(folder, files.disk, "log", *_NAMES, "--all", "-n1", f"--find-object={digest}"))

    _select(files, holders, "read")


def record_logged(words: Sequence[str], files: Touched) -> None:
    """Record as reads the files whose changes `git log -p` would show. `words` follow `log`.

    All of a history takes too long to list, so the latest commits are. If there are more, or git is slow, it is asked
    only about the guarded files that those could hold. So a call waits, or is refused for a slow git, only where
    there is such a file.
    """
    choices, names, count = _log_choices(words, files)

    def log(folder: str, *arguments: str, seconds: float = _SECONDS, given: str = "") -> list[str]:
        listed = _listed(folder, files.disk, "log", *_NAMES, *arguments, seconds=seconds, given=given)
        return _from_top(folder, listed)

    @cache
    def latest(folder: str) -> list[str] | None:
        with suppress(UncheckedError):
            most = f"-n{min(count, _LATEST)}"
            return log(folder, most, *choices, "--", *_filled(names, files), seconds=_LISTING_SECONDS)
        return None

    def possible(folder: str) -> list[str]:
        if latest(folder) is not None and count <= _LATEST:
            return []
        paths = _filled(names or [":/"], files)
        present = _listed(folder, files.disk, "ls-files", "-z", "--cached", "--others", "--directory", "--", *paths)
        found = [os.path.join(folder, name) for name in present if not name.endswith("/")]
        if latest(folder) is None:  # with `--sparse` every commit counts, so the walk is short
            found += log(folder, f"-n{_LATEST}", "--all", "--full-history", "--sparse", "--", *paths)
        else:
            with suppress(UncheckedError):
                revisions = (word for word in choices if word[:1] != "-" or word == "--all")
                found += log(folder, "--diff-filter=D", *revisions, "--", *paths, seconds=_LISTING_SECONDS)
        return found

    def changed(guarded: Iterable[str]) -> Iterator[str]:
        paths = sorted(set(guarded))
        for folder in files.each(str(files.folder)) if paths else ():
            top = git.checkout(Path(folder)) or folder
            inside = [Path(path).relative_to(top).as_posix() for path in paths if Path(path).is_relative_to(top)]
            given = "".join(f":(top,literal){name}\n" for name in inside)
            chosen = (word for word in choices if word not in ("--follow", "--full-diff"))
            try:
                if inside and count <= _LATEST:  # which commits those are depends on every path
                    shown = log(folder, f"-n{count}", *choices, "--", *_filled(names, files), seconds=_HISTORY_SECONDS)
                    yield from sorted({*shown} & {*paths})
                elif inside:
                    yield from log(folder, *chosen, "--stdin", seconds=_HISTORY_SECONDS, given=f"--\n{given}")
            except UncheckedError:
                raise UncheckedError(
                    f"git did not say in time whether it would show `{inside[0]}`; name the paths that you need, "
                    "or fewer commits"
                ) from None

    _select(files, lambda folder: latest(folder) or [], "read")
    _select(files, possible, "read", changed)


def _log_choices(words: Sequence[str], files: Touched) -> tuple[list[str], list[str], int]:
    """The revisions and options that choose commits, the paths, and the most commits. No other option is passed on."""
    choices, names, count, rest = list[str](), list[str](), _UNLIMITED, _choosing(words)
    for word in rest:
        if word == "--":
            names += rest
        elif word[:1] != "-":
            is_path = names or word[:1] == ":" or "*" in word or any(map(os.path.lexists, files.paths([word])))
            (names if is_path else choices).append(word)
        elif limit := _COUNT.fullmatch(word):
            count = int(limit[1])
        elif _CHOOSES.fullmatch(word):
            choices.append(word)
    return choices, names, count


def listing(command: Sequence[str], words: Sequence[str], files: Touched) -> str:
    """A mark for the lines that a git command which lists files would print now. `words` follow `command`."""
    in_many = bool(files.lists.mark_in(str(files.folder)))  # each folder has its own names, so these are absolute

    def lines() -> Iterator[str]:
        given = _filled(words, files)
        if command[0] not in _ONLY_LIST:
            given = [*_NO_PROGRAMS, "--format=", *_choosing(given)]
        for folder in files.each(str(files.folder)):
            printed = "\n".join(_listed(folder, files.disk, *_PLAINLY, *command, *given))
            start = os.path.join(folder, "") if in_many else ""
            yield from (start + unquoted(line) for line in printed.split("\n") if line)

    return files.lists.marked(lines, ROOT if in_many else "")


def _choosing(words: Iterable[str]) -> Iterator[str]:
    """The revisions, the paths and the options that choose commits or files. Any other could write or run something."""
    for word in (rest := iter(words)):
        if _TAKES_VALUE.fullmatch(word):
            word += f"{'=' if word[:2] == '--' else ''}{next(rest, '')}"
        if word == "--":
            yield from (word, *rest)
        elif word[:1] != "-" or any(each.fullmatch(word) for each in (_COUNT, _CHOOSES, _SHAPES_LIST)):
            yield word


def merge_base(words: Sequence[str], files: Touched) -> str:
    """What `git merge-base` would print. It is asked at once, since the answer becomes another command's revision."""
    files.spend(_ALIAS_WORK)
    printed = files.folder and git.output(files.folder, "merge-base", *words, seconds=_LISTING_SECONDS)
    return os.fsdecode(printed or b"").strip()


def alias(name: str, files: Touched) -> str:
    """What git's settings define this subcommand as, if anything."""
    if name in _BUILT_IN or not (files.folder and _ALIAS.fullmatch(name)):
        return ""
    files.spend(_ALIAS_WORK)
    folder = next(each for each in (files.folder, *files.folder.parents) if os.path.isdir(each))  # it may be made yet
    return os.fsdecode(git.output(folder, "config", "--get", f"alias.{name}", seconds=_LISTING_SECONDS) or b"").strip()


def ignored(folder: str, disk: Disk) -> list[str]:
    """The files and whole folders that git ignores, relative to `folder`."""
    listed = _listed(folder, disk, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [os.path.normpath(name) for name in listed]


def _is_path(name: str, given: Arguments, files: Touched) -> bool:
    if given.after_dashes is not None:
        return given.after_dashes == 0
    return bool(files.lists.mark_in(name)) or any(map(os.path.lexists, files.paths([name])))


def _from_top(folder: str, names: Iterable[str]) -> list[str]:
    top = git.checkout(Path(folder)) or folder
    return [os.path.join(top, name) for name in dict.fromkeys(names)]


def _filled(names: Sequence[str], files: Touched) -> list[str]:
    """The names that marks stand for. An empty list stays a mark, which fits no file: to git, no name means all."""
    return [each for name in names for each in list(files.lists.filled(name)) or [name]]


def _for_names(
    names: Sequence[str], files: Touched, listing: Callable[[str, Sequence[str]], list[str]]
) -> Callable[[str], list[str]]:
    """A listing of these names in a folder. Git tries each on every file, so many are picked from a whole listing."""

    def named(folder: str) -> list[str]:
        filled = _filled(names, files)
        if len(filled) <= _MANY_NAMES or any(name[:1] == ":" for name in filled):
            return listing(folder, filled)
        wanted, wild = {locate_text(name, folder) for name in filled}, list(filter(is_wild, filled))
        every = (Path(locate_text(path, folder)) for path in listing(folder, [":/"]))
        found = [str(path) for path in every if not wanted.isdisjoint(map(str, (path, *path.parents)))]
        return found + (listing(folder, wild) if wild else [])

    return named


def _select(files: Touched, listing: Callable[[str], list[str]], kind: str = "write", narrow: Narrow = iter) -> None:
    """Select the paths that `listing` gives for the working folder. A slash at the end marks a whole folder."""
    listed = cache(listing)

    def members(scope: Scope) -> Iterator[str]:
        for path in (path for folder in files.each(str(files.folder)) for path in listed(folder)):
            yield from files.disk.spellings(plain := locate_text(path, "/"))
            if path.endswith("/"):
                yield from contents(plain, files.disk)(scope)

    if files.folder:
        files.select(
            Selection(kind, members, shown_by="git" if kind == "read" else "", narrow=narrow), [str(files.folder)]
        )


def _changed(folder: str, names: Sequence[str], source: str, disk: Disk) -> list[str]:
    """Files that differ from the index, or from the commit `source`."""
    changed = _listed(folder, disk, "ls-files", "-z", "--modified", "--", *names)
    if source and not source.startswith("-"):
        changed += _listed(
            folder, disk, "diff-index", "-z", "--cached", "--name-only", "--relative", source, "--", *names
        )
    return [os.path.join(folder, name) for name in changed]


def _cleaned(given: Arguments, folder: str, files: Touched) -> list[str]:
    folders_too = given.has("-d") or bool(given.texts)
    flags = [f"--exclude={pattern}" for pattern in given.values("-e", "--exclude")]
    flags += (
        ["--ignored", "--exclude-standard"] if given.has("-X") else [] if given.has("-x") else ["--exclude-standard"]
    )
    # A folder is listed whole where nothing in it can be spared, or where it is spared whole.
    if not folders_too or given.has("-X") or not flags:
        flags.append("--directory")
    listed = _listed(folder, files.disk, "ls-files", "-z", "--others", *flags, "--", *_filled(given.texts, files))
    return [os.path.join(folder, name) for name in listed if folders_too or not name.endswith("/")]


def _listed(folder: str, disk: Disk, *arguments: str, seconds: float = _SECONDS, given: str = "") -> list[str]:
    """The names that a git command prints. Empty if git refuses, as it would then refuse the checked command too."""
    if not os.path.isdir(folder) or git.checkout(Path(folder)) is None:
        return []
    disk.spend(_COST)
    if (finished := git.run(Path(folder), arguments, given=os.fsencode(given), seconds=seconds)) is None:
        raise UncheckedError("git did not say in time which files it reaches; name the files or a smaller folder")
    return [os.fsdecode(name) for name in finished.stdout.split(b"\0") if name]
