"""Ask the team server while local work goes on, and stop waiting for it once it has failed.

A failure is kept in a file, so that every process knows of it. While it stands, a question is sent only now and
then, as a probe that nobody waits for. The first that is answered in time clears it.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from cuecard.errors import CuecardError
from cuecard.index.team.calls import ServerError
from cuecard.index.team.login import Login
from cuecard.system import places

PROBE_SECONDS = 5
_UNHEARD_PROBES = 3
_Answer = TypeVar("_Answer")


class Failure(msgspec.Struct):
    url: str
    why: str
    at: float
    probes: int = 0  # sent since, by processes that ended before the answer


def failure(login: Login) -> Failure | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        if (found := msgspec.json.decode(_file().read_bytes(), type=Failure)).url == login.url:
            return found
    return None


def trip(login: Login, why: str, probes: int = 0) -> None:
    # Not atomic, which would cost a flush to disk: a torn file reads as no failure.
    with suppress(OSError):
        places.make_private(_file().parent)
        _file().write_bytes(msgspec.json.encode(Failure(login.url, why, time.time(), probes)))


def reset() -> None:
    with suppress(OSError):
        _file().unlink()


class Pending(Generic[_Answer]):
    """A request to the server. It has a thread, since no socket option bounds a name lookup or a trickling answer."""

    def __init__(self, login: Login, ask: Callable[[float], _Answer]) -> None:
        self.why = "Its answer could not be read."  # of no meaning once there is an answer
        self._login = login
        self._answer: _Answer | None = None
        self._seconds = login.deadline_ms / 1000
        self._until = time.monotonic() + self._seconds
        self._done = threading.Event()
        self._awaited = False
        standing = failure(login)
        if standing is not None:
            self.why = standing.why
            if 0 <= time.time() - standing.at < PROBE_SECONDS:
                return
            trip(login, standing.why, standing.probes + 1)  # so that this is the only probe
        # Without a daemon no process may live to hear a probe's answer, so in the end one waits for it.
        self._awaited = standing is None or standing.probes >= _UNHEARD_PROBES
        threading.Thread(target=self._run, args=(ask,), name="team", daemon=True).start()

    def answer(self, within: float = float("inf")) -> _Answer | None:
        """Wait for the answer, or give None. Reaching the caller's limit, `within` seconds, is not a server failure."""
        left = self._until - time.monotonic()
        if self._awaited and not self._done.wait(max(min(left, within), 0)):
            self.why = self._too_slow() if left <= within else "There was no time left to wait for it."
            if left <= within:
                trip(self._login, self.why)
        return self._answer

    def _run(self, ask: Callable[[float], _Answer]) -> None:
        try:
            self._answer = ask(self._seconds + 0.1)
            if time.monotonic() <= self._until:
                reset()
            elif not self._awaited:
                trip(self._login, self._too_slow())
        except ServerError as error:
            self.why = self._too_slow() if isinstance(error.__cause__, TimeoutError) else str(error)
            trip(self._login, self.why)
        except CuecardError as error:  # the question's fault
            self.why = str(error)
        finally:
            self._done.set()

    def _too_slow(self) -> str:
        return f"{self._login.url} did not answer within {self._login.deadline_ms:,} ms."


def _file() -> Path:
    return Path(places.cache_dir()) / "team-failure.json"
