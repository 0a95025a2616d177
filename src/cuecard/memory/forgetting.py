"""Find what must go with a forgotten memory or prompt: the turn that it came from, and what repeated it from there.

Shared words alone erase nothing. They only tell which of the turns that could be the source really is.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cuecard.files import write_atomically
from cuecard.memory.observation import ANSWER, PROMPT
from cuecard.memory.store import Step, Store
from cuecard.search import terms
from cuecard.search.query import content_terms

_FEW = 4  # a fact with fewer telling words than this is said by many texts that have nothing to do with it
_ECHO_SHARE = 0.6  # of the words that only the fact can have supplied
_LONGEST_TURN_SECONDS = 6 * 3600
_JUST_BEFORE_SECONDS = 600
_ASKS_TO_KEEP = re.compile(r"(?i)\b(?:remember|remind|memori[sz]e|forget|keep|note|save|write)\b")
# Letters and digits together, as in a password or a reference number, but not a path or a file's name.
_VALUE = re.compile(r"(?<![\w/.-])(?=[\w-]*\d)(?=[\w-]*[^\W\d])[\w-]{6,200}(?![\w/-]|\.\w)")
_SQLITE, _SCHEMA_BYTES = b"SQLite format 3\0", 4096


def telling_terms(text: str) -> set[str]:
    return {term for token in {*text.split()} for term in content_terms(token)}


class Fact:
    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = telling_terms(text)
        self.values = set(_VALUE.findall(text))
        self._phrase = _plain(text)

    def is_quoted_in(self, text: str) -> bool:
        """Whether the text holds the whole of it, word for word."""
        return len(self.terms) >= _FEW and self._phrase in _plain(text)

    def shared_with(self, text: str) -> int:
        return len(self.terms & telling_terms(text))


@dataclass(frozen=True, slots=True)
class Turn:
    session: str
    start: float
    end: float


@dataclass(slots=True)
class Erasure:
    """What is to go from one project's store."""

    store: Store
    ids: set[str] = field(default_factory=set)
    sightings: set[int] = field(default_factory=set)  # of observations that also happened elsewhere, and so stay
    turns: list[Turn] = field(default_factory=list)

    def add_turn(self, prompt: Step, fact: Fact) -> None:
        """The prompt, and all that its session did until it had answered."""
        steps, end = _turn_of(self.store, prompt)
        self.turns.append(Turn(prompt.sighting.session, prompt.sighting.at, end))
        self.ids.add(prompt.draft.id)
        self.sightings.update(step.number for step in steps)
        for step in steps:
            others = self.store.rows("SELECT step FROM sightings WHERE id = ?", step.draft.id)
            is_only_here = self.sightings.issuperset(number for (number,) in others)
            if is_only_here or any(value in step.draft.text for value in self._values_new_at(prompt, fact)):
                self.ids.add(step.draft.id)

    def add_echoes(self, fact: Fact, session: str, since: float, *, by_words: bool) -> None:
        """What an agent said or did with the fact, in a session that was told it at that time."""
        steps = self.store.steps("session = ?", session) if session else []
        typed = " ".join(
            step.draft.text for step in steps if step.draft.source == PROMPT and step.draft.id not in self.ids
        )
        earlier = " ".join(step.draft.text for step in steps if step.sighting.at < since)
        values = {value for value in fact.values if value not in f"{typed} {earlier}"}
        words = fact.terms - telling_terms(typed) if by_words and len(fact.terms) >= _FEW else set()
        for step in steps:
            if step.sighting.at >= since and step.draft.source != PROMPT:
                text = step.draft.text
                # With most of its words in the user's own prompts, the few that are left must all be there.
                needed = max(_ECHO_SHARE * len(words), min(len(words), 2))
                if any(value in text for value in values) or (words and len(words & telling_terms(text)) >= needed):
                    self.ids.add(step.draft.id)

    def add_quotations(self, fact: Fact) -> None:
        """Whatever says the whole fact word for word, in any session."""
        longest = max(re.findall(r"[A-Za-z0-9]+", fact.text), key=len, default="")
        for step in self.store.steps("text LIKE ?", f"%{longest}%") if len(fact.terms) >= _FEW else ():
            if fact.is_quoted_in(step.draft.text):
                self.ids.add(step.draft.id)

    def add_source(self, fact: Fact, saved_at: float, *, by_agent: bool) -> None:
        """The turn that made a memory: one that was under way when it was saved, and is about it."""
        recent = self.store.steps(
            f"source = '{PROMPT}' AND session != '' AND at BETWEEN ? AND ?", saved_at - _LONGEST_TURN_SECONDS, saved_at
        )
        unexplained, is_found = list[Step](), False
        for prompt in {step.sighting.session: step for step in recent}.values():
            session, at = prompt.sighting.session, prompt.sighting.at
            is_open = _turn_of(self.store, prompt)[1] >= saved_at
            asks, shared = bool(_ASKS_TO_KEEP.search(prompt.draft.text)), fact.shared_with(prompt.draft.text)
            if is_open:
                # The user may have typed `cuecard remember` in a terminal while an unrelated turn ran.
                is_source = shared >= (min(2, len(fact.terms)) if asks or by_agent else 3)
            else:
                is_source = asks and saved_at - at < _JUST_BEFORE_SECONDS and 2 * shared > len(fact.terms)
            if is_source and shared:
                is_found = True
                self.add_turn(prompt, fact)
            elif is_open and (by_agent or asks):
                unexplained.append(prompt)
            if (is_source and shared) or (is_open and by_agent):
                self.add_echoes(fact, session, at, by_words=True)
        if unexplained and not is_found:
            self._add_referred_to(max(unexplained, key=lambda step: step.sighting.at), fact, by_agent=by_agent)

    def apply(self) -> list[str]:
        """Gives the ids of all that went."""
        if self.sightings:
            with self.store.writing() as connection:
                connection.executemany("DELETE FROM sightings WHERE step = ?", zip(self.sightings))
        return self.store.erase(self.ids)

    def _add_referred_to(self, prompt: Step, fact: Fact, *, by_agent: bool) -> None:
        """For "remember that", which holds none of the fact: the turn before it, if that does."""
        if not _ASKS_TO_KEEP.search(prompt.draft.text):
            return
        where = f"source = '{PROMPT}' AND session = ? AND at < ?"
        for before in self.store.steps(where, prompt.sighting.session, prompt.sighting.at, order="at DESC", limit=1):
            if 2 * fact.shared_with(before.draft.text) > len(fact.terms):
                self.add_turn(before, fact)
                self.add_turn(prompt, fact)
                return
            self.add_echoes(fact, prompt.sighting.session, before.sighting.at, by_words=True)
        if by_agent and fact.shared_with(prompt.draft.text):
            self.add_turn(prompt, fact)

    def _values_new_at(self, prompt: Step, fact: Fact) -> list[str]:
        """Those that nothing had mentioned before this prompt."""
        return [
            v for v in fact.values if not self.store.steps("at < ? AND instr(text, ?)", prompt.sighting.at, v, limit=1)
        ]


