"""What a tool is made of. Schemas give names and types only, because a model pays for every byte on every turn."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import msgspec

from cuecard import hosts
from cuecard.doors.mcp.readable import Readable
from cuecard.doors.mcp.revisions import Revisions
from cuecard.edits.protection import BlockedError
from cuecard.errors import CuecardError, DuplicateError, NotFoundError, OutdatedError
from cuecard.knowledge import Knowledge
from cuecard.notes.note import as_list
from cuecard.system.project import SCOPES, WRITABLE

if TYPE_CHECKING:
    from mcp import types

Listed = list[str | int | float] | str
Entries = list[dict[str, Any] | str | None] | dict[str, Any] | str  # guards or checks

_TEXT = {"type": "string"}
_OBJECT = {"type": "object"}
_CUES = "cues"
_LIST = {"type": "array", "items": _TEXT}
_TYPES: dict[object, dict[str, Any]] = {
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    Listed: _LIST,
    Listed | None: _LIST,
    Entries: {"type": "array", "items": _OBJECT},
}
_ADDED_BY_GEMINI = "wait_for_previous"


@dataclass(slots=True)
class Caller:
    session: str  # stands for the connection wherever no hook supplies the host's own
    revisions: Revisions
    author: dict[str, Any] = field(default_factory=dict)  # as a keyword argument; empty if the client gave no name
    told: set[str] = field(default_factory=set)  # a search's notices are given once

    @property
    def host(self) -> str:
        """The host whose name is in the client's. Empty if there is none."""
        client = self.author.get("author", "").lower()
        return next((name for name in hosts.agents() if name in client), "")


