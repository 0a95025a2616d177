"""Find a file's safety rules: those whose breach loses data, leaks something or reaches beyond the change in hand.

Each sentence is weighed by its likeness to the examples in `examples.toml`, and by its wording. Without a
model that reads it, wording alone decides, and then every prohibition counts.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from cuecard.index.embedder import Array, Embedder, unit
from cuecard.index.rules import orders
from cuecard.index.vectors import of_texts
from cuecard.notes import prose
from cuecard.system.patterns import regex
from cuecard.upkeep.split import guards
from cuecard.upkeep.split.document import Document, Piece, Unit

# Weights run from about -1, for what is unlike the harmful examples, to 1, for what is like them.
CERTAIN = 1.0
_PLAIN, _LIKELY, _DOUBTFUL = 0.25, -0.25, -0.5
_BY_CHANCE, _MOST_BY_CHANCE = 1 / 800, 0.55  # for each byte beside a sentence: of many, one may score by chance
_UNWORDED = 1.5  # times as much, where meaning alone speaks for a sentence
_WORTH_A_PAUSE = 0.1
_MARKED = 0.4  # the least for what its author marks as a safety rule
_FORBIDDING, _STAKE = 0.3, 0.12  # what a prohibition adds, and each of up to two words such as "live" and "wipes"
_UNLIKE_ALL = -1.0  # the weight of a sentence that resembles no example, as most of a real file does
_SMOOTHING = 0.7
_SHARED_WORDS = 0.15  # against meaning, which says more of a sentence's topic than of what it claims
_STEM = regex(r"([a-z]{1,5})[a-z]*")
_LEAST_WORDS, _SENTENCE_BYTES = 3, 160
_FLUENT = 0.9  # a few English names in another language score by chance
_BETWEEN_CLAUSES = regex(r"; | ?— ?|, (?=(?:use|run|prefer|never|not)\b)")
_COMMENT = regex(r"(?:^|\s)(?:#|//|--|/\*) +(.*)")


@dataclass(frozen=True, slots=True)
class Finding:
    """A piece of text that is a safety rule, or may be one."""

    unit: Unit
    piece: Piece
    margin: float  # how far its weight is above the least that counts
    is_plain: bool  # else it is in doubt
    commands: tuple[tuple[int, str], ...]  # those that it warns of, each with its line


def find(document: Document, model: Embedder | None) -> Iterator[Finding]:
    programs = guards.programs_in(document)
    for each in document.units:
        is_headed = each.section is not document.top and orders.heads_safety_rules(each.section.title)
        for piece in each.pieces:
            lead = document.of(piece.leads[-1]) if piece.kind == "Item" and piece.leads else ""
            is_marked = piece.kind == "Item" and (is_headed or orders.heads_safety_rules(prose.plain(lead)))
            is_marked = is_marked or (piece.kind != "CodeBlock" and orders.has_a_warning_sign(document.of(piece.lines)))
            weight, commands = -CERTAIN, list[tuple[int, str]]()
            text_bytes = 0 if piece.kind == "CodeBlock" else document.size(piece.lines)  # a comment stands alone
            for line, sentence, spans in _sentences(document, piece):
                own = weigh(sentence, model, is_marked=is_marked, is_code=piece.kind == "CodeBlock")
                is_worded = is_marked or own == CERTAIN or orders.stakes(sentence) or orders.forbids(sentence)
                chance = min(_BY_CHANCE * max(text_bytes - min(len(sentence), _SENTENCE_BYTES), 0), _MOST_BY_CHANCE)
                weight = max(weight, own - chance * (1 if is_worded else _UNWORDED))
                if own - (_FORBIDDING if orders.only_contrasts(sentence) else 0) >= _WORTH_A_PAUSE:
                    commands += [(line, found) for span in spans if (found := guards.to_pause(span, programs))]
            if weight > _DOUBTFUL:
                yield Finding(each, piece, weight - _DOUBTFUL, weight >= _PLAIN, tuple(commands))


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a longer paragraph or item that reads as a safety rule by itself."""

    piece: Piece
    text: str  # without markup, and after the sentence that it may depend on
    weight: float

    @property
    def is_plain(self) -> bool:
        return self.weight >= _PLAIN


def inside(document: Document, piece: Piece, model: Embedder | None) -> Iterator[Sentence]:
    """Judge each sentence of a piece by itself, however long the piece is."""
    sentences = prose.sentences(quotable(document, piece.lines))
    for at, sentence in enumerate(sentences if len(sentences) > 1 else ()):
        bar = _LIKELY if orders.stakes(sentence) or orders.forbids(sentence) else _PLAIN  # meaning alone must be plain
        if (weight := weigh(sentence, model)) >= bar and not sentence.endswith((":", "：")):
            # Without its condition a prohibition errs on the safe side, but a doubtful sentence may mislead.
            stands_alone = (weight >= _PLAIN or orders.forbids(sentence)) and not prose.REFERS_BACK.match(sentence)
            first = at if stands_alone else max(at - 1, 0)
            yield Sentence(piece, " ".join(sentences[first : at + 1]), weight)


