"""Serve one project's pages on the loopback interface."""

import ctypes
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.types import Receive, Scope, Send

from cuecard.doors.web import app
from cuecard.doors.web.access import LOOPBACK, Gate
from cuecard.doors.web.local import GLANCE
from cuecard.errors import CuecardError
from cuecard.workspace import Timeouts, View, Workspace

# A keystroke gets a keyword answer, which says that it is one, sooner than wait for a download or for vectors.
_WHILE_TYPING = Timeouts(notes=None, model=10, download=0, vectors=0.5)


class Server:
    """The server of `cuecard ui`. It listens once made, so its address can be opened before `run` is called."""

    def __init__(self, folder: Path, *, lone_vault: bool, port: int = 0) -> None:
        self._workspace = Workspace(folder, os.environ, lone_vault=lone_vault, timeouts=_WHILE_TYPING)
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            self._workspace.close()
            cause = os.strerror(error.errno or 0)
            raise CuecardError(f"Port {port} cannot be used ({cause}). Choose another, or leave --port out.") from error
        self._app, self._has_shown_notes = app.create(self._workspace), False
        self.gate = Gate(self._serve, self._socket.getsockname()[1])
        # No access log, as every path holds the token.
        config = uvicorn.Config(
            self.gate,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until Ctrl-C or `stop`."""
        threading.Thread(target=self._warm, daemon=True).start()
        try:
            self._uvicorn.run([self._socket])
        finally:
            self._workspace.close()

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request. The model is half of the memory, so it waits until the Notes page invites a search."""
        is_notes = scope["path"].removeprefix(scope["root_path"]) == "/"
        await self._app(scope, receive, send)
        if is_notes and not self._has_shown_notes:
            self._has_shown_notes = True
            threading.Thread(target=self._warm_model, daemon=True).start()

    def _warm(self) -> None:
        with suppress(CuecardError):  # the first page reports any error
            self._with_all_notes().ledger.log.index()

    def _warm_model(self) -> None:
        with suppress(CuecardError):
            self._with_all_notes()
            with self._workspace.current(_WHILE_TYPING):
                pass
        if sys.platform == "linux":  # glibc would keep what the loading has freed
            with suppress(AttributeError):
                ctypes.CDLL(None).malloc_trim(0)

    def _with_all_notes(self) -> View:
        with self._workspace.current(GLANCE) as view:
            pass
        while view.index.reading and not self._uvicorn.should_exit:
            time.sleep(0.1)
        return view
