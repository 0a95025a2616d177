"""Work that nobody waits for: it runs at low priority, and stands aside while a caller is being answered.

Priority alone is not enough. A busy thread keeps the interpreter for milliseconds each time that another one
lets go of it, which an answer does at every file it looks at.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_NICENESS = 10
_LONGEST_PAUSE = 0.25  # seconds, so that the work ends however many callers there are

_changed = threading.Condition()
_callers = 0


def start(name: str, work: Callable[[], object]) -> threading.Thread:
    def run() -> None:
        if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), min(os.nice(0) + _NICENESS, 19))
        work()

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread


def give_way() -> None:
    """Pause briefly while callers are being answered. Call it between small steps, with no lock held."""
    time.sleep(0.001)  # locks are not fair: let a waiting thread in
    with _changed:
        _changed.wait_for(lambda: not _callers, _LONGEST_PAUSE)


@contextmanager
def held_back() -> Iterator[None]:
    global _callers
    with _changed:
        _callers += 1
    try:
        yield
    finally:
        with _changed:
            _callers -= 1
            _changed.notify_all()
