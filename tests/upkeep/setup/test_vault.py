import json
import tomllib

import pytest


def settings(desk):
    return tomllib.loads(desk.config.read_text(encoding="utf-8-sig"))


def test_a_new_project_gets_an_okf_index_which_stays_once_there_are_notes(desk):
    desk.init()
    desk.write("knowledge/deploys.md", "# Deploys")
    desk.uninstall()
    assert (desk.root / "knowledge/index.md").read_bytes() == b'---\nokf_version: "0.2"\n---\n\n# Knowledge\n'
    assert b"index.md merge=union" in (desk.root / "knowledge/.gitattributes").read_bytes()
    assert (desk.root / "knowledge/deploys.md").exists()


@pytest.mark.parametrize("vault", [".knowledge/notes", ".opencode/knowledge/vault"])
def test_another_tools_vault_is_used_as_it_is(desk, vault):
    note = desk.write(f"{vault}/deploys.md", "# Deploys")
    desk.write("docs/guide.md", "# Guide")
    assert json.loads(desk.init("--json"))["vault"] == str(note.parent)
    assert list(note.parent.iterdir()) == [note]
    assert not (desk.root / "knowledge").exists()
    assert not desk.config.exists()


@pytest.mark.parametrize(("answer", "folder"), [("y", "knowledge"), ("n", ".cuecard/knowledge")])
def test_a_knowledge_folder_without_an_index_is_adopted_only_by_consent(desk, answer, folder):
    theirs = desk.write("knowledge/graph.md", "# Graph")
    assert desk.succeed("init", typed=f"{answer}\ny\n").count("no index.md") == 1
    assert settings(desk) == {"folder": folder}
    assert list(theirs.parent.iterdir()) == [theirs]
    assert (desk.root / ".cuecard/knowledge/index.md").exists() == (answer == "n")
    assert "Nothing to change" in desk.succeed("init")
    desk.uninstall()
    assert not (desk.root / ".cuecard").exists()
    assert theirs.exists()


def test_notes_in_the_spare_vault_keep_the_setting_that_leads_to_them(desk):
    desk.write("knowledge/graph.md", "# Graph")
    desk.succeed("init", typed="n\ny\n")
    desk.write(".cuecard/knowledge/mine.md", "# Mine")
    desk.uninstall()
    assert settings(desk) == {"folder": ".cuecard/knowledge"}


def test_a_knowledge_link_that_leads_outside_is_passed_over(desk):
    (desk.root / "knowledge").symlink_to(desk.write(desk.folder / "elsewhere/a.md", "# A").parent)
    desk.init()
    assert settings(desk) == {"folder": ".cuecard/knowledge"}
    assert not (desk.folder / "elsewhere/index.md").exists()


def test_a_folder_setting_that_leads_outside_is_refused(desk):
    desk.write(desk.config, 'folder = "../home"')
    assert "outside the project" in desk.refusal("init", "--yes")


@pytest.mark.parametrize(
    "original", ["", "max_notes = 3", "\ufeff# Ours\r\nmax_notes = 3\r\n", "max_notes = 3\n[later]\na = 1\n"]
)
def test_an_empty_vault_gets_the_docs_that_hold_markdown_and_the_settings_keep_their_bytes(desk, original):
    for name in ("docs/api/guide.md", "ADR/0001.md", "wiki/logo.svg", "src/README.md", "knowledge/graph.py"):
        desk.write(name, "# Title")
    desk.write(desk.config, original)
    before = desk.snapshot()
    desk.init()
    assert (settings(desk)["folder"], settings(desk)["vaults"]) == ("knowledge", ["ADR", "docs"])
    desk.uninstall()
    assert desk.snapshot() == before


def test_declined_docs_are_not_added(desk):
    desk.write("docs/guide.md", "# Guide")
    assert "Markdown in docs?" in desk.succeed("init", typed="n\ny\n")
    assert desk.settings.exists()
    assert not desk.config.exists()


def test_a_setting_that_the_user_rewrote_stays(desk):
    desk.write("docs/guide.md", "# Guide")
    desk.init()
    desk.write(desk.config, desk.config.read_bytes().replace(b'["docs"]', b'[\n  "docs",\n  "specs",\n]'))
    desk.uninstall()
    assert settings(desk) == {"vaults": ["docs", "specs"]}


@pytest.mark.parametrize("text", ["max_notes\xa0=\xa05\n", "max_notes = 5\r\r\n", "max_notes = 5\n\x1a"])
def test_init_takes_any_settings_file_that_the_other_commands_take(project, text):
    project.write("../.cuecard/config.toml", text)
    project.run("list")
    assert project.json("init", "--host", "claude-code", "--dry-run")["changes"]
