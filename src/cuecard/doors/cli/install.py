"""`cuecard init` and `cuecard uninstall`: show the plan, ask, apply."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from cuecard.doors.cli import console
from cuecard.doors.mcp import wire
from cuecard.errors import CuecardError
from cuecard.hosts import every
from cuecard.hosts.kit import commands
from cuecard.hosts.kit.plan import Form
from cuecard.memory import switch
from cuecard.system import config, guard_marks, places, transport, veto
from cuecard.system.phrases import path_from
from cuecard.system.project import Project
from cuecard.upkeep import setup
from cuecard.upkeep.setup import summary
from cuecard.upkeep.setup.diff import diff

_COLOURS = {"+": "green", "-": "red"}
_LEAVE_IT = "Nothing was changed. Ask the user to run it."
_ANSWERS = ("y", "yes", "n", "no", "d", "diff")

_yes_option = click.option("--yes", "-y", is_flag=True, help="Answer yes to every question.")
_user_option = click.option("--user", is_flag=True, help="For every project, in your own settings.")
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
_diff_option = click.option("--diff", "in_full", is_flag=True, help="Show every line that changes.")


def _tool_sets(_context: click.Context, _option: click.Parameter, named: str | None) -> list[str]:
    try:
        return [] if named is None else wire.tool_sets(named)
    except ValueError as error:
        raise click.UsageError(str(error)) from error


@console.command()
@click.option(
    "--host",
    "hosts",
    type=click.Choice(list(every())),
    multiple=True,
    help="The agent to connect. Can be repeated.  [default: all that are installed]",
)
@_yes_option
@click.option("--shared", is_flag=True, help="Write portable settings for the team to commit.")
@_user_option
@click.option(
    "--tools",
    metavar="A,B",
    callback=_tool_sets,
    help="The sets of MCP tools to register beside core: kb, bank.  [default: as they are]",
)
@_dry_run_option
@_diff_option
def init(
    hosts: tuple[str, ...], yes: bool, shared: bool, user: bool, tools: list[str], dry_run: bool, in_full: bool
) -> None:
    """Set this project up. Makes a folder for notes, and connects your agents."""
    if shared and user:
        raise click.UsageError("--shared is for one project and --user for all. Pass one of them.")
    project = Project.around(Path.cwd())

    @functools.cache  # the plan is made twice, but each question is put once
    def ask(question: str) -> bool:
        return yes or dry_run or not console.can_ask() or click.confirm(question, default=True)

    def run(apply: bool) -> setup.Plan:
        form: Form = "user" if user else "shared" if shared else "private"
        if apply and shared and _drops_private_hooks(run(False)):
            veto.check_unguarded(f"the new hooks may not run until they are approved or on PATH. {_LEAVE_IT}")
        return setup.init(project, hosts, form=form, ask=ask, apply=apply, tools=tools)

    found = summary.found(None if user else project)
    for line in summary.of_found(found):
        console.say(line)
    disclosure = [_recording(project, for_user=user)]
    plan = _carry_out(run, yes=yes, dry_run=dry_run, in_full=in_full, disclosure=disclosure, found=found)
    if plan is None:
        return
    _prepare(project)
    console.say("cuecard is set up. Next:")
    console.say(f"  1. Write a note: any Markdown file in {plan.vault or 'the knowledge/ folder of a project'}")
    console.say('  2. See what a prompt would get: cuecard context "your prompt"')
    console.say("  3. Start a new session of your agent here. If no note arrives, run: cuecard doctor")


@console.command()
@_yes_option
@_user_option
@_dry_run_option
@_diff_option
def uninstall(yes: bool, user: bool, dry_run: bool, in_full: bool) -> None:
    """Undo `init`. Notes are kept."""
    project = Project.around(Path.cwd())

    def run(apply: bool) -> setup.Plan:
        if apply and run(False).changes:
            veto.check_unguarded(f"without hooks they would not hold. {_LEAVE_IT}")
            if user and veto.guards.get()() and guard_marks.is_any_marked():
                raise CuecardError(f"Refused, as an agent runs this and another project has guards. {_LEAVE_IT}")
        return setup.uninstall(project, user=user, apply=apply)

    plan = _carry_out(run, yes=yes, dry_run=dry_run, in_full=in_full)
    if plan and plan.changes:
        console.say("Done. Sessions that are open keep cuecard until they end.")


def _drops_private_hooks(plan: setup.Plan) -> bool:
    launcher = commands.LAUNCHER.name.encode()
    return any(launcher in (each.before or b"") and launcher not in (each.after or b"") for each in plan.changes)


def _prepare(project: Project) -> None:
    """Fetch the model and index a small vault now, so that the first prompt gets a full answer."""
    with console.opened(None) as knowledge:
        console.announce_download()
        if knowledge.notes():
            console.notify(knowledge.search(project.root.name or "notes", limit=0).notices)
    transport.start_daemon()


def _recording(project: Project, *, for_user: bool) -> str:
    """The notice about recording that the user sees before agreeing: what is kept, where, and how to stop it."""
    if for_user:
        scope, folder = "in every project", Path(places.data_dir(), "projects")
        why_off = "" if config.load(None, os.environ).settings.capture else "off in the settings"
    else:
        scope, folder = "in this project", project.data_dir
        why_off = switch.why_off(project, config.load(project.root, os.environ).settings)
    opening = f"Recording is {why_off}. While it is on, cuecard" if why_off else "cuecard"
    return (
        f"{opening} records your agent's sessions {scope}, so that later ones can recall them.\n"
        "  Kept: prompts, answers, command lines, edits, the error lines of failures, and the results of build, test,\n"
        "    lint and package commands, with secrets masked. By default, no other output, and no web or MCP results.\n"
        f"  Where: on this machine, in {folder}\n"
        "  To stop it: `cuecard capture off` in a project, or for all of them `capture = false` in\n"
        f"    {config.user_file()}\n"
        "  To see or erase it: `cuecard recall`, `cuecard forget`"
    )


def _carry_out(
    run: Callable[[bool], setup.Plan],
    *,
    yes: bool,
    dry_run: bool,
    in_full: bool,
    disclosure: Sequence[str] = (),
    found: summary.Found | None = None,
) -> setup.Plan | None:
    """Show the plan, ask if need be, and apply it. Returns the plan only if it was applied."""
    plan = run(False)
    _show(plan, disclosure, in_full=in_full)
    needs_consent = bool(plan.changes) and not yes and not dry_run
    if needs_consent and console.can_ask():
        if not _is_agreed(plan):
            console.say("Nothing was changed.")
            return None
        needs_consent = False
    apply = not dry_run and not needs_consent
    if apply:
        plan = run(True)
    changes = [{"path": c.path, "action": c.action, "diff": "\n".join(diff(c))} for c in plan.changes]
    more = {name: value for name, value in (("vault", plan.vault), ("found", found)) if value is not None}
    console.result({"applied": apply, "changes": changes, "remarks": [*plan.remarks, *disclosure], **more})
    if needs_consent:
        raise CuecardError("Nothing was changed, as there is no way to ask. Pass --yes to make these changes.")
    return plan if apply else None


def _is_agreed(plan: setup.Plan) -> bool:
    question, answers = "Make these changes? [Y/n, or d to see the diff]", click.Choice(_ANSWERS, case_sensitive=False)
    while (answer := click.prompt(question, "y", type=answers, show_default=False, show_choices=False)[0]) == "d":
        _show_diff(plan)
    return bool(answer == "y")


def _show(plan: setup.Plan, disclosure: Sequence[str], *, in_full: bool) -> None:
    if not plan.changes:
        console.say("Nothing to change.")
    elif in_full:
        _show_diff(plan)
    else:
        console.say("\n".join(("Changes (--diff shows every line):", *summary.of_changes(plan), "")))
    for remark in (*plan.remarks, *disclosure):
        console.say(remark)


def _show_diff(plan: setup.Plan) -> None:
    for change in plan.changes:
        console.echo(console.styled(f"{change.action} {path_from(plan.project.root, change.path)}", bold=True))
        for line in diff(change):
            console.echo(console.styled(line, fg=_COLOURS.get(line[0])))
        console.echo()
