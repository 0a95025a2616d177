"""What the user's settings run in every folder, as `python -S -I gate.py HOST LOOKUP FILES [VARIABLE]`.

It passes the event on to the hook only in a project that was set up, and only if the host has not loaded that
project's FILES of hooks itself. Anywhere else it ends at once, having imported nothing of cuecard and written nothing.
FILES are parted by commas, and VARIABLE names the folder in which the session began. With `--ask` before HOST, it only
prints `true` or `false`.
"""

import os
import sys

# Where a host looks for a project's hooks.
HERE = "here"  # in the folder in which it starts
HERE_OR_MAIN = "here-or-main"  # there, and for the first of the files, at the top of the main checkout
ABOVE = "above"  # there, and up to the top of the checkout
IN_MAIN = "main"  # likewise, but it reads the main checkout's file, and only where the file's folder exists

PASSED = "THROUGH_CUECARD_GATE"  # set for the hook


def is_due(start: str, host: str, lookup: str, files: str) -> bool:
    """Whether a session that starts in this folder is served from here."""
    names = files.split(",")

    def is_set_up(folders: list[str], names: list[str] = names) -> bool:
        return any(has_hooks(_read(folder, name), host) for folder in folders for name in names)

    def twins(top: str) -> list[str]:
        return [os.path.join(top, os.path.relpath(folder, folders[-1])) for folder in folders]

    if lookup in (HERE, HERE_OR_MAIN) and is_set_up([start]):
        return False
    folders = _up_to_top(start)
    main, *linked = _checkouts(folders[-1])
    if lookup == HERE_OR_MAIN and is_own_checkout(main) and is_set_up([main], names[:1]):
        return False
    if lookup == ABOVE and is_set_up(folders):
        return False
    if lookup == IN_MAIN:
        for folder, twin in zip(folders, twins(main), strict=True):
            if os.path.isdir(os.path.join(folder, os.path.dirname(names[0]))) and is_set_up([twin]):
                return False
    if any(is_set_up(twins(top)) for top in dict.fromkeys((folders[-1], main, *linked))):
        return True
    own, common = _git_folders(folders[-1])
    is_submodule = own == common and os.path.isfile(os.path.join(folders[-1], ".git"))
    return is_submodule and is_due(os.path.dirname(folders[-1]), host, "", files)


def is_own_checkout(main: str) -> bool:
    """Whether Claude Code reads this checkout's private settings from its subfolders and worktrees too."""
    if sys.platform == "win32" or main == os.path.realpath(os.path.expanduser("~")):
        return False
    paths = [path for name in ("", ".git", ".claude") if os.path.exists(path := os.path.join(main, name))]
    return os.path.join(main, ".git") in paths and all(os.lstat(path).st_uid == os.geteuid() for path in paths)


def has_hooks(settings: bytes, host: str) -> bool:
    """Whether a file runs our hook for the host, in whichever shell's or language's quotes."""
    return f" hook {host}".encode() in settings.translate(None, b"\"',\0")


def _up_to_top(folder: str) -> list[str]:
    above = os.path.dirname(folder)
    is_top = above == folder or os.path.exists(os.path.join(folder, ".git"))
    return [folder] if is_top else [folder, *_up_to_top(above)]


def _git_folders(top: str) -> tuple[str, str]:
    """A checkout's own git folder, and the one that all worktrees share."""
    own = os.path.join(top, _text(top, ".git").removeprefix("gitdir:").strip() or ".git")
    return os.path.realpath(own), os.path.realpath(os.path.join(own, _text(own, "commondir")))


def _checkouts(top: str) -> list[str]:
    """The top of the main checkout, then of every linked worktree."""
    own, common = _git_folders(top)
    listed = os.path.join(common, "worktrees")
    entries = [os.path.join(listed, name) for name in os.listdir(listed)] if os.path.isdir(listed) else []
    linked = (os.path.dirname(os.path.join(entry, link)) for entry in entries if (link := _text(entry, "gitdir")))
    return [top if own == common else os.path.dirname(common), *linked]


def _text(*names: str) -> str:
    return os.fsdecode(_read(*names)).strip()


def _read(*names: str) -> bytes:
    try:
        if os.path.isfile(path := os.path.join(*names)):
            with open(path, "rb") as file:
                return file.read()
    except OSError:
        pass
    return b""


def _run(host: str, lookup: str, files: str, variable: str = "", *, asks: bool) -> None:
    due = is_due(os.path.realpath(os.environ.get(variable) or os.getcwd()), host, lookup, files)
    if asks:
        print(str(due).lower())
    elif due:  # Run as the launcher would be. `runpy` takes longer to import than a whole hook.
        launcher = os.path.abspath(os.path.join(__file__, "../../../launch.py"))
        sys.argv, os.environ[PASSED] = [launcher, "hook", host], "1"
        exec(compile(_read(launcher), launcher, "exec"), {"__name__": "__main__", "__file__": launcher})
    else:
        sys.stdin.buffer.read()  # or a host that is still writing a large payload reports a broken hook


if __name__ == "__main__":
    _run(*(word for word in sys.argv[1:] if word != "--ask"), asks="--ask" in sys.argv)
