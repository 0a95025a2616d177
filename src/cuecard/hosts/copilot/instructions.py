"""What Copilot CLI loads: its own files and other hosts', at the start or when a file is viewed."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cuecard.hosts.copilot.payload import user_folder
from cuecard.hosts.kit import rule_files, variables
from cuecard.hosts.kit.imports import claude_imports
from cuecard.hosts.kit.startup import Kind, Loaded, Owner, Startup, real
from cuecard.notes import frontmatter
from cuecard.system import git
from cuecard.system.classes import dataclass

OWN_NAME = ".github/copilot-instructions.md"

_NAMES = (OWN_NAME, "AGENTS.md", "CLAUDE.md", "GEMINI.md")
_ONLY_LATER = ".claude/CLAUDE.md"
_OWN_RULE = ".instructions.md"
_RULES = {".github/instructions": _OWN_RULE, ".claude/rules": ".md"}
_EVERY_FILE = ((), ("**",), ("**/*",), ("*",))
_ITS_NAMES = {"coding-agent", "cloud-agent"}  # in `excludeAgent`
_MAX_DEPTH = 8
_MAX_FILES = 1000  # a file is sent as often as it is imported, which can multiply without end


def load(startup: Startup, below: Iterable[Path]) -> None:
    user, downwards = user_folder(), git.downwards(startup.folder)
    reader = _Reader(startup, downwards[0])
    reader.add(user / Path(OWN_NAME).name, "user")
    for folder in (user / "instructions", *_named_folders("COPILOT_CUSTOM_INSTRUCTIONS_DIRS")):
        reader.add_rules(folder, _OWN_RULE, "user")
    for folder in downwards:
        reader.add_folder(folder, _NAMES, "")
    for folder in below:
        reader.add_folder(folder, (*_NAMES, _ONLY_LATER), startup.on_reading(folder))
    known = {file.real for file in startup.later}
    for path in sorted(downwards[0] / name for name in startup.reported or ()):  # outside the folder where it began
        if real(path) not in known:
            reader.add(path, "project", "it was loaded")
    if os.path.isfile(path := downwards[0] / _ONLY_LATER) and real(path) not in {file.real for file in startup.files}:
        startup.skipped[path] = "it is read only in a folder below"


@dataclass(frozen=True, slots=True)
class _Reader:
    startup: Startup
    top: Path

    def add_folder(self, folder: Path, names: Iterable[str], when: str) -> None:
        for name in names:
            self.add(_in_any_case(folder / name), "project", when)
        for name, ending in _RULES.items():
            self.add_rules(folder / name, ending, "project", when)

    def add_rules(self, folder: Path, ending: str, owner: Owner, when: str = "") -> None:
        for rule, fields in rule_files.found(self.startup, folder, ending, owner):
            globs = frontmatter.listed(fields, "applyto", "paths")
            own_when = when if globs in _EVERY_FILE else f"a file matching {', '.join(globs)} is read"
            if _ITS_NAMES.intersection(frontmatter.listed(fields, "excludeagent")):
                self.startup.skipped[rule.path] = "its `excludeAgent` names this host"
                self.startup.declined.add(rule.path)
            elif self._is_sent(rule.path, own_when):
                self.startup.add(replace(rule, sent=rule.text, when=own_when))

    def add(self, path: Path, owner: Owner, when: str = "", chain: tuple[Path, ...] = ()) -> None:
        startup = self.startup
        loaded = (*startup.files, *startup.later)
        if real(path) in chain or len(loaded) > _MAX_FILES or (text := startup.read(path)) is None:
            return
        twin = None if chain else next((f for f in loaded if f.kind == "instructions" and f.text == text), None)
        if not chain and (not self._is_sent(path, when) or (twin and twin.real == real(path))):
            return
        has_imports = bool(chain) or (path.name.upper() != "GEMINI.MD" and not twin)
        found = claude_imports(text, path.parent) if has_imports else []
        imports = tuple(each for each in found if text[each.start + 1] not in "~/")
        kind: Kind = "import" if chain else "instructions"
        sent, remark = ("", f"sent once, as {twin.path.name}") if twin else (text, "")
        importer = chain[-1] if chain else None
        startup.add(Loaded(path, startup.owner_of(path, owner), kind, text, sent, imports, importer, when, remark))
        boundary = real(user_folder() if owner == "user" else self.top)
        for each in imports if len(chain) < _MAX_DEPTH else ():
            if real(each.path).is_relative_to(boundary):
                self.add(each.path, owner, when, (*chain, real(path)))
            elif os.path.isfile(each.path):
                startup.skipped[each.path] = f"it is imported from outside {boundary}"

    def _is_sent(self, path: Path, when: str) -> bool:
        reported = self.startup.reported
        return not when or reported is None or any(self.top / name == path for name in reported)


def _in_any_case(path: Path) -> Path:
    with suppress(OSError):
        if not os.path.isfile(path):
            return min((each for each in path.parent.iterdir() if each.name.lower() == path.name.lower()), default=path)
    return path


def _named_folders(variable: str) -> list[Path]:
    return [Path(name.strip()) for name in variables.get(variable).split(",") if os.path.isabs(name.strip())]
