"""The events that each host's payloads become. The payloads have the shapes that the real programs send."""

import json

import pytest

from cuecard import hosts
from cuecard.events import AfterTool, Answer, BeforeTool, Compacted, Finishing, Response, Start, Todos, Unreported

MAKE = {"command": "make"}
TOLD = "<cuecard>Told.</cuecard>"


@pytest.fixture
def send(tmp_path):
    """Gives the events, and keeps the reply and the listeners."""

    def send(host, event, tool="", given=None, **fields):
        payload = {"hook_event_name": event, "session_id": "s", "tool_name": tool, "tool_input": given or {}}
        if host == "opencode":
            place = {"directory": str(tmp_path), "user_folder": str(tmp_path), "session": "s"}
            payload = {"event": event, "tool": tool, "input": given, **place}
        report = hosts.named(host).parse(json.dumps(payload | fields).encode(), {})
        events = report.events
        send.listeners.update(report.caller.context_id for _ in events)
        is_told = any(not isinstance(each, Answer | Finishing | Todos | Compacted) for each in events)
        send.reply = hosts.named(host).render(report, Response(TOLD, ("told",)) if is_told else Response())
        return [each for each in events if each != Start("start")]

    send.listeners = set()
    return send


def claude(response, tool="Bash"):
    return "claude-code", "PostToolUse", tool, {"tool_response": response}


def claude_failure(error, tool="Bash", **fields):
    return "claude-code", "PostToolUseFailure", tool, {"error": error, **fields}


def codex(response, tool="Bash"):
    return "codex", "PostToolUse", tool, {"tool_response": response}


def gemini(text, tool="run_shell_command", **fields):
    wrapped = f"<untrusted_context>\n{text}\n</untrusted_context>"
    return "gemini", "AfterTool", tool, {"tool_response": {"llmContent": wrapped, **fields}}


def plugin(text, tool="shell", **fields):
    return "opencode", "after", tool, {"text": text, **fields}


@pytest.mark.parametrize(("payload", "result", "failed", "can_tell"), [
    (claude({"stdout": "out", "stderr": "err", "interrupted": False}), "out\nerr", False, True),
    (claude({"stdout": "", "stderr": "err", "exitCode": 2}), "err", True, True),
    (claude("out"), "out", False, True),
    (claude_failure("Exit code 3\nout\nerr", is_interrupt=False), "out\nerr", True, True),
    (claude([{"type": "text", "text": "a"}, {"type": "image", "data": "x"}], "mcp__kb__ask"), "a", False, True),
    (claude({"code": 200, "result": "a page"}, "WebFetch"), "a page", False, True),
    (claude_failure("no such ticket", "mcp__kb__ask"), "no such ticket", True, True),
    (codex("err"), "err", None, True),
    (codex({"output": "err", "exit_code": 1}), "err", True, True),
    (codex({"content": [{"type": "text", "text": "a"}], "isError": False}, "mcp__kb__ask"), "a", False, True),
    (gemini("Output: out\nerr\nExit Code: 3\nProcess Group PGID: 17"), "out\nerr", True, True),
    (gemini("Output: Exit Code: 3\nok\nProcess Group PGID: 17"), "Exit Code: 3\nok", False, True),
    (gemini("Output: (empty)\nSignal: 9\nProcess Group PGID: 17"), "", True, True),
    (gemini("err"), "err", None, True),
    (gemini("Output: err", error={"message": "err"}), "err", True, False),
    (gemini("a", "mcp_kb_ask"), "a", False, True),
    (gemini("gone", "web_fetch", error={"message": "gone"}), "gone", True, False),
    (plugin("err\n\nExited with code 3", exit=3), "err", True, True),
    (plugin("(no output)", "bash", exit=0), "", False, True),
    (plugin("a", "kb_ask"), "a", False, True),
    (plugin("Unable to fetch", "webfetch", failed=True), "Unable to fetch", True, False),
])  # fmt: skip
def test_a_result_comes_without_the_hosts_framing(send, payload, result, failed, can_tell):
    host, name, tool, fields = payload
    event, *_ = send(host, name, tool, MAKE, **fields)
    assert (event.result, event.failed, event.can_tell, event.call.tool) == (result, failed, can_tell, tool)
    assert "make" in event.call.command + event.call.arguments
    assert (b"Told." in send.reply) >= can_tell


@pytest.mark.parametrize("payload", [
    claude({"stdout": "half", "interrupted": True}),
    claude({"stdout": "", "backgroundTaskId": "b1"}),
    claude_failure("Exit code 137", is_interrupt=True),
    claude_failure("Exit code 137\n[Request interrupted by user for tool use]"),
    claude_failure("File does not exist.", "Read"),
    claude("a note", "mcp__plugin_cuecard_cuecard__knowledge_search"),
    codex("a note", "mcp__cuecard__knowledge_load"),
    codex("Exit code: 1\nOutput:\nFailed to write", "apply_patch"),
    gemini("Command was cancelled by user before it could complete."),
    gemini("Command moved to background (PID: 7). Output hidden."),
    gemini("a note", "mcp_cuecard_knowledge_search"),
    plugin("half\n<shell_metadata>\nUser aborted the command\n</shell_metadata>", "bash", exit=None),
    plugin("Blocked by a guard.", "bash", failed=True),
    plugin("The user rejected permission to use this specific tool call.", "webfetch", failed=True),
    plugin("a note", "cuecard_knowledge_search"),
])  # fmt: skip
def test_what_was_stopped_or_refused_or_is_our_own_has_no_result(send, payload):
    host, name, tool, fields = payload
    events = send(host, name, tool, MAKE | {"file_path": "a"}, **fields)
    assert [type(event) for event in events] in ([], [BeforeTool], [Unreported])


