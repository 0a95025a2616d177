"""Each source of knowledge in a project, and how each host gets it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cuecard import hosts
from cuecard.delivery.instructions import is_signpost
from cuecard.delivery.view import View
from cuecard.hosts import survey
from cuecard.hosts.kit.startup import Loaded, Startup, as_sent, real
from cuecard.index.entry import Entry
from cuecard.system.phrases import counted, path_from
from cuecard.system.project import RULES, Mount
from cuecard.upkeep.startup.skills import Known

# `copy`: the host loads the same text from another file. `both`: it loads some, and cuecard brings the rest.
Route = Literal["host", "copy", "cuecard", "both", "none"]

_KINDS = {"local": "private notes", "user": "your own notes"}


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    routes: dict[str, Route]  # by host


def sources(view: View, every: Mapping[str, Startup], skills: Sequence[Known], connected: Set[str]) -> list[Source]:
    """The sources, given what `every` host loads. Only the `connected` ones get anything from cuecard."""
    loaded = {host: {file.real: file for file in (*own.files, *own.later)} for host, own in every.items()}
    texts = {host: {as_sent(file.text) for file in files.values()} for host, files in loaded.items()}

    def route(host: str, path: Path, text: str) -> Route:
        if path in loaded[host] and not loaded[host][path].is_cut:
            return "host"
        if path not in loaded[host] and text in texts[host]:
            return "copy"
        if host not in connected or path in map(real, every[host].declined):
            return "host" if path in loaded[host] else "none"
        return "both" if path in loaded[host] else "cuecard"

    found = []
    for name, files in _instruction_files(view, every).items():
        label = name if len(files) == 1 else f"{name} ({len(files):,})"
        found.append(Source(label, {h: joined({route(h, p, as_sent(t)) for p, t in files.items()}) for h in every}))
    for mount, notes in _vaults(view):
        routes = {host: joined({route(host, Path(e.path), e.content.body.strip()) for e in notes}) for host in every}
        if mount.layout == "memory":
            routes[mount.name] = "host"
        found.append(Source(f"{_named(mount, view.project.root)} ({counted(len(notes), 'file')})", routes))
    return [*found, *_skills(skills, every, connected)]


def _skills(skills: Sequence[Known], names: Iterable[str], connected: Set[str]) -> Iterator[Source]:
    """A row for each folder of skills."""

    def route(host: str, skill: Known) -> Route:
        return "host" if host in skill.tokens else "cuecard" if host in connected else "none"

    rows = defaultdict[str, list[Known]](list)
    for skill in skills:
        rows[skill.id.rpartition("/")[0]].append(skill)
    for folder, own in rows.items():
        routes = {host: joined({route(host, skill) for skill in own}) for host in names}
        yield Source(f"{folder}/ ({counted(len(own), 'skill')})", routes)


def joined(routes: Set[Route]) -> Route:
    """The route of several files."""
    routes = routes - {"copy"} or routes
    return next(iter(routes)) if len(routes) == 1 else "both" if "cuecard" in routes or "both" in routes else "host"


def shown(path: Path, root: Path) -> str:
    return path_from(root, path, f"~/{path_from(Path.home(), path)}" if path.is_relative_to(Path.home()) else "")


def _instruction_files(view: View, every: Mapping[str, Startup]) -> dict[str, dict[Path, str]]:
    """The texts of the files that are no notes, by the name of their row. Nested ones of one name share a row."""
    rows, seen = defaultdict[str, dict[Path, str]](dict), set[Path]()
    names = {file.path.name for own in every.values() for file in (*own.files, *own.later)}
    for name, own in every.items():
        for file in (*own.files, *own.later):
            if is_signpost(as_sent(file.text), names - {file.path.name, file.real.name}):
                continue
            is_passed_on = survey.may_pass_on(file, hosts.agents()[name], view.project.root)
            if is_passed_on and file.real not in seen and not view.index.names.at(file.real):
                seen.add(file.real)
                rows[_row(file, view.project.root)][file.real] = file.text
    return rows


def _row(file: Loaded, root: Path) -> str:
    name = shown(file.path, root)
    if folder := next((each for each in RULES.values() if f"/{each}/" in f"/{name}"), ""):
        return f"{'~' if name.startswith('~') else '**'}/{folder}/"
    return f"**/{file.path.name}" if file.when and file.path.is_relative_to(root) else name


def _vaults(view: View) -> Iterator[tuple[Mount, list[Entry]]]:
    by_mount = defaultdict[Mount, list[Entry]](list)
    for entry in view.index:
        by_mount[entry.mount].append(entry)
    return ((mount, by_mount[mount]) for mount in view.index.mounts if mount in by_mount)


def _named(mount: Mount, root: Path) -> str:
    if mount.layout == "memory":
        return f"{mount.name}'s memory"
    if mount.scope == "shared":
        return f"shared vault {mount.name}"
    return _KINDS[mount.scope] if mount.scope in _KINDS and not mount.is_added else f"{shown(mount.root, root)}/"
