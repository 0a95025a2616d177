"""The stretches of Markdown that stand between a pair of tags or markers, and its HTML comments.

Tools find their blocks by searching the text, whatever its Markdown structure, so this does the same. Only
code is passed over.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from cuecard.notes import markdown
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_TOKEN = regex(
    r"(?P<comment>^[ \t]*<!--(?s:.*?)(?:-->|\Z)|<!--(?:(?!\n\n|<!--)(?s:.))*?-->|^\[(?://|comment)\]: .*"
    r"|^(?:\{/\*.{0,500}\*/\}|%%.{0,500}%%)(?=[ \t\r]*$))"  # MDX's and Obsidian's
    r"|(?P<code>(?<!`)(?P<ticks>`++).{1,500}?(?<!`)(?P=ticks)(?!`))"
    r"|(?<!\\)<(?P<slash>/?)(?P<tag>[^\W\d][\w:.-]*+(?: \w+){0,4}?(?=>)|[^\W\d][\w:.-]*+)(?:\s[^<>]{0,500})?(?<!/)>"
    r"|(?P<template>(?:\{%[-+]? *(?P<end>end)?|\{\{~?(?:#|(?P<shut>/)))(?P<verb>\w+)[^{}\n]{0,200}(?:%\}|\}\}))"
    r"|(?P<line>^(?:#|[=*/-]{2}|>>>|<<<)[^\n`]{0,200}?(?:\b(?:BEGIN|START|END)\b|>>>|<<<)[^\n`]{0,200}$)"
    r"|(?P<label>^\[/?[^\W\d][\w:.-]{2,80}\][ \t\r]*$)"
    r"|(?P<notice>^[^\w\n]{0,9}(?i:this (?:section|block) is (?:auto\w*[- ]?)?(?:generated|managed)"
    r"|do not (?:edit|modify) (?:this (?:section|block)|below)).*)",
    re.MULTILINE,
)
_TAG_LINE = regex(r"^[ \t]*</?[^\W\d][^<>\n]*>[ \t]*$", re.MULTILINE)
_SUMMARY = regex(r"\s*<summary>.{0,200}?</summary>")
_HEADING = regex(r"^(#{1,6}) ", re.MULTILINE)
_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]+|>>>|<<<|\{\{\{|\}\}\}")
_BEGINS = frozenset({"begin", "start", ">>>", "{{{"})
_ENDS = frozenset({"end", "stop", "<<<", "}}}"})
_REGION = regex(r"\s*<!--\s*#?(end)?region\b")
_LINTER = regex(r"lint|prettier|spell|\b(?:vale|todo|fixme|omit)\b", re.IGNORECASE)  # comments that often repeat
# HTML, and the components of documentation sites.
_LAYOUT = regex(
    r"(?i:details|summary|div|p|center|blockquote|table|t(?:head|body|[rdh])|[uod]l|li|d[td]|h[1-6r]|pre|picture"
    r"|source|img|br|a|b|i|u|em|strong|code|kbd|span|su[bp]|small)"
    r"|Note|Tip|Info|Warning|Callout|CodeGroup|Tabs?|TabItem|Steps?|(?:Accordion|Card)(?:Group)?"
)
_DOCUMENTATION = regex(r"(?:\w+_)?(?:docs|documentation)")  # round a manual that was pasted in
_LONG = 8000  # characters
_NEARBY = 50  # markers
NOTICE = regex(
    r"\bauto(?:matically)?[- ]?(?:generated|managed)|@generated|\bgenerated (?:by|from|file|with|automatically)\b"
    r"|\b(?:is|was) generated\b|\b(?:managed|synced) (?:by|from)\b"
    r"|\b(?:do not|don['’]t) (?:hand-|manually )?(?:edit|modify)\b"
    r"|\bansible managed\b|\b(?:will be|are|gets?) overwritten\b"
    r"|automatisch (?:generiert|erzeugt)|(?:généré|generado|gerado|generato) autom"
    r"|сгенерирован|自[动動]生成|자동 ?생성",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Enclosure:
    opening: range  # offsets in characters
    closing: range  # empty if it is never closed, and then where it is taken to end
    is_layout: bool = False  # the tags only lay the text out, and neither change its meaning nor claim it


@dataclass(frozen=True, slots=True)
class Markup:
    enclosures: list[Enclosure]  # the outer before the inner
    comments: list[range]


def find(text: str) -> Markup:
    prose = blanked(text, _fences(text))
    tokens = [match for match in _TOKEN.finditer(prose) if not match["code"]]
    tagged = _tagged(prose, [match for match in tokens if match["tag"]])
    marked = _marked(prose, [match for match in tokens if not (match["tag"] or match["template"])])
    templated = _templated(match for match in tokens if match["template"])
    found = sorted((*tagged, *marked, *templated), key=lambda each: each.opening.start)
    enclosures, closed_until = [], 0
    for each in found:
        name = _name(text, each.opening)
        if not each.closing and each.opening.start < closed_until:
            continue
        is_manual = _DOCUMENTATION.fullmatch(name) and each.closing and each.closing.start - each.opening.stop > _LONG
        is_layout = bool(is_manual or _LAYOUT.fullmatch(name))
        if not is_layout:
            each = each if each.closing else _closed_anywhere(text, each, name)
            closed_until = max(closed_until, each.closing.stop if each.closing else 0)
        enclosures.append(replace(each, is_layout=is_layout))
    return Markup(enclosures, [_span(match) for match in tokens if match["comment"]])


def tags_open_at(text: str, offset: int) -> list[tuple[str, str]]:
    """The opening and the closing of each pair of tags that says what the text at this offset is, outermost first."""
    return [(opening, closing) for inside, opening, closing in _telling_tags(text) if offset in inside]


@lru_cache(maxsize=16)
def _telling_tags(text: str) -> list[tuple[range, str, str]]:
    found = []
    for each in find(text).enclosures if "</" in text else ():
        summary = _SUMMARY.match(text, each.opening.stop) if each.is_layout else None
        if each.closing and _name(text, each.opening) and (summary or not each.is_layout):
            opening = text[each.opening.start : summary.end() if summary else each.opening.stop]
            inside = range(each.opening.start + 1, each.closing.stop)
            found.append((inside, opening, text[each.closing.start : each.closing.stop]))
    return found


def blanked(text: str, spans: Iterable[range]) -> str:
    """The text with these spans turned into spaces, so that every offset and line number holds."""
    letters = list(text)
    for span in spans:
        letters[span.start : span.stop] = re.sub(r"[^\n]", " ", text[span.start : span.stop])
    return "".join(letters)


def _fences(text: str) -> Iterator[range]:
    """The spans of fenced code. Tags are blanked first, since Markdown takes a fence right under a tag for HTML."""
    blocks = markdown.outline(_TAG_LINE.sub(lambda match: " " * len(match[0]), text)).blocks
    for block in blocks:
        blocks += block.children
        if block.kind == "CodeBlock" and text[block.start : block.end].lstrip().startswith(("```", "~~~")):
            yield range(block.start, block.end)


def _tagged(text: str, tags: list[re.Match[str]]) -> Iterator[Enclosure]:
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in tags:
        waiting = opened[tag["tag"].split()[0].casefold()]
        if not tag["slash"]:
            waiting.append(tag)
        elif waiting:
            # A block's own text may mention its tag.
            while len(waiting) > 1 and _stands_alone(tag) and not _begins_line(waiting[-1]):
                waiting.pop()
            yield Enclosure(_span(waiting.pop()), _span(tag))
    alone = (tag for waiting in opened.values() for tag in waiting if _stands_alone(tag))
    yield from _unclosed(text, sorted((tag for tag in alone if not _LAYOUT.fullmatch(tag["tag"])), key=re.Match.start))


def _templated(tags: Iterable[re.Match[str]]) -> Iterator[Enclosure]:
    """Pair a template's tags, such as `{% if x %}` and `{% endif %}`, or `{{#if x}}` and `{{/if}}`."""
    opened: defaultdict[str, list[re.Match[str]]] = defaultdict(list)
    for tag in tags:
        if not (tag["end"] or tag["shut"]):
            opened[tag["verb"]].append(tag)
        elif opened[tag["verb"]]:
            yield Enclosure(_span(opened[tag["verb"]].pop()), _span(tag))


