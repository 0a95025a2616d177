"""Notes that say what another note, or an instruction file, says.

A text is compared only with the few that share most of its sentences and rare words, never with all.
"""

import heapq
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from cuecard.edits import likeness
from cuecard.edits.likeness import FEWEST_WORDS
from cuecard.index.drift.dismissals import finding_id
from cuecard.index.meaning import Meaning
from cuecard.notes.cue_keys import cues_of
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex
from cuecard.upkeep.audit.documents import Document
from cuecard.upkeep.audit.finding import Finding

_RARE_WORDS, _CROWD, _CANDIDATES = 12, 30, 3
_FEW_TEXTS = 500  # so few that the audit can embed what the index has yet to
_WORTH_READING, _MOST_READ = 0.4, 500  # a cosine, and pairs
_LONGEST_REWORDED = 700  # characters; the model reads no more at once, and two long texts on a topic are always alike
_NOT_TEXT = regex(r"^#{1,6} .*|^\[[^\]\n]+\]: .*|<!--[^>]*>|(?<=\])\([^()\s]*\)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class _Text(likeness.Text):
    """A document's text for comparison, without headings and link targets."""

    document: Document


def find(documents: list[Document], meaning: Meaning) -> Iterator[Finding]:
    every = (_Text(d.entry.content.title, _NOT_TEXT.sub("", d.entry.content.body).strip(), d) for d in documents)
    texts = [text for text in every if sum(text.sentences.values()) >= FEWEST_WORDS]
    reported: set[_Text] = set()
    of_notes = []
    for one, other in _candidates(texts):
        for copy, original in ((other, one), (one, other)):
            is_open = copy.document.note and reported.isdisjoint((copy, original)) and _is_spare(copy, original)
            if is_open and (share := likeness.copied_share(copy, original)):
                reported.add(copy)
                how = "Every sentence of it is in" if share == 1 else f"{share:.0%} of it is, word for word, in"
                yield _finding(copy, original, how)
        one, other = (one, other) if _is_spare(other, one) else (other, one)
        if one.document.note and other.document.note and reported.isdisjoint((one, other)) and _is_spare(other, one):
            of_notes.append((one, other))
            if likeness.is_edited(one, other):
                reported.add(other)
                yield _finding(other, one, f"It shares {likeness.overlap(one, other):.0%} of its words with")
    for one, other in _worth_reading([pair for pair in of_notes if reported.isdisjoint(pair)], meaning, len(texts)):
        if reported.isdisjoint((one, other)) and likeness.is_reworded(one, other, meaning, len(texts)):
            reported.add(other)
            yield _finding(other, one, "It says in other words what is in")


def _is_spare(copy: _Text, original: _Text) -> bool:
    """Whether the copy could go without a guard or a check going with it."""
    own, others = (cues_of(each.document.entry.content.fields) for each in (copy, original))
    kept = (*others.guards, *others.checks) if others and original.document.note else ()
    return not own or all(each in kept for each in (*own.guards, *own.checks))


def _candidates(texts: list[_Text]) -> list[tuple[_Text, _Text]]:
    counts = Counter(term for text in texts for term in text.document.terms.split())
    holders: defaultdict[str, list[int]] = defaultdict(list)
    keys = []
    for at, text in enumerate(texts):
        shared = (term for term in text.document.terms.split() if counts[term] > 1)
        own = [*heapq.nsmallest(_RARE_WORDS, shared, key=lambda term: (counts[term], term))]
        own += [f" {sentence}" for sentence, length in text.sentences.items() if length >= FEWEST_WORDS]
        keys.append([*own, f" {sorted(text.sentences)}"])
        for key in keys[-1]:
            holders[key].append(at)
    pairs = set()
    for at, own in enumerate(keys):
        votes: Counter[int] = Counter({holders[own[-1]][0]: 1000})  # however many copies there are
        for key in own:
            if len(holders[key]) <= _CROWD:
                votes.update(holders[key])
        del votes[at]
        pairs |= {(min(at, other), max(at, other)) for other, count in votes.most_common(_CANDIDATES) if count > 1}
    return [(texts[one], texts[other]) for one, other in sorted(pairs)]


def _worth_reading(pairs: list[tuple[_Text, _Text]], meaning: Meaning, texts: int) -> list[tuple[_Text, _Text]]:
    """The closest pairs of short notes, closest first."""

    def cosine(one: _Text, other: _Text) -> float:
        if one.document.vector is not None and other.document.vector is not None:
            return meaning.between(one.document.vector, other.document.vector)
        return float(meaning.cosines([one.whole], [other.whole])[0, 0]) if texts <= _FEW_TEXTS else 0

    short = (pair for pair in pairs if all(len(each.body) <= _LONGEST_REWORDED for each in pair))
    cosines = {pair: near for pair in short if (near := cosine(*pair)) >= _WORTH_READING}
    closest = (pair for pair in sorted(cosines, key=cosines.__getitem__, reverse=True) if likeness.may_be_one(*pair))
    return list(islice(closest, _MOST_READ))


def _finding(copy: _Text, original: _Text, how: str) -> Finding:
    here, there = copy.document, original.document
    name = finding_id("duplicate", *sorted((here.entry.key, there.entry.key)))
    step = f"Keep one: move over anything that the other lacks, then run `cuecard rm {shlex.quote(here.note)}`."
    line, other_line = here.entry.content.body_line, _line_of(copy, there)
    return Finding(
        name, "duplicate", here.path, line, f"{how} {there.name}.", step, here.note, "", there.path, other_line
    )


def _line_of(copy: _Text, there: Document) -> int:
    opening = r"[\W_]+".join(map(re.escape, max(copy.sentences, key=len).split()[:6]))
    found = re.search(opening, there.entry.content.body, re.IGNORECASE)
    return there.line_at(found.start() if found else 0)
