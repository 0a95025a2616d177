"""Claude Code's hook payloads and replies."""

from collections.abc import Mapping
from functools import partial

from cuecard.events import (
    MAIN_AGENT,
    AfterTool,
    Audience,
    BeforeTool,
    Caller,
    Compacted,
    Compacting,
    Event,
    FileLoaded,
    Response,
    SkillInvoked,
    Todos,
    ToolCall,
)
from cuecard.hosts.claude_code import calls, conversation
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.payload import Payload, number
from cuecard.hosts.kit.tools import search_call
from cuecard.system.patterns import regex

NAME = "claude-code"
START_VARIABLE = "CLAUDE_PROJECT_DIR"

_READ_LINES = 2000  # what the Read tool shows when given no limit
_PREVIEW_CHARACTERS = 2000  # all that the model sees of an output that was saved to a file
_EXIT_LINE = regex(r"\AExit code \d+\s*")
_STOPPED = regex(r"\[Request interrupted by user|\AThe user doesn't want to|\APermission to use \w+ .*denied")
_OWN_TOOL = regex(r"\Amcp__.*cuecard.*__")  # as a server's or a plugin's
_PLANNING = ("ExitPlanMode", "TodoWrite", "TaskCreate", "TaskUpdate")
_NOT_TYPED = "<task-notification>"  # the host's own news of a background task


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = Payload.parse(data, "Claude Code")
    caller = Caller(
        payload.cwd or "",
        payload.context_id,
        Audience(NAME, payload.agent_type or MAIN_AGENT),
        started_in=variables.get(START_VARIABLE, ""),
        call=payload.tool_use_id or "",
        conversation=partial(conversation.conversation, payload, variables.get("CLAUDE_PID", "")),
        step_began=partial(calls.step_began, payload),
        task=partial(calls.task, payload),
        unreported=calls.record(payload),
    )
    event = None if _needs_session(payload) else _event(payload)
    return Report(caller, payload.events(event, _plan(payload)), payload)


def render(report: Report, response: Response) -> bytes:
    payload: Payload = report.payload
    if _needs_session(payload):
        return payload.reply(updatedInput=payload.input_with_session(payload.context_id))
    if payload.hook_event_name == "PreCompact":  # whatever is printed joins the request for the summary as it is
        return response.for_model.encode()
    return payload.answer(response)


def _needs_session(payload: Payload) -> bool:
    return payload.hook_event_name == "PreToolUse" and _OWN_TOOL.sub("", payload.tool_name) in tools.IN_SESSION


def _event(payload: Payload) -> Event | None:
    match payload.hook_event_name:
        case "PreToolUse":
            call = tools.guarded_call(_call(payload), payload.cwd or "", payload.tool_name, payload.tool_input)
            return BeforeTool(call, can_tell=True) if call else None
        case "PostToolUse" if payload.tool_name == "Skill":
            return SkillInvoked(payload.argument("skill"))
        case "PostToolUse":
            return _after(payload, call) if (call := _call(payload)) else _todos(payload)
        case "PostToolUseFailure" if call := _call(payload):
            return _failure(payload, call)
        case "InstructionsLoaded" if payload.file_path:
            return FileLoaded(payload.file_path)
        case "PreCompact":
            return Compacting()
        case "PostCompact" if summary := payload.compact_summary:
            return Compacted(summary)
        case "UserPromptSubmit" if (payload.prompt or "").startswith(_NOT_TYPED):
            return None
    return payload.turn_event()


def _plan(payload: Payload) -> AfterTool | None:
    if payload.hook_event_name == "PostToolUse" and payload.tool_name in _PLANNING:
        plan = payload.result.get("plan") or payload.tool_input.get("plan")  # the user may have changed it
        return tools.planned(payload.cwd or "", payload.tool_name, {**payload.tool_input, "plan": plan})
    return None


def _call(payload: Payload) -> ToolCall | None:
    folder, tool = payload.cwd or "", payload.tool_name
    path = payload.argument("file_path") or payload.argument("notebook_path") or payload.argument("path")
    match tool:
        case "Bash" | "PowerShell":
            return ToolCall(folder, command=payload.argument("command"), tool=tool, powershell=tool == "PowerShell")
        case "Grep":
            glob, pattern, mode, ignores_case = map(payload.argument, ("glob", "pattern", "output_mode", "-i"))
            return search_call(
                folder, path, glob, pattern, shows_lines=mode == "content", ignores_case=bool(ignores_case)
            )
        case "Glob":
            return tools.glob_call(folder, path, payload.argument("pattern"))
        case "Read" if path:
            return ToolCall(folder, reads=(path,), tool=tool)
        case "Edit" | "MultiEdit" | "Write" | "NotebookEdit" if path:
            return tools.edit_call(folder, tool, path, payload.tool_input)
        case _ if tool.startswith(("mcp__", "Web")):
            return tools.outside_call(folder, tool, payload.tool_input)
    return None


def _after(payload: Payload, call: ToolCall) -> AfterTool | BeforeTool:
    given, result = payload.tool_input, payload.result
    if payload.tool_name == "Read":
        shown = result["file"] if isinstance(result.get("file"), dict) else {}
        first = number(shown.get("startLine")) or number(given.get("offset")) or 1
        return AfterTool(
            call, lines=(first, number(shown.get("numLines")) or number(given.get("limit")) or _READ_LINES)
        )
    if call.reads or call.writes:
        return AfterTool(call, failed=False)
    if result.get("interrupted") or result.get("backgroundTaskId"):  # neither a failure nor a success
        return BeforeTool(call, can_tell=False, has_run=True)
    output = str(result.get("stdout", ""))
    output = output[:_PREVIEW_CHARACTERS] if result.get("persistedOutputPath") else output
    shown_all = (tools.data_of if call.arguments else tools.text_of)(payload.tool_response)
    return AfterTool(call, output, result=shown_all, failed=bool(tools.failure_in(result)))


def _failure(payload: Payload, call: ToolCall) -> AfterTool | None:
    """The event for a failed call. None if it was stopped, or for a read or an edit: that slip teaches nothing."""
    error = tools.text_of(payload.error) or tools.text_of(payload.tool_response)
    if call.reads or call.writes or payload.is_interrupt or _STOPPED.search(error):
        return None
    return AfterTool(call, result=_EXIT_LINE.sub("", error), failed=True)


def _todos(payload: Payload) -> Todos | None:
    created = payload.result.get("task")
    match payload.tool_name:
        case "TodoWrite":
            return tools.todo_list(payload.tool_input.get("todos"))
        case "TaskCreate" if isinstance(created, dict):
            return Todos(((str(created.get("id")), payload.argument("subject"), True),), whole=False)
        case "TaskUpdate" if payload.argument("status") and payload.result.get("success") is not False:
            task = (payload.argument("taskId"), payload.argument("subject"), tools.is_open(payload.tool_input))
            return Todos((task,), whole=False)
    return None
