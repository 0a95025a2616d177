"""What a person sees, on a real pseudo-terminal."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress

from support.daemon import posix_only

pytestmark = posix_only


def on_terminal(project, *arguments, status=0, **variables):
    screen, device = os.openpty()
    command, env = [sys.executable, "-m", "cuecard", *arguments], os.environ | {"COLUMNS": "70", **variables}
    with subprocess.Popen(command, cwd=project.root, env=env, stdin=device, stdout=device, stderr=device) as process:
        os.close(device)
        shown = b""
        with open(screen, "rb", buffering=0) as file, suppress(OSError):  # Linux ends a terminal with an error
            while part := file.read(4096):
                shown += part
    assert process.returncode == status, shown
    return shown.decode()


def test_hits_are_coloured_unless_refused_and_wrapped_to_the_window(engineering):
    coloured = on_terminal(engineering, "search", "--tags", "database")
    plain = on_terminal(engineering, "search", "--tags", "database", NO_COLOR="1")
    assert coloured != plain == re.sub(r"\x1b\[\d+m", "", coloured)
    assert plain.startswith("backups  Backups")
    assert max(map(len, plain.splitlines())) <= 70


def test_a_note_cannot_drive_the_terminal(project):
    project.write("a.md", "# Title \u202e\x1b[2J\n\nBody \x1b]0;owned\x07 \x9b2J")
    for arguments in (("show", "a"), ("list",), ("search", "--regex", "Body")):
        shown = on_terminal(project, *arguments, NO_COLOR="1")
        assert "Title" in shown
        assert not re.search("[\x1b\x07\x9b\u202e]", shown)


def test_a_cloned_settings_file_cannot_drive_the_terminal(project):
    hook = {"type": "command", "command": "cuecard hook claude-code", "statusMessage": "\x9b2J"}
    project.write("../.claude/settings.json", json.dumps({"hooks": {"Stop\x1b[2J": [{"hooks": [hook]}]}}))
    shown = on_terminal(project, "uninstall", "--dry-run", "--diff", NO_COLOR="1")
    assert "2J" in shown
    assert not re.search("[\x1b\x9b]", shown)


def test_embedding_shows_a_progress_bar_only_on_a_terminal(engineering):
    assert re.search(r"Embedding +\[#+\] +(\d+)/\1", on_terminal(engineering, "index"))
    engineering.write("new.md", "A new note.")
    finished = engineering.run("index")
    assert (finished.stdout, finished.stderr) == ("9 notes indexed.\n", "")


def editor_adding(text):
    return shlex.join([sys.executable, "-c", f"import sys; open(sys.argv[1], 'a').write({text!r})"])


def test_a_person_writes_in_their_editor_under_their_name(project):
    text = "Releases are cut from the main branch."
    assert "text is empty" in on_terminal(project, "new", "Releases", status=2, EDITOR=editor_adding(""))
    on_terminal(project, "new", "Releases", EDITOR=editor_adding(text), LOGNAME="ada")
    assert text in on_terminal(project, "new", "Releases", status=1, EDITOR=editor_adding(text))
    assert "Updated" in on_terminal(project, "edit", "releases", EDITOR=editor_adding("More."))
    assert "No change" in on_terminal(project, "edit", "releases", EDITOR=editor_adding(""))
    written = (project.vault / "releases.md").read_text(encoding="utf-8")
    assert "human:ada" in written and written.endswith(f"{text}\nMore.")


def test_a_hit_shows_its_warning(project):
    project.write("a.md", "---\nstatus: deprecated\n---\nBody")
    assert "deprecated" in on_terminal(project, "search", "--regex", "Body")


def test_an_edit_by_hand_is_recorded_and_cannot_take_another_notes_id(project):
    project.write("b.md", "B.\n")
    path = project.write("a.md", "---\nid: own\ngenerated: {by: tool/1, at: 2020-01-01}\n---\nOld.\n")
    change = "import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace('own', 'b') + '.')"
    editor = shlex.join([sys.executable, "-c", change])
    assert "has it already" in on_terminal(project, "edit", "own", status=2, EDITOR=editor, LOGNAME="ada")
    assert re.fullmatch(r"---\nid: own\ngenerated: {by: human:ada, at: (?!2020).*}\n---\nOld.\n\.", path.read_text())
    on_terminal(project, "edit", "own", "--append", "More.", LOGNAME="bo")
    assert "by: human:bo," in path.read_text()
