"""The `cuecard` command. Hooks and MCP turn off here, before the command-line library is imported."""

import gc
import os
import sys


def main() -> None:
    # Nothing here is big enough for a thread pool, whose idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "win32":  # which would run a cloned project's own git.exe
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    gc.set_threshold(100_000)  # imports and indexing make many lasting objects, which the default keeps looking over
    arguments = sys.argv[1:]
    if len(arguments) > 1 and arguments[0] == "hook" and not any(word.startswith("-") for word in arguments):
        from cuecard.doors import hook

        hook.main(arguments[1])
    elif (tools := _mcp_tools(arguments)) is not None:
        from cuecard.doors import relay

        relay.main(None, tools)
    elif arguments == ["daemon", "run"]:
        from cuecard.doors.daemon import server

        server.main()
    elif arguments == ["daemon", "record"]:
        from cuecard.doors.daemon import standby
        from cuecard.system import transport

        if jobs := standby.left_over():
            transport.find_libraries()
            from cuecard.doors.daemon import workspaces

            workspaces.record_left_over(jobs)
    else:
        from cuecard.system import transport

        transport.find_libraries()
        from cuecard.doors.cli import main as cli

        try:
            cli.main()
        finally:
            gc.freeze()  # or Python would look them all over again as it exits


def _mcp_tools(arguments: list[str]) -> str | None:
    """The sets of tools, if the command is `mcp` with no other option."""
    match arguments:
        case ["mcp"]:
            return "core"
        case ["mcp", "--tools", tools]:
            return tools
        case ["mcp", option] if option.startswith("--tools="):
            return option.removeprefix("--tools=")
    return None


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # `python -m` put the project there, whose json.py would be taken for the library's
    main()
