"""`cuecard guard test`: try a command or a path against the guards, without running anything."""

import os
import shlex
import sys
from pathlib import Path

import click

from cuecard.delivery import guard_notes
from cuecard.doors import projects
from cuecard.doors.cli import console
from cuecard.edits.protection import without_unreadable
from cuecard.events import ToolCall
from cuecard.workspace import WITHOUT_MODEL

_MAY_HIDE_A_GUARD = ("skipped", "unread", "yaml", "cue", "conflict")


@console.group()
def guard() -> None:
    """Try the guards that notes set."""


@guard.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("words", metavar="[COMMAND]", nargs=-1)
@click.option("--read", "reads", metavar="PATH", multiple=True, help="Try reading this file.")
@click.option("--write", "writes", metavar="PATH", multiple=True, help="Try writing this file.")
@console.vault_option
def test(words: tuple[str, ...], reads: tuple[str, ...], writes: tuple[str, ...], vault: str | None) -> None:
    """Say whether a shell command, a read or a write would be blocked or paused. Nothing is run. Exits 1 if so."""
    if not (words or reads or writes):
        raise click.UsageError('Give a command, as in: cuecard guard test "git push --force". Or --read, or --write.')
    command = words[0] if len(words) == 1 else shlex.join(words)
    variables = projects.path_variables(command, os.environ)
    action = ToolCall(os.getcwd(), command, reads=reads, writes=writes, variables=variables).action()
    with console.workspace(vault) as workspace, workspace.current(WITHOUT_MODEL) as view:
        notes = guard_notes.guarded_notes(view.index) + guard_notes.kept(view.project.root)
        root = Path.cwd() if vault else view.project.root
        block = guard_notes.by_index(view.index, notes, action, root, None)
        pauses = guard_notes.pauses_for(notes, action, root, None)
        console.notify(each for each in without_unreadable(view.index.problems()) if each.kind in _MAY_HIDE_A_GUARD)
    for project in [] if vault else projects.around(projects.reached_by(action, Path.cwd()), but_for=root):
        if not block:
            notes += (others := guard_notes.notes_in_files(project, os.environ))
            block = guard_notes.block_for(others, action, project.root, None)
            pauses += guard_notes.pauses_for(others, action, project.root, None)
    if block := block or next(iter(pauses), None):
        told = {"id": block.note.id, "violation": block.violation, "reason": block.reason, "paused": block.is_pause}
        console.result({"blocked": True, **told})
        agents = f" Only for: {', '.join(block.note.cues.agents)}." if block.note.cues.agents else ""
        retry = " It is refused once in a context that lacks the note; the retry runs." if block.is_pause else ""
        console.say(f"{block.verb.capitalize()} by {block.note.id}: {block.violation}.{retry}{agents}")
    else:
        console.result(
            {"blocked": False}, f"Allowed. {sum(len(note.cues.guards) for note in notes)} guards were tried."
        )
    sys.exit(1 if block else 0)
