"""One connection's tools, and the answers to their calls. The SDK has no part in it."""

import logging
import socket
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from cuecard.delivery import session_guards
from cuecard.doors.mcp import bank, core, kb
from cuecard.doors.mcp.channel import Channel
from cuecard.doors.mcp.guarded import GuardedKnowledge
from cuecard.doors.mcp.revisions import Revisions
from cuecard.doors.mcp.shortcut import Answer, Shortcut
from cuecard.doors.mcp.tools import Caller
from cuecard.errors import CuecardError
from cuecard.events import ContextId
from cuecard.knowledge import Knowledge
from cuecard.system.files import printable
from cuecard.workspace import one_look

READERS = 16

_logger = logging.getLogger(__name__)
_SETS = {"core": core.TOOLS, "kb": kb.TOOLS, "bank": bank.TOOLS}

Opener = Callable[[str], AbstractContextManager[Knowledge]]


class Calls:
    def __init__(self, channel: Channel, opened: Opener, request: Mapping[str, Any], readers: Executor) -> None:
        self.channel, self.opened = channel, opened
        self.sets = [tools for name, tools in _SETS.items() if name in request["tools"]]
        self.tools = {tool.name: (tools, tool) for tools in self.sets for tool in tools.tools}
        self.caller = Caller(request["session"], Revisions(request["revisions"], channel.keep))
        self._hosts_session = ""  # the last that a hook named. Only searches and loads are told it
        reading = {name for name, (_, tool) in self.tools.items() if tool.effect == "reads"}
        self.shortcut = Shortcut(reading, self.answer, channel.write, readers)
        channel.diverts = self.shortcut.takes

    def know_client(self, name: str, version: str) -> None:
        if name.strip():
            self.caller.author = {"author": f"{name}/{version}"[:100]}

    def answer(self, name: str, given: dict[str, Any], request_id: object = None) -> Answer:
        tools, tool = self.tools[name]
        check = f"Call {tools.search} or {tools.load} to check before you call {tool.name} again."
        try:
            arguments = tool.parse(given)
            if_unanswered = f"cuecard stopped during this call, so it may or may not have been done. {check}"
            if arguments.writes and not self.channel.may_write(request_id, if_unanswered):
                raise CuecardError("The connection was lost, and nothing was done.")
            self._hosts_session = session = ContextId.named(arguments.session).session or self._hosts_session
            with self.opened(tools.layout) as knowledge, nullcontext() if arguments.writes else one_look():
                guarded = GuardedKnowledge(knowledge, tools.layout, **self.caller.author)
                with session_guards.keeping(session or (guarded.latest_session() if arguments.writes else "")):
                    answer = arguments.run(guarded, self.caller)
                if tool.name == tools.search:
                    guarded.count_search(arguments.session or self.caller.session, answer)
                return printable(answer), False
        except CuecardError as error:
            return printable(tools.explained(error, tool)), True
        except Exception as error:  # the model should hear of it, and the connection live on
            _logger.exception("%s failed", tool.name)
            advice = f"Ask the user to run `cuecard doctor`. {check}"
            return f"{tool.name} failed with {type(error).__name__}. {advice}", True


@contextmanager
def on(connection: socket.socket, opened: Opener, request: Mapping[str, Any]) -> Iterator[Calls]:
    """The relay's `request` has the `session`, the `tools` and the `revisions` that it keeps."""
    with Channel(connection) as channel, ThreadPoolExecutor(READERS) as readers:
        calls = Calls(channel, opened, request, readers)
        channel.announce()
        yield calls
