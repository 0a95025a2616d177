"""The files, symbols and scripts that a note names, and which of them have gone since it was written."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from cuecard.index.drift import disk, scripts, sources
from cuecard.index.drift.history import WORD, Gone, History
from cuecard.index.drift.repository import Repository
from cuecard.index.entry import Entry
from cuecard.notes.cue_keys import cues_of
from cuecard.notes.note import Content
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_FENCE = regex(r"[ \t>]*(?:[-*] +)?(`{3,}|~{3,})([^`]*)$")
_SPAN = regex(r"`+([^`]+)`+")
_URL = regex(r"\b[a-z][a-z+]{1,12}://[^\s)>`]*")
_LETTER = r"\w\u00c0-\u052f"  # not the scripts that set no space between a name and the next word
_PATH = regex(rf"[{_LETTER}@~$%.+/\\-]+", re.ASCII)
_WHOLE_PATH = regex(r"[^\s`]+(?: [^\s`]+){0,3}\.\w{1,8}")
_SYMBOL = regex(r"(?<![\w/\\-])[A-Za-z_]\w{2,}(?![\w/\\-]|\.(?:py|[jt]sx?|go|rs|rb|sh|md|json|ya?ml)\b)", re.ASCII)
_MADE_OF_PARTS = regex(r"[A-Za-z\d]_[A-Za-z\d]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|^_")
_NO_PROSE = regex(r"_|^[a-z]{2,}[A-Z]|^(?:[A-Z][a-z\d]+){2,}$")
_REFERENCE = regex(r"@?(?:\w+(?:\.|::|#))*\w+(?:\(.*\))?")
_LONGEST_LINE = 4000

# A note may be written on a branch that has yet to get the change, or from what was true a few days before.
_GRACE_SECONDS = 14 * 86_400
_ABOUT_THE_PAST = regex(
    r"\b(?:removed|deleted|renamed|moved|replace[ds]|dropped|retired|gone|formerly|former|previously|no longer|used to"
    r"|lived|deprecated|obsolete|superseded|(?:the|an|our) (?:old|legacy)|was (?:called|named|in)|(?:extracted|split"
    r"|migrated) (?:from|into)|re-?(?:create|add|introduce)|bring back|got rid)\b|~~",
    re.IGNORECASE,
)
_CHRONICLE = regex(r"(?:^|/)(?:change-?log|changes|history|release-?notes)\.\w+$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Mention:
    kind: str  # path, symbol or script
    name: str
    line: int  # 0 in the frontmatter
    text: str  # the line's


def in_note(content: Content) -> Iterator[Mention]:
    for pattern in cues.paths if (cues := cues_of(content.fields)) else ():
        fixed = re.sub(r"[^/]*[*?\[{].*", "", pattern)  # a cue for a folder that has moved never fires again
        yield from (Mention("path", name, 0, pattern) for name in _paths(fixed, []))
    yield from _in_line(content.description, 0, fenced=False)
    fence = ""
    for number, line in enumerate(content.body.split("\n"), content.body_line):
        if (mark := _FENCE.match(line)) and (not fence or (mark[1].startswith(fence) and not mark[2].strip())):
            fence = "" if fence else mark[1]
        elif line:
            yield from _in_line(line[:_LONGEST_LINE], number, fenced=bool(fence))


def _in_line(line: str, number: int, *, fenced: bool) -> Iterator[Mention]:
    text = _URL.sub(" ", line)
    code = [text] if fenced else _SPAN.findall(text)
    for kind, names in (
        ("path", _paths(text, code)),
        ("script", scripts.called(text, code)),
        ("symbol", _symbols(text, code, fenced)),
    ):
        yield from (Mention(kind, name, number, line) for name in names)


def _paths(text: str, code: list[str]) -> Iterator[str]:
    whole = [span for span in code if _WHOLE_PATH.fullmatch(span)]  # which may hold spaces, brackets or any script
    for token in (*whole, *_PATH.findall(text)):
        name = unquote(token).replace("\\_", "_").replace("\\", "/").rstrip(".").lstrip("@")
        if name.strip("./") and name[0] not in "~$" and ("/" in name or "." in name or name in code):
            yield name


def _symbols(text: str, code: list[str], fenced: bool) -> Iterator[str]:
    """The words in a line that may name a symbol. A plain word counts only if it fills a code span, or is called."""
    for name in _SYMBOL.findall(text):
        spans = [span for span in code if name in span]
        if (
            (
                spans
                and not fenced
                and any(_REFERENCE.fullmatch(span) and name in span.partition("(")[0] for span in spans)
            )
            or (_MADE_OF_PARTS if spans else _NO_PROSE).search(name)
            or (not fenced and f"{name}()" in text)
        ):
            yield name


@dataclass(frozen=True, slots=True)
class Outdated:
    mention: Mention
    gone: Gone


def candidates(entry: Entry, history: History, top: Path, root: Path) -> list[Outdated]:
    """The note's mentions of gone things, unconfirmed. They can be kept while the note and history stay the same."""
    content = entry.content
    words = {*WORD.findall(f"{content.body} {content.fields}"), *([""] if not content.body.isascii() else [])}
    if words.isdisjoint(history.words) or _CHRONICLE.search(entry.name):
        return []
    places = (Path(entry.path).parent, root, top, entry.mount.root)
    bases = list(dict.fromkeys(place.relative_to(top).as_posix() for place in places if place.is_relative_to(top)))
    found: dict[tuple[str, str], Outdated] = {}
    for mention in sorted(in_note(content), key=lambda mention: not mention.line):
        gone = _meant(mention, history, bases)
        if gone and (gone.kind, gone.name) not in found and _is_news(entry, history, top, mention, gone):
            found[gone.kind, gone.name] = Outdated(mention, gone)
    return list(found.values())


