"""Shows a change. Settings that stay as they are never appear, since they may hold keys."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from cuecard.hosts.kit.json_file import JsonFile
from cuecard.hosts.kit.plan import Change
from cuecard.system.files import decode


def diff(change: Change) -> list[str]:
    """Show a change as lines that start with + or -. For JSON, each is one entry under its dotted name."""
    sides = (change.before, change.after)
    before, after = (decode(data or b"").text for data in sides)
    if any(text.lstrip().startswith("{") for text in (before, after)):
        old, new = (JsonFile(change.path, data, comments=True).value for data in sides)
        return list(_entries("", old, new))
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]
    return [f"{line[0]} {line[1:]}" for line in lines if not line.startswith("@@")]


def _entries(name: str, old: Any, new: Any) -> Iterator[str]:
    """Yield a line for each difference between two JSON values. None stands for an absent value."""
    if old == new:
        return
    kinds = {type(value) for value in (old, new) if value is not None}
    if kinds == {dict}:
        old, new = old or {}, new or {}
        for key in old | new:
            yield from _entries(f"{name}.{key}" if name else key, old.get(key), new.get(key))
    elif kinds == {list}:
        old, new = old or [], new or []
        yield from (_line("-", f"{name}[]", item) for item in old if old.count(item) > new.count(item))
        yield from (_line("+", f"{name}[]", item) for item in new if item not in old)
    else:
        yield from (_line(sign, name, value) for sign, value in (("-", old), ("+", new)) if value is not None)


def _line(sign: str, name: str, value: object) -> str:
    return f"{sign} {name}: {json.dumps(value, ensure_ascii=False)}"
