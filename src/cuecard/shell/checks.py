"""Reading checks from frontmatter."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from cuecard.shell import code_patterns, commands, paths
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex
from cuecard.system.phrases import shortened

MAX_CHECKS = 64  # in one note
ON_LINES = ("added", "syntax")
KINDS = (*ON_LINES, "also_change", "then_run")

_KEYS = (*KINDS, "paths", "changed", "except")
_MEANT = {"regex": "added", "pattern": "added", "ast": "syntax", "run": "then_run", "command": "then_run"}
_MEANT |= {"files": "paths", "globs": "paths", "exclude": "except", "ignore": "except"}
_MENTIONED = regex(rf"\b(?:{'|'.join(KINDS)}) ?:")
_EXAMPLE = "as in - added: 'TODO'"
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Check:
    kind: str  # one of KINDS
    pattern: str  # what must not be added; or the file that must change too, or the command that must pass
    paths: tuple[str, ...] = ()  # the files that it is about, written as `paths` or `changed`
    exempt: tuple[str, ...] = ()

    @property
    def is_on_lines(self) -> bool:
        return self.kind in ON_LINES


def parse(value: object) -> tuple[list[Check], list[str]]:
    """The usable checks in a note's `checks` value, and a message with the fix for each fault."""
    entries = [each for item in _listed(value) for each in _listed(item)]  # a list within stands for a forgotten dash
    if not any(isinstance(each, dict) or _MENTIONED.search(str(each)) for each in entries):
        return [], []  # some other program's property
    checks: list[Check] = []
    faults: list[str] = []
    for number, entry in enumerate(entries, 1):
        found: list[str] = []
        checks += _checks_in(entry, found)
        faults += [f"check {number}: {fault}" for fault in dict.fromkeys(found)]
        if len(checks) > MAX_CHECKS or number > MAX_CHECKS:
            faults.append(f"check {number}: a note holds at most {MAX_CHECKS} checks; move the rest to another")
            break
    return checks[:MAX_CHECKS], faults


def _checks_in(entry: object, faults: list[str]) -> list[Check]:
    """One check for each pattern. A slip in where it holds turns it off, or it would raise false alarms."""
    if not isinstance(entry, dict) or not entry:
        faults.append(f"it needs added, syntax, also_change or then_run, {_EXAMPLE}")
        return []
    given: dict[str, list[str]] = {key: [] for key in _KEYS}
    for written, value in entry.items():
        key = re.sub(r"[ -]", "_", str(written).lower())
        if key not in given:
            faults.append(_unknown_key(key))
        elif not value or not all(isinstance(each, str) for each in _listed(value)):
            faults.append(f"{key} takes a pattern or a list of them; put each in single quotes, {_EXAMPLE}")
        else:
            given[key] += [each for text in _listed(value) for each in _patterns(key, str(text))][: MAX_CHECKS + 1]
    where, exempt = (*given["paths"], *given["changed"]), tuple(given["except"])
    for key in ("paths", "changed", "except"):
        faults += [_unusable(key, each, fault) for each in given[key] if (fault := paths.fault_in(each))]
    if not faults and not any(given[kind] for kind in KINDS):
        needed = "also_change or then_run" if given["changed"] else "added or syntax"
        faults.append(f"{next(iter(entry))} needs {needed} beside it, in the same list item")
    if faults:
        return []
    judged = [(kind, each, _fault_in(kind, each, where)) for kind in KINDS for each in given[kind]]
    faults += [_unusable(kind, each, fault) for kind, each, fault in judged if fault]
    return [Check(kind, each, where, exempt) for kind, each, fault in judged if not fault]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []


def _patterns(key: str, text: str) -> list[str]:
    """The patterns in a text, without curly quotes, which YAML takes for part of it. Commas divide only paths."""
    text = text.strip("\n") if key == "added" else text.strip()
    if key == "then_run":  # each may pass in a call of its own
        return [part.strip() for part in text.strip("“”‘’").split(" && ")]
    parts = [text] if key in KINDS else map(str.strip, re.split(r",(?![^{]*\})", text))
    return [re.sub(r"^[“„‘](.*)[”“’]$", r"\1", part) for part in parts]


def _fault_in(kind: str, pattern: str, where: Sequence[str]) -> str:
    if kind == "added":
        return code_patterns.fault_in_expression(pattern)
    if kind == "syntax":
        return code_patterns.fault_in_syntax(pattern, where)
    return commands.fault_in(pattern) if kind == "then_run" else paths.fault_in(pattern)


def _unusable(key: str, pattern: str, fault: str) -> str:
    return f'the {key} pattern "{shortened(pattern, _SHOWN_CHARACTERS)}" is unusable: {fault}'


def _unknown_key(key: str) -> str:
    meant = _MEANT.get(key) or next(iter(get_close_matches(key[:40], _KEYS)), "")
    fix = f"you may mean {meant}" if meant else f"use {', '.join(_KEYS)}, and say why in the note's text"
    return f'unknown key "{shortened(key, _SHOWN_CHARACTERS)}", so it is off; {fix}'
