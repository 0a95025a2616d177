"""What is kept of a session, and what is not."""

import sqlite3
import time

import pytest
from support.session import stored_bytes


def test_what_was_asked_run_changed_and_answered_is_kept_with_its_circumstances(project, session):
    agent = session("s1")
    agent.prompt("Round invoice totals half up")
    agent.edit("src/invoice.py", "a = 1\ntotal = round(x)", "a = 1\ntotal = half_up(x)")
    agent.run("pytest -q", "....\n4 passed in 0.2s")
    agent.answer("Totals now use half_up, because banker's rounding lost cents.")
    agent.hook("PostCompact", compact_summary="<analysis>musing</analysis><summary>Invoices round half up.</summary>")
    kept = project.knowledge.observations()[::-1]
    assert [(each.source, each.text) for each in kept] == [
        ("prompt", "Round invoice totals half up"),
        ("edit", "Changed: src/invoice.py\n- total = round(x)\n+ total = half_up(x)"),
        ("command", "Ran: pytest -q\n....\n4 passed in 0.2s"),
        ("answer", "Totals now use half_up, because banker's rounding lost cents."),
        ("summary", "Invoices round half up."),
    ]
    assert {(each.session, each.host, each.branch) for each in kept} == {("s1", "claude-code", "main")}
    assert kept[1].files == kept[3].files == ("src/invoice.py",)
    assert project.git("status", "--porcelain") == ""


def test_junk_is_not_kept(project, session, texts):
    agent = session("s1")
    for prompt in ("ok thanks", "/compact", "  ", "<task-notification>build finished</task-notification>"):
        agent.prompt(prompt)
    for command in ("ls -la", "cat a.py | head", "git status", "cd src && grep -rn Error .", "cuecard search logs"):
        agent.run(command, "a.py:3: ValueError: bad things")
    agent.fail("grep nothing a.py", "")
    agent.tool("Read", {"file": {"content": "some code"}}, file_path=str(project.root / "a.py"))
    agent.tool("mcp__cuecard__knowledge_search", "a note", query="logs")
    agent.hook("UserPromptSubmit", prompt="Search the code for invoices", agent_id="a1")
    agent.answer("Done.")
    assert texts() == []


def test_long_output_keeps_its_telling_lines(session, texts):
    noise = "\n".join(f"\x1b[32mcompiling unit {number}\x1b[0m" for number in range(700))
    session("s1").fail("make", f"{noise}\nsrc/a.c:4:2: error: unknown type name 'u8'\n{noise}\nmake: *** [all] Error 1")
    [text] = texts()
    assert len(text) < 400
    assert "\x1b" not in text
    assert "unknown type name 'u8'" in text
    assert text.endswith("make: *** [all] Error 1")


def test_repeats_are_one_observation_and_our_own_words_are_none(project, session):
    project.knowledge.remember("CI runs on Fridays.")
    for number in range(3):
        agent = session(f"s{number}")
        told = agent.prompt("when does CI run?")
        assert "Fridays" in told
        agent.prompt(f"{told}\nwhen does CI run?")
        agent.run("npm test", f"{told}\n{10 + number} passing")
    command, prompt = project.knowledge.observations()
    assert (prompt.text, prompt.count, sorted(prompt.sessions)) == ("when does CI run?", 6, ["s0", "s1", "s2"])
    assert (command.text, command.count) == ("Ran: npm test\n12 passing", 3)


def test_secrets_private_spans_and_env_files_reach_no_byte(project, session, texts):
    (project.root / ".env").write_text("GREETING=mauve-otter-17\nMODE=development\n", encoding="utf-8")
    (project.root / "innocent").symlink_to(project.root / "deploy.pem")
    agent = session("s1")
    agent.prompt("deploy with DB_PASSWORD=example-not-real and <private>teal heron</private>, greeting mauve-otter-17")
    agent.fail("./start", "Error: rejected mauve-otter-17 with DB_PASSWORD=example-not-real")
    agent.run("echo LATER=plum-badger >> .env")
    agent.run("make && cat config/.env.local", "OTHER=sable-finch")
    agent.run("cat innocent && make", "ochre-vole")
    agent.run("make && env", "SHELL_THING=umber-newt")
    agent.edit(".env.production", "A=jade-stoat", "A=ruby-stoat")
    agent.run("./start", f"<private>{'filler ' * 40_000}coral-lynx</private> started")
    agent.answer("The file says MODE=development and mauve-otter-17; the development server is up.")
    agent.todos(**{"rotate DB_PASSWORD=example-not-real": "pending"})
    everything = stored_bytes()
    secrets = "example-not-real heron mauve-otter badger sable-finch ochre-vole umber-newt stoat coral-lynx"
    assert [secret for secret in secrets.split() if secret.encode() in everything] == []
    assert "the development server is up" in texts(source="answer")[0]
    assert "Changed: .env" in texts(source="fix")[0]


