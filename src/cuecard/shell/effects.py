"""What common programs do to the files that they are given."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cuecard.shell import archives, formatters, history, options, repository, searches, words
from cuecard.shell.disk import FOLDER, locate_text
from cuecard.shell.globs import is_wild
from cuecard.shell.options import Arguments, Option
from cuecard.shell.patches import patched_names
from cuecard.shell.touched import Touched
from cuecard.system import git
from cuecard.system.patterns import regex


def record(program: str, arguments: Sequence[str], stdin: Callable[[], str], files: Touched) -> None:
    """Add to `files` what the program would read and write."""
    given = options.read(program, arguments)
    if program == "git":
        _git(_from_subcommand(arguments), stdin, files.within(*_git_folders(arguments)))
    elif program in ("apply_patch", "applypatch"):
        _write_patched(lambda: given.texts[:1] or [stdin()], None, files)
    elif program == "patch":
        _patch(given, stdin, files)
    elif program in archives.PROGRAMS:
        archives.record(program, arguments, files)
    elif program not in _NAME_ONLY:
        _EFFECTS.get(program, _unknown)(given, files)


def listed(program: str, arguments: Sequence[str], files: Touched) -> list[str]:
    """Marks for the files whose names the program would print, or whose patches."""
    given = options.read(program, arguments)
    if program == "git":
        files, rest = files.within(*_git_folders(arguments)), replace(given, operands=given.operands[1:])
        if given.scope == "git grep":
            return searches.listed(rest, _searched(rest), files)
        own = _from_subcommand(arguments)
        return [history.printed(_after_subcommand(options.read("git", own)), own[1:], files)] if files.folder else []
    return searches.listed(given, _searched(given), files) if _EFFECTS.get(program) is _search else []


def _searched(given: Arguments) -> list[str]:
    return given.texts if given.values("-e", "--regexp", "-f", "--file") else given.texts[1:]


def _unknown(given: Arguments, files: Touched) -> None:
    values = [option.value for option in given.options if option.value and not _NOT_READ.search(option.name)]
    ignored = {option.following for option in given.options if _NOT_READ.search(option.name)}
    files.read([*(text for text in given.texts if text not in ignored), *values], existing=True)
    if formatters.rewrites(given):
        formatters.record(given, files)
    outputs = (option.value or option.following or "" for option in given.options if option.name in _OUTPUTS)
    files.write(name for name in outputs if os.path.splitext(name)[1])  # not `--output json`


def _show(given: Arguments, files: Touched) -> None:
    files.read(operand.text for operand in given.operands if not (operand.doubtful and operand.text.isdigit()))


def _count(given: Arguments, files: Touched) -> None:
    """Record what `wc` reads: one named file, or wildcards. A list of files, as from `xargs`, is no read."""
    is_one = len(given.texts) == 1 and not files.is_listed(given.texts[0])
    files.read(text for text in given.texts if is_one or isinstance(text, words.Wild))
    files.read(given.values("--files0-from"))


def _inputs(given: Arguments, files: Touched) -> list[str]:
    """The operands after the pattern or script, which comes first unless an option gives it."""
    files.read(given.values("-f", "--file", "--from-file"))
    scripted = given.values("-e", "-E", "--regexp", "--expression", "-f", "--file", "--from-file")
    texts = [text for text in given.texts if text or given.program not in ("sed", "gsed")]  # BSD's `sed -i ''`
    return texts if scripted else texts[1:]


def _search(given: Arguments, files: Touched) -> None:
    if given.has("--files"):
        return
    inputs = _inputs(given, files)
    searches.record_files(given, inputs, files)
    searches.record(given, inputs, files)


def _edit(given: Arguments, files: Touched) -> None:
    inputs = _inputs(given, files)
    files.read(inputs, existing=given.program in ("jq", "yq"))  # their filters look like dot-files
    if given.has("-i", "--in-place", "--inplace"):
        files.write(inputs)


def _awk(given: Arguments, files: Touched) -> None:
    inputs = [name for name in _inputs(given, files) if not re.match(r"\w+=", name)]
    files.read(inputs)
    if "inplace" in given.values("-i"):
        files.write(inputs)


def _perl(given: Arguments, files: Touched) -> None:
    files.read(given.texts, existing=True)
    if given.has("-i"):
        files.write(_inputs(given, files))


def _write(given: Arguments, files: Touched) -> None:
    files.write(given.texts)


def _make_folder(given: Arguments, files: Touched) -> None:
    files.write(path for path in files.paths(given.texts) if not os.path.isdir(path))


def _remove(given: Arguments, files: Touched) -> None:
    recursive = given.has("-r", "-R", "--recursive") or given.program in ("rimraf", "trash")
    names = (
        [each for name in given.texts for each in words.unquoted(name)] if given.program == "rimraf" else given.texts
    )
    (files.write_trees if recursive else files.write)(names)


def _change_mode(given: Arguments, files: Touched) -> None:
    # In `chmod -x file` the mode looks like an option.
    names = given.texts if given.has("-r", "-w", "-x", "--reference") else given.texts[1:]
    (files.write_trees if given.has("-R", "--recursive") else files.write)(names)


def _copy(given: Arguments, files: Touched) -> None:
    program, names = given.program, given.texts
    if program == "install" and given.has("-d"):
        return _make_folder(given, files)
    folder = given.values("-t", "--target-directory")
    if program == "ln" and len(names) == 1:
        folder = folder or ["."]
    if not folder and len(names) < 2:
        return files.read(names)
    sources, target = (names, folder[0]) if folder else (names[:-1], names[-1])
    remote = program in ("scp", "rsync")
    sources = [name for name in sources if not (remote and ":" in name)]
    if program == "mv":
        files.write_trees(sources)
    elif program != "ln":
        files.read(sources)
    for path in [] if remote and ":" in target else files.paths([target])[-1:]:
        into = None if given.has("-T") else bool(folder) or target.endswith("/")
        for name in sources:
            contents = name == "." or name.endswith("/.") or (program == "rsync" and name.endswith("/"))
            for source in files.paths([name]) or ["*"]:
                _arrive(source, path, files, into=None if contents else into, whole=program != "ln")
        if program == "rsync" and given.has("--delete") and any(name.endswith("/") for name in sources):
            files.write_trees([path])
    return None


def _arrive(source: str, target: str, files: Touched, *, into: bool | None, whole: bool) -> None:
    """Write the copy. It lands inside the target if `into` is true, or is false and the target is a folder."""

    def copies() -> Iterator[str]:
        for pair in files.lists.filled(f"{source}\0{target}"):
            old, new = pair.split("\0")
            old, new = old.rstrip("/") or old, locate_text(new, "/")
            if into or (into is not None and os.path.isdir(new)):
                new = os.path.join(new, os.path.basename(old))
            yield new
            if whole and os.path.isdir(old):
                held = (path for path, kind in files.disk.below(old) if kind != FOLDER)
                yield from (os.path.join(new, path[len(old) :].lstrip(os.sep)) for path in held)

    files.write(files.located(copies))


def _compress(given: Arguments, files: Touched) -> None:
    files.read(given.texts, existing=True)
    if not given.has("-c", "--stdout", "-l", "--list", "-t", "--test"):
        files.write([] if given.has("-k", "--keep") else given.texts)
        unpacks = "un" in given.program or given.has("-d", "--decompress")
        files.write(os.path.splitext(name)[0] for name in given.texts if unpacks)


def _dd(given: Arguments, files: Touched) -> None:
    files.read(text[3:] for text in given.texts if text.startswith("if="))
    files.write(text[3:] for text in given.texts if text.startswith("of="))


def _with_output(given: Arguments, files: Touched) -> None:
    outputs = given.values("-o", "--output", "-O", "--output-document")
    files.write(outputs)
    uploads = [value.partition("@")[2] for value in given.values("-d", "--data", "--data-binary", "-F", "--form")]
    files.read([*given.texts, *given.values("-T", "--upload-file"), *uploads], existing=True)


def _patch(given: Arguments, stdin: Callable[[], str], files: Touched) -> None:
    files = files.within(*given.values("-d", "--directory"))
    sources = given.values("-i", "--input") or given.texts[1:2]
    files.read(sources)
    if not given.has("--dry-run"):
        if named := given.values("-o", "--output") or given.texts[:1]:
            files.write(named)
        else:
            paths = files.paths(sources)
            _write_patched(lambda: files.texts(paths) if sources else [stdin()], _strip(given), files)


def _write_patched(
    texts: Callable[[], Iterable[str]], strip: int | None, files: Touched, from_top: Touched | None = None
) -> None:
    """Record what the patches change. Git takes the names in a patch of its own `from_top` of the checkout."""

    def paths() -> Iterator[str]:
        for text in texts():
            folder = (from_top if from_top and "diff --git " in text else files).folder
            names = (name for name in patched_names(text, strip) if "\0" not in name)
            yield from (locate_text(name, str(folder)) for name in names if folder or os.path.isabs(name))

    files.write(files.located(paths))


def _strip(given: Arguments) -> int | None:
    return next((int(value) for value in given.values("-p", "--strip") if re.fullmatch(r"[0-9]{1,2}", value)), None)


def _git_folders(arguments: Sequence[str]) -> list[str]:
    return options.read("git", arguments, leading=True).values("-C", "--work-tree")


def _from_subcommand(arguments: Sequence[str]) -> list[str]:
    """The words without git's own options, whose `-c` and `-p` mean something else to a subcommand."""
    return options.read("git", arguments, leading=True).texts


