import os
import sys
import threading

import pytest

from cuecard.index import background


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives a thread a priority of its own")
def test_background_work_runs_at_lower_priority_than_its_caller():
    own, seen = os.nice(0), []
    background.start("test", lambda: seen.append(os.nice(0))).join()
    assert seen == [min(own + 10, 19)]
    assert os.nice(0) == own


def test_background_work_ends_though_a_caller_never_leaves():
    done = threading.Event()
    with background.held_back():
        background.start("test", lambda: (background.give_way(), done.set()))
        assert done.wait(30)
