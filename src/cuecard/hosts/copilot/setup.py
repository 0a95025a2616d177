"""Copilot CLI: hooks in a file of our own, and the MCP server in a second file."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.hosts.copilot import payload as hooked
from cuecard.hosts.copilot.payload import NAME, TITLE, Payload, user_folder
from cuecard.hosts.copilot.session import Session
from cuecard.hosts.kit import commands, gate, servers
from cuecard.hosts.kit.checks import Checks, Finding
from cuecard.hosts.kit.gated import Gate, GatedHooks
from cuecard.hosts.kit.handlers import Hook, Hooks
from cuecard.hosts.kit.json_file import JsonFile, listed
from cuecard.hosts.kit.placement import Settings, withdraw
from cuecard.hosts.kit.plan import Plan, inside, read
from cuecard.hosts.kit.startup import settings, strings
from cuecard.system import git
from cuecard.system.files import is_inside
from cuecard.system.project import Project

_EVENTS = (hooked.START, hooked.PROMPT, hooked.BEFORE, hooked.AFTER, hooked.FAILED, hooked.COMPACTING, hooked.STOP)
_SHELL = "powershell" if sys.platform == "win32" else "bash"
# Any exit status but 0 refuses a tool call, so each form ends well when cuecard is not there.
_PORTABLE_POWERSHELL = f"try {{ cuecard hook {NAME} }} catch {{}}; exit 0"
_SERVERS = ("mcpServers",)
_USERS = (*_SERVERS, servers.NAME, "env")  # of an entry in the user's file: the projects that need it there
_USER = "WANTED_BY_"
_GATE = Gate(NAME, TITLE, gate.ABOVE, ".github/hooks/cuecard.json", hooked.TOP_VARIABLE)


class _Hooks(Hooks):
    """Its handlers are in no groups, and have a command for each shell."""

    def found(self, file: JsonFile) -> Iterator[Hook]:
        for event, handlers in file.get(("hooks",), dict).items():
            for index, handler in enumerate(listed(handlers)):
                given = handler if isinstance(handler, dict) else {}
                for command in strings([given.get("bash"), given.get("powershell")])[:1]:
                    if self.is_ours(command):
                        yield Hook(event, given.get("matcher", ""), command, ("hooks", event, index), False)

    def register(self, file: JsonFile, events: Set[str], *, portable: bool) -> None:
        if events and not file.value:
            file.add((), 1, "version")
        for event in filter(events.__contains__, _EVENTS):
            command = self.command(event, portable=portable)
            shells = {"bash": command, "powershell": _PORTABLE_POWERSHELL} if portable else {_SHELL: command}
            handler = {"type": "command", **shells, "timeoutSec": self.timeout}
            file.get(("hooks", event), list)  # raises if it is no list
            if present := next((hook for hook in self.found(file) if hook.event == event), None):
                file.replace(present.keys, handler)
            else:
                file.add(("hooks", event), handler)
        self.remove(file, but_for=events)
        if not events and list(file.value) == ["version"]:
            file.remove(("version",))


HOOKS = _Hooks(
    NAME,
    dict.fromkeys(_EVENTS, ""),
    timeout=10,
    load=("PreToolUse", "cuecard-knowledge_load"),
    powershell=True,
    notice='{"type":"progress","message":"%s"}',
)


def install(plan: Plan) -> None:
    top = _top(plan.project)
    hooks = _hook_files(top)

    def write_hooks(path: Path, portable: bool) -> None:
        before = plan.read(path)
        with plan.edit_json(path, comments=True) as file:
            events = set(_EVENTS) if portable else HOOKS.wanted(plan, path, [hooks.for_user])
            HOOKS.register(file, events, portable=portable)
        if plan.read(path) != before and plan.form != "user":
            plan.remark(f"{TITLE} runs a project's hooks and servers only in a folder that you have told it to trust.")

    def write_server(path: Path, portable: bool) -> None:
        with plan.edit_json(path, comments=True) as file:
            servers.register(plan, file, _SERVERS, commands.server(plan, portable=portable))
            if path == own.for_user and commands.is_server(servers.found(file, _SERVERS)):
                name, value = _user(plan)
                if name not in file.get(_USERS, dict):
                    file.add(_USERS, value, name)

    hooks.install(plan, top, write_hooks)
    _gated(hooks).install(plan, hooks.in_project)
    own, common = _server_files(top), top / ".mcp.json"
    if plan.form == "user" or plan.read(common) is None:
        own.install(plan, top, write_server)
    elif plan.form == "shared":  # that file hides Copilot's own
        write_server(inside(common, top), True)
        _leave_users_file(plan, own.for_user)
        if plan.mentions(own.in_project, commands.LAUNCHER.name):
            own.uninstall(plan, top, partial(_clear_server, plan))
    elif not plan.mentions(common, commands.IF_INSTALLED):
        write_server(own.for_user, False)
        plan.remark(f"{common} hides a private list of servers from {TITLE}, so the server is in {own.for_user}.")


def uninstall(plan: Plan) -> None:
    def clear_hooks(path: Path) -> None:
        with plan.edit_json(path, comments=True) as file:
            HOOKS.register(file, set(), portable=False)

    top, clear_server = _top(plan.project), partial(_clear_server, plan)
    hooks = _hook_files(top)
    hooks.uninstall(plan, top, clear_hooks)
    _gated(hooks).uninstall(plan, hooks.in_project)
    _leave_users_file(plan, _server_files(top).for_user)
    if plan.form != "user":
        _server_files(top).uninstall(plan, top, clear_server)
        if top != plan.project.root and is_inside(top / ".mcp.json", top):  # at the root, it is cleared already
            withdraw(plan, top / ".mcp.json", clear_server)


def inspect(project: Project) -> Iterator[Finding]:
    checks, top = Checks(NAME, TITLE, project.root), _top(project)
    hooks: list[Hook] = []
    switches = [top / ".github/copilot/settings.local.json", top / ".github/copilot/settings.json"]
    switches.append(user_folder() / "settings.json")
    needs_trust, entries = False, []
    for path in _hook_files(top).both:
        with checks.reading(path):
            if found := list(HOOKS.found(JsonFile(path, read(path), comments=True))):
                hooks += found
                switches.append(path)
                needs_trust = needs_trust or path.is_relative_to(top / ".github")
    own, common, gated = _server_files(top), top / ".mcp.json", _gated(_hook_files(top))
    is_set_up = bool(hooks) or gated.serves(top)
    for path in (common if common.exists() else own.in_project, own.for_user) if is_set_up else ():
        with checks.reading(path):
            entries.append((path, servers.found(JsonFile(path, read(path), comments=True), _SERVERS)))
    if is_set_up:
        yield from gated.findings(checks, hooks, entries)
        for path in dict.fromkeys((*switches, gated.path)):
            if settings(path).get("disableAllHooks") is True:
                yield Finding(False, f"{TITLE} hooks", "`disableAllHooks` turns them off", f"Remove it from {path}.")
        if needs_trust and not _is_trusted(top):
            yield Finding(False, TITLE, "does not trust this folder yet", "Start `copilot` here, and trust the folder.")
    yield from checks.unreadable


def is_answered(payload: Payload, variables: Mapping[str, str]) -> bool:
    """Whether a hook of ours in Copilot's own files gets this event, and can answer it."""
    top = Path(variables.get(hooked.TOP_VARIABLE) or git.downwards(Path(payload.cwd).absolute())[0])
    files = _hook_files(top, variables)
    # The user's hooks run in any folder. That one of the project's has run shows that the folder is trusted.
    is_trusted = Path(variables.get("COPILOT_HOOK_DIR", "")) != files.for_user.parent or _is_trusted(top, variables)
    sets: list[tuple[Path, Hooks]] = [(path, HOOKS) for path in (files.both if is_trusted else [files.for_user])]
    if _GATE.is_due(top):
        sets.append((files.for_user, _gated(files).hooks))
    for path, ours in sets:
        with suppress(CuecardError):
            file = JsonFile(path, read(path), comments=True)
            hooks = [hook for hook in ours.found(file) if (hook.event, hook.matcher) == (payload.event, "")]
            is_on = file.value.get("disableAllHooks") is not True and file.value.get("version", 1) == 1
            if is_on and any(commands.can_run(hook.command, variables) for hook in hooks):
                # A session does not have the hooks that were added after it began, and its guards must hold.
                session = Session(payload.context_id.session, variables=variables)
                if payload.event != hooked.BEFORE or path.stat().st_mtime < session.began():
                    return True
    return False


