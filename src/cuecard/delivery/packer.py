"""Fit notes, pointers and observations into one event's budget, and repeat nothing that the context has."""

from collections.abc import Sequence, Set
from dataclasses import replace

from cuecard.delivery import past_packer, wording
from cuecard.delivery.candidate import Candidate
from cuecard.delivery.copies import Copies
from cuecard.delivery.exclusions import Exclusions
from cuecard.delivery.ledger import POINTED_TO, AlreadyDelivered, Delivery
from cuecard.delivery.policy import Policy
from cuecard.delivery.queries import Recipient
from cuecard.delivery.reasons import Reason, Why
from cuecard.delivery.requirements import with_requirements
from cuecard.delivery.settled import Recalled
from cuecard.delivery.view import View
from cuecard.delivery.wording import BYTES_PER_TOKEN, size
from cuecard.index.entry import Entry
from cuecard.index.passages import LABEL, Passage, Span
from cuecard.index.relations import Relations
from cuecard.memory.observation import FIX
from cuecard.results import Context, Decision, Outcome
from cuecard.system.classes import dataclass

_FRAME = size(wording.delivery([""], [""]))


@dataclass(frozen=True, slots=True)
class _Piece:
    """A note as it would be delivered: whole, or these passages of it."""

    candidate: Candidate
    passages: tuple[Passage, ...] = ()
    whole: bool = False
    text: str = ""

    @property
    def spans(self) -> list[Span]:
        if self.whole:
            return [(0, len(self.candidate.entry.content.body))]
        return [(passage.start, passage.end) for passage in self.passages]


