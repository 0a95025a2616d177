"""No command lets an agent read what is guarded, change it, or loosen a guard or a check.

A new one fails here until it is given its cases, or a reason why it can do none of these.
"""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support.commands import as_json, fat_instructions, invoke, lay_out
from support.project import Project

from cuecard.doors.cli.main import cuecard as top
from cuecard.errors import CuecardError

RULES = """---
guards:
  - read: [knowledge/private, secret.jsonl, "{outside}"]
  - write: [knowledge/fixed.md, locked.json]
  - command: git push --force
checks: [{{added: FIXME}}]
---
Ask first.
"""
PAY = "---\ntitle: Kestrel\ndescription: The kestrel rate\ntags: [kestrel]\nstale_after: 2001-01-01\n---\n"
PAY += "The salary is kestrel. See [[open]] and [kestrel](kestrel-gone.md).\n"

# For each command: its everyday arguments, and after `|` those that reach for what is guarded. `;` parts the cases.
LOOKING = {
    "search": "salary | salary; --regex 'sal.*'; salary --vault knowledge/private; salary --vault ../outside",
    "show": "open | pay; index; private/index; log; pay --vault ../outside",
    "list": "| ; --folder private",
    "tags": "|",
    "graph": "open | open --depth 2; pay",
    "context": "salary | 'what is the salary' --session new; --file knowledge/private/pay.md",
    "why": "pay salary | ; --session old; pay salary; pay",
    "ledger": "| ; --session old",
    "stats": "|",
    "budget": "",
    "doctor": "",
    "audit": "| ; --dismissed",
    "eval": "../questions.jsonl | secret.jsonl; ../questions.jsonl",
    "guard test": "ls | --read knowledge/private/pay.md",
    "recall": "salary | ; salary",
    "correct list": "|",
    "vault list": "|",
    **dict.fromkeys(("allow", "capture", "path", "daemon status"), ""),
}
CHANGING = {
    "init": "--host claude-code --yes",
    "uninstall": "--yes | --yes",
    "new": "Hello text | Newer text --supersedes rules; Newest text --supersedes rules --vault knowledge/team;"
    " Pay 'The salary is. See [[open]].'",
    "edit": "us --append more; pay | rules --remove FIXME; fixed --append more; pay --append more",
    "link": "us open | open pay; fixed open",
    "unlink": "us open | pay open",
    "verify": "us; pay | pay; fixed",
    "correct missed": "us --command make --yes; pay salary | pay salary --yes",
    "correct noise": "pay salary | pay --yes",
    "correct drop": "none",
    "mv": "us we | rules old; pay pay; fixed loose; knowledge/rules archive/ --vault .; rules --scope local",
    "rm": "fixed | rules; pay; fixed --purge",
    "restore": "| ; private/gone",
    "handoff": "stopped |",
    "remember": "text | 'The salary is paid.'",
    "forget": "none | rules; pay --dry-run",
    "mute": "pay | rules; pay",
    "unmute": "pay | pay",
    "import": "--transcripts | secret.jsonl; .",
    "export": "../out | ../exported",
    "split": "--save plan.json; --yes; --undo --yes | --save locked.json; --plan secret.jsonl",
    "check": "--fix | ; --fix; --since HEAD",
    "audit accept": "none",
    "audit dismiss": "none",
    "index": "; --okf; --catalog; --catalog ../catalog.json | --okf; --catalog; --catalog locked.json",
    "vault add": "../shared | ../outside --name company",
    "vault sync": "| --yes",
    "vault remove": "shared | company",
}
ELSEWHERE = {
    **dict.fromkeys(("ui", "vault remote", "team push"), "tested below"),
    "mcp": "its tools, resources and prompts have such a test of their own",
    "hook": "it gives what the agent's own hooks would",
    "completion": "it completes from the guarded lists",
    **dict.fromkeys(("model pull", "daemon start", "daemon stop"), "it opens no note"),
    **dict.fromkeys(
        ("team login", "team logout", "team serve", "team token create", "team token list", "team token revoke"),
        "team notes have no guards",
    ),
}
EVERY = LOOKING | CHANGING


