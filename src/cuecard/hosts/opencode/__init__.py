"""OpenCode."""

from cuecard.events import ToolCall
from cuecard.hosts.host import Agent
from cuecard.hosts.opencode import headless, history, hook, instructions, settings, setup
from cuecard.hosts.opencode.skills import Rules, folders


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    programs = ("opencode", "opencode2")
    shell_variable = "OPENCODE"
    own_payload = b""  # no other program runs its hooks
    variables = (*settings.VARIABLES, *instructions.SWITCHES)
    has_standing_start = True
    before_tool = ("event", "before")
    folder_key = "directory"

    user_folder = staticmethod(settings.user_folder)
    install = staticmethod(setup.install)
    uninstall = staticmethod(setup.uninstall)
    inspect = staticmethod(setup.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(hook.deny)
    load = staticmethod(instructions.load)
    skill_folders = staticmethod(folders)
    skills = Rules()
    past_sessions = staticmethod(history.sessions)
    headless_run = staticmethod(headless.run)
    headless_reply = staticmethod(headless.reply)

    def loads_for(self, call: ToolCall | None) -> bool | None:
        return None if call is None else call.tool == "read"


HOST = OpenCode()
