"""Tell the passages that a context already has from another file: one that its host loads, or one that was delivered.

Texts are compared sentence by sentence, whatever their wrapping, bullets and emphasis. The same words under another
heading may be another rule, so they count only where the two files are mostly the same.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property

from cuecard.delivery.ledger import AlreadyDelivered
from cuecard.delivery.queries import Recipient
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.view import View
from cuecard.index import passages
from cuecard.index.entry import Entry
from cuecard.index.passages import LABEL, Passage
from cuecard.notes import markdown
from cuecard.notes.note import plain_text
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex
from cuecard.system.phrases import path_from
from cuecard.system.text_cache import text_cache

IMPORTS = regex(r"\s*(?:(?:[-*+] +)?@\S+(?:\s+|\Z))+")  # and nothing else

_BREAK = regex(r"(?<=[.!?])[*_]*\s+|\n\s*\n|(?:^|\n)[ \t>]*(?:[-*+]|\d{1,3}[.)])[ \t]+|\n(?=\s*(?:\||```))")
_BETWEEN_ITEMS = regex(r"(?<=[^:\n])(?:\n+(?=(?:[-*+]|\d{1,3}[.)]) )|\n{2,}(?=\S))")
_FENCE = regex("```|~~~")
_MARKER = r"[ \t]*(?:[-*+]|\d{1,3}[.)])[ \t]+"
_ITEM = regex(rf"^(?={_MARKER})", re.MULTILINE)
_OPENING = regex(rf"{_MARKER}(.*(?:\n(?!{_MARKER}|[ \t]*(?:$|```)).*)*)", re.MULTILINE)  # an item's own words
_EMPHASIS = str.maketrans("", "", "*`")
_UNDERSCORES = regex(r"(`[^`]*`)|(?<![^\s(*])_{1,2}(?=\S)|(?<=\S)_{1,2}(?![^\s).,:;!?*])")  # outside code
# Each editor's copy of a rule names the other rules by its own folder and suffix.
_RULE_SUFFIX = r"\.(?:mdc|instructions\.md)\b"
_RULE_LINK = regex(rf"(?<=\])\([^()\s]{{0,300}}{_RULE_SUFFIX}\)|{_RULE_SUFFIX}|(?<=\]\()mdc:")
_MOST_PASSAGES = 3000  # of a file that is compared

_Sentence = tuple[int, int]  # its hash with what introduces it, and that with its heading too
_Sentences = dict[Passage, frozenset[_Sentence]]


@dataclass(frozen=True, slots=True)
class _Source:
    """What a context has of one file."""

    every: Set[int]  # the sentences of the whole file
    held: Set[int]  # both hashes of those that the context has
    reason: Reason


class Copies:
    def __init__(self, view: View, to: Recipient, given: AlreadyDelivered) -> None:
        self._view, self._to, self._given = view, to, given
        self._chosen: dict[Entry, Sequence[Passage]] = {}

    def add(self, entry: Entry, chosen: Sequence[Passage]) -> None:
        """Count these passages as held from now on."""
        self._chosen[entry] = chosen

    def without(self, entry: Entry, offered: Sequence[Passage]) -> tuple[Sequence[Passage], Reason]:
        """The passages less the items that are held, and where the first of those is from. Empty if none is held."""
        if not (sources := [*self._loaded, *self._delivered(entry)]):
            return offered, Reason()
        own = _sentences(entry.content.body, entry.analysis.passages)
        every = _bare(own)
        sides = [(each, 0 if 2 * len(every & each.every) > min(len(every), len(each.every)) else 1) for each in sources]

        def holder(item: Passage) -> _Source | None:
            found = [next((each for each, side in sides if one[side] in each.held), None) for one in own.get(item, ())]
            return found[0] if found and all(found) else None

        kept, reason = list[Passage](), Reason()
        for passage in offered:
            holders = {item: holder(item) for item in _items(entry.content.body, passage)}
            first = next(filter(None, holders.values()), None)
            kept += [item for item, source in holders.items() if source is None] if first else [passage]
            reason = reason or (first.reason if first else Reason())
        says_more = any(own.get(item) for each in kept for item in _items(entry.content.body, each))
        return kept if says_more or not reason else (), reason

    @cached_property
    def _loaded(self) -> list[_Source]:
        root, sources = self._view.project.root, []
        for file in self._to.host_files:
            if file.sent:
                shown = path_from(root, file.path, outside=file.path.name)
                sources.append(
                    _Source(*_of_text(file.sent), Why.HOST_HAS_TEXT(host=self._to.audience.host, file=shown))
                )
        return sources

    def _delivered(self, entry: Entry) -> Iterator[_Source]:
        """What the context has of other files. Two of the user's own notes are never taken for copies in part."""
        view = self._view
        indexes = view.index, view.instructions  # no skill keeps a rule away
        earlier = (index.by_revision.get(revision) for revision in self._given.spans for index in indexes)
        for other in dict.fromkeys((*self._chosen, *filter(None, earlier))):
            if other.revision != entry.revision and (other.mount.is_for_hosts or entry.mount.is_for_hosts):
                own, chosen = _sentences(other.content.body, other.analysis.passages), self._chosen.get(other, ())
                spans = [*self._given.spans.get(other.revision, ()), *((each.start, each.end) for each in chosen)]
                held = [item for item in own if any(start <= item.start and item.end <= end for start, end in spans)]
                reason = Why.COPY(note=view.holder(other).names.id_of(other))
                yield _Source(_bare(own), _both(own[each] for each in held), reason)


