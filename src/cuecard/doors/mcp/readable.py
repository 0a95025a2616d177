"""What the reading tools need of a store of notes. `Knowledge` and the team server's reader both provide it."""

from collections.abc import Iterable
from typing import Protocol

from cuecard.results import Context, Graph, Hits, Note, Observation, Recollection


class Readable(Protocol):
    def search(
        self,
        query: str,
        tags: Iterable[str],
        limit: int,
        *,
        regex: bool,
        folder: str | None,
        category: str | None,
        type: str | None,
        scope: str | None,
    ) -> Hits: ...

    def load(self, ids: Iterable[str], section: str | None, *, page: int, force: bool, session: str) -> Context: ...

    def note(self, id: str) -> Note: ...

    def graph(self, id: str, depth: int) -> Graph: ...

    def recall(self, query: str, limit: int, *, wait: bool) -> list[Recollection]: ...

    def observation(self, id: str) -> Observation: ...
