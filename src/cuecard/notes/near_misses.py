"""Frontmatter keys that were probably meant as one of cuecard's, such as `path:`, and so do nothing.

Any key may be somebody's own property. So a similar name is not enough: the value must be of the kind that the real
key takes, and in a note that was written for another program it must leave no doubt.
"""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from cuecard.notes import obsidian, properties
from cuecard.notes.frontmatter import CUE_KEYS, GUARD_KEYS, Value, joined_guards, listed
from cuecard.notes.links import LIST_KEYS
from cuecard.notes.note import instant
from cuecard.shell import checks
from cuecard.shell.guards import YES
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex
from cuecard.system.project import RULES, Mount

_GLOB = regex(r"(?!\w+://|\*\*\w+\*\*$|\*\w+\*$)\S*\*\S*")
_FILE = regex(r"(?!\w+:|/|.*\.md$)[\w./@-]*(?:/|\.[a-z]\w{0,5}|(?:src|lib|app|tests?)/[\w/-]+)")
_COMMAND = regex(r"[a-z.][\w./-]*(?: .*)?")
_NAME = regex(r"[a-z][\w/-]*")
# Each key, with a test for an item of its value.
_TAKES: dict[str, Callable[[str], object]] = {
    "paths": lambda item: _GLOB.fullmatch(item) or _FILE.fullmatch(item),
    "commands": _COMMAND.fullmatch,
    "keywords": lambda item: "[[" not in item,
    "always": lambda item: item.lower() in YES,
    "agents": _NAME.fullmatch,
    "requires": lambda item: item.lower() not in (*YES, "false", "no"),
    "supersedes": bool,
    "stale_after": instant,
}
_SYNONYMS = dict.fromkeys(("file", "files", "glob", "filepattern", "filepatterns", "applyto", "appliesto"), "paths")
_SYNONYMS |= {"cmd": "commands", "cmds": "commands", "alwaysapply": "always"}
_READ = CUE_KEYS | _TAKES.keys() | LIST_KEYS.keys()
_MOST_KEYS = 100
_MANY_PROPERTIES = 3


@dataclass(frozen=True, slots=True)
class NearMiss:
    key: str
    meant: str

    def __str__(self) -> str:
        return f"`{self.key}` is not a key that cuecard reads, so it does nothing. You may mean `{self.meant}`"


def among(fields: dict[str, Value], mount: Mount) -> Iterator[NearMiss]:
    for key in [key for key in fields if key not in _READ][:_MOST_KEYS]:
        name = re.sub(r"[ _-]", "", key[:40])
        if not (meant := _SYNONYMS.get(name) or _similar(name)):
            continue
        if meant == "checks":
            is_meant = any(
                isinstance(each, dict) and each.keys() & checks.KINDS for each in joined_guards([fields[key]])
            )
        elif (items := listed(fields, key)) and all(map(_TAKES[meant], items)):
            is_pattern = meant in ("paths", "commands") and any("*" in item for item in items)
            is_meant = is_pattern or not ((meant == "paths" and name in _SYNONYMS) or _is_for_others(fields, mount))
        else:
            continue
        # Beside an empty `guards` it is a guard that lost its indent, which has a message of its own.
        if is_meant and not (key == "command" and any(fields.get(each) == "" for each in GUARD_KEYS)):
            yield NearMiss(key, meant)


def _similar(name: str) -> str:
    """The key that is a slip or two away. A word such as `required` or `checked` states a fact, and is no slip."""
    keys = [key for key in (*_TAKES, "checks") if key[0] == name[:1] and not name.endswith("ed")]
    return next(iter(get_close_matches(name, keys, cutoff=0.8)), "")


def _is_for_others(fields: dict[str, Value], mount: Mount) -> bool:
    """Whether the note seems written for a site or another tool. `keywords` says nothing, as sites use it too."""
    if not (CUE_KEYS - {"keywords"}).isdisjoint(fields):
        return False
    is_for_a_site = "date" in fields or any(map(properties.PRESENTATION.fullmatch, fields))
    has_many = properties.as_text(fields).count("\n") >= _MANY_PROPERTIES
    return is_for_a_site or has_many or mount.layout in RULES or obsidian.top_of(mount.root) is not None
