"""Requests to the server. `http.client` follows no redirect and knows no proxy, so the token goes nowhere else."""

from contextlib import closing
from functools import cache
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

import msgspec

from cuecard import __version__
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index.team import wire
from cuecard.index.team.login import Login

if TYPE_CHECKING:
    import http.client
    import ssl

_MAX_ANSWER_BYTES = 64 * 1024 * 1024
_Answer = TypeVar("_Answer")


class ServerError(CuecardError):
    """The server could not be used, whatever was asked."""


class UnavailableError(ServerError):
    """The server could not be used, for a cause that may pass by itself."""


class ConflictError(CuecardError):
    """Another push came between two steps of this one."""


def call(login: Login, route: str, question: msgspec.Struct, kind: type[_Answer], seconds: float) -> _Answer:
    """Post a question to the server and decode its answer. `seconds` bounds each wait on the socket, not their sum."""
    status, body = _post(login, route, msgspec.json.encode(question), seconds)
    try:
        if status == 200:
            return msgspec.json.decode(body, type=kind)
        said = msgspec.json.decode(body, type=wire.Refusal).error[:1000]
    except (ValueError, msgspec.DecodeError, RecursionError):
        said = ""
    if said and status in (400, 404, 409, 413):
        raise {404: NotFoundError, 409: ConflictError}.get(status, CuecardError)(said)
    if 300 <= status < 400:
        said = "That is a redirect, which is never followed. Use the server's final URL."
    failure = UnavailableError if status == 429 or status >= 500 else ServerError
    raise failure(f"{login.url} answered {status}. {said or 'Check that this is the URL of a cuecard team server.'}")


def _post(login: Login, route: str, body: bytes, seconds: float) -> tuple[int, bytes]:
    import http.client
    import ssl

    headers = {
        "Authorization": f"Bearer {login.token}",
        "Content-Type": "application/json",
        "User-Agent": f"cuecard/{__version__}",
    }
    try:
        with closing(_connection(login, seconds)) as connection:
            connection.request("POST", f"{urlsplit(login.url).path}{wire.PREFIX}{route}", body, headers)
            response = connection.getresponse()
            answer = response.read(_MAX_ANSWER_BYTES)
            if response.length:
                raise http.client.IncompleteRead(b"", response.length)
            return response.status, answer
    except ssl.SSLCertVerificationError as error:
        advice = "For a private authority, set SSL_CERT_FILE."
        raise ServerError(
            f"{login.url} has a certificate that is not trusted ({error.verify_message}). {advice}"
        ) from error
    except TimeoutError as error:
        raise UnavailableError(f"{login.url} is too slow or out of reach: no answer in {seconds:g} s.") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = str(getattr(error, "strerror", None) or error)[:200]
        raise UnavailableError(f"{login.url} cannot be reached ({cause}). Check the network and the server.") from error


def _connection(login: Login, seconds: float) -> "http.client.HTTPConnection":
    import http.client  # here, as it costs a hook more than all else, and most users have no server

    url = urlsplit(login.url)
    if url.scheme == "https":
        return http.client.HTTPSConnection(url.netloc, timeout=seconds, context=_tls())
    return http.client.HTTPConnection(url.netloc, timeout=seconds)


@cache
def _tls() -> "ssl.SSLContext":
    import ssl

    return ssl.create_default_context()
