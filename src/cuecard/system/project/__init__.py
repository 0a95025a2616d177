"""Which project a folder belongs to, and where that project's vaults and private data are."""

import os
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Literal, get_args

from cuecard.errors import CuecardError
from cuecard.system import git, places
from cuecard.system.classes import dataclass
from cuecard.system.config import PROJECT_FILE, Config, user_file
from cuecard.system.files import is_inside, path_of
from cuecard.system.project import private

Scope = Literal["local", "project", "user", "shared", "team"]
Layout = Literal[
    "", "kb", "opencode", "claude-rules", "cursor-rules", "copilot-rules", "instructions", "skills", "memory"
]
SCOPES: tuple[Scope, ...] = get_args(Scope)  # in the order that a bare id resolves
WRITABLE: tuple[Scope, ...] = ("local", "project", "user")

DEFAULT_VAULT = "knowledge"
_OTHER_TOOLS_VAULTS = (".knowledge/notes", ".opencode/knowledge/vault")
RULES: dict[Layout, str] = {
    "claude-rules": ".claude/rules",
    "cursor-rules": ".cursor/rules",
    "copilot-rules": ".github/instructions",
}
_HOSTS_OWN = ("instructions", "skills", "memory")  # layouts that are only ever read


@dataclass(frozen=True, slots=True)
class Mount:
    """A folder of notes, and the scope it is searched in."""

    scope: Scope
    root: Path
    boundary: Path | None  # symlinks may not lead out of it; None for the user's own folders
    layout: Layout = ""  # the other tool whose folder it is
    name: str = ""  # a shared vault's, a reference folder's, or that of the host whose memory it is
    for_user: bool = False  # a shared vault that the user's own settings name
    is_reference: bool = False  # documentation: it is looked up by topic, and gives no orders
    is_further: bool = False  # named in `vaults`
    exclude: tuple[tuple[Path, str], ...] = field(default=(), compare=False)  # patterns, each with where it starts
    hosts_files: frozenset[str] = field(
        default=frozenset(), compare=False
    )  # names that are no notes, in just this case

    @property
    def is_added(self) -> bool:
        """Whether a setting mounts it beside the project's and the user's own notes."""
        return self.is_further or self.is_reference or self.scope == "shared"

    @property
    def read_only(self) -> bool:
        return self.is_reference or self.scope not in WRITABLE or self.layout in _HOSTS_OWN

    @property
    def is_for_hosts(self) -> bool:
        """Whether its files were written for some host, so that the same text may well stand elsewhere too."""
        return self.layout in RULES or self.layout in _HOSTS_OWN


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    git_dir: Path | None  # the one that all worktrees share

    @classmethod
    def around(cls, folder: Path) -> "Project":
        """Find a folder's project: the nearest folder with a vault or settings, else the checkout, else `folder`."""
        folder = path_of(os.path.realpath(folder))
        if not folder.is_dir():
            raise CuecardError(f"{folder}: is not a folder. Give the folder of a project.")
        checkout = git.checkout(folder)
        upwards = [folder] if folder == checkout else [folder, *folder.parents]
        markers = [str(PROJECT_FILE), *_OTHER_TOOLS_VAULTS]
        if checkout is None:
            markers.append(f"{DEFAULT_VAULT}/index.md")
        else:
            upwards = upwards[: upwards.index(checkout)]
        marked = (parent for parent in upwards if any(os.path.exists(parent / name) for name in markers))
        return cls(next(marked, checkout or folder), git.common_dir(checkout) if checkout else None)

    @property
    def has_notes(self) -> bool:
        """Whether it has a vault in one of the usual places, or settings that may name one."""
        return any(
            os.path.exists(self.root / name)
            for name in (str(PROJECT_FILE), DEFAULT_VAULT, *_OTHER_TOOLS_VAULTS, *RULES.values())
        )

    @property
    def data_dir(self) -> Path:
        """The private folder that the repository's clones share. It may not exist yet."""
        return private.settle(self.root, self.git_dir).shared

    @property
    def clone_dir(self) -> Path:
        """The private folder for what must not pass to another clone: permissions, and records of changed files."""
        return private.settle(self.root, self.git_dir).own

    def make_data_dir(self) -> Path:
        """Create both private folders, and return `data_dir`."""
        return private.settle(self.root, self.git_dir, create=True).shared

    def make_kb_vault(self, environ: Mapping[str, str]) -> None:
        root = self._located(_kb_vault(environ))
        if not is_inside(root, self.root) and not environ.get("KNOWLEDGE_DIR"):
            raise CuecardError(f"{self.root / _kb_vault(environ)}: links outside the project. Make it a real folder.")
        root.mkdir(parents=True, exist_ok=True)

    @property
    def name(self) -> str:
        """The project's name, which is the same in every worktree."""
        return self.git_dir.parent.name if self.git_dir and self.git_dir.name == ".git" else self.root.name

    @property
    def branch(self) -> str:
        """The branch that is checked out, or being rebased. Empty without one."""
        return git.branch(top) if (top := git.checkout(self.root)) else ""

    def mounts(self, config: Config, environ: Mapping[str, str]) -> tuple[list[Mount], list[str]]:
        """Return every vault, and warnings about faulty ones. New notes go to the first vault of each scope."""
        mounts = [Mount("local", path_of(os.path.realpath(self.data_dir), "notes"), None)]
        warnings: list[str] = []
        for name in self._own_vaults(config, environ):
            mounts += self._projects(name, "", config, environ, warnings)
        for name in config.settings.vaults:
            mounts += self._projects(name, "vaults", config, environ, warnings)
        for layout, name in RULES.items():
            if os.path.isdir(path_of(self.root, name)) and is_inside(root := self._located(name), self.root):
                mounts.append(Mount("project", root, self.root, layout))
        mounts.append(Mount("user", path_of(os.path.realpath(places.data_dir()), "notes"), None))
        for name in config.user_vaults:
            mounts += self._users(name, "vaults", warnings)
        for name in config.settings.reference:
            mounts += self._projects(name, "reference", config, environ, warnings)
        for name in config.user_reference:
            mounts += self._users(name, "reference", warnings)
        distinct: dict[Path, Mount] = {}
        for mount in mounts:
            if distinct.setdefault(mount.root, mount).is_reference != mount.is_reference:
                warnings.append(
                    f"{mount.root}: is a vault, so it is not read as reference. Remove it from one of the settings."
                )
        return [self.with_exclusions(mount, config) for mount in distinct.values()], warnings

    def with_exclusions(self, mount: Mount, config: Config) -> Mount:
        """The mount with the `exclude` patterns that apply to it. A project's never apply to the user's own vaults."""
        is_users = mount.boundary is None or mount.for_user
        patterns = (*config.user_exclude, *(() if is_users else config.settings.exclude))
        if not patterns:
            return mount
        top = self.root if mount.root.is_relative_to(self.root) and mount.boundary else mount.root
        return replace(mount, exclude=(*mount.exclude, *((top, pattern) for pattern in patterns)))

    def _projects(
        self, name: str, setting: str, config: Config, environ: Mapping[str, str], warnings: list[str]
    ) -> list[Mount]:
        """Mount a folder that a project's setting or a variable names, or without a setting one of its own vaults."""
        root, variable = self._located(name), f"CUECARD_{setting.upper()}"
        is_in_project = is_inside(root, self.root)
        if not is_in_project and not _named_by_user(name, environ):
            if root not in map(self._located, filter(_is_full_path, (*config.user_vaults, *config.user_reference))):
                warnings.append(
                    f"{self.root}: the vault {name} is outside the project, so it is not read. "
                    f"To use it, add '{root}' to `{setting or 'vaults'}` in {user_file()}."
                )
            return []
        if setting and not os.path.isdir(root):
            source = variable if environ.get(variable) else self.root / PROJECT_FILE
            warnings.append(f"{source}: {name} in `{setting}` is not a folder. Correct or remove it.")
        mount = Mount("project", root, self.root if is_in_project else None, _layout(name, environ))
        return [_named_in(setting, mount)]

    def _users(self, name: str, setting: str, warnings: list[str]) -> list[Mount]:
        """Mount a folder that one of the user's own settings names."""
        root = self._located(name)
        if _is_full_path(name):
            if not os.path.isdir(root):
                warnings.append(f"{user_file()}: {name} in `{setting}` is not a folder. Correct or remove it.")
            return [_named_in(setting, Mount("user", root, None))]
        if is_inside(root, self.root):  # that folder of every project that has one
            return [_named_in(setting, Mount("project", root, self.root))]
        warnings.append(f"{user_file()}: the vault {name} leads out of the project. Give its full path.")
        return []

    def _located(self, name: str) -> Path:
        return path_of(os.path.realpath(path_of(self.root, os.path.expanduser(name.replace("\\", "/")))))

    def _own_vaults(self, config: Config, environ: Mapping[str, str]) -> list[str]:
        others, moved = [_kb_vault(environ), _OTHER_TOOLS_VAULTS[1]], environ.get("KNOWLEDGE_DIR")
        if config.settings.folder:
            return [config.settings.folder, *(name for name in others if os.path.isdir(path_of(self.root, name)))]
        set_up = not moved and os.path.exists(path_of(self.root, DEFAULT_VAULT, "index.md"))
        order = (DEFAULT_VAULT, *others) if set_up else (*others, DEFAULT_VAULT)
        present = [name for name in order if os.path.isdir(path_of(self.root, name))]
        return present or [others[0] if moved else DEFAULT_VAULT]


def _named_in(setting: str, mount: Mount) -> Mount:
    if setting == "reference":
        return replace(mount, layout="", name=mount.root.name, is_reference=True)
    return replace(mount, is_further=setting == "vaults")


def _is_full_path(name: str) -> bool:
    return os.path.isabs(os.path.expanduser(name))


def _named_by_user(vault: str, environ: Mapping[str, str]) -> bool:
    variables = ("CUECARD_VAULTS", "CUECARD_REFERENCE")
    listed = [name.strip() for variable in variables for name in environ.get(variable, "").split(",")]
    moved = environ.get("KNOWLEDGE_DIR")
    return vault in (*listed, environ.get("CUECARD_FOLDER"), moved and f"{moved}/notes")


def _kb_vault(environ: Mapping[str, str]) -> str:
    moved = environ.get("KNOWLEDGE_DIR")
    return f"{moved}/notes" if moved else _OTHER_TOOLS_VAULTS[0]


def _layout(vault: str, environ: Mapping[str, str]) -> Layout:
    return "kb" if vault == _kb_vault(environ) else "opencode" if vault == _OTHER_TOOLS_VAULTS[1] else ""
