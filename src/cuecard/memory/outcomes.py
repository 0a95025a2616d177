"""How a task ended: which of its turns to give, and how much room each deserves.

Nothing here understands a conversation. The user's replies all count, a later answer counts for more than an earlier
one on the same subject, and an answer never comes without the reply to it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

from cuecard.index import smalltalk
from cuecard.memory import fitness, withdrawal
from cuecard.memory.fact import telling_terms
from cuecard.memory.observation import AGENT, Draft, role_of
from cuecard.memory.store import Step, Store
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

# An answer of these words alone says only that the work is done.
_REPORTING = """added adjusted all anything applied asked change changed cleaned code complete completed created
    described done edit edited else everything file finished fixed function go good green help I've implemented
    instructed know let like look made modified need needed now ok okay pass passed place please ready refactored
    removed request requested review rewritten rewrote set should successfully suggested sure take test tidied updated
    want wanted way work worked written wrote"""
_STANDING = regex(r"(?i)\b(?:always|never|don['’]?t|do not|decided|prefer|from now on|must|because|remember)\b")
_RULE = regex(r"(?i)\b(?:always|never|from now on)\b")
_TASK = regex(
    r"(?i)\W*(?:(?:please|now|ok|then|also|let['’]?s),? )*(?:add|build|can|change|check|commit|could|create|debug"
    r"|delete|explain|find|fix|help|how|implement|list|look|make|move|read|refactor|remove|rename|review|run|show"
    r"|tell|try|update|what|where|which|why|write)\b|.*\?\s*$"
)
_PICKS = regex(r"(?i)\b(?:first|second|last|both|other)\b|^\W*a\W*$")  # all of which count as small talk
_STAND_IN = regex(r"\[Image #\d+\]|^/[\w:-]+$")  # for a pasted image, or for a host's command
_FULL_ANSWER = 20  # terms, from which an answer can stand for the outcome by itself
_LONG_ANSWER, _BRIEF_ANSWER, _BRIEF_REPLY = 50, 10, 2  # terms
_REMARK = 400  # characters, past which a prompt is mostly pasted
_OVERTAKEN, _OVERTAKEN_BY_ASKING = 0.5, 0.8  # what is left of a turn's worth after each later full answer
_REPLY_WORTH, _TASK_WORTH, _LAST_WORD_WORTH = 2.0, 0.3, 2.0


@dataclass(frozen=True, slots=True)
class Turn:
    step: Step
    worth: float
    is_last_word: bool = False
    needs: int = 0  # the number of a step without which it would mislead, or mean nothing


@dataclass(frozen=True)
class Exchange:
    place: int  # in its session
    asked: Step | None
    answered: Step | None
    claim: float = 1  # how surely it is on the subject
    least: float = 0.2  # what it keeps of that claim, however much follows
    is_aside: bool = False  # only its prompt belongs to the task, by replying to it

    @property
    def prompt(self) -> str:
        return _STAND_IN.sub("", self.asked.draft.text) if self.asked else ""

    @cached_property
    def told(self) -> int:
        """How many terms the answer has, beyond saying that the work is done."""
        return terms_told(self.answered.draft) if self.answered else 0

    @cached_property
    def is_brief(self) -> bool:
        """Whether the prompt is too short to have a subject of its own."""
        return len(telling_terms(self.prompt)) <= _BRIEF_REPLY

    @property
    def is_rule(self) -> bool:
        """Whether the user lays down something that holds beyond this task."""
        return len(self.prompt) <= _REMARK and _RULE.search(self.prompt) is not None

    @property
    def is_terse(self) -> bool:
        return self.told < _BRIEF_ANSWER

    @property
    def is_reply(self) -> bool:
        """Whether it may lean on the exchange before, though it shares no subject with that."""
        if self.is_brief or withdrawal.rejects(self.prompt, ""):
            return True
        return _STANDING.search(self.prompt) is not None or (self.is_terse and is_news(self.prompt))


def of(store: Store, task: Sequence[Exchange]) -> list[Turn]:
    """The turns that tell how a task ended, the latest first. Empty if it is only a question."""
    turns: list[Turn] = []
    left, reply = 1.0, None
    for each, before in reversed([*zip(task, (None, *task), strict=False)]):
        worth = each.claim * max(left, each.least)
        fullness = 0.0 if each.is_aside else min(each.told / _FULL_ANSWER, 1)
        if (
            each.answered
            and fullness
            and not _is_rejected(each, reply)
            and (fit := fitness.unasked(store, each.answered))
        ):
            is_replied_to = (
                reply
                and reply.asked
                and turns
                and turns[-1].step.number == reply.asked.number
                and reply.place == each.place + 1
            )
            needs = turns[-1].step.number if is_replied_to else 0
            turns.append(Turn(fit, worth * fullness * min(each.told / _LONG_ANSWER, 1) ** 0.5, needs=needs))
        if each.asked and not is_pleasantry(each.prompt) and (fit := fitness.unasked(store, each.asked)):
            if len([term for term in telling_terms(each.prompt) if not term.isdigit()]) <= 1:  # "both", "2", "fix 4"
                if before and before.answered and before.place == each.place - 1:
                    turns.append(Turn(fit, worth * _REPLY_WORTH, needs=before.answered.number))
            elif before or _STANDING.search(each.prompt) or (not turns and is_news(each.prompt)):
                turns.append(Turn(fit, worth * _REPLY_WORTH))
            elif turns and not _asks(each.prompt):
                turns.append(Turn(fit, worth * (1 if is_news(each.prompt) else _TASK_WORTH)))
        overtaken = _OVERTAKEN_BY_ASKING if _asks(each.prompt) else _OVERTAKEN
        left, reply = left * overtaken ** (fullness * each.claim) ** 2, each
    given = {0, *(turn.step.number for turn in turns)}
    turns = [turn for turn in turns if turn.needs in given]
    said = [turn.step.draft for turn in turns]
    is_told = any(role_of(own.source) == AGENT or (is_news(own.text) and telling_terms(own.text)) for own in said)
    if not is_told:
        return []
    last = max(turns, key=_weight_as_last_word)
    return [
        replace(turn, worth=turn.worth * _LAST_WORD_WORTH, is_last_word=True) if turn is last else turn
        for turn in turns
    ]


def last_word(turns: Sequence[Turn]) -> Step:
    return next(turn.step for turn in turns if turn.is_last_word)


def in_brief(store: Store, task: Sequence[Exchange]) -> list[Turn]:
    """What was asked for, the last word on it, and the user's reply to that."""
    brief = [Turn(fit, 1) for each in task[:1] if each.asked and (fit := fitness.unasked(store, each.asked))]
    turns = of(store, task)
    for last in (turn for turn in turns if turn.is_last_word):
        replies = [turn for turn in turns if turn.step.number == last.needs]
        brief += [Turn(last.step, 2, needs=last.needs), *(replace(turn, worth=2) for turn in replies)]
    return list({turn.step.number: turn for turn in brief}.values())


