"""Sessions in which a call gets no result hook, with each host's record in the form that the real program writes."""

import json
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from cuecard.system import transport

_CALLS = count()


def _now():
    return datetime.now(UTC).isoformat()


class Recorded:
    """A subclass has `prompt`, `begin`, `edit` and `answer`, which run hooks.

    The last call that began is then `refused` in one of the `refusals`, has `printed` something, or is `left_running`.
    `user_ran` is a command of the user's.
    """

    def __init__(self, desk, project):
        self.desk, self.root = desk, project.root
        self.transcript = Path.home() / ".copilot/session-state/s/events.jsonl"  # the others' payloads name it
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    def send(self, **payload):
        now, data = time.time(), json.dumps(payload, separators=(",", ":")).encode()
        self.desk.hook(transport.request("hook", host=self.host, payload=data, began=now, deadline=now + 60))
        while self.desk.answering or self.desk.indexing:
            time.sleep(0.002)

    def hook(self, event, **fields):
        place = {"cwd": str(self.root), "transcript_path": str(self.transcript)}
        self.send(hook_event_name=event, session_id="s", **place, **fields)

    def log(self, **row):
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(row | {"timestamp": _now()}, separators=(",", ":")), file=file)

    def prompt(self, text):
        self.hook("UserPromptSubmit", prompt=text)

    def begin(self, command):
        self.command, self.id = command, f"call_{next(_CALLS)}"
        self.before()

    def before(self):
        self.hook("PreToolUse", tool_name="Bash", tool_input={"command": self.command}, tool_use_id=self.id)

    def answer(self, text):
        self.hook("Stop", last_assistant_message=text)


class ClaudeCode(Recorded):
    host = "claude-code"
    refusals = ("The user doesn't want to proceed with this tool use.", "Permission to use Bash has been denied.")

    def edit(self, text):
        self.hook("PostToolUse", tool_name="Write", tool_input={"file_path": "a.py", "content": text})

    def printed(self, text, **fields):
        block = {"tool_use_id": self.id, "type": "tool_result", "content": text, **fields}
        self.log(type="user", message={"role": "user", "content": [block]})

    def refused(self, text):
        self.printed(text, is_error=True)

    def left_running(self):
        self.printed("Command running in background with ID: b1. Output is being written to: /tmp/b1.output")

    def user_ran(self, command, text):
        self.log(type="user", message={"content": f"<bash-input>{command}</bash-input>"})
        self.log(type="user", message={"content": f"<bash-stdout>{text}</bash-stdout><bash-stderr></bash-stderr>"})


class Codex(Recorded):
    host = "codex"
    refusals = ("Command blocked by PreToolUse hook: not today", "Wall time: 20.3 seconds\naborted by user")

    def edit(self, text):
        patch = f"*** Begin Patch\n*** Add File: a.py\n+{text}\n*** End Patch"
        self.hook("PostToolUse", tool_name="apply_patch", tool_input={"command": patch}, tool_response="Success.")

    def refused(self, text):
        self.log(type="response_item", payload={"type": "function_call_output", "call_id": self.id, "output": text})

    def printed(self, text):
        self._ran(self.id, self.command, text, "unified_exec_startup")
        self.refused(f"Chunk ID: 29fd7f\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{text}")

    def left_running(self):
        self.refused("Chunk ID: 29fd7f\nWall time: 10.0 seconds\nProcess running with session ID 51025\nOutput:\n")

    def user_ran(self, command, text):
        self._ran("e1af7b92", command, text, "user_shell")

    def _ran(self, key, command, text, source):
        item = {"type": "CommandExecution", "id": key, "command": ["/bin/bash", "-lc", command], "source": source}
        item |= {"status": "completed", "aggregated_output": text, "exit_code": 0}
        self.log(type="event_msg", payload={"type": "item_completed", "item": item})


class Gemini(Recorded):
    host = "gemini"
    refusals = ("Tool execution blocked: not today", "[Operation Cancelled] Reason: User denied execution.")

    def prompt(self, text):
        self.hook("BeforeAgent", prompt=text)

    def before(self):
        self.hook("BeforeTool", tool_name="run_shell_command", tool_input={"command": self.command})

    def edit(self, text):
        self.hook("AfterTool", tool_name="write_file", tool_input={"file_path": "a.py", "content": text})

    def answer(self, text):
        self.hook("AfterAgent", prompt_response=text)

    def refused(self, text):
        self._ended(error=text)

    def printed(self, text):
        self._ended(output=f"<untrusted_context>\nOutput: {text}\nProcess Group PGID: 10159\n</untrusted_context>")

    def left_running(self):
        self._ended(output="Command is running in background. PID: 10159.")

    def user_ran(self, command, text):
        said = f"I ran the following shell command:\n```sh\n{command}\n```\n\nThis produced the following result:\n"
        self.log(type="user", content=[{"text": f"{said}```\n{text}\n```"}])

    def _ended(self, **response):
        call = {"id": self.id, "name": "run_shell_command", "args": {"command": self.command}, "timestamp": _now()}
        self.log(type="gemini", toolCalls=[call | {"result": [{"functionResponse": {"response": response}}]}])


