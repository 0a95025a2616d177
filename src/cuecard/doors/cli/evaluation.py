"""`cuecard eval`: test whether the facts that your questions need reach the agent, and what it then answers."""

import sys
from pathlib import Path
from statistics import mean

import click

from cuecard.doors.cli import console, corrections
from cuecard.doors.cli.split import show
from cuecard.errors import CuecardError, NotFoundError
from cuecard.events import Audience
from cuecard.hosts import agents
from cuecard.knowledge import Knowledge
from cuecard.system import veto
from cuecard.system.phrases import shortened
from cuecard.system.project import Project
from cuecard.upkeep import startup
from cuecard.upkeep.evaluation import copies, experiment, offline, questions, replay
from cuecard.upkeep.evaluation.headless import Headless
from cuecard.upkeep.evaluation.questions import Question
from cuecard.upkeep.split import report


@console.command("eval")
@click.argument("file", metavar="[QUESTIONS]", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--host",
    type=click.Choice(list(agents())),
    help="Ask this real host, in an as-is, a metadata-only and a split copy of the project. It costs money.",
)
@click.option("--runs", "-n", type=click.IntRange(1, 100), metavar="N", help="Ask each question N times.  [default: 3]")
@click.option(
    "--commits",
    type=click.IntRange(1, 500),
    metavar="N",
    help=f"Without QUESTIONS, replay the last N commits.  [default: {replay.COMMITS}]",
)
@console.model_option
@console.yes_option
@console.vault_option
def evaluate(
    file: Path | None,
    host: str | None,
    runs: int | None,
    commits: int | None,
    model: str | None,
    yes: bool,
    vault: str | None,
) -> None:
    """Test your notes with your last commits, or your own questions.

    Without QUESTIONS, each commit is replayed as a task, to show what it would carry and which rules never arrive.
    The questions that `cuecard correct` has kept are asked too, and it exits 1 if one has regressed.

    QUESTIONS is JSON Lines, YAML or CSV. Without --host no model is called. A question looks like this:

    \b
    {"prompt": "How do I run the tests?", "expect": ["make check"], "kind": "buried"}
    """
    if host and vault:
        raise click.UsageError("--host copies a whole project, so it cannot be used with --vault.")
    if (runs or model) and not host:
        raise click.UsageError("--runs and --model are for a real host. Name one with --host.")
    if (commits and file) or (file is None and (host or vault)):
        raise click.UsageError("--host and --vault need QUESTIONS, and --commits is for a replay without them.")
    project = Project.around(Path.cwd())
    if file is None:
        _replay(project, commits or replay.COMMITS)
        return
    veto.check(reads=[file.absolute()])
    asked = questions.read(file)
    if own := [question for question in asked if question.project in ("", project.root.name)]:
        if len(own) < len(asked):
            console.notify([f"{len(asked) - len(own)} of the questions name another project, and are left out."])
        asked = own
    if host:
        veto.check_unguarded("the host would answer in copies of the project, without them. Ask the user to run it.")
        _with_host(asked, project, Headless(host, model), runs or 3, yes=yes)
    else:
        _offline(asked, project, vault)


def _replay(project: Project, count: int) -> None:
    host, loaded = offline.host_for([], project.root)
    with console.workspace(None, offline=True) as workspace:
        vaults = {mount.root for mount in workspace.view.index.mounts if not mount.is_added}
        answers = corrections.ask_again(workspace)
        status = int(not all(each.holds for each in answers))
        if not (played := replay.tasks_of(project, vaults, count)) and answers:
            console.result({"host": host, "always_on_tokens": loaded.tokens, "replay": None, "corrections": answers})
            corrections.show_regressions(answers)
            sys.exit(status)
        if not played:
            raise NotFoundError(f"{project.root}: has no commit of a few files to replay. Give QUESTIONS instead.")
        console.announce_download()
        console.notify(Knowledge(workspace).index())
        with workspace.current(workspace.timeouts) as view:
            result = replay.run(view, played, "\n".join(file.sent for file in loaded.files), Audience(host))
    carried = loaded.tokens + round(mean(task.delivered_tokens for task in result.tasks))
    tokens = {"always_on_tokens": loaded.tokens, "task_tokens": carried}
    console.result({"host": host, **tokens, "replay": result, "corrections": answers})
    rows = [(shortened(task.subject, 60), str(task.rules), f"{task.delivered_tokens:,}") for task in result.tasks]
    console.figures([("commit", "rules", "tokens delivered"), *rows])
    console.echo(f"\nA task would carry {carried:,} tokens, with the {loaded.tokens:,} that {host} loads at start-up.")
    show(list(report.of_missing_rules(result)))
    if answers:
        console.echo()
        corrections.show_regressions(answers)
    sys.exit(status)


