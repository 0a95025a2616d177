"""Add, update and remove shared vaults."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from cuecard.errors import CuecardError, NotFoundError
from cuecard.notes.shared import addresses, fetch, locations, settings
from cuecard.notes.shared.agreements import Copy, Record, Source
from cuecard.system import config, veto
from cuecard.system.config import Shared
from cuecard.system.project import SCOPES, Mount, Project

_KEPT_UNUSED = 1  # copies, as a reader may be in the middle of the one just replaced


def listed(project: Project) -> tuple[Shared, ...]:
    return config.load(project.root, os.environ).shared


def add(project: Project, typed: str, *, for_user: bool, ref: str = "", folder: str = "", name: str = "") -> Shared:
    """Add a shared vault, or change nothing if it cannot be read. Adding one again changes its ref, or agrees to it."""
    address, path = _located(project, typed, for_user=for_user, pinned=bool(ref))
    folder = folder.replace("\\", "/").strip("/")
    shared = _named(project, Shared(name, for_user, addresses.public(address), path, ref, folder))
    source, record = locations.source_of(project, shared), Record(project, for_user)
    with record.locked() as sources:
        known = sources.get(source) or Source()
        try:
            known.address = address if address != source else known.address
            replaced = [each for each in listed(project) if (each.name, each.for_user) == (shared.name, for_user)]
            top = _fetch(record, source, known, ref) if address else Path(source)
            _check_is_new(project, shared, top)
            _check_swap(project, replaced, locations.vaults_in(top, shared))
            settings.put(_file(project, shared), shared)
            record.write(sources | {source: known})
        except CuecardError as error:
            raise CuecardError(f"{source}: was not added: {_advised(error)}") from error
        finally:
            _tidy(record)
    return shared


def update(project: Project, shared: Shared) -> None:
    """Agree to a shared vault and fetch it again. If it cannot be fetched, the existing copy stays in use."""
    source, record = locations.source_of(project, shared), Record(project, shared.for_user)
    with record.locked() as sources:
        known, top = sources.setdefault(source, Source()), None if shared.url else Path(source)
        try:
            if shared.url:
                if shared.for_user and shared.url != source:  # a project gets only the URL that the user was shown
                    known.address = shared.url
                top = _fetch(record, source, known, shared.ref)
        except CuecardError as error:
            known.copies.setdefault(shared.ref, Copy()).failure = _advised(error)
        if top:
            _check_swap(project, [shared], _vaults_if_any(top, shared))
        record.write(sources)
        _tidy(record)


def remove(project: Project, name: str, *, for_user: bool) -> Shared:
    """Remove a shared vault by its name, URL or folder. If both have one, the project's goes and the user's stays."""
    every = listed(project)
    spellings = (name, addresses.public(name), os.path.realpath(os.path.expanduser(name)))
    mine = [each for each in every if each.for_user or not for_user]
    found = [each for each in mine if each.name == name] or [
        each for each in mine if locations.source_of(project, each) in spellings
    ]
    if not found:
        names = ", ".join(each.name for each in mine) or "none"
        raise NotFoundError(f'No shared vault is called "{addresses.public(name)}". There are: {names}.')
    shared = min(found, key=lambda each: each.for_user)
    source, record = locations.source_of(project, shared), Record(project, shared.for_user)
    with record.locked() as sources:
        _check_swap(project, [shared], [])
        settings.remove(_file(project, shared), shared.name)
        others = (each for each in every if each != shared and each.for_user == shared.for_user)
        if all(locations.source_of(project, each) != source for each in others):
            sources.pop(source, None)
            record.write(sources)
        _tidy(record)
    return shared


def _located(project: Project, typed: str, *, for_user: bool, pinned: bool) -> tuple[str, str]:
    """Turn what was typed into a URL, or else a path for the settings. A bare or pinned local repository gets a URL."""
    path = Path(os.path.abspath(os.path.expanduser(typed)))
    if not (typed and os.path.isdir(path)):
        if not addresses.is_url(typed):
            raise CuecardError(f"{typed}: is not a folder or a git URL. Give one of those.")
        addresses.check_url(typed)
        return typed, ""
    if pinned or ((path / "HEAD").is_file() and (path / "objects").is_dir()):
        return path.as_uri(), ""
    if not str(path).isprintable():
        raise CuecardError(f"{path}: has a name that a settings file cannot hold. Rename it.")
    if for_user or typed.startswith("~") or (os.path.isabs(typed) and not path.is_relative_to(project.root)):
        return "", typed if typed.startswith("~") else path.as_posix()
    return "", Path(os.path.relpath(path, project.root)).as_posix()


def _named(project: Project, new: Shared) -> Shared:
    every, source = listed(project), locations.source_of(project, new)
    same = [
        each.name
        for each in every
        if (each.for_user, locations.source_of(project, each), each.folder) == (new.for_user, source, new.folder)
    ]
    taken = {*SCOPES, *(each.name for each in every)} - {*same}
    if not new.name:
        last = re.split(r"[/\\:]", source.removesuffix("/").removesuffix(".git").rstrip("/"))[-1]
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", last).strip("-_")[:32] or "vault"
        free = (name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if name not in taken)
        return replace(new, name=same[0] if same else next(free))
    if new.name in taken:
        raise CuecardError(f'"{new.name}" is in use by a {"scope" if new.name in SCOPES else "vault"}. Choose another.')
    if not re.fullmatch(config.SHARED_NAME, new.name):
        raise CuecardError(f'"{new.name}" cannot name a vault. Choose a short name of letters, digits and dashes.')
    return new


def _check_is_new(project: Project, shared: Shared, top: Path) -> None:
    """Refuse a vault that the project already reads. The user's may be one, to share its notes with other projects."""
    roots = {mount.root for mount in locations.vaults_in(top, shared)}
    own, _ = project.mounts(config.load(project.root, os.environ), os.environ)
    if not shared.for_user and project.root in roots:
        raise CuecardError("it is this project. Name another folder, or one of its own with --folder.")
    if not shared.for_user and roots <= {mount.root for mount in own}:
        raise CuecardError("its notes are read here already. Name another folder.")


