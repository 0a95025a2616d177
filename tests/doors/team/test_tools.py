import re
from contextlib import contextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from support.mcp_client import Tools, connected
from support.servers import examples

CALLS = (
    ("knowledge_search", {"query": "how do I undo a schema change"}, False),
    ("knowledge_search", {"query": "rollback", "tags": "databse"}, False),
    ("knowledge_search", {"regex": "lock_\\w+"}, False),
    ("knowledge_search", {}, True),
    ("knowledge_search", {"qery": "x"}, True),
    ("knowledge_load", {"id": "database-migrations"}, False),
    ("knowledge_load", {"paths": "testing, logging"}, False),
    ("knowledge_load", {"paths": ["testng"]}, True),
    ("knowledge_graph", {"id": "database-migrations", "depth": 2}, False),
    ("knowledge_graph", {"id": "testing", "depth": 9}, True),
)


@contextmanager
def over_http(server, mode):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.token()}"}, trust_env=False, timeout=60)
    client = Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Tools(portal, client)


def test_the_reading_tools_are_listed_and_reply_as_the_local_ones(server, engineering):
    server.push("eng", examples("engineering"))
    engineering.knowledge.index()
    with connected(engineering) as local:
        reading = [tool for tool in local.listed() if tool.annotations.read_only_hint]
        expected = [local.call(name, arguments, fails=fails) for name, arguments, fails in CALLS]
    for mode in ("auto", "legacy"):
        with over_http(server, mode) as served:
            listed = served.listed()
            assert [(each.name, each.input_schema) for each in listed] == [(t.name, t.input_schema) for t in reading]
            assert len(listed) == 3 and not any("session" in tool.description for tool in listed)
            replies = [served.call(name, arguments, fails=fails) for name, arguments, fails in CALLS]
            with pytest.raises(MCPError, match="There is no tool") as raised:
                served.save("Title", "Text")
            assert raised.value.code == -32602
        assert "team:eng/database-migrations" in replies[0] and "from git.test/eng at c0ffee" in replies[0]
        assert [re.sub("team:eng/|; from git.test/eng at c0ffee", "", reply) for reply in replies] == expected