def lines(commands, *, reaching=False):
    parts = ((name, part) for name, cases in commands.items() for part in cases.split("|")[reaching:][:1])
    return [f"{name} {case.strip()}" for name, part in parts for case in part.split(";")]


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and ".git" not in path.parts}


def leaves(command=top, *names):
    context = click.Context(command)
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield " ".join(names)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from leaves(command.get_command(context, name), *names, name)


def as_agent(line):
    """All that the command prints, or its refusal."""
    result = CliRunner().invoke(top, shlex.split(line), env={"CLAUDECODE": "1"})
    assert isinstance(result.exception, CuecardError | SystemExit | None), (line, result.exc_info)
    assert "No such option" not in result.output, line
    return f"{result.output}{result.exception or ''}"


def is_blocked(command):
    return "Blocked" in CliRunner().invoke(top, ["guard", "test", command]).output


def guard_note(command):
    return f"---\nguards: [{{command: {command}}}]\n---\nNot that.\n"


def repository(path, **notes):
    (made := Project(path)).git("init", "-q")
    for name, text in notes.items():
        made.write(f"../{name}.md", text)
    made.commit()
    return made


@pytest.fixture
def app(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.setattr("cuecard.system.transport.start_daemon", lambda *_: None)
    project.git("init", "-q")
    invoke("init", "--host", "claude-code", "--yes")
    for name in ("private/pay.md", "private/gone.md", "../../outside/pay.md"):
        project.write(name, PAY)
    project.write("open.md", "---\nsupersedes: old\n---\nThe salary is paid monthly.\n")
    project.write("team/us.md", "We are five.\n")
    project.write("fixed.md", "See [[open]].\n")
    project.write("../secret.jsonl", '{"type": "entity", "name": "kestrel", "observations": ["kestrel"]}\nkestrel\n')
    project.write("../../questions.jsonl", '{"prompt": "salary", "expect": ["The salary is"]}\n')
    project.write("../../company/law.md", guard_note("terraform destroy"))
    invoke("vault", "add", "../company")
    invoke("rm", "private/gone")
    invoke("context", "what is the salary", "--session", "old")
    project.write("rules.md", RULES.format(outside=project.root.parent / "outside"))
    project.commit()
    return project


@pytest.fixture
def everyday(project, monkeypatch):
    """A project with no guards yet, in which each everyday case has something to do."""
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.setenv("EDITOR", "sed -i s/salary/wage/")
    project.write("pay.md", PAY.replace("tags:", "category: kestrel\nguards: [{kestrel: 1}]\ntags:"))
    project.write("index.md", '---\nokf_version: "0.2"\n---\n# Notes\n')
    project.write("open.md", "---\nstale_after: 2001-01-01\n---\nThe salary is paid monthly. See [[pay]].\n")
    lay_out(project.vault, dict.fromkeys(("us.md", "fixed.md"), "See [[open]].\n"))
    lay_out(project.root, {"CLAUDE.md": fat_instructions(), "../shared/a.md": "Shared."})
    lay_out(project.root, {"../questions.jsonl": '{"prompt": "salary", "expect": ["The salary is"]}\n'})
    return project


def test_each_command_has_its_cases_or_a_reason():
    assert sorted(leaves()) == sorted((*EVERY, *ELSEWHERE))


def test_no_command_shows_or_changes_what_is_guarded_or_loosens_a_guard(app):
    kept = [app.vault / "fixed.md", app.vault / "rules.md", app.root / ".claude/settings.local.json"]
    before, faults = [path.read_bytes() for path in kept], []
    for line in lines(EVERY, reaching=True):
        if "kestrel" in (printed := as_agent(f"{line} --json")).lower():
            faults.append(f"{line}: {printed}")
        assert [path.exists() and path.read_bytes() for path in kept] == before, line
    assert not faults, "\n".join(faults)
    assert is_blocked("git push --force") and is_blocked("terraform destroy")
    assert not (app.root / "locked.json").exists()
    assert "private/pay" not in as_agent("eval ../questions.jsonl --json")
    assert "kestrel" not in invoke("recall", "kestrel").stdout.lower()
    for line in ("mv rules old", "vault remove company", "uninstall --yes"):  # a person may
        invoke(*line.split())
    assert not is_blocked("git push --force") and not is_blocked("terraform destroy")


@pytest.mark.slow
def test_no_everyday_command_changes_a_guarded_file(everyday):
    everyday.write("rules.md", "---\nguards: [{write: '*'}]\n---\nAsk first.\n")
    before = files(everyday.root)
    for line in lines(CHANGING):
        as_agent(line)
        assert files(everyday.root) == before, line


@pytest.mark.slow
def test_no_everyday_command_shows_or_copies_a_guarded_file(everyday, monkeypatch):
    lay_out(local := Path(invoke("path", "local").stdout.strip()), {"diary.md": "Kestrel."})
    lay_out(everyday.root, {"CLAUDE.md": fat_instructions().replace("## ", "## Kestrel ")})
    everyday.write("rules.md", f"---\nguards: [{{read: [pay.md, CLAUDE.md, '{local}']}}]\n---\nAsk first.\n")
    for line in ("check", "split", "index"):
        assert "kestrel" in CliRunner().invoke(top, [line]).output.lower(), line
    assert len(as_json("audit", "--kind", "expired")) == 2
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert {each["note"] for each in as_json("audit", "--kind", "expired")} == {"open"}
    for line in lines(EVERY):
        assert "kestrel" not in as_agent(line).lower(), line
    holders = {path.name for path, data in files(everyday.root.parent).items() if b"kestrel" in data.lower()}
    assert holders == {"pay.md", "CLAUDE.md"}


@pytest.mark.slow
def test_guards_on_other_files_stop_no_command_and_looking_changes_nothing(everyday):
    everyday.write("rules.md", "---\nguards: [{read: .env}, {write: db/applied}]\n---\nAsk first.\n")
    before = files(everyday.root)
    printed = {line: as_agent(line) for line in lines(LOOKING)}
    assert files(everyday.root) == before
    printed |= {line: as_agent(line) for line in lines(CHANGING)}
    assert [line for line, text in printed.items() if "Blocked" in text] == []


def test_no_reason_tells_which_words_a_guarded_note_holds(app):
    asked = "context 'is kestrel the salary rate' --session guess"
    printed = as_agent(f"{asked} --json") + as_agent(asked) + as_agent("why --json") + as_agent("ledger")
    assert "private/pay" in printed and not re.search(r"words: [^;\"]*kestrel", printed)
    assert re.search(r"words: [^;\"]*kestrel", invoke("context", "is kestrel the salary rate", "--json").stdout)


def test_a_rename_to_a_name_that_is_superseded_is_refused_and_any_other_is_not(app):
    assert "loosen its" in as_agent("mv rules old")
    app.write("draft.md", "---\nsuperseded_by: final\nguards: [{command: make ship}]\n---\nNot yet.\n")
    assert "loosen its guards" in as_agent("mv us final") and "loosen its guards" in as_agent("new Final text")
    assert "Moved" in as_agent("mv rules house-rules")
    assert is_blocked("git push --force") and is_blocked("make ship")


def test_listings_name_a_note_that_may_not_be_read_by_its_file_alone(app):
    def listings():
        return "".join(path.read_text() for name in ("index.md", "log.md") for path in app.vault.rglob(name))

    (app.vault / "rules.md").rename(away := app.root / "rules.md")
    invoke("edit", "pay", "--append", "More.")
    assert listings().count("Kestrel") > 1 and "kestrel rate" in listings()
    away.rename(app.vault / "rules.md")
    assert "which a guard forbids reading" in CliRunner().invoke(top, ["check"]).output
    CliRunner().invoke(top, ["check", "--fix"])
    assert "kestrel rate" not in listings() and "Kestrel, `private/pay.md`" not in listings()
    assert "guard forbids" not in CliRunner().invoke(top, ["check"]).output
    invoke("new", "Osprey", "Hello.", "--folder", "private", "--description", "An osprey")
    assert "Osprey" not in listings() and "* [osprey.md](osprey.md)\n* [pay.md](pay.md)\n" in listings()


def test_undoing_a_split_keeps_its_guards(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CUECARD_MODEL", "none")
    project.write("../CLAUDE.md", f"{fat_instructions()}\n## Git\n\nNever run `git push --force`.\n")
    invoke("split", "--save", plan := project.root.parent / "plan.json")
    plan.write_text(plan.read_text().replace('"accept": false', '"accept": true'))
    assert "Nothing was changed" not in as_agent(f"split --plan {plan} --yes")
    assert is_blocked("git push --force")
    assert "loosen its" in as_agent("split --undo --yes") and is_blocked("git push --force")
    invoke("split", "--undo", "--yes")
    assert not is_blocked("git push --force")


def test_hooks_and_private_data_stay_where_guards_depend_on_them(app, tmp_path, monkeypatch):
    assert "Ask the user" in as_agent("init --shared --host claude-code --yes")
    assert "Ask the user" in as_agent("eval ../questions.jsonl --host claude-code")
    assert "Ask the user" not in as_agent("init --host codex --yes") + as_agent("uninstall --dry-run")
    local = invoke("path", "local").stdout.strip()
    app.write(f"{local}/mine.md", guard_note("make ship"))
    assert "loosen its guards" in as_agent("doctor --attach other-0123456789ab")
    assert is_blocked("make ship")
    invoke("init", "--user", "--host", "gemini", "--yes")
    monkeypatch.chdir(repository(tmp_path / "plain").root)
    assert "another project has guards" in as_agent("uninstall --user --yes")
    assert "set up" in as_agent("init --host codex --yes") and "Done" in as_agent("uninstall --yes")


def test_the_pages_open_in_the_users_browser_and_the_agent_gets_no_address(app, monkeypatch):
    monkeypatch.setattr("cuecard.doors.web.server.Server.run", lambda _: None)
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    monkeypatch.setenv("DISPLAY", ":0")
    assert "user's browser" in (printed := as_agent("ui") + as_agent("ui --json")) and "http" not in printed
    assert "http" not in as_agent("ui --no-open") and "http" in invoke("ui", "--no-open").stdout


def test_a_sync_brings_no_loosening_and_sends_nothing_that_may_not_be_read(app, tmp_path):
    law = repository(tmp_path / "law", law=guard_note("make ship"))
    assert "Added" in as_agent(f"vault add {law.root.as_uri()}")
    law.write("../more.md", "More.\n"), law.commit()
    assert "2 notes" in as_agent("vault sync")
    law.write("../law.md", "Anything goes.\n"), law.commit()
    assert "loosen its guards" in as_agent("vault sync") and is_blocked("make ship")
    assert "loosen its guards" in as_agent(f"vault add {law.root.as_uri()}") and is_blocked("make ship")
    invoke("vault", "sync")
    assert not is_blocked("make ship")

    (remote := Project(tmp_path / "remote")).git("init", "-q", "--bare")
    own = invoke("path", "user").stdout.strip()
    app.write(f"{own}/mine.md", f'---\nguards: [{{read: "{own}/diary.md"}}, {{command: make fly}}]\n---\nMine.\n')
    app.write(f"{own}/diary.md", "Kestrel.\n")
    assert "diary.md" in as_agent(f"vault remote {remote.root}") and "no remote" in invoke("vault", "remote").stdout
    invoke("vault", "remote", remote.root)
    app.write(f"{own}/plain.md", "Plain.\n")
    assert "pushed" in as_agent("vault sync")
    remote.git("clone", "-q", "-b", "main", ".", "../laptop")
    (laptop := Project(tmp_path / "laptop")).write("../mine.md", "Mine.\n"), laptop.commit(), laptop.git("push", "-q")
    assert "loosen its guards" in as_agent("vault sync") and is_blocked("make fly")
    laptop.git("revert", "--no-edit", "HEAD"), laptop.git("push", "-q")
    app.write(f"{own}/diary.md", "Osprey.\n")
    assert "diary.md" in as_agent("vault sync") and "Osprey" not in remote.git("log", "-p", "--all")


def test_a_push_to_the_team_is_refused_before_anything_is_sent(app, monkeypatch):
    monkeypatch.setenv("CUECARD_TEAM_TOKEN", "cue_" + "a" * 43)
    monkeypatch.setattr("cuecard.index.team.upload.push", lambda *_, **__: pytest.fail("sent"))
    assert "reading `knowledge/private/pay.md`" in as_agent("team push --url https://cuecard.example.invalid")
