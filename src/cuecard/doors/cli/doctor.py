"""`cuecard doctor`: check each link between a note and the model, and name each fix."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from cuecard.delivery import corrections
from cuecard.delivery.local import options
from cuecard.doors.cli import console
from cuecard.doors.daemon import control
from cuecard.edits.protection import without_unreadable
from cuecard.errors import CuecardError
from cuecard.index import embedder, model
from cuecard.index.team import diagnosis
from cuecard.memory import switch
from cuecard.notes.shared import locations
from cuecard.system import config, logs, places, transport, veto
from cuecard.system.phrases import counted
from cuecard.system.project import Project, private
from cuecard.upkeep import setup
from cuecard.upkeep.setup import Finding, orphans
from cuecard.workspace import WITHOUT_MODEL, View

_DAY = 86_400
_SHOWN = 5


@console.command()
@click.option("--attach", metavar="NAME", help="First give this project the orphaned private data of that name.")
@console.vault_option
def doctor(attach: str | None, vault: str | None) -> None:
    """Check the set-up, and say how to fix each fault. Exits 1 if there is one."""
    logs.keep()
    if attach:
        project = Project.around(Path.cwd())
        veto.check_change(unmounted=[project.data_dir.resolve() / "notes"])
        private.attach(project.root, project.git_dir, attach)
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "settings": lambda: _project(vault),
        "private folders": _folders,
        "orphaned private data": orphans.findings,
        "model": _model,
        "daemon": _daemon,
        "team server": lambda: (Finding(ok, "team server", *words) for ok, *words in diagnosis.findings()),
    }
    findings: list[Finding] = []
    for subject, check in checks.items():
        try:
            findings.extend(check())
        except CuecardError as error:
            if all(finding.detail != str(error) for finding in findings):
                findings.append(Finding(False, subject, str(error), ""))
        except OSError as error:
            findings.append(Finding(False, subject, str(error), "Check the path and its permissions."))
    failures = logs.recent(_DAY)
    healthy = all(finding.ok for finding in findings)
    console.result({"ok": healthy, "findings": findings, "log": places.log_file(), "logged": failures[-_SHOWN:]})
    for finding in findings:
        mark = console.styled("ok  ", fg="green") if finding.ok else console.styled("FAIL", fg="red", bold=True)
        console.echo(f"{mark} {console.styled(finding.subject, bold=True)}: {console.clean(finding.detail)}")
        if finding.fix:
            console.say(f"     {finding.fix}")
    if failures:
        console.say(f"\nLogged in the last day ({len(failures)} in all, in {places.log_file()}):")
        console.say("\n".join(f"  {line[:300]}" for line in failures[-_SHOWN:]))
    sys.exit(0 if healthy else 1)


def _project(vault: str | None) -> Iterator[Finding]:
    if places.switched_on("CUECARD_OFF"):
        yield Finding(False, "delivery", "CUECARD_OFF is set, so nothing is delivered.", "Unset it.")
    with console.workspace(vault) as workspace, workspace.current(WITHOUT_MODEL) as view:
        yield from (Finding(False, "settings", warning, "") for warning in view.warnings)
        for mount in view.index.mounts:
            count = sum(entry.mount == mount and not entry.content.is_template for entry in view.index)
            if mount.is_reference:
                yield Finding(True, "reference pages", f"{count:,} in {mount.root}", "")
            elif (count and not mount.read_only) or mount.scope == "project":
                advice = "" if count else "Write a note there: any Markdown file."
                yield Finding(True, f"{mount.scope} notes", f"{count:,} in {mount.root}", advice)
        others = [mount.root for mount in view.index.mounts if mount.read_only]  # whose faults the user cannot mend
        for problem in without_unreadable(view.index.problems()):
            yield Finding(any(map(problem.path.is_relative_to, others)), "note", str(problem), "")
        if not vault:
            yield from _skills(view)
            yield from _shared_vaults(view)
            yield from setup.inspect(workspace.project)
        if muted := sorted(view.ledger.muted()):
            yield Finding(True, "muted", ", ".join(muted), "")
        try:
            if count := len(corrections.read(view.ledger.path.parent)):
                yield Finding(True, "corrections", f"{count:,}; `cuecard correct list` shows them", "")
        except CuecardError as error:
            yield Finding(False, "corrections", f"their cues and mutes are off. {error}", "")
        if not vault:
            view.past.store.check()
            why_off = switch.why_off(view.project, view.settings)
            yield Finding(True, "capture", f"{why_off or 'on'}; {counted(view.past.store.count(), 'observation')}", "")
            if view.project.data_dir != view.project.clone_dir:
                yield Finding(True, "private data", f"is that of an earlier checkout, in {view.project.data_dir}")
            for path in sorted(view.project.data_dir.glob("*.damaged-*[0-9]")):
                detail = f"{path} was set aside, and may hold records that could not be saved."
                yield Finding(False, "damaged store", detail, "Delete it, or move it away to recover more from it.")
        if view.ledger.fault:
            yield Finding(False, "ledger", view.ledger.fault, "")
        if not vault:
            options.load(workspace.project.root)  # raises for a wrong one


def _skills(view: View) -> Iterator[Finding]:
    """Count the skills, and name each bad one. That is no failure, as it is often somebody else's."""
    if skills := view.skills.read(view.prepare, [Path.cwd()]):
        users = sum(copies[0].entry.scope == "user" for copies in skills)
        yield Finding(True, "skills", f"{len(skills) - users:,} of the project's, and {users:,} of your own", "")
    yield from (Finding(True, "skill", str(problem), "") for problem in view.skills.problems())