@pytest.mark.parametrize("action", ["pause", "off"])
def test_capture_can_be_stopped_and_resumed(project, session, texts, action):
    project.write("logs.md", "# Logs\n\nLogs are kept for 18 days.")
    assert project.json("capture", action)["on"] is False
    assert "18 days" in session("s1").prompt("how long are logs kept for the walrus?")
    assert b"walrus" not in stored_bytes()
    assert project.run("capture", "on").stdout == "Capture is on.\n"
    session("s1").prompt("Feed the walrus")
    assert texts() == ["Feed the walrus"]


def test_a_project_can_tighten_the_users_capture_settings_but_not_loosen_them(home, project, session, texts):
    (users := home / "c/config/config.toml").parent.mkdir(parents=True)
    users.write_text("skip_tools = ['Web*', 'answer']", encoding="utf-8")
    project.write("../.cuecard/config.toml", "capture = true\nskip_tools = []\nskip_paths = ['legal/**']")
    agent = session("s1")
    agent.tool("WebFetch", "a page", url="https://example.invalid")
    agent.answer("The contract is signed.")
    agent.edit("legal/terms.md", "a", "b")
    agent.run("pandoc legal/terms.md", "terms")
    agent.run("make")
    users.write_text("capture = false", encoding="utf-8")
    agent.run("make install")
    assert texts() == ["Ran: make"]


def test_without_a_daemon_a_locked_store_holds_no_hook_up_and_loses_nothing(project, texts):
    def run(command):
        output = {"stdout": "DB_PASSWORD=example-not-real"}
        given = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}
        project.hook("PostToolUse", env={"CUECARD_DAEMON": "0"}, **given)

    run("make test")
    with sqlite3.connect(project.knowledge.forget(project.knowledge.observe("a stand-in")).path) as rival:
        rival.execute("BEGIN IMMEDIATE")
        run("make lint")
        assert len(texts()) == 1
    rival.close()
    give_up = time.monotonic() + 60
    while len(texts()) < 2 and time.monotonic() < give_up:
        time.sleep(0.05)
    assert texts() == [f"Ran: make {each}\nDB_PASSWORD=[masked]" for each in ("test", "lint")]
    assert b"example-not-real" not in stored_bytes()


def test_a_secret_file_is_kept_out_where_no_command_names_it(project, session, texts):
    project.write("../svc/.env", "HOOK=mauve-otter-17")
    project.write("../.cuecard/config.toml", "skip_paths = ['legal/**']")
    agent = session("s1")
    agent.run("./report", "calling mauve-otter-17")
    agent.run("grep -rn X . && make a", "./far/.env:1:X=sable-finch")
    agent.run("make b; git show", "+++ b/far/.env\n+X=umber-newt")
    agent.run("grep -rn X . && make c", "./legal/a.txt:1:X plum-badger")
    agent.prompt("Mail the customer <private>who is Yakcorp")
    assert len(texts()) == 5
    assert [word for word in (b"otter", b"finch", b"newt", b"badger", b"Yakcorp") if word in stored_bytes()] == []


def test_talk_of_an_error_and_a_look_that_misses_are_no_failures(session, texts):
    codex = session("s1", "codex")
    codex.run('git commit -m "Fix error: build failed on CI"', "[main 1a2b3c4] Fix error: build failed on CI")
    codex.run("docker logs api", "ValueError: long ago")
    session("s2").fail("ls nope", "ls: cannot access 'nope': No such file or directory")
    assert texts(source="failure") == []
