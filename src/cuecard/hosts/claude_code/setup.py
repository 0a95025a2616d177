"""Claude Code: hooks and permissions in a settings file, and the MCP server in a second file."""

import codecs
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands, exclusion, gate, placement, servers, variables
from cuecard.hosts.kit.gated import Gate, GatedHooks
from cuecard.hosts.kit.handlers import Hooks
from cuecard.hosts.kit.json_file import JsonFile, Keys
from cuecard.hosts.kit.plan import Plan, inside
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.files import is_inside
from cuecard.system.project import Project

_SHELLS = "Bash|PowerShell"
_EDITS = "Edit|MultiEdit|Write|NotebookEdit"
_AGENTS_OWN = "Skill|ExitPlanMode|TodoWrite|TaskCreate|TaskUpdate"
_OUTSIDE = "WebFetch|WebSearch|mcp__.*"
_BORROWERS = "Shell|Delete|MCP:.*"  # an editor that runs these hooks translates only some names to those of its tools
HOOKS = Hooks(
    "claude-code",
    {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "SubagentStart": "",
        "PreToolUse": f"^({_SHELLS}|{_BORROWERS}|Monitor|Read|Grep|Glob|{_EDITS}|mcp__.*)$",
        "PostToolUse": f"^({_SHELLS}|{_BORROWERS}|Read|{_EDITS}|{_AGENTS_OWN}|{_OUTSIDE})$",
        "PostToolUseFailure": f"^({_SHELLS}|{_OUTSIDE})$",
        "InstructionsLoaded": "",
        "PreCompact": "",
        "PostCompact": "",
        "Stop": "",
        "SubagentStop": "",
    },
    timeout=10,
    load=("PreToolUse", "mcp__cuecard__knowledge_load"),
    grouped=True,
    comments=False,
)
SERVERS = ("mcpServers",)

_PRIVATE, _SHARED = ".claude/settings.local.json", ".claude/settings.json"
_GATE = Gate(HOOKS.host, "Claude Code", gate.HERE_OR_MAIN, f"{_PRIVATE},{_SHARED}", "CLAUDE_PROJECT_DIR")
_ALLOW = ("permissions", "allow")
_OWN_TOOLS = [f"mcp__cuecard__{tool}" for tool in servers.ALLOWED_TOOLS]
_PLUGIN_TOOLS = [f"mcp__plugin_cuecard_cuecard__{tool}" for tool in servers.ALLOWED_TOOLS]
# Claude Code expands ${NAME} in a server's command, in one pass, so this comes out as a plain "${".
_LITERAL_BRACE = "${CUECARD_DOLLAR:-$}{"


@dataclass(frozen=True, slots=True)
class Files:
    """The files in which Claude Code looks for one project's settings and servers."""

    private_root: Path
    private_settings: Path
    shared_settings: Path
    shared_servers: Path
    user_settings: Path
    state: Path  # Claude Code's own file, which holds each project's private servers
    state_keys: Keys
    reaches_everywhere: bool  # Claude Code finds the private settings from every folder of every worktree

    @classmethod
    def of(cls, project: Project) -> "Files":
        main = git.main_checkout(project)
        is_common = gate.is_own_checkout(str(main))
        root = main if is_common else project.root
        moved = variables.get("CLAUDE_CONFIG_DIR")
        folder = user_folder()
        legacy = folder / ".config.json"
        return cls(
            root,
            root / _PRIVATE,
            project.root / _SHARED,
            project.root / ".mcp.json",
            folder / "settings.json",
            legacy if legacy.exists() else (folder if moved else Path.home()) / ".claude.json",
            _state_keys(main),
            is_common and not (main / ".gitmodules").exists(),
        )

    @property
    def settings(self) -> list[Path]:
        """The settings files, in order of precedence."""
        return list(dict.fromkeys((self.private_settings, self.shared_settings, self.user_settings)))

    @property
    def gated(self) -> GatedHooks:
        return GatedHooks(_GATE, HOOKS, self.user_settings)


