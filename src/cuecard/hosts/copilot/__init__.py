"""GitHub Copilot CLI."""

import shutil
from collections.abc import Mapping

from cuecard.events import ToolCall
from cuecard.hosts.copilot import headless, hook, instructions, payload, setup
from cuecard.hosts.copilot.skills import Rules, folders
from cuecard.hosts.host import Agent


class Copilot(Agent):
    name = payload.NAME
    title = payload.TITLE
    variables = ("COPILOT_HOME", "COPILOT_CUSTOM_INSTRUCTIONS_DIRS")
    programs = ("copilot",)
    shell_variable = "COPILOT_CLI"
    own_payload = payload.OWN_FORM
    further_files = (instructions.OWN_NAME,)
    shows_loaded = True

    user_folder = staticmethod(payload.user_folder)
    install = staticmethod(setup.install)
    uninstall = staticmethod(setup.uninstall)
    inspect = staticmethod(setup.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(hook.deny)
    load = staticmethod(instructions.load)
    skill_folders = staticmethod(folders)
    skills = Rules()
    is_sender = staticmethod(payload.is_sender)
    is_before_tool = staticmethod(payload.is_before_tool)
    headless_run = staticmethod(headless.run)
    headless_reply = staticmethod(headless.reply)

    @property
    def is_installed(self) -> bool:
        """Hooks alone in its folder are no sign of it, since VS Code's are kept there too."""
        has_settings = any(path.name != "hooks" for path in self.user_folder().glob("*"))
        return has_settings or any(map(shutil.which, self.programs))

    def loads_for(self, call: ToolCall | None) -> bool | None:
        return None if call is None else bool(call.reads) and call.tool in ("view", "Read", "str_replace_editor")

    def runs_own_hooks(self, data: bytes, variables: Mapping[str, str]) -> bool:
        return setup.is_answered(payload.Payload.parse(data), variables)


HOST = Copilot()
