"""What `doctor` says of the team server."""

import time
from collections.abc import Iterator

from cuecard.index.team import breaker, calls, login, wire
from cuecard.system.phrases import counted

_SECONDS = 3


def findings() -> Iterator[tuple[bool, str, str]]:
    """Check the server: yield whether it is well, what was seen, and the fix. A healthy one is used again at once."""
    if (chosen := login.load()) is None:
        return
    try:
        seconds = max(_SECONDS, chosen.deadline_ms / 1000)
        identity = calls.call(chosen, "whoami", wire.Empty(), wire.Identity, seconds)
        began = time.monotonic()
        calls.call(chosen, "search", wire.Search("how are changes reviewed"), wire.Hits, seconds)
    except calls.ServerError as error:
        breaker.trip(chosen, str(error))
        yield False, str(error), "Local notes work as before. `cuecard team login URL` or `logout` changes the server."
        return
    taken = round(1000 * (time.monotonic() - began))
    if taken > chosen.deadline_ms:
        detail = f"{chosen.url} is too slow: a search took {taken:,} ms, and the deadline is {chosen.deadline_ms:,} ms."
        breaker.trip(chosen, detail)
        yield False, detail, "Tell its operator, or log in again with a longer --deadline."
        return
    earlier = breaker.failure(chosen)
    breaker.reset()
    detail = f"{chosen.url} answers in {taken:,} ms; {identity.name} reads {counted(identity.spaces, 'space')}"
    yield True, detail, f"It was last left out because {earlier.why}" if earlier else ""
