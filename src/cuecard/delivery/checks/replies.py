"""Answer a hook's event for the checks: tell the agent, give the user one line, and record it in the ledger."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import msgspec

from cuecard.delivery import guard_notes, wording
from cuecard.delivery.checks import calls, proposals, rules
from cuecard.delivery.checks.events import BREACH, HOLD, QUIET
from cuecard.delivery.checks.rules import Breach, Rule
from cuecard.delivery.checks.turn import Checked, Outcome, Turn
from cuecard.delivery.checks.work import Work
from cuecard.delivery.ledger import AlreadyDelivered, Delivery
from cuecard.delivery.queries import Recipient
from cuecard.delivery.view import View
from cuecard.errors import CuecardError
from cuecard.events import AfterTool, BeforeTool, Caller, Event, Finishing, Prompt, Response, ToolCall
from cuecard.memory.observation import EDIT
from cuecard.results import Context, Decision
from cuecard.system.files import printable
from cuecard.system.phrases import shortened

_logger = logging.getLogger(__name__)
_TOLD = "breach of "  # before a note's revision, among what a context holds
_SECONDS, _PROMPT_SECONDS = 1.5, 0.25  # for looking at the files. What a prompt misses, the next command makes up
_ROOM = 5000  # bytes
_NOTE_CHARACTERS = 2000
_MOST_CHECKS = 12
_MOST_PLACES = 10  # for one check
_AFTER_EDIT = "What you just added breaks the user's rules. Mend it:"
_BEFORE_FINISHING = "Before you finish, see to these rules of the user's. If one is wrong here, say why:"
_BEFORE_COMMIT = "The call did not run. See to these rules of the user's first. If they are wrong here, a retry runs:"


def answer(view: View, caller: Caller, event: Event, to: Recipient) -> Response:
    """What the checks have to say. If it is `blocked`, the agent is sent back."""
    proposals.follow(event)
    if to.is_visitor or not (isinstance(event, Checked) and _is_relevant(event, caller)):
        return Response()
    # A turn is the main agent's, and a subagent's changes are its as well.
    if not (holding := rules.holding(view.index, view.project.root, caller.audience)):
        return Response()
    until = min(time.time() + (_PROMPT_SECONDS if isinstance(event, Prompt) else _SECONDS), to.deadline - 0.5)
    try:
        with Work.of(view.project.root, caller.context_id.session) as work:
            outcome = Turn(work, holding, view.capture, until).handle(event, is_main=not caller.context_id.agent)
        if not (outcome.breaches or outcome.tried or outcome.broken or outcome.mended):
            return Response()
        kind = HOLD if outcome.is_held else BREACH if outcome.breaches else QUIET
        heading = _BEFORE_FINISHING if isinstance(event, Finishing) else _BEFORE_COMMIT if kind == HOLD else _AFTER_EDIT

        def decide(given: AlreadyDelivered) -> Delivery:
            return _delivery(view, holding, outcome, heading, given)

        text = view.ledger.deliver(caller.context_id, kind, "", decide, receipt=to.receipt).context.text
    except (CuecardError, sqlite3.Error, OSError, msgspec.DecodeError) as error:
        # Nobody is sent back unless that was stored, or it could happen again and again.
        _logger.error("the checks: %s", error)
        return Response()
    notes = shortened(", ".join(dict.fromkeys(each.rule.id for each in outcome.breaches)), 90)
    remark = f"sent the agent back for {notes}" if outcome.is_held else f"the edit breaks {notes}"
    return Response(text, (remark,), blocked=outcome.is_held) if text else Response()


def _is_relevant(event: Checked, caller: Caller) -> bool:
    if isinstance(event, BeforeTool | AfterTool):
        return bool(event.call.action().writes) or calls.may_change_any(event.call)
    # Some hosts send the agent back by way of a prompt, of which nothing was typed.
    return isinstance(event, Finishing) or (not caller.context_id.agent and bool(event.text))


def _delivery(view: View, holding: Sequence[Rule], outcome: Outcome, heading: str, given: AlreadyDelivered) -> Delivery:
    """One line for each broken check, and then each note that this context has not yet had for a breach."""
    order = {rule.key: at for at, rule in enumerate(holding)}
    by_rule = groupby(sorted(outcome.breaches, key=lambda each: order[each.rule.key]), lambda each: each.rule.key)
    groups = [list(own) for _, own in by_rule]
    paths = [Path(own[0].rule.entry.path) for own in groups]
    hidden = guard_notes.unreadable(guard_notes.forbidding_reads(view.index), paths, view.project.root)
    said = [wording.as_text(f"- {_stated(own)} ({own[0].rule.id})") for own in groups]
    lines = wording.fitting(said[:_MOST_CHECKS], "\n".join, _ROOM, may_skip=False)
    if (shown_lines := len(lines)) < len(said):
        lines.append(f"- and {len(said) - shown_lines} more, which `cuecard check --since HEAD` lists")
    notes = {rule.id: rule.entry for rule in holding}
    quoted, spans = dict[str, str](), list[tuple[str, tuple[int, int]]]()
    for note in dict.fromkeys(own[0].rule.id for own, path in zip(groups, paths, strict=True) if path not in hidden):
        entry, body = notes[note], notes[note].content.body
        shown, rest = body[:_NOTE_CHARACTERS], {"rest": "knowledge_load"} if len(body) > _NOTE_CHARACTERS else {}
        text = wording.note(view.index.relations, entry, shown, 0, **rest)
        has_room = wording.size("\n".join((*lines, *quoted.values(), text))) <= _ROOM
        if has_room and not (given.spans.get(_TOLD + entry.revision) or entry.content.why_withheld):
            quoted[note] = text
            spans += [(_TOLD + entry.revision, (0, 0)), (entry.revision, (0, len(shown)))]
    for at, (own, path) in enumerate(zip(groups[:shown_lines], paths, strict=False)):
        if own[0].rule.id not in quoted and path not in hidden:  # a few words stand in for the note
            lines[at] = wording.as_text(f"- {_stated(own)} ({own[0].rule.gist})")
    text = wording.wrapped("\n".join((heading, *lines, *quoted.values()))) if lines else ""

    def decision(note: str) -> Decision:
        entry, own = notes[note], [each for each in groups if each[0].rule.id == note]
        counts = {"tried": outcome.tried[note], "broken": outcome.broken[note], "mended": outcome.mended[note]}
        quiet = "its breach was mended" if outcome.mended[note] else "its checks applied"
        return Decision(
            note,
            entry.content.title,
            "note" if note in quoted else "pointer" if own else "withheld",
            "; ".join(_recorded(view, each) for each in own) or quiet,
            wording.tokens(quoted.get(note, "")),
            entry.revision,
            features={name: float(count) for name, count in counts.items() if count},
        )

    involved = dict.fromkeys((*(own[0].rule.id for own in groups), *outcome.tried, *outcome.broken, *outcome.mended))
    return Delivery(Context(text, wording.tokens(text), notes=tuple(map(decision, involved))), tuple(spans))


def _stated(breaches: Sequence[Breach]) -> str:
    """The places at which one check is broken, and how."""
    places = [place for each in breaches for place in ([f"{each.name}:{n + 1}" for n in each.lines] or [each.name])]
    more = f" and {len(places) - _MOST_PLACES:,} more" if len(places) > _MOST_PLACES else ""
    return " ".join(printable(f"{', '.join(places[:_MOST_PLACES])}{more} {breaches[0].fault}").splitlines())


def _recorded(view: View, breaches: Sequence[Breach]) -> str:
    """The ledger names the files only if capture would keep an edit of them."""
    edit = ToolCall(str(view.project.root), writes=tuple(each.name for each in breaches[:_MOST_PLACES]))
    return _stated(breaches) if view.keeps(EDIT) and not view.capture.excludes(edit) else f"a file {breaches[0].fault}"
