"""An index of skills. All of a skill's words count, but it has two vectors however long it is."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from cuecard.index.cache import Cache, key_of
from cuecard.index.corpus import POSTING, Bag
from cuecard.index.entry import FORMAT_VERSION, Analysis, Entry
from cuecard.index.index import Index
from cuecard.index.listed import ListedIndex
from cuecard.index.names import Names
from cuecard.index.passages import LABEL, Passage
from cuecard.index.relations import Relations
from cuecard.index.rules.rulebook import Rulebook
from cuecard.index.rules.shelves import Shelf
from cuecard.index.terms import terms
from cuecard.notes import note, skill
from cuecard.notes.frontmatter import Fault
from cuecard.notes.listed import Listed
from cuecard.notes.note import Content
from cuecard.notes.skill import Skill
from cuecard.notes.vault import Vault
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.system.project import Mount

TYPE = "skill"

_OWN_VERSION = 2  # raise it with any change to a skill's terms, or to the texts that are embedded
_OPENING_CHARACTERS = 700
_USUAL_WORDS = 400  # in a body of this length, one use of a word counts for about half of one in the description
_CODE_AND_MARKUP = regex(r"```.*?```|[#*`|]|-{3,}", re.DOTALL)
_NO_DESCRIPTION = Fault(1, "has no `description`, so most hosts ignore it. Add one to its frontmatter")


@dataclass(frozen=True, slots=True)
class SkillAnalysis(Analysis):
    """Its first passage stands for the name and the description, and its second is the whole body."""

    skill: Skill
    presence: dict[str, float]  # how much the skill is about each of its terms, up to 1
    name_terms: frozenset[str]

    def meaning(self, passage: Passage) -> str:
        return _meanings(self.skill)[passage != LABEL]


class SkillIndex(ListedIndex):
    """Holds SKILL.md files by the paths at which hosts reach them. A skill's id is its folder."""

    _batch = 20  # as they are long, and a hook's notes must not come too late for them

    def __init__(self, mounts: Sequence[Mount], notes: Index) -> None:
        super().__init__(mounts, notes.project_root, notes.model)
        self._notes = notes
        self.names = _SkillNames(notes.project_root, mounts)
        self.relations = Relations(self.names, notes.project_root)

    def named(self, mount: Mount, name: str) -> Entry | None:
        return self._entries.get((mount, name))

    def hold_only(self, mount: Mount, names: frozenset[str]) -> None:
        """Read just these files of a mount, from the next `refresh` on. Their links must have been checked."""
        self._vaults[self.mounts.index(mount)].names = names

    def rulebooks(self) -> dict[Shelf, Rulebook]:
        """A skill is named, and is not searched for rules."""
        return {}

    def _vault(self, mount: Mount) -> Vault:
        return _Linked(mount)

    def _cache(self, mount: Mount) -> Cache:
        owner = "\0".join((mount.layout, mount.scope, str(self.project_root)))
        return Cache.named("index", os.fsencode(owner), 1000 * FORMAT_VERSION + _OWN_VERSION)

    def _analysed(self, data: bytes, name: str) -> Analysis:
        content, _ = note.read(data, name)
        own = _skill(content, name)
        names = terms(f"{_spaced(own.folder_name)} {_spaced(own.own_name)}")
        bag = Bag.of([(names + terms(own.purpose), names), (terms(own.method), [])], (0, 1))
        keys = b"".join(key_of(text.encode()) for text in _meanings(own))
        return Analysis(content, (LABEL, Passage(0, len(content.body), ())), bag, keys)

    def _placed(self, mount: Mount, name: str, analysis: Analysis) -> Analysis:
        own = _skill(analysis.content, name)
        content = _as_skill(analysis.content, own, id_of(mount, name))
        name_terms = frozenset(terms(_spaced(own.folder_name)))
        presence = dict(_presence(analysis.bag))
        return SkillAnalysis(content, analysis.passages, analysis.bag, analysis.vector_keys, own, presence, name_terms)

    def _catch_up(self) -> None:
        while self._notes.busy and self._notes.has_rules_left and not self._closed:  # which go first, as pages do not
            time.sleep(0.05)
        super()._catch_up()


def analysis_of(entry: Entry) -> SkillAnalysis:
    assert isinstance(entry.analysis, SkillAnalysis)
    return entry.analysis


def id_of(mount: Mount, name: str) -> str:
    folder = PurePosixPath(name).parent.as_posix()
    return printable(folder if mount.boundary or os.path.isabs(name) else f"~/{folder}")


class _Linked(Listed):
    def _follows(self, name: str, real_path: str) -> bool:
        return True


class _SkillNames(Names):
    def candidates(self, name: str) -> list[Entry]:
        """Copies of one skill make no name ambiguous."""
        found = sorted(super().candidates(name), key=lambda entry: entry.order)
        return found[:1] if len({Path(entry.path).parent.name for entry in found}) == 1 else found


def _skill(content: Content, name: str) -> Skill:
    return skill.read(content, printable(PurePosixPath(name).parent.name))


def _as_skill(content: Content, own: Skill, skill_id: str) -> Content:
    """The content without what would make it act as a note: cues, guards, checks, links and requirements."""
    faults = [each for each in content.faults if each.kind in ("unread", "conflict") or each.line == 1]
    return replace(
        content,
        id=skill_id,
        title=own.name,
        type=TYPE,
        category="",
        aliases=(own.folder_name,),
        tags=(),
        requires=(),
        links=(),
        ended=None,
        stale_after="",
        properties="",
        fields={},
        faults=tuple(faults or (() if own.description else (_NO_DESCRIPTION,))),
    )


def _meanings(own: Skill) -> tuple[str, str]:
    """The texts that are embedded: what the skill is for, and how its body opens."""
    opening = " ".join(_CODE_AND_MARKUP.sub(" ", own.method[: 10 * _OPENING_CHARACTERS]).split())[:_OPENING_CHARACTERS]
    name = _spaced(own.folder_name)
    return f"{name}: {own.purpose or opening}", f"{name}: {opening or own.purpose}"


def _presence(bag: Bag) -> Iterator[tuple[str, float]]:
    postings = np.frombuffer(bag.postings, POSTING)
    in_body, counts = postings["passage"] == 1, postings["text"].astype(np.float32)
    damping = 1.2 * (0.1 + 0.9 * counts[in_body].sum() / _USUAL_WORDS)
    presence = np.zeros(len(bag.vocabulary))
    np.maximum.at(presence, postings["term"], np.where(in_body, counts / (counts + damping), 1))
    return zip(bag.vocabulary, presence.tolist(), strict=True)


def _spaced(name: str) -> str:
    return name.replace("-", " ").replace("_", " ")
