"""The user's private switches for capture: off in one project, or paused in all."""

import json
import time
from pathlib import Path

from cuecard.system import places, record
from cuecard.system.config import Settings
from cuecard.system.project import Project

FORMAT_VERSION = 1

_FILE_NAME = "capture-off.json"


def why_off(project: Project, settings: Settings) -> str:
    """Why capture is off or paused, in words. Empty while it is on."""
    if not settings.capture:
        return "off in the settings"
    if (project.data_dir / _FILE_NAME).exists():
        return "off in this project"
    try:
        until = float(json.loads(_pause_file().read_bytes())["until"])
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, ValueError, LookupError, TypeError):
        return "paused"  # in doubt, nothing is recorded
    return f"paused until {time.strftime('%Y-%m-%d %H:%M', time.localtime(until))}" if until > time.time() else ""


def turn_off(project: Project) -> None:
    record.write(project.make_data_dir() / _FILE_NAME, {"format": FORMAT_VERSION})


def pause(minutes: int) -> None:
    record.write(_pause_file(), {"format": FORMAT_VERSION, "until": time.time() + 60 * minutes})


def turn_on(project: Project) -> None:
    for path in (project.data_dir / _FILE_NAME, _pause_file()):
        path.unlink(missing_ok=True)


def _pause_file() -> Path:
    return Path(places.data_dir()) / _FILE_NAME
