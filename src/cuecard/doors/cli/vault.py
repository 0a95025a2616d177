"""`cuecard vault`: mount others' vaults, and keep your own the same on every machine."""

import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from cuecard.doors.cli import console
from cuecard.errors import CuecardError
from cuecard.notes.shared import addresses, locations, own_vault, vaults
from cuecard.notes.vault import Vault
from cuecard.system.config import PROJECT_FILE, Shared
from cuecard.system.phrases import counted
from cuecard.system.project import Project


@click.group()
def vault() -> None:
    """Share notes by git or folder, with no server."""


@vault.command()
@click.argument("source")
@click.option("--ref", default="", help="Pin it to this branch, tag or commit.")
@click.option("--folder", default="", metavar="DIR", help="Read only this folder of it.")
@click.option("--name", default="", help="What to call it.  [default: the last part of SOURCE]")
@click.option("--user", "for_user", is_flag=True, help="For you in every project, and not for this project.")
@console.json_option
def add(source: str, as_json: bool, **options: Any) -> None:
    """Mount a folder or a git URL, read-only."""
    project = Project.around(Path.cwd())
    row = _row(project, shared := vaults.add(project, source, **options))
    if shared.url and addresses.public(source) != source:
        console.notify(["The URL's credentials are kept in your private data, and not in the settings."])
    if as_json:
        return console.print_json(row)
    console.say(f"Added {shared.name} for {'you' if shared.for_user else 'the project'}: {_state(row)}")
    if not shared.for_user:
        outside = shared.path and not Path(row["source"]).is_relative_to(project.root)
        local = " They need it at the same path." if outside or shared.url.startswith("file:") else ""
        click.echo(f"Commit {PROJECT_FILE.as_posix()}, and your team gets it with `cuecard vault sync`.{local}")
    return None


@vault.command("list")
@console.json_option
def list_(as_json: bool) -> None:
    """List the shared vaults, and the state of each."""
    project = Project.around(Path.cwd())
    rows = [_row(project, shared) for shared in vaults.listed(project)]
    if as_json:
        return console.print_json(rows)
    if not rows:
        console.notify(["There are no shared vaults. Mount one with `cuecard vault add`."])
    return console.table((row["name"], row["for"], row["source"], _state(row)) for row in rows)


@vault.command()
@click.argument("name")
@click.option("--user", "for_user", is_flag=True, help="Yours, where the project has one of the same name.")
@console.json_option
def remove(name: str, for_user: bool, as_json: bool) -> None:
    """Unmount a shared vault, and delete any copy that was fetched."""
    shared = vaults.remove(Project.around(Path.cwd()), name, for_user=for_user)
    console.print_json({"name": shared.name}) if as_json else click.echo(f"Removed {shared.name}.")


@vault.command()
@click.option("--yes", "-y", is_flag=True, help="Agree to every vault that the project's settings name.")
@console.json_option
def sync(yes: bool, as_json: bool) -> None:
    """Update the shared vaults, and commit, pull and push your own. Exits 1 if any was left out."""
    project, rows = Project.around(Path.cwd()), []
    for shared in vaults.listed(project):
        state = locations.status(project, shared)
        if state.agreed or yes or _agrees(state, as_json):
            vaults.update(project, shared)
        rows.append(row := _row(project, shared))
        if not (row["agreed"] or console.can_ask(as_json)):
            advice = f"If the user agrees to {state.source}, pass --yes."
            console.notify([f"{shared.name}: not read, as there is no terminal to ask on. {advice}"])
        elif not as_json:
            console.say(f"{shared.name}: {_state(row) if row['agreed'] else 'not read.'}")
    mine = _sync_own(as_json) if own_vault.remote_url() else None
    if as_json:
        console.print_json({"shared": rows, "user": mine})
    elif not (rows or mine):
        click.echo("Nothing to sync. See `cuecard vault add` and `cuecard vault remote`.")
    sys.exit(any(row["problem"] for row in (*rows, mine) if row))


@vault.command()
@click.argument("url", required=False)
@console.json_option
def remote(url: str | None, as_json: bool) -> None:
    """Keep your user vault in a git repository, and sync it now. Run the same on each machine.

    With no URL, print the one that is set.
    """
    if url is not None:
        own_vault.set_remote(url)
        result = _sync_own(as_json)
        if as_json:
            console.print_json(result)
        sys.exit(bool(result["problem"]))
    if as_json:
        console.print_json({"remote": own_vault.remote_url()})
    else:
        console.say(own_vault.remote_url() or "Your vault has no remote. Give the URL of a private repository.")


def _sync_own(as_json: bool) -> dict[str, Any]:
    try:
        synced, problem = own_vault.sync(), ""
    except CuecardError as error:
        synced, problem = own_vault.Synced(own_vault.remote_url()), str(error)
    if not as_json:
        done = (
            " and ".join((["pulled"] if synced.pulled else []) + (["pushed"] if synced.pushed else [])) or "up to date"
        )
        console.say(f"Your vault: {problem or f'{done} ({synced.remote}).'}")
    conflicts = own_vault.unjoined(own_vault.folder())  # on every machine and at every sync, until they are joined
    console.notify(
        f"{own_vault.folder() / name} was changed on two machines. Join {Path(copy).name} into it, and delete that."
        for name, copy in conflicts.items()
    )
    return asdict(synced) | {"conflicts": conflicts, "problem": problem}


def _agrees(state: locations.Status, as_json: bool) -> bool:
    verb = "Fetch" if state.shared.url else "Read"
    question = f"This project names the shared vault {state.source}. {verb} it, and give its notes to your agent?"
    return console.can_ask(as_json) and click.confirm(console.clean(question), default=False)


def _row(project: Project, shared: Shared) -> dict[str, Any]:
    state, notes = locations.status(project, shared), 0
    for mount in state.mounts:
        with closing(Vault(mount, [each.root for each in state.mounts])) as files:
            notes += sum(data is not None for _, data in files.changes())
    return {
        "name": shared.name,
        "for": "user" if shared.for_user else "project",
        "source": state.source,
        "ref": shared.ref,
        "folder": shared.folder,
        "commit": state.copy.commit,
        "synced": state.copy.synced,
        "agreed": state.agreed,
        "paths": [str(mount.root) for mount in state.mounts],
        "notes": notes,
        "problem": state.copy.failure or state.fault,
    }


def _state(row: dict[str, Any]) -> str:
    if not row["paths"]:
        return f"not read: {row['problem']}"
    at = f" from {row['ref'] or 'the default branch'} at {row['commit'][:7]}, synced {row['synced'][:10]}"
    failed = f" The last sync failed: {row['problem']}" if row["problem"] else ""
    return f"{counted(row['notes'], 'note')}{at if row['commit'] else ''}.{failed}"
