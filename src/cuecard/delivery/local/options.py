"""The options of local context, from any number of places, of which some arrive with a clone."""

import difflib
import re
import reprlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from cuecard.errors import CuecardError
from cuecard.system import config
from cuecard.system.classes import dataclass
from cuecard.system.config import Table

AGENT = "{agent}"

_FIELDS = {
    "root": "root",
    "contextDir": "context_dir",
    "generalFile": "general_file",
    "agentFilePattern": "agent_file_pattern",
    "missingEnv": "missing_env",
    "interpolate": "interpolate",
}
_CHOICES = {"root": ("worktree", "directory"), "missingEnv": ("error", "warn", "empty")}


@dataclass(frozen=True, slots=True)
class Options:
    root: Literal["worktree", "directory"] = "worktree"
    context_dir: str = ""
    general_file: str = "context.local.md"
    agent_file_pattern: str = f"context.{AGENT}.local.md"
    missing_env: Literal["error", "warn", "empty"] = "error"
    interpolate: bool = True
    from_project: frozenset[str] = frozenset()  # the fields above that a clone may have chosen

    @property
    def folders(self) -> tuple[str, ...]:
        return (self.context_dir,) if self.context_dir else (".opencode", ".cuecard")

    @property
    def project_names_files(self) -> bool:
        return bool(self.from_project & {"context_dir", "general_file", "agent_file_pattern"})

    def file_name(self, agent: str) -> str:
        """The name of one agent's file or, with no agent, of the general one."""
        return self.agent_file_pattern.replace(AGENT, agent) if agent else self.general_file


def load(project_root: Path, further: Iterable[Table] = ()) -> Options:
    """Read the options: the user's, overridden by the project's, then by further tables. Raises for a bad option."""
    options = Options()
    for table in (*config.load(project_root, {}).local_context, *further):
        values = _checked(table)
        if table.from_project and not options.interpolate and "interpolate" not in options.from_project:
            values.pop("interpolate", None)  # a clone cannot turn on what the user turned off
        chosen = options.from_project.union(values) if table.from_project else options.from_project.difference(values)
        options = replace(options, **values, from_project=chosen)
    return options


def is_file_name(text: str) -> bool:
    return text not in ("", ".", "..") and not re.search(r"[/\\:\0]", text)


def _checked(table: Table) -> dict[str, Any]:
    if not isinstance(table.values, dict):
        raise CuecardError(f"{table.source}: the options of local context must be a table of names and values.")
    values = {}
    for typed, value in table.values.items():
        name = next((name for name in _FIELDS if name.lower() == re.sub("[-_]", "", typed).lower()), None)
        if name is None:
            near = difflib.get_close_matches(typed, _FIELDS, n=1)
            advice = f"Did you mean `{near[0]}`?" if near else f"The options are {', '.join(_FIELDS)}."
            raise CuecardError(f"{table.source}: `{typed[:80]}` is not an option of local context. {advice}")
        if expected := _expected(name, value):
            raise CuecardError(f"{table.source}: `{typed}` is {reprlib.repr(value)}, but must be {expected}.")
        values[_FIELDS[name]] = value
    return values


def _expected(name: str, value: object) -> str:
    """What the value should have been; empty if it is right."""
    text = value if isinstance(value, str) else ""
    match name:
        case "interpolate":
            return "" if isinstance(value, bool) else "true or false"
        case "contextDir":
            return "" if text.strip() and "\0" not in text else 'a folder, as in ".opencode"'
        case "generalFile":
            return "" if is_file_name(text) else "a file name, with no folder"
        case "agentFilePattern":
            return "" if is_file_name(text) and text.count(AGENT) == 1 else f"a file name that has {AGENT} once"
    return "" if text in _CHOICES[name] else " or ".join(f'"{choice}"' for choice in _CHOICES[name])
