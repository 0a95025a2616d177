"""Turn one file's part of a plan into its stub and its notes, and prove that nothing is lost."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cuecard.edits import keys
from cuecard.edits.source import Source, Splice
from cuecard.errors import CuecardError
from cuecard.notes import enclosures, frontmatter, links, prose
from cuecard.notes.listings import INDEX
from cuecard.upkeep.split import link_repair, plan, safety
from cuecard.upkeep.split.document import Document, Section
from cuecard.upkeep.split.groups import Cut
from cuecard.upkeep.split.labels import POINTER_HEADING, Labeller
from cuecard.upkeep.split.link_repair import Adjustment, Relinker
from cuecard.upkeep.startup.splits import POINTER_WORDS

_POINTER = f"""## {POINTER_HEADING}

The rest is in [{{name}}]({{link}}), {POINTER_WORDS}. Read what applies before a task, and add new rules there.
"""
_SHORT_POINTER = f"More in [{{name}}]({{link}}), {POINTER_WORDS}.\n"


@dataclass(frozen=True, slots=True)
class Rendered:
    stub: bytes
    notes: dict[Path, bytes]
    adjustments: list[Adjustment]
    paused: dict[Path, list[str]]  # the commands that each note pauses
    repeated: int  # lines that are now in two places: headings, link definitions, and rules from lists that moved


def note_text(
    fields: Mapping[str, str | list[str]], body: str, guards: Sequence[str] = (), more: Sequence[str] = ()
) -> str:
    lines = _key_lines({key: value for key, value in fields.items() if value})
    lines += ["guards:", *(f"  - {guard}" for guard in guards)] if guards else []
    return "\n".join(("---", *lines, *more, "---", "", body, ""))


def check_lines(offer: plan.Check) -> list[str]:
    """The frontmatter that holds an offered check."""
    return ["checks:", *(f"  {' ' if at else '-'} {line}" for at, line in enumerate(_key_lines(offer.check)))]


def _key_lines(fields: Mapping[str, str | list[str]]) -> list[str]:
    return [f"{key}: {keys.scalar(v) if isinstance(v, str) else keys.flow_list(v)}" for key, v in fields.items()]


def stub_lines(document: Document, kept: Iterable[int], claimed: Iterable[int]) -> set[int]:
    """The lines of the stub: those kept or unclaimed, with the headings above them."""
    lines = set(kept) | (set(range(len(document.lines))) - set(claimed))
    sections = {document.section_at(line) for line in lines if document.lines[line].strip()}
    return lines | {line for section in sections for above in section.path for line in above.heading}


class Renderer:
    def __init__(self, document: Document, file: plan.File, places: list[Path]) -> None:
        """`places` has the path of each of the file's notes."""
        self._document, self._file = document, file
        count = len(document.lines)
        self._notes = {
            place: (note, plan.read(note.lines, count, f"{file.path}, note {note.name}"))
            for place, note in zip(places, file.notes, strict=True)
        }
        self._owners: dict[int, Path] = {}
        for place, (note, lines) in self._notes.items():
            for line in lines:
                if line < document.first or (self._owners.setdefault(line, place) != place and self._has_text(line)):
                    problem = "is frontmatter" if line < document.first else "is in another note too"
                    raise CuecardError(f"{file.path}, note {note.name}: line {line + 1} {problem}. Take it out.")
        self._kept = {line for each in file.keep for line in plan.read(each.lines, count, f"{file.path}, keep")}
        self._stub = stub_lines(document, self._kept, self._owners)
        self._quotes = self._quotes_by_place()
        self._stub |= {line for at in self._quotes for above in document.section_at(at).path for line in above.heading}
        self._definitions = link_repair.definitions(document)
        self._stub |= {*self._defining(self._stub), *document.tags_around(self._stub)}
        self._sealed = {line for lines in document.sealed for line in lines}
        self._relinker = Relinker(document, self._home_of)
        self._check_blocks()

    def render(self, index: Path, extra: Mapping[str, str], *, is_main: bool) -> Rendered:
        """Build and prove the stub and notes. The stub points to `index`, and `extra` has keys for every note."""
        document, origin = self._document, self._document.source.path
        notes, placed = {}, {origin: sorted(self._stub)}
        for place, (_, lines) in self._notes.items():
            placed[place] = [*sorted({*lines, *document.tags_around(lines)}), *self._defining(lines)]
        changes = {place: self._relinker.adjustments(lines, place) for place, lines in placed.items()}
        changes[origin] = [each for each in changes[origin] if each.line not in self._sealed]
        texts = {place: self._texts(lines, changes[place]) for place, lines in placed.items()}
        paused = {place: self._paused(place) for place in self._notes}
        for place, (note, _) in self._notes.items():
            runs = [[texts[place][line] for line in run] for run in _in_runs(placed[place])]
            body = "\n\n".join(filter(None, (_without_blank_ends(run) for run in runs)))
            guards = [f"command: {keys.scalar(command)}\n    pause: true" for command in paused[place]]
            notes[place] = note_text({**_fields(note), **extra}, body, guards).replace("\n", document.newline).encode()
        stub = self._with_pointer(self._stub_source(changes[origin]), index, is_main=is_main).data
        expected = {line: text for each in reversed(texts.values()) for line, text in each.items()}
        prove(self._file.path, [expected.get(line, text) for line, text in enumerate(document.lines)], stub, notes)
        times = Counter(line for lines in placed.values() for line in lines if document.lines[line].strip())
        adjustments = sorted(
            {each for found in changes.values() for each in found}, key=lambda a: (a.line, a.start, a.new)
        )
        return Rendered(stub, notes, adjustments, paused, sum(count > 1 for count in times.values()))

    def _quotes_by_place(self) -> dict[int, list[str]]:
        """The sentences to repeat, by the first line of the unit that they come from."""
        document, places = self._document, defaultdict(list)
        for each in self._file.quotes:
            unit = document.unit_at(each.line - 1)
            own = (piece.lines for piece in (unit.pieces if unit else ()) if each.line - 1 in piece.lines)
            if not (unit and any(each.text in safety.quotable(document, lines) for lines in own)):
                raise CuecardError(
                    f"{self._file.path}: the quote for line {each.line} is not in the text there. "
                    "Copy it word for word, or take it out of `quotes`."
                )
            if each.line - 1 not in self._stub:
                places[unit.lines.start].append(each.text)
        return places

    def _paused(self, place: Path) -> list[str]:
        moved = (each for each in self._file.pauses if each.line - 1 not in self._stub)
        return list(dict.fromkeys(each.command for each in moved if self._owners.get(each.line - 1) == place))

    def _has_text(self, line: int) -> bool:
        return bool(self._document.lines[line].strip()) and self._document.unit_at(line) is not None

    def _texts(self, lines: list[int], adjustments: list[Adjustment]) -> dict[int, str]:
        by_line = defaultdict(list)
        for each in adjustments:
            by_line[each.line].append(each)
        return {line: link_repair.adjusted(self._document.lines[line], by_line[line]) for line in lines}

    def _defining(self, lines: Iterable[int]) -> list[int]:
        """The link definitions that these lines use and lack."""
        held = set(lines)
        text = self._document.of(sorted(held)).casefold() if self._definitions else ""
        used = {line for label, own in self._definitions.items() if label in text for line in own}
        return sorted(used - held)

    def _home_of(self, section: Section) -> Path:
        moved = (self._owners[line] for line in section.lines if line in self._owners)
        stays = section.heading.start in self._stub and section.heading.start not in self._owners
        return self._document.source.path if stays else next(moved, self._document.source.path)

    def _check_blocks(self) -> None:
        document = self._document
        for lines in document.sealed:
            if not self._owners.keys().isdisjoint(lines):
                raise CuecardError(
                    f"{self._file.path}: the plan moves text from the tagged or marked block on lines "
                    f"{plan.written(lines)}, which a tool may own. Take those lines out of the notes. "
                    "If the block is yours, put a heading in place of its tags and save a new plan."
                )
        for block in document.blocks:
            lines = document.lines_of(block)
            homes = {self._owners.get(line) for line in lines}
            stays = {line in self._stub for line in lines}
            if len(homes) > 1 or (
                block.kind == "CodeBlock" and len(stays) > 1 and not document.swallowed_headings(block)
            ):
                kind = {"CodeBlock": "fence", "List": "list", "Table": "table"}.get(block.kind, "paragraph")
                raise CuecardError(
                    f"{self._file.path}: the plan cuts the {kind} on lines {plan.written(lines)}. "
                    "Give all of it to one note, or to none."
                )

    def _stub_source(self, adjustments: list[Adjustment]) -> Source:
        document, end = self._document, len(self._document.text)
        splices = []
        for each in adjustments:
            start = document.starts[each.line] + each.start
            splices.append(Splice(start, start + len(each.old), each.new))
        splices += [
            Splice(at := document.starts[n], at, self._quoted(range(n, n + 1))) for n in {*self._quotes} & self._stub
        ]
        for run in plan.runs(set(range(len(document.lines))) - self._stub):
            gap = self._quoted(run) or ("\n" if self._needs_gap(run.start - 1, run.stop) else "")
            splices.append(Splice(document.starts[run.start], min(document.starts[run.stop], end), gap))
        return document.source.spliced(splices)

    def _quoted(self, lines: range) -> str:
        """The sentences that are repeated in place of these lines, each as a paragraph."""
        text = "".join(f"{each}\n\n" for line in lines for each in self._quotes.get(line, ()))
        return f"\n{text}" if text and lines.start and self._document.lines[lines.start - 1].strip() else text

    def _needs_gap(self, above: int, below: int) -> bool:
        """Whether two lines that become neighbours need a blank one between. Those of one list or table do not."""
        document = self._document
        if above < 0 or below == len(document.lines) or not all(document.lines[at].strip() for at in (above, below)):
            return False
        unit = document.unit_at(below)
        pieces = unit.pieces if unit and above in unit.lines else []
        kinds = [next((p.kind for p in pieces if line in p.lines), "") for line in (above, below)]
        return kinds != ["Item", "Item"] and kinds[1] != "TableRow"

    def _with_pointer(self, stub: Source, index: Path, *, is_main: bool) -> Source:
        # The local scope's folder stays where it is when the project is moved.
        link = links.quoted(index.as_posix()) if self._file.scope == "local" else link_repair.link_to(index, stub.path)
        if POINTER_WORDS in stub.text and f"{INDEX})" in stub.text:
            return stub
        name = re.sub(r"^(?:\.\./)+", "", link) if self._file.scope == "project" else "my private notes"
        pointer = (_POINTER if is_main else _SHORT_POINTER).format(name=name, link=link)
        for each in enclosures.find(stub.text).enclosures:
            if not each.closing and not stub.text[each.closing.stop :].strip():  # it would take the pointer in
                start = stub.text.rfind("\n", 0, each.opening.start) + 1
                return stub.spliced([Splice(start, start, f"{pointer}\n")])
        gap = "\n" * max(2 - (len(stub.text) - len(stub.text.rstrip("\n"))), 0) if stub.text else ""
        last = stub.spliced([Splice(len(stub.text), len(stub.text), gap + pointer)])
        if any(each.start > len(stub.text) for each in links.placed(last.text, last.front)):
            return last
        return stub.spliced([Splice(stub.front.end, stub.front.end, f"{pointer}\n")])  # it ends in an open fence


