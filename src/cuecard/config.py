"""Settings: defaults, under the user's file, under the project's, under `CUECARD_*` variables.

A project's file arrives with a clone, so it may not set what belongs to the user alone.
"""

import difflib
import re
import reprlib
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from cuecard import places
from cuecard.errors import CuecardError
from cuecard.files import decode_text, is_inside, plain_lines

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"
PROJECT_FILE = Path(".cuecard/config.toml")
SHARED_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}"

_USER_ONLY = frozenset(
    {"model", "idle_seconds", "observation_characters", "max_observations", "compress_after_hours"}
    | {"keep_tools", "keep_commands"}
)
_ONLY_TIGHTENED = ("capture", "skip_tools", "skip_paths")
_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_LOCAL_CONTEXT = "local_context"
_SHARED = "shared"
_SHARED_KEYS = frozenset({"url", "path", "ref", "folder"})
_NAMES_SHARED = re.compile(r"^[ \t]*(?:shared\..*|\[shared[.\]].*(?:\n(?![ \t]*\[).*)*)", re.MULTILINE)
_NAMES_VAULTS = re.compile(r"^[ \t]*(vaults|folder)[ \t]*=[ \t]*(?:\[[^=\]]*\]|.*)", re.MULTILINE | re.IGNORECASE)
_MAX_FILE_BYTES = 256 * 1024
_MAX_DOTS = 1000  # the parser is quadratic in the parts of a dotted key
_MAX_ITEMS = 100
_EXAMPLES = {
    "vaults": "docs/adr",
    "skip_tools": "WebFetch",
    "skip_paths": "secrets/**",
    "keep_tools": "WebFetch",
    "keep_commands": "terraform plan",
}


@dataclass(frozen=True, slots=True)
class Settings:
    folder: str = ""  # the project's own vault, where the usual places do not suit
    vaults: tuple[str, ...] = ()  # further folders of notes
    model: str = DEFAULT_MODEL
    max_notes: int = 8
    max_tokens: int = 1200
    session_tokens: int = 12_000
    handoff_tokens: int = 400
    idle_seconds: int = 3600
    stub_tokens: int = 2500  # of an instruction file, with its imports
    capture: bool = True
    skip_tools: tuple[str, ...] = ()
    skip_paths: tuple[str, ...] = ()
    keep_tools: tuple[str, ...] = ()
    keep_commands: tuple[str, ...] = ()
    observation_characters: int = 1200
    max_observations: int = 50_000
    compress_after_hours: int = 24
    max_recalled: int = 3
    recall_tokens: int = 400
    summary_tokens: int = 500
    handoff_days: int = 14
    compact_percent: int = 80
    compact_min_tokens: int = 50_000
    compact_cooldown_seconds: int = 30
    default_window: int = 200_000


@dataclass(frozen=True, slots=True)
class Table:
    """Options as they were written. Their user checks them, so that a slip there stops nothing else."""

    source: str
    values: object
    from_project: bool


@dataclass(frozen=True, slots=True)
class Shared:
    """A read-only vault as the settings name it: by a git `url`, or by the `path` of a folder."""

    name: str
    for_user: bool
    url: str = ""
    path: str = ""
    ref: str = ""
    folder: str = ""  # inside it; without one, wherever it keeps its notes


@dataclass(frozen=True, slots=True)
class Config:
    """Settings, with `vaults` kept apart by who named them, since that decides where they may be."""

    settings: Settings
    user_vaults: tuple[str, ...]
    warnings: tuple[str, ...]
    local_context: tuple[Table, ...] = ()
    shared: tuple[Shared, ...] = ()


def user_file() -> Path:
    return Path(places.config_dir()) / "config.toml"


def load(project_root: Path | None, environ: Mapping[str, str]) -> Config:
    """Read every layer. A file or value that cannot be understood raises; an unknown key only warns."""
    warnings: list[str] = []
    values = _read(user_file(), warnings)
    user_vaults = values.pop("vaults", ())
    tables = [Table(str(user_file()), values.pop(_LOCAL_CONTEXT, {}), from_project=False)]
    shared = _shared(user_file(), values.pop(_SHARED, {}), warnings)
    if project_root is not None:
        path = project_root / PROJECT_FILE
        if not is_inside(path, project_root):
            raise CuecardError(f"{path}: links to a file outside the project or in .git. Replace it with a real file.")
        for key, value in _read(path, warnings).items():
            if key in _USER_ONLY:
                warnings.append(f"{path}: a project cannot set `{key}`, so it is ignored. Move it to {user_file()}.")
            elif key == _LOCAL_CONTEXT:
                tables.append(Table(str(path), value, from_project=True))
            elif key == _SHARED:
                shared += _shared(path, value, warnings)
            elif key in _ONLY_TIGHTENED and key in values:
                values[key] = values[key] and value if key == "capture" else (*values[key], *value)
            else:
                values[key] = value
    for field in fields(Settings):
        variable = f"CUECARD_{field.name.upper()}"
        if text := environ.get(variable):
            values[field.name] = _checked(variable, field.name, text)
    return Config(replace(Settings(), **values), user_vaults, tuple(warnings), tuple(tables), tuple(shared))


