"""The commands that a host is told to run, and how to know them again after the install has moved."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from cuecard.hosts.kit.plan import Plan
from cuecard.system.patterns import regex

LAUNCHER = Path(__file__).absolute().parents[2] / "launch.py"
GATE = "hosts/kit/gate.py"  # from the launcher's folder
IF_INSTALLED = "command -v cuecard >/dev/null 2>&1 && exec cuecard"

_POWERSHELL = regex(r"try \{ & (.*) 2>\$null(?:; if \(\$LASTEXITCODE\) \{ throw \})? \} catch \{(?: .* )?\}; exit 0")
_POWERSHELL_QUOTE = "['‘’‚‛]"
_GONE = "cuecard: Notes and guards are off. Install cuecard again, and run cuecard init."
NOTICE = '{"systemMessage":"%s"}'  # the reply that shows the user a line, in most hosts
_PORTABLE_TOOLS = regex(rf"{re.escape(IF_INSTALLED)} mcp --tools ([a-z,]+);")
_IN_FOLDER = ["sh", "-c", 'cd "$0"; exec "$@"']
# A server that just exits is reported as broken, to the user and the model. This one has no tools instead.
_NO_TOOLS = (
    """while read -r line; do case $line in *'"initialize"'*) """
    """reply='"result":{"protocolVersion":"2025-06-18","capabilities":{},"""
    """"serverInfo":{"name":"cuecard","version":"0"}}';; """
    """*) reply='"error":{"code":-32601,"message":"cuecard is not installed"}';; esac; """
    r"""printf '%s\n' "$line" | """
    r"""sed -n 's/.*"id": *\([^,}]*\).*/{"jsonrpc":"2.0","id":\1,'"$reply"'}/p'; done"""
)


def private(*arguments: str) -> list[str]:
    # The interpreter's links stay unresolved: following them would leave its virtual environment.
    return [Path(sys.executable).as_posix(), "-S", "-I", LAUNCHER.as_posix(), *arguments]


def through_gate(*arguments: str) -> list[str]:
    return [*private()[:-1], (LAUNCHER.parent / GATE).as_posix(), *arguments]


def hook(
    host: str,
    *,
    portable: bool,
    at_start: bool = False,
    powershell: bool = False,
    grouped: bool = False,
    notice: str = NOTICE,
    gate: tuple[str, ...] = (),
) -> str:
    """The shell command of a hook. A private one that runs `at_start` tells the user if the installation has gone.

    A `grouped` one is a single command, for a program that joins its own here-document or pipe to it. One with
    arguments for the `gate` runs in every project, so it is always silent.
    """
    words, tells = through_gate(*gate) if gate else private("hook", host), at_start and not gate
    if portable:
        command = f"{IF_INSTALLED} hook {host}; exit 0"
    elif sys.platform == "win32" and powershell:
        return shlex.join(words) if grouped else _in_powershell(words, notice % _GONE if tells else "")
    else:
        command = _in_sh(words, f"echo {shlex.quote(notice % _GONE)}" if tells else "true")
    return f"{{ {command}; }}" if grouped else command


def _ungrouped(command: str) -> str:
    return command[2:-3] if command.startswith("{ ") and command.endswith("; }") else command


def _in_sh(words: list[str], if_gone: str) -> str:
    # If the install is gone Python exits 2, which a host takes as an order to block the prompt.
    return f"{shlex.join(words)} 2>/dev/null || {if_gone}"


def _in_powershell(words: list[str], if_gone: str) -> str:
    quoted = (re.sub(_POWERSHELL_QUOTE, r"\g<0>\g<0>", word) for word in words)
    run = "& '" + "' '".join(quoted) + "' 2>$null"
    if not if_gone:
        return f"try {{ {run} }} catch {{}}; exit 0"
    # A double quote may not survive the way to PowerShell's command line.
    reply = "'{}'.Replace([char]126, [char]34)".format(if_gone.replace('"', "~"))
    return f"try {{ {run}; if ($LASTEXITCODE) {{ throw }} }} catch {{ {reply} }}; exit 0"


def in_shell(command: str) -> list[str]:
    """The command line with which a host runs a hook's command."""
    if _POWERSHELL.fullmatch(command):
        return ["pwsh" if shutil.which("pwsh") else "powershell", "-NoProfile", "-NonInteractive", "-Command", command]
    if sys.platform == "win32" and (git := shutil.which("git")):  # whose shell is seldom on PATH
        shells = (folder / "bin/sh.exe" for folder in Path(git).parents[1:3])
        return [str(next(filter(Path.exists, shells), "sh")), "-c", command]
    return ["sh", "-c", command]


