"""The server behind a real PgBouncer that pools by transaction."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest
from support.postgres import free_port
from support.servers import answer, examples, serving

_IN_CI = bool(os.environ.get("CI"))  # read on import, before any fixture cleans the environment
_SETTINGS = """\
[databases]
* = host=127.0.0.1 port={database} user=cuecard
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
"""


@contextmanager
def pgbouncer(postgres, database, settings):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        (pytest.fail if _IN_CI else pytest.skip)("No PgBouncer. Run .ci/install-postgres.")
    postgres.database(database)
    port, file = free_port(), postgres.folder / "pgbouncer.ini"
    file.write_text(_SETTINGS.format(database=postgres.port, port=port) + settings, encoding="utf-8")
    url = f"postgresql://cuecard@127.0.0.1:{port}/{database}"
    unprivileged = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
    with subprocess.Popen([program, "--quiet", *unprivileged, file]) as process:
        try:
            until = time.monotonic() + 60
            while True:
                try:
                    psycopg.connect(url).close()
                    break
                except psycopg.OperationalError:
                    assert (process.poll(), time.monotonic() < until) == (None, True)
                    time.sleep(0.05)
            yield url
        finally:
            process.kill()


def test_everything_works_when_no_transaction_inherits_from_the_one_before(postgres):
    with (
        pgbouncer(postgres, "pooled", "default_pool_size = 2\nserver_reset_query_always = 1\n") as url,
        serving(url) as server,
    ):
        token = answer("team", "token", "create", "ada", "--read", "*", "--database", url)["token"]
        notes = examples("engineering")
        assert server.push("eng", notes).added == len(notes)
        with ThreadPoolExecutor(4) as pool:
            firsts = pool.map(lambda _: server.found(token, "how do I undo a schema change")[0], range(24))
            assert set(firsts) == {"team:eng/database-migrations"}
        server.push("eng", {"pets.md": "Dogs and puppies are welcome at the office."})
        assert server.found(token, "canine") == ["team:eng/pets"]
        assert server.request("GET", "/readyz").status_code == 200
        answer("team", "token", "revoke", "ada", "--database", url)
        server.post("search", token, status=401, query="canine")


def test_nothing_is_left_behind_for_the_poolers_other_clients(postgres):
    state = """SELECT array(SELECT name FROM pg_settings WHERE source = 'session' AND name !~ '^(appl|transaction)'),
               (SELECT count(*) FROM pg_prepared_statements),
               (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"""
    with pgbouncer(postgres, "neighbours", "default_pool_size = 1\n") as url, serving(url) as server:
        server.push("eng", examples("engineering"))
        token = server.token()
        assert all(server.found(token, "logging") for _ in range(8))
        with psycopg.connect(url) as neighbour:
            assert neighbour.execute(state).fetchall() == [([], 0, 0)]
