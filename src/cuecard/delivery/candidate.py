"""A note that a source offers for delivery."""

from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from cuecard.delivery.reasons import Reason
from cuecard.index.entry import Entry
from cuecard.index.passages import Passage
from cuecard.system.classes import dataclass

Verdict = Literal["text", "pointer", "nothing"]


@dataclass(frozen=True, slots=True)
class Candidate:
    entry: Entry
    verdict: Verdict
    reason: Reason
    passages: tuple[tuple[float, Passage], ...] = ()  # worth delivering, each with its worth, best first
    on_topic: bool = False  # the prompt is about the note as a whole, and not just near one of its passages
    by_property: bool = False  # the prompt has a word of its properties
    features: Mapping[str, float] = field(default_factory=dict)  # if a search found it
    is_far: bool = False  # too far under the bar to count as a near miss
    is_rule: bool = False  # each of its passages was chosen by itself, for an occasion
