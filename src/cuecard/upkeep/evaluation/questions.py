"""A file of questions, as JSON Lines, JSON, YAML or CSV, and whether a text holds a fact."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import yaml

from cuecard.errors import CuecardError
from cuecard.notes.note import plain_text
from cuecard.system.files import printable

_MAX_BYTES = 4 * 1024 * 1024
_PROMPT = ("prompt", "question", "query")
_EXPECT = ("expect", "expected", "expects", "fact", "facts", "expected_fact", "expected_facts")
_EXAMPLE = '{"prompt": "How do I run the tests?", "expect": ["make check"], "kind": "buried"}'
_QUOTES = str.maketrans("‘’“”", "''\"\"", "`*")

Rows = Iterator[tuple[int, object]]  # each with its line


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str
    kind: str
    expect: tuple[str, ...]  # words of the notes that must reach the agent; none if nothing should
    answer: tuple[str, ...]  # words that a right reply holds
    file: str = ""  # the instruction file that it is about
    project: str = ""


class _Kinded(Protocol):
    @property
    def kind(self) -> str: ...


_Item = TypeVar("_Item", bound=_Kinded)


def by_kind(items: list[_Item]) -> list[tuple[str, list[_Item]]]:
    """Group items by kind, in the order of the file, and end with a group of them all."""
    kinds = dict.fromkeys(item.kind for item in items)
    return [*((kind, [item for item in items if item.kind == kind]) for kind in kinds), ("all", items)]


def holds(text: str, fact: str) -> bool:
    """Whether a text has a fact as whole words (`no` is not in `note`), whatever the case, wrapping and emphasis."""
    wanted, text = plain(fact), plain(text)
    before, after = (bool(re.fullmatch("[a-z0-9]", edge)) for edge in (wanted[:1], wanted[-1:]))
    return wanted in text and bool(
        re.search(("(?<![a-z0-9])" if before else "") + re.escape(wanted) + ("(?![a-z0-9])" if after else ""), text)
    )


@lru_cache(maxsize=1 << 14)  # every note is searched for every fact
def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES).split())


def read(path: Path) -> list[Question]:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise CuecardError(f"{path}: is over {_MAX_BYTES >> 20} MB. Keep only questions in it.")
    # Questions that an agent wrote are often pasted with their fence.
    text, suffix = re.sub(r"\A\s*```\w*$|^```\s*\Z", "", plain_text(data), flags=re.MULTILINE), path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        rows = _table(path, text)
    elif suffix in (".yaml", ".yml"):
        rows = _yaml(path, text)
    else:
        rows = _json(path, text)
    questions = [_question(f"{path}:{line}", row) for line, row in rows]
    if not questions:
        raise CuecardError(f"{path}: has no questions. Write one a line, as in {_EXAMPLE}")
    return questions


def _json(path: Path, text: str) -> Rows:
    """Read rows from JSON objects that follow one another, or are in a list."""
    decoder, at, line = json.JSONDecoder(parse_int=str, parse_float=str), 0, 1
    between = re.compile(r"(?:[\s,\[\]]|(?:#|//).*)*")
    while (gap := between.match(text, at)) and gap.end() < len(text):
        line += gap[0].count("\n")
        try:
            value, at = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            advice = f"Write one question a line, as in {_EXAMPLE}, or end the file's name in .yaml or .csv."
            raise CuecardError(f"{path}:{getattr(error, 'lineno', line)}: is not JSON ({cause}). {advice}") from error
        listed = value.get("questions") if isinstance(value, dict) else None
        yield from ((line, row) for row in (listed if isinstance(listed, list) else [value]))
        line += text.count("\n", gap.end(), at)


def _yaml(path: Path, text: str) -> Rows:
    """Read rows from YAML. Every value stays text, so that `no` and `1.10` are facts like any other."""
    try:
        documents = _documents(text)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it has a control character, or is nested too deeply"
        advice = "Put quotes around any value that holds a colon or starts with a sign."
        raise CuecardError(f"{path}:{mark.line + 1 if mark else 1}: is not YAML ({cause}). {advice}") from error
    for node in documents:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if key.value == "questions"), node)
        for item in node.value if isinstance(node, yaml.SequenceNode) else ([node] if node.value else []):
            is_row = isinstance(item, yaml.MappingNode)
            row = {str(key.value): _texts(value) for key, value in item.value if key.id == "scalar"} if is_row else None
            yield item.start_mark.line + 1, row


def _documents(text: str) -> list[Any]:
    """Parse YAML after replacing no-break spaces and tabs, which it refuses as indents. A tab is two spaces or four."""
    text = text.replace("\xa0", " ")
    for width in (2, 4) if "\t" in text else ():
        with suppress(yaml.YAMLError):
            return list(yaml.compose_all(text.expandtabs(width), yaml.BaseLoader))
    return list(yaml.compose_all(text.expandtabs(2), yaml.BaseLoader))


def _texts(node: yaml.Node) -> object:
    if isinstance(node, yaml.SequenceNode):
        return [each.value for each in node.value]
    return "" if node.value in ("null", "~") else node.value


def _table(path: Path, text: str) -> Rows:
    """Read CSV rows, a fact to each line of a cell. The first row naming the prompt gives header and delimiter."""
    names = "|".join(_PROMPT)
    header = re.search(rf'^(?:.*?([,;\t|]))??[ "]*(?:{names})[ "]*(?:([,;\t|])|$)', text, re.MULTILINE | re.IGNORECASE)
    if header is None:
        raise CuecardError(f"{path}: has no `prompt` column. Start it with the row prompt,expect,kind")
    skipped = text.count("\n", 0, header.start())
    rows = csv.reader(
        io.StringIO(text[header.start() :]), delimiter=header[2] or header[1] or ",", skipinitialspace=True, strict=True
    )
    try:
        columns = [_key(name) for name in next(rows)]
        for cells in rows:
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise csv.Error("it has more cells than the header")
            row: dict[str, Any] = {}
            for name, cell in zip(columns, cells, strict=False):
                is_list = name in (*_EXPECT, "answer")
                row[name] = [*row.get(name, ()), *cell.split("\n")] if is_list else cell
            if any(map(str.strip, cells)) and list(map(_key, cells)) != columns:
                yield skipped + rows.line_num, row
    except csv.Error as error:
        advice = "Put double quotes around a cell that holds the delimiter."
        raise CuecardError(f"{path}:{skipped + rows.line_num}: is not CSV ({error}). {advice}") from error


def _key(name: str) -> str:
    """Normalise a field's name, dropping a trailing number: `Expect 2` is one more column of `expect`."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower()).rstrip("_0123456789")


def _question(place: str, row: object) -> Question:
    if not isinstance(row, dict):
        raise CuecardError(f"{place}: is not a question. Write it as in {_EXAMPLE}")
    fields = {_key(name): value for name, value in row.items()}

    def texts(*names: str) -> tuple[str, ...]:
        value: object = next((fields[name] for name in names if fields.get(name)), [])
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            raise CuecardError(f"{place}: `{names[0]}` must be text, or a list of texts. Put it in quotes.")
        return tuple(printable(item).strip() for item in map(str, items) if plain(item))

    prompt, kind = "\n".join(texts(*_PROMPT)), plain(" ".join(texts("kind", "type", "category"))).rstrip(".")
    expect, answer = texts(*_EXPECT), texts("answer")
    if not prompt:
        raise CuecardError(f"{place}: has no `prompt`. Write it as in {_EXAMPLE}")
    if not (expect or answer or kind == "none" or fields.keys() & set(_EXPECT)):
        raise CuecardError(f"{place}: has no `expect`. Give the facts it needs, or kind: none if no note should come.")
    kind = kind or ("fact" if expect or answer else "none")
    return Question(prompt, kind, expect or answer, answer or expect, "".join(texts("file")), "".join(texts("project")))
