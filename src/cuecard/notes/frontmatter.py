"""Read a note's frontmatter, keeping every scalar as text.

If it is not valid YAML, each top-level key is read by itself, and a value that is not YAML is the rest of its line.
docs/notes.md states these rules for users.
"""

import json
import re
import reprlib
import textwrap
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from cuecard.results import Problem, ProblemKind
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.patterns import regex

MAX_CHARACTERS = 64 * 1024
MAX_DEPTH = 32
MAX_VALUES = 20_000  # with aliases expanded, and long text counted as several
_MAX_TOML_DOTS = 200  # in a line: the parser is quadratic in the parts of a dotted key

Value: TypeAlias = Any  # text, or lists and dicts of it

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = regex(r"\s*?^[^\S\n]*(-{3,}|\+{3}|[—–]-?)[^\S\n]*\n", re.MULTILINE)
_CLOSING = regex(r"^ ?(?:-{3,}|\.{3}|\+{3}|[—–]-?)[^\S\n]*(?:\n|\Z)", re.MULTILINE)
_ENTRY = regex(r"""["']?(\w[\w .-]{0,60}?)["']?[^\S\n]*[:：=][^\S\n]*(.*)""")
_LINE = regex(r"( *+(?:- ++)?(?:\w++: ++)?)(.*)")  # indent, bullet and key; then the value
_BLANK_LINE = regex(r"\n[^\S\n]*\n")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“", "«": "»"}
# YAML reads these as comments, but `tags: #work` and `title: Fix #12` plainly mean the text.
_HASH_IS_TEXT = regex(
    r"""tags?:(?:[^\n#\]]*[ \t\[,]#[^\s#]|.*\n[ \t]*-[ \t]+#[^\s#])"""
    r"""|(?:title|description):(?![^\S\n]*["'|>])[^\n]*[^\S\n]#\w""",
    re.IGNORECASE | re.DOTALL,
)
GUARD_KEYS = ("guards", "guard")
_GUARD_KIND = regex(r"(?:command|read|write)s?", re.IGNORECASE)
_INDENTED_GUARDS = regex(
    r"^([ \t]++)(?:- )?guards?:(.*(?:\n(?:\1[ \t-]|-).*|\n(?=\n))*+)", re.MULTILINE | re.IGNORECASE
)
CHECK_KEYS = ("checks", "check")
ENFORCED_KEYS = (*GUARD_KEYS, *CHECK_KEYS)  # each holds a list, of which no item may be lost
# A second one of these in a list item begins the next item, whose dash was forgotten.
_BEGINS_ITEM = regex(rf"{_GUARD_KIND.pattern}|added|syntax|changed|also_change|then_run", re.IGNORECASE)
CUE_KEYS = frozenset(
    {*ENFORCED_KEYS, "paths", "file_patterns", "globs", "applyto", "commands", "keywords", "always", "alwaysapply"}
)
_KNOWN_KEYS = frozenset(
    {"title", "tags", "tag", "type", "description", "category", "id", "aliases", "name", "requires", "stale_after"}
    | CUE_KEYS
)
# What decides whether and how a note is delivered, and so is read even from frontmatter that is over a limit.
_ESSENTIAL_KEYS = _KNOWN_KEYS | {"agents", "required_knowledge", "status", "supersedes", "superseded_by"}


@dataclass(frozen=True, slots=True)
class Fault:
    """A `Problem` without its path, since what is read from a text is cached by that text."""

    line: int
    message: str
    kind: ProblemKind = "form"

    @property
    def is_lapse(self) -> bool:
        """Whether the fault turns off the note, part of it, a cue or a guard."""
        return self.kind in ("unread", "cue", "conflict")

    def at(self, path: Path) -> Problem:
        is_error = self.kind in ("cue", "expiry", "conflict")
        return Problem(path, self.line, self.message, self.kind, "error" if is_error else "warning")


@dataclass(frozen=True, slots=True)
class Frontmatter:
    fields: dict[str, Value] = field(default_factory=dict)  # keys in lower case
    faults: tuple[Fault, ...] = ()
    end: int = 0  # where the body starts


