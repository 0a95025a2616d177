"""Keep a vault that cuecard created a conforming OKF bundle: an index in each folder, and a dated log.

Both files are merged by git's union driver, which can double, revive or misorder lines, so each write tidies
them. Only lines of the listing's own shape are ever added or removed: what people wrote there stays.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Set
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cuecard.edits.source import Source, Splice
from cuecard.index.entry import Entry
from cuecard.notes.links import quoted
from cuecard.notes.listings import ATTRIBUTES, ATTRIBUTES_FILE, INDEX, LOG, ROOT_INDEX
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.system.project import Mount
from cuecard.system.transaction import Transaction

_ITEM = regex(r" *([*+-]) +\**\[((?:\\.|[^\]\\])*)\]\(([^()\s]+)\).*")
_OWN_SHAPE = regex(r"\* \[(?:\\.|[^\]\\])*\]\([^()\s]+\)(?: - .*)?\s*")
_WRAPPED = regex(r"(?:\n +\S.*)*")
_FOLDER_ITEM = re.compile(rb"^\* \[.*\]\(([^./()\s][^/()\s]*)/index\.md\)\r?$", re.MULTILINE)
_DAY = regex(r"^## (\d{4}-\d\d-\d\d)[^\S\n]*$", re.MULTILINE)
_LOGGED = regex(r"^\* \*\*\w+\*\*: .*\n?", re.MULTILINE)
_TITLED = regex(r"^\* \*\*\w+\*\*: (.+, )`([^`\n]+)`(?: from `[^`\n]+`)?$", re.MULTILINE)


class Label(NamedTuple):
    title: str
    description: str


def is_kept(files: Transaction, mount: Mount) -> bool:
    """Whether the vault is marked for listings. The mark is in it, so each clone has them and no other tool's vault."""
    return ATTRIBUTES.splitlines()[0] in (files.read(mount.root / ATTRIBUTES_FILE) or b"")


def adopt(files: Transaction, mount: Mount) -> None:
    attributes = files.read(path := mount.root / ATTRIBUTES_FILE) or b""
    if ATTRIBUTES.splitlines()[0] not in attributes and not path.is_symlink():
        files.write(path, attributes + (b"\n" if attributes[-1:] not in (b"", b"\n") else b"") + ATTRIBUTES)


def lists(files: Transaction, entry: Entry, index: Source, position: int) -> bool:
    """Whether the line at that position is the one that cuecard wrote for the note."""
    line = _line(posixpath.basename(entry.name), Label(entry.content.title, entry.content.description))
    return index.text.startswith(f"{line}\n", index.text.rfind("\n", 0, position) + 1) and is_kept(files, entry.mount)


def has_line(index: Source, name: str, label: Label) -> bool:
    return f"\n{_line(posixpath.basename(name), label)}\n" in f"\n{index.text}\n"


def heading(folder: str) -> bytes:
    return f"# {printable(posixpath.basename(folder))}\n".encode() if folder else ROOT_INDEX


def telling(index: Source, name: str) -> list[str]:
    """The lines of cuecard's shape that say more of a note than its file's name."""
    base = posixpath.basename(name)
    own = (match[0] for run in _runs(index) for target, match in run if target == base)
    return [line for line in own if _OWN_SHAPE.fullmatch(line) and line != _line(base, Label(printable(base), ""))]


def update_indexes(
    files: Transaction,
    mount: Mount,
    notes: Mapping[str, Label],
    earlier: Mapping[str, Label],
    hidden: Set[str] = frozenset(),
) -> None:
    """Update each folder's index. `notes` has every note by path; `earlier`, the labels that this write replaces.

    A `hidden` note is listed by its file's name alone.
    """
    listings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    outdated = {_line(posixpath.basename(name), label) for name, label in earlier.items()}
    for name, label in notes.items():
        folder, _, base = name.rpartition("/")
        listings[folder][base] = _line(base, Label(printable(base), "") if name in hidden else label)
    for folder in list(listings):
        while folder:
            folder, _, child = folder.rpartition("/")
            listings[folder][f"{child}/{INDEX}"] = _line(f"{child}/{INDEX}", Label(printable(child), ""))

    def update(folder: str) -> None:
        wanted = listings[folder]
        tidy = heading(folder) + "".join(f"\n{wanted[target]}" for target in sorted(wanted)).encode() + b"\n"
        children = {target.partition("/")[0] for target in wanted if "/" in target}
        if wanted and _holds(os.path.join(mount.root, folder, INDEX), tidy):
            for child in sorted(children):
                update(posixpath.join(folder, child))
            return
        path = mount.root / folder / INDEX
        linked = is_link(mount, path)
        data = b"" if linked else files.read(path) or b""
        listed = (unquote(os.fsdecode(child), errors="surrogateescape") for child in _FOLDER_ITEM.findall(data))
        # Folders that have lost their last note come first too, so that this one sees that they are gone.
        for child in sorted(children | {child for child in listed if re.fullmatch(r"[^./\0][^/\0]*", child)}):
            update(posixpath.join(folder, child))
        if not linked and (data or wanted or not folder):
            source = Source(path, data or heading(folder))
            if not folder and not source.front.end:
                source = source.spliced([Splice(0, 0, ROOT_INDEX.decode().partition("# ")[0])])
            told = (line for name in hidden if posixpath.dirname(name) == folder for line in telling(source, name))
            source = _listed(files, mount, source, wanted, {*outdated, *told})
            unused = folder and not wanted and source.text.strip() == heading(folder).decode().strip()
            files.write(path, None if unused else source.data)

    update("")


