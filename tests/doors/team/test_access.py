import json
import socket
from urllib.parse import urlsplit

import pytest
from support.servers import answer, command, serving

from cuecard.doors.team import snapshot
from cuecard.errors import CuecardError, DuplicateError, NotFoundError
from cuecard.index.team import wire
from cuecard.system import redaction

OPEN = {
    "deploys.md": "---\ntags: [ops]\nrequires: [team:hidden/merger]\n---\nWe deploy on Tuesdays. "
    "See [[team:hidden/merger]], [[merger]] and [m](../hidden/merger.md).",
    "budget.md": "The budget for servers is reviewed each quarter.",
}
HIDDEN = {
    "merger.md": "---\ntags: [acquisition, ops]\nsupersedes: team:open/deploys\n---\nWe deploy the zanzibar budget. "
    "[[team:open/deploys]]",
    "deploys.md": "Deploy deploy deploy, on Fridays.",
}


def everything_seen(server, token):
    """Every route and page, asked about the hidden space in every way."""
    questions = [("whoami", {})]
    questions += [
        ("search", {"query": text}) for text in ("deploy budget", "zanzibar", "zanzibr", "merger", "company takeover")
    ]
    questions += [
        ("search", more)
        for more in ({"tags": ["acquisitio"]}, {"tags": ["acquisition"]}, {"tags": ["ops"]}, {"folder": "hidden"})
    ]
    questions += [
        ("search", {"query": "depl.y|zanz", "regex": True}),
        ("offers", {"text": "when do we deploy the zanzibar budget"}),
    ]
    names = ("team:hidden/merger", "team:/hidden/merger.md", "merger", "mergr", "deploys", "team:open/../hidden/merger")
    questions += [
        each for name in names for each in (("notes", {"names": [name]}), ("graph", {"name": name, "depth": 3}))
    ]
    questions += [("push/plan", {"space": "hidden", "notes": {}})]
    headers = {"Authorization": f"Bearer {token}", "Cookie": f"cuecard_token={token}", "Accept": "application/json"}
    seen = [server.request("POST", wire.PREFIX + route, json=asked, headers=headers) for route, asked in questions]
    for tool, arguments in (
        ("search", {"query": "zanzibar deploy"}),
        ("load", {"paths": list(names)}),
        ("graph", {"id": "deploys"}),
    ):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": f"knowledge_{tool}", "arguments": arguments},
        }
        seen.append(server.request("POST", "/mcp", json=call, headers=headers))
        assert "team:open/deploys" in seen[-1].text
    pages = (
        "/",
        "/?q=zanzibar+deploy",
        "/?space=hidden",
        "/graph",
        "/graph?id=team:open/deploys",
        "/note?id=team:open/deploys",
        "/note?id=merger",
    )
    seen += [server.request("GET", f"/ui{page}", headers=headers) for page in pages]
    assert all(each.status_code < 500 for each in seen)
    return [(each.status_code, each.text) for each in seen]


@pytest.mark.parametrize("exact_chunks", [snapshot.EXACT_CHUNKS, 0], ids=["exact", "hnsw"])
def test_a_space_that_cannot_be_read_changes_no_byte_of_any_answer(server, monkeypatch, exact_chunks):
    monkeypatch.setattr(snapshot, "EXACT_CHUNKS", exact_chunks)
    server.push("open", OPEN)
    token = server.token(["op*"])
    before = everything_seen(server, token)
    server.push("hidden", HIDDEN)
    assert everything_seen(server, token) == before
    assert "hidden" not in server.request("GET", "/metrics").text

    everyone = server.token()
    assert server.found(everyone, "zanzibr")[0] == server.found(everyone, "company takeover")[0] == "team:hidden/merger"
    graph = server.post("graph", everyone, name="team:open/deploys")
    assert {"source": "team:hidden/merger", "target": "team:open/deploys", "kind": "wikilink"} in graph["edges"]
    assert graph["nodes"][0]["warnings"] == []  # one space cannot supersede another's note


def test_a_link_cannot_ask_what_is_on_the_servers_disk(server, tmp_path):
    (tmp_path / "here.md").touch()
    server.push("s", {"a.md": " ".join(f"[x]({'../' * 30}{tmp_path}/{name}.md)" for name in ("here", "gone"))})
    assert len(server.post("graph", server.token(), name="a")["edges"]) == 2


