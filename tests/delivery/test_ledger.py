"""Nothing is said twice in one context, and all of it is on record."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cuecard import CuecardError, Knowledge

PROMPT = "write a test for the parser"


def ledger_file():
    [path] = Path(os.environ["CUECARD_HOME"]).rglob("ledger.sqlite")
    return path


def test_a_note_is_given_once_to_each_session_and_subagent(engineering):
    context = engineering.knowledge.context
    assert [bool(context(PROMPT, session).text) for session in ("a", "a", "b", "a#sub", "a#sub")] == [
        True,
        False,
        True,
        True,
        False,
    ]
    assert "already in this context" in context(PROMPT, "a").reason


def test_without_a_session_nothing_is_recorded(engineering):
    assert engineering.knowledge.context(PROMPT) == engineering.knowledge.context(PROMPT)
    assert not (Path(os.environ["CUECARD_HOME"]) / "data").exists()


def test_an_edited_note_is_given_again_and_a_renamed_one_is_not(engineering):
    engineering.knowledge.context(PROMPT, "s")
    path = (engineering.vault / "testing.md").rename(engineering.vault / "tests.md")
    assert engineering.knowledge.context(PROMPT, "s").text == ""
    path.write_bytes(path.read_bytes() + b"- Parser tests use golden files.\n")
    assert "golden files" in engineering.knowledge.context(PROMPT, "s").text


def test_other_passages_of_a_long_note_still_come(handbook):
    first = handbook.knowledge.context("how long should this redis key live", "s").text
    second = handbook.knowledge.context("hash the passwords, and cache them in redis keys", "s").text
    assert "ninety seconds" in first
    assert "argon2id" in second
    assert not {line for line in first.splitlines() if line.startswith("- ")} & set(second.splitlines())


def test_a_pointer_is_given_once_and_does_not_block_the_text(engineering, monkeypatch):
    monkeypatch.setenv("CUECARD_MAX_NOTES", "0")
    assert engineering.knowledge.context(PROMPT, "s").pointers
    assert engineering.knowledge.context(PROMPT, "s").text == ""
    monkeypatch.delenv("CUECARD_MAX_NOTES")
    assert engineering.knowledge.context(PROMPT, "s").notes[0].outcome == "note"


def test_prompts_that_race_deliver_a_note_once(engineering):
    def ask(_):
        with Knowledge.open(engineering.root) as knowledge:
            return bool(knowledge.context(PROMPT, "s").text)

    engineering.knowledge.index()
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(ask, range(6))) == [False] * 5 + [True]


def test_a_secret_in_a_prompt_reaches_no_file(engineering):
    secret = "ghp_" + "a1B2c3" * 6
    engineering.write("note.md", "# Tokens\n\nTest tokens start with ghp and then a1B2c3.\n")
    engineering.knowledge.context(f"{PROMPT} with DB_PASSWORD=example-not-real and {secret}", "s")
    [record] = engineering.knowledge.ledger("s")
    assert record.prompt == f"{PROMPT} with DB_PASSWORD=[masked] and [masked]"
    stored = b"".join(path.read_bytes() for path in Path(os.environ["CUECARD_HOME"]).rglob("*") if path.is_file())
    assert PROMPT.encode() in stored
    assert b"example-not-real" not in stored
    assert secret.lower().encode() not in stored.lower()


def test_a_damaged_ledger_is_set_aside_and_delivery_goes_on(engineering):
    with Knowledge.open(engineering.root) as knowledge:
        knowledge.context(PROMPT, "s")
    ledger_file().write_bytes(b"garbage" * 999)
    assert engineering.knowledge.context(PROMPT, "t").notes
    [kept] = ledger_file().parent.glob("ledger.sqlite.damaged-*[0-9]")
    assert kept.read_bytes() == b"garbage" * 999


def test_a_newer_ledger_is_refused_and_left_alone(engineering):
    with Knowledge.open(engineering.root) as knowledge:
        knowledge.context(PROMPT, "s")
    with closing(sqlite3.connect(ledger_file())) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = ledger_file().read_bytes()
    with pytest.raises(CuecardError, match="newer cuecard"):
        engineering.knowledge.context(PROMPT, "s")
    assert ledger_file().read_bytes() == before


def test_with_nowhere_to_write_delivery_goes_on_and_says_so(engineering, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CUECARD_HOME", str(tmp_path / "file"))
    assert engineering.knowledge.context(PROMPT, "s").notes
    again = engineering.knowledge.context(PROMPT, "s")
    assert again.text == ""
    assert "cannot be written" in again.notices[0]
