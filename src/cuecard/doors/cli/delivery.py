"""Commands that show and steer what an agent is told."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from cuecard.doors.cli import console, remote_calls
from cuecard.doors.cli.console import indented, styled
from cuecard.errors import NotFoundError
from cuecard.results import Decision, Explanation, Record
from cuecard.upkeep import tallies

_MOST_WITHHELD = 5
_OUTCOMES = {
    "note": "delivered",
    "excerpt": "excerpt",
    "pointer": "pointed to",
    "observation": "recalled",
    "withheld": "withheld",
}
_REFUSALS = {"block": "blocked by", "pause": "paused by"}  # by event


def _work_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--host", metavar="NAME", default="", help="As for this host, which loads some files itself."),
        click.option("--command", metavar="LINE", default="", help="A shell command that the agent would run."),
        click.option("--edit", "edits", metavar="PATH", multiple=True, help="A file that the agent would edit."),
        click.option("--file", "files", metavar="PATH", multiple=True, help="A file that is read or attached."),
    ):
        command = option(command)
    return command


def _work(vault: str | None, files: tuple[str, ...], edits: tuple[str, ...], command: str) -> dict[str, Any]:
    """Those options as the API takes them, without the ones that were not given."""
    paths = (each if vault else tuple(map(os.path.abspath, each)) for each in (files, edits))
    return {name: value for name, value in zip(("files", "edits", "command"), (*paths, command), strict=True) if value}


@console.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@_work_options
@console.session_option
@console.vault_option
def context(words: tuple[str, ...], session: str | None, vault: str | None, host: str, **options: Any) -> None:
    """Print what a prompt or a tool call would be given.

    A PROMPT of - is read from standard input. With --session the delivery is recorded, and not repeated, and has the
    mandatory notes that the session lacks.
    """
    work = _work(vault, **options)
    if not (words or work):
        raise click.UsageError("Give a PROMPT, or --file, --edit or --command.")
    prompt = sys.stdin.buffer.read().decode(errors="replace") if words == ("-",) else console.typed_text(words)
    answer = remote_calls.context(vault, prompt=prompt, session=session, host=host, mandatory=bool(session), **work)
    console.notify(answer.notices)
    console.result(answer, answer.text)
    if not answer.text:
        console.hint(f"Nothing is delivered. {answer.reason or '`cuecard why NOTE`, asked the same, says why.'}")
    elif sys.stderr.isatty() and not console.as_json():
        for decision in (*answer.notes, *answer.pointers, *answer.observations):
            click.echo(_line(decision), err=True)


@console.command(context_settings=console.TEXT_MAY_LOOK_LIKE_OPTIONS)
@click.argument("note", required=False, shell_complete=console.complete_note)
@click.argument("words", metavar="[QUERY]", nargs=-1)
@_work_options
@console.session_option
@console.vault_option
def why(
    note: str | None, words: tuple[str, ...], session: str | None, vault: str | None, host: str, **options: Any
) -> None:
    """Explain the last prompt, a session, or one note.

    With NOTE and QUERY: why that note is or is not found and delivered. With --file, --edit or --command in place
    of QUERY: why that call brings it or not. With neither, the last prompt is used.
    """
    work = _work(vault, **options)
    if work and note is None:
        raise click.UsageError("Name a NOTE. `cuecard context` shows all that a tool call would be given.")
    if note is not None:
        told = _explained(vault, note, console.typed_text(words), session, work, host)
        console.notify(told.notices)
        console.result(told)
        console.echo(styled(told.id, fg="cyan", bold=True))
        is_call = work and not any(map(str.strip, words))
        if not is_call:
            console.say(indented(f"Search: {f'rank {told.rank}' if told.rank else 'not found'}; {told.search}."))
        console.say(
            indented(f"As a {'tool call' if is_call else 'prompt'}: {_OUTCOMES[told.outcome]}; {told.delivery}.")
        )
        return
    records = [_last_prompt(vault, None)] if session is None else _records(vault, session)
    console.result(records if session else records[0])
    for record in tallies.without_quiet(records):
        _show(record, {each.id: found for each in record.decisions if (found := tallies.verdict(record.event, each))})


@console.command()
@console.session_option
@console.vault_option
def ledger(session: str | None, vault: str | None) -> None:
    """Export what was delivered, as JSON Lines."""
    with console.ledger(vault) as log:
        console.stream(console.screened(vault, log.scan()) if session is None else _records(vault, session))


@console.command()
@console.note_argument
@console.vault_option
def mute(note: str, vault: str | None) -> None:
    """Stop delivering a note unasked, in this project."""
    _set_muted(note, vault, muted=True)


@console.command()
@console.note_argument
@console.vault_option
def unmute(note: str, vault: str | None) -> None:
    """Deliver a muted note again."""
    _set_muted(note, vault, muted=False)


def _set_muted(note: str, vault: str | None, *, muted: bool) -> None:
    with console.opened(vault) as knowledge:
        found = knowledge.mute(note, muted)
    console.result({"id": found.id, "muted": muted})
    console.say(f"{found.id} is muted; `cuecard unmute` undoes that." if muted else f"{found.id} is not muted.")


def _explained(
    vault: str | None, note: str, query: str, session: str | None, work: dict[str, Any], host: str
) -> Explanation:
    if query or work:
        return remote_calls.why(vault, id=note, query=query, session=session, host=host, **work)
    last = _last_prompt(vault, session)
    told = remote_calls.why(vault, id=note, query=last.prompt, host=host)
    # What happened then, which a new try would not repeat: the context was different, or the model absent.
    then = next((decision for decision in last.decisions if decision.id == told.id), None)
    return replace(told, outcome=then.outcome, delivery=then.reason) if then else told


def _records(vault: str | None, session: str) -> list[Record]:
    if (records := remote_calls.records(vault, session)) or not session:
        return records
    with console.ledger(vault) as log:
        recent = log.sessions(5)
    advice = f"The latest are: {', '.join(recent)}." if recent else "None is recorded in this project."
    raise NotFoundError(
        f"Nothing is recorded for session {session}. {advice} A tool call that brings nothing leaves no "
        "record: ask about one with `cuecard why NOTE --edit PATH` or `--command LINE`."
    )


def _last_prompt(vault: str | None, session: str | None) -> Record:
    for record in reversed(remote_calls.records(vault, None) if session is None else _records(vault, session)):
        if record.event == "prompt":
            return record
    raise NotFoundError("No prompt is recorded in this project yet. To try one: cuecard why NOTE QUERY")


def _show(record: Record, verdicts: dict[str, str]) -> None:
    """`verdicts` has what each note's checks found."""
    agent = f", subagent {record.agent}" if record.agent else ""
    console.echo(
        styled(f"{record.at}  {record.event}  session {record.session}{agent}  ~{record.tokens} tokens", dim=True)
    )
    if record.prompt:
        console.echo(styled(indented(" ".join(record.prompt.split())[:300]), bold=True))
    further = [each for each in record.decisions if each.outcome == "withheld" and not verdicts][_MOST_WITHHELD:]
    for decision in record.decisions:
        if decision not in further:
            console.echo(_line(decision, verdicts.get(decision.id) or _REFUSALS.get(record.event)))
    if further:
        console.echo(f"  {len(further)} more withheld; --json lists them.")
    if record.event == "prompt" and not record.tokens:
        console.echo("  Nothing was delivered.")
    for remark in filter(None, ("" if record.decisions else record.reason, *record.notices)):
        console.say(indented(remark))
    console.echo()


def _line(decision: Decision, label: str | None = None) -> str:
    cost = f" (~{decision.tokens} tokens)" if decision.tokens else ""
    outcome = label or _OUTCOMES[decision.outcome]
    line = indented(f"{outcome:10} {decision.id}{cost}: {decision.reason}", hanging=11)
    return styled(line, fg="yellow" if label == "broken" else None if decision.outcome == "withheld" else "green")