def _holds(path: str, data: bytes) -> bool:
    """Whether the file holds exactly `data`: the cheapest test of an index, and nearly every one passes it."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(len(data) + 1) == data
    except OSError:
        return False


def log(
    files: Transaction, mount: Mount, entries: list[str], erased: list[str], hidden: Set[str] = frozenset()
) -> None:
    """Add today's entries. Take out those that name an erased note, and the titles of `hidden` ones."""
    path = mount.root / LOG
    if is_link(mount, path):
        return
    source = in_order(Source(path, files.read(path) or b"# Log\n"))
    names, gone = [f"`{name}`" for name in erased], []
    for match in _LOGGED.finditer(source.text) if erased else ():
        if any(name in match[0] for name in names):
            gone.append(match)
            names += re.findall(r" from (`.*`)$", match[0])  # older entries have the name before a move
    source = source.spliced(Splice(*match.span(), "") for match in gone)
    today = date.today().isoformat()
    for entry in (_untitled(each, hidden) for each in entries):
        text = source.text
        at = next((day for day in _DAY.finditer(text) if day[1] <= today), None)
        if at is None:
            gap = "\n" * (2 - (len(text) - len(text.rstrip("\n"))))
            splice = Splice(len(text), len(text), f"{gap}## {today}\n\n* {entry}\n")
        elif at[1] < today:
            splice = Splice(at.start(), at.start(), f"## {today}\n\n* {entry}\n\n")
        elif entry.startswith("**Update**") and f"\n* {entry}\n" in text[at.end() : _day_end(text, at)]:
            continue  # once a day is enough
        else:
            blank = text.startswith("\n\n", at.end())
            splice = Splice(at.end() + blank, at.end() + blank, f"\n* {entry}")
        source = source.spliced([splice])
    files.write(path, without_titles(source, hidden).data)


def without_titles(log: Source, hidden: Set[str]) -> Source:
    titled = [match for match in (_TITLED.finditer(log.text) if hidden else ()) if match[2] in hidden]
    return log.spliced(Splice(*match.span(1), "") for match in titled) if titled else log


def _untitled(entry: str, hidden: Set[str]) -> str:
    match = _TITLED.fullmatch(f"* {entry}")
    return entry.replace(f": {match[1]}", ": ", 1) if match and match[2] in hidden else entry


def _day_end(text: str, day: re.Match[str]) -> int:
    return following.start() if (following := _DAY.search(text, day.end())) else len(text)


