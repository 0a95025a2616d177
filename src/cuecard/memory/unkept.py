"""Mask what a session repeats from output that was not kept. Only short digests of it are stored."""

import math
from array import array
from base64 import b64decode
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from cuecard.index.query import STOP_WORDS
from cuecard.memory import awaited, failures, reads, spellings
from cuecard.memory.awaited import Doubt
from cuecard.memory.fact import plain, telling_terms
from cuecard.memory.observation import SUMMARY, Sighting
from cuecard.memory.store import Store
from cuecard.shell.options import word_set
from cuecard.system import git
from cuecard.system.patterns import regex
from cuecard.system.phrases import ends_of
from cuecard.system.redaction import MASK

# A field is a cell, a quoted string, a value after its label, or a line. In code these signs end a phrase too.
_FIELD = regex(r"""(?:[^\s"`|,;:=<>\[\]{}'\\]|(?<=\d),(?=\d{3}\b)|:(?=//)|(?<=\S) (?=\S))+""")
_WORD = regex(r"[^\W_](?:[^\s()]*[^\s()*.!?_])?")
_ESCAPE = regex(r"\\[nrt]|\x1b\[[0-9;]*m")  # JSON in JSON, and colours
_PLACE = regex(r"\w+://.*|[^@]*\.[a-z]{1,5}|[\w.-]+(?:/[a-z_.-]+)+|v?\d{1,3}(?:\.\d+)+")  # also a version
# A name, an address, a long number, or letters mixed with digits.
_VALUE = regex(r"[^\W\da-z_][^\W\dA-Z_]{2,}|.+@.+|[\d.-]{4,}|(?=.*\d)(?=.*[^\W\d]).{6,}")
# What may be private even in ordinary output. The numbers in names such as `blake3` and `eu-west-1a` are too short.
_SURE_VALUE = regex(
    r"""(?x) .+@.+ | \d{4}-\d\d-\d\d | \d{6,} | \d+(?:-\d{3,})+
    | (?=.{7})(?=.*[^\W\d]) (?: \w+[!#$%^&*]+\w.* | [A-Z][a-z][\w-]*\d.* | [a-z-]{5,}-\d\d[a-z]?
        | .*(?<![^\W_])(?=[^\W_]{7})[^\W\d_]*\d.* | (?:[^\W_]{4,}-){2}.*\d.* )"""
)
_LONE = regex(r"\s*(?:[^\s:=]+|[a-z]{3,}(?: [a-z]{3,}){2,23})\s*")  # a line that may be a password or a passphrase
_BARE = regex(r"[^\s:={]+(?: [^\s:={]+){0,23}")  # a whole output that has no label to say what it is
_BASE64 = regex(r"(?<![\w+/])[A-Za-z\d+/]{6,200}={0,2}(?![\w+/])")
_CAPITALISED = regex(r"[^\W\da-z_][^\W\dA-Z_]{2,}(?:-[^\W\d_]+)?|(?:Ma?c|O’)[A-Z][a-z]+|[A-Z]{5,}")
_FIRST_NAME, _NAME = regex(r"\b[A-Z][a-z]+ \Z"), regex(r" [A-Z][a-z]")
_SHORT_ID, _OBJECT_ID = regex(r"[0-9a-f]{7,12}"), regex(r"[0-9a-f]{7,64}")
_SPEAKS_OF_IDS = regex(r"(?i)\b(?:commit|rev(?:ision)?|sha|(?:up|down)grade|migration|image|container|build)s?\b")
_STATE = regex(r"[a-z]{3,}(?:ed|ing|able)")  # "degraded"
_STATES = word_set(
    "true false null none error warning info done success failed running healthy active ready pending created"
    " updated deleted status name id type value count total rows row ok"
    " permission denied blocked rejected cancelled unable operation command tool reason user"  # as hosts word a refusal
)
_MAYBE_A_WORD = "\0"  # is put before a value that is harmless if the source has it in any case, as "Files" is
_PHRASE = 4  # words
_YEAR = 4  # digits, as a port has too
_CAUGHT_UP = -1  # which is no hash
_LONGEST_WORD = 100
_MOST_HELD = 50_000
_MOST_ASKED = 200
_GIT_SECONDS = 0.5
_SHARP_SECONDS, _LIFE_SECONDS = 3 * 24 * 3600, 90 * 24 * 3600
# One text in so many fits a row of blurred digests by chance. Many terms must fit at once, so theirs can be vaguer.
_VALUE_ODDS, _TERM_ODDS = 16_384, 256
_MOST_INHERITED = 32  # blurred rows, each of which masks a little by chance
_VALUES, _EXPIRED, _SKIPPED, _SKIPPED_IN_TURN = "values", "expired", "skipped", "skipped in turn"  # the kinds of row
_ASIDE = "aside"  # and that of a turn which is about cuecard itself
_BLURRED, _FORGOTTEN, _PRIVATE = "blurred", "forgotten", "private"  # old or forgotten values; a fact's terms; a read

