"""Tell the user, once in a session, of each fault that turns notes or guards off."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from cuecard.events import Caller, Event, Prompt, Start
from cuecard.system import places
from cuecard.system.phrases import shortened

_LINE_CHARACTERS = 400


def line(caller: Caller, event: Event, root: Path, faults: Iterable[str]) -> str:
    """One line on the faults that this session has not been told of. Empty if there are none."""
    if caller.context_id.agent or not isinstance(event, Start | Prompt):
        return ""
    session, at_start = caller.context_id.session, isinstance(event, Start)
    new = [fault for fault in dict.fromkeys(faults) if _is_news(session, fault, at_start)]
    if not new:
        return ""
    first = shortened(new[0].replace(f"{root}{os.sep}", ""), _LINE_CHARACTERS)
    rest = f" And {len(new) - 1} more: `cuecard doctor` lists them." if new[1:] else ""
    return f"Notes or guards may be off. {first}{rest}"


def _is_news(session: str, fault: str, at_start: bool) -> bool:
    """Whether the session is yet to hear of this fault. A cache file records the telling, as the ledger may fail."""
    name = hashlib.sha256(f"{session} {fault}".encode(errors="replace")).hexdigest()[:32]
    mark = Path(places.cache_dir(), "told", name)
    if os.path.exists(mark):
        return False
    try:
        places.make_private(mark.parent)
        mark.touch()
    except OSError:
        return at_start
    return True
