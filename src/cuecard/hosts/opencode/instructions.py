"""What OpenCode loads before the first prompt."""

import glob
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from cuecard.hosts.kit import variables
from cuecard.hosts.kit.startup import Startup
from cuecard.hosts.opencode.settings import OpenCodeConfig, user_folder, usual_folder
from cuecard.system import git, places

SWITCHES = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")

_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_MAX_FILES = 1000
_OLDER_OPENCODE = "OpenCode 1 only"


def load(startup: Startup, below: Iterable[Path]) -> None:
    """Add OpenCode's instruction files: every file of the first name found. Only OpenCode 1 has the fallbacks."""
    reads_claudes = not any(places.is_on(variables.get(name)) for name in SWITCHES)
    reads_claudes = reads_claudes and startup.edition != "2"
    names = [name for name in _NAMES if reads_claudes or name != "CLAUDE.md"][: 1 if startup.edition == "2" else None]

    def add_first(folders: list[Path], when: str = "") -> None:
        name = next((name for name in names if any(os.path.isfile(folder / name) for folder in folders)), names[0])
        for folder in folders:
            startup.add_whole(folder / name, "project", when, "" if name == names[0] else _OLDER_OPENCODE)

    startup.add_whole(user_folder() / "AGENTS.md", "user")
    if reads_claudes and not startup.files:
        startup.add_whole(Path.home() / ".claude/CLAUDE.md", "user", remark=_OLDER_OPENCODE)
    add_first(git.downwards(startup.folder)[::-1])
    root = startup.project.root
    config = OpenCodeConfig.read(startup.folder, usual_folder(), startup.edition)
    startup.depends_on.update(path for path, *_ in config.files)
    for pattern in config.instructions(root):
        startup.depends_on.add((root / pattern.partition("*")[0] / "_").parent)
        # `**` in a full path could mean the whole disk.
        found = glob.iglob(pattern, root_dir=root, recursive=not os.path.isabs(pattern)) if "\0" not in pattern else ()
        for path in sorted(root / name for name in islice(found, _MAX_FILES)):
            if all(path != file.path for file in startup.files):
                startup.add_whole(path, "project", remark="named by `instructions`")
    for folder in below:
        add_first([folder], startup.on_reading(folder))