@dataclass(slots=True)
class _Entry:
    """A top-level key as it was written."""

    key: str
    line: int  # its number in the file
    value: str  # the rest of its first line
    lines: list[str]


class _OverLimitError(ValueError):
    pass


_TOO_DEEP = f"frontmatter is nested over {MAX_DEPTH} deep, so it is not all read. Flatten it"
_NO_KEY = "this frontmatter line has no key. Write it as key: value, or as - item"
_NOT_CLOSED = "frontmatter is not closed. End it with a line of ---"
_TOO_LONG = f"frontmatter is over {MAX_CHARACTERS // 1024} KB or not closed. Shorten it, or end it with ---"


def parse(text: str) -> Frontmatter:
    """Read the frontmatter of `text`, whose lines end in `\\n`."""
    opening = _OPENING.match(text[:1024])
    if opening is None:
        return Frontmatter()
    start = opening.end()
    first_line = text.count("\n", 0, start) + 1
    closing = _CLOSING.search(text, start)
    raw = text[start : closing.start() if closing else start + MAX_CHARACTERS]
    whole, why_not = _load_block(raw, is_toml=opening[1] == "+++") if closing else (None, "")
    faults = [Fault(first_line, why_not, "unread")] if why_not else []
    if closing and opening[1] == "+++":
        return Frontmatter(whole or {}, tuple(faults), 0 if whole is None else closing.end())
    if closing and whole == "":  # nothing but comments, which after a rule are more likely headings
        return Frontmatter() if raw.strip() else Frontmatter(end=closing.end())
    entries, strays = _entries(raw, first_line)
    if closing and (isinstance(whole, dict) or (entries and not strays)):
        end = closing.end()
    else:  # keys followed by prose, or a rule above ordinary text
        run = _BLANK_LINE.split(raw, maxsplit=1)[0]
        entries, strays = _entries(run, first_line)
        if not any(entry.key in _KNOWN_KEYS for entry in entries):
            return Frontmatter()
        kept = run.split("\n")[: strays[0] - first_line if strays else None]
        while kept and kept[-1].startswith("#"):
            kept.pop()
        end = min(len(text), start + sum(len(line) + 1 for line in kept))
        # What follows may have been meant as more cues or guards.
        kind: ProblemKind = "unread" if any(entry.key in CUE_KEYS for entry in entries) else "form"
        is_closed = closing is not None and run == raw
        faults.append(Fault(strays[0], _NO_KEY, kind) if is_closed else Fault(first_line - 1, _NOT_CLOSED, kind))
    if why_not:  # each key is read by itself, so a huge or tangled one does not cost the guards
        essential = {entry.key: entry for entry in entries if entry.key in _ESSENTIAL_KEYS}
        return Frontmatter({key: _read(entry)[0] for key, entry in essential.items()}, (faults[0],), end)
    fields, more = _fields(entries, whole)
    return Frontmatter(fields, (*faults, *more), end)


def joined_guards(values: list[Value]) -> list[Value]:
    """One list from several values of `guards`, or of `checks`."""
    return [guard for value in values if value for guard in (value if isinstance(value, list) else [value])]


def _load_block(raw: str, *, is_toml: bool) -> tuple[Value, str]:
    """Parse the block into a value or None, and a message. Invalid YAML gets no message: each key reports its own."""
    if len(raw) > MAX_CHARACTERS:
        return None, _TOO_LONG
    try:
        return _load_toml(raw) if is_toml else _load(raw), ""
    except _OverLimitError as error:
        return None, str(error)
    except (yaml.YAMLError, ValueError) as error:
        return None, f"frontmatter is not valid TOML, so it is not read: {str(error)[:100]}" if is_toml else ""


