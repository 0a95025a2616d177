"""Turn any event into what the agent is told: queries, sources, features, scorer, verdict, packing, record."""

import time
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace

from cuecard.delivery import (
    cued_notes,
    instructions,
    moments,
    mounted,
    overview,
    queries,
    recall,
    rules,
    save_request,
    skills,
    start,
    steering,
    team_offers,
)
from cuecard.delivery.candidate import Candidate
from cuecard.delivery.exclusions import Exclusions
from cuecard.delivery.ledger import AlreadyDelivered, Delivery
from cuecard.delivery.packer import Packer
from cuecard.delivery.policy import POLICY, Policy
from cuecard.delivery.queries import Deliverable, Queries, Recipient
from cuecard.delivery.reasons import Why
from cuecard.delivery.settled import Recalled
from cuecard.delivery.verdicts import Judge
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import ContextId, Prompt, Start
from cuecard.index import memories
from cuecard.index.entry import Entry
from cuecard.index.query import gist
from cuecard.index.terms import terms
from cuecard.memory.observation import PROMPT
from cuecard.results import Context, Outcome
from cuecard.system.classes import dataclass
from cuecard.system.phrases import ends_of

_MOST_CUES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class _Found:
    """What the sources offer for one event."""

    cued: list[Candidate]
    judge: Judge | None  # of the project's and the user's own notes; None if they were not searched
    searched: list[Candidate]
    recalled: list[Recalled]
    team: team_offers.Offered
    added: list[mounted.Searched]  # the folders that are mounted beside those
    instructions: instructions.Due  # from the files that this host does not load

    def __bool__(self) -> bool:
        return any((self.cued, self.searched, self.added, self.recalled, self.team.candidates, self.instructions))


def deliver(view: View, event: Deliverable, to: Recipient, policy: Policy = POLICY) -> Delivery:
    """Decide what this event calls for, and record it."""
    asked = queries.of(event, view, to.context_id)
    to = steering.steered(view, asked, instructions.surveyed(view, asked, to, afresh=isinstance(event, Start)))
    instructions.note_loading(view, asked, to)
    found = _find(view, asked, to, policy)
    offers = skills.due(view, asked, to)
    is_new_prompt = isinstance(event, Prompt) and not (event.is_repeat or to.is_visitor)
    stored = gist(asked.masked) if is_new_prompt and view.keeps(PROMPT) else ""
    quotable = set(terms(stored)) if to.context_id else None

    def decide(given: AlreadyDelivered) -> Delivery:
        delivery = Delivery(Context(reason="The answer came too late for the hook."))
        if time.time() <= to.deadline:
            given = mounted.without_spending(given, [skills.ACCOUNT])
            delivery = _pack(view, event, asked, found, given, to, policy, quotable)
            delivery = skills.added(view, delivery, offers, given, to, quotable)
        return replace(delivery, context=replace(delivery.context, notices=(*view.notices, *found.team.notices)))

    if to.context_id is None:
        return decide(AlreadyDelivered())
    kind = "prompt" if is_new_prompt else "tool"
    if isinstance(event, Start):
        kind = "start" if event.is_late else event.cause  # which would empty the context a second time
    # Most tool calls bring nothing new, and those leave no record.
    if kind == "tool" and not ((found or offers) and decide(view.ledger.given(to.context_id)).context.text):
        return Delivery(Context())
    receipt = replace(to.receipt, position=None) if isinstance(event, Start) and event.standing else to.receipt
    stored = stored or ("" if to.is_visitor else moments.outline(view, asked))
    delivery = view.ledger.deliver(to.context_id, kind, stored, decide, to.began, receipt)
    if delivery.context.observations and not (isinstance(event, Start) or view.is_rehearsal):
        session, told = to.context_id.session, [each.id for each in delivery.context.observations]
        view.past.later(lambda: view.past.store.mark_told(session, told))
    return delivery


def _find(view: View, asked: Queries, to: Recipient, policy: Policy, *, with_past: bool = True) -> _Found:
    """Ask each source: the team's server, the cues, the notes and the observations."""
    index = view.index
    pending = to.team.offers(*asked.searched(asked.masked)) if to.team and asked.prompt is not None else None
    cued = cued_notes.due(index, view.project.root, asked, policy.recall.memories, mandatory=not to.has_mandatory)
    judge, added = (None, []) if asked.prompt is None else mounted.search(index, *asked.searched(asked.prompt), policy)
    cued = mounted.without_page_keywords(cued, added)
    searched = judge.candidates() if judge else []
    recalled = recall.find(view, asked, to, policy) if with_past else []
    if any(each.verdict == "text" and memories.is_memory(each.entry) for each in searched):
        # What was saved on purpose is the last word; the talk that led to it may be out of date.
        recalled = [each for each in recalled if each.step.draft.causes]
    team = team_offers.offered(pending, index, to, policy.order.team) if pending else team_offers.Offered()
    every = rules.among(
        [*searched, *(each for one in added for each in one.found)], view, asked, to.context_id, policy.rules
    )
    searched = [each for each in every if not each.entry.mount.is_added]
    cued, added = steering.with_cued(view, to, cued, mounted.with_found(index, added, every))
    return _Found(cued, judge, searched, recalled, team, added, instructions.due(view, asked, to, policy))