@text_cache(len)
def _of_text(text: str) -> tuple[set[int], set[int]]:
    body = plain_text(text.encode(errors="replace"))
    own = _cut_up(body, tuple(passages.cut(body, markdown.outline(body).blocks)))
    return _bare(own), _both(own.values())


def _cut_up(body: str, cut: tuple[Passage, ...]) -> _Sentences:
    found: _Sentences = {}
    for passage in (item for each in cut[:_MOST_PASSAGES] for item in _items(body, each)):
        text = body[passage.start : passage.end]
        if passage != LABEL and not (passages.is_heading(text) or IMPORTS.fullmatch(text)):
            heading = _plain(" ".join(passage.headings[-1:]))
            found[passage] = frozenset((hash(each), hash((heading, *each))) for each in _said(body, passage))
    return found


def _said(body: str, passage: Passage) -> Iterator[tuple[str, str]]:
    """Each sentence after what introduces it, which is the same whether or not its list was long enough to be cut."""
    above = [(-1, "")]  # each with its indent
    for start, end in passage.leads[-1:]:
        opening = _OPENING.match(body, start, start + passages.MAX_CHARACTERS)
        above = [(-1, _plain(opening[1] if opening else body[start:end]))]
    for text in _ITEM.split(body[passage.start : passage.end]):
        indent = len(text) - len(text.lstrip(" \t"))
        above = [each for each in above if each[0] < indent]
        yield from ((above[-1][1], each) for each in map(_plain, _BREAK.split(text)) if each)
        if opening := _OPENING.match(text):
            above.append((indent, _plain(opening[1])))


_sentences = text_cache(len)(_cut_up)


def _items(body: str, passage: Passage) -> list[Passage]:
    """The short paragraphs and list items that were joined into one passage."""
    if any(_FENCE.search(body, *span) for span in ((passage.start, passage.end), *passage.leads)):
        return [passage]
    gaps = [each.span() for each in _BETWEEN_ITEMS.finditer(body, passage.start, passage.end)]
    starts, ends = [passage.start, *(end for _, end in gaps)], [*(start for start, _ in gaps), passage.end]
    return [replace(passage, start=start, end=end) for start, end in zip(starts, ends, strict=True)]


def _plain(text: str) -> str:
    text = _RULE_LINK.sub("", _UNDERSCORES.sub(r"\1", text))
    return " ".join(text.translate(_EMPHASIS).casefold().split()).rstrip(".:")


def _bare(own: _Sentences) -> set[int]:
    return {bare for sentences in own.values() for bare, _ in sentences}


def _both(groups: Iterable[Set[_Sentence]]) -> set[int]:
    return {each for sentences in groups for sentence in sentences for each in sentence}
