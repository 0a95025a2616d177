"""The three searches: by text, by tags and by regular expression. Every hit says why it is one."""

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cuecard.errors import CuecardError
from cuecard.index import memories, prefixes, rank, recency
from cuecard.index.corpus import NOTE
from cuecard.index.embedder import Array
from cuecard.index.entry import Entry
from cuecard.index.filters import Filters, carrying
from cuecard.index.passages import LABEL, Passage, heading_path
from cuecard.index.query import Query, gist
from cuecard.index.rank import Signals
from cuecard.index.searchable import Searchable
from cuecard.index.terms import terms
from cuecard.notes.note import fold
from cuecard.results import Hit
from cuecard.system.files import path_of, printable

MAX_PATTERN = 2000
_SNIPPET = 240
_EXACT_BONUS = 0.5
_CLOSER_PASSAGES = 6  # of reference
_TAG_BONUS = 0.2
_OUTDATED_SHARE = 0.6
ON_SUBJECT = 0.7  # of the best similarity


class Ranked(list[Hit]):
    """The hits of a text search. Scores are relative, so it adds how well the best fit, to compare across indexes."""

    meaning = 0.0  # a cosine
    words = 0.0  # the share of the query's


class TextSearch:
    """One query's scores for every note."""

    def __init__(self, index: Searchable, text: str | Query, filters: Filters) -> None:
        self._index, self._tags = index, filters.tags
        selected = _marked(len(index.numbered), filters.select(index)) if filters else None
        self._signals = signals = Signals.measure(index, text).closer(index, _CLOSER_PASSAGES, selected)
        corpus, query = index.corpus, signals.query
        self._passage_scores = signals.fused(rank.FOR_PASSAGES)
        self.scores = rank.by_note(corpus, signals.fused(rank.FOR_NOTES))
        self._similarity = rank.by_note(corpus, signals.similarity((0.6, 0.4, 0)))
        self._floor = max(self._meaning_floor(), 0.6 * self._similarity.max())
        self.found = (signals.bm25[NOTE][corpus.note_starts] > 0) | (self._similarity >= self._floor)

        self._named = index.names.called(query.text)
        for entry in self._named:
            self.scores[entry.number] += _EXACT_BONUS / len(self._named)
        self._put_own_first()
        # The model thinks OPS-4417 and OPS-4418 are alike; whoever types one does not.
        share = _EXACT_BONUS / max(len(query.text.split()), len(query.identifiers), 1)
        for identifier in query.identifiers:
            self.scores[np.unique(corpus.note_of[corpus.holders(identifier)])] += share
        self._put_corrections_first()
        if selected is not None:
            self.found &= selected
            for entry, matched in _matched_tags(index, filters.tags).items():
                self.scores[entry.number] += _TAG_BONUS * len(matched) / len(filters.tags)
        else:
            self.found &= ~_marked(len(self.found), index.relations.excluded)
        memories.put_newer_first(index, self.scores, self.found, query)

    @property
    def has_words(self) -> bool:
        return bool(self._signals.query.words)

    def best(self, limit: int) -> list[Entry]:
        return rank.best_first(self._index, self.scores, self.found, limit)

    def shares_words(self, entry: Entry) -> bool:
        """Whether the note holds a word of the query, and is not found by its meaning alone."""
        return bool(self._signals.matched(entry))

    def hits(self, limit: int) -> Ranked:
        hits = Ranked(map(self.hit, self.best(limit)))
        covered = self._signals.keywords.note_coverage
        hits.meaning, hits.words = (float(each[self.found].max(initial=0)) for each in (self._similarity, covered))
        return hits

    def hit(self, entry: Entry) -> Hit:
        matched, passages = self._signals.matched(entry), entry.analysis.passages
        scores = self._passage_scores[self._index.corpus.passages_of(entry.number)]
        skipped = int(passages[0] == LABEL and len(passages) > 1)
        passage = passages[skipped + int(scores[skipped:].argmax())]
        if (facts := entry.content.properties) and scores.argmax() == 0 and not set(matched).isdisjoint(terms(facts)):
            passage = LABEL
        text = (facts if passage == LABEL else entry.text(passage)).lower()
        at = min((found for term in matched if (found := text.find(term)) >= 0), default=0)
        score = float(self.scores[entry.number])
        return _hit(self._index, entry, score, self._reason(entry, matched), passage, passage.start + at)

    def explain(self, entry: Entry) -> tuple[int | None, str]:
        """The note's place among the hits, if it has one, and why."""
        if entry.content.excluded:
            return None, entry.content.why_withheld
        if not self.has_words:
            return _explain_literal(self._index, self._signals.query.text, entry)
        matched, query = self._signals.matched(entry), self._signals.query
        held = {query.words[term] for term in matched}
        missing = _listed(
            query, (term for term in query.weights if query.words[term] not in held and not query.is_fragment(term))
        )
        if not self.found[entry.number]:
            why = f"it has none of the words ({missing})"
            if self._is_embedded(entry):
                why += f", and its meaning scores {self._similarity[entry.number]:.2f}, under {self._floor:.2f}"
            return None, why
        order = self.best(len(self._index))
        why = f"score {self.scores[entry.number]:.2f}; {self._reason(entry, matched)}"
        if missing:
            why += f"; lacks: {missing}"
        if order[0] is not entry:
            why += f"; {self._index.names.id_of(order[0])} leads with {self.scores[order[0].number]:.2f}"
        return order.index(entry) + 1, why

    def _put_own_first(self) -> None:
        """Lower the scores of shared notes: by much if one of the user's own is on the subject, else to break ties."""
        if (shared := rank.shared_notes(self._index)).any():
            on_subject = self._similarity >= ON_SUBJECT * self._similarity.max()
            self.scores[shared] *= rank.SHARED_WEIGHT if (on_subject & self.found & ~shared).any() else 0.95

    def _put_corrections_first(self) -> None:
        relations = self._index.relations
        for old, new in relations.successors.items():
            if self.found[old.number]:
                self.found[new.number] = True
                self.scores[new.number] = max(self.scores[new.number], self.scores[old.number], 0.01)
        for entry in {*relations.successors, *relations.retired}:
            self.scores[entry.number] *= _OUTDATED_SHARE

    def _meaning_floor(self) -> float:
        """The similarity a note with none of the words needs. It rises with the passage count, as chance hits do."""
        query, embedder = self._signals.query, self._index.embedder
        words = [query.words[term] for term in query.weights]
        if embedder is None or (len(query.text.split()) == 1 and embedder.pieces(query.text) > 2):
            return math.inf  # to the model, a lone name or code is only its spelling
        size = self._index.corpus.size
        return (0.22 if len(words) > 1 else 0.3) + 0.03 * max(math.log(size / 100), 0)

    def _is_embedded(self, entry: Entry) -> bool:
        return self._signals.cosines is not None and self._index.corpus.is_embedded(entry.number)

    def _reason(self, entry: Entry, matched: list[str]) -> str:
        parts = ["has this name"] if entry in self._named else []
        parts += [f"saved {memories.saved_at(entry)[:10]}"] if memories.is_memory(entry) else []
        corrected = (old for old, new in self._index.relations.successors.items() if new is entry)
        parts += [f"supersedes {self._index.names.id_of(old)}" for old in corrected]
        if words := _listed(self._signals.query, matched):
            parts.append(f"words: {words}")
        parts.append(f"meaning: {self._similarity[entry.number]:.2f}" if self._is_embedded(entry) else "keyword only")
        if tags := [tag for tag in self._tags if entry in carrying(self._index, tag)]:
            parts.append(f"tags: {', '.join(tags)}")
        if entry.mount.read_only:
            parts.append(f"from {entry.mount.name}, so ranked lower")
        return "; ".join(parts)


