"""What every command shares: its common options, opening the notes, asking, and printing.

A command gives both its `result` and its text. With `--json` only the result is printed, and otherwise only the text.
"""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cuecard import results
from cuecard.errors import CuecardError
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.system.project import SCOPES, Project

yes_option = click.option("--yes", "-y", is_flag=True, help="Run the host without asking.")
model_option = click.option("--model", metavar="NAME", help="The model that the host should use.  [default: its own]")


if TYPE_CHECKING:
    from cuecard.delivery.ledger_log import Log
    from cuecard.edits.protection import Protection
    from cuecard.knowledge import Knowledge
    from cuecard.workspace import Workspace

_Command = TypeVar("_Command", bound=Callable[..., Any])
# A cloned note must not be able to drive the terminal, or to have a name read backwards.
_CONTROLS = regex(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")

TEXT_MAY_LOOK_LIKE_OPTIONS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def _remembered(context: click.Context, option: click.Parameter, value: object) -> object:
    """Keep an option's value for the rest of the command line, since it may also stand before the command's name."""
    context.meta[option.opts[0]] = value = value or context.meta.get(option.opts[0], value)
    return value


vault_option = click.option(
    "--vault",
    metavar="DIR",
    callback=_remembered,
    type=click.Path(),
    help="Use this folder of Markdown, not the project.",
)
session_option = click.option("--session", metavar="ID", help="The agent session, as the ledger names it.")


json_option = click.option(
    "--json", is_flag=True, callback=_remembered, expose_value=False, help="Print one JSON value."
)


class _JsonCommand(click.Command):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        json_option(self)

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.meta.get("--vault") and "vault" not in ctx.params:  # it stood before the command's name
            ctx.fail(f"{ctx.info_name} does not work on a lone folder. Leave out --vault, and run it in the project.")
        return super().invoke(ctx)


class _JsonGroup(click.Group):
    command_class = _JsonCommand
    group_class = type


# As click's own, but each command takes `--json`.
command = partial(click.command, cls=_JsonCommand)
group: Callable[..., Callable[[Callable[..., None]], click.Group]] = partial(click.group, cls=_JsonGroup)


def filter_options(command: _Command) -> _Command:
    for option in (
        click.option("--scope", type=click.Choice(SCOPES), help="Only this scope."),
        click.option("--type", help="Only this type."),
        click.option("--category", help="Only this category."),
        click.option("--folder", help="Only below this folder of the vault."),
        click.option(
            "--tags",
            "--tag",
            metavar="A,B",
            multiple=True,
            shell_complete=complete_tag,
            help="Only notes with one of these.",
        ),
    ):
        command = option(command)
    return command


def typed_text(words: tuple[str, ...]) -> str:
    """Join the arguments into one text. Alone, `--no-verify` is text; beside other words it is a mistyped option."""
    if len(words) > 1 and "--" not in sys.argv:
        for word in words:
            if re.fullmatch(r"--\w\S*", word):
                raise click.UsageError(f"No such option: {word}. If it is part of the text, put all of that in quotes.")
    return " ".join(words)


def as_json() -> bool:
    return bool(click.get_current_context().meta.get("--json"))


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def can_ask() -> bool:
    return at_terminal() and not as_json()


def is_attended() -> bool:
    """Whether a person may be there. An agent's shell, a script and CI have no terminal."""
    return at_terminal() or sys.stderr.isatty()


def opened(vault: str | None) -> "Knowledge":
    """Open the notes. In an agent's shell they are under the user's guards."""
    from cuecard import hosts
    from cuecard.knowledge import Knowledge
    from cuecard.system import logs

    logs.keep()
    knowledge = Knowledge.open(vault=vault)
    if not hosts.is_agents_shell(os.environ, is_attended()):
        return knowledge
    from cuecard.doors.mcp.guarded import GuardedKnowledge

    return GuardedKnowledge(knowledge)


def protection() -> "Protection | None":
    """The guards that the running command is under: none, unless an agent runs it."""
    from cuecard import hosts
    from cuecard.edits.protection import Protection
    from cuecard.workspace import WITHOUT_MODEL

    if not hosts.is_agents_shell(os.environ, is_attended()):
        return None
    context = click.get_current_context()
    own = context.find_root().with_resource(workspace(context.params.get("vault")))
    with own.current(WITHOUT_MODEL) as view:
        return Protection.of(own, view.index)


def screened(vault: str | None, records: Iterable[results.Record]) -> Iterable[results.Record]:
    """The ledger's records. An agent gets no title of a note that it may not read."""
    from cuecard import hosts

    if not hosts.is_agents_shell(os.environ, is_attended()):
        return records
    from cuecard.doors.mcp import guarded

    return guarded.screened(click.get_current_context().with_resource(workspace(vault)), records)


def workspace(vault: str | None, *, offline: bool = False) -> "closing[Workspace]":
    """Open the workspace, for a command that needs more than the public API."""
    from cuecard.system import logs
    from cuecard.workspace import Workspace

    logs.keep()
    return closing(
        Workspace(Path(vault or ".").expanduser(), os.environ, lone_vault=vault is not None, offline=offline)
    )


@contextmanager
def ledger(vault: str | None) -> Iterator["Log"]:
    """Open the ledger's records alone, which takes a third of the imports that a workspace does."""
    from cuecard.delivery.ledger_file import FILE_NAME, LedgerFile
    from cuecard.delivery.ledger_log import Log
    from cuecard.system import logs

    logs.keep()
    folder = Path(vault or ".").expanduser()
    if vault is not None and not folder.is_dir():
        raise CuecardError(f"{folder}: is not a folder. Give a folder that holds Markdown files.")
    project = Project.around(folder) if vault is None else Project(folder.resolve(), None)
    with closing(LedgerFile(project.data_dir / FILE_NAME, project.make_data_dir)) as file:
        yield Log(file)


def announce_download() -> None:
    """Say on a terminal that the model is being fetched, to explain the wait on first use."""
    from cuecard.index import model
    from cuecard.system import config

    if sys.stderr.isatty():
        name = config.load(None, os.environ).settings.model
        if model.needs_download(name):
            notify([f"Fetching the embedding model {name}, once."])


def complete_note(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return _completions(context, typed, lambda knowledge: sorted(note.id for note in knowledge.notes()))


note_argument = click.argument("note", shell_complete=complete_note)


def complete_tag(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    before = typed[: typed.rfind(",") + 1]
    return _completions(context, typed, lambda knowledge: [before + tag for tag in knowledge.tags()])


def _completions(context: click.Context, typed: str, choices: Callable[["Knowledge"], list[str]]) -> list[str]:
    try:
        with opened(context.params.get("vault")) as knowledge:
            return [clean(choice) for choice in choices(knowledge) if choice.startswith(typed)]
    except CuecardError:
        return []


def clean(text: str) -> str:
    return _CONTROLS.sub("\ufffd", printable(text))


def styled(text: str, **style: Any) -> str:
    return clean(text) if os.environ.get("NO_COLOR") else click.style(clean(text), **style)


def indented(text: str, hanging: int = 0) -> str:
    """Indent text, wrapped for a terminal and on one line in a pipe."""
    if not sys.stdout.isatty():
        return f"  {text}"
    width = min(shutil.get_terminal_size().columns, 110)
    return textwrap.fill(
        text, width, initial_indent="  ", subsequent_indent=" " * (2 + hanging), break_on_hyphens=False
    )


def _print(line: str | bytes, *, err: bool = False) -> None:
    """Print a line. If a reader such as `head` has left, the command still does its work and gives its exit status."""
    try:
        click.echo(line, err=err)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
        if at_terminal():  # nobody would see a question, so none may wait for its answer
            os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())


def result(value: object, text: str = "") -> None:
    """Print the value with `--json`, and otherwise the text, if there is one."""
    if as_json():
        _print(results.to_json(value, indent=2 if sys.stdout.isatty() else None))
    elif text:
        say(text)


def stream(values: Iterable[object]) -> None:
    """Print JSON Lines, or with `--json` one list, without holding the values."""
    import msgspec  # much quicker than `to_json`

    is_list, count = as_json(), 0
    for count, value in enumerate(values, 1):
        line = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
        click.echo(f"{'[' if count == 1 else ','}{line}" if is_list else line, color=True)  # no codes to look for
    if is_list:
        click.echo("]" if count else "[]")


def echo(line: str | bytes = "") -> None:
    """Print a line that is styled or otherwise known to be safe, unless JSON is wanted."""
    if not as_json():
        _print(line)


def say(text: str) -> None:
    echo(clean(text))


def hint(text: str) -> None:
    """Tell a person on standard error what JSON need not say, such as why there is nothing to show."""
    notify([] if as_json() else [text])


def table(rows: Iterable[tuple[str, ...]], if_empty: str = "") -> None:
    """Print rows, aligned on a terminal and separated by tabs in a pipe."""
    cells = [[" ".join(clean(cell).split("\t")).replace("\n", " ") for cell in row] for row in rows]
    if if_empty and not cells:
        hint(if_empty)
    width = min(max((len(row[0]) for row in cells), default=0), 48)
    for first, *rest in cells:
        if sys.stdout.isatty():
            echo(f"{styled(first.ljust(width), fg='cyan')}  {'  '.join(filter(None, rest))}")
        else:
            echo("\t".join((first, *rest)))


def figures(rows: Sequence[Sequence[str]]) -> None:
    """Print a table of figures. The first row is the header, and the first column names each row."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, (name, *cells) in enumerate(rows):
        line = "  ".join((name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])))
        echo(styled(line, bold=number == 0))


def notify(notices: Iterable[object]) -> None:
    for notice in notices:
        _print(styled(str(notice), fg="yellow"), err=True)


def agreed(what: str, *, yes: bool) -> bool:
    """Say what it will cost, and ask. All on standard error, so that JSON stays whole."""
    notify([what])
    if not yes and not at_terminal():
        raise CuecardError("Nothing was run, as there is no way to ask. Pass --yes to go ahead.")
    return yes or click.confirm("Go ahead?", default=False, err=True)
