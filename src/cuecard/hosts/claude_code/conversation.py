"""What a Claude Code conversation holds. Its transcript is a tree by `parentUuid`, and a rewind starts a new branch."""

import os
import threading
import time
from contextlib import suppress
from dataclasses import field, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from cuecard.events import Conversation, marks_in
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.payload import Payload
from cuecard.hosts.kit.transcript import mapped, parsed
from cuecard.system.classes import dataclass

_COMPACTED = b'"subtype":"compact_boundary"'
_MOST_SIBLINGS = 30  # the latest transcripts, among which a fork's parent is sought
_CLOCK_SECONDS = 2


@dataclass(frozen=True, slots=True)
class _Row:
    position: int
    parent: str
    is_message: bool
    opens_turn: bool
    prompt: str
    marks: tuple[str, ...]


@dataclass(slots=True)
class _Transcript:
    """The rows since the last compaction. Each read takes only what was appended."""

    path: Path
    rows: dict[str, _Row] = field(default_factory=dict)
    end: int = 0
    last_line: bytes = b""
    forked_from: str = ""
    answered_at: str = ""
    lock: threading.Lock = field(default_factory=threading.Lock)

    def conversation(self, leaf: str = "") -> Conversation:
        """The conversation up to the row `leaf`, or else up to the last row."""
        with self.lock:
            self._read()
            rows = self.rows
            if not rows:
                return Conversation(position=self.end)
            kept, dropped = _branch(rows, leaf if leaf in rows else next(reversed(rows)))
            return Conversation(
                {mark for row in kept for mark in row.marks},
                self.end,
                next((row.position for row in reversed(rows.values()) if row.is_message), -1),
                max((row.position for row in dropped), default=-1),
                next((row.prompt for row in kept if row.prompt), ""),
                self.forked_from,
            )

    def _read(self) -> None:
        with mapped(self.path) as data:
            if not self.end or data[self.end - len(self.last_line) : self.end] != self.last_line:
                self.rows, self.last_line = {}, b""
                self.end = data.rfind(b"\n", 0, max(data.rfind(_COMPACTED), 0)) + 1
            while self.end < len(data):
                line = data[self.end : data.find(b"\n", self.end) + 1 or len(data)]
                if not self._add(line) and not line.endswith(b"\n"):
                    return  # it is still being written
                self.end, self.last_line = self.end + len(line), line[-2000:]

    def _add(self, line: bytes) -> bool:
        """Add a line to the rows if it belongs to the conversation, and return whether it does."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if b'"uuid"' in line and not (row := parsed(line)).get("isSidechain"):
                if row.get("subtype") == "compact_boundary":
                    self.rows = {}
                self.rows[str(row["uuid"])] = _row(row, self.end)
                self.forked_from = str(row.get("forkedFrom", {}).get("sessionId", self.forked_from))
                if row["type"] == "assistant":
                    self.answered_at = str(row.get("timestamp"))
                return True
        return False


def conversation(payload: Payload, host_process: str) -> Conversation | None:
    """The conversation that a hook's payload comes from. None for a subagent, which cannot be rewound."""
    if payload.agent_id or not payload.transcript_path:
        return None
    path = Path(payload.transcript_path)
    if payload.source not in ("resume", "fork"):
        return _transcript(path).conversation()
    # The transcript shows neither a rewind nor a fork until the first prompt's hooks have run. The command line does.
    options = _options(host_process)
    leaf = options.get("--resume-session-at", "")
    if payload.source == "fork" and not os.path.exists(path) and (parent := _parent(path, payload, options)):
        return replace(Conversation(_transcript(parent).conversation(leaf).marks), parent=parent.stem)
    return _transcript(path).conversation(leaf)


@lru_cache(maxsize=16)
def _transcript(path: Path) -> _Transcript:
    return _Transcript(path)


def _row(row: dict[str, Any], position: int) -> _Row:
    attachment, content = row.get("attachment") or {}, (row.get("message") or {}).get("content")
    marks, prompt = list[str](), ""
    if attachment.get("type") == "hook_additional_context":
        marks = marks_in(attachment.get("content"))
    elif attachment.get("type") == "hook_blocking_error":  # why the agent was sent back
        marks = marks_in(attachment.get("blockingError"))
    elif row["type"] == "user":
        results = [part for part in content if "tool_use_id" in part] if isinstance(content, list) else []
        marks = [*(str(part["tool_use_id"]) for part in results), *marks_in(results)]
        prompt = "" if results or row.get("isMeta") else tools.text_of(content)
    opens_turn = bool(prompt) or attachment.get("hookEvent") == "SessionStart"
    is_message = row["type"] in ("user", "assistant")
    return _Row(position, str(row.get("parentUuid")), is_message, opens_turn, prompt, tuple(marks))


def _branch(rows: dict[str, _Row], leaf: str) -> tuple[list[_Row], list[_Row]]:
    """The rows that the model still sees and those that it does not, the newest first.

    Tool calls that run side by side branch too. So rows off the path count as dropped only at a turn's edge.
    """
    kept, dropped, aside = list[_Row](), list[_Row](), list[_Row]()
    for uuid, row in reversed(rows.items()):
        if uuid != leaf:
            aside.append(row)
            continue
        is_cut = not kept or kept[-1].opens_turn or any(each.prompt for each in aside)
        (dropped if is_cut else kept).extend(aside)
        kept.append(row)
        leaf, aside = row.parent, []
    return kept, [*dropped, *aside]


def _options(process: str) -> dict[str, str]:
    """Each word of the host's command line with the word after it, or with its value after `=`."""
    import psutil

    try:
        words = psutil.Process(int(process)).cmdline()
    except (ValueError, psutil.Error):
        return {}
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return dict(zip(split, [*split[1:], ""], strict=False))


def _parent(path: Path, payload: Payload, options: dict[str, str]) -> Path | None:
    """A fork's parent transcript: the one named or continued, else the only one last answered at the reported time."""
    with suppress(OSError, ValueError):
        named = path.with_name(f"{options.get('--resume') or options.get('-r')}.jsonl")
        if named.is_file():
            return named
    with suppress(OSError):
        siblings = sorted(path.parent.glob("*.jsonl"), key=os.path.getmtime, reverse=True)[:_MOST_SIBLINGS]
        if options.keys() & {"--continue", "-c"}:
            return next(iter(siblings), None)
        if payload.seconds_since_last_response is not None:
            moment = time.time() - payload.seconds_since_last_response
            since = [each for each in siblings if os.path.getmtime(each) > moment - _CLOCK_SECONDS]
            fitting = [each for each in since if abs(_answered_at(each) - moment) < _CLOCK_SECONDS]
            return fitting[0] if len(fitting) == 1 else None
    return None


def _answered_at(path: Path) -> float:
    (transcript := _Transcript(path)).conversation()
    try:
        return datetime.fromisoformat(transcript.answered_at).timestamp()
    except ValueError:
        return 0
