"""What cuecard needs of a host."""

import json
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuecard.events import Caller, Event, Response, ToolCall
from cuecard.hosts.kit.checks import Finding
from cuecard.hosts.kit.headless import Place, Reply, Run
from cuecard.hosts.kit.history import Importer, Session
from cuecard.hosts.kit.plan import Plan
from cuecard.hosts.kit.skills import SkillRules
from cuecard.hosts.kit.startup import Startup
from cuecard.system.classes import dataclass
from cuecard.system.project import Project


@dataclass(frozen=True, slots=True)
class Report:
    """What one payload of a hook says. With no events, it needs at most a reply that the host's module can make."""

    caller: Caller
    events: tuple[Event, ...]
    payload: Any  # as the host's module parsed it, for its reply


class Host(ABC):
    """A program that `init` can connect to cuecard."""

    name: str  # as in `--host NAME`
    title: str
    programs: tuple[str, ...]  # its commands
    is_default = False  # it is set up when none is found

    @abstractmethod
    def user_folder(self) -> Path:
        """Where the user's own settings are."""

    @abstractmethod
    def install(self, plan: Plan, /) -> None:
        """Add our entries to the plan, in its form."""

    @abstractmethod
    def uninstall(self, plan: Plan, /) -> None:
        """Take out the user's entries if that is the plan's form, else both forms of the project's."""

    @abstractmethod
    def inspect(self, project: Project, /) -> Iterable[Finding]:
        """The findings that `doctor` reports for the host. There are none if it is not set up in any form."""

    @property
    def is_installed(self) -> bool:
        return any(map(shutil.which, self.programs)) or self.user_folder().is_dir()


class Agent(Host):
    """A host that has hooks, and loads instruction files. The methods that are not abstract are optional."""

    instruction_files: tuple[str, ...] = ()  # its files and folders in a project, which `split` and `check` look at
    further_files: tuple[str, ...] = ()  # those that they do not look at, but that any folder may have
    skills = SkillRules()  # what it does with those in its `skill_folders`
    cuts_instructions = False  # it loads only the start of a long one
    loads_once = False  # a nested file is sent once in a session: not after a compaction, nor to a second agent
    shows_loaded = False  # `Audience.reported` has its main agent's nested files, so only subagents need `loads_for`
    has_standing_start = False  # what is said at the start is sent with each request, and never stored
    shell_variable = ""  # is set in the shell in which its agent runs commands
    start_variable = ""  # names the folder in which the session began
    variables: tuple[str, ...] = ()  # those that move its folders, or change what it loads
    # For a payload that cannot be parsed: the key and value of a call about to run, and the key of the agent's folder.
    before_tool = ("hook_event_name", "PreToolUse")
    folder_key = "cwd"
    # Other programs may run its hooks. A payload that starts with this pattern is its own, and nobody else is asked.
    own_payload: bytes | None = None

    @property
    def runs_headless(self) -> bool:
        return type(self).headless_run is not Agent.headless_run

    def is_agents_shell(self, variables: Sequence[str], at_terminal: bool) -> bool:
        """Whether a command whose environment has these variables is run by the host's agent."""
        return self.shell_variable in variables

    @abstractmethod
    def parse(self, data: bytes, variables: Mapping[str, str], /) -> Report:
        """Read a hook's payload. `variables` are those of the hook's process."""

    @abstractmethod
    def render(self, report: Report, response: Response, /) -> bytes:
        """The hook's output."""

    @abstractmethod
    def deny(self, response: Response, /) -> bytes:
        """The output that blocks a tool call."""

    def load(self, startup: Startup, below: Iterable[Path], /) -> None:
        """Add to `startup` what the host loads at the start, and what it loads later for the folders `below`."""
        for name in self.instruction_files:
            self.add_instructions(startup, startup.folder / name)

    def loads_for(self, call: ToolCall | None) -> bool | None:
        """Whether a call, or else a prompt's attachment, makes it load the later files for what that touches.

        With None they are left to the host, and do not count as loaded.
        """
        return None

    def add_instructions(self, startup: Startup, path: Path) -> None:
        """Add one of the host's `instruction_files`, with whatever that imports."""
        startup.add_whole(path, "project")

    def memory_folder(self, project: Project) -> Path | None:
        """Where the host keeps its own memory of this project, as Markdown. The folder need not exist."""
        return None

    def memory_settings(self, project: Project, /) -> list[Path]:
        """The files and folders on which `memory_folder` depends."""
        return []

    def skill_folders(self, root: Path) -> list[Path]:
        """The folders in which the host finds skills, the project's and the user's. They need not exist."""
        return []

    def is_sender(self, data: bytes, variables: Mapping[str, str]) -> bool:
        """Whether this host sent a payload, although it came by a hook that was registered for another host."""
        return False

    def runs_own_hooks(self, data: bytes, variables: Mapping[str, str]) -> bool:
        """Whether it sends the same event to a hook that `init` registered for it, which then answers alone."""
        return False

    def is_extensions(self, path: Path) -> bool:
        """Whether a file among the user's settings belongs to an extension."""
        return False

    def past_sessions(self, importer: Importer, /) -> Iterator[Session]:
        return iter(())

    def headless_run(self, program: str, place: Place, /) -> Run:
        """The arguments and variables that run the host for one prompt, which comes on standard input."""
        raise NotImplementedError

    def headless_reply(self, events: list[dict[str, Any]], /) -> Reply:
        """The answer and its cost, from the JSON objects that a headless run printed."""
        raise NotImplementedError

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
