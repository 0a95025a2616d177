"""Follow a shell that keeps its folder from one command to the next, where no hook is told which that is."""

import json
import os
from contextlib import suppress
from dataclasses import replace

from cuecard.delivery import session_files
from cuecard.events import Caller, ToolCall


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
    if folder != (_stored(caller)[2] or caller.folder):
        session_files.store(
            session_files.path_of("shells", caller.context_id.session), [caller.call, call.folder, folder]
        )


def _stored(caller: Caller) -> tuple[str, str, str]:
    """The last call that moved the shell, and its folder before and after."""
    with suppress(OSError, ValueError, TypeError):
        call, before, after = map(
            str, json.loads(session_files.path_of("shells", caller.context_id.session).read_bytes())
        )
        return call, before, after
    return "", "", ""
