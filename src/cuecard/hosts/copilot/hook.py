"""Copilot CLI's hook events and replies."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from cuecard.events import (
    MAIN_AGENT,
    AfterTool,
    Answer,
    Audience,
    BeforeTool,
    Caller,
    Compacted,
    Continued,
    Event,
    Finishing,
    Prompt,
    Response,
    SkillInvoked,
    Start,
    takes_text,
    without_deliveries,
)
from cuecard.hosts.copilot import calls
from cuecard.hosts.copilot.payload import AFTER, BEFORE, COMPACTING, FAILED, NAME, PROMPT, START, STOP, Payload
from cuecard.hosts.copilot.session import Session
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools
from cuecard.memory.commands import does_work

_NOT_TYPED = "<system_notification>"  # the host's own news of a background task
_SHOWS_PROGRESS = (1, 0, 55)  # an older version takes a line of progress for a broken reply


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = Payload.parse(data)
    context_id = payload.context_id
    session = Session(context_id.session, context_id.agent, payload.at, variables)
    events = [event for event in _events(payload, session) if event]
    compression = session.compression() if payload.event in (START, PROMPT, BEFORE, AFTER, FAILED) else None
    if compression and (payload.event in (AFTER, FAILED) or any(map(takes_text, events))) and compression.claim():
        events = [Compacted(compression.summary), Start("compact"), *events]
    reported = session.discovered() if _loads_no_more(payload, events, is_compacted=bool(compression)) else None
    caller = Caller(
        payload.cwd,
        context_id,
        Audience(NAME, payload.agent_type or MAIN_AGENT, reported=reported),
        step_began=session.step_began,
        task=lambda: payload.prompt,
        unreported=session.record(payload.cwd),
        emptied_at=compression.at if compression and not compression.is_claimed else 0,
    )
    if payload.event in (START, PROMPT) and not context_id.agent:
        caller = replace(caller, conversation=partial(session.conversation, at_start=payload.event == START))
    version = tuple(map(int, re.findall(r"\d{1,9}", variables.get("COPILOT_CLI_BINARY_VERSION", ""))))
    return Report(caller, tuple(events), (payload, version >= _SHOWS_PROGRESS))


def render(report: Report, response: Response) -> bytes:
    payload, shows_progress = report.payload
    if payload.event == BEFORE and response.blocked:
        return deny(response)
    progress = {"type": "progress", "message": response.for_user} if shows_progress and response.for_user else {}
    return "\n".join(json.dumps(line) for line in (progress, _reply(payload, report.caller, response)) if line).encode()


def deny(response: Response) -> bytes:
    """The host shows the user the reason by itself."""
    return json.dumps({"permissionDecision": "deny", "permissionDecisionReason": response.for_model}).encode()


def _reply(payload: Payload, caller: Caller, response: Response) -> dict[str, object]:
    if _needs_session(payload):
        forced = {"force": True} if caller.emptied_at and payload.tool_name.endswith("knowledge_load") else {}
        return {"modifiedArgs": {**payload.arguments, "session": str(caller.context_id), **forced}}
    if not response.for_model:
        return {}
    if payload.event == STOP:
        return {"decision": "block", "reason": response.for_model} if response.blocked else {}
    if payload.transformed_prompt is not None:  # the host keeps and shows the user's own prompt apart from this
        return {"modifiedTransformedPrompt": f"{payload.transformed_prompt}\n\n{response.for_model}"}
    return {"additionalContext": response.for_model}


def _needs_session(payload: Payload) -> bool:
    return payload.event == BEFORE and payload.tool_name.removeprefix("cuecard-") in tools.IN_SESSION


def _events(payload: Payload, session: Session) -> tuple[Event | None, ...]:
    if payload.event == START:
        return Continued() if payload.source == "resume" else None, Start("start")
    if payload.event == PROMPT and payload.agent_id:  # its task, which the user did not type
        return (Start("start"),)
    if payload.event == PROMPT:
        # Our reason for not ending the turn is reported as a prompt too.
        is_typed = without_deliveries(payload.prompt).strip() and not payload.prompt.startswith(_NOT_TYPED)
        return (Prompt(payload.prompt) if is_typed else None,)
    if payload.event == BEFORE and not _needs_session(payload):
        return (calls.before(payload),)
    if payload.event == AFTER and payload.tool_name == "skill":
        return (SkillInvoked(payload.argument("skill")),)
    if payload.event == AFTER and payload.tool_name in ("read_bash", "read_powershell"):
        return (calls.finished(payload, session.earlier_calls()),)
    if payload.event in (AFTER, FAILED):
        event = calls.after(payload)
        return event, tools.overdue(event, payload.arguments), *_plans(payload, session)
    if payload.event == STOP and not payload.agent_id:
        return Answer(answer) if (answer := session.answer()) else None, Finishing(payload.stop_hook_active)
    if payload.event == COMPACTING:  # it takes no text, but later hooks must find it in the transcript
        session.catch_up()
    return ()


def _plans(payload: Payload, session: Session) -> tuple[Event | None, ...]:
    if payload.event == AFTER and payload.tool_name == "exit_plan_mode":
        return (tools.planned(payload.cwd, payload.tool_name, payload.arguments),)
    is_about_todos = payload.tool_name == "sql" and "todos" in payload.argument("query").lower()
    if is_about_todos and not payload.agent_id and (todos := session.todos()):
        plan = "\n".join(text for _, text, is_open in todos.items if is_open)
        return todos, tools.planned(payload.cwd, payload.tool_name, {"plan": plan})
    return ()


def _loads_no_more(payload: Payload, events: list[Event], *, is_compacted: bool) -> bool:
    """Whether the files that this call needs are due from us, unless the host has reported them.

    It loads them only when a file is viewed, and not again after a compaction. A search is left to the view after it.
    """
    call = next((each.call for each in events if isinstance(each, AfterTool | BeforeTool) and each.can_tell), None)
    if call is None or call.intent or call.arguments:
        return False
    action = call.action()
    if action.writes or call.command:
        return bool(action.writes) or does_work(action) or any(map(os.path.isfile, action.reads))
    return is_compacted or not all(path.is_relative_to(Path(payload.cwd).resolve()) for path in action.reads)
