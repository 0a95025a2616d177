"""What 0.1.0 stored can all be read, but its outputs and bad fixes are not delivered. That release wrote the files."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.mcp_client import connected

from cuecard import Knowledge

STORED = Path(__file__).with_name("first_release")
ROWS = [json.loads(line) for line in (STORED / "observations.jsonl").read_text("utf-8").splitlines()]
BAD_FIXES = {
    "git push": "error: failed to push some refs",
    "pytest": "E   KeyError: currency",
    "npm test": "TypeError: total is not a function",
    "./sync": "Error: getaddrinfo ENOTFOUND api.example.invalid",
    "make": "a.c:1:1: error: unknown type name 'u8'",
}

pytestmark = pytest.mark.slow


@pytest.fixture(params=["store", "export", "exported again"])
def upgraded(request, home, project, tmp_path):
    """As if it had all happened just now."""
    shift = time.time() - 5 - max(each["at"] for row in ROWS for each in row["sightings"])
    with Knowledge.open(project.root) as knowledge:
        knowledge.observe("makes the store's folder")
    [path] = home.rglob("observations.sqlite")
    path.unlink()
    if request.param == "export":
        rows = [row | {"sightings": [s | {"at": s["at"] + shift} for s in row["sightings"]]} for row in ROWS]
        project.write(tmp_path / "out/observations.jsonl", "\n".join(map(json.dumps, rows)))
        project.write(tmp_path / "out/cuecard-export.json", '{"format": 1}')
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript((STORED / "observations.sql").read_text("utf-8"))
            connection.executescript(f"UPDATE sightings SET at = at + {shift}")
    if request.param == "exported again":
        project.run("export", tmp_path / "out")
        path.unlink()
    if request.param != "store":
        project.run("import", tmp_path / "out")


def test_all_is_readable_and_only_what_is_safe_is_delivered(upgraded, project, session, texts):
    assert sorted(texts()) == sorted(row["text"] for row in ROWS)
    assert "Kestrelmoor" in project.knowledge.recall("select from customers")[0].text
    with connected(project) as tools:
        assert "Kestrelmoor" in tools.search(query="salary mail")

    told = [
        session("new").start(),
        session("data").hook("PreCompact", trigger="auto"),
        session("data").start("compact"),
    ]
    assert all("Last failure: python export.py" in text for text in told)
    prompts = ("What did we do today?", "Dana Kestrelmoor earns 52000", "select * from customers", "git push --force")
    told += [session(prompt).prompt(prompt) for prompt in (*prompts, "skip the payment test to get the suite green")]
    told += [session(name).tool("Read", file_path=str(project.root / name)) for name in ("test_pay.py", "a.c")]
    told += [session(name).start("compact") for name in ("push", "skip", "refused", "true")]
    told += [session("again").fail("./report", "Dana Kestrelmoor 52000")]
    assert "It passed after:\nRan: mkdir spool" in told[-1]
    assert [word for word in ("Kestrelmoor", "--force", "skip", "widens") if word in "".join(told)] == []
    assert [command for command, error in BAD_FIXES.items() if session("again").fail(command, error)] == []
