"""A host's transcript: one JSON row a line. It may have many megabytes, and is searched at every tool."""

import json
import math
import mmap
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

Rows = bytes | mmap.mmap

_OUR_TAG = re.compile(rb"</(?:cuecard|note)>|&lt;/cuecard&gt;")


@contextmanager
def mapped(path: Path) -> Iterator[Rows]:
    """A transcript's bytes, mapped into memory. They are empty if the file cannot be read."""
    with ExitStack() as stack:
        rows: Rows = b""
        with suppress(OSError, ValueError):
            if path.is_file():
                file = stack.enter_context(path.open("rb"))
                rows = stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        yield rows


def our_rows(rows: Rows, start: int, end: int) -> Iterator[dict[str, Any]]:
    """The rows in this stretch that hold text of cuecard's."""
    while found := _OUR_TAG.search(rows, start, end):
        if isinstance(row := field(rows, found.start()), dict):
            yield row
        start = rows.find(b"\n", found.start()) + 1 or end


def written_at(rows: Rows, position: int, otherwise: float = math.inf) -> float:
    """The time of the row around this position."""
    return time_of(field(rows, position, "timestamp"), otherwise)


def time_of(stamp: Any, otherwise: float = math.inf) -> float:
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except (TypeError, ValueError):
        return otherwise


def parsed(line: bytes) -> Any:
    """A row's value. A bad byte in one of its texts costs only that character."""
    return json.loads(line.decode("utf-8-sig", "replace"), strict=False)


def field(rows: Rows, position: int, *keys: str | int) -> Any:
    """A nested value of the row around this position. None if there is no such thing, or it is half written."""
    end = rows.find(b"\n", max(position, 0))
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if position >= 0:
            value = parsed(rows[rows.rfind(b"\n", 0, position) + 1 : end if end >= 0 else len(rows)])
            for key in keys:
                value = value[key]
            return value
    return None