def prove(name: str, wanted: list[str], stub: bytes, notes: Mapping[Path, bytes]) -> None:
    """Raise unless the bytes to be written hold all of `wanted`: every original line, with its links adjusted."""
    found = Counter(Document(Path(name), stub).lines)
    for path, data in notes.items():
        text = Source(path, data).text
        found.update(text[frontmatter.parse(text).end :].split("\n"))
    for number, line in enumerate(wanted, 1):
        found[line] -= 1
        if found[line] < 0 and line.strip():
            raise CuecardError(
                f"{name}:{number}: this line would be lost, so nothing was changed. Keep it in the plan."
            )


def _fields(note: plan.Note) -> dict[str, str | list[str]]:
    texts = {"type": note.type, "title": note.title, "description": note.description}
    lists = {"tags": note.tags, "paths": note.paths, "commands": note.commands}
    return {**texts, **lists, "needs_review": ("description" if note.rewrite else "")}


def _in_runs(lines: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for line in lines:
        if runs and runs[-1][-1] == line - 1:
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _without_blank_ends(lines: list[str]) -> str:
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""


def missing(document: Document) -> dict[str, str | list[str]]:
    """The frontmatter that the file lacks. No cues, since `paths` would change when a host loads it."""
    whole = Cut(document.units, [document.top], document.size(range(len(document.lines))))
    if not whole.units:
        return {}
    label = Labeller(document, [whole]).label(whole, prose.masked(document.title), "")
    fields: dict[str, str | list[str]] = {"type": label.type, "title": label.title, "description": label.description}
    fields |= {"tags": label.tags} | ({"needs_review": "description"} if label.rewrite else {})
    present = document.source.front.fields.keys() | {
        ("needs_review" if "description" in document.source.front.fields else "")
    }
    return {key: value for key, value in fields.items() if key not in present}


def memory_type(document: Document) -> dict[str, str | list[str]]:
    """The `type` to set on a memory, if any. It must match the category: Claude Code's rewrites take it for that."""
    fields = document.source.front.fields
    nested = fields.get("metadata")
    category = nested.get("type") if isinstance(nested, dict) else None
    if not isinstance(category, str) or not category:
        return {} if "type" in fields else {"type": "project"}
    return {} if fields.get("type") == category else {"type": category}
