"""What each host loads before the first prompt, by its own rules. Nothing here writes.

`loaded_by` is one host's view, and names files anywhere on the disk. `project_files` is every host's, and names
only files inside the project, so it is the one to use before changing anything.
"""

from cuecard.hosts.kit.imports import Import
from cuecard.hosts.kit.startup import Loaded, Startup, real
from cuecard.upkeep.startup.inventory import InstructionFile, loaded_by, project_files, with_imports

__all__ = ["Import", "InstructionFile", "Loaded", "Startup", "loaded_by", "project_files", "real", "with_imports"]