def _marked(text: str, markers: list[re.Match[str]]) -> Iterator[Enclosure]:
    """Pair markers into enclosures. An end takes the nearest marker with its name, or else the nearest beginning."""
    waiting: list[tuple[re.Match[str], list[str], bool]] = []
    for marker in markers:
        words = [word.lower() for word in _WORD.findall(marker[0][:300])]
        role = _role(marker[0], words)
        name = [word for word in words if word not in _BEGINS | _ENDS]
        nearby = range(len(waiting) - 1, max(len(waiting) - _NEARBY, 0) - 1, -1)
        begun = [at for at in nearby if waiting[at][2]]
        if role == "end":
            named = [at for at in nearby if name and set(name) <= set(waiting[at][1])]
            fitting = [at for at in named if at in begun] or named or (begun if marker["comment"] else [])
        else:  # `toc` and `tocstop`, or one marker at both ends
            joined = re.sub(r"^end|(?:end|stop)$", "", "".join(words))
            may_end = not role and joined and not _LINTER.search(marker[0])
            fitting = [at for at in nearby if may_end and joined == "".join(waiting[at][1])]
        if fitting:
            yield Enclosure(_span(waiting.pop(fitting[0])[0]), _span(marker))
        elif role != "end":
            waiting.append((marker, name, role == "begin"))
    yield from _unclosed(
        text, (each for each, _, begins in waiting if (begins and each["comment"]) or NOTICE.search(each[0]))
    )


