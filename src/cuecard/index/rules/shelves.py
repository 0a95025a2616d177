"""Keep a rulebook for each vault, and one for each folder whose own instruction file was split."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from cuecard.index import parts
from cuecard.index.corpus import Corpus
from cuecard.index.embedder import Embedder
from cuecard.index.entry import Entry
from cuecard.index.rules.rulebook import Rulebook
from cuecard.notes.cue_keys import cues_of
from cuecard.notes.handoffs import is_handoff
from cuecard.system.classes import dataclass
from cuecard.system.project import Mount

_MOST_PASSAGES = 1500  # of a rulebook, which is scored at every tool call
_BINDING_TERMS = (" never ", " must ", " alway ", " prefer ", " avoid ")


@dataclass(frozen=True, slots=True)
class Shelf:
    mount: Mount
    folder: str  # of the project, with a closing slash, if its rules hold only there
    file: str = ""  # an instruction file, which is scored by itself


class Shelves:
    """Rulebooks are made when they are first asked for, and again after one of their notes has changed."""

    def __init__(self, project_root: Path) -> None:
        self._root = project_root
        self._notes = defaultdict[Shelf, dict[Entry, float]](dict)  # each with how much it reads like rules
        self._books: dict[Shelf, Rulebook] = {}
        self._outdated = set[Shelf]()

    def add(self, entry: Entry) -> None:
        if _may_hold_rules(entry):
            self._notes[_shelf(entry)][entry] = _likeness(entry)
            self._outdated.add(_shelf(entry))

    def remove(self, entry: Entry) -> None:
        if self._notes[_shelf(entry)].pop(entry, None) is not None:
            self._outdated.add(_shelf(entry))

    def got_vectors(self, entry: Entry) -> None:
        if (book := self._books.get(_shelf(entry))) and entry in book.rows:
            self._outdated.add(_shelf(entry))

    def rulebooks(self, corpus: Corpus, embedder: Embedder | None) -> dict[Shelf, Rulebook]:
        while self._outdated:
            shelf = self._outdated.pop()
            earlier, notes = self._books.pop(shelf, None), self._notes[shelf]
            if notes:
                vectors = {entry: corpus.vectors_of(entry.number) for entry in _likeliest(notes)}
                self._books[shelf] = Rulebook(vectors, embedder, self._exists, _passages(notes), earlier)
        return self._books

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._root / path)


def _shelf(entry: Entry) -> Shelf:
    return Shelf(entry.mount, parts.folder_of(entry), entry.name if entry.mount.layout == "instructions" else "")


def _may_hold_rules(entry: Entry) -> bool:
    """Whether the note's occasions are cuecard's to find. Cues and guards say otherwise, except on a split's note."""
    content = entry.content
    if entry.mount.is_reference or content.ended or content.why_withheld or is_handoff(content, entry.name):
        return False
    cues = cues_of(content.fields, entry.mount.layout)
    is_cued = cues and any((cues.always, cues.paths, cues.commands, cues.keywords, cues.guards))
    return parts.is_part(entry) or not is_cued


def _likeness(entry: Entry) -> float:
    vocabulary = f" {entry.analysis.bag.terms} "
    binding = sum(term in vocabulary for term in _BINDING_TERMS)
    return parts.is_part(entry) * 10 + (binding + 0.5) / (len(entry.analysis.passages) + 5)


def _likeliest(notes: dict[Entry, float]) -> list[Entry]:
    """The notes that a rulebook has room for, in their vault's order."""
    chosen, room = [], _MOST_PASSAGES
    for entry in sorted(notes, key=lambda entry: (-notes[entry], entry.order)):
        if (size := len(entry.analysis.passages)) <= room:
            chosen.append(entry)
            room -= size
    return sorted(chosen, key=lambda entry: entry.order)


def _passages(notes: Iterable[Entry]) -> int:
    """How many the vault has. A note that no rulebook could hold is a log or a dump, and makes no rule less likely."""
    return sum(size for entry in notes if (size := len(entry.analysis.passages)) <= _MOST_PASSAGES)
