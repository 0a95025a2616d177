"""Settings: defaults, under the user's file, under the project's, under `CUECARD_*` variables.

A project's file arrives with a clone, so it may not set what belongs to the user alone.
"""

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import msgspec

from cuecard.errors import CuecardError
from cuecard.system import places
from cuecard.system.classes import dataclass
from cuecard.system.files import decode_text, is_inside, path_of, plain_lines, revision_of, write_atomically

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"
PROJECT_FILE = Path(".cuecard/config.toml")
SHARED_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}"

_USER_ONLY = frozenset(
    {"model", "idle_seconds", "observation_characters", "max_observations", "compress_after_hours"}
    | {"keep_tools", "keep_commands"}
)
_ONLY_TIGHTENED = ("capture", "skip_tools", "skip_paths")
_SWITCH = {"yes": True, "on": True, "no": False, "off": False}
_LOCAL_CONTEXT = "local_context"
_SHARED = "shared"
_VAULT_KEYS = ("folder", "vaults", "reference", "exclude", _SHARED)
_SHARED_KEYS = frozenset({"url", "path", "ref", "folder"})
_MAX_FILE_BYTES = 256 * 1024
_MAX_DOTS = 1000  # the parser is quadratic in the parts of a dotted key
_MAX_ITEMS = 100
_Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
# For the type of a setting's default: what a value is converted to, and how to describe that.
_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Annotated[int, msgspec.Meta(ge=0, lt=10**9)], "a whole number, as in {key} = {default}"),
    str: (_Text, "text in quotes"),
    tuple: (Annotated[list[_Text], msgspec.Meta(max_length=_MAX_ITEMS)], "a list, as in {key} = ['a', 'b']"),
}


@dataclass(frozen=True, slots=True)
class Settings:
    folder: str = ""  # the project's own vault, where the usual places do not suit
    vaults: tuple[str, ...] = ()  # further folders of notes
    reference: tuple[str, ...] = ()  # folders of documentation
    exclude: tuple[str, ...] = ()  # path patterns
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
    max_recalled: int = 4
    recall_tokens: int = 600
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
    """Settings, with the user's own folders and exclusions kept apart, since a project's do not reach outside it."""

    settings: Settings
    user_vaults: tuple[str, ...]
    warnings: tuple[str, ...]
    local_context: tuple[Table, ...] = ()
    shared: tuple[Shared, ...] = ()
    user_reference: tuple[str, ...] = ()
    user_exclude: tuple[str, ...] = ()


_DEFAULTS = {field.name: field.default for field in fields(Settings)}
_VARIABLES = {key: f"CUECARD_{key.upper()}" for key in _DEFAULTS}
_KEYS = (*_DEFAULTS, _LOCAL_CONTEXT, _SHARED)
_Reader = Callable[[Path, Path | None, Collection[str], list[str]], dict[str, Any]]


def user_file() -> Path:
    return path_of(places.config_dir(), "config.toml")


def load(project_root: Path | None, environ: Mapping[str, str]) -> Config:
    """Read every layer. A file or value that cannot be understood raises; an unknown key only warns."""
    return _layers(project_root, environ, _read, _KEYS)


def load_vaults(project_root: Path, environ: Mapping[str, str]) -> Config:
    """Only where the notes are. A broken file counts as it last was when it could be read, so its guards hold."""
    return _layers(project_root, environ, _read_or_last_good, _VAULT_KEYS)


def vaults_if(files: Mapping[Path, bytes | None], project_root: Path, environ: Mapping[str, str]) -> Config:
    """As `load_vaults`, if these files had these contents."""

    def read(path: Path, root: Path | None, keys: Collection[str], warnings: list[str]) -> dict[str, Any]:
        if (real := Path(os.path.realpath(path))) in files:
            return _values(path, files[real] or b"", keys, warnings)
        return _read_or_last_good(path, root, keys, warnings)

    return _layers(project_root, environ, read, _VAULT_KEYS)


def of_other_project(root: Path) -> Config:
    """Where another repository says that its own notes are, and nothing else that it says."""
    path = root / PROJECT_FILE
    values = _read_or_last_good(path, root, ("folder", "vaults", "exclude"), []) if path.is_file() else {}
    return Config(Settings(**values), (), ())


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text := plain_lines(text))
    except tomllib.TOMLDecodeError:  # text copied from a web page may have no-break spaces
        return tomllib.loads(text.replace("\xa0", " "))