def _role(marker: str, words: list[str]) -> str:
    if re.match(r"\s*<!--\s*/(?![\w-]+[/.])|\[/\w", marker):
        return "end"
    if "[[[cog" in marker:  # the rest of it is code
        return "begin"
    if region := _REGION.match(marker):
        return "end" if region[1] else "begin"
    # Capitals and then the outer words decide, as in `SYNC_START: front end` and `end quick start`.
    capitals = [word.lower() for word in _WORD.findall(marker[:300])[:4] if word.isupper()]
    for some in (capitals, words[:1], words[-1:], words[:4]):
        begins, ends = not _BEGINS.isdisjoint(some), not _ENDS.isdisjoint(some)
        if begins != ends:
            return "begin" if begins else "end"
    return ""


def _unclosed(text: str, openings: Iterable[re.Match[str]]) -> Iterator[Enclosure]:
    """Enclose from each unclosed opening to the end of its section, or of the file if the opening says "below".

    One that says "between" reaches the next comment at least.
    """
    end = 0
    for opening in openings:
        is_for_the_rest = re.search(r"\bbelow\b", opening[0], re.IGNORECASE)
        if opening.end() <= end and not is_for_the_rest:
            continue
        level, end = 6, len(text)
        for heading in () if is_for_the_rest else _HEADING.finditer(text, opening.end()):
            if not text[opening.end() : heading.start()].strip():
                level = len(heading[1])
            elif len(heading[1]) <= level:
                end = heading.start()
                break
        if re.search(r"\bbetween\b", opening[0], re.IGNORECASE):
            end = max(end, text.find("-->", opening.end()) + len("-->"))
        end = opening.end() + len(text[opening.end() : end].rstrip())
        yield Enclosure(_span(opening), range(end, end))


def _closed_anywhere(text: str, unclosed: Enclosure, name: str) -> Enclosure:
    """Look for a block's end inside code too. A fence left open hides the end from Markdown, but not from its tool."""
    opening = text[unclosed.opening.start : unclosed.opening.stop].strip()
    closing = re.escape(f"</{name}>") if name else re.sub(r"(?i)begin|start", "end", re.escape(opening), count=1)
    match = re.compile(closing, re.IGNORECASE).search(text, unclosed.opening.stop)
    return Enclosure(unclosed.opening, _span(match)) if match else unclosed


def _name(text: str, opening: range) -> str:
    match = re.match(r"<([^\W\d][\w:.-]*)", text[opening.start : opening.stop])
    return match[1] if match else ""


def _begins_line(match: re.Match[str]) -> bool:
    return not match.string[max(match.start() - 80, 0) : match.start()].rpartition("\n")[2].strip()


def _stands_alone(match: re.Match[str]) -> bool:
    return _begins_line(match) and not match.string[match.end() : match.end() + 80].partition("\n")[0].strip()


def _span(match: re.Match[str]) -> range:
    return range(match.end() - len(match[0].lstrip()), match.end())
