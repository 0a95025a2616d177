"""VS Code's own agent."""

from cuecard.hosts.host import Agent
from cuecard.hosts.kit.payload import denial
from cuecard.hosts.vscode import hook, instructions, setup


class VSCode(Agent):
    name = hook.NAME
    title = setup.SETUP.title
    variables = ("XDG_CONFIG_HOME",)
    programs = ("code",)
    shell_variable = "COPILOT_AGENT"
    own_payload = hook.OWN_START
    before_tool = ("(?:hook_event_name|hookEventName)", "PreToolUse")

    user_folder = staticmethod(setup.user_folder)
    install = staticmethod(setup.SETUP.install)
    uninstall = staticmethod(setup.SETUP.uninstall)
    inspect = staticmethod(setup.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(denial)
    is_sender = staticmethod(hook.is_sender)
    runs_own_hooks = staticmethod(hook.runs_own_hooks)
    load = staticmethod(instructions.load)
    skill_folders = staticmethod(instructions.skill_folders)
    memory_settings = staticmethod(instructions.memory_settings)
    memory_folder = staticmethod(instructions.memory_folder)


HOST = VSCode()