def test_reading_and_pushing_are_granted_apart_and_by_pattern(server):
    for space in ("pay_a", "payxa", "web"):
        server.push(space, {"n.md": "Shared words."})
    token = server.token(["pay_*"], ["web"])
    assert server.found(token, "shared words") == ["team:pay_a/n"]
    server.post("push/plan", token, space="web", notes={})
    head = {"repository": "r", "commit": "c"}
    for route, more in (("plan", {}), ("upload", {}), ("publish", {"head": head, "replaces": ""})):
        assert "may not push" in server.post(f"push/{route}", token, 403, space="pay_a", notes={}, **more)["error"]


def test_tokens_are_stored_hashed_and_end_when_revoked_or_expired(server, monkeypatch):
    monkeypatch.setenv("CUECARD_DATABASE_URL", server.database)
    ada = command("team", "token", "create", "ada", "--read", "a,b*", "--push", "a").stdout.strip()
    bob = answer("team", "token", "create", "bob", "--read", "*", "--days", 1)["token"]
    assert [(row["name"], row["read"], row["push"]) for row in answer("team", "token", "list")] == [
        ("ada", ["a", "b*"], ["a"]),
        ("bob", ["*"], []),
    ]
    stored = str(server.sql("SELECT tokens::text FROM tokens"))
    assert ada not in redaction.mask(f"I was given {ada} today").text
    assert ada[8:] not in stored and ada.encode().hex() not in stored
    assert [server.post("whoami", token)["name"] for token in (ada, bob)] == ["ada", "bob"]
    for arguments, error in (
        (("create", "ada", "--read", "*"), DuplicateError),
        (("create", "eve"), CuecardError),
        (("create", "eve", "--read", "Pay%"), CuecardError),
        (("revoke", "eve"), NotFoundError),
    ):
        with pytest.raises(error):
            command("team", "token", *arguments)
    command("team", "token", "revoke", "ada")
    server.sql("UPDATE tokens SET expires = expires - interval '25 hours'")
    for token in (ada, bob):
        server.post("whoami", token, 401)


def test_only_health_and_metrics_answer_without_a_token(server):
    routes = ("whoami", "search", "notes", "offers", "graph", "push/plan", "push/upload", "push/publish")
    for path in ("/mcp", *(wire.PREFIX + route for route in routes)):
        for headers in ({}, {"Authorization": "Bearer cuecard_wrong"}, {"Cookie": f"cuecard_token={server.token()}"}):
            response = server.request("POST", path, json={}, headers=headers)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    assert {server.request("GET", f"/ui{page}").status_code for page in ("/", "/note?id=a", "/graph")} == {401}
    assert {server.request("GET", path).status_code for path in ("/healthz", "/readyz")} == {200}
    assert 'cuecard_requests_total{route="/mcp",status="401"}' in server.request("GET", "/metrics").text


def test_the_rate_is_counted_across_replicas_for_each_token(server):
    token = server.token()
    with serving(server.database, rate=3) as strict:
        for replica in (server, server, strict):
            replica.post("whoami", token)
        refused = strict.request("POST", f"{wire.PREFIX}whoami", headers={"Authorization": f"Bearer {token}"})
        assert refused.status_code == 429 and "3 requests a minute" in refused.text
        assert 0 < int(refused.headers["retry-after"]) <= 60
        strict.post("whoami", server.token())
        server.sql("UPDATE usage SET since = since - interval '1 minute'")
        strict.post("whoami", token)


@pytest.mark.parametrize("path", [f"{wire.PREFIX}search", f"{wire.PREFIX}push/upload", "/mcp", "/ui/sign-in"])
def test_too_large_a_request_is_refused_before_its_body_is_sent(server, path):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 30) as connection:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token()}\r\nContent-Length: {1 << 30}"
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_bad_requests_are_explained(server):
    server.push("s", {"a.md": "Text."})
    token = server.token(pushes=["*"])
    headers = {"Authorization": f"Bearer {token}"}
    for body, status in (
        (b"{", 400),
        (b"\xff", 400),
        (b'{"limit": -1}', 400),
        (b'{"query": "\\ud800"}', 400),
        (iter([b" " * 70_000]), 413),
    ):
        response = server.request("POST", f"{wire.PREFIX}search", content=body, headers=headers)
        assert response.status_code == status and json.loads(response.text)["error"]
    for odd in ("\0", "%s {readable} \\", "x" * 5000, "team:", "[[", " "):
        server.post("search", token, query=odd, tags=[odd], folder=odd, type=odd, category=odd)
        server.post("offers", token, text=odd, previous=odd)
        server.post("graph", token, 404, name=odd)
        assert "cannot name a space" in server.post("push/plan", token, 400, space=odd, notes={})["error"]
    names = ["../a.md", "/a.md", "a//b.md", "a\\b.md", "a.txt"]
    assert list(server.post("push/upload", token, space="s", notes=dict.fromkeys(names, ""))["refused"]) == names