class Packer:
    """Fills one event's budget. Found text is chosen as if the context were empty; what it holds is then taken out.

    So a repeated prompt gets silence, and not the next-best passages. The text `before` counts against what the host
    passes on, and that `after` against the budget too.
    """

    def __init__(
        self,
        view: View,
        to: Recipient,
        given: AlreadyDelivered,
        policy: Policy,
        relations: Relations | None = None,
        before: str = "",
        after: str = "",
        headings: tuple[str, str] = wording.NOTES,
    ) -> None:
        self._headings = headings
        self._relations = relations or view.index.relations
        self._names, self._settings, self._given = self._relations.names, view.settings, given
        self._sizes, self._policy = policy.sizes, policy
        self._exclusions = Exclusions(view, to)
        self._copies = Copies(view, to, given)
        host_room, reserved = to.room - _with_break(before), _with_break(after)
        self._reserved = reserved
        self._budget = min(view.settings.max_tokens * BYTES_PER_TOKEN, host_room) - reserved
        tokens = min(view.settings.max_tokens, host_room // BYTES_PER_TOKEN) + reserved // -BYTES_PER_TOKEN
        self._limit = tokens * BYTES_PER_TOKEN - _FRAME
        self._session_room = (view.settings.session_tokens - given.tokens) * BYTES_PER_TOKEN - _FRAME
        self._pieces: dict[Entry, _Piece] = {}
        self._pointers: list[tuple[Candidate, str]] = []
        self._lacks: dict[Entry, Reason] = {}  # what kept a found note's text out, where that was not the budget
        self.withheld: dict[Entry, Candidate] = {}  # each with the reason for that

    def notes(
        self, cued: Sequence[Candidate], found: Sequence[Candidate], confidence: float, quotable: Set[str] | None
    ) -> Delivery:
        """Pack the notes: those that are cued, then those that a search found, then rules."""
        due = self._wanted(cued)
        due += self._required([candidate.entry for candidate in due])
        self._place_cued(due)
        settled = {candidate.entry.revision for candidate in due}
        wanted = [each for each in self._wanted(found) if each.entry.revision not in settled]
        self._place_found([each for each in wanted if not each.is_rule], confidence)
        self._place_rules([each for each in wanted if each.is_rule and each.entry not in self._pieces])
        return self._delivery([*cued, *found], quotable)

    def observations(self, recalled: Sequence[Recalled], notes: Context, prompt: str) -> Delivery:
        """Pack observations into what the notes leave of the budget. Once the session's budget is spent, only fixes."""
        settings, spent = self._settings, self._given.tokens + notes.tokens + self._settings.recall_tokens
        if spent > settings.session_tokens:
            recalled = [each for each in recalled if each.step.draft.source == FIX]
        elif spent > settings.session_tokens / 2:
            recalled = [each for each in recalled if not each.is_doubtful]
        room = min(settings.recall_tokens * BYTES_PER_TOKEN - self._reserved, self._budget - size(notes.text) - 1)
        return past_packer.pack(recalled, room, settings.max_recalled, prompt, notes.text, self._policy)

    def _place_cued(self, due: Sequence[Candidate]) -> None:
        """Give each note whole if it fits, and name it if not."""
        pieces = [piece for candidate in due if (piece := self._unseen(_Piece(candidate, whole=True)))]
        room = self._limit
        if len(pieces) > self._settings.max_notes or sum(size(piece.text) + 1 for piece in pieces) > self._limit:
            room -= min(self._sizes.pointer * len(pieces), self._limit // self._sizes.cued_pointers_share)
        left_over = []
        for piece in pieces:
            candidate = piece.candidate
            if self._fits(piece, room if Why.ALWAYS in candidate.reason else min(room, self._session_room)):
                self._pieces[candidate.entry] = piece
            elif POINTED_TO in self._given.spans.get(candidate.entry.revision, ()):
                self._withhold(candidate, Why.ALREADY_NAMED())
            else:
                left_over.append(replace(candidate, reason=Why.NO_ROOM() + candidate.reason))
        lines = [wording.pointer(self._relations, candidate.entry, must_read=True) for candidate in left_over]
        if left_over and self._used() + sum(size(line) + 1 for line in lines) >= self._limit:
            ids = [wording.marked_id(self._relations, candidate.entry) for candidate in left_over]
            line, count = wording.roll_call(ids, self._limit - self._used())
            lines = [line, *("" for _ in range(count - 1))]
            for candidate in left_over[count:]:  # not on record as named, so the next event names them
                self._withhold(candidate, Why.ONLY_COUNTED())
        self._pointers += zip(left_over, lines, strict=False)

    def _place_found(self, wanted: Sequence[Candidate], confidence: float) -> None:
        """Give the best passages, then what their notes require, and point to the rest."""
        sizes, for_text = self._sizes, [candidate for candidate in wanted if candidate.verdict == "text"]
        pointers = min(max(len(wanted) - 1, 0), sizes.pointers)
        for_pointers = min(sizes.pointer * pointers, self._limit // sizes.found_pointers_share)
        room = min(self._limit - for_pointers, self._session_room)
        allowance = int(sizes.least_allowance + confidence * max(self._limit - sizes.least_allowance, 0))
        places = self._settings.max_notes - len(self._pieces)
        allowed = min(room, self._used() + allowance)
        self._choose(for_text[:places], room, allowed)
        for each in for_text[:places]:
            least = (self._rendered(_Piece(each, (passage,))) for _, passage in each.passages)
            if each.entry not in self._pieces and any(allowed <= self._used() + size(one.text) < room for one in least):
                self._lacks[each.entry] = Why.ALLOWANCE_SPENT(tokens=allowance // BYTES_PER_TOKEN)
        self._lacks |= {each.entry: Why.MOST_NOTES() for each in for_text[places:]}
        chosen = [candidate.entry for candidate in for_text if candidate.entry in self._pieces]
        for entry in chosen:
            piece = self._unseen(self._pieces.pop(entry))
            if piece is not None and self._used() + size(piece.text) < self._limit:
                self._pieces[entry] = piece
        pointed = {candidate.entry: candidate for candidate in (*for_text, *self._place_required(chosen, room))}
        near_misses = [candidate for candidate in wanted if candidate.entry not in pointed]
        self._point_to([each for each in (*pointed.values(), *near_misses) if each.entry not in self._pieces])

    def _place_rules(self, wanted: Sequence[Candidate]) -> None:
        """Give rules in order of worth, and then what their notes require."""
        room, used, chosen = min(self._limit, self._session_room), self._used(), dict[Entry, _Piece]()
        offers = [(worth, candidate, passage) for candidate in wanted for worth, passage in candidate.passages]
        for _, candidate, passage in sorted(offers, key=lambda offer: -round(offer[0], 4)):
            entry = candidate.entry
            piece = chosen.get(entry, _Piece(candidate))
            is_full = entry not in chosen and len(self._pieces) + len(chosen) >= self._settings.max_notes
            if not (is_full or passage in piece.passages or used + passage.end - passage.start > room):
                longer = self._rendered(replace(piece, passages=(*piece.passages, passage)))
                if used + (more := size(longer.text) - size(piece.text) + (entry not in chosen)) <= room:
                    chosen[entry], used = longer, used + more
        for candidate in wanted:
            if candidate.entry not in chosen:
                self._withhold(candidate, self._lack())
            elif (unseen := self._unseen(chosen[candidate.entry])) and self._used() + size(unseen.text) < self._limit:
                self._pieces[candidate.entry] = unseen
        self._point_to(self._place_required([entry for entry in chosen if entry in self._pieces], room))

    def _place_required(self, entries: list[Entry], room: int) -> list[Candidate]:
        """Give the notes that these require. Returns those that there was no room for."""
        required = self._required(entries)
        for candidate in required:
            if (piece := self._unseen(_Piece(candidate, whole=True))) and self._fits(piece, room):
                self._pieces[candidate.entry] = piece
        return [each for each in required if each.entry not in self._pieces]

    def _lack(self) -> Reason:
        return Why.SESSION_SPENT() if self._session_room < self._limit else Why.NO_ROOM()

    def _wanted(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The candidates that may be delivered, without copies. The rest are recorded as withheld."""
        wanted: dict[str, Candidate] = {}
        for candidate in candidates:
            entry = candidate.entry
            if candidate.verdict == "nothing":
                self.withheld.setdefault(entry, candidate)
            elif excluded := self._exclusions.of(entry):
                self.withheld.setdefault(entry, replace(candidate, reason=excluded + candidate.reason))
            elif (first := wanted.setdefault(entry.revision, candidate)) is not candidate:
                self.withheld[entry] = replace(candidate, reason=Why.COPY(note=self._names.id_of(first.entry)))
        return list(wanted.values())

    def _choose(self, candidates: Sequence[Candidate], room: int, allowance: int) -> None:
        """Take passages in order of worth. The best note's best may have all the `room`, and others the `allowance`."""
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
            others = self._used() - (size(piece.text) + 1 if piece else 0)
            if piece is None and self._is_short(candidate):
                whole = self._rendered(_Piece(candidate, whole=True))
                if others + size(whole.text) < (room if is_first or candidate.on_topic else allowance):
                    self._pieces[entry] = whole
                    continue
            piece = piece or _Piece(candidate)
            longest = max(self._sizes.short_note, int(self._sizes.excerpt_share * _length(entry)))
            fits_in = min((room if is_first else allowance) - others, longest)
            is_new = passage not in piece.passages and (passage != LABEL or candidate.by_property)
            if is_new and size(piece.text) + passage.end - passage.start < fits_in:
                longer = self._rendered(replace(piece, passages=(*piece.passages, passage)))
                if size(longer.text) < fits_in:
                    self._pieces[entry] = longer

    def _is_short(self, candidate: Candidate) -> bool:
        """Whether the note is to go whole rather than as an excerpt."""
        return _length(candidate.entry) <= self._sizes.short_note * (2 if candidate.on_topic else 1)

    def _required(self, entries: list[Entry]) -> list[Candidate]:
        settled = {*entries, *self._pieces, *(candidate.entry for candidate, _ in self._pointers)}
        return [
            Candidate(other, "text", Why.REQUIRED(note=self._names.id_of(by)))
            for other, by in with_requirements(self._relations, entries).items()
            if by is not None and other not in settled and not self._exclusions.of(other)
        ]

    def _unseen(self, piece: _Piece) -> _Piece | None:
        """Remove from a piece what the context already holds. If nothing is left, withhold it and return None."""
        entry = piece.candidate.entry
        offered, copied = self._copies.without(entry, entry.analysis.passages if piece.whole else piece.passages)
        if not copied and all(span == POINTED_TO for span in self._given.spans.get(entry.revision, ())):
            self._copies.add(entry, offered)
            return self._rendered(piece)
        with_text = (each for each in offered if each != LABEL or entry.content.properties)
        if new := tuple(each for each in with_text if not self._given.has(entry.revision, each.start, each.end)):
            self._copies.add(entry, new)
            return self._rendered(replace(piece, passages=new, whole=False))
        self._withhold(piece.candidate, copied or Why.ALREADY_GIVEN())
        return None

    def _point_to(self, candidates: Sequence[Candidate]) -> None:
        places = self._sizes.pointers
        for candidate in candidates:
            entry = candidate.entry
            earlier = self.withheld[entry].reason if entry in self.withheld else Reason()
            if any(why in earlier for why in (Why.ALREADY_GIVEN, Why.ALREADY_NAMED, Why.COPY, Why.HOST_HAS_TEXT)):
                continue
            about = [passage for _, passage in candidate.passages[:1] if passage != LABEL] or entry.analysis.passages
            left, copied = self._copies.without(entry, about)
            if not left:
                self._withhold(candidate, copied)
                continue
            if candidate.verdict == "text":
                candidate = replace(candidate, reason=self._lacks.get(entry, self._lack()) + candidate.reason)
            line = wording.pointer(self._relations, entry, candidate.passages[0][1] if candidate.passages else LABEL)
            places -= 1
            if self._given.spans.get(entry.revision):
                self._withhold(candidate, Why.ALREADY_NAMED())
            elif places < 0 or self._used() + size(line) >= self._limit:
                self._withhold(candidate, Why.NO_ROOM_FOR_POINTER())
            else:
                self._pointers.append((candidate, line))

    def _withhold(self, candidate: Candidate, why: Reason) -> None:
        self.withheld[candidate.entry] = replace(candidate, reason=why + candidate.reason)

    def _rendered(self, piece: _Piece) -> _Piece:
        entry = piece.candidate.entry
        if piece.whole:
            return replace(piece, text=wording.note(self._relations, entry))
        write = wording.rules if piece.candidate.is_rule else wording.excerpt
        return replace(piece, text=write(self._relations, entry, piece.passages))

    def _fits(self, piece: _Piece, room: int) -> bool:
        return self._used() + size(piece.text) < room and len(self._pieces) < self._settings.max_notes

    def _used(self) -> int:
        texts = (*(piece.text for piece in self._pieces.values()), *(line for _, line in self._pointers if line))
        return sum(size(text) + 1 for text in texts)

    def _delivery(self, candidates: Sequence[Candidate], quotable: Set[str] | None) -> Delivery:
        """Build the delivery: its text, and a decision for each note with the reason put into words."""

        def decision(candidate: Candidate, outcome: Outcome, text: str = "") -> Decision:
            entry, reason = candidate.entry, candidate.reason
            return Decision(
                self._names.id_of(entry),
                entry.content.title,
                outcome,
                reason.words(quotable),
                wording.tokens(text),
                entry.revision,
                reason.names,
                dict(candidate.features),
            )

        pieces = self._pieces.values()
        notes = tuple(decision(each.candidate, "note" if each.whole else "excerpt", each.text) for each in pieces)
        pointers = tuple(decision(candidate, "pointer", line) for candidate, line in self._pointers)
        told = {*self._pieces, *(candidate.entry for candidate, _ in self._pointers)}
        ordered = dict.fromkeys((*(candidate.entry for candidate in candidates), *self.withheld))
        held_back = [self.withheld[entry] for entry in ordered if entry in self.withheld and entry not in told]
        closest = tuple(decision(each, "withheld") for each in held_back[: self._sizes.closest])
        near_misses = tuple(decision(each, "withheld") for each in held_back[self._sizes.closest :] if not each.is_far)
        lines = [line for _, line in self._pointers if line]
        is_rules = all(each.candidate.is_rule for each in pieces)
        headings = (wording.RULES, self._headings[1]) if is_rules else self._headings
        text = wording.delivery([piece.text for piece in pieces], lines, headings)
        reason = "" if text or not closest else f"The closest note, {closest[0].id}: {closest[0].reason}."
        spans = [(piece.candidate.entry.revision, span) for piece in pieces for span in piece.spans]
        spans += [(candidate.entry.revision, POINTED_TO) for candidate, _ in self._pointers]
        return Delivery(
            Context(text, wording.tokens(text), notes, pointers, closest, reason), tuple(spans), near_misses
        )


def _length(entry: Entry) -> int:
    return len(entry.content.body) + len(entry.content.properties)


def _with_break(text: str) -> int:
    return size(text) + 1 if text else 0
