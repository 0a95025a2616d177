"""Reading guards from frontmatter, and checking an action against them."""

import os
import re
from collections.abc import Iterable, Set
from pathlib import Path

from cuecard.shell import commands, paths
from cuecard.shell.action import Action
from cuecard.shell.disk import FOLDER, Disk, UncheckedError, locate_text
from cuecard.shell.globs import MAX_LENGTH, expand_braces, is_wild, names_match
from cuecard.shell.paths import PathPattern
from cuecard.shell.selections import Selection, contents
from cuecard.shell.syntax import TOO_DEEP
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex
from cuecard.system.phrases import path_from

MAX_PATTERNS = 2048  # in one note, counting each spelling of braces
_KINDS = ("command", "read", "write")
_KEYS = {key + plural: key for key in (*_KINDS, "except", "pause") for plural in ("", "s")} | {"exceptions": "except"}
_MEANT = {"cmd": "command", "run": "command", "bash": "command", "shell": "command", "edit": "write", "path": "write"}
_MEANT |= {"paths": "write", "file": "write", "allow": "except", "unless": "except", "exclude": "except"}
YES, NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_MISPLACED_YAML = regex(r"- |[\[\"']|\{? *\w+:(?:\s|$)")
_ANY_FOLDERS = f"{os.sep}**{os.sep}"
_EXAMPLE = 'as in - command: "git push --force*"'


@dataclass(frozen=True, slots=True)
class Guard:
    kind: str  # command, read or write
    patterns: tuple[str, ...]
    exempt: tuple[str, ...] = ()
    unread: bool = False  # stands for a note's guards of this kind that lie past the limit
    pause: bool = False  # the call is refused only until the model has the note


@dataclass(frozen=True, slots=True)
class Reach:
    """Where one pattern of a guard or a check holds. No agents or no paths means all."""

    agents: Set[str]
    exempt: Set[object]
    pause: bool = False
    paths: Set[str] = frozenset()

    def includes(self, other: "Reach") -> bool:
        limits = ((self.agents, other.agents), (self.paths, other.paths))
        is_as_wide = all(not own or (theirs and theirs <= own) for own, theirs in limits)
        return is_as_wide and self.pause <= other.pause and self.exempt <= other.exempt


def parse(value: object) -> tuple[list[Guard], list[str]]:
    """The usable guards in a note's `guards` value, and a message with the fix for each fault."""
    guards: list[Guard] = []
    faults: list[str] = []
    room = MAX_PATTERNS
    entries = _entries(value)
    for number, entry in enumerate(entries, 1):
        found: list[str] = []
        usable = _guards_in(entry, found)
        faults += [f"guard {number}: {fault}" for fault in dict.fromkeys(found)]
        room -= len(found) + sum(len(expand_braces(p) or ()) for each in usable for p in (*each.patterns, *each.exempt))
        if room < 0:
            faults.append(f"guard {number}: a note holds at most {MAX_PATTERNS} patterns; move the rest to another")
            rest = (each for each in entries[number - 1 :] if isinstance(each, dict))
            keys = {(_KEYS.get(str(key).lower()), _pauses(each, [])) for each in rest for key in each}
            unread = (Guard(kind, (), unread=True, pause=pause) for kind in _KINDS for pause in (False, True))
            return guards + [each for each in unread if (each.kind, each.pause) in keys], faults
        guards += usable
    return guards, faults


def violation(guards: Iterable[Guard], action: Action, root: Path) -> str:
    """A phrase that says how the action breaks a guard, or else why it could not be checked; "" if it passes."""
    unchecked = ""
    for guard in guards:
        try:
            if phrase := _violation(guard, action, root):
                return phrase
            unchecked = unchecked or _why_cut_short(action, root)
        except UncheckedError as error:
            unchecked = unchecked or str(error)
        except RecursionError:
            unchecked = unchecked or TOO_DEEP
    return unchecked and f"the call could not be checked against its guards, because {unchecked}"


def covers(kind: str, wide: str, narrow: str, root: Path) -> bool:
    """Whether one pattern matches all that another does, going by the shortest and by a long filling of its stars."""
    if is_wild(re.sub(r"[*{}]", "", narrow)):
        return False
    if kind != "command":
        return all(paths.matches_as_written(wide, each, root) for each in paths.examples(narrow, root))
    from cuecard.shell import walk  # reading a note's guards does not need it

    lines = (each.replace("*", filling) for each in expand_braces(narrow) or () for filling in ("", "§§§§ §§§§"))
    return all(any(commands.matching(wide, walk.of_command(line, root).commands)) for line in lines)


