"""Commands for memories and observations."""

import os
from datetime import datetime
from pathlib import Path

import click

from cuecard.doors.cli import authors, console, remote_calls
from cuecard.memory import switch
from cuecard.results import Forgotten, Observation, Recollection
from cuecard.system import config
from cuecard.system.phrases import shortened
from cuecard.system.project import Project


@console.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--scope", type=click.Choice(["local", "user"]), default="local", help="user: for every project.")
def remember(words: tuple[str, ...], scope: str) -> None:
    """Keep a fact as a private note.

    A TEXT of - is read from standard input.
    """
    text = authors.text(authors.not_an_option(None, None, console.typed_text(words)) or "")
    with console.opened(None) as knowledge:
        change = knowledge.remember(text, scope=scope, **authors.author())
    authors.report("Remembered", change)


@console.command()
@click.argument("memory", metavar="ID", shell_complete=console.complete_note)
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--yes", "-y", is_flag=True, help="At a terminal, do not ask.")
def forget(memory: str, dry_run: bool, yes: bool) -> None:
    """Erase a memory or an observation for good, with its source and its copies.

    `cuecard recall` shows their ids.
    """

    def is_agreed(going: Forgotten) -> bool:
        if not (going or dry_run):
            return True
        console.notify(going.notices)
        console.result(going)
        _list(f"Would erase {memory}", going)
        return not dry_run and click.confirm("Erase them all for good?", default=False)

    is_previewed = dry_run or (not yes and console.can_ask())
    if (done := remote_calls.forget(memory, is_agreed if is_previewed else None)) is None:
        return
    change, others = done
    console.notify(change.notices)
    console.result(change)
    _list(f"Erased {change.id} ({change.scope})", others)


def _list(heading: str, others: list[Observation]) -> None:
    console.say(f"{heading}, and with it:" if others else f"{heading}.")
    for each in others:
        console.say(f"  {each.id}  {each.source}: {shortened(each.text, 100)}")


@console.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--limit", type=click.IntRange(min=0), default=10, show_default=True, help="The most to show.")
@console.session_option
def recall(words: tuple[str, ...], limit: int, session: str | None) -> None:
    """Find memories and what happened in past sessions.

    QUERY may name a time, as in "what failed last Tuesday". Without one, the latest observations are listed.
    """
    found: list[Recollection] | list[Observation]
    if words and session:
        raise click.UsageError("Give a QUERY or --session, not both.")
    if words:
        found = remote_calls.recall(console.typed_text(words), limit)
    else:
        with console.opened(None) as knowledge:
            found = knowledge.observations(session=session, limit=limit)
    console.result(found)
    for each in found:
        facts = (each.source, f"{datetime.fromisoformat(each.at).astimezone():%a %Y-%m-%d %H:%M}")
        facts_line = " · ".join(filter(None, (*facts, each.reason if isinstance(each, Recollection) else each.host)))
        console.echo(f"{console.styled(each.id, fg='cyan', bold=True)}  {console.styled(facts_line, dim=True)}")
        console.echo("\n".join(console.clean(console.indented(line)) for line in each.text.split("\n")) + "\n")
    if not found:
        console.hint("Nothing fits." if words or session else "Nothing has been captured yet.")


@console.command()
@click.argument("action", type=click.Choice(["status", "pause", "off", "on"]), default="status")
@click.option("--minutes", type=click.IntRange(1, 1_000_000), default=60, show_default=True, help="For a pause.")
def capture(action: str, minutes: int) -> None:
    """Stop or resume the recording of sessions.

    `pause` holds for every project, and `off` for this one; `on` ends both. What was recorded is still recalled.
    """
    project = Project.around(Path.cwd())
    match action:
        case "pause":
            switch.pause(minutes)
        case "off":
            switch.turn_off(project)
        case "on":
            switch.turn_on(project)
    why_off = switch.why_off(project, config.load(project.root, os.environ).settings)
    console.result({"on": not why_off, "reason": why_off}, f"Capture is {why_off or 'on'}.")
