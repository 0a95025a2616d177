"""Codex: hooks in `hooks.json`, and the MCP server in `config.toml`."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cuecard.hosts.codex import config_toml
from cuecard.hosts.kit import commands, gate, variables
from cuecard.hosts.kit.checks import Checks, Finding
from cuecard.hosts.kit.gated import Gate, GatedHooks
from cuecard.hosts.kit.handlers import Hook, Hooks
from cuecard.hosts.kit.json_file import JsonFile, table
from cuecard.hosts.kit.placement import Settings
from cuecard.hosts.kit.plan import Plan, read
from cuecard.system import git
from cuecard.system.project import Project


class _Hooks(Hooks):
    """Codex files an approval under the hook's place in its list, so the user's own hooks must not move."""

    def take_out(self, file: JsonFile, hook: Hook) -> None:
        ours = {each.keys[2] for each in self.found(file) if each.event == hook.event and each.alone}
        groups = file.get(("hooks", hook.event), list)
        if hook.alone and any(at not in ours for at in range(int(hook.keys[2]), len(groups))):
            file.replace(hook.keys[:3], {"hooks": []})
        else:
            super().take_out(file, hook)


# Codex skips a hook, in silence, from any change to its command, matcher or timeout until it is approved again.
HOOKS = _Hooks(
    "codex",
    {
        "SessionStart": "",
        "UserPromptSubmit": "",
        "SubagentStart": "",
        "PreToolUse": "Bash|apply_patch|mcp__.*",
        "PostToolUse": "",  # every tool, so that recording one more needs no new approval
        "PostCompact": "",
        "Stop": "",
    },
    timeout=10,
    load=("PreToolUse", "mcp__cuecard__knowledge_load"),
    powershell=True,
    comments=False,
)

_GATE = Gate(HOOKS.host, "Codex", gate.IN_MAIN, ".codex/hooks.json")
_REQUIREMENTS = "requirements.toml"
_APPROVE = "Start `codex` here, type /hooks and approve cuecard's."


def user_folder() -> Path:
    return Path(variables.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def install(plan: Plan) -> None:
    root = plan.project.root
    hooks_root = root if plan.form == "shared" else _hooks_root(plan.project)
    hooks = _settings(hooks_root, "hooks.json")

    def write_hooks(path: Path, portable: bool) -> None:
        with plan.edit_json(path) as file:
            if plan.form == "user":
                _swap(file, _gated().hooks, HOOKS)
            HOOKS.register(file, HOOKS.wanted(plan, path, [hooks.for_user]), portable=portable)

    def write_server(path: Path, portable: bool) -> None:
        config_toml.register(plan, path, commands.server(plan, portable=portable))

    hooks.install(plan, hooks_root, write_hooks)
    _gated().install(plan, hooks.in_project)
    if any(change.after and change.path in map(Path.resolve, hooks.both) for change in plan.changes):
        plan.remark(f"Codex runs no hook until you trust the folder and approve it. {_APPROVE}")
    _settings(root, "config.toml").install(plan, root, write_server)


def uninstall(plan: Plan) -> None:
    def clear_hooks(path: Path) -> None:
        with plan.edit_json(path) as file:
            if plan.form == "user" and plan.gated_projects(HOOKS.host):
                _swap(file, HOOKS, _gated().hooks)
            HOOKS.remove(file)

    root, common = plan.project.root, _hooks_root(plan.project)
    others = [] if plan.form == "user" else _also_set_up(plan)
    if others and plan.mentions(common / ".codex/hooks.json", "cuecard"):
        plan.remark(
            f"Codex's hooks stay, and still run here, since all worktrees share them and {others[0]} is set up."
        )
    for folder in dict.fromkeys(each for each in (root, common) if not (others and each == common)):
        _settings(folder, "hooks.json").uninstall(plan, folder, clear_hooks)
    _settings(root, "config.toml").uninstall(plan, root, lambda path: config_toml.remove(plan, path))
    _gated().uninstall(plan, common / _GATE.file)


def _swap(file: JsonFile, old: Hooks, new: Hooks) -> None:
    """Put one set in the other's places."""
    for hook in list(old.found(file)):
        file.replace((*hook.keys, "command"), new.command(hook.event, portable=False))


def _also_set_up(plan: Plan) -> list[Path]:
    """This project in the other worktrees where `init` was run for Codex."""
    root = plan.project.root
    if (here := git.checkout(root)) is None:
        return []
    twins = (top / root.relative_to(here) for top in git.checkouts(plan.project) if top != here)
    files = ((twin, twin / ".codex/config.toml") for twin in twins)
    private = [twin for twin, file in files if file.is_file() and plan.mentions(file, commands.LAUNCHER.name)]
    main = _hooks_root(plan.project)
    has_teams = main != root and plan.mentions(main / _GATE.file, commands.IF_INSTALLED)
    if has_teams and (main in plan.set_up_elsewhere or git.is_tracked(main, main / _GATE.file)):
        return [*private, main]
    return private


