"""Which past conversations a prompt bears on, and what was done in a period that it asks about."""

import math
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from itertools import dropwhile, islice

import numpy as np

from cuecard.delivery.policy import Policy, Recall
from cuecard.delivery.reasons import Reason, Why
from cuecard.index import smalltalk
from cuecard.index.embedder import Array, Embedder
from cuecard.memory import conversations as stretches
from cuecard.memory import outcomes
from cuecard.memory.conversations import Stretch
from cuecard.memory.outcomes import Turn
from cuecard.memory.rank import Ranking
from cuecard.memory.store import Step
from cuecard.system.classes import dataclass


@dataclass(frozen=True, slots=True)
class Recalled:
    step: Step  # an observation at its latest sighting, or a conversation's last word
    reason: Reason
    turns: tuple[Turn, ...] = ()  # of a conversation or a recap, as they are to be shown
    evidence: float = 0
    is_doubtful: bool = False
    is_recap: bool = False


def conversations(
    ranking: Ranking, embedder: Embedder | None, policy: Policy, session: str, most: int, *, is_dated: bool
) -> list[Recalled]:
    """What came of the conversations that fit: the best, one that may amend it, and its close rivals.

    Those of the asking `session` are most often still in its context, so they push no other aside.
    """
    if smalltalk.has_no_subject(ranking.query) or not (found := stretches.matching(ranking)):
        return []
    numbers, turns = policy.conversations, int(ranking.index.in_conversation().sum())
    bar = numbers.bar + numbers.bar_per_log * log_size(turns, policy.recall)
    choice, own = _Choice(ranking, embedder, policy, bar, most, is_dated), ranking.index.sessions.get(session)
    return [
        *choice.among(found, lambda each: each.session.number != own),
        *choice.among(found, lambda each: each.session.number == own),
    ]


def recap(ranking: Ranking, found: Sequence[Recalled], policy: Policy) -> Recalled | None:
    """The tasks of the period that a prompt names, each with its outcome, unless it asks about one subject."""
    numbers, period = policy.conversations, ranking.period
    is_narrow = len(ranking.query.weights) > numbers.recap_terms or any(not each.is_doubtful for each in found)
    if period is None or (is_narrow and not smalltalk.has_no_subject(ranking.query)):
        return None
    tasks = islice(stretches.tasks_in(ranking.index, period), numbers.recap_tasks)
    briefs = (outcomes.in_brief(ranking.index.store, task) for task in tasks)
    turns = tuple(turn for brief in briefs for turn in brief)
    return Recalled(turns[0].step, Why.IN_PERIOD(period=period.words), turns, is_recap=True) if turns else None


def evidence(
    ranking: Ranking, embedder: Embedder | None, cosines: Array, coverage: Array, weight: float, policy: Policy
) -> Array:
    """The evidence for texts that have these cosines to the prompt, and hold these shares of its terms."""
    query, recall = ranking.query, policy.recall
    if embedder is None or query.vector is None:
        return (recall.coverage_alone if len(query.weights) >= recall.least_terms_alone else recall.coverage) * coverage
    weight += (1 - query.fluency) * policy.scoring.coverage_as_meaning
    likeness = smalltalk.likeness(query, embedder, policy.scoring.small_talk_chance)
    return embedder.standard(cosines) + weight * coverage - likeness


def log_size(count: int, recall: Recall) -> float:
    """A bar rises with this, since among more observations more fit by chance."""
    return max(math.log(count / recall.few), 0)


@dataclass(frozen=True, slots=True)
class _Offer:
    stretch: Stretch
    evidence: float
    why: Reason = field(default_factory=Reason)


