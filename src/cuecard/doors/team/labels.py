"""Labels: what a note can be looked up by, other than its words. They are hashed, so that any text fits an index."""

from collections.abc import Iterator
from typing import Literal

from cuecard.index.cache import key_of
from cuecard.index.entry import Entry
from cuecard.index.relations import CORRECTIONS, keys_of, last_parts
from cuecard.index.team import spaces
from cuecard.notes.links import Link
from cuecard.notes.note import fold
from cuecard.system.files import printable

Kind = Literal["id", "name", "mention", "correction", "tag", "type", "category"]


def label(kind: Kind, text: str) -> int:
    return int.from_bytes(key_of(kind.encode(), printable(text).encode())[:8], signed=True)


def of_name(name: str) -> list[int]:
    """The labels under which to look for the notes that a name may mean."""
    bare = name.strip().removeprefix("[[").removesuffix("]]")
    return [label("name", key) for form in {name, bare.partition("|")[0].partition("#")[0]} for key in last_parts(form)]


def of_links_to(kind: Kind, entry: Entry) -> list[int]:
    return [label(kind, f"{entry.mount.root.name}/{key}") for key in keys_of(entry)]


def space_of(link: Link, own: str) -> str:
    return spaces.split(link.target)[0] if spaces.is_team(link.target) else own


def of_note(entry: Entry) -> Iterator[int]:
    own = entry.content
    yield from (label("id", own.id), label("type", fold(own.type)), label("category", fold(own.category)))
    yield from (label("name", key) for key in keys_of(entry))
    for parts in (fold(tag).split("/") for tag in own.tags):  # `a` also finds `a/b`
        yield from (label("tag", "/".join(parts[: count + 1])) for count in range(len(parts)))
    for link in own.links:
        for key in last_parts(link.target):
            target = f"{space_of(link, entry.mount.root.name)}/{key}"
            yield label("mention", target)
            if link.kind in CORRECTIONS:
                yield label("correction", target)
