"""The ledger's index: for each block of records, its latest time, its totals, and a digest of each name and word.

A synopsis only spares reading its block. Any change to a record deletes it, so it can be missing but never stale,
and keeps nothing that was erased. Hooks write none, and an upgrade need not either.
"""

import sqlite3
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import msgspec

from cuecard import __version__
from cuecard.delivery import totals
from cuecard.index import terms
from cuecard.system import database

BLOCK = 128  # records
IN_BLOCK = f"number >= ?1 * {BLOCK} AND number < (?1 + 1) * {BLOCK}"
SCHEMA = (
    # Another release may cut words otherwise. The checksum keeps a garbled synopsis from hiding a record.
    "CREATE TABLE synopses (block INTEGER PRIMARY KEY, release TEXT, latest TEXT, checksum INTEGER, digests BLOB)",
    *(
        f"""CREATE TRIGGER outdate_on_{change.lower()} AFTER {change} ON records
            BEGIN DELETE FROM synopses WHERE block = {row}.number / {BLOCK}; END"""
        for change, row in (("INSERT", "new"), ("UPDATE", "old"), ("DELETE", "old"))
    ),
)
WITH_TOTALS = ("ALTER TABLE synopses ADD COLUMN totals BLOB",)  # compressed, which gives them a checksum too

_DIGESTS = "I"  # an array of 32 bits each, in rising order
_TOTALS = msgspec.msgpack.Decoder(list[totals.Totals])


def next_block(connection: sqlite3.Connection, first: int, skipped: Collection[int] = ()) -> int | None:
    """The first block from `first` on that has a record, and is not one of the `skipped`."""
    while True:
        while first in skipped:
            first += 1
        select = f"SELECT number / {BLOCK} FROM records WHERE number >= ? * {BLOCK} ORDER BY number LIMIT 1"
        if (row := connection.execute(select, (first,)).fetchone()) is None:
            return None
        if (first := max(first, row[0])) not in skipped:
            return first


def ruled_out(connection: sqlite3.Connection, wanted: Iterable[Iterable[str]], first: int = 0) -> set[int]:
    """The blocks, from `first` on, that hold no group of `wanted` whole.

    A group's items are ids, titles, revisions, or terms of a prompt.
    """
    groups = [{*map(_digest, group)} for group in wanted]
    select = """SELECT block, checksum, digests FROM synopses
        WHERE block >= ? AND release = ? AND typeof(digests) = 'blob'"""
    return {
        block
        for block, checksum, stored in connection.execute(select, (first, __version__))
        if checksum == zlib.crc32(stored) and not _holds_any(array(_DIGESTS, stored), groups)
    }


def totals_of(connection: sqlite3.Connection, block: int) -> list[totals.Totals]:
    """A block's totals, from its records if no synopsis has them."""
    select = "SELECT totals FROM synopses WHERE block = ? AND release = ? AND typeof(totals) = 'blob'"
    for (stored,) in connection.execute(select, (block, __version__)).fetchall():
        with suppress(zlib.error):
            return _TOTALS.decode(zlib.decompress(stored))
    return totals.of(totals.rows(connection, IN_BLOCK, block))


def written(connection: sqlite3.Connection) -> set[int]:
    """The blocks whose synopses are whole."""
    select = "SELECT block FROM synopses WHERE release = ? AND typeof(latest) = 'text' AND typeof(totals) = 'blob'"
    return {block for (block,) in connection.execute(select, (__version__,))}


def latest_times(connection: sqlite3.Connection) -> dict[int, str]:
    """The time of the latest record in each block that has a synopsis."""
    select = "SELECT block, latest FROM synopses WHERE release = ? AND typeof(latest) = 'text'"
    return dict(connection.execute(select, (__version__,)))


def write(connection: sqlite3.Connection, block: int) -> None:
    """Store a block's synopsis, unless the block is still filling or another process writes meanwhile."""
    before = connection.execute("PRAGMA data_version").fetchone()
    if next_block(connection, block + 1) is None:
        return
    try:
        rows = totals.rows(connection, IN_BLOCK, block)
        held = {name for row in rows for each in row.decided for name in (each.id, each.title, each.revision)}
        held.update(terms.terms(" ".join({word for row in rows for word in row.prompt.split()})))
        digests, latest = array(_DIGESTS, sorted(map(_digest, held))).tobytes(), max(row.at for row in rows)
        summed = zlib.compress(msgspec.msgpack.encode(totals.of(rows)), 1)
    except (ValueError, TypeError, AttributeError, msgspec.DecodeError):  # damage is for a reader to deal with
        return
    with database.transaction(connection):
        if connection.execute("PRAGMA data_version").fetchone() == before:
            row = (block, __version__, latest, zlib.crc32(digests), digests, summed)
            connection.execute("REPLACE INTO synopses VALUES (?, ?, ?, ?, ?, ?)", row)


def _holds_any(digests: Sequence[int], groups: list[set[int]]) -> bool:
    for group in groups:
        for digest in group:
            if (at := bisect_left(digests, digest)) == len(digests) or digests[at] != digest:
                break
        else:
            return True
    return False


def _digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
