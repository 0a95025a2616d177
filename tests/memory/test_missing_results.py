"""What repeats a tool's output is not stored, though the hook with that output is lost or stored late."""

import json
import time
from contextlib import closing

import pytest
from support import records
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


@pytest.mark.parametrize("name", ["secrets.yaml", "data/customers.csv", "../export.csv"])
def test_what_a_prompt_attaches_is_not_repeated(project, session, texts, name):
    put(project.root / name, SECRETS)
    (agent := session("s1")).prompt(f"Who is in @{name}?")
    repeat(agent)
    assert leaked() == [] and len(texts(source="answer")) == 1


WITH_RECORD = [records.ClaudeCode, records.Codex, records.Copilot, records.Gemini, records.OpenCode]
HOSTS = [*WITH_RECORD, records.Cursor, records.VSCode]
CODE, PLAIN = "marzipan = Heron47x()", "Permission was denied, so Docker Compose ships the marzipan on port 47113."


@pytest.fixture
def agent(request, project):
    with closing(workspaces.Workspaces(resident=True)) as desk:
        (agent := request.param(desk, project)).prompt("Who is the customer?")
        yield agent


@pytest.mark.parametrize("agent", HOSTS, indirect=True)
def test_a_refused_call_costs_nothing(agent, texts):
    for number, refusal in enumerate(agent.refusals):
        agent.begin(f"./show {number}")
        agent.refused(refusal)
    agent.edit(CODE)
    agent.answer(PLAIN)
    assert texts() == ["Who is the customer?", f"Changed: a.py\n+ {CODE}", PLAIN]


@pytest.mark.parametrize("agent", HOSTS, indirect=True)
def test_nor_does_one_that_ends_its_turn(agent, texts):
    agent.begin("./show")
    agent.refused(agent.refusals[-1])
    agent.prompt("Ship it some other way")
    agent.answer(PLAIN)
    assert texts(source="answer") == [PLAIN]


@pytest.mark.parametrize("agent", HOSTS, indirect=True)
def test_a_refusal_settles_no_other_call_and_no_later_try(agent, texts):
    agent.begin("./show")
    agent.refused(agent.refusals[0])
    agent.begin("./show")
    agent.begin("./list")
    agent.refused(agent.refusals[0])
    agent.answer(f"It is {SECRETS}.")
    assert (texts(source="answer"), leaked()) == ([], [])


@pytest.mark.parametrize("agent", HOSTS, indirect=True)
def test_the_values_in_an_error_are_not_repeated(agent, texts):
    agent.begin("./show")
    agent.refused(f"{agent.refusals[0]} Narwhal33x is locked")
    agent.answer("Left it, since Narwhal33x cannot log in.")
    assert (texts(source="answer"), leaked()) == (["Left it, since [masked] cannot log in."], [])


@pytest.mark.parametrize("agent", WITH_RECORD, indirect=True)
def test_the_hosts_record_makes_up_for_a_lost_hook(agent, texts):
    agent.begin("./show")
    agent.printed(SECRETS)
    agent.edit("marzipan = 'marmaladesky'")
    agent.answer(f"Heron has {SECRETS}.")
    assert texts()[1:] == ["Changed: a.py\n+ marzipan = '[masked]'", "Heron has [masked], [masked], [masked]."]
    assert leaked() == []


@pytest.mark.parametrize("agent", HOSTS, indirect=True)
def test_a_record_without_the_output_makes_up_for_nothing(agent, texts):
    agent.begin("./show")
    agent.left_running()
    agent.answer(f"It is {SECRETS}.")
    assert (texts(source="answer"), leaked()) == ([], [])


@pytest.mark.parametrize("agent", [records.VSCode], indirect=True)
def test_an_error_whose_words_are_not_recorded_costs_only_new_values(agent, texts):
    agent.begin("./show")
    agent.ended(success=False)
    agent.answer("Left the marzipan, since Narwhal33x cannot log in.")
    assert texts(source="answer") == ["Left the marzipan, since [masked] cannot log in."]


@pytest.mark.parametrize("agent", WITH_RECORD, indirect=True)
@pytest.mark.parametrize("is_between_turns", [True, False])
def test_what_the_users_own_command_printed_is_not_repeated(agent, texts, is_between_turns):
    agent.user_ran("git status", "On branch Heron")
    agent.user_ran("./show", SECRETS)
    if is_between_turns:
        agent.prompt("And who is that?")
    agent.edit("connect('Narwhal33x')")
    assert leaked() == [] or not is_between_turns  # since the turn may never end
    agent.answer(f"Heron has {SECRETS}.")
    assert (texts(source="answer"), leaked()) == (["Heron has [masked], [masked], [masked]."], [])


@pytest.mark.parametrize("agent", WITH_RECORD[:-1], indirect=True)
def test_rows_that_are_cut_or_of_another_shape_hide_no_result(agent, texts):
    agent.begin("./show")
    agent.printed(SECRETS)
    rows = agent.transcript.read_text().splitlines()
    odd = [each for row in rows for each in (row[:-9], f"[{row}]", row.replace(':{"', ':{"x'), row[:-2] + 'x"}')]
    put(agent.transcript, "\n".join([*odd, *rows, *odd, ""]))
    agent.answer(f"Heron has {SECRETS}.")
    assert (texts(source="answer"), leaked()) == (["Heron has [masked], [masked], [masked]."], [])


DAMAGE = {
    "after a row that was cut": lambda rows: b'{"type":"assistant","mess' + rows,
    "after a row with no line end": lambda rows: b'{"type":"other"}' + rows,
    "after the zeros of a crash": lambda rows: bytes(4096) + rows,
    "cut": lambda rows: rows[:-20],
    "cut, and its command too": lambda rows: b"".join(row[:-20] + b"\n" for row in rows.splitlines()),
    "its first row cut": lambda rows: rows.replace(b'"}\n', b"\n", 1),
    "a bad byte": lambda rows: rows.replace(b"Rosalind", b"\xc3 Rosalind"),
    "saved on Windows": lambda rows: b"\xef\xbb\xbf" + rows.replace(b"\n", b"\r\n\r\n"),
}


@pytest.mark.parametrize("agent", WITH_RECORD[:-1], indirect=True)
@pytest.mark.parametrize("damage", DAMAGE)
def test_what_the_users_own_command_printed_is_not_repeated_though_its_row_is_damaged(agent, texts, damage):
    put(agent.transcript, "")
    agent.user_ran("./show", f"{SECRETS}, and so on")
    agent.transcript.write_bytes(DAMAGE[damage](agent.transcript.read_bytes()))
    agent.prompt("And who is that?")
    agent.answer(f"Heron has {SECRETS}.")
    assert (texts(source="answer"), leaked()) == (["Heron has [masked], [masked], [masked]."], [])


@pytest.mark.parametrize("agent", [records.ClaudeCode], indirect=True)
def test_a_subagents_refusal_is_found_in_its_own_transcript(agent, texts):
    agent.id, main = "t1", agent.transcript
    agent.hook("PreToolUse", **CALLS["command"], tool_use_id=agent.id, agent_id="a")
    put(own := main.with_suffix("") / "subagents/agent-a.jsonl", "")
    agent.transcript = own
    agent.refused(agent.refusals[0])
    agent.transcript = main
    agent.answer(PLAIN)
    assert texts(source="answer") == [PLAIN]
