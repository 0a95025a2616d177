"""The cues and narrow mutes that corrections have left, which hold for one user in one project."""

from typing import Literal

from cuecard.system.classes import dataclass

Key = Literal["always", "keywords", "commands", "paths", "reads"]  # as in frontmatter; `reads` are paths, unedited

_WHEN = {
    "always": "at the start of every context",
    "keywords": "when a prompt has `{}`",
    "commands": "when the agent runs `{}`",
    "paths": "when the agent reads or edits `{}`",
    "reads": "when the agent only reads `{}`",
}


@dataclass(frozen=True, slots=True)
class Trigger:
    key: Key
    pattern: str

    def __str__(self) -> str:
        return _WHEN[self.key].format(self.pattern)


@dataclass(frozen=True, slots=True)
class Steer:
    note: str  # its key
    brings: bool  # or else keeps it away
    trigger: Trigger
    correction: str = ""  # the id of the one that left it
