"""Partial edits of one note's text."""

import re
import time
import unicodedata
from collections.abc import Callable

from cuecard.edits import definitions, keys
from cuecard.edits.source import Source, Splice, lines_of
from cuecard.errors import CuecardError, NotFoundError
from cuecard.notes import frontmatter, hidden, markdown
from cuecard.notes.note import fold, instant, tags_in
from cuecard.system import redaction
from cuecard.system.classes import dataclass
from cuecard.system.files import line_end
from cuecard.system.patterns import regex

_LIST_OR_ROW = regex(r"\s*(?:[-*+] |\d+[.)] |\|)")


@dataclass(frozen=True, slots=True)
class _Stretch:
    """The text under a heading, or the whole body, without the blank lines around it."""

    start: int
    end: int
    heading: str = ""
    footer: tuple[definitions.Definition, ...] = ()  # those that follow it, and that other parts may use


def append(source: Source, text: str, section: str | None) -> Source:
    """Append text to a section or the body. An item joins a list, a row a table; anything else becomes a paragraph."""
    text = lines_of(text)
    stretch = _stretch(source, section, above_footer=definitions.footer_start(text) > 0)
    if not text:
        raise CuecardError("There is nothing to append. Give some text.")
    last_line = source.text[source.text.rfind("\n", 0, stretch.end) + 1 : stretch.end]
    joins = not source.text[: stretch.end].strip() or (_LIST_OR_ROW.match(text) and _LIST_OR_ROW.match(last_line))
    at = min(stretch.end + 1, len(source.text)) if section or stretch.footer else len(source.text)
    breaks = source.text.count("\n", stretch.end, at)
    gap = "\n" * max((1 if joins else 2) - breaks, 0) if stretch.end else ""
    return source.spliced([Splice(at, at, f"{gap}{text}\n{_gap_to_footer(source, stretch)}")])


def replace_stretch(source: Source, text: str, section: str | None) -> tuple[Source, list[str], int]:
    """Replace what stands under a heading, or the whole body. Also gives the headings and how many lines went."""
    text, stretch = lines_of(text), _stretch(source, section, above_footer=bool(section))
    labels = {fold(each.label) for each in definitions.in_text(text)}
    redefined = [Splice(each.start, each.end, "") for each in stretch.footer if fold(each.label) in labels]
    if redefined and len(redefined) == len(stretch.footer):  # the caller repeated the footer
        stretch, redefined = _stretch(source, section), []
    first_line, _, rest = text.partition("\n")
    if section and first_line.startswith("#") and markdown.plain_heading(first_line) == stretch.heading:
        text = lines_of(rest)  # the caller repeated the heading
    if not section and source.front.end and (given := frontmatter.parse(f"{text}\n")).fields:
        if any(source.front.fields.get(key) != value for key, value in given.fields.items()):
            raise CuecardError(
                f"{source.path}: has frontmatter already. Give only the body, "
                "and the title, tags, cues, guards or checks by themselves."
            )
        text = lines_of(text[given.end :])  # the caller repeated the frontmatter
    old = source.text[stretch.start : stretch.end]
    text = hidden.carried_over(old, text)
    kept = {each.path[-1] for each in markdown.sections(text)}
    lost = [each.path[-1] for each in markdown.sections(old) if each.path[-1] not in kept]
    if not old and stretch.start:
        text = f"\n\n{text}"
    if stretch.end == len(source.text) and not old:
        text += "\n"
    splice = Splice(stretch.start, stretch.end, text + _gap_to_footer(source, stretch))
    return source.spliced([splice, *redefined]), lost, old.count("\n") + bool(old)


