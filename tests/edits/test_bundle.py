import random
import shutil
from datetime import date

import pytest

from cuecard.notes.listings import ROOT_INDEX

TITLES = ["Plain", "A: b #c", "[x](y) <z>", "no", "1.10", 'Say "hi" \\', "Łódź → 缓存", "log", "- dash", "`tick`"]
FOLDERS = ["", "", "a", "a/b", "two words"]


@pytest.fixture
def on_day(monkeypatch):
    def set_day(day):
        monkeypatch.setattr("cuecard.edits.bundle.date", type("Date", (), {"today": lambda: date(2031, 1, day)}))

    return set_day


@pytest.mark.parametrize("seed", range(3))
def test_the_vault_conforms_after_any_series_of_operations(project, k, check_bundle, on_day, seed):
    chance = random.Random(seed)
    for turn in range(50):
        on_day(chance.randint(1, 5))
        ids = sorted(f"{note.scope}:{note.id.split(':')[-1]}" for note in k.notes())
        title, folder = chance.choice(TITLES), chance.choice(FOLDERS)
        one, other = chance.sample(ids, 2) if len(ids) > 2 else ("", "")
        match chance.randrange(9) if one else 0:
            case 0 | 1:
                k.save(title, f"{chance.choice(TITLES)} {turn}.", folder=folder, force=True)
            case 2:
                k.edit(one, title=title, content=f"Turn {turn}, see [[{other}]].")
            case 3:
                k.move(one, f"{folder}/m{turn}".lstrip("/"), scope=chance.choice(["project", "project", "local"]))
            case 4:
                k.delete(one, purge=chance.random() < 0.3)
            case 5 if k.trash():
                k.restore(f"{k.trash()[0].scope}:{k.trash()[0].id}")
            case 6:
                k.link(one, other)
            case 7:
                k.save_handoff(title, pending=["More"], scope="project")
    check_bundle(project.vault)
    assert k.problems() == []


def test_peoples_text_survives(project, k):
    k.save("Alpha", "First.")
    k.save("Beta", "Second.")
    index, log = project.vault / "index.md", project.vault / "log.md"
    own = [
        "Ask Ana first.\n\n## Start here\n\n* [The basics](alpha.md) - read this\n* [More](beta.md)\n\n## All\n",
        "* [Beta](beta.md) - Second. (Ana's favourite)\n* [Also called B](beta.md)\n- [Planned](planned.md)\n",
        "\n```\n* [Example](example.md)\n```\n",
    ]
    text = index.read_text().replace("# Knowledge\n", f"# Knowledge\n\n{own[0]}")
    index.write_text(text.replace("* [Beta](beta.md) - Second.\n", own[1]) + own[2])
    log.write_text(log.read_text() + "* We met and agreed.\n\n## 2020-01-01\n\nThe old wiki closed.\n")
    k.save("Gamma", "Third.")
    k.edit("alpha", title="Renamed")
    k.delete("gamma", purge=True)
    assert index.read_text() == f"{ROOT_INDEX.decode()}\n{own[0]}\n* [Renamed](alpha.md) - First.\n{own[1]}{own[2]}"
    assert log.read_text().endswith("* We met and agreed.\n\n## 2020-01-01\n\nThe old wiki closed.\n")


def test_changes_by_hand_are_listed_at_the_next_write(project, k, check_bundle):
    k.save("Deep", "First.", folder="a/b").path.unlink()
    path = k.save("Old title", "Second.").path
    path.write_text(path.read_text().replace("Old title", "New title"))
    project.write("c/hand.md", "---\ntype: note\n---\n")
    k.save("Next", "Third.")
    check_bundle(project.vault)
    assert "[New title]" in (project.vault / "index.md").read_text()
    assert not (project.vault / "a").exists()


def test_the_log_tells_the_days_story(project, k, on_day):
    on_day(1)
    k.save("A", "First.")
    k.delete("a")
    k.save("A", "Second.")
    k.edit("a", append="One.")
    k.edit("a", append="Two.")
    verbs = [line.split("**")[1] for line in (project.vault / "log.md").read_text().splitlines() if "**" in line]
    assert verbs == ["Update", "Creation", "Deletion", "Creation"]