def _after_subcommand(given: Arguments) -> Arguments:
    dashes = None if given.after_dashes is None else max(0, given.after_dashes - 1)
    return replace(given, program="".join(given.texts[:1]), operands=given.operands[1:], after_dashes=dashes)


def _git(arguments: Sequence[str], stdin: Callable[[], str], files: Touched) -> None:
    given = options.read("git", arguments)
    subcommand, *names = given.texts or [""]
    rest = _after_subcommand(given)
    after_dashes = None if given.after_dashes is None else given.texts[given.after_dashes :]
    if subcommand in ("rm", "mv", "clean", "add") and given.has("-n", "--dry-run"):
        return
    if subcommand == "rm" and not given.has("--cached"):
        _remove(rest, files)
    elif subcommand == "mv":
        _copy(rest, files)
    elif subcommand == "clean" or (
        subcommand == "restore" and (given.has("-W", "--worktree") or not given.has("-S", "--staged"))
    ):
        files.write(names)
        repository.record_discarded(rest, files)
    elif subcommand in ("reset", "switch"):
        repository.record_discarded(replace(rest, options=given.completed(["--hard"]).options), files)
    elif subcommand == "checkout":
        # Without `--`, a name that is no file is a branch.
        files.write(after_dashes or [path for path in files.paths(names) if os.path.lexists(path)])
        repository.record_discarded(rest, files)
    elif subcommand in ("apply", "am"):
        files.read(names)
        if given.has("--apply") or not given.has("--check", "--stat", "--numstat", "--summary", "--cached"):
            paths, within = files.paths(names), files.within(*given.values("--directory"))
            top = files.folder and git.checkout(files.folder)
            from_top = replace(files, folder=top or files.folder).within(*given.values("--directory"))
            _write_patched(lambda: files.texts(paths) if paths else [stdin()], _strip(given), within, from_top)
    elif subcommand == "grep":
        _git_grep(replace(rest, program="git"), files)
    elif subcommand == "add":
        files.read(names, existing=True)
    else:
        history.record(rest, arguments[1:], files)


