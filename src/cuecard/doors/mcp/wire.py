"""The protocol between the relay and the server. The relay imports this, so it imports nothing.

Beside MCP they exchange asides: lines that start with a mark which no JSON does, and that no host sees.
A relay outlives an upgrade, so it passes over those that it does not know.
"""

TOOL_SETS = ("core", "kb", "bank")
REPLAY_ID = "cuecard-relay"  # of a handshake that the host has had the answer to

ASIDE = b"!"
READY = b"!ready\n"  # before the server reads any request, so no request is to blame for a loss until then
# The server asks before each write and waits for GO, so the relay knows exactly which calls may have run.
MAY_I = b"!may-i "  # then JSON: the request's id, and what to tell the model if no answer follows
GO = b"!go\n"
SEEN = b"!seen "  # then JSON: a note's path, and what is known of it; the relay keeps it for the next daemon


def tool_sets(named: str) -> list[str]:
    """The sets in the value of `--tools`."""
    names = list(dict.fromkeys(name.strip() for name in named.split(",")))
    for name in names:
        if name not in TOOL_SETS:
            raise ValueError(f"{name!r} is not a set of tools. Give --tools one or more of: {','.join(TOOL_SETS)}.")
    return names
