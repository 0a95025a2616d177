"""Serve one connection, without the SDK for as long as it brings only plain calls of reading tools.

Importing the SDK takes as long as all else before a first search's answer, and many sessions never need it.
"""

import json
import socket
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from cuecard.doors.mcp import calls, wire
from cuecard.doors.mcp.opening import META, Opening


def serve(
    connection: socket.socket,
    opened: calls.Opener,
    request: Mapping[str, Any],
    loading: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Serve MCP until the relay leaves. The SDK is imported inside `loading`."""
    with suppress(ConnectionError), calls.on(connection, opened, request) as own:
        if lines := _until_the_sdk_is_needed(own, Opening(request["tools"])):
            with loading():
                from cuecard.doors.mcp import server
            own.channel.put_back(lines)
            server.serve(own)


def _until_the_sdk_is_needed(own: calls.Calls, opening: Opening) -> list[str]:
    """Let the shortcut answer a client that `opening` vouches for. Returns the lines that the SDK must read first."""
    handshake = list[str]()
    while line := own.channel.readline():
        message: Any = None
        with suppress(ValueError, RecursionError):
            message = json.loads(line)
        match message:
            case {"method": "initialize", "id": wire.REPLAY_ID} if opening.result(message):
                client = message["params"]["clientInfo"]
                own.know_client(client["name"], client["version"])
                handshake.append(line)
            case {"method": "notifications/initialized"} if handshake and "id" not in message:
                own.shortcut.accepted(None)
                handshake.append(line)
            case {"method": "tools/call", "params": {"_meta": dict(meta)}} if not handshake and opening.result(
                message | {"method": "tools/list", "params": {"_meta": meta}}
            ):
                client = meta[f"{META}clientInfo"]
                own.know_client(client["name"], client["version"])
                own.shortcut.accepted(message["params"])
                if not own.shortcut.takes(line.encode()):
                    return [line]
            case _:
                return [*handshake, line]
    return []
