"""What the user's settings run in every folder, as `python -S -I gate.py`.

It passes the event on to the hook only in a project that was set up, and only if Gemini CLI has not loaded that
project's hooks itself. Anywhere else it ends at once, having imported nothing of cuecard and written nothing.
"""

import os
import sys

_HOOK_COMMANDS = (b" hook gemini", b"'hook' 'gemini'")


def is_due(start: str, home: str) -> bool:
    """Whether a session that starts in this folder is served from here."""
    if _has_hooks(start) or _has_hooks(home):
        return False
    folder, below = start, ""
    while not _has_hooks(folder):
        if main := _main_checkout(folder):
            names = below.split(os.sep)
            return any(_has_hooks(os.path.join(main, *names[:depth])) for depth in range(len(names) + 1))
        above, name = os.path.split(folder)
        if not name or os.path.isdir(os.path.join(folder, ".git")):  # a submodule's is a file
            return False
        folder, below = above, os.path.join(name, below)
    return True


def _has_hooks(folder: str) -> bool:
    settings = _read(folder, ".gemini", "settings.json")
    return any(command in settings for command in _HOOK_COMMANDS)


def _main_checkout(top: str) -> str:
    """The checkout that this linked worktree stems from. Empty for any other folder."""
    link = os.fsdecode(_read(top, ".git")).removeprefix("gitdir:").strip()
    common = link and os.fsdecode(_read(top, link, "commondir")).strip()
    return common and os.path.dirname(os.path.realpath(os.path.join(top, link, common)))


def _read(*names: str) -> bytes:
    try:
        if os.path.isfile(path := os.path.join(*names)):
            with open(path, "rb") as file:
                return file.read()
    except OSError:
        pass
    return b""


if __name__ == "__main__" and is_due(os.getcwd(), os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")):
    # Run as the launcher would be. `runpy` takes longer to import than a whole hook.
    _launcher = os.path.abspath(os.path.join(__file__, "../../../launch.py"))
    sys.argv = [_launcher, "hook", "gemini"]
    exec(compile(_read(_launcher), _launcher, "exec"), {"__name__": "__main__", "__file__": _launcher})
