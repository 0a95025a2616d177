"""Programs that open a terminal or a shell, and what they run there."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from cuecard.shell import options
from cuecard.shell.options import Arguments

_ENTER = frozenset({"Enter", "C-m", "C-j", "KPEnter"})
_ENVIRONMENTS = frozenset({"poetry", "pipenv", "hatch", "pixi", "devbox"})
PROGRAMS = frozenset({"su", "sudo", "doas", "script", "tmux", "screen", "nix-shell", *_ENVIRONMENTS})


class Opened(NamedTuple):
    script: str = ""  # what it is told to run
    reads_input: bool = False  # it gives its own input to a shell
    is_waited_for: bool = False


def opened(program: str, words: Sequence[str]) -> Opened:
    given = options.read(program, words, leading=program in ("tmux", "screen"))
    if given.has("--help", "--version", "-V"):
        return Opened()
    if program == "tmux":
        return _tmux(given)
    if program == "screen":
        is_attached = not given.has("-d", "-D", "-X", "-Q", "-l", "-v", "-w") and (given.has("-r") or not given.texts)
        return Opened("" if given.has("-X", "-Q", "-r", "-l") else _line(given.texts), is_attached)
    if program in ("sudo", "doas"):
        return Opened(reads_input=given.has("-i", "-s", "--login", "--shell"))
    if program in _ENVIRONMENTS:
        return Opened(reads_input=given.texts[:1] == ["shell"])
    script = "\n".join(given.values("-c", "--command", "--run"))
    if program == "script":  # BSD's takes the command after the file
        script = script or _line(options.read(program, words, leading=True).texts[1:])
    return Opened(script, not script, is_waited_for=True)


def _tmux(own: Arguments) -> Opened:
    verb, *rest = own.texts or ["new"]
    given = options.read("tmux", rest, leading=True)
    if verb in ("send", "send-keys"):
        return Opened("".join("\n" if key in _ENTER else " " if key == "Space" else key for key in given.texts))
    if verb in ("new", "new-session", "neww", "new-window", "splitw", "split-window"):
        return Opened(_line(given.texts), verb in ("new", "new-session") and not (given.has("-d") or given.texts))
    return Opened(reads_input=verb in ("a", "at", "attach", "attach-session"))


def _line(words: Sequence[str]) -> str:
    """One word is a line of shell, and several are a command."""
    return words[0] if len(words) == 1 else shlex.join(words)
