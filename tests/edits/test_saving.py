import os

import pytest
import yaml

from cuecard.errors import CuecardError

SECRET = "AKIA" + "Q7ZR2KD9WM4TBQ7Z"


def front(change):
    return yaml.safe_load(change.path.read_text(encoding="utf-8").split("---\n")[1])


def test_a_new_note_has_a_readable_name_and_flat_frontmatter(k):
    change = k.save("Deploy: staging first", "Staging goes first. Then the rest.", "ops, no, 1.10", folder="a/b")
    assert (change.id, change.revision) == ("a/b/deploy-staging-first", k.note(change.id).revision)
    fields = front(change)
    assert fields.pop("created").tzinfo
    assert fields.pop("author").startswith("cuecard/")
    tags = ["ops", "no", "1.10"]
    assert fields == {
        "type": "note",
        "title": "Deploy: staging first",
        "description": "Staging goes first.",
        "tags": tags,
    }


def test_a_used_title_never_overwrites(k):
    titles = ["Release steps", "Release steps", "C++ style", "C# style", "C style", "index", "CON", "???", "缓存"]
    changes = [k.save(title, f"Body {number}.") for number, title in enumerate(titles)]
    assert [k.note(change.id).body for change in changes] == [f"Body {n}.\n" for n in range(len(titles))]
    assert "release-steps-2.md" in changes[1].notices[0]


@pytest.mark.parametrize(
    "block",
    [
        "---\ndescription: Deploy: first\npaths: **/*.go\n---",
        "+++\ndescription = 'Deploy: first'\npaths = '**/*.go'\n+++",
    ],
)
def test_frontmatter_that_comes_with_the_content_is_kept_and_made_valid(k, block):
    fields = front(k.save("Go", f"{block}\nBody."))
    assert (fields["description"], fields["paths"]) == ("Deploy: first", "**/*.go")


def test_lists_come_newest_first(k):
    for number, title in enumerate(("Beta", "Gamma", "Alpha")):
        os.utime(k.save(title, f"Body {number}.").path, (number, number))
    assert [note.id for note in k.notes()] == ["alpha", "gamma", "beta"]


def test_private_scopes_leave_the_repository_alone(project, k):
    changes = [k.save("Mine", f"Only for {scope}.", scope=scope) for scope in ("local", "user")]
    assert [k.note(f"{change.scope}:mine").body for change in changes] == ["Only for local.\n", "Only for user.\n"]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "call",
    [
        lambda k: k.save(f"Key {SECRET}", "Body."),
        lambda k: k.save("Key", f"It is {SECRET}."),
        lambda k: k.save("Key", f"---\nkey: {SECRET}\n---\nBody."),
        lambda k: k.save("Key", "Body.", [SECRET]),
        *(lambda k, n=n: k.save("Key", "Body.", **{n: SECRET}) for n in ("description", "type", "related", "author")),
        *(lambda k, n=n: k.edit("a", **{n: SECRET}) for n in ("append", "content", "title", "description")),
        *(lambda k, n=n: k.edit("a", **{n: SECRET}) for n in ("tags", "add_tags")),
        lambda k: k.edit("a", old="words", new=SECRET),
        lambda k: k.edit("a", old="${FROM_VAULT}", new="example-not-real"),
        *(lambda k, n=n: k.save_handoff("Done.", **{n: [SECRET]}) for n in ("decisions", "pending", "files_modified")),
        lambda k: k.save_handoff(f"Used {SECRET}"),
    ],
)
def test_a_secret_in_any_argument_is_masked_and_the_reply_says_so(project, k, home, files, call):
    project.write("a.md", "Some words.\n\nDB_PASSWORD=${FROM_VAULT}\n")
    change = call(k)
    assert change.notices[0].startswith("Masked 1 secret ")
    everything = repr((change, files(project.root), files(home))).lower()
    assert SECRET.lower() not in everything
    assert "example-not-real" not in everything


def test_a_secret_is_no_name_for_a_folder_or_a_file(project, k):
    k.save("A", "Some words.")
    for call in (lambda: k.save("B", "Body.", folder=SECRET), lambda: k.move("a", SECRET)):
        with pytest.raises(CuecardError) as refusal:
            call()
        assert SECRET not in str(refusal.value)
    assert [note.id for note in k.notes()] == ["a"]


@pytest.mark.parametrize(
    "name", ["..", "../out", "a/../../out", "..\\out", "{out}", "~/x", "C:\\x", ".git", "linked", "linked/x", "log.md"]
)
def test_no_folder_leads_outside_the_vault(project, k, files, tmp_path, name):
    k.save("A", "Some words.")
    (out := tmp_path / "out").mkdir()
    (project.vault / "linked").symlink_to(out)
    before, name = files(tmp_path), name.format(out=out)
    with pytest.raises(CuecardError):
        k.save("B", "Body.", folder=name)
    with pytest.raises(CuecardError):
        k.move("a", f"{name}/")
    assert files(tmp_path) == before


def test_no_id_title_or_symlink_leads_outside_the_vault(project, k):
    k.save("A", "Some words.")
    outside = project.write("../README.md", "See [[a]].\n")
    for name in ("readme.md", "log.md", "index.md"):
        (project.vault / name).unlink(missing_ok=True)
        (project.vault / name).symlink_to(outside)
    (project.vault / "dangling.md").symlink_to(project.root / "new.md")
    for name in ("readme", "../README", "../README.md", str(outside)):
        for call in (lambda n: k.edit(n, append="x"), k.delete, lambda n: k.move(n, "b"), lambda n: k.link(n, "a")):
            with pytest.raises(CuecardError):
                call(name)
    assert k.save("../../Escape", "Body.").path == project.vault / "escape.md"
    assert k.save("Dangling", "Other text.").id == "dangling-2"
    k.move("a", "b")
    assert outside.read_text() == "See [[a]].\n"
    assert sorted(os.listdir(project.root)) == [".git", "README.md", "knowledge"]


def test_a_folder_that_starts_with_the_vaults_name_is_not_nested(k):
    assert k.save("Tabs", "Never.", folder="knowledge/prefs").id == "prefs/tabs"


def test_a_secret_in_a_folders_name_is_refused_as_such(k):
    with pytest.raises(CuecardError, match="seems to hold a secret"):
        k.save("Login", "Text.", folder="DB_PASSWORD=example-not-real")
