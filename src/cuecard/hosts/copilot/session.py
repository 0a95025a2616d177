"""What Copilot CLI's files tell of a session, and its payloads do not.

Its transcript has the rows of the main agent and of all subagents, and is written a tenth of a second late.
The marks below are JSON with bare quotes, which no prompt or tool output can contain.
"""

import json
import math
import os
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from cuecard.events import AfterTool, Conversation, Todos, Unreported, marks_in
from cuecard.hosts.copilot import calls
from cuecard.hosts.copilot.payload import AFTER, Payload, user_folder
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.compressions import Compression
from cuecard.hosts.kit.transcript import Rows, field, mapped, our_rows, time_of, written_at
from cuecard.hosts.kit.unreported import Record
from cuecard.system.patterns import regex

_LAG_SECONDS = 0.6
_ANSWER = b'{"type":"assistant.message"'
_COMPACTED = b'{"type":"session.compaction_complete"'
_COMPACTING = b'"hookType":"preCompact"'
_STARTING = b'"hookType":"sessionStart"'
_CALL = b'{"type":"tool.execution_start","data":{"toolCallId":'
_RESULT = b'{"type":"tool.execution_complete"'
_ASKED = b'{"type":"permission.completed"'
_USERS_CALL = b'{"type":"tool.user_requested","data":{"toolCallId":'
_RESUMED = b'{"type":"session.resume"'
_USAGE = b'{"type":"session.usage_record"'
_DISCOVERED = b'"type":"instruction_discovered"'
_ADDED_BY_HOOKS = regex(r'(?s)(?<=>)\n\nTool "\w+" succeeded\. Additional guidance from postToolUse hooks:.*')
_MOST_TODOS = 200


