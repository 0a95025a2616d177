"""Turn the team server's offers into candidates. They follow the local ones, and share their budget and ledger."""

import time

from cuecard.delivery.candidate import Candidate
from cuecard.delivery.queries import Recipient
from cuecard.delivery.reasons import Why
from cuecard.index.index import Index
from cuecard.index.passages import LABEL, Passage
from cuecard.index.relations import Relations
from cuecard.index.team import client, spaces, wire
from cuecard.index.team.breaker import Pending
from cuecard.index.team.spaces import TeamEntry
from cuecard.notes.cue_keys import cues_of
from cuecard.results import Context, Decision, Explanation, Hits
from cuecard.system.classes import dataclass

_DECIDING_SECONDS = 0.2  # of a hook's time, kept back from waiting for the server


@dataclass(frozen=True, slots=True)
class Offered:
    relations: Relations | None = None  # of the local notes and the offered ones
    candidates: tuple[Candidate, ...] = ()
    confidence: float = 0
    notices: tuple[str, ...] = ()

    def among(self, local: list[Candidate]) -> list[Candidate]:
        """Merge the offers with the local candidates, ahead of their misses: the first is reported as the closest."""
        passing = max((place for place, each in enumerate(local, 1) if each.verdict != "nothing"), default=0)
        return [*local[:passing], *self.candidates, *local[passing:]]


def offered(asked: Pending[tuple[wire.Offers, list[TeamEntry]]], index: Index, to: Recipient, behind: float) -> Offered:
    """Make candidates of the server's answer, if it comes in time. `behind` is added to each passage's worth."""
    if to.team is None or (answer := asked.answer(to.deadline - time.time() - _DECIDING_SECONDS)) is None:
        return Offered(notices=(client.left_out(asked.why),))
    found, entries = answer
    candidates = []
    for offer, entry in zip(found.offers, entries, strict=False):
        own, cues = entry.content, cues_of(entry.content.fields, "")
        if to.team.has(index, entry.path, own.title, entry.repository, wire.digest(own.body.encode())):
            continue
        if cues and not to.audience.is_among(cues.agents):
            candidates.append(Candidate(entry, "nothing", Why.OTHER_AGENTS(agents=", ".join(cues.agents))))
        else:
            reason = Why.TEAM(offer.reason) + Why.ORIGIN(origin=spaces.origin(entry.repository, entry.commit))
            passages = tuple((worth + behind, _passage(entry, start, end)) for worth, start, end in offer.passages)
            candidates.append(Candidate(entry, offer.verdict, reason, passages, offer.on_topic))
    confidence = found.confidence if any(each.verdict == "text" for each in candidates) else 0
    return Offered(client.joined(index.relations, entries), tuple(candidates), confidence)


def explained(note_id: str, hits: Hits, context: Context) -> Explanation:
    """How a team note fared in a search, and in the delivery for the same text."""
    places = ((place, f"score {hit.score:.2f}; {hit.reason}") for place, hit in enumerate(hits, 1) if hit.id == note_id)
    rank, search = next(places, (None, "the server did not rank it among the best, or this checkout has it itself"))
    unoffered = Decision(note_id, "", "withheld", "the server did not offer it, or this checkout has it itself")
    decision = next((d for d in (*context.notes, *context.pointers, *context.withheld) if d.id == note_id), unoffered)
    return Explanation(note_id, rank, search, decision.outcome, decision.reason, context.notices)


def _passage(entry: TeamEntry, start: int, end: int) -> Passage:
    """The note's first passage that overlaps this span: a server of another release may cut a note differently."""
    return next((each for each in entry.analysis.passages if each.start < end and start < each.end), LABEL)
