"""What delivering notes has cost, from the ledger, against what `split` took out of the start."""

from cuecard.stats.baseline import Baseline
from cuecard.stats.measuring import measure, session_cost
from cuecard.stats.report import Cost, Session, Stats

__all__ = ["Baseline", "Cost", "Session", "Stats", "measure", "session_cost"]