class Copilot(Recorded):
    host = "copilot"
    refusals = ("Denied by preToolUse hook: not today", "")

    def hook(self, **fields):
        at = int(time.time() * 1000)
        self.log(type="hook.start", data={})
        self.send(sessionId="s", timestamp=at, cwd=str(self.root), **fields)

    def prompt(self, text):
        self.hook(prompt=text)

    def before(self):
        given = {"command": self.command}
        self.log(type="tool.execution_start", data={"toolCallId": self.id, "toolName": "bash", "arguments": given})
        self.hook(toolName="bash", toolArgs=given)

    def edit(self, text):
        self.hook(toolName="create", toolArgs={"path": "a.py", "file_text": text}, toolResult={})

    def answer(self, text):
        self.log(type="assistant.message", data={"content": text})
        self.hook(stopReason="end_turn")

    def refused(self, text):
        if text:
            self._ended(self.id, success=False, error={"message": text, "code": "denied"})
        else:  # with the escape key
            self.log(type="permission.completed", data={"toolCallId": self.id, "result": {"kind": "cancelled"}})

    def printed(self, text):
        self.log(type="permission.completed", data={"toolCallId": self.id, "result": {"kind": "approved"}})
        added = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n' + "Mind the style. " * 20
        content = f"{text}\n<shellId: 2 completed with exit code 0>{added}"
        self._ended(self.id, success=True, result={"content": content})

    def left_running(self):
        self._ended(self.id, success=True, result={"content": "<command started in background with shellId: 2>"})

    def user_ran(self, command, text):
        key = f"user_{next(_CALLS)}"
        self.log(type="tool.user_requested", data={"toolCallId": key, "arguments": {"command": command}})
        self._ended(key, isUserRequested=True, success=True, result={"content": text})

    def _ended(self, key, **data):
        self.log(type="tool.execution_complete", data={"toolCallId": key, **data})


class OpenCode(Recorded):
    """Its plugin sends what it has kept with the next event."""

    host = "opencode"
    refusals = ("The user rejected permission to use this specific tool call.", "The user declined this tool call")
    kept = ()

    def hook(self, event, **fields):
        place, kept, self.kept = {"directory": str(self.root), "user_folder": str(Path.home())}, self.kept, ()
        self.send(event=event, session="s", unreported=kept, **place, **fields)

    def prompt(self, text):
        self.hook("prompt", text=text)

    def before(self):
        self.hook("before", tool="bash", input={"command": self.command})

    def edit(self, text):
        self.hook("after", tool="write", input={"path": "a.py", "content": text})

    def answer(self, text):
        self.hook("answer", text=text)

    def refused(self, text):
        if "rejected" in text:  # OpenCode 1
            self.hook("after", tool="bash", input={"command": self.command}, text=text, failed=True)
        else:
            self._keep(self.command, text=text, failed=True)

    def printed(self, text):
        self._keep(self.command, text=text, exit=0)

    def left_running(self):
        self._keep(self.command, text="Command moved to the background")

    def user_ran(self, command, text):
        self._keep(command, text=text, is_users=True)

    def _keep(self, command, **outcome):
        self.kept += ({"tool": "bash", "input": {"command": command}, "at": time.time(), **outcome},)


class Cursor(Recorded):
    host = "cursor"
    refusals = ("Command execution was blocked by a hook: not today",)

    def hook(self, event, **fields):
        self.send(hook_event_name=event, conversation_id="s", workspace_roots=[str(self.root)], **fields)

    def prompt(self, text):
        self.hook("beforeSubmitPrompt", prompt=text)

    def before(self, event="preToolUse", **fields):
        self.hook(event, tool_name="Shell", tool_input={"command": self.command}, tool_use_id=self.id, **fields)

    def edit(self, text):
        self.hook("postToolUse", tool_name="Write", tool_input={"file_path": "a.py", "content": text})

    def answer(self, text):
        self.hook("afterAgentResponse", text=text)

    def refused(self, text):
        self.before("postToolUseFailure", error_message=text, failure_type="permission_denied")

    def left_running(self):
        self.before("postToolUseFailure", error_message="Command timed out", failure_type="timeout")


class VSCode(Recorded):
    host = "vscode"
    refusals = ("The user chose to skip the tool call, they want to proceed without running it",)

    def before(self, event="PreToolUse", **fields):
        given = {"command": self.command}
        self.hook(event, tool_name="run_in_terminal", tool_input=given, tool_use_id=self.id, **fields)

    def edit(self, text):
        self.hook("PostToolUse", tool_name="create_file", tool_input={"filePath": "a.py", "content": text})

    def answer(self, text):
        self.log(type="assistant.message", data={"content": text})
        self.hook("Stop")

    def refused(self, text):
        self.before("PostToolUse", tool_response=text)

    def ended(self, success):
        self.log(type="tool.execution_complete", data={"toolCallId": self.id, "success": success})

    def left_running(self):
        self.ended(success=True)  # which is all that it records of a lost result, too
