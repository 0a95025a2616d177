"""Calls that bypass the SDK are answered as it would answer them."""

import json
import runpy
import socket
import threading
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from cuecard.doors.mcp import core, opening, server, wire
from cuecard.doors.mcp.connection import serve

requests = runpy.run_path(str(Path(__file__).parents[3] / "docs/make_opening.py"))["requests"]


@contextmanager
def talking(project, version, *, is_replayed=False):
    """Gives functions to send a message and to read one, and the `_meta` that each request needs."""
    ours, theirs = socket.socketpair()
    connection = {"session": "s", "tools": ["core"], "revisions": {}}
    thread = threading.Thread(target=serve, args=(theirs, lambda _: nullcontext(project.knowledge), connection))
    thread.start()
    ours.settimeout(60)
    with theirs:
        with ours, ours.makefile("rb") as lines:

            def send(**message):
                ours.sendall(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

            def read():
                return json.loads(next(line for line in lines if not line.startswith(wire.ASIDE)))

            first = requests(version)[0]
            if not is_replayed:
                send(**first)
                read()
            elif first["method"] == "initialize":
                send(**first | {"id": wire.REPLAY_ID})
                send(method="notifications/initialized")
            yield send, read, first["params"].get("_meta", {})
        thread.join()


@pytest.fixture
def by_sdk(monkeypatch):
    """The calls that the SDK has handled."""
    calls, result = [], server.tool_result
    monkeypatch.setattr(server, "tool_result", lambda text, **more: calls.append(text) or result(text, **more))
    return calls


@pytest.mark.parametrize("version", ["2024-11-05", "2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("arguments", [{"query": "restore a snapshot ✓"}, {"limit": "many"}])
def test_a_later_call_gets_the_answer_that_the_sdk_gave_the_first(engineering, by_sdk, version, arguments):
    engineering.knowledge.index()
    with talking(engineering, version) as (send, read, meta):
        params = {"name": "knowledge_search", "arguments": arguments, "_meta": meta | {"progressToken": 7}}
        first, second = (send(id="é", method="tools/call", params=params) or read() for _ in range(2))
        assert (second, len(by_sdk)) == (first, 1)
        assert first["result"]["isError"] == ("limit" in arguments)
        other_era = {} if meta else requests("2026-07-28")[0]["params"]["_meta"]
        unknown = meta | {f"{opening.META}protocolVersion": "2099-01-01"}
        for wrong in ({"_meta": other_era}, {"_meta": unknown}, {"arguments": []}, {"name": "no_such_tool"}):
            send(id=2, method="tools/call", params=params | wrong)
            assert "error" in read()


def test_a_slow_call_holds_up_no_other_and_is_not_answered_once_cancelled(engineering, monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def run(self, *_):
        if self.query == "slow":
            released.wait(60)
            ended.set()
        return self.query

    monkeypatch.setattr(core.Search, "run", run)
    with talking(engineering, "2025-11-25") as (send, read, _):

        def search(query):
            send(id=query, method="tools/call", params={"name": "knowledge_search", "arguments": {"query": query}})

        search("first")
        assert read()["id"] == "first"
        search("slow")
        send(method="notifications/cancelled", params={"requestId": "slow"})
        search("quick")
        assert read()["id"] == "quick"
        released.set()
        assert ended.wait(60)
        for query in ("next", "last"):
            search(query)
            assert read()["id"] == query


@pytest.mark.parametrize("version", ["2024-11-05", "2025-11-25", "2026-07-28"])
def test_the_sdk_has_no_part_until_a_request_needs_it_and_then_knows_the_client(engineering, by_sdk, version):
    def answers(**how):
        with talking(engineering, version, **how) as (send, read, meta):
            for name, arguments in (("knowledge_search", {"query": "restore a snapshot"}), ("knowledge_handoff", {})):
                send(id=7, method="tools/call", params={"name": name, "arguments": arguments, "_meta": meta})
                yield next(each for each in iter(read, None) if each["id"] == 7), len(by_sdk)

    engineering.knowledge.index()
    (search, handoff), (usual_search, usual_handoff) = list(answers(is_replayed=True)), list(answers())
    assert (search, handoff) == ((usual_search[0], 0), (usual_handoff[0], 1))
    assert "backups" in str(search)
