"""The git commands that print a file's text, or write it out, from the history, a stash or the index."""

import os
from collections.abc import Sequence
from dataclasses import replace

from cuecard.shell import repository
from cuecard.shell.options import Arguments
from cuecard.shell.touched import Touched
from cuecard.system import git
from cuecard.system.patterns import regex

_PATCH = ("-p", "-u", "-U", "-c", "--patch", "--unified", "--patch-with-stat", "--patch-with-raw", "--cc", "--binary")
_COUNTS = ("--stat", "--shortstat", "--numstat")
_NO_TEXT = ("--name-only", "--name-status", "--quiet")
_UNTRACKED = ("-u", "--include-untracked", "--only-untracked")
_DIGEST = regex(r"[0-9a-f]{4,64}")
_COUNT = regex(r"-[0-9]+|--max-count=.*")
# `HEAD:a`, `:a`, `:2:a` and `main@{10:30}:a`, but no pathspec such as `:!a`.
_IN_REVISION = regex(r"(?s)(?!:[!^(/])(?::[0-3]|(?:[^:{]|\{[^{}]*\})*):(.+)")


def record(given: Arguments, words: Sequence[str], files: Touched) -> None:
    """Record what the subcommand `given.program` shows. `words` follow it."""
    names, first = given.texts, "".join(given.texts[:1])
    files.write(given.values("--output"))
    match given.program:
        case "log" | "whatchanged" if given.has("-L"):
            files.read(value.rpartition(":")[2] for value in given.values("-L"))
        case "log" | "whatchanged" if _has_patch(given):
            files.read(names, existing=True)
            repository.record_logged(words, files)
        case "reflog" if _has_patch(given):
            repository.record_logged(["-g", *(word for word in words if word != "show")], files)
        case "stash" if first == "list" and _has_patch(given):
            repository.record_logged(["-g", "--first-parent", "-m", "refs/stash", *words[1:]], files)
        case "stash" if first == "show":
            # Any option of `git diff` brings the patch.
            own = replace(given, options=[option for option in given.options if option.name not in _UNTRACKED])
            if own.options and _has_text(own) and not own.has("-s", "--no-patch"):
                flags = [option.name for option in given.options if option.name in _UNTRACKED]
                repository.record_stashed("".join(names[1:2]) or "stash@{0}", flags, files)
        case "diff" | "show" if _has_text(given):
            repository.record_compared(given, files)
            files.read(names, existing=True)
            _objects(names, files)
        case "diff-tree" | "diff-index" | "diff-files" if _has_patch(given):
            commits = [
                name for name in names[: given.after_dashes] if not any(map(os.path.lexists, files.paths([name])))
            ]
            is_one = given.program == "diff-tree" and len(commits) == 1
            repository.record_compared(replace(given, program="show" if is_one else "diff"), files)
        case "show":  # no option keeps it from printing a stored file
            _objects(names, files)
        case "cat-file" if not given.has("-t", "-s", "-e"):
            _objects(names, files)
        case "blame" | "annotate":
            files.read(names, existing=True)
            files.read(names[-1:])  # which an old revision may alone have
        case "format-patch":
            if logged := _formatted(given, words):
                repository.record_logged(logged, files)
        case "range-diff" if not given.has("-s", "--no-patch"):
            end = len(names) if given.after_dashes is None else given.after_dashes
            for commits in [[f"^{first}", *names[1:3]]] if end == 3 else [[name] for name in names[:end]]:
                repository.record_logged([*commits, "--", *names[end:]], files)
        case "fast-export" if not given.has("--no-data", "--anonymize"):
            repository.record_logged(words, files)
            if ".." in first and not given.has("--reference-excluded-parents"):  # its first commit comes whole
                paths = names[given.after_dashes :] if given.after_dashes is not None else []
                repository.record_tree(first.rpartition("..")[2] or "HEAD", paths, files)
        case "archive" if names and not given.has("--remote"):
            files.write(given.values("-o"))
            files.read([*names[1:], *given.values("--add-file")], existing=True)
            if not given.has("-o", "--output"):
                repository.record_tree(first, [*(names[1:] or ["."]), ":(exclude,attr:export-ignore)"], files)


def printed(given: Arguments, words: Sequence[str], files: Touched) -> str:
    """The names that a subcommand prints, as a mark, or its patch, as a header with such a mark. Else empty."""
    command = [given.program]
    match given.program:
        case _ if given.has("--help"):  # which may open a browser
            return ""
        case "merge-base":
            return repository.merge_base(words, files)
        case "ls-files" | "ls-tree":
            return repository.listing(command, words, files)
        case "status" if given.has("-s", "--short", "--porcelain"):
            return repository.listing(command, words, files)
        case "format-patch" if given.has("--stdout") and (words := _formatted(given, words)):
            command, is_patch = ["log"], True
        case "stash" if given.texts[:1] == ["show"]:
            command, words, is_patch = ["stash", "show"], words[1:], _has_patch(given)
        case "diff" | "show" if not any(map(_IN_REVISION.fullmatch, given.texts)):
            is_patch = _has_text(given) and not given.has("-s", "--no-patch")
        case "log" | "diff-tree" | "diff-index" | "diff-files":
            is_patch = _has_patch(given)
        case _:
            return ""
    if not is_patch:
        return repository.listing(command, words, files) if given.has("--name-only", "--name-status") else ""
    name = repository.listing(command, ["--name-only", "--no-renames", "-r", *words], files)
    return f"--- {name}\n+++ {name}\n" if given.has("--no-prefix") else f"diff --git a/{name} b/{name}\n"


def _has_text(given: Arguments) -> bool:
    """Whether a command that shows a patch by default is left to do so."""
    return not given.has(*_NO_TEXT) and (given.has(*_PATCH) or not given.has(*_COUNTS))


def _has_patch(given: Arguments) -> bool:
    return given.has(*_PATCH) and not given.has(*_NO_TEXT, "-s", "--no-patch")


def _objects(names: Sequence[str], files: Touched) -> None:
    """Record the files that are named by a revision and a path, or by their content's digest."""
    for name in names:
        if found := _IN_REVISION.fullmatch(name):
            top = None if found[1].startswith(("./", "../")) else files.folder and git.checkout(files.folder)
            replace(files, folder=top or files.folder).read([found[1]])
        elif _DIGEST.fullmatch(name):
            repository.record_blob(name, files)


def _formatted(given: Arguments, words: Sequence[str]) -> list[str]:
    """The words with which `git log` chooses the commits that `git format-patch` does. Empty if there are none."""
    end = len(given.texts) if given.after_dashes is None else given.after_dashes
    commits, counts = given.texts[:end], list(filter(_COUNT.fullmatch, words))
    is_range = len(commits) != 1 or any(sign in commits[0] for sign in ("..", "^!", "^-"))
    if not (is_range or counts or given.has("--root")):  # a lone revision is where the patches start from
        commits = [f"{commits[0]}.."]
    has_any = commits or counts or given.has("--root")
    return ["--no-merges", *counts, *commits, "--", *given.texts[end:]] if has_any else []
