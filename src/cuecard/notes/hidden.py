"""What stands in a file but is no part of its text: comments, and data such as an embedded picture."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from cuecard.notes.markdown import Code, Span
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_CLOSERS = {"<!--": "-->", "%%": "%%", "{/*": "*/}"}  # HTML's, Obsidian's and MDX's
_OPENER = regex(
    r"(?<!\\)(?:<!--|\{/\*|(?<!%)(?!(?<=\d)%%\W)%%)"  # but not the 100%% of a format string
    r"""|^(?P<definition>\[(?://\w*|comment)\]: (?:#|<>) +["'(].*)""",
    re.MULTILINE,
)
_BLANK_LINE = regex(r"\n[^\S\n]*\n")
_MAX_PARSES = 8

_DATA = regex(
    r"(?<=data:)[\w.+-]{1,40}/[\w.+-]{1,60}(?:;[\w=.-]{1,40}){0,3},"
    r"(?P<uri>(?<=base64,)(?:[\w+/=%-]{60,}+\n(?=[\w+/=%-]++[\n)\"'>]))*+[\w+/=%-]{16,}+|(?<=base64,)[\w+/=%-]{16,}+"
    r"|(?:%3[Cc]|<)[^\n\")]{16,}+)"
    r"|(?P<svg><svg[\s>](?:[^<]++|<(?!/?svg))*+</svg>)"
    r"|^```(?:compressed-json|json(?=\s*\{\s*\"type\": ?\"excalidraw\"))\n(?P<drawing>(?:(?!```).*\n)*+)"
    r"|(?<![A-Za-z0-9+/])(?P<encoded>(?:[A-Za-z0-9+/]{60,}+\s*+)++(?:[A-Za-z0-9+/]*+=+)?)",
    re.MULTILINE | re.ASCII,
)
_DATA_MARKS = ("data:", "<svg", "```compressed-json", '"excalidraw"')
_LONG_RUN = regex(r"[A-Z][A-Za-z0-9+/]{40}")
_LONGEST_EXAMPLE = 1000  # characters: a public key, or a small data URI in code, is there to be used


@dataclass(frozen=True, slots=True)
class Comment:
    start: int
    end: int
    closed: bool = True


def visible(text: str) -> str:
    """The text without its comments and inline data. Every line keeps its number."""
    return without_data(without_comments(text, comments(text)))


def comments(text: str) -> list[Comment]:
    """Find the text's comments, in order. What looks like one inside code is code."""
    if not any(mark in text for mark in (*_CLOSERS, "]: #", "]: <>")):
        return []
    closers = {mark: [found.start() for found in re.finditer(re.escape(mark), text)] for mark in _CLOSERS.values()}
    blank_lines = [found.start() for found in _BLANK_LINE.finditer(text)]
    found: list[Comment] = []
    code, parses, at = Code(text), 1, 0
    while opener := _OPENER.search(text, at):
        at = opener.end()
        if code.around(opener.start()) or not (comment := _comment(opener, closers, blank_lines, code)):
            continue
        found.append(comment)
        at = comment.end
        # A lone backtick or fence in a comment seemed to open code that runs on after it.
        if code.around(at - 1) and parses < _MAX_PARSES:
            code, parses = Code(re.sub(r"[`~]", " ", text[:at]) + text[at:]), parses + 1
    return found


def without_comments(text: str, found: list[Comment]) -> str:
    kept, at = [], 0
    for comment in found:
        kept += [text[at : comment.start], "\n" * text.count("\n", comment.start, comment.end)]
        at = comment.end
        if kept[-1] or text[max(comment.start - 1, 0) : comment.start] in ("", "\n", " "):
            while text[at : at + 1] in (" ", "\t"):  # or what follows could become indented code
                at += 1
    return "".join((*kept, text[at:]))


def without_data(text: str) -> str:
    kept, at = [], 0
    for start, end in _data(text):
        kept += [text[at:start], "…", "\n" * text.count("\n", start, end)]
        at = end
    return "".join((*kept, text[at:]))


def carried_over(old: str, new: str) -> str:
    """Put back into `new` the comments and data of `old`, which it replaces. Its author was not shown them.

    Data goes back where its `…` stands. A comment follows the words that it followed, or else goes at the end.
    """
    for start, end in _data(old):
        lead = old[max(start - 7, 0) : start]
        if old[start:end] not in new:
            new = new.replace(f"{lead}…", lead + old[start:end], 1)
    at, given = 0, new
    for comment in comments(old):
        text, before, at = old[comment.start : comment.end], old[at : comment.start], comment.end
        if text in given:
            continue
        words, gap = before.rstrip().rpartition("\n")[2], before[len(before.rstrip()) :]
        place = new.find(words) + len(words)
        if words and comment.closed and new.count(words) == 1 and not Code(new).around(place):
            new = new[:place] + gap + text + new[place:]
        else:
            new = f"{new}\n\n{text}".lstrip("\n")
    return new


def _comment(
    opener: re.Match[str], closers: dict[str, list[int]], blank_lines: list[int], code: Code
) -> Comment | None:
    text, start, mark = opener.string, opener.start(), opener[0]
    if opener["definition"]:
        return Comment(*opener.span())
    places = closers[_CLOSERS[mark]]
    first = bisect_left(places, start + 2)
    following = places[first : first + 100]
    # In a fence, %% begins a comment of a Mermaid diagram.
    closer = next((at for at in following if mark != "%%" or not code.is_fenced(at)), following[0] if following else 0)
    before = text[max(start - 40, 0) : start].rpartition("\n")[2]
    stands_apart = mark == "<!--" or (not before[-1:].strip() and not text[opener.end() : opener.end() + 1].strip())
    if not following:
        # Renderers hide all the rest, if it begins a line.
        return Comment(start, len(text), closed=False) if stands_apart and not before.strip() else None
    in_one_paragraph = bisect_left(blank_lines, start) == bisect_left(blank_lines, closer)
    end = closer + len(_CLOSERS[mark])
    if before.strip() and mark == "<!--" and not in_one_paragraph and text.find(mark, start + 2, end) >= 0:
        return None  # the closer is a later comment's
    ends_a_line = mark == "%%" and not text[end : end + 40].partition("\n")[0].strip()
    # Not so `%%time` here and `%%capture` further down.
    return Comment(start, end) if in_one_paragraph or stands_apart or ends_a_line or mark == "{/*" else None


def _data(text: str) -> Iterator[Span]:
    if not any(mark in text for mark in _DATA_MARKS) and not _LONG_RUN.search(text):  # far quicker than _DATA
        return
    code = None
    for match in _DATA.finditer(text):
        kind = match.lastgroup or ""
        data, start = match[kind].rstrip(), match.start(kind)
        if kind == "encoded":
            is_data = len(data) > _LONGEST_EXAMPLE and all(re.search(each, data) for each in ("[a-z]", "[A-Z]"))
        elif kind == "drawing" or len(data) > _LONGEST_EXAMPLE:
            is_data = True
        else:
            code = code or Code(text)
            is_data = not code.around(start)
        if is_data:
            yield start, start + len(data)
