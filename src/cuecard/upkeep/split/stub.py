"""Choose what stays always-on.

Safety rules, imports and whatever else cannot move stay whatever they cost. Text that may be a safety rule stays
too, the shortest and likeliest first, while the stub is small. What most tasks need then fills the rest of an
allowance. A list or table is never cut: it stays whole, or it moves whole and the stub repeats some of its items.
So it does with a sentence that is a safety rule, inside a paragraph that moves.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cuecard.delivery import rules as delivered
from cuecard.delivery.occasions import Occasion
from cuecard.delivery.policy import POLICY
from cuecard.index.embedder import Embedder
from cuecard.index.rules import orders
from cuecard.index.rules.rulebook import of_instructions
from cuecard.notes import prose
from cuecard.system.patterns import regex
from cuecard.upkeep.split import groups, safety
from cuecard.upkeep.split.document import Document, Piece, Section, Unit

SAFETY_RULE = "safety rule"
DOUBTFUL_RULE = "may be a safety rule"
LITTLE_BYTES = 200  # too little to be worth a note

_SAFETY_SHARE = 0.1  # of the file, for the opening and safety rules, after which doubtful ones move
_LEAST_DOUBT_BYTES, _ONE_LINER_BYTES = 2000, 160  # doubtful one-liners have this room in any case
_QUOTED_DOUBT_BYTES = 1000
_FULL_SHARE = 0.25  # of the file
_EARNED = 480  # bytes that a doubtful rule may take, times its margin
_OPENING_BYTES = 600
_TABLE_BYTES = 700
_SHORT_UNIT_BYTES = 400
_SCRAP_BYTES = 260
_CONTEXT_BYTES = 500  # of the nested items or the example that a rule brings along
_SAFETY_SECTION_BYTES = 2500
_RESERVE_BYTES = 1600  # for the firmest other rules, even when safety rules use up the allowance
_EVERY_TASK_MARGIN = -0.75  # against the bar for an edit, with nothing known of its file or lines
_MOST_TASKS = "most tasks need it"
_OPENING = "says what this is"
_EVERY_TASK = "rules for every task"
_ONE_OF_SEVERAL = regex(r"(?:step|phase|stage|option) +\w\b", re.IGNORECASE)
_LABELLED_ITEM = regex(r"[-*+] +\*\*[^*]{1,40}(?::\*\*|\*\*:)")
_OVERVIEW = regex(
    r"(?:(?:project|repository|repo) )?(?:overview|about|purpose|introduction|what (?:this|it) is)"
    r"|.{0,6}(?:概述|概要|简介|개요)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Choice:
    """One file's lines that stay, each with the reason."""

    document: Document
    why: dict[int, str] = field(default_factory=dict)
    findings: list[safety.Finding] = field(default_factory=list)
    quoted: list[safety.Sentence] = field(default_factory=list)  # repeated from text that moves
    fixed: set[int] = field(default_factory=set)  # the lines that may be in no note

    def keep(self, lines: Sequence[int], reason: str) -> None:
        for line in lines:
            self.why.setdefault(line, reason)

    def holds(self, unit: Unit) -> bool:
        return all(line in self.why for line in unit.lines)

    def may_repeat(self, unit: Unit) -> bool:
        return self.fixed.isdisjoint(unit.lines)

    def cost(self, lines: Sequence[int]) -> int:
        """The bytes that keeping these lines would add, with the headings above them."""
        path = self.document.section_at(lines[0]).path
        unseen = (section.heading for section in path if not any(line in self.why for line in section.lines))
        return self.document.size(line for part in (lines, *unseen) for line in part if line not in self.why)


@dataclass(frozen=True, slots=True)
class _Offer:
    worth: float
    choice: Choice
    lines: Sequence[int]
    reason: str


