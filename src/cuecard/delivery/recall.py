"""Which observations an event calls for. Most events call for none."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from cuecard.delivery import guard_notes, settled
from cuecard.delivery.ledger import AlreadyDelivered
from cuecard.delivery.policy import Policy, Recall
from cuecard.delivery.queries import Queries, Recipient
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.settled import Recalled
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import Audience, ContextId
from cuecard.index import smalltalk
from cuecard.index.embedder import Array
from cuecard.index.index import Index
from cuecard.memory import fitness, fixes, outcomes, quoted_files
from cuecard.memory.capture import name_in
from cuecard.memory.history import History
from cuecard.memory.observation import ANSWER, CAPTURED, COMMAND, EDIT, FAILURE, PROMPT, TODO
from cuecard.memory.rank import Ranking
from cuecard.memory.store import Step
from cuecard.shell.action import Action
from cuecard.system.patterns import regex

_logger = logging.getLogger(__name__)
_ASKS_ABOUT_THE_PAST = regex(r"(?i)\b(?:did|done|was|were|had|happened|recap|remind|recall|summar\w+|where we left)\b")


def find(view: View, asked: Queries, to: Recipient, policy: Policy) -> list[Recalled]:
    """Find an event's observations: fixes for its errors, matches for its prompt, then what was said of its files."""
    past, recall, settings = view.past, policy.recall, view.settings
    if asked.is_start or to.is_visitor or not (settings.max_recalled and settings.recall_tokens):
        return []
    touched = (*asked.action.writes, *asked.action.reads)[: recall.files]
    try:
        # After these failures the host took no text.
        untold = past.store.steps("untold AND session = ?", to.context_id.session) if to.context_id else []
        errors = dict.fromkeys((asked.errors, *(step.draft.causes for step in untold[-recall.untold_failures :])))
        found = [
            *(fix for error in errors for fix in _for_error(past, error, recall)),
            *(_for_prompt(past, asked.prompt, to, settings.max_recalled, policy) if asked.prompt else ()),
            *_for_files(past, [name_in(view.project.root, path) for path in touched], recall),
        ]
    except CuecardError as error:  # notes are delivered all the same
        _logger.warning("%s", error)
        return []
    may_read = reader(view.index, to.audience)
    left = (replace(each, turns=tuple(turn for turn in each.turns if may_read(turn.step))) for each in found)
    return [each for each in left if (each.turns if each.is_recap else may_read(each.step))]


def reader(index: Index, audience: Audience | None = None) -> Callable[[Step], bool]:
    """A test of whether an agent may be given a step: it tells nothing of a file under a `read` guard."""
    guards, root = cache(partial(guard_notes.forbidding_reads, index)), index.project_root
    allowed = set[str]()  # each answer of a session lists all that it had read

    def may_read(step: Step) -> bool:
        paths = quoted_files.of(step.draft, root, but_for=allowed) if guards() else []
        if paths and guard_notes.block_for(guards(), Action(reads=tuple(paths)), root, audience):
            return False
        allowed.update(quoted_files.names(step.draft) if paths else ())
        return True

    return may_read


def unheld(
    past: History, recalled: Iterable[Recalled], context_id: ContextId | None, given: AlreadyDelivered
) -> list[Recalled]:
    """Drop the observations that this context already has: it was given them, or they happened in it."""
    sessions = [*([context_id.session] if context_id and context_id.session else []), *given.ancestors]
    happened = "SELECT 1 FROM sightings WHERE id = ? AND session = ? AND at >= ?"

    def is_held(step: Step) -> bool:
        own_id = step.draft.id
        return bool(given.spans.get(own_id)) or any(past.store.rows(happened, own_id, s, given.since) for s in sessions)

    left = (
        replace(each, turns=tuple(turn for turn in each.turns if not is_held(turn.step)))
        for each in recalled
        if each.is_recap or not is_held(each.step)
    )
    return [each for each in left if each.turns or not each.is_recap]


