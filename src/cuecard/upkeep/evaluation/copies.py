"""Three scratch copies of a project: as it is, with metadata only, and split. The project itself is only read."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from cuecard import hosts
from cuecard.errors import CuecardError
from cuecard.hosts.kit.headless import Place
from cuecard.system import config, git
from cuecard.system.project import Project
from cuecard.upkeep import startup

NAMES = ("as-is", "metadata", "split")

_MAX_BYTES = 2 * 1024**3
_LEFT_OUT = frozenset({".git", "node_modules", ".venv", "__pycache__"})


@contextmanager
def made(project: Project, host: str) -> Iterator[dict[str, Place]]:
    """Make the scratch copies, each with its own cuecard state, so that nothing is left in the user's."""
    files = _files(project)
    with tempfile.TemporaryDirectory(prefix="cuecard-", ignore_cleanup_errors=True) as scratch:
        places: dict[str, Place] = {}
        try:
            for number, name in enumerate(NAMES):
                # By number, since the model sees the path.
                base = Path(scratch).resolve() / str(number)
                places[name] = _place(base, project.root.name or "project", with_cuecard=name == "split")
                _copy(project.root, files, places[name].folder)
            _cuecard(places["metadata"], "split", "--metadata-only", "--yes")
            _cuecard(places["split"], "split", "--yes")
            _set_up(places["split"], host, Path(scratch, "home"))
            _cuecard(places["split"], "index")
            yield places
        finally:
            for place in places.values():
                with suppress(CuecardError, OSError):
                    if os.path.isdir(Path(place.variables["CUECARD_HOME"], "cache/run")):
                        _cuecard(place, "daemon", "stop")


def hooks_ran(place: Place) -> bool:
    """Whether a prompt hook ran in this copy. Codex, for one, skips hooks not approved in that very folder."""
    return any(record["event"] == "prompt" for record in json.loads(_cuecard(place, "ledger", "--json")))


def _set_up(place: Place, host: str, home: Path) -> None:
    """Run `init` with a scratch home, since it also writes to the host's settings there."""
    home.mkdir()
    apart = dict.fromkeys(hosts.variables(), "") | dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    variables = {**place.variables, **apart, "CUECARD_MODEL": "none", "CUECARD_DAEMON": "0"}
    _cuecard(replace(place, variables=variables), "init", "--host", host, "--shared", "--yes")


def _place(base: Path, name: str, *, with_cuecard: bool) -> Place:
    settings = base / "state/config"
    settings.mkdir(parents=True)
    with suppress(FileNotFoundError):
        shutil.copy(config.user_file(), settings)
    variables = {
        "CUECARD_HOME": str(settings.parent),
        # These could name the real vault by its full path, and `split` would write there.
        **dict.fromkeys(("CUECARD_FOLDER", "CUECARD_VAULTS", "KNOWLEDGE_DIR"), ""),
        "PATH": os.pathsep.join((sysconfig.get_path("scripts"), os.environ.get("PATH", ""))),
    }
    return Place(base / "copy" / name, reads_only=True, with_cuecard=with_cuecard, variables=variables)


def _files(project: Project) -> list[str]:
    """The files to copy: what git does not ignore, and the instruction files even if it does."""
    root = project.root
    if project.git_dir:
        names = git.text(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    else:
        names = []
        for folder, folders, files in os.walk(root):
            folders[:] = [name for name in folders if name not in _LEFT_OUT]
            names += [os.path.relpath(os.path.join(folder, name), root) for name in (*folders, *files)]
    for file in startup.project_files(project):
        names += [os.path.relpath(path, root) for path in (file.path, *file.links)]
    # A file below a symlink is copied where it really is, so no copy is ever written through a link.
    paths = dict.fromkeys(root / name for name in names if name)
    kept = [p for p in paths if (p.is_symlink() or p.is_file()) and startup.real(p.parent) == p.parent]
    if sum(path.lstat().st_size for path in kept) > _MAX_BYTES:
        raise CuecardError(f"{root}: is over {_MAX_BYTES >> 30} GB, too much to copy. Have git ignore the large files.")
    return [str(path.relative_to(root)) for path in kept]


def _copy(root: Path, names: list[str], copy: Path) -> None:
    copy.mkdir(parents=True)
    for name in names:
        source, target = root / name, copy / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if not source.is_symlink():
            shutil.copy(source, target)
        else:
            real = startup.real(source)
            target.symlink_to(copy / real.relative_to(root) if real.is_relative_to(root) else real)
    # A repository with no remote, so that hosts stop looking upwards here, and nothing can be pushed.
    identity = ("-c", "user.name=cuecard", "-c", "user.email=cuecard@example.invalid", "-c", "commit.gpgsign=false")
    git.text(copy, "init", "--quiet", "--template=")
    git.text(copy, "add", "--all")
    git.text(copy, *identity, "commit", "--quiet", "--allow-empty", "-m", "Copy")


def _cuecard(place: Place, *arguments: str) -> str:
    # -P keeps the copy's own modules off the path.
    finished = subprocess.run(
        [sys.executable, "-P", "-m", "cuecard", *arguments],
        cwd=place.folder,
        env={**os.environ, **place.variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if finished.returncode:
        raise CuecardError(
            f"`cuecard {arguments[0]}` failed in a copy of the project: {finished.stderr.strip()[-400:]}"
        )
    return finished.stdout
