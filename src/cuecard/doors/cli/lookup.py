"""Commands that find and show notes, and that make and show their links."""

import sys
from dataclasses import asdict
from typing import Any

import click

from cuecard.doors.cli import authors, console, remote_calls
from cuecard.doors.cli.console import indented, styled
from cuecard.results import Hit, Note


@click.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@console.filter_options
@click.option("--regex", is_flag=True, help="QUERY is a regular expression.")
@click.option("--limit", type=click.IntRange(min=0), default=10, show_default=True, help="The most hits to show.")
@console.vault_option
@console.json_option
def search(words: tuple[str, ...], vault: str | None, as_json: bool, limit: int, regex: bool, **filters: Any) -> None:
    """Find notes by text, tags or regular expression."""
    if not words and not any(filters.values()):
        raise click.UsageError("Give a query, or --tags.")
    hits = remote_calls.search(vault, query=console.typed_text(words), limit=limit, regex=regex, **filters)
    console.notify(hits.notices)
    if as_json:
        return console.print_json(list(hits))
    if not hits:
        return console.notify(["No note fits."])
    if not sys.stdout.isatty():
        return console.table((hit.id, f"{hit.score:.2f}", _titled(hit), hit.snippet, hit.reason) for hit in hits)
    for hit in hits:
        place = " > ".join(filter(None, (hit.title, hit.section)))
        click.echo(f"{styled(hit.id, fg='cyan', bold=True)}  {styled(place, bold=True)}")
        if hit.warnings:
            click.echo(styled(indented("; ".join(hit.warnings)), fg="yellow"))
        if hit.snippet:
            console.say(indented(hit.snippet))
        click.echo(styled(indented(f"{hit.score:.2f} · {hit.scope} · {hit.reason}"), dim=True) + "\n")
    return None


@click.command()
@console.note_argument
@console.vault_option
@console.json_option
def show(note: str, vault: str | None, as_json: bool) -> None:
    """Print a note, named by id, path, title or alias."""
    with console.opened(vault) as knowledge:
        found = knowledge.note(note)
        console.notify(problem for problem in knowledge.problems() if problem.path == found.path)
    console.notify(f"{found.id}: {warning}" for warning in found.warnings)
    if as_json:
        return console.print_json(found)
    if sys.stdout.isatty():
        click.echo(f"{styled(found.id, fg='cyan', bold=True)}  {styled(found.title, bold=True)}")
        for line in (
            found.description,
            " ".join(f"#{tag}" for tag in found.tags),
            f"{found.scope} · {found.path}",
        ):
            if line:
                click.echo(styled(line, dim=True))
        click.echo()
    return console.say(found.body.rstrip("\n"))


@click.command("list")
@console.filter_options
@console.vault_option
@console.json_option
def list_notes(vault: str | None, as_json: bool, **filters: Any) -> None:
    """List notes, newest first."""
    with console.opened(vault) as knowledge:
        notes = knowledge.notes(**filters)
        console.notify((*knowledge.search(tags=filters["tags"], limit=0).notices, *knowledge.problems()))
    if as_json:
        console.print_json([{key: value for key, value in asdict(note).items() if key != "body"} for note in notes])
    elif notes:
        console.table((note.id, _titled(note), " ".join(f"#{tag}" for tag in note.tags)) for note in notes)
    elif filters["scope"] == "team":
        console.notify(["Team notes are not listed. Find them with `cuecard search QUERY --scope team`."])
    else:
        console.notify(
            ["No note fits." if any(filters.values()) else "No notes yet. `cuecard init` sets a project up."]
        )


@click.command()
@console.vault_option
@console.json_option
def tags(vault: str | None, as_json: bool) -> None:
    """List tags, the most used first."""
    with console.opened(vault) as knowledge:
        counts = knowledge.tags()
    if as_json:
        console.print_json([{"tag": tag, "count": count} for tag, count in counts.items()])
    else:
        console.table((tag, str(count)) for tag, count in counts.items())


def _titled(note: Note | Hit) -> str:
    return note.title + "".join(f" [{warning}]" for warning in note.warnings)


@click.command()
@console.note_argument
@click.argument("other", shell_complete=console.complete_note)
@console.vault_option
@console.json_option
def link(note: str, other: str, vault: str | None, as_json: bool) -> None:
    """Add two notes to each other's `related`."""
    with console.opened(vault) as knowledge:
        authors.report("Linked", knowledge.link(note, other), as_json)


@click.command()
@console.note_argument
@click.argument("other", shell_complete=console.complete_note)
@console.vault_option
@console.json_option
def unlink(note: str, other: str, vault: str | None, as_json: bool) -> None:
    """Take two notes out of each other's `related`."""
    with console.opened(vault) as knowledge:
        authors.report("Unlinked", knowledge.unlink(note, other), as_json)


@click.command()
@console.note_argument
@click.option("--depth", type=int, default=1, show_default=True, help="How many links away, up to 3.")
@click.option("--format", "form", type=click.Choice(["text", "json", "mermaid"]), default="text", show_default=True)
@console.vault_option
@console.json_option
def graph(note: str, depth: int, form: str, vault: str | None, as_json: bool) -> None:
    """Show the notes around one, in both directions."""
    from cuecard.index.graph import as_mermaid, as_text

    with console.opened(vault) as knowledge:
        found = knowledge.graph(note, depth)
    if as_json or form == "json":
        console.print_json(found)
    else:
        console.say(as_mermaid(found) if form == "mermaid" else as_text(found))
