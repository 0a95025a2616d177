"""Connecting a project to agent hosts, undoing that, and checking it."""

from cuecard.hosts.kit.checks import Finding
from cuecard.hosts.kit.plan import Plan
from cuecard.upkeep.setup.actions import init, inspect, uninstall

__all__ = ["Finding", "Plan", "init", "inspect", "uninstall"]
