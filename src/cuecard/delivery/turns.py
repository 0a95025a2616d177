"""Tell a user in a few lines what a session's last prompt and its tool calls brought, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from datetime import datetime

from cuecard.delivery import pipeline, queries
from cuecard.delivery.checks.events import BREACH, HOLD
from cuecard.delivery.exclusions import Exclusions
from cuecard.delivery.queries import Deliverable, Recipient
from cuecard.delivery.view import View
from cuecard.index.entry import Entry
from cuecard.memory.observation import COMMAND, FAILURE
from cuecard.results import Decision, Record
from cuecard.system.classes import dataclass
from cuecard.system.phrases import shortened

_MOST_GIVEN, _MOST_WITHHELD, _MOST_STEPS = 8, 3, 200
_PROMPT_CHARACTERS, _REASON_CHARACTERS = 60, 240
_OPENINGS = ("start", "compact", "clear")
_VERBS = {"excerpt": "came in part", "pointer": "was named", "observation": "was recalled", "withheld": "did not come"}
_OCCASIONS = {"prompt": "with the prompt", "tool": "with a tool call", **dict.fromkeys(_OPENINGS, "at the start")}
_DEEDS = {
    "block": "blocked a call",
    "pause": "paused a call",
    BREACH: "had a check broken",
    HOLD: "sent the agent back",
    "load": "was loaded by the agent",
    "read": "was read from its file",
}


@dataclass(frozen=True, slots=True)
class Turn:
    """One of the user's prompts, with all that followed it."""

    prompt: Record | None  # none before the first
    records: list[Record] = field(default_factory=list)

    @property
    def quoted(self) -> str:
        return f' ("{shortened(self.prompt.prompt, _PROMPT_CHARACTERS)}")' if self.prompt and self.prompt.prompt else ""

    def lines(self, *, given: bool, about: str = "") -> list[str]:
        """A line for each note that was given, or else for each that was not. With `about`, only for that id."""
        pairs = [(r, d) for r in self.records for d in r.decisions if about in ("", d.id)]
        came = {d.id for _, d in pairs if d.outcome != "withheld"}
        chosen = [(r, d) for r, d in pairs if (d.outcome != "withheld" if given else d.id not in came)]
        shown = (pair for pair in chosen if pair[0].event in (_OCCASIONS | _DEEDS if given else _OCCASIONS))
        return list(dict.fromkeys(_line(*pair) for pair in shown))


def of(view: View, session: str, *, is_asking: bool = False) -> list[Turn]:
    """A session's turns. If the agent `is_asking`, the last prompt is the user's question, and counts for nothing."""
    turns = [Turn(None)]
    for record in view.ledger.records(session) if session else ():
        if record.event == "prompt" and not record.agent:
            turns.append(Turn(record))
        turns[-1].records.append(record)
    return turns[:-1] if is_asking and len(turns) > 2 else turns


def summary(turns: Sequence[Turn]) -> Iterator[str]:
    *earlier, last = turns
    given = last.lines(given=True)
    if last.prompt is None:
        yield "This session has had no prompt yet."
    else:
        yield f"Your last prompt{last.quoted} and its tool calls{':' if given else ' brought nothing.'}"
    yield from _listed(given, _MOST_GIVEN)
    yield from (f"- {each}" for each in last.lines(given=False)[:_MOST_WITHHELD])
    yield from last.prompt.notices if last.prompt else ()
    if not given and (turn := next((each for each in reversed(earlier) if each.lines(given=True)), None)):
        yield f"Before that{turn.quoted}:"
        yield from _listed(turn.lines(given=True), _MOST_GIVEN)


def recorded(turns: Sequence[Turn], name: str) -> list[str]:
    """Why the note or observation with this id came, the last time that it did. Empty if it never has."""
    for turn in reversed(turns):
        if lines := turn.lines(given=True, about=name):
            when = f"Your last prompt{turn.quoted} and its tool calls:"
            if turn is not turns[-1] or turn.prompt is None:
                when = f"Earlier in this session{turn.quoted}, and a context is given nothing twice:"
            return [when, *_listed(lines, _MOST_WITHHELD)]
    return []


def of_note(view: View, turns: Sequence[Turn], entry: Entry, to: Recipient) -> Iterator[str]:
    """Why one note came, or else why the last prompt and the calls after it did not bring it."""
    name, last = view.holder(entry).names.id_of(entry), turns[-1]
    barred = Exclusions(view, to).of(entry)
    if lines := recorded(turns, name):
        yield from lines
        yield from last.lines(given=False, about=name)[:1]
    if barred:
        yield f"{name} does not come unasked: {barred.words()}."
    if lines or barred:
        return
    yield f"{name} has not come in this session." + (f" As to your last prompt{last.quoted}:" if last.prompt else "")
    yield from _listed(withheld := last.lines(given=False, about=name), _MOST_WITHHELD)
    if last.prompt and not last.prompt.prompt:
        yield "- The prompt was not recorded, so it cannot be tried again."
    for occasion, event in _events(view, last, with_prompt=not withheld):
        outcome, reason = pipeline.explain(view, entry, event, replace(to, context_id=None))
        verdict = "does not bring it" if outcome == "withheld" else "would bring it in a new session"
        yield f"- {occasion} {verdict}: {shortened(reason, _REASON_CHARACTERS)}"


def _events(view: View, turn: Turn, *, with_prompt: bool) -> Iterator[tuple[str, Deliverable]]:
    """A turn's prompt, edits and last command. A call that brought nothing is known only from its observation."""
    if turn.prompt is None:
        return
    root, began = view.project.root, datetime.fromisoformat(turn.prompt.at).timestamp()
    if with_prompt and turn.prompt.prompt:
        yield "The prompt", queries.supposed(root, turn.prompt.prompt, (), (), "")
    steps = view.past.store.steps("session = ? AND at >= ?", turn.prompt.session, began, limit=_MOST_STEPS)
    if files := list(dict.fromkeys(name for step in steps for name in step.draft.files)):
        yield f"Editing {shortened(', '.join(files), _PROMPT_CHARACTERS)}", queries.supposed(root, "", (), files, "")
    for command in [step.draft.command for step in steps if step.draft.source in (COMMAND, FAILURE)][-1:]:
        yield f"Running `{shortened(command, _PROMPT_CHARACTERS)}`", queries.supposed(root, "", (), (), command)


def _line(record: Record, decision: Decision) -> str:
    deed = _DEEDS.get(record.event) or f"{_VERBS.get(decision.outcome, 'came')} {_OCCASIONS[record.event]}"
    where = ", in a subagent" if record.agent else ""
    return f"{decision.id} {deed}{where}: {shortened(decision.reason, _REASON_CHARACTERS)}".removesuffix(": ")


def _listed(lines: Sequence[str], most: int) -> Iterator[str]:
    yield from (f"- {line}" for line in lines[:most])
    if lines[most:]:
        yield f"- and {len(lines) - most} more"