def _pack(
    view: View,
    event: Deliverable,
    asked: Queries,
    found: _Found,
    given: AlreadyDelivered,
    to: Recipient,
    policy: Policy,
    quotable: Set[str] | None,
) -> Delivery:
    """Pack an opening, notes, observations and any request to save into the budget. Skip what the context has."""
    first = last = Delivery(Context())
    if isinstance(event, Start):
        first = start.of(view, event, given, to)
        given = AlreadyDelivered() if event.standing else given
    elif isinstance(event, Prompt) and not (event.is_repeat or to.is_visitor or to.is_subagent):
        last = save_request.request_for(asked.masked, view.index.embedder)
    before, after = first.context.text, last.context.text
    packer = Packer(view, to, mounted.without_spending(given), policy, found.team.relations, before, after)
    confidence = max(found.judge.confidence if found.judge else 0, found.team.confidence)
    notes = packer.notes(found.cued, found.team.among(found.searched), confidence, quotable)
    rest = mounted.Leftovers(view, to, given, policy, notes, before, after)
    rest.add_instructions(found.instructions, quotable)
    rest.add_folders(found.added, quotable)
    if isinstance(event, Start):
        rest.add_whole(overview.small_vault(view.index, policy))
    notes = rest.notes
    if isinstance(event, Prompt) and not (len(view.index) or found.team.candidates or found.instructions):
        notes = Delivery(Context(reason="There are no notes."))
    recalled = recall.unheld(view.past, found.recalled, to.context_id, given)
    observations = packer.observations(recalled, notes.context, gist(asked.prompt or ""))
    return Delivery.joined(first, notes, observations, last)


def explain(view: View, entry: Entry, event: Deliverable, to: Recipient) -> tuple[Outcome, str]:
    """What this prompt or tool call would get of one note, and why. Nothing is recorded."""
    context_id = to.context_id
    asked = queries.of(event, view, context_id)
    to = steering.steered(view, asked, instructions.surveyed(view, asked, to))
    given = view.ledger.given(context_id) if context_id else AlreadyDelivered()
    if view.holder(entry) is view.skills.index:
        return skills.explained(view, entry, asked, to, given)
    found = _find(view, asked, to, POLICY, with_past=False)  # observations get only the room that notes leave
    given = mounted.without_spending(given, [skills.ACCOUNT])
    packer = Packer(view, to, mounted.without_spending(given), POLICY)
    notes = packer.notes(found.cued, found.searched, found.judge.confidence if found.judge else 0, None)
    rest = mounted.Leftovers(view, to, given, POLICY, notes, withheld=packer.withheld)
    rest.add_instructions(found.instructions, None)
    rest.add_folders(found.added, None)
    context = rest.notes.context
    for decision in (*context.notes, *context.pointers):
        if decision.id == view.holder(entry).names.id_of(entry):
            return decision.outcome, decision.reason
    judge = next((each.judge for each in found.added if entry.mount == each.mount), found.judge)
    if entry in rest.withheld:
        reason = rest.withheld[entry].reason
    elif view.holder(entry) is view.instructions:
        reason = Exclusions(view, to).of(entry) or instructions.missed(view, entry, asked, to, given, POLICY)
    elif judge is None:
        reason = rules.missed(view, entry, asked, given, POLICY.rules)
    else:
        judged = judge.judge(entry)
        reason = judged.reason if judged.verdict == "nothing" else Why.OUTRANKED() + judged.reason
    if (cues := view.index.cued.get(entry)) and (others := (*cues.paths, *cues.commands, *cues.keywords)):
        reason += Why.HAS_CUES(cues=", ".join(others[:_MOST_CUES_SHOWN]))
    if cues and (paused := [pattern for guard in cues.guards if guard.pause for pattern in guard.patterns]):
        reason += Why.PAUSES(patterns=", ".join(paused[:_MOST_CUES_SHOWN]))
    return "withheld", reason.words()


def record_miss(view: View, query: str) -> None:
    """Record a search that found nothing, which shows what the notes lack."""
    if view.keeps(PROMPT):
        with suppress(CuecardError):
            stored = gist(view.capture.clean(ends_of(query)))
            view.ledger.deliver(ContextId(""), "miss", stored, lambda _: Delivery(Context(notices=view.notices)))
