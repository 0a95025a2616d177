"""Our handlers in a settings file. Claude Code, Codex and Gemini CLI nest them in the same way."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands
from cuecard.hosts.kit.json_file import JsonFile, Keys, listed
from cuecard.hosts.kit.plan import Plan
from cuecard.system.classes import dataclass


class Hook(NamedTuple):
    event: str
    matcher: object
    command: str
    keys: Keys
    alone: bool  # in its group


@dataclass(frozen=True, slots=True)
class Hooks:
    host: str
    matchers: Mapping[str, str]  # by event
    timeout: int  # in the host's unit
    load: tuple[str, str]  # the event before a tool, and the host's name for knowledge_load
    powershell: bool = False  # whether on Windows the host runs them in PowerShell, and not in Git's bash
    grouped: bool = False  # whether a program that runs them appends the payload to the command's text
    notice: str = commands.NOTICE
    comments: bool = True  # whether its file may have them
    gate: tuple[str, ...] = ()  # the arguments of `gate.py`, for the set of hooks that runs through it

    def is_ours(self, command: str) -> bool:
        if self.gate:
            return commands.is_gated(commands.split(command), self.host)
        return commands.is_hook(command, self.host)

    def command(self, event: str, *, portable: bool) -> str:
        return commands.hook(
            self.host,
            portable=portable,
            at_start=event in ("SessionStart", "sessionStart", "BeforeAgent"),
            powershell=self.powershell,
            grouped=self.grouped,
            notice=self.notice,
            gate=self.gate,
        )

    def found(self, file: JsonFile) -> Iterator[Hook]:
        """Our hooks in a settings file. Entries of the wrong shape are passed over, as the hosts pass over them."""
        for event, groups in file.get(("hooks",), dict).items():
            for at, group in enumerate(listed(groups)):
                handlers = listed(group.get("hooks")) if isinstance(group, dict) else []
                for index, handler in enumerate(handlers):
                    command = handler.get("command") if isinstance(handler, dict) else None
                    if isinstance(command, str) and self.is_ours(command):
                        keys = ("hooks", event, at, "hooks", index)
                        yield Hook(event, group.get("matcher", ""), command, keys, len(handlers) == 1)

    def wanted(self, plan: Plan, path: Path, others: Iterable[Path]) -> set[str]:
        """The events to register in `path`. A private set-up leaves out those that run from another file."""
        events = set(self.matchers)
        for other in others if plan.form == "private" else ():
            with suppress(CuecardError):  # the host passes over a file that it cannot read
                hooks = list(self.found(JsonFile(other, plan.read(other), comments=True)))
                if hooks and other.resolve() != path.resolve():
                    events -= {hook.event for hook in hooks}
                    plan.remark(f"{other} has cuecard's hooks, so you get no second set.")
        return events

    def write(self, plan: Plan, file: JsonFile, events: Set[str], *, portable: bool) -> None:
        """Make these events the ones that the file has our hooks for, with whatever else the host needs there."""
        self.register(file, events, portable=portable)

    def register(self, file: JsonFile, events: Set[str], *, portable: bool) -> None:
        if portable:  # the team relies on these, whatever this user has elsewhere
            events |= {hook.event for hook in self.found(file)} & self.matchers.keys()
        for event, matcher in self.matchers.items():
            if event not in events:
                continue
            command = self.command(event, portable=portable)
            file.get(("hooks", event), list)  # raises if it is no list
            if present := next((h for h in self.found(file) if (h.event, h.matcher) == (event, matcher)), None):
                file.replace((*present.keys, "command"), command)
            else:
                file.add(("hooks", event), self.entry(command, matcher))
        self.remove(file, but_for=events)

    def entry(self, command: str, matcher: str) -> dict[str, object]:
        """What an event's list gets for one of our commands."""
        group: dict[str, object] = {"hooks": [{"type": "command", "command": command, "timeout": self.timeout}]}
        return {"matcher": matcher, **group} if matcher else group

    def take_out(self, file: JsonFile, hook: Hook) -> None:
        file.remove(hook.keys[:-2] if hook.alone else hook.keys)

    def remove(self, file: JsonFile, but_for: Iterable[str] = ()) -> None:
        """Remove all our handlers but the first right one of each given event."""
        while True:
            wanted = {event: self.matchers[event] for event in but_for}
            for hook in self.found(file):
                if hook.event not in wanted or wanted[hook.event] != hook.matcher:
                    self.take_out(file, hook)
                    break  # the positions have changed
                del wanted[hook.event]
            else:
                return