def blank_in_set_aside(folder: Path, texts: Sequence[str], is_kept: Callable[[str], bool]) -> None:
    """Overwrite these texts, and each of their words that is kept nowhere else, in the stores that were set aside.

    A damaged file cannot be edited as a database. Its length stays, so that the rest can still be recovered.
    """
    if not (files := [path for path in folder.glob("*.sqlite.damaged-*") if path.is_file()]):
        return
    whole = {text for text in texts if len(telling_terms(text)) >= _FEW}
    words = {word for text in texts for word in re.findall(r"\w{3,}", text) if not is_kept(word)}
    pieces = sorted((each.encode(errors="replace") for each in whole | words), key=len, reverse=True)
    pattern = re.compile(b"|".join(map(re.escape, pieces)), re.IGNORECASE)
    for path in files if pieces else ():
        data = path.read_bytes()
        start = _SCHEMA_BYTES if data.startswith(_SQLITE) else 0
        blanked = data[:start] + pattern.sub(lambda found: b" " * len(found[0]), data[start:])
        if blanked != data:
            write_atomically(path, blanked)


def _turn_of(store: Store, prompt: Step) -> tuple[list[Step], float]:
    """Its steps after the prompt, and when it ended. One that is still under way has no end."""
    session, start, steps = prompt.sighting.session, prompt.sighting.at, list[Step]()
    if not session:
        return [], start
    for step in store.steps("session = ? AND at > ? AND at < ?", session, start, start + _LONGEST_TURN_SECONDS):
        if step.draft.source == PROMPT:
            return steps, step.sighting.at
        steps.append(step)
        if step.draft.source == ANSWER:
            return steps, step.sighting.at
    return steps, math.inf


def _plain(text: str) -> str:
    return f" {' '.join(terms.terms(text))} "
