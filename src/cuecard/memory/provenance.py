"""Find what must go with a forgotten memory or prompt, by following the fact from where it came in.

Words tell which steps hold the fact. How many are needed depends on how surely the session had it: any in the turn
that brought it in, most in a session that was given it, and elsewhere an address that nothing had said before.
"""

import json
import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from cuecard.memory import unkept
from cuecard.memory.fact import FEW_TERMS, Fact, plain, products_in, telling_terms
from cuecard.memory.observation import ANSWER, PROMPT, Sighting
from cuecard.memory.store import Step, Store
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.files import write_atomically
from cuecard.system.patterns import regex

_ECHO_SHARE = 0.6  # of the words that only the fact can have supplied
_SUBJECT_TERMS = 2  # a prompt with fewer, such as "and why?", goes on with the one before
_LONGEST_TURN_SECONDS = 6 * 3600
_JUST_BEFORE_SECONDS = 600
_ASKS_TO_KEEP = regex(r"(?i)\b(?:remember|remind|memori[sz]e|forget|keep|note|save|write)\b")
_ASKS_TO_FORGET = regex(r"(?i)(?<!n['’]t )(?<!not )\b(?:forget|erase)\b")
_MAY_ASK_TO_FORGET = f"source = '{PROMPT}' AND (text LIKE '%forget%' OR text LIKE '%erase%')"
_CLAUSE_END = regex(r"(?i)[.!?;]\s|\n|\b(?:and|then|also|but)\b")
_SESSIONS_HELD = 64
_GIT_SECONDS = 2
_LABEL = regex(r"\A(?:Ran|Failed|Changed): ")
_SQLITE, _SCHEMA_BYTES = b"SQLite format 3\0", 4096


@dataclass(slots=True)
class Turn:
    """A prompt, and what its session did until it had answered."""

    prompt: Step
    steps: list[Step] = field(default_factory=list)
    end: float = math.inf  # until it has ended

    @property
    def session(self) -> str:
        return self.prompt.sighting.session

    @property
    def start(self) -> float:
        return self.prompt.sighting.at

    @property
    def asked(self) -> str:
        return self.prompt.draft.text

    def was_open_at(self, moment: float) -> bool:
        return self.start <= moment <= min(self.end, self.start + _LONGEST_TURN_SECONDS)


@dataclass(frozen=True, slots=True)
class Removal:
    """An erasure's result, as plain data that another process can apply."""

    ids: set[str]
    hushed: set[str]
    heard: tuple[str, ...]  # the sessions that are kept from repeating the fact
    text: str
    marks: set[str]
    terms: set[str]

    def apply(self, store: Store) -> None:
        store.hush(self.hushed)
        needed = max(math.ceil(_needed(len(self.terms))), FEW_TERMS - 1)
        for session in self.heard if store.path.exists() else ():
            with store.writing():
                unkept.forget(store, Sighting(time.time(), session), self.text, self.marks, self.terms, needed)
        store.erase(self.ids)


