"""Knowledge that travels by git: others' vaults, mounted read-only, and the user's own, kept in step."""

from cuecard.notes.shared.locations import mounts

__all__ = ["mounts"]
