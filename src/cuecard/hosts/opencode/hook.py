"""The payloads and replies of cuecard's plugin for OpenCode 1 and 2, which is in `plugin/`.

An installed plugin is a copy, and may be older than this module: add fields, and change none.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from cuecard.delivery.local import assembled, context, options
from cuecard.delivery.local.placeholders import Resolver
from cuecard.errors import CuecardError
from cuecard.events import (
    AfterTool,
    Answer,
    Audience,
    BeforeTool,
    Caller,
    Compacted,
    Compacting,
    ContextId,
    Continued,
    Conversation,
    Event,
    Finishing,
    Prompt,
    Response,
    SkillInvoked,
    Start,
    Todos,
    ToolCall,
    Unreported,
    marks_in,
)
from cuecard.hosts.host import Report
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.payload import parsed
from cuecard.hosts.kit.tools import search_call
from cuecard.hosts.kit.variables import of as with_variables
from cuecard.hosts.opencode.settings import OpenCodeConfig
from cuecard.system import config
from cuecard.system.classes import dataclass
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.system.project import Project

_LOCAL_CONTEXT_BYTES = 50_000
_INSTRUCTION_FILE = regex(r"^Instructions from: ([^\0\n]{1,1000})$", re.MULTILINE)
_NUMBERED_LINE = regex(r"^(\d{1,9}): ", re.MULTILINE)
_EXIT_LINE = regex(r"\n*^Exited with code -?\d+\Z", re.MULTILINE)
_REFUSED = regex(r"(Error: )?(The user (rejected|declined|has specified a rule)|Tool execution (abort|interrupt))")
_RULES = regex(r"(?<=relevant rules) \[.*")  # of the user's settings, which would pass for private records
_TO_SUBAGENT = "You are a subagent spawned by another session."  # OpenCode 2 puts it before the task
_QUOTED = regex(r'"((?:\\"|[^"])*)"')
_WEB_TOOLS = ("webfetch", "websearch", "codesearch")
_COMPACTION_SETTINGS = ("compact_percent", "compact_min_tokens", "compact_cooldown_seconds", "default_window")


class _Result(msgspec.Struct):
    """What a tool or the user's own command came to, where no `after` has told of it."""

    tool: str
    at: float
    input: Any = None
    text: str = ""
    exit: int | None = None
    failed: bool = False
    is_users: bool = False


class _Payload(msgspec.Struct):
    event: str
    directory: str
    user_folder: str  # the usual one of OpenCode's settings
    options: Any = None
    edition: str = ""  # its major version
    session: str = ""
    parent: str = ""  # the session that started this one, a subagent's
    agent: str = "build"
    text: str = ""  # a prompt, a tool's output, an answer or a summary
    texts: list[str] = []
    tool: str = ""
    input: Any = None
    exit: int | None = None  # of a command that ran to its end
    failed: bool = False  # the tool itself, after which the host takes no text
    answered: bool = False  # with `history`: the model has spoken in it, so it was resumed or forked
    history: list[str] | None = None  # with a prompt after a fork or a revert: the conversation's texts that are ours
    reverted: bool = False
    sent_back: bool = False  # at the end of a turn: the plugin has done so in this one
    files: list[str] = []  # attached to a prompt
    step_began: float = math.inf  # before a tool: when the model was asked for the message with this call
    unreported: list[_Result] = []  # with any event, until one is answered


class _Reply(msgspec.Struct, omit_defaults=True):
    text: str = ""  # for the model
    blocked: bool = False
    input: dict[str, str] = {}  # arguments to add to the tool call
    general: str = ""
    for_agent: str = ""
    texts: list[str] = []
    for_user: str = ""
    problems: list[str] = []
    compaction: dict[str, int] = {}  # the settings by which the plugin compacts early


