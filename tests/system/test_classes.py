"""The quick dataclasses behave as the standard ones do."""

import dataclasses
from contextlib import suppress
from itertools import product

import pytest

from cuecard.system import classes


def behaviour(decorator):
    @decorator
    class Pair:
        name: str
        size: int = 0
        secret: str = dataclasses.field(default="", compare=False, repr=False)

    @decorator
    class Triple(Pair):
        more: tuple = ()

    @decorator
    class Empty:
        pass

    made = [Pair("a"), Pair("a", secret="s"), dataclasses.replace(Pair("a"), size=1), Triple("a"), Empty(), Empty()]
    distinct = None
    with suppress(TypeError):
        distinct = len({*made})
    return [*map(repr, made)], [a == b for a, b in product(made, [*made, ("a", 0)])], distinct


@pytest.mark.parametrize(("frozen", "slots", "eq"), list(product((True, False), repeat=3)))
def test_equality_hashes_and_text_are_the_standard_ones(frozen, slots, eq):
    options = {"frozen": frozen, "slots": slots, "eq": eq}
    assert behaviour(classes.dataclass(**options)) == behaviour(dataclasses.dataclass(**options))
