"""Decide whether a prompt calls for a note's text, for a pointer to it, or for nothing.

Ranking is relative: something always comes first. Evidence is absolute: a passage's cosine, plus a bounded
amount for the rare words it shares with the prompt, less the prompt's likeness to small talk. It must clear
a bar that rises with the vault, since the best of many unrelated passages scores higher than the best of few.
"""

import math
import re
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from cuecard.cues import smalltalk
from cuecard.notes.note import fold
from cuecard.search import memories, rank
from cuecard.search.corpus import CHUNK, PASSAGE
from cuecard.search.embedder import Array
from cuecard.search.entry import Entry
from cuecard.search.index import Index
from cuecard.search.passages import LABEL, Passage, is_apparatus
from cuecard.search.rank import Signals
from cuecard.search.terms import is_compound, terms

Verdict = Literal["text", "pointer", "nothing"]

_VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_CANDIDATES = 16
_PASSAGES = 48  # more than any budget holds
_POINTER_BAR = 0.8  # of the bar
_TEXT_RIVAL, _POINTER_RIVAL = 0.85, 0.72  # of the best note's evidence
_PART_BAR = 0.85  # of the bar, for text that was always-on until it was split: a miss there is a loss
_PART_RIVAL = 0.5  # of the best among the notes split from one file
_PASSAGE_RIVAL = 0.3  # of the best passage's score
_KEYWORD_BAR = 0.7  # for a pointer, without a vector
_EXACT_HOLDERS = 3  # an identifier in more passages than this points at none of them
_TAG_CREDIT = 0.07
_RETIRED_SHARE = 0.85
_CLEAR_MARGIN = 0.12
_PREVIOUS_PROMPT = 0.3
_REFERS_BACK = re.compile(
    r"\b(?:it|its|that|this|them|they|those|these|there|same|too|also|instead|meant)\b|^(?:and|but|now|what about)\b",
    re.IGNORECASE,
)
_RULE = re.compile(r"\b(?:never|must|always|do not|don't|avoid|prefer|instead of|required|should)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Candidate:
    entry: Entry
    verdict: Verdict
    reason: str
    passages: tuple[tuple[float, Passage], ...] = ()  # worth delivering, best first
    on_topic: bool = False  # the prompt is about the note as a whole, and not just near one of its passages
    by_property: bool = False  # the prompt has a word of its properties


def bar_for(notes: int, passages: int) -> float:
    """Lowest for one long file of many subjects, where a pointer is a poor substitute for the passage."""
    return 0.25 + 0.04 * min(math.log(notes), 6) + 0.05 * min(max(math.log(passages / 200), 0), 3.5)


class Gate:
    def __init__(self, index: Index, prompt: str, previous: str = "") -> None:
        self._index = index
        self._signals = signals = Signals.measure(index, prompt)
        corpus, query = index.corpus, signals.query
        self._size = corpus.size
        self.bar = bar_for(len(index) - index.relations.parts.surplus, self._size)
        self._small_talk = smalltalk.has_no_subject(query)
        self._scores = signals.fused(rank.FOR_PASSAGES)
        evidence = self._evidence(signals)
        self._lifts = np.zeros(len(corpus.note_starts))
        if previous and not self._small_talk and (len(query.weights) <= 3 or _REFERS_BACK.search(query.text)):
            evidence = self._with_previous(evidence, previous)
        self._evidence_by_note = rank.by_note(corpus, evidence)
        self._keywords_by_note = rank.by_note(corpus, self._rare_words(signals) + signals.coverage[CHUNK])
        # These are never delivered here, so they must not set the pace.
        for silent in (*index.relations.handoffs, *index.relations.excluded, *index.relations.conflicted):
            self._evidence_by_note[silent.number] = self._keywords_by_note[silent.number] = 0
        self._tags = self._credit_tags()
        for retired in index.relations.retired - index.relations.successors.keys():
            self._evidence_by_note[retired.number] *= _RETIRED_SHARE
        memories.put_newer_first(
            index, self._evidence_by_note, self._evidence_by_note >= _POINTER_BAR * self.bar, query
        )
        self.best = float(self._evidence_by_note.max())
        # A shared note must clear the same bar, but does less to push the user's own aside.
        self._shared = rank.shared_notes(index)
        self._weights = np.where(self._shared, rank.SHARED_WEIGHT, 1)
        self._best_score = float(self._scores.max())
        self._exact: dict[Entry, tuple[str, list[int]]] = {}
        for identifier in query.identifiers:
            if len(holders := corpus.holders(identifier)) <= _EXACT_HOLDERS:
                for row in holders.tolist():
                    if entry := index.numbered[corpus.note_of[row]]:
                        self._exact.setdefault(entry, (query.words[identifier], []))[1].append(row)

    @property
    def confidence(self) -> float:
        """From 0, barely over the bar, to 1. A doubtful match is given less of the budget."""
        return math.pow(min(max((self.best - self.bar) / 0.35, 0), 1), 1.5)

    def candidates(self) -> list[Candidate]:
        """The closest notes, best first."""
        corpus = self._index.corpus
        live, embedded = corpus.live[corpus.note_starts], corpus.embedded[corpus.note_starts]
        measured = live & embedded & (self._signals.cosines is not None)
        entries = [
            *rank.best_first(self._index, self._evidence_by_note, measured, _CANDIDATES),
            *rank.best_first(self._index, self._evidence_by_note, measured & ~self._shared, _CANDIDATES // 2),
            *sorted(self._exact, key=lambda entry: entry.order),
            *rank.best_first(self._index, self._keywords_by_note, live & ~measured, _CANDIDATES // 2),
        ]
        successors = self._index.relations.successors
        entries = [each for entry in entries for each in (successors.get(entry, entry), entry)]
        judged = [self.judge(entry) for entry in dict.fromkeys(entries)]
        return sorted(judged, key=lambda each: (_VERDICTS.index(each.verdict), each.entry.mount.read_only))

    def judge(self, entry: Entry) -> Candidate:
        """A correction is delivered wherever the note that it supersedes would have been."""
        names, successors = self._index.names, self._index.relations.successors
        if entry in successors:
            return Candidate(entry, "nothing", f"superseded by {names.id_of(successors[entry])}")
        if entry in self._index.relations.handoffs:
            return Candidate(entry, "nothing", "a handoff is given only at the start of a session")
        if entry.content.why_withheld:
            return Candidate(entry, "nothing", entry.content.why_withheld)
        own = self._judge_alone(entry)
        for old in (old for old, new in successors.items() if new is entry and not old.content.why_withheld):
            inherited = self._judge_alone(old)
            if _VERDICTS.index(inherited.verdict) < _VERDICTS.index(own.verdict):
                passages = own.passages + tuple((-1.0, each) for each in entry.analysis.passages[:_PASSAGES])
                reason = f"supersedes {names.id_of(old)}, which has {inherited.reason}"
                own = Candidate(entry, inherited.verdict, reason, passages, on_topic=True)
        return own

    def _judge_alone(self, entry: Entry) -> Candidate:
        if self._small_talk:
            return Candidate(entry, "nothing", "the prompt has no subject")
        rows = self._index.corpus.passages_of(entry.number)
        measured = self._signals.cosines is not None and self._index.corpus.embedded[rows.start]
        verdict, reason = self._by_evidence(entry) if measured else self._by_keywords(entry)
        if verdict == "nothing" and entry not in self._exact:
            return Candidate(entry, verdict, reason)
        scores = self._scores[rows]
        chosen = np.argsort(-scores, kind="stable")[: _PASSAGES if verdict == "text" else 1].tolist()
        chosen = chosen[:1] + [at for at in chosen[1:] if scores[at] >= _PASSAGE_RIVAL * self._best_score]
        chosen = [at for at in chosen if not is_apparatus(entry.text(entry.analysis.passages[at]))]
        exact = []
        if entry in self._exact:
            identifier, holders = self._exact[entry]
            exact = [row - rows.start for row in holders]
            if verdict != "text":
                verdict, reason, chosen = "text", f"exact match: {identifier}", []
        if matched := self._signals.matched(entry):
            reason += f"; words: {', '.join(list(dict.fromkeys(matched.values()))[:6])}"
        if entry in self._tags:
            reason += f"; tag: {self._tags[entry]}"
        clear = not measured or self._evidence_by_note[entry.number] >= self.bar + _CLEAR_MARGIN
        on_topic = bool(chosen) and (entry in self._tags or bool(clear))
        passages = {at: entry.analysis.passages[at] for at in (*exact, *chosen)}
        worth = [
            (float(scores[at]) * rank.weight(entry) + _prior(entry, passage) + 0.3 * (at in exact), passage)
            for at, passage in passages.items()
        ]
        best_first = tuple(sorted(worth, key=lambda pair: -round(pair[0], 4)))
        by_property = not matched.keys().isdisjoint(terms(entry.content.properties))
        return Candidate(entry, verdict, reason, best_first, on_topic, by_property)

    def _credit_tags(self) -> dict[Entry, str]:
        """A tag is the author's own word for when a note applies, so a prompt that uses it counts for more."""
        index, typed = self._index, self._signals.query.weights.keys()
        sharing_words = self._keywords_by_note > 0
        credited = {}
        for entry in rank.best_first(index, self._keywords_by_note, sharing_words, 2 * _CANDIDATES):
            for tag in entry.content.tags[:32]:
                common = len(index.tagged[fold(tag)]) > max(len(index) // 4, 3)
                if not common and (words := {w for w in terms(tag) if not is_compound(w)}) and words <= typed:
                    credited[entry] = tag
                    self._evidence_by_note[entry.number] += _TAG_CREDIT
                    self._keywords_by_note[entry.number] += 3 * _TAG_CREDIT
                    break
        return credited

    def _best_against(self, entry: Entry, by_note: Array) -> float:
        return float((by_note if entry.mount.read_only else by_note * self._weights).max())

    def _by_evidence(self, entry: Entry) -> tuple[Verdict, str]:
        evidence = float(self._evidence_by_note[entry.number])
        reason, best = f"evidence {evidence:.2f}", self._best_against(entry, self._evidence_by_note)
        if self._lifts[entry.number] >= 0.01:
            reason += f" ({self._lifts[entry.number]:.2f} from the previous prompt)"
        if evidence >= max(self.bar, _TEXT_RIVAL * best):
            return "text", f"{reason}, over this vault's bar of {self.bar:.2f}"
        parts = self._index.relations.parts.beside(entry)
        shared = max((float(self._evidence_by_note[part.number]) for part in parts), default=0)
        if shared >= max(_PART_BAR * self.bar, _TEXT_RIVAL * best) and evidence >= _PART_RIVAL * shared:
            return "text", f"{reason}; split from an instruction file whose best note has {shared:.2f}"
        if evidence < self.bar:
            reason += f", under this vault's bar of {self.bar:.2f}"
        else:
            reason += f", well behind the best note's {self.best:.2f}"
        if evidence >= max(_POINTER_BAR * self.bar, _POINTER_RIVAL * best):
            return "pointer", f"{reason}, but enough for a pointer"
        return "nothing", reason

    def _by_keywords(self, entry: Entry) -> tuple[Verdict, str]:
        """Shared words alone are too noisy to justify a note's text, unless the prompt names the note."""
        query = self._signals.query
        typed = f" {' '.join(terms(query.text))} "
        for name in (entry.content.title, *entry.content.aliases):
            words = terms(name)
            if sum(word in query.weights for word in words) > 1 and f" {' '.join(words)} " in typed:
                return "text", f'keyword only; exact match: the name "{name}"'
        strength = float(self._keywords_by_note[entry.number])
        if strength >= max(_KEYWORD_BAR, _POINTER_RIVAL * self._best_against(entry, self._keywords_by_note)):
            return "pointer", f"keyword only, strength {strength:.2f}: enough for a pointer"
        return "nothing", f"keyword only, strength {strength:.2f}: too weak for a pointer"

    def _evidence(self, signals: Signals) -> Array:
        embedder, corpus, fluency = self._index.embedder, signals.corpus, signals.query.fluency
        if embedder is None or signals.cosines is None:
            return np.zeros(len(corpus.live), np.float32)
        covered = signals.coverage[CHUNK]
        meaning = signals.similarity((0.6, 0.4, 0))
        if fluency < 1:  # for a script the model cannot read, shared words stand in for meaning
            meaning = fluency * meaning + (1 - fluency) * 0.6 * covered
        total = meaning + 0.25 * self._rare_words(signals) + 0.1 * covered - smalltalk.likeness(signals.query, embedder)
        evidence: Array = np.maximum(total, 0) * (corpus.embedded & corpus.live)
        return evidence

    def _rare_words(self, signals: Signals) -> Array:
        """From 0 to 1; a half for about two words that no other passage has."""
        bm25 = signals.bm25[PASSAGE]
        saturated: Array = bm25 / (bm25 + 2 * math.log(self._size + 20))
        return saturated

    def _with_previous(self, evidence: Array, previous: str) -> Array:
        """Lift passages that fit both prompts. One that fits only the last gains next to nothing."""
        earlier = Signals.measure(self._index, previous)
        if smalltalk.has_no_subject(earlier.query):
            return evidence
        support = np.maximum(self._evidence(earlier) - _POINTER_BAR * self.bar, 0)
        lift = np.minimum(support, _PREVIOUS_PROMPT * evidence)
        self._lifts = rank.by_note(earlier.corpus, evidence + lift) - rank.by_note(earlier.corpus, evidence)
        self._scores = self._scores + lift
        lifted: Array = evidence + lift
        return lifted


def _prior(entry: Entry, passage: Passage) -> float:
    """Short passages cost less, and a rule missed does more harm than a description missed."""
    if passage == LABEL:
        return -0.3
    text = entry.text(passage)
    return 0.06 * bool(_RULE.search(text)) - 0.06 * math.log(len(text) + 30)
