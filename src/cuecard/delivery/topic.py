"""Score how far a prompt is on each note's topic, with the table "topic" of the fitted weights.

The log odds are divided by the weight of meaning, which puts them on a cosine's scale, and are split in two. What a
note's best passage gives is its evidence. What the vault's size and the base take away is the bar.
"""

from collections.abc import Sequence

import numpy as np

from cuecard.delivery import topic_features, weights
from cuecard.delivery.policy import Policy
from cuecard.delivery.topic_features import Features
from cuecard.delivery.weights import Measures
from cuecard.index import memories, rank
from cuecard.index.embedder import Array
from cuecard.index.entry import Entry
from cuecard.index.searchable import Searchable
from cuecard.index.terms import is_compound, terms
from cuecard.notes.note import fold
from cuecard.system.classes import dataclass

TABLE = "topic"

_FEATURES_NAMED = 3


@dataclass(frozen=True, slots=True)
class Scores:
    features: Features
    measures: Measures  # those of the features, and the tags
    bar: float
    by_passage: Array  # evidence
    passage_ranks: Array  # relative, for choosing among one note's passages
    evidence: Array  # this and the next two are by note
    strength: Array  # by shared words alone, for notes that have no vectors yet
    lifts: Array  # the part of the evidence that the previous prompt gave
    tags: dict[Entry, str]  # those that the prompt uses

    def features_of(self, entry: Entry) -> dict[str, float]:
        """The features of a note's best passage and what they come to, for the ledger."""
        totals = {"previous_prompt": self.lifts[entry.number], "evidence": self.evidence[entry.number], "bar": self.bar}
        return {name: round(float(value), 3) for name, value in (self._of_best(entry) | totals).items() if value}

    def deciding(self, entry: Entry) -> list[tuple[str, float]]:
        """The features that moved a note's evidence most, each with how far."""
        table = weights.FITTED[TABLE]
        moves = weights.deciding(table, self._of_best(entry), _FEATURES_NAMED)
        return [(name, move / table["meaning"]) for name, move in moves]

    def _of_best(self, entry: Entry) -> dict[str, float]:
        rows = self.features.signals.corpus.passages_of(entry.number)
        by = self.by_passage if "meaning" in self.measures else self.measures["rare_words"]
        best = int(by[rows].argmax())
        return {name: float(values[rows][best]) for name, values in self.measures.items()}


def of_pages(index: Searchable, prompt: str, previous: str, policy: Policy, ahead: Sequence[Searchable]) -> Scores:
    """Score reference pages. The nearer the best one is to the bar, the more passages are embedded to make sure."""
    scores = score(index, prompt, previous, policy, ahead)
    for shortfall, passages in policy.scoring.closer_looks:
        if scores.features.has_subject and scores.evidence.max() >= scores.bar - shortfall:
            scores = score(index, prompt, previous, policy, ahead, passages)
    return scores


def score(
    index: Searchable, prompt: str, previous: str, policy: Policy, ahead: Sequence[Searchable] = (), closer: int = 0
) -> Scores:
    """Score the notes. The bar counts the folders `ahead` too, or every small folder would add its chance matches."""
    corpus, relations, scoring, table = index.corpus, index.relations, policy.scoring, weights.FITTED[TABLE]
    features = topic_features.measure(index, prompt, previous, scoring, closer)
    bar = -weights.weighed(table, topic_features.of_size((index, *ahead), scoring)).item() / table["meaning"]
    pointer_bar = policy.bars.pointer * bar
    # These are never delivered for a prompt, so they must not push aside those that are.
    barred = [entry.number for entry in (*relations.handoffs, *relations.excluded, *relations.conflicted)]
    strength = rank.by_note(corpus, features.measures["rare_words"] + features.measures["coverage"])
    strength[barred] = 0
    tags, tagged = _tags_used(index, features, strength, policy), np.zeros(len(corpus.live), np.float32)
    for entry in tags:
        tagged[corpus.passages_of(entry.number)] = 1
        strength[entry.number] += scoring.tag_strength
    measures = {**features.measures, "tag": tagged}
    by_passage, ranks = _evidence(index, measures), features.signals.fused(rank.FOR_PASSAGES)
    evidence = alone = rank.by_note(corpus, by_passage)
    if features.previous is not None:
        # A passage that fits only the previous prompt gains next to nothing.
        support = np.maximum(_evidence(index, features.previous.measures) - pointer_bar, 0)
        lift = np.minimum(support, scoring.previous_prompt * by_passage)
        by_passage, ranks = by_passage + lift, ranks + lift
        evidence = rank.by_note(corpus, by_passage)
    lifts = evidence - alone
    evidence[barred] = 0
    for entry in relations.retired - relations.successors.keys():
        evidence[entry.number] *= scoring.retired_share
    memories.put_newer_first(index, evidence, evidence >= pointer_bar, features.signals.query)
    return Scores(features, measures, bar, by_passage, ranks, evidence, strength, lifts, tags)


def _evidence(index: Searchable, measures: Measures) -> Array:
    """Each passage's evidence. It has none without a vector."""
    corpus, table = index.corpus, weights.FITTED[TABLE]
    total = (weights.weighed(table, measures) - table[weights.BASE]) / table["meaning"]
    evidence: Array = np.maximum(total, 0) * (corpus.embedded & corpus.live & ("meaning" in measures))
    return evidence


def _tags_used(index: Searchable, features: Features, strength: Array, policy: Policy) -> dict[Entry, str]:
    """The first tag of each close note that the prompt has. A tag is the author's word for when a note applies."""
    typed, scoring = features.signals.query.weights.keys(), policy.scoring
    most_notes = max(len(index) // scoring.common_tag_share, scoring.common_tag_notes)
    used = {}
    for entry in rank.best_first(index, strength, strength > 0, 2 * policy.bars.candidates):
        for tag in entry.content.tags[: scoring.tags_per_note]:
            words = {word for word in terms(tag) if not is_compound(word)}
            if words and words <= typed and _count_tagged(index, tag) <= most_notes:
                used[entry] = tag
                break
    return used


def _count_tagged(index: Searchable, tag: str) -> int:
    return sum(not index.mounts or entry.mount in index.mounts for entry in index.tagged[fold(tag)])