def _violation(guard: Guard, action: Action, root: Path) -> str:
    aside = (_violation(guard, each, root) for each in action.aside)
    phrase = _own_violation(guard, action, root) or next(filter(None, aside), "")
    return _placed(phrase, action, root)


def _why_cut_short(action: Action, root: Path) -> str:
    parts = (action, *(each for each in action.aside if each.script))
    return next((_placed(each.cut_short, each, root) for each in parts if each.cut_short), "")


def _placed(phrase: str, action: Action, root: Path) -> str:
    if phrase and action.script:
        return f"in the script `{_shown(action.script, root)}`, which is not committed, {phrase}"
    return phrase


def _own_violation(guard: Guard, action: Action, root: Path) -> str:
    if guard.kind == "command":
        for pattern in guard.patterns:
            given = commands.filled_in(pattern, action.commands, guard.exempt)
            for command in commands.matching(pattern, given, guard.exempt):
                # The agent may not have seen a script's words, nor be allowed to.
                which = "a command" if action.script else f"the command `{_short(str(command))}`"
                return f"{which} matches `{pattern}`"
        touches = bool(action.commands)
    else:
        if guard.kind not in action.listed:
            action.listed[guard.kind] = _selections(guard.kind, action, root)
        touches = bool(selections := action.listed[guard.kind])
        if touches and (phrase := _path_violation(guard, selections, root)):
            return phrase
    if guard.unread and touches:
        raise UncheckedError(f"the note has more than {MAX_PATTERNS} patterns; move some of them to another note")
    return ""


def _selections(kind: str, action: Action, root: Path) -> list[Selection]:
    """Selections of all that the action reads or writes. The paths that it names come first."""
    disk = Disk()
    named = [locate_text(str(path), str(root)) for path in (action.reads if kind == "read" else action.writes)]
    spelt = [spelling for path in named if "\0" not in path for spelling in disk.spellings(path)]
    found = [Selection(kind, lambda _: spelt, scoped=False)] if spelt else []
    for path in named:
        # Removing a link to a folder leaves the folder alone.
        if kind == "write" and disk.kind(path) == FOLDER:
            found.append(Selection(kind, contents(path, disk), folder=path))
        elif kind == "read" and _ANY_FOLDERS in path:
            found.append(_fitting(path, disk))
    return found + [selection for selection in action.selections if selection.kind == kind]


def _fitting(pattern: str, disk: Disk) -> Selection:
    folder, _, glob = pattern.partition(_ANY_FOLDERS)

    def fits(path: str) -> bool:
        return names_match(["**", *glob.split(os.sep)], path.split(os.sep)) and disk.kind(path) != FOLDER

    return Selection("read", contents(folder or os.sep, disk), confirm=fits)


def _path_violation(guard: Guard, selections: list[Selection], root: Path) -> str:
    exempt = [PathPattern(pattern, root, follow_last=False) for pattern in guard.exempt]
    for text in guard.patterns:
        pattern = PathPattern(text, root)
        scope = pattern.scope
        for selection in selections:
            members = pattern.among(selection.joined(scope))
            guarded = (path for path in members if not any(each.matches(path) for each in exempt))
            for path in filter(selection.confirm, selection.narrow(guarded)):
                return _phrase(selection, _shown(path, root), text, root)
    return ""


def _phrase(selection: Selection, path: str, pattern: str, root: Path) -> str:
    if selection.folder:
        return f"the folder `{_shown(selection.folder, root)}` holds `{path}`, which matches `{pattern}`"
    if selection.doubt:
        return f"it could replace `{path}`, which matches `{pattern}`, because {selection.doubt}"
    if selection.shown_by:
        return (
            f"{selection.shown_by} would show lines of `{path}`, which matches `{pattern}`; exclude that file from it"
        )
    return f"{'reading' if selection.kind == 'read' else 'writing'} `{path}` matches `{pattern}`"


def _shown(path: str, root: Path) -> str:
    return _short(path_from(root, Path(path)))