class Arguments(msgspec.Struct, kw_only=True):
    spellings: ClassVar[Mapping[str, str]] = {}  # other names that are taken for an argument
    cues: ClassVar[tuple[str, ...]] = ()  # arguments that the schema, to save room, shows as one object of this name
    session: str = ""  # added by a hook, and so not in any schema

    @classmethod
    def as_meant(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Puts right a slip that can mean only one thing."""
        return given

    @classmethod
    def meant_empty(cls, given: Set[str], empty: Set[str]) -> Set[str]:
        """Which of the `empty` arguments mean something beside those `given`. The rest count as not given."""
        return set()

    @property
    def writes(self) -> bool:
        return False

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        raise NotImplementedError


class Reading(Arguments):
    """A tool that the team server can run too."""

    def run(self, knowledge: Readable, caller: Caller) -> str:
        raise NotImplementedError


class Writing(Arguments):
    @property
    def writes(self) -> bool:
        return True


class PartlyDoneError(CuecardError):
    """A call of several steps failed after the first."""


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[Arguments]
    effect: Literal["reads", "adds", "alters"]
    description: str
    is_rare: bool = False  # so Claude Code may leave its schema out until the model asks for it

    @cached_property
    def _fields(self) -> list[msgspec.structs.FieldInfo]:
        return [each for each in msgspec.structs.fields(self.arguments) if each.name != "session"]

    @property
    def definition(self) -> "types.Tool":
        from mcp import types

        properties = {each.name: _TYPES.get(each.type, _TEXT) for each in self._fields}
        if cues := self.arguments.cues:
            properties = {name: kind for name, kind in properties.items() if name not in cues} | {_CUES: _OBJECT}
        if self.effect == "reads":  # prompts written for opencode-knowledge pass a string, and some hosts validate
            properties |= {name: {"anyOf": [_LIST, _TEXT]} for name, kind in properties.items() if kind is _LIST}
        if "scope" in properties:
            properties["scope"] = _TEXT | {"enum": list(SCOPES if self.effect == "reads" else WRITABLE)}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [each.name for each in self._fields if each.required]:
            schema["required"] = required
        loading: dict[str, Any] = {} if self.is_rare else {"_meta": {"anthropic/alwaysLoad": True}}
        return types.Tool(
            name=self.name,
            description=self.description,
            input_schema=schema,
            annotations=types.ToolAnnotations(
                read_only_hint=self.effect == "reads", destructive_hint=self.effect == "alters"
            ),
            **loading,
        )

    def _spread(self, arguments: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        """The arguments, with those in `cues` beside the others."""
        for key, value in arguments.items():
            if key != _CUES or not self.arguments.cues:
                yield key, value
            elif value:
                inner = msgspec.json.decode(value) if isinstance(value, str) and value.startswith("{") else value
                if not isinstance(inner, dict):
                    raise msgspec.ValidationError('`cues` is an object, as in {"paths": ["src/**"]}')
                yield from inner.items()

    def parse(self, arguments: Mapping[str, Any]) -> Arguments:
        """Validate a call's arguments. Unused ones, which some clients send as null or empty, count as not given."""
        kinds = {each.name: each.type for each in self._fields}
        given: dict[str, Any] = {}
        empty: dict[str, Any] = {}
        try:
            for key, value in self._spread(arguments):
                name = self.arguments.spellings.get(key, key)
                if _is_empty(value, kinds.get(name)):
                    empty[name] = value
                elif name not in (*kinds, "session", _ADDED_BY_GEMINI):
                    raise msgspec.ValidationError(f"There is no argument `{key[:80]}`")
                elif given.setdefault(name, value) != value:
                    raise msgspec.ValidationError(f"`{name}` is given twice, once as `{key}`")
            # Null, zero and false are never a text or a list that was meant to be empty.
            empty = {name: value for name, value in empty.items() if name in kinds and isinstance(value, str | list)}
            meant = {each.name for each in self._fields if each.required}
            meant |= self.arguments.meant_empty(given.keys() & kinds.keys(), empty.keys())
            given = {name: value for name, value in empty.items() if name in meant} | given
            return msgspec.convert(self.arguments.as_meant(given), self.arguments, strict=False)
        except msgspec.DecodeError as error:
            advice = f"Nothing was done. Call {self.name} again; it takes: {', '.join(kinds)}."
            raise CuecardError(f"{error}. {advice}") from error


@dataclass(frozen=True, slots=True)
class ToolSet:
    """A set of tools with its instructions. `search`, `load` and `edit` name those that an error points to."""

    tools: tuple[Tool, ...]
    instructions: str
    layout: str
    search: str
    load: str
    edit: str

    def explained(self, error: CuecardError, tool: Tool) -> str:
        """The error, with the tool to call next."""
        match error:
            case BlockedError():
                advice = ""
            case DuplicateError():
                advice = f'To add to it, call {self.edit} with id "{error.existing}".'
            case OutdatedError():
                advice = f"Call {self.load}, then {tool.name}."
            case PartlyDoneError() if isinstance(error.__cause__, BlockedError):
                advice = ""
            case PartlyDoneError():
                advice = f"Call {tool.name} again for only what was not done."
            case NotFoundError() if tool.name == self.edit:
                advice = f"Call {self.search} for ids or {self.load} for the text, then {tool.name} again."
            case NotFoundError():
                advice = f"Call {self.search} for ids, or {tool.name} again with that corrected."
            case _:
                advice = "" if f"{tool.name} again" in str(error) else f"Then call {tool.name} again."
        return f"{error} {advice}".rstrip()


def _is_empty(value: object, kind: object) -> bool:
    if kind in (Listed, Listed | None) and isinstance(value, str | list):
        return not as_list(str(item) for item in ([value] if isinstance(value, str) else value) if item is not None)
    return not value or (kind is int and value == "0")


def texts(listed: Listed) -> list[str]:
    return [listed] if isinstance(listed, str) else [str(item) for item in listed]


def note_names(knowledge: Knowledge, listed: Listed) -> list[str]:
    """Split a list argument into note names. A comma separates two names, unless some note's name has it."""
    names = []
    for name in texts(listed):
        parts = as_list(name)
        try:
            names += [knowledge.note(name).id] if len(parts) > 1 else parts
        except NotFoundError:
            names += parts
    return names