def replace_string(source: Source, old: str, new: str, section: str | None, mask: Callable[[str], str]) -> Source:
    stretch = _stretch(source, section) if section else _Stretch(source.front.end, len(source.text))
    old, new = (re.sub(r"\r\n?", "\n", text) for text in (old, new))
    if not old:
        raise CuecardError("The text to replace is empty. To add text, append it.")
    spellings = dict.fromkeys((old, unicodedata.normalize("NFD", old), unicodedata.normalize("NFC", old)))
    pattern = re.compile("|".join(map(re.escape, spellings)))
    found = list(pattern.finditer(source.text, stretch.start, stretch.end))
    if not found and not section:
        found = list(pattern.finditer(source.text, 0, source.front.end))
    if not found:
        raise NotFoundError(f'{source.path}: does not contain "{old[:80]}". Load the note, and copy the text exactly.')
    if len(found) > 1:
        lines = ", ".join(str(source.text.count("\n", 0, match.start()) + 1) for match in found[:10])
        raise CuecardError(
            f'{source.path}: contains "{old[:80]}" {len(found)} times (lines {lines}). Give more of the text around it.'
        )
    # A new value may be a secret only by the name that already stands before it.
    lead = source.text[source.text.rfind("\n", 0, found[0].start()) + 1 : found[0].start()]
    masked = mask(lead + new) if redaction.mask(lead).text == lead else ""
    new = masked[len(lead) :] if masked and masked.startswith(lead) else mask(new)
    changed = source.spliced([Splice(*found[0].span(), new)])
    if len(changed.front.faults) > len(source.front.faults):
        raise CuecardError(f"{source.path}: that would break the frontmatter: {changed.front.faults[0].message}.")
    return changed


def set_title(source: Source, title: str) -> Source:
    """Change the title where it is written: in the frontmatter, or else in the note's first heading."""
    if not source.front.fields.get("title"):
        for block in markdown.outline(source.body).blocks[:3]:
            start = source.front.end + block.start
            if block.level == 1 and (line := re.compile(r" {0,3}#[ \t]+(.*\S)").match(source.text, start)):
                return source.spliced([Splice(*line.span(1), title)])
    return keys.set_text(source, "title", title)


def set_expiry(source: Source, date: str) -> Source:
    if (moment := instant(date)) is None or moment <= time.time():
        raise CuecardError(f"{date[:40]!r} is not a date in the future. Write one as 2031-06-01.")
    written = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
    return keys.set_text(source, "stale_after", written, written=written)


def set_tags(source: Source, tags: tuple[str, ...] | None, add: tuple[str, ...], remove: tuple[str, ...]) -> Source:
    fields = source.front.fields
    current = {fold(tag.lstrip("#")): tag for tag in tags_in(fields)}
    wanted = {fold(tag): current.get(fold(tag), tag) for tag in (*tags, *add)} if tags is not None else dict(current)
    wanted |= {fold(tag): tag for tag in add if fold(tag) not in wanted}
    for tag in remove:
        if wanted.pop(fold(tag), None) is None:
            advice = f"It has: {', '.join(current) or 'none'}."
            if fold(tag) in map(fold, markdown.outline(source.body).tags):
                advice = f"That one stands in the text: replace the string #{tag} instead."
            raise NotFoundError(f'{source.path}: its frontmatter has no tag "{tag}". {advice}')
    if wanted.keys() == current.keys():
        return source
    return keys.set_list(source, "tag" if "tag" in fields and "tags" not in fields else "tags", list(wanted.values()))


def _gap_to_footer(source: Source, stretch: _Stretch) -> str:
    """The line break needed before the footer, since a definition right under a paragraph is read as part of it."""
    return "\n" if stretch.footer and not source.text.startswith("\n\n", stretch.end) else ""


def _section(source: Source, name: str) -> markdown.Section:
    try:
        return markdown.find_section(source.body, name, str(source.path), exactly=True)
    except NotFoundError as error:
        headings = (markdown.plain_heading(each.path[-1]) for each in markdown.sections(source.body))
        if markdown.plain_heading(name) in headings:
            raise
        line = f"## {name.lstrip('# ')[:80]}"
        raise NotFoundError(f'{error} To add it, name no section and append text that starts with "{line}".') from None


def _stretch(source: Source, section: str | None, *, above_footer: bool = False) -> _Stretch:
    body, offset, heading = source.body, source.front.end, ""
    start, end = 0, len(body)
    if section:
        found = _section(source, section)
        start, end, heading = found.text_start, found.end, markdown.plain_heading(found.path[-1])
    text, footer = body[start:end], tuple[definitions.Definition, ...]()
    if above_footer and body[: start + (cut := definitions.footer_start(text))].strip():
        text, footer = text[:cut], tuple(definitions.in_text(source.text[: offset + end], offset + start + cut))
    if not text.strip():
        at = len(source.text[: offset + start].rstrip("\n"))
        return _Stretch(at, at, heading, footer)
    blank = re.match(r"(?:[^\S\n]*\n)*", text)
    end = offset + start + line_end(text, len(text.rstrip()))
    return _Stretch(offset + start + (blank.end() if blank else 0), end, heading, footer)
