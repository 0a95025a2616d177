"""A small process that holds events until they are stored, and stores any that are left when its parent is gone.

A hook is answered before its event is captured, and unmasked text may not go to disk. So without this, a daemon
that was killed would take its queue with it.
"""

import itertools
import marshal
import os
import sys
import threading
from contextlib import suppress
from io import BufferedWriter

from cuecard.system import transport

Job = bytes | dict[str, object]  # a pickled event, or a hook's request that was never read


class Standby:
    """The parent's handle on the standby process, which is started when it is first needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._held: set[int] = set()
        self._pipe: BufferedWriter | None = None

    def hold(self, job: Job) -> int:
        with self._lock:
            if self._pipe is None:
                reading, writing = os.pipe()
                self._pipe = open(writing, "wb")  # noqa: SIM115
                with open(reading, "rb"):
                    transport.detach("record", stdin=reading)
            self._held.add(number := next(self._numbers))
            self._send(number, job)
            return number

    def release(self, number: int) -> None:
        with self._lock:
            self._held.discard(number)
            self._send(number, None)

    def dismiss_if_idle(self) -> None:
        with self._lock:
            if not self._held:
                self.dismiss()

    def dismiss(self) -> None:
        """Close the pipe, so that the process stores what it still holds and exits."""
        if (pipe := self._pipe) is not None:
            self._pipe = None
            with suppress(OSError):
                pipe.close()

    def _send(self, number: int, job: Job | None) -> None:
        if self._pipe is not None:
            try:
                self._pipe.write(marshal.dumps((number, job)))
                self._pipe.flush()
            except OSError:  # it was killed, and the next event starts another
                self.dismiss()


def leave(job: Job) -> None:
    """Hand a job to a new standby process, which stores it even if this process ends."""
    standby = Standby()
    standby.hold(job)
    standby.dismiss()


def left_over() -> list[Job]:
    """In the standby process, read jobs until the parent closes the pipe, and return those never released."""
    held: dict[int, Job] = {}
    with suppress(EOFError):
        while True:
            number, job = marshal.load(sys.stdin.buffer)
            if job is None:
                held.pop(number, None)
            else:
                held[number] = job
    return list(held.values())
