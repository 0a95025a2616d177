"""An export: one project's private data and the user's, as Markdown and JSON Lines."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from cuecard.delivery import corrections
from cuecard.delivery.corrections import Correction
from cuecard.edits.new_notes import now
from cuecard.errors import CuecardError
from cuecard.index.drift import dismissals
from cuecard.memory import quoted_files
from cuecard.memory.observation import UNSCREENED, Draft, Sighting
from cuecard.memory.store import Store
from cuecard.notes.listings import INDEX, LOG
from cuecard.notes.note import SUFFIXES
from cuecard.system import git, places, transaction, veto
from cuecard.system.project import Project
from cuecard.upkeep.transfer.job import Imported, read_imported
from cuecard.workspace import View

FORMAT_VERSION = 1
MANIFEST, OBSERVATIONS, LEDGER = "cuecard-export.json", "observations.jsonl", "ledger.jsonl"


class Manifest(msgspec.Struct):
    format: int
    project: str = ""
    created: str = ""
    muted: list[str] = []
    dismissed: list[str] = []
    imported: Imported = msgspec.field(default_factory=Imported)
    corrections: list[Correction] = []


class Observation(msgspec.Struct, omit_defaults=True):
    id: str
    source: str
    text: str
    sightings: list[Sighting]
    files: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    uses: int = 0
    compressed: bool = False
    verdict: str = UNSCREENED


def folders(project: Project) -> dict[str, Path]:
    """The folders that an export copies as they are, by their name in it."""
    homes = {"local": project.data_dir.resolve(), "user": Path(places.data_dir()).resolve()}
    return {scope: home / "notes" for scope, home in homes.items()} | {
        f"trash/{scope}": home / "trash" for scope, home in homes.items()
    }


def files_in(folder: Path, *, follow_links: bool) -> Iterator[Path]:
    """Yield the files under a folder, as paths relative to it. A vault's git repository is left out."""
    visited = set()
    for parent, children, names in os.walk(folder, onerror=_raise_unless_missing, followlinks=follow_links):
        visited.add(os.path.realpath(parent))
        unseen = (name for name in children if os.path.realpath(os.path.join(parent, name)) not in visited)
        children[:] = sorted(name for name in unseen if name.lower() != ".git")
        for path in (Path(parent, name) for name in sorted(names) if name.lower() != ".git"):
            if path.is_file() and (follow_links or not path.is_symlink()):
                yield path.relative_to(folder)


def kind_of(folder: str, name: Path) -> str:
    """What a file is counted as, if anything."""
    if not name.name.lower().endswith(SUFFIXES) or name.name in (INDEX, LOG):
        return ""
    return "notes in the trash" if folder.startswith("trash/") else "notes"


def export(view: View, target: Path) -> Counter[str]:
    """Write an export to `target`. The manifest comes last, so an export that was cut short is not taken for one."""
    project, target = view.project, target.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise CuecardError(f"{target}: is not an empty folder, and is left as it is. Name a new one.")
    sources = folders(project)
    if any(target.is_relative_to(root) for root in (*sources.values(), *(m.root for m in view.index.mounts))):
        raise CuecardError(f"{target}: is inside a vault. Name a folder outside it.")
    copied = (folder / name for folder in sources.values() for name in files_in(folder, follow_links=True))
    veto.check(reads=copied, writes=[target / MANIFEST])
    observations = list(_observations(view.past.store))
    drafts = (Draft(each.source, each.text, each.files, parts=each.parts) for each in observations)
    veto.check(reads=dict.fromkeys(path for draft in drafts for path in quoted_files.of(draft, project.root)))
    muted, dismissed = sorted(view.ledger.muted()), sorted(dismissals.read(project))
    manifest = Manifest(FORMAT_VERSION, project.name, now(), muted, dismissed, read_imported(project))
    manifest.corrections = corrections.read(view.ledger.path.parent)
    places.make_private(target)
    if project.git_dir and git.checkout(target) == git.checkout(project.root):
        (target / ".gitignore").write_bytes(b"# Private: not for this repository.\n*\n")
    counts = Counter({"notes": 0, "observations": len(observations), "ledger records": 0})
    with transaction.locked(project.root):
        for label, folder in sources.items():
            for name in files_in(folder, follow_links=True):
                places.make_private((target / label / name).parent)
                shutil.copy2(folder / name, target / label / name)
                counts.update(filter(None, [kind_of(label, name)]))
    _write(target / OBSERVATIONS, observations)
    counts["ledger records"] = _write(target / LEDGER, view.ledger.log.scan())
    _write(target / MANIFEST, [manifest])
    return counts


def _observations(store: Store) -> Iterator[Observation]:
    steps = defaultdict(list)
    for step in store.steps("1", order="step"):
        steps[step.draft.id].append(step)
    for own_id, uses, compressed in store.rows("SELECT id, uses, compressed FROM observations ORDER BY number"):
        if steps[own_id]:
            own, sightings = steps[own_id][0].draft, [step.sighting for step in steps[own_id]]
            yield Observation(
                own_id,
                own.source,
                own.text,
                sightings,
                own.files,
                own.causes,
                own.parts,
                uses,
                bool(compressed),
                own.verdict,
            )


def _write(path: Path, rows: Iterable[object]) -> int:
    """Write JSON Lines to a new file, and return how many."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        return sum(bool(file.write(msgspec.json.encode(row, order="deterministic") + b"\n")) for row in rows)


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