def _shared_vaults(view: View) -> Iterator[Finding]:
    """Report each shared vault's state. One that is not read at all is among the settings' warnings."""
    for shared in config.load(view.project.root, os.environ).shared:
        state, subject = locations.status(view.project, shared), f"shared vault {shared.name}"
        if state.mounts:
            count = sum(entry.mount in state.mounts for entry in view.index)
            copied = f" at {state.copy.commit[:7]}, synced {state.copy.synced[:10]}" if shared.url else ""
            yield Finding(True, subject, f"{count:,} from {state.source}{copied}", "")
        if state.copy.failure:  # being offline is no fault while there is a copy
            detail = f"the last sync failed: {state.copy.failure}"
            yield Finding(bool(state.mounts), subject, detail, "Run `cuecard vault sync` again.")


def _folders() -> Iterator[Finding]:
    for folder in (places.data_dir(), places.cache_dir()):
        try:
            places.make_private(folder)
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(b"?")
        except OSError as error:
            fix = "Free some space, correct its permissions, or set CUECARD_HOME to another folder."
            yield Finding(False, "private folder", f"{folder} cannot be written ({error.strerror}).", fix)


def _model() -> Iterator[Finding]:
    name = config.load(None, os.environ).settings.model
    if name == config.NO_MODEL:
        yield Finding(True, "model", "turned off, so prompts get only exact matches and pointers.", "")
    elif files := model.locate(name):
        embedder.load(files)
        yield Finding(True, "model", name, "")
    else:
        yield Finding(
            False,
            "model",
            f"{name} is not downloaded, so search is by keyword only.",
            "Run `cuecard model pull`.",
        )


def _daemon() -> Iterator[Finding]:
    if not places.switched_on("CUECARD_DAEMON", default=True):
        yield Finding(True, "daemon", "turned off, so prompts get only exact matches and pointers.", "")
        return
    if control.status() is None and (connection := transport.connect(start_within=5)):
        connection.close()
    if running := control.status():
        yield Finding(True, "daemon", f"answers, as process {running['pid']}", "")
    else:
        yield Finding(False, "daemon", "cannot be started.", f"The cause is in {places.log_file()}.")
