"""The public surface as one fact a line. Run this file to record additions in surface.txt.

It is what docs/reference.md shows, and the team server's protocol, which clients of other releases speak.
A line that goes or changes breaks somebody's program, so it is dropped only with --break.
"""

import dataclasses
import inspect
import json
import re
import sys
from pathlib import Path
from unittest import mock

import click
import msgspec

import cuecard
from cuecard.doors.cli.main import cuecard as commands
from cuecard.doors.mcp import bank, core, kb, prompts, resources
from cuecard.doors.team import app
from cuecard.index.team import wire
from cuecard.knowledge import FOR_DOORS
from cuecard.system.config import Settings

RECORD = Path(__file__).with_name("surface.txt")


def command_line(command=commands, path="cuecard"):
    required = [
        each.name if isinstance(each, click.Argument) else each.opts[0] for each in command.params if each.required
    ]
    yield f"cli {path}: requires {required}"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
        kind = "flag" if getattr(each, "is_flag", False) else each.type.name
        count = " many" if each.multiple or each.nargs < 0 else f" x{each.nargs}" * (each.nargs > 1)
        default = f" = {each.default}" if each.default and isinstance(each.default, int | float | str) else ""
        for name in names:
            yield f"cli {path} {name}: {kind}{count}{default}"
            yield from (f"cli {path} {name}: takes {choice}" for choice in getattr(each.type, "choices", ()))
        if each.envvar:
            yield f"cli {path}: reads {each.envvar}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_line(command.get_command(context, name), f"{path} {name}")


def schema(prefix, described):
    yield f"{prefix}: requires {sorted(described.get('required', ()))}"
    for name, field in described.get("properties", {}).items():
        field = {key: value for key, value in field.items() if key != "description"}
        yield from (f"{prefix} {name}: takes {choice}" for choice in field.pop("enum", ()))
        yield f"{prefix} {name}: {json.dumps(field, sort_keys=True)}"


def mcp():
    for name, module in {"core": core, "kb": kb, "bank": bank}.items():
        for tool in module.TOOLS.tools:
            yield from schema(f"mcp {name} {tool.name}", tool.definition.input_schema)
    yield from (f"mcp resource {each.uri}" for each in resources.FIXED)
    yield from (f"mcp resource {each.uri_template}" for each in resources.TEMPLATES)
    yield from (f"mcp prompt {each.name}" for each in prompts.LISTED)


def signature(prefix, function):
    found = inspect.signature(function)
    parameters = [each for each in found.parameters.values() if each.name != "self"]
    yield f"{prefix}: requires {[each.name for each in parameters if each.default is each.empty]}"
    yield f"{prefix}: gives {type_name(found.return_annotation)}"
    for position, each in enumerate(parameters, 1):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else f"position {position}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"{prefix} {each.name}: {place}, {type_name(each.annotation)}{default}".replace(
            cuecard.__version__, "VERSION"
        )


def type_name(annotation):
    """Without modules, which are free to move."""
    return re.sub(r"(?:\w+\.)+(?=\w)", "", inspect.formatannotation(annotation))


def python():
    for name in cuecard.__all__:
        kind = getattr(cuecard, name)
        yield from (f"python {name}: is a {base.__name__}" for base in kind.__mro__[1:-1])
        fields = {each.name: each.type for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
        yield from (f"python {name}.{field}: {type_name(annotation)}" for field, annotation in fields.items())
        for member, value in vars(kind).items():
            if not member.startswith("_") and member not in (*fields, *FOR_DOORS):
                if isinstance(value, classmethod) or inspect.isfunction(value):
                    yield from signature(f"python {name}.{member}()", getattr(kind, member))
                else:
                    yield f"python {name}.{member}"


def team_server():
    with mock.patch.object(app, "Starlette", wraps=app.Starlette) as made:
        app.create(mock.Mock())
    for route in made.call_args.kwargs["routes"]:
        yield from (f"http {method} {route.path}" for method in getattr(route, "methods", None) or ["ANY"])
    bodies = [each for each in vars(wire).values() if isinstance(each, type) and issubclass(each, msgspec.Struct)]
    for name, described in msgspec.json.schema_components(bodies)[1].items():
        yield from schema(f"http body {name}", described)


def settings():
    return (f"setting {each.name}: {type_name(each.type)} = {each.default!r}" for each in dataclasses.fields(Settings))


def current():
    return {*command_line(), *mcp(), *python(), *team_server(), *settings()}


def recorded():
    return set(RECORD.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    now = current()
    if (broken := recorded() - now) and "--break" not in sys.argv:
        sys.exit("\n".join(["Nothing was recorded, as these are gone or changed:", *sorted(broken)]))
    RECORD.write_bytes("".join(f"{line}\n" for line in sorted(now)).encode())
