"""Commands that find and show notes, and that make and show their links."""

import sys
from dataclasses import fields
from typing import Any

import click

from cuecard.doors.cli import authors, console, remote_calls
from cuecard.doors.cli.console import indented, styled
from cuecard.edits.source import Source
from cuecard.notes import properties
from cuecard.results import Hit, Note

_LISTED = [each.name for each in fields(Note) if each.name != "body"]


@console.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@console.filter_options
@click.option("--regex", is_flag=True, help="QUERY is a regular expression.")
@click.option("--limit", type=click.IntRange(min=0), default=10, show_default=True, help="The most hits to show.")
@console.vault_option
def search(words: tuple[str, ...], vault: str | None, limit: int, regex: bool, **filters: Any) -> None:
    """Find notes by text, tags or regular expression."""
    if not words and not any(filters.values()):
        raise click.UsageError("Give a query, or --tags.")
    hits = remote_calls.search(vault, query=console.typed_text(words), limit=limit, regex=regex, **filters)
    console.notify(hits.notices)
    console.result(list(hits))
    if not hits:
        console.hint("No note fits.")
    if not sys.stdout.isatty():
        console.table((hit.id, f"{hit.score:.2f}", _titled(hit), hit.snippet, hit.reason) for hit in hits)
        return
    for hit in hits:
        place = " > ".join(filter(None, (hit.title, hit.section)))
        console.echo(f"{styled(hit.id, fg='cyan', bold=True)}  {styled(place, bold=True)}")
        if hit.warnings:
            console.echo(styled(indented("; ".join(hit.warnings)), fg="yellow"))
        if hit.snippet:
            console.say(indented(hit.snippet))
        console.echo(styled(indented(f"{hit.score:.2f} · {hit.scope} · {hit.reason}"), dim=True) + "\n")


@console.command()
@console.note_argument
@console.vault_option
def show(note: str, vault: str | None) -> None:
    """Print a note, named by id, path, title or alias."""
    with console.opened(vault) as knowledge:
        found = knowledge.note(note)
        console.notify(problem for problem in knowledge.problems() if problem.path == found.path)
    console.notify(f"{found.id}: {warning}" for warning in found.warnings)
    console.result(found)
    if sys.stdout.isatty():
        console.echo(f"{styled(found.id, fg='cyan', bold=True)}  {styled(found.title, bold=True)}")
        for line in (
            found.description,
            " ".join(f"#{tag}" for tag in found.tags),
            f"{found.scope} · {found.path}",
        ):
            if line:
                console.echo(styled(line, dim=True))
        console.echo()
    if not found.body.strip() and found.path.is_file():  # its facts may all be properties
        console.say(properties.as_text(Source(found.path, found.path.read_bytes()).front.fields))
    else:
        console.say(found.body.rstrip("\n"))


@console.command("list")
@console.filter_options
@console.vault_option
def list_notes(vault: str | None, **filters: Any) -> None:
    """List notes, newest first."""
    with console.opened(vault) as knowledge:
        notes = knowledge.notes(**filters)
        console.notify((*knowledge.search(tags=filters["tags"], limit=0).notices, *knowledge.problems()))
    console.result([{key: getattr(note, key) for key in _LISTED} for note in notes])
    if_empty = "No note fits." if any(filters.values()) else "No notes yet. `cuecard init` sets a project up."
    if filters["scope"] == "team":
        if_empty = "Team notes are not listed. Find them with `cuecard search QUERY --scope team`."
    console.table(((note.id, _titled(note), " ".join(f"#{tag}" for tag in note.tags)) for note in notes), if_empty)


@console.command()
@console.vault_option
def tags(vault: str | None) -> None:
    """List tags, the most used first."""
    with console.opened(vault) as knowledge:
        counts = knowledge.tags()
    console.result([{"tag": tag, "count": count} for tag, count in counts.items()])
    console.table((tag, str(count)) for tag, count in counts.items())


def _titled(note: Note | Hit) -> str:
    return note.title + "".join(f" [{warning}]" for warning in note.warnings)


@console.command()
@console.note_argument
@click.argument("other", shell_complete=console.complete_note)
@console.vault_option
def link(note: str, other: str, vault: str | None) -> None:
    """Add two notes to each other's `related`."""
    with console.opened(vault) as knowledge:
        authors.report("Linked", knowledge.link(note, other))


@console.command()
@console.note_argument
@click.argument("other", shell_complete=console.complete_note)
@console.vault_option
def unlink(note: str, other: str, vault: str | None) -> None:
    """Take two notes out of each other's `related`."""
    with console.opened(vault) as knowledge:
        authors.report("Unlinked", knowledge.unlink(note, other))


@console.command()
@console.note_argument
@click.option("--depth", type=int, default=1, show_default=True, help="How many links away, up to 3.")
@click.option("--format", "form", type=click.Choice(["text", "json", "mermaid"]), default="text", show_default=True)
@console.vault_option
def graph(note: str, depth: int, form: str, vault: str | None) -> None:
    """Show the notes around one, in both directions."""
    from cuecard.index.graph import FORMATS

    with console.opened(vault) as knowledge:
        found = knowledge.graph(note, depth)
    console.result(found, FORMATS[form](found))
