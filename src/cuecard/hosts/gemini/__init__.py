"""Gemini CLI."""

from pathlib import Path

from cuecard.events import ToolCall
from cuecard.hosts.gemini import headless, hook, instructions, setup
from cuecard.hosts.gemini.skills import Rules, folders
from cuecard.hosts.host import Agent
from cuecard.hosts.kit.startup import Startup
from cuecard.system.project import Project


class Gemini(Agent):
    name = hook.NAME
    title = "Gemini CLI"
    programs = ("gemini",)
    shell_variable = "GEMINI_CLI"
    own_payload = b""  # no other program runs its hooks
    start_variable = hook.START_VARIABLE
    before_tool = ("hook_event_name", "BeforeTool")
    instruction_files = ("GEMINI.md",)
    loads_once = True
    variables = ("GEMINI_CLI_HOME",)

    user_folder = staticmethod(setup.user_folder)
    install = staticmethod(setup.install)
    uninstall = staticmethod(setup.uninstall)
    inspect = staticmethod(setup.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(hook.deny)
    load = staticmethod(instructions.load)
    skill_folders = staticmethod(folders)
    skills = Rules()
    headless_run = staticmethod(headless.run)
    headless_reply = staticmethod(headless.reply)

    def add_instructions(self, startup: Startup, path: Path) -> None:
        instructions.add_file(startup, path, "project", "")

    def loads_for(self, call: ToolCall | None) -> bool:
        return call is None or call.tool in ("read_file", "read_many_files", "write_file", "replace")

    def memory_settings(self, project: Project) -> list[Path]:
        return [self.user_folder() / "projects.json"]

    def memory_folder(self, project: Project) -> Path | None:
        return instructions.memory_folder(project.root)

    def is_extensions(self, path: Path) -> bool:
        return path.is_relative_to(self.user_folder() / "extensions")


HOST = Gemini()
