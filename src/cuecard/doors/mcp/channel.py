"""The server's end of a connection to the relay: a text file for the SDK, with the asides taken out."""

import io
import json
import queue
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from cuecard.doors.mcp import wire


class Channel(io.TextIOBase):
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._incoming = connection.makefile("rb")
        self._sending = threading.Lock()
        self._permits: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._unread: list[str] = []
        self.diverts: Callable[[bytes], bool] = lambda _: False  # whether a line is dealt with, and not for the SDK

    def readline(self, _size: int = -1, /) -> str:  # type: ignore[override]
        if self._unread:
            return self._unread.pop(0)
        line = b""
        with suppress(OSError):
            while (read := self._incoming.readline()) == wire.GO or self.diverts(read):
                if read == wire.GO:
                    self._permits.put(True)
            line = read
        if not line:
            self._permits.put(False)
        return line.decode(errors="replace")

    def put_back(self, lines: list[str]) -> None:
        self._unread += lines

    def write(self, text: str, /) -> int:
        self._send(text.encode())
        return len(text)

    def close(self) -> None:
        self._incoming.close()
        super().close()

    def announce(self) -> None:
        self._send(wire.READY)

    def may_write(self, request_id: object, if_unanswered: str) -> bool:
        """Ask the relay to allow a write, one caller at a time. False if it left: another daemon gets the call."""
        self._aside(wire.MAY_I, [request_id, if_unanswered])
        if not (permitted := self._permits.get()):
            self._permits.put(False)  # for the next caller
        return permitted

    def keep(self, path: str, seen: object) -> None:
        self._aside(wire.SEEN, [path, seen])

    def _aside(self, mark: bytes, value: object) -> None:
        with suppress(OSError):
            self._send(mark + json.dumps(value).encode() + b"\n")

    def _send(self, data: bytes) -> None:
        try:
            with self._sending:
                self._connection.sendall(data)
        except OSError:
            self._permits.put(False)
            raise
