"""`cuecard check`: each fault is found, what is mechanical is mended, and nothing else is touched."""

import shlex
from pathlib import Path

import pytest
import yaml
from okf.core import check_conformance
from support.commands import as_json, fat_instructions, invoke, lay_out
from support.driver import CHECKOUT

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"


def note(body="Text.", **keys):
    fields = {"type": "note", "description": "What is in it"} | keys
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items() if value) + f"---\n{body}\n"


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.root)


@pytest.fixture
def bundle(project):
    """A vault that cuecard keeps, in good order."""
    project.knowledge.save("Deploys", "We ship on Tuesdays.", force=True)
    project.knowledge.save("Backups", "They run at night.", folder="ops", force=True)
    project.commit()
    assert as_json("check", "--strict")["faults"] == []
    return project


def found(*arguments, status):
    faults = as_json("check", *arguments, status=status)["faults"]
    return [(Path(each["path"]).name, each["line"], each["rule"], each["severity"]) for each in faults]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("text", "line", "rule"),
    [
        (note(type="[a, b]"), 1, "okf"),
        (note("One\n\n[gone](ops/gone.md#part)"), 7, "link"),
        (note(requires="[gone]"), 4, "link"),
        (note(paths='["src/{a,b"]'), 4, "cue"),
        (note(always="maybe"), 4, "cue"),
        (note(stale_after="soon"), 4, "cue"),
        (note(f"Use\n\n    export GH={TOKEN}"), 7, "secret"),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_fault_that_needs_a_person_fails_with_its_line_and_is_left_alone(bundle, text, line, rule, encoding, newline):
    path = bundle.write("new.md", data := text.replace("\n", newline).encode(encoding))
    assert found("--fix", status=1) == [("new.md", line, rule, "error")]
    assert path.read_bytes() == data
    shown = invoke("check", status=1).output
    assert shown.startswith(f"knowledge/new.md:{line}: error: ")
    assert TOKEN[4:] not in shown


def test_fix_mends_what_is_mechanical_and_keeps_every_other_byte(bundle):
    bare = bundle.write("a/b/bare.md", "---\r\n# mine\r\ndescription: Ports: which\r\n---\r\n[x](backups.md#y)\r\n")
    bundle.write("log.md", "# Log\n\n## 2026-01-01\n\n* old\n\n## 2026-02-01\n\n* new\n")
    (bundle.vault / "deploys.md").unlink()
    before = snapshot(bundle.vault)
    assert {rule for _, _, rule, _ in found(status=1)} == {"okf", "link", "index"}
    assert snapshot(bundle.vault) == before
    report = as_json("check", "--fix", "--strict")
    assert (len(report["fixed"]), report["faults"]) == (6, [])
    mended = '---\n# mine\ndescription: "Ports: which"\ntype: note\n---\n[x](../../ops/backups.md#y)\n'
    assert bare.read_bytes() == mended.replace("\n", "\r\n").encode()
    assert "(bare.md) - Ports: which" in (bare.parent / "index.md").read_text(encoding="utf-8")
    assert check_conformance(bundle.vault) == ([], [])
    assert as_json("check", "--fix")["fixed"] == []


@pytest.mark.parametrize("name", ["index.md", "ops/index.md"])
@pytest.mark.parametrize("emptied", [True, False])
def test_a_lost_index_is_found_and_made_again(bundle, name, emptied):
    path = bundle.vault / name
    listed = [line for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("* ")]
    path.write_bytes(path.read_bytes().partition(b"* ")[0]) if emptied else path.unlink()
    assert "index" in [rule for _, _, rule, _ in found(status=1)]
    assert found("--fix", status=0) == []
    assert path.read_text(encoding="utf-8").splitlines()[-len(listed) :] == listed


def test_a_rewritten_description_reaches_the_index_but_a_persons_own_line_stays(bundle):
    bundle.write("deploys.md", note(title="Deploys", description="When we ship"))
    own = bundle.write("ops/index.md", "# ops\n\n* [Backups](backups.md) - my words\n")
    assert found("--fix", status=0) == [("index.md", 3, "index", "warning")]
    assert "my words" in own.read_text(encoding="utf-8")
    assert "(deploys.md) - When we ship\n" in (bundle.vault / "index.md").read_text(encoding="utf-8")


def test_a_vault_that_never_claimed_to_be_okf_is_not_held_to_it(tmp_path):
    files = {"index.md": "# Home\n\nSee [[Daily]], [[Not yet]], ![[cat.png]] and [it](Daily.md).", "log.md": "## Mon"}
    files |= {"a/Daily.md": "`[x](gone.md)`", "img/cat.png": "", "t.md": "---\ncreated: {{date}}\n---\n"}
    lay_out(vault := tmp_path / "vault", files)
    before = snapshot(vault)
    faults = found("--vault", vault, "--fix", status=0)
    assert [fault for fault in faults if fault[2] != "file"] == [
        ("vault", None, "description", "warning"),
        ("index.md", 3, "link", "warning"),
    ]
    assert snapshot(vault) == before
    invoke("check", "--vault", vault, "--strict", status=1)


def test_another_tools_bundle_may_list_its_notes_in_its_own_way(tmp_path):
    index = '---\nokf_version: "0.2"\n---\n# Ours\n\n* [A](/a/one.md)\n* [B](b/)\n'
    lay_out(vault := tmp_path / "v", {"index.md": index, "a/one.md": note(), "a/index.md": "# A", "b/two.md": note()})
    assert found("--vault", vault, status=0) == []
    lay_out(vault, {"a/index.md": "---\ntitle: A\n---\n", "log.md": "## Monday\n", "three.md": note()})
    assert [fault[::2] for fault in found("--vault", vault, status=1)] == [
        ("index.md", "okf"),
        ("log.md", "okf"),
        ("three.md", "index"),
    ]


def test_each_secret_in_shared_files_is_found_unless_allowed(project):
    text = f"a {TOKEN}\nb {TOKEN} <!-- cuecard:allow -->\nc {TOKEN}\n@more.md @.env"
    lay_out(project.root, {".env": TOKEN, ".gitignore": ".env"})
    lay_out(project.root, {"CLAUDE.md": text, "more.md": TOKEN, "CLAUDE.local.md": TOKEN, ".claude/rules/r.md": TOKEN})
    assert [fault[:2] for fault in found(status=1)] == [("r.md", 1), ("CLAUDE.md", 1), ("CLAUDE.md", 3), ("more.md", 1)]


@pytest.mark.parametrize(("value", "severity"), [("proxy-pass", "warning"), ("pass-9fK2x", "error")])
def test_a_password_that_reads_like_an_example_only_warns(project, value, severity):
    lay_out(project.root, {"CLAUDE.md": f'connect(password="{value}")'})
    assert found(status=severity == "error") == [("CLAUDE.md", 1, "secret", severity)]


def test_fix_writes_nothing_outside_the_project(bundle, tmp_path):
    lay_out(outside := tmp_path / "out", {"a.md": "[x](deploys.md)", "index.md": "# Theirs\n"})
    lay_out(bundle.root, {"CLAUDE.md": "@../out/a.md", "knowledge/b/new.md": note()})
    for link, target in {"a.md": "a.md", "all": "", "b/index.md": "index.md"}.items():
        (bundle.vault / link).symlink_to(outside / target)
    (bundle.root / "AGENTS.md").symlink_to(outside / "a.md")
    before = snapshot(outside)
    assert ("a.md", None, "file", "warning") in found("--fix", status=1)
    assert snapshot(outside) == before


def test_a_fat_file_fails_until_it_is_split_and_again_when_it_grows_back(project):
    lay_out(project.root, {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": fat_instructions()})
    assert [fault for fault in found(status=1) if fault[3] == "error"] == [("AGENTS.md", None, "budget", "error")]
    invoke("split", "--yes")
    invoke("check")
    with (project.root / "AGENTS.md").open("a", encoding="utf-8") as file:
        file.writelines(f"\n## Service {n}\n\n{f'Service {n} reads queue {n} at night. ' * 30}\n" for n in range(12))
    assert ("AGENTS.md", None, "budget", "error") in found(status=1)


def test_a_stub_whose_excess_is_safety_rules_only_warns(project):
    rules = "".join(f"- NEVER delete the production table `orders_{n}` or its backups.\n" for n in range(200))
    lay_out(project.root, {"CLAUDE.md": f"# Rules\n\n{rules}"})
    assert found(status=0) == [("CLAUDE.md", None, "budget", "warning")]
    lay_out(project.root, {".cuecard/config.toml": "stub_tokens = 9000"})
    assert found(status=0) == []


def test_the_shipped_hook_runs_without_the_model(bundle, tmp_path):
    (hook,) = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_bytes())
    bundle.write("new.md", note())
    shown = bundle.run(*shlex.split(hook["entry"])[1:], status=1, HF_HUB_CACHE=str(tmp_path / "none"))
    assert ("is not listed in index.md" in shown.stdout, shown.stderr, hook["pass_filenames"]) == (True, "", False)
