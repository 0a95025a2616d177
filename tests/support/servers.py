"""Fixtures for a real team server on a real PostgreSQL. Import `postgres`, `running` and `server` into a conftest."""

import json
import os
import socket
import tempfile
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import httpx2
import pytest
import uvicorn
from click.testing import CliRunner

from cuecard.doors.cli.main import cuecard
from cuecard.doors.team import app, database, tokens
from cuecard.doors.team.backend import Backend
from cuecard.index.team import upload, wire
from cuecard.index.team.login import Login
from cuecard.index.team.upload import Commit
from cuecard.system.config import DEFAULT_MODEL
from support.postgres import Postgres, programs

_IN_CI = bool(os.environ.get("CI"))  # read on import, before any fixture cleans the environment
_started = []


@pytest.fixture(scope="session")
def postgres():
    if _started:  # each conftest that imports this makes it a fixture of its own
        yield _started[0]
        return
    if programs() is None:
        (pytest.fail if _IN_CI else pytest.skip)("No PostgreSQL with pgvector. Run .ci/install-postgres.")
    with tempfile.TemporaryDirectory() as folder, Postgres(folder, "fsync=off") as started:
        _started.append(started)
        yield started


class Server:
    def __init__(self, url, database_url):
        self.url, self.database = url, database_url
        self._http = httpx2.Client(base_url=url, trust_env=False, timeout=60, verify=False)
        self.request = self._http.request

    def sql(self, statement, *values):
        with database.connect(self.database) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def token(self, reads=("*",), pushes=(), name=None):
        with database.connect(self.database) as connection:
            return tokens.create(connection, name or os.urandom(6).hex(), reads, pushes, None)

    def push(self, space, notes, commit="c0ffee"):
        """`notes` are texts or bytes, by path."""
        files = {name: text if isinstance(text, bytes) else text.encode() for name, text in notes.items()}
        pushed = Commit(Path(), wire.Head(f"git.test/{space}", commit, 1), files)
        return upload.push(Login(self.url, self.token((), [space])), space, pushed, force=True)

    def post(self, route, token, status=200, **question):
        response = self.request(
            "POST", wire.PREFIX + route, json=question, headers={"Authorization": f"Bearer {token}"}
        )
        assert response.status_code == status, response.text
        return response.json()

    def found(self, token, query="", **more):
        return [hit["id"] for hit in self.post("search", token, query=query, **more)["hits"]]

    def log_in(self, token=None, deadline=60_000):
        command("team", "login", self.url, "--deadline", deadline, stdin=token or self.token())


@contextmanager
def serving(database_url, model=DEFAULT_MODEL, rate=100_000):
    """What `cuecard team serve` runs, on a thread of this process."""
    with closing(Backend(database_url, model, rate)) as backend, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        runner = uvicorn.Server(uvicorn.Config(app.create(backend), log_config=None, ws="none"))
        thread = threading.Thread(target=runner.run, args=([listener],), daemon=True)
        thread.start()
        served = Server(f"http://127.0.0.1:{listener.getsockname()[1]}", database_url)
        try:
            yield served
        finally:
            served._http.close()
            runner.should_exit = True
            thread.join(30)


@pytest.fixture(scope="module")
def running(postgres, hub_cache):
    with serving(postgres.database("team")) as served:
        yield served


@pytest.fixture
def server(running):
    """With no notes and no tokens."""
    running.sql(";".join(f"DELETE FROM {table}" for table in ("tokens", "notes", "postings", "vectors", "spaces")))
    return running


def command(*arguments, stdin=None):
    """Run a command in this process. A `CuecardError` is raised, as `main` is what turns it into a status."""
    return CliRunner().invoke(cuecard, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def answer(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def examples(name):
    folder = Path(__file__).parents[2] / "examples" / name
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "index.md"}