def parse(data: bytes, variables: Mapping[str, str]) -> Report:
    payload = parsed(data, _Payload, "cuecard plugin")
    folder = Path(payload.directory).resolve()
    with with_variables(variables):
        hosts_config = OpenCodeConfig.read(folder, Path(payload.user_folder), payload.edition)
    exchange = _Exchange(payload, folder, Project.around(folder), hosts_config, variables)
    return Report(exchange.caller, (*exchange.unreported(), *exchange.events()), exchange)


def render(report: Report, response: Response) -> bytes:
    exchange: _Exchange = report.payload
    return _encoded(exchange.reply(response))


def deny(response: Response) -> bytes:
    return _encoded(_told(response))


@dataclass(frozen=True, slots=True)
class _Exchange:
    payload: _Payload
    folder: Path
    project: Project
    config: OpenCodeConfig
    variables: Mapping[str, str]

    def events(self) -> tuple[Event, ...]:
        payload = self.payload
        if payload.event in ("start", "compact"):
            start = Start("compact" if payload.event == "compact" else "start", standing=True)
            return (Compacted(payload.text), start) if payload.text else (start,)
        event = None if self._needs_session else self._event()
        plan = tools.planned(str(self.folder), payload.tool, self._input) if isinstance(event, Todos) else None
        continued = Continued() if payload.answered else None
        return tuple(filter(None, (continued, event, plan, tools.overdue(event, self._input))))

    def unreported(self) -> Iterator[Unreported]:
        for each in self.payload.unreported:
            outcome = {name: getattr(each, name) for name in ("tool", "input", "text", "exit", "failed")}
            own = replace(self, payload=msgspec.structs.replace(self.payload, event="after", **outcome))
            if each.is_users:
                yield Unreported.of_user(str(self.folder), str(own._input.get("command")), each.text, each.at)
            elif isinstance(event := own._event(), Unreported):
                yield replace(event, at=each.at)
            elif isinstance(event, AfterTool):
                yield Unreported(event.result, event.call, failed=event.failed, at=each.at)

    def reply(self, response: Response) -> _Reply:
        match self.payload.event:
            case "load" | "resolve":  # with no texts, this only checks the options
                return self._resolved()
            case "start" | "compact":
                return self._started(response)
        return _Reply(input={"session": str(self.caller.context_id)}) if self._needs_session else _told(response)

    @property
    def _needs_session(self) -> bool:
        return self.payload.event == "before" and self.payload.tool.removeprefix("cuecard_") in tools.IN_SESSION

    def _event(self) -> Event | None:
        payload = self.payload
        match payload.event:
            case "prompt":
                return Prompt(_unquoted(payload.text.removeprefix(_TO_SUBAGENT)), attached=tuple(payload.files))
            case "before":
                call = tools.guarded_call(self._call(), str(self.folder), payload.tool, self._input)
                return BeforeTool(call, can_tell=False) if call else None
            case "after" if payload.tool == "skill" and not payload.failed:
                return SkillInvoked(str(self._input.get("id") or self._input.get("name") or ""))
            case "after" if call := self._call():
                return self._after(call)
            case "after" if payload.tool == "todowrite" and not payload.failed:
                return tools.todo_list(self._input.get("todos"))
            case "answer":
                return Answer(payload.text)
            case "finishing":
                return Finishing(payload.sent_back)
            case "compacting":
                return Compacting()
        return None

    def _after(self, call: ToolCall) -> Event | None:
        text, code, failed = self.payload.text, self.payload.exit, self.payload.failed
        if call.arguments and not (failed and _REFUSED.match(text)):
            return AfterTool(call, result=text, failed=failed, can_tell=not failed)
        if failed:  # it was blocked or refused, or is a read or an edit that missed
            return Unreported(_RULES.sub("", text), call, failed=True)
        if not call.command:
            return AfterTool(call, text, _lines_shown(text) if call.tool == "read" else None, failed=False)
        if code is None:  # stopped, or in the background: there is nothing to record, but its cues are due
            return BeforeTool(call, can_tell=True, has_run=True)
        return AfterTool(call, text, result=_EXIT_LINE.sub("", text).removeprefix("(no output)"), failed=code != 0)

    @property
    def _input(self) -> dict[str, Any]:
        return self.payload.input if isinstance(self.payload.input, dict) else {}

    @property
    def caller(self) -> Caller:
        session, parent = printable(self.payload.session), printable(self.payload.parent)
        audience = Audience("opencode", printable(self.payload.agent), self.payload.edition)
        context_id = ContextId(parent, session) if parent else ContextId(session)
        return Caller(
            str(self.folder),
            context_id,
            audience,
            conversation=self._conversation,
            step_began=lambda: self.payload.step_began,
        )

    def _conversation(self) -> Conversation | None:
        if self.payload.history is None:
            return None
        marks = set(marks_in(self.payload.history))
        return Conversation(marks, spoken_at=0, dropped_at=0 if self.payload.reverted else -1)

    def _started(self, response: Response) -> _Reply:
        caller = self.caller
        reader = context.Reader(self.folder, caller.context_id.session, caller.audience.agent)
        local = context.gather(reader, self.variables, _LOCAL_CONTEXT_BYTES, self.config.options(self.payload.options))
        reply = _told(response)
        reply.general, reply.for_agent, reply.problems = local.general, local.for_agent, list(local.problems)
        with suppress(CuecardError):
            settings = config.load(self.project.root, self.variables).settings
            reply.compaction = {name: getattr(settings, name) for name in _COMPACTION_SETTINGS}
        return reply

    def _resolved(self) -> _Reply:
        texts = self.payload.texts
        try:
            chosen = options.load(self.project.root, self.config.options(self.payload.options))
            resolver = Resolver(self.project, chosen, self.variables)
            named = dict.fromkeys(self.folder / name for text in texts for name in _INSTRUCTION_FILE.findall(text))
            texts = assembled.resolved(resolver, texts, (*named, *self.config.agent_files())) if texts else []
            problems = resolver.problems
        except CuecardError as error:
            problems = [str(error)]
        return _Reply(texts=texts, problems=list(context.logged(problems)))

    def _call(self) -> ToolCall | None:
        given, tool = self._input, self.payload.tool
        folder, path = str(self.folder), (str(given.get("filePath") or given.get("path") or ""),)
        match tool:
            case "bash" | "shell":
                where = str(self.folder / str(given.get("workdir") or ""))
                return ToolCall(where, str(given.get("command", "")), tool=tool)
            case "patch" | "apply_patch":
                return ToolCall(folder, patch=str(given.get("patchText", "")), tool=tool)
            case "grep":
                return search_call(folder, path[0], str(given.get("include") or ""), str(given.get("pattern") or ""))
            case "glob":
                return tools.glob_call(folder, path[0], str(given.get("pattern") or ""))
            case "read" if path[0]:
                return ToolCall(folder, reads=path, tool=tool)
            case "edit" | "multiedit" | "write" if path[0]:
                return tools.edit_call(folder, tool, path[0], given)
            case _ if tool in _WEB_TOOLS or ("_" in tool and not tool.startswith("plan_")):  # server_tool
                return tools.outside_call(folder, tool, given)
        return None


def _encoded(reply: _Reply) -> bytes:
    return json.dumps(msgspec.to_builtins(reply)).encode()


def _told(response: Response) -> _Reply:
    return _Reply(response.for_model, response.blocked, for_user=response.for_user)


def _unquoted(prompt: str) -> str:
    """A prompt without the quotation marks that `opencode run` adds. In them, it would count as pasted text."""
    return quoted[1].replace('\\"', '"') if (quoted := _QUOTED.fullmatch(prompt)) else prompt


def _lines_shown(output: str) -> tuple[int, int] | None:
    """The first line that a read showed, and how many. The arguments do not tell, as the output's size is limited."""
    numbers = [int(number) for number in _NUMBERED_LINE.findall(output)]
    return (numbers[0], sum(number == numbers[0] + at for at, number in enumerate(numbers))) if numbers else None
