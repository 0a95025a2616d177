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
_USUAL_TURN, _SHORT_TURN = sys.getswitchinterval(), 0.0005  # seconds for which a thread keeps the interpreter

_changed = threading.Condition()
_callers: list[int] = []  # the threads that are answering one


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


def stand_aside() -> None:
    """Like `give_way`, in long work that somebody waits for. It costs nothing unless only others are being answered."""
    if _callers and threading.get_ident() not in _callers:
        give_way()


@contextmanager
def interruptible() -> Iterator[None]:
    """For work that calls `stand_aside`. A caller needs the interpreter many times before it is known to be there."""
    sys.setswitchinterval(_SHORT_TURN)
    try:
        yield
    finally:
        sys.setswitchinterval(_USUAL_TURN)


@contextmanager
def held_back() -> Iterator[None]:
    with _changed:
        _callers.append(own := threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _callers.remove(own)
            _changed.notify_all()
