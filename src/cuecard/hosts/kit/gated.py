"""Hooks among the user's settings, for a host that is started where it does not find a project's own.

That is a subfolder or another worktree. One set of entries serves every project. It runs `gate.py`, makes way for the
hooks of `init --user`, and goes with the last project that wants it.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.hosts.kit import commands, gate
from cuecard.hosts.kit.checks import Checks, Finding
from cuecard.hosts.kit.handlers import Hook, Hooks
from cuecard.hosts.kit.json_file import JsonFile
from cuecard.hosts.kit.plan import Plan, read
from cuecard.system.classes import dataclass

_ONLY_HERE = "has no notes and no guards if you start it in a subfolder, a submodule or another worktree"
_ONLY_THIS_CHECKOUT = "has no notes and no guards if you start it in another worktree"


@dataclass(frozen=True, slots=True)
class Gate:
    host: str
    title: str
    lookup: str  # one of those in `gate`
    file: str  # the project's, from its top; if it has several, parted by commas
    start_variable: str = ""  # for a host that runs the user's hooks in another folder

    @property
    def arguments(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.host, self.lookup, self.file, self.start_variable)))

    def is_due(self, start: Path) -> bool:
        return gate.is_due(os.path.realpath(start), self.host, self.lookup, self.file)

    def install(self, plan: Plan, in_project: Path, path: Path, write: Callable[[bool], None]) -> None:
        """Follow an init. `write` is told whether any project wants the entries in `path`, the user's file."""
        if plan.form != "user":
            if not gate.has_hooks(plan.read(in_project) or b"", self.host):
                return
            plan.gated_projects(self.host).add(plan.project.root.as_posix())
        try:
            before = plan.read(path)
            if before is not None and not os.access(path, os.W_OK):
                raise CuecardError(f"{path}: cannot be written. Make it writable, and run `cuecard init` again.")
            write(bool(plan.gated_projects(self.host)))
        except CuecardError as error:
            plan.remark(f"{error} Until then, {self.title} {self._without}.")
            return
        if plan.form != "user" and plan.read(path) != before:
            plan.remark(
                "Your own settings get hooks that reach this project's subfolders and other worktrees. "
                "They do nothing in a project that is not set up."
            )

    def uninstall(self, plan: Plan, in_project: Path, path: Path, write: Callable[[bool], None]) -> None:
        """Follow an uninstall, which has cleared `in_project` or the user's own entries."""
        projects, root = plan.gated_projects(self.host), plan.project.root.as_posix()
        if plan.form == "user":
            if plan.mentions(path, commands.GATE) or (projects and gate.has_hooks(read(path) or b"", self.host)):
                write(bool(projects))
        elif root in projects or (in_project.is_file() and gate.has_hooks(read(in_project) or b"", self.host)):
            projects.discard(root)
            if not projects and plan.mentions(path, commands.GATE):
                write(False)
        plan.forget(path)

    def missing(self, *, is_private: bool) -> Iterator[Finding]:
        """What `doctor` says of a project whose hooks are only in its own file."""
        if is_private or self._misses_subfolders:  # the team's files come with every worktree
            yield Finding(False, self.title, self._without, f"Run `cuecard init --host {self.host}`.")

    @property
    def _without(self) -> str:
        return _ONLY_HERE if self._misses_subfolders else _ONLY_THIS_CHECKOUT

    @property
    def _misses_subfolders(self) -> bool:
        return self.lookup in (gate.HERE, gate.HERE_OR_MAIN)


@dataclass(frozen=True, slots=True)
class GatedHooks:
    """The entries in a user's JSON file."""

    gate: Gate
    plain: Hooks
    path: Path

    @property
    def hooks(self) -> Hooks:
        return replace(self.plain, gate=self.gate.arguments)

    def install(self, plan: Plan, in_project: Path) -> None:
        self.gate.install(plan, in_project, self.path, lambda is_wanted: self._write(plan, is_wanted))

    def uninstall(self, plan: Plan, in_project: Path) -> None:
        self.gate.uninstall(plan, in_project, self.path, lambda is_wanted: self._write(plan, is_wanted))

    def found(self) -> list[Hook]:
        """The entries that can run."""
        return [hook for hook in self._in_file(self.hooks) if commands.can_run(hook.command, os.environ)]

    def serves(self, start: Path) -> bool:
        return self._events(self.found()) >= self.plain.matchers.keys() and self.gate.is_due(start)

    def findings(
        self,
        checks: Checks,
        hooks: list[Hook],
        servers: list[tuple[Path, list[str]]],
        *,
        merges_twins: bool = True,
        is_needed: bool = True,
    ) -> Iterator[Finding]:
        """The findings on a host's `hooks` and `servers`, given that these entries may stand in for the hooks."""
        title = self.gate.title
        if hooks or not self.serves(checks.folder):
            yield from checks.hooks(self.plain, hooks, merges_twins=merges_twins)
            yield checks.server(servers)
            is_complete = self._events(self.found()) >= self.plain.matchers.keys()
            if hooks and is_needed and not is_complete and not self._in_file(self.plain):
                yield from self.gate.missing(is_private=any(commands.LAUNCHER.name in hook.command for hook in hooks))
            return
        yield Finding(True, f"{title} hooks", f"those in {self.path} bring notes and guards to this folder")
        if any(words for _, words in servers):
            yield checks.server(servers)
        else:
            fix = f"For the MCP tools too, run `cuecard init --host {self.gate.host}` here."
            yield Finding(True, f"{title} MCP server", "not registered in this folder", fix)

    def _write(self, plan: Plan, is_wanted: bool) -> None:
        with plan.edit_json(self.path, comments=self.plain.comments) as file:
            events = set(self.plain.matchers) if is_wanted and not any(self.plain.found(file)) else set()
            self.hooks.write(plan, file, events, portable=False)

    def _in_file(self, hooks: Hooks) -> list[Hook]:
        with suppress(CuecardError):  # the host passes over a file that it cannot read
            return list(hooks.found(JsonFile(self.path, read(self.path), comments=hooks.comments)))
        return []

    def _events(self, hooks: Iterable[Hook]) -> Set[str]:
        return {hook.event for hook in hooks if hook.matcher == self.plain.matchers.get(hook.event)}
