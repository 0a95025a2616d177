"""Answer a plain call of a reading tool without the SDK, whose event loop and checks cost a quarter of a search.

It applies only once the client has been accepted, and only to calls that are framed as its accepted request was.
"""

from collections.abc import Callable, Mapping, Set
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, Literal

import msgspec

from cuecard import __version__
from cuecard.doors.mcp.opening import META

Answer = tuple[str, bool]  # the text, and whether the call failed


class _Params(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    arguments: dict[str, Any] = {}
    meta: dict[str, Any] = msgspec.field(default_factory=dict, name="_meta")


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params


class _Cancelled(msgspec.Struct):
    method: Literal["notifications/cancelled"]
    params: dict[str, Any]


class Shortcut:
    def __init__(
        self, names: Set[str], run: Callable[[str, dict[str, Any]], Answer], send: Callable[[str], object], on: Executor
    ) -> None:
        self._names, self._run, self._send, self._executor = names, run, send, on
        self._envelope: dict[str, Any] | None = None
        self._wanted: set[int | str] = set()

    def accepted(self, params: Mapping[str, Any] | None) -> None:
        """Note the parameters of a request that the SDK, or its record, has accepted."""
        self._envelope = _envelope((params or {}).get("_meta") or {})

    def takes(self, line: bytes) -> bool:
        """Begin to answer the line, unless it is for the SDK."""
        try:
            call = msgspec.json.decode(line, type=_Call)
        except (ValueError, RecursionError):
            with suppress(ValueError, RecursionError, TypeError):
                self._wanted -= {msgspec.json.decode(line, type=_Cancelled).params.get("requestId")}
            return False
        if call.params.name not in self._names or _envelope(call.params.meta) != self._envelope:
            return False
        self._wanted.add(call.id)
        self._executor.submit(self._answer, call)
        return True

    def _answer(self, call: _Call) -> None:
        text, failed = self._run(call.params.name, call.params.arguments)
        result: dict[str, Any] = {"content": [{"text": text, "type": "text"}], "isError": failed}
        if f"{META}protocolVersion" in call.params.meta:
            server = {"name": "cuecard", "version": __version__}
            result |= {"resultType": "complete", "_meta": {f"{META}serverInfo": server}}
        with suppress(KeyError, OSError):  # the call was cancelled, or the relay left
            self._wanted.remove(call.id)
            self._send(msgspec.json.encode({"jsonrpc": "2.0", "id": call.id, "result": result}).decode() + "\n")


def _envelope(meta: Mapping[str, Any]) -> dict[str, Any]:
    """What a request says of the protocol and the client. It is empty after a handshake."""
    return {key: value for key, value in meta.items() if key.startswith(META)}
