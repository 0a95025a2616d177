"""Load notes on request: by name, with what they require, a section or a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cuecard.delivery import wording
from cuecard.delivery.ledger import AlreadyDelivered, Delivery
from cuecard.delivery.requirements import with_requirements
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index.entry import Entry
from cuecard.index.passages import Span
from cuecard.index.relations import Relations
from cuecard.notes import markdown
from cuecard.results import Context, Decision
from cuecard.system.classes import dataclass

PAGE_BYTES = 10_000
_ANSWER_BYTES = 30_000  # under what any host cuts short
_MAX_NAMES = 50


@dataclass(frozen=True, slots=True)
class Request:
    names: Sequence[str]
    section: str | None = None
    page: int = 1
    force: bool = False


def load(relations_for: Callable[[str], Relations], request: Request, given: AlreadyDelivered) -> Delivery:
    """Load names that may belong to several indexes."""
    groups: dict[Relations, list[str]] = {}
    for name in request.names[: _MAX_NAMES + 1]:
        groups.setdefault(relations_for(name), []).append(name)
    if not 0 < len(request.names) <= _MAX_NAMES:
        raise CuecardError(f"Name from 1 to {_MAX_NAMES} notes, by id or path.")
    parts, room = list[Delivery](), _ANSWER_BYTES
    for relations, names in groups.items():
        try:
            parts.append(_load(relations, replace(request, names=names), given, room))
        except NotFoundError as error:
            if len(groups) == 1:
                raise
            parts.append(Delivery(Context(str(error))))
        room -= wording.size(parts[-1].context.text)
    return Delivery.joined(*parts)


def _load(relations: Relations, request: Request, given: AlreadyDelivered, room: int) -> Delivery:
    """Load the named notes and what they require. One bad name does not stop the rest; if all are bad, it raises."""
    names = relations.names
    parts: list[str] = []
    asked: dict[Entry, tuple[list[Span], int]] = {}
    for name in request.names:
        try:
            entry = names.resolve(name)
            asked[entry] = _pages(entry, request.section), request.page
            if not 1 <= request.page <= len(asked[entry][0]):
                count = len(asked.pop(entry)[0])
                raise NotFoundError(f"{names.id_of(entry)} has no page {request.page}. Ask for one from 1 to {count}.")
        except NotFoundError as error:
            parts.append(str(error))
    if not asked:
        raise NotFoundError("\n".join(parts))
    whole_notes = request.page == 1 and not request.section
    required = with_requirements(relations, asked) if whole_notes else dict.fromkeys(asked)
    # What was asked for gets the room first; what it requires is shown first.
    wanted = asked | {entry: (_pages(entry, None), 1) for entry in required if entry not in asked}
    texts: dict[Entry, str] = {}
    decisions, spans = [], []
    for entry, (pages, page) in list(wanted.items())[: 2 * _MAX_NAMES]:
        note_id, span = names.id_of(entry), pages[page - 1]
        reason = f"required by {names.id_of(by)}" if entry not in asked and (by := required[entry]) else "asked for"
        text = _page_text(relations, entry, pages, page, request.section if entry in asked else None)
        if entry not in asked and (why := entry.content.why_withheld):
            texts[entry] = f"{note_id} ({reason}) is left out: {why}."
            decisions.append(Decision(note_id, entry.content.title, "withheld", why))
        elif given.has(entry.revision, *span) and not request.force:
            texts[entry] = (
                f"{note_id} is already in this context, at revision {entry.revision}. force=true gives it again."
            )
            decisions.append(
                Decision(note_id, entry.content.title, "withheld", "already in this context", 0, entry.revision)
            )
        elif wording.size(text) > room:
            texts[entry] = f"{note_id} ({reason}) did not fit in this answer. Load it by itself."
            decisions.append(Decision(note_id, entry.content.title, "withheld", "did not fit in the answer"))
        else:
            texts[entry], room = text, room - wording.size(text)
            whole = span == (0, len(entry.content.body))
            decisions.append(
                Decision(
                    note_id,
                    entry.content.title,
                    "note" if whole else "excerpt",
                    reason,
                    wording.tokens(text),
                    entry.revision,
                )
            )
            spans.append((entry.revision, span))
        for name in entry.content.requires[:_MAX_NAMES]:
            if names.meant_by(entry.mount, entry.folder, name) is None:
                parts.append(f'{note_id} requires "{name[:200]}", which is not a note.')
    text = "\n".join((*(texts[entry] for entry in required if entry in texts), *parts))
    notes = tuple(decision for decision in decisions if decision.outcome != "withheld")
    withheld = tuple(decision for decision in decisions if decision.outcome == "withheld")
    return Delivery(Context(text, wording.tokens(text), notes, (), withheld), tuple(spans))


def _pages(entry: Entry, section: str | None) -> list[Span]:
    body = entry.content.body
    found = markdown.find_section(body, section, entry.content.id, exactly=False) if section else None
    start, end = (found.start, found.end) if found else (0, len(body))
    pages = []
    while (limit := start + len(body[start : start + PAGE_BYTES].encode()[:PAGE_BYTES].decode(errors="ignore"))) < end:
        breaks = (body.rfind(mark, (start + limit) // 2, limit) for mark in ("\n#", "\n\n", "\n", " "))
        stop = next((at + 1 for at in breaks if at > 0), limit)
        pages.append((start, stop))
        start = stop
    return [*pages, (start, end)]


def _page_text(relations: Relations, entry: Entry, pages: list[Span], page: int, section: str | None) -> str:
    start, end = pages[page - 1]
    attributes = {"revision": entry.revision} | ({"section": section} if section else {})
    if len(pages) > 1:
        attributes["page"] = f"{page} of {len(pages)}"
    stretch = entry.content.body[start:end]
    room = PAGE_BYTES if page == 1 and not section else 0
    text = wording.note(relations, entry, stretch if stretch.strip() else None, room, **attributes)
    if page < len(pages):
        text += f"\nFor more of {relations.names.id_of(entry)}, pass page={page + 1}"
        later = {
            p.headings[min(1, len(p.headings) - 1)]: None
            for p in entry.analysis.passages
            if p.start >= end and p.headings
        }
        text += f", or a section: {'; '.join(later)[:600]}" if later and not section else "."
    return text