def confirmed(found: list[Outdated], history: History, repository: Repository) -> Iterator[Outdated]:
    for each in found:
        kind, name = each.gone.kind, each.gone.name
        if kind == "symbol":
            if repository.lacks(history, name):
                yield replace(each, gone=replace(each.gone, successor=_symbol_now(each.gone, history, repository)))
        elif kind == "script":
            yield replace(each, gone=replace(each.gone, successor=_script_now(each.gone, history)))
        elif not os.path.lexists(repository.top / name) and repository.would_track(history, name):
            yield each


def _meant(mention: Mention, history: History, bases: list[str]) -> Gone | None:
    name = mention.name
    if mention.kind != "path":
        return (history.symbols if mention.kind == "symbol" else history.scripts).get(name)
    if name.isidentifier() and not name.endswith("file"):  # `Dockerfile` is a file, but `docs` may be anything
        return None
    paths = [posixpath.normpath(posixpath.join(base, name.lstrip("/"))) for base in bases]
    ending = name.removeprefix("./").rstrip("/")
    if any(map(history.tree.has, paths)) or ("/" not in name and history.tree.has_ending(name)):
        return None
    gone = next((history.paths[path] for path in paths if path in history.paths), None) or history.ending_in(ending)
    if gone is None and re.fullmatch(r"\w+(?:\.\w+)+", name):  # a Python module
        module = name.replace(".", "/")
        return (
            None if history.tree.has_ending(module) else history.ending_in(f"{module}.py") or history.ending_in(module)
        )
    return gone


def _is_news(entry: Entry, history: History, top: Path, mention: Mention, gone: Gone) -> bool:
    """Whether the note is older than the change, within a grace period, and does not tell of the change itself."""
    path = Path(entry.path)
    own = path.relative_to(top).as_posix() if path.is_relative_to(top) else ""
    blob, first, last = history.tree.blobs.get(own), history.born.get(own), history.changed.get(own)
    committed = [first.time if first else 0] if blob else []
    born = min([disk.saved(path), *committed, *sources.written(entry.content.fields)])
    if gone.commit.time < born - _GRACE_SECONDS:
        return False
    may_know = blob not in disk.digests(path) or (last and history.age[last.id] <= history.age[gone.commit.id])
    rest = mention.text.replace(mention.name.rpartition(" ")[2], " ")
    names_both = gone.successor and re.search(rf"(?<![\w/-]){re.escape(gone.successor)}(?![\w-])", mention.text)
    return not (may_know and (names_both or _ABOUT_THE_PAST.search(rest)))


def _symbol_now(gone: Gone, history: History, repository: Repository) -> str:
    name, passed = gone.successor, {gone.name}
    while name in history.symbols and name not in passed and repository.lacks(history, name):
        passed.add(name)
        name = history.symbols[name].successor
    return "" if name in passed else name


def _script_now(gone: Gone, history: History) -> str:
    family, name, passed = gone.name.partition(" ")[0], gone.successor, set()
    while (later := history.scripts.get(f"{family} {name}")) and name not in passed:
        passed.add(name)
        name = later.successor
    return "" if name in passed else name
