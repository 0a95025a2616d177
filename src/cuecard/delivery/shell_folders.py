"""Follow a shell that keeps its folder from one command to the next, where no hook is told which that is."""

import hashlib
import json
import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cuecard.events import Caller, ToolCall
from cuecard.system import places
from cuecard.system.files import write_atomically

_KEPT_SECONDS = 30 * 86_400


def placed(caller: Caller, call: ToolCall) -> ToolCall:
    """The call, in the folder where the last command left the shell. The user may have opened a new shell since."""
    if call.shell != "resumed":
        return call
    last_call, before, after = _stored(caller)
    folder = before if caller.call and caller.call == last_call else after  # a hook may be sent twice
    is_elsewhere = folder != call.folder and os.path.isdir(folder)
    return replace(call, folder=folder, other_folder=call.folder) if is_elsewhere else call


def follow(caller: Caller, call: ToolCall) -> None:
    """Remember where a call that has run left the shell. A `cd` to a folder that does not exist has failed."""
    if not call.shell:
        return
    folder = str(next(filter(os.path.isdir, reversed(call.action().folders)), call.folder))
    if folder == (_stored(caller)[2] or caller.folder):
        return
    with suppress(OSError):
        places.make_private((path := _file(caller)).parent)
        for old in () if path.exists() else path.parent.iterdir():
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()
        write_atomically(path, json.dumps([caller.call, call.folder, folder]).encode())


def _stored(caller: Caller) -> tuple[str, str, str]:
    """The last call that moved the shell, and its folder before and after."""
    with suppress(OSError, ValueError, TypeError):
        call, before, after = map(str, json.loads(_file(caller).read_bytes()))
        return call, before, after
    return "", "", ""


def _file(caller: Caller) -> Path:
    session = f"{caller.audience.host} {caller.context_id.session}"
    return Path(places.cache_dir(), "shells", hashlib.sha256(session.encode(errors="replace")).hexdigest()[:32])
