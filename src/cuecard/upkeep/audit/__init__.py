"""Finds what has gone stale, wrong or unused in a project's notes, with no LLM call."""

from cuecard.upkeep.audit.finding import KINDS, Finding, Findings, Kind
from cuecard.upkeep.audit.runner import accept, dismiss, run, verify

__all__ = ["KINDS", "Finding", "Findings", "Kind", "accept", "dismiss", "run", "verify"]
