"""Whether two notes say the same thing. Saving a note and the audit both judge by this.

The model puts "enabled" next to "disabled" and "staging" next to "production", so closeness alone never decides:
two texts that differ in a value, a denial or their subject are a correction or siblings.
"""

import math
import re
from functools import cached_property

from cuecard.index.meaning import Meaning
from cuecard.index.query import content_terms
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

FEWEST_WORDS = 4  # in a sentence that says something
_SAME_WORDS, _EDITED, _HALF, _FILLED_IN = 0.7, 0.75, 0.5, 0.4  # shares of words in common
_CONTAINED = 0.9
_UNRELATED, _CLOSE, _VERY_CLOSE = 0.2, 0.7, 0.8  # cosines
_REWORDED = 0.555
_FILLERS = frozenset(content_terms("always every use make sure ensure keep kept remember note done"))
# Search skips these, but they change what a sentence says, and so does the word that follows them.
_TURNS = regex(
    r"(?:\b(not|never|no|nor|or|if|only|some|few|most|more|other|same|own|again|before|after|during|until"
    r"|above|below|over|under|off|out|up|down|than)\b|n['’]t\b)(?=(.{0,60}))",
    re.IGNORECASE | re.DOTALL,
)
_INSTEAD = regex(r"\b(?:instead\s+of|rather\s+than)\b", re.IGNORECASE)
_VALUES = regex(r"\d+|[<>=+%]|(?<=\w)#|(?<=\w )[A-HJ-Z]\b|\b(?:one|once)\b")
_NUMBER_OR_CODE = regex(r"\d+(?:\.\d+)*|`[^`\n]+`")
_BREAK = regex(r"[.!?:]\s|[。！？]|\n\s*(?:\n|[-*+|]|\d+[.)])")


@dataclass(frozen=True, eq=False)
class Text:
    title: str
    body: str

    @property
    def whole(self) -> str:
        return f"{self.title}: {self.body}"

    @cached_property
    def plain(self) -> str:
        """The body, with `instead of` spelt `not`."""
        return _INSTEAD.sub("not", self.body)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(content_terms(self.plain)) - _FILLERS

    @cached_property
    def turns(self) -> set[tuple[str, ...]]:
        """Each word such as `not` or `before`, with the term that follows it."""
        return {((word or "not").lower(), *content_terms(after)[:1]) for word, after in _TURNS.findall(self.plain)}

    @cached_property
    def sentences(self) -> dict[str, int]:
        """Each sentence as its bare words, with their number."""
        return {" ".join(words): len(words) for words in map(_words, _BREAK.split(self.body)) if words}

    def lacks(self, text: str) -> set[str]:
        """The terms of the text that are in neither the title nor the body."""
        return set(content_terms(text)) - self.terms - _FILLERS - set(content_terms(self.title))


def overlap(one: Text, other: Text) -> float:
    return len(one.terms & other.terms) / max(len(one.terms | other.terms), 1)


def adds_nothing(new: Text, old: Text) -> bool:
    """Whether `new` has no word, value or turn of its own. Only this is sure enough to refuse a note."""
    if overlap(new, old) < _SAME_WORDS or old.lacks(new.plain) or new.turns != old.turns:
        return False
    if _words(new.body) == _words(old.body) and old.lacks(new.title):
        return False  # one template under two titles
    words, old_words = _words(new.plain), _words(old.plain)
    in_place = sum(one == other for one, other in zip(words, old_words, strict=False))
    is_swapped = words != old_words and sorted(words) == sorted(old_words) and 2 * in_place >= len(words)
    is_titled_alike = set(_VALUES.findall(new.title)) <= set(_VALUES.findall(old.whole))
    return is_titled_alike and _VALUES.findall(new.body) == _VALUES.findall(old.body) and not is_swapped


def is_close(one: Text, other: Text, meaning: Meaning) -> bool:
    """Whether two texts say much the same. One may still correct the other."""
    if overlap(one, other) >= _SAME_WORDS:
        return True
    cosines = meaning.cosines([one.body[:2000], one.whole[:2000]], [other.body[:2000], other.whole[:2000]])
    return bool(cosines.diagonal().max() >= _CLOSE)


def copied_share(copy: Text, original: Text) -> float:
    """How much of `copy` is in `original` word for word, if that is all or nearly all of it. Otherwise zero."""
    found = sum(length for sentence, length in copy.sentences.items() if sentence in original.sentences)
    share = found / sum(copy.sentences.values())
    # A line as short as `Coming soon, stay tuned` says nothing without its title.
    is_whole = share == 1 and (found > 2 * FEWEST_WORDS or not original.lacks(copy.title))
    is_nearly = share >= _CONTAINED and found > 10 * FEWEST_WORDS and _have_same_specifics(copy, original)
    return share if is_whole or is_nearly else 0


def is_edited(one: Text, other: Text) -> bool:
    return overlap(one, other) >= _EDITED and may_be_one(one, other)


def is_reworded(one: Text, other: Text, meaning: Meaning, among: int) -> bool:
    """Whether the words that two texts do not share mean the same. `among` is how many texts they were picked from."""
    if overlap(one, other) >= _HALF and meaning.cosines([one.whole], [other.whole])[0, 0] >= _VERY_CLOSE:
        return True  # an edited copy has too few words of its own to go by
    own, others = _own_words(one, other), _own_words(other, one)
    together = meaning.cosines([" ".join(own), " ".join(others)], [other.whole, one.whole]).diagonal().mean()
    if not own or not others or together < _UNRELATED:
        return False
    by_word = meaning.cosines(own, others)
    counterparts = (by_word.max(axis=0).mean() + by_word.max(axis=1).mean()) / 2
    # Among more words, or more texts, more are alike by chance.
    by_chance = 0.11 * math.log((len(own) + len(others)) / 20) + 0.02 * math.log(max(among / 100, 1))
    return bool(counterparts + together / 3 - by_chance >= _REWORDED)


def may_be_one(one: Text, other: Text) -> bool:
    """Whether two texts may be one note: not if they differ much in length, or in specifics, a denial or subject."""
    shorter, longer = sorted((len(one.body), len(other.body)))
    if longer > 2 * shorter or not _have_same_specifics(one, other):
        return False
    denials = {sum(turn[0] in ("not", "never") for turn in each.turns) for each in (one, other)}
    is_reversed = len(denials) > 1 and overlap(one, other) >= _EDITED
    # One form filled in for two subjects: each title has a word that its own text uses and the other lacks.
    have_own_subjects = other.lacks(one.title) & one.terms and one.lacks(other.title) & other.terms
    return not is_reversed and not (have_own_subjects and overlap(one, other) >= _FILLED_IN)


def _have_same_specifics(one: Text, other: Text) -> bool:
    """Whether one has every number and piece of code that the other has."""

    def are_in(text: str, rival: str) -> bool:
        specifics = (re.escape(each.strip("`")) for each in _NUMBER_OR_CODE.findall(text))
        return all(re.search(rf"(?<![\d.]){each}(?!\.?\d)", rival) for each in specifics)

    first, second = (re.sub(r"(?m)^\s*\d+[.)] ", "", each.body) for each in (one, other))
    return are_in(first, second) or are_in(second, first)


def _own_words(text: Text, other: Text) -> list[str]:
    shared = set(content_terms(other.whole))
    return [word for word in dict.fromkeys(_words(text.whole)) if not shared.issuperset(content_terms(word))]


def _words(text: str) -> list[str]:
    return re.findall(r"[\u2e80-\u9fff]|[^\W_]+", text.lower())