def expect(index: Searchable, text: str) -> None:
    """Have the model read a text that is about to be searched for, while the files are checked."""
    if index.embedder:
        index.embedder.expect(gist(text))


def by_text(index: Searchable, text: str, filters: Filters, limit: int, *, is_typing: bool = False) -> list[Hit]:
    if not len(index):
        return []
    first, *others = _readings(index, text, is_typing)
    if not (search := TextSearch(index, first, filters)).has_words:
        return _by_literal(index, text, filters, limit)
    hits = search.hits(limit)
    for reading in others if len(hits) < limit else ():
        seen, lowest = {hit.id for hit in hits}, min((hit.score for hit in hits), default=math.inf)
        more = (hit for hit in TextSearch(index, reading, filters).hits(limit) if hit.id not in seen)
        hits += [replace(hit, score=min(hit.score, lowest)) for hit in more][: limit - len(hits)]
    return hits


def explain(index: Searchable, text: str, entry: Entry) -> tuple[int | None, str]:
    """The note's place among the hits of `by_text`, if it has one, and why."""
    before: list[Entry] = []
    for reading in _readings(index, text, is_typing=False):
        search = TextSearch(index, reading, Filters())
        place, why = search.explain(entry)
        order = list(dict.fromkeys((*before, *search.best(len(index)))))
        if place is not None:
            return order.index(entry) + 1 if before else place, why
        before = order
    return None, why