def _for_prompt(past: History, prompt: str, to: Recipient, most: int, policy: Policy) -> list[Recalled]:
    if past.is_empty:
        return []
    with past.ranked(prompt) as ranking:
        period = ranking.period if _ASKS_ABOUT_THE_PAST.search(prompt) else None
        session = to.context_id.session if to.context_id else ""
        talks = settled.conversations(ranking, past.model.embedder, policy, session, most, is_dated=period is not None)
        recap = settled.recap(ranking, talks, policy) if period else None
        talks = [recap] if recap else talks
        if period and (recap or not talks):
            timely = [at for at, _ in ranking.best(3 * policy.recall.candidates) if ranking.in_period[at]]
            if recap:  # beside it, only what has a word of the question
                timely = [at for at in timely if ranking.coverage[at]][:1]
            found = dict.fromkeys(timely, (Why.IN_PERIOD(period=period.words), 0.0))
        else:
            found = _over_the_bar(ranking, past, policy)
        ids, is_turn = ranking.index.ids, ranking.index.in_conversation()
        by_id = {ids[at]: each for at, each in found.items() if not is_turn[at]}
        others = _latest(past, {own_id: reason for own_id, (reason, _) in by_id.items()}, policy.recall)
    others = [
        replace(each, evidence=by_id[each.step.draft.id][1])
        for each in others
        if not _is_empty_answer(each.step, 1)
        and (period or each.step.draft.source != PROMPT or outcomes.is_news(each.step.draft.text))
    ]
    best = max((each.evidence for each in talks), default=0)
    return [*(each for each in others if each.evidence >= best), *talks, *(e for e in others if e.evidence < best)]


def _for_files(past: History, names: Sequence[str], recall: Recall) -> list[Recalled]:
    """What was last said of changing each file."""
    if not names:
        return []
    with past.indexed() as index:
        routine = [index.sources[source] for source in CAPTURED if source != ANSWER]
        reasons = {}
        for name in names:
            said = (at for at in reversed(index.by_file.get(name, ())) if index.column("source")[at] not in routine)
            if (at := next(said, None)) is not None:
                reasons[index.ids[at]] = Why.ABOUT_FILE(name=name)
    return [each for each in _latest(past, reasons, recall) if not _is_empty_answer(each.step, recall.least_terms)]


def _for_error(past: History, causes: Sequence[str], recall: Recall) -> list[Recalled]:
    found = fixes.for_error(past.store, causes)[: recall.candidates]
    return _latest(past, dict.fromkeys(found, Why.SAME_ERROR()), recall)[: recall.fixes]


def _over_the_bar(ranking: Ranking, past: History, policy: Policy) -> dict[int, tuple[Reason, float]]:
    """The observations outside conversations that have enough evidence, best first. The bar is absolute."""
    index, recall = ranking.index, policy.recall
    if smalltalk.has_no_subject(ranking.query):
        return {}
    bar = recall.bar + recall.bar_per_log * settled.log_size(len(index), recall)
    evidence: Array = settled.evidence(
        ranking, past.model.embedder, ranking.cosines, ranking.coverage, recall.coverage, policy
    )
    evidence[index.in_conversation()] = evidence[0] = 0
    close = np.flatnonzero(evidence >= bar)
    routine = np.isin(index.column("source")[close], [index.sources[s] for s in (COMMAND, EDIT, FAILURE, TODO)])
    worth = (evidence[close] - recall.routine_cost * routine).tolist()
    scored = sorted(zip(worth, close.tolist(), strict=True), reverse=True)[: recall.candidates]
    least = max(bar, recall.rival * min(scored[0][0], recall.sure)) if scored else bar
    over = Why.OVER_RECALL_BAR(bar=bar)
    return {at: (Why.EVIDENCE(evidence=own) + over, own) for own, at in scored if own >= least}


def _is_empty_answer(step: Step, least_terms: int) -> bool:
    """Whether the step is an answer that says little more than that the work is done."""
    return step.draft.source == ANSWER and outcomes.terms_told(step.draft) < least_terms


def _latest(past: History, reasons: dict[str, Reason], recall: Recall) -> list[Recalled]:
    steps = (step for own_id in reasons for step in past.store.steps("id = ?", own_id, order="at DESC", limit=1))
    fit = (fitness.unasked(past.store, step) for step in steps)
    return [Recalled(step, reasons[step.draft.id]) for step in islice(filter(None, fit), recall.candidates)]