def _short(text: str) -> str:
    return text if len(text) <= 200 else text[:199] + "…"


def _entries(value: object) -> list[object]:
    """One item for each guard. Each line of a bare string is a pattern, unless it was meant as YAML."""
    entries: list[object] = []
    for item in value if isinstance(value, list) else [] if value in (None, "") else [value]:
        if isinstance(item, str):
            lines = map(str.strip, item.strip().split("\n"))
            entries += [line if _MISPLACED_YAML.match(line) else {_kind_of(line): line} for line in lines]
        else:  # a list stands for the items between which a dash was forgotten
            entries += item if isinstance(item, list) and item else [item]
    return entries


def _kind_of(text: str) -> str:
    """The kind of guard that a bare string is: `command`, or `write` if it can only be a path."""
    return "write" if " " not in text and re.search(r"\*\*|^\*?\.\w|/\*|/$", text) else "command"


def _uncurled(text: str) -> str:
    """Strip enclosing curly quotes, which YAML takes for part of the text."""
    return re.sub(r"^[“„‘](.*)[”“’]$", r"\1", text.strip())


def _guards_in(entry: object, faults: list[str]) -> list[Guard]:
    if not isinstance(entry, dict) or not entry:
        faults.append(f"it needs command, read or write, {_EXAMPLE}")
        return []
    given: dict[str, list[object]] = {}
    for written, value in entry.items():
        if (key := _KEYS.get(str(written).lower())) == "pause":
            given[key] = []
        elif key:
            given.setdefault(key, []).extend(
                (value or [""]) if isinstance(value, list) else _parts(value, entry, faults)
            )
        else:
            faults.append(_unknown_key(str(written)))
    if given.keys().isdisjoint(_KINDS) and not faults:
        faults.append(f"{next(iter(given))} needs a command, read or write beside it, in the same list item")
    guards, pause = [], _pauses(entry, faults)
    for kind in _KINDS:
        if kind in given and (patterns := _usable(kind, kind, given[kind], faults)):
            guards.append(Guard(kind, patterns, _usable(kind, "except", given.get("except", []), faults), pause=pause))
    return guards


def _pauses(entry: dict[str, object], faults: list[str]) -> bool:
    said = next((str(value).lower() for key, value in entry.items() if _KEYS.get(str(key).lower()) == "pause"), "no")
    if said not in (*YES, *NO):
        faults.append("pause is neither true nor false, so the guard blocks every time. Write pause: true")
    return said in YES


def _parts(value: object, entry: dict[str, object], faults: list[str]) -> list[object]:
    """The patterns in a value: `a, b` without brackets counts both as one pattern and as a list of them."""
    if not isinstance(value, str) or len(value) > MAX_LENGTH * 8 or "," not in value:
        return [value]
    is_command = any(_KEYS.get(key.lower()) == "command" for key in entry)
    first, *rest = re.split(r",\s+(?![^{]*\})" if is_command else r",(?![^{]*\})", _uncurled(value))
    # A comma inside a command's argument leaves a part that is no program, and that could block far more.
    if is_command and not all(re.match(r"[\w./-]+(?:\s|$)", part) for part in rest):
        faults.append(f'"{_short(value)}" counts as one pattern. Put it in brackets, or list several as ["a", "b"]')
        return [value]
    return [value, *filter(None, map(str.strip, (first, *rest)))] if rest else [value]


def _usable(kind: str, key: str, values: list[object], faults: list[str]) -> tuple[str, ...]:
    usable = []
    for value in values[: MAX_PATTERNS + 1]:
        if not isinstance(value, str | None):
            faults.append(f"{key} takes a pattern or a list of them; put each in quotes, {_EXAMPLE}")
        elif fault := (commands.fault_in if kind == "command" else paths.fault_in)(text := _uncurled(value or "")):
            faults.append(f'the {key} pattern "{_short(text)}" is unusable: {fault}')
        else:
            usable.append(text)
    return tuple(usable)


def _unknown_key(key: str) -> str:
    from difflib import get_close_matches  # only a faulty note needs it

    meant = _MEANT.get(key.lower()) or next(iter(get_close_matches(key.lower()[:40], [*_KINDS, "except", "pause"])), "")
    fix = f"you may mean {meant}" if meant else "use command, read, write, except or pause"
    return f'unknown key "{_short(key)}"; {fix}'