@pytest.mark.parametrize(("payload", "given", "edits"), [
    (claude({"content": "x"}, "Write"), {"content": "b"}, (("", "b"),)),
    (claude({}, "MultiEdit"), {"edits": [{"old_string": "a", "new_string": "b"}, 7]}, (("a", "b"),)),
    (claude({}, "NotebookEdit"), {"new_source": "b"}, (("", "b"),)),
    (claude({"file": {"content": "x"}}, "Read"), {}, ()),
    (gemini("Here is the updated code: x", "replace"), {"old_string": "a", "new_string": ""}, (("a", ""),)),
    (gemini("x", "grep_search"), {"dir_path": "a"}, ()),
    (plugin("x", "edit"), {"oldString": "a", "newString": "b"}, (("a", "b"),)),
    (plugin("1: x", "read"), {}, ()),
])  # fmt: skip
def test_a_file_tool_has_its_edits_and_no_result(send, payload, given, edits):
    host, name, tool, fields = payload
    [event] = send(host, name, tool, {"file_path": "a", "path": "a", **given}, **fields)
    assert (type(event), event.call.edits, event.result) == (AfterTool, edits, "")


def test_claude_codes_to_dos_come_whole_or_one_at_a_time(send):
    def todos(tool, given, **response):
        events = send("claude-code", "PostToolUse", tool, given, tool_response=response)
        return [event for event in events if isinstance(event, Todos)]

    listed = [{"content": "Pack", "status": "completed"}, {"content": "Ship", "status": "in_progress"}, "junk"]
    assert todos("TodoWrite", {"todos": listed}) == [Todos((("Pack", "Pack", False), ("Ship", "Ship", True)))]
    assert todos("TaskCreate", {"subject": "Pack"}, task={"id": "1"}) == [Todos((("1", "Pack", True),), False)]
    assert todos("TaskUpdate", {"taskId": "1", "status": "deleted"}) == [Todos((("1", "", False),), False)]
    assert todos("TaskUpdate", {"taskId": "1", "owner": "me"}) == todos("TodoWrite", {"todos": "junk"}) == []


def test_claude_code_gets_bare_text_before_a_compaction_and_nothing_at_its_own_messages(send):
    send("claude-code", "PreCompact", custom_instructions=None)
    assert send.reply == TOLD.encode()
    assert (send("claude-code", "Stop", last_assistant_message="Done."), send.reply) == (
        [Answer("Done."), Finishing()],
        b"",
    )
    assert send("claude-code", "UserPromptSubmit", prompt="<task-notification>\n<task-id>b1</task-id>") == []


def rows(path, *values):
    path.write_text("".join(f"{json.dumps(row, separators=(',', ':'))}\n" for row in values), encoding="utf-8")
    return {"transcript_path": str(path)}


def test_codexs_exit_code_and_whole_output_are_read_from_its_transcript(send, tmp_path):
    items = (
        {"type": "CommandExecution", "id": f"call_{code}", "aggregated_output": "early\nlate", "exit_code": code}
        for code in (0, 2)
    )
    transcript = rows(tmp_path / "t.jsonl", "junk", *({"payload": {"item": item}} for item in items))
    events = (
        send("codex", "PostToolUse", "Bash", MAKE, tool_response="late", tool_use_id=f"call_{code}", **transcript)
        for code in (0, 2, 9)
    )
    assert [(e.result, e.failed) for [e] in events] == [("early\nlate", False), ("early\nlate", True), ("late", None)]
    assert send("codex", "PostCompact", **transcript) == []


def test_each_of_geminis_compressions_opens_the_same_sessions_context_once(send, tmp_path):
    def compression(summary):
        thanks = "Got it. Thanks for the additional context!"
        return {"type": "user", "content": [{"text": summary}]}, {"type": "gemini", "content": [{"text": thanks}]}

    def load_is_forced():
        send("gemini", "BeforeTool", "mcp_cuecard_knowledge_load", **transcript)
        return b"force" in send.reply

    written = []
    for summary in ("First.", "Second."):
        written += compression(summary)
        transcript = rows(tmp_path / "t.jsonl", *written)
        assert send("gemini", "AfterAgent", prompt_response="Done.", **transcript) == [Answer("Done."), Finishing()]
        assert load_is_forced()
        assert send("gemini", "AfterTool", **transcript) == [Compacted(summary), Start("compact")]
        assert send("gemini", "AfterTool", **transcript) == []
        assert not load_is_forced()
    assert [str(context_id) for context_id in send.listeners] == ["s"]
