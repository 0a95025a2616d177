"""Frontmatter as people write it. Every scalar stays text, and a bad line costs only itself."""

import json
import re
import reprlib
import textwrap
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import yaml

MAX_CHARACTERS = 64 * 1024
MAX_DEPTH = 32
MAX_VALUES = 20_000  # with aliases expanded, and long text counted as several
_MAX_TOML_DOTS = 200  # in a line: the parser is quadratic in the parts of a dotted key

Value: TypeAlias = Any  # text, or lists and dicts of it

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\s*?^[^\S\n]*(-{3,}|\+{3}|[—–]-?)[^\S\n]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^ ?(?:-{3,}|\.{3}|\+{3}|[—–]-?)[^\S\n]*(?:\n|\Z)", re.MULTILINE)
_ENTRY = re.compile(r"""["']?(\w[\w .-]{0,60}?)["']?[^\S\n]*[:：=][^\S\n]*(.*)""")
_ITEM = re.compile(r"\s*(?:[-–•]\s*|\*\s+)(.*)")
_UNQUOTED = re.compile(r"^([ \t]*+(?:- ++(?:\w++: ++)?|\w++: ++))((?:[*@`%]|\{(?!.*: ))(?:.*\S)?)")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“", "«": "»"}
# YAML reads these as comments, but `tags: #work` and `title: Fix #12` plainly mean the text.
_HASH_IS_TEXT = re.compile(
    r"""tags?:(?:[^\n#\]]*[ \t\[,]#[^\s#]|.*\n[ \t]*-[ \t]+#[^\s#])"""
    r"""|(?:title|description):(?![^\S\n]*["'|>])[^\n]*[^\S\n]#\w""",
    re.IGNORECASE | re.DOTALL,
)
GUARD_KEYS = ("guards", "guard")
CUE_KEYS = frozenset(
    {*GUARD_KEYS, "paths", "file_patterns", "globs", "applyto", "commands", "keywords", "always", "alwaysapply"}
)
_KNOWN_KEYS = frozenset(
    {"title", "tags", "tag", "type", "description", "category", "id", "aliases", "name", "requires", "stale_after"}
    | CUE_KEYS
)
# What decides whether and how a note is delivered, and so is read even from frontmatter that is over a limit.
_ESSENTIAL_KEYS = _KNOWN_KEYS | {"agents", "required_knowledge", "status", "supersedes", "superseded_by"}

# form: understood all the same. yaml: likewise, though it is not YAML. expiry: `stale_after` is no time.
# unread: part of the file is not read. cue: a cue or guard cannot work. conflict: a merge was left unfinished.
FaultKind = Literal["form", "yaml", "expiry", "unread", "cue", "conflict"]


@dataclass(frozen=True, slots=True)
class Fault:
    line: int
    message: str
    kind: FaultKind = "form"

    @property
    def is_lapse(self) -> bool:
        """Whether it turns off the note, part of it, a cue or a guard."""
        return self.kind in ("unread", "cue", "conflict")


@dataclass(frozen=True, slots=True)
class Frontmatter:
    fields: dict[str, Value] = field(default_factory=dict)  # keys in lower case
    faults: tuple[Fault, ...] = ()
    end: int = 0  # where the body starts


class _OverLimitError(Exception):
    pass


_TOO_DEEP = f"frontmatter is nested over {MAX_DEPTH} deep, so it is not all read. Flatten it"
_TOO_LONG = f"frontmatter is over {MAX_CHARACTERS // 1024} KB or not closed. Shorten it, or end it with ---"


def parse(text: str) -> Frontmatter:
    """Read the frontmatter of `text`, whose lines end in `\\n`."""
    opening = _OPENING.match(text[:1024])
    if opening is None:
        return Frontmatter()
    start = opening.end()
    first_line = text.count("\n", 0, start) + 1
    closing = _CLOSING.search(text, start)
    if closing is not None:
        raw = text[start : closing.start()]
        try:
            if len(raw) > MAX_CHARACTERS:
                raise _OverLimitError(_TOO_LONG)
            if opening[1] == "+++":
                with suppress(ValueError):
                    return Frontmatter(_load_toml(raw), (), closing.end())
            whole = _load(raw)
        except _OverLimitError as error:
            entries, rest = _entries(raw)
            if len(raw) > MAX_CHARACTERS and (rest or not entries or opening[1] == "+++"):
                return _parse_partly(text, start, first_line, closing)
            essentials = _essentials(entries) if opening[1] != "+++" else {}
            return Frontmatter(essentials, (Fault(first_line, str(error), "unread"),), 0 if rest else closing.end())
        except yaml.YAMLError:
            whole = None
        if whole == "":
            # Nothing but comments, which after a rule are more likely headings.
            return Frontmatter() if raw.strip() else Frontmatter(end=closing.end())
        entries, rest = _entries(raw)
        if isinstance(whole, dict) or (entries and not rest):
            fields, faults = _fields(entries, whole, first_line)
            return Frontmatter(fields, tuple(faults), closing.end())
    return _parse_partly(text, start, first_line, closing)


