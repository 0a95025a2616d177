"""Move what is situational out of always-on instruction files and into notes, word for word.

`propose` reads the files and gives a `Plan`, which can be saved and edited. `Split` works a plan out in memory
and proves it, and only its `apply` writes. `Undoing` takes the last split back.
"""

from cuecard.upkeep.split.change import Split
from cuecard.upkeep.split.history import Undoing
from cuecard.upkeep.split.planner import Request, propose

__all__ = ["Request", "Split", "Undoing", "propose"]
