"""The user's surroundings: where state lives, and which switches are on.

Every hook imports this, so it uses plain strings and built-in modules.
"""

import os
import sys
import time

LOG_TIME = "%Y-%m-%d %H:%M:%S"
_MAX_LOG_BYTES = 1024 * 1024


def config_dir() -> str:
    """The folder of the user's settings."""
    return _folder("config", "XDG_CONFIG_HOME", ".config", "Application Support")


def data_dir() -> str:
    """The folder for what cannot be rebuilt: private notes and ledgers."""
    return _folder("data", "XDG_DATA_HOME", ".local/share", "Application Support")


def cache_dir() -> str:
    """The folder for what can be deleted at any time: indexes, embeddings, the log."""
    return _folder("cache", "XDG_CACHE_HOME", ".cache", "Caches")


def run_dir() -> str:
    """The folder of the daemon's socket and lock. Not XDG_RUNTIME_DIR, which some hosts hide from MCP servers."""
    return os.path.join(cache_dir(), "run")


def log_file() -> str:
    return os.path.join(cache_dir(), "cuecard.log")


def append_to_log(level: str, message: str) -> None:
    """Append a line to the log, ignoring failure. It avoids `logging`, whose import costs more than a whole hook."""
    try:
        make_private(cache_dir())
        if os.path.exists(log_file()) and os.path.getsize(log_file()) > _MAX_LOG_BYTES:
            os.replace(log_file(), f"{log_file()}.old")
        with open(os.open(log_file(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "wb") as file:
            file.write(f"{time.strftime(LOG_TIME)} {level} {message}\n".encode(errors="replace"))
    except OSError:
        pass


def switched_on(variable: str, default: bool = False) -> bool:
    return is_on(os.environ.get(variable, ""), default)


def is_on(value: str, default: bool = False) -> bool:
    value = value.strip().lower()
    return value not in ("0", "false", "no", "off") if value else default


def make_private(folder: str | os.PathLike[str]) -> None:
    """Create a folder, and any missing parents, for this user alone."""
    folder = os.fspath(folder)
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent != folder:
            make_private(parent)
        os.makedirs(folder, mode=0o700, exist_ok=True)


def _folder(kind: str, xdg_variable: str, xdg_default: str, mac_folder: str) -> str:
    if home := os.environ.get("CUECARD_HOME"):
        return os.path.join(os.path.abspath(os.path.expanduser(home)), kind)
    user = os.path.expanduser("~")
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.join(user, "AppData", "Local")
        return os.path.join(base, "cuecard", kind)
    if sys.platform == "darwin":
        return os.path.join(user, "Library", mac_folder, "cuecard")
    base = os.environ.get(xdg_variable, "")
    return os.path.join(base if os.path.isabs(base) else os.path.join(user, xdg_default), "cuecard")
