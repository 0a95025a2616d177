"""A ledger of many blocks gives the same answers, and forgets as completely, with its index or without."""

import json
import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from support.commands import as_json, invoke
from support.session import stored_bytes

from cuecard import CuecardError

RECORDS = 1000
FACT = "The build server wombat42 stands in Marrowby Road."
ADD = "INSERT INTO records VALUES (NULL, ?, ?, '', ?, ?, 10, ?, '', '[]', 0)"


def connected():
    [path] = Path(os.environ["CUECARD_HOME"]).rglob("ledger.sqlite")
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.execute("PRAGMA secure_delete = ON")
    return closing(connection)


def decided(id, title="Another", revision="r0", outcome="withheld"):
    return {"id": id, "title": title, "outcome": outcome, "reason": "why not", "revision": revision}


def fill(special=None):
    """Sessions of ten prompts. Those of the last fifth are the oldest, as after an import."""
    with connected() as ledger, ledger:
        ledger.execute("DELETE FROM records")
        for number in range(RECORDS):
            year = 2020 if number >= 800 else 2021
            at, session = f"{year}-01-01T00:{number // 60:02}:{number % 60:02}.000+00:00", f"s{number // 10}"
            event, prompt, decisions = (special or {}).get(number, ("prompt", f"task {number}", []))
            row = (at, "" if event == "miss" else session, event, prompt, json.dumps([decided("other"), *decisions]))
            ledger.execute(ADD, row)


@pytest.fixture
def knowledge(project, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.setenv("CUECARD_DAEMON", "0")
    monkeypatch.chdir(project.root)
    project.write("other.md", "# Another\n\nNothing much.\n")
    project.knowledge.context("hello", "first")
    return project.knowledge


@pytest.fixture(params=["no index", "index", "garbled index", "an index without totals", "another release's index"])
def index(request, knowledge):
    def make():
        if request.param != "no index":
            knowledge.index()
        with connected() as ledger, ledger:
            [(blocks,)] = ledger.execute("SELECT count(*) FROM synopses")
            assert blocks == (0 if request.param == "no index" else RECORDS // 128)
            if request.param == "garbled index":
                ledger.execute("UPDATE synopses SET digests = zeroblob(length(digests) - 1)")
                ledger.execute("UPDATE synopses SET totals = CAST(substr(totals, 1, 40) || totals AS BLOB)")
            elif request.param == "an index without totals":
                ledger.execute("UPDATE synopses SET totals = NULL")
            elif request.param == "another release's index":
                ledger.execute("UPDATE synopses SET (digests, checksum) = (SELECT digests, checksum FROM synopses)")
                ledger.execute("UPDATE synopses SET release = '0.0.1', latest = ''")

    return make


def test_forgetting_reaches_every_block_and_leaves_the_rest(knowledge, index):
    memory = knowledge.remember(FACT)
    title = knowledge.note(memory.id).title
    special = {
        3: ("prompt", "named", [decided(memory.id, title, memory.revision, "note")]),
        130: ("prompt", "by a revision that only a later record ties to it", [decided("wombat", "Wombat", "r1")]),
        260: ("prompt", f"Note that {FACT.upper()} Thanks!", []),
        390: ("miss", "where is wombat42", []),
        520: ("prompt", "by its title", [decided("renamed", title, "r1")]),
        990: ("prompt", FACT, []),
    }
    fill(special)
    index()
    with connected() as ledger, ledger:  # after the index was made
        ledger.execute("UPDATE records SET prompt = ? WHERE number = 651", (FACT,))
    knowledge.forget(memory.id)
    assert not any(word in stored_bytes().lower() for word in (b"wombat", b"marrowby"))
    records = knowledge.ledger()
    assert [at for at, each in enumerate(records) if not each.prompt] == [260, 390, 650, 990]
    assert {tuple(d.id for d in each.decisions) for each in records if each.prompt} == {("other",)}
    assert len(records) == RECORDS


def test_the_latest_sessions_and_the_export(knowledge, index):
    fill()
    index()
    by_time = [f"s{number}" for number in (*range(79, -1, -1), *range(99, 79, -1))]
    assert [each["id"] for each in as_json("stats")["sessions"]] == by_time
    with pytest.raises(CuecardError, match=r"The latest are: s79, s78, s77, s76, s75\."):
        invoke("why", "--session", "none")
    assert as_json("why")["prompt"] == "task 999"
    exported = [json.loads(line) for line in invoke("ledger").stdout.splitlines()]
    assert exported == as_json("ledger")
    assert [each["prompt"] for each in exported] == [f"task {number}" for number in range(RECORDS)]


def test_statistics_add_up_across_blocks_and_follow_a_change(knowledge, index):
    given = decided("logging", "Logging", outcome="note") | {"tokens": 4}
    broken = decided("todo", "No TODO") | {"features": {"tried": 1, "broken": 1}}
    # Session s12 has records 120 to 129, and so lies in two blocks.
    special = {120: ("start", "", []), 121: ("prompt", "", [given]), 127: ("compact", "", []), 128: ("block", "", [])}
    fill(special | {126: ("breach", "", [broken]), 900: ("prompt", "older", [given | {"title": "Logs"}])})
    index()
    stats = as_json("stats")
    [own] = (each for each in stats["sessions"] if each["id"] == "s12")
    assert (own["began"][14:19], own["ended"][14:19], own["first_prompt"]) == ("02:00", "02:09", "task 122")
    assert (own["prompts"], own["contexts"], own["blocks"], own["tokens"]["delivered"]) == (6, 2, 1, 4)
    assert stats["total"]["spent"] == 10 * RECORDS + 101 * stats["tool_tokens"]
    assert stats["top_notes"] == [{"id": "logging", "title": "Logging", "deliveries": 2, "tokens": 8}]
    assert [(each["id"], each["blocks"]) for each in stats["guard_blocks"]] == [("other", 1)]
    assert (stats["checks"][0]["id"], stats["checks"][0]["broken"]) == ("todo", 1)
    assert as_json("stats", "--days", 36500) == stats
    with connected() as ledger, ledger:
        ledger.execute("UPDATE records SET prompt = '' WHERE prompt = 'task 122'")
    assert "task 123" in [each["first_prompt"] for each in as_json("stats")["sessions"]]


def test_why_with_no_daemon_loads_no_index(project, knowledge):
    finished = project.run("why", PYTHONPROFILEIMPORTTIME="1")
    assert "hello" in finished.stdout and "cuecard.delivery.ledger_log" in finished.stderr
    assert not any(name in finished.stderr for name in ("numpy", "cuecard.workspace"))


def test_forgetting_outwaits_a_reader_and_meanwhile_lets_a_writer_in(knowledge):
    observation = knowledge.observe(FACT, source="prompt")
    fill({500: ("prompt", FACT, [])})
    with connected() as reader, connected() as writer:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM records").fetchall()
        forgetting = threading.Thread(target=knowledge.forget, args=(observation,))
        forgetting.start()
        while forgetting.is_alive() and writer.execute("SELECT 1 FROM records WHERE prompt = ?", (FACT,)).fetchall():
            forgetting.join(0.01)
        with writer:
            writer.execute(ADD, ("2022-01-01", "new", "prompt", "meanwhile", "[]"))
        assert forgetting.is_alive()
        reader.rollback()
        forgetting.join()
        assert b"wombat" not in stored_bytes().lower()
