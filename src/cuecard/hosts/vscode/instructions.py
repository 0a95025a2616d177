"""What VS Code loads by itself, and where it keeps skills and memory. It follows no `@` imports."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from cuecard.hosts.kit import rule_files
from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.startup import LOCAL_NAME, Owner, Startup, settings, strings
from cuecard.hosts.vscode import setup
from cuecard.notes.frontmatter import listed
from cuecard.system.project import RULES, Project

_CLAUDE_RULES = RULES["claude-rules"]
# Each file, after the setting that can turn it off.
_FILES: tuple[tuple[str, str, Owner], ...] = (
    ("github.copilot.chat.codeGeneration.useInstructionFiles", ".github/copilot-instructions.md", "project"),
    ("chat.useAgentsMdFile", "AGENTS.md", "project"),
    ("chat.useClaudeMdFile", "CLAUDE.md", "project"),
    ("chat.useClaudeMdFile", ".claude/CLAUDE.md", "project"),
    ("chat.useClaudeMdFile", LOCAL_NAME, "local"),
    ("chat.useClaudeMdFile", "~/.claude/CLAUDE.md", "user"),
)
_RULE_FOLDERS: dict[str, Owner] = {
    RULES["copilot-rules"]: "project",
    _CLAUDE_RULES: "project",
    "~/.copilot/instructions": "user",
    f"~/{_CLAUDE_RULES}": "user",
}
_EVERY_FILE = {"**", "**/*", "*"}
_MEMORY = "GitHub.copilot-chat/memory-tool/memories/repo"


def load(startup: Startup, below: Iterable[Path]) -> None:
    chosen = setup.settings(startup.folder, startup.settings)
    for switch, name, owner in _FILES:
        path = startup.folder / os.path.expanduser(name)
        if chosen.get(switch) is not False:
            startup.add_whole(path, owner)
        elif os.path.isfile(path):
            startup.skipped[path] = f"{switch} is off"
    if chosen.get("chat.includeApplyingInstructions") is not False:
        folders = dict.fromkeys(_RULE_FOLDERS, True) | table(chosen, "chat.instructionsFilesLocations")
        for name in filter(folders.get, folders):
            # A clone's settings may name any folder, so one outside the project never counts as the user's.
            _add_rules(startup, name, _RULE_FOLDERS.get(name, "project"))
    if chosen.get("chat.useNestedAgentsMdFiles") is True:
        for folder in below:
            startup.add_whole(folder / "AGENTS.md", "project", startup.on_reading(folder))
    rule_files.drop_twins(startup)


def skill_folders(root: Path) -> list[Path]:
    folders = (root / ".github", Path.home() / ".copilot")
    shared = (top / name for top in (root, Path.home()) for name in (".agents", ".claude"))
    return [folder / "skills" for folder in (*folders, *shared)]


def memory_settings(_project: Project) -> list[Path]:
    return [setup.user_folder() / "workspaceStorage"]


def memory_folder(project: Project) -> Path | None:
    """Where its memory tool keeps what it knows of the repository, if the project was ever opened as a folder."""
    [storage] = memory_settings(project)
    try:
        own = _workspaces(storage, storage.stat().st_mtime_ns).get(_comparable(project.root.as_uri()))
    except OSError:
        return None
    return own / _MEMORY if own else None


def _add_rules(startup: Startup, name: str, owner: Owner) -> None:
    folder = startup.folder / os.path.expanduser(name.replace("\0", ""))
    is_claudes = folder.as_posix().endswith(_CLAUDE_RULES)
    if name not in _RULE_FOLDERS and startup.owner_of(folder, owner) == "outside":
        return
    for rule, fields in rule_files.found(startup, folder, ".md" if is_claudes else ".instructions.md", owner):
        globs = (listed(fields, "paths") or ("**",)) if is_claudes else listed(fields, "applyto")
        if _EVERY_FILE.intersection(globs):
            startup.add(rule)
        elif globs:
            startup.add(replace(rule, when=f"a file matching {', '.join(globs)} is attached or worked on"))


@lru_cache(maxsize=1)
def _workspaces(storage: Path, _changed_at: int) -> dict[str, Path]:
    """The storage of each folder that has been opened. Where a folder has several, the one used last."""
    records = sorted(storage.glob("*/workspace.json"), key=lambda record: record.parent.stat().st_mtime_ns)
    return {_comparable(uri): record.parent for record in records for uri in strings(settings(record).get("folder"))}


def _comparable(uri: str) -> str:
    return os.path.normcase(unquote(uri))
