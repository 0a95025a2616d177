"""Links that lead nowhere.

Only a link to a missing note is an error. Any other file may be generated or ignored by git, and a wikilink to a
note not written yet is how Obsidian is used.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path

from cuecard.edits import keys
from cuecard.edits.source import Source, Splice
from cuecard.index.index import Index
from cuecard.index.relations import with_endings
from cuecard.index.team import spaces
from cuecard.notes import links
from cuecard.notes.links import Link
from cuecard.notes.listings import INDEX
from cuecard.notes.note import SUFFIXES
from cuecard.results import Problem, Severity
from cuecard.system.project import RULES, Mount
from cuecard.upkeep.check.fault import Fixable, line_at


class Links:
    def __init__(self, index: Index, mounts: list[Mount]) -> None:
        self._index = index
        self._vaults = [mount.root for mount in mounts if mount.layout not in RULES]

    def faults(self, mount: Mount, source: Source, *, exact: bool) -> Iterator[Problem]:
        """Yield a file's broken links. Unless `exact`, a link finds a file by its name alone.

        `mount` is the file's vault, or for a stub the project.
        """
        folder = "/".join(source.path.parent.relative_to(mount.root).parts)
        relations, starts = self._index.relations, None
        for link in links.of_note(source.text, source.front):
            if spaces.is_team(link.target):  # only the server can tell, and a check is offline
                continue
            places = relations.places(mount, folder, link)
            if any(os.path.exists(each) for place in places for each in with_endings(place)):
                continue
            by_name = not (exact and link.is_path)
            entry = relations.target(mount, folder, link) if by_name else None
            if entry.mount.scope not in ("local", "user") if entry else by_name and self._is_an_attachment(mount, link):
                continue
            starts = starts or {each.link: each.start for each in links.placed(source.text, source.front)[::-1]}
            key = keys.find(source, link.kind)
            line = line_at(source.text, starts.get(link, key.start if key else 0))
            problem = partial(Problem, source.path, line, kind="link")
            fixable = partial(Fixable, source.path, line, kind="link", severity="error")
            named = f'"{link.target[:200]}"'
            missing = f"links to {named}, which does not exist. Correct or remove the link"
            if entry is not None:
                yield problem(f"{named} is a private note, which nobody else has. Share it, or unlink it")
            elif link.kind == "wikilink":
                yield problem(f"no note is called {named} yet. Write it, or correct the name")
            elif not link.is_path:
                severity: Severity = "error" if link.kind in ("requires", "related") else "warning"
                yield problem(f"`{link.kind}` names {named}, which is no note. Correct or remove it", severity=severity)
            elif link.kind == "source" or not self._would_be_a_note(places[0]):
                yield problem(missing)
            elif moved := self._moved_to(source.path.parent, link):
                mend = partial(_retargeted, link, moved)
                yield fixable(f'links to {named}, which is now "{moved}". Correct the link', mend=mend)
            else:
                yield fixable(missing) if source.path.name == INDEX else problem(missing, severity="error")

    def _is_an_attachment(self, mount: Mount, link: Link) -> bool:
        """Whether a link names a file anywhere in the vault, which is how Obsidian finds attachments."""
        by_name = link.kind == "wikilink" or "/" not in link.target
        found = self._files.get(posixpath.basename(link.target), ()) if by_name else ()
        return any(path.is_relative_to(mount.root) for path in found)

    def _would_be_a_note(self, place: str) -> bool:
        return place.lower().endswith(SUFFIXES) and any(map(Path(place).is_relative_to, self._vaults))

    def _moved_to(self, folder: Path, link: Link) -> str:
        """The relative path to the only note with the missing one's file name. Empty unless there is exactly one."""
        name = posixpath.basename(link.target)
        found = self._files.get(name, []) if name != INDEX and name.lower() != "readme.md" else []
        return links.way_to(found[0], folder) if len(found) == 1 else ""

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for vault in self._vaults:
            for folder, folders, names in os.walk(vault):
                folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
                for name in names:
                    by_name[name].append(Path(folder, name))
        return dict(by_name)


def _retargeted(link: Link, target: str, source: Source) -> Source:
    placed = (each for each in links.placed(source.text, source.front) if each.link == link)
    return source.spliced(Splice(each.start, each.end, links.quoted(target)) for each in placed)
