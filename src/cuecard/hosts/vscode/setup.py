"""VS Code's files of hooks and MCP servers, and the settings that turn hooks off."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cuecard.hosts.kit import gate, startup
from cuecard.hosts.kit.checks import Finding
from cuecard.hosts.kit.editor import FlatHooks, Setup, applications
from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.placement import Settings
from cuecard.hosts.kit.plan import read
from cuecard.system.project import Project

_EVENTS = ("SessionStart", "UserPromptSubmit", "SubagentStart", "PreToolUse", "PostToolUse", "PreCompact", "Stop")
_IN_PROJECT, _FOR_USER, _FILE = ".github/hooks", "~/.copilot/hooks", "cuecard-vscode.json"
_USES_HOOKS, _LOCATIONS = "chat.useHooks", "chat.hookFilesLocations"


def user_folder() -> Path:
    return applications() / "Code/User"


SETUP = Setup(
    "VS Code",
    FlatHooks(
        "vscode",
        dict.fromkeys(_EVENTS, ""),  # it ignores matchers
        timeout=10,
        load=("PreToolUse", "mcp_cuecard_knowledge_load"),
        powershell=True,
    ),
    lambda root: Settings(root / _IN_PROJECT / _FILE, Path(_FOR_USER, _FILE).expanduser()),
    lambda root: Settings(root / ".vscode/mcp.json", user_folder() / "mcp.json"),
    ("servers",),
    takes_cwd=True,
)


def settings(root: Path, read: Callable[[Path], dict[str, Any]] = startup.settings) -> dict[str, Any]:
    """The workspace's settings over the user's. Tables are merged."""
    users, own = read(user_folder() / "settings.json"), read(root / ".vscode/settings.json")
    return users | {key: table(users, key) | value if isinstance(value, dict) else value for key, value in own.items()}


def hook_files(root: Path) -> list[Path]:
    """Those of our files in whose folders VS Code looks for hooks."""
    files, locations = SETUP.hook_files(root), table(settings(root), _LOCATIONS)
    named = {_IN_PROJECT: files.in_project, _FOR_USER: files.for_user}
    return [path for name, path in named.items() if locations.get(name) is not False]


def inspect(project: Project) -> Iterator[Finding]:
    return SETUP.inspect(project, _switched_off(project.root))


def _switched_off(root: Path) -> Iterator[Finding]:
    files = SETUP.hook_files(root)
    present = [path for path in files.both if path.is_file() and gate.has_hooks(read(path) or b"", SETUP.hooks.host)]
    is_off = {
        _USES_HOOKS: settings(root).get(_USES_HOOKS) is False,
        _LOCATIONS: set(present or [files.for_user]).isdisjoint(hook_files(root)),
    }
    for name in filter(is_off.get, is_off):
        yield Finding(False, "VS Code hooks", f"`{name}` turns them off", "Change it in VS Code's settings.")