def _entries(raw: str, first_line: int) -> tuple[list[_Entry], list[int]]:
    """The top-level keys, and the numbers of the lines that belong to none."""
    entries: list[_Entry] = []
    strays = []
    for number, line in enumerate(textwrap.dedent(raw).split("\n"), first_line):
        if not line and entries:
            entries[-1].lines.append(line)
        elif not line.strip() or line.startswith("#"):
            continue
        elif (match := _ENTRY.fullmatch(line)) and not match[2].startswith("//"):
            entries.append(_Entry(match[1].lower(), number, match[2].strip(), [line]))
        # A bullet at the margin belongs to a key only if that has no value yet. Otherwise the body has begun.
        elif entries and (line[0].isspace() or line[0] in "]}" or (line[0] == "-" and entries[-1].value[:1] in "#")):
            entries[-1].lines.append(line)
        else:
            strays.append(number)
    return entries, strays


def _fields(entries: list[_Entry], whole: Value) -> tuple[dict[str, Value], tuple[Fault, ...]]:
    """Build the fields and their faults from the top-level keys. `whole` is the block's value, if it is valid YAML."""
    fields = _lower_keys(whole) if isinstance(whole, dict) else {}
    faults = []
    earlier: dict[str, Value] = {}
    repeated = {key for key, count in Counter(entry.key for entry in entries).items() if count > 1}
    for entry in entries:
        key, value = entry.key, fields.get(entry.key)
        if _HASH_IS_TEXT.match("\n".join(entry.lines)):
            value = _as_plain_text(entry)
        elif not isinstance(whole, dict) or key in repeated:
            value, is_yaml = _read(entry)
            faults += [] if is_yaml else [_not_yaml(entry, value)]
        if key in earlier and key in ENFORCED_KEYS:
            value = joined_guards([earlier[key], value])
            faults.append(Fault(entry.line, f"`{key}` is given twice. Make one list of them"))
        elif key in earlier:
            kind: ProblemKind = "unread" if key in CUE_KEYS else "form"
            faults.append(Fault(entry.line, f"`{key}` is given twice, and the last one counts. Keep one", kind))
        if key == "type" and value == "":
            faults.append(Fault(entry.line, "`type` has no value. Give one, as in type: standard"))
        if value is not None:
            fields[key] = earlier[key] = value
    for line, slip, value in _misplaced_guards(entries):
        if holds := _is_guards(value):
            fields["guards"] = joined_guards([fields.get("guards"), value])
        message = f"{slip}, {'but was understood' if holds else 'so it is off'}. Write guards: at the start of the line"
        faults.append(Fault(line, message, "form" if holds else "cue"))
    return fields, tuple(faults)


def _misplaced_guards(entries: list[_Entry]) -> Iterator[tuple[int, str, Value]]:
    """Each `guards` that is misspelt, or indented under another key: its line, the slip, and its value."""
    for entry in (each for each in entries if each.key not in GUARD_KEYS):
        text = "\n".join(entry.lines)
        if 4 < len(entry.key) < 8 and entry.key[0] == "g" and get_close_matches(entry.key, GUARD_KEYS, cutoff=0.8):
            yield entry.line, f"`{entry.key}` is not spelt `guards`", _read(entry)[0]
        elif match := _INDENTED_GUARDS.search(text):
            first, *rest = (line.removeprefix(match[1]) for line in match[2].split("\n"))
            value = _read(_Entry("guards", 0, first.strip(), [f"guards:{first}", *rest]))[0]
            # Under a key of another program's it may be that program's, and in a block of text an example.
            if _is_guards(value) or entry.key in (*_KNOWN_KEYS, "metadata"):
                line = entry.line + text.count("\n", 0, match.start())
                yield line, f"`guards` is indented under `{entry.key}`", "" if entry.value[:1] in ("|", ">") else value


def _is_guards(value: Value) -> bool:
    if isinstance(value, list):
        return any(map(_is_guards, value))
    return isinstance(value, dict) and any(map(_GUARD_KIND.fullmatch, value))


def _not_yaml(entry: _Entry, value: Value) -> Fault:
    """The fault for a key that is not valid YAML. It points at the first line that needs quotes, if one does."""
    fixes = ((at, fix) for at, line in enumerate(entry.lines) if (fix := _quoted(line, entry.key)) != line)
    at, fix = next(fixes, (0, "key: value, and indent evenly with spaces"))
    message = f"`{entry.key}` is not valid YAML, and was read as {reprlib.repr(value)}. Write {fix.strip()[:80]}"
    return Fault(entry.line + at, message, "unread" if entry.key in ENFORCED_KEYS else "yaml")