def inspect(project: Project) -> Iterator[Finding]:
    checks = Checks(HOOKS.host, "Codex", project.root)
    hooks: list[tuple[Path, Hook, dict[str, Any]]] = []
    tables: dict[Path, dict[str, Any]] = {}
    gated, plain = _gated(), list[Hook]()
    files = _settings(_hooks_root(project), "hooks.json")
    for path in files.both if (project.root / ".codex").is_dir() else [files.for_user]:
        with checks.reading(path):
            file = JsonFile(path, read(path))
            plain += HOOKS.found(file)
            hooks += [(path, h, file.get(h.keys, dict)) for each in (HOOKS, gated.hooks) for h in each.found(file)]
    for path in _config_files(project):
        with checks.reading(path):
            tables[path] = config_toml.parse(path, read(path))
    servers = {path: words for path, table in tables.items() if (words := config_toml.server(table))}
    yield from checks.unreadable
    if not plain and not servers and not gated.serves(project.root):
        return
    yield from gated.findings(checks, plain, list(servers.items()), merges_twins=False)
    own = tables.get(user_folder() / "config.toml", {})
    trusted, outside = _is_trusted(project, own), (user_folder(), _system_folder())
    yield from _switched_off({path: table for path, table in tables.items() if trusted or path.parent in outside})
    if not trusted and any(path.parent not in outside for path in (*servers, *(path for path, _, _ in hooks))):
        yield Finding(False, "Codex", "does not trust this folder yet", "Start `codex` here, and trust the folder.")
    if waiting := [hook.event for path, hook, handler in hooks if not _is_approved(own, path, hook, handler)]:
        yield Finding(False, "Codex hooks", f"wait for your approval: {', '.join(dict.fromkeys(waiting))}", _APPROVE)


def _system_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("PROGRAMDATA") or "C:/ProgramData", "OpenAI/Codex")
    return Path("/etc/codex")


def _config_files(project: Project) -> list[Path]:
    """Codex's config files, in order of precedence. Each folder from the project up to its checkout may have one."""
    system = _system_folder()
    folders = [folder / ".codex" for folder in reversed(git.downwards(project.root))]
    configs = [folder / "config.toml" for folder in (*folders, user_folder(), system)]
    return [system / _REQUIREMENTS, system / "managed_config.toml", *configs]


def _switched_off(tables: dict[Path, dict[str, Any]]) -> Iterator[Finding]:
    features = {path: table(config, "features") for path, config in tables.items()}
    # `codex_hooks` is the older name, which counts only if no file has the newer.
    switches = [(path, key) for key in ("hooks", "codex_hooks") for path in features if key in features[path]]
    off = [(path, f"features.{key} = false") for path, key in switches[:1] if features[path][key] is False]
    if tables.get(path := _system_folder() / _REQUIREMENTS, {}).get("allow_managed_hooks_only") is True:
        off.append((path, "allow_managed_hooks_only"))
    for path, switch in off:
        yield Finding(False, "Codex hooks", f"`{switch}` turns them off", f"Remove it from {path}.")


def _settings(root: Path, name: str) -> Settings:
    return Settings(root / ".codex" / name, user_folder() / name)


def _gated() -> GatedHooks:
    return GatedHooks(_GATE, HOOKS, user_folder() / "hooks.json")


def _hooks_root(project: Project) -> Path:
    """The folder for `.codex/hooks.json`. In a linked worktree that is the main checkout, unlike for `config.toml`."""
    here, main = git.checkout(project.root), git.main_checkout(project)
    return main / project.root.relative_to(here) if here and (main / ".git").exists() else project.root


def _is_trusted(project: Project, config: dict[str, Any]) -> bool:
    folders = (project.root, git.checkout(project.root), git.main_checkout(project))
    levels = (table(config, "projects", str(folder)).get("trust_level") for folder in folders)
    return next(filter(None, levels), None) == "trusted"


def _is_approved(config: dict[str, Any], path: Path, hook: Hook, handler: dict[str, Any]) -> bool:
    """Whether the user has approved a hook. An approval is a digest of its definition, filed under its place."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    state = table(config, "hooks", "state", f"{path}:{event}:{hook.keys[2]}:{hook.keys[4]}")
    definition: dict[str, object] = {"event_name": event, "hooks": [{"async": False, **handler}]}
    if hook.matcher:
        definition["matcher"] = hook.matcher
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return state.get("trusted_hash") == f"sha256:{digest}" and state.get("enabled") is not False
