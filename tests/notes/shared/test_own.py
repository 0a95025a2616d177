"""The user's vault on two machines."""

from pathlib import Path

import pytest
from support.project import Project

from cuecard import CuecardError, Knowledge
from cuecard.system import places

NOTE = "# Plan\n\nOne.\n\nTwo.\n\nThree.\n"


@pytest.fixture
def remote(tmp_path):
    (remote := Project(tmp_path / "notes.git")).git("init", "-q", "--bare", "-b", "master")
    return remote


@pytest.fixture
def on(home, monkeypatch, keywords_only):
    """Go to a machine. Gives its vault."""

    def go(machine):
        monkeypatch.setenv("CUECARD_HOME", str(home / machine))
        return Project(Path(places.data_dir(), "notes"))

    return go


def texts(machine):
    paths = (path for path in machine.root.rglob("*.md") if path.is_file())
    return {path.relative_to(machine.root).as_posix(): path.read_bytes().decode() for path in paths}


def test_two_machines_that_each_have_notes_come_to_have_all(project, vault, remote, on):
    for machine, fact in (("desk", "The printer is on floor two."), ("laptop", "I prefer tabs.")):
        on(machine)
        with Knowledge.open(project.root) as knowledge:
            knowledge.remember(fact, scope="user")
            knowledge.remember("This stays with the project.")
        assert vault("remote", remote.root)["conflicts"] == {}
    desk = on("desk")
    assert vault("sync")["user"]["pulled"]
    assert texts(desk) == texts(on("laptop"))
    assert texts(desk)["index.md"].count("okf_version") == 1
    assert sorted(texts(desk)["memories/index.md"].count(word) for word in ("[I prefer", "[The printer")) == [1, 1]
    assert "stays" not in str(texts(desk))
    assert not vault("sync")["user"]["pushed"]
    assert vault("remote") == {"remote": remote.root.as_uri()}


def test_edits_are_joined_and_a_clash_keeps_both(vault, remote, on):
    desk = on("desk")
    for name in ("joined", "clash", "deleted", "gone"):
        desk.write(f"../{name}.md", NOTE)
    desk.write("../windows.md", "a\r\nb\r\n")
    vault("remote", remote.root)
    laptop = on("laptop")
    vault("remote", remote.root)
    for machine, word, line in ((desk, "Desk", "One"), (laptop, "Laptop", "Three")):
        machine.write("../joined.md", NOTE.replace(line, word))
        machine.write("../clash.md", NOTE.replace("Two", word))
        machine.write("../new.md", word)
    (laptop.root / "deleted.md").unlink(), (laptop.root / "gone.md").unlink()
    desk.write("../deleted.md", "Edited.")
    desk.write("../odd.md", "A file.")
    laptop.write("../odd.md/inner.md", "A folder.")
    vault("sync")
    on("desk")
    copies = vault("sync")["user"]["conflicts"]
    on("laptop")
    assert vault("sync")["user"]["conflicts"] == vault("sync")["user"]["conflicts"] == copies
    assert (
        texts(desk)
        == texts(laptop)
        == {
            "joined.md": NOTE.replace("One", "Desk").replace("Three", "Laptop"),
            "clash.md": NOTE.replace("Two", "Desk"),
            copies["clash.md"]: NOTE.replace("Two", "Laptop"),
            "new.md": "Desk",
            copies["new.md"]: "Laptop",
            copies["odd.md"]: "A file.",
            "odd.md/inner.md": "A folder.",
            "deleted.md": "Edited.",
            "windows.md": "a\r\nb\r\n",
        }
    )
    (laptop.root / copies["clash.md"]).unlink(), (laptop.root / "new.md").unlink()
    assert list(vault("sync")["user"]["conflicts"]) == ["odd.md"]


def test_a_repository_set_up_by_hand_is_synced_and_being_offline_loses_nothing(vault, remote, on, tmp_path):
    desk = on("desk")
    assert vault("sync")["user"] is None
    with pytest.raises(CuecardError, match="Create the repository"):
        vault("remote", (tmp_path / "nowhere").as_uri())
    desk.git("init", "-q", "-b", "notes")
    desk.git("remote", "add", "backup", str(remote.root))
    desk.write("../a.md", "A")
    remote.root.rename(tmp_path / "away")
    assert "Your notes are safe" in vault("sync", status=1)["user"]["problem"]
    (tmp_path / "away").rename(remote.root)
    vault("sync")
    assert remote.git("show", "notes:a.md") == "A"