def joined_guards(values: list[Value]) -> list[Value]:
    """One list of guards from several values of `guards`."""
    return [guard for value in values if value for guard in (value if isinstance(value, list) else [value])]


def _essentials(entries: list["_Entry"]) -> dict[str, Value]:
    """Each key is read by itself and up to the limit, so that a huge or tangled one costs no other."""
    fields: dict[str, Value] = {}
    for key, entry in {entry.key: entry for entry in entries if entry.key in _ESSENTIAL_KEYS}.items():
        source = "\n".join((*entry.lines, ""))[:MAX_CHARACTERS].rpartition("\n")[0]
        fields |= _fields([_Entry(key, 0, entry.value, source.split("\n"))], None, 0)[0] if source else {}
    return fields


def _parse_partly(text: str, start: int, first_line: int, closing: re.Match[str] | None) -> Frontmatter:
    """Keys followed by prose: the closing line is missing, or this is a rule above ordinary text."""
    too_long = _TOO_LONG if closing is not None and closing.start() - start > MAX_CHARACTERS else ""
    raw = text[start : min(closing.start() if closing else len(text), start + MAX_CHARACTERS)]
    kind: FaultKind = "unread" if too_long else "form"
    run = re.split(r"\n\s*\n", raw, maxsplit=1)[0]
    entries, rest = _entries(run)
    if not any(entry.key in _KNOWN_KEYS for entry in entries):
        return Frontmatter()
    fields, faults = _fields(entries, None, first_line)
    if closing is not None and run == raw:
        number = first_line + rest[0] if rest else first_line
        faults.append(Fault(number, too_long or "this frontmatter line has no key. Write it as key: value", kind))
        return Frontmatter(fields, tuple(faults))  # the stray text stays in the body, so it is still found
    faults.insert(0, Fault(first_line - 1, too_long or "frontmatter is not closed. End it with a line of ---", kind))
    kept = run.split("\n")[: rest[0] if rest else None]
    while kept and kept[-1].startswith("#"):
        kept.pop()
    return Frontmatter(fields, tuple(faults), min(len(text), start + sum(len(line) + 1 for line in kept)))


@dataclass(slots=True)
class _Entry:
    key: str
    offset: int
    value: str
    lines: list[str]


def _entries(raw: str) -> tuple[list[_Entry], list[int]]:
    """Top-level keys with their lines, and the offsets of lines that belong to none."""
    entries: list[_Entry] = []
    strays = []
    for offset, line in enumerate(textwrap.dedent(raw).split("\n")):
        if not line.strip() or line.startswith("#"):
            if entries and not line:
                entries[-1].lines.append(line)
        elif (match := _ENTRY.fullmatch(line)) and not match[2].startswith("//"):
            entries.append(_Entry(match[1].lower(), offset, match[2].strip(), [line]))
        elif entries and _continues(entries[-1], line):
            entries[-1].lines.append(line)
        else:
            strays.append(offset)
    return entries, strays


def _continues(entry: _Entry, line: str) -> bool:
    """A bullet at the margin belongs to a key only if that has no value yet. Otherwise the body has begun."""
    return line[0].isspace() or line[0] in "]}" or (line[0] in "-–•*" and not entry.value.partition("#")[0])


def _fields(entries: list[_Entry], whole: Value, first_line: int) -> tuple[dict[str, Value], list[Fault]]:
    valid = isinstance(whole, dict)
    fields = _lower_keys(whole) if valid else {}
    faults = []
    seen = set()
    for entry in entries:
        line = first_line + entry.offset
        if entry.key in seen and entry.key in GUARD_KEYS:
            faults.append(Fault(line, f"`{entry.key}` is given twice. Make one list of them"))
        elif entry.key in seen:
            kind: FaultKind = "unread" if entry.key in CUE_KEYS else "form"
            faults.append(Fault(line, f"`{entry.key}` is given twice, and the last one counts. Keep one", kind))
        seen.add(entry.key)
        source = "\n".join(entry.lines)
        if "#" in source and _HASH_IS_TEXT.match(source):
            fields[entry.key] = _as_meant(entry)
        elif not valid:
            try:
                (fields[entry.key],) = _load(source).values()
            except (yaml.YAMLError, _OverLimitError, AttributeError, ValueError):
                fields[entry.key], fault = _recovered(entry, line)
                faults.append(fault)
        if entry.key == "type" and fields.get("type") == "":
            faults.append(Fault(line, "`type` has no value. Give one, as in type: standard"))
    for key in GUARD_KEYS:
        if len(repeats := [entry for entry in entries if entry.key == key]) > 1:
            fields[key] = joined_guards([_fields([entry], None, 0)[0][key] for entry in repeats])
    return fields, faults


