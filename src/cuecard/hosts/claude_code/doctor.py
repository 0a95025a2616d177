"""Whether Claude Code, started in this project, would reach cuecard."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from cuecard.hosts.claude_code import setup
from cuecard.hosts.claude_code.setup import HOOKS, SERVERS, Files
from cuecard.hosts.kit import commands
from cuecard.hosts.kit.checks import Checks, Finding, is_on
from cuecard.hosts.kit.handlers import Hook
from cuecard.hosts.kit.json_file import JsonFile, listed
from cuecard.hosts.kit.plan import read
from cuecard.system.project import Project

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_MODES_WITHOUT_HOOKS = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")


def inspect(project: Project) -> Iterator[Finding]:
    files, checks = Files.of(project), Checks(HOOKS.host, "Claude Code", project.root)
    hooks: list[Hook] = []
    settings, managed, servers = [], [], []
    # Each list of files is in Claude Code's order of precedence.
    for path in files.settings:
        with checks.reading(path):
            file = JsonFile(path, read(path))
            file.get(("permissions", "allow"), list)
            hooks += HOOKS.found(file)
            settings.append(file)
    for path, keys in ((files.state, files.state_keys), (files.shared_servers, SERVERS), (files.state, SERVERS)):
        with checks.reading(path):
            data = read(path)
            if path == files.state:
                setup.check_state(path, data)
            if words := setup.server(JsonFile(path, data), keys):
                servers.append((path, words))
    for path in _managed_files():
        with checks.reading(path):
            managed.append(JsonFile(path, read(path)))
    if by_plugin := setup.has_plugin([*managed, *settings]):
        command = commands.hook(HOOKS.host, portable=True, grouped=HOOKS.grouped)
        hooks += [Hook(event, matcher, command, (), True) for event, matcher in HOOKS.matchers.items()]
        servers.append((Path("the plugin"), commands.portable_server()))
    yield from dict.fromkeys(checks.unreadable)
    has_server = any(path != files.shared_servers for path, _ in servers)  # other hosts read that file too
    if hooks or has_server or files.gated.serves(project.root):
        for switch, place in _switched_off(files, settings, managed, by_plugin=by_plugin):
            yield Finding(False, "Claude Code hooks", f"`{switch}` turns them off", f"Remove it from {place}.")
        is_teams = any(file.path == files.shared_settings and any(HOOKS.found(file)) for file in settings)
        is_needed = not by_plugin and (is_teams or not files.reaches_everywhere)
        yield from files.gated.findings(checks, hooks, servers, is_needed=is_needed)


def _managed_folder() -> Path:
    return Path(_MANAGED.get(sys.platform, "/etc/claude-code"))


def _managed_files() -> list[Path]:
    """The administrator's settings files, in order of precedence."""
    folder = _managed_folder()
    return [*sorted(folder.glob("managed-settings.d/*.json"), reverse=True), folder / "managed-settings.json"]


def _switched_off(
    files: Files, settings: list[JsonFile], managed: list[JsonFile], *, by_plugin: bool
) -> Iterator[tuple[str, object]]:
    """Each switch that keeps our hooks from running, and where it is set."""

    def deciding(key: str, among: list[JsonFile]) -> tuple[object, Path | None]:
        return next(((file.value[key], file.path) for file in among if key in file.value), (None, None))

    # A committed file can turn hooks off, but not on again.
    heeded = [file for file in settings if file.path != files.shared_settings or file.value.get("disableAllHooks")]
    value, path = deciding("disableAllHooks", managed + heeded)
    if value is True:
        yield "disableAllHooks", path
    value, path = deciding("allowManagedHooksOnly", managed)
    if value is True and not setup.has_plugin(managed):
        yield "allowManagedHooksOnly", path
    value, path = deciding("strictPluginOnlyCustomization", managed)
    if (value is True or "hooks" in listed(value)) and not by_plugin:
        yield "strictPluginOnlyCustomization", path
    # A project's `env` cannot choose these modes.
    tables = [(file.value.get("env"), file.path) for file in settings if file.path == files.user_settings]
    for name in _MODES_WITHOUT_HOOKS:
        yield from ((name, path) for table, path in tables if isinstance(table, dict) and is_on(table.get(name)))
    for name in (*_MODES_WITHOUT_HOOKS, "CLAUDE_CODE_RESTRICTED"):
        if is_on(os.environ.get(name)):
            yield name, "the environment"
