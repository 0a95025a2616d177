"""Refuse a tool call that could not be checked, where there are guards.

This is the last resort of a hook whose libraries, daemon or time have run out. So it needs only the standard library,
and learns of guards from a mark that earlier checks left for each project.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuecard import places

_BEFORE_TOOL = re.compile(rb'"(?:hook_event_name|event)"\s*:\s*"(?:PreToolUse|BeforeTool|before)"')
_FOLDER = re.compile(rb'"(?:cwd|directory)"\s*:\s*("(?:[^"\\]|\\.){1,4096}")')


def is_before_tool(payload: bytes) -> bool:
    return _BEFORE_TOOL.search(payload) is not None


def folders(request: Mapping[str, Any]) -> list[Path]:
    """Where the session began and where the agent is, from a payload that may be cut or malformed."""
    working = request["folder"]
    if named := _FOLDER.search(request["payload"]):
        with suppress(ValueError):
            working = json.loads(named[1])
    names = dict.fromkeys((request["started_in"], working))
    return [Path(name).resolve() for name in names if os.path.isdir(name)]


def mark(root: Path, *, guarded: bool) -> None:
    """Note whether the project has guards."""
    path = _mark_of(root)
    with suppress(OSError):
        if not guarded:
            path.unlink(missing_ok=True)
        elif not path.exists():
            places.make_private(path.parent)
            path.touch()


def is_marked(request: Mapping[str, Any]) -> bool:
    """Whether a project around the agent had guards when it was last checked."""
    return any(os.path.exists(_mark_of(root)) for folder in folders(request) for root in (folder, *folder.parents))


def refusal(host: str, cause: str) -> bytes:
    """The reply that blocks the call, in the host's format."""
    reason = f"cuecard refused this call, since it could not be checked against the user's guards: {cause}"
    line = f"cuecard: refused a call that could not be checked: {cause}"
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    replies: dict[str, object] = {
        "gemini": {"decision": "deny", "reason": reason, "systemMessage": line},
        "opencode": {"blocked": True, "text": reason, "for_user": line},
    }
    return json.dumps(replies.get(host, {"systemMessage": line, "hookSpecificOutput": denial})).encode()


def _mark_of(root: Path) -> Path:
    return Path(places.cache_dir(), "guarded", hashlib.sha256(os.fsencode(root)).hexdigest()[:32])
