"""What searching, ranking and the verdict need of an index. The local one and the team server's both provide it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from cuecard.index.corpus import Corpus
from cuecard.index.embedder import Embedder
from cuecard.index.entry import Entry
from cuecard.index.names import Names
from cuecard.index.relations import Relations
from cuecard.system.project import Mount


class Searchable(Protocol):
    corpus: Corpus
    names: Names
    relations: Relations
    mounts: Sequence[Mount]  # the vaults on this machine
    numbered: list[Entry | None]  # by number in the corpus; None where a note was removed

    @property
    def tagged(self) -> Mapping[str, set[Entry]]:
        """The notes by folded tag."""

    @property
    def embedder(self) -> Embedder | None: ...

    def __len__(self) -> int:
        """How many notes there are in all."""

    def __iter__(self) -> Iterator[Entry]:
        """The notes in memory. On the team server, those are only the candidates for one request."""