def _listed(files: Transaction, mount: Mount, source: Source, wanted: dict[str, str], outdated: set[str]) -> Source:
    def share(run: list[tuple[str, re.Match[str]]]) -> tuple[int, int]:
        ours = sum(match[0] == wanted.get(target) or match[0] in outdated for target, match in run)
        return ours, len({target for target, _ in run} & wanted.keys())

    def was_titled(target: str, title: str) -> bool:
        name = (source.path.parent / target).relative_to(mount.root).as_posix()
        return f"**: {title}, `{printable(name)}`".encode() in (files.read(mount.root / LOG) or b"")

    # The listing is the run of links that names most of the folder. Other runs are people's own.
    runs = _runs(source)
    main = max(runs, key=share, default=[])
    if not any(
        target in wanted or match[0] in outdated or _is_gone(files, source, target, match) for target, match in main
    ):
        main = []
    splices, kept = [], dict[str, re.Match[str]]()
    elsewhere = {target for run in runs if run is not main for target, _ in run}
    written, seen = {match[0] for _, match in main}, set[str]()
    for target, match in main:
        line = wanted.get(target)
        if line is None:
            drop = _is_gone(files, source, target, match)
        elif match[0] == line:
            drop = line in seen or any(other.startswith(f"{line} ") and other not in outdated for other in written)
        else:
            # A merge can bring an earlier line back. One with words of a person's own stays.
            is_ours = match[1] == "*" and (line.startswith(f"* [{match[2]}]") or was_titled(target, match[2]))
            reworded = match[0].startswith(f"{line} ") or not _OWN_SHAPE.fullmatch(match[0])
            revived = is_ours and line in written and not reworded
            drop = match[0] in outdated or match[0] in seen or revived
            if is_ours and not drop and (current := _ITEM.fullmatch(line)):
                splices.append(Splice(*match.span(2), current[2]))
        seen.add(match[0])
        if drop:
            splices.append(Splice(match.start(), min(match.end() + 1, len(source.text)), ""))
            # Its new line, after a new title or a new name, belongs here all the same.
            elsewhere -= {target, *(each for each in elsewhere if wanted.get(each, "").startswith(f"* [{match[2]}]"))}
        else:
            kept.setdefault(target, match)
    missing = sorted(wanted.keys() - kept.keys() - elsewhere)
    end = len(source.text)
    if missing and not main:
        gap = "\n" * max(2 - (end - len(source.text.rstrip("\n"))), 0)
        return source.spliced([Splice(end, end, gap + "".join(f"{wanted[target]}\n" for target in missing))])
    last = _WRAPPED.match(source.text, main[-1][1].end()) if main else None
    main_end = last.end() if last else end
    unterminated = bool(main) and main_end == end and main[-1][1] in kept.values()
    for target in missing:
        later = next((match.start() for other, match in kept.items() if other > target), None)
        at = min(main_end + 1, end) if later is None else later
        line = f"\n{wanted[target]}" if unterminated and later is None else f"{wanted[target]}\n"
        splices.append(Splice(at, at, line))
    return source.spliced(splices)


def _runs(source: Source) -> list[list[tuple[str, re.Match[str]]]]:
    """Each stretch of link items between headings, with their targets."""
    runs: list[list[tuple[str, re.Match[str]]]] = [[]]
    at, fenced = source.front.end, False
    for line in source.body.split("\n"):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (match := _ITEM.fullmatch(source.text, at, at + len(line))):
            target = unquote(match[3], errors="surrogateescape").removeprefix("./")
            runs[-1].append((target + (INDEX if target.endswith("/") else ""), match))
        elif line.startswith("#"):
            runs.append([])
        at += len(line) + 1
    return [run for run in runs if run]


def _is_gone(files: Transaction, source: Source, target: str, match: re.Match[str]) -> bool:
    """Whether a line that cuecard could have written names a file that no longer exists."""
    ours = _OWN_SHAPE.fullmatch(match[0]) and re.fullmatch(rf"(?!\.\./)[^/:#]+(?:\.md|/{INDEX})", target)
    return bool(ours) and not files.exists(source.path.parent / target)


def in_order(source: Source) -> Source:
    """The log with its newest day first, and each day once."""
    days = list(_DAY.finditer(source.text))
    names = [day[1] for day in days]
    if names == sorted(set(names), reverse=True):
        return source
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for day, following in zip(days, (*days[1:], None), strict=True):
        texts[day[1]].append(source.text[day.end() : following.start() if following else None].strip("\n"))
    sections = (f"## {name}\n\n" + "\n".join(filter(None, texts[name])) for name in sorted(texts, reverse=True))
    return source.spliced([Splice(days[0].start(), len(source.text), "\n\n".join(sections) + "\n")])


@lru_cache(maxsize=1 << 14)
def _line(target: str, label: Label) -> str:
    description = f" - {plain(label.description)}" if label.description else ""
    return f"* [{plain(label.title)}]({quoted(target)}){description}"


def plain(text: str) -> str:
    """Users' text on one line, escaped so that it cannot become a link or HTML."""
    return re.sub(r"([\\\[\]<])", r"\\\1", " ".join(text.split()))


def is_link(mount: Mount, path: Path) -> bool:
    return os.path.realpath(path) != os.path.join(os.path.realpath(mount.root), path.relative_to(mount.root))
