"""OpenCode 1 and 2: a copy of one plugin, in a folder that both load with no entry in their settings."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from cuecard.delivery.local import options
from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands, exclusion, gate, placement
from cuecard.hosts.kit.checks import Checks, Finding, is_on
from cuecard.hosts.kit.gated import Gate
from cuecard.hosts.kit.plan import Plan, inside, read
from cuecard.hosts.opencode.settings import OpenCodeConfig, user_folder, usual_folder
from cuecard.system import git, places
from cuecard.system.files import is_inside
from cuecard.system.project import Project

NAME = "opencode"

_SOURCE = Path(__file__).with_name("plugin")
_MAIN = "cuecard/index.js"
_PARTS = ("index.js", "relay.js", "compaction.js", "opencode1.js", "opencode2.js", "tui.js")
_FILES = {f"cuecard/{name}": name for name in _PARTS} | {"cuecard.js": "loader.js"}
_MARK = b"// Written by `cuecard init`."
_COMMANDS = re.compile(rb"^const COMMANDS = (.*?)\r?$", re.MULTILINE)
_SUBJECT = "OpenCode plugin"
_GATE = Gate(NAME, "OpenCode", gate.ABOVE, f".opencode/plugins/{_MAIN}")

Commands = dict[str, list[str]]


def install(plan: Plan) -> None:
    _install_own(plan)
    _GATE.install(plan, plan.project.root / _GATE.file, _gated_folder() / _MAIN, partial(_write_gated, plan))


def _install_own(plan: Plan) -> None:
    folder, root, portable = _folder(plan), plan.project.root, plan.form == "shared"
    if plan.form == "private" and git.is_tracked(root, folder / _MAIN):
        plan.remark(f"{folder / _MAIN} is the team's, so you get no second plugin.")
        return
    # No shell, unlike other hosts' portable form: the plugin itself copes with a command that is missing.
    launcher = ["cuecard"] if portable else commands.private()
    tools = commands.tools_of(commands.server(plan, portable=False))
    if not plan.sets_tools:
        tools = commands.tools_of(_commands(plan.read(folder / _MAIN) or b"").get("mcp", [])) or tools
    words = {"hook": [*launcher, "hook", NAME], "mcp": [*launcher, "mcp", *(("--tools", tools) if tools else ())]}
    for name in _FILES:
        path = folder / name if plan.form == "user" else inside(folder / name, root)
        _require_ours(plan, path)
        plan.write(path, _content(name, words))
        if plan.form != "user":
            (exclusion.remove if portable else exclusion.add)(plan, path, root)
    if portable:
        plan.remark(f"Commit {folder}. It runs `cuecard` from each person's PATH, and without one does nothing.")
        placement.remark_on_path(plan)


def _require_ours(plan: Plan, path: Path) -> None:
    if not (plan.read(path) or _MARK).startswith(_MARK):
        raise CuecardError(f"{path}: was not written by `cuecard init`. Rename it, or delete it.")


def _write_gated(plan: Plan, is_wanted: bool) -> None:
    """Keep a copy among the user's plugins that asks the gate when it is loaded, unless `--user` has put one there."""
    mains = {folder: plan.read(folder / _MAIN) or b"" for folder in _users_folders()}
    is_needed = is_wanted and not any(gate.has_hooks(main, NAME) and not _is_gated(main) for main in mains.values())
    if not is_needed and not _is_gated(mains[_gated_folder()]):
        return
    words = {"hook": commands.private("hook", NAME), "mcp": commands.private("mcp")}
    words["gate"] = commands.through_gate("--ask", *_GATE.arguments)
    paths = {name: _gated_folder() / name for name in _FILES}
    for path in paths.values():
        _require_ours(plan, path)
    for name, path in paths.items():
        plan.write(path, _content(name, words) if is_needed else None)
        plan.forget(path)


def uninstall(plan: Plan) -> None:
    for folder in _users_folders() if plan.form == "user" else [_folder(plan)]:
        if plan.form != "user" or not _is_gated(plan.read(folder / _MAIN)):
            _remove(plan, folder)
    _GATE.uninstall(plan, plan.project.root / _GATE.file, _gated_folder() / _MAIN, partial(_write_gated, plan))


def _remove(plan: Plan, folder: Path) -> None:
    root = plan.project.root
    paths = [folder / name for name in _FILES if plan.form == "user" or is_inside(folder / name, root)]

    def clear(_: Path) -> None:
        for path in paths:
            if (plan.read(path) or b"").startswith(_MARK):
                plan.write(path, None)
            plan.forget(path)

    # The files stay or go together, as the first that is there decides.
    if first := next((path for path in paths if plan.read(path)), None):
        placement.withdraw(plan, first, clear)
    for path in paths if plan.form != "user" else ():
        exclusion.remove(plan, path, root)


