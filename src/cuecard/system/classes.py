"""Dataclasses that are quick to define, for the packages that every command loads.

The standard decorator compiles six functions for each frozen class, which took two fifths of the start-up. This one
compiles only `__init__`. `frozen` gives a hash, and leaves it to mypy to refuse an assignment, so what the API returns
uses the standard one.
"""

import dataclasses
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(*, frozen: bool = False, slots: bool = False, eq: bool = True) -> Callable[[_Class], _Class]:
    def define(plain: _Class) -> _Class:
        plain.__doc__ = plain.__doc__ or plain.__name__  # or one is made from its signature
        made: Any = dataclasses.dataclass(repr=False, eq=False, slots=slots)(plain)
        if "__repr__" not in vars(made):
            made.__repr__ = _repr
        if eq:
            names = [each.name for each in dataclasses.fields(made) if each.compare]
            key: Callable[[Any], object] = attrgetter(*names) if names else type
            made.__eq__ = lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented
            made.__hash__ = (lambda self: hash(key(self))) if frozen else None
        return made  # type: ignore[no-any-return]

    return define


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in dataclasses.fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
