"""What one server process holds: connections, the model and its limits. Nothing else outlives a request."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread
import psycopg
from psycopg_pool import PoolTimeout

from cuecard.doors.team import database, snapshot, tokens
from cuecard.doors.team.database import Connection
from cuecard.doors.team.mirror import Mirror
from cuecard.doors.team.reader import Reader
from cuecard.doors.team.tokens import Access, RefusedError
from cuecard.errors import CuecardError
from cuecard.index import embedder
from cuecard.index.team import wire
from cuecard.system.config import NO_MODEL

# Each kind of work has its own share of the connections, so pushes cannot starve searches, nor either a refusal.
_LANES = {"admit": 2, "read": 4, "push": 2}
_MAX_WAITING = 128
_DOWN_SECONDS = 0.5
_logger = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class Backend:
    def __init__(self, url: str, model: str, per_minute: int) -> None:
        self._pool = database.pool(url)
        self._per_minute = per_minute
        self._down_until = 0.0
        self._lanes = {name: anyio.CapacityLimiter(size) for name, size in _LANES.items()}
        self._model = embedder.loader(model)
        self._model.start(retry=True)
        if self._model.wait() is None and model != NO_MODEL:
            self.close()
            raise CuecardError(f"The server cannot start: {self._model.failure}.")

    def close(self) -> None:
        self._pool.close()

    async def check(self) -> None:
        await self._run("admit", lambda connection: connection.execute("SELECT FROM cuecard.format"))

    async def admit(self, token: str) -> Access:
        if not token:
            raise RefusedError(401, "A token is needed. Send it as `Authorization: Bearer TOKEN`.")
        return await self._run("admit", lambda connection: tokens.admit(connection, token, self._per_minute))

    async def read(self, access: Access, work: Callable[[Reader], _Result]) -> _Result:
        def in_snapshot(connection: Connection) -> _Result:
            with snapshot.opened(connection, access, self._model.embedder) as readable:
                return work(Reader(readable, self._model.embedder))

        return await self._run("read", in_snapshot)

    async def push(self, access: Access, space: str, work: Callable[[Mirror], _Result]) -> _Result:
        def if_allowed(connection: Connection) -> _Result:
            access.check_push(connection, wire.checked_space(space))
            return work(Mirror(connection, space, self._model.embedder))

        return await self._run("push", if_allowed)

    async def _run(self, lane: str, work: Callable[[Connection], _Result]) -> _Result:
        if self._lanes[lane].statistics().tasks_waiting >= _MAX_WAITING:
            raise RefusedError(503, "The server is too busy. Try again, or ask its operator for more replicas.", 1)
        return await anyio.to_thread.run_sync(self._connected, work, limiter=self._lanes[lane])

    def _connected(self, work: Callable[[Connection], _Result]) -> _Result:
        """Run work, which must be repeatable. Tries twice: a restart or failover kills every pooled connection."""
        for _ in range(2):
            if time.monotonic() < self._down_until:  # or each request in the queue would wait its own turn to fail
                break
            try:
                with self._pool.connection() as connection:
                    return work(connection)
            except psycopg.errors.QueryCanceled as error:
                raise RefusedError(503, "The database took too long. Ask for less, or try again.", 1) from error
            except PoolTimeout:
                self._down_until = time.monotonic() + _DOWN_SECONDS
            except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
                _logger.warning("the database failed: %s", error)
                self._pool.drain()
        raise RefusedError(503, "The server cannot reach its database. Tell its operator.", 1)