def inspect(project: Project) -> Iterator[Finding]:
    folders = {project.root / ".opencode/plugins": "", **dict.fromkeys(_users_folders(), " --user")}
    installed = {folder: flag for folder, flag in folders.items() if any((folder / n).exists() for n in _FILES)}
    if has_gate := _is_gated(read(_gated_folder() / _MAIN)):
        del installed[_gated_folder()]
        has_gate = _is_sound(_gated_folder())
    if not installed and not (has_gate and _GATE.is_due(project.root)):
        return
    for folder, flag in (installed or {_gated_folder(): ""}).items():
        yield from _plugin_findings(project, folder, flag)
    if list(installed.values()) == [""] and not has_gate:
        yield from _GATE.missing(is_private=commands.LAUNCHER.name.encode() in (read(project.root / _GATE.file) or b""))
    switches = {"OPENCODE_PURE": "keeps OpenCode 1 from loading it"}
    if list(installed.values()) == [""]:
        switches["OPENCODE_DISABLE_PROJECT_CONFIG"] = "keeps OpenCode from loading it"
    for name, effect in switches.items():
        if is_on(os.environ.get(name)):
            yield Finding(False, _SUBJECT, f"{name} {effect}", "Unset it.")
    config = OpenCodeConfig.read(project.root, usual_folder())
    for name, table in config.plugins():
        if "opencode-local-context" in name:
            fix = f"Remove it from {table.source}, and give its options to cuecard."
            yield Finding(False, _SUBJECT, "opencode-local-context gives the same local context a second time", fix)
    try:
        options.load(project.root, config.options())
    except CuecardError as error:
        yield Finding(False, f"{_SUBJECT} options", str(error), "Correct that option.")


def _plugin_findings(project: Project, folder: Path, flag: str) -> Iterator[Finding]:
    words = _commands(read(folder / _MAIN) or b"")
    hook, server = words.get("hook", []), words.get("mcp", [])
    portable = hook[:1] == ["cuecard"]
    fix = f"Run `cuecard init --host {NAME}{flag or (' --shared' if portable else '')}`."
    if not _is_current(folder):
        yield Finding(False, _SUBJECT, f"the copy in {folder} is incomplete, edited or of another version", fix)
        return
    checks = Checks(NAME + flag, "OpenCode", project.root)
    served = checks.server([(folder / _MAIN, commands.portable_server(*server[2:]) if portable else server)])
    # Only a command that `init` would write is tried, with an event that leaves nothing in the ledger.
    if served.ok and hook in (["cuecard", "hook", NAME], commands.private("hook", NAME)):
        place = {"directory": str(project.root), "user_folder": str(usual_folder())}
        if b"session" in checks.output(hook, [{"event": "before", "tool": "cuecard_knowledge_load", **place}]):
            yield Finding(True, _SUBJECT, f"installed in {folder}, and its command answers")
        else:
            yield Finding(False, _SUBJECT, "its command gives no answer", f"See {places.log_file()}.")
    yield served


def _is_current(folder: Path) -> bool:
    words = _commands(read(folder / _MAIN) or b"")
    return all((read(folder / name) or b"").replace(b"\r\n", b"\n") == _content(name, words) for name in _FILES)


def _is_sound(folder: Path) -> bool:
    words = _commands(read(folder / _MAIN) or b"")["gate"]
    return _is_current(folder) and commands.is_gated(words) and commands.can_run(shlex.join(words), os.environ)


def _is_gated(main: bytes | None) -> bool:
    return "gate" in _commands(main or b"")


def _gated_folder() -> Path:
    return usual_folder() / "plugins"


def _folder(plan: Plan) -> Path:
    return (user_folder() if plan.form == "user" else plan.project.root / ".opencode") / "plugins"


def _users_folders() -> list[Path]:
    return [folder / "plugins" for folder in dict.fromkeys((user_folder(), usual_folder()))]


def _content(name: str, words: Commands) -> bytes:
    source = (_SOURCE / _FILES[name]).read_bytes().replace(b"\r\n", b"\n")
    return _COMMANDS.sub(lambda _: f"const COMMANDS = {json.dumps(words)}".encode(), source)


def _commands(plugin: bytes) -> Commands:
    with suppress(ValueError, msgspec.DecodeError):
        return msgspec.json.decode(found[1], type=Commands) if (found := _COMMANDS.search(plugin)) else {}
    return {}
