"""What repeats a tool's output is not stored, though the hook with that output is lost or stored late."""

import json
import time
from datetime import UTC, datetime

import pytest
from support.driver import put
from support.session import stored_bytes

from cuecard.doors.daemon import workspaces
from cuecard.system import transport

SECRETS = "Rosalind Teague, Narwhal33x, marmaladesky"
CALLS = {
    "command": {"tool_name": "Bash", "tool_input": {"command": "./show"}},
    "server": {"tool_name": "mcp__shop__get", "tool_input": {"id": 7}},
    "server's shell": {"tool_name": "mcp__box__exec", "tool_input": {"command": "./show"}},
}


def leaked():
    everything = stored_bytes().lower()
    return [each for each in ("teague", "narwhal", "marmalade") if each.encode() in everything]


def request(agent, event, **fields):
    """A hook that begins now, to be handled later."""
    payload = {"hook_event_name": event, "session_id": agent.name, "cwd": str(agent.project.root), **fields}
    now = time.time()
    return transport.request(
        "hook", host=agent.host, payload=json.dumps(payload).encode(), began=now, deadline=now + 60
    )


def repeat(agent):
    agent.run("./connect Narwhal33x marmaladesky")
    agent.edit("cache.py", "connect()", "connect('Narwhal33x', 'marmaladesky')")
    agent.fail("./login marmaladesky", "Error: Narwhal33x was refused")
    agent.todos(**{"Call Rosalind Teague": "pending"})
    agent.answer(f"The customer is {SECRETS}.")


@pytest.mark.parametrize("host", ["claude-code", "codex"])
@pytest.mark.parametrize("call", CALLS)
def test_a_result_that_never_comes(session, texts, host, call):
    (agent := session("s1", host)).prompt("Who is the customer, and can you connect?")
    agent.hook("PreToolUse", **CALLS[call])
    repeat(agent)
    assert texts(source="answer") == [] and "Ran: ./connect [masked]" in texts()
    agent.prompt("Go on with the cache")
    agent.answer("Done so. The cache of Rosalind Teague now expires hourly, and takes Narwhal33x.")
    assert texts()[-1] == "Done so. The cache of [masked] now expires hourly, and takes [masked]."
    assert leaked() == []


def test_a_result_that_comes_late_masks_what_was_stored_since(session, texts):
    (agent := session("s1")).prompt("Who is the customer?")
    late = request(agent, "PostToolUse", **CALLS["server"], tool_response=SECRETS)
    repeat(agent)
    assert leaked() != []
    workspaces.record_left_over([late])
    assert leaked() == []
    assert texts()[-1] == "The customer is [masked], [masked], [masked]." and len(texts()) == 6


def test_the_daemon_does_not_take_words_that_it_stored_too_soon_for_harmless(session, texts):
    late = request(agent := session("s1"), "PostToolUse", **CALLS["server"], tool_response=SECRETS)
    repeat(agent)
    agent.desk.hook(late)
    agent.answer("Again, it is Narwhal33x.")
    assert leaked() == []


def test_a_start_that_comes_late_takes_the_answer_back_unless_its_result_was_seen(session, texts):
    lost, seen = session("lost"), session("seen")
    starts = [request(agent, "PreToolUse", **CALLS["command"]) for agent in (lost, seen, seen)]
    seen.run("./show", "all quiet")
    lost.answer(f"The customer is {SECRETS}.")
    seen.answer("The queue is empty.")
    workspaces.record_left_over(starts)
    assert (texts(source="answer"), leaked()) == (["The queue is empty."], [])


def test_without_a_daemon(project, session, texts):
    agent = session("s1")
    for event, fields in (
        ("PreToolUse", CALLS["command"]),
        ("PostToolUse", {"tool_name": "Bash", "tool_input": {"command": "./connect marmaladesky"}}),
    ):
        workspaces.hook_without_daemon(request(agent, event, **fields))
    assert (texts(), leaked()) == (["Ran: ./connect [masked]"], [])


def test_a_private_file_is_known_from_the_start_of_its_read(project, session):
    path = project.write("../export.csv", SECRETS)
    (agent := session("s1")).hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(path)})
    repeat(agent)
    assert leaked() == []


def test_ordinary_turns_lose_nothing(project, session, texts):
    project.write("no-wipe.md", "---\nguards:\n  - command: ./wipe*\n---\nNever wipe.")
    (agent := session("s1")).prompt("Start the server and mend the basket")
    assert agent.blocked("./wipe all") and not agent.blocked("npm test") and not agent.blocked("npm run dev")
    assert not agent.blocked("./worker") and not agent.blocked("apply_patch <<'E'\n*** Begin Patch\n*** End Patch\nE")
    agent.tool("Bash", {"backgroundTaskId": "b1"}, command="./worker")
    agent.hook("PreToolUse", **CALLS["server"], agent_id="helper")
    agent.hook("PreToolUse", **CALLS["command"], tool_use_id="t1")
    agent.hook("PostToolUse", tool_name="Bash", tool_input={"command": "./show --rewritten"}, tool_use_id="t1")
    agent.edit("basket.py", "total = 0", "total = sum(prices)")
    agent.answer(answer := "Mended it. Totals now include shipping, and the server on 8080 waits 25000 ms for Redis.")
    assert texts()[-3:] == ["Ran: ./show --rewritten", "Changed: basket.py\n- total = 0\n+ total = sum(prices)", answer]


def test_a_transcript_shows_what_a_call_without_a_hook_came_to(tmp_path, session, texts):
    (agent := session("s1")).prompt("Ship the basket")
    results = {"t1": "The user doesn't want to proceed with this tool use.", "t2": "Exit code 1\nNarwhal33x is locked"}
    with (transcript := tmp_path / "transcript.jsonl").open("w") as file:
        for call_id, text in results.items():
            agent.hook("PreToolUse", **CALLS["command"], tool_use_id=call_id)
            block = {"type": "tool_result", "content": text, "is_error": True, "tool_use_id": call_id}
            print(json.dumps({"message": {"content": [block]}}, separators=(",", ":")), file=file)
        file.write('{"message":{"content":"is_error":true')
    said = "Left the release to Docker Compose, since {} cannot log in."
    agent.hook("Stop", last_assistant_message=said.format("Narwhal33x"), transcript_path=str(transcript))
    assert (texts(source="answer"), leaked()) == ([said.format("[masked]")], [])


@pytest.mark.parametrize("name", ["secrets.yaml", "data/customers.csv", "../export.csv"])
def test_what_a_prompt_attaches_is_not_repeated(project, session, texts, name):
    put(project.root / name, SECRETS)
    (agent := session("s1")).prompt(f"Who is in @{name}?")
    repeat(agent)
    assert leaked() == [] and len(texts(source="answer")) == 1


def test_what_the_users_own_command_printed_is_not_repeated(tmp_path, session, texts):
    (agent := session("s1")).prompt("Who is the customer?")
    ran = {"git status": "On branch Heron", "./show": SECRETS}
    with (transcript := tmp_path / "transcript.jsonl").open("w") as file:
        for command, output in ran.items():
            for text in (f"<bash-input>{command}</bash-input>", f"<bash-stdout>{output}</bash-stdout>"):
                row = {"message": {"content": text}, "timestamp": datetime.now(UTC).isoformat()}
                print(json.dumps(row, separators=(",", ":")), file=file)
    agent.run("./connect Narwhal33x")
    agent.hook("Stop", last_assistant_message=f"Heron has {SECRETS}.", transcript_path=str(transcript))
    assert (texts(source="answer"), leaked()) == (["Heron has [masked], [masked], [masked]."], [])
