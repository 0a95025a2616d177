"""The command group, and the one place where errors become a line of text and an exit status."""

import difflib
import io
import os
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import click

from cuecard import __version__
from cuecard.doors.cli import console
from cuecard.errors import CuecardError, DuplicateError, NotFoundError, OutdatedError
from cuecard.system import veto

# By the heading that `--help` gives them. Each module is imported only when one of its commands runs.
_SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "Set up": {"install": ("init", "uninstall"), "doctor": ("doctor",), "allow": ("allow",)},
    "Find and read": {"lookup": ("search", "show", "list", "tags"), "service": ("ui",)},
    "Write": {
        "edits": ("new", "edit", "mv", "rm", "restore", "handoff"),
        "lookup": ("link", "unlink", "graph"),
    },
    "Memory": {"memory": ("remember", "recall", "forget", "capture"), "transfer": ("import", "export")},
    "What the agent is told": {
        "delivery": ("context", "why", "ledger", "mute", "unmute"),
        "corrections": ("correct",),
        "guard": ("guard",),
        "stats": ("stats",),
    },
    "Keep it lean and true": {
        "budget": ("budget",),
        "split": ("split",),
        "check": ("check",),
        "evaluation": ("eval",),
        "audit": ("audit", "verify"),
    },
    "Share": {"vault": ("vault",), "team": ("team",)},
    "Upkeep": {"service": ("index", "path", "model", "daemon")},
    "For hosts and shells": {"callers": ("hook", "mcp", "completion")},
}
_MODULES = {name: module for section in _SECTIONS.values() for module, names in section.items() for name in names}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            return _command(cmd_name)
        if not ctx.resilient_parsing and (near := difflib.get_close_matches(cmd_name, _MODULES, 1)):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULES))
        for heading, section in _SECTIONS.items():
            names = [name for names in section.values() for name in names]
            room = formatter.width - width - 4
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), _command(name).get_short_help_str(room)) for name in names])

    def invoke(self, ctx: click.Context) -> object:
        before, folder = veto.guards.set(cache(console.protection)), veto.folder.set(Path())
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # a reader such as `head` has seen enough, which is no failure
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return None
        finally:
            veto.guards.reset(before)
            veto.folder.reset(folder)


def _command(name: str) -> click.Command:
    members = vars(import_module(f"cuecard.doors.cli.{_MODULES[name]}")).values()
    return next(each for each in members if isinstance(each, click.Command) and each.name == name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="cuecard")
@console.vault_option
@console.json_option
def cuecard(vault: str | None) -> None:
    """Keep what your coding agent should know as Markdown, and hand it the right note at the right moment."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cuecard(prog_name="cuecard")
    except CuecardError as error:
        click.echo(console.clean(f"cuecard: {error}"), err=True)
        sys.exit(1 if isinstance(error, NotFoundError | DuplicateError | OutdatedError) else 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        advice = "Check the path, its permissions and the free space."
        click.echo(console.clean(f"cuecard: {place}{error.strerror or error}. {advice}"), err=True)
        sys.exit(2)
