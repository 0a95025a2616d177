"""Runs the real Gemini CLI, headless, against a MockModel."""

import json

from support.driver import Driver, put
from support.mock_model import ToolCall

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False},  # which it would download
}


class Gemini(Driver):
    host = "gemini"
    program = "gemini/node_modules/.bin/gemini"
    subagent_steps = (ToolCall("complete_task", {"result": {"response": "Seen."}}),)

    def configure(self):
        put(self.home / ".gemini/settings.json", json.dumps(_SETTINGS))

    def approve(self):
        put(self.home / ".gemini/trustedFolders.json", json.dumps({str(self.root): "TRUST_FOLDER"}))

    def variables(self):
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_CLI_NO_RELAUNCH": "true"}

    def arguments(self, prompt, resume):
        return ["-p", prompt, *["--resume", "latest"] * resume, "-m", "gemini-2.5-pro", "--approval-mode", "yolo"]

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def refused(self):
        rule = 'toolName = "run_shell_command"\ncommandPrefix = "./ledger"\ndecision = "deny"\npriority = 100'
        put(self.home / ".gemini/policies/ledger.toml", f"[[rule]]\n{rule}\n")
        return self.shell("./ledger")

    def read(self, path):
        return ToolCall("read_file", {"file_path": path})

    def write(self, path, text="new"):
        return ToolCall("write_file", {"file_path": path, "content": f"{text}\n"})

    def edit(self, path, old, new):
        return ToolCall("replace", {"file_path": path, "old_string": old, "new_string": new, "instruction": "Fix it"})

    def todo(self, text):
        return ToolCall("write_todos", {"todos": [{"description": text, "status": "pending"}]})

    def tool(self, name, **arguments):
        return ToolCall(f"mcp_cuecard_{name}", arguments)

    def delegate(self, prompt):
        return [ToolCall("invoke_agent", {"agent_name": "generalist", "prompt": prompt})]
