"""OpenCode."""

from collections.abc import Iterator
from pathlib import Path

from cuecard.hosts.host import Agent
from cuecard.hosts.kit.headless import Place, Run
from cuecard.hosts.kit.history import Importer, Session
from cuecard.hosts.kit.payload import denial as denial
from cuecard.hosts.kit.startup import LOCAL_NAME as LOCAL_NAME
from cuecard.hosts.kit.startup import Startup as Startup
from cuecard.hosts.opencode import headless, history, hook, instructions, setup
from cuecard.hosts.opencode.settings import OpenCodeConfig
from cuecard.system.project import Project as Project


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    programs = ("opencode", "opencode2")
    shell_variable = "OPENCODE"
    has_standing_start = True
    before_tool = ("event", "before")
    folder_key = "directory"

    user_folder = staticmethod(setup.user_folder)
    install = staticmethod(setup.install)
    uninstall = staticmethod(setup.uninstall)
    inspect = staticmethod(setup.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(hook.deny)
    load = staticmethod(instructions.load)
    headless_reply = staticmethod(headless.reply)

    def headless_run(self, program: str, place: Place) -> Run:
        return headless.run(program, place)

    def loaded_rules(self, root: Path) -> tuple[str, ...]:
        return OpenCodeConfig.read(root, self.user_folder()).instructions(root)

    def past_sessions(self, importer: Importer) -> Iterator[Session]:
        return history.sessions(importer)


HOST = OpenCode()
