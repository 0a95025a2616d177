"""Codex."""

from cuecard.hosts.codex import headless, hook, instructions, setup
from cuecard.hosts.codex.skills import Rules, folders
from cuecard.hosts.host import Agent
from cuecard.hosts.kit.payload import denial


class Codex(Agent):
    name = hook.NAME
    title = "Codex"
    programs = ("codex",)
    variables = ("CODEX_HOME",)
    shell_variable = "CODEX_THREAD_ID"
    own_payload = b""  # no other program runs its hooks
    instruction_files = instructions.NAMES
    cuts_instructions = True

    user_folder = staticmethod(setup.user_folder)
    install = staticmethod(setup.install)
    uninstall = staticmethod(setup.uninstall)
    inspect = staticmethod(setup.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(denial)
    load = staticmethod(instructions.load)
    skill_folders = staticmethod(folders)
    skills = Rules()
    headless_run = staticmethod(headless.run)
    headless_reply = staticmethod(headless.reply)


HOST = Codex()
