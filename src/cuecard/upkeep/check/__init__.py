"""Whether a project's stubs and notes are in good order, and the mending of what is mechanical. Needs no model."""

from cuecard.upkeep.check.fault import Fixable
from cuecard.upkeep.check.runner import Report, run

__all__ = ["Fixable", "Report", "run"]
