"""Gemini CLI: hooks and the MCP server in one settings file."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from cuecard.hosts.kit import commands, gate, servers, variables
from cuecard.hosts.kit.checks import Checks, Finding
from cuecard.hosts.kit.gated import Gate, GatedHooks
from cuecard.hosts.kit.handlers import Hook, Hooks
from cuecard.hosts.kit.json_file import JsonFile, listed
from cuecard.hosts.kit.placement import Settings
from cuecard.hosts.kit.plan import Plan, read
from cuecard.system.project import Project

_AGENTS_OWN = "activate_skill|write_todos|update_topic|exit_plan_mode"
_TOOLS = "run_shell_command|read_file|read_many_files|grep_search|write_file|replace"
HOOKS = Hooks(
    "gemini",
    {
        "BeforeAgent": "",
        "BeforeTool": f"^({_TOOLS}|mcp_.*)$",
        "AfterTool": f"^({_TOOLS}|glob|{_AGENTS_OWN}|web_fetch|google_web_search|mcp_.*)$",
        "AfterAgent": "",
    },
    timeout=10_000,
    load=("BeforeTool", "mcp_cuecard_knowledge_load"),
    powershell=True,
)

_SERVERS = ("mcpServers",)
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}
_TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
_TRUST = "Start `gemini` here, and trust the folder."
_GATE = Gate(HOOKS.host, "Gemini CLI", gate.HERE, ".gemini/settings.json")


def user_folder() -> Path:
    return Path(variables.get("GEMINI_CLI_HOME") or Path.home()).absolute() / ".gemini"


def install(plan: Plan) -> None:
    settings = _settings(plan.project)

    def write(path: Path, portable: bool) -> None:
        before = plan.read(path)
        with plan.edit_json(path, comments=True) as file:
            HOOKS.register(file, HOOKS.wanted(plan, path, [settings.for_user]), portable=portable)
            servers.register(plan, file, _SERVERS, commands.server(plan, portable=portable))
        if plan.read(path) != before:
            plan.remark("Gemini CLI runs hooks and servers only in a folder that you have told it to trust.")

    settings.install(plan, plan.project.root, write)
    _gated(settings).install(plan, settings.in_project)


def uninstall(plan: Plan) -> None:
    def clear(path: Path) -> None:
        with plan.edit_json(path, comments=True) as file:
            servers.remove(file, _SERVERS)
            HOOKS.remove(file)

    settings = _settings(plan.project)
    settings.uninstall(plan, plan.project.root, clear)
    _gated(settings).uninstall(plan, settings.in_project)


def inspect(project: Project) -> Iterator[Finding]:
    checks = Checks(HOOKS.host, "Gemini CLI", project.root)
    own = _settings(project)
    hooks: list[Hook] = []
    switches: dict[Path, dict[str, object]] = {}
    trust: dict[str, object] = {}
    entries = []
    for path in _layers(own):
        with checks.reading(path):
            file = JsonFile(path, read(path), comments=True)
            hooks += HOOKS.found(file)
            entries.append((path, servers.found(file, _SERVERS)))
            switches[path] = file.get(("hooksConfig",), dict)
            if path != own.in_project or path == own.for_user:  # a project cannot declare itself trusted
                trust |= file.get(("security", "folderTrust"), dict)
    gated = _gated(own)
    if hooks or any(words for _, words in entries) or gated.serves(project.root):
        yield from gated.findings(checks, hooks, entries[::-1])
        yield from _switched_off(switches, {hook.command for hook in (*hooks, *gated.found())})
        rules = Path(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or user_folder() / "trustedFolders.json")
        with checks.reading(rules):
            yield from _distrust(project.root, rules, asks=trust.get("enabled") is not False)
    yield from checks.unreadable


def _settings(project: Project) -> Settings:
    return Settings(project.root / _GATE.file, user_folder() / "settings.json")


def _gated(settings: Settings) -> GatedHooks:
    return GatedHooks(_GATE, HOOKS, settings.for_user)


def _layers(own: Settings) -> list[Path]:
    """Every file of settings. A later one overrides an earlier."""
    usual = Path(_SYSTEM.get(sys.platform, "/etc/gemini-cli"), "settings.json")
    system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or usual)
    defaults = Path(os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.parent / "system-defaults.json")
    return [defaults, *reversed(own.both), system]


def _switched_off(switches: dict[Path, dict[str, object]], ours: set[str]) -> Iterator[Finding]:
    """A finding for each setting that turns our hooks off. The last `enabled` decides; `disabled` lists add up."""
    deciding = [path for path in switches if "enabled" in switches[path]][-1:]
    fixes = [f"Remove `enabled` from it in {path}." for path in deciding if switches[path]["enabled"] is False]
    for path, table in switches.items():
        if any(command in listed(table.get("disabled")) for command in ours):
            fixes.append(f"Take cuecard's command out of `disabled` in {path}.")
    yield from (Finding(False, "Gemini CLI hooks", "`hooksConfig` turns them off", fix) for fix in fixes)


def _distrust(root: Path, rules: Path, *, asks: bool) -> Iterator[Finding]:
    for name, value in (("GEMINI_RESTRICTED_MODE", "true"), (_TRUST_VARIABLE, "false")):
        if os.environ.get(name) == value:
            yield Finding(False, "Gemini CLI", f"trusts no folder while {name} is {value}", "Unset it.")
            return
    if asks and os.environ.get(_TRUST_VARIABLE) != "true" and not _is_trusted(root, rules):
        yield Finding(False, "Gemini CLI", "does not trust this folder yet", _TRUST)


def _is_trusted(root: Path, path: Path) -> bool:
    """Whether Gemini CLI trusts the folder. Of the rules that cover it, the one with the longest path decides."""
    rules = JsonFile(path, read(path), comments=True).value
    covering = [
        name
        for name, level in rules.items()
        if root.is_relative_to((Path(name).parent if level == "TRUST_PARENT" else Path(name)).resolve())
    ]
    return bool(covering) and rules[max(covering, key=len)] in ("TRUST_FOLDER", "TRUST_PARENT")
