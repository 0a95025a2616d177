"""What a client and a team server say to each other: JSON, posted to `PREFIX` plus a route's name.

Notes travel as their files' bytes, so neither side depends on how the other analyses them.
"""

import hashlib
import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from cuecard.errors import CuecardError

PREFIX = "/api/v1/"
HEALTH = "/healthz"
MAX_NOTE_BYTES = 1024 * 1024
MAX_NOTES = 50_000  # in one space
MAX_QUESTION_BYTES = 64 * 1024
MAX_PUSH_BYTES = 16 * 1024 * 1024  # of one request
MAX_HITS = 100
MAX_NAMES = 50

_SPACE = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")

Label = Annotated[str, Meta(max_length=1024, pattern=r"\A[^\x00-\x1f]*\Z")]
Manifest = Annotated[dict[Label, Label], Meta(max_length=MAX_NOTES)]  # each note's path in the vault, and its digest


class Empty(Struct):
    pass


class Identity(Struct):
    name: str
    spaces: int  # that it may read, and that have been pushed to


class Search(Struct):
    query: str = ""
    tags: Annotated[tuple[str, ...], Meta(max_length=MAX_NAMES)] = ()
    limit: Annotated[int, Meta(ge=0, le=MAX_HITS)] = 10
    regex: bool = False
    folder: str | None = None
    category: str | None = None
    type: str | None = None
    seconds: Annotated[float, Meta(ge=0)] = 5  # that a regular expression may scan for


class Hit(Struct):
    """Apart from the API's `Hit`, since a change here must suit clients and servers of other releases."""

    id: str
    title: str
    description: str
    tags: tuple[str, ...]
    path: str
    score: float
    section: str
    snippet: str
    reason: str
    warnings: tuple[str, ...]
    repository: str
    commit: str
    body_digest: str  # tells a client that it has this text itself


class Hits(Struct):
    hits: list[Hit]
    notices: tuple[str, ...]
    meaning: float = 0  # these two say how well the best fit, which scores cannot
    words: float = 0
    unknown_tags: dict[str, str] | None = None  # each with its notice; a server of 0.1.0 leaves this out


class Source(Struct):
    space: str
    name: str
    repository: str
    commit: str
    data: bytes


class Named(Struct):
    names: Annotated[list[str], Meta(max_length=MAX_NAMES)]


class Sources(Struct):
    """The notes asked for, with those that they require, that correct them, or that a wrong name is close to."""

    notes: list[Source]


class Prompt(Struct):
    text: str
    previous: str = ""


class Offer(Struct):
    verdict: Literal["text", "pointer"]
    reason: str
    passages: list[tuple[float, int, int]]  # worth, start and end
    on_topic: bool


class Offers(Struct):
    offers: list[Offer]  # for the first so many of the notes
    notes: list[Source]
    confidence: float


class Around(Struct):
    name: str
    depth: int = 1


class Head(Struct):
    """What a space mirrors. All is empty before its first push."""

    repository: Label = ""
    commit: Label = ""
    committed_at: Annotated[int, Meta(ge=0, lt=1 << 62)] = 0


class Plan(Struct):
    space: str
    notes: Manifest


class Planned(Struct):
    head: Head
    missing: list[str]


class Upload(Struct):
    space: str
    notes: Annotated[dict[Label, bytes], Meta(max_length=1000)]


class Uploaded(Struct):
    """The result of an upload. A note in neither list was not reached in time, and is to be sent again."""

    ready: list[str]
    refused: dict[str, str]


class Publish(Struct):
    space: str
    notes: Manifest
    head: Head
    replaces: Label  # the commit that the plan gave


class Published(Struct):
    added: int
    changed: int
    removed: int
    unchanged: int


class Refusal(Struct):
    error: str


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def checked_space(name: str) -> str:
    if not _SPACE.fullmatch(name):
        raise CuecardError(
            f"{name[:120]!r} cannot name a space. Use up to 100 lower-case letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit."
        )
    return name
