"""Connections to PostgreSQL, and the tables in its schema `cuecard`.

Nothing outlasts a transaction, since a pooler such as PgBouncer may give the next one to another server process.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import psycopg
from psycopg_pool import ConnectionPool

from cuecard.errors import CuecardError

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]

CONNECTIONS = 8  # of one process
SKETCH_BITS = 384

_MIGRATION_LOCK = 0x637565636172  # "cuecar"
_LEAST_PGVECTOR = (0, 8)  # for iterative scans
# A prepared statement belongs to one session, and would be planned without knowing which spaces a token reads.
_OPTIONS: dict[str, Any] = {"autocommit": True, "prepare_threshold": None}
# The last one: a replica that froze in the middle of a push must not hold its space for ever.
_SETTINGS = """
    SET LOCAL jit = off; SET LOCAL statement_timeout = '120s'; SET LOCAL idle_in_transaction_session_timeout = '120s'
"""
_SEARCH_PATH = """
    SELECT set_config('search_path', 'cuecard, ' || extnamespace::regnamespace::text, true)
    FROM pg_extension WHERE extname = 'vector'
"""
# Only ever appended to. Each must leave the tables usable by replicas of the release before.
MIGRATIONS = (
    f"""
    CREATE TABLE tokens (
        name text PRIMARY KEY, hash bytea NOT NULL UNIQUE, reads text[] NOT NULL, pushes text[] NOT NULL,
        created timestamptz NOT NULL DEFAULT now(), expires timestamptz
    );
    CREATE UNLOGGED TABLE usage (
        token bytea PRIMARY KEY REFERENCES tokens (hash) ON DELETE CASCADE,
        since timestamptz NOT NULL, requests integer NOT NULL
    );
    CREATE TABLE spaces (
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL UNIQUE,
        repository text NOT NULL DEFAULT '', commit text NOT NULL DEFAULT '', committed_at bigint NOT NULL DEFAULT 0,
        recipe text NOT NULL DEFAULT '',
        passages bigint NOT NULL DEFAULT 0, chunks bigint NOT NULL DEFAULT 0, notes bigint NOT NULL DEFAULT 0,
        terms bigint NOT NULL DEFAULT 0
    );
    -- One version of one note. It is written unseen, and a push's last step makes it live.
    CREATE TABLE notes (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, space integer NOT NULL REFERENCES spaces,
        version bytea NOT NULL, name text NOT NULL, revision text NOT NULL,
        live boolean NOT NULL DEFAULT false, uploaded timestamptz NOT NULL DEFAULT now(),
        passages integer NOT NULL, chunks integer NOT NULL, terms integer NOT NULL,
        path text NOT NULL, tags text[] NOT NULL, source bytea NOT NULL, analysis bytea NOT NULL,
        vectors bytea NOT NULL, UNIQUE (space, version)
    );
    ALTER TABLE notes ALTER analysis SET STORAGE EXTERNAL, ALTER vectors SET STORAGE EXTERNAL;
    CREATE INDEX unseen_notes ON notes (space) WHERE NOT live;
    -- What a note is named, links to and is filed under, hashed.
    CREATE TABLE labels (
        label bigint, space integer, note bigint REFERENCES notes ON DELETE CASCADE, PRIMARY KEY (label, space, note)
    );
    CREATE INDEX ON labels (note);
    -- Of live notes only.
    CREATE TABLE postings (
        term text COLLATE "C", space integer, passages integer NOT NULL, notes bytea NOT NULL, PRIMARY KEY (term, space)
    );
    ALTER TABLE postings ALTER notes SET STORAGE EXTERNAL;
    CREATE TABLE chunks (
        note bigint NOT NULL REFERENCES notes ON DELETE CASCADE, space integer NOT NULL,
        sketch bit({SKETCH_BITS}) NOT NULL, vector bytea NOT NULL
    );
    CREATE INDEX ON chunks (note);
    CREATE INDEX ON chunks (space);
    CREATE INDEX ON chunks USING hnsw (sketch bit_hamming_ops);
    -- A cache, by the text that was embedded. It is per space, so a push's speed says nothing of other spaces.
    CREATE TABLE vectors (space integer, key bytea, vector bytea NOT NULL, PRIMARY KEY (space, key));
    """,
)


@contextmanager
def transaction(connection: Connection, *, snapshot: bool = False) -> Iterator[None]:
    """Open a transaction, outside which our tables are not found. A `snapshot` only reads, and sees no later commit."""
    with connection.transaction():
        isolation = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;" if snapshot else ""
        connection.execute(f"{isolation} {_SETTINGS}; {_SEARCH_PATH}")
        yield


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """Connect, bring the tables up to date, and open one transaction."""
    with migrated(url) as connection, transaction(connection):
        yield connection


def pool(url: str) -> ConnectionPool[Connection]:
    migrated(url).close()
    return ConnectionPool(
        url,
        kwargs={**_OPTIONS, "connect_timeout": 3, "tcp_user_timeout": 15_000},
        min_size=2,
        max_size=CONNECTIONS,
        timeout=2,
        reconnect_timeout=2,  # then the next request tries afresh, so recovery never waits out a long back-off
        open=True,
    )


def migrated(url: str) -> Connection:
    """Connect, and bring the tables up to date."""
    try:
        connection = psycopg.connect(url, connect_timeout=10, **_OPTIONS)
    except psycopg.Error as error:
        raise CuecardError(f"The database cannot be reached ({_cause(error, url)}). Check its URL.") from error
    try:
        _migrate(connection)
    except BaseException as error:
        connection.close()
        if isinstance(error, psycopg.Error):
            advice = "It needs pgvector installed, and `CREATE EXTENSION vector` run by a superuser."
            raise CuecardError(f"The database cannot be set up ({_cause(error, url)}). {advice}") from error
        raise
    return connection


def _migrate(connection: Connection) -> None:
    """Apply the missing migrations. Replicas that start together take turns, and a failure leaves nothing behind."""
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
        if (
            connection.execute("SELECT 1 FROM pg_tables WHERE (schemaname, tablename) = ('cuecard', 'format')").rowcount
            == 0
        ):
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA IF NOT EXISTS cuecard")
            connection.execute("CREATE TABLE cuecard.format AS SELECT 0 AS version")
        [(pgvector,)] = connection.execute("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
        if tuple(map(int, re.findall(r"\d+", pgvector))) < _LEAST_PGVECTOR:
            raise CuecardError(f"The database has pgvector {pgvector}, but 0.8 or newer is needed. Upgrade it.")
        [(version,)] = connection.execute("SELECT version FROM cuecard.format")
        if version > len(MIGRATIONS):
            raise CuecardError("The database was set up by a newer cuecard and is left as it is. Upgrade cuecard.")
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            connection.execute(f"{_SETTINGS}; {_SEARCH_PATH}; SET LOCAL statement_timeout = 0; {migration}")
            connection.execute("UPDATE format SET version = %s", (number,))


def _cause(error: psycopg.Error, url: str) -> str:
    """The error's first line without the URL. libpq quotes a URL that it cannot parse, password and all."""
    if isinstance(error, psycopg.ProgrammingError) and error.sqlstate is None:
        return "the URL is not of the form postgresql://USER:PASSWORD@HOST/DATABASE"
    return str(error).strip().partition("\n")[0].replace(url, "the URL")[:300]