def _git_grep(given: Arguments, files: Touched) -> None:
    """Git fills in wildcards itself, at any depth. For a revision that is not known, the files as they are stand in."""
    files.read(inputs := _inputs(given, files), existing=True)
    places = [name for name in inputs if any(map(os.path.lexists, files.paths([name]))) or files.lists.mark_in(name)]
    globs = [name for name in inputs if is_wild(name) and name[:1] != ":"]
    paths = given.texts[given.after_dashes :] if given.after_dashes is not None else []
    revisions = [name for name in inputs if name not in (*places, *globs, *paths) and name[:1] != ":"]
    if (revisions or given.has("--cached")) and not any("$" in name for name in revisions):
        return searches.record_stored(
            given, revisions or [""], [each for each in inputs if each not in revisions], files
        )
    if globs:
        searches.record(replace(given, options=[*given.options, *(Option("-g", each) for each in globs)]), [], files)
    if places or not (globs or any(name[:1] != ":" for name in paths if name in inputs)):
        searches.record(given, places, files)
    return None


def _own(given: Arguments, files: Touched) -> None:
    """Record what cuecard opens. To most of its commands, a path is only a name to try or a pattern to keep."""
    if _OWN_NAME_ONLY.isdisjoint(given.texts[:1]):
        _unknown(given, files)


_OWN_NAME_ONLY = options.word_set("guard context why correct new edit search recall remember")
_OUTPUTS = options.word_set("--out --output --outfile --out-file --output-file")
_NOT_READ = regex("exclude|ignore")

# These see a file's name at most, never its text.
_NAME_ONLY = options.word_set(
    ": [ [[ test echo printf ls tree stat du df cd pushd which type basename dirname realpath readlink find fd true"
    " false export unset alias read kill sleep man tr"
)
_EFFECTS: dict[str, Callable[[Arguments, Touched], None]] = {
    program: effect
    for programs, effect in {
        "cat tac nl head tail less more bat strings xxd od hexdump base64 cut diff cmp": _show,
        "wc": _count,
        "grep egrep fgrep zgrep rg ag ack": _search,
        "sed gsed jq yq": _edit,
        "awk gawk mawk": _awk,
        "perl ruby": _perl,
        "tee sponge touch truncate shred unlink rmdir": _write,
        "mkdir": _make_folder,
        "rm rimraf trash": _remove,
        "chmod chown chgrp": _change_mode,
        "cp mv ln install rsync scp": _copy,
        "dd": _dd,
        "cuecard": _own,
        "gzip gunzip bzip2 bunzip2 xz unxz": _compress,
        "sort curl wget": _with_output,
    }.items()
    for program in programs.split()
}
