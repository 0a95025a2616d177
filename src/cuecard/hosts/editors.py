"""Programs that get the MCP server and no hooks: Cursor, VS Code and Claude Desktop."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cuecard.hosts.host import Host
from cuecard.hosts.kit import commands, placement, servers
from cuecard.hosts.kit.checks import Checks, Finding
from cuecard.hosts.kit.json_file import JsonFile, Keys
from cuecard.hosts.kit.plan import Plan, read
from cuecard.system.project import Project

_WORKSPACE = "${workspaceFolder}"


def _applications() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()


@dataclass
class Editor(Host):
    """A host with no hooks. It may start a server in any folder, so the entry itself leads to the project."""

    name: str
    title: str
    programs: tuple[str, ...]
    folder: Callable[[], Path]
    file: str
    keys: Keys
    project_folder: str = ""  # none if the program knows no projects
    takes_cwd: bool = False

    def user_folder(self) -> Path:
        return self.folder()

    def install(self, plan: Plan) -> None:
        def write(path: Path, portable: bool) -> None:
            words, fields = commands.server(plan, portable=portable), {"type": "stdio"} if self.project_folder else {}
            if self.takes_cwd:
                fields["cwd"] = _WORKSPACE
            elif self.project_folder:
                words = commands.in_folder(_WORKSPACE, words)
            with plan.edit_json(path, comments=bool(self.project_folder)) as file:
                if not self.project_folder and plan.form != "user":
                    present = servers.found(file, self.keys)
                    if commands.is_server(present) and not commands.folder_of(present):
                        plan.remark(f"{self.title} keeps its entry for your own notes, and gets none for this project.")
                        return
                    words = commands.in_folder(str(plan.project.root), words)
                    plan.remark(f"{self.title} serves one project, the last one set up. Restart it.")
                servers.register(plan, file, self.keys, words, **fields)

        if self.project_folder:
            self._settings(plan.project).install(plan, plan.project.root, write)
        else:
            write(self.user_folder() / self.file, portable=False)

    def uninstall(self, plan: Plan) -> None:
        def clear(path: Path) -> None:
            with plan.edit_json(path, comments=True) as file:
                folder = commands.folder_of(servers.found(file, self.keys))
                if self.project_folder or folder == ("" if plan.form == "user" else str(plan.project.root)):
                    servers.remove(file, self.keys)

        if self.project_folder:
            self._settings(plan.project).uninstall(plan, plan.project.root, clear)
        else:
            placement.withdraw(plan, self.user_folder() / self.file, clear)

    def inspect(self, project: Project) -> Iterator[Finding]:
        checks, entries = Checks(self.name, self.title, project.root), []
        for path in self._settings(project).both if self.project_folder else [self.user_folder() / self.file]:
            with checks.reading(path):
                words = servers.found(JsonFile(path, read(path), comments=True), self.keys)
                words = [str(project.root) if word == _WORKSPACE else word for word in words]
                if words and commands.folder_of(words) in ("", str(project.root)):
                    entries.append((path, words))
        yield from checks.unreadable
        if entries:
            yield checks.server(entries)

    def _settings(self, project: Project) -> placement.Settings:
        return placement.Settings(project.root / self.project_folder / self.file, self.user_folder() / self.file)


CURSOR = Editor(
    "cursor", "Cursor", ("cursor",), lambda: Path.home() / ".cursor", "mcp.json", ("mcpServers",), ".cursor"
)
VSCODE = Editor(
    "vscode",
    "VS Code",
    ("code",),
    lambda: _applications() / "Code/User",
    "mcp.json",
    ("servers",),
    ".vscode",
    takes_cwd=True,
)
CLAUDE_DESKTOP = Editor(
    "claude-desktop",
    "Claude Desktop",
    (),
    lambda: _applications() / "Claude",
    "claude_desktop_config.json",
    ("mcpServers",),
)
