"""Tell whether a text that was merged by hand has taken in someone else's changes."""

import re
from collections import Counter

from cuecard.writing import keys, provenance
from cuecard.writing.source import Source


def includes(merged: Source, base: Source, theirs: Source) -> bool:
    """Whether each line that they added is there, perhaps with more words, and none that they removed."""
    mine, old, new = _lines(merged), _lines(base), _lines(theirs)
    if any(mine[line] > new[line] for line in old - new):
        return False
    reworded = [_words(line) for line in mine - old]
    return all(any(_words(line) <= words for words in reworded) for line in (new - old) & (new - mine))


def _lines(source: Source) -> Counter[str]:
    """Without blank lines, and the record of the last change, which a save writes anew."""
    text = source.text
    if place := keys.find(source, provenance.KEY):
        text = text[: place.start] + text[place.end :]
    return Counter(filter(None, map(str.strip, text.split("\n"))))


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line)) or {line}
