"""Have a running daemon do a command's work, since it has the code and the model loaded; else do it here."""

import json
import pickle
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from cuecard.doors.cli import console
from cuecard.errors import CuecardError
from cuecard.results import Change, Context, Explanation, Forgotten, Hit, Hits, Recollection, Record
from cuecard.system import places, transport
from cuecard.system.files import printable

if TYPE_CHECKING:
    from _socket import socket

    from cuecard.knowledge import Knowledge

_Answer = TypeVar("_Answer")


def search(vault: str | None, **arguments: Any) -> Hits:
    if answer := _from_daemon(vault, "search", arguments):
        if isinstance(answer, dict):
            raise CuecardError(answer["failed"])
        return Hits((Hit(**hit) for hit in answer[0]), answer[1])
    return here(vault, lambda knowledge: knowledge.search(**arguments))


def context(vault: str | None, **arguments: Any) -> Context:
    if not places.switched_on("CUECARD_OFF") and (answer := _from_daemon(vault, "context", arguments)):
        return msgspec.convert(answer, Context)
    return here(vault, lambda knowledge: knowledge.context(**arguments))


def why(vault: str | None, **arguments: Any) -> Explanation:
    if not places.switched_on("CUECARD_OFF") and (answer := _from_daemon(vault, "why", arguments)):
        return msgspec.convert(answer, Explanation)
    return here(vault, lambda knowledge: knowledge.why(**arguments))


def records(vault: str | None, session: str | None) -> list[Record]:
    """A session's records, or else the last prompt's. A daemon also has those that a full disk did not take."""
    call = ("last_prompt", {}) if session is None else ("ledger", {"session": session})
    if answer := _from_daemon(vault, *call):
        return msgspec.convert(answer, list[Record])
    with console.ledger(vault) as log:
        found = log.latest(1, ["prompt"]) if session is None else log.records(printable(session))
    return list(console.screened(vault, found))


def recall(query: str, limit: int) -> list[Recollection]:
    if (answer := _from_daemon(None, "recall", {"query": query, "limit": limit})) is not None:
        return [Recollection(**each) for each in answer]
    return here(None, lambda knowledge: knowledge.recall(query, limit))


def forget(id: str, is_agreed: Callable[[Forgotten], bool] | None) -> tuple[Change, Forgotten] | None:
    """Erase a memory or an observation, unless `is_agreed` refuses. Returns the change, and what else went.

    The daemon erases nothing until this process has its plan. If it then fails or dies, that plan is finished here.
    """
    begun = None
    if connection := transport.connect():
        with closing(connection), suppress(OSError):
            connection.settimeout(None)
            details = {"id": id, "asks": is_agreed is not None, "attended": console.is_attended()}
            transport.send(connection, transport.request("forget", None, **details))
            if is_agreed:
                if not is_agreed(pickle.loads(_pickled(connection))):
                    return None
                is_agreed = None
                transport.send(connection, True)
            begun = _pickled(connection)  # left as it is, since its classes take long to import
            transport.send(connection, True)
            change, others = pickle.loads(_pickled(connection))
            return change, others
    with console.opened(None) as knowledge:
        plan = pickle.loads(begun) if begun else knowledge.plan_to_forget(id)
        if is_agreed:
            if not is_agreed(plan.going):
                return None
            plan = knowledge.plan_to_forget(id, plan)
        return knowledge.carry_out(plan, is_begun=begun is not None), plan.going


def here(vault: str | None, ask: Callable[["Knowledge"], _Answer]) -> _Answer:
    with console.opened(vault) as knowledge:
        console.announce_download()
        answer = ask(knowledge)
        unfinished = knowledge.indexing
    if unfinished:
        transport.start_daemon(vault)  # which goes on embedding after this process ends
    return answer


def _pickled(connection: "socket") -> bytes:
    message = transport.receive(connection)  # from this user's own daemon
    assert isinstance(message, bytes)
    return message


def _from_daemon(vault: str | None, method: str, arguments: dict[str, Any]) -> Any:
    if connection := transport.connect():
        with closing(connection), suppress(OSError):
            connection.settimeout(None)
            call = {"method": method, "arguments": arguments, "attended": console.is_attended()}
            transport.send(connection, transport.request("call", vault=vault, **call))
            if isinstance(answer := transport.receive(connection), str):
                return json.loads(answer)
    return None
