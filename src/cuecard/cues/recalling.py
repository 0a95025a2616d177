"""Which observations an event calls for, and how they are put to the model. Most events call for none."""

import math
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from cuecard.cues import smalltalk, wording
from cuecard.cues.ledger import Delivery, Given
from cuecard.memory import fixes, screening, trimming
from cuecard.memory.forgetting import telling_terms
from cuecard.memory.observation import ANSWER, CAPTURED, COMMAND, EDIT, FAILURE, FIX, PROMPT, TODO
from cuecard.memory.past import Past
from cuecard.memory.rank import Ranking
from cuecard.memory.store import Step
from cuecard.results import Decision
from cuecard.search.embedder import Array

_CANDIDATES = 12
_RIVAL = 0.85  # of the best one's evidence
_ROUTINE_COST = 0.08  # a command or an edit says less than what was said about it
_ALREADY_SAID = 0.8  # the share of an observation's words that are in the prompt or the delivery
_LEAST_CHARACTERS = 160
_LEAST_TERMS = 3  # of an answer that is recalled for a file, besides these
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
    reason: str


def for_prompt(past: Past, prompt: str) -> list[Recalled]:
    if past.is_empty:
        return []
    with past.ranked(prompt) as ranking:
        if ranking.period and _ASKS_ABOUT_THE_PAST.search(prompt):
            timely = [at for at, _ in ranking.best(3 * _CANDIDATES) if ranking.in_period[at]]
            found = dict.fromkeys(timely, f"from {ranking.period.words}")
        else:
            found = _over_the_bar(ranking, past)
        recalled = _latest(past, {ranking.index.ids[at]: reason for at, reason in found.items()})
    recalled = [each for each in recalled if not _is_empty_answer(each.step, 1)]
    return recalled if ranking.period else [each for each in recalled if _is_news(each.step)]


def for_files(past: Past, names: Sequence[str]) -> list[Recalled]:
    """What was last said of changing each file."""
    if not names:
        return []
    with past.indexed() as index:
        routine = [index.sources[source] for source in CAPTURED if source != ANSWER]
        reasons = {}
        for name in names:
            said = (at for at in reversed(index.by_file.get(name, ())) if index.column("source")[at] not in routine)
            if (at := next(said, None)) is not None:
                reasons[index.ids[at]] = f"about {name}"
    return [each for each in _latest(past, reasons) if not _is_empty_answer(each.step, _LEAST_TERMS)]


def for_error(past: Past, causes: Sequence[str]) -> list[Recalled]:
    found = fixes.for_error(past.store, causes)[:_CANDIDATES]
    return _latest(past, dict.fromkeys(found, "the same error was fixed before"))[:2]


def untold(past: Past, session: str) -> list[Step]:
    """The failures after which the host took no text."""
    return past.store.steps("untold AND session = ?", session)


def unheld(past: Past, recalled: Iterable[Recalled], session: str, given: Given) -> list[Recalled]:
    """Less those that were delivered to this context, or happened in it."""
    happened = "SELECT 1 FROM sightings WHERE id = ? AND session = ? AND at >= ?"
    return [
        each
        for each in recalled
        if not given.spans.get(each.step.draft.id)
        and not (session and past.store.rows(happened, each.step.draft.id, session, given.since))
    ]


def added(delivery: Delivery, recalled: Sequence[Recalled], said: str, room: int, most: int) -> Delivery:
    """Below the notes, in `room` bytes."""
    context, known = delivery.context, telling_terms(f"{said} {delivery.context.text}") if recalled else set[str]()
    room -= wording.size(wording.past([""]))
    pieces, decisions = list[str](), list[Decision]()
    for each in {each.step.draft.id: each for each in recalled}.values():
        draft, age = each.step.draft, wording.age(time.time() - each.step.sighting.at)
        own = telling_terms(draft.text)
        if len(pieces) >= most or (draft.source != FIX and len(own & known) >= _ALREADY_SAID * len(own)):
            continue
        piece = wording.observation(draft.id, draft.source, age, draft.text)
        if (excess := wording.size(piece) - room) >= 0:
            characters = len(draft.text) * (wording.size(draft.text) - excess - 8) // wording.size(draft.text)
            shorter = trimming.cut if draft.source == FIX else trimming.prose
            piece = wording.observation(draft.id, draft.source, age, shorter(draft.text, characters))
            if characters < _LEAST_CHARACTERS or wording.size(piece) >= room:
                continue
        pieces.append(piece)
        decisions.append(
            Decision(draft.id, f"{draft.source}, {age}", "observation", each.reason, wording.tokens(piece))
        )
        room, known = room - wording.size(piece) - 1, known | own
    if not pieces:
        return delivery
    text = "\n".join(filter(None, (context.text, wording.past(pieces))))
    context = replace(context, text=text, tokens=wording.tokens(text), observations=tuple(decisions))
    spans = tuple((decision.id, (0, 0)) for decision in decisions)
    return Delivery(replace(context, reason=context.reason * bool(delivery.context.text)), (*delivery.spans, *spans))


def _over_the_bar(ranking: Ranking, past: Past) -> dict[int, str]:
    """As for notes, evidence is absolute. The bar is higher, since nobody chose to write these down."""
    index, embedder = ranking.index, past.model.embedder
    if smalltalk.has_no_subject(ranking.query):
        return {}
    bar = 0.48 + 0.03 * max(math.log(len(index) / 100), 0)
    evidence: Array = 0.25 * ranking.coverage
    if embedder is not None and ranking.query.vector is not None:
        meaning = embedder.standard(ranking.cosines) + (1 - ranking.query.fluency) * 0.6 * ranking.coverage
        evidence += meaning - smalltalk.likeness(ranking.query, embedder)
    elif len(ranking.query.weights) > 2:  # by keyword, nearly every word must be there
        evidence = 0.7 * ranking.coverage
    evidence[0] = 0
    evidence = np.maximum(evidence, 0.95 * evidence[index.column("prompt")])  # an answer to the same question
    close = np.flatnonzero(evidence >= bar)
    routine = np.isin(index.column("source")[close], [index.sources[s] for s in (COMMAND, EDIT, FAILURE, TODO)])
    scored = sorted(
        zip((evidence[close] - _ROUTINE_COST * routine).tolist(), close.tolist(), strict=True), reverse=True
    )
    least = max(bar, _RIVAL * min(scored[0][0], 0.8)) if scored else bar
    return {at: f"evidence {own:.2f}, over the bar of {bar:.2f}" for own, at in scored[:_CANDIDATES] if own >= least}


def _is_news(step: Step) -> bool:
    """An old question or task tells nothing, unless it also says how things are to be done."""
    text = step.draft.text
    return step.draft.source != PROMPT or _STANDING.search(text) is not None or _TASK.match(text) is None


def _is_empty_answer(step: Step, least_terms: int) -> bool:
    """Whether it says little more than that the work is done."""
    draft = step.draft
    if draft.source != ANSWER:
        return False
    return len(telling_terms(draft.text) - telling_terms(" ".join((_REPORTING, *draft.files)))) < least_terms


def _latest(past: Past, reasons: dict[str, str]) -> list[Recalled]:
    steps = (step for own_id in reasons for step in past.store.steps("id = ?", own_id, order="at DESC", limit=1))
    fit = (screening.unasked(past.store, step) for step in steps)
    return [Recalled(step, reasons[step.draft.id]) for step in islice(filter(None, fit), _CANDIDATES)]
