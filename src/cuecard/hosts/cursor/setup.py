"""Cursor's files of hooks and MCP servers."""

from functools import partial
from pathlib import Path

from cuecard.hosts.kit.editor import Setup, VersionedHooks
from cuecard.hosts.kit.placement import Settings

# The hooks for one kind of tool, such as `beforeShellExecution`, would only report the same calls again.
_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "preCompact",
    "afterAgentResponse",
    "stop",
)


def user_folder() -> Path:
    return Path.home() / ".cursor"


def _files(name: str, root: Path) -> Settings:
    return Settings(root / ".cursor" / name, user_folder() / name)


SETUP = Setup(
    "Cursor",
    VersionedHooks(
        "cursor",
        dict.fromkeys(_EVENTS, ""),
        timeout=10,
        load=("preToolUse", "MCP:knowledge_load"),
        powershell=True,
        grouped=True,
        notice='{"additional_context":"Tell the user this now: %s"}',  # no reply at a start reaches the user
    ),
    partial(_files, "hooks.json"),
    partial(_files, "mcp.json"),
    ("mcpServers",),
    start_variable="CURSOR_PROJECT_DIR",
)
