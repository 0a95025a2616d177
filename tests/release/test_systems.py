"""What differs on macOS and Windows, as far as any system can show it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import daemon
from support.project import LAUNCHER

from cuecard.hosts.kit import commands
from cuecard.system import files, places, transport

WINDOWS = SimpleNamespace(platform="win32", executable=sys.executable)
AWKWARD = "Zoë O'Neil’s $HOME `x` & (y)"


@pytest.mark.parametrize(
    ("platform", "data", "cache"),
    [
        ("linux", ".local/share/cuecard", ".cache/cuecard"),
        ("darwin", "Library/Application Support/cuecard", "Library/Caches/cuecard"),
        ("win32", "AppData/Local/cuecard/data", "AppData/Local/cuecard/cache"),
    ],
)
def test_each_system_has_its_own_folders(home, monkeypatch, platform, data, cache):
    monkeypatch.delenv("CUECARD_HOME")
    monkeypatch.setattr(places, "sys", SimpleNamespace(platform=platform))
    assert (Path(places.data_dir()), Path(places.cache_dir())) == (home / data, home / cache)


@pytest.mark.parametrize("at_start", [False, True])
@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini"])
def test_a_windows_hook_is_quoted_for_its_hosts_shell_and_known_again(monkeypatch, host, at_start):
    monkeypatch.setattr(commands, "sys", SimpleNamespace(platform="win32", executable=f"C:/{AWKWARD}/python.exe"))
    command = commands.hook(host, portable=False, powershell=host != "claude-code", at_start=at_start)
    assert commands.split(command)[:6] == commands.private("hook", host)
    assert commands.is_hook(command, host)
    assert (commands.in_shell(command)[1] == "-c") == (host == "claude-code")


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_runs_the_hook_and_says_so_at_a_start_once_cuecard_is_gone(project, tmp_path, monkeypatch):
    def run():
        prompt = {"hook_event_name": "BeforeAgent", "session_id": "s", "cwd": str(project.root), "prompt": "größe_max"}
        # As Gemini CLI ends it.
        shell = [*commands.in_shell(command)[:-1], f"{command}; if ($LASTEXITCODE -ne 0) {{ exit $LASTEXITCODE }}"]
        payload = json.dumps(prompt, ensure_ascii=False)
        finished = subprocess.run(shell, input=payload, capture_output=True, encoding="utf-8", timeout=120)
        assert (finished.returncode, finished.stderr) == (0, "")
        return finished.stdout

    project.write("sizes.md", "# Sizes\n\n`größe_max` is 5 米.")
    package = shutil.copytree(transport.PACKAGE, tmp_path / AWKWARD / "cuecard")
    monkeypatch.setattr(commands, "LAUNCHER", package / "launch.py")
    monkeypatch.setattr(commands, "sys", WINDOWS)
    command = commands.hook("gemini", portable=False, powershell=True)
    assert "is 5 米" in json.loads(run())["hookSpecificOutput"]["additionalContext"]
    commands.LAUNCHER.unlink()
    assert run() == ""
    command = commands.hook("gemini", portable=False, powershell=True, at_start=True)
    assert "guards are off" in json.loads(run())["systemMessage"]
    shutil.copy(Path(transport.PACKAGE, "launch.py"), package)
    assert "guards are off" not in run()
    command = command.replace(WINDOWS.executable, f"{tmp_path}/gone")
    assert "guards are off" in json.loads(run())["systemMessage"]


def test_a_write_on_windows_waits_for_a_program_that_has_the_file_open(project, monkeypatch):
    def every_other_time(source, target):
        if refused.pop(target, None) is None:
            refused[target] = True
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    refused, replace = {}, os.replace
    monkeypatch.setattr(files, "sys", WINDOWS)
    monkeypatch.setattr(os, "replace", every_other_time)
    project.knowledge.save("Backups", "Kept for 35 days.")
    project.knowledge.edit("backups", append="Tried monthly.")
    project.knowledge.move("backups", "copies")
    assert "Tried monthly." in project.knowledge.note("copies").body


def test_links_survive_a_move_to_a_scope_on_another_drive(project, monkeypatch):
    def on_two_drives(path, start):
        if Path(path).is_relative_to(project.root) != Path(start).is_relative_to(project.root):
            raise ValueError("path is on mount 'C:', start on mount 'D:'")
        return relpath(path, start)

    project.write("backups.md", "# Backups\n\nSee [[deploys]] and [that](deploys.md).")
    project.write("deploys.md", "# Deploys\n\nSee [[project:backups]] and [that](backups.md).")
    relpath = os.path.relpath
    monkeypatch.setattr(os.path, "relpath", on_two_drives)
    project.knowledge.move("backups", "copies", scope="user")
    assert {node.id for node in project.knowledge.graph("copies").nodes} == {"copies", "deploys"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's limit")
def test_the_daemon_lifts_a_low_limit_on_open_files():
    import resource

    subprocess.run(["sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *LAUNCHER, "daemon", "start"], check=True)
    assert resource.prlimit(daemon.wait_for(daemon.pid), resource.RLIMIT_NOFILE)[0] > 256
