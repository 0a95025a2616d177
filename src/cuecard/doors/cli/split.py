"""`cuecard split`: show the plan, ask, apply."""

from pathlib import Path

import click
import msgspec

from cuecard.doors.cli import console
from cuecard.doors.mcp.size import tool_tokens
from cuecard.errors import CuecardError
from cuecard.hosts import agents
from cuecard.system import veto
from cuecard.system.files import write_atomically
from cuecard.system.phrases import counted, path_from
from cuecard.system.project import Project
from cuecard.upkeep.split import Request, Split, Undoing, forecast, plan, propose, report
from cuecard.upkeep.startup.share import is_connected

_FILE = click.Path(dir_okay=False, path_type=Path)
_STYLES: dict[str, dict[str, object]] = {"heading": {"bold": True}, "name": {"fg": "cyan"}, "warning": {"fg": "yellow"}}


@console.command("split")
@click.option(
    "--yes", "-y", is_flag=True, help="Apply without asking, even if little is saved. What other files depend on stays."
)
@click.option("--save", type=_FILE, metavar="FILE", help="Write the plan as JSON to edit, and change nothing else.")
@click.option("--plan", "saved", type=_FILE, metavar="FILE", help="Use a saved plan.")
@click.option("--undo", is_flag=True, help="Take the last split back.")
@click.option("--metadata-only", is_flag=True, help="Add frontmatter, and move nothing.")
@click.option("--user", is_flag=True, help="Also your global files, into the user scope.")
@click.option("--local", is_flag=True, help="Also CLAUDE.local.md, into the local scope.")
@click.option("--memory", is_flag=True, help="Also the host's own memory files, into the local scope.")
def split(yes: bool, save: Path | None, saved: Path | None, undo: bool, **wanted: bool) -> None:
    """Put CLAUDE.md, AGENTS.md and GEMINI.md on a diet.

    Moves what is situational into small notes, word for word, and proves that no line is lost.
    Shows the plan first, with a replay of the last commits, and changes nothing until told.
    """
    if (undo and (save or saved)) or ((undo or saved) and any(wanted.values())) or (save and (yes or saved)):
        raise click.UsageError("--undo and --plan take only --yes, and --save applies nothing. Pass one at a time.")
    project = Project.around(Path.cwd())
    asks = not (yes or save) and console.can_ask()
    if undo:
        return _undo(project, yes=yes, asks=asks)
    if saved:
        veto.check(reads=[saved.absolute()])
    console.announce_download()
    request = Request(**wanted, may_move=lambda part, dependents: asks and _may_move(part, dependents))
    change = Split(project, plan.load(saved) if saved else propose(project, request))
    expected = forecast.of(project, change)
    if not console.as_json():  # the report imports the MCP library, which takes a second
        show(report.of_plan(change, expected, tool_tokens()))
    if save:
        _save(change.plan, save)
    elif asks and not change.is_empty and (yes := click.confirm("Apply this plan?", default=False)):
        change = _with_offers(project, change)
    elif asks and change.is_empty and change.plan.checks:
        yes = not (change := _with_offers(project, change)).is_empty
    if applied := yes and not change.is_empty:
        change.apply()
    if console.as_json():
        facts = {"applied": applied, "tag": change.tag, "copies": change.copies, "warnings": change.warnings}
        facts["missed"] = list(map(str, change.missed))
        return click.echo(
            msgspec.json.encode(facts | {"plan": change.plan, "outcomes": change.outcomes, "forecast": expected})
        )
    if applied:
        show(report.of_result(change))
        if change.moves_text:
            _offer_init(project, asks=asks)
    elif save and change.is_empty and not change.plan.checks:
        console.say(f"Saved the plan, which moves nothing, to {save}.")
    elif save:
        console.say(f"Saved the plan. Edit it, then run: cuecard split --plan {save}")
    elif not change.is_empty:
        editing = "" if saved else ", or --save plan.json to edit it first"
        console.say(f"Nothing was changed. Pass --yes to apply this plan{editing}.")
    return None


def _save(wanted: plan.Plan, path: Path) -> None:
    if path.exists() and not plan.is_one(path.read_bytes()):
        raise CuecardError(f"{path}: exists and is not a plan, so it is left as it is. Choose another name.")
    veto.check(writes=[path.absolute()])
    write_atomically(path, plan.dump(wanted))


def _may_move(part: str, dependents: list[plan.Dependent]) -> bool:
    places = ", ".join(each.place for each in dependents)
    question = f'"{dependents[0].part}" in {dependents[0].on} is named by {places}. May it move all the same?'
    return click.confirm(console.clean(question), default=False)


def _with_offers(project: Project, change: Split) -> Split:
    """Ask about each guard and check that the plan offers."""
    offered = [guard for file in change.plan.files for guard in file.guards if not guard.accept]
    for guard in offered:
        guard.accept = click.confirm(console.clean(f"Block {report.blocked_by(guard)} with a guard?"), default=False)
    checks = [each for each in change.plan.checks if not each.accept]
    for each in checks:
        keys = ", ".join(f"{key}: {value}" for key, value in each.check.items())
        each.accept = click.confirm(console.clean(f"Add the check {{{keys}}}?"), default=False)
    is_accepted = any(each.accept for each in offered) or any(each.accept for each in checks)
    return Split(project, change.plan) if is_accepted else change


def _offer_init(project: Project, *, asks: bool) -> None:
    if any(is_connected(host, project) for host in agents()):
        return
    console.say("No hook is installed, so your agent has to find the notes through the index.")
    if asks and click.confirm("Run `cuecard init` now, to have them delivered?", default=True):
        from cuecard.doors.cli.install import init

        click.get_current_context().invoke(init)
    else:
        console.say("To have them delivered with each prompt, run: cuecard init")


def _undo(project: Project, *, yes: bool, asks: bool) -> None:
    undoing = Undoing(project)
    for path in undoing.restored:
        console.say(f"restore {path_from(project.root, path)}")
    for paths, fate in (
        (undoing.merged, "keep the edits to {}, at their place in the restored file"),
        (undoing.kept, "leave {}, since not all that was changed in it has a place in an instruction file"),
        (undoing.missing, "bring back the text of {}, which was removed or renamed"),
    ):
        for path in paths:
            console.say(fate.format(path_from(project.root, path)))
    if undoing.removed:
        console.say(f"remove the {counted(len(undoing.removed), 'file')} that the split made")
    if applied := yes or (asks and click.confirm("Undo the last split?", default=False)):
        console.notify(f"{path} was being edited at that moment and was left as it is." for path in undoing.apply())
    outcome = {"applied": applied, "restored": undoing.restored, "removed": undoing.removed}
    outcome |= {"merged": undoing.merged, "kept": undoing.kept, "missing": undoing.missing}
    done = f"Undone. The edited files are also in {undoing.copies}." if undoing.merged else "Undone."
    console.result(outcome, done if applied else "Nothing was changed. Pass --yes to undo.")


def show(lines: list[report.Line]) -> None:
    for line in lines:
        text = console.indented(line.text, line.depth * 2 - 2) if line.depth else line.text
        console.echo(console.styled("  " * (line.depth - 1) + text, **_STYLES.get(line.style, {})))
