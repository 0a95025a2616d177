"""Cursor."""

from collections.abc import Mapping
from pathlib import Path

from cuecard.events import ToolCall
from cuecard.hosts.cursor import hook, instructions, setup
from cuecard.hosts.host import Agent


class Cursor(Agent):
    name = hook.NAME
    title = setup.SETUP.title
    programs = ("cursor", "cursor-agent")
    shell_variable = "CURSOR_AGENT"
    start_variable = setup.SETUP.start_variable
    own_payload = b""  # no other program runs its hooks
    before_tool = ("hook_event_name", f"(?:{'|'.join(hook.BEFORE_TOOL)})")

    user_folder = staticmethod(setup.user_folder)
    install = staticmethod(setup.SETUP.install)
    uninstall = staticmethod(setup.SETUP.uninstall)
    inspect = staticmethod(setup.SETUP.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(hook.deny)
    is_sender = staticmethod(hook.is_sender)
    runs_own_hooks = staticmethod(hook.runs_own_hooks)
    load = staticmethod(instructions.load)
    skill_folders = staticmethod(instructions.skill_folders)

    def loads_for(self, call: ToolCall | None) -> bool | None:
        return False if call and call.command else (call is not None and call.tool == "Read") or None

    def folders(self, data: bytes, variables: Mapping[str, str], otherwise: str) -> list[Path]:
        return list(dict.fromkeys((*super().folders(data, variables, otherwise), *hook.roots_in(data))))


HOST = Cursor()
