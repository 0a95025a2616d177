"""Measure how each passage fits a prompt. The features are absolute, so they can say that nothing fits."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuecard.delivery.policy import Scoring
from cuecard.delivery.weights import Measures
from cuecard.index import smalltalk
from cuecard.index.corpus import PASSAGE
from cuecard.index.rank import Signals
from cuecard.index.searchable import Searchable
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_REFERS_BACK = regex(
    r"\b(?:it|its|that|this|them|they|those|these|there|same|too|also|instead|meant)\b|^(?:and|but|now|what about)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Features:
    """How well each passage fits one prompt."""

    signals: Signals
    measures: Measures  # without the model, only those of words
    has_subject: bool
    previous: "Features | None" = None  # those of the prompt before, if this one leans on it


def measure(index: Searchable, prompt: str, previous: str, scoring: Scoring, closer: int = 0) -> Features:
    """`closer` is how many passages of reference are measured by their own vectors."""
    features = _of_one(index, prompt, scoring, closer)
    query = features.signals.query
    leans_back = len(query.weights) <= scoring.short_prompt_terms or _REFERS_BACK.search(query.text)
    earlier = _of_one(index, previous, scoring, closer) if previous and features.has_subject and leans_back else None
    return replace(features, previous=earlier) if earlier and earlier.has_subject else features


def of_size(folders: Sequence[Searchable], scoring: Scoring) -> Measures:
    """How large these folders are together. The best of many unrelated passages beats the best of few."""
    notes = sum(len(each) - folders[0].relations.parts.surplus(each.mounts) for each in folders)
    passages = sum(each.corpus.size for each in folders)
    return {
        "vault_notes": np.log(np.clip([notes], *scoring.vault_notes) / scoring.vault_notes[0]),
        "vault_passages": np.log(np.clip([passages], *scoring.vault_passages) / scoring.vault_passages[0]),
    }


def _of_one(index: Searchable, prompt: str, scoring: Scoring, closer: int) -> Features:
    signals = Signals.measure(index, prompt).closer(index, closer)
    query, bm25 = signals.query, signals.bm25[PASSAGE]
    coverage = signals.keywords.coverage * query.substance
    rare_words = bm25 / (bm25 + scoring.rare_word_scale * math.log(index.corpus.size + scoring.least_passages))
    measures = {"rare_words": np.asarray(rare_words), "coverage": coverage}
    if index.embedder is not None and signals.cosines is not None:
        # Where the model cannot read one of the two texts, shared words stand in for the cosine.
        by_words, by_rarity = scoring.coverage_as_meaning * coverage, scoring.rare_words_as_meaning * rare_words
        if query.is_foreign:  # its words are not stemmed and its stop words stay in, so coverage is always low
            by_words = np.maximum(by_words, by_rarity)
        elif query.fluency == 1:  # a passage must not gain by being unread, as it would on one common word
            by_words = np.minimum(coverage, by_rarity)
        measures["meaning"] = signals.similarity(scoring.levels) + (1 - signals.fluency) * by_words
        likeness = smalltalk.likeness(query, index.embedder, scoring.small_talk_chance)
        measures["small_talk"] = np.full_like(coverage, likeness)
    return Features(signals, measures, not smalltalk.has_no_subject(query))
