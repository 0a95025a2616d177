"""Run one hook. Whatever goes wrong, it exits 0 within its deadline and leaves a line in the log.

A failure costs the host its answer, but never a guard: a call that could not be checked is refused.
"""

import _thread
import os
import sys
import time

from cuecard import places, transport

TYPE_CHECKING = False  # `typing` is too slow to import here
if TYPE_CHECKING:
    from collections.abc import Callable

DEADLINE_SECONDS = 4.0
GUARD_DEADLINE_SECONDS = 7.5  # hosts are told to wait 10
MAX_PAYLOAD = 16 * 1024 * 1024

_START_SECONDS = 1.5
_SLOW_SECONDS = 1.5
_LAST_STEP_SECONDS = 0.5
_PAYLOAD_END = 64 * 1024  # bytes kept from each end of a payload that is too large
_BEFORE_TOOL = (b'"PreToolUse"', b'"BeforeTool"', b'"before"')  # each host's name for the event


class _Attempt:
    """Work on a thread, so that a deadline holds over a stdin that never closes or a disk that hangs."""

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
        self._request: dict[str, object] | None = None
        self._before_tool = False
        self._confirm: Callable[[], None] | None = None  # tells the ledger that the host has the full answer

    def run(self) -> None:
        whole = _Attempt(self._host, self._answer)
        fallback = self._await(whole)
        answer = whole.answer
        sys.stdout.buffer.write(fallback if answer is None else answer)
        sys.stdout.buffer.flush()
        if answer and self._confirm:
            self._briefly(self._confirm)

    def _await(self, whole: _Attempt) -> bytes:
        """Wait for the full answer, and give what to say without it. Before a tool, also read the guards here."""
        guards = None
        whole.ends_by(self._began + _SLOW_SECONDS)
        if whole.answer is None and self._before_tool:
            guards = _Attempt(self._host, self._guards_alone)
        ended = whole.ends_by(self._began + DEADLINE_SECONDS)
        while guards and whole.answer is None and time.time() < self._began + GUARD_DEADLINE_SECONDS:
            if guards.ends_by(time.time() + 0.02):
                break
        if whole.answer is not None:
            return b""
        if not ended:
            transport.log(f"the {self._host} hook gave up after {time.time() - self._began:.0f} seconds.")
        if guards and guards.answer is not None:
            return guards.answer
        if self._before_tool:
            return self._briefly(self._refusal)
        return b"" if ended else self._briefly(self._hand_over)

    def _briefly(self, work: "Callable[[], bytes | None]") -> bytes:
        attempt = _Attempt(self._host, work)
        attempt.ends_by(time.time() + _LAST_STEP_SECONDS * (3 if self._before_tool else 1))
        return attempt.answer or b""

    def _answer(self) -> bytes | None:
        payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        if places.switched_on("CUECARD_OFF"):
            return b""
        if too_large := len(payload) > MAX_PAYLOAD:
            transport.log(f"the {self._host} hook's payload is over {MAX_PAYLOAD >> 20} MB and was not read.")
            payload = _ends(payload)
        self._request = request = transport.request(
            "hook",
            host=self._host,
            payload=payload,
            too_large=too_large,
            began=self._began,
            deadline=self._began + DEADLINE_SECONDS,
            started_in=os.environ.get("CLAUDE_PROJECT_DIR", ""),
            host_process=os.environ.get("CLAUDE_PID", ""),
            process=os.getpid(),
        )
        self._before_tool = any(name in payload for name in _BEFORE_TOOL)
        if too_large:
            return None if self._before_tool else b""
        if (answer := self._from_daemon(request)) is not None:
            return answer
        transport.find_libraries()
        from cuecard.daemon import requests

        answer, self._confirm = requests.hook_without_daemon(request, _variables)
        return answer

    def _from_daemon(self, request: dict[str, object]) -> bytes | None:
        # A new daemon serves all the hooks that lost the old one sooner than each could load everything for itself.
        for _ in range(2):
            if not (connection := transport.connect(start_within=_START_SECONDS)):
                return None
            try:
                connection.settimeout(DEADLINE_SECONDS)
                transport.send(connection, request)
                while isinstance(answer := transport.receive(connection), list):
                    transport.send(connection, _variables(answer))
            except OSError as error:
                transport.log(f"the daemon went away during a {self._host} hook.")
                request["again"] = True  # it may have recorded an answer that never came
                if isinstance(error, TimeoutError):
                    return None
            else:
                self._confirm = lambda: transport.confirm(connection)
                return answer if isinstance(answer, bytes) else None
        return None

    def _guards_alone(self) -> bytes | None:
        transport.find_libraries()
        from cuecard.daemon import requests

        return requests.guards_alone(self._request or {})

    def _refusal(self) -> bytes:
        from cuecard import unchecked

        request = self._request or {}
        payload = request["payload"]
        if isinstance(payload, bytes) and unchecked.is_before_tool(payload) and unchecked.is_marked(request):
            cause = "the check did not finish. Try again, in smaller steps if it is long, or run `cuecard doctor`."
            return unchecked.refusal(self._host, cause)
        return b""

    def _hand_over(self) -> None:
        """The answer is lost, but the event need not be. Storing it twice does no harm."""
        from cuecard.daemon import standby

        if self._request:
            standby.leave(self._request)


def main(host: str) -> None:
    try:
        _Hook(host).run()
    finally:
        os._exit(0)


def _ends(start: bytes) -> bytes:
    """Read the rest of the payload, and give its two ends. They name the event and the folder."""
    end = start[-_PAYLOAD_END:]
    while more := sys.stdin.buffer.read(MAX_PAYLOAD):
        end = (end + more)[-_PAYLOAD_END:]
    return start[:_PAYLOAD_END] + end


def _variables(names: list[str]) -> dict[str, str]:
    """The daemon's own environment is that of whichever program started it."""
    return {name: os.environ[name] for name in names if name in os.environ}
