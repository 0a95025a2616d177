"""Ask the real host each question in each copy, and add up what it says and spends."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import mean

from cuecard.errors import CuecardError
from cuecard.hosts.kit.headless import Place, Reply
from cuecard.upkeep.evaluation.headless import Headless
from cuecard.upkeep.evaluation.questions import Question, by_kind, holds

_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True, slots=True)
class Run:
    copy: str
    kind: str
    prompt: str
    reply: Reply | None
    right: bool | None  # None if there is no reply, or nothing to look for in it
    error: str = ""


@dataclass(frozen=True, slots=True)
class Summary:
    copy: str
    kind: str
    replies: int
    graded: int
    right: int
    tokens: int | None  # the mean, read and written
    cost: float | None  # the mean, in US dollars


def runs(host: Headless, places: Mapping[str, Place], questions: list[Question], times: int) -> Iterator[Run]:
    """Ask each question in each copy in turn, so that a run cut short is still fair. Stop if the host is down."""
    failures = 0
    for question in questions * times:
        for copy, place in places.items():
            try:
                reply = host.ask(question.prompt, place)
            except CuecardError as error:
                yield Run(copy, question.kind, question.prompt, None, None, str(error))
                if (failures := failures + 1) == _FAILURES_IN_A_ROW:
                    return
            else:
                failures = 0
                right = all(holds(reply.text, words) for words in question.answer) if question.answer else None
                yield Run(copy, question.kind, question.prompt, reply, right)


def summaries(done: list[Run]) -> Iterator[Summary]:
    for kind, group in by_kind(done):
        for copy in dict.fromkeys(run.copy for run in done):
            replies = [run.reply for run in group if run.copy == copy and run.reply]
            grades = [run.right for run in group if run.copy == copy and run.right is not None]
            costs = [reply.cost for reply in replies if reply.cost is not None]
            tokens = round(mean(reply.input_tokens + reply.output_tokens for reply in replies)) if replies else None
            yield Summary(copy, kind, len(replies), len(grades), sum(grades), tokens, mean(costs) if costs else None)
