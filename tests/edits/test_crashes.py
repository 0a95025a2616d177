import json
import os
import subprocess
import sys

import pytest

from cuecard.errors import CuecardError

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")]

OPERATIONS = {
    "save": "k.save('New', 'Fresh words.', folder='x/y', related=['a'])",
    "edit": "k.edit('a', append='More.', title='Renamed')",
    "move": "k.move('a', 'x/moved')",
    "move to another scope": "k.move('a', scope='user')",
    "delete": "k.delete('a')",
}

# One process, which has imported everything, forks a child for each point. Gives the files after each next use.
HARNESS = """
import itertools, json, os, re, shutil, signal, sys
from pathlib import Path
import filelock
from cuecard import Knowledge

roots = [Path("knowledge").resolve(), Path(os.environ["CUECARD_HOME"])]
for root in roots:
    shutil.copytree(root, f"{root}.kept")

def state():
    found = {}
    for path in (path for root in roots for path in root.rglob("*") if path.is_file()):
        if not re.search(r"\\.sqlite|\\.lock$|\\.log$", path.name):
            name = re.sub(r"\\d+-\\w{6}\\.", "trashed.", str(path))
            found[name] = re.sub(r"\\d{4}-\\d\\d-\\d\\d(T[\\d:]+Z)?", "", path.read_text())
    return found

def kill_at(point):
    steps = itertools.count(1)
    def step():
        if next(steps) == point:
            os.kill(os.getpid(), signal.SIGKILL)
    def audit(event, arguments):
        changes = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod")
        if changes or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            step()
    sys.addaudithook(audit)

before, states = state(), []
for point in itertools.count(1):
    if not (child := os.fork()):
        k = Knowledge.open()
        k.notes()
        kill_at(point)
        eval(sys.argv[1])
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    torn = state()
    with Knowledge.open() as k:
        k.notes()
    states.append((torn, state()))
    if status != -signal.SIGKILL:
        break
    for root in roots:
        shutil.rmtree(root)
        shutil.copytree(f"{root}.kept", root)
print(json.dumps([status, before, states]))
"""

FILL = """
import json, os, resource, shutil, sys
from pathlib import Path
import cuecard
from cuecard.errors import CuecardError

def state():
    return {str(path): path.read_text() for path in Path("knowledge").rglob("*") if path.is_file()}

k = cuecard.Knowledge.open()
k.save("A", "First words. " + "more " * 1200)
k.save("B", "See [a](a.md). " + "other " * 1200)
before, filler = state(), Path("knowledge/.filler")
if sys.argv[2] == "limit":
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, -1))
else:
    disk = os.statvfs("knowledge")
    filler.write_bytes(bytes((disk.f_bavail - 1) * disk.f_frsize))
try:
    eval(sys.argv[1])
    refusal = ""
except CuecardError as error:
    refusal = str(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
filler.unlink(missing_ok=True)
unchanged = state() == before and len(k.notes()) == 2 and not k.trash()
print(json.dumps([refusal, unchanged, bool(eval(sys.argv[1]))]))
"""
MOUNTED = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=256k none knowledge && exec "$@"', "sh"]


def run(project, *command):
    finished = subprocess.run(command, cwd=project.root, capture_output=True, text=True, timeout=240)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_kill_at_any_point_leaves_the_change_done_or_not_begun(project, k, operation):
    k.save("Alpha", "First words.")
    k.move("alpha", "a")
    k.save("B", "See [a](a.md) and [[Alpha]].", scope="project")
    k.save("C", "Private words.", scope="local")
    status, before, states = run(project, sys.executable, "-c", HARNESS, OPERATIONS[operation])
    after = states[-1][1]
    assert status == 0
    assert after != before
    assert not [name for name in after if name.endswith((".tmp", ".undecided", "journal.json"))]
    outcomes = [settled == after for _, settled in states]
    assert outcomes == sorted(outcomes)
    assert outcomes.count(False) > 3 < outcomes.count(True)
    for torn, settled in states:
        assert settled in (before, after)
        notes = [text for name, text in torn.items() if name.endswith(".md")]
        assert set(notes) <= {*before.values(), *after.values()}
        assert any("First words." in text and "title:" in text for text in notes)


@pytest.mark.parametrize("how", ["limit", "disk"])
@pytest.mark.parametrize("operation", ["save", "edit", "move", "delete"])
def test_a_full_disk_changes_nothing_and_says_so(project, no_model, how, operation):
    project.vault.mkdir()
    prefix = MOUNTED if how == "disk" else []
    if prefix and (sys.platform != "linux" or subprocess.run([*prefix, "true"], cwd=project.root).returncode):
        pytest.skip("no tmpfs can be mounted here")
    refusal, unchanged, works_later = run(project, *prefix, sys.executable, "-c", FILL, OPERATIONS[operation], how)
    assert "free space" in refusal
    assert unchanged
    assert works_later


def test_a_file_that_cannot_be_replaced_does_not_block_later_writes(project, k, monkeypatch):
    k.save("Stuck", "Some words.")
    replace = os.replace

    def refuse(source, target):
        if str(target).endswith("stuck.md"):
            raise PermissionError(13, "Held by another program")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr("cuecard.system.transaction.exchange", lambda *_: False)  # as it is when refused
    monkeypatch.setattr("cuecard.edits.writer._ATTEMPTS", 2)
    with pytest.raises(CuecardError, match="Nothing was changed"):
        k.edit("stuck", append="More.")
    assert k.save("Other", "Different text.").path.exists()
    assert not list(project.vault.glob("*.tmp"))


def test_folders_left_by_an_interrupted_first_save_do_not_make_the_vault_foreign(project, k, check_bundle):
    (project.vault / "x/y").mkdir(parents=True)
    k.save("First", "Some words.", folder="x/y")
    check_bundle(project.vault)
