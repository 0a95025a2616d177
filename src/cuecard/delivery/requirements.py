"""Follow `requires` from note to note."""

from collections.abc import Iterable, Iterator

from cuecard.index.entry import Entry
from cuecard.index.relations import Relations


def with_requirements(relations: Relations, entries: Iterable[Entry]) -> dict[Entry, Entry | None]:
    """Map the notes, and all that they require, to the note that required each. Requirements come first."""

    def needs(entry: Entry) -> Iterator[Entry]:
        named = (relations.names.meant_by(entry.mount, entry.folder, name) for name in entry.content.requires)
        return (relations.successors.get(other, other) for other in named if other)

    ordered: dict[Entry, Entry | None] = {}
    seen: set[Entry] = set()
    path: list[tuple[Entry | None, Iterator[Entry]]] = [(None, iter(entries))]
    while path:
        entry, remaining = path[-1]
        if (following := next((other for other in remaining if other not in seen), None)) is not None:
            seen.add(following)
            path.append((following, needs(following)))
        else:
            path.pop()
            if entry is not None:
                ordered[entry] = path[-1][0]
    return ordered
