"""Commands for the index, the model, the daemon and the web pages."""

import os
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from cuecard.doors.cli import console
from cuecard.doors.daemon import control
from cuecard.errors import CuecardError
from cuecard.system import config, places, transport, veto
from cuecard.system.phrases import counted
from cuecard.system.project import WRITABLE, Mount, Project

_PLUGIN_VAULT = ".opencode/knowledge/vault"


@console.command()
@click.option(
    "--catalog",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    default=None,
    help="Also write opencode-knowledge's catalog, by default to knowledge.json beside the vault.",
)
@click.option("--okf", is_flag=True, help="From now on keep OKF's index.md and log.md in the project's vault.")
@console.vault_option
def index(catalog: str | None, okf: bool, vault: str | None) -> None:
    """Embed every note now, and report files with faults.

    Searches never need this: they always see the files as they are.
    """
    with console.opened(vault) as knowledge, ExitStack() as stack:
        bar = None

        def progress(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:
                bar = stack.enter_context(
                    click.progressbar(length=total, label="Embedding", show_pos=True, file=sys.stderr)
                )
            bar.update(done - bar.pos)

        if okf:
            knowledge.keep_listings()
        console.announce_download()
        notices = knowledge.index(progress if sys.stderr.isatty() else None)
        count, problems = len(knowledge.notes()), knowledge.problems()
    written = None if catalog is None else _write_catalog(vault, catalog)
    console.notify((*problems, *notices))
    console.result({"notes": count, "problems": problems, "notices": notices, "catalog": written})
    console.say(f"{counted(count, 'note')} indexed." + (f" Wrote {written}." if written else ""))


def _write_catalog(vault: str | None, named: str) -> Path:
    from cuecard.notes import catalog

    if vault:
        root = Path(vault).expanduser().resolve()
        mount = Mount("project", root, root)
    else:
        mounts = _mounts("project")
        mount = next((each for each in mounts if each.root.as_posix().endswith(_PLUGIN_VAULT)), mounts[0])
    path = Path(named) if named else mount.root.parent / "knowledge.json"
    if not named and path.is_symlink():
        raise CuecardError(
            f"{path}: is a link, which could lead anywhere. Remove it, or name the file: --catalog FILE."
        )
    try:
        catalog.write(mount, path)
    except OSError as error:
        raise CuecardError(f"{path}: cannot be written ({error.strerror}). Name another: --catalog FILE.") from error
    return path.absolute()


@console.command()
@click.argument("scope", type=click.Choice(WRITABLE), default="project")
@console.vault_option
def path(scope: str, vault: str | None) -> None:
    """Print the folder of a scope's vault."""
    root = Path(vault).expanduser().resolve() if vault and scope == "project" else _mounts(scope)[0].root
    if scope == "local":
        Project.around(Path.cwd()).make_data_dir()
    if scope != "project":
        places.make_private(root)
    console.result(root)
    console.echo(os.fsencode(root))


def _mounts(scope: str) -> list[Mount]:
    project = Project.around(Path.cwd())
    mounts, warnings = project.mounts(config.load(project.root, os.environ), os.environ)
    if found := [mount for mount in mounts if mount.scope == scope]:
        return found
    raise CuecardError(warnings[0])


@console.group()
def model() -> None:
    """Manage the embedding model."""


@model.command()
def pull() -> None:
    """Download the embedding model, or repair it."""
    from cuecard.index import embedder
    from cuecard.index import model as models

    name = config.load(None, os.environ).settings.model
    if name == config.NO_MODEL:
        raise CuecardError(f"The `model` setting is {name}. Remove it to use {config.DEFAULT_MODEL}.")
    files = models.locate(name) or models.download(name)
    try:
        embedder.load(files)
    except CuecardError:
        if os.path.isabs(os.path.expanduser(name)):
            raise
        embedder.load(files := models.download(name, again=True))
    console.result({"model": name, "path": files.weights}, f"{name} is ready, in {files.weights.parent}")


@console.group()
def daemon() -> None:
    """Manage the background process. It starts and ends by itself."""


@daemon.command()
@console.vault_option
def start(vault: str | None) -> None:
    """Start it, and have it warm up this project."""
    transport.start_daemon(vault)
    _report()


@daemon.command()
def status() -> None:
    """Say whether it runs. Exits 1 if not."""
    _report()


@daemon.command()
def stop() -> None:
    """Stop it. Nothing is lost."""
    stopped = control.stop_all()
    console.result({"stopped": stopped}, "The daemon has stopped." if stopped else "The daemon is not running.")


def _report() -> None:
    running = control.status()
    console.result({"running": bool(running), **(running or {})})
    console.say(f"The daemon is running, as process {running['pid']}." if running else "The daemon is not running.")
    sys.exit(0 if running else 1)


@console.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Listen on this port, not on any free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@console.vault_option
def ui(port: int, no_open: bool, vault: str | None) -> None:
    """Browse and edit notes, sessions and the audit in a browser."""
    from cuecard.doors.web.server import Server
    from cuecard.system import logs

    logs.keep()
    opens = not no_open and _has_desktop()
    try:  # the pages are a person's, whoever started them, so an agent that is under guards must not get the address
        veto.check_unguarded("the pages obey none, so their address is not for you. Ask the user to run `cuecard ui`.")
        may_print = True
    except CuecardError:
        if not opens:
            raise
        may_print = False
    veto.guards.set(lambda: None)
    server = Server(Path(os.path.expanduser(vault or ".")), lone_vault=vault is not None, port=port)
    if may_print:
        console.result({"url": server.gate.address}, server.gate.address)
        console.hint("Open this address in a browser on this machine. Ctrl-C stops the server.")
    else:
        console.result({"url": None}, "The pages are opening in the user's browser. Ctrl-C stops the server.")
    if opens:
        threading.Thread(target=webbrowser.open, args=(server.gate.ticket(),), daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()


def _has_desktop() -> bool:
    """Whether a desktop browser can be opened. If not, `webbrowser` would start a text browser in this terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
