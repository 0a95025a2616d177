"""Pairs of close sentences whose values differ, the likeliest conflict first.

Whether both can be true takes a reader, so each pair is put as a question. A sentence is compared only with the few
that share its rarer words, so the work grows with the number of sentences.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cuecard.index.drift.dismissals import finding_id
from cuecard.index.meaning import Meaning
from cuecard.index.query import content_terms
from cuecard.system.project import WRITABLE
from cuecard.upkeep.audit import facts
from cuecard.upkeep.audit.documents import Document
from cuecard.upkeep.audit.facts import Fact, Value
from cuecard.upkeep.audit.finding import Finding, quoted

_CROWD = 30  # sentences; a word that more of them share names no one thing
_NEIGHBOURS = 5
_FEWEST_SENTENCES = 200  # a smaller project is taken to have this many, or none of its words would count as rare
_LEAST_SHARED = 0.17
_MOST_READ = 150  # pairs that the model reads

# The parts of a pair's score, as log odds. They were chosen on the development cases of benchmarks/audit.py.
_CLOSENESS = 11
_AS_MANY_DIGITS = 1
_SHAPES = {"name": -1.5, "word": -4.5}  # what differs may be the subject, and not the value
_RIVALS = -1.3  # one form, filled in for many subjects
_COMMON = -2  # the words in common name many things
_GIVES_BOTH = -4  # a text that knows of both values is listing them
_OTHER_NAMES = -4.5  # `Postgres is on port 5432` and `Redis is on port 6379`
_CODE = -1.2  # a line of code is often an example
_WORTH_ASKING = 3.5


@dataclass(frozen=True, slots=True)
class _Pair:
    one: Fact
    other: Fact
    value: Value
    other_value: Value
    shared: float  # the share of their words that the other has too, rare ones counting more
    crowd: float  # roughly how many sentences speak of the same thing


def find(documents: list[Document], meaning: Meaning) -> Iterator[Finding]:
    every = [fact for document in documents for fact in facts.of(document)]
    givers = defaultdict(list)
    for fact in every:
        for value in fact.values:
            givers[fact.document, value].append(fact)
    pairs, rivals = list(_differing(every)), defaultdict(set)
    for pair in pairs:
        rivals[pair.one].add(pair.other_value)
        rivals[pair.other].add(pair.value)
    odds = {
        pair: _odds(pair, len(rivals[pair.one]) * len(rivals[pair.other]), _gives_both(pair, givers)) for pair in pairs
    }
    read = heapq.nlargest(_MOST_READ, pairs, key=lambda pair: odds[pair] + _CLOSENESS * _by_words(pair))
    scores = {pair: odds[pair] + _CLOSENESS * _closeness(pair, meaning) for pair in read}
    asked: set[tuple[Document, Value, Value]] = set()
    for pair in sorted(read, key=scores.__getitem__, reverse=True):
        # One text against many that agree with each other is one question.
        sides = {(pair.one.document, pair.value, pair.other_value), (pair.other.document, pair.other_value, pair.value)}
        if scores[pair] >= _WORTH_ASKING and asked.isdisjoint(sides):
            yield _finding(pair)
        asked |= sides


def _differing(every: list[Fact]) -> Iterator[_Pair]:
    holders = defaultdict(set)
    for fact in every:
        for word in fact.words:
            holders[word].add(fact)
    total = max(len(every), _FEWEST_SENTENCES)
    weights = {word: math.log1p(total / max(len(held), 2)) for word, held in holders.items()}

    def weight(words: Iterable[str]) -> float:
        return math.fsum(map(weights.__getitem__, words))

    for one, other in _neighbours(every):
        if _may_conflict(one.document, other.document) and (values := facts.difference(one, other)):
            own, others = _subject(one, values[0]), _subject(other, values[1])
            ours, theirs = own & other.context, others & one.context
            shared = (weight(ours) / (weight(own) + 1) + weight(theirs) / (weight(others) + 1)) / 2
            if shared >= _LEAST_SHARED:
                yield _Pair(one, other, *values, shared, _crowd([holders[word] for word in ours | theirs]))


def _crowd(holders: list[set[Fact]]) -> float:
    """Estimate the sentences on a subject: between how many have its rarest shared word, and how many have them all."""
    rarest, *others = sorted(holders, key=len)
    return math.sqrt(max(len(rarest), 2) * max(len(rarest.intersection(*others)), 2))


def _neighbours(every: list[Fact]) -> list[tuple[Fact, Fact]]:
    """Pair each sentence with those of other texts that share the most rare words, and shapes of value, with it."""
    holders = defaultdict(list)
    for at, fact in enumerate(every):
        for key in _keys(fact):
            holders[key].append(at)
    pairs = set()
    for at, fact in enumerate(every):
        votes = Counter(other for key in _keys(fact) if len(holders[key]) <= _CROWD for other in holders[key])
        others = [(-count, other) for other, count in votes.items() if every[other].document is not fact.document]
        pairs |= {(min(at, other), max(at, other)) for _, other in sorted(others)[:_NEIGHBOURS]}
    return [(every[one], every[other]) for one, other in sorted(pairs)]


def _keys(fact: Fact) -> list[tuple[str, str]]:
    words = fact.words.union(content_terms(fact.place)) if fact.values else fact.words
    return [(shape, word) for shape in {"word", *(value.shape for value in fact.values)} for word in words]


def _may_conflict(one: Document, other: Document) -> bool:
    """Whether two texts can conflict. Not if neither can be edited from here, or if they govern different files."""
    if one.entry.mount.scope not in WRITABLE and other.entry.mount.scope not in WRITABLE:
        return False
    if not one.note and not other.note:
        return one.folder == other.folder
    return not (one.paths and other.paths and one.paths.isdisjoint(other.paths))


def _subject(fact: Fact, value: Value) -> frozenset[str]:
    return fact.words.difference(content_terms(value.text)) if value.shape in ("name", "word") else fact.words


def _gives_both(pair: _Pair, givers: dict[tuple[Document, Value], list[Fact]]) -> bool:
    """Whether either text gives the other's value too. One as short as `30` must come with a word of its sentence."""
    return any(
        len(value.text) > 3 or not each.words.isdisjoint(fact.words)
        for fact, value, rival in ((pair.one, pair.value, pair.other), (pair.other, pair.other_value, pair.one))
        for each in givers.get((rival.document, value), ())
    )