def has_substance(task: Sequence[Exchange]) -> bool:
    return any(each.told > _BRIEF_REPLY or not smalltalk.is_only_small_talk(each.prompt) for each in task)


def is_pleasantry(prompt: str) -> bool:
    """Whether a prompt is small talk that neither refuses nor chooses anything."""
    return smalltalk.is_only_small_talk(prompt) and not (_PICKS.search(prompt) or withdrawal.rejects(prompt, ""))


def is_news(prompt: str) -> bool:
    """Whether a prompt is worth recalling by itself. A question or task is not, unless it says how to do things."""
    return _STANDING.search(prompt) is not None or _TASK.match(prompt) is None


def terms_told(draft: Draft) -> int:
    return len(telling_terms(draft.text) - _reporting_terms() - telling_terms(" ".join(draft.files)))


@cache
def _reporting_terms() -> set[str]:
    return telling_terms(_REPORTING)


def _weight_as_last_word(turn: Turn) -> float:
    """The last word is the answer that counts most, or the user's own if no later answer says as much."""
    if role_of(turn.step.draft.source) == AGENT:
        return turn.worth
    return turn.worth / _REPLY_WORTH * min(terms_told(turn.step.draft) / _LONG_ANSWER, 0.5)


def _asks(prompt: str) -> bool:
    return prompt.rstrip().endswith("?")


def _is_rejected(exchange: Exchange, reply: Exchange | None) -> bool:
    """Whether the reply turns the answer down. After "Shall I?", a "no" must go on about the subject."""
    if reply is None or exchange.answered is None or reply.place != exchange.place + 1:
        return False
    if reply.told >= _FULL_ANSWER and not reply.is_aside and withdrawal.objects_to(reply.prompt, [exchange.answered]):
        return True
    return withdrawal.rejects(reply.prompt, exchange.answered.draft.text if reply.is_aside or reply.is_brief else "")
