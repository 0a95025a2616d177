"""What Claude Code loads: CLAUDE.md or else AGENTS.md, imports, rules and auto memory."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import field
from pathlib import Path
from typing import Any

from cuecard.events import ToolCall
from cuecard.hosts.claude_code.setup import Files, user_folder
from cuecard.hosts.kit import variables
from cuecard.hosts.kit.imports import claude_imports
from cuecard.hosts.kit.json_file import table
from cuecard.hosts.kit.startup import (
    LOCAL_NAME,
    Kind,
    Loaded,
    Owner,
    Startup,
    as_sent,
    real,
    settings,
    strings,
)
from cuecard.notes import frontmatter
from cuecard.shell.paths import PathPattern
from cuecard.system import git, places
from cuecard.system.classes import dataclass
from cuecard.system.project import Project

NAMES = ("CLAUDE.md", ".claude/CLAUDE.md")
FALLBACKS = ("AGENTS.md", ".claude/AGENTS.md")
NO_MEMORY = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"

_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
_VIEWERS = ("cat", "head", "tail", "nl", "sed", "grep")
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_EXCLUDED = "claudeMdExcludes names it"
_MAX_DEPTH = 4
_MEMORY_LINES, _MEMORY_CHARACTERS = 200, 25_000
_MAX_SLUG = 200
_NOT_TEXT = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf", ".zip", ".gz", ".docx", ".xlsx"})


def load(startup: Startup, below: Iterable[Path]) -> None:
    files = Files.of(startup.project)
    layers = [startup.settings(path) for path in files.settings]
    approved = table(settings(files.state), *map(str, files.state_keys[:2]))
    excludes = [pattern for layer in layers for pattern in strings(layer.get("claudeMdExcludes"))]
    reader = Reader(
        startup,
        None if approved.get("hasClaudeMdExternalIncludesApproved") is True else startup.folder,
        [PathPattern(pattern, Path(startup.folder.anchor)) for pattern in excludes],
    )
    own: dict[Owner, Path] = {"managed": Path(_MANAGED.get(sys.platform, "/etc/claude-code")), "user": user_folder()}
    for owner, folder in own.items():
        reader.add(folder / "CLAUDE.md", owner)
        reader.add_rules(folder / (".claude/rules" if owner == "managed" else "rules"), owner)
    downwards = [*reversed(startup.folder.parents), startup.folder]
    claimed = (folder / name for folder in downwards for name in (*NAMES, LOCAL_NAME))
    hider = next((path for path in claimed if os.path.isfile(path) and path != user_folder() / "CLAUDE.md"), None)
    whens = dict.fromkeys(downwards, "") | {folder: startup.on_reading(folder) for folder in below}
    for folder, when in whens.items():
        has_own = hider or any(os.path.isfile(folder / name) for name in NAMES if when)
        for name in NAMES if has_own else FALLBACKS:
            if (folder / name).parent != user_folder():
                reader.add(folder / name, "project", when=when)
        reader.add_rules(folder / ".claude/rules", "project", when)
        reader.add(folder / LOCAL_NAME, "local", when=when)
    for path in (folder / FALLBACKS[0] for folder in downwards):
        if hider and os.path.isfile(path) and real(path) not in reader.seen:
            startup.skipped[path] = f"{hider.name} exists and does not import it"
    _add_memory(startup, layers)


def loads_for(call: ToolCall | None) -> bool | None:
    """Its file tools and attachments do. So may a plain look at one file in the shell, which it then reports."""
    if call is None or not call.command:
        return call is None or call.tool in _FILE_TOOLS
    action = call.action()
    is_plain = not (action.writes or re.search(r"[|>*]", call.command)) and len(action.reads) <= len(action.commands)
    return None if is_plain and all(each.program in _VIEWERS for each in action.commands) else False


def memory_settings(project: Project) -> list[Path]:
    private = (top / ".claude/settings.local.json" for top in (git.main_checkout(project), project.root))
    return [*private, user_folder() / "settings.json", user_folder() / "projects"]


def auto_memory_folder(project: Project) -> Path:
    """The folder where MEMORY.md is or would be. Settings that came with the repository cannot move it."""
    main, user, files = git.main_checkout(project), user_folder(), Files.of(project)
    for path in (files.private_settings, files.user_settings):
        for name in strings(settings(path).get("autoMemoryDirectory")):
            if os.path.isabs(os.path.expanduser(name)) and (path == files.user_settings or _is_the_users(path)):
                return Path(os.path.expanduser(name))
    slug = re.sub(r"[^a-zA-Z0-9]", "-", str(main))
    if len(slug) > _MAX_SLUG:  # it is cut, and given a hash
        slug = min((each.name for each in user.glob(f"projects/{slug[:_MAX_SLUG]}-*")), default=slug[:_MAX_SLUG])
    return user / f"projects/{slug}/memory"


@dataclass(slots=True)
class Reader:
    """Reads each real file once, with its imports."""

    startup: Startup
    boundary: Path | None  # which a project's imports may not leave until the user approves
    excludes: list[PathPattern] = field(default_factory=list)
    seen: set[Path] = field(default_factory=set)

    def add_rules(self, folder: Path, owner: Owner, when: str = "") -> None:
        self.startup.depends_on.add(folder)
        for path in _rules_in(
            folder, set(), None if owner != "project" else self.boundary and real(folder.parent.parent)
        ):
            self.add(path, owner, "rule", when)

    def add(
        self, path: Path, owner: Owner, kind: Kind = "instructions", when: str = "", chain: tuple[Path, ...] = ()
    ) -> None:
        if chain or owner == "user":  # it may be made later
            self.startup.depends_on.add(path)
        if real(path) in self.seen or not os.path.isfile(path):
            return
        if refusal := self._refusal(path, owner, chain):
            self.startup.skipped[path] = refusal
            self.startup.declined |= {path} if refusal == _EXCLUDED else set()
            return
        if (text := self.startup.read(path)) is None:
            return
        self.seen.add(real(path))
        self.startup.skipped.pop(path, None)
        owner = self.startup.owner_of(path, owner)
        imports = tuple(claude_imports(text, real(path).parent))
        # `paths` holds back the file that has it, and not what that file imports.
        globs = _globs(text) if kind == "rule" else ()
        own_when = f"a file matching {', '.join(globs)} is read" if globs else when
        self.startup.add(
            Loaded(path, owner, kind, text, as_sent(text), imports, chain[-1] if chain else None, own_when)
        )
        for each in imports:
            self.add(each.path, owner, "import", when, (*chain, path))

    def _refusal(self, path: Path, owner: Owner, chain: tuple[Path, ...]) -> str:
        if owner != "managed" and any(pattern.matches(path) for pattern in self.excludes):
            return _EXCLUDED
        if len(chain) > _MAX_DEPTH:
            return f"imports are followed only {_MAX_DEPTH} deep"
        if chain and path.suffix.lower() in _NOT_TEXT:
            return "it is not text"
        if (
            chain
            and owner not in ("managed", "user")
            and self.boundary
            and not real(path).is_relative_to(self.boundary)
        ):
            return "it is imported from outside this folder, which you have not approved in Claude Code"
        return ""


def _rules_in(folder: Path, visited: set[Path], boundary: Path | None) -> Iterator[Path]:
    if not os.path.isdir(folder) or not os.access(folder, os.R_OK) or real(folder) in visited:
        return
    visited.add(real(folder))
    for path in sorted(folder.iterdir()):
        if boundary is None or real(path).is_relative_to(boundary):
            yield from [path] if path.suffix == ".md" and os.path.isfile(path) else _rules_in(path, visited, boundary)


def _globs(text: str) -> tuple[str, ...]:
    globs = frontmatter.listed(frontmatter.parse(text.replace("\r\n", "\n")).fields, "paths")
    return () if set(globs) <= {"**"} else globs


def _is_the_users(path: Path) -> bool:
    return git.checkout(path.parent) is not None and real(path) == path and not git.may_be_tracked(path)


def _add_memory(startup: Startup, layers: list[dict[str, Any]]) -> None:
    path = auto_memory_folder(startup.project) / "MEMORY.md"
    if (text := startup.read(path)) is None:
        return
    enabled = next((layer["autoMemoryEnabled"] for layer in layers if "autoMemoryEnabled" in layer), True)
    if places.is_on(variables.get(NO_MEMORY), default=not enabled):
        startup.skipped[path] = "auto memory is off"
        return
    whole = as_sent(text)
    kept = "\n".join(whole.split("\n")[:_MEMORY_LINES])[:_MEMORY_CHARACTERS]
    remark = f"only its first {kept.count(chr(10)) + 1} lines are loaded" if kept != whole else ""
    startup.add(Loaded(path, "memory", "memory", text, kept, remark=remark))
