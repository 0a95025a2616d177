"""Find the old note that a new one repeats.

Only a note that adds nothing is refused. One that is merely close may be a correction or a sibling: it is saved,
and the reply names the old one.
"""

import re

from cuecard.edits import likeness
from cuecard.index import rank
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.index.meaning import Meaning
from cuecard.system.classes import dataclass

_CANDIDATES = 3
_WORTH_READING, _CLOSE = 0.45, 0.7  # cosines with a note's best passage
_MAX_CHARACTERS = 100_000


@dataclass(frozen=True, slots=True)
class Likeness:
    entry: Entry
    says_the_same: bool


def closest(index: Index, title: str, text: str, scope: str) -> Likeness | None:
    """The note that the text repeats: a rewording in `scope`, else one in another scope, else a note that is close."""
    if not len(index):
        return None
    signals, relations = rank.Signals.measure(index, f"{title}: {text}"), index.relations
    scores = rank.by_note(index.corpus, signals.fused(rank.FOR_NOTES))
    cosines = rank.by_note(index.corpus, signals.similarity((1, 0, 0)))
    best = rank.best_first(index, scores, scores > 0, _CANDIDATES)
    new, close = _text(title, text), None
    for entry in (*best, *sorted(index.names.called(title) - set(best), key=lambda entry: entry.order)):
        if entry in relations.successors or entry in relations.handoffs or entry in relations.retired:
            continue
        if entry.mount.is_reference:  # a rule may say what a page describes
            continue
        if likeness.adds_nothing(new, old := _text(entry.content.title, entry.content.body)):
            if entry.mount.scope == scope:
                return Likeness(entry, True)
            close = close if close and close.says_the_same else Likeness(entry, True)
        cosine = float(cosines[entry.number]) if signals.query.fluency > 0.8 else 0.0
        meaning = Meaning(index.embedder if cosine >= _WORTH_READING else None)
        if not close and (cosine >= _CLOSE or likeness.is_close(new, old, meaning)):
            close = Likeness(entry, False)
    return close


def _text(title: str, body: str) -> likeness.Text:
    return likeness.Text(title, re.sub(r"\A# .*\n", "", body[:_MAX_CHARACTERS]).strip() or title)
