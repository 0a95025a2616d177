"""The log that `cuecard doctor` reads. Every line is masked first."""

import logging
import threading
import time

from cuecard.system import places, redaction
from cuecard.system.files import printable


class _Handler(logging.Handler):
    """Appends masked lines to the log. It opens the file for each: many processes write to it, and lines are rare."""

    def emit(self, record: logging.LogRecord) -> None:
        places.append_to_log(record.levelname, redaction.mask(printable(self.format(record))).text)


def keep() -> None:
    """Send the package's warnings and errors to the log, with whatever ends a background thread."""
    threading.excepthook = _thread_failed
    logger = logging.getLogger("cuecard")
    if not any(isinstance(handler, _Handler) for handler in logger.handlers):
        logger.addHandler(_Handler())


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger(__name__).error("background work failed with %r", failure.exc_value, exc_info=failure.exc_value)


def recent(seconds: float) -> list[str]:
    """The first line of each log entry from the last `seconds`."""
    since = time.strftime(places.LOG_TIME, time.localtime(time.time() - seconds))
    try:
        with open(places.log_file(), encoding="utf-8", errors="replace") as file:
            return [line.rstrip() for line in file if line[:4].isdigit() and line >= since]
    except OSError:
        return []
