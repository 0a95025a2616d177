import os
import threading
from contextlib import closing

import pytest
import yaml
from support.session import Session

from cuecard.doors.daemon.workspaces import Workspaces
from cuecard.errors import CuecardError
from cuecard.system import git
from cuecard.workspace import Timeouts, Workspace

NOTE = "---\ntitle: Connection pool\npaths: ['*.sql']\n---\nThe database connection pool is sized in `src/pool.py`.\n"
WARNING = "drifted: src/pool.py was renamed to src/connections.py"
SOURCED = "---\n{}sources:\n  - id: a\n    resource: src/rates.py\n---\nRates are rounded up.\n"


@pytest.fixture
def drifted(app):
    app.write("pool.md", NOTE)
    app.code({"src/pool.py": "SIZE = 5\n"})
    assert app.warning("pool") == ""
    app.rename("src/pool.py", "src/connections.py")
    return app


def stamps(path):
    return yaml.load(path.read_text().split("---")[1], yaml.BaseLoader)["verified"]


def test_the_warning_goes_wherever_the_note_does_with_no_audit_run(drifted):
    knowledge = drifted.knowledge
    assert WARNING in knowledge.context("how is the database connection pool sized?").text
    assert WARNING in knowledge.context("", files=["a.sql"]).text
    assert WARNING in knowledge.load("pool").text
    assert knowledge.search("connection pool")[0].warnings == (WARNING,)
    assert WARNING in drifted.cli("show", "pool").stderr


def test_it_ends_when_the_note_is_corrected_or_the_commit_undone(drifted):
    drifted.write("pool.md", NOTE + "An unrelated line.\n")
    assert drifted.warning("pool") == WARNING
    drifted.write("pool.md", NOTE.replace("pool.py", "connections.py"))
    assert drifted.warning("pool") == ""
    drifted.git("reset", "-q", "--hard")
    assert drifted.warning("pool") == WARNING
    drifted.git("reset", "-q", "--hard", "HEAD~")
    assert drifted.warning("pool") == ""


def test_verify_ends_present_drift_but_not_later_drift(drifted):
    drifted.write("pool.md", NOTE + "See `src/connections.py` too.\n")
    drifted.cli("verify", "pool")
    assert (drifted.warning("pool"), drifted.audit("drifted")) == ("", [])
    drifted.code({"src/connections.py": None})
    assert drifted.warning("pool") == "drifted: src/connections.py was removed"


def test_a_dismissal_ends_the_warning_and_outlives_edits(drifted):
    drifted.write("pool.md", note := NOTE.replace("---\n", "---\nstale_after: 2020-01-01\n", 1))
    assert drifted.warning("pool") == f"stale since 2020-01-01; {WARNING}"
    found = drifted.audit("expired", "drifted")
    assert [(each["kind"], each["line"]) for each in found] == [("expired", 2), ("drifted", 6)]
    drifted.cli("audit", "dismiss", *(each["id"] for each in found))
    drifted.write("pool.md", note.replace("The database", "\n\nOur database"))
    assert (drifted.warning("pool"), drifted.audit("expired", "drifted")) == ("", [])
    assert found[1]["id"] in drifted.cli("audit", "--dismissed").stdout
    drifted.cli("audit", "dismiss", "--undo", found[1]["id"])
    assert drifted.warning("pool") == WARNING
    drifted.cli("audit", "--check", status=1)


def test_a_slow_git_holds_up_no_hook_and_the_warning_comes_once_it_answers(drifted, monkeypatch):
    released, real = threading.Event(), git.output
    monkeypatch.setattr(git, "output", lambda *given, **named: released.wait(60) and real(*given, **named))
    workspace = Workspace(drifted.root, os.environ, lone_vault=False)

    def warnings(seconds):
        with workspace.current(Timeouts(notes=seconds, model=None, download=0, vectors=0)) as view:
            return view.index.relations.warnings(view.index.names.resolve("pool"))

    assert warnings(1) == ()
    released.set()
    assert warnings(None) == (WARNING,)
    workspace.close()


