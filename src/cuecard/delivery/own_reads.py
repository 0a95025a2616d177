"""Notice the notes that an agent has read with its own tools, so that they are not delivered as well."""

from itertools import accumulate

from cuecard.delivery import lookup
from cuecard.delivery.ledger import Delivery
from cuecard.delivery.view import View
from cuecard.events import AfterTool
from cuecard.index.entry import Entry
from cuecard.index.passages import LABEL, Span
from cuecard.notes.note import SUFFIXES
from cuecard.results import Context, Decision
from cuecard.system.patterns import regex

_MAX_FILES = 50
_LINE_NUMBER = regex(r"(?m)^ *[0-9]+\t")  # as `cat -n` and `nl` print it


def seen(view: View, event: AfterTool) -> Delivery:
    found: dict[Entry, list[Span]] = {}
    for path in [path for path in event.call.action().reads if path.name.lower().endswith(SUFFIXES)][:_MAX_FILES]:
        if (entry := lookup.relations_for(view, str(path), view.index.relations).names.at(path)) and (
            spans := _lines(entry, *event.lines) if event.lines else _printed(entry, event.output.replace("\r\n", "\n"))
        ):
            found[entry] = spans
    decisions = []
    for entry, spans in found.items():
        note_id, whole = view.holder(entry).names.id_of(entry), spans == [_all(entry)]
        reason = "read by the agent"
        decisions.append(
            Decision(note_id, entry.content.title, "note" if whole else "excerpt", reason, 0, entry.revision)
        )
    given = tuple((entry.revision, span) for entry, spans in found.items() for span in spans)
    return Delivery(Context(notes=tuple(decisions)), given)


def _lines(entry: Entry, first_line: int, lines: int) -> list[Span]:
    body = entry.content.body
    starts = [0, *accumulate(len(line) + 1 for line in body.split("\n"))]
    first = first_line - entry.content.body_line
    start, end = (min(starts[min(max(line, 0), len(starts) - 1)], len(body)) for line in (first, first + lines))
    return [(start, end)] if end > start else []


def _printed(entry: Entry, output: str) -> list[Span]:
    """The spans of the note that a command's output shows: `cat` reads a note, but `wc` and `git add` do not."""
    if _LINE_NUMBER.search(output):
        output += _LINE_NUMBER.sub("", output)
    if entry.content.body.strip() and entry.content.body.strip() in output:
        return [_all(entry)]
    return [(p.start, p.end) for p in entry.analysis.passages[:2000] if p != LABEL and entry.text(p) in output]


def _all(entry: Entry) -> Span:
    return 0, len(entry.content.body)
