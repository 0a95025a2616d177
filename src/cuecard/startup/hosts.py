"""What Codex, Gemini CLI and OpenCode load, and the way to any host's rules."""

import glob
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from cuecard import places
from cuecard.errors import CuecardError
from cuecard.local.opencode_config import OpenCodeConfig
from cuecard.project import Project
from cuecard.setup import codex, codex_config, gemini, opencode
from cuecard.startup import claude_code
from cuecard.startup.imports import gemini_imports
from cuecard.startup.loading import LOCAL_NAME, Kind, Loaded, Owner, Startup, folders_below, real, settings, strings

_CODEX_NAMES = ("AGENTS.override.md", "AGENTS.md")
_CODEX_BYTES = 32 * 1024
_GEMINI_DEPTH = 5
_MAX_FILES = 1000  # Gemini CLI sends a file as often as it is imported, which can multiply without end
_OPENCODE_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_OLDER_OPENCODE = "OpenCode 1 only"

NESTED_NAMES = {"CLAUDE.md", LOCAL_NAME, ".claude", "GEMINI.md", *_CODEX_NAMES}


def loaded_by(host: str, folder: Path, *, nested: bool = True, as_if: Mapping[Path, bytes] | None = None) -> Startup:
    """What `host` loads when started in `folder`. Without `nested`, the folders below are not searched."""
    startup = Startup(Project.around(folder), folder.resolve(), as_if=as_if or {})
    HOSTS[host](startup, folders_below(startup.folder, NESTED_NAMES) if nested else ())
    return startup


def _codex(startup: Startup, _below: Iterable[Path]) -> None:
    """One file a folder, down to the working one, until the room is used up."""
    config: dict[str, Any] = {}
    for folder in (codex.user_folder(), *(each / ".codex" for each in startup.downwards)):
        with suppress(CuecardError):
            config |= codex_config.parse(folder, (startup.read(folder / "config.toml") or "").encode())
    limit = config.get("project_doc_max_bytes")
    room = limit = limit if isinstance(limit, int) else _CODEX_BYTES
    if path := _first(startup, codex.user_folder(), _CODEX_NAMES):
        startup.add_whole(path, "user")
    names = (*_CODEX_NAMES, *strings(config.get("project_doc_fallback_filenames")))
    for folder in startup.downwards:
        if not (path := _first(startup, folder, names)):
            continue
        if room <= 0:
            startup.skipped[path] = f"the files above it use up project_doc_max_bytes ({limit:,})"
            continue
        text = startup.read(path) or ""
        data = text.encode()
        remark = f"cut after {room:,} of {len(data):,} bytes (project_doc_max_bytes)" if len(data) > room else ""
        sent = data[:room].decode(errors="ignore")
        startup.add(Loaded(path, startup.owner_of(path, "project"), "instructions", text, sent, remark=remark))
        room -= len(data)


def _first(startup: Startup, folder: Path, names: Iterable[str]) -> Path | None:
    present = [folder / name for name in dict.fromkeys(names) if (startup.read(folder / name) or "").strip()]
    for path in present[1:]:
        startup.skipped[path] = f"{present[0].name} takes its place"
    return present[0] if present else None


def _gemini(startup: Startup, below: Iterable[Path]) -> None:
    user = gemini.user_folder()
    layers = (
        codex_config.table(settings(each / "settings.json"), "context") for each in (startup.folder / ".gemini", user)
    )
    named = [name for layer in layers for name in strings(layer.get("fileName"))]
    names = list(dict.fromkeys([*named, "GEMINI.md"]))
    wanted: list[tuple[Path, Owner, str]] = [(user / name, "user", "") for name in names]
    for manifest in sorted(user.glob("extensions/*/gemini-extension.json")):
        own = strings(settings(manifest).get("contextFileName")) or ["GEMINI.md"]
        wanted += [(manifest.parent / name, "user", "") for name in own]
    wanted += [(folder / name, "project", "") for folder in startup.downwards for name in names]
    for slug in strings(codex_config.table(settings(user / "projects.json"), "projects").get(str(startup.folder))):
        wanted.append((user / "tmp" / slug / "memory/MEMORY.md", "memory", ""))
    wanted += [(folder / name, "project", startup.on_reading(folder)) for folder in below for name in names]
    seen = set()
    for path, owner, when in wanted:
        if real(path) not in seen:
            seen.add(real(path))
            add_gemini_file(startup, path, owner, when)
    loaded = {file.real for file in startup.files}
    if os.path.isfile(other := startup.downwards[0] / "AGENTS.md") and real(other) not in loaded:
        startup.skipped[other] = "context.fileName does not name it"


def add_gemini_file(startup: Startup, path: Path, owner: Owner, when: str, chain: tuple[Path, ...] = ()) -> None:
    if path in chain or len(startup.files) + len(startup.later) > _MAX_FILES or (text := startup.read(path)) is None:
        return
    owner, imports = startup.owner_of(path, owner), tuple(gemini_imports(text, path.parent))
    kind: Kind = "import" if chain else "memory" if owner == "memory" else "instructions"
    startup.add(Loaded(path, owner, kind, text, text.strip(), imports, chain[-1] if chain else None, when))
    boundary = real((chain or (path,))[0].parent if owner in ("user", "memory") else startup.downwards[0])
    for each in imports if len(chain) < _GEMINI_DEPTH else ():
        if real(each.path).is_relative_to(boundary):
            add_gemini_file(startup, each.path, owner, when, (*chain, path))
        elif os.path.isfile(each.path):
            startup.skipped[each.path] = f"it is imported from outside {boundary}"


def _opencode(startup: Startup, below: Iterable[Path]) -> None:
    """Every file of the first name that is found. Only OpenCode 1 has the fallbacks."""
    reads_claudes = not any(places.switched_on(f"OPENCODE_DISABLE_CLAUDE_CODE{end}") for end in ("", "_PROMPT"))
    names = [name for name in _OPENCODE_NAMES if reads_claudes or name != "CLAUDE.md"]

    def add_first(folders: list[Path], when: str = "") -> None:
        name = next((name for name in names if any(os.path.isfile(folder / name) for folder in folders)), names[0])
        for folder in folders:
            startup.add_whole(folder / name, "project", when, "" if name == names[0] else _OLDER_OPENCODE)

    startup.add_whole(opencode.user_folder() / "AGENTS.md", "user")
    if reads_claudes and not startup.files:
        startup.add_whole(Path.home() / ".claude/CLAUDE.md", "user", remark=_OLDER_OPENCODE)
    add_first(startup.downwards[::-1])
    root = startup.project.root
    for pattern in OpenCodeConfig.read(startup.folder, opencode.user_folder()).instructions(root):
        # `**` in a full path could mean the whole disk.
        found = glob.iglob(pattern, root_dir=root, recursive=not os.path.isabs(pattern)) if "\0" not in pattern else ()
        for path in sorted(root / name for name in islice(found, _MAX_FILES)):
            if all(path != file.path for file in startup.files):
                startup.add_whole(path, "project", remark="named by `instructions`")
    for folder in below:
        add_first([folder], startup.on_reading(folder))


HOSTS: dict[str, Callable[[Startup, Iterable[Path]], None]] = {
    "claude-code": claude_code.load,
    "codex": _codex,
    "gemini": _gemini,
    "opencode": _opencode,
}
