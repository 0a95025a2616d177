"""What cuecard needs of a host."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cuecard.cues.events import Caller, Event, Response


@dataclass(frozen=True, slots=True)
class Report:
    """What one payload of a hook says. With no events, it needs at most a reply that the host's module can make."""

    caller: Caller
    events: tuple[Event, ...]
    payload: Any  # as the host's module parsed it, for its reply


class Host(ABC):
    name: str  # as in `cuecard hook NAME`
    has_standing_start = False  # what is said at the start is sent with each request, and never stored
    start_variable = ""  # names the folder in which the session began
    # For a payload that cannot be parsed: the key and value of a call about to run, and the key of the agent's folder.
    before_tool = ("hook_event_name", "PreToolUse")
    folder_key = "cwd"

    @abstractmethod
    def parse(self, data: bytes, variables: Mapping[str, str]) -> Report:
        """Read a hook's payload. `variables` are those of the hook's process."""

    @abstractmethod
    def render(self, report: Report, response: Response) -> bytes:
        """The hook's output."""

    @abstractmethod
    def deny(self, response: Response) -> bytes:
        """The output that blocks a tool call."""

    def loaded_rules(self, root: Path) -> tuple[str, ...]:
        """Patterns of the project's notes that the host gives the model by itself."""
        return ()

    def is_before_tool(self, data: bytes) -> bool:
        key, value = self.before_tool
        return re.search(rf'"{key}"\s*:\s*"{value}"'.encode(), data) is not None

    def folders(self, data: bytes, variables: Mapping[str, str], otherwise: str) -> list[Path]:
        """Where the session began and where the agent is, from a payload that may be cut or malformed."""
        working = otherwise
        if named := re.search(rf'"{self.folder_key}"\s*:\s*("(?:[^"\\]|\\.){{1,4096}}")'.encode(), data):
            with suppress(ValueError):
                working = json.loads(named[1])
        names = dict.fromkeys((variables.get(self.start_variable, ""), working))
        return [Path(name).resolve() for name in names if os.path.isdir(name)]

    def refuse(self, cause: str) -> bytes:
        """The output for a call that could not be checked against the guards."""
        reason = f"cuecard refused this call, since it could not be checked against the user's guards: {cause}"
        return self.deny(Response(reason, (f"refused a call that could not be checked: {cause}",), blocked=True))
