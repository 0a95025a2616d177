"""Runs the real Codex, headless, against a MockModel."""

import json
import re
import subprocess

from support.driver import Driver, put
from support.mock_model import ToolCall

_SETTINGS = """\
model = "mock"
model_provider = "mock"
model_auto_compact_token_limit = 100000
sandbox_mode = "danger-full-access"
mcp_optional_startup_grace_ms = 60000 # or a busy machine makes the first requests without our tools
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.apps = false
features.shell_snapshot = false
tools.update_plan.enabled = true

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""


class Codex(Driver):
    host = "codex"
    program = "codex/node_modules/.bin/codex"

    def configure(self):
        put(self.home / ".codex/config.toml", _SETTINGS.format(url=self.model.url))

    def approve(self):
        """Write what the folder's trust dialogue and `/hooks` write."""
        self._append(f'[projects.{json.dumps(str(self.root))}]\ntrust_level = "trusted"')
        for hook in self.hooks():
            self._append(f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"')

    def hooks(self):
        """As Codex itself lists them."""
        calls = {
            "initialize": {"clientInfo": {"name": "test", "version": "0"}},
            "hooks/list": {"cwds": [str(self.root)]},
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen([self.path, "app-server"], cwd=self.root, **pipes) as server:
            for method, params in calls.items():
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == method)
            server.communicate(timeout=60)
        return reply["result"]["data"][0]["hooks"]

    def variables(self):
        return {"MOCK_KEY": "dummy"}

    def arguments(self, prompt, resume):
        may_save = 'mcp_servers.cuecard.tools.knowledge_save.approval_mode="approve"'
        has_server = any((folder / ".codex/config.toml").exists() for folder in (self.root, *self.root.parents))
        has_server |= "mcp_servers.cuecard" in (self.home / ".codex/config.toml").read_text("utf-8")
        return ["exec", *["-c", may_save] * has_server, *["resume", "--last"] * resume, prompt]

    def shell(self, command):
        return ToolCall("exec_command", {"cmd": command, "login": False})

    def refused(self):
        return ToolCall("exec_command", {"cmd": "./ledger", "workdir": str(self.root / "gone")})

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path, text="new"):
        return self._patch(f"Add File: {path}\n+{text}")

    def edit(self, path, old, new):
        return self._patch(f"Update File: {path}\n@@\n-{old}\n+{new}")

    def todo(self, text):
        return ToolCall("update_plan", {"plan": [{"step": text, "status": "pending"}]})

    def tool(self, name, **arguments):
        return ToolCall(name, arguments, "mcp__cuecard")

    def delegate(self, prompt):
        def wait(text):
            return ToolCall("wait_agent", {"targets": re.findall(r'"agent_id":"(.+?)"', text)}, "multi_agent_v1")

        return [ToolCall("spawn_agent", {"message": prompt}, "multi_agent_v1"), wait]

    def _patch(self, change):
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n*** {change}\n*** End Patch\nEND")

    def _append(self, table):
        with (self.home / ".codex/config.toml").open("a", encoding="utf-8") as file:
            file.write(f"\n{table}\n")