class Session:
    """One agent's view of a session, for a hook that was called at the time `at`."""

    def __init__(self, name: str, agent: str = "", at: float = 0, variables: Mapping[str, str] = os.environ) -> None:
        self._folder = user_folder(variables) / "session-state" / re.sub(r"[^\w-]", "_", name)[:200]
        self._transcript = self._folder / "events.jsonl"
        self._agent, self._at = agent, at
        self._is_current: bool | None = None

    def catch_up(self) -> bool:
        """Wait until the transcript has all that came before this hook. False if it has not in time."""
        end = time.monotonic() + _LAG_SECONDS
        while self._is_current is None:
            with mapped(self._transcript) as rows:
                if written_at(rows, rows.rfind(b"\n") - 1, -1) >= self._at - 0.001:
                    self._is_current = True
                elif time.monotonic() > end or not os.path.isdir(self._folder):
                    self._is_current = False
                else:
                    time.sleep(0.005)
        return self._is_current

    def began(self) -> float:
        """When it was last started or resumed, which is when the host read its hooks. Infinite if that is unknown."""
        self.catch_up()
        with mapped(self._transcript) as rows:
            return written_at(rows, max(rows.rfind(_RESUMED), 0))

    def compression(self) -> Compression | None:
        """The last compaction. It runs in the background, and no hook tells of its end."""
        with mapped(self._transcript) as rows:
            is_running = rows.rfind(_COMPACTING) > rows.rfind(_COMPACTED)
        if is_running:
            self.catch_up()
        with mapped(self._transcript) as rows:
            position = self._compacted(rows)
            summary, name = field(rows, position, "data", "summaryContent"), field(rows, position, "id")
            return Compression.of(str(name), str(summary or ""), written_at(rows, position, 0)) if name else None

    def conversation(self, *, at_start: bool) -> Conversation | None:
        """What the main agent's context holds. Text that only a hook's row has is dropped on resuming."""
        if not self.catch_up():
            return None
        with mapped(self._transcript) as rows:
            start = max(self._compacted(rows), 0)
            resumed = max(rows.rfind(_RESUMED), start)
            earlier = (row for row in our_rows(rows, start, resumed) if row.get("type") != "hook.end")
            held = [row for row in (*earlier, *our_rows(rows, resumed, len(rows))) if self._is_own(row)]
            # The first prompt's hook does not wait for the start's, whose text may be on its way.
            is_starting = not at_start and field(rows, rows.rfind(_STARTING), "type") == "hook.start"
            return Conversation(set(marks_in(held)), spoken_at=-1 if is_starting else 0)

    def step_began(self) -> float:
        self.catch_up()
        with mapped(self._transcript) as rows:
            return next((written_at(rows, position) for position, _ in self._backwards(rows, _ANSWER)), math.inf)

    def answer(self) -> str:
        if not self.catch_up():  # the last one that it shows is an earlier turn's
            return ""
        with mapped(self._transcript) as rows:
            texts = (field(rows, position, "data", "content") for position, _ in self._backwards(rows, _ANSWER))
            return str(next(texts, None) or "")

    def discovered(self) -> frozenset[str] | None:
        """The instruction files that it has loaded on viewing a file, and still has. A subagent's are not recorded."""
        if self._agent or not self.catch_up():
            return None
        with mapped(self._transcript) as rows:
            found = self._backwards(rows, _DISCOVERED, max(self._compacted(rows), rows.rfind(_RESUMED), 0))
            return frozenset(str(field(rows, position, "data", "kind", "sourcePath")) for position, _ in found)

    def earlier_calls(self) -> Iterator[tuple[Any, str]]:
        """The arguments and the result of this agent's finished tool calls, the last first."""
        self.catch_up()
        with mapped(self._transcript) as rows:
            for position, _ in self._backwards(rows, _RESULT):
                call = json.dumps(field(rows, position, "data", "toolCallId")).encode()
                given = field(rows, rows.rfind(_CALL + call, 0, position), "data", "arguments")
                yield given, str(field(rows, position, "data", "result", "content"))

    def record(self, folder: str) -> Record:
        return Record(self._transcript, (_RESULT, _ASKED), partial(_results, folder))

    def usage(self) -> list[dict[str, Any]]:
        """The tokens of each request."""
        with mapped(self._transcript) as rows:
            return [row["data"]["usage"] for _, row in self._backwards(rows, _USAGE)]

    def todos(self) -> Todos | None:
        """The agent keeps them in a table, with SQL of its own."""
        address = f"{(self._folder / 'session.db').as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True, timeout=0.2)) as connection:
            rows = connection.execute("SELECT id, title, status FROM todos LIMIT ?", (_MOST_TODOS,)).fetchall()
            return Todos(tuple((str(key), str(title), status != "done") for key, title, status in rows))
        return None

    def _compacted(self, rows: Rows) -> int:
        ended = (position for position, _ in self._backwards(rows, _COMPACTED))
        return next((position for position in ended if field(rows, position, "data", "success")), -1)

    def _backwards(self, rows: Rows, mark: bytes, start: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
        """This agent's rows that have the mark, the last first."""
        position = len(rows)
        while (position := rows.rfind(mark, start, position)) >= 0:
            if isinstance(row := field(rows, position), dict) and self._is_own(row):
                yield position, row

    def _is_own(self, row: dict[str, Any]) -> bool:
        return bool(row.get("agentId", "") == self._agent)


def _results(folder: str, rows: Rows, position: int) -> Iterator[Unreported]:
    """What a row shows of a call that has ended, or of a command that the user ran with `!`."""
    row = field(rows, position)
    data, at = row["data"], time_of(row["timestamp"])
    # A call whose question the user escapes from gets no result. After any other answer, one follows.
    if row["type"] == "permission.completed" and data["result"]["kind"] != "cancelled":
        return
    mark = (_USERS_CALL if data.get("isUserRequested") else _CALL) + json.dumps(data["toolCallId"]).encode()
    asked = field(rows, rows.rfind(mark, 0, position), "data")
    text = _ADDED_BY_HOOKS.sub("", tools.text_of([data.get("result"), data.get("error", {}).get("message")]))
    if data.get("isUserRequested"):
        command = str(asked["arguments"]["command"]) if asked else ""  # its row may be damaged
        yield Unreported.of_user(folder, command, text, at) if command else Unreported(text, at=at, is_users=True)
        return
    shown = {"textResultForLlm": text}
    payload = Payload(AFTER, cwd=folder, tool_name=asked["toolName"], tool_args=asked["arguments"], tool_result=shown)
    if not data.get("success") and (began := calls.before(payload)):
        yield Unreported(text, began.call, failed=True, at=at)
    elif isinstance(ended := calls.after(payload), AfterTool):
        yield Unreported(ended.result, ended.call, failed=ended.failed, at=at)
