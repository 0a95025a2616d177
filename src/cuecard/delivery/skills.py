"""Name the skills that a prompt or the work calls for, each in one line and once in a context.

They are scored and counted apart from the notes, so the same notes arrive however many skills there are.
"""

import os
import time
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path

import numpy as np

from cuecard.delivery import instructions, skill_fit, wording
from cuecard.delivery.exclusions import Exclusions
from cuecard.delivery.host_files import Place
from cuecard.delivery.ledger import POINTED_TO, AlreadyDelivered, Delivery
from cuecard.delivery.queries import Queries, Recipient
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.skill_files import Copy, SkillSurvey
from cuecard.delivery.view import View
from cuecard.events import AfterTool, Event, SkillInvoked
from cuecard.index.entry import Entry
from cuecard.notes.skill import FILE_NAME
from cuecard.results import Context, Decision, Outcome
from cuecard.shell import paths
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.phrases import shortened

ACCOUNT = "tokens of skills"  # where a note's revision would stand. Its spans count tokens

_MOST = 3  # named at one event
_SHARE_OF_BEST = 0.78
_NEAR_MISS = 0.05  # under the bar, which the ledger records
_PLAN_BAR = 1.15 * skill_fit.BAR  # each step is another chance of a stray match
_MOST_STEPS = 10  # a longer plan is read as one text
_MOST_FILES = 20
_HOOK_SECONDS = 1  # that a hook waits for skills to be read, and again for their vectors
_ABOUT_CHARACTERS = 90
_HEADING = "Skills that may fit. Use one if it does:"


@dataclass(frozen=True, slots=True)
class Offer:
    copies: Sequence[Copy]
    copy: Copy  # the host's own, if it has one
    reason: Reason
    line: str = ""  # empty if it is withheld


def due(view: View, asked: Queries, to: Recipient, about: Entry | None = None) -> list[Offer]:
    """The skills that the event calls for, best first, with near misses. One `about` is judged however it fits."""
    touched = (*asked.action.writes, *asked.action.reads)[:_MOST_FILES]
    requests, bar = _requests(asked)
    is_work = asked.is_tool and not requests
    if (survey := view.skills.survey) is None or (is_work and not (touched or about or to.cued)):
        return []
    if asked.is_start:
        survey.forget()
    place = instructions.place_of(view, to)
    folders = [place.start, *([Path(os.path.realpath(to.folder))] if to.folder else []), *(p.parent for p in touched)]
    seconds = float("inf") if to.deadline == float("inf") else min((to.deadline - time.time() - 1) / 2, _HOOK_SECONDS)
    if not (skills := view.skills.read(view.prepare, folders, max(seconds, 0), may_be_old=is_work)):
        return []
    judge = _Judge(view, survey, to, place, is_touched=bool(asked.call and not asked.call.command))
    typed = {name.casefold() for name in survey.typed(place, asked.prompt or "")}
    offers = [judge.asked_for(copies) for copies in skills if typed and not typed.isdisjoint(_names(copies))]
    if not offers:
        offers = [judge.offer(copies, why) for copies in skills if touched and (why := _cue(view, copies, touched))]
        offers += [judge.offer(own, to.cued[c.entry.key]) for own in skills for c in own if c.entry.key in to.cued]
        with view.skills.index.lock:
            for request in requests:
                offers += judge.fitting(skills, request, bar, about)
    first: dict[Entry, Offer] = {}
    for offer in sorted(offers, key=lambda offer: not offer.line):
        first.setdefault(offer.copies[0].entry, offer)
    return list(first.values())


def added(
    view: View,
    notes: Delivery,
    offers: Sequence[Offer],
    given: AlreadyDelivered,
    to: Recipient,
    quotable: Set[str] | None,
) -> Delivery:
    """Name skills after the notes. They have room of their own, as far as the host passes text on."""
    if not offers:
        return notes
    room = min(to.room - wording.size(notes.context.text) - 1, view.settings.max_tokens * wording.BYTES_PER_TOKEN)
    both = Delivery.joined(notes, _packed(offers, given, room, quotable))
    spent = both.context.tokens - notes.context.tokens
    return replace(both, spans=(*both.spans, (ACCOUNT, (0, spent)))) if spent else both


