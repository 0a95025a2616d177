"""Each fault is named together with its fix."""

from pathlib import Path

from support import daemon

from cuecard.system import places


def faults(project, **variables):
    findings = project.json("doctor", status=1, **variables)["findings"]
    return "\n".join(f"{each['subject']}: {each['detail']} {each['fix']}" for each in findings if not each["ok"])


def test_the_fix_that_it_names_makes_it_pass(engineering):
    assert "hosts: none is set up. Run `cuecard init`." in faults(engineering)
    assert engineering.run("--json", "init", "--host", "claude-code", "--yes").stdout.startswith('{"applied": true')
    engineering.hook("UserPromptSubmit", prompt=[])
    report = engineering.run("doctor").stdout
    assert "FAIL" not in report
    assert f"project notes: 8 in {engineering.vault}" in report
    assert "not a Claude Code payload" in report


def test_many_faults_are_all_named_at_once(engineering, tmp_path):
    note = engineering.write("broken.md", "---\ntags: [a\n---\nText")
    engineering.write("../.cuecard/config.toml", "max_note = 3")
    found = faults(engineering, CUECARD_OFF="1", HF_HUB_CACHE=str(tmp_path / "empty"))
    for fix in ("Unset it.", "Did you mean `max_notes`?", f"{note}:2", "Run `cuecard model pull`."):
        assert fix in found


def test_unreadable_settings_are_named_once_and_stop_no_other_check(project):
    settings = project.write(Path(places.config_dir(), "config.toml"), "model = [")
    assert faults(project).count(f"{settings}: is not valid TOML") == 1
    assert daemon.pid()


def test_a_home_that_cannot_be_written_is_named(project):
    found = faults(project, CUECARD_HOME=str(project.write("../file", "") / "home"))
    assert "set CUECARD_HOME to another folder" in found
    assert "daemon: cannot be started" in found


@daemon.posix_only
def test_a_frozen_daemon_is_named(project):
    project.run("daemon", "start")
    with daemon.frozen():
        assert "does not answer. End the process" in faults(project)
        assert "does not answer" in project.run("daemon", "stop", status=1).stderr