@pytest.mark.parametrize(
    ("new_vault", "folders", "days"),
    [
        (False, ("", ""), (1, 1)),
        (False, ("new", "new"), (2, 2)),
        (False, ("one", "two"), (2, 3)),
        (False, ("", "new"), (3, 1)),
        (True, ("", ""), (1, 1)),
        (True, ("new", "new"), (1, 2)),
    ],
)
def test_two_branches_that_each_add_a_note_merge(project, k, check_bundle, on_day, new_vault, folders, days):
    on_day(1)
    if not new_vault:
        k.save("Base", "From before.")
    project.commit()
    project.git("branch", "right")
    for branch, folder, day in zip(("main", "right"), folders, days, strict=True):
        project.git("checkout", "-q", branch)
        on_day(day)
        k.save(f"On {branch}", f"Written at {branch}.", folder=folder, force=True)
        project.commit()
    project.git("merge", "--no-edit", "main")
    on_day(4)
    k.save("After", "The next write.")
    check_bundle(project.vault)
    log = {part[:10]: part for part in (project.vault / "log.md").read_text().split("## ")}
    assert "On main" in log[f"2031-01-0{days[0]}"]
    assert "On right" in log[f"2031-01-0{days[1]}"]
    assert len(k.notes()) == 4 - new_vault


@pytest.mark.parametrize("change", [{"title": "Renamed"}, {"content": "Rewritten."}])
@pytest.mark.parametrize("merged", [("main", "right"), ("right", "main")])
def test_a_line_that_a_merge_revives_is_tidied(project, k, check_bundle, change, merged):
    k.save("Alpha", "First.")
    project.commit()
    project.git("branch", "right")
    k.edit("alpha", **change)
    project.commit()
    expected = (project.vault / "index.md").read_text().splitlines()[-1]
    project.git("checkout", "-q", "right")
    k.save("Beta", "Second.")
    project.commit()
    project.git("checkout", "-q", merged[0])
    project.git("merge", "--no-edit", merged[1])
    k.save("Gamma", "Third.")
    check_bundle(project.vault)
    assert expected in (project.vault / "index.md").read_text().splitlines()


@pytest.mark.parametrize("vault", ["knowledge", ".knowledge/notes", ".opencode/knowledge/vault"])
def test_another_tools_vault_gets_no_listings_unless_asked(project, k, files, check_bundle, vault):
    project.write(f"../{vault}/theirs.md", "---\ntype: note\n---\n")
    k.move(k.save("Mine", "Words.", folder="a").id, "b/")
    assert list(files(project.root / vault)) == ["b/mine.md", "theirs.md"]
    k.keep_listings()
    check_bundle(project.root / vault)


def test_a_vault_from_init_is_kept(project, k, check_bundle):
    project.write("index.md", ROOT_INDEX)
    k.save("First", "Words.")
    check_bundle(project.vault)


def test_a_deleted_index_is_written_again(project, k, check_bundle):
    k.save("First", "Words.", folder="a")
    k.save("Second", "Other text.", folder="b")
    (project.vault / "index.md").unlink()
    shutil.rmtree(project.vault / "b")
    k.save("Third", "More text.")
    check_bundle(project.vault)


@pytest.mark.parametrize("tail", [" — text", " – text", ": text", " text", "", " -- text\n  that wraps"])
def test_a_line_in_any_style_and_under_any_heading_counts_as_the_notes_own(project, k, tail):
    text = f"{ROOT_INDEX.decode()}\n* [A](a.md){tail}\n* [B](b.md){tail}\n{{}}\n# More\n\n- [C](c.md){tail}\n"
    index = project.write("index.md", text.format(""))
    for name in "abcd":
        project.write(f"{name}.md", "---\ntype: note\n---\n")
    k.keep_listings()
    assert index.read_text(encoding="utf-8") == text.format("* [d](d.md)\n")
