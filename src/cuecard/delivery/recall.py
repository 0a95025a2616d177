"""Which observations an event calls for. Most events call for none."""

import logging
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cuecard.delivery.ledger import AlreadyDelivered
from cuecard.delivery.policy import Policy, Recall
from cuecard.delivery.queries import Queries, Recipient
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import ContextId
from cuecard.index import smalltalk
from cuecard.index.embedder import Array
from cuecard.memory import fitness, fixes
from cuecard.memory.capture import name_in
from cuecard.memory.fact import telling_terms
from cuecard.memory.history import History
from cuecard.memory.observation import ANSWER, CAPTURED, COMMAND, EDIT, FAILURE, PROMPT, TODO
from cuecard.memory.rank import Ranking
from cuecard.memory.store import Step

_logger = logging.getLogger(__name__)
# An answer of these words alone says only that the work is done.
_REPORTING = """added adjusted all anything applied asked change changed cleaned code complete completed created
    described done edit edited else everything file finished fixed function go good green help I've implemented
    instructed know let like look made modified need needed now ok okay pass passed place please ready refactored
    removed request requested review rewritten rewrote set should successfully suggested sure take test tidied updated
    want wanted way work worked written wrote"""
_ASKS_ABOUT_THE_PAST = re.compile(r"(?i)\b(?:did|was|were|had|happened|recap|remind|recall|where we left)\b")
_STANDING = re.compile(r"(?i)\b(?:always|never|don['’]?t|do not|decided|prefer|from now on|must|because|remember)\b")
_TASK = re.compile(
    r"(?i)\W*(?:(?:please|now|ok|then|also|let['’]?s),? )*(?:add|build|can|change|check|commit|could|create|debug"
    r"|delete|explain|find|fix|help|how|implement|list|look|make|move|read|refactor|remove|rename|review|run|show"
    r"|tell|try|update|what|where|which|why|write)\b|.*\?\s*$"
)


@dataclass(frozen=True, slots=True)
class Recalled:
    step: Step  # its latest sighting
    reason: Reason


def find(view: View, asked: Queries, to: Recipient, policy: Policy) -> list[Recalled]:
    """Find an event's observations: fixes for its errors, matches for its prompt, then what was said of its files."""
    past, recall, settings = view.past, policy.recall, view.settings
    is_start = asked.prompt is None and not asked.is_tool
    if is_start or to.is_visitor or not (settings.max_recalled and settings.recall_tokens):
        return []
    touched = (*asked.action.writes, *asked.action.reads)[: recall.files]
    try:
        # After these failures the host took no text.
        untold = past.store.steps("untold AND session = ?", to.context_id.session) if to.context_id else []
        errors = dict.fromkeys((asked.errors, *(step.draft.causes for step in untold[-recall.untold_failures :])))
        return [
            *(fix for error in errors for fix in _for_error(past, error, recall)),
            *(_for_prompt(past, asked.prompt, policy) if asked.prompt else ()),
            *_for_files(past, [name_in(view.project.root, path) for path in touched], recall),
        ]
    except CuecardError as error:  # notes are delivered all the same
        _logger.warning("%s", error)
        return []


def unheld(
    past: History, recalled: Iterable[Recalled], context_id: ContextId | None, given: AlreadyDelivered
) -> list[Recalled]:
    """Drop the observations that this context already has: it was given them, or they happened in it."""
    sessions = [*([context_id.session] if context_id and context_id.session else []), *given.ancestors]
    happened = "SELECT 1 FROM sightings WHERE id = ? AND session = ? AND at >= ?"
    return [
        each
        for each in recalled
        if not given.spans.get(each.step.draft.id)
        and not any(past.store.rows(happened, each.step.draft.id, session, given.since) for session in sessions)
    ]


def _for_prompt(past: History, prompt: str, policy: Policy) -> list[Recalled]:
    if past.is_empty:
        return []
    with past.ranked(prompt) as ranking:
        if ranking.period and _ASKS_ABOUT_THE_PAST.search(prompt):
            timely = [at for at, _ in ranking.best(3 * policy.recall.candidates) if ranking.in_period[at]]
            found = dict.fromkeys(timely, Why.IN_PERIOD(period=ranking.period.words))
        else:
            found = _over_the_bar(ranking, past, policy)
        recalled = _latest(past, {ranking.index.ids[at]: reason for at, reason in found.items()}, policy.recall)
    recalled = [each for each in recalled if not _is_empty_answer(each.step, 1)]
    return recalled if ranking.period else [each for each in recalled if _is_news(each.step)]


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


def _over_the_bar(ranking: Ranking, past: History, policy: Policy) -> dict[int, Reason]:
    """The positions of the observations with enough evidence, best first. The bar is absolute, as it is for notes."""
    index, embedder, query, recall = ranking.index, past.model.embedder, ranking.query, policy.recall
    if smalltalk.has_no_subject(query):
        return {}
    bar = recall.bar + recall.bar_per_log * max(math.log(len(index) / recall.few), 0)
    evidence: Array = recall.coverage * ranking.coverage
    if embedder is not None and query.vector is not None:
        unread = (1 - query.fluency) * policy.scoring.coverage_as_meaning * ranking.coverage
        likeness = smalltalk.likeness(query, embedder, policy.scoring.small_talk_chance)
        evidence += embedder.standard(ranking.cosines) + unread - likeness
    elif len(query.weights) >= recall.least_terms_alone:
        evidence = recall.coverage_alone * ranking.coverage
    evidence[0] = 0
    evidence = np.maximum(evidence, recall.answer_share * evidence[index.column("prompt")])
    close = np.flatnonzero(evidence >= bar)
    routine = np.isin(index.column("source")[close], [index.sources[s] for s in (COMMAND, EDIT, FAILURE, TODO)])
    worth = (evidence[close] - recall.routine_cost * routine).tolist()
    scored = sorted(zip(worth, close.tolist(), strict=True), reverse=True)[: recall.candidates]
    least = max(bar, recall.rival * min(scored[0][0], recall.sure)) if scored else bar
    return {at: Why.EVIDENCE(evidence=own) + Why.OVER_RECALL_BAR(bar=bar) for own, at in scored if own >= least}


def _is_news(step: Step) -> bool:
    """Whether a step is worth recalling. An old question or task is not, unless it also says how to do things."""
    text = step.draft.text
    return step.draft.source != PROMPT or _STANDING.search(text) is not None or _TASK.match(text) is None


def _is_empty_answer(step: Step, least_terms: int) -> bool:
    """Whether the step is an answer that says little more than that the work is done."""
    draft = step.draft
    if draft.source != ANSWER:
        return False
    return len(telling_terms(draft.text) - telling_terms(" ".join((_REPORTING, *draft.files)))) < least_terms


def _latest(past: History, reasons: dict[str, Reason], recall: Recall) -> list[Recalled]:
    steps = (step for own_id in reasons for step in past.store.steps("id = ?", own_id, order="at DESC", limit=1))
    fit = (fitness.unasked(past.store, step) for step in steps)
    return [Recalled(step, reasons[step.draft.id]) for step in islice(filter(None, fit), recall.candidates)]