_Span = tuple[int, int]


class Unkept:
    """What one session has seen up to a moment: values that it must not repeat, and words that are harmless."""

    def __init__(self, store: Store, root: Path, now: Sighting, agent: str, ending: Collection[str]) -> None:
        """`ending` are the keys of a call whose result is at hand, and so is not awaited."""
        self._store, self._root, self._now, self._agent, self._ending = store, root, now, agent, ending
        self._harmless = _harmless_words(root, now.session)

    @property
    def doubt(self) -> Doubt:
        if self._rows(_EXPIRED):
            return Doubt.WORDS
        return awaited.doubt(self._store, self._now, self._agent, self._ending)

    @property
    def private_read_at(self) -> float | None:
        select = "SELECT max(at) FROM unkept WHERE session = ? AND kind = ? AND at <= ?"
        return next((at for (at,) in self._store.rows(select, self._now.session, _PRIVATE, self._now.at)), None)

    @property
    def revision(self) -> object:
        """Changes when another process stores something of an earlier moment."""
        select = "SELECT count(*), total(at), total(length(digests)) FROM unkept WHERE session = ? AND at < ?"
        own = [f"{kind} {key}" for kind in (awaited.BEGUN, awaited.ENDED) for key in self._ending]
        others = f"{select} AND kind NOT IN ({', '.join('?' * len(own))}) GROUP BY session"
        return self._store.rows(others, self._now.session, self._now.at, *own)

    def bars(self, source: str) -> bool:
        """Whether an answer or a summary may tell what cannot be masked: a skipped file, or unknown output."""
        kinds = (_SKIPPED_IN_TURN, _SKIPPED if source == SUMMARY else _ASIDE)
        return any(map(self._rows, kinds)) or self.doubt == Doubt.WORDS

    def says_forgotten(self, text: str) -> bool:
        """Whether a text has most of the terms of a fact that the session had, and that was forgotten."""
        facts = [array("I", row) for (row,) in self._rows(_FORGOTTEN)]
        digests = [_digest(term) for term in telling_terms(text)] if facts else []
        return any(len({each % modulus for each in digests} & {*own}) >= needed for needed, modulus, *own in facts)

    def begin_aside(self) -> None:
        """Begin a turn whose answer is not kept, as it would pass for the answer to the prompt before."""
        self._put(_ASIDE)

    def end_aside(self) -> None:
        if self._rows(_ASIDE):
            with self._store.writing() as connection:
                ended = "DELETE FROM unkept WHERE session = ? AND kind = ? AND at < ?"
                connection.execute(ended, (self._now.session, _ASIDE, self._now.at))

    def begin_turn(self) -> None:
        awaited.give_up(self._store, self._now)
        if self._rows(_SKIPPED_IN_TURN):
            with self._store.writing() as connection:
                ended = "UPDATE OR REPLACE unkept SET kind = ? WHERE session = ? AND kind = ? AND at < ?"
                connection.execute(ended, (_SKIPPED, self._now.session, _SKIPPED_IN_TURN, self._now.at))

    def touch_skipped(self) -> None:
        self._put(_SKIPPED_IN_TURN)

    def touch_private(self) -> None:
        self._put(_PRIVATE)

    def inherit(self) -> None:
        """Give a fork what all sessions hold, since not every host names its parent. A resumed session has its own."""
        session, rows = self._now.session, self._store.rows
        if not rows("SELECT 1 FROM sightings WHERE session = ?", session) and rows("SELECT 1 FROM unkept LIMIT 1"):
            with self._store.writing() as connection:
                copy = "REPLACE INTO unkept SELECT DISTINCT ?, kind, at, digests FROM unkept WHERE kind IN"
                connection.execute(f"{copy} {(_VALUES, _SKIPPED, _SKIPPED_IN_TURN, _ASIDE)}", (session,))
                vague = f"{copy} {(_BLURRED, _FORGOTTEN)} ORDER BY at DESC LIMIT {_MOST_INHERITED}"
                connection.execute(vague, (session,))
                recent = "REPLACE INTO unkept SELECT ?, kind, at, ? FROM unkept WHERE at > ? AND {} LIMIT 1"
                for kind in (awaited.IS_BEGUN, f"kind = '{_PRIVATE}'"):
                    connection.execute(recent.format(kind), (session, awaited.NOBODY, self._now.at - _SHARP_SECONDS))

    def allow(self, text: str, at: float | None = None) -> None:
        """Note words that were seen where they do no harm, so that later output does not make them private."""
        since, harmless = self._now.at if at is None else at, self._harmless
        for key in {hash(word.lower()) for word in _WORD.findall(" ".join(_FIELD.findall(ends_of(text))))}:
            harmless[key] = min(since, harmless.get(key, since))
        for oldest in list(islice(harmless, max(len(harmless) - _MOST_HELD, 0))):
            del harmless[oldest]

    def hold(self, output: str, *, only_values: bool = False) -> None:
        """Remember an output's values, short fields and phrases, or of its sentences only the values."""
        self._catch_up()
        values: set[int] = set()
        for line in (*_ESCAPE.sub("\n", ends_of(output)).split("\n"), *_decoded(ends_of(output))):
            is_prose = only_values and " " in line.strip() and not failures.is_row(line)
            values.update(_digest(each) for each in self._telling(line) if not is_prose or _VALUE.fullmatch(each))
            values.update(_digest(each.text) for each in spellings.of_figures(line) if self._has_new(line, each.span))
            names = (each for each in spellings.of_capitals(line) if not only_values and self._has_new(line, each.span))
            values.update(_digest(_MAYBE_A_WORD + each.text) for each in names)
        self._hold_new(values)

    def hold_stray_values(self, output: str, *, only_values: bool = False) -> None:
        """Of output that shows no sign of being private, remember only what may be a name or a secret all the same."""
        if _BARE.fullmatch(output.strip()):
            self.hold(output, only_values=only_values)
            return
        self._catch_up()
        text = _ESCAPE.sub("\n", ends_of(output))
        lone = (line for line in text.split("\n") if _LONE.fullmatch(line) and STOP_WORDS.isdisjoint(line.split()))
        values = {_digest(each) for line in lone if not only_values for each in self._telling(line)}
        for field in _FIELD.finditer(text):
            words = _WORD.findall(field[0].replace(",", ""))
            is_label = len(words) == 1 and _is_label(text, field.end())
            is_cell = len(words) == 1 and not only_values and not _STATE.fullmatch(words[0])
            for word in filter(self._is_new, words):
                if (
                    _SHORT_ID.fullmatch(word)
                    and not word.isdigit()
                    and _SPEAKS_OF_IDS.search(_line_to(text, field.end()))
                ):
                    continue
                if _SURE_VALUE.fullmatch(word[:_LONGEST_WORD]) and not _is_round(word):
                    values.add(_digest(word))
                elif not is_label and (_CAPITALISED.fullmatch(word) or (is_cell and word.isalpha() and len(word) > 3)):
                    values.add(_digest(_MAYBE_A_WORD + word))
        self._hold_new(values)

    def hold_passwords(self, passwords: Iterable[str]) -> None:
        """Remember what was masked in a prompt, since a command or an answer repeats it with nothing to mark it."""
        if values := {_key(each) for each in passwords}:
            self._put(_VALUES, array("I", values).tobytes())

    def masked(self, text: str, is_private: Callable[[str], bool], doubt: Doubt = Doubt.NOTHING) -> str:
        """Mask the held values in a text and what is in doubt, except what a committed file that is not private has.

        The id of one of the project's commits stays too.
        """
        held, blurred = self._held(), [array("I", row) for (row,) in self._rows(_BLURRED)]
        vague = [(modulus, {*own}) for modulus, *own in blurred]

        def is_held(key: int) -> bool:
            return key in held or any(key % modulus in own for modulus, own in vague)

        phrases = [(span, text[slice(*span)]) for span in _phrases(text)] if held or vague else []
        phrases += [*spellings.of_figures(text), *spellings.of_capitals(text)] if phrases else []
        spans = self._outside_source(text, [span for span, own in phrases if is_held(_key(own))], is_private)
        words = [span for span, own in phrases if " " not in own and is_held(_digest(_MAYBE_A_WORD + own))]
        spans += self._outside_source(text, [*words, *self._doubtful(text, doubt)], is_private, any_case=True)
        pieces: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if not pieces or (start > position and text[position:start] != " "):
                pieces += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _catch_up(self) -> None:
        """Learn the words of what was stored before this process met the session."""
        if _CAUGHT_UP not in self._harmless:
            self._harmless[_CAUGHT_UP] = math.inf
            for step in self._store.steps("session = ? AND at < ?", self._now.session, self._now.at, limit=_MOST_ASKED):
                self.allow(step.draft.text, step.sighting.at)

    def _doubtful(self, text: str, doubt: Doubt) -> Iterator[_Span]:
        """The words that may come from output which was never seen."""
        if doubt:
            self._catch_up()
        for field in _FIELD.finditer(text) if doubt else ():
            for word in _WORD.finditer(text, *field.span()):
                before, own = text[max(word.start() - 24, 0) : word.start()], word[0]
                if own == MASK[1:-1] or not self._is_new(own):
                    continue
                # One capital alone opens a sentence, or names a product.
                is_alone = own.isalpha() and not (_NAME.match(text, word.end()) or _FIRST_NAME.search(before))
                is_setting = own.isdigit() and (len(own) <= _YEAR or _is_round(own))
                is_value = _VALUE.fullmatch(own) and not is_alone and not is_setting
                if is_value or (doubt == Doubt.WORDS and len(own) > 2 and not before.endswith("-")):
                    yield word.span()

    def _hold_new(self, values: set[int]) -> None:
        if values := values - self._held():
            self._put(_VALUES, array("I", values).tobytes())

    def _held(self) -> set[int]:
        held: set[int] = set()
        for (digests,) in self._rows(_VALUES):
            if len(held) < _MOST_HELD:
                held.update(array("I", digests))
        return held

    def _rows(self, kind: str) -> list[tuple[bytes]]:
        select = "SELECT digests FROM unkept WHERE session = ? AND kind = ? AND at <= ? ORDER BY at DESC"
        return self._store.rows(select, self._now.session, kind, self._now.at)

    def _put(self, kind: str, digests: bytes = b"") -> None:
        row = (self._now.session, kind, self._now.at)
        with self._store.writing() as connection:
            same = self._store.rows("SELECT digests FROM unkept WHERE session = ? AND kind = ? AND at = ?", *row)
            connection.execute(
                "REPLACE INTO unkept VALUES (?, ?, ?, ?)", (*row, digests + (same[0][0] if same else b""))
            )

    def _telling(self, output: str) -> Iterator[str]:
        for field in _FIELD.finditer(output):
            words = _WORD.findall(field[0].replace(",", ""))
            is_label = len(words) == 1 and _is_label(output, field.end())
            new = [word for word in words if self._is_new(word)]
            yield from (word for word in new if _VALUE.fullmatch(word) and not (is_label and word.isalpha()))
            for at in range(max(len(words) - _PHRASE, 0) + 1 if new and not is_label else 0):
                if any(map(self._is_new, phrase := words[at : at + _PHRASE])) and len(joined := " ".join(phrase)) > 3:
                    yield joined

    def _has_new(self, text: str, span: _Span) -> bool:
        return any(map(self._is_new, _WORD.findall(text[slice(*span)].replace(",", "").replace(".", ""))))

    def _is_new(self, word: str) -> bool:
        lower = word.lower()
        is_known = self._harmless.get(hash(lower), math.inf) <= self._now.at
        return not (is_known or lower in STOP_WORDS or lower in _STATES or _PLACE.fullmatch(word))

    def _outside_source(
        self, text: str, spans: list[_Span], is_private: Callable[[str], bool], *, any_case: bool = False
    ) -> list[_Span]:
        if not spans:
            return []
        fold: Callable[[str], str] = str.lower if any_case else str
        phrases = list(dict.fromkeys(text[slice(*span)] for span in spans))
        asked = "\n".join(phrases[:_MOST_ASKED]).encode(errors="replace")  # as arguments, other users could see them
        search = ("grep", "-IFwozi" if any_case else "-IFwoz", "--no-color", "--no-line-number", "--no-column")
        printed = git.output(self._root, *search, "-f", "-", "HEAD", given=asked, seconds=_GIT_SECONDS) or b""
        found = (line.partition("\0") for line in set(printed.decode(errors="replace").split("\n")))
        public = {fold(phrase) for name, _, phrase in found if phrase and not is_private(name.removeprefix("HEAD:"))}
        if ids := [each for each in phrases[:_MOST_ASKED] if _OBJECT_ID.fullmatch(each)]:
            names = "".join(f"{each}\n" for each in ids).encode()
            kinds = git.output(self._root, "cat-file", "--batch-check=%(objecttype)", given=names, seconds=_GIT_SECONDS)
            public.update(
                each for each, kind in zip(ids, (kinds or b"").split(b"\n"), strict=False) if kind == b"commit"
            )
        return [span for span in spans if fold(text[slice(*span)]) not in public]


