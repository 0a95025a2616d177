"""Notice that a new note says what an old one does.

Only a rewording with no word of its own is refused. The model puts "enabled" next to "disabled" and "staging"
next to "production", so a note that is merely close may be a correction or a sibling: it is saved, and the
reply names the old one.
"""

import re
from dataclasses import dataclass

from cuecard.search import rank
from cuecard.search.embedder import unit
from cuecard.search.entry import Entry
from cuecard.search.index import Index
from cuecard.search.query import content_terms

_CANDIDATES = 3
_WORTH_COMPARING, _CLOSE = 0.45, 0.7  # cosines
_SAME_WORDS = 0.7
_MAX_CHARACTERS = 100_000
_FILLERS = "always every use make sure ensure keep kept remember note done"
# Search skips these, but they change what a sentence says, and so does the word that follows them.
_TURNS = re.compile(
    r"(?:\b(not|never|no|nor|or|if|only|some|few|most|more|other|same|own|again|before|after|during|until"
    r"|above|below|over|under|off|out|up|down|than)\b|n['’]t\b)(?=(.{0,60}))",
    re.IGNORECASE | re.DOTALL,
)
_INSTEAD = re.compile(r"\b(?:instead\s+of|rather\s+than)\b", re.IGNORECASE)
_VALUES = re.compile(r"\d+|[<>=+%]|(?<=\w)#|(?<=\w )[A-HJ-Z]\b|\b(?:one|once)\b")


@dataclass(frozen=True, slots=True)
class Likeness:
    entry: Entry
    says_the_same: bool


def closest(index: Index, title: str, text: str, scope: str) -> Likeness | None:
    """A rewording in `scope`, else one in another scope, else a note that is close."""
    if not len(index):
        return None
    signals, relations = rank.Signals.measure(index, f"{title}: {text}"), index.relations
    scores = rank.by_note(index.corpus, signals.fused(rank.FOR_NOTES))
    cosines = rank.by_note(index.corpus, signals.similarity((1, 0, 0)))
    best = rank.best_first(index, scores, scores > 0, _CANDIDATES)
    close = None
    for entry in (*best, *sorted(index.names.called(title) - set(best), key=lambda entry: entry.order)):
        if entry in relations.successors or entry in relations.handoffs or entry in relations.retired:
            continue
        own = entry.content
        new, old = _said(title, text), _said(own.title, own.body)
        shared = overlap(new, old)
        if shared >= _SAME_WORDS and _is_rewording(title, new, own.title, old):
            if entry.mount.scope == scope:
                return Likeness(entry, True)
            close = close if close and close.says_the_same else Likeness(entry, True)
        cosine = float(cosines[entry.number]) if signals.query.fluency > 0.8 else 0.0
        if not close and _WORTH_COMPARING <= cosine < _CLOSE:  # that was of one passage; now compare the wholes
            cosine = max(_cosine(index, new, old), _cosine(index, f"{title}: {new}", f"{own.title}: {old}"))
        if not close and (shared >= _SAME_WORDS or cosine >= _CLOSE):
            close = Likeness(entry, False)
    return close


def _is_rewording(title: str, text: str, old_title: str, old_text: str) -> bool:
    is_copy = _words(text) == _words(old_text)
    text, old_text = _with_not(text), _with_not(old_text)
    new, old = _words(text), _words(old_text)
    known = {*content_terms(f"{old_title} {old_text}"), *content_terms(_FILLERS)}
    if is_copy and not known.issuperset(content_terms(title)):
        return False  # one template under two titles
    in_place = sum(one == other for one, other in zip(new, old, strict=False))
    swapped = new != old and sorted(new) == sorted(old) and 2 * in_place >= len(new)
    titled = set(_VALUES.findall(title)) <= set(_VALUES.findall(f"{old_title} {old_text}"))
    same_values = titled and _VALUES.findall(text) == _VALUES.findall(old_text)
    return known.issuperset(content_terms(text)) and same_values and turns(text) == turns(old_text) and not swapped


def _said(title: str, body: str) -> str:
    return re.sub(r"\A# .*\n", "", body[:_MAX_CHARACTERS]).strip() or title


def _with_not(text: str) -> str:
    return _INSTEAD.sub("not", text)


def turns(text: str) -> set[tuple[str, ...]]:
    return {((word or "not").lower(), *content_terms(following)[:1]) for word, following in _TURNS.findall(text)}


def overlap(text: str, other: str) -> float:
    one, two = ({*content_terms(_with_not(each))} - {*content_terms(_FILLERS)} for each in (text, other))
    return len(one & two) / max(len(one | two), 1)


def _cosine(index: Index, text: str, other: str) -> float:
    if (embedder := index.embedder) is None:
        return 0.0
    return float(embedder.standard(unit(embedder.query(text[:2000])) @ unit(embedder.query(other[:2000]))))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
