"""Take links and lines out of a file so that they can be put back, even after it has been edited."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, takewhile

import msgspec

from cuecard.edits.source import Source, Splice
from cuecard.notes import links, markdown
from cuecard.notes.links import Placed
from cuecard.system.files import revision_of

_CONTEXT_WORDS, _CONTEXT_CHARACTERS = 5, 200


class Unlinked(msgspec.Struct):
    """A link that became plain words."""

    written: str
    words: str
    hunk: int  # which restores it, if those lines have not changed
    before: list[str]  # the words around it, nearest first
    after: list[str]
    rival: int = -1  # how well the same words fitted anywhere else


class Removed(msgspec.Struct):
    """Whole lines. Their neighbours are kept as digests, since those may name a note that is purged later."""

    text: str
    number: int
    above: str
    below: str


def unlink(
    before: Source, source: Source, placed: Iterable[Placed]
) -> tuple[Source, list[tuple[str, str]], list[Unlinked]]:
    """Turn links into their words. The hunks lead back to `before`, which may have other frontmatter."""
    splices = [Splice(*each.whole, each.words) for each in placed if each.whole]
    after = source.spliced(splices)
    old, new = _lines(before.text), _lines(after.text)
    old_at, new_at = ([0, *accumulate(map(len, lines))] for lines in (old, new))
    groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(1))
    hunks = [("".join(new[g[0][3] : g[-1][4]]), before.text[old_at[g[0][1]] : old_at[g[-1][2]]]) for g in groups]
    unlinked, shift = [], 0
    for splice in splices:
        at = splice.start + shift
        shift += len(splice.text) - (splice.end - splice.start)
        hunk = sum(new_at[group[0][3]] <= at for group in groups) - 1
        link = Unlinked(source.text[splice.start : splice.end], splice.text, hunk, *_around(after, at, splice.text))
        link.rival = max((fit for fit, start in _fits(after, link) if start != at), default=-1)
        unlinked.append(link)
    return after, hunks, unlinked


def relink(source: Source, hunks: Sequence[tuple[str, str]], unlinked: Sequence[Unlinked]) -> tuple[Source, list[str]]:
    """Put back the links that `unlink` took out. Also returns those that no longer have one clear place."""
    edited = set()
    for number, (became, was) in enumerate(hunks):
        if became and source.text.count(became) == 1:
            at = source.text.index(became)
            source = source.spliced([Splice(at, at + len(became), was)])
        else:
            edited.add(number)
    taken = _not_prose(source) if edited else []
    splices, lost = [], []
    for link in (each for each in unlinked if each.hunk in edited):
        size = len(link.words)
        free = (each for each in _fits(source, link) if not any(a < each[1] + size and each[1] < b for a, b in taken))
        (fit, at), (next_fit, _), *_ = sorted([*free, (-1, 0), (-1, 0)], reverse=True)
        if fit > max(next_fit, link.rival):
            splices.append(Splice(at, at + size, link.written))
            taken.append((at, at + size))
        else:
            lost.append(link.written)
    return source.spliced(splices), lost


def remove(source: Source, spans: Sequence[tuple[int, int]]) -> tuple[Source, list[Removed]]:
    """Remove lines, and return what `put_back` needs. `spans` are of whole lines, in order."""
    after = source.spliced(Splice(*span, "") for span in spans)
    digests, removed, gone = _digests(after) if spans else [], [], 0
    for start, end in spans:
        number = source.text.count("\n", 0, start) - gone
        removed.append(Removed(source.text[start:end], number, *digests[number : number + 2]))
        gone += source.text.count("\n", start, end)
    return after, removed


def put_back(source: Source, removed: Sequence[Removed]) -> Source:
    """Put removed lines back, each beside a line that it stood beside, or else at the end."""
    text, digests = source.text, _digests(source)
    starts = [0, *accumulate(map(len, _lines(text)))]

    def fit(line: Removed, number: int) -> int:
        pairs = zip((line.above, line.below), digests[number : number + 2], strict=True)
        return sum(2 if was else 1 for was, now in pairs if was == now)  # a blank line says little

    splices, homeless = [], ""
    for line in removed:
        if f"\n{line.text.rstrip()}\n" in f"\n{text}\n":
            continue
        places = (number for number, start in enumerate(starts) if start >= source.front.end)
        best, _, number = max((fit(line, number), -abs(number - line.number), number) for number in places)
        at, ended = starts[number], line.text.removesuffix("\n") + "\n"
        if best < 2:
            homeless += ended
        elif at < len(text):
            splices.append(Splice(at, at, ended))
        else:
            splices.append(Splice(at, at, line.text if text[-1:] in ("", "\n") else f"\n{ended[:-1]}"))
    source = source.spliced(splices)
    end = len(source.text)
    gap = "\n" * max(2 - (end - len(source.text.rstrip("\n"))), 0)
    return source.spliced([Splice(end, end, gap + homeless)]) if homeless else source


def _lines(text: str) -> list[str]:
    return re.findall(r".*\n|.+", text)


def _digests(source: Source) -> list[str]:
    """A digest of each line, between two for the text's edges. Those of edges and blank lines are empty."""
    return ["", *(line.strip() and revision_of(line.strip().encode()) for line in _lines(source.text)), ""]


def _around(source: Source, at: int, words: str) -> tuple[list[str], list[str]]:
    end = at + len(words)
    before = re.findall(r"\w+", source.text[max(at - _CONTEXT_CHARACTERS, source.front.end) : at].lower())
    after = re.findall(r"\w+", source.text[end : end + _CONTEXT_CHARACTERS].lower())
    return before[::-1][:_CONTEXT_WORDS], after[:_CONTEXT_WORDS]


def _fits(source: Source, link: Unlinked) -> Iterator[tuple[int, int]]:
    """For each place that has the link's words: how many words around it are the same, and where it is."""
    pattern = re.compile(rf"(?<![A-Za-z0-9/-]){re.escape(link.words)}(?![A-Za-z0-9/-])")
    for match in pattern.finditer(source.text, source.front.end) if link.words.strip() else ():
        sides = zip((link.before, link.after), _around(source, match.start(), link.words), strict=True)
        same = (takewhile(lambda pair: pair[0] == pair[1], zip(was, now, strict=False)) for was, now in sides)
        yield sum(len(list(side)) for side in same), match.start()


def _not_prose(source: Source) -> list[tuple[int, int]]:
    """The spans of code, and of whatever is or looks like a link."""
    offset = source.front.end
    spans = [each.whole or (each.start, each.end) for each in links.placed(source.text, source.front)]
    spans += [match.span() for match in re.finditer(r"`[^`\n]*`|\[[^\[\]\n]*\](?:\(.*?\))?|://\S+", source.text)]
    blocks = markdown.outline(source.body).blocks
    for block in blocks:
        blocks += block.children
    return spans + [(offset + each.start, offset + each.end) for each in blocks if each.kind == "CodeBlock"]
