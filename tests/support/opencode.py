"""Runs the real OpenCode 1 and 2, headless, against a MockModel."""

import json
import os
import subprocess
from contextlib import contextmanager
from urllib.request import Request, urlopen

from support.driver import Driver, put
from support.mock_model import ToolCall

CONTEXT_TOKENS = 200_000

# OpenCode gives a model with such a name a patch tool in place of its editing tools.
_MODELS = {name: {"limit": {"context": CONTEXT_TOKENS, "output": 8000}} for name in ("m", "gpt-5")}
_TURNED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")


class _OpenCode(Driver):
    host = "opencode"
    full_context = CONTEXT_TOKENS * 82 // 100  # enough for cuecard, but not for OpenCode itself

    def configure(self, **further):
        put(self.home / ".config/opencode/opencode.json", json.dumps({"model": "mock/m"} | self.settings() | further))

    def variables(self):
        # OpenCode takes the project from PWD.
        return {f"OPENCODE_DISABLE_{name}": "1" for name in _TURNED_OFF} | {"DO_NOT_TRACK": "1", "PWD": str(self.root)}

    def refused(self):
        self.configure(permission={"bash": {"*": "allow", "./ledger": "deny"}})
        return self.shell("./ledger")

    def read(self, path):
        return ToolCall("read", {self.path_argument: path})

    def write(self, path, text="new"):
        return ToolCall("write", {self.path_argument: path, "content": f"{text}\n"})

    def edit(self, path, old, new):
        return ToolCall("edit", {self.path_argument: path, "oldString": old, "newString": new})

    def todo(self, text):
        """OpenCode 2 has no such tool, and tells the model so."""
        return ToolCall("todowrite", {"todos": [{"content": text, "status": "pending", "priority": "high"}]})

    def patch(self, path):
        return ToolCall(self.patch_tool, {"patchText": f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"})

    def tool(self, name, **arguments):
        return ToolCall(f"cuecard_{name}", arguments)

    @property
    def _endpoint(self):
        return {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}


class OpenCode1(_OpenCode):
    program = "opencode1/node_modules/.bin/opencode"
    path_argument = "filePath"
    patch_tool = "apply_patch"

    def settings(self):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": self._endpoint, "models": _MODELS}
        return {"provider": {"mock": provider}, "share": "disabled", "snapshot": False}

    def approve(self):
        # Otherwise it installs its plugin library from the registry, which cuecard's plugin does not use.
        for folder in (self.root / ".opencode", self.home / ".config/opencode"):
            (folder / "node_modules").mkdir(parents=True, exist_ok=True)
            installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
            put(folder / "package-lock.json", json.dumps(installed))

    def arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, prompt]

    @contextmanager
    def serving(self):
        """A session in a server that stays, as it does under the terminal's screen."""
        command, variables = [self.path, "serve", "--hostname", "127.0.0.1"], os.environ | self.variables()
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(command, cwd=self.root, env=variables, **pipes) as server:
            try:
                address = next(line.split()[-1] for line in server.stdout if "listening on" in line)
                with urlopen(f"{address}/event", timeout=120) as events:
                    yield _Served(address, events)
            finally:
                server.kill()

    def shell(self, command):
        return ToolCall("bash", {"command": command})

    def delegate(self, prompt, agent="general"):
        return [ToolCall("task", {"description": "Look", "prompt": prompt, "subagent_type": agent})]


class _Served:
    def __init__(self, address, events):
        self._address = address
        self._events = (json.loads(line[5:]) for line in events if line.startswith(b"data:"))
        self._session = f"/session/{self._post('/session')['id']}"

    def prompt(self, text, **options):
        self._post(f"{self._session}/prompt_async", parts=[{"type": "text", "text": text}], **options)

    def user_runs(self, command):
        """As after `!`."""
        self._post(f"{self._session}/shell", command=command, agent="build")
        self.toasts_until_idle()

    def abort(self):
        self._post(f"{self._session}/abort")

    def toasts_until_idle(self):
        toasts = []
        for event in self._events:
            if event["type"] == "session.idle":
                break
            if event["type"] == "tui.toast.show":
                toasts.append(event["properties"]["message"])
        return toasts

    def close(self):
        """Returns when the plugins have done all that they began."""
        self._post("/instance/dispose")

    def _post(self, path, **body):
        request = Request(self._address + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with urlopen(request, timeout=120) as reply:
            return json.loads(reply.read() or "null")


class OpenCode2(_OpenCode):
    program = "opencode2/node_modules/.bin/opencode"
    path_argument = "path"
    patch_tool = "patch"

    def settings(self):
        provider = {"package": "aisdk:@ai-sdk/openai-compatible", "settings": self._endpoint, "models": _MODELS}
        return {"providers": {"mock": provider}, "update": "disable"}

    def arguments(self, prompt, resume):
        # Without the option, a background service starts and stays.
        return ["run", "--standalone", *["--continue"] * resume, prompt]

    def shell(self, command):
        return ToolCall("shell", {"command": command})

    def delegate(self, prompt, agent="general"):
        return [ToolCall("subagent", {"description": "Look", "prompt": prompt, "agent": agent})]
