"""Run the daemon: one per user and installation, which exits when idle, upgraded or told to stop.

A file lock decides who runs, never a stored process id. The socket is bound before the heavy imports, so
the hook that started the daemon can already wait on it.
"""

import gc
import hmac
import logging
import os
import secrets
import selectors
import socket
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cuecard import __version__
from cuecard.system import places, transport

if TYPE_CHECKING:
    from cuecard.doors.daemon.workspaces import Workspaces

_logger = logging.getLogger(__name__)
_MAX_SOCKET_PATH = 100
_TAKEOVER_SECONDS = 5
_LOOK_AROUND_SECONDS = 30
_DRAIN_SECONDS = 3
_OPEN_FILES = 4096
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # fewer than for a command, as garbage would pile up


def main() -> None:
    transport.find_libraries()
    try:
        from filelock import FileLock, Timeout

        base = transport.address()
        places.make_private(places.run_dir())
        os.chmod(places.run_dir(), 0o700)
        lock = FileLock(f"{base}.lock", mode=0o600)
        give_up = time.monotonic() + _TAKEOVER_SECONDS
        # The holder is a rival that won the race, an old daemon on its way out, or one that is frozen.
        # That last is left alone, and ends itself if it wakes to find its address taken.
        while not lock.is_locked and time.monotonic() < give_up:
            with suppress(Timeout):
                lock.acquire(timeout=0.02)
            with suppress(transport.FrozenError):
                if not lock.is_locked and transport.dial(base):
                    return Path(transport.starting_marker()).unlink(missing_ok=True)
        _allow_more_files()
        daemon = _Daemon(base)
        Path(transport.starting_marker()).unlink(missing_ok=True)
        daemon.run()
    except Exception as error:  # noqa: BLE001
        transport.log(f"the daemon stopped: {error!r}")
    os._exit(0)  # without waiting for threads, which hold only caches


class _Daemon:
    def __init__(self, base: str) -> None:
        self._installed = _installation()
        self._started = time.time()
        self._last_heard = time.monotonic()
        self._workspaces: Workspaces | None = None
        self._importing = threading.Lock()
        self._stop_signal, self._stop_receiver = socket.socketpair()
        self._client_secret = self._own_secret = b""
        for leftover in (f"{base}.sock", f"{base}.port"):
            Path(leftover).unlink(missing_ok=True)
        self._file = Path(f"{base}.sock")
        self._listener = self._unix_listener() or self._loopback_listener(Path(f"{base}.port"))
        self._bound = _identity(self._file)

    def run(self) -> None:
        threading.Thread(target=self._open_workspaces, daemon=True).start()
        idle_seconds = _idle_seconds()
        with selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._stop_receiver, selectors.EVENT_READ)
            while True:
                ready = [key.fileobj for key, _ in selector.select(self._nap(idle_seconds))]
                if self._stop_receiver in ready or _installation() != self._installed or not self._is_reachable():
                    break
                if ready:
                    self._last_heard = time.monotonic()
                    with suppress(OSError):
                        threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()
                elif self._idle_for() >= idle_seconds:
                    from cuecard.index import cache

                    if self._workspaces is not None:
                        self._workspaces.tidy()
                    cache.drop_unused()
                    break
                elif self._workspaces is not None and self._idle_for():
                    threading.Thread(target=self._workspaces.tidy, daemon=True).start()
        if self._is_reachable():
            self._file.unlink(missing_ok=True)
        self._listener.close()
        give_up = time.monotonic() + _DRAIN_SECONDS
        while self._workspaces is not None and self._workspaces.answering and time.monotonic() < give_up:
            time.sleep(0.01)

    def _unix_listener(self) -> socket.socket | None:
        if sys.platform == "win32" or len(os.fsencode(self._file)) > _MAX_SOCKET_PATH:
            return None
        try:
            listener = socket.create_server(str(self._file), family=socket.AF_UNIX, backlog=128)
        except OSError:  # some file systems hold no sockets
            return None
        self._file.chmod(0o600)
        return listener

    def _loopback_listener(self, file: Path) -> socket.socket:
        listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client_secret, self._own_secret = (
            secrets.token_hex(transport.SECRET_BYTES // 2).encode() for _ in range(2)
        )
        file.touch(mode=0o600)
        file.write_bytes(b"%d %s %s" % (listener.getsockname()[1], self._client_secret, self._own_secret))
        self._file = file
        return listener

    def _open_workspaces(self) -> "Workspaces":
        with self._importing:
            if self._workspaces is None:
                try:
                    from cuecard.doors.daemon.workspaces import Workspaces
                except ImportError as error:
                    transport.log(f"the daemon stopped: {error}. Install cuecard again.")
                    os._exit(1)
                gc.freeze()  # the modules last as long as the process
                gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
                self._workspaces = Workspaces(resident=True)
            return self._workspaces

    def _serve(self, connection: socket.socket) -> None:
        with closing(connection):
            try:
                connection.settimeout(5)
                if not hmac.compare_digest(transport.read(connection, len(self._client_secret)), self._client_secret):
                    return
                connection.sendall(self._own_secret + transport.GREETING)
                request = transport.receive(connection)
                assert isinstance(request, dict)
                connection.settimeout(None)
                if request["kind"] == "status":
                    transport.send(connection, {"pid": os.getpid(), "version": __version__, "started": self._started})
                elif request["kind"] == "stop":
                    self._stop_signal.send(b"!")
                    threading.Event().wait()  # the caller takes the closing of this connection as the end
                else:
                    self._open_workspaces().serve(connection, request)
            except (ConnectionError, TimeoutError):
                pass  # the client left
            except Exception:
                _logger.exception("a request failed")

    def _nap(self, idle_seconds: int) -> float:
        """Seconds until the next check: as long again as it has been idle, so an idle hour has only eight checks."""
        idle = self._idle_for()
        return max(min(max(idle, _LOOK_AROUND_SECONDS), idle_seconds - idle), 0)

    def _idle_for(self) -> float:
        return 0 if self._workspaces is None else min(self._workspaces.idle_for, time.monotonic() - self._last_heard)

    def _is_reachable(self) -> bool:
        """Whether the address file is still this daemon's: not deleted, nor taken over by another daemon."""
        return _identity(self._file) == self._bound


def _allow_more_files() -> None:
    """Raise the limit on open files. macOS starts with 256, which the stores of a dozen projects would use up."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _OPEN_FILES) if hard > 0 else _OPEN_FILES, hard))


def _installation() -> tuple[int, int] | None:
    """An identity of the installed package, which changes when it is upgraded, reinstalled or removed."""
    return _identity(Path(transport.PACKAGE, "__init__.py"))


def _identity(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _idle_seconds() -> int:
    from cuecard.errors import CuecardError
    from cuecard.system import config

    try:
        return max(config.load(None, os.environ).settings.idle_seconds, 1)
    except CuecardError:  # reported with each request
        return config.Settings().idle_seconds
