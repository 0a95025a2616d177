"""From a prompt, a tool call or the start of a context to the notes that are delivered."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from cuecard import redaction
from cuecard.actions.action import Action
from cuecard.config import Settings
from cuecard.cues import certain, continuing, guarding, quoting, recalling, remembering, teaming, wording
from cuecard.cues.budget import Plan
from cuecard.cues.capture import Capture, name_in
from cuecard.cues.certain import Occasion
from cuecard.cues.events import Audience, Start
from cuecard.cues.gate import Gate
from cuecard.cues.holdings import Receipt
from cuecard.cues.ledger import Delivery, Given, Ledger, Listener
from cuecard.cues.opening import OPENED, opening
from cuecard.cues.recalling import Recalled
from cuecard.cues.typed import typed
from cuecard.errors import CuecardError
from cuecard.files import printable
from cuecard.memory import switch
from cuecard.memory.observation import PROMPT
from cuecard.memory.past import Past
from cuecard.project import Project
from cuecard.remote.team import Team
from cuecard.results import Context, Outcome
from cuecard.search import memories
from cuecard.search.entry import Entry
from cuecard.search.index import Index
from cuecard.search.query import gist
from cuecard.search.relations import Relations

ASKED_TO_REMEMBER = "The agent is asked to save a memory."

_logger = logging.getLogger(__name__)
_MAX_UNTOLD = 3
_DECIDING_SECONDS = 0.2  # of a hook's time, kept back from waiting for a team server
_MAX_FILES = 5  # of one call, for which something is recalled
_PROMPT_END = 32_000  # characters kept from each end of a pasted log, since masking it all would take too long


@dataclass(frozen=True, slots=True)
class Prompter:
    project: Project
    index: Index
    ledger: Ledger
    past: Past
    settings: Settings
    notices: tuple[str, ...]
    audience: Audience = field(default_factory=Audience)
    began: float = 0  # when the hook did
    deadline: float = math.inf  # after this the hook has left, so nothing must count as given
    most_bytes: int = 1 << 30  # that the host passes on
    receipt: Receipt = field(default_factory=Receipt)
    is_late: bool = False  # the prompt was answered before, when the ledger did not yet know of a rewind
    is_visit: bool = False  # the session belongs to another project, so only this one's own notes are given

    def at_prompt(
        self, prompt: str, listener: Listener | None, action: Action | None = None, team: Team | None = None
    ) -> Context:
        """Without a listener nothing is recorded, and nothing counts as already given."""
        prompt = _shortened(typed(prompt))
        masked = self._capture.clean(prompt)
        asked = team.offers(*self._typed(masked, listener)) if team else None
        gate = self._gate(prompt, listener)
        candidates = gate.candidates() if gate else []
        cued = certain.due(self.index, self.project.root, Occasion(prompt=prompt, action=action))
        recalled = self._recalled(listener, action, prompt)
        if any(each.verdict == "text" and memories.is_memory(each.entry) for each in candidates):
            # What was saved on purpose is the last word; the talk that led to it may be out of date.
            recalled = [each for each in recalled if each.step.draft.causes]
        is_first_answer = not (self.is_late or self.is_visit)
        request = remembering.REQUEST if is_first_answer and remembering.is_asked(prompt) else ""
        offered = teaming.Offered()
        if team and asked:
            offered = teaming.offered(
                team, asked, self.deadline - time.time() - _DECIDING_SECONDS, self.index, self.audience
            )

        def decide(given: Given) -> Delivery:
            delivery, reserved = Delivery(Context(reason="There are no notes.")), wording.size(request) + bool(request)
            if gate is not None or offered.candidates:
                plan = self._plan(given, reserved=reserved, relations=offered.relations)
                confidence = max(gate.confidence if gate else 0, offered.confidence)
                delivery = plan.make(cued, offered.among(candidates), confidence)
            delivery = self._with_past(delivery, recalled, listener, given, gist(prompt), reserved)
            if not request:
                return delivery
            text = "\n".join(filter(None, (delivery.context.text, request)))
            context = replace(delivery.context, text=text, tokens=wording.tokens(text), reason=ASKED_TO_REMEMBER)
            return replace(delivery, context=context)

        kept = gist(masked) if is_first_answer and self._keeps_prompts else ""
        event = "prompt" if is_first_answer else "tool"

        def decide_without_quoting(given: Given) -> Delivery:
            delivery = decide(given)
            return replace(delivery, context=quoting.only_from(kept, delivery.context)) if listener else delivery

        prompter = replace(self, notices=(*self.notices, *offered.notices))
        if not is_first_answer and listener and not decide(self.ledger.given(listener)).context.text:
            return Context()
        return prompter._deliver(listener, event, kept, decide_without_quoting)

    def at_tool(self, action: Action, listener: Listener, causes: Sequence[str] = ()) -> Context:
        """`causes` are those of the call's failure. Most calls bring nothing new, and those leave no record."""
        cued = certain.due(self.index, self.project.root, Occasion(mandatory=False, action=action))
        cued += certain.remembered(self.index, action)
        recalled = self._recalled(listener, action, causes=causes)

        def decide(given: Given) -> Delivery:
            return self._with_past(self._plan(given).make(cued), recalled, listener, given)

        if not (cued or recalled) or not decide(self.ledger.given(listener)).context.text:
            return Context()
        return self._deliver(listener, "tool", "", decide)

    def at_start(self, start: Start, listener: Listener) -> Context:
        mandatory = certain.due(self.index, self.project.root, Occasion())

        def decide(given: Given) -> Delivery:
            compacted = start.cause == "compact" or (start.standing and given.since > 0)
            given = Given() if start.standing else given
            # The user has just put the last task away, or the conversation that was inherited still has it.
            is_afresh = start.cause == "clear" or given.has(OPENED, 0, 0)
            state = "" if listener.agent or is_afresh else self._working_state(listener.session, compacted=compacted)
            first = opening(
                self.index, self.settings, self.project, start, given, state, with_handoff=not listener.agent
            )
            rest = self._plan(given, used=wording.size(first.context.text) + 1).make(mandatory)
            text = "\n".join(filter(None, (first.context.text, rest.context.text)))
            notes = (*first.context.notes, *rest.context.notes)
            context = replace(rest.context, text=text, tokens=wording.tokens(text), notes=notes)
            context = replace(context, reason=first.context.reason, observations=first.context.observations)
            return Delivery(context, (*first.spans, *rest.spans))

        prompter = replace(self, receipt=replace(self.receipt, position=None)) if start.standing else self
        return prompter._deliver(listener, start.cause, "", decide)

    def note_miss(self, query: str) -> None:
        """A search that found nothing shows what the notes lack."""
        if self._keeps_prompts:
            with suppress(CuecardError):
                kept = gist(self._capture.clean(_shortened(query)))
                self._deliver(Listener(""), "miss", kept, lambda _: Delivery(Context()))

    def explain(self, entry: Entry, prompt: str, listener: Listener | None) -> tuple[Outcome, str]:
        prompt = _shortened(typed(prompt))
        gate = self._gate(prompt, listener)
        assert gate is not None  # there is a note
        plan = self._plan(self.ledger.given(listener) if listener else Given())
        cued = certain.due(self.index, self.project.root, Occasion(prompt=prompt))
        context = plan.make(cued, gate.candidates(), gate.confidence).context
        for decision in (*context.notes, *context.pointers):
            if decision.id == self.index.names.id_of(entry):
                return decision.outcome, decision.reason
        judged = gate.judge(entry)
        outranked = "" if judged.verdict == "nothing" else "many notes fit better; "
        reason = plan.withheld.get(entry, outranked + judged.reason)
        if (cues := self.index.cued.get(entry)) and (others := (*cues.paths, *cues.commands, *cues.keywords)):
            reason += f"; its cues are {', '.join(others[:8])}"
        return "withheld", reason

    def _deliver(
        self, listener: Listener | None, event: str, prompt: str, decide: Callable[[Given], Delivery]
    ) -> Context:
        def in_time(given: Given) -> Delivery:
            late = time.time() > self.deadline
            delivery = Delivery(Context(reason="The answer came too late for the hook.")) if late else decide(given)
            return replace(delivery, context=replace(delivery.context, notices=self.notices))

        if listener is None:
            return in_time(Given()).context
        context = self.ledger.deliver(listener, event, prompt, in_time, self.began, self.receipt)
        if context.observations and event in ("prompt", "tool"):
            self.past.later(lambda: self.past.store.mark_told(listener.session, [d.id for d in context.observations]))
        return context

    def _recalled(
        self, listener: Listener | None, action: Action | None, prompt: str = "", causes: Sequence[str] = ()
    ) -> list[Recalled]:
        if self.is_visit or not (self.settings.max_recalled and self.settings.recall_tokens):
            return []
        touched = (*action.writes, *action.reads)[:_MAX_FILES] if action else ()
        try:
            untold = recalling.untold(self.past, listener.session) if listener else []
            errors = dict.fromkeys((tuple(causes), *(step.draft.causes for step in untold[-_MAX_UNTOLD:])))
            return [
                *(fix for error in errors for fix in recalling.for_error(self.past, error)),
                *(recalling.for_prompt(self.past, prompt) if prompt else ()),
                *recalling.for_files(self.past, [name_in(self.project.root, path) for path in touched]),
            ]
        except CuecardError as error:  # notes are delivered all the same
            _logger.warning("%s", error)
            return []

    def _with_past(
        self,
        delivery: Delivery,
        recalled: list[Recalled],
        listener: Listener | None,
        given: Given,
        said: str = "",
        reserved: int = 0,
    ) -> Delivery:
        """Observations get what notes leave of the budget. Once the session's is spent, only fixes do."""
        settings = self.settings
        for session in (listener.session if listener else "", *given.ancestors):
            recalled = recalling.unheld(self.past, recalled, session, given)
        if given.tokens + delivery.context.tokens + settings.recall_tokens > settings.session_tokens:
            recalled = [each for each in recalled if each.step.draft.parts]
        shared = min(settings.max_tokens * wording.BYTES_PER_TOKEN, self.most_bytes) - reserved
        room = min(settings.recall_tokens * wording.BYTES_PER_TOKEN, shared - wording.size(delivery.context.text) - 1)
        return recalling.added(delivery, recalled, said, room, settings.max_recalled)

    def _working_state(self, session: str, *, compacted: bool) -> str:
        store, room = self.past.store, self.settings.handoff_tokens * wording.BYTES_PER_TOKEN
        try:
            if compacted:
                return continuing.after_compaction(store, session, room)
            for last in continuing.unsaved(store, self.index, self.project, self.settings, self.project.branch, 1):
                return "" if last.session == session else continuing.from_last_session(last, room)
        except CuecardError as error:
            _logger.warning("%s", error)
        return ""

    def _plan(self, given: Given, used: int = 0, reserved: int = 0, relations: Relations | None = None) -> Plan:
        """`used` bytes count against what the host passes on, and `reserved` ones against the budget too."""
        muted = self.ledger.muted()
        guarded = guarding.forbidding_reads(self.index)

        def barred(entry: Entry) -> str:
            if self.is_visit and entry.mount.boundary != self.project.root:
                return "not this project's own"
            reading = Action(reads=(Path(entry.path),))
            if guarded and (block := guarding.block_for(guarded, reading, self.project.root, self.audience)):
                return f"{block.note.id} forbids reading it"
            return (
                "muted" if entry.key in muted else certain.not_for(self.index, self.project.root, entry, self.audience)
            )

        tokens = min(self.settings.max_tokens, (self.most_bytes - used) // wording.BYTES_PER_TOKEN)
        tokens -= -(-reserved // wording.BYTES_PER_TOKEN)
        return Plan(relations or self.index.relations, replace(self.settings, max_tokens=tokens), given, barred)

    def _gate(self, prompt: str, listener: Listener | None) -> Gate | None:
        return Gate(self.index, *self._typed(prompt, listener)) if len(self.index) else None

    def _typed(self, prompt: str, listener: Listener | None) -> tuple[str, str]:
        """What is searched for of this prompt, and of the one before."""
        previous = self.ledger.previous_prompt(listener) if listener else ""
        current, previous = (text.replace(redaction.MASK, " ") for text in (gist(prompt), previous))
        return current, "" if previous == current else previous

    @property
    def _capture(self) -> Capture:
        return Capture(self.past, self.project.root, self.settings)

    @property
    def _keeps_prompts(self) -> bool:
        return not switch.why_off(self.project, self.settings) and self._capture.keeps(PROMPT)


def _shortened(prompt: str) -> str:
    return printable(f"{prompt[:_PROMPT_END]}\n{prompt[-_PROMPT_END:]}" if len(prompt) > 2 * _PROMPT_END else prompt)