def choose(
    fixed: Mapping[Document, Mapping[int, str]], allowance: int, most: int, model: Embedder | None
) -> list[Choice]:
    """Choose the lines that stay in files that load together. `fixed` has the lines that cannot move, and why.

    The stubs aim at `allowance` bytes, and pass `most` only if what must stay does so by itself.
    """
    choices = [Choice(document, findings=list(safety.find(document, model))) for document in fixed]
    for choice in choices:
        document = choice.document
        for line, reason in fixed[document].items():
            if line not in choice.why:
                unit = document.unit_at(line)
                choice.keep(unit.lines if unit else [line], reason)
        choice.fixed, settled = set(choice.why), _size(choice)
        _keep_safety_rules(choice, model)
        for unit in _opening(document)[: None if choice is choices[0] else 1]:
            choice.keep(unit.lines, _OPENING)
        share = int(_SAFETY_SHARE * len(document.text.encode()))
        _take(_doubtful_rules(choice, _ONE_LINER_BYTES), max(share + settled - _size(choice), _LEAST_DOUBT_BYTES))
        _take(_doubtful_rules(choice, _SHORT_UNIT_BYTES), share + settled - _size(choice))
    used = sum(_size(choice) for choice in choices)
    reserve = max(_RESERVE_BYTES, allowance // 6)
    room = max(allowance - used, reserve if used > most else min(reserve, most - used))
    _take((offer for choice in choices for offer in _offers(choice, model)), room)
    for choice in choices:
        _tidy(choice)
        _quote(choice, model)
    return choices


def _quote(choice: Choice, model: Embedder | None) -> None:
    """Repeat the safety rules inside paragraphs and items that move: the plain ones, and the likeliest of the rest."""
    document, room = choice.document, _QUOTED_DOUBT_BYTES
    pieces = (piece for unit in document.units for piece in unit.pieces if piece.kind != "TableRow")
    moving = (each for each in pieces if each.lines.start not in choice.why and document.is_prose(each))
    found = [sentence for piece in moving for sentence in safety.inside(document, piece, model)]
    if _size(choice) > _FULL_SHARE * len(document.text.encode()):  # what only states a fact is often description
        found = [each for each in found if each.weight == safety.CERTAIN or orders.forbids(each.text)]
    chosen = {each for each in found if each.is_plain}
    for each in sorted(found, key=lambda each: -each.weight):
        if not each.is_plain and (size := len(each.text.encode())) <= min(room, 2 * _ONE_LINER_BYTES):
            chosen.add(each)
            room -= size
    for each in filter(chosen.__contains__, found):
        last = choice.quoted[-1] if choice.quoted and choice.quoted[-1].piece == each.piece else None
        if last and last.text.endswith(shared := prose.sentences(each.text)[0]):
            choice.quoted[-1] = replace(last, text=last.text + each.text.removeprefix(shared))
        else:
            choice.quoted.append(each)


def _take(offers: Iterable[_Offer], room: int) -> None:
    for offer in sorted(offers, key=lambda offer: -offer.worth):
        if (cost := offer.choice.cost(offer.lines)) <= room:
            offer.choice.keep(offer.lines, offer.reason)
            room -= cost


def _size(choice: Choice) -> int:
    document = choice.document
    sections = {above for line in choice.why for above in document.section_at(line).path}
    return document.size({*choice.why, *(line for section in sections for line in section.heading)})


def _keep_safety_rules(choice: Choice, model: Embedder | None) -> None:
    document = choice.document
    for section in document.sections[1:]:
        if safety.is_rule(section.title, model):
            first = section.units[0].lines if section.units else range(0)
            choice.keep([*section.heading, *(first if document.size(first) <= _TABLE_BYTES else ())], SAFETY_RULE)
    for each in choice.findings:
        # One line of a long script cannot stay by itself, and a pause brings it in time.
        is_paused = each.piece.kind == "CodeBlock" and each.commands and document.size(each.piece.lines) > LITTLE_BYTES
        is_paused = is_paused and document.size(each.unit.section.lines) <= groups.WHOLE_BYTES
        if each.is_plain and not is_paused:
            choice.keep(_with_surroundings(document, each.unit, each.piece), SAFETY_RULE)
            so_far = range(each.unit.lines.start, each.piece.lines.stop)
            if document.is_step(each.piece) and document.size(so_far) <= _SHORT_UNIT_BYTES:  # a list starts at 1
                choice.keep(so_far, "goes with the text beside it")


def _doubtful_rules(choice: Choice, most_bytes: int) -> Iterator[_Offer]:
    """Offer each piece that may be a safety rule. A step, an example or its mere introduction belongs where it is."""
    document = choice.document
    for each in choice.findings:
        words = document.words(each.piece)
        opens = document.of(each.piece.lines).rstrip("*_ ").endswith((":", "：")) and not orders.forbids(words)
        is_example = each.piece.kind == "CodeBlock" or not prose.plain(prose.CODE.sub("", document.safe(each.piece)))
        is_step = document.is_step(each.piece) or any(
            _ONE_OF_SEVERAL.match(s.title) for s in each.unit.section.path[-1:]
        )
        if not (each.is_plain or opens or is_example or is_step):
            lines = _with_surroundings(document, each.unit, each.piece)
            # One row, or one description from an introduced or labelled list, reads as if the rest were lost.
            is_entry = each.piece.leads or _LABELLED_ITEM.match(document.lines[each.piece.lines.start])
            if (is_entry and not (orders.forbids(words) or orders.stakes(words))) or each.piece.kind == "TableRow":
                lines = each.unit.lines
            size = document.size(lines)
            if document.size(each.piece.lines) <= most_bytes and size <= min(_SHORT_UNIT_BYTES, each.margin * _EARNED):
                yield _Offer(each.margin / size, choice, lines, DOUBTFUL_RULE)


def _with_surroundings(document: Document, unit: Unit, piece: Piece) -> Sequence[int]:
    lines = list(unit.lines)
    if document.size(lines) > (_SHORT_UNIT_BYTES if document.is_step(piece) else LITTLE_BYTES):  # "4." looks odd alone
        # "Never do these:" is nothing without its list.
        dangles = document.of(piece.lines).rstrip("*_ \n").endswith((":", "："))
        below = range(piece.lines.stop, piece.whole.stop)
        is_example = document.of(below).lstrip().startswith(("```", "~~~"))
        limit = _SAFETY_SECTION_BYTES if dangles and not is_example else _CONTEXT_BYTES if dangles else LITTLE_BYTES
        own = piece.whole if document.size(below) <= limit else piece.lines
        lines = [line for part in (*piece.leads, own) for line in part]
    if piece is unit.pieces[0] and piece.kind == "Paragraph" and prose.REFERS_BACK.match(document.of(piece.lines)):
        above = document.unit_at(unit.lines.start - 1)
        if above and document.size(above.lines) <= 2 * _CONTEXT_BYTES:
            lines = [*above.lines, *lines]
    return lines


def _offers(choice: Choice, model: Embedder | None) -> Iterator[_Offer]:
    """Offer the sections that say they hold for every task, and each rule that any edit of code would bring."""
    document = choice.document
    for section in document.sections:
        size = document.size(section.lines)
        opening = document.of(section.units[0].lines)[:200] if section.units else ""
        if section.level and size <= _SAFETY_SECTION_BYTES and orders.claims_every_task(f"{section.title}. {opening}"):
            yield _Offer(math.inf, choice, section.lines, _EVERY_TASK)
    book = of_instructions(document.text, model, lambda _: True)
    margins = delivered.score(book, Occasion("edit"), model, POLICY.rules).margins
    for row in np.flatnonzero(margins >= _EVERY_TASK_MARGIN).tolist():
        entry, passage = book.passages[row]
        first = entry.content.body_line - 1 + entry.content.body.count("\n", 0, passage.start)
        lines = range(first, first + entry.text(passage).count("\n") + 1)
        if unit := document.unit_at(first):
            pieces = (each for each in unit.pieces if each.lines.start < lines.stop and first < each.lines.stop)
            if kept := sorted({line for piece in pieces for line in _with_surroundings(document, unit, piece)}):
                worth = margins[row] - math.log(document.size(kept) / document.size(lines))
                yield from [_Offer(worth, choice, kept, _MOST_TASKS)] if worth >= _EVERY_TASK_MARGIN else ()


def _opening(document: Document) -> list[Unit]:
    """The first words of the file, and the first of an overview."""
    sections = [each for each in (document.root, *document.root.children[:1]) if each.level <= 1]
    chosen, room = [], _OPENING_BYTES
    for unit in (unit for section in sections for unit in section.units):
        room -= document.size(unit.lines)
        if "CodeBlock" in unit.kinds or room < 0:
            break
        chosen.append(unit)
    overview = next((each for each in document.sections[:12] if _OVERVIEW.fullmatch(prose.name(each.title))), None)
    return chosen + [
        unit for unit in (overview.units[:1] if overview else ()) if document.size(unit.lines) <= _TABLE_BYTES
    ]


def _tidy(choice: Choice) -> None:
    """Keep the rest of whatever has nearly all stayed, which beats repeating it or leaving a scrap for a note."""
    document = choice.document
    rest: defaultdict[Section, list[Unit]] = defaultdict(list)
    for unit in document.units:
        reasons = [choice.why[line] for line in unit.lines if line in choice.why]
        left = document.size(line for line in unit.lines if line not in choice.why)
        if reasons and left <= max(80, document.size(unit.lines) // 4):
            choice.keep(unit.lines, SAFETY_RULE if SAFETY_RULE in reasons else reasons[0])
        if not choice.holds(unit):
            rest[unit.section].append(unit)
    for section, units in rest.items():
        begun = len(units) < len(section.units)
        scrap = _SCRAP_BYTES if section in (document.root, document.top) else _SCRAP_BYTES // 3 if begun else 0
        if sum(document.size(unit.lines) for unit in units) < scrap:
            choice.keep([line for unit in units for line in unit.lines], "goes with the text beside it")
        elif not any(document.shown(unit.lines).strip() for unit in units):
            choice.keep([line for unit in units for line in unit.lines], "a comment")
