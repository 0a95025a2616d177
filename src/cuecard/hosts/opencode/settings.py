"""What OpenCode's own settings files say. Its plugins are not told which file a setting came from."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuecard.delivery.local import sources
from cuecard.errors import CuecardError
from cuecard.system import git
from cuecard.system.config import Table

_NAMES = ("opencode.json", "opencode.jsonc")
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])", re.DOTALL)
_OURS = re.compile(r"(?:^|/)cuecard(?:\.js|/index\.js|/)?$")
_AGENT_FILES = ("*.md", "*/*.md", "*/*/*.md")  # no deeper, as a cloned folder may be a link to the whole disk


@dataclass(frozen=True, slots=True)
class OpenCodeConfig:
    folders: tuple[Path, ...]  # which hold agents and plugins
    files: tuple[tuple[Path, bool, dict[str, Any]], ...]  # path, whether the project's, content; the weakest first

    @classmethod
    def read(cls, directory: Path, user_folder: Path) -> "OpenCodeConfig":
        top = git.checkout(directory) or directory
        downwards = [folder for folder in (*reversed(directory.parents), directory) if folder.is_relative_to(top)]
        dotted = [folder / ".opencode" for folder in downwards]
        paths = [
            (folder / name, folder != user_folder) for folder in (user_folder, *downwards, *dotted) for name in _NAMES
        ]
        return cls((user_folder, *dotted), tuple((path, shared, _parsed(path)) for path, shared in paths))

    def plugins(self) -> Iterator[tuple[str, Table]]:
        """Each configured plugin with its options, in the spelling of either version."""
        for path, from_project, content in self.files:
            for entry in (*_list(content, "plugin"), *_list(content, "plugins")):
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
        names = [name for *_, content in self.files for name in _list(content, "instructions") if isinstance(name, str)]
        paths = [Path(os.path.normpath(project_root / os.path.expanduser(name))) for name in names if "://" not in name]
        return tuple((p.relative_to(project_root) if p.is_relative_to(project_root) else p).as_posix() for p in paths)

    def agent_files(self) -> list[Path]:
        folders = [folder / name for folder in self.folders for name in ("agent", "agents")]
        return [path for folder in folders for pattern in _AGENT_FILES for path in sorted(folder.glob(pattern))]


def _parsed(path: Path) -> dict[str, Any]:
    """The content of a settings file. One that cannot be read counts as empty, since OpenCode itself reports that."""
    try:
        content = json.loads(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", sources.read(path))))
    except (CuecardError, ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _list(content: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := content.get(key), list) else []
