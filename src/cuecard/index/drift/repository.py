"""Asks git on a thread of its own, so that slow work holds up one caller briefly and then no other."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cuecard.index.cache import key_of
from cuecard.index.drift import commits, symbols
from cuecard.index.drift.history import History, Tree
from cuecard.system import git

_logger = logging.getLogger(__name__)
_PROSE = ("*.md", "*.mdx", "*.mdc", "*.markdown", "*.rst", "*.txt", "*.adoc", "*CHANGELOG*", "*.min.js", "*.map")


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.timeout: float | None = None  # seconds; None waits for everything
        self._history: History | None = None
        self._stamp: object = None
        self._checked = False
        self._loaded = threading.Event()
        self._answers: dict[tuple[str, ...], bool] = {}
        self._asked: dict[tuple[str, ...], threading.Event] = {}
        self._lock = threading.Lock()
        self._jobs: queue.SimpleQueue[tuple[Callable[[], None], threading.Event]] = queue.SimpleQueue()
        self._working = False
        self._waiting_since: float | None = None
        self._given_up = 0.0  # the timeout that ran out on the work under way, so that no such caller waits again

    def begin(self, timeout: float | None) -> None:
        """Start a call that waits `timeout` in all. If history was needed before, new commits are read at once."""
        self.timeout, self._checked, self._waiting_since = timeout, False, None
        if self._stamp is not None:
            self._follow()

    def history(self) -> History | None:
        """The history, as far as it was read in time. It may be an earlier commit's. None without git or commits."""
        if not self._checked:
            self._follow()
        self._wait(self._loaded)
        return self._history

    def lacks(self, history: History, symbol: str) -> bool:
        """Whether the symbol is known to be absent from all code, outside comments."""
        return self._ask((history.head, "lacks", symbol), partial(self._lacks, history.head, symbol))

    def would_track(self, history: History, path: str) -> bool:
        """Whether git is known not to ignore the path. A file taken out of git to be ignored is still in use."""
        inside = Path(path, "_") if history.paths[path].kind == "folder" else Path(path)
        return self._ask((history.head, "tracks", path), lambda: not git.is_ignored(self.top, inside))

    def close(self) -> None:
        self._stamp = None

    def _follow(self) -> None:
        self._checked = True
        if (stamp := git.head_stamp(self.top)) != self._stamp:
            self._stamp = stamp
            self._loaded = self._start(partial(self._load, stamp))

    def _load(self, stamp: object) -> None:
        tree = None
        for line in commits.read(self.top) if stamp == self._stamp else ():
            tree = tree or (Tree.at(self.top, line[0].id) if line else None)
            self._history = History(self.top, line, tree) if tree else None
            if stamp != self._stamp:
                break
        self._answers, self._asked = {}, {}

    def _lacks(self, head: str, symbol: str) -> bool:
        cache, key = commits.cache_of(self.top), key_of(head.encode(), symbol.encode())
        if (known := cache.get([key]).get(key)) is not None:
            return bool(known)
        options = ("-hIwF", "--no-textconv", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
        lines = git.output(self.top, "grep", *options, "-e", symbol, head, "--", *(f":!{each}" for each in _PROSE))
        if lines is None:
            return False
        lacks = all(map(symbols.is_comment, commits.text(lines).splitlines()))
        cache.update({key: b"1" if lacks else b""})
        return lacks

    def _ask(self, question: tuple[str, ...], answer: Callable[[], bool]) -> bool:
        if (answered := self._asked.get(question)) is None:
            answered = self._asked[question] = self._start(lambda: self._answers.update({question: answer()}))
        self._wait(answered)
        return self._answers.get(question, False)

    def _wait(self, done: threading.Event) -> None:
        if self.timeout is None:
            done.wait()
        elif not done.is_set() and self.timeout > self._given_up:
            self._waiting_since = self._waiting_since or time.monotonic()
            if not done.wait(self._waiting_since + self.timeout - time.monotonic()):
                with self._lock:
                    self._given_up = self.timeout if self._working else 0

    def _start(self, job: Callable[[], None]) -> threading.Event:
        done = threading.Event()
        with self._lock:
            self._jobs.put((job, done))
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="drift", daemon=True).start()
        return done

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._jobs.empty():
                    self._working, self._given_up = False, 0
                    return
                job, done = self._jobs.get()
            try:
                job()
            except Exception:  # a note without its warning is better than none
                _logger.exception("%s: its history could not be read", self.top)
            finally:
                done.set()