def explained(view: View, entry: Entry, asked: Queries, to: Recipient, given: AlreadyDelivered) -> tuple[Outcome, str]:
    """What the event would do with this skill, or with the copy that stands for it."""
    offers, name = due(view, asked, to, entry), Path(entry.path).parent.name.casefold()
    delivery = _packed(offers, given, to.room, None)
    own = {copy.entry.content.id for offer in offers if name in _names(offer.copies) for copy in offer.copies}
    decisions = (each for each in (*delivery.context.pointers, *delivery.near_misses) if each.id in own)
    return next(((each.outcome, each.reason) for each in decisions), ("withheld", Why.SKILL_UNCALLED().words()))


def used(event: Event) -> Delivery:
    """The record that the agent has invoked a skill, or read its file."""
    names = [event.name.rpartition(":")[2]] if isinstance(event, SkillInvoked) else []
    if isinstance(event, AfterTool) and not event.failed:
        names = [path.parent.name for path in event.call.action().reads[:_MOST_FILES] if path.name == FILE_NAME]
    return Delivery(Context(), tuple((_key(printable(name[:200])), POINTED_TO) for name in names))


class _Judge:
    def __init__(self, view: View, survey: SkillSurvey, to: Recipient, place: Place, *, is_touched: bool) -> None:
        self._view, self._survey, self._to, self._place, self._is_touched = view, survey, to, place, is_touched

    def fitting(
        self, skills: Sequence[Sequence[Copy]], request: str, bar: float, about: Entry | None
    ) -> Iterator[Offer]:
        """Offer the best. One that is withheld still counts as such, so that no lesser one takes its place."""
        fits = skill_fit.measure(self._view.skills.index, [copies[0].entry for copies in skills], request)
        best = np.argsort(-fits.scores, kind="stable")[:_MOST].tolist()
        wanted = [at for at, copies in enumerate(skills) if about and any(each.entry is about for each in copies)]
        top = float(fits.scores[best[0]])
        for at in dict.fromkeys((*(at for at in best if fits.scores[at] >= bar - _NEAR_MISS), *wanted)):
            score, words = float(fits.scores[at]), fits.words(at)[:6]
            reason = Why.EVIDENCE(evidence=score) + (Why.SKILL_OVER if score >= bar else Why.SKILL_UNDER)(bar=bar)
            if is_behind := score >= bar and (score < top * _SHARE_OF_BEST or at not in best):
                reason += Why.SKILL_BEHIND(best=top)
            reason += Why.WORDS(*words) if words else Reason()
            reason += Why.SKILL_KEYWORDS() if score and np.isnan(fits.meaning[at]) else Reason()
            if score < bar or is_behind:
                yield Offer(skills[at], skills[at][0], reason)
            elif limit := fits.limit(at):
                yield Offer(skills[at], skills[at][0], Why.SKILL_NOT_FOR(limit=shortened(limit, 80)) + reason)
            else:
                yield self.offer(skills[at], reason)

    def offer(self, copies: Sequence[Copy], reason: Reason) -> Offer:
        """Name a skill, unless any of its copies is kept from the agent."""
        if any(self._survey.is_reserved(self._place, each) for each in copies):
            return Offer(copies, copies[0], Why.SKILL_MANUAL() + reason)
        is_touched = self._is_touched and Why.PATH in reason
        ways = ((each, self._survey.invocation(self._place, each, is_touched=is_touched)) for each in copies)
        return self._worded(copies, *next((each for each in ways if each[1]), (copies[0], "")), reason)

    def asked_for(self, copies: Sequence[Copy]) -> Offer:
        """The user has typed its name as a command. A host that has it obeys by itself."""
        if any(self._survey.invocation(self._place, each, is_touched=True) for each in copies):
            return Offer(copies, copies[0], Why.SKILL_INVOKED())
        return self._worded(copies, copies[0], "", Why.SKILL_ASKED_FOR())

    def _worded(self, copies: Sequence[Copy], copy: Copy, invocation: str, reason: Reason) -> Offer:
        exclusions = Exclusions(self._view, self._to)
        muted = (why for each in copies if Why.MUTED in (why := exclusions.of(each.entry)))
        if excluded := exclusions.of(copy.entry) or next(muted, None):
            return Offer(copies, copy, excluded + reason)
        own, folder = copy.entry.content, printable(os.path.dirname(copy.entry.path))
        if self._to.is_visitor:  # its `knowledge_load` serves another project
            invocation = f"read {folder}/{FILE_NAME}"
        how = invocation or f"knowledge_load {own.id} (its files are in {folder})"
        about = shortened(copy.skill.purpose, _ABOUT_CHARACTERS)
        return Offer(copies, copy, reason, wording.as_text(" ".join(f"- {own.title}: {how}. {about}".split())))


