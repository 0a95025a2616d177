"""Narrow a search or a listing by tag, folder, category, type and scope."""

import difflib
import os
from functools import lru_cache
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.index.entry import Entry
from cuecard.index.searchable import Searchable
from cuecard.index.terms import terms
from cuecard.notes.links import as_names
from cuecard.notes.note import fold
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.project import SCOPES


@dataclass(frozen=True, slots=True)
class Filters:
    """Conditions that narrow a search. A note must fit every one that is given, and have at least one of the tags."""

    tags: tuple[str, ...] = ()
    folder: str | None = None
    category: str | None = None
    type: str | None = None
    scope: str | None = None

    def __post_init__(self) -> None:
        if self.scope and fold(self.scope) not in SCOPES:
            raise CuecardError(f'"{self.scope}" is not a scope. Use one of: {", ".join(SCOPES)}.')

    def __bool__(self) -> bool:
        return bool(self.tags or self.folder or self.category or self.type or self.scope)

    def select(self, index: Searchable) -> list[Entry]:
        entries = {entry for tag in self.tags for entry in carrying(index, tag)} if self.tags else index
        fitting = [entry for entry in entries if self._fits(entry)]
        # Naming an excluded folder asks for what is in it.
        return [entry for entry in fitting if not entry.content.excluded] or (fitting if self.folder else [])

    def _fits(self, entry: Entry) -> bool:
        pairs = ((self.category, entry.content.category), (self.type, entry.content.type))
        named = (*pairs, (self.scope, entry.mount.scope))
        if any(wanted and fold(as_names(wanted)) != fold(own) for wanted, own in named):
            return False
        if not self.folder:
            return True
        # In the vault, or as a shell completes it: with some or all of the vault's own path in front.
        folder, path = _as_prefix(self.folder), fold(printable(entry.path.replace(os.sep, "/")))
        if folder not in path:
            return folder == "./"
        vault_end = len(path) - len(fold(printable(entry.name)))
        starts = [0, *(at + 1 for at in range(vault_end) if path[at] == "/")]
        return folder in ("./", "/") or any(
            path.startswith(folder, at) for at in starts if at + len(folder) >= vault_end
        )


@lru_cache(maxsize=1)  # it is asked for once for each note
def _as_prefix(folder: str) -> str:
    return fold(Path(printable(folder).replace("\\", "/")).as_posix().strip("/")) + "/"


def carrying(index: Searchable, tag: str) -> set[Entry]:
    """The notes with a tag. As in Obsidian, `a` also finds `a/b`."""
    tag = fold(tag)
    nested = (entries for own, entries in index.tagged.items() if own.startswith(f"{tag}/"))
    return index.tagged.get(tag, set()).union(*nested)


class UnknownTag(str):
    """The notice that no note has a tag."""

    tag: str


def unknown_tag_notices(index: Searchable, tags: tuple[str, ...]) -> list[str]:
    unknown = [tag for tag in tags if not carrying(index, tag)]
    return tag_advice(unknown, {tag: len(index.tagged[tag]) for tag in index.tagged}) if unknown else []


def tag_advice(unknown: list[str], counts: dict[str, int]) -> list[str]:
    """A notice for each of the first ten unknown tags, naming the tags that may have been meant."""
    notices, common = list[str](), sorted(counts, key=lambda known: (-counts[known], known))
    for tag in unknown[:10]:
        wanted, stems = fold(tag)[:80], set(terms(tag))
        near = difflib.get_close_matches(wanted, common, n=3, cutoff=0.65)
        near += [known for known in common if known.startswith(wanted) or stems.intersection(terms(known))]
        if near:
            advice = f"Nearest tags: {', '.join(list(dict.fromkeys(near))[:5])}."
        else:
            advice = f"Most used tags: {', '.join(common[:8])}." if common else "No note has tags."
        notice = UnknownTag(f'No note has the tag "{tag}". {advice}')
        notice.tag = tag
        notices.append(notice)
    return notices
