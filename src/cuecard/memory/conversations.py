"""Find the stretches of past sessions that a query bears on, and follow each as far as its subject goes.

A later bug report resembles the question that opened a task, and seldom the words that settled it. So neighbouring
turns are matched together. An exchange is a user's turn with the agent's answer, or either one alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cuecard.index import query as queries
from cuecard.index.embedder import Array, unit
from cuecard.memory import outcomes
from cuecard.memory.index import NOWHERE, Index
from cuecard.memory.observation import AGENT, USER
from cuecard.memory.outcomes import Exchange, Turn
from cuecard.memory.periods import Period
from cuecard.memory.rank import Ranking
from cuecard.system.classes import dataclass

_SEEDS = 32  # the best turns, around which stretches are scored
_SEED_COVERAGE = 0.5
_BEST_TURN = 0.3  # the share of a stretch's cosine that is its best turn's
_SAME_FIELD = 0.3  # the least plain cosine between the exchanges of one talk
_SAME_TASK, _TAKEN_UP_AGAIN = 0.3, 0.55  # the least kinship to a task: next to it, and after others came between
_SHARED_WORDS = 0.5  # how much coverage adds to kinship
_FADING, _LEAST_CLAIM = 0.6, 0.15  # of a reply's claim on the room, with each step from the subject
_OPENING_KEEPS = 0.5  # of its claim, if all that follows is of the same talk
_ONE_SITTING, _AFTER = 12, 200  # exchanges
_SAMPLE, _FEW = 256, 50  # turns: from which the usual is learnt, and among which it counts half


class Subjects:
    """Tells subjects apart by what sets them off from the store's usual talk, since all of one project's is alike."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def of(self, rows: Array) -> Array:
        """A direction for each row of positions."""
        counts = (self.index.column("inverse_norm")[rows] > 0).sum(axis=1, keepdims=True)
        return unit(self.index.summed(rows) - counts * self._usual)

    @cached_property
    def _usual(self) -> Array:
        turns = np.flatnonzero(self.index.in_conversation())
        sample = turns[:: len(turns) // _SAMPLE + 1]
        usual: Array = self.index.summed(sample[None])[0] / (len(sample) + _FEW)
        return usual


class Session:
    """The exchanges of one session, in order."""

    def __init__(self, subjects: Subjects, number: int, turns: Array) -> None:
        self.subjects, self.number, index = subjects, number, subjects.index
        self.turns = turns  # as places among the index's sightings
        roles = index.column("role")[index.seen[self.turns]]
        opens = np.append(True, (roles[1:] != AGENT) | (roles[:-1] != USER))
        self.exchange_of = opens.cumsum() - 1  # by turn
        self.times = index.seen_at[self.turns[opens]]
        self.positions, self._steps = np.zeros((2, len(self.times), 2), np.intp)  # the user's turn, then the agent's
        self.positions[self.exchange_of, roles - USER] = index.seen[self.turns]
        self._steps[self.exchange_of, roles - USER] = index.seen_step[self.turns]

    def __len__(self) -> int:
        return len(self.times)

    def is_one_talk_from(self, anchor: int) -> bool:
        """A short session that opens with a match moves on from the symptom to its cause and cure, in other words."""
        return anchor <= 1 and len(self) <= _ONE_SITTING

    def task(self, anchor: int, asking: Ranking | None = None) -> list[Exchange]:
        """An exchange, the replies to it, and the later ones on its subject or on that of the query."""
        match, index = self.exchange(anchor), self.subjects.index
        rows = self.positions[anchor : anchor + _AFTER]
        directions, plain = self.subjects.of(rows), unit(index.summed(rows))
        words = Ranking(index, queries.parse(match.prompt, index, None), None)
        shared = [each.coverage_of(rows) * min(each.particulars / 2, 1) for each in (words, asking) if each]
        kinship = directions @ directions[0] + _SHARED_WORDS * np.max(shared, axis=0)
        is_one_talk = asking is not None and self.is_one_talk_from(anchor)
        task, so_far, kept_to = [match], plain[0].copy(), 0
        for step in range(1, len(rows)):
            is_near = step - kept_to <= 2
            is_alike = plain[step] @ unit(so_far) >= _SAME_FIELD or not so_far.any()  # none, without the model
            is_kin = kinship[step] >= (_SAME_TASK if is_near else _TAKEN_UP_AGAIN)
            if is_kin or (is_one_talk and is_alike):
                each = self.exchange(anchor + step)
                least = is_one_talk * (1 if outcomes.is_news(each.prompt) else _FADING)
                task.append(replace(each, claim=max(_claim(kinship[step]), least)))
                so_far, kept_to = so_far + plain[step], step
            elif task[-1].place == anchor + step - 1 and (is_one_talk or step - kept_to <= 3):
                each, claim = self.exchange(anchor + step), max(task[-1].claim * _FADING, _LEAST_CLAIM)
                if each.is_reply or ((is_one_talk or (is_alike and is_near)) and outcomes.is_news(each.prompt)):
                    goes_on = is_one_talk and not each.is_brief and outcomes.is_news(each.prompt)
                    is_aside = each.is_terse and not (is_alike or goes_on)
                    task.append(replace(each, claim=1 if goes_on else claim, is_aside=is_aside))
        return task if len(task) <= _ONE_SITTING else [*task[: _ONE_SITTING // 2], *task[-_ONE_SITTING // 2 :]]

    def exchange(self, at: int) -> Exchange:
        numbers = self._steps[at].tolist()
        steps = {step.number: step for step in self.subjects.index.store.steps("step IN (?, ?)", *numbers)}
        return Exchange(at, steps.get(numbers[0]), steps.get(numbers[1]))


@dataclass(frozen=True)
class Stretch:
    """One or two exchanges in a row, and how they fit a query."""

    ranking: Ranking
    session: Session
    places: range
    anchor: int  # the exchange that fits better
    cosine: float
    coverage: float
    in_period: bool
    vector: Array  # its subject

    @property
    def at(self) -> float:
        return float(self.session.times[self.anchor])

    @property
    def is_rule(self) -> bool:
        """Whether the user states a rule here that has a word of the query."""
        sharing = (at for at in self.places if self.ranking.coverage[self.session.positions[at, 0]])
        return any(self.session.exchange(at).is_rule for at in sharing)

    @cached_property
    def task(self) -> list[Exchange]:
        """The anchor's task, after the exchange that it may reply to."""
        task = self.session.task(self.anchor, self.ranking)
        least = _OPENING_KEEPS if self.session.is_one_talk_from(self.anchor) else 1
        task = [replace(each, least=least) if each.place <= self.anchor + 1 else each for each in task]
        if self.anchor:
            rows = self.session.positions[self.anchor - 1 : self.anchor + 1]
            plain, directions = unit(self.ranking.index.summed(rows)), self.session.subjects.of(rows)
            if task[0].is_brief or plain[0] @ plain[1] >= _SAME_FIELD:
                claim = 1 if task[0].is_brief else _claim(directions[0] @ directions[1])
                return [replace(self.session.exchange(self.anchor - 1), claim=claim), *task]
        return task

    @cached_property
    def outcome(self) -> list[Turn]:
        return merged([(self, 1)])


def _claim(kinship: float) -> float:
    return max(min(float(kinship) / _TAKEN_UP_AGAIN, 1), _LEAST_CLAIM)


def merged(matches: Sequence[tuple[Stretch, float]]) -> list[Turn]:
    """What came of these stretches of one session, each with its share in the claim on the room."""
    weighed = [replace(each, claim=each.claim * share) for stretch, share in matches for each in stretch.task]
    by_place = {
        each.place: each
        for each in sorted(weighed, key=lambda each: (each.least * each.claim, not each.is_aside, each.claim))
    }
    best = matches[0][0]
    return outcomes.of(best.ranking.index.store, [by_place[at] for at in sorted(by_place)])


def matching(ranking: Ranking, after: Stretch | None = None) -> list[Stretch]:
    """The stretches around the turns that fit a query best, or the later ones that fit both it and `after`."""
    index = ranking.index
    if not (is_turn := index.in_conversation()).any():
        return []
    fit = ranking.cosines + _SEED_COVERAGE * ranking.coverage
    if after and after.vector.any():
        fit += index.cosines((after.vector * (127 / np.abs(after.vector).max())).astype(np.int8))
    wanted = is_turn[index.seen] & (index.seen_in > 0) & (index.seen_at > (after.at if after else -np.inf))
    if not len(turns := np.flatnonzero(wanted)):
        return []
    seeds = np.sort(turns[np.argpartition(-fit[index.seen[turns]], min(_SEEDS, len(turns) - 1))[:_SEEDS]])
    subjects = after.session.subjects if after else Subjects(index)
    sessions = _sessions(subjects, index.seen_in[seeds])
    spans: dict[tuple[Session, int, int], None] = {}
    for seed in seeds:
        session = sessions[index.seen_in[seed]]
        at = session.exchange_of[session.turns == seed].item()
        spans |= dict.fromkeys((session, max(first, 0), min(first + 1, len(session) - 1)) for first in (at - 1, at))
    positions = np.full((len(spans), 4), NOWHERE)
    for row, (session, first, last) in zip(positions, spans, strict=True):
        row[: 2 * (last - first + 1)] = session.positions[first : last + 1].ravel()
    sums, each = index.summed(positions), ranking.cosines[positions]
    together = each.sum(axis=1) / np.maximum(np.linalg.norm(sums, axis=1), 1)
    cosines = together + _BEST_TURN * (each.max(axis=1) - together)
    fits = cosines.tolist(), ranking.coverage_of(positions).tolist(), ranking.in_period[positions].any(axis=1).tolist()
    own = (each + _SEED_COVERAGE * ranking.coverage[positions]).argmax(axis=1) // 2
    anchors = [
        (of, range(first, last + 1), min(first + at, last))
        for (of, first, last), at in zip(spans, own.tolist(), strict=True)
    ]
    return [Stretch(ranking, *at, *fit) for at, *fit in zip(anchors, *fits, subjects.of(positions), strict=True)]


def _sessions(subjects: Subjects, numbers: Array) -> dict[int, Session]:
    index = subjects.index
    is_wanted = np.zeros(len(index.sessions), bool)
    is_wanted[numbers] = True
    turns = np.flatnonzero(is_wanted[index.seen_in])
    turns = turns[index.column("role")[index.seen[turns]] > 0]
    turns = turns[np.lexsort((index.seen_at[turns], index.seen_in[turns]))]
    found, starts = np.unique(index.seen_in[turns], return_index=True)
    return {n: Session(subjects, n, own) for n, own in zip(found.tolist(), np.split(turns, starts[1:]), strict=True)}


def tasks_in(index: Index, period: Period) -> Iterator[list[Exchange]]:
    """The tasks that were worked on in a period, the latest first."""
    timely = (index.seen_at >= period.start) & (index.seen_at < period.end) & (index.seen_in > 0)
    turns, subjects = np.flatnonzero(timely & index.in_conversation()[index.seen]), Subjects(index)
    for number in dict.fromkeys(index.seen_in[turns[(-index.seen_at[turns]).argsort(kind="stable")]].tolist()):
        session, tasks, taken = _sessions(subjects, np.array([number]))[number], [], set[int]()
        for at in np.unique(session.exchange_of[timely[session.turns]])[-_AFTER:].tolist():
            if at not in taken:
                tasks.append([each for each in session.task(at) if each.place not in taken])
                taken |= {each.place for each in tasks[-1]}
        yield from (task for task in reversed(tasks) if outcomes.has_substance(task))
