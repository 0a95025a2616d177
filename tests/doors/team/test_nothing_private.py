"""Private notes, observations and a host's own memory reach no team server, and an export holds only what it says."""

import re
from contextlib import closing
from http.client import HTTPConnection

from support.mcp_client import connected
from support.servers import answer
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces

PRIVATE = {"local": "quokka", "user": "numbat", "handoff": "bilby", "observation": "dunnart", "host": "potoroo"}


def among(data):
    return {kind for kind, word in PRIVATE.items() if word.encode() in data.lower()}


def test_only_committed_notes_and_the_question_leave_the_machine(engineering, server, home, tmp_path, monkeypatch):
    project = engineering
    memory = home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project.root)) / "memory/db.md"
    memory.parent.mkdir(parents=True)
    memory.write_text("The database migration host is potoroo.", encoding="utf-8")
    knowledge = project.knowledge
    for scope in ("local", "user"):
        knowledge.remember(f"The {scope} database migration is called {PRIVATE[scope]}.", scope=scope)
    knowledge.save_handoff("The database migration stopped at bilby.")
    knowledge.observe("The database migration took dunnart minutes.")
    assert all(project.found(PRIVATE[kind]) for kind in ("local", "user", "host"))
    project.git("remote", "add", "origin", "https://git.test/acme/pay.git")
    project.commit()
    monkeypatch.chdir(project.root)

    sent, send = [], HTTPConnection.send
    monkeypatch.setattr(HTTPConnection, "send", lambda self, data: sent.append(bytes(data)) or send(self, data))
    server.log_in(server.token(["*"], ["*"]))
    assert answer("team", "push")["added"]
    answer("search", "database migration")
    with closing(Workspaces(resident=True)) as desk:
        (agent := Session(desk, project, "s1", "codex")).start()
        agent.prompt("How do we review a database migration?")
        agent.run("make test", "dunnart passed")
        agent.answer("It is reviewed by dunnart.")
        agent.prompt("And how do we roll it back?")
    assert b"roll it back" in b"".join(sent) and among(b"".join(sent)) == set()
    tables = ("notes", "postings", "spaces")
    assert among(repr([server.sql(f"SELECT * FROM {table}") for table in tables]).encode()) == set()
    assert project.git("status", "--porcelain") == ""

    answer("export", out := tmp_path / "out")
    files = [path for path in out.rglob("*") if path.is_file()]
    assert among(b"".join(path.read_bytes() for path in files)) == PRIVATE.keys() - {"host"}
    assert among(b"".join(path.read_bytes() for path in files if out / "user" in path.parents)) == {"user"}


def test_an_agent_is_not_given_the_servers_copy_of_a_note_that_it_may_not_read(project, server, monkeypatch):
    project.write("deals.md", "# Kestrel deals\n\nResellers get the kestrel discount.\n")
    project.write("billing.md", "---\nrequires: [deals]\n---\n# Billing\n\nResellers are billed monthly.\n")
    project.write("rules.md", "---\nguards:\n  - read: knowledge/deals.md\n---\nNot for agents.\n")
    project.commit()
    monkeypatch.chdir(project.root)
    server.log_in(server.token(["*"], ["*"]))
    for space, owner in (("other", "zenith"), ("pay", "acme")):
        project.git("config", "remote.origin.url", f"https://git.test/{owner}/pay.git")
        answer("team", "push", "--space", space)
    assert "team:pay/deals" in project.found("resellers", scope="team")

    with connected(project) as tools:
        assert "Not for agents" in tools.load(["team:pay/deals"], fails=True)
        assert "kestrel" in tools.load(["team:other/deals"])  # another repository's
        found = tools.search(query="resellers", scope="team")
        assert "team:pay/billing" in found and "team:pay/deals" not in found
        graph = tools.call("knowledge_graph", {"id": "team:pay/billing"})
        assert "kestrel" not in (graph + tools.load(["team:pay/billing"])).lower()