def _readings(index: Searchable, text: str, is_typing: bool) -> list[str | Query]:
    """The text as it stands, and with its last word completed. One's hits only follow the other's, and move none."""
    if (completed := prefixes.completed(index, text, is_typing=is_typing)) is None:
        return [text]
    return [completed.query, text] if completed.leads else [text, completed.query]


def _by_literal(index: Searchable, text: str, filters: Filters, limit: int) -> list[Hit]:
    """Search for the text as it stands. This is for text with no word in it, such as `?.`, `=>` or an emoji."""
    return by_pattern(index, literal(text), filters, limit)


def literal(text: str) -> str:
    import re2

    return str(re2.escape(printable(text).strip()[:200]))


def _explain_literal(index: Searchable, text: str, entry: Entry) -> tuple[int | None, str]:
    if not text:
        return None, "the query is empty"
    for place, hit in enumerate(_by_literal(index, text, Filters(), len(index)), 1):
        if hit.path == Path(entry.path):
            return place, hit.reason
    return None, "the query has no words, and the note does not hold it as typed"


def by_tags(index: Searchable, filters: Filters, limit: int) -> list[Hit]:
    """Rank notes by matched tags over the larger of the two tag counts. Tag words in the description break ties."""
    matches = _matched_tags(index, filters.tags)
    words = {tag: set(terms(tag)) for tag in filters.tags}
    ranked = []
    for entry in filters.select(index):
        matched, own = matches.get(entry, []), entry.content
        out_of = max(len(filters.tags), len(own.tags))
        description = set(terms(own.description))
        described = [tag for tag in filters.tags if words[tag] and words[tag] <= description]
        reason = f"tags: {', '.join(matched)} ({len(matched)} of {out_of})" if matched else "fits the filters"
        if described:
            reason += f"; description: {', '.join(described)}"
        ranked.append((len(matched) / out_of if matched else 1.0, len(described), entry, reason))
    order = (
        {entry: place for place, entry in enumerate(recency.newest_first(item[2] for item in ranked))}
        if not matches
        else {}
    )
    ranked.sort(key=lambda item: (_tier(index, item[2]), -item[0], -item[1], order.get(item[2]), item[2].order))
    return [_hit(index, entry, score, reason, None, 0) for score, _, entry, reason in ranked[:limit]]


