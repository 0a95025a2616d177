"""From any event to what the agent is told: queries, sources, features, scorer, verdict, packing, record."""

import time
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace

from cuecard.cues import certain, features, opening, queries, recalling, remembering, scorer, teaming
from cuecard.cues.candidate import Candidate
from cuecard.cues.events import Listener, Prompt, Start
from cuecard.cues.ledger import Delivery, Given
from cuecard.cues.packing import Packer
from cuecard.cues.policy import POLICY, Policy
from cuecard.cues.queries import Deliverable, Queries, Recipient
from cuecard.cues.reasons import Reason, Why
from cuecard.cues.recalling import Recalled
from cuecard.cues.verdicts import Judge
from cuecard.cues.view import View
from cuecard.errors import CuecardError
from cuecard.memory.observation import PROMPT
from cuecard.results import Context, Outcome
from cuecard.search import memories
from cuecard.search.entry import Entry
from cuecard.search.query import gist
from cuecard.search.terms import terms

_MOST_CUES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class _Found:
    """What the sources offer for one event."""

    cued: list[Candidate]
    judge: Judge | None  # None if no search was made
    searched: list[Candidate]
    recalled: list[Recalled]
    team: teaming.Offered


def deliver(view: View, event: Deliverable, to: Recipient, policy: Policy = POLICY) -> Delivery:
    """Decide what this event calls for, and record it."""
    asked = queries.of(event, view, to.listener)
    found = _find(view, asked, to, policy)
    is_new_prompt = isinstance(event, Prompt) and not (event.is_repeat or to.is_visitor)
    stored = gist(asked.masked) if is_new_prompt and view.keeps(PROMPT) else ""
    quotable = set(terms(stored)) if to.listener else None

    def decide(given: Given) -> Delivery:
        delivery = Delivery(Context(reason="The answer came too late for the hook."))
        if time.time() <= to.deadline:
            delivery = _pack(view, event, asked, found, given, to, policy, quotable)
        return replace(delivery, context=replace(delivery.context, notices=(*view.notices, *found.team.notices)))

    if to.listener is None:
        return decide(Given())
    kind = event.cause if isinstance(event, Start) else "prompt" if is_new_prompt else "tool"
    # Most tool calls bring nothing new, and those leave no record.
    is_offered = found.cued or found.searched or found.recalled or found.team.candidates
    if kind == "tool" and not (is_offered and decide(view.ledger.given(to.listener)).context.text):
        return Delivery(Context())
    receipt = replace(to.receipt, position=None) if isinstance(event, Start) and event.standing else to.receipt
    delivery = view.ledger.deliver(to.listener, kind, stored, decide, to.began, receipt)
    if delivery.context.observations and not (isinstance(event, Start) or view.is_rehearsal):
        session, told = to.listener.session, [each.id for each in delivery.context.observations]
        view.past.later(lambda: view.past.store.mark_told(session, told))
    return delivery


def _find(view: View, asked: Queries, to: Recipient, policy: Policy) -> _Found:
    """Ask each source: the team's server, the cues, the notes and the observations."""
    index = view.index
    pending = to.team.offers(*asked.searched(asked.masked)) if to.team and asked.prompt is not None else None
    cued = certain.due(index, view.project.root, asked, policy.recall.memories)
    judge = None
    if asked.prompt is not None and len(index):
        measured = features.measure(index, *asked.searched(asked.prompt), policy.scoring)
        scores = scorer.score(index, measured, policy)
        judge = Judge(index, scores, policy)
    searched = judge.candidates() if judge else []
    recalled = recalling.find(view, asked, to, policy)
    if any(each.verdict == "text" and memories.is_memory(each.entry) for each in searched):
        # What was saved on purpose is the last word; the talk that led to it may be out of date.
        recalled = [each for each in recalled if each.step.draft.causes]
    team = teaming.offered(pending, index, to, policy.order.team) if pending else teaming.Offered()
    return _Found(cued, judge, searched, recalled, team)


def _pack(
    view: View,
    event: Deliverable,
    asked: Queries,
    found: _Found,
    given: Given,
    to: Recipient,
    policy: Policy,
    quotable: Set[str] | None,
) -> Delivery:
    """Fit it into the budget, less what the context has: an opening, then notes, observations and any request."""
    first = last = Delivery(Context())
    if isinstance(event, Start):
        first = opening.of(view, event, given, to.listener)
        given = Given() if event.standing else given
    elif isinstance(event, Prompt) and not (event.is_repeat or to.is_visitor):
        last = remembering.request_for(asked.prompt or "")
    packer = Packer(view, to, given, policy, found.team.relations, first.context.text, last.context.text)
    confidence = max(found.judge.confidence if found.judge else 0, found.team.confidence)
    notes = packer.notes(found.cued, found.team.among(found.searched), confidence, quotable)
    if isinstance(event, Prompt) and not (found.judge or found.team.candidates):
        notes = Delivery(Context(reason="There are no notes."))
    recalled = recalling.unheld(view.past, found.recalled, to.listener, given)
    observations = packer.observations(recalled, notes.context, gist(asked.prompt or ""))
    return Delivery.joined(first, notes, observations, last)


def explain(view: View, entry: Entry, prompt: str, listener: Listener | None) -> tuple[Outcome, str]:
    """What this prompt would get of one note, and why. Nothing is recorded."""
    to = Recipient(listener)
    found = _find(view, queries.of(Prompt(prompt), view, listener), to, POLICY)
    assert found.judge is not None  # there is a note
    packer = Packer(view, to, view.ledger.given(listener) if listener else Given(), POLICY)
    context = packer.notes(found.cued, found.searched, found.judge.confidence, None).context
    for decision in (*context.notes, *context.pointers):
        if decision.id == view.index.names.id_of(entry):
            return decision.outcome, decision.reason
    judged = found.judge.judge(entry)
    outranked = Reason() if judged.verdict == "nothing" else Why.OUTRANKED()
    reason = packer.withheld[entry].reason if entry in packer.withheld else outranked + judged.reason
    if (cues := view.index.cued.get(entry)) and (others := (*cues.paths, *cues.commands, *cues.keywords)):
        reason += Why.HAS_CUES(cues=", ".join(others[:_MOST_CUES_SHOWN]))
    return "withheld", reason.words()


def record_miss(view: View, query: str) -> None:
    """Record a search that found nothing, which shows what the notes lack."""
    if view.keeps(PROMPT):
        with suppress(CuecardError):
            stored = gist(view.capture.clean(queries.ends_of(query)))
            view.ledger.deliver(Listener(""), "miss", stored, lambda _: Delivery(Context(notices=view.notices)))