def forget(store: Store, now: Sighting, fact: str, marks: Collection[str], terms: Collection[str], needed: int) -> None:
    """Keep a session from saying a forgotten fact again: any of its plain `marks`, or `needed` of its `terms`."""
    phrases = (fact[slice(*span)] for span in _phrases(fact))
    wanted = {plain(mark) for mark in marks}
    spellings = (each for own in phrases if plain(own) in wanted for each in (own, own.lower(), own.title()))
    with store.writing() as connection:
        put = "REPLACE INTO unkept VALUES (?, ?, ?, ?)"
        if values := set(map(_key, spellings)):
            connection.execute(put, (now.session, _BLURRED, now.at, _blurred(values, _VALUE_ODDS)))
        if terms:
            row = array("I", [needed]).tobytes() + _blurred(set(map(_digest, terms)), _TERM_ODDS)
            connection.execute(put, (now.session, _FORGOTTEN, now.at, row))


def expire(store: Store, now: float) -> None:
    """Blur the digests of sessions that have been silent for days, and drop them after months."""
    silent = """SELECT session, max(at) FROM unkept WHERE {} AND at < ?1
        AND NOT EXISTS (SELECT 1 FROM sightings WHERE session = unkept.session AND at >= ?1) GROUP BY session"""
    sharp = f"(kind = '{_VALUES}' OR kind GLOB '{awaited.ENDED} *')"
    for session, at in store.rows(silent.format(sharp), now - _SHARP_SECONDS):
        with store.writing() as connection:
            own = "FROM unkept WHERE session = ? AND at <= ? AND"
            rows = store.rows(f"SELECT digests {own} kind = '{_VALUES}'", session, at)
            connection.execute(f"DELETE {own} {sharp}", (session, at))
            if values := {each for (row,) in rows for each in array("I", row)}:
                blurred = _blurred(values, _VALUE_ODDS)
                connection.execute("REPLACE INTO unkept VALUES (?, ?, ?, ?)", (session, _BLURRED, at, blurred))
    for session, _ in store.rows(silent.format(f"kind = '{reads.KIND}'"), now - _LIFE_SECONDS):
        with store.writing() as connection:
            connection.execute("DELETE FROM unkept WHERE session = ? AND kind = ?", (session, reads.KIND))
    for session, at in store.rows(silent.format(f"kind != '{_EXPIRED}'"), now - _LIFE_SECONDS):
        with store.writing() as connection:
            connection.execute("DELETE FROM unkept WHERE session = ? AND at <= ?", (session, at))
            connection.execute("REPLACE INTO unkept VALUES (?, ?, ?, x'')", (session, _EXPIRED, at))


