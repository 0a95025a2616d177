"""The environment by which hosts' folders are found. In the daemon it is the caller's, and not the process's."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_callers = ContextVar[Mapping[str, str]]("variables", default=os.environ)


def get(name: str) -> str:
    """A variable's value, or "". The daemon passes on only those that a host names as its `variables`."""
    return _callers.get().get(name, "")


@contextmanager
def of(environ: Mapping[str, str]) -> Iterator[None]:
    before = _callers.set(environ)
    try:
        yield
    finally:
        _callers.reset(before)