class Erasure:
    """What is to go from one project's store. Sources and deliveries are added first, and echoes last.

    A session is read only if it can matter: by its time, by what it was given, or by a word that it holds.
    """

    def __init__(self, store: Store, fact: Fact, root: Path | None) -> None:
        """`root` is the project's checkout, if that is at hand."""
        self.store, self.fact, self._root = store, fact, root
        self.ids = set[str]()
        self.turns = list[Turn]()  # whose prompts go
        self.hushed = set[str]()  # sessions whose latest turn may be about to repeat the fact
        self._is_followed = False
        self._born = math.inf  # when the fact first came in
        self._heard = dict[str, float]()  # by session: since when it has had the fact
        self._given = defaultdict[str, list[float]](list)  # by session: when it was handed the fact as such
        self._called_for = defaultdict[str, list[float]](list)  # by session: when its work or a prompt matched it
        self._steps = lru_cache(_SESSIONS_HELD)(lambda name: store.steps("session = ?", name) if name else [])
        self._turns = lru_cache(_SESSIONS_HELD)(lambda name: list(_turns_of(self._steps(name))))

    def add_observation(self, own_id: str) -> None:
        """Add an observation. A prompt that was typed once also takes its answer, and the steps that hold any of it.

        One that was typed many times stands for no one piece of work, so its everyday words take nothing.
        """
        self.ids.add(own_id)
        self._born = min((at for (at,) in self._sightings("at", [own_id])), default=math.inf)
        turns = (turn for session in self._sessions_with([own_id]) for turn in self._turns(session))
        typed = [turn for turn in turns if turn.prompt.draft.id == own_id]
        for turn in typed:
            if len(typed) == 1:
                self._add_turn(turn, self.fact.is_partly_in)
                self._add_unless_elsewhere([step for step in turn.steps if step.draft.source == ANSWER])
            else:
                self._add_turn(turn, lambda text: bool(self.fact.particular_terms & telling_terms(text)))

    def add_saving(self, earliest: float, saved_at: float, *, by_agent: bool) -> None:
        """Find the turn that made a memory: one that is about it, and was under way between these two times."""
        saved_at = min([saved_at, *(turn.end for turn in self._latest_turns(saved_at) if turn.end >= earliest)])
        self._born = min(self._born, saved_at)
        latest = list(self._latest_turns(saved_at))
        sources = [turn for turn in latest if self._is_source(turn, saved_at, by_agent=by_agent)]
        under_way = [turn for turn in latest if turn.was_open_at(saved_at)]
        # "Remember that" holds none of the fact.
        pointing = [turn for turn in under_way if _ASKS_TO_KEEP.search(turn.asked)]
        for turn in sources or sorted(pointing, key=lambda turn: turn.start)[-1:]:
            is_found = self._add_told_before(turn)
            if sources or is_found or (by_agent and self.fact.shared_with(turn.asked)):
                self._add_turn(turn, self.fact.is_partly_in)
                self._add_answer_with_details(turn)
                self.add_delivery(turn.session, turn.start)
        for turn in under_way if by_agent else ():
            self.add_delivery(turn.session, turn.start)

    def add_delivery(self, session: str, at: float, *, at_start: bool = False) -> None:
        """Record that a session was given the fact. If no hook named the session, any with a turn under way counts."""
        is_known = session and self.store.rows("SELECT 1 FROM sightings WHERE session = ? LIMIT 1", session)
        for each in [session] if is_known else (t.session for t in self._latest_turns(at) if t.was_open_at(at)):
            self._given[each].append(at)
            self._hear(each, at)
            if not at_start:
                self.add_match(each, at)

    def add_match(self, session: str, at: float) -> None:
        """Record that a turn called for the fact, whether or not the session had it already."""
        self._called_for[session].append(at)

    def add_answers_from_earlier_wording(self, session: str, at: float, *, for_prompt: bool) -> None:
        """Add a session's answers on the fact's subject, from when it was given a text that has since been edited.

        The words of that text are lost, so the answer to the prompt that brought it goes whatever it says.
        """
        turns = self._turns(session)
        brought = [turn for turn in turns if turn.start <= at][-1:] if for_prompt else []
        later = [turn for turn in turns if turn.end >= at and self.fact.is_subject_of(turn.asked)]
        for turn in (*(each for each in brought if each.was_open_at(at)), *later):
            self.ids.update(step.draft.id for step in turn.steps if step.draft.source == ANSWER)

    def add_quotations(self) -> None:
        """Add every step that says the whole fact word for word, in any session."""
        self.ids.update(own_id for own_id, text in self._suspects.items() if self.fact.is_quoted_in(text))

    def add_requests(self) -> None:
        """Add the prompts that asked to forget the fact, and mark for hushing the sessions that may yet repeat it."""
        since = self.store.steps(f"at > ? AND {_MAY_ASK_TO_FORGET}", self._born)
        asking = (step.sighting.session for step in since if self._asks_to_forget_it(step.draft.text))
        active = self._sessions_between(time.time() - _LONGEST_TURN_SECONDS, math.inf)
        for turns in filter(None, map(self._turns, self._in_order({*asking, *active}))):
            for turn in turns:
                if turn.start > self._born and self._is_request(turn, is_latest=turn is turns[-1]):
                    self._add_turn(turn, self.fact.is_partly_in)
            if self._may_repeat_it(turns[-1]):
                self.hushed.add(turns[-1].session)

    def add_echoes(self) -> None:
        """Add what agents said or did with the fact."""
        self._is_followed = True
        phrases = self.fact.addresses & self._new
        saying = (own_id for own_id, text in self._suspects.items() if any(map(plain(text).__contains__, phrases)))
        for session in self._in_order({*self._heard, *self._sessions_with(saying if phrases else ())}):
            if (steps := self._steps(session)) and steps[-1].sighting.at >= self._heard.get(session, self._born):
                self.ids.update(step.draft.id for step in self._echoes(session, steps))

    def removal(self) -> Removal:
        """What was added. The sessions that had the fact may still have it in their contexts, and say it again."""
        fact, heard = self.fact, tuple(self._heard) if self._is_followed else ()
        terms = fact.terms if fact.can_be_quoted else set()
        unusual = {word for pair in fact.pairs for word in pair.split() if telling_terms(word) & fact.unusual_terms}
        return Removal(self.ids, self.hushed, heard, fact.text, self._marks | unusual if heard else set(), terms)

    @property
    def _marks(self) -> set[str]:
        """What gives the fact away in a session that has had it."""
        fact = self.fact
        return fact.codes | fact.pairs | ((fact.coined_words | fact.passwords) & self._new) | self._own_values

    def _latest_turns(self, moment: float) -> Iterator[Turn]:
        """The last turn that each session had begun by this moment, unless the session had long been silent."""
        for session in self._in_order(self._sessions_between(moment - _LONGEST_TURN_SECONDS, moment)):
            yield from [turn for turn in self._turns(session) if turn.start <= moment][-1:]

    def _sessions_between(self, start: float, end: float) -> list[str]:
        select = "SELECT DISTINCT +session FROM sightings WHERE at BETWEEN ? AND ?"
        return [session for (session,) in self.store.rows(select, start, end)]

    def _sessions_with(self, ids: Iterable[str]) -> list[str]:
        return self._in_order({session for (session,) in self._sightings("session", ids)})

    def _in_order(self, sessions: Iterable[str]) -> list[str]:
        select = "SELECT value FROM json_each(?) ORDER BY (SELECT min(at) FROM sightings WHERE session = value), value"
        return [session for (session,) in self.store.rows(select, json.dumps([*sessions]))]

    def _sightings(self, columns: str, ids: Iterable[str]) -> list[Any]:
        select = f"SELECT {columns} FROM sightings WHERE id IN (SELECT value FROM json_each(?))"
        return self.store.rows(select, json.dumps([*ids]))

    @cached_property
    def _suspects(self) -> dict[str, str]:
        """The texts, by id, that may quote the fact, or hold one of its phrases or coined words."""
        return dict(self.store.holding(self.fact.clues))

    def _is_source(self, turn: Turn, saved_at: float, *, by_agent: bool) -> bool:
        asks = _ASKS_TO_KEEP.search(turn.asked) is not None
        if not turn.was_open_at(saved_at):
            return asks and saved_at - turn.start < _JUST_BEFORE_SECONDS and self.fact.is_mostly_in(turn.asked)
        # The user may have typed `cuecard remember` in a terminal while an unrelated turn ran.
        return self.fact.is_subject_of(turn.asked) if asks or by_agent else len(self.fact.shared_with(turn.asked)) >= 3

    def _add_told_before(self, saving: Turn) -> bool:
        """Add what the session had said of a fact that the saving prompt only refers to. Returns whether it had."""
        if self.fact.is_mostly_in(saving.asked):
            return False
        earlier = [turn for turn in self._turns(saving.session) if turn.start < saving.start]
        near = earlier if len(self.fact.terms) >= FEW_TERMS else earlier[-1:]
        told = [turn for turn in near if self.fact.is_mostly_in(turn.asked)]
        for turn in told:
            self._add_turn(turn, self.fact.is_partly_in)
        answers = [step.draft for turn in earlier[-1:] for step in turn.steps if step.draft.source == ANSWER]
        self.ids.update(said := [answer.id for answer in answers if self.fact.is_mostly_in(answer.text)])
        return bool(told or said)

    def _is_request(self, turn: Turn, *, is_latest: bool) -> bool:
        """Whether the prompt asks to forget this fact, and so says it again."""
        fact, asks = self.fact, _ASKS_TO_FORGET.search(turn.asked) is not None
        if not (is_latest and turn.was_open_at(time.time())):
            return self._asks_to_forget_it(turn.asked)
        if asks:
            return fact.is_subject_of(turn.asked) or bool(fact.shared_with(turn.asked) & fact.unusual_terms)
        return fact.is_marked_in(turn.asked) and fact.is_mostly_in(turn.asked)  # in other words, or another language

    def _asks_to_forget_it(self, text: str) -> bool:
        return _ASKS_TO_FORGET.search(text) is not None and self.fact.is_mostly_in(text)

    def _may_repeat_it(self, turn: Turn) -> bool:
        """Whether a turn may yet repeat the fact, even if it seems over: a prompt such as "yes" is not stored."""
        if time.time() - turn.start > _LONGEST_TURN_SECONDS:
            return False
        if turn.prompt.draft.id in self.ids or any(at >= turn.start for at in self._given.get(turn.session, ())):
            return True
        is_about_it = _ASKS_TO_FORGET.search(turn.asked) or self.fact.is_partly_in(turn.asked)
        return turn.session in self._heard and bool(is_about_it)

    def _add_turn(self, turn: Turn, holds_fact: Callable[[str], bool]) -> None:
        self.turns.append(turn)
        self.ids.add(turn.prompt.draft.id)
        self._born = min(self._born, turn.start)
        self._hear(turn.session, turn.start)
        self._add_unless_elsewhere([step for step in turn.steps if holds_fact(_LABEL.sub("", step.draft.text))])

    def _add_answer_with_details(self, turn: Turn) -> None:
        """Add an answer that repeats what the prompt told with the fact, and the memory's wording left out."""
        clauses = " ".join(filter(self.fact.is_partly_in, _CLAUSE_END.split(turn.asked)))
        work = (step.draft for step in turn.steps if step.draft.source != ANSWER and step.draft.id not in self.ids)
        details = telling_terms(_ASKS_TO_KEEP.sub("", clauses)) - telling_terms(" ".join(each.text for each in work))
        told = Fact(" ".join(each for each in clauses.split() if telling_terms(each) & details), None)
        answers = (step for step in turn.steps if step.draft.source == ANSWER)
        self._add_unless_elsewhere([step for step in answers if told.is_partly_in(step.draft.text)])

    def _add_unless_elsewhere(self, steps: list[Step]) -> None:
        """Add the steps, except any that also happened in a turn that stays, and so did not come from the fact."""
        inside = {step.number for each in self.turns for step in each.steps}
        ids = {step.draft.id for step in steps}
        self.ids.update(ids - {own_id for own_id, step in self._sightings("id, step", ids) if step not in inside})

    def _hear(self, session: str, at: float) -> None:
        self._heard[session] = min(at, self._heard.get(session, at))

    def _echoes(self, session: str, steps: list[Step]) -> Iterator[Step]:
        """The steps that repeat the fact. What the session had from elsewhere is no sign of that."""
        fact, since = self.fact, self._heard.get(session, self._born)
        marks = (fact.phrases & self._new) | self._marks if session in self._heard else fact.addresses & self._new
        words = set(fact.terms) if session in self._given and len(fact.terms) >= FEW_TERMS else set()
        asked: list[Step] = []  # the turn's prompt, after those that it only follows up
        echoed = set[str]()  # the values in steps that go: a later prompt that has one is no source of its own
        for step in steps if marks or words else ():
            text, is_prompt = step.draft.text, step.draft.source == PROMPT
            if is_prompt:
                asked = [*asked, step] if len(telling_terms(text)) < _SUBJECT_TERMS else [step]
            said = plain(text)
            held = {mark for mark in marks if mark in said}
            if step.draft.id in self.ids or (is_prompt and held & echoed):
                echoed |= held & self._own_values
                yield step
            elif is_prompt and step.sighting.at >= self._born and held & fact.addresses:
                marks |= self._marks  # the session has had the fact from here on
                since = min(since, step.sighting.at)
                yield step
            elif is_prompt or step.sighting.at < since:
                marks -= held
                if is_prompt and words:
                    words -= telling_terms(text)
            # With most of its words in the user's own prompts, the few that are left must all be there.
            elif held or (words and len(words & telling_terms(text)) >= _needed(len(words))):
                if held and self._only_names_a_product(step, held, asked):
                    continue
                echoed |= held & self._own_values
                yield step

    def _only_names_a_product(self, step: Step, held: set[str], asked: list[Step]) -> bool:
        """Whether a step has of the fact just the name of one of the project's tools, in a turn on something else."""
        name = max(held, key=len)
        rest = telling_terms(
            " ".join(word for word in self.fact.text.split() if plain(word).strip() not in name.split())
        )
        if not (asked and rest and all(mark in name for mark in held)) or any(s.draft.id in self.ids for s in asked):
            return False
        matches = self._called_for.get(step.sighting.session, ())
        if any(asked[0].sighting.at <= at <= step.sighting.at for at in matches):
            return False
        return not any(rest & telling_terms(each.draft.text) for each in (*asked, step)) and name in self._products

    @cached_property
    def _products(self) -> set[str]:
        """The fact's names of products that the project has anyway: in a committed file, or in earlier work."""
        fact, names = self.fact, self.fact.marks - self.fact.passwords
        suspects = "id IN (SELECT value FROM json_each(?)) AND at < ? AND source != ?"
        earlier = self.store.steps(suspects, json.dumps([*self._suspects.keys() - self.ids]), self._born, PROMPT)
        committed = products_in(self._committed(names), names)
        return committed | products_in("\n".join(step.draft.text for step in earlier), fact.pairs)

    @cached_property
    def _own_values(self) -> set[str]:
        """The fact's names and numbers that neither earlier work nor a committed file has."""
        new = self.fact.values & self._new
        committed = plain(self._committed(new))
        return {value for value in new if value not in committed}

    def _committed(self, marks: set[str]) -> str:
        """Each of these that a committed file has, as it is spelled there."""
        if not (self._root and marks):
            return ""
        patterns = "\n".join(mark.strip() for mark in marks).encode(errors="replace")
        search = ("grep", "-IFhiwo", "--no-color", "--no-line-number", "--no-column", "-f", "-", "HEAD")
        return (git.output(self._root, *search, given=patterns, seconds=_GIT_SECONDS) or b"").decode(errors="replace")

    @cached_property
    def _new(self) -> set[str]:
        """The fact's phrases, coined words, passwords and values that nothing had said before it came in."""
        new = self.fact.phrases | self.fact.coined_words | self.fact.passwords | self.fact.values
        older = {own_id for own_id, at in self._sightings("id, at", self._suspects) if at < self._born}
        for own_id in older - self.ids if new else ():
            said = plain(self._suspects[own_id])
            new = {mark for mark in new if mark not in said}
        return new


