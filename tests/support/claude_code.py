"""Runs the real Claude Code, headless, against a MockModel."""

from support.driver import Driver, put, run
from support.mock_model import ToolCall


class ClaudeCode(Driver):
    host = "claude-code"
    program = "claude/node_modules/.bin/claude"

    def variables(self):
        return {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        }

    def arguments(self, prompt, resume):
        allowed = "Bash,Write,Edit,mcp__cuecard__knowledge_save,mcp__cuecard__knowledge_load"
        return ["-p", prompt, *["--continue"] * resume, "--permission-mode", "default", "--allowedTools", allowed]

    def shell(self, command):
        return ToolCall("Bash", {"command": command})

    def refused(self):
        put(self.home / ".claude/settings.json", '{"permissions": {"deny": ["Bash(./ledger)"]}}')
        return self.shell("./ledger")

    def read(self, path):
        return ToolCall("Read", {"file_path": str(self.root / path)})

    def write(self, path, text="new"):
        return ToolCall("Write", {"file_path": str(self.root / path), "content": f"{text}\n"})

    def edit(self, path, old, new):
        return ToolCall("Edit", {"file_path": str(self.root / path), "old_string": old, "new_string": new})

    def todo(self, text):
        return ToolCall("TaskCreate", {"subject": text, "description": "Soon"})

    def tool(self, name, **arguments):
        return ToolCall(f"mcp__cuecard__{name}", arguments)

    def delegate(self, prompt):
        task = {"description": "Look", "prompt": prompt, "subagent_type": "general-purpose"}
        return [ToolCall("Agent", task | {"run_in_background": False})]


def run_claude(prompt, *, cwd, env, model, args=()):
    """One turn with no tool allowed beforehand. Nothing is inherited: `env` gives a scratch HOME and a PATH."""
    assert "HOME" in env, "without a scratch HOME, Claude Code would use the real one"
    claude = ClaudeCode(cwd, model)
    return run([claude.path, "-p", prompt, "--permission-mode", "default", *args], cwd, env | claude.variables())
