"""Carry MCP between a host's stdio and the daemon, and hide that the daemon comes and goes.

The handshake and the lists are answered here, while the daemon starts. After a lost connection the handshake is
replayed and unanswered requests are sent again, except a write that had begun. With no daemon to be had, the same
server runs on a thread of this process, but never for a request that may be what crashes the daemons.
"""

import _socket
import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from cuecard.doors.mcp import wire
from cuecard.doors.mcp.opening import Opening
from cuecard.system import transport

_ATTEMPTS = 3
_START_SECONDS = 5
_QUIET_SECONDS = 3  # after this long without an answer, see whether the daemon still lives
_FAREWELL_SECONDS = 60


def main(vault: str | None, tools: str) -> None:
    try:
        sets = wire.tool_sets(tools)
    except ValueError as error:
        print(f"cuecard: {error}", file=sys.stderr)
        sys.exit(2)
    request = transport.request("mcp", vault=vault, session=f"mcp-{os.urandom(6).hex()}", tools=sets)
    relay = _Relay(request, Opening(sets))
    with suppress(KeyboardInterrupt):
        for line in sys.stdin.buffer:
            if line.strip() and not line.startswith(wire.ASIDE):
                relay.forward(line.rstrip() + b"\n")
        relay.finish()
    os._exit(0)


