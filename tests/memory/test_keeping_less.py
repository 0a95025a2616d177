"""Only output that is known to be useful and harmless is stored."""

import json

import pytest
from support.session import stored_bytes

PRIVATE = "Kestrelmoor"
UNKNOWN = [
    "terraform output -raw db_password",
    "aws secretsmanager get-secret-value --secret-id db",
    "vault kv get db",
    "op read op://dev/db/password",
    "echo $DB_PASSWORD",
    "docker exec api env",
    "kubectl exec api -- printenv X",
    "mysql -e 'select * from customers'",
    "curl https://crm.example.invalid/people",
    "python report.py",
    "./report",
    "cargo run",
    "go env",
    "npm test; cat people.csv",
    "npm test && echo $X",
    "npm test && echo `whoami`",
    "cat people.csv | pytest",
    "npm test | tail -3 people.csv",
    "npm test | grep -r x",
    "make build && ./app",
    "make print-secrets",
    "make check-secrets",
    "make test dump",
    "make -p",
    "mvn help:effective-settings",
    "npm run export-users",
    "npm run test:show-env",
    "npm config get registry",
    "pip config list",
    "yarn config list",
    "uv run report.py",
    "bash -c 'make; ./report'",
    "docker compose config",
    "set -x; make",
]
KNOWN = [
    "pytest -q",
    "python -m pytest tests 2>&1 | tail -20",
    "cd web && npm test; echo exit=$?",
    "source .venv/bin/activate && uv run ruff check .",
    "npm run build",
    "pnpm lint",
    "npx tsc --noEmit",
    "bash -lc 'cargo test'",
    "go vet ./...",
    "make -j4 all",
    "./gradlew :app:assembleDebug",
    "mvn clean verify",
    "python manage.py test",
    "sudo apt-get install -y jq",
    "pip install pyyaml",
    "docker build .",
]


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_other_commands_are_kept_without_their_output(session, texts, host):
    agent = session("s1", host)
    for command in UNKNOWN:
        agent.run(command, PRIVATE)
    assert texts() == [f"Ran: {command}" for command in UNKNOWN]
    assert PRIVATE.encode() not in stored_bytes()


def test_builds_tests_linters_and_package_managers_keep_their_results(session, texts):
    for command in KNOWN:
        session("s1").run(command, "All is well")
    assert texts() == [f"Ran: {command}\nAll is well" for command in KNOWN]


ROWS = (
    f"7\tDana {PRIVATE}\t52000",
    f"| 7 | Dana {PRIVATE} | ERROR |",
    f"7,{PRIVATE},error: card declined,52000",
    f"Dana {PRIVATE}    52000    ERROR    open",
    f'{{"name": "{PRIVATE}", "status": "Error: declined"}}',
    f"(7, '{PRIVATE}', 'Error: declined')",
    f"Dana {PRIVATE} 52000 ERROR open",
    f"name: {PRIVATE}, note: unable to pay",
    f"  error: '{PRIVATE} declined',",
    f"Dana lives at 14 {PRIVATE} Lane",
)


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_failure_keeps_its_error_and_none_of_the_rows_around_it(session, texts, host):
    agent, rows = session("s1", host), "\n".join(ROWS)
    agent.fail("mysql < report.sql", f"{rows}\nERROR 1146 (42S02): Table 'shop.refunds' doesn't exist\n{rows}")
    agent.fail("python export.py", f"ValueError: these rows are bad:\n{ROWS[-1]}")
    agent.fail("node export.js", f'Error: cannot save {{"name": "{PRIVATE}"}}')
    agent.fail("npm test; ./export", f"{rows}\nError: disk full")
    session("s2").fail("./export", ROWS[-1])
    assert [text.partition("\n")[2] for text in texts(source="failure")] == [
        "ERROR 1146 (42S02): Table 'shop.refunds' doesn't exist",
        "ValueError: these rows are bad:",
        "Error: cannot save …",
        "Error: disk full",
        "",
    ]
    assert PRIVATE.lower().encode() not in stored_bytes().lower()


def test_an_error_that_is_not_stored_still_brings_its_fix(session):
    agent = session("s1")
    agent.fail("./export", "the spool needs a folder")
    agent.run("mkdir spool")
    agent.run("./export")
    assert session("s2").fail("./export", "the queue needs a folder") == ""
    assert "mkdir spool" in session("s2").fail("./export", "the spool needs a folder")


def test_a_secret_that_the_shell_would_put_into_a_failing_command_is_not_stored(session):
    session("s1").fail(f"DB_PASSWORD={PRIVATE}7; ./report $DB_PASSWORD", "Error: no entry")
    assert b"./report" in stored_bytes()
    assert PRIVATE.encode() not in stored_bytes()


def call_everything(agent):
    agent.tool("mcp__mail__search", f"mail of {PRIVATE}", query=PRIVATE)
    agent.hook("PostToolUseFailure", tool_name="mcp__hr__get", tool_input={}, error=f"Error: {PRIVATE} is on leave")
    agent.tool("WebFetch", "the manual", url="https://example.invalid")
    agent.run("terraform plan -no-color", "2 to add")
    agent.run("terraform plan; terraform output", PRIVATE)


def test_only_the_user_can_name_further_tools_and_commands(home, project, session, texts):
    project.write("../.cuecard/config.toml", "keep_tools = ['*']\nkeep_commands = ['terraform *']")
    call_everything(session("s1"))
    assert texts() == ["Ran: terraform plan -no-color", "Ran: terraform plan; terraform output"]
    (users := home / "c/config/config.toml").parent.mkdir(parents=True, exist_ok=True)
    users.write_text("keep_tools = ['web*']\nkeep_commands = ['terraform plan']", encoding="utf-8")
    call_everything(session("s2"))
    assert [text.partition("\n")[2] for text in texts()] == ["the manual", "2 to add", ""]
    assert PRIVATE.encode() not in stored_bytes()


def test_an_import_keeps_no_more_than_live_capture(project, texts):
    calls = [("bash", {"command": "vault kv get db"}), ("bash", {"command": "cat people.csv"}), ("mail_search", {})]
    calls += [("read", {"filePath": "people.csv"}), ("webfetch", {"url": "https://example.invalid"})]
    rows = [{"id": at, "tool": tool, "args": args, "result": PRIVATE} for at, (tool, args) in enumerate(calls, 1)]
    project.run("import", project.write("../../bank.json", json.dumps(rows)))
    assert texts() == ["Ran: vault kv get db"]
    assert PRIVATE.encode() not in stored_bytes()