def _odds(pair: _Pair, rivals: int, gives_both: bool) -> float:
    """The log odds of a conflict, closeness aside. `rivals` is the product of how many other values each side met."""
    odds = _SHAPES.get(pair.value.shape, 0) + _RIVALS * math.log(rivals) + _COMMON * math.log(pair.crowd / 2)
    if pair.value.shape == "number" and len(pair.value.text) == len(pair.other_value.text) > 1:
        odds += _AS_MANY_DIGITS
    swap = facts.swapped(pair.one, pair.other)
    if swap and pair.value.shape not in _SHAPES and all(words[:1].isupper() for words in swap):
        odds += _OTHER_NAMES
    if gives_both:
        odds += _GIVES_BOTH
    return odds + _CODE * sum(fact.sentence.is_code for fact in (pair.one, pair.other))


def _closeness(pair: _Pair, meaning: Meaning) -> float:
    """The cosine of the two sentences, each in its place and without its value."""
    one, other = (
        f"{fact.place}: {fact.wording.replace(value.text, '')}"
        for fact, value in ((pair.one, pair.value), (pair.other, pair.other_value))
    )
    if meaning.reads(one) and meaning.reads(other):
        return float(meaning.cosines([one], [other])[0, 0])
    return _by_words(pair)


def _by_words(pair: _Pair) -> float:
    """Estimate a pair's cosine from its share of words in common."""
    return 0.2 + 0.55 * pair.shared


def _finding(pair: _Pair) -> Finding:
    here, there = pair.one.document, pair.other.document
    line, other_line = here.line_at(pair.one.sentence.offset), there.line_at(pair.other.sentence.offset)
    name = finding_id(
        "conflicting", *sorted((f"{here.entry.key} {pair.value.text}", f"{there.entry.key} {pair.other_value.text}"))
    )
    evidence = (
        f"Is it {pair.value.text} or {pair.other_value.text}? This says {quoted(pair.one.sentence.text)}, "
        f"and {there.name} (line {other_line}) says {quoted(pair.other.sentence.text)}"
    )
    step = "Correct one, or dismiss this if both hold. To have your agent judge, use the MCP prompt `review_conflicts`."
    return Finding(name, "conflicting", here.path, line, evidence, step, here.note, "", there.path, other_line)
