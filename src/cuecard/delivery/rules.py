"""Find the rules that an occasion calls for: single passages, scored by what they are and by what the agent does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cuecard.delivery import rule_features, sure_rules, weights
from cuecard.delivery.candidate import Candidate
from cuecard.delivery.ledger import AlreadyDelivered
from cuecard.delivery.occasions import Occasion
from cuecard.delivery.policy import Rules
from cuecard.delivery.queries import Queries
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.view import View
from cuecard.delivery.weights import Measures
from cuecard.events import ContextId
from cuecard.index import parts
from cuecard.index.embedder import Array, Embedder
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.index.rules.rulebook import Rulebook, Stub
from cuecard.memory.observation import COMMAND
from cuecard.system.classes import dataclass

_FEATURES_NAMED = 4
_SAID = {"prompt": "this prompt", "intent": "what the agent is after", "command": "this command"}


@dataclass(frozen=True, slots=True)
class Scored:
    """A rulebook's passages on one occasion."""

    occasion: Occasion
    measures: Measures
    scores: Array  # the log odds that each is needed
    margins: Array  # how far each is over the bar for its size; minus infinity where the occasion rules it out
    may_accompany: Array  # a rule that needs it to make sense
    sure: dict[Why, Array]  # the passages that come although their score is too low, by the cause
    barred: dict[Why, Array]  # those that are ruled out, likewise


def score(
    book: Rulebook,
    occasion: Occasion,
    embedder: Embedder | None,
    policy: Rules,
    held: float = 0,
    stub: Stub | None = None,
) -> Scored:
    """Score every passage. One twice as long must be twice as likely to be needed.

    The bar rises with the share of the rulebook that is `held`, or a long talk would bring the whole file back.
    """
    stub = stub or Stub(np.zeros(len(book), bool))
    measured, barred = rule_features.measure(book, occasion, embedder)
    measures = {**book.standing, **measured}
    barred = {Why.NO_TEXT: ~book.has_text, Why.DOCUMENTATION: book.is_documentation, **barred}
    eligible = ~np.any(list(barred.values()), axis=0)
    scores = weights.weighed(weights.FITTED[occasion.table], measures)
    size = min(max(book.bytes, policy.least_bytes), policy.most_bytes) / policy.usual_bytes
    bars = policy.bars.get(occasion.kind, math.inf) + book.log_costs - policy.per_log_bytes * math.log(size)
    margins = -np.logaddexp(0, -scores) - bars - policy.per_share_held * max(held - policy.free_share, 0)
    sure = sure_rules.of(book, occasion, measures, eligible, stub, policy)
    if book.notes[0].mount.layout == "instructions" and occasion.kind in ("read", "edit"):
        sure[Why.LIKELIEST] = sure_rules.likeliest(book, np.where(eligible, margins, -np.inf), policy)
    sure = {why: marks & (margins < policy.worth_a_call) for why, marks in sure.items()}
    for marks in sure.values():
        margins[marks] = policy.worth_a_call
    margins = np.where(eligible, margins, -np.inf)
    if occasion.kind == "prompt" and margins[best := int(margins.argmax())] >= 0:
        section = book.section_of(best, policy.whole_section)
        margins[section] = np.where(book.has_text[section], np.maximum(margins[section], 0), -np.inf)
    margins[stub.has] = -np.inf
    is_file = occasion.kind in ("read", "edit")  # which rules out a passage for what it is, and not for lack of a word
    may_accompany = book.has_text & ~stub.has & (eligible | (not is_file))
    return Scored(occasion, measures, scores, margins, may_accompany, sure, {Why.IN_STUB: stub.has, **barred})


def among(
    searched: Sequence[Candidate],
    view: View,
    asked: Queries,
    context_id: ContextId | None,
    policy: Rules,
    only: Entry | None = None,
) -> list[Candidate]:
    """What a search found, with the notes that have rules for the event's occasions, and the nearest misses.

    A search only says whether a prompt is on the topic of a file that was split. Its passages are then chosen here.
    With `only`, no rulebook is scored but that note's.
    """
    index, found = view.index, {each.entry: each for each in searched}
    topical = [each for each in searched if each.verdict == "text" and _is_embedded_part(each.entry, index)]
    books = index.rulebooks() if asked.occasions or topical else {}
    for shelf in sorted(books, key=lambda shelf: (index.mounts.index(shelf.mount), shelf.folder)):
        book = books[shelf]
        if only is not None and only not in book.rows:
            continue
        own = [each for each in asked.occasions if each.is_under(shelf.folder)]
        if is_topical := any(each.entry in book.rows for each in topical):
            prompt, previous = asked.searched(asked.prompt or "")
            leans_back = any(Why.LIFTED in each.reason for each in topical)
            own.append(Occasion("prompt", text=f"{previous}\n{prompt}" if leans_back else prompt))
        if not (own and len(book)):
            continue
        held = _share_held(book, view.ledger.given(context_id), policy) if is_topical and context_id else 0
        stub = book.stub(view.project.root, view.planned)
        scored = [score(book, each, index.embedder, policy, held, stub) for each in own]
        margins = np.max([each.margins for each in scored], axis=0)
        may_accompany = np.any([each.may_accompany for each in scored], axis=0)
        if asked.is_tool and not _is_worth_a_call(book, margins, view, context_id, policy):
            continue
        if is_topical:
            found = {e: each for e, each in found.items() if not (e in book.rows and _is_embedded_part(e, index))}
        # The ledger keeps the reasons, so they name no file that capture would not.
        if asked.call and (not view.keeps(COMMAND) or view.capture.excludes(asked.call)):
            scored = [replace(each, occasion=replace(each.occasion, path="a file")) for each in scored]
        misses = None if is_topical else policy.near_misses
        for rule in _candidates(book, scored, margins, may_accompany, misses, policy):
            earlier = found.get(rule.entry)
            is_better = earlier is None or (rule.verdict == "text" and earlier.verdict != "text")
            if is_better and rule.entry not in index.relations.successors:
                found.pop(rule.entry, None)
                found[rule.entry] = rule
    return list(found.values())


