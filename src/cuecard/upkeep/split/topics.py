"""The things that a note names: subheadings, bold labels, the keys of tables, comments in fences, and list items."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from cuecard.system import redaction
from cuecard.upkeep.split import prose
from cuecard.upkeep.split.document import Document, Piece, Unit

FILLER = re.compile(
    r"(?:(?:key|common|quick|basic|other|additional|general|more|important|critical|best|read) )?"
    r"(?:notes?|important|critical|warning|tips?|examples?|usage|rules?|patterns?|why|good|bad|wrong|correct|do|don't"
    r"|do not|never|always|recommended|files|features|components|steps|see also|or|and|problem|solution|fix|symptoms?"
    r"|overview|summary|details|reference|basics|options|practices|purpose|location|mandatory|required|optional|first"
    r"|then|finally|source|insight|alternative|target|docs|principles?|workflow|points|default)",
    re.IGNORECASE,
)
VERDICT = re.compile(
    r"^(?:note|important|critical|warning|tip|problem|principle|pattern|usage|wrong|correct|good|bad)\b\W+", re.I
)
TREE_ENTRY = re.compile(r"^[ │]{0,4}[├└]─* ?([\w.][\w./-]*)", re.MULTILINE)

_BOLD_LEAD = re.compile(r"[^\w`*]*(?:[*+] +|\d+[.)] +)?[^\w`*]*\*\*(.{2,90}?)\*\*", re.DOTALL)
_TERM_LEAD = re.compile(r"(`[^`]{2,50}`|\w[\w /.-]{1,32}?)(?: \([^()]*\))?(?:: | [-–—] |：)")
_CODE_COMMENT = re.compile(r"(?:^[ \t]*|[ \t])(?:#|//|--) +([^\W\d][^<>{}|=\n]{3,70})$", re.MULTILINE)
_CLAUSE_END = re.compile(
    r"[,;:] |(?<=[\w`)])\. | [—–-] | \(|[，；：。（]| (?:because|so|since|unless|when|if|rather|but|which|that) "
)
_LOOSE_END = re.compile(r"(?: (?:an?|the|to|of|in|on|at|by|for|with|from|and|or|be|is|are|as|should|must|not|its))+$")
_FRAGMENT = re.compile(r"(?:if|when|once|for|before|after|this|it|in|to|on|with|from|as|then|or|and)\b", re.IGNORECASE)
_TASK = re.compile(
    r"(?:access|add|apply|build|change|check|choose|clean|commit|configure|connect|copy|create|debug|delete|deploy"
    r"|disable|edit|enable|fetch|find|fix|format|generate|get|improve|initialize|install|make|open|publish|push|read"
    r"|remove|reset|restart|run|search|set|show|start|stop|update|upgrade|use|validate|verify|view|wait|write) (?!of )",
    re.IGNORECASE,
)

Kind = Literal["name", "term", "task", "clause"]  # "Backups", "`max_steps`", "Run the tests", "Dumps are sealed"

_KINDS: dict[Kind, re.Pattern[str]] = {
    "term": re.compile(r"(?:`[^`]+`|[\w/.-]+\.[a-z]{1,4}|\w+_\w+)$"),
    "clause": re.compile(r"(?!(?i:how|what|why|where) ).+ (?:is|are|has|must|should|can|only) ."),
    "task": _TASK,
}


class Topic(NamedTuple):
    text: str
    kind: Kind


def by_section(document: Document, units: list[Unit]) -> list[list[Topic]]:
    """List each section's topics: its heading, and then what is in it."""
    return [
        [*_named([prose.masked(section.title)]), *_within(document, list(own))]
        for section, own in groupby(units, key=lambda unit: unit.section)
    ]


def bold_labels(document: Document, pieces: list[Piece]) -> list[str]:
    found = (_BOLD_LEAD.match(document.safe(piece)) for piece in pieces if piece.kind != "CodeBlock")
    labels = (VERDICT.sub("", prose.plain(match[1], ticks=True)) for match in found if match)
    return [label for label in map(prose.brief, labels) if _is_topic(label)]


def first_clause(text: str) -> str:
    return _LOOSE_END.sub("", _CLAUSE_END.split(VERDICT.sub("", text) + " ", maxsplit=1)[0].strip())


def _within(document: Document, units: list[Unit]) -> list[Topic]:
    """List the topics in these units, from the most deliberate kind of name to the least."""
    top = [piece for unit in units for piece in unit.outermost]
    pieces = [piece for unit in units for piece in unit.pieces]
    swallowed = (document.lines[lead.start] for piece in pieces for lead in piece.leads[:1])
    found = [prose.masked(line[3:]) for line in swallowed if line.startswith("## ")]
    found += bold_labels(document, top)
    for piece in pieces:
        if piece.kind == "TableRow":
            found += [cell for cell in prose.cells(document.safe(piece)) if re.search(r"[^\W\d]", cell)][:1]
        elif piece.kind == "Item" and piece in top and (term := _TERM_LEAD.match(document.words(piece))):
            found.append(term[1])
    found += bold_labels(document, pieces)
    for text in (document.safe(piece) for piece in pieces if piece.kind == "CodeBlock"):
        entries = [f"`{name}`" for name in TREE_ENTRY.findall(text)]
        found += entries or [VERDICT.sub("", prose.name(each)) for each in _CODE_COMMENT.findall(text)]
    named = list(_named(found))
    return named + list(_openings(document, top) if len(named) < 4 else ())


def _named(labels: list[str]) -> Iterator[Topic]:
    for label in dict.fromkeys(map(prose.brief, labels)):
        if _is_topic(label) and not _FRAGMENT.match(label):
            yield Topic(label, next((kind for kind, pattern in _KINDS.items() if pattern.match(label)), "name"))


def _openings(document: Document, pieces: list[Piece]) -> Iterator[Topic]:
    """Each list item's first sentence, or else first clause, where that says something by itself."""
    for text in (VERDICT.sub("", document.words(piece)) for piece in pieces if piece.kind == "Item"):
        whole = next(iter(prose.sentences(prose.ASIDE.sub("", text))), "").rstrip(".!。")
        is_short = len(whole) <= 70 and not whole.endswith((":", "：")) and not prose.is_unspaced(whole)
        clause = _LOOSE_END.sub("", whole).rstrip(",;") if is_short else first_clause(text)
        is_whole = len(clause) <= 80 and clause.count("`") % 2 == 0 and not _FRAGMENT.match(clause)
        if is_whole and len(clause.split()) >= 3 - 2 * prose.is_unspaced(clause) and _is_harmless(clause):
            yield Topic(clause, "clause")


def _is_topic(label: str) -> bool:
    return 2 <= len(label) <= 50 and not FILLER.fullmatch(label) and _is_harmless(label)


def _is_harmless(text: str) -> bool:
    return redaction.MASK not in text and "://" not in text