def _read(entry: _Entry) -> tuple[Value, bool]:
    """One key's value, and whether it was valid YAML. Only its first `MAX_CHARACTERS` are read."""
    source = "\n".join((*entry.lines, ""))[:MAX_CHARACTERS].rpartition("\n")[0]
    if (value := _value_of(source)) is not None:
        return value, True
    lines = [f"key: {entry.value[:MAX_CHARACTERS]}", *source.replace("\xa0", " ").split("\n")[1:]]
    for tab_width in (2, 4):
        quoted = "\n".join(_quoted(line.expandtabs(tab_width), entry.key) for line in lines)
        if (value := _value_of(quoted)) is not None:
            return value, False
    items = [line.strip() for line in lines if line.lstrip().startswith("- ")]
    if items and not entry.value:  # a list with uneven indents
        return [item for line in items for item in _value_of(f"key:\n{_quoted(line, entry.key)}") or ()], False
    return _rest_of_line(" ".join(" ".join(lines).split()[1:]), entry.key), False


def _value_of(source: str) -> Value:
    """The value of the one key in this YAML, or None if it is anything else."""
    with suppress(yaml.YAMLError, AttributeError, ValueError):
        (value,) = _load(source).values()
        return value
    return None


def _quoted(line: str, key: str) -> str:
    """The line with its value in quotes, unless that is valid YAML or the line only continues another."""
    lead, value = _LINE.findall(line)[0]
    if not lead.strip() or _value_of(f"key: {value}") is not None:
        return line
    return f"{lead}{json.dumps(_rest_of_line(value.partition(' # ')[0], key), ensure_ascii=False)}"


def _rest_of_line(text: str, key: str) -> str | list[str]:
    """Read a value that is not YAML: as text, or as a list if it is in brackets."""
    text = text.strip()
    is_list = text.startswith("[") and (text.endswith("]") or "]" not in text) and key not in ("title", "description")
    return split_list(text) if is_list else unquote(text)


def _as_plain_text(entry: _Entry) -> str | list[str]:
    """The value with every `#` kept."""
    following = [line.strip() for line in entry.lines[1:]]
    if not entry.value:
        return [unquote(line[1:]) for line in following if line.startswith("-")]
    return _rest_of_line(" ".join([entry.value, *following]), entry.key)


def listed(fields: dict[str, Value], *keys: str) -> tuple[str, ...]:
    items: list[str] = []
    for key in keys:
        value = fields.get(key, "")
        items += split_list(value) if isinstance(value, str) else flat(value)
    return tuple(item for item in items if item not in ("", "null", "~"))


def flat(value: Value) -> list[str]:
    if isinstance(value, str):
        return [unquote(value)]
    if isinstance(value, dict):
        return [f"{key}: {' '.join(flat(item))}".removesuffix(": ") for key, item in value.items()]
    return [text for item in value for text in flat(item)]


def split_list(text: str) -> list[str]:
    """Items from `a, b`, `[a, b]` or `["a", "b"]`. A comma inside braces, a wikilink or quotes is text."""
    text = text.strip()
    if text.startswith("[") and not re.match(r"\[\[[^\[\]]+\]\]", text):
        text = text[1:].removesuffix("]")
    items = re.findall(r"""[ \t]*("[^"]*"(?=\s*(?:,|$))|(?:\{[^{}]*\}|\[\[[^\[\]]*\]\]|[^,，、;\n])+)""", text)
    return [item for item in map(unquote, items) if item]


def unquote(text: str) -> str:
    text = text.strip()
    if text and (closer := _QUOTES.get(text[0])):
        if len(text) > 1 and text.endswith(closer):
            return text[1:-1].strip()
        if closer not in text[1:]:
            return text[1:].strip()
    return text


