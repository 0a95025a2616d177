"""Codex."""

from cuecard.hosts.codex import headless, hook, instructions, setup
from cuecard.hosts.host import Agent
from cuecard.hosts.kit.headless import Place, Run
from cuecard.hosts.kit.history import Importer as Importer
from cuecard.hosts.kit.history import Session as Session
from cuecard.hosts.kit.payload import denial
from cuecard.hosts.kit.startup import LOCAL_NAME as LOCAL_NAME
from cuecard.hosts.kit.startup import Startup as Startup
from cuecard.system.project import Project as Project


class Codex(Agent):
    name = hook.NAME
    title = "Codex"
    programs = ("codex",)
    shell_variable = "CODEX_THREAD_ID"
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
    headless_reply = staticmethod(headless.reply)

    def headless_run(self, program: str, place: Place) -> Run:
        return headless.run(place)


HOST = Codex()
