"""Term statistics, which PostgreSQL's own ranking lacks: for each term and space, one packed row of its notes.

The idf is summed from the rows that a token may read, so other spaces have no effect on any score.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cuecard.doors.team.database import Connection
from cuecard.index import bm25, corpus
from cuecard.index.corpus import CHUNK, NOTE, Bag
from cuecard.index.embedder import Array

# A term in a note: the note's length, the term's counts in it, and what it gains the note's best chunk.
POSTING = np.dtype(
    [
        ("note", "<i8"),
        ("length", "<u4"),
        ("text", "<u2"),
        ("place", "u1"),
        ("passages", "<u2"),
        ("chunks", "<u2"),
        ("peak", "<f2"),
    ]
)
_USUAL_CHUNK = 80  # terms; `peak` only picks candidates, so it need not follow the true mean
_BATCH = 5000


def of_note(note: int, bag: Bag) -> Iterable[tuple[str, bytes]]:
    """Each of a note's terms, with its packed posting."""
    own = np.frombuffer(bag.postings, corpus.POSTING)
    if not len(own):
        return []
    own = own[np.argsort(own["term"], kind="stable")]
    chunks, text = np.array(bag.chunks)[own["passage"]], own["text"].astype(np.int64)
    firsts = np.flatnonzero(np.diff(own["term"], prepend=-1) | np.diff(chunks, prepend=-1))  # of a term in a chunk
    factors = bm25.length_factor(np.bincount(chunks, text), 1, _USUAL_CHUNK)[chunks[firsts]]
    text, place = np.add.reduceat(text, firsts), np.maximum.reduceat(own["place"], firsts)
    starts = np.flatnonzero(np.diff(own["term"][firsts], prepend=-1))  # of a term, among those
    packed = np.zeros(len(starts), POSTING)
    packed["note"], packed["length"] = note, text.sum()
    packed["text"] = np.minimum(np.add.reduceat(text, starts), 0xFFFF)
    packed["place"] = np.maximum.reduceat(place, starts)
    packed["passages"] = np.minimum(np.bincount(own["term"]), 0xFFFF)
    packed["chunks"] = np.minimum(np.diff(starts, append=len(firsts)), 0xFFFF)
    packed["peak"] = np.maximum.reduceat(corpus.term_gain(CHUNK, text, place, factors), starts)
    data, size = packed.tobytes(), POSTING.itemsize
    return ((term, data[at * size : (at + 1) * size]) for at, term in enumerate(bag.terms.split(" ")))


def update(
    connection: Connection, space: int, added: Iterable[tuple[int, Bag]], removed: Iterable[tuple[int, Bag]]
) -> None:
    """Add and remove notes' postings, rewriting the rows of only those terms that the notes have."""
    new: defaultdict[str, bytearray] = defaultdict(bytearray)
    gone = []
    for note, bag in removed:
        gone.append(note)
        for term in bag.terms.split():
            new.setdefault(term, bytearray())
    for note, bag in added:
        for term, posting in of_note(note, bag):
            new[term] += posting
    terms, dead = sorted(new), np.array([*sorted(gone), np.iinfo(np.int64).max])
    for at in range(0, len(terms), _BATCH):
        batch = terms[at : at + _BATCH]
        take = "DELETE FROM postings WHERE space = %s AND term = ANY(%s) RETURNING term, notes"
        for term, data in connection.execute(take, (space, batch), binary=True):
            old = np.frombuffer(data, POSTING)
            new[term] += old[dead[np.searchsorted(dead, old["note"])] != old["note"]].tobytes()
        with connection.cursor().copy("COPY postings FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["text", "int4", "int4", "bytea"])
            for term in batch:
                if data := new.pop(term):
                    copy.write_row((term, space, int(np.frombuffer(data, POSTING)["passages"].sum()), data))


def holders(postings: Array, level: int) -> int:
    return len(postings) if level == NOTE else int(postings[("passages", "chunks")[level]].sum())


def ranked(weighted: list[tuple[float, Array]], sizes: tuple[int, ...], length: int) -> tuple[Array, Array]:
    """The notes that have any term, with an estimate of each one's keyword score: its BM25, and its best chunk's."""
    notes, positions = np.unique(np.concatenate([own["note"] for _, own in weighted]), return_inverse=True)
    gains: dict[int, list[Array]] = {NOTE: [], CHUNK: []}
    for weight, own in weighted:
        whole = corpus.term_gain(
            NOTE, own["text"], own["place"], bm25.length_factor(own["length"], sizes[NOTE], length)
        )
        for level, gain in ((NOTE, whole), (CHUNK, own["peak"].astype(np.float64))):
            gains[level].append(weight * bm25.idf(holders(own, level), sizes[level]) * gain)
    sums = [np.bincount(positions, np.concatenate(parts), len(notes)) for parts in gains.values()]
    return notes, np.sum([each / (each.max(initial=0) or 1) for each in sums], axis=0)
