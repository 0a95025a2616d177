"""Reading a request's body, no further than its limit."""

from typing import TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request

from cuecard.doors.team.tokens import RefusedError
from cuecard.errors import CuecardError

_Question = TypeVar("_Question")


async def body_of(request: Request, limit: int) -> bytes:
    too_large = RefusedError(413, f"The request is over {limit >> 10:,} KB. Send less at a time.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for part in request.stream():
            body += part
            if len(body) > limit:
                raise too_large
    except ClientDisconnect as error:
        raise CuecardError("The request was cut short.") from error
    return bytes(body)


async def decoded(request: Request, kind: type[_Question], limit: int) -> _Question:
    try:
        return msgspec.json.decode(await body_of(request, limit), type=kind)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise CuecardError(f"The request is not valid: {error}.") from error
