import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

WRITER = """
import sys, cuecard
with cuecard.Knowledge.open() as k:
    print("ready", flush=True)
    sys.stdin.readline()
    for turn in range(5):
        name = f"{sys.argv[1]}-{turn}"
        k.save("Finding", f"Writer {name} found something.")
        k.edit("shared", append=f"- line {name}")
"""

# The person acts at the instant before the file is replaced or removed, after every check.
AT_THE_LAST_INSTANT = """
import os, sys, threading, cuecard
k, path, done = cuecard.Knowledge.open(), "knowledge/shared.md", []
def person(event, arguments):
    if event in ("os.rename", "os.remove") and not done and any(str(a).endswith("shared.md") for a in arguments):
        is_renaming = sys.argv[1] == "rename"
        done.append(file := open(path + "~", "w") if is_renaming else open(path, sys.argv[1]))
        def finish():
            with file:
                file.write("- by hand\\n")
            if is_renaming:
                os.replace(path + "~", path)
        threading.Timer(0.02, finish).start() if sys.argv[2] == "slow" else finish()
sys.addaudithook(person)
k.delete("shared") if sys.argv[3] == "delete" else k.edit("shared", append="- by the agent")
"""

pytestmark = pytest.mark.slow


def test_eight_processes_keep_forty_notes_and_forty_appends(project, k, check_bundle):
    shared = k.save("Shared", "- start")
    options = {"cwd": project.root, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(number)], **options) for number in range(8)]
    assert [writer.stdout.readline() for writer in writers] == ["ready\n"] * 8
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda writer: writer.communicate("go\n", timeout=120), writers))
    assert [writer.returncode for writer in writers] == [0] * 8
    names = [f"{number}-{turn}" for number in range(8) for turn in range(5)]
    assert sorted(n.body for n in k.notes() if n.title == "Finding") == [
        f"Writer {n} found something.\n" for n in names
    ]
    assert sorted(k.note(shared.id).body.splitlines()[1:]) == [f"- line {name}" for name in names]
    check_bundle(project.vault)


def test_threads_share_one_knowledge(k):
    k.save("Shared", "- start")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: (k.edit("shared", append=f"- {number}"), k.search("start")), range(12)))
    assert sorted(k.note("shared").body.splitlines()[1:]) == sorted(f"- {number}" for number in range(12))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_shell_appending_all_the_while_loses_nothing(project, k):
    path = project.write("shared.md", "- start\n")
    turns, shell = threading.Semaphore(0), 'for n in 1 2 3; do echo "- hand $0.$n" >> "$1"; done'

    def person():
        for turn in range(30):
            assert turns.acquire(timeout=60)
            subprocess.run(["sh", "-c", shell, str(turn), path], check=True)

    with ThreadPoolExecutor(1) as pool:
        appending = pool.submit(person)
        for turn in range(30):
            turns.release()
            k.edit("shared", append=f"- agent {turn}")
        appending.result()
    lines = [f"- hand {turn}.{n}" for turn in range(30) for n in (1, 2, 3)] + [f"- agent {n}" for n in range(30)]
    assert sorted(path.read_text().splitlines()[1:]) == sorted(lines)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("a", "quick", "edit"), "- start\n- by the agent\n- by hand\n"),
        (("a", "slow", "edit"), "- start\n- by the agent\n- by hand\n"),
        (("w", "quick", "edit"), "- by hand\n- by the agent\n"),
        (("w", "slow", "edit"), "- by hand\n- by the agent\n"),
        (("rename", "quick", "edit"), "- by hand\n- by the agent\n"),
        (("a", "slow", "delete"), "- start\n- by hand\n"),
    ],
)
def test_what_a_person_writes_at_the_last_instant_is_kept(project, no_model, arguments, expected):
    path = project.write("shared.md", "- start\n")
    subprocess.run([sys.executable, "-c", AT_THE_LAST_INSTANT, *arguments], cwd=project.root, check=True, timeout=60)
    assert path.read_text() == expected


def test_an_editor_that_saves_by_renaming_during_an_edit_keeps_its_text(project, k, monkeypatch):
    path, sync = project.write("shared.md", "- start\n"), os.fsync

    def save_once(descriptor):
        monkeypatch.setattr(os, "fsync", sync)
        project.write("shared.md~", "- rewritten\n").replace(path)

    monkeypatch.setattr(os, "fsync", save_once)
    k.edit("shared", append="- by the agent")
    assert path.read_text() == "- rewritten\n- by the agent\n"
