"""The findings that the user never wants to see again. They are private, and shared by a project's worktrees."""

import hashlib
import os
from pathlib import Path

import msgspec

from cuecard.system import record, transaction
from cuecard.system.project import Project

FORMAT_VERSION = 1


class _Stored(msgspec.Struct):
    format: int
    dismissed: set[str]


def finding_id(*parts: str) -> str:
    """A finding's id. It hashes what the finding is about, never its line, so that it outlives edits around it."""
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:8]


def read(project: Project) -> set[str]:
    stored = record.read(_file(project), _Stored, FORMAT_VERSION, "Repair it, or delete it to see every finding.")
    return stored.dismissed if stored else set()


def change(project: Project, findings: set[str], *, dismissed: bool) -> None:
    with transaction.locked(project.root):
        project.make_data_dir()
        ids = read(project) | findings if dismissed else read(project) - findings
        record.write(_file(project), _Stored(FORMAT_VERSION, ids))


def _file(project: Project) -> Path:
    return project.data_dir / "dismissed.json"
