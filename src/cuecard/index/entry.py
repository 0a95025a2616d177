"""A note as the index holds it, and the analysis that gets it there."""

import os
from dataclasses import field

import numpy as np

from cuecard.index import passages
from cuecard.index.cache import key_of
from cuecard.index.corpus import Bag
from cuecard.index.embedder import Array, Embedder
from cuecard.index.passages import Passage
from cuecard.index.terms import terms
from cuecard.notes import note
from cuecard.notes.note import Content
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.project import SCOPES, Mount, Scope

# Raise with any change to how notes are read, cut or turned into terms: every index then rebuilds itself.
FORMAT_VERSION = 16

_NO_BRACKETS = str.maketrans("", "", "[]")


@dataclass(frozen=True, slots=True)
class Analysis:
    """A note's content, cut into passages and terms. It depends only on the file's name and bytes, so it is cached."""

    content: Content
    passages: tuple[Passage, ...]
    bag: Bag
    vector_keys: bytes  # 16 bytes a passage

    @property
    def keys(self) -> list[bytes]:
        return [self.vector_keys[at : at + 16] for at in range(0, len(self.vector_keys), 16)]

    def meaning(self, passage: Passage) -> str:
        return _meaning(self.content, passage)


@dataclass(eq=False, slots=True)
class Entry:
    """An analysed note at its place in a vault."""

    mount: Mount
    name: str  # the path in the vault
    revision: str
    cache_key: bytes
    analysis: Analysis
    number: int = -1  # in the corpus
    repository: str = ""  # with `commit`, where a team note was pushed from
    commit: str = ""
    path: str = field(init=False)

    def __post_init__(self) -> None:
        self.path = str(self.mount.root / self.name)

    @property
    def content(self) -> Content:
        return self.analysis.content

    @property
    def scope(self) -> Scope:
        return self.mount.scope

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def key(self) -> str:
        """The note's name in stores that outlive an edit: its scope and id."""
        return f"{self.mount.name if self.mount.is_reference else self.mount.scope}:{self.content.id}"

    @property
    def order(self) -> tuple[int, str, str]:
        return SCOPES.index(self.mount.scope), self.name, str(self.mount.root)

    def text(self, passage: Passage) -> str:
        return self.content.body[passage.start : passage.end]

    def fluency(self, embedder: Embedder | None, vectors: Array) -> Array:
        """How much of each passage the model reads, given their vectors."""
        if embedder is None:
            return np.ones(len(vectors), np.float32)
        label = f"{self.content.title} {self.content.description}"
        return embedder.fluencies([self.text(passage) or label for passage in self.analysis.passages], vectors)


def cache_key(name: str, data: bytes) -> bytes:
    return key_of(os.fsencode(name), data)


def analyse(data: bytes, name: str) -> Analysis:
    content, outline = note.read(data, name)
    body = content.body
    cut = passages.cut(body, outline.blocks)
    labels = " ".join((content.description, *content.tags, *content.aliases, content.properties))
    if labels.strip() or not cut:
        cut.insert(0, passages.LABEL)
    title = terms(content.title)
    texts = (body[passage.start : passage.end] for passage in cut)
    hidden = {passage for passage, text in zip(cut, texts, strict=True) if passages.is_apparatus(text)}
    prose = (
        {term for each in cut if each not in hidden for term in terms(body[each.start : each.end])} if hidden else set()
    )
    pairs: list[tuple[list[str], list[str]]] = []
    for passage in cut:
        above = (
            *passages.heading_path(content.title, passage),
            *(body[start:end] for start, end in passage.leads),
        )
        text = body[passage.start : passage.end]
        if passage in hidden:  # it can be found, but must not outweigh prose by repeating names
            pairs.append(([term for term in dict.fromkeys(terms(text)) if term not in prose], []))
        else:
            pairs.append((terms(text), title + terms(" ".join(above))))
    # What names the note is counted once, with its first passage.
    names = {*terms(content.id), *terms(note.strip_suffix(printable(name)))} - {*title}
    pairs[0] = (pairs[0][0] + terms(labels), pairs[0][1] + terms(" ".join(content.tags)) + sorted(names))
    chunks = [passage.chunk - cut[0].chunk for passage in cut]
    keys = b"".join(key_of(_meaning(content, passage).encode()) for passage in cut)
    return Analysis(content, tuple(cut), Bag.of(pairs, chunks), keys)


def _meaning(content: Content, passage: Passage) -> str:
    if passage == passages.LABEL:
        # A description says better what the note is about, and properties would blur it.
        facts = "" if content.description else content.properties.translate(_NO_BRACKETS)
        labels = (*content.aliases, *content.tags, *facts.splitlines())
        return f"{content.title}: {content.description} {', '.join(labels)}"[:1000]
    if passages.is_apparatus(content.body[passage.start : passage.end]):
        return content.title
    return passages.meaning(content.title, content.body, passage)