def server(plan: Plan, *, portable: bool) -> list[str]:
    has_kb = os.environ.get("KNOWLEDGE_DIR") or (plan.project.root / ".knowledge/notes").is_dir()
    tools = plan.record.tools or (["core", "kb"] if has_kb and plan.form != "user" else ["core"])
    options = ("--tools", ",".join(tools)) if tools != ["core"] else ()
    return portable_server(*options) if portable else private("mcp", *options)


def portable_server(*options: str) -> list[str]:
    return ["sh", "-c", f"{IF_INSTALLED} {shlex.join(('mcp', *options))}; {_NO_TOOLS}"]


def with_options_of(present: list[str], words: list[str], *, but_tools: bool = False) -> list[str]:
    """A new command line for the server, with the options that the present one has, or all of them `but_tools`."""
    old, new = without_folder(present), without_folder(words)
    tools = _tools_option(new) if but_tools else _tools_option(old) or _tools_option(new)
    others = [word for at, word in enumerate(old) if at > 4 and "--tools" not in (word.partition("=")[0], old[at - 1])]
    line = [*new[:5], *tools, *others] if is_private(new) else portable_server(*tools)
    return words[: len(words) - len(new)] + line


def tools_of(words: list[str]) -> str:
    """The sets of tools that a server's command line names, as in `core,bank`. Empty if it names none."""
    words = without_folder(words)
    if portable := _PORTABLE_TOOLS.match("".join(words[2:3])):
        return portable[1]
    named = re.search(r" --tools[ =]([a-z]+(?:, ?[a-z]+)*)(?: |$)", " ".join(words))
    return named[1].replace(" ", "") if named else ""


def _tools_option(words: list[str]) -> tuple[str, ...]:
    return ("--tools", tools) if (tools := tools_of(words)) else ()


def in_folder(folder: str, words: list[str]) -> list[str]:
    return words if sys.platform == "win32" else [*_IN_FOLDER, folder, *words]


def folder_of(words: list[str]) -> str:
    return words[3] if words[:3] == _IN_FOLDER and len(words) > 3 else ""


def without_folder(words: list[str]) -> list[str]:
    return words[4:] if folder_of(words) else words


def is_on_path() -> bool:
    return shutil.which("cuecard") is not None


def can_run(command: str, variables: Mapping[str, str]) -> bool:
    """Whether the installation that a hook's command names is there, for a host that has these variables."""
    if is_private(words := split(command)) or is_gated(words):
        return os.path.isfile(words[0]) and os.path.isfile(words[3])
    return shutil.which("cuecard", path=variables.get("PATH", "")) is not None


def is_own_server(words: list[str]) -> bool:
    """Whether a server's command line starts this installation, or the one on PATH, and nothing else."""
    words = without_folder(words)
    return words[:5] == private("mcp") or words == portable_server(*_tools_option(words))


def is_own_hook(command: str, host: str, *, powershell: bool, notice: str = NOTICE) -> bool:
    private_forms = (
        hook(host, portable=False, at_start=each, powershell=powershell, notice=notice) for each in (False, True)
    )
    plain_forms = (shlex.join(private("hook", host)), f"cuecard hook {host}")
    return _ungrouped(command) in (*private_forms, hook(host, portable=True), *plain_forms)


def is_private(words: list[str], *arguments: str) -> bool:
    return (
        len(words) > 3
        and words[1:3] == ["-S", "-I"]
        and words[4:][: len(arguments)] == list(arguments)
        and PurePosixPath(words[3]).parts[-2:] == ("cuecard", "launch.py")
    )


def is_gated(words: list[str], *arguments: str) -> bool:
    is_ours = len(words) > 3 and words[1:3] == ["-S", "-I"] and words[3].endswith(f"/cuecard/{GATE}")
    return is_ours and words[4:][: len(arguments)] == list(arguments)


def is_server(words: list[str]) -> bool:
    words = without_folder(words)
    return is_private(words, "mcp") or (len(words) == 3 and words[2].startswith(f"{IF_INSTALLED} mcp"))


def is_hook(command: str, host: str) -> bool:
    """Whether a command is our hook: private, portable or plain. A user's own wrapper around it is theirs."""
    words = split(command)
    plain = words == ["cuecard", "hook", host]
    return plain or _ungrouped(command) == hook(host, portable=True) or is_private(words, "hook", host)


def split(command: str) -> list[str]:
    if quoted := _POWERSHELL.fullmatch(command):
        words = re.findall(r"'((?:[^']|'')*)'", quoted[1])
        return [re.sub(rf"({_POWERSHELL_QUOTE})\1", r"\1", word) for word in words]
    try:
        return shlex.split(_ungrouped(command))
    except ValueError:
        return []
