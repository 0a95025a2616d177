"""The team server that the user chose, and their token. Only `team login` writes it: no setting can name one."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import msgspec

from cuecard.errors import CuecardError
from cuecard.system import places, record
from cuecard.system.files import path_of

FORMAT_VERSION = 1
DEADLINE_MS = 400


class Login(msgspec.Struct, frozen=True):
    url: str
    token: str
    deadline_ms: Annotated[int, msgspec.Meta(ge=1, le=60_000)] = DEADLINE_MS
    format: int = FORMAT_VERSION

    def __repr__(self) -> str:
        return f"Login({self.url})"


def file() -> Path:
    # Not with the settings, which people publish among their dotfiles.
    return path_of(places.data_dir(), "team", "login.json")


def load() -> Login | None:
    return record.read(file(), Login, FORMAT_VERSION, "Run `cuecard team login URL` again.")


def save(login: Login) -> None:
    remove()
    places.make_private(file().parent)
    os.close(os.open(file(), os.O_WRONLY | os.O_CREAT, 0o600))  # which the atomic write keeps
    record.write(file(), login)


def remove() -> bool:
    """Log out, and say whether there was a login."""
    record.read_if_sound(file(), Login, FORMAT_VERSION)  # refuses a newer one
    existed = file().exists()
    file().unlink(missing_ok=True)
    return existed


def checked_url(typed: str, *, allow_http: bool) -> str:
    advice = "Give one such as https://cuecard.example.com."
    try:
        parts = urlsplit(typed.strip())
        host, _ = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError as error:
        raise CuecardError(f"The server's URL is not valid ({error}). {advice}") from error
    if parts.scheme not in ("http", "https") or not host or not re.fullmatch(r"[!-~]*", host + parts.path):
        raise CuecardError(f"The server's URL must start with https:// and name a host, with no spaces. {advice}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise CuecardError(f"The server's URL cannot hold a user, a password, ? or #. {advice}")
    if parts.scheme == "http" and not allow_http and not _is_loopback(host):
        raise CuecardError(f"Plain http would show the token to the network. Use https://{host}, or add --allow-http.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def checked_token(typed: str) -> str:
    if not re.fullmatch(r"[\w.~-]{1,200}", token := typed.strip(), re.ASCII):
        raise CuecardError("That is not a token. Ask the server's operator for one: `cuecard team token create`.")
    return token


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
