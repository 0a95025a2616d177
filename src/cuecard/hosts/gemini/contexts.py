"""Which context a Gemini CLI hook speaks to. No payload tells of a compression or a subagent, but transcripts do.

The marks below are JSON with bare quotes, which no prompt or tool output can contain.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from cuecard.events import MAIN_AGENT, ContextId, Conversation, marks_in
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.compressions import Compression
from cuecard.hosts.kit.payload import Payload
from cuecard.hosts.kit.transcript import Rows, field, mapped, our_rows, written_at
from cuecard.system.classes import dataclass
from cuecard.system.files import printable

_COMPRESSED = b'"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]'
_OLD_ROWS_REMOVED = b'"removeIds":['
_REWOUND = b'{"$rewindTo":'
_USER_ROW = b'"type":"user"'
_MODEL_ROW = b'"type":"gemini"'
_AGENT_NAME = b'"agent_name":"'
_DELIVERY = b"<hook_context>&lt;cuecard&gt;"


@dataclass(frozen=True, slots=True)
class Context:
    context_id: ContextId
    agent: str
    is_open: bool  # it holds something of ours. If this is wrongly false, the ledger stops a repeat
    compression: Compression | None  # with which it began, unless it is open
    transcript: Path

    @property
    def unreported_compression(self) -> Compression | None:
        """The ledger does not know of a compression until the context has been opened again."""
        return self.compression if self.compression and not self.compression.is_claimed else None

    def step_began(self) -> float:
        """When the model's last message came. It is written before its tools run."""
        with mapped(self.transcript) as rows:
            return written_at(rows, rows.rfind(_MODEL_ROW))

    def task(self) -> str:
        """What a subagent was asked to do: the last part of its first message."""
        with mapped(self.transcript) as rows:
            return tools.text_of(field(rows, rows.find(_USER_ROW), "content", -1))


def current(payload: Payload) -> Context:
    main, session = Path(payload.transcript_path or ""), payload.context_id.session
    subagent = _running_subagent(main, session) if payload.tool_name else None
    context_id = ContextId(session, printable(subagent.stem) if subagent else "")
    with mapped(subagent or main) as rows:
        compressed = rows.rfind(_COMPRESSED)
        is_open = rows.find(_DELIVERY, _new_rows(rows, compressed) if compressed > 0 else 0) >= 0
        compression = _compression(rows, compressed, context_id) if compressed > 0 and not is_open else None
    return Context(
        context_id, _subagents_name(main) if subagent else MAIN_AGENT, is_open, compression, subagent or main
    )


def conversation(payload: Payload) -> Conversation:
    """What is left of the conversation after rewinds. Each takes out a message and all that came after it."""
    with mapped(Path(payload.transcript_path or "")) as rows:
        marks, end, last = set[str](), len(rows), rows.rfind(_REWOUND)
        while last >= 0 and end > 0:
            rewind = rows.rfind(_REWOUND, 0, end)
            marks.update(marks_in(list(our_rows(rows, max(rewind, 0), end))))
            message = json.dumps(field(rows, rewind, "$rewindTo")).encode()
            end = rows.find(b'"id":' + message, 0, max(rewind, 0))
        return Conversation(marks, len(rows), dropped_at=last)


def _compression(rows: Rows, position: int, context_id: ContextId) -> Compression:
    summary = field(rows, rows.rfind(_USER_ROW, 0, position), "content")
    return Compression.of(f"{context_id} {position}", tools.text_of(summary), written_at(rows, position, 0))


def _subagents_name(main: Path) -> str:
    with mapped(main) as rows:
        at = rows.rfind(_AGENT_NAME)
        name = re.match(rb"[\w.-]+", rows[at + len(_AGENT_NAME) : at + 200]) if at >= 0 else None
    return name[0].decode() if name else "agent"


def _running_subagent(main: Path, session: str) -> Path | None:
    """The transcript of the running subagent, if any: the last one written, as the main one then stands still."""
    with suppress(OSError, ValueError):
        written = {path: path.stat().st_mtime_ns for path in (main, *(main.parent / session).glob("*.jsonl"))}
        if main.is_file() and (newest := max(written, key=written.__getitem__)) != main:
            return newest
    return None


def _new_rows(rows: Rows, compressed: int) -> int:
    """Where a compressed context's new rows start: past the kept turns, and the message already on its way."""
    position = compressed
    for mark in (_OLD_ROWS_REMOVED, _USER_ROW, b"\n"):
        if (position := rows.find(mark, position)) < 0:
            return len(rows)
    return position
