"""Find and read the files of local context, and keep those that a session began with.

They are kept as written, before any value is put in.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from cuecard.delivery.local.options import Options, is_file_name
from cuecard.delivery.local.placeholders import Source
from cuecard.errors import CuecardError
from cuecard.system import config, git, places
from cuecard.system.files import decode_text, plain_lines, revision_of, write_atomically
from cuecard.system.project import Project

_MAX_BYTES = 1024 * 1024

_KEPT_SECONDS = 7 * 24 * 3600


def files_for(project: Project, folder: Path, options: Options, agent: str) -> list[Path]:
    """The general files, or one agent's, from the first place that has any. Their links are followed."""
    names = [name for name in map(options.file_name, (agent, agent.lower())) if is_file_name(name)]
    for base, boundary in _bases(project, folder, options):
        found = []
        for context_dir in options.folders:
            place = Path(os.path.normpath(base / os.path.expanduser(context_dir.replace("\\", "/"))))
            users_own = not place.is_relative_to(boundary)
            if users_own and options.project_names_files:
                raise CuecardError(
                    f"{place}: is outside the project, so the project's settings cannot choose it or a file in it. "
                    f"Move those options to [local_context] in {config.user_file()}."
                )
            for path in [place / name for name in names if os.path.lexists(place / name)][:1]:
                found.append(Path(os.path.realpath(path)) if users_own else _confined(path, boundary, options))
        if found:
            return found
    return []


def read(path: Path, report: Callable[[str], None] | None = None) -> str:
    """Read a file's text. Empty if it is not a regular file, since a pipe would never end."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            decoded = decode_text(file.read(_MAX_BYTES), path)
    except OSError as error:
        raise CuecardError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    if report and decoded.notice:
        report(f"{path}: {decoded.notice}.")
    return plain_lines(decoded.text).strip()


def _bases(project: Project, folder: Path, options: Options) -> Iterator[tuple[Path, Path]]:
    """The folders to look under, in order, each with the folder that its files must stay in."""
    if options.root == "directory":
        yield folder, git.checkout(project.root) or project.root
        return
    main, here = git.main_checkout(project), git.checkout(project.root)
    if here is None or project.git_dir is None:
        yield project.root, project.root
        return
    for top in dict.fromkeys((main, here)):
        for base in dict.fromkeys((top / project.root.relative_to(here), top)):
            yield base, top


def _confined(path: Path, boundary: Path, options: Options) -> Path:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(boundary):
        raise CuecardError(
            f"{path}: links to a file outside the project, so it is not read. "
            f"Name that folder as contextDir under [local_context] in {config.user_file()}."
        )
    # Such as .env, or git's settings, which may hold a token.
    hidden = real.name.startswith(".") or ".git" in map(str.lower, real.relative_to(boundary).parts)
    if hidden and (real != path or options.project_names_files):
        raise CuecardError(f"{real}: is a hidden file, so a project cannot make it local context. Use another file.")
    return real


class Template(msgspec.Struct, frozen=True):
    source: Source
    text: str


def get(project_root: Path, session: str, agent: str) -> list[Template]:
    path = _path(project_root, session, agent)
    try:
        os.utime(path)
        return msgspec.json.decode(path.read_bytes(), type=list[Template])
    except (OSError, ValueError, msgspec.DecodeError):
        return []


def put(project_root: Path, session: str, agent: str, templates: list[Template]) -> None:
    path = _path(project_root, session, agent)
    with suppress(OSError):  # the session then follows edits, which is no reason to give it nothing
        places.make_private(path.parent)
        write_atomically(path, msgspec.json.encode(templates))
        for other in path.parent.iterdir():
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                other.unlink()


def _path(project_root: Path, session: str, agent: str) -> Path:
    return Path(places.cache_dir(), "local-context", revision_of(os.fsencode(repr((project_root, session, agent)))))
