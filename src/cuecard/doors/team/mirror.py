"""The server's half of a push. Uploads are analysed and embedded out of sight; `publish` shows them all at once."""

import logging
import posixpath
import time
from collections.abc import Iterator

import msgspec
import numpy as np

from cuecard.doors.team import labels, postings
from cuecard.doors.team.database import SKETCH_BITS, Connection, transaction
from cuecard.doors.team.tokens import RefusedError
from cuecard.errors import CuecardError
from cuecard.index.cache import key_of
from cuecard.index.corpus import CHUNK, POSTING, Bag, Corpus
from cuecard.index.embedder import Array, Embedder
from cuecard.index.entry import FORMAT_VERSION, Analysis, Entry, analyse
from cuecard.index.team import spaces, wire
from cuecard.notes.note import SUFFIXES, fold
from cuecard.system.files import revision_of

UPLOAD_SECONDS = 5  # of work in one request, far inside any proxy's timeout

_logger = logging.getLogger(__name__)
_BATCH = 200


class _Terms(msgspec.Struct):
    """The part of a stored `Analysis` that publishing needs."""

    bag: Bag
    vector_keys: bytes


def recipe_of(embedder: Embedder | None) -> str:
    """The index format and model that notes are stored with. After a change, a space's next push resends them all."""
    return f"{FORMAT_VERSION}/{embedder.identity if embedder else ''}"


def sketch(vector: Array) -> str:
    """A vector's signs as a bit string, which finds its neighbours in a thirtieth of the room."""
    return bytes(48 + (vector[:SKETCH_BITS] > 0).astype(np.uint8)).decode().ljust(SKETCH_BITS, "0")


