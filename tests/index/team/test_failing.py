"""The client against stand-ins on loopback that record, stall, fail or redirect."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.servers import answer, command

from cuecard.errors import CuecardError
from cuecard.index.team import breaker, login, repository
from cuecard.system import transport
from cuecard.system.project import Project

TOKEN = "cuecard_dummy"
EMPTY = {"name": "ada", "spaces": 1, "hits": [], "notices": [], "offers": [], "notes": [], "confidence": 0}


@contextmanager
def standing_in():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            stub.heard.append(
                f"{self.path} {self.headers}{self.rfile.read(int(self.headers['Content-Length'])).decode()}"
            )
            stub.going.wait(60)
            with suppress(OSError):
                self.send_response(stub.status)
                self.send_header("Location", stub.location)
                self.end_headers()
                self.wfile.write(stub.body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as stub:
        stub.url, stub.heard, stub.going = f"http://127.0.0.1:{stub.server_port}", [], threading.Event()
        stub.status, stub.body, stub.location = 200, json.dumps(EMPTY).encode(), "/"
        stub.going.set()
        threading.Thread(target=stub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield stub
        finally:
            stub.going.set()
            stub.shutdown()


@pytest.fixture
def stub(project, monkeypatch):
    for name, value in (("CUECARD_MODEL", "none"), ("CUECARD_DAEMON", "0")):
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project.root)
    project.write("ours.md", "Herons nest by the lake.")
    with standing_in() as stub:
        command("team", "login", stub.url, "--deadline", 60_000, stdin=f"{TOKEN}\r\n".encode("utf-16"))
        stub.heard.clear()
        yield stub


def diagnosis():
    [finding] = (each for each in answer("doctor")["findings"] if each["subject"] == "team server")
    return finding


def await_recovery():
    until = time.monotonic() + 30
    while breaker.failure(login.load()) and time.monotonic() < until:
        time.sleep(0.01)


def test_a_slow_server_is_waited_for_once_then_probed_in_the_background(stub, project, monkeypatch):
    login.save(login.Login(stub.url, TOKEN, 50))
    stub.going.clear()
    hits = project.knowledge.search("herons")
    assert [hit.id for hit in hits] == ["ours"] and "did not answer within 50 ms" in hits.notices[-1]

    login.save(login.Login(stub.url, TOKEN, 60_000))  # so any waiting from here on would show as another notice
    for seconds in (3600, 0):  # with no probe due, and with one
        monkeypatch.setattr(breaker, "PROBE_SECONDS", seconds)
        assert "within 50 ms" in project.knowledge.context("where do herons nest").notices[-1]
        assert not any("offers" in each for each in stub.heard) or not seconds
    stub.going.set()
    await_recovery()
    assert project.knowledge.search("herons").notices == ()


def test_doctor_says_that_a_server_is_slow_or_down_or_well_again(stub):
    login.save(login.Login(stub.url, TOKEN, 1))
    stub.body = b" " * 20_000_000 + stub.body
    assert "too slow" in diagnosis()["detail"]
    login.save(login.Login(stub.url, TOKEN, 60_000))
    assert diagnosis()["ok"] and breaker.failure(login.load()) is None
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        login.save(login.Login(f"http://127.0.0.1:{closed.getsockname()[1]}", TOKEN))
        assert "cannot be reached" in diagnosis()["detail"]


@pytest.mark.parametrize(
    ("status", "body", "why"),
    [
        (401, b'{"error": "It is revoked."}', "It is revoked."),
        (502, b"<html>", "answered 502"),
        (200, b"\xff[", "Check that this is"),
    ],
)
def test_any_bad_answer_leaves_local_results_and_says_why(stub, project, status, body, why):
    stub.status, stub.body = status, body
    hits = project.knowledge.search("herons")
    assert [hit.id for hit in hits] == ["ours"] and why in hits.notices[-1]
    text = project.knowledge.load(["ours", "team:eng/x"]).text
    assert "Herons nest" in text and why in text
    assert not diagnosis()["ok"] and why in diagnosis()["detail"]


def test_the_token_goes_to_its_own_url_only(stub, project, monkeypatch):
    project.commit()
    with standing_in() as other:
        project.write("../.cuecard/config.toml", f'team = "{other.url}"\nteam_url = "{other.url}"')
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "CUECARD_TEAM_URL"):
            monkeypatch.setenv(name, other.url)
        stub.status, stub.location = 307, other.url
        assert "never followed" in project.knowledge.search("herons").notices[-1]
        with pytest.raises(CuecardError, match="There is no token for"):
            command("team", "push")
        assert other.heard == [] and f"Bearer {TOKEN}" in stub.heard[0]
    assert sys.platform == "win32" or login.file().stat().st_mode & 0o077 == 0


def test_secrets_observations_and_local_notes_never_leave(stub, project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.knowledge.observe("The quokka service listens on port 4417, says make status.")
    assert project.knowledge.recall("quokka") and project.knowledge.memories("quokka") == []
    for _ in range(2):
        project.knowledge.context(f"which port does the service use? My key is {secret} <private>walrus</private>", "s")
    project.knowledge.search(f"herons {secret}")
    assert len(stub.heard) == 3 and "which port" in stub.heard[0]
    for private in (secret[4:], "walrus", "quokka", "make status", "lake", str(project.root)):
        assert private not in "".join(stub.heard)


def test_an_offline_eval_asks_no_server(stub, project):
    questions = project.write("../questions.csv", "prompt,expect\nwhere do herons nest,lake\n")
    assert len(answer("eval", questions)["questions"]) == 1 and stub.heard == []


def test_a_failed_team_search_is_not_tried_again_outside_the_daemon(stub, project, monkeypatch):
    monkeypatch.delenv("CUECARD_DAEMON")
    transport.connect(start_within=60).close()
    stub.status = 502
    with pytest.raises(CuecardError, match="answered 502"):
        command("search", "herons", "--scope", "team")
    assert len(stub.heard) == 1


def test_a_url_that_could_expose_the_token_is_refused_before_anything_is_sent():
    for url in (
        "http://team.test",
        "http://127.0.0.1.test",
        "https://ada:pw@team.test",
        "team.test",
        "ftp://x",
        "https://x:y",
        "https://x/a b",
    ):
        with pytest.raises(CuecardError):
            login.checked_url(url, allow_http=False)
    assert login.checked_url("http://Team.test/cue/", allow_http=True) == "http://team.test/cue"
    assert login.checked_url("http://[::1]:80", allow_http=False) == "http://[::1]:80"


def test_a_refused_login_keeps_the_last_and_a_newer_file_is_left_alone(stub, project):
    stub.status = 401
    with pytest.raises(CuecardError, match="answered 401"):
        command("team", "login", stub.url, stdin="other")
    assert login.load().token == TOKEN
    for text, advice in (('{"format": 2}', "newer cuecard"), ("{", "login URL` again")):
        login.file().write_text(text, "utf-8")
        assert project.found("herons") == ["ours"] and advice in diagnosis()["detail"]
    login.file().write_text('{"format": 2}', "utf-8")
    with pytest.raises(CuecardError, match="newer cuecard"):
        command("team", "logout")
    assert login.file().exists()


def test_every_way_to_clone_a_repository_gives_one_name(project):
    assert repository.name_of(Project.around(project.root)) == "app"
    for url in (
        "git@h.test:a/b.git",
        "ssh://git@h.test:22/a/b",
        "https://x:p@ss@H.test/a/b.git/",
        "https://h.test/a/b?token=1",
    ):
        project.git("config", "remote.origin.url", url)
        assert repository.name_of(Project.around(project.root)) == "h.test/a/b"


def test_without_the_extra_only_the_servers_commands_ask_for_it(stub, project):
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(("psycopg", "psycopg_pool", "prometheus_client")))
        import cuecard.knowledge, cuecard.index.team.upload
        from cuecard.doors.cli.main import main
        for line in ("team serve", "team token list", f"team login {sys.argv[1]}"):
            sys.argv[1:] = line.split()
            try:
                main()
            except SystemExit as ended:
                print(ended.code)
    """
    environment = os.environ | {"CUECARD_TEAM_TOKEN": TOKEN}
    ran = subprocess.run(
        [sys.executable, "-c", script, stub.url], env=environment, capture_output=True, encoding="utf-8"
    )
    assert ran.stderr.count("pip install 'cuecard[team]'") == 2
    assert ran.stdout.splitlines() == ["2", "2", f"Logged in to {stub.url} as ada, who reads 1 space.", "0"]
