"""The chart of context spent and saved: a bar for each of the latest sessions, in percentages of the plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from cuecard.upkeep.stats import Session

_MOST_BARS = 30
_FEWEST_SLOTS = 8
_DAY_WIDTH = 20  # of a label, in a narrow window


@dataclass(frozen=True, slots=True)
class Bar:
    session: Session
    x: float
    parts: list[tuple[str, float, float]]  # each one's name, top and height
    everything: float  # where the mark for what was always-on is
    day: str  # on a day's first bar, if there is room


@dataclass(frozen=True, slots=True)
class Chart:
    bars: list[Bar]  # the oldest first
    width: float  # of a bar
    ticks: list[tuple[int, float]]  # each one's tokens and place
    cut: bool  # the bars leave the top, as what was spent could not be seen at their full height
    roomy: bool  # a figure fits over each bar


def of(sessions: Sequence[Session]) -> Chart:
    shown = sessions[:_MOST_BARS][::-1]
    spent = max((session.tokens.spent for session in shown), default=0)
    everything = max((session.tokens.everything for session in shown), default=0)
    cut = everything > 25 * spent
    tallest = max(2 * spent if cut else everything, spent, 5)
    step = _round_step(tallest / 5)
    top = step * math.ceil(tallest / step)

    def place(tokens: int) -> float:
        return round(100 - 100 * min(tokens / top, 1), 2)

    slot, bars = 100 / max(len(shown), _FEWEST_SLOTS), []
    last_day, room_from = "", 0.0
    for number, session in enumerate(shown):
        cost = session.tokens
        spans = {
            "overhead": (0, cost.overhead),
            "delivered": (cost.overhead, cost.spent),
            "saved": (cost.spent, cost.everything),
        }
        parts = [
            (name, place(end), round(place(start) - place(end), 2))
            for name, (start, end) in spans.items()
            if end > start
        ]
        x, day = round(slot * (number + 0.18), 2), f"{datetime.fromisoformat(session.ended).astimezone():%d %b}"
        if labelled := day != last_day and room_from <= x <= 100 - _DAY_WIDTH / 2:
            last_day, room_from = day, x + _DAY_WIDTH
        bars.append(Bar(session, x, parts, place(cost.everything), day if labelled else ""))
    ticks = [(tokens, place(tokens)) for tokens in range(0, top + 1, step)]
    return Chart(bars, round(slot * 0.64, 2), ticks, cut, len(shown) <= _FEWEST_SLOTS)


def _round_step(least: float) -> int:
    unit: int = 10 ** math.floor(math.log10(least))
    return next(unit * each for each in (1, 2, 5, 10) if unit * each >= least)
