"""Claude Code's hook format, which Codex took over whole and Gemini CLI in part."""

import json
from typing import Any, TypeVar

import msgspec

from cuecard.errors import CuecardError
from cuecard.events import Answer, ContextId, Continued, Event, Finishing, Prompt, Response, Start
from cuecard.system.files import printable

_Shape = TypeVar("_Shape")


class Payload(msgspec.Struct):
    hook_event_name: str
    session_id: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    cwd: str | None = None
    transcript_path: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    tool_use_id: str | None = None
    tool_response: Any = None
    error: Any = None
    is_interrupt: bool | None = None
    last_assistant_message: str | None = None
    stop_hook_active: bool | None = None
    prompt_response: str | None = None
    compact_summary: str | None = None
    file_path: str | None = None
    seconds_since_last_response: float | None = None

    @classmethod
    def parse(cls, data: bytes, host: str) -> "Payload":
        return parsed(data, cls, host)

    @property
    def context_id(self) -> ContextId:
        return ContextId(printable(self.session_id or "unknown"), printable(self.agent_id or ""))

    @property
    def result(self) -> dict[str, Any]:
        return self.tool_response if isinstance(self.tool_response, dict) else {}

    def argument(self, name: str) -> str:
        return str(self.tool_input.get(name) or "")

    def input_with_session(self, context_id: ContextId) -> dict[str, Any]:
        """The tool's input plus `session`. The MCP server's own goes stale at /clear, and never covers subagents."""
        return {**self.tool_input, "session": str(context_id)}

    def events(self, *events: Event | None) -> tuple[Event, ...]:
        is_continued = self.source in ("resume", "fork")
        return tuple(filter(None, (Continued() if is_continued else None, *events, self.finishing)))

    @property
    def finishing(self) -> Finishing | None:
        is_subagents = self.hook_event_name == "SubagentStop" and self.agent_id
        is_end = self.hook_event_name in ("Stop", "AfterAgent") or is_subagents
        return Finishing(bool(self.stop_hook_active)) if is_end else None

    def turn_event(self) -> Start | Prompt | Answer | None:
        match self.hook_event_name, self.source:
            case "SessionStart", "compact":
                return Start("compact")
            case "SessionStart", "clear":
                return Start("clear")
            case "SessionStart" | "SubagentStart", _:
                return Start("start")
            case "UserPromptSubmit", _:
                return Prompt(self.prompt or "")
            case "Stop", _ if self.last_assistant_message:
                return Answer(self.last_assistant_message)
        return None

    def answer(self, response: Response) -> bytes:
        if response.blocked and self.finishing:
            return self.reply({"decision": "block", "reason": response.for_model, "systemMessage": response.for_user})
        if response.blocked:
            return denial(response)
        return self.reply({"systemMessage": response.for_user}, additionalContext=response.for_model)

    def reply(self, general: dict[str, str] | None = None, **specific: object) -> bytes:
        """The hook's output as JSON. Empty general fields are left out, and if all are empty the hook is silent."""
        reply: dict[str, object] = {name: value for name, value in (general or {}).items() if value}
        if any(specific.values()):
            reply["hookSpecificOutput"] = {"hookEventName": self.hook_event_name, **specific}
        return json.dumps(reply).encode() if reply else b""


def denial(response: Response) -> bytes:
    shown, reason = {"systemMessage": response.for_user}, response.for_model
    return Payload("PreToolUse").reply(shown, permissionDecision="deny", permissionDecisionReason=reason)


def parsed(data: bytes, shape: type[_Shape], host: str) -> _Shape:
    try:
        # The standard parser, because a prompt cut in the middle of an emoji has half a surrogate pair.
        return msgspec.convert(json.loads(data.decode("utf-8-sig", "replace"), strict=False), shape)
    except (ValueError, RecursionError) as error:
        raise CuecardError(f"The hook's input is not a {host} payload: {error}") from error


def number(value: object) -> int:
    return value if isinstance(value, int) else 0
