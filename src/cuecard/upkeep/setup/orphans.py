"""Private folders that no checkout uses: what they hold, and how to get it back or be rid of it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from cuecard.errors import CuecardError
from cuecard.hosts.kit import plan
from cuecard.hosts.kit.checks import Finding
from cuecard.memory import store
from cuecard.notes.listings import INDEX, LOG
from cuecard.system.phrases import counted
from cuecard.system.project import private


def findings() -> Iterator[Finding]:
    """Report each unused private folder that holds data. It is no fault: its checkout may be on an unplugged disk."""
    for folder in private.unused():
        try:
            if contents := _contents(folder):
                fix = (
                    f"To use it again, run `cuecard doctor --attach {folder.name}` in the project. "
                    "To remove it, delete that folder."
                )
                yield Finding(True, "orphaned private data", f"{contents} in {folder}. {_origin(folder)}", fix)
        except CuecardError as error:
            yield Finding(True, "orphaned private data", str(error))


def _contents(folder: Path) -> str:
    kinds = Counter(path.parent.name for path in folder.glob("notes/**/*.md") if path.name not in (INDEX, LOG))
    handoffs = kinds.pop("handoffs", 0)
    with closing(store.Store(folder / store.FILE_NAME, lambda: None)) as observations:
        counts = {
            "private note": kinds.total(),
            "handoff": handoffs,
            "observation": observations.count(),
            "deleted note": len(list(folder.glob("trash/*.json"))),
        }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _origin(folder: Path) -> str:
    if (seen := private.load(folder)) is None:
        root = plan.load(folder / plan.FILE_NAME).root
        hint = f", but `init` ran in {root}" if root else ""
        return f"Its project is not recorded{hint}. If that still exists, `cuecard doctor` there claims it."
    place = seen.path.parent if seen.path.name == ".git" else seen.path
    if private.is_live(folder, seen):
        return f"It belongs to {place}, which was attached to another folder."
    return f"It belonged to {place}, which has been deleted, replaced or moved."
