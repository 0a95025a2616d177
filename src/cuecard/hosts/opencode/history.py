"""OpenCode's database, opened read-only, and turned back into what cuecard's plugin would have sent."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from cuecard.errors import CuecardError
from cuecard.events import Answer, Compacted, Event, Prompt, Unreported
from cuecard.hosts.kit import tools
from cuecard.hosts.kit.history import Importer, Moment, Session
from cuecard.hosts.opencode import hook

_Row = tuple[int, str, Any]  # its time in milliseconds, its kind, and its JSON


def sessions(job: Importer) -> Iterator[Session]:
    folder = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "opencode"
    named = os.environ.get("OPENCODE_DB")
    for path in filter(Path.is_file, [folder / named] if named else sorted(folder.glob("opencode*.db"))):
        # With no journal OpenCode is not running, and a plain read-only connection would leave one behind.
        mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
        try:
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as database:
                yield from _sessions(job, database)
        except sqlite3.Error as error:
            job.unreadable(f"{path}: cannot be read ({error}). Close OpenCode, and import again.")


def tool_event(folder: str, tool: str, given: object, text: str, **outcome: object) -> Event | None:
    payload = {"event": "after", "directory": folder, "user_folder": os.devnull, "tool": tool, "input": given}
    events = hook.parse(json.dumps(payload | {"text": text} | outcome).encode(), {}).events
    return next((each for each in events if not isinstance(each, Unreported)), None)


def _sessions(job: Importer, database: sqlite3.Connection) -> Iterator[Session]:
    """The project's sessions in one database. OpenCode 2 takes over 1's, so a session may be there in both forms."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    readers = [read for table, read in (("session_v2", _version_2), ("session", _version_1)) if table in tables]
    listed, children = {}, defaultdict(list)
    for table in sorted(tables & {"session", "session_v2"}):
        for own_id, parent, folder in database.execute(
            f"SELECT id, parent_id, directory FROM {table} ORDER BY time_created"
        ):
            if own_id not in listed:
                listed[own_id] = folder
                children[parent or ""].append(own_id)

    def moments(own_id: str, root: Path) -> list[Moment]:
        folder = listed[own_id] if os.path.isdir(listed[own_id]) else str(root)
        return next(filter(None, (list(_moments(job, read(database, own_id), folder)) for read in readers)), [])

    for own_id in children[""]:
        if root := job.root_of(str(listed[own_id])):
            below = list(children[own_id])
            for child in below:
                below += children[child]
            delegated = [moment for child in below for moment in moments(child, root)]
            yield Session(own_id, "opencode", root, moments(own_id, root), delegated)


def _moments(job: Importer, rows: Iterator[_Row], folder: str) -> Iterator[Moment]:
    said: dict[str, Callable[[str], Event]] = {"user": Prompt, "assistant": Answer, "summary": Compacted}
    for milliseconds, kind, data in rows:
        try:
            part = json.loads(data, strict=False)
            if part["type"] == "tool":
                state = part["state"]
                ended = (part.get("time") or state.get("time") or {}).get("completed" if "name" in part else "end")
                yield Moment((ended or milliseconds) / 1000, _called(folder, part.get("name") or part["tool"], state))
            elif part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")) and part["text"].strip():
                yield Moment(milliseconds / 1000, said[kind](part["text"]))
        except (ValueError, LookupError, TypeError, AttributeError, CuecardError):
            job.skip("damaged")


def _called(folder: str, tool: str, state: dict[str, Any]) -> Event | None:
    if state["status"] not in ("completed", "error"):
        return None
    error = state.get("error")
    error = error.get("message") if isinstance(error, dict) else error
    text = tools.text_of([error, state.get("output"), state.get("content")])
    code = (state.get("metadata") or {}).get("exit")
    return tool_event(folder, tool, state.get("input"), text, exit=code, failed=state["status"] == "error")


def _version_1(database: sqlite3.Connection, session: str) -> Iterator[_Row]:
    select = """SELECT part.time_created, CASE WHEN NOT json_valid(message.data) THEN ''
        WHEN json_extract(message.data, '$.summary') = 1 THEN 'summary' ELSE json_extract(message.data, '$.role') END,
        part.data FROM part JOIN message ON message.id = message_id WHERE part.session_id = ?
        ORDER BY message.time_created, message.id, part.id"""
    return database.execute(select, (session,))


def _version_2(database: sqlite3.Connection, session: str) -> Iterator[_Row]:
    """Each message's parts, in the shape that version 1 gives them."""
    select = "SELECT time_created, type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for at, kind, data in database.execute(select, (session,)):
        try:
            message = json.loads(data, strict=False)
            if kind == "assistant":
                yield from ((at, kind, json.dumps(part)) for part in message["content"])
            elif kind == "user":
                yield at, kind, json.dumps({"type": "text", "text": message["text"]})
            elif kind == "compaction" and message.get("status") == "completed":
                yield at, "summary", json.dumps({"type": "text", "text": message["summary"]})
        except (ValueError, LookupError, TypeError, AttributeError):
            yield at, kind, ""  # which is counted as damaged
