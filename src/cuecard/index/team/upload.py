"""Mirror the notes of a repository's latest commit into a space.

The server is told every note's digest, is sent those that it lacks, a few seconds' work at a time, and then shows
them all in one transaction. Each step can be repeated, and any replica can take it.
"""

import re
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import field
from pathlib import Path
from typing import TypeVar

import msgspec

from cuecard.errors import CuecardError
from cuecard.index.team import calls, repository, wire
from cuecard.index.team.login import Login
from cuecard.notes.note import SUFFIXES
from cuecard.notes.vault import Vault
from cuecard.system import git, veto
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.project import RULES, Mount, Project

_BATCH_NOTES, _BATCH_BYTES = 100, 1024 * 1024
_STEP_SECONDS = 300
_PAUSES = (0.25, 0.5, 1, 2, 4, 8, 15, 30)  # which outlast a failover, and a minute's rate limit
_ROUNDS = 5
_Answer = TypeVar("_Answer")


@dataclass(slots=True)
class Commit:
    root: Path
    head: wire.Head
    notes: dict[str, bytes]
    notices: list[str] = field(default_factory=list)

    @property
    def usual_space(self) -> str:
        return re.sub(r"[^a-z0-9._-]+", "-", self.head.repository.rpartition("/")[2].lower()).strip("._-")[:100]

    def follows(self, head: wire.Head) -> bool:
        """Whether this commit is the one that the space mirrors, or a later one."""
        if not re.fullmatch(r"[0-9a-f]+", head.commit):
            return True
        common = (git.output(self.root, "merge-base", "HEAD", head.commit) or b"").decode().strip()
        if common in (head.commit, self.head.commit):
            return common == head.commit
        return self.head.committed_at >= head.committed_at  # a shallow clone has no history to go by


def read(project: Project, mounts: list[Mount]) -> Commit:
    """Read the committed notes of the project's vaults. Names from any vault but the first start with its folder."""
    root = project.root
    latest = git.checkout(root) and git.text(
        root, "log", "-1", "--no-show-signature", "--format=%H %ct", "--ignore-missing", "HEAD", "--"
    )
    if not latest:
        raise CuecardError(f"{root}: git finds no commit here, and a space mirrors one. Commit the notes, then push.")
    sha, seconds = latest.split()
    commit = Commit(root, wire.Head(repository.name_of(project), sha, int(seconds)), {})
    own = [m for m in mounts if m.scope == "project" and m.layout not in RULES and m.root.is_relative_to(root)]
    own = [mount for mount in own if not mount.is_reference]  # others would get its pages as rules
    for mount in own:
        folder = mount.root.relative_to(root).as_posix()
        _refuse_changes(root, folder)
        prefix = "" if mount is own[0] or folder == "." else f"{folder}/"
        _add(commit, mount, prefix, [other.root for other in mounts])
    if len(commit.notes) > wire.MAX_NOTES:
        raise CuecardError(
            f"{root}: has over {wire.MAX_NOTES:,} notes. Push its folders to several spaces, with --vault."
        )
    return commit


def _add(commit: Commit, mount: Mount, prefix: str, all_roots: list[Path]) -> None:
    top = Path(git.text(commit.root, "rev-parse", "--show-toplevel"))
    listed = git.text(top, "ls-files", "-z", "--recurse-submodules")
    tracked = {top.resolve() / name for name in listed.split("\0") if name.lower().endswith(SUFFIXES)}
    sent = []
    with closing(Vault(mount, all_roots)) as vault:
        for name, data in vault.changes():
            path, pushed_as = mount.root / name, printable(prefix + name)
            if vault.excludes(name):
                continue
            if path.resolve() not in tracked:
                commit.notices.append(f"{path}: is not committed, so it is left out.")
            elif data is None or len(data) > wire.MAX_NOTE_BYTES:
                commit.notices.append(f"{path}: is over {wire.MAX_NOTE_BYTES >> 20} MB, so it is left out. Split it.")
            elif pushed_as in commit.notes or len(pushed_as) > 1024 or re.search(r"[\x00-\x1f\\]", pushed_as):
                commit.notices.append(f"{path}: cannot be told apart by its name, so it is left out. Rename it.")
            else:
                commit.notes[pushed_as] = data
                sent.append(path)
        commit.notices += map(str, vault.problems)
    veto.check(reads=sent)


def _refuse_changes(root: Path, folder: str) -> None:
    changed = git.text(root, "diff", "--no-renames", "--name-only", "-z", "HEAD", "--", f":(literal){folder}")
    if notes := [name for name in changed.split("\0") if name.lower().endswith(SUFFIXES)]:
        raise CuecardError(f"{notes[0]}: differs from the last commit, which is what a space mirrors. Commit it first.")


def push(
    login: Login, space: str, commit: Commit, *, force: bool = False, say: Callable[[str], None] = lambda _: None
) -> wire.Published | None:
    """Mirror the commit into a space. None if the space has a later commit, as when CI jobs finish out of order."""

    def step(route: str, question: msgspec.Struct, kind: type[_Answer]) -> _Answer:
        for pause in _PAUSES[:4] if route == "plan" else _PAUSES:  # a wrong URL should not take a minute to show
            try:
                return calls.call(login, f"push/{route}", question, kind, _STEP_SECONDS)
            except calls.UnavailableError as error:
                say(f"{error} Trying again in {pause} s.")
                time.sleep(pause)
        return calls.call(login, f"push/{route}", question, kind, _STEP_SECONDS)

    manifest = {name: wire.digest(data) for name, data in commit.notes.items()}
    for _ in range(_ROUNDS):
        plan = step("plan", wire.Plan(wire.checked_space(space), manifest), wire.Planned)
        if not force and plan.head.repository not in ("", commit.head.repository):
            raise CuecardError(
                f"The space {space} mirrors {plan.head.repository}, not {commit.head.repository}. "
                "Name another with --space, or replace its notes with --force."
            )
        if not force and not commit.follows(plan.head):
            return None
        left = [name for name in plan.missing if name in manifest]
        while left:
            done = step("upload", wire.Upload(space, _batch(commit, left)), wire.Uploaded)
            for name, why in done.refused.items():
                manifest.pop(name, None)
                commit.notices.append(f"{name}: {why}")
            ready = set(done.ready)
            if left := [name for name in left if name not in ready and name in manifest]:
                say(f"{len(plan.missing) - len(left):,} of {len(plan.missing):,} notes are indexed.")
        try:
            return step("publish", wire.Publish(space, manifest, commit.head, plan.head.commit), wire.Published)
        except calls.ConflictError as error:
            say(f"{error} Trying again.")
    raise CuecardError(f"The space {space} kept changing during this push, so nothing of it is shown. Push again.")


def _batch(commit: Commit, names: list[str]) -> dict[str, bytes]:
    batch, room = {}, _BATCH_BYTES
    for name in names[:_BATCH_NOTES]:
        batch[name] = commit.notes[name]
        if (room := room - len(batch[name])) <= 0:
            break
    return batch