def _packed(offers: Sequence[Offer], given: AlreadyDelivered, room: int, quotable: Set[str] | None) -> Delivery:
    """Name those that the context does not have, within `room` bytes."""
    lines, named, withheld, keys = list[str](), list[Decision](), list[Decision](), list[str]()
    for offer in offers:
        entry, reason, line = offer.copy.entry, offer.reason, offer.line
        held = (*map(_key, _names(offer.copies)), *(each.entry.revision for each in offer.copies))
        if line and any(map(given.spans.get, held)):
            reason, line = Why.SKILL_HELD() + reason, ""
        elif line and (len(lines) == _MOST or wording.size(_text([*lines, line])) > room):
            reason, line = Why.NO_ROOM_FOR_POINTER() + reason, ""
        words, tokens = reason.words(quotable), wording.tokens(line)
        decision = Decision(
            entry.content.id, entry.content.title, "pointer", words, tokens, entry.revision, reason.names
        )
        if line:
            lines.append(line)
            named.append(decision)
        else:
            withheld.append(replace(decision, outcome="withheld"))
        if line or Why.SKILL_INVOKED in reason:
            keys.append(_key(offer.copy.skill.folder_name))
    text = _text(lines)
    spans = tuple((key, POINTED_TO) for key in keys)
    return Delivery(Context(text, wording.tokens(text), pointers=tuple(named)), spans, tuple(withheld))


def _requests(asked: Queries) -> tuple[list[str], float]:
    """The prompt, or the steps of the agent's plan or to-dos, with the bar for them."""
    if asked.prompt is not None:
        return [asked.prompt], skill_fit.BAR
    call = asked.call
    if not (call and call.tool and call.intent) or call.command or call.search or call.reads:
        return [], _PLAN_BAR
    steps = list(filter(str.strip, call.intent.splitlines()))
    return steps if len(steps) <= _MOST_STEPS else [call.intent], _PLAN_BAR


def _cue(view: View, copies: Sequence[Copy], touched: Sequence[Path]) -> Reason:
    for copy in copies:
        top = copy.file.top or view.project.root
        for pattern in copy.skill.paths:
            for path in touched:
                if path.is_relative_to(top) and paths.matches_as_written(pattern, path, top):
                    return Why.PATH(path=printable(path.relative_to(top).as_posix()), pattern=pattern)
    return Reason()


def _names(copies: Sequence[Copy]) -> set[str]:
    folders = (each.path.parent.name for copy in copies for each in copy.file.sightings)
    return {printable(name).casefold() for name in (*folders, *(copy.skill.name for copy in copies))}


def _key(name: str) -> str:
    """What stands for a skill in the ledger, in place of a revision, so that its copies count as one."""
    return f"skill {name.casefold()}"


def _text(lines: Sequence[str]) -> str:
    return wording.delivery([], lines, ("", _HEADING))