def _load(source: str) -> Value:
    """Build values from the parser's events, where depth and aliases can be stopped before they cost."""
    stack: list[tuple[list[Value], str | None, int, bool]] = [([], None, 0, False)]  # the last: whether it is a list
    anchors: dict[str | None, tuple[Value, int]] = {}
    count = 0
    if "\xa0" in source:  # as copied from a web page: in an indent or after a colon, it would become part of a key
        source = re.sub(r"(?m)^[ \xa0-]*(?:\w+:\xa0)?", lambda lead: lead[0].replace("\xa0", " "), source)
    lines = re.split("[\n\r\x85\u2028\u2029]", source)  # as YAML counts them
    for event in yaml.parse(source, _LOADER):
        if (getattr(event, "tag", None) or "").startswith("!"):
            raise yaml.YAMLError("a local tag")  # which would swallow the first word of `title: !important rules`
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                raise _OverLimitError(_TOO_DEEP)
            stack.append(([], event.anchor, count, isinstance(event, yaml.SequenceStartEvent)))
            continue
        value: Value
        if isinstance(event, yaml.ScalarEvent):
            value, size, anchor = printable(event.value), 1 + len(event.value) // 64, event.anchor
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.YAMLError("unknown alias")
            (value, size), anchor = anchors[event.anchor], None
        elif isinstance(event, yaml.CollectionEndEvent):
            value, anchor, count_at_start, _ = stack.pop()
            size, count = count - count_at_start + 1, count_at_start
            if isinstance(event, yaml.MappingEndEvent):
                if not all(isinstance(key, str) for key in value[::2]):
                    raise yaml.YAMLError("a key is not text")  # a template's {{placeholder}}
                value = _mapping(list(zip(value[::2], value[1::2], strict=True)), is_nested=len(stack) > 1)
        else:
            continue
        count += size
        if count > MAX_VALUES:
            raise _OverLimitError(f"frontmatter holds over {MAX_VALUES:,} values, so it is not all read. Shorten it")
        if anchor:
            anchors[anchor] = (value, size)
        siblings, *_, is_list = stack[-1]
        key = siblings[-1] if len(stack) > 2 and len(siblings) % 2 else None
        is_guard = isinstance(key, str) and _GUARD_KIND.fullmatch(key)
        if (is_list or is_guard) and (items := _folded_items(event, lines)):
            siblings += items if is_list else [items]
        else:
            siblings.append(value)
    return stack[0][0][0] if stack[0][0] else ""


def _folded_items(event: Any, lines: list[str]) -> list[str]:
    """The items of a list that YAML joins into one, because their dashes are indented too far."""
    start, end = event.start_mark, event.end_mark
    if not isinstance(event, yaml.ScalarEvent) or event.style or end.line == start.line:
        return []
    written = "\n".join([*lines[start.line : end.line], lines[end.line][: end.column]])[start.column :]
    items = [unquote(printable(" ".join(item.split()))) for item in re.split(r"\n[ \t]*- ", written)]
    return items if len(items) > 1 else []


def _mapping(pairs: list[tuple[str, Value]], *, is_nested: bool) -> Value:
    """Build a mapping, or a list of them if a guard's or check's key repeats (a forgotten dash), so none is lost."""
    items: list[dict[str, Value]] = [{}]
    for key, value in pairs:
        if is_nested and key in items[-1] and _BEGINS_ITEM.fullmatch(key):
            items.append({})
        items[-1][key] = value
    return items if len(items) > 1 else items[0]


def _load_toml(source: str) -> dict[str, Value]:
    if any(line.count(".") > _MAX_TOML_DOTS for line in source.split("\n")):
        raise _OverLimitError(_TOO_DEEP)
    try:
        return _lower_keys(_as_text(tomllib.loads(source)))
    except RecursionError:
        raise _OverLimitError(_TOO_DEEP) from None


def _lower_keys(fields: dict[str, Value]) -> dict[str, Value]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _as_text(value: object, depth: int = 0) -> Value:
    if depth > MAX_DEPTH:
        raise _OverLimitError(_TOO_DEEP)
    if isinstance(value, dict):
        return {key: _as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    return str(value).lower() if isinstance(value, bool) else str(value)
