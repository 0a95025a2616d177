"""Runs the real GitHub Copilot CLI, headless, against a MockModel."""

import json

from support.driver import CHECKOUT, Driver, put
from support.mock_model import ToolCall

_CONTEXT_TOKENS = 200_000


class Copilot(Driver):
    host = "copilot"
    program = "copilot/node_modules/.bin/copilot"
    full_context = _CONTEXT_TOKENS * 90 // 100

    def approve(self):
        put(self.home / ".copilot/config.json", json.dumps({"trustedFolders": [str(self.root)]}))

    def variables(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": str(_CONTEXT_TOKENS),
            "COPILOT_MODEL": "m",
            # Otherwise it unpacks 200 MB into each scratch home.
            "COPILOT_PKG_CACHE_HOME": str(CHECKOUT / ".hosts/copilot/unpacked"),
        }

    def arguments(self, prompt, resume):
        allowed = ["--allow-all-tools", "--allow-all-paths", "--deny-tool", "shell(./ledger)"]
        return ["-p", prompt, *["--continue"] * resume, *allowed]

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def refused(self):
        return self.shell("./ledger")

    def read(self, path):
        return ToolCall("view", {"path": str(self.root / path)})

    def write(self, path, text="new"):
        return ToolCall("create", {"path": str(self.root / path), "file_text": f"{text}\n"})

    def edit(self, path, old, new):
        return ToolCall("edit", {"path": str(self.root / path), "old_str": old, "new_str": new})

    def todo(self, text):
        return ToolCall(
            "sql", {"description": "Plan", "query": f"INSERT INTO todos (id, title) VALUES ('a', '{text}')"}
        )

    def patch(self, path):
        """Only a model with a name such as gpt-5.4 has this tool."""
        return ToolCall("apply_patch", {"input": f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"})

    def tool(self, name, **arguments):
        return ToolCall(f"cuecard-{name}", arguments)

    def delegate(self, prompt):
        task = {"description": "Look", "name": "look", "prompt": prompt, "agent_type": "general-purpose"}
        return [ToolCall("task", task | {"mode": "sync"})]