def quotable(document: Document, lines: range) -> str:
    return prose.plain(prose.masked(document.shown(lines)), ticks=True, limit=None)


def is_rule(heading: str, model: Embedder | None) -> bool:
    """Whether a heading is itself a safety rule, as "Never push to main" is."""
    return orders.forbids(heading) and weigh(heading, model) >= _PLAIN


def weigh(sentence: str, model: Embedder | None, *, is_marked: bool = False, is_code: bool = False) -> float:
    """How much a sentence reads as a safety rule. `is_marked`: its author says so, by a heading or a sign."""
    forbids = orders.shouts(sentence) if is_code else is_marked or orders.forbids(sentence)
    if not is_code and (orders.is_grave(sentence) or any(guards.forbidden(sentence))):
        return CERTAIN
    if not forbids and (len(sentence.split()) < _LEAST_WORDS or sentence.endswith(":")):  # a label
        return -CERTAIN
    stakes = min(orders.stakes(sentence), 2)
    vector = model.passage(sentence.replace("`", "")) if model else None
    if model is None or vector is None or model.fluency(sentence, vector) < _FLUENT:
        return CERTAIN if forbids else _PLAIN if stakes == 2 else -CERTAIN
    weight = _fitted(model).weigh(sentence, vector) + _STAKE * stakes + (_FORBIDDING if forbids else 0)
    return max(weight, _MARKED) if is_marked else weight


def _sentences(document: Document, piece: Piece) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each sentence with its line and the code that it speaks of. A fence's sentences are its comments."""
    if piece.kind != "CodeBlock":
        text = prose.plain(document.shown(piece.lines), ticks=True, limit=None)
        before: list[str] = []
        for sentence in prose.sentences(text):
            # In "Never run `a`; use `b`", only one is warned of.
            forbidding = " ".join(filter(orders.forbids, _BETWEEN_CLAUSES.split(sentence)))
            own = [match[2] for match in [*prose.CODE.finditer(forbidding)] or prose.CODE.finditer(sentence)]
            yield piece.lines.start, sentence, own or before  # "Run `make reset`. It drops the database."
            before = own
        return
    for line in piece.lines:
        if comment := _COMMENT.search(document.lines[line]):
            below = (document.lines[at] for at in range(line, piece.lines.stop))
            code = next(filter(None, (_COMMENT.sub("", each).strip() for each in below)), "")
            yield line, comment[1], [code]


class _Regression:
    """Kernel ridge regression on the examples. Two sentences are alike by their meaning and by the words they share."""

    def __init__(self, model: Embedder, harmful: list[str], harmless: list[str]) -> None:
        texts = harmful + harmless
        self._model, self._vectors = model, unit(of_texts(model, texts))
        self._columns = {stem: at for at, stem in enumerate(sorted(set().union(*map(_stems, texts))))}
        words = np.array([self._words(text) for text in texts])
        likeness = self._closeness(self._vectors) + _SHARED_WORDS * words @ words.T
        wanted = np.repeat([1, -1], [len(harmful), len(harmless)]) - _UNLIKE_ALL
        self._by_example = np.linalg.solve(likeness + _SMOOTHING * np.eye(len(texts)), wanted)
        self._by_word = _SHARED_WORDS * self._by_example @ words

    def weigh(self, sentence: str, vector: Array) -> float:
        by_meaning = self._closeness(unit(vector)) @ self._by_example
        return _UNLIKE_ALL + float(by_meaning + self._words(sentence) @ self._by_word)

    def _closeness(self, vectors: Array) -> Array:
        """Squared cosines, so that the few close examples count for more than the many distant ones."""
        return np.square(np.maximum(self._model.standard(vectors @ self._vectors.T), 0))

    def _words(self, text: str) -> Array:
        stems, row = _stems(text), np.zeros(len(self._columns), np.float32)
        row[[self._columns[stem] for stem in stems if stem in self._columns]] = max(len(stems), 1) ** -0.5
        return row


@cache
def _fitted(model: Embedder) -> _Regression:
    lists = tomllib.loads(resources.files(__package__).joinpath("examples.toml").read_text(encoding="utf-8"))
    return _Regression(model, lists["harmful"], lists["harmless"])


def _stems(text: str) -> set[str]:
    return set(_STEM.findall(text.lower()))
