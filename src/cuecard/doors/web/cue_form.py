"""A note's cues, guards and checks as a form's fields, and back.

Each part of the form carries what it `was`. A save applies only the difference, to the file as it is by then, so
whatever the user did not touch keeps its bytes, and someone else's change to the note stays.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from cuecard.edits import cues, keys
from cuecard.edits.draft import Draft
from cuecard.edits.source import Source
from cuecard.errors import CuecardError
from cuecard.notes.frontmatter import CHECK_KEYS, GUARD_KEYS, Value, flat, joined_guards, listed, split_list, unquote
from cuecard.shell.guards import YES
from cuecard.system.patterns import regex

# Each kind of cue, by the keys that it may be written under. The first is cuecard's own.
_ALWAYS = ("always", "alwaysapply")
_LISTS = (("paths", "file_patterns", "globs", "applyto"), ("commands",), ("keywords",), ("agents",))
_ROW_FIELD = regex(r"(guards?|checks?)\.(\w{1,20})\.(?:was|remove|at\.(.*))", re.DOTALL)
_PASTED = regex(r"""(?:[-•] +)?(?:\$ +)?(?:([`"'])([^`"']+)\1|(.+))""")
_MOST_LINES = 500  # changed in one field


@dataclass(slots=True)
class Part:
    """One key, or one guard or check under it. `texts` holds its fields as they are typed, one pattern a line."""

    key: str
    name: str  # what the names of its fields start with
    was: Value  # None for a new guard or check
    texts: dict[str, str] = field(default_factory=dict)
    is_removed: bool = False

    @property
    def was_json(self) -> str:
        return json.dumps(self.was)


@dataclass(slots=True)
class CueForm:
    cues: list[Part]
    rows: list[Part]  # the guards and checks

    @classmethod
    def of(cls, fields: dict[str, Value]) -> Self:
        form = cls([], [])
        for names in (_ALWAYS, *_LISTS):
            for key in [name for name in names if name in fields] or names[:1]:
                items = list(listed(fields, key))
                form.cues.append(Part(key, key, items, {key: _shown(key, items)}))
        for key in (*GUARD_KEYS, *CHECK_KEYS):
            for at, entry in enumerate(joined_guards([fields.get(key)])):
                texts = {name: _shown(name, value) for name, value in entry.items()} if isinstance(entry, dict) else {}
                form.rows.append(Part(key, f"{key}.{at}", entry, texts))
        return form

    @classmethod
    def sent(cls, form: Mapping[str, str]) -> Self:
        found = [
            Part(key, key, flat(_was(form, key) or []), {key: form[key].replace("\r\n", "\n")})
            for names in (_ALWAYS, *_LISTS)
            for key in names
            if key in form
        ]
        rows: dict[str, Part] = {}
        for match in filter(None, map(_ROW_FIELD.fullmatch, form)):
            if (name := f"{match[1]}.{match[2]}") not in rows:
                rows[name] = Part(match[1], name, _was(form, name), is_removed=bool(form.get(f"{name}.remove")))
            if match[3] is not None:
                rows[name].texts[match[3]] = form[match[0]].replace("\r\n", "\n")
        for part in (*found, *rows.values()):
            part.texts = {name: _unwrapped(name, text, part.was) for name, text in part.texts.items()}
        return cls(found, list(rows.values()))

    def applied(self, draft: Draft, before: Source) -> Source:
        """The note with what the user changed. A cue, guard or check that could not work is refused."""
        source = before
        for part in self.cues:
            source = _with_always(source, part) if part.key in _ALWAYS else _with_list(draft, source, part)
        # Those that go come last, since the last one takes its key and that key's comments with it.
        for row in sorted(self.rows, key=lambda row: not _entry(row)):
            source = _with_row(draft, source, row)
        cues.check_sound(draft, before, source)
        return source

    def as_saved(self) -> dict[str, str]:
        """The `was` fields as they are after a save, for a page that the browser goes back to."""
        saved = {part.name: _lines(part.key, part.texts[part.key]) for part in self.cues}
        return {
            f"{name}.was": json.dumps(was) for name, was in (saved | {r.name: _entry(r) for r in self.rows}).items()
        }


def _was(form: Mapping[str, str], name: str) -> Value:
    try:
        return json.loads(form.get(f"{name}.was") or "null", parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        raise CuecardError("Not saved: the form is damaged. Open it again.") from None


def _unwrapped(name: str, text: str, was: Value) -> str:
    """A field without the bullets, prompts and quotes round pasted patterns. In code they may be meant."""
    if name in ("added", "syntax"):
        return text
    known = _lines(name, _shown(name, (was.get(name) if isinstance(was, dict) else was) or ""))
    lines = ((line, _PASTED.fullmatch(line.strip())) for line in text.split("\n"))
    return "\n".join(found[2] or found[3] if found and line.strip() not in known else line for line, found in lines)


def _shown(name: str, value: Value) -> str:
    items = [value] if isinstance(value, str) else [each if isinstance(each, str) else str(each) for each in value]
    if name in ("pause", *_ALWAYS):
        return "true" if any(item.lower() in YES for item in items) else ""
    return "\n".join(re.sub(r"[\r\n]+", " ", item.strip("\n")) for item in items)


def _lines(name: str, text: str) -> list[str]:
    """The patterns in a field. In a regular expression, a space at either end counts."""
    return list(dict.fromkeys(line if name == "added" else line.strip() for line in text.split("\n") if line.strip()))


def _with_always(source: Source, part: Part) -> Source:
    if (is_on := bool(part.texts[part.key])) == bool(_shown(part.key, part.was)):
        return source
    if is_on or part.key != "always":  # another tool's key stays, as that tool may expect it
        return keys.set_text(source, part.key, (word := str(is_on).lower()), written=word)
    return keys.remove(source, part.key)


def _with_list(draft: Draft, source: Source, part: Part) -> Source:
    key, lines = part.key, _lines(part.key, part.texts[part.key])
    old = {_shown(key, item).strip(): item for item in part.was}
    new = [line for line in lines if line not in old]
    new = [item for line in new for item in ([line] if key == "commands" else split_list(line))]
    gone = [
        item for line, item in old.items() if line not in (*lines, *new) and item in listed(source.front.fields, key)
    ]
    if len(new) + len(gone) > _MOST_LINES:
        raise CuecardError(f"Not saved: over {_MOST_LINES} lines of `{key}` have changed. Use fewer, wider patterns.")
    new = [each for item in new if (each := unquote(draft.clean(item))) not in listed(source.front.fields, key)]
    if len(gone) == len(new) == 1:  # it was corrected, so it keeps its place and its comment
        return keys.rename_item(source, key, *gone, *new)
    source = keys.set_list(source, key, [*listed(source.front.fields, key), *new])
    kept = [item for item in listed(source.front.fields, key) if item not in gone]
    return keys.remove(source, key) if gone and not kept else keys.set_list(source, key, kept)


def _entry(row: Part) -> Value:
    """The guard or check that a row stands for now. None if it is removed or empty."""
    if row.is_removed or not isinstance(row.was, dict | None):
        return None if row.is_removed else row.was
    entry = dict(row.was or {})
    for name, value in _changes(row):
        entry[name] = value
        if not value:
            del entry[name]
    return entry or None


def _changes(row: Part) -> Iterator[tuple[str, Value]]:
    for name, text in row.texts.items():
        old, lines = (row.was or {}).get(name, ""), _lines(name, text)
        if set(lines) != set(before := _lines(name, _shown(name, old))):
            if len(lines) != len(before):  # lines that stay keep their order, and so their comments
                lines = [*(line for line in before if line in lines), *(line for line in lines if line not in before)]
            yield name, lines[0] if len(lines) == 1 and not isinstance(old, list) else lines


def _with_row(draft: Draft, source: Source, row: Part) -> Source:
    if (entry := _entry(row)) == row.was:
        return source
    names = GUARD_KEYS if row.key in GUARD_KEYS else CHECK_KEYS
    key = next((name for name in (row.key, *names) if name in source.front.fields), names[0])
    present = joined_guards([source.front.fields.get(key)])
    if row.was not in present:
        if entry is None or entry in present:
            return source
        if row.was is None:
            return keys.append_entry(source, key, {name: _masked(draft, value) for name, value in entry.items()})
        row.was = None
        raise CuecardError(
            f"Not saved: a {names[1]} that you changed has also been changed in the file. "
            "Save again to add yours beside what is there now."
        )
    at = present.index(row.was)
    if entry is None:
        return keys.remove_entry(source, key, at)
    for name, value in sorted(_changes(row), key=lambda change: not change[1]):
        source = keys.set_in_entry(source, key, at, name, _masked(draft, value))
    return source


def _masked(draft: Draft, value: Value) -> Value:
    return draft.clean(value) if isinstance(value, str) else list(map(draft.clean, value))
