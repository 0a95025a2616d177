"""Run one hook. Whatever goes wrong, it exits 0 within its deadline and leaves a line in the log.

A failure costs the host its answer, but never a guard: a call that could not be checked is refused.
"""

import _thread
import os
import sys
import time

from cuecard.system import places, transport

TYPE_CHECKING = False  # `typing` is too slow to import here
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from cuecard.hosts.host import Agent

DEADLINE_SECONDS = 4.0
GUARD_DEADLINE_SECONDS = 7.5  # hosts are told to wait 10
MAX_PAYLOAD = 16 * 1024 * 1024

_START_SECONDS = 1.5
_SLOW_SECONDS = 1.5
_LAST_STEP_SECONDS = 0.5
_REFUSAL_SECONDS = 1.2
_PAYLOAD_END = 64 * 1024  # bytes kept from each end of a payload that is too large


class _Attempt:
    """Runs work on a thread, so that a deadline holds even if stdin never closes or a disk hangs."""

    def __init__(self, host: str, work: "Callable[[], bytes | None]") -> None:
        self.answer: bytes | None = None
        self._running = _thread.allocate_lock()
        self._running.acquire()
        _thread.start_new_thread(self._run, (host, work))

    def ends_by(self, moment: float) -> bool:
        if ended := self._running.acquire(timeout=max(moment - time.time(), 0)):
            self._running.release()
        return ended

    def _run(self, host: str, work: "Callable[[], bytes | None]") -> None:
        try:
            self.answer = work()
        except BaseException as error:  # noqa: BLE001
            # Only the kind of error: its text could quote the prompt, and nothing here can mask it.
            transport.log(f"the {host} hook failed with {type(error).__name__}. Run `cuecard doctor`.")
        finally:
            self._running.release()


class _Hook:
    def __init__(self, host: str) -> None:
        self._host = host
        self._began = time.time()
        self._request: dict[str, Any] = {}
        self._sender: Agent | None = None  # which may be another program that runs this host's hooks
        self._is_before_tool: bool | None = None  # found out only when the answer is slow
        self._confirm: Callable[[], None] | None = None  # tells the ledger that the host has the full answer

    def run(self) -> None:
        whole = _Attempt(self._host, self._answer)
        fallback = self._await(whole)
        answer = whole.answer
        sys.stdout.buffer.write(fallback if answer is None else answer)
        sys.stdout.buffer.flush()
        if answer and self._confirm:
            self._within(_LAST_STEP_SECONDS, self._confirm)

    def _await(self, whole: _Attempt) -> bytes:
        """Wait for the full answer, and return the reply to use without it. If it is slow, check guards here too."""
        whole.ends_by(self._began + _SLOW_SECONDS)
        if whole.answer is not None:
            return b""
        guards = _Attempt(self._host, self._guards_alone)
        ended = whole.ends_by(self._began + DEADLINE_SECONDS)
        while whole.answer is None and time.time() < self._began + GUARD_DEADLINE_SECONDS:
            if guards.ends_by(time.time() + 0.02):
                break
        if whole.answer is not None:
            return b""
        if not ended:
            transport.log(f"the {self._host} hook gave up after {time.time() - self._began:.0f} seconds.")
        if self._is_before_tool:
            return self._within(_REFUSAL_SECONDS, self._refusal) if guards.answer is None else guards.answer
        return b"" if ended else self._within(_LAST_STEP_SECONDS, self._hand_over)

    def _within(self, seconds: float, work: "Callable[[], bytes | None]") -> bytes:
        attempt = _Attempt(self._host, work)
        attempt.ends_by(time.time() + seconds)
        return attempt.answer or b""

    def _answer(self) -> bytes | None:
        payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        if places.switched_on("CUECARD_OFF"):
            return b""
        if too_large := len(payload) > MAX_PAYLOAD:
            transport.log(f"the {self._host} hook's payload is over {MAX_PAYLOAD >> 20} MB and was not read.")
            payload = _ends(payload)
        self._request = transport.request(
            "hook",
            host=self._host,
            payload=payload,
            too_large=too_large,
            began=self._began,
            deadline=self._began + DEADLINE_SECONDS,
            process=os.getpid(),
            launcher=sys.argv[0],
        )
        if too_large:
            return None
        if (answer := self._from_daemon()) is not None:
            return answer
        transport.find_libraries()
        from cuecard.doors.daemon import workspaces

        answer, self._confirm = workspaces.hook_without_daemon(self._request)
        return answer

    def _from_daemon(self) -> bytes | None:
        # A new daemon serves all the hooks that lost the old one sooner than each could load everything for itself.
        for _ in range(2):
            if not (connection := transport.connect(start_within=_START_SECONDS)):
                return None
            try:
                connection.settimeout(DEADLINE_SECONDS)
                transport.send(connection, self._request)
                answer = transport.receive(connection)
            except OSError as error:
                transport.log(f"the daemon went away during a {self._host} hook.")
                self._request["again"] = True
                if isinstance(error, TimeoutError):
                    return None
            else:
                self._confirm = lambda: transport.confirm(connection)
                return answer if isinstance(answer, bytes) else None
        return None

    def _guards_alone(self) -> bytes | None:
        if not self._request:
            return None
        transport.find_libraries()
        from cuecard import hosts

        self._sender = hosts.sender(self._host, self._request["payload"], self._request["environ"])
        self._is_before_tool = self._sender is not None and self._sender.is_before_tool(self._request["payload"])
        if not self._is_before_tool:
            return None
        from cuecard.doors import dispatch

        return dispatch.guards_alone(self._request)

    def _refusal(self) -> bytes:
        from cuecard.system import guard_marks

        host, request = self._sender, self._request
        if host and guard_marks.is_marked(host.folders(request["payload"], request["environ"], request["folder"])):
            return host.refuse("the check did not finish. Try again, in smaller steps, or run `cuecard doctor`.")
        return b""

    def _hand_over(self) -> None:
        """Leave the event for a standby to store, since the answer timed out. Storing it twice does no harm."""
        from cuecard.doors.daemon import standby

        if self._request:
            standby.leave(self._request)


def main(host: str) -> None:
    try:
        _Hook(host).run()
    finally:
        os._exit(0)


def _ends(start: bytes) -> bytes:
    """Read the rest of an oversized payload, and return its two ends, which name the event and the folder."""
    end = start[-_PAYLOAD_END:]
    while more := sys.stdin.buffer.read(MAX_PAYLOAD):
        end = (end + more)[-_PAYLOAD_END:]
    return start[:_PAYLOAD_END] + end
