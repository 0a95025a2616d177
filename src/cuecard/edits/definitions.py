"""Link definitions and footnotes, which stand apart from the text that uses them."""

import re
from collections.abc import Mapping

from cuecard.edits.source import Source, Splice
from cuecard.notes import links, markdown
from cuecard.notes.note import fold
from cuecard.system.classes import dataclass
from cuecard.system.patterns import regex

_LABEL = regex(r" {0,3}\[((?:\\.|[^\[\]\\])+)\]:")
_FOOTER = regex(rf"^(?:<!--.*\n+)*{_LABEL.pattern}", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Definition:
    label: str
    start: int  # of its first line
    end: int  # after its last


def in_text(text: str, start: int = 0) -> list[Definition]:
    """The definitions from `start` on that have their lines to themselves."""
    body = text[start:]
    if "]:" not in body:
        return []
    spans = list(links.definitions(body).values())
    spans += [(each.start, each.end) for each in markdown.outline(body).blocks if each.kind == "FootnoteDefinition"]
    found = []
    for first, last in sorted(spans):
        line_start = body.rfind("\n", 0, first) + 1
        end = body.find("\n", first + len(body[first:last].rstrip())) + 1 or len(body)
        if match := _LABEL.match(body, line_start):
            found.append(Definition(match[1], start + line_start, start + end))
    return found


def footer_start(text: str) -> int:
    """Where the definitions that end the text begin, with their comments; or else its end."""
    if "]:" not in text:
        return len(text)
    blocks = (each for each in markdown.outline(text).blocks if each.kind != "FootnoteDefinition")
    prose = [each for each in blocks if not text.startswith("<!--", each.start)]
    # A list's span runs on over the definitions below it; its last item's does not.
    last = prose and (prose[-1].children[-1] if prose[-1].kind == "List" else prose[-1])
    match = _FOOTER.search(text, last.end if last else 0)
    return match.start() if match else len(text)


def is_used(text: str, definition: Definition) -> bool:
    rest = text[: definition.start] + text[definition.end :]
    for block in reversed(markdown.outline(rest).blocks):
        rest = rest[: block.start] + rest[block.end :] if block.kind == "CodeBlock" else rest
    label = r"\s+".join(map(re.escape, definition.label.split()))
    return re.search(rf"\[\s*{label}\s*\](?!\()", rest, re.IGNORECASE) is not None


def relabelled(source: Source, renamed: Mapping[str, str]) -> Source:
    """Rename the definitions of renamed wikilinks, since Foam defines each wikilink under its own words."""
    found, splices = in_text(source.text, source.front.end) if renamed else [], []
    taken = {fold(each.label) for each in found}
    for each in found:
        name = re.split(r"#|\\?\|", each.label)[0]
        label = renamed.get(fold(name), name) + each.label[len(name) :]
        if fold(label) not in taken:
            taken.add(fold(label))
            lines = source.text[each.start : each.end].replace(each.label, label, 1)
            if is_used(source.text, each):  # by an ordinary link too
                splices.append(Splice(each.start, each.start, lines.rstrip("\n") + "\n"))
            else:
                splices.append(Splice(each.start, each.end, lines))
    return source.spliced(splices)
