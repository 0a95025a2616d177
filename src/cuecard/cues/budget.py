"""Turn the gate's verdicts into text that fits the budget and repeats nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cuecard.config import Settings
from cuecard.cues import wording
from cuecard.cues.certain import ALWAYS
from cuecard.cues.gate import Candidate
from cuecard.cues.ledger import POINTED_TO, Delivery, Given
from cuecard.cues.requiring import with_requirements
from cuecard.results import Context, Decision, Outcome
from cuecard.search.entry import Entry
from cuecard.search.passages import LABEL, Passage, Span
from cuecard.search.relations import Relations

MAX_POINTERS = 3

_LEAST_ALLOWANCE = 1500  # bytes, for a match that barely clears the bar
_SHORT_NOTE = 1500  # bytes: up to this a note goes whole, and up to twice this if the prompt is on its topic
_EXCERPT_SHARE = 0.12  # of a long note, on one prompt: past that, the agent is better off loading it
# For the notes split from one file, which together are excerpted as that file would be.
_SHORT_PART = 1200  # bytes: up to this the best of them goes whole, if on topic and the context has few of them
_PARTS_SHARE, _PARTS_BYTES = 0.25, 2500  # of them all, whichever is more, on a context's first prompt
_PARTS_HELD = 0.28  # of them all: once a context holds this much, a prompt adds only `_LEAST_FOR_PARTS`
_LEAST_FOR_PARTS = 900
_PARTS_WRAPPERS, _SPAN_WRAPPER = 700, 60  # bytes that name the notes and headings, in all and for one passage
_POINTER_ROOM = 150
_FRAME = wording.size(wording.delivery([""], [""]))


@dataclass(slots=True)
class _Piece:
    candidate: Candidate
    relations: Relations
    passages: list[Passage] = field(default_factory=list)
    whole: bool = False
    text: str = ""

    @property
    def spans(self) -> list[Span]:
        if self.whole:
            return [(0, len(self.candidate.entry.content.body))]
        return [(passage.start, passage.end) for passage in self.passages]

    def rendered(self) -> "_Piece":
        entry = self.candidate.entry
        text = (
            wording.note(self.relations, entry) if self.whole else wording.excerpt(self.relations, entry, self.passages)
        )
        return replace(self, text=text)


class Plan:
    """One event's delivery. Found text is chosen as if the context were empty, and what it holds is then taken
    out. So a repeated prompt gets silence, and not the next-best passages."""

    def __init__(self, relations: Relations, settings: Settings, given: Given, barred: Callable[[Entry], str]) -> None:
        self._relations, self._names = relations, relations.names
        self._settings, self._given, self._barred = settings, given, barred
        self._limit = settings.max_tokens * wording.BYTES_PER_TOKEN - _FRAME
        self._session_room = (settings.session_tokens - given.tokens) * wording.BYTES_PER_TOKEN - _FRAME
        self._pieces: dict[Entry, _Piece] = {}
        self._pointers: list[tuple[Candidate, str]] = []
        self.withheld: dict[Entry, str] = {}

    def make(self, cued: Sequence[Candidate], found: Sequence[Candidate] = (), confidence: float = 0) -> Delivery:
        """Cued notes have first call on the budget; what a search found shares the rest."""
        due = self._wanted(cued)
        due += self._required([candidate.entry for candidate in due])
        self._place_cued(due)
        settled = {candidate.entry.revision for candidate in due}
        self._place_found([each for each in self._wanted(found) if each.entry.revision not in settled], confidence)
        return self._delivery([*cued, *found])

    def _place_cued(self, due: Sequence[Candidate]) -> None:
        """Whole, or else named: none is dropped in silence."""
        pieces = [piece for candidate in due if (piece := self._unseen(_Piece(candidate, self._relations, whole=True)))]
        short = len(pieces) > self._settings.max_notes or sum(wording.size(p.text) + 1 for p in pieces) > self._limit
        room = self._limit - short * min(_POINTER_ROOM * len(pieces), self._limit // 3)
        left_over = []
        for piece in pieces:
            candidate = piece.candidate
            own_room = room if candidate.reason == ALWAYS else min(room, self._session_room)
            if self._used() + wording.size(piece.text) < own_room and len(self._pieces) < self._settings.max_notes:
                self._pieces[candidate.entry] = piece
            elif POINTED_TO in self._given.spans.get(candidate.entry.revision, ()):
                self.withheld[candidate.entry] = f"already named in this context; {candidate.reason}"
            else:
                left_over.append(replace(candidate, reason=f"no room in the budget; {candidate.reason}"))
        lines = [wording.pointer(self._relations, candidate.entry, must_read=True) for candidate in left_over]
        if self._used() + sum(wording.size(line) + 1 for line in lines) >= self._limit and left_over:
            ids = [wording.marked_id(self._relations, candidate.entry) for candidate in left_over]
            line, count = wording.roll_call(ids, self._limit - self._used())
            lines = [line, *[""] * (count - 1)]
            # Those that it only counts are not on record as named, so the next event names them.
            self.withheld |= {each.entry: f"counted but not named; {each.reason}" for each in left_over[len(lines) :]}
        self._pointers += zip(left_over, lines, strict=False)

    def _place_found(self, wanted: Sequence[Candidate], confidence: float) -> None:
        for_text = [candidate for candidate in wanted if candidate.verdict == "text"]
        kept_for_pointers = min(_POINTER_ROOM * min(max(len(wanted) - 1, 0), MAX_POINTERS), self._limit // 4)
        room = min(self._limit - kept_for_pointers, self._session_room)
        doubtful = _LEAST_ALLOWANCE + confidence * max(self._limit - _LEAST_ALLOWANCE, 0)
        self._choose(
            for_text[: self._settings.max_notes - len(self._pieces)], room, min(room, self._used() + int(doubtful))
        )
        chosen = [candidate.entry for candidate in for_text if candidate.entry in self._pieces]
        for entry in chosen:
            piece = self._unseen(self._pieces.pop(entry))
            if piece is not None and self._used() + wording.size(piece.text) < self._limit:
                self._pieces[entry] = piece
        required = self._required(chosen)
        for candidate in required:
            piece = self._unseen(_Piece(candidate, self._relations, whole=True))
            if (
                piece
                and self._used() + wording.size(piece.text) < room
                and len(self._pieces) < self._settings.max_notes
            ):
                self._pieces[candidate.entry] = piece
        pointed = {candidate.entry: candidate for candidate in (*for_text, *required)}
        near_misses = [candidate for candidate in wanted if candidate.entry not in pointed]
        self._point_to([c for c in (*pointed.values(), *near_misses) if c.entry not in self._pieces])

    def _wanted(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        wanted: dict[str, Candidate] = {}
        for candidate in candidates:
            entry = candidate.entry
            if candidate.verdict == "nothing":
                self.withheld.setdefault(entry, candidate.reason)
            elif barred := entry.content.why_withheld or self._barred(entry):
                self.withheld.setdefault(entry, f"{barred}; {candidate.reason}")
            elif (first := wanted.setdefault(entry.revision, candidate)) is not candidate:
                self.withheld[entry] = f"a copy of {self._names.id_of(first.entry)}"
        return list(wanted.values())

    def _choose(self, candidates: Sequence[Candidate], room: int, allowance: int) -> None:
        offers = [
            (number == place == 0, worth, candidate, passage)
            for number, candidate in enumerate(candidates)
            for place, (worth, passage) in enumerate(candidate.passages)
        ]
        for is_first, _, candidate, passage in sorted(offers, key=lambda offer: (not offer[0], -round(offer[1], 4))):
            entry = candidate.entry
            piece = self._pieces.get(entry)
            if piece is not None and piece.whole:
                continue
            length = len(entry.content.body) + len(entry.content.properties)
            others = self._used() - (wording.size(piece.text) + 1 if piece else 0)
            parts = self._relations.parts.beside(entry)
            if piece is None:
                piece = _Piece(candidate, self._relations)
                short = _SHORT_NOTE * (2 if candidate.on_topic else 1)
                if len(parts) > 1:
                    short = _SHORT_PART * (is_first and candidate.on_topic and self._share_of(parts) >= _PARTS_BYTES)
                if length <= short:
                    whole = replace(piece, whole=True).rendered()
                    fits_in = room if is_first or candidate.on_topic else allowance
                    if others + wording.size(whole.text) < fits_in:
                        self._pieces[entry] = whole
                        continue
            fits_in = min((room if is_first else allowance) - others, max(_SHORT_NOTE, int(_EXCERPT_SHARE * length)))
            if len(parts) > 1 and is_first:
                fits_in = room - others
            elif len(parts) > 1:
                beside = sum(wording.size(p.text) for e, p in self._pieces.items() if e in parts and e is not entry)
                fits_in = min(min(room, allowance + _PARTS_WRAPPERS) - others, self._share_of(parts) - beside)
            if (
                passage not in piece.passages
                and (passage != LABEL or candidate.by_property)
                and wording.size(piece.text) + passage.end - passage.start < fits_in
            ):
                longer = replace(piece, passages=[*piece.passages, passage]).rendered()
                if wording.size(longer.text) < fits_in:
                    self._pieces[entry] = longer

    def _share_of(self, parts: set[Entry]) -> int:
        """It shrinks as the context fills, or a long session would get back the whole file that was split."""
        whole = sum(len(part.content.body) for part in parts) or 1
        spans = (span for part in parts for span in self._given.spans.get(part.revision, ()))
        held = sum(end - start + _SPAN_WRAPPER for start, end in spans)
        return max(int(max(_PARTS_SHARE * whole, _PARTS_BYTES) * (1 - held / (_PARTS_HELD * whole))), _LEAST_FOR_PARTS)

    def _required(self, entries: list[Entry]) -> list[Candidate]:
        settled = {*entries, *self._pieces, *(candidate.entry for candidate, _ in self._pointers)}
        return [
            Candidate(other, "text", f"required by {self._names.id_of(by)}")
            for other, by in with_requirements(self._relations, entries).items()
            if by is not None and other not in settled and not (other.content.why_withheld or self._barred(other))
        ]

    def _unseen(self, piece: _Piece) -> _Piece | None:
        """The piece less what the context holds, or None if that is all of it."""
        entry = piece.candidate.entry
        if all(span == POINTED_TO for span in self._given.spans.get(entry.revision, ())):
            return piece.rendered()
        offered = entry.analysis.passages if piece.whole else piece.passages
        offered = [passage for passage in offered if passage != LABEL or entry.content.properties]
        if new := [p for p in offered if not self._given.has(entry.revision, p.start, p.end)]:
            return replace(piece, passages=new, whole=False).rendered()
        self.withheld[entry] = f"already in this context; {piece.candidate.reason}"
        return None

    def _point_to(self, candidates: Sequence[Candidate]) -> None:
        places = MAX_POINTERS
        for candidate in candidates:
            entry, reason = candidate.entry, candidate.reason
            if entry in self.withheld and self.withheld[entry].startswith("already"):
                continue
            if candidate.verdict == "text":
                spent = self._session_room < self._limit
                reason = f"{'the session budget is spent' if spent else 'no room in the budget'}; {reason}"
            best = candidate.passages[0][1] if candidate.passages else LABEL
            line = wording.pointer(self._relations, entry, best)
            places -= 1
            if self._given.spans.get(entry.revision):
                self.withheld[entry] = f"already named in this context; {reason}"
            elif places < 0 or self._used() + wording.size(line) >= self._limit:
                self.withheld[entry] = f"no room for another pointer; {reason}"
            else:
                self._pointers.append((replace(candidate, reason=reason), line))

    def _used(self) -> int:
        texts = (*(piece.text for piece in self._pieces.values()), *(line for _, line in self._pointers if line))
        return sum(wording.size(text) + 1 for text in texts)

    def _delivery(self, candidates: Sequence[Candidate]) -> Delivery:
        def decision(entry: Entry, outcome: Outcome, reason: str, text: str = "") -> Decision:
            return Decision(
                self._names.id_of(entry), entry.content.title, outcome, reason, wording.tokens(text), entry.revision
            )

        pieces = self._pieces.items()
        notes = [decision(e, "note" if p.whole else "excerpt", p.candidate.reason, p.text) for e, p in pieces]
        pointers = [decision(c.entry, "pointer", c.reason, line) for c, line in self._pointers]
        told = {*self._pieces, *(candidate.entry for candidate, _ in self._pointers)}
        ordered = dict.fromkeys((*(candidate.entry for candidate in candidates), *self.withheld))
        withheld = [decision(e, "withheld", self.withheld[e]) for e in ordered if e in self.withheld and e not in told]
        text = wording.delivery([piece.text for _, piece in pieces], [line for _, line in self._pointers if line])
        reason = "" if text or not withheld else f"The closest note, {withheld[0].id}: {withheld[0].reason}."
        spans = [(entry.revision, span) for entry, piece in pieces for span in piece.spans]
        spans += [(candidate.entry.revision, POINTED_TO) for candidate, _ in self._pointers]
        context = Context(text, wording.tokens(text), tuple(notes), tuple(pointers), tuple(withheld[:5]), reason)
        return Delivery(context, tuple(spans))