class _Relay:
    def __init__(self, request: dict[str, object], opening: Opening) -> None:
        self._request = request
        self._opening: Opening | None = opening  # until something needs the server
        self._connecting: threading.Thread | None = None
        self._lock = threading.Lock()  # over the connection and writes to it
        self._printing = threading.Lock()
        self._connection: _socket.socket | None = None
        self._initialize: dict[str, Any] | None = None
        self._initialized = b""
        self._unanswered: dict[str, bytes] = {}
        self._begun: dict[str, str] = {}  # the writes among them that may have run, and what to say of each
        self._revisions: dict[str, object] = {}
        # Since the last answer: servers lost that may have read a request, and daemons lost sooner.
        self._losses = self._false_starts = 0

    def forward(self, line: bytes) -> None:
        message = _parsed(line)
        method = message.get("method")
        if self._opening and self._took_early(self._opening, message, line):
            return
        self._opening = None
        with self._lock:
            connection = self._connection or self._reconnect()
            if method == "initialize":
                self._initialize = message
            elif method == "notifications/initialized":
                self._initialized = line
            elif method == "notifications/cancelled" and isinstance(message.get("params"), dict):
                self._unanswered.pop(json.dumps(message["params"].get("requestId")), None)
            if method and type(message.get("id")) in (str, int):
                self._unanswered[json.dumps(message["id"])] = line
            with suppress(OSError):  # the reader finds the connection closed, and sends this again
                _send(connection, line)

    def _took_early(self, opening: Opening, message: dict[str, Any], line: bytes) -> bool:
        """Deal with a message that needs no server, if it is one. The server hears of a handshake in its replay."""
        method = message.get("method")
        if method == "notifications/initialized" and self._initialize and not self._connecting:
            self._initialized = line
        elif (result := opening.result(message)) is not None:
            self._print(_response(message["id"], result=result))
        else:
            return False
        if method == "initialize":
            self._initialize = message
        elif not self._connecting:  # so that the first call finds the server ready
            self._connecting = threading.Thread(target=self._connect, daemon=True)
            self._connecting.start()
        return True

    def _connect(self) -> None:
        with self._lock:
            if self._connection is None:
                self._reconnect()

    def finish(self) -> None:
        if self._connecting:  # or others would wait for a daemon that is announced and was never started
            self._connecting.join(_START_SECONDS)
        give_up = time.monotonic() + _FAREWELL_SECONDS
        while self._unanswered and time.monotonic() < give_up:
            time.sleep(0.005)

    def _reconnect(self) -> _socket.socket:
        connection = transport.connect(start_within=_START_SECONDS) if self._false_starts < _ATTEMPTS else None
        resident = connection is not None
        connection = connection or _serve_here()
        waiting = list(self._unanswered.values())
        replay = []
        if self._initialize and json.dumps(self._initialize.get("id")) not in self._unanswered:
            replay = [json.dumps({**self._initialize, "id": wire.REPLAY_ID}).encode() + b"\n", self._initialized]
        connection.settimeout(_QUIET_SECONDS)
        with suppress(OSError):
            transport.send(connection, self._request | {"revisions": self._revisions})
            _send(connection, b"".join((*replay, *waiting)))
        self._connection = connection
        threading.Thread(target=self._read, args=(connection, resident), daemon=True).start()
        return connection

    def _read(self, connection: _socket.socket, resident: bool) -> None:
        ready = False
        for line in self._lines(connection, resident):
            if line == wire.READY:
                ready = True
            elif line.startswith(wire.ASIDE):
                self._hear_aside(connection, line)
            elif (message := _parsed(line)).get("id") != wire.REPLAY_ID:
                self._print(line)
                if "method" not in message:
                    self._begun.pop(json.dumps(message.get("id")), None)
                    self._unanswered.pop(json.dumps(message.get("id")), None)
                    self._losses = self._false_starts = 0
        with self._lock:
            connection.close()
            self._connection = None
            self._give_up_begun()
            if self._unanswered:
                if resident and not ready:
                    self._false_starts += 1
                else:
                    self._losses += 1
                if self._losses < _ATTEMPTS:
                    self._reconnect()
                else:
                    self._fail_unanswered()

    def _hear_aside(self, connection: _socket.socket, line: bytes) -> None:
        if line.startswith(wire.SEEN):
            path, seen = json.loads(line.removeprefix(wire.SEEN))
            self._revisions[path] = seen
        elif line.startswith(wire.MAY_I):
            request_id, if_unanswered = json.loads(line.removeprefix(wire.MAY_I))
            with self._lock, suppress(OSError):
                connection.sendall(wire.GO)
                self._begun[json.dumps(request_id)] = if_unanswered

    def _give_up_begun(self) -> None:
        for key, text in self._begun.items():
            if key in self._unanswered:
                content = [{"type": "text", "text": text}]
                self._answer(key, result={"content": content, "isError": True, "resultType": "complete"})
        self._begun.clear()

    def _lines(self, connection: _socket.socket, resident: bool) -> Iterator[bytes]:
        partial = b""
        while True:
            try:
                data = connection.recv(1 << 16)
            except TimeoutError:
                if not (resident and self._unanswered) or _daemon_answers():
                    continue
                return
            except OSError:
                return
            if not data:
                return
            *lines, partial = (partial + data).split(b"\n")
            yield from (line + b"\n" for line in lines)

    def _fail_unanswered(self) -> None:
        error = {"code": -32603, "message": "cuecard stopped while answering. Run `cuecard doctor`."}
        for key in list(self._unanswered):
            self._answer(key, error=error)
        self._losses = self._false_starts = 0

    def _answer(self, key: str, **outcome: object) -> None:
        self._print(_response(json.loads(key), **outcome))
        del self._unanswered[key]

    def _print(self, line: bytes) -> None:
        try:
            with self._printing:
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
        except OSError:  # the host has gone
            os._exit(0)


def _response(request_id: object, **outcome: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": request_id, **outcome}, separators=(",", ":")).encode() + b"\n"


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        message = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _send(connection: _socket.socket, data: bytes) -> None:
    """Send all of `data`, however slowly it is read. `sendall` would stop in the middle at the socket's timeout."""
    left = memoryview(data)
    while left:
        try:
            left = left[connection.send(left) :]
        except TimeoutError:
            if connection.getpeername() and not _daemon_answers():  # a server in this process has no address
                raise


def _daemon_answers() -> bool:
    probe = transport.connect()
    if probe is not None:
        probe.close()
    return probe is not None


def _serve_here() -> _socket.socket:
    import socket

    transport.find_libraries()
    from cuecard.doors.daemon import workspaces

    ours, theirs = socket.socketpair()
    threading.Thread(target=workspaces.serve_alone, args=(theirs,), daemon=True).start()
    return ours