def _recovered(entry: _Entry, line: int) -> tuple[Value, Fault]:
    """Keeps the structure under a key if plain spaces will do, or quoting values such as `*.pem`."""
    for width in (2, 4) if re.search("[\t\xa0]", source := "\n".join(entry.lines)) else ():
        with suppress(yaml.YAMLError, _OverLimitError, AttributeError, ValueError):
            (value,) = _load(source.replace("\xa0", " ").expandtabs(width)).values()
            advice = f"`{entry.key}` is not valid YAML, as it has a tab or no-break space. Use spaces"
            return value, Fault(line, advice, "yaml")
    quoted = [_UNQUOTED.sub(lambda match: match[1] + json.dumps(match[2]), each) for each in entry.lines[1:]]
    if changed := [at for at, each in enumerate(quoted) if each != entry.lines[at + 1]]:
        with suppress(yaml.YAMLError, _OverLimitError, AttributeError, ValueError):
            (value,) = _load("\n".join((entry.lines[0], *quoted))).values()
            advice = (
                f"`{entry.key}` is not valid YAML, as a value needs quotes. Write {quoted[changed[0]].strip()[:80]}"
            )
            return value, Fault(line + changed[0] + 1, advice, "yaml")
    meant = _as_meant(entry)
    example = "[a, b]" if isinstance(meant, list) or entry.key == "tags" else '"text in quotes"'
    advice = f"was read as {reprlib.repr(meant)}. Write {entry.key}: {example}"
    return meant, Fault(line, f"`{entry.key}` is not valid YAML and {advice}", "yaml")


def _as_meant(entry: _Entry) -> str | list[str]:
    following = [line.strip() for line in entry.lines[1:] if line.strip()]
    items = [match[1] for line in following if (match := _ITEM.fullmatch(line))]
    if items and not entry.value:
        return [unquote(item) for item in items]
    text = " ".join([entry.value, *following]).strip()
    if text.startswith("[") and entry.key not in ("title", "description"):
        return split_list(text)
    return unquote(text)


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
    stack: list[tuple[list[Value], str | None, int]] = [([], None, 0)]
    anchors: dict[str | None, tuple[Value, int]] = {}
    count = 0
    if "\xa0" in source:  # as copied from a web page: in an indent or after a colon, it would become part of a key
        source = re.sub(r"(?m)^[ \xa0-]*(?:\w+:\xa0)?", lambda lead: lead[0].replace("\xa0", " "), source)
    for event in yaml.parse(source, _LOADER):
        if (getattr(event, "tag", None) or "").startswith("!"):
            raise yaml.YAMLError("a local tag")  # which would swallow the first word of `title: !important rules`
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                raise _OverLimitError(_TOO_DEEP)
            stack.append(([], event.anchor, count))
            continue
        value: Value
        if isinstance(event, yaml.ScalarEvent):
            value, size, anchor = event.value, 1 + len(event.value) // 64, event.anchor
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.YAMLError("unknown alias")
            (value, size), anchor = anchors[event.anchor], None
        elif isinstance(event, yaml.CollectionEndEvent):
            value, anchor, count_at_start = stack.pop()
            size, count = count - count_at_start + 1, count_at_start
            if isinstance(event, yaml.MappingEndEvent):
                if not all(isinstance(key, str) for key in value[::2]):
                    raise yaml.YAMLError("a key is not text")  # a template's {{placeholder}}
                value = dict(zip(value[::2], value[1::2], strict=True))
        else:
            continue
        count += size
        if count > MAX_VALUES:
            raise _OverLimitError(f"frontmatter holds over {MAX_VALUES:,} values, so it is not all read. Shorten it")
        if anchor:
            anchors[anchor] = (value, size)
        stack[-1][0].append(value)
    return stack[0][0][0] if stack[0][0] else ""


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
