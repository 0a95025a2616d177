"""index, path, model and completion."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def test_index_reports_faults_and_writes_a_catalog_only_when_asked(project):
    note = "---\ntags: [a]\ncategory: rules\ndescription: About a\nrequired_knowledge: [b]\n---\nText"
    project.write("../.opencode/knowledge/vault/rules/a.md", note)
    broken = project.write("../.opencode/knowledge/vault/b.md", "---\ntags: [b\n---\nText")
    catalog = project.root / ".opencode/knowledge/knowledge.json"
    report = project.json("index")
    assert (report["notes"], report["problems"][0]["path"], catalog.exists()) == (2, str(broken), False)
    assert project.run("index", "--catalog").stdout == f"2 notes indexed. Wrote {catalog}.\n"
    entry = json.loads(catalog.read_bytes())["knowledge"]["rules"]["rules-a"]
    assert (entry["path"], entry["tags"], entry["required_knowledge"]) == ("rules/a.md", ["a"], ["b"])
    assert project.json("index", "--catalog", "out.json")["catalog"] == str(project.root / "out.json")
    assert "gone/out.json" in project.run("index", "--catalog", "gone/out.json", status=2).stderr


def test_a_note_written_where_path_says_is_in_that_scope(project):
    assert project.run("path").stdout == f"{project.vault}\n"
    for scope in ("local", "user"):
        folder = Path(project.json("path", scope))
        assert folder.is_relative_to(os.environ["CUECARD_HOME"])
        (folder / f"{scope}.md").write_bytes(b"Text")
    assert {(note["id"], note["scope"]) for note in project.json("list")} == {("local", "local"), ("user", "user")}


def test_model_pull_finds_the_model_or_says_why_not(project, tmp_path):
    assert Path(project.json("model", "pull")["path"]).is_file()
    offline = project.run("model", "pull", status=2, HF_HUB_CACHE=str(tmp_path / "empty"))
    assert "could not be downloaded" in offline.stderr


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("cuecard se", ["search"]),
        ("cuecard show d", ["database-migrations", "deploys"]),
        ("cuecard search --tags react,pr", ["react,privacy"]),
        ("cuecard --vault ../docs why o", ["other"]),
        ("cuecard show --vault nowhere d", []),
    ],
)
@pytest.mark.skipif(not shutil.which("bash") or sys.platform != "linux", reason="needs bash 4.4")
def test_bash_completes_commands_notes_and_tags(engineering, line, offered):
    engineering.write("../../docs/other.md", "Text")
    script = f"""
        eval "$(cuecard completion bash)"
        COMP_WORDS=({line}) COMP_CWORD={line.count(" ")}
        _cuecard_completion cuecard
        echo "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    finished = subprocess.run(["bash", "-c", script], cwd=engineering.root, env=env, capture_output=True, timeout=60)
    assert (finished.stdout.decode().split(), finished.stderr) == (offered, b"")