def _blurred(digests: set[int], odds: int) -> bytes:
    """A modulus, and the digests' remainders. These still fit their values, but are too short to prove a guess."""
    modulus = min(odds * len(digests), 2**32 - 1)
    return array("I", [modulus, *sorted({each % modulus for each in digests})]).tobytes()


@lru_cache(maxsize=32)
def _harmless_words(_root: Path, _session: str) -> dict[int, float]:
    """By a word's hash, when it was first seen. Output that is stored late may be older."""
    return {}


def _is_label(text: str, end: int) -> bool:
    return text[end : end + 2].lstrip("\"'")[:1] in (":", "=")


def _line_to(text: str, end: int) -> str:
    return text[max(end - _LONGEST_WORD, 0) : end].rpartition("\n")[2]


def _is_round(word: str) -> bool:
    """Whether a word is a number that someone chose, such as a timeout or a buffer's size."""
    return word.isdecimal() and len(word) < 20 and (word.endswith("000") or int(word).bit_count() == 1)


def _decoded(output: str) -> Iterator[str]:
    """The text that base64 in an output stands for, since a model reads that as it is."""
    for found in _BASE64.findall(output):
        with suppress(ValueError):
            if (text := b64decode(found).decode("ascii").strip()).isprintable():
                yield text


def _phrases(text: str) -> Iterator[_Span]:
    """Where each run of up to four words starts and ends."""
    for field in _FIELD.finditer(text):
        words = [word.span() for word in _WORD.finditer(text, *field.span())]
        yield from ((start, end) for at, (start, _) in enumerate(words) for _, end in words[at : at + _PHRASE])


def _key(phrase: str) -> int:
    """Hash a phrase by its words, so that `52,000` and `52000` are equal."""
    return _digest(" ".join(_WORD.findall(phrase.replace(",", ""))))


def _digest(words: str) -> int:
    """Only 32 bits, which countless texts share, so that a value cannot be read back from it."""
    return int.from_bytes(blake2b(words.encode(errors="replace"), digest_size=4).digest())