def _check_swap(project: Project, old: list[Shared], new: list[Mount]) -> None:
    roots = [mount.root for each in old for mount in locations.status(project, each).mounts]
    if roots != [mount.root for mount in new]:
        veto.check_change(unmounted=roots, mounted=new)


def _vaults_if_any(top: Path, shared: Shared) -> list[Mount]:
    try:
        return locations.vaults_in(top, shared)
    except CuecardError:
        return []


def _fetch(record: Record, url: str, source: Source, ref: str) -> Path:
    commit = fetch.fetch(record.store(url), source.address or url, ref)
    if not (tree := record.tree(url, commit)).is_dir():
        fetch.write_out(record.store(url), commit, tree)
    os.utime(tree)  # which marks it as the latest in use
    source.copies[ref] = Copy(commit, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    return tree


def _tidy(record: Record) -> None:
    sources = {record.store(url): (url, source) for url, source in record.read().items()}
    for store in filter(Path.is_dir, list(record.folder.iterdir())):
        if store not in sources:
            fetch.discard(store)
            continue
        url, source = sources[store]
        used = {store / fetch.OBJECTS, *(record.tree(url, copy.commit) for copy in source.copies.values())}
        for tree in sorted(set(store.iterdir()) - used, key=os.path.getmtime, reverse=True)[_KEPT_UNUSED:]:
            fetch.discard(tree)


def _file(project: Project, shared: Shared) -> Path:
    return config.user_file() if shared.for_user else project.root / config.PROJECT_FILE


def _advised(error: CuecardError) -> str:
    return str(error) if str(error).endswith(".") else f"{error}. Check the URL, the ref, your access and the network."