def _top(project: Project) -> Path:
    return git.checkout(project.root) or project.root


def _hook_files(top: Path, variables: Mapping[str, str] = os.environ) -> Settings:
    return Settings(top / _GATE.file, user_folder(variables) / "hooks/cuecard.json")


def _gated(files: Settings) -> GatedHooks:
    return GatedHooks(_GATE, HOOKS, files.for_user)


def _server_files(top: Path) -> Settings:
    return Settings(top / ".github/mcp.json", user_folder() / "mcp-config.json")


def _clear_server(plan: Plan, path: Path) -> None:
    with plan.edit_json(path, comments=True) as file:
        servers.remove(file, _SERVERS)


def _user(plan: Plan) -> tuple[str, str]:
    """A variable's name and value that say who needs the entry in the user's file: a project, or the home folder."""
    return f"{_USER}{hashlib.sha256(os.fsencode(plan.main)).hexdigest()[:8]}", plan.main.as_posix()


def _leave_users_file(plan: Plan, path: Path) -> None:
    """Take the server out of the user's file, unless another project still needs it there."""
    if plan.mentions(path, servers.NAME) and (plan.form == "user" or plan.mentions(path, _USER)):
        with plan.edit_json(path, comments=True) as file:
            if commands.is_server(servers.found(file, _SERVERS)):
                users = {name: str(folder) for name, folder in file.get(_USERS, dict).items() if _USER in name}
                leaving = [name for name in users if name == _user(plan)[0] or not os.path.isdir(users[name])]
                if len(leaving) == len(users):
                    servers.remove(file, _SERVERS)
                else:
                    for name in leaving:
                        file.remove((*_USERS, name))
    plan.forget(path)


def _is_trusted(top: Path, variables: Mapping[str, str] = os.environ) -> bool:
    folders = strings(settings(user_folder(variables) / "config.json").get("trustedFolders"))
    return variables.get("COPILOT_ALLOW_ALL") == "true" or any(top.is_relative_to(Path(f).resolve()) for f in folders)