def _layers(root: Path | None, environ: Mapping[str, str], read: _Reader, keys: Collection[str]) -> Config:
    warnings: list[str] = []
    values = read(user_file(), None, keys, warnings)
    user_vaults, reference, exclude = (values.pop(key, ()) for key in ("vaults", "reference", "exclude"))
    tables = [Table(str(user_file()), values.pop(_LOCAL_CONTEXT, {}), from_project=False)]
    shared = _shared(user_file(), values.pop(_SHARED, {}), warnings)
    if root is not None:
        path = path_of(root, PROJECT_FILE)
        for key, value in read(path, root, keys, warnings).items():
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
    for key, variable in _VARIABLES.items():
        if (text := environ.get(variable)) and key in keys:
            values[key] = _converted(variable, key, text)
    return Config(Settings(**values), user_vaults, tuple(warnings), tuple(tables), tuple(shared), reference, exclude)


def _shared(path: Path, table: object, warnings: list[str]) -> list[Shared]:
    """The shared vaults in a file. One that is written wrongly is skipped with a warning."""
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


def _read(path: Path, root: Path | None, keys: Collection[str], warnings: list[str]) -> dict[str, Any]:
    """The values that a file gives those keys. A project's file must lie inside its `root`."""
    if root is not None and os.path.lexists(path.parent) and not is_inside(path, root):
        raise CuecardError(f"{path}: links to a file outside the project or in .git. Replace it with a real file.")
    values = _values(path, data, keys, warnings) if (data := _bytes(path)) else {}
    with suppress(OSError, CuecardError):  # a full disk must not stop a search
        if data != _bytes(copy := _last_good(path)):
            places.make_private(copy.parent)
            write_atomically(copy, data)
    return values


def _read_or_last_good(path: Path, root: Path | None, keys: Collection[str], warnings: list[str]) -> dict[str, Any]:
    with suppress(CuecardError):
        return _read(path, root, keys, warnings)
    with suppress(CuecardError):
        return _values(path, _bytes(_last_good(path)), keys, warnings)
    return {}


def _last_good(path: Path) -> Path:
    return path_of(places.cache_dir(), "settings", revision_of(os.fsencode(path)))


def _bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise CuecardError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    if len(data) > _MAX_FILE_BYTES:
        raise CuecardError(f"{path}: is larger than {_MAX_FILE_BYTES // 1024} KB. Keep only settings in it.")
    return data


def _values(path: Path, data: bytes, keys: Collection[str], warnings: list[str]) -> dict[str, Any]:
    decoded = decode_text(data, path)
    if decoded.notice:
        warnings.append(f"{path}: {decoded.notice}.")
    if any(line.count(".") > _MAX_DOTS for line in plain_lines(decoded.text).split("\n")):
        raise CuecardError(f"{path}: has a line with over {_MAX_DOTS:,} dots. Keep only settings in it.")
    try:
        table = parse(decoded.text)
    except (ValueError, RecursionError) as error:
        raise CuecardError(
            f"{path}: is not valid TOML: {error}. Write lines such as max_notes = 5 or vaults = ['docs']."
        ) from error
    values = {}
    for typed, value in table.items():
        if (key := typed.lower().replace("-", "_")) in keys:
            values[key] = _converted(path, key, value) if key in _DEFAULTS else value
        elif key not in _KEYS:
            near = difflib.get_close_matches(key, _KEYS, n=1)
            advice = f"Did you mean `{near[0]}`?" if near else f"The settings are {', '.join(_KEYS)}."
            warnings.append(f"{path}: `{typed}` is not a setting, so it is ignored. {advice}")
    return values


def _converted(source: object, key: str, value: object) -> object:
    """A setting's value. Any kind may be given as text, since a variable has no other form."""
    default = _DEFAULTS[key]
    kind, expected = _KINDS[type(default)]
    if isinstance(value, str):
        text = value.strip()
        value = (
            text.split(",") if isinstance(default, tuple) else _SWITCH.get(text.lower(), text) if kind is bool else text
        )
    try:
        converted = msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise CuecardError(
            f"{source}: `{key}` must be {expected.format(key=key, default=default)}. {error}."
        ) from error
    return tuple(filter(None, map(str.strip, converted))) if isinstance(converted, list) else converted
