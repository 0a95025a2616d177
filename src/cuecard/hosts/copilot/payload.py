"""Copilot CLI's payloads. Its own hooks get keys in camel case and no event's name.

Hooks that it takes from another host's settings get snake case, and Claude Code's names for events and tools.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from cuecard.errors import CuecardError
from cuecard.events import ContextId
from cuecard.hosts.kit.payload import parsed
from cuecard.hosts.kit.variables import get as variable
from cuecard.system.files import printable
from cuecard.system.patterns import regex

NAME, TITLE = "copilot", "Copilot CLI"
TOP_VARIABLE = "COPILOT_PROJECT_DIR"  # set for hooks, and not in the agent's shell
OWN_FORM = rb'\{"sessionId":"[^"]*","timestamp":\d'

START, PROMPT, COMPACTING, STOP = "sessionStart", "userPromptTransformed", "preCompact", "agentStop"
BEFORE, AFTER, FAILED = "preToolUse", "postToolUse", "postToolUseFailure"

_BY_OTHER_NAME = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE,
    "PostToolUse": AFTER,
    "PostToolUseFailure": FAILED,
    "PreCompact": COMPACTING,
    "Stop": STOP,
}
# The first of these keys that a payload has tells its event.
_BY_KEY = {
    "tool_result": AFTER,
    "error": FAILED,
    "tool_name": BEFORE,
    "prompt": PROMPT,
    "source": START,
    "trigger": COMPACTING,
    "stop_reason": STOP,
}
_CAPITAL = regex("[A-Z]")
_NESTED = re.compile(rb'"\s*:\s*[{\[]')
_OWN_TIME, _OTHER_TIME = re.compile(rb'"timestamp"\s*:\s*\d'), re.compile(rb'"timestamp"\s*:\s*"')
_ONLY_ITS = re.compile(rb'"(?:initial_prompt|stop_reason|parent_agent_id)"\s*:')
_OUTCOME = re.compile(rb'"toolResult"\s*:|[}"]\s*,\s*"error"\s*:\s*"(?:[^"\\]|\\.)*+"\s*(?:,\s*"agentId"|\}\s*\Z)')


class Payload(msgspec.Struct):
    event: str
    session_id: str = "unknown"
    timestamp: float | str = 0
    cwd: str = ""
    agent_id: str = ""
    agent_type: str = ""
    parent_agent_id: str = ""
    source: str = ""
    prompt: str = ""
    transformed_prompt: str | None = None
    tool_name: str = ""
    tool_args: Any = None
    tool_result: dict[str, Any] = {}
    error: Any = None
    stop_hook_active: bool = False

    @classmethod
    def parse(cls, data: bytes) -> "Payload":
        fields = _in_snake_case(parsed(data, dict[str, Any], TITLE))
        if isinstance(name := fields.get("hook_event_name"), str):
            event, fields["tool_args"] = _BY_OTHER_NAME.get(name, ""), fields.get("tool_input")
        else:
            event = next((event for key, event in _BY_KEY.items() if key in fields), "")
        if isinstance(fields.get("tool_args"), str) and fields["tool_args"].lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                fields["tool_args"] = json.loads(fields["tool_args"], strict=False)
        try:
            return msgspec.convert({**fields, "event": event}, cls)
        except msgspec.ValidationError as error:
            raise CuecardError(f"The hook's input is not a {TITLE} payload: {error}") from error

    @property
    def context_id(self) -> ContextId:
        """A subagent's `session_id` is its own id."""
        return ContextId(printable(self.parent_agent_id or self.session_id), printable(self.agent_id))

    @property
    def at(self) -> float:
        if isinstance(self.timestamp, str):
            with suppress(ValueError):
                return datetime.fromisoformat(self.timestamp).timestamp()
            return 0
        return self.timestamp / 1000

    @property
    def arguments(self) -> dict[str, Any]:
        return self.tool_args if isinstance(self.tool_args, dict) else {}

    @property
    def output(self) -> str:
        return str(_in_snake_case(self.tool_result).get("text_result_for_llm", ""))

    def argument(self, name: str) -> str:
        return str(self.arguments.get(name) or "")


def user_folder(variables: Mapping[str, str] | None = None) -> Path:
    moved = variable("COPILOT_HOME") if variables is None else variables.get("COPILOT_HOME")
    return Path(moved or Path.home() / ".copilot").absolute()


def is_sender(data: bytes, variables: Mapping[str, str]) -> bool:
    """Goes by the payload's shape, since a program that is started from its shell inherits its variables."""
    head = _head(data)
    if _OWN_TIME.search(head):
        return b'"sessionId"' in head
    if not (_OTHER_TIME.search(head) and b'"session_id"' in head):
        return False
    # An editor sends this form too, but gives each tool call an id.
    is_call_without_id = b'"tool_name"' in head and b'"tool_use_id"' not in data
    return TOP_VARIABLE in variables or is_call_without_id or _ONLY_ITS.search(head) is not None


def is_before_tool(data: bytes) -> bool:
    if named := re.search(rb'"hook_event_name"\s*:\s*"(\w*)"', _head(data)):
        return _BY_OTHER_NAME.get(named[1].decode()) == BEFORE
    return b'"toolName"' in data and not _OUTCOME.search(data)


def _head(data: bytes) -> bytes:
    """The payload without its nested values, whose keys are a tool's. Of a cut or malformed one, up to the first."""
    with suppress(CuecardError):
        fields = parsed(data, dict[str, Any], TITLE).items()
        return json.dumps({key: None if isinstance(value, dict | list) else value for key, value in fields}).encode()
    return data[: nested.start() + 1] if (nested := _NESTED.search(data, 0, 65536)) else data[:65536]


def _in_snake_case(fields: dict[str, Any]) -> dict[str, Any]:
    named = ((_CAPITAL.sub(r"_\g<0>", key).lower(), value) for key, value in fields.items())
    return {key: value for key, value in named if value is not None}
