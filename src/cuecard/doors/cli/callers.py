"""The commands that other programs run: hosts and shells."""

import click
from click import shell_completion

from cuecard.doors.cli import console


@click.command()
@click.argument("host")
def hook(host: str) -> None:
    """Answer one hook payload on standard input.

    HOST is the name that `init --host` takes.
    """
    from cuecard.doors import hook as client

    client.main(host)


@click.command()
@click.option("--tools", metavar="A,B", default="core", show_default=True, help="The sets of tools: core, kb, bank.")
@console.vault_option
def mcp(tools: str, vault: str | None) -> None:
    """Serve MCP on standard input and output."""
    from cuecard.doors import relay

    relay.main(vault, tools)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, notes and tags.

    For bash, add to ~/.bashrc: eval "$(cuecard completion bash)"
    """
    shell_completion.shell_complete(context.find_root().command, {}, "cuecard", "_CUECARD_COMPLETE", f"{shell}_source")
