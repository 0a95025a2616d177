"""Get the daemon's status, and stop daemons."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from cuecard.errors import NotFoundError
from cuecard.system import places, transport

_STOP_SECONDS = 10
_FROZEN = "The daemon does not answer. End the process `launch.py daemon run`; the next prompt starts another."


def status() -> dict[str, Any] | None:
    """The process id, version and start time of this installation's daemon, if it runs."""
    try:
        if connection := transport.dial(transport.address()):
            with closing(connection):
                transport.send(connection, transport.request("status"))
                answer = transport.receive(connection)
                return answer if isinstance(answer, dict) else None
    except (transport.FrozenError, TimeoutError) as error:
        raise NotFoundError(_FROZEN) from error
    except ConnectionError:
        pass
    return None


def stop_all() -> int:
    """Stop the user's daemons, whichever installation they belong to, and wait until they are gone."""
    stopped, frozen = 0, False
    folder = Path(places.run_dir())
    for file in (*folder.glob("*.sock"), *folder.glob("*.port")):
        try:
            if connection := transport.dial(str(file.with_suffix(""))):
                with closing(connection), suppress(ConnectionError):
                    stopped += 1
                    connection.settimeout(_STOP_SECONDS)
                    transport.send(connection, transport.request("stop"))
                    transport.receive(connection)
        except (transport.FrozenError, TimeoutError):
            frozen = True
    if frozen:
        raise NotFoundError(_FROZEN)
    return stopped
