"""Whether a project's stubs and notes are in good order, and the mending of what is mechanical. Needs no model."""

from cuecard.check.checking import Report, run
from cuecard.check.fault import Fixable

__all__ = ["Fixable", "Report", "run"]
