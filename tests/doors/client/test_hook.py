"""Whatever happens, a hook exits 0 with nothing on stderr. `Project.hook` checks both."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import daemon
from support.project import LAUNCHER

from cuecard.system import places

LOGGING = "Add logging to the label printer. Which log level should I use?"
IN_LOGGING = "Logs are kept for 18 days"
NO_DAEMON = {"CUECARD_DAEMON": "0"}

pytestmark = pytest.mark.slow


def send(project, data, host="claude-code", command=LAUNCHER):
    finished = subprocess.run([*command, "hook", host], cwd=project.root, input=data, capture_output=True, timeout=60)
    assert (finished.returncode, finished.stderr) == (0, b"")
    return finished.stdout


def payload(prompt=LOGGING, **fields):
    return json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt, **fields}).encode()


def ask(project, prompt=LOGGING, **options):
    return project.told("UserPromptSubmit", prompt=prompt, **options)


def test_a_bad_payload_gets_nothing_and_is_logged(engineering):
    first = daemon.warm(engineering)
    bad = [b"", b"\xff\xfe\0garbage", b"null", b"[]", b"{}", b"[" * 100_000, payload()[:-5]]
    bad += [payload(prompt=[1]), payload(session_id=7), payload(cwd={}), payload(tool_input="x")]
    assert [send(engineering, data) for data in bad] == [b""] * len(bad)
    assert daemon.log().count("not a Claude Code payload") == len(bad)
    assert send(engineering, payload(), host="emacs") == b""
    assert "Use one of: claude-code" in daemon.log()
    assert daemon.pid() == first


def test_odd_values_are_answered_without_a_fault(engineering):
    daemon.warm(engineering)
    for fields in ({"prompt": None}, {"prompt": ""}, {"prompt": "\0\ud83d"}):
        assert engineering.hook("UserPromptSubmit", **fields) == {}
    for given in (
        {},
        {"file_path": "a\0.md", "command": "cat 'a\0.md"},
        {"file_path": "\ud83d.md", "command": [".md"]},
    ):
        for tool in ("Read", "Bash"):
            assert engineering.hook("PostToolUse", tool_name=tool, tool_input=given, tool_response=[1]) == {}
    assert IN_LOGGING in ask(engineering, f"{LOGGING} \ud83d", session="../\0\ud83d", cwd="/\0\ud83d")
    assert IN_LOGGING.encode() in send(engineering, b"\xef\xbb\xbf" + payload())
    assert daemon.log() == ""


def test_a_huge_prompt_is_answered_and_a_larger_payload_ignored(engineering):
    daemon.warm(engineering)
    pasted = "token=ab c\n" * 1_000_000
    assert IN_LOGGING in ask(engineering, f"{LOGGING}\n```\n{pasted}```")
    assert daemon.log() == ""
    assert engineering.hook("UserPromptSubmit", prompt=pasted * 2) == {}
    assert "over 16 MB" in daemon.log()


def test_a_host_that_never_closes_stdin_is_not_kept_waiting(project):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*LAUNCHER, "hook", "claude-code"], cwd=project.root, **pipes) as hook:
        assert (hook.wait(60), hook.stdout.read(), hook.stderr.read()) == (0, b"", b"")
    assert "gave up" in daemon.log()


@pytest.mark.parametrize("variables", [{}, NO_DAEMON], ids=["daemon", "no daemon"])
def test_bad_settings_are_told_once_and_silence_the_hook_until_they_are_corrected(engineering, variables):
    settings = engineering.write("../.cuecard/config.toml", "max_notes = [")
    assert list(engineering.hook("UserPromptSubmit", prompt="audit_trail", env=variables)) == ["systemMessage"]
    assert engineering.hook("UserPromptSubmit", prompt="audit_trail", env=variables) == {}
    assert f"{settings}: is not valid TOML" in daemon.log()
    settings.unlink()
    assert IN_LOGGING in ask(engineering, "audit_trail", env=variables)


@pytest.mark.empty_home
def test_a_garbage_index_and_ledger_are_replaced(engineering):
    daemon.warm(engineering)
    assert IN_LOGGING in ask(engineering)
    engineering.run("daemon", "stop")
    stores = list(Path(os.environ["CUECARD_HOME"]).rglob("*.sqlite*"))
    assert {"index", "vectors", "ledger"} <= {name for path in stores for name in (path.parent.name, path.stem)}
    for path in stores:
        path.write_bytes(b"garbage" * 1000)
    daemon.warm(engineering)
    assert [IN_LOGGING in ask(engineering) for _ in range(2)] == [True, False]
    assert "ledger.sqlite: damaged" in daemon.log()


def test_a_home_that_cannot_be_written_still_gives_exact_matches(engineering):
    blocked = {"CUECARD_HOME": str(engineering.write("../file", "") / "home")}
    assert IN_LOGGING in ask(engineering, "audit_trail", env=blocked)


def test_any_script_survives_a_legacy_console_encoding(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    project.write("route.md", "# Route\n\nOPS-4417 goes Łódź → Đà Nẵng.\n")
    data = '{"hook_event_name": "UserPromptSubmit", "prompt": "OPS-4417 → Łódź"}'.encode()
    reply = json.loads(send(project, data, command=[sys.executable, "-m", "cuecard"]))
    assert "Łódź → Đà Nẵng" in reply["hookSpecificOutput"]["additionalContext"]
    assert project.json("why")["prompt"] == "OPS-4417 → Łódź"


@pytest.mark.empty_home
def test_cuecard_off_says_nothing_and_starts_and_stores_nothing(engineering):
    for event in ("SessionStart", "UserPromptSubmit"):
        assert engineering.hook(event, prompt=LOGGING, env={"CUECARD_OFF": "1"}) == {}
    assert not os.path.exists(os.environ["CUECARD_HOME"])
    assert IN_LOGGING in ask(engineering, "audit_trail", env={"CUECARD_OFF": "0"})


@pytest.mark.parametrize(("missing", "cause"), [("daemon", "is not running"), ("model", "cuecard model pull")])
def test_without_the_daemon_or_the_model_there_are_only_exact_matches_and_pointers(
    engineering, monkeypatch, tmp_path, missing, cause
):
    if missing == "daemon":
        monkeypatch.setenv("CUECARD_DAEMON", "0")
    else:
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
        daemon.warm(engineering)
    first = engineering.hook("UserPromptSubmit", prompt=LOGGING)
    assert "- logging: " in first["hookSpecificOutput"]["additionalContext"]
    assert IN_LOGGING not in str(first)
    assert cause in first["systemMessage"]
    second = engineering.hook("UserPromptSubmit", prompt="what belongs in audit_trail?")
    assert IN_LOGGING in str(second)
    assert "keyword only" not in second["systemMessage"]
    assert ["keyword only" in record["notices"][0] for record in engineering.json("ledger")] == [True, True]
    assert bool(daemon.addresses()) == (missing == "model")


def test_a_killed_daemon_is_replaced_and_the_ledger_lives_on(engineering):
    first = daemon.warm(engineering)
    assert IN_LOGGING in ask(engineering)
    daemon.kill()
    assert IN_LOGGING not in ask(engineering, "audit_trail")
    assert daemon.wait_for(daemon.pid) != first
    assert IN_LOGGING in ask(engineering, "audit_trail", session="another")


@daemon.posix_only
def test_a_frozen_daemon_is_worked_around_and_then_replaced(engineering):
    daemon.warm(engineering)
    with daemon.frozen() as first:
        assert IN_LOGGING in ask(engineering, "audit_trail")
        assert "the daemon does not answer" in daemon.log()
        second = daemon.wait_for(daemon.pid)
    assert first != second == daemon.pid()


def test_a_hook_imports_nothing_but_its_own_few_modules(engineering):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        finished = subprocess.run(command, cwd=engineering.root, input=payload(), capture_output=True, check=True)
        return {line.rpartition("|")[2].strip() for line in finished.stderr.decode().splitlines()}

    daemon.warm(engineering)
    extra = imported(*LAUNCHER[1:], "hook", "claude-code") - imported("-S", "-I", "-c", "import gc, os, time, _socket")
    own = ("__main__", "doors", "doors.hook", "system", "system.places", "system.transport")
    assert extra == {"cuecard", *(f"cuecard.{name}" for name in own)}


def test_code_in_the_project_is_never_imported(engineering, monkeypatch):
    trap = f"open({str(engineering.root / 'imported')!r}, 'w')"
    for name in ("json", "subprocess", "numpy", "click", "sitecustomize"):
        engineering.write(f"../{name}.py", trap)
    assert engineering.json("search", "audit_trail")[0]["id"] == "logging"
    engineering.write("../cuecard/__init__.py", trap)
    monkeypatch.setenv("PYTHONPATH", ".")
    assert IN_LOGGING in ask(engineering, "audit_trail", env=NO_DAEMON)
    assert IN_LOGGING in ask(engineering, "audit_trail", session="another")
    assert daemon.wait_for(daemon.pid)
    assert not (engineering.root / "imported").exists()


def test_a_session_leaves_no_secret_on_disk_and_nothing_in_the_repository(engineering):
    engineering.commit()
    secrets = ("ghp_" + "Zq7Xk2Vb9" * 4, "wombat-Tr0ub4dor")
    prompt = f"{LOGGING} Use {secrets[0]} and DB_PASSWORD={secrets[1]}"
    daemon.warm(engineering)
    engineering.hook("SessionStart")
    assert "logging" in ask(engineering, prompt)
    ask(engineering, prompt, session="another", env=NO_DAEMON)
    engineering.hook("PostToolUse", tool_name="Bash", tool_input={"command": f"cat knowledge/logging.md # {prompt}"})
    send(engineering, payload(prompt)[:-3])
    send(engineering, payload([prompt]))
    engineering.run("daemon", "stop")
    files = [path for path in Path(os.environ["CUECARD_HOME"]).rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files).lower()
    assert b"label printer" in stored
    assert [secret for secret in secrets if secret[-9:].lower().encode() in stored] == []
    assert engineering.git("status", "--porcelain", "--ignored") == ""


def test_the_log_does_not_grow_without_end(project):
    places.append_to_log("ERROR", "x" * 2_000_000)
    project.hook("UserPromptSubmit", prompt="x" * 17_000_000)
    assert len(daemon.log().splitlines()) == 1


def test_the_teams_hook_beside_the_users_answers_and_records_each_event_once(engineering):
    daemon.warm(engineering)
    teams = (sys.executable, "-m", "cuecard")
    compacted = payload(hook_event_name="SessionStart", source="compact")
    for data, order in ((compacted, (LAUNCHER, teams)), (compacted, (teams, LAUNCHER)), (payload(), (teams, LAUNCHER))):
        assert [bool(send(engineering, data, command=each)) for each in order] == [True, False]
    assert [each.event for each in engineering.knowledge.ledger("s")] == ["compact", "compact", "prompt"]
    assert [each.count for each in daemon.wait_for(engineering.knowledge.observations)] == [1]
    engineering.write("no-wipe.md", "---\nguards:\n  - command: ./wipe\n---\nNever wipe.")
    wipe = payload(hook_event_name="PreToolUse", tool_name="Bash", tool_input={"command": "./wipe"})
    assert all("deny" in str(send(engineering, wipe, command=each)) for each in (LAUNCHER, teams))