def _needed(words: int) -> float:
    return max(_ECHO_SHARE * words, min(words, 2))


def _turns_of(steps: list[Step]) -> Iterator[Turn]:
    turn = None
    for step in steps:
        if turn and step.draft.source in (PROMPT, ANSWER):
            turn.end = step.sighting.at
        if step.draft.source == PROMPT:
            yield (turn := Turn(step))
        elif turn and turn.was_open_at(step.sighting.at):
            turn.steps.append(step)
        if step.draft.source == ANSWER:
            turn = None


def blank_in_set_aside(folder: Path, texts: Sequence[str], is_kept: Callable[[str], bool]) -> None:
    """Overwrite these texts, and each of their words that is kept nowhere else, in the stores that were set aside.

    A damaged file cannot be edited as a database. Its length stays, so that the rest can still be recovered.
    """
    if not (files := [path for path in folder.glob("*.sqlite.damaged-*") if path.is_file()]):
        return
    whole = {text for text in texts if len(telling_terms(text)) >= FEW_TERMS}
    words = {word for text in texts for word in re.findall(r"\w{3,}", text) if not is_kept(word)}
    pieces = sorted((each.encode(errors="replace") for each in whole | words), key=len, reverse=True)
    pattern = re.compile(b"|".join(map(re.escape, pieces)), re.IGNORECASE)
    for path in files if pieces else ():
        data = path.read_bytes()
        start = _SCHEMA_BYTES if data.startswith(_SQLITE) else 0
        blanked = data[:start] + pattern.sub(lambda found: b" " * len(found[0]), data[start:])
        if blanked != data:
            write_atomically(path, blanked)
