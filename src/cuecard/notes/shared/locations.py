"""Where each shared vault's notes are. Every hook runs this, so it only reads files: no git, and no network."""

import os
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.notes import submodules
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.shared import addresses
from cuecard.notes.shared.agreements import Copy, Record
from cuecard.shell import paths
from cuecard.system import config, git
from cuecard.system.classes import dataclass
from cuecard.system.config import Config, Shared
from cuecard.system.project import DEFAULT_VAULT, RULES, SCOPES, Mount, Project


@dataclass(frozen=True, slots=True)
class Status:
    shared: Shared
    source: str  # fit to be shown
    agreed: bool = True
    copy: Copy = field(default_factory=Copy)
    mounts: tuple[Mount, ...] = ()
    fault: str = ""  # why it is not read


def mounts(project: Project, loaded: Config, environ: Mapping[str, str]) -> tuple[list[Mount], list[str]]:
    """The project's vaults and then the shared ones, with warnings about those that are not read."""
    found, warnings = project.mounts(loaded, environ)
    warnings += _absent(project, loaded.settings.folder or DEFAULT_VAULT)
    for shared in loaded.shared:
        state = status(project, shared)
        new = [mount for mount in state.mounts if all(mount.root != other.root for other in found)]
        found += [project.with_exclusions(mount, loaded) for mount in new]
        if state.fault:
            warnings.append(f"The shared vault {shared.name} ({state.source}) is not read: {state.fault}")
    for pattern in (*loaded.user_exclude, *loaded.settings.exclude):
        if fault := paths.fault_in(pattern):
            source = config.user_file() if pattern in loaded.user_exclude else project.root / config.PROJECT_FILE
            warnings.append(f"{source}: {pattern[:60]!r} in `exclude` is ignored, as {fault}.")
    return found, warnings


def _absent(project: Project, name: str) -> list[str]:
    """A warning if the project's vault stands for notes that are not there, as in a clone without its submodules."""
    path = project.root / name
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(project.root) or os.path.exists(real / INDEX):
        return []
    if submodule := submodules.missing_around(real, project.root):
        return [f"{submodule}: is a submodule that is not checked out. Run `git submodule update --init`."]
    is_broken = os.path.islink(path) and not os.path.isdir(real)
    return [f"{path}: is a link to a folder that does not exist. Repair or remove it."] if is_broken else []


def status(project: Project, shared: Shared) -> Status:
    source, record = source_of(project, shared), Record(project, shared.for_user)
    if shared.name in SCOPES:
        return Status(shared, source, fault="its name is a scope's. Give it another.")
    try:
        known = record.read().get(source)
    except CuecardError as error:
        return Status(shared, source, fault=str(error))
    in_project = bool(shared.path) and Path(source).is_relative_to(project.root)
    if not (known or shared.for_user or in_project):
        fault = "the project names it, and you have not agreed. `cuecard vault sync` asks you."
        return Status(shared, source, agreed=False, fault=fault)
    copy = (known and known.copies.get(shared.ref)) or Copy()
    top = Path(source) if shared.path else record.tree(source, copy.commit)
    if shared.url and not (copy.commit and os.path.isdir(top)):
        return Status(shared, source, copy=copy, fault="it has not been fetched. Run `cuecard vault sync`.")
    try:
        return Status(shared, source, copy=copy, mounts=tuple(vaults_in(top, shared)))
    except CuecardError as error:
        return Status(shared, source, copy=copy, fault=f"{error} Or run `cuecard vault remove {shared.name}`.")


def source_of(project: Project, shared: Shared) -> str:
    """The source that the user agrees to: the URL without credentials, or the folder that the path really leads to."""
    if shared.url:
        return addresses.public(shared.url)
    typed = os.path.expanduser(shared.path.replace("\\", "/"))
    path = (config.user_file().parent if shared.for_user else project.root) / typed
    if not (shared.for_user or os.path.exists(path)) and (checkout := git.checkout(project.root)):
        # Seen from a worktree, `../api` is beside the main checkout.
        path = git.main_checkout(project) / project.root.relative_to(checkout) / typed
    return os.path.realpath(path)


def vaults_in(top: Path, shared: Shared) -> list[Mount]:
    """The vaults in a shared folder. A project's are where it keeps its notes; any other folder is itself the vault."""
    root = Path(os.path.realpath(top / shared.folder.replace("\\", "/")))
    if not (root.is_relative_to(top) and os.path.isdir(root)):
        missing = (
            f"it has no folder {shared.folder} with Markdown in it" if os.path.isdir(top) else "it is not a folder"
        )
        raise CuecardError(f"{missing}. Correct it.")
    named = config.of_other_project(root)
    kept = [
        mount
        for mount in Project(root, None).mounts(named, {})[0]
        if mount.scope == "project" and mount.layout not in RULES and os.path.isdir(mount.root)
    ]
    is_repository = (shared.url and root == top) or os.path.exists(root / ".git")
    if [mount.root for mount in kept] == [root / DEFAULT_VAULT] and not named.settings.folder:
        # Unless `init` made it, `knowledge/` may be only one of a vault's folders.
        is_vault = os.path.exists(root / DEFAULT_VAULT / INDEX) or is_repository
        kept = kept if is_vault and not _is_bundle(root) else []
    return [
        Mount("shared", each.root, top, each.layout, shared.name, shared.for_user, exclude=each.exclude)
        for each in kept or [Mount("shared", root, top)]
    ]


def _is_bundle(root: Path) -> bool:
    return os.path.isfile(root / INDEX) and os.path.isfile(root / LOG)
