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


@console.group()
def vault() -> None:
    """Share notes by git or folder, with no server."""


@vault.command()
@click.argument("source")
@click.option("--ref", default="", help="Pin it to this branch, tag or commit.")
@click.option("--folder", default="", metavar="DIR", help="Read only this folder of it.")
@click.option("--name", default="", help="What to call it.  [default: the last part of SOURCE]")
@click.option("--user", "for_user", is_flag=True, help="For you in every project, and not for this project.")
def add(source: str, **options: Any) -> None:
    """Mount a folder or a git URL, read-only."""
    project = Project.around(Path.cwd())
    row = _row(project, shared := vaults.add(project, source, **options))
    if shared.url and addresses.public(source) != source:
        console.notify(["The URL's credentials are kept in your private data, and not in the settings."])
    console.result(row)
    console.say(f"Added {shared.name} for {'you' if shared.for_user else 'the project'}: {_state(row)}")
    if not shared.for_user:
        outside = shared.path and not Path(row["source"]).is_relative_to(project.root)
        local = " They need it at the same path." if outside or shared.url.startswith("file:") else ""
        console.echo(f"Commit {PROJECT_FILE.as_posix()}, and your team gets it with `cuecard vault sync`.{local}")


@vault.command("list")
def list_() -> None:
    """List the shared vaults, and the state of each."""
    project = Project.around(Path.cwd())
    rows = [_row(project, shared) for shared in vaults.listed(project)]
    console.result(rows)
    if_empty = "There are no shared vaults. Mount one with `cuecard vault add`."
    console.table(((row["name"], row["for"], row["source"], _state(row)) for row in rows), if_empty)


@vault.command()
@click.argument("name")
@click.option("--user", "for_user", is_flag=True, help="Yours, where the project has one of the same name.")
def remove(name: str, for_user: bool) -> None:
    """Unmount a shared vault, and delete any copy that was fetched."""
    shared = vaults.remove(Project.around(Path.cwd()), name, for_user=for_user)
    console.result({"name": shared.name}, f"Removed {shared.name}.")


@vault.command()
@click.option("--yes", "-y", is_flag=True, help="Agree to every vault that the project's settings name.")
def sync(yes: bool) -> None:
    """Update the shared vaults, and commit, pull and push your own. Exits 1 if any was left out."""
    from cuecard.edits.protection import BlockedError

    project, rows = Project.around(Path.cwd()), []
    for shared in vaults.listed(project):
        state, refusal = locations.status(project, shared), {}
        if state.agreed or yes or _agrees(state):
            try:
                vaults.update(project, shared)
            except BlockedError as error:
                refusal = {"problem": str(error)}
        rows.append(row := _row(project, shared) | refusal)
        if not (row["agreed"] or console.can_ask()):
            advice = f"If the user agrees to {state.source}, pass --yes."
            console.notify([f"{shared.name}: not read, as there is no terminal to ask on. {advice}"])
        else:
            console.say(f"{shared.name}: {_state(row) if row['agreed'] else 'not read.'}")
    mine = _sync_own() if own_vault.remote_url() else None
    console.result({"shared": rows, "user": mine})
    if not (rows or mine):
        console.echo("Nothing to sync. See `cuecard vault add` and `cuecard vault remote`.")
    sys.exit(any(row["problem"] for row in (*rows, mine) if row))


@vault.command()
@click.argument("url", required=False)
def remote(url: str | None) -> None:
    """Keep your user vault in a git repository, and sync it now. Run the same on each machine.

    With no URL, print the one that is set.
    """
    if url is not None:
        own_vault.set_remote(url)
        result = _sync_own()
        console.result(result)
        sys.exit(bool(result["problem"]))
    console.result({"remote": own_vault.remote_url()})
    console.say(own_vault.remote_url() or "Your vault has no remote. Give the URL of a private repository.")


def _sync_own() -> dict[str, Any]:
    try:
        synced, problem = own_vault.sync(), ""
    except CuecardError as error:
        synced, problem = own_vault.Synced(own_vault.remote_url()), str(error)
    done = " and ".join((["pulled"] if synced.pulled else []) + (["pushed"] if synced.pushed else [])) or "up to date"
    console.say(f"Your vault: {problem or f'{done} ({synced.remote}).'}")
    conflicts = own_vault.unjoined(own_vault.folder())  # on every machine and at every sync, until they are joined
    console.notify(
        f"{own_vault.folder() / name} was changed on two machines. Join {Path(copy).name} into it, and delete that."
        for name, copy in conflicts.items()
    )
    return asdict(synced) | {"conflicts": conflicts, "problem": problem}


def _agrees(state: locations.Status) -> bool:
    verb = "Fetch" if state.shared.url else "Read"
    question = f"This project names the shared vault {state.source}. {verb} it, and give its notes to your agent?"
    return console.can_ask() and click.confirm(console.clean(question), default=False)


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
