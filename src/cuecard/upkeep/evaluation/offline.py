"""Whether each fact would reach the agent, with no model call. Each question is a new session's first prompt."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Literal

from cuecard import hosts
from cuecard.delivery import wording
from cuecard.knowledge import Knowledge
from cuecard.system import veto
from cuecard.upkeep import startup
from cuecard.upkeep.evaluation.questions import Question, by_kind, holds
from cuecard.upkeep.startup import Startup

Outcome = Literal["always-on", "delivered", "pointed to", "missed", "nowhere"]
_ARRIVED = ("always-on", "delivered")


@dataclass(frozen=True, slots=True)
class Fact:
    text: str
    outcome: Outcome
    notes: tuple[str, ...]  # those that hold it


@dataclass(frozen=True, slots=True)
class Result:
    prompt: str
    kind: str
    facts: tuple[Fact, ...]
    tokens: int  # delivered with the prompt


@dataclass(frozen=True, slots=True)
class Summary:
    kind: str
    questions: int
    with_facts: int
    delivered: int  # questions all of whose facts are always-on or delivered
    reachable: int  # or else in a note that is pointed to
    tokens: int  # the mean


def host_for(questions: list[Question], folder: Path) -> tuple[str, Startup]:
    """Choose the host that loads the most files that the questions name, or else any of the project's."""
    runnable = {name: host for name, host in hosts.agents().items() if host.runs_headless}
    names = sorted(runnable, key=lambda name: (runnable[name].cuts_instructions, bool(runnable[name].further_files)))
    views = {host: startup.loaded_by(host, folder, nested=False) for host in names}

    def fit(host: str) -> tuple[int, bool]:
        own = {file.real for file in views[host].files if file.owner == "project"}
        named = (views[host].project.root / question.file for question in questions if question.file)
        return sum(startup.real(path) in own for path in named), bool(own)

    best = max(names, key=fit)
    return best, views[best]


def evaluate(questions: list[Question], knowledge: Knowledge, always_on: str) -> list[Result]:
    notes = knowledge.notes()
    hidden = veto.unreadable(note.path for note in notes)  # or an agent could test guesses at their text
    notes = [note for note in notes if note.path not in hidden]
    results = []
    for question in questions:
        context = knowledge.context(question.prompt)
        # An excerpt names its note, so the rest of that is one call away.
        named = {decision.id for decision in (*context.notes, *context.pointers)}
        facts = []
        for fact in question.expect:
            holders = tuple(note.id for note in notes if holds(note.body, fact))
            outcome: Outcome
            if holds(always_on, fact):
                outcome = "always-on"
            elif holds(context.text, fact) or holds(context.text, wording.as_text(fact)):
                outcome = "delivered"
            else:
                outcome = "pointed to" if named.intersection(holders) else "missed" if holders else "nowhere"
            facts.append(Fact(fact, outcome, holders))
        results.append(Result(question.prompt, question.kind, tuple(facts), context.tokens))
    return results


def summaries(results: list[Result]) -> list[Summary]:
    found = []
    for kind, group in by_kind(results):
        outcomes = [{fact.outcome for fact in result.facts} for result in group if result.facts]
        delivered = sum(each <= {*_ARRIVED} for each in outcomes)
        reachable = sum(each <= {*_ARRIVED, "pointed to"} for each in outcomes)
        tokens = round(mean(result.tokens for result in group))
        found.append(Summary(kind, len(group), len(outcomes), delivered, reachable, tokens))
    return found
