"""The cues, guards and checks in a note's frontmatter, and in rules that were written for other tools."""

from cuecard.notes.frontmatter import CHECK_KEYS, CUE_KEYS, GUARD_KEYS, Value, listed
from cuecard.shell import checks as checking
from cuecard.shell import commands, paths
from cuecard.shell import guards as guarding
from cuecard.shell.checks import Check
from cuecard.shell.guards import NO, YES, Guard
from cuecard.system.classes import dataclass
from cuecard.system.project import Layout

_ALWAYS = ("always", "alwaysapply")
PATHS = ("paths", "file_patterns", "globs", "applyto")
_KEYS = CUE_KEYS | {"agents"}


@dataclass(frozen=True, slots=True)
class Cues:
    always: bool
    paths: tuple[str, ...]
    commands: tuple[str, ...]
    keywords: tuple[str, ...]
    agents: tuple[str, ...]
    guards: tuple[Guard, ...]
    checks: tuple[Check, ...]


def cues_of(fields: dict[str, Value], layout: Layout = "") -> Cues | None:
    if layout != "claude-rules" and _KEYS.isdisjoint(fields):
        return None
    patterns = listed(fields, *PATHS)
    said_always = any(word.lower() in YES for word in listed(fields, *_ALWAYS))
    return Cues(
        always=said_always or (layout == "claude-rules" and not patterns),
        paths=tuple(pattern for pattern in patterns if not paths.fault_in(pattern)),
        commands=tuple(pattern for pattern in listed(fields, "commands") if not commands.fault_in(pattern)),
        keywords=listed(fields, "keywords"),
        agents=tuple(name.casefold() for name in listed(fields, "agents")),
        guards=tuple(guard for key in GUARD_KEYS if key in fields for guard in guarding.parse(fields[key])[0]),
        checks=tuple(check for key in CHECK_KEYS for check in checking.parse(fields.get(key))[0]),
    )


def faults_in(fields: dict[str, Value]) -> list[tuple[str, str]]:
    """Each key that will not do what it seems to, with why."""
    found = []
    for key in _ALWAYS:
        if any(word.lower() not in (*YES, *NO) for word in listed(fields, key)):
            found.append((key, f"`{key}` is neither true nor false, so it is off. Write {key}: true"))
    for key in PATHS:
        found += [(key, f"in `{key}`, {why}") for each in listed(fields, key) if (why := paths.fault_in(each))]
    found += [
        ("commands", f"in `commands`, {why}") for each in listed(fields, "commands") if (why := commands.fault_in(each))
    ]
    found += [(key, message) for key in GUARD_KEYS if key in fields for message in guarding.parse(fields[key])[1]]
    found += [(key, message) for key in CHECK_KEYS for message in checking.parse(fields.get(key))[1]]
    # A note may well have a property called `added`, but not beside an empty `checks`.
    strays = checking.KINDS if any(fields.get(key) == "" for key in CHECK_KEYS) else checking.KINDS[2:]
    if not any(map(fields.get, CHECK_KEYS)):
        message = "is outside `checks`, so it is off. Write checks: on a line, and each under it, as in - added: 'TODO'"
        found += [(key, f"`{key}` {message}") for key in strays if key in fields]
    # YAML reads a guard that lacks its `- ` or its indent as a key of the note.
    if any(key.rpartition(" ")[2] in ("command", "read", "write") for key in fields):
        message = 'has no guard under it. Indent each, as in - command: "git push --force*"'
        found += [(key, f"`{key}` {message}") for key in GUARD_KEYS if fields.get(key) == ""]
    if "pause" in fields:
        message = "`pause` is outside the guards, so they block every time. Indent it under the guard that it is for"
        found += [(key, message) for key in GUARD_KEYS if key in fields]
    return [(key, message.rstrip(".")) for key, message in found]
