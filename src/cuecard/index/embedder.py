"""Turn text into vectors, in this process. Vectors are int8: a quarter the memory, and exact arithmetic."""

import json
import logging
import os
import threading
import time
import unicodedata
import zlib
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cuecard.errors import CuecardError
from cuecard.index import model
from cuecard.system.config import NO_MODEL
from cuecard.system.patterns import regex

Array: TypeAlias = NDArray[Any]

_logger = logging.getLogger(__name__)

_PASSAGE_TOKENS = 256
_QUERY_TOKENS = 72  # time grows with every token, and a prompt is waiting
_ENGLISH_VOCABULARY = 60_000  # multilingual models have at least twice as many pieces
_RETRY_SECONDS = 600
_HANDOVER_SECONDS = 0.0005
# Models spread their cosines differently. These pairs put any model on the default one's scale, on which
# the thresholds were measured: there, matching pairs average _RELATED and all others _UNRELATED.
_PROBES = (
    ("how do I undo a schema change", "Every database migration needs a rollback step."),
    ("write a post for the company blog", "Articles use short sentences and a friendly voice."),
    ("which category is my coffee receipt", "Expenses at cafes count as dining out."),
    ("the login token keeps expiring", "Sessions are refreshed every fifteen minutes by the auth service."),
    ("add a unit test for the parser", "Tests live beside the code and run with pytest."),
    ("make the button easier to see", "Interface colours must have enough contrast."),
    ("ship this to production", "Deploys go to staging first, then to the live cluster."),
    ("how long should the bread bake", "Loaves stay in the oven for forty minutes."),
)
_RELATED, _UNRELATED = 0.3586, 0.0243
# An English model puts all text in other languages near one direction, whatever it says. One sentence in a few
# languages gives that direction, which holds for other languages too. English about languages is taken out of it.
_FOREIGN_PROBES = (
    "Ich weiß nicht, ob wir das auch noch mit den anderen machen können.",
    "Je ne sais pas si nous pouvons aussi le faire avec les autres.",
    "No sé si también podemos hacerlo con los demás.",
    "Nie wiem, czy możemy to zrobić także z innymi.",
    "Non so se possiamo farlo anche con gli altri.",
    "En tiedä, voimmeko tehdä sen myös muiden kanssa.",
    "Bunu diğerleriyle de yapabilir miyiz bilmiyorum.",
    "Saya tidak tahu apakah kita bisa melakukannya dengan yang lain.",
)
_ENGLISH_PROBES = (
    "I do not know whether we can also do that with the others.",
    "Translate this into Spanish, German or Polish.",
    "Add French, Italian and Turkish as languages.",
)
# A text is foreign if its cosine with that direction is over the first number, and its share of common English words
# is not over the second. Jargon has few such words but is not in that direction; talk of languages is the reverse.
_FOREIGN_PHRASE, _FOREIGN_SENTENCE = (0.2, 0.6), (0.1, 0.4)
_SENTENCE_WORDS = 8
_LATIN_TEXT = 0.9  # of its letters
_COMMON_TOKENS = 10_000  # a vocabulary is in order of frequency
_WORD = regex(r"[^\W\d_]+")
_OTHER_SCRIPT = regex(r"[^\W\d_\0-\u024f]")
READABLE = 0.5  # the fluency from which a text counts as read