def _offline(asked: list[Question], project: Project, vault: str | None) -> None:
    host, loaded = (None, None) if vault else offline.host_for(asked, project.root)
    with console.workspace(vault, offline=True) as workspace:  # the same on every machine, logged in or not
        knowledge = Knowledge(workspace)
        console.announce_download()
        console.notify(knowledge.index())
        results = offline.evaluate(asked, knowledge, "\n".join(file.sent for file in loaded.files) if loaded else "")
    kinds, always_on = offline.summaries(results), loaded.tokens if loaded else 0
    console.result({"host": host, "always_on_tokens": always_on, "kinds": kinds, "questions": results})
    for result in results:
        for fact in (fact for fact in result.facts if fact.outcome not in ("always-on", "delivered")):
            where = f"in {', '.join(fact.notes[:3])}" if fact.notes else "no note or start-up file has these words"
            console.echo(f"{console.styled(fact.outcome, fg='yellow')}: {console.clean(shortened(result.prompt, 100))}")
            console.say(f'  "{shortened(fact.text, 100)}" ({where})')
    rows = [
        (
            each.kind,
            str(each.questions),
            *(_share(n, each.with_facts) for n in (each.delivered, each.reachable)),
            f"{each.tokens:,}",
        )
        for each in kinds
    ]
    console.echo()
    console.figures([("kind", "questions", "delivered", "or pointed to", "tokens a prompt"), *rows])
    if host:
        console.echo(f"\nDelivered includes the {always_on:,} tokens that {host} loads at start-up.")


def _with_host(asked: list[Question], project: Project, host: Headless, times: int, *, yes: bool) -> None:
    total = len(asked) * times * len(copies.NAMES)
    cost = (
        f"This runs {host.host} {total:,} times on your account, each for one model call or more: "
        f"{len(asked)} x {times} in each of three temporary copies of the project, which it is told to trust."
    )
    if not console.agreed(cost, yes=yes):
        return
    done: list[experiment.Run] = []
    with copies.made(project, host.host) as places:
        loaded = {
            name: startup.loaded_by(host.host, place.folder, nested=False).tokens for name, place in places.items()
        }
        try:
            with click.progressbar(length=total, label="Asking", show_pos=True, file=sys.stderr) as bar:
                for run in experiment.runs(host, places, asked, times):
                    done.append(run)
                    bar.update(1)
        except KeyboardInterrupt:  # what has been paid for is still shown
            pass
        hooked = copies.hooks_ran(places["split"])
    errors = [run.error for run in done if run.error]
    if len(errors) == len(done):
        raise CuecardError(errors[0] if errors else "Stopped before the first answer.")
    console.notify(dict.fromkeys(errors))
    if missing := total - len(done) + len(errors):
        console.notify([f"{missing} of the {total} runs gave no answer, and are not counted."])
    if not hooked:
        console.notify([f"{host.host} ran no cuecard hook in the split copy, so it had only the stub's link to go by."])
    kinds = list(experiment.summaries(done))
    console.result({"host": host.host, "startup_tokens": loaded, "hooks_ran": hooked, "kinds": kinds, "runs": done})
    _tabulate(kinds, loaded)
    sys.exit(1 if missing else 0)


def _tabulate(kinds: list[experiment.Summary], loaded: dict[str, int]) -> None:
    rows = [("kind, copy", "right", "tokens a question", "cost a question")]
    for each in kinds:
        tokens, cost = (
            "-" if each.tokens is None else f"{each.tokens:,}",
            "-" if each.cost is None else f"${each.cost:.4f}",
        )
        rows.append((f"{each.kind}, {each.copy}", _share(each.right, each.graded), tokens, cost))
    console.figures(rows)
    console.echo(
        f"\nEstimated tokens of files at start-up: {', '.join(f'{name} {n:,}' for name, n in loaded.items())}."
    )
    console.echo("The split copy also pays for cuecard's map, tools and notes, which tokens a question includes.")
    console.echo("A reply is right if it holds the expected words. --json has every reply, for you to read the others.")


def _share(count: int, total: int) -> str:
    return f"{count / total:.0%} ({count}/{total})" if total else "-"