@dataclass(frozen=True, slots=True)
class _Choice:
    ranking: Ranking
    embedder: Embedder | None
    policy: Policy
    bar: float
    most: int
    is_dated: bool

    def among(self, found: Sequence[Stretch], is_wanted: Callable[[Stretch], bool]) -> list[Recalled]:
        numbers, recall = self.policy.conversations, self.policy.recall
        if not (found := [*filter(is_wanted, found)]):
            return []
        offers = [
            replace(each, evidence=self.bar)
            if 0 < self.bar - each.evidence <= numbers.rule and each.stretch.is_rule
            else each
            for each in self.scored(found)[: recall.candidates]
        ]
        offers.sort(key=lambda each: -each.evidence)
        best = next((each for each in offers if each.evidence >= self.bar and each.stretch.outcome), None)
        if best is None:
            return []
        sure, why = min(best.evidence, recall.sure), Why.CLOSE_RIVAL(best=best.evidence)
        later = self._amending(best.stretch, is_wanted)
        rivals = (replace(e, why=why) for e in offers if e.evidence >= best.evidence - numbers.rival * (1 - sure))
        leading: dict[int, _Offer] = {}
        for each in (replace(best, why=Why.OVER_RECALL_BAR(bar=self.bar)), *later[:1], *rivals):
            leading.setdefault(each.stretch.session.number, each)
        talks = filter(None, (self._recalled(each, [*offers, *later], best.evidence) for each in leading.values()))
        chosen = [*islice(talks, self.most)]
        if later and (later[0].evidence >= numbers.ahead * sure or later[0].stretch.is_rule):
            chosen[:2] = reversed(chosen[:2])
        return chosen

    def scored(self, found: Sequence[Stretch]) -> list[_Offer]:
        """Each stretch with its evidence, best first."""
        ranking, numbers, terms = self.ranking, self.policy.conversations, self.ranking.particulars
        cosines, coverage, timely = np.reshape([(s.cosine, s.coverage, s.in_period) for s in found], (-1, 3)).T
        weight = numbers.coverage * terms / (terms + numbers.half_terms)
        own = evidence(ranking, self.embedder, cosines, coverage, weight, self.policy)
        own += numbers.in_period * self.is_dated * timely
        if self.embedder:
            own += numbers.per_log_terms * math.log(min(max(terms, 0.1) / numbers.full_terms, 1))
            own -= numbers.unknown * ranking.unknown_share * min(len(ranking.index) / numbers.well_read, 1)
        return sorted(map(_Offer, found, own.tolist()), key=lambda each: -each.evidence)

    def _amending(self, best: Stretch, is_wanted: Callable[[Stretch], bool]) -> list[_Offer]:
        """Later sessions on the best one's subject. An amendment is often more like that than like the prompt."""
        numbers = self.policy.conversations
        later = [each for each in stretches.matching(self.ranking, best) if each.session.number != best.session.number]
        offers = self.scored([each for each in later if is_wanted(each) and self._may_amend(each, best)])
        likeliest = sorted(
            (each for each in offers if each.evidence >= numbers.amending_share * self.bar),
            key=lambda each: -each.evidence - numbers.kinship * each.stretch.vector @ best.vector,
        )
        return [replace(each, why=Why.MAY_AMEND()) for each in dropwhile(lambda e: not e.stretch.outcome, likeliest)]

    def _may_amend(self, later: Stretch, best: Stretch) -> bool:
        lacking = self.policy.conversations.amending - float(later.vector @ best.vector)
        return lacking <= 0 or (lacking <= self.policy.conversations.rule and later.is_rule)

    def _recalled(self, first: _Offer, offers: Sequence[_Offer], best: float) -> Recalled | None:
        """One record of a stretch and those of its session that fit nearly as well. Who is behind gets less room."""
        numbers, session = self.policy.conversations, first.stretch.session.number
        own = [
            e for e in offers if e.stretch.session.number == session and e.evidence >= first.evidence - numbers.beside
        ]
        shares = np.clip([1 - (best - each.evidence) * numbers.behind for each in own], numbers.least_share, 1).tolist()
        if not (turns := stretches.merged([(each.stretch, share) for each, share in zip(own, shares, strict=True)])):
            return None
        is_doubtful, reason = best < self.bar + numbers.clear_margin, Why.EVIDENCE(evidence=first.evidence) + first.why
        return Recalled(outcomes.last_word(turns), reason, tuple(turns), first.evidence, is_doubtful)
