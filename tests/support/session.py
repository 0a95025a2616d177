"""An agent's session, as Claude Code's hooks report it. It is answered in this process, by the daemon's own code."""

import json
import os
import time
from pathlib import Path

from cuecard.system import transport


def stored_bytes():
    return b"".join(path.read_bytes() for path in Path(os.environ["CUECARD_HOME"]).rglob("*") if path.is_file())


class Session:
    def __init__(self, desk, project, name, host="claude-code"):
        self.desk, self.project, self.name, self.host = desk, project, name, host
        self.seconds = 60  # that a hook has

    def reply(self, event, **fields):
        """As the host gets it, once the event has been captured."""
        payload = {"hook_event_name": event, "session_id": self.name, "cwd": str(self.project.root), **fields}
        now, data = time.time(), json.dumps(payload).encode()
        reply = self.desk.hook(
            transport.request("hook", host=self.host, payload=data, began=now, deadline=now + self.seconds)
        ).decode()
        while self.desk.answering or self.desk.indexing:
            time.sleep(0.002)
        return reply

    def hook(self, event, **fields):
        """What the model is told."""
        reply = self.reply(event, **fields)
        return (
            json.loads(reply).get("hookSpecificOutput", {}).get("additionalContext", "") if reply[:1] == "{" else reply
        )

    def blocked(self, command):
        return '"deny"' in self.reply("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def start(self, source="startup"):
        return self.hook("SessionStart", source=source)

    def prompt(self, text):
        return self.hook("UserPromptSubmit", prompt=text)

    def answer(self, text):
        return self.hook("Stop", last_assistant_message=text)

    def tool(self, name, response="", **given):
        return self.hook("PostToolUse", tool_name=name, tool_input=given, tool_response=response)

    def run(self, command, output=""):
        return self.tool("Bash", output if self.host == "codex" else {"stdout": output, "stderr": ""}, command=command)

    def fail(self, command, output):
        if self.host == "codex":
            return self.run(command, output)
        given = {"command": command}
        return self.hook("PostToolUseFailure", tool_name="Bash", tool_input=given, error=f"Exit code 1\n{output}")

    def edit(self, name, old, new):
        return self.tool("Edit", file_path=str(self.project.root / name), old_string=old, new_string=new)

    def todos(self, **statuses):
        return self.tool("TodoWrite", todos=[{"content": text, "status": status} for text, status in statuses.items()])
