"""An export, imported again."""

import json
import os
from pathlib import Path

import pytest
from support.project import Project

from cuecard import CuecardError
from cuecard.system import places


@pytest.fixture
def export(project, run, tmp_path):
    knowledge = project.knowledge
    knowledge.remember("The dev port is 4100.")
    knowledge.remember("I prefer tabs.", scope="user")
    knowledge.delete(knowledge.save("Old", "Gone for now.", scope="local").id)
    os.utime(project.write(Path(places.data_dir(), "notes/wide.md"), "# Café\r\n".encode("utf-16")), (9e8, 9e8))
    project.write(Path(places.data_dir(), "notes/.git/config"), "[remote]")
    knowledge.context("I prefer tabs", session="s1")
    knowledge.mute("wide")
    calls = [("pytest", "ModuleNotFoundError: No module named 'yaml'"), ("pip install pyyaml", ""), ("pytest", "ok")]
    rows = [
        {"id": at, "tool": "bash", "args": {"command": command}, "result": result, "timestamp": 1.7e12 + at}
        for at, (command, result) in enumerate(calls, 1)
    ]
    run("import", project.write(tmp_path / "bank.json", json.dumps(rows)))
    run("export", tmp_path / "out")
    return tmp_path / "out"


def contents(folder):
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return files | {"cuecard-export.json": json.loads(files["cuecard-export.json"]) | {"created": "", "project": ""}}


def test_imported_observations_are_masked_as_captured_ones_are(export, run, home, tmp_path, monkeypatch):
    path = export / "observations.jsonl"
    path.write_text(path.read_text("utf-8").replace("pyyaml", "pyyaml -u ana -p Falcon-77x"), "utf-8")
    monkeypatch.setenv("CUECARD_HOME", str(home / "new"))
    run("import", export, at=(other := Project(tmp_path / "other")))
    texts = "\n".join(each.text for each in other.knowledge.observations())
    assert "-p [masked]" in texts
    assert "Falcon" not in texts


def test_it_imports_whole_into_an_empty_home(export, run, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CUECARD_HOME", str(home / "new"))
    other = Project(tmp_path / "other")
    planned = run("import", export, "--dry-run", at=other)["added"]
    assert not (home / "new/data").exists()
    assert run("import", export, at=other)["added"] == planned
    assert planned == {"notes": 3, "notes in the trash": 1, "ledger records": 1, "observations": 4}
    assert run("import", export, at=other)["added"] == {}
    run("export", tmp_path / "again", at=other)
    assert contents(tmp_path / "again") == contents(export)
    assert not (export / "user/.git").exists()
    assert other.knowledge.note("wide").path.stat().st_mtime == 9e8
    assert other.knowledge.restore("old").scope == "local"
    failure = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "env": {"CUECARD_DAEMON": "0"}}
    told = other.told("PostToolUseFailure", error="ModuleNotFoundError: No module named 'yaml'", **failure)
    assert "pip install pyyaml" in told
    other.close()


def test_a_note_that_differs_is_kept_beside_the_one_here(project, export, run):
    project.knowledge.edit("the-dev-port-is-4100", old="4100", new="4200")
    assert run("import", export)["added"] == {"notes": 1}
    assert run("import", export)["added"] == {}
    ports = project.knowledge.memories("port")
    assert sorted(each.text for each in ports) == ["The dev port is 4100.", "The dev port is 4200."]
    assert "-conflict-" in project.knowledge.note(ports[0].id).path.with_name("index.md").read_text(encoding="utf-8")


def test_a_newer_export_is_refused_and_links_in_one_are_not_followed(project, export, run, tmp_path):
    (export / "user/link.md").symlink_to(project.write(tmp_path / "private.md", "Private."))
    assert run("import", export)["added"] == {}
    project.write(export / "user/new.md", "New.")
    project.write(export / "cuecard-export.json", '{"format": 2}')
    report = run("import", export, status=2)
    assert (report["added"], "newer cuecard" in report["errors"][0]) == ({}, True)


def test_it_overwrites_nothing_and_stays_out_of_git(project, run):
    for folder, cause in ((project.root, "not an empty folder"), (project.vault / "out", "inside a vault")):
        with pytest.raises(CuecardError, match=cause):
            run("export", folder)
    run("export", "backup")
    assert project.git("status", "--porcelain") == ""