def user_folder() -> Path:
    return Path(variables.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def install(plan: Plan) -> None:
    files = Files.of(plan.project)
    _install_own(plan, files)
    if plan.form == "user" or gate.has_hooks(plan.read(files.shared_settings) or b"", HOOKS.host):
        files.gated.install(plan, files.shared_settings)
    elif not files.reaches_everywhere:
        files.gated.install(plan, files.private_settings)


def _install_own(plan: Plan, files: Files) -> None:
    root = plan.project.root
    if plan.form == "shared":
        _leave_old_place(plan, files)
        _set_settings(plan, inside(files.shared_settings, root), set(HOOKS.matchers), _OWN_TOOLS)
        _set_server(plan, inside(files.shared_servers, root), SERVERS, commands.server(plan, portable=True))
        _remove_private(plan, files)
        plan.remark("Commit .claude/settings.json and .mcp.json. Claude Code asks each person once to trust them.")
        placement.remark_on_path(plan)
        return
    keys: Keys
    if plan.form == "user":
        path, others, keys = files.user_settings, [], SERVERS
    else:
        path, others, keys = files.private_settings, files.settings[1:], files.state_keys
        _leave_old_place(plan, files)
        _keep_out_of_git(plan, files)
    words = [word.replace("${", _LITERAL_BRACE) for word in commands.server(plan, portable=False)]
    check_state(files.state, plan.read(files.state))
    if has_plugin(_readable(plan, [path, *others])):
        plan.remark("Claude Code has the cuecard plugin, so you get no second set of hooks and tools.")
        if plan.sets_tools and plan.record.tools != ["core"]:
            plan.remark("The plugin serves only the core tools. For others, disable it and run `cuecard init` again.")
        _set_settings(plan, path, set(), _PLUGIN_TOOLS)
        _clear_server(plan, files.state, keys)
    else:
        _set_settings(plan, path, HOOKS.wanted(plan, path, others), _OWN_TOOLS)
        _set_server(plan, files.state, keys, words)
    if any(plan.mentions(other, commands.IF_INSTALLED) for other in others):
        placement.remark_on_path(plan)


def uninstall(plan: Plan) -> None:
    files = Files.of(plan.project)
    if plan.form == "user":
        _clear_settings(plan, files.user_settings)
        _clear_server(plan, files.state, SERVERS)
        plan.forget(files.state)
        files.gated.uninstall(plan, files.shared_settings)
        return
    _leave_old_place(plan, files)
    # The server's entry, and mostly the private settings too, are the main checkout's, and serve them all.
    if not plan.set_up_elsewhere:
        _remove_private(plan, files)
    elif files.private_root != plan.main and is_inside(files.private_settings, files.private_root):
        _clear_settings(plan, files.private_settings)
    for path in (files.private_settings, files.shared_settings):
        files.gated.uninstall(plan, path)
    if is_inside(files.shared_settings, plan.project.root):
        placement.withdraw(plan, files.shared_settings, lambda path: _clear_settings(plan, path))
    if is_inside(files.shared_servers, plan.project.root):
        placement.withdraw(plan, files.shared_servers, lambda path: _clear_server(plan, path, SERVERS))


def server(file: JsonFile, keys: Keys) -> list[str]:
    """The command line of the server with our name, as Claude Code will run it."""
    return [word.replace(_LITERAL_BRACE, "${") for word in servers.found(file, keys)]


def has_plugin(settings: Iterable[JsonFile]) -> bool:
    """Whether the cuecard plugin is enabled. The first file to name it decides."""
    for file in settings:
        if isinstance(plugins := file.value.get("enabledPlugins"), dict) and "cuecard@cuecard" in plugins:
            return plugins["cuecard@cuecard"] is True
    return False


def check_state(path: Path, data: bytes | None) -> None:
    """Refuse an empty or UTF-16 state file. Claude Code will not start with one, though it accepts such settings."""
    if data is not None and not data.strip():
        raise CuecardError(f"{path}:1: is empty, so Claude Code cannot start. Restore its backup, or delete it.")
    _check_utf8(path, data)


def _check_utf8(path: Path, data: bytes | None) -> None:
    if data and data.startswith(codecs.BOM_UTF16_LE):
        raise CuecardError(f"{path}:1: is in UTF-16, which Claude Code cannot read here. Save it as UTF-8.")


def _readable(plan: Plan, paths: list[Path]) -> list[JsonFile]:
    files = []
    for path in paths:
        with suppress(CuecardError):
            files.append(JsonFile(path, plan.read(path)))
    return files


def _set_settings(plan: Plan, path: Path, events: set[str], tools: list[str]) -> None:
    with plan.edit_json(path) as file:
        allowed = file.get(_ALLOW, list)
        is_first = not plan.is_recorded(path) and not any(HOOKS.found(file))
        HOOKS.register(file, events, portable=plan.form == "shared")
        for tool in tools:
            if tool not in allowed:
                file.add(_ALLOW, tool)
    if is_first:
        plan.trace(path).kept = [tool for tool in (*_OWN_TOOLS, *_PLUGIN_TOOLS) if tool in allowed]


def _clear_settings(plan: Plan, path: Path) -> None:
    if plan.mentions(path, servers.NAME):
        with plan.edit_json(path) as file:
            # With no sign that init was here, the permissions are the user's own.
            added = (*_OWN_TOOLS, *_PLUGIN_TOOLS) if plan.is_recorded(path) or any(HOOKS.found(file)) else ()
            for index, tool in reversed(list(enumerate(file.get(_ALLOW, list)))):
                if tool in added and tool not in plan.trace(path).kept:
                    file.remove((*_ALLOW, index))
            HOOKS.remove(file)
    plan.forget(path)


def _set_server(plan: Plan, path: Path, keys: Keys, words: list[str]) -> None:
    _check_utf8(path, plan.read(path))
    with plan.edit_json(path) as file:
        servers.register(plan, file, keys, words, type="stdio")


def _clear_server(plan: Plan, path: Path, keys: Keys) -> None:
    if plan.mentions(path, servers.NAME):
        with plan.edit_json(path) as file:
            servers.remove(file, keys)


def _remove_private(plan: Plan, files: Files) -> None:
    if is_inside(files.private_settings, files.private_root):
        _clear_settings(plan, files.private_settings)
        exclusion.remove(plan, files.private_settings, files.private_root)
    _clear_server(plan, files.state, files.state_keys)
    plan.forget(files.state)


def _leave_old_place(plan: Plan, files: Files) -> None:
    """Remove the server's entry under the project's old path, where it is still listed after a move."""
    if plan.record.root and not os.path.exists(plan.record.root):
        _clear_server(plan, files.state, _state_keys(Path(plan.record.root)))


def _keep_out_of_git(plan: Plan, files: Files) -> None:
    path = inside(files.private_settings, files.private_root).resolve()
    if git.is_tracked(files.private_root, path):
        raise CuecardError(
            f"{path}: is tracked by git, so this machine's paths do not belong in it. "
            "Run `cuecard init --shared`, or untrack it with `git rm --cached`."
        )
    exclusion.add(plan, path, files.private_root)


def _state_keys(main: Path) -> Keys:
    return ("projects", main.as_posix(), "mcpServers")
