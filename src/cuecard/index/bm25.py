"""The three parts of BM25. A term scores `idf * saturated(count / length_factor)` in a text that holds it."""

import numpy as np

from cuecard.index.embedder import Array

_K1 = 1.2


def idf(holders: Array | int, texts: int) -> Array:
    """The rarity of a term that is in `holders` of `texts` texts."""
    rarity: Array = np.log1p((texts - holders + 0.5) / (holders + 0.5))
    return rarity


def length_factor(lengths: Array, texts: int, total_length: float, b: float = 0.75) -> Array:
    """The divisor for term counts: 1 for a text of average length, and more for a longer one."""
    factors: Array = 1 - b + b * lengths / max(total_length / max(texts, 1), 1.0)
    return factors


def saturated(frequency: Array) -> Array:
    """Dampen a term's frequency, so that each repeat adds less than the one before."""
    gain: Array = frequency * (_K1 + 1) / (frequency + _K1)
    return gain