class Mirror:
    def __init__(self, connection: Connection, space: str, embedder: Embedder | None) -> None:
        self._connection, self._name, self._embedder = connection, wire.checked_space(space), embedder
        self._recipe = recipe_of(embedder)
        find = "SELECT id FROM spaces WHERE name = %s"
        with transaction(connection):
            if not connection.execute(find, (space,)).rowcount:
                connection.execute("INSERT INTO spaces (name) VALUES (%s) ON CONFLICT DO NOTHING", (space,))
            [(self._space,)] = connection.execute(find, (space,))

    def plan(self, asked: wire.Plan) -> wire.Planned:
        abandoned = "DELETE FROM notes WHERE space = %s AND NOT live AND uploaded < now() - interval '1 day'"
        with transaction(self._connection):
            head, _ = self._lock()
            self._connection.execute(abandoned, (self._space,))
            stored = self._stored()
        return wire.Planned(head, [name for name, own in asked.notes.items() if self._version(name, own) not in stored])

    def upload(self, asked: wire.Upload) -> wire.Uploaded:
        count = "SELECT count(*) FROM notes WHERE space = %s AND NOT live"
        with transaction(self._connection):
            [(unseen,)] = self._connection.execute(count, (self._space,))
        if unseen > 2 * wire.MAX_NOTES:
            raise RefusedError(413, f"{self._name} has too many notes from unfinished pushes. They go after a day.")
        done, until = wire.Uploaded([], {}), time.monotonic() + UPLOAD_SECONDS
        for name, data in asked.notes.items():
            try:
                analysis = _analysed(name, data)
            except CuecardError as error:
                done.refused[name] = str(error)
                continue
            if (vectors := self._vectors(analysis, until)) is not None:
                self._store(name, data, analysis, vectors)
                done.ready.append(name)
            if time.monotonic() > until:
                break
        return done

    def publish(self, asked: wire.Publish) -> wire.Published:
        if not asked.head.repository or not asked.head.commit:
            raise CuecardError("A push must name its repository and commit.")
        execute = self._connection.execute
        with transaction(self._connection):
            head, recipe = self._lock()
            stored = self._stored()
            wanted = {self._version(name, digest) for name, digest in asked.notes.items()}
            if head.commit not in (asked.replaces, asked.head.commit) or not wanted <= stored.keys():
                raise RefusedError(409, f"Another push changed {self._name} meanwhile.")
            added = {note: name for version, (note, name, live) in stored.items() if version in wanted and not live}
            removed = {note: name for version, (note, name, live) in stored.items() if live and version not in wanted}
            if recipe not in ("", self._recipe):  # then every note is replaced, and the old ones may not be readable
                execute("DELETE FROM postings WHERE space = %s", (self._space,))
            self._index(list(added), list(removed) if recipe == self._recipe else [])
            execute("DELETE FROM notes WHERE id = ANY(%s)", (list(removed),))
            execute("UPDATE notes SET live = true WHERE id = ANY(%s)", (list(added),))
            execute(
                """UPDATE spaces SET (repository, commit, committed_at, recipe) = (%s, %s, %s, %s),
                   (passages, chunks, notes, terms) = (
                       SELECT coalesce(sum(passages), 0), coalesce(sum(chunks), 0), count(*), coalesce(sum(terms), 0)
                       FROM notes WHERE space = spaces.id AND live
                   ) WHERE id = %s""",
                (*msgspec.structs.astuple(asked.head), self._recipe, self._space),
            )
        changed = len({*added.values()} & {*removed.values()})
        return wire.Published(len(added) - changed, changed, len(removed) - changed, len(wanted) - len(added))

    def _lock(self) -> tuple[wire.Head, str]:
        """Lock the space against other pushes, and return its head and recipe. Readers and uploads do not wait."""
        select = "SELECT repository, commit, committed_at, recipe FROM spaces WHERE id = %s FOR NO KEY UPDATE"
        [(*head, recipe)] = self._connection.execute(select, (self._space,))
        return wire.Head(*head), recipe

    def _version(self, name: str, digest: str) -> bytes:
        return key_of(name.encode(), digest.encode(), self._recipe.encode())

    def _stored(self) -> dict[bytes, tuple[int, str, bool]]:
        rows = self._connection.execute("SELECT version, id, name, live FROM notes WHERE space = %s", (self._space,))
        return {version: (note, name, live) for version, note, name, live in rows}

    def _vectors(self, analysis: Analysis, until: float) -> bytes | None:
        """Embed a note's passages; None if time ran out. Each vector is cached, so the next request gets further."""
        if self._embedder is None:
            return b""
        keys, made = [self._cache_key(key) for key in analysis.keys], dict[bytes, bytes]()
        select = "SELECT key, vector FROM vectors WHERE space = %s AND key = ANY(%b)"
        with transaction(self._connection):
            found = dict(self._connection.execute(select, (self._space, keys), binary=True).fetchall())
        for key, passage in zip(keys, analysis.passages, strict=True):
            if key not in found and not (made and time.monotonic() > until):
                found[key] = made[key] = self._embedder.passage(analysis.meaning(passage)).tobytes()
        if made:  # in order, so that two uploads cannot deadlock
            insert = """INSERT INTO vectors SELECT %s, * FROM unnest(%b::bytea[], %b::bytea[]) ORDER BY 2
                        ON CONFLICT DO NOTHING"""
            with transaction(self._connection):
                self._connection.execute(insert, (self._space, list(made), list(made.values())))
        return b"".join(found[key] for key in keys) if found.keys() >= set(keys) else None

    def _cache_key(self, key: bytes) -> bytes:
        return key_of(key, self._recipe.partition("/")[2].encode())

    def _store(self, name: str, data: bytes, analysis: Analysis, vectors: bytes) -> None:
        bag, execute = analysis.bag, self._connection.execute
        sizes = (len(bag.chunks), bag.chunks[-1] + 1, int(np.frombuffer(bag.postings, POSTING)["text"].sum()))
        tags = [fold(tag).replace("\0", "") for tag in analysis.content.tags]
        row = (self._space, self._version(name, wire.digest(data)), name, revision_of(data), *sizes)
        with transaction(self._connection):
            for (note,) in execute(
                """INSERT INTO notes
                   (space, version, name, revision, passages, chunks, terms, path, tags, source, analysis, vectors)
                   VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING id""",
                (*row, fold(name), tags, data, msgspec.msgpack.encode(analysis), vectors),
            ):
                own = list({*labels.of_note(Entry(spaces.mount_of(self._name), name, "", b"", analysis))})
                execute("INSERT INTO labels SELECT unnest(%s::bigint[]), %s, %s", (own, self._space, note))
                if chunks := _chunk_vectors(bag, vectors):
                    execute(
                        "INSERT INTO chunks SELECT %s, %s, * FROM unnest(%s::text[]::varbit[], %b::bytea[])",
                        (note, self._space, [sketch(each) for each in chunks], [each.tobytes() for each in chunks]),
                    )

    def _index(self, added: list[int], removed: list[int]) -> None:
        unused: set[bytes] = set()

        def bags(notes: list[int], *, leaving: bool) -> Iterator[tuple[int, Bag]]:
            for at in range(0, len(notes), _BATCH):
                select = "SELECT id, analysis FROM notes WHERE id = ANY(%s)"
                for note, stored in self._connection.execute(select, (notes[at : at + _BATCH],), binary=True):
                    own = msgspec.msgpack.decode(stored, type=_Terms)
                    keys = (own.vector_keys[start : start + 16] for start in range(0, len(own.vector_keys), 16))
                    (unused.update if leaving else unused.difference_update)(keys)
                    yield note, own.bag

        postings.update(self._connection, self._space, bags(added, leaving=False), bags(removed, leaving=True))
        forget = "DELETE FROM vectors WHERE space = %s AND key = ANY(%b::bytea[])"
        self._connection.execute(forget, (self._space, [self._cache_key(key) for key in unused]))


def _analysed(name: str, data: bytes) -> Analysis:
    if (
        posixpath.normpath(f"/{name}")[1:] != name
        or name[:1] == "/"
        or "\\" in name
        or not name.lower().endswith(SUFFIXES)
    ):
        raise CuecardError("is not the path of a Markdown file inside a vault, so it is left out.")
    if len(data) > wire.MAX_NOTE_BYTES:
        raise CuecardError(f"is over {wire.MAX_NOTE_BYTES >> 20} MB, so it is left out. Split it.")
    try:
        return analyse(data, name)
    except Exception as error:  # one bad file never stops the rest
        _logger.exception("a note could not be read")
        raise CuecardError(f"could not be read ({type(error).__name__}), so it is left out. Simplify it.") from error


def _chunk_vectors(bag: Bag, vectors: bytes) -> list[Array]:
    if not vectors:
        return []
    alone = Corpus()
    alone.add([bag])
    alone.set_vectors(0, np.frombuffer(vectors, np.int8).reshape(len(bag.chunks), -1))
    return [np.rint(row * 127 / max(np.abs(row).max(), 1e-9)).astype(np.int8) for row in alone.directions(0)[CHUNK]]
