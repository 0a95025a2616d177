"""Claude Code."""

from collections.abc import Sequence
from pathlib import Path

from cuecard.hosts.claude_code import doctor, headless, history, hook, instructions, setup
from cuecard.hosts.claude_code.skills import Rules, folders
from cuecard.hosts.host import Agent
from cuecard.hosts.kit.payload import denial
from cuecard.hosts.kit.startup import LOCAL_NAME, Startup


class ClaudeCode(Agent):
    name = hook.NAME
    title = "Claude Code"
    programs = ("claude",)
    shell_variable = "CLAUDECODE"
    is_default = True
    start_variable = hook.START_VARIABLE
    own_payload = rb'\{"session_id":"[^"]*","transcript_path":"[^"]*","cwd":'
    variables = ("CLAUDE_CONFIG_DIR", instructions.NO_MEMORY)
    instruction_files = (*instructions.NAMES, *instructions.FALLBACKS, ".claude/rules", LOCAL_NAME)

    user_folder = staticmethod(setup.user_folder)
    install = staticmethod(setup.install)
    uninstall = staticmethod(setup.uninstall)
    inspect = staticmethod(doctor.inspect)
    parse = staticmethod(hook.parse)
    render = staticmethod(hook.render)
    deny = staticmethod(denial)
    load = staticmethod(instructions.load)
    loads_for = staticmethod(instructions.loads_for)
    skill_folders = staticmethod(folders)
    skills = Rules()
    memory_folder = staticmethod(instructions.auto_memory_folder)
    memory_settings = staticmethod(instructions.memory_settings)
    past_sessions = staticmethod(history.sessions)
    headless_run = staticmethod(headless.run)
    headless_reply = staticmethod(headless.reply)

    def is_agents_shell(self, variables: Sequence[str], at_terminal: bool) -> bool:
        # Its IDE extensions set the variable in the user's own terminals too. The agent's commands have no terminal.
        return self.shell_variable in variables and not at_terminal

    def add_instructions(self, startup: Startup, path: Path) -> None:
        reader = instructions.Reader(startup, startup.project.root)
        if path.name == "rules":
            reader.add_rules(path, "project")
        else:
            reader.add(path, "local" if path.name == LOCAL_NAME else "project")


HOST = ClaudeCode()