def compiled(pattern: str) -> Any:
    """Compile a pattern with RE2, so time is linear in the text. Case is ignored unless it starts with (?-i)."""
    import re2

    if len(pattern) > MAX_PATTERN:
        raise CuecardError(f"The pattern is over {MAX_PATTERN:,} characters. Shorten it.")
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, False
    try:
        return re2.compile(b"(?m)" + unicodedata.normalize("NFC", printable(pattern)).encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        raise CuecardError(
            f"The pattern is not a valid regular expression ({cause}). "
            "Use RE2 syntax, which has no look-around or backreferences, or search for it as plain text."
        ) from error


def by_pattern(index: Searchable, pattern: str, filters: Filters, limit: int) -> list[Hit]:
    expression, ranked = compiled(pattern), []
    for entry in filters.select(index):
        own = entry.content
        body = own.body.encode()
        match = expression.search(body)
        labelled = (
            expression.search("\n".join((own.title, own.description, *own.tags, own.properties)).encode()) is not None
        )
        if match or labelled:
            at = len(body[: match.start()].decode(errors="ignore")) if match else -1
            ranked.append((0.5 * labelled + 0.5 * bool(match), entry, at, labelled))
    ranked.sort(key=lambda item: (_tier(index, item[1]), -item[0], item[1].order))
    hits = []
    for score, entry, at, labelled in ranked[:limit]:
        own, passages = entry.content, entry.analysis.passages
        places = ["the title, description, tags or properties"] if labelled else []
        passage = None
        if at >= 0:
            places.append(f"line {own.body_line + own.body.count(chr(10), 0, at)}")
            around = passages[max(bisect_right(passages, at, key=lambda passage: passage.start) - 1, 0)]
            line = Passage(own.body.rfind("\n", 0, at) + 1, len(own.body), ())
            passage = around if around.start <= at < around.end else line
        hits.append(_hit(index, entry, score, f"matches {' and '.join(places)}", passage, at))
    return hits


def _tier(index: Searchable, entry: Entry) -> tuple[bool, bool]:
    """A sort key for tag and pattern hits: superseded notes come last, and shared ones after the user's own."""
    return entry in index.relations.successors, entry.mount.read_only


def _hit(index: Searchable, entry: Entry, score: float, reason: str, passage: Passage | None, at: int) -> Hit:
    own = entry.content
    if passage is None or passage == LABEL:
        first = next((each for each in entry.analysis.passages if each != LABEL), LABEL)
        facts = _snippet(own.properties, Passage(0, len(own.properties), ()), max(at, 0))
        about = own.description[:_SNIPPET] or _snippet(own.body, first, first.start)
        snippet, section = (facts or about) if passage == LABEL else (about or facts), ""
    else:
        snippet, section = _snippet(own.body, passage, at), " > ".join(heading_path(own.title, passage))
    return as_hit(index, entry, snippet, section, round(score, 4), reason)


def as_hit(index: Searchable, entry: Entry, snippet: str, section: str = "", score: float = 0, reason: str = "") -> Hit:
    """The note as an item in a list."""
    own = entry.content
    return Hit(
        id=index.names.id_of(entry),
        title=own.title,
        description=own.description,
        tags=own.tags,
        scope=entry.scope,
        path=path_of(entry.path),
        score=score,
        section=section,
        snippet=snippet,
        reason=reason,
        warnings=index.relations.warnings(entry),
        repository=entry.repository,
        commit=entry.commit,
    )


def _snippet(body: str, passage: Passage, at: int) -> str:
    start = passage.start
    if at - start > _SNIPPET * 2 // 3:
        start = body.rfind(" ", at - _SNIPPET // 2, at - _SNIPPET // 4) + 1 or at - _SNIPPET // 4
    text = " ".join(body[start : min(passage.end, start + 3 * _SNIPPET)].split())
    if len(text) > _SNIPPET:
        text = text[: max(text.rfind(" ", 0, _SNIPPET), _SNIPPET * 3 // 4)] + "…"
    return ("…" if start > passage.start else "") + text


def _matched_tags(index: Searchable, tags: tuple[str, ...]) -> dict[Entry, list[str]]:
    matched: dict[Entry, list[str]] = {}
    for tag in tags:
        for entry in carrying(index, tag):
            matched.setdefault(entry, []).append(fold(tag))
    return matched


def _marked(size: int, entries: Iterable[Entry]) -> Array:
    marks = np.zeros(size, bool)
    marks[[entry.number for entry in entries]] = True
    return marks


def _listed(query: Query, found: Iterable[str]) -> str:
    return ", ".join(query.listed(found)[:8])
