"""Who may use the local pages: a browser on this machine that was given this launch's address.

The token is the first part of every path. A cookie would also be sent to every other port of the machine.
"""

import secrets

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from cuecard.doors.web.site import HEADERS

LOOPBACK = "127.0.0.1"


class Gate:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._port = app, port
        self._token = secrets.token_urlsafe(18)
        self._ticket = ""
        # A browser leaves HTTP's own port out.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self._port}/{self._token}/"

    def ticket(self) -> str:
        """An address that works once, for a browser's command line, which the machine's other users can read."""
        self._ticket = secrets.token_urlsafe(18)
        return f"http://{LOOPBACK}:{self._port}/{self._ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await (self._instead(scope) or self._app)({**scope, "root_path": f"/{self._token}"}, receive, send)

    def _instead(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if host not in self._hosts:
            return _refused("This server answers only to 127.0.0.1 and localhost, at its own port.")
        if origin != f"http://{host}" and (origin is not None or scope["method"] not in ("GET", "HEAD")):
            return _refused("This server takes requests only from its own pages.")
        given = scope["path"].removeprefix("/").partition("/")[0].encode(errors="replace")
        if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = ""
            return RedirectResponse(f"/{self._token}/", 303, HEADERS)
        if not secrets.compare_digest(given, self._token.encode()):
            return _refused("Open the address that `cuecard ui` printed. Each launch has a new one.")
        return None


def _refused(reason: str) -> Response:
    return PlainTextResponse(reason, 403, HEADERS)