def test_history_is_read_from_a_sessions_start_though_that_brings_no_note(drifted, monkeypatch):
    asked, real = threading.Event(), git.output

    def output(top, *given, **named):
        if "--first-parent" in given:
            asked.set()
        return real(top, *given, **named)

    monkeypatch.setattr(git, "output", output)
    with closing(Workspaces(resident=True)) as desk:
        assert "is sized" not in Session(desk, drifted, "s1").start()
        assert asked.wait(30)


def test_a_source_counts_as_changed_by_its_contents_and_not_by_when_it_was_committed(app):
    app.write("rates.md", SOURCED.format(""))
    app.code({"src/rates.py": "A = 1\n"})
    assert app.warning("rates") == ""
    app.code({"src/rates.py": "A = 2\n"})
    assert "its source src/rates.py changed" in app.warning("rates")
    app.write("../src/rates.py", "A = 3\n")
    app.cli("verify", "rates")
    app.commit()
    app.write("../src/rates.py", "A = 3\r\n")
    assert app.warning("rates") == ""
    app.write("../src/rates.py", "A = 4\n")
    assert [each["line"] for each in app.audit("drifted")] == [4]
    app.code({"src/rates.py": None})
    assert "was removed" in app.warning("rates")
    app.cli("verify", "rates")
    assert app.warning("rates") == ""


def test_another_tools_stamp_is_judged_by_time(app):
    app.write("old.md", SOURCED.format("verified: {by: 'human:a', at: 2021-01-01T00:00:00Z}\n"))
    app.write("new.md", SOURCED.format("verified:\n- {by: 'human:a', at: 2021-01-01}\n- {at: 2999-01-01}\n"))
    app.write(
        "web.md", "---\nverified: 2021-01-01\nsources: [{resource: 'https://a.test', last_modified: 2022-01-01}]\n---\n"
    )
    app.code({"src/rates.py": "A = 1\n"})
    assert [each["note"] for each in app.audit("drifted")] == ["web"]
    app.code({"src/rates.py": "A = 2\n"})
    assert [each["note"] for each in app.audit("drifted")] == ["old", "web"]


def test_a_source_outside_the_project_is_never_read(app):
    app.write("../../secret", "x")
    path = app.write("a.md", "---\nsources: [../../secret]\n---\n")
    app.cli("verify", "a")
    assert "seen" not in stamps(path)[0]


@pytest.mark.parametrize(
    "before",
    [
        "",
        "verified:\n",
        "verified: []\n",
        "verified: {by: x, at: 2020-01-01}  # why\n",
        "verified: [{by: x, at: 2020-01-01}]\n",
        "verified:\n  by: x\n  at: 2020-01-01\n",
        "verified:\n- by: x\n  at: 2020-01-01\n",
        "verified:\n    - { by: x, at: 2020-01-01 }\n",
    ],
)
def test_verify_adds_a_stamp_and_keeps_all_else(app, before):
    path = app.write("a.md", f"\ufeff---\ntype: t\n{before}# kept\nz: 1.10\n---\nBody\n".replace("\n", "\r\n"))
    app.cli("verify", "a")
    *earlier, stamp = stamps(path)
    assert earlier == [{"by": "x", "at": "2020-01-01"}] * ("x" in before)
    assert stamp["by"].startswith("cuecard/") and stamp["at"].endswith("Z")
    data = path.read_bytes()
    assert (
        data.startswith(b"\xef\xbb\xbf") and b"# kept\r\nz: 1.10\r\n" in data and data.count(b"\n") == data.count(b"\r")
    )


def test_verify_renews_an_expired_note_only_when_given_a_date(app):
    app.write("a.md", "---\nstale_after: 2020-01-01\n---\nBody\n")
    assert "--stale-after" in app.cli("verify", "a").stderr
    with pytest.raises(CuecardError, match="not a date in the future"):
        app.cli("verify", "a", "--stale-after", "soon")
    app.cli("verify", "a", "--stale-after", "2999-01-01")
    assert (app.warning("a"), app.knowledge.note("a").stale_after) == ("", "2999-01-01T00:00:00Z")
