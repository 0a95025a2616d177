"""What OpenCode's own settings files say. Its plugins are not told which file a setting came from."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cuecard.hosts.kit import variables
from cuecard.hosts.kit.json_file import listed
from cuecard.hosts.kit.startup import settings, strings
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.config import Table
from cuecard.system.patterns import regex

VARIABLES = ("XDG_CONFIG_HOME", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR")

_NAMES = ("opencode.json", "opencode.jsonc")
_OURS = regex(r"(?:^|/)cuecard(?:\.js|/index\.js|/)?$")
_AGENT_FILES = ("*.md", "*/*.md", "*/*/*.md")  # no deeper, as a cloned folder may be a link to the whole disk


def usual_folder() -> Path:
    return Path(variables.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"


def user_folder() -> Path:
    return Path(variables.get("OPENCODE_CONFIG_DIR") or usual_folder()).absolute()


@dataclass(frozen=True, slots=True)
class OpenCodeConfig:
    folders: tuple[Path, ...]  # which hold agents and plugins
    files: tuple[tuple[Path, bool, dict[str, Any]], ...]  # path, whether the project's, content; the weakest first

    @classmethod
    def read(cls, directory: Path, usual: Path, edition: str = "") -> "OpenCodeConfig":
        """OPENCODE_CONFIG_DIR takes the usual folder's place in version 2. In version 1 it is read too, and last."""
        downwards, own = git.downwards(directory), directory / (variables.get("OPENCODE_CONFIG_DIR") or usual)
        dotted = [folder / ".opencode" for folder in downwards]
        first, *last = [own] if edition == "2" or own == usual else [usual, own]
        paths = [first / name for name in _NAMES]
        paths += [directory / name for name in [variables.get("OPENCODE_CONFIG")] if name]
        paths += [folder / name for folder in (*downwards, *dotted, *last) for name in _NAMES]
        # A variable may name a file that came with the clone.
        files = ((path, path.parent != usual and path.is_relative_to(downwards[0]), settings(path)) for path in paths)
        return cls((first, *dotted, *last), tuple(files))

    def plugins(self) -> Iterator[tuple[str, Table]]:
        """Each configured plugin with its options, in the spelling of either version."""
        for path, from_project, content in self.files:
            for entry in (*listed(content.get("plugin")), *listed(content.get("plugins"))):
                match entry:
                    case [str(name), options] | {"package": str(name), "options": options}:
                        yield name, Table(str(path), options, from_project)
                    case str(name) | {"package": str(name)}:
                        yield name, Table(str(path), {}, from_project)

    def options(self, given: object = None) -> list[Table]:
        """The options of cuecard's plugin. Any that the host gave it from no known file count as a project's."""
        tables = [table for name, table in self.plugins() if _OURS.search(name)]
        if given and all(table.values != given for table in tables):
            tables.append(Table("cuecard's plugin options in OpenCode", given, from_project=True))
        return tables

    def instructions(self, project_root: Path) -> tuple[str, ...]:
        """Patterns of the files that OpenCode puts in its system prompt."""
        names = [name for *_, content in self.files for name in strings(listed(content.get("instructions")))]
        paths = [Path(os.path.normpath(project_root / os.path.expanduser(name))) for name in names if "://" not in name]
        return tuple((p.relative_to(project_root) if p.is_relative_to(project_root) else p).as_posix() for p in paths)

    def agent_files(self) -> list[Path]:
        folders = [folder / name for folder in self.folders for name in ("agent", "agents")]
        return [path for folder in folders for pattern in _AGENT_FILES for path in sorted(folder.glob(pattern))]