class Embedder:
    def __init__(self, files: model.ModelFiles) -> None:
        # Read once, on import. Without it onnxruntime reports to its maker and stores a device id.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        weights, vocabulary = files.weights.read_bytes(), files.tokenizer.read_bytes()
        self._first_token_only = False
        with suppress(FileNotFoundError):
            self._first_token_only = bool(json.loads(files.pooling.read_bytes()).get("pooling_mode_cls_token"))
        self.identity = f"{len(weights)}-{zlib.crc32(weights, zlib.crc32(vocabulary))}-{self._first_token_only}"
        if files.identity not in ("", self.identity):
            raise ValueError("its files are not those of the pinned revision")
        del weights  # the session reads its own copy, and both at once would be the process's peak
        tokenizer = Tokenizer.from_str(vocabulary.decode())
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._english_only = self._tokenizer.get_vocab_size() < _ENGLISH_VOCABULARY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so a call runs on its own thread, at that thread's priority
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(str(files.weights), options, ["CPUExecutionProvider"])
        self._inputs = [needed.name for needed in self._session.get_inputs()]
        # By tokens, since one prompt is asked about in several cuts, which mostly have the same two ends.
        self._run_once = lru_cache(maxsize=16)(self._run)
        self._pool_once = lru_cache(maxsize=256)(lambda ids: self._pool(self._run_once(ids)))
        self._beside = ThreadPoolExecutor(1, "query")
        self._expected: dict[tuple[int, ...], Future[Array]] = {}

    def passage(self, text: str) -> Array:
        # One text a run: padding in a batch changes a quantised model's vectors.
        ids = self._ids(text)
        return self._pool(self._run(ids if len(ids) <= _PASSAGE_TOKENS else [*ids[: _PASSAGE_TOKENS - 1], ids[-1]]))

    def query(self, text: str) -> Array:
        """Embed a query. A long one is read at its two ends, where people put what they want."""
        ids = self._query_ids(text)
        # A thread that has not begun is not waited for: the other core may be busy.
        if (expected := self._expected.pop(ids, None)) and not expected.cancel():
            return expected.result()
        return self._pool_once(ids)

    def expect(self, text: str) -> None:
        """Begin to embed a query on another thread, while the caller does what must come first."""
        ids, begun = self._query_ids(text), threading.Event()

        def embed() -> Array:
            begun.set()
            return self._pool_once(ids)

        self._expected = {ids: self._beside.submit(embed)}
        begun.wait(_HANDOVER_SECONDS)  # or this thread would keep the interpreter, and that one start late

    def tokens(self, text: str) -> Array:
        """The vector of each of a query's tokens, as floats. Some models give only one for the whole text."""
        return self._run_once(self._query_ids(text))

    def pieces(self, word: str) -> int:
        """How many tokens the model cuts a word into: one for a common word, many for a name, a code or a typo."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids)

    def fluency(self, text: str, vector: Array | None = None) -> float:
        """How much of a text the model reads, from 0 to 1. Without its vector, it is embedded as a query."""
        return float(self.fluencies([text], (self.query(text) if vector is None else vector)[None])[0])

    def fluencies(self, texts: Sequence[str], vectors: Array) -> Array:
        """The fluency of each text, given their vectors. To an English model all Chinese is alike, as is all German."""
        if not self._english_only:
            return np.ones(len(texts), np.float32)
        shares = np.array([_latin_share(text) for text in texts], np.float32)
        cosines = unit(vectors) @ self._foreign
        for at in np.flatnonzero(cosines > _FOREIGN_SENTENCE[0]).tolist():
            if shares[at] > _LATIN_TEXT and self._is_foreign(texts[at], cosines[at]):
                shares[at] = 0
        return shares

    def standard(self, cosines: Array) -> Array:
        """Convert cosines to the default model's scale."""
        related, unrelated = self._spread
        scaled: Array = (cosines - unrelated) * ((_RELATED - _UNRELATED) / max(related - unrelated, 1e-3))
        return scaled + _UNRELATED

    @cached_property
    def _spread(self) -> tuple[float, float]:
        asked, told = (unit(np.array([self.passage(text) for text in side])) for side in zip(*_PROBES, strict=True))
        cosines, matching = asked @ told.T, np.eye(len(_PROBES), dtype=bool)
        return float(cosines[matching].mean()), float(cosines[~matching].mean())

    @cached_property
    def _foreign(self) -> Array:
        foreign, english = (unit(np.array([*map(self.passage, side)])) for side in (_FOREIGN_PROBES, _ENGLISH_PROBES))
        mean, basis = foreign.mean(axis=0), np.linalg.qr(english.T)[0]
        return unit(mean - basis @ (mean @ basis))

    def _is_foreign(self, text: str, cosine: float) -> bool:
        """Whether a text in Latin script is in another language. Length or an accent makes its words surer evidence."""
        words = _WORD.findall(text)
        common = sum(len(word) for word in words if self._is_common(word.lower())) / max(sum(map(len, words)), 1)
        is_sure = len(text.split()) >= _SENTENCE_WORDS or not all(map(str.isascii, words))
        limits = (_FOREIGN_PHRASE, _FOREIGN_SENTENCE) if is_sure else (_FOREIGN_PHRASE,)
        return bool(words) and any(cosine > least and common <= most for least, most in limits)

    def _is_common(self, word: str) -> bool:
        number = self._tokenizer.token_to_id(word)
        return number is not None and number < _COMMON_TOKENS

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def _query_ids(self, text: str) -> tuple[int, ...]:
        ids, half = self._ids(text), _QUERY_TOKENS // 2
        return tuple(ids if len(ids) <= _QUERY_TOKENS else ids[:half] + ids[-half:])

    def _run(self, ids: Sequence[int]) -> Array:
        tokens = np.array([ids], np.int64)
        given = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        return np.atleast_2d(self._session.run(None, {name: given[name] for name in self._inputs})[0][0])

    def _pool(self, tokens: Array) -> Array:
        vector = tokens[0] if self._first_token_only else tokens.mean(axis=0)
        quantised: Array = np.rint(vector * (127 / max(np.abs(vector).max(), 1e-9))).astype(np.int8)
        return quantised