def salvage_vaults(project_root: Path, environ: Mapping[str, str]) -> Config:
    """Only where the notes are, from each line that can be understood by itself."""
    values, shared = _salvaged(user_file()), _salvaged_shared(user_file())
    user_vaults = values.pop("vaults", ())
    if is_inside(project_file := project_root / PROJECT_FILE, project_root):
        values |= _salvaged(project_file)
        shared += _salvaged_shared(project_file)
    for key in ("folder", "vaults"):
        with suppress(CuecardError):
            if text := environ.get(f"CUECARD_{key.upper()}"):
                values[key] = _checked("", key, text)
    return Config(Settings(**values), user_vaults, (), shared=tuple(shared))


def of_other_project(root: Path) -> Config:
    """Where another repository says that its own notes are, and nothing else that it says."""
    path = root / PROJECT_FILE
    return Config(Settings(**_salvaged(path) if is_inside(path, root) and path.is_file() else {}), (), ())


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text := plain_lines(text))
    except tomllib.TOMLDecodeError:  # text copied from a web page may have no-break spaces
        return tomllib.loads(text.replace("\xa0", " "))


def _salvaged(path: Path) -> dict[str, Any]:
    values = {}
    with suppress(CuecardError):
        for match in _NAMES_VAULTS.finditer(_NAMES_SHARED.sub("", _text(path))):
            with suppress(CuecardError, ValueError, RecursionError):
                values[match[1].lower()] = _checked("", match[1].lower(), parse(match[0])[match[1]])
    return values


def _salvaged_shared(path: Path) -> list[Shared]:
    found = []
    with suppress(CuecardError):
        for match in _NAMES_SHARED.finditer(_text(path)):
            with suppress(ValueError, RecursionError):
                found += _shared(path, parse(match[0])[_SHARED], [])
    return found


def _shared(path: Path, table: object, warnings: list[str]) -> list[Shared]:
    """One that is written wrongly costs only itself."""
    found = []
    for name, keys in list(table.items())[:_MAX_ITEMS] if isinstance(table, dict) else [("", table)]:
        if (
            re.fullmatch(SHARED_NAME, name)
            and isinstance(keys, dict)
            and keys.keys() <= _SHARED_KEYS
            and all(isinstance(value, str) and value.isprintable() for value in keys.values())
            and (bool(keys.get("url")) if not keys.get("path") else not (keys.get("url") or keys.get("ref")))
        ):
            found.append(Shared(name, path == user_file(), **keys))
        else:
            warnings.append(
                f"{path}: `{_SHARED}.{name[:40] or 'NAME'}` is ignored, as it is not written like "
                'shared.company = { url = "…", ref = "v1", folder = "docs" } or shared.api = { path = "../api" }.'
            )
    return found


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise CuecardError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    if len(data) > _MAX_FILE_BYTES:
        raise CuecardError(f"{path}: is larger than {_MAX_FILE_BYTES // 1024} KB. Keep only settings in it.")
    text = plain_lines(decode_text(data, path).text)
    if any(line.count(".") > _MAX_DOTS for line in text.split("\n")):
        raise CuecardError(f"{path}: has a line with over {_MAX_DOTS:,} dots. Keep only settings in it.")
    return text


def _read(path: Path, warnings: list[str]) -> dict[str, Any]:
    try:
        table = parse(_text(path))
    except (ValueError, RecursionError) as error:
        raise CuecardError(
            f"{path}: is not valid TOML: {error}. Write lines such as max_notes = 5 or vaults = ['docs']."
        ) from error
    known = [*(field.name for field in fields(Settings)), _LOCAL_CONTEXT, _SHARED]
    values = {}
    for typed, value in table.items():
        key = typed.lower().replace("-", "_")
        if key in known:
            values[key] = value if key in (_LOCAL_CONTEXT, _SHARED) else _checked(str(path), key, value)
        else:
            near = difflib.get_close_matches(key, known, n=1)
            advice = f"Did you mean `{near[0]}`?" if near else f"The settings are {', '.join(known)}."
            warnings.append(f"{path}: `{typed}` is not a setting, so it is ignored. {advice}")
    return values


def _checked(source: str, key: str, value: object) -> object:
    default = getattr(Settings(), key)
    if isinstance(default, bool):
        if isinstance(value, bool | str) and (word := str(value).strip().lower()) in _SWITCH:
            return _SWITCH[word]
        expected = "true or false"
    elif isinstance(default, int):
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value.strip()):
            value = int(value)
        if type(value) is int and 0 <= value < 10**9:
            return value
        expected = f"a whole number, as in {key} = {default}"
    elif isinstance(default, tuple):
        items = value.split(",") if isinstance(value, str) else value
        if isinstance(items, list) and all(isinstance(item, str) and "\0" not in item for item in items):
            if len(items) > _MAX_ITEMS:
                raise CuecardError(f"{source}: `{key}` has over {_MAX_ITEMS} items. Name one that covers several.")
            return tuple(item.strip() for item in items if item.strip())
        expected = f"a list, as in {key} = ['{_EXAMPLES[key]}']"
    else:
        if isinstance(value, str) and "\0" not in value:
            return value.strip()
        expected = "text in quotes"
    try:
        shown = reprlib.repr(value)
    except ValueError:
        shown = "too long to show"
    raise CuecardError(f"{source}: `{key}` is {shown}, but must be {expected}.")
