"""Mask what a session repeats from output that was not kept. Its values are held in memory only, as hashes."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from cuecard.index.query import STOP_WORDS
from cuecard.memory import failures
from cuecard.shell.options import word_set
from cuecard.system import git
from cuecard.system.redaction import MASK

# A field is a cell, a quoted string, a value after its label, or a line. In code these signs end a phrase too.
_FIELD = re.compile(r"""(?:[^\s"`|,;:=<>\[\]{}'\\]|(?<=\d),(?=\d{3}\b)|:(?=//)|(?<=\S) (?=\S))+""")
_WORD = re.compile(r"[^\W_](?:[^\s()]*[^\s()*.!?_])?")
_ESCAPE = re.compile(r"\\[nrt]|\x1b\[[0-9;]*m")  # JSON in JSON, and colours
_PLACE = re.compile(r"\w+://.*|[^@]*\.[a-z]{1,5}|[\w.-]+(?:/[a-z_.-]+)+|v?\d{1,3}(?:\.\d+)+")  # also a version
# A name, an address, a long number, or letters mixed with digits.
_VALUE = re.compile(r"[^\W\da-z_][^\W\dA-Z_]{2,}|.+@.+|[\d.-]{4,}|(?=.*\d)(?=.*[^\W\d]).{6,}")
_STATES = word_set(
    "true false null none error warning info done success failed running healthy active ready pending created"
    " updated deleted status name id type value count total rows row ok"
)
_PHRASE = 4  # words
_END_CHARACTERS = 32_000  # read at each end of a long output, which is more than a host shows its model
_MOST_HELD = 50_000
_MOST_ASKED = 200
_GIT_SECONDS = 0.5


class Unkept:
    """Hashes of what one session has seen: values that it must not repeat, and words that are harmless."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._values: dict[int, None] = {}
        self._harmless: dict[int, None] = {}
        self.skipped_in_turn = False  # it touched one of `skip_paths`, which an answer may tell in any words
        self.skipped_in_session = False

    @property
    def is_empty(self) -> bool:
        """True if this process has seen nothing of the session, as without a daemon or after its restart."""
        return not self._harmless and not self._values

    def allow(self, text: str) -> None:
        """Note words that were seen where they do no harm, so that later output does not make them private."""
        words = _WORD.findall(" ".join(_FIELD.findall(_ends(text))))
        self._harmless.update(dict.fromkeys(hash(word.lower()) for word in words))
        _trim(self._harmless)

    def hold(self, output: str, *, failed: bool = False) -> None:
        """Remember an output's values, short fields and phrases, but not a failure's plain words, which are advice."""
        for line in _ESCAPE.sub("\n", _ends(output)).split("\n"):
            is_advice = failed and " " in line.strip() and not failures.is_row(line)
            telling = (each for each in self._telling(line) if not is_advice or _VALUE.fullmatch(each))
            self._values.update(dict.fromkeys(map(hash, telling)))
        _trim(self._values)

    def masked(self, text: str, is_private: Callable[[str], bool]) -> str:
        """Mask the held values in a text, except those that a committed file that is not private has too."""
        if not self._values:
            return text
        spans = [span for span in _phrases(text) if _key(text[slice(*span)]) in self._values]
        in_source = self._in_source(list(dict.fromkeys(text[slice(*span)] for span in spans)), is_private)
        pieces: list[str] = []
        position = 0
        for start, end in spans:
            if text[start:end] not in in_source:
                if not pieces or (start > position and text[position:start] != " "):
                    pieces += [text[position:start], MASK]
                position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _telling(self, output: str) -> Iterator[str]:
        for field in _FIELD.finditer(output):
            words = _WORD.findall(field[0].replace(",", ""))
            is_label = output[field.end() : field.end() + 2].lstrip("\"'")[:1] in (":", "=") and len(words) == 1
            new = [word for word in words if self._is_new(word)]
            yield from (word for word in new if _VALUE.fullmatch(word) and not (is_label and word.isalpha()))
            for at in range(max(len(words) - _PHRASE, 0) + 1 if new and not is_label else 0):
                if any(map(self._is_new, phrase := words[at : at + _PHRASE])) and len(joined := " ".join(phrase)) > 3:
                    yield joined

    def _is_new(self, word: str) -> bool:
        lower = word.lower()
        return not (lower in STOP_WORDS or lower in _STATES or hash(lower) in self._harmless or _PLACE.fullmatch(word))

    def _in_source(self, phrases: list[str], is_private: Callable[[str], bool]) -> set[str]:
        if not phrases:
            return set()
        asked = "\n".join(phrases[:_MOST_ASKED]).encode(errors="replace")  # as arguments, other users could see them
        search = ("grep", "-IFwoz", "--no-color", "--no-line-number", "--no-column", "-f", "-", "HEAD")
        printed = git.output(self._root, *search, given=asked, seconds=_GIT_SECONDS) or b""
        found = (line.partition("\0") for line in set(printed.decode(errors="replace").split("\n")))
        return {phrase for name, _, phrase in found if phrase and not is_private(name.removeprefix("HEAD:"))}


@lru_cache(maxsize=32)
def of_session(root: Path, _session: str) -> Unkept:
    return Unkept(root)


def _phrases(text: str) -> Iterator[tuple[int, int]]:
    """Where each run of up to four words starts and ends."""
    for field in _FIELD.finditer(text):
        words = [word.span() for word in _WORD.finditer(text, *field.span())]
        yield from ((start, end) for at, (start, _) in enumerate(words) for _, end in words[at : at + _PHRASE])


def _key(phrase: str) -> int:
    """Hash a phrase by its words, so that `52,000` and `52000` are equal."""
    return hash(" ".join(_WORD.findall(phrase.replace(",", ""))))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _END_CHARACTERS else f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"


def _trim(held: dict[int, None]) -> None:
    for oldest in list(islice(held, max(len(held) - _MOST_HELD, 0))):
        del held[oldest]