def missed(view: View, entry: Entry, asked: Queries, given: AlreadyDelivered, policy: Rules) -> Reason:
    """Why a tool call brings no passage of this note."""
    shelf, book = next((pair for pair in view.index.rulebooks().items() if entry in pair[1].rows), (None, None))
    if shelf is None or book is None:
        return Why.NO_RULEBOOK()
    if not (own := [each for each in asked.occasions if each.is_under(shelf.folder)]):
        return Why.ONLY_UNDER(folder=shelf.folder if asked.occasions else "the project's top")
    scored = [score(book, each, view.index.embedder, policy, 0, book.stub(view.project.root, {})) for each in own]
    margins = np.max([each.margins for each in scored], axis=0)
    top = _top(book, scored, margins, book.rows[entry])
    reason, _ = _explained(max(scored, key=lambda each: each.margins[top]), top)
    passage = book.passages[top][1]
    if given.has(entry.revision, passage.start, passage.end):
        return Why.ALREADY_GIVEN() + reason
    return reason + Why.SLIGHT() if margins[top] >= 0 else reason


def _share_held(book: Rulebook, given: AlreadyDelivered, policy: Rules) -> float:
    """The share of the rulebook that a context has. A small one counts as of the usual size: it is cheap to give."""
    spans = (span for entry in book.notes for span in given.spans.get(entry.revision, ()))
    return min(sum(end - start for start, end in spans) / max(book.bytes, policy.usual_bytes), 1)


def _is_embedded_part(entry: Entry, index: Index) -> bool:
    return parts.is_part(entry) and index.corpus.vectors_of(entry.number) is not None


def _is_worth_a_call(book: Rulebook, margins: Array, view: View, context_id: ContextId | None, policy: Rules) -> bool:
    """Rule out what the context holds, so that what one call had no room for comes with the next.

    Returns whether enough is left to be worth a delivery. A slight rule waits for company.
    """
    if context_id and np.maximum(margins, 0).sum() >= policy.worth_a_call:
        given = view.ledger.given(context_id)
        for row in np.flatnonzero(margins >= 0).tolist():
            entry, passage = book.passages[row]
            if given.has(entry.revision, passage.start, passage.end):
                margins[row] = -np.inf
    return bool(np.maximum(margins, 0).sum() >= policy.worth_a_call)


def _candidates(
    book: Rulebook, scored: Sequence[Scored], margins: Array, may_accompany: Array, misses: int | None, policy: Rules
) -> Iterator[Candidate]:
    """The notes with a passage over the bar, best first, and then so many `misses`, or all."""
    by_note = np.maximum.reduceat(margins, book.corpus.note_starts)
    count = None if misses is None else int((by_note >= 0).sum()) + misses
    for number in np.argsort(-by_note, kind="stable")[:count].tolist():
        if by_note[number] == -np.inf and misses is not None:
            break
        entry, rows = book.notes[number], book.corpus.passages_of(number)
        top, passed = _top(book, scored, margins, rows), rows.start + np.flatnonzero(margins[rows] >= 0)
        whole = ((row, each) for row in passed for each in book.whole_rule(row) if may_accompany[each])
        passages = [(float(margins[row]), book.passages[each][1]) for row, each in whole]
        reason, values = _explained(max(scored, key=lambda each: each.margins[top]), top)
        yield Candidate(
            entry,
            "text" if passages else "nothing",
            reason,
            tuple(sorted(passages, key=lambda pair: -pair[0])),
            features=values,
            is_far=bool(margins[top] < -policy.near_margin),
            is_rule=True,
        )


def _top(book: Rulebook, scored: Sequence[Scored], margins: Array, rows: slice) -> int:
    """A note's best passage. If all are ruled out, the likeliest that has text."""
    scores = np.max([each.scores[rows] for each in scored], axis=0)
    return int(rows.start + np.lexsort((scores, book.has_text[rows], margins[rows]))[-1])


def _explained(scored: Scored, row: int) -> tuple[Reason, dict[str, float]]:
    """The reason for a passage's score, and its features."""
    occasion, margin, table = scored.occasion, float(scored.margins[row]), weights.FITTED[scored.occasion.table]
    values = weights.values_at(table, scored.measures, row)
    said = occasion.text if occasion.kind == "purpose" else _SAID.get(occasion.kind)
    said = said or f"{occasion.kind}ing {occasion.path}"
    if margin == -np.inf:
        barred = (why for why, marks in scored.barred.items() if marks[row])
        return Why.RULE_OUT(occasion=said) + next(barred, Why.CROWDED)(), {}
    if sure := next((why for why, marks in scored.sure.items() if marks[row]), None):
        reason = Why.RULE_SURE(occasion=said) + sure()
    else:
        moves = weights.deciding(table, values, _FEATURES_NAMED)
        reason = (Why.RULE_OVER if margin >= 0 else Why.RULE_UNDER)(occasion=said, margin=abs(margin))
        reason += Why.FEATURES(features=", ".join(f"{name.replace('_', ' ')} {move:+.1f}" for name, move in moves))
    return reason, values | {"score": round(float(scored.scores[row]), 2), "margin": round(margin, 2)}