def _latin_share(text: str) -> float:
    if text.isascii() or not _OTHER_SCRIPT.search(text):
        return 1.0
    letters = [letter for letter in unicodedata.normalize("NFKD", text) if letter.isalpha()]
    other = sum(3 if letter >= "\u2e80" else 1 for letter in letters if letter >= "\u0250")
    latin = sum(letter < "\u0250" for letter in letters)
    return latin / max(latin + other, 1)


def unit(vectors: Array) -> Array:
    directions: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return directions.astype(np.float32)


class Loader:
    """One model for the whole process, fetched and loaded on a thread so that callers choose how long to wait."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.embedder: Embedder | None = None
        self.failure = ""
        self.downloading = False
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._started = 0.0
        self._tried: float | None = None

    @property
    def loading(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self, *, retry: bool = False) -> None:
        with self._lock:
            if self.embedder or self.name == NO_MODEL or self.loading:
                return
            recent = self._thread is not None and time.monotonic() - self._started < _RETRY_SECONDS
            if recent and not retry and self._files() == self._tried:
                return
            self._started, self.failure, self._tried = time.monotonic(), "", self._files()
            self.downloading = self._tried is None
            self._thread = threading.Thread(target=self._load, name="model", daemon=True)
            self._thread.start()

    def wait(self, loading: float | None = None, downloading: float | None = None) -> Embedder | None:
        """Wait for the model. Limits count from the load's start, so a stuck download holds up one caller, not each."""
        seconds = downloading if self.downloading else loading
        if self._thread is not None and self.embedder is None:
            self._thread.join(None if seconds is None else max(0, self._started + seconds - time.monotonic()))
        return self.embedder

    def _files(self) -> float | None:
        """The weights' file time, which any process's `cuecard model pull` changes. None if absent, 0 on error."""
        try:
            files = model.locate(self.name)
            return files.weights.stat().st_mtime if files else None
        except (CuecardError, OSError):
            return 0

    def _load(self) -> None:
        try:
            files = model.locate(self.name) or model.download(self.name)
            self.embedder = load(files)
        except CuecardError as error:
            self.failure = str(error)
            _logger.warning("%s", error)
        finally:
            self.downloading = False


def load(files: model.ModelFiles) -> Embedder:
    try:
        embedder = Embedder(files)
        embedder.standard(np.zeros(1))  # proves that it runs
        embedder.fluency(_ENGLISH_PROBES[0])  # so that no prompt waits for the probes
    except Exception as error:  # onnxruntime's errors share no base class
        cause = str(error).strip().partition("\n")[0][-160:].rstrip(".")
        raise CuecardError(
            f"the model {files.weights} cannot be loaded ({cause}). Run `cuecard model pull`, or set another `model`"
        ) from error
    return embedder


_loaders: dict[str, Loader] = {}


def loader(name: str) -> Loader:
    return _loaders.setdefault(name, Loader(name))
