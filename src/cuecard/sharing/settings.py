"""A shared vault's line in a settings file. Each edit is parsed again, and must have changed nothing else."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuecard import config
from cuecard.config import Shared
from cuecard.errors import CuecardError
from cuecard.files import decode, write_atomically

_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_REF = re.compile(r"""\bref\s*=\s*(?:"[^"]*"|'[^']*')""")
_INLINE_TABLE = re.compile(r"\{[^{}\r\n]*\}")
_URL_LINE = re.compile(r"^([ \t\w.-]*)url\s*=[^\r\n]*", re.MULTILINE)
_LONGEST_TABLE = 12  # lines


def put(path: Path, shared: Shared) -> None:
    keys = {key: value for key in ("url", "path", "ref", "folder") if (value := getattr(shared, key))}
    before = _text(path)
    if (named := _parsed(before)["shared"].get(shared.name)) == keys:
        return
    newline = found[0] if (found := re.search(r"\r\n|\n|\r", before)) else "\n"
    pairs = {key: f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()}
    table = f"{{ {', '.join(pairs.values())} }}"

    def attempts() -> Iterator[str]:
        if named is not None:  # in place, so that its comments and its turn among the vaults stay
            for pattern, new in ((_REF, pairs.get("ref", "")), (_INLINE_TABLE, table)):
                yield from (before[: old.start()] + new + before[old.end() :] for old in pattern.finditer(before))
            for url in _URL_LINE.finditer(before) if shared.ref else ():
                yield before[: url.end()] + newline + url[1] + pairs["ref"] + before[url.end() :]
        text = _without(path, before, shared.name) if named is not None else before
        line = f"shared.{shared.name} = {table}"
        # At the end, the line would belong to any table above it; and `[shared]` can be opened only once.
        yield _appended(text, line, newline)
        yield line + newline + text
        yield _appended(text, newline.join((f"[shared.{shared.name}]", *pairs.values())), newline)

    wanted = _parsed(before)
    wanted["shared"][shared.name] = keys
    _write(path, _first_giving(path, wanted, attempts()))


def remove(path: Path, name: str) -> None:
    """A file that held nothing else goes too."""
    if (text := _without(path, _text(path), name)) or path.is_symlink():
        return _write(path, text)
    path.unlink()
    with suppress(OSError):  # it holds something else
        path.parent.rmdir()
    return None


def _appended(text: str, block: str, newline: str) -> str:
    return text + block + newline if text[-1:] in ("", "\n", "\r") else text + newline + block


def _without(path: Path, text: str, name: str) -> str:
    wanted, lines = _parsed(text), _LINE.findall(text)
    del wanted["shared"][name]

    def cut(start: int, end: int) -> str:
        left = "".join(lines[:start] + lines[end:])
        return left if end < len(lines) or text.endswith(("\n", "\r")) else re.sub(r"(?:\r\n|\n|\r)\Z", "", left)

    starts = [at for at, line in enumerate(lines) if name in line]
    return _first_giving(path, wanted, (cut(at, at + size) for size in range(1, _LONGEST_TABLE) for at in starts))


def _first_giving(path: Path, wanted: dict[str, Any], attempts: Iterable[str]) -> str:
    for text in attempts:
        with suppress(ValueError):
            if _parsed(text) == wanted:
                return text
    raise CuecardError(f"{path}: `shared` is written in a form that cannot be edited safely. Edit it by hand.")


def _parsed(text: str) -> dict[str, Any]:
    table = config.parse(text)
    shared = table.get("shared")
    return table | {"shared": shared if isinstance(shared, dict) else {}}


def _text(path: Path) -> str:
    return decode(path.read_bytes()).text if path.exists() else ""


def _write(path: Path, text: str) -> None:
    data = decode(path.read_bytes() if path.exists() else b"").encode(text, path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
