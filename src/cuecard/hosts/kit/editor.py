"""The set-up of an editor: one file for its MCP servers, and one that lists its hooks with no groups."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands, gate, servers, variables
from cuecard.hosts.kit.checks import Checks, Finding
from cuecard.hosts.kit.gated import Gate, GatedHooks
from cuecard.hosts.kit.handlers import Hook, Hooks
from cuecard.hosts.kit.json_file import JsonFile, Keys, listed
from cuecard.hosts.kit.placement import Settings
from cuecard.hosts.kit.plan import Plan, read
from cuecard.system.classes import dataclass
from cuecard.system.project import Project

_WORKSPACE = "${workspaceFolder}"
_VERSION = "version"


def applications() -> Path:
    """Where desktop programs keep the user's settings."""
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(variables.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()


class FlatHooks(Hooks):
    """Hooks whose handlers stand directly in each event's list."""

    needs_version = False  # at the top of their file

    def found(self, file: JsonFile) -> Iterator[Hook]:
        for event, handlers in file.get(("hooks",), dict).items():
            for at, handler in enumerate(listed(handlers)):
                command = handler.get("command") if isinstance(handler, dict) else None
                if isinstance(command, str) and self.is_ours(command):
                    yield Hook(event, handler.get("matcher", ""), command, ("hooks", event, at), alone=False)

    def entry(self, command: str, matcher: str) -> dict[str, object]:
        return {"type": "command", "command": command, "timeout": self.timeout}


class VersionedHooks(FlatHooks):
    """Flat hooks whose file needs a version. If that came with them, it goes with the last hook."""

    needs_version = True

    def write(self, plan: Plan, file: JsonFile, events: Set[str], *, portable: bool) -> None:
        had_ours = any(self.found(file))
        if events and not _has_hooks(file):
            plan.json_trace(file.path).kept = [_VERSION] if _VERSION in file.value else []
            if _VERSION not in file.value:
                file.add((), 1, _VERSION)
        elif events and _VERSION in file.value and not plan.mentions(file.path, "cuecard"):
            plan.json_trace(file.path).kept = [_VERSION]
        self.register(file, events, portable=portable)
        is_unused = had_ours and _VERSION in file.value and not _has_hooks(file)
        if is_unused and _VERSION not in plan.json_trace(file.path).kept:
            file.remove((_VERSION,))


@dataclass(frozen=True, slots=True)
class Setup:
    title: str
    hooks: FlatHooks
    hook_files: Callable[[Path], Settings]  # by the project's top
    server_files: Callable[[Path], Settings]
    server_keys: Keys
    takes_cwd: bool = False  # in a server's entry. It may start one in any folder, so otherwise the command moves
    start_variable: str = ""  # names the workspace, if the user's hooks run in another folder

    def install(self, plan: Plan) -> None:
        root = plan.project.root
        hook_files = self.hook_files(root)

        def write_server(path: Path, portable: bool) -> None:
            words = commands.server(plan, portable=portable)
            with plan.edit_json(path, comments=True) as file:
                if self.takes_cwd:
                    servers.register(plan, file, self.server_keys, words, type="stdio", cwd=_WORKSPACE)
                else:
                    servers.register(plan, file, self.server_keys, commands.in_folder(_WORKSPACE, words), type="stdio")

        def write_hooks(path: Path, portable: bool) -> None:
            with plan.edit_json(path, comments=True) as file:
                self.hooks.write(plan, file, self.hooks.wanted(plan, path, [hook_files.for_user]), portable=portable)

        self.server_files(root).install(plan, root, write_server)
        hook_files.install(plan, root, write_hooks)
        self._gated(root).install(plan, hook_files.in_project)

    def uninstall(self, plan: Plan) -> None:
        def clear_server(path: Path) -> None:
            with plan.edit_json(path, comments=True) as file:
                servers.remove(file, self.server_keys)

        def clear_hooks(path: Path) -> None:
            with plan.edit_json(path, comments=True) as file:
                self.hooks.write(plan, file, set(), portable=False)

        root = plan.project.root
        self.hook_files(root).uninstall(plan, root, clear_hooks)
        self._gated(root).uninstall(plan, self.hook_files(root).in_project)
        self.server_files(root).uninstall(plan, root, clear_server)

    def inspect(self, project: Project, switches: Iterable[Finding] = ()) -> Iterator[Finding]:
        """The findings, with those about its `switches` if the editor is set up."""
        root = project.root
        checks, entries = Checks(self.hooks.host, self.title, root), []
        hooks, unversioned, gated = list[Hook](), [], self._gated(root)
        for path in self.server_files(root).both:
            with checks.reading(path):
                words = servers.found(JsonFile(path, read(path), comments=True), self.server_keys)
                words = [str(root) if word == _WORKSPACE else word for word in words]
                if words and commands.folder_of(words) in ("", str(root)):
                    entries.append((path, words))
        for path in self.hook_files(root).both:
            with checks.reading(path):
                file = JsonFile(path, read(path), comments=True)
                hooks += self.hooks.found(file)
                has_ours = any(self.hooks.found(file)) or any(gated.hooks.found(file))
                if self.hooks.needs_version and _VERSION not in file.value and has_ours:
                    unversioned.append(path)
        yield from checks.unreadable
        if hooks or entries or gated.serves(root):
            yield from gated.findings(checks, hooks, entries, merges_twins=False)
            for path in unversioned:
                yield Finding(False, f"{self.title} hooks", "their file has no version", f'Add "version": 1 to {path}.')
            yield from switches

    def answers(self, event: str, root: Path, files: Iterable[Path], variables: Mapping[str, str]) -> bool:
        """Whether one of these files has a hook of ours that gets every such event here, and whose command can run."""
        gated = self._gated(root)
        for path in files:
            with suppress(CuecardError):  # the editor passes over a file that it cannot read
                file = JsonFile(path, read(path), comments=True)
                if self.hooks.needs_version and _VERSION not in file.value:
                    continue
                hooks = list(self.hooks.found(file))
                if path == gated.path and gated.gate.is_due(root):
                    hooks += gated.hooks.found(file)
                if any(h.event == event and not h.matcher and commands.can_run(h.command, variables) for h in hooks):
                    return True
        return False

    def _gated(self, root: Path) -> GatedHooks:
        files = self.hook_files(root)
        name = files.in_project.relative_to(root).as_posix()
        own = Gate(self.hooks.host, self.title, gate.HERE, name, self.start_variable)
        return GatedHooks(own, self.hooks, files.for_user)


def _has_hooks(file: JsonFile) -> bool:
    return any(file.get(("hooks",), dict).values())
