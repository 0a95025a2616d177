"""What a context would have held without cuecard: the text that `split` took out of its host's start-up files."""

from datetime import datetime
from functools import cached_property

from cuecard.cues import wording
from cuecard.hosts import agents
from cuecard.search import parts
from cuecard.startup import splits
from cuecard.startup.share import is_connected
from cuecard.workspace import WITHOUT_MODEL, Workspace


class Baseline:
    def __init__(self, workspace: Workspace) -> None:
        with workspace.current(WITHOUT_MODEL) as view:
            self._project, self._store = view.project, view.past.store
            bodies = (each.content.body for each in view.index if parts.KEY in each.content.fields)
            self._most = sum(map(wording.tokens, bodies))  # a note that was deleted is no saving of cuecard's
        self._moved = {host: splits.moved_from_start(self._project, host) for host in agents() if self._most}

    def tokens(self, session: str, at: str) -> int:
        """For a context of that session which began at that time. If its host is unknown, the least is taken."""
        if not self._moved:
            return 0
        began = datetime.fromisoformat(at).timestamp()
        hosts = [self._hosts[session]] if session in self._hosts else self._likely_hosts
        moved = (sum(tokens for split_at, tokens in self._moved[host] if split_at <= began) for host in hosts)
        return max(min(min(moved, default=0), self._most), 0)

    @cached_property
    def _hosts(self) -> dict[str, str]:
        """By session. Only captured observations name the host."""
        seen = self._store.rows("SELECT DISTINCT session, host FROM sightings")
        return {session: host for session, host in seen if host in agents()}

    @cached_property
    def _likely_hosts(self) -> list[str]:
        connected = [host for host in agents() if is_connected(host, self._project)]
        return [*connected, *set(self._hosts.values())] if connected else list(agents())
