"""Record what the MCP server answers to a host's first requests, so that the relay can answer them at once.

`python docs/make_reference.py` runs this. A test fails while the record is out of date.
"""

import json
import socket
import threading
from pathlib import Path

from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from cuecard import __version__
from cuecard.doors.mcp import opening, wire
from cuecard.doors.mcp.connection import serve

VERSIONS = (*HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS)
_LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
_CLIENT = {"name": "recorder", "version": "1"}
_FILLED_IN = ("instructions", "tools", "protocolVersion")  # by the relay


def requests(version):
    """All that a host may ask before it calls a tool."""
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": _CLIENT}
        asked = {"initialize": hello} | {key: {} for key in _LISTS}
    else:
        said = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": _CLIENT}
        meta = {opening.META + key: value for key, value in said.items()}
        asked = {key: {"_meta": meta} for key in ("server/discover", *_LISTS)}
    return [{"jsonrpc": "2.0", "id": method, "method": method, "params": params} for method, params in asked.items()]


def served(sets, asked):
    """The server's answer to each request, with no relay between."""
    ours, theirs = socket.socketpair()
    connection = {"session": "recorder", "tools": sets, "revisions": {}}
    thread = threading.Thread(target=serve, args=(theirs, None, connection))
    thread.start()
    answers = []
    with theirs:
        with ours, ours.makefile("rb") as lines:
            for request in asked:
                ours.sendall(json.dumps(request).encode() + b"\n")
                answers.append(json.loads(next(line for line in lines if not line.startswith(wire.ASIDE))))
        thread.join()
    return answers


def text():
    sets, eras = {}, {}
    for name in wire.TOOL_SETS:
        hello, listed, *_ = (each["result"] for each in served([name], requests(VERSIONS[0])))
        sets[name] = {"instructions": hello["instructions"], "tools": listed["tools"]}
    for version in VERSIONS:
        results = {
            each["id"]: {key: None if key in _FILLED_IN else value for key, value in each["result"].items()}
            for each in served(wire.TOOL_SETS, requests(version))
        }
        eras.setdefault(json.dumps(results), {"versions": [], "results": results})["versions"].append(version)
    recorded = json.dumps({"sets": sets, "eras": list(eras.values())}, indent=1)
    return recorded.replace(f'"version": "{__version__}"', f'"version": "{opening.OWN_VERSION}"') + "\n"


def write():
    Path(opening.FILE).write_text(text(), encoding="utf-8", newline="\n")
