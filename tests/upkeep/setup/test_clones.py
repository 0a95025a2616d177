"""Private knowledge follows a repository into a new clone, and into nothing else."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.commands import as_json, fat_instructions, invoke
from support.project import Project

from cuecard import CuecardError, Knowledge
from cuecard.system import places
from cuecard.system.project import identity

HTTPS = "https://forge.test/acme/shop.git"
FACT = "The staging database is called heron."


@pytest.fixture(autouse=True)
def in_process(home, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    monkeypatch.setenv("CUECARD_DAEMON", "0")


@pytest.fixture
def at(monkeypatch):
    def enter(checkout, *arguments, **options):
        monkeypatch.chdir(checkout.root)
        return as_json(*arguments, **options)

    return enter


def repository(root, commits=2):
    made = Project(root)
    made.git("init", "-q", "-b", "main")
    made.write("../README.md", f"About {root}")
    advance(made, commits)
    return made


def advance(checkout, commits):
    for _ in range(commits):
        checkout.write("../version", os.urandom(4).hex())
        checkout.commit()


@pytest.fixture
def upstream(tmp_path):
    return repository(tmp_path / "upstream")


def clone(source, root, url=HTTPS, *options):
    source.git("clone", "-q", *options, source.root.as_uri(), str(root))
    cloned = Project(root)
    cloned.git("remote", "set-url", cloned.git("remote").strip(), url)
    return cloned


def remember(checkout, fact=FACT):
    with Knowledge.open(checkout.root) as knowledge:
        knowledge.remember(fact, scope="local")
    return checkout


def memories(checkout):
    with Knowledge.open(checkout.root) as knowledge:
        return sorted(each.text.strip() for each in knowledge.memories())


def delete(checkout):
    shutil.rmtree(checkout.root)


def orphans(at, checkout, *arguments):
    findings = at(checkout, "doctor", *arguments, status=1)["findings"]  # no host is set up
    return [each for each in findings if each["subject"] == "orphaned private data"]


@pytest.mark.parametrize("name", ["shop", "elsewhere/renamed"])
def test_everything_private_is_found_again(upstream, tmp_path, at, name):
    old = remember(clone(upstream, tmp_path / "shop"))
    old.write(Path(at(old, "path", "local"), "mine.md"), "Walruses like clams.")
    at(old, "handoff", "Moved the tax rules", "--pending", "Round the refunds")
    old.hook("UserPromptSubmit", prompt="Why does the invoice parser drop the last line?")
    at(old, "capture", "off")
    os.chdir(tmp_path)
    delete(old)
    new = clone(upstream, tmp_path / name)
    assert "Round the refunds" in new.told("SessionStart", session="s2", source="startup")
    assert memories(new) == [FACT]
    assert [hit["id"] for hit in at(new, "search", "walruses")] == ["mine"]
    assert "invoice parser" in at(new, "recall", "invoice parser")[0]["text"]
    assert at(new, "capture")["on"] is False
    assert orphans(at, new) == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (HTTPS, "git@forge.test:acme/shop.git"),
        ("ssh://git@ssh.forge.test:443/acme/shop", "https://Forge.test/Acme/Shop/"),
        ("https://ada:hunter2/x@forge.test/acme/shop.git?token=hunter2", HTTPS),
        ("https://acme@dev.azure.com/acme/web/_git/shop", "git@ssh.dev.azure.com:v3/acme/web/shop"),
        ("https://forge.test/scm/acme/shop.git", "ssh://git@forge.test:7999/acme/shop.git"),
        ("/srv/git/shop.git", "file:///srv/git/shop.git"),
    ],
)
def test_any_spelling_of_the_remote_will_do_and_no_credential_is_stored(upstream, tmp_path, first, second):
    delete(remember(clone(upstream, tmp_path / "old", first)))
    assert memories(clone(upstream, tmp_path / "new", second, "--origin", "forge")) == [FACT]
    assert not any(b"hunter2" in path.read_bytes() for path in Path.home().rglob("*") if path.is_file())


@pytest.mark.parametrize("later_commits", [0, 3])
@pytest.mark.parametrize(("old", "new"), [("--no-tags", "--depth=1"), ("--depth=1", "--no-tags"), ("--depth=1",) * 2])
def test_either_clone_may_be_shallow(upstream, tmp_path, old, new, later_commits):
    delete(remember(clone(upstream, tmp_path / "old", HTTPS, old)))
    advance(upstream, later_commits)
    assert memories(clone(upstream, tmp_path / "new", HTTPS, new)) == [FACT]


def test_the_root_commit_is_enough_after_a_forced_push(upstream, tmp_path):
    delete(remember(clone(upstream, tmp_path / "old")))
    upstream.git("commit", "-q", "--amend", "-m", "Reworded")
    assert memories(clone(upstream, tmp_path / "new")) == [FACT]


@pytest.mark.parametrize("used_since", [False, True])
def test_the_remote_may_be_added_after_the_notes(tmp_path, used_since):
    old = remember(repository(tmp_path / "old"))
    old.git("remote", "add", "origin", HTTPS)
    if used_since:
        memories(old)
    new = clone(old, tmp_path / "new")
    delete(old)
    assert memories(new) == [FACT]


def test_a_checkout_made_by_init_and_pull_finds_them_once_it_has_the_history(upstream, tmp_path):
    delete(remember(clone(upstream, tmp_path / "old")))
    (new := Project(tmp_path / "new")).git("init", "-q", "-b", "main")
    new.run("init", "--yes", "--host", "gemini")
    new.git("remote", "add", "origin", HTTPS)
    assert memories(new) == []
    new.git("pull", "-q", str(upstream.root), "main")
    assert memories(new) == [FACT]


def test_a_rewritten_root_commit_and_a_renamed_remote_are_followed(tmp_path):
    old = remember(repository(tmp_path / "old", commits=1))
    old.git("remote", "add", "origin", "https://forge.test/acme/first-name")
    memories(old)
    old.git("remote", "set-url", "origin", HTTPS)
    memories(old)
    old.git("commit", "-q", "--amend", "-m", "Reworded")
    assert memories(old) == [FACT]
    new = clone(old, tmp_path / "new")
    delete(old)
    assert memories(new) == [FACT]


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_an_unrelated_repository_in_the_same_place_gets_nothing(upstream, tmp_path, options):
    place = tmp_path / "shop"
    delete(remember(clone(upstream, place)))
    for source, url in [
        (upstream, "https://forge.test/acme/blog.git"),
        (upstream, "https://other.test/acme/shop.git"),
        (repository(tmp_path / "another-history"), HTTPS),
    ]:
        stranger = clone(source, place, url, *options)
        assert memories(stranger) == []
        delete(stranger)
    assert memories(repository(place)) == []


def test_a_repository_made_without_gits_template_does_not_inherit_by_inode(tmp_path):
    (old := Project(tmp_path / "shop")).git("init", "-q", "--template=")
    remember(old)
    for path in (old.root / ".git").iterdir():
        (shutil.rmtree if path.is_dir() else os.unlink)(path)
    old.git("init", "-q", "--template=")
    assert memories(old) == []


def test_neither_a_plain_folders_notes_nor_those_of_a_templates_offspring_go_to_a_clone(upstream, tmp_path):
    delete(remember(Project(tmp_path / "shop")))
    (offspring := clone(upstream, tmp_path / "offspring")).git("remote", "remove", "origin")
    delete(remember(offspring))
    assert memories(clone(upstream, tmp_path / "shop")) == []


@pytest.mark.parametrize("with_git", [False, True])
def test_a_later_folder_at_a_plain_folders_path_gets_nothing_unless_it_is_a_copy(tmp_path, at, with_git):
    (old := Project(tmp_path / "shop")).write("../src/main.py", "print('shop')")
    if not identity.birth(old.root):
        pytest.skip("this file system does not record when a folder was made")
    backup = shutil.copytree(remember(old).root, tmp_path / "backup")
    delete(old)
    restored = Project(shutil.copytree(backup, old.root))
    assert memories(restored) == [FACT]
    delete(restored)
    (new := Project(old.root)).write("../src/main.py", "print('blog')")
    if with_git:
        new.git("init", "-q")
    assert memories(remember(new, "Deploys are on Tuesdays.")) == ["Deploys are on Tuesdays."]
    [orphan] = orphans(at, new)
    orphans(at, new, *orphan["fix"].split("`")[1].split()[2:])
    assert memories(new) == [FACT]


def test_two_live_clones_share_as_worktrees_do_and_outlive_each_other(upstream, tmp_path, at):
    first = remember(clone(upstream, tmp_path / "first"))
    second = remember(clone(upstream, tmp_path / "second"), "Deploys are on Tuesdays.")
    assert memories(first) == memories(second) == ["Deploys are on Tuesdays.", FACT]
    delete(first)
    assert (len(memories(second)), orphans(at, second)) == (2, [])


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("used_before", [False, True])
def test_a_project_begun_from_a_live_template_parts_from_it(upstream, tmp_path, copied, used_before):
    template, place = remember(clone(upstream, tmp_path / "template")), tmp_path / "blog"
    blog = Project(shutil.copytree(template.root, place)) if copied else clone(upstream, place)
    if used_before:
        assert memories(blog) == [FACT]
    blog.git("remote", "set-url", "origin", "https://forge.test/acme/blog.git")
    assert memories(remember(blog, "Posts go out on Fridays.")) == ["Posts go out on Fridays."]
    assert memories(template) == [FACT]


def test_agreements_and_the_record_of_init_stay_with_their_clone(upstream, tmp_path, at):
    standards = Project(tmp_path / "standards")
    standards.write("../review.md", "Two people approve.")
    first = remember(clone(upstream, tmp_path / "first"))
    at(first, "vault", "add", standards.root)
    first.write("../.gemini/settings.json", b'{"hooks": {}}')
    at(first, "init", "--yes", "--host", "gemini")
    second = clone(upstream, tmp_path / "second")
    shutil.copytree(first.root / ".cuecard", second.root / ".cuecard")
    assert (memories(second), at(second, "search", "approve")) == ([FACT], [])
    at(second, "init", "--yes", "--host", "gemini")
    at(second, "uninstall", "--yes")
    assert len(at(first, "search", "approve")) == 1
    at(first, "uninstall", "--yes")
    assert (first.root / ".gemini/settings.json").read_bytes() == b'{"hooks": {}}'


def test_allowed_variables_and_a_splits_undo_stay_with_their_clone(upstream, tmp_path, at):
    upstream.write("../CLAUDE.md", fat_instructions())
    upstream.commit()
    first = remember(clone(upstream, tmp_path / "first"))
    at(first, "allow", "DEPOT")
    at(first, "split", "--yes")
    second = clone(upstream, tmp_path / "second")
    assert (memories(second), at(second, "allow")) == ([FACT], [])
    assert "has no split to undo" in second.run("split", "--undo", "--yes", status=1).stderr
    at(first, "split", "--undo", "--yes")
    assert (first.root / "CLAUDE.md").read_text("utf-8") == fat_instructions()


def test_folders_from_before_identities_stay_apart_and_gain_theirs_when_used(upstream, tmp_path):
    clones = []
    for name in ("first", "second"):
        clones.append(remember(clone(upstream, tmp_path / name), f"This is the {name} clone."))
        for path in Path(places.data_dir()).glob("projects/*/checkout.json"):
            path.unlink()
    assert [memories(each) for each in clones] == [["This is the first clone."], ["This is the second clone."]]
    for each in clones:
        delete(each)
    for name in ("first", "second"):
        assert memories(clone(upstream, tmp_path / name)) == [f"This is the {name} clone."]


def test_doctor_lists_an_orphan_and_attaches_it_without_losing_what_was_there(upstream, tmp_path, at):
    old = remember(clone(upstream, tmp_path / "old"))
    old.hook("UserPromptSubmit", prompt="Why does the invoice parser drop the last line?")
    new = remember(clone(upstream, tmp_path / "new", "https://forge.test/acme/renamed"), "Deploys are on Tuesdays.")
    assert orphans(at, new) == []
    delete(old)
    [orphan] = orphans(at, new)
    assert orphan["ok"]
    assert all(words in orphan["detail"] for words in ("1 private note, 1 observation", str(old.root)))
    [displaced] = orphans(at, new, *orphan["fix"].split("`")[1].split()[2:])
    assert memories(new) == [FACT]
    orphans(at, new, *displaced["fix"].split("`")[1].split()[2:])
    assert memories(new) == ["Deploys are on Tuesdays."]
    with pytest.raises(CuecardError, match="is not a private folder's name"):
        invoke("doctor", "--attach", "..")


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format": 1, "uses": "../../elsewhere"}'])
def test_a_damaged_record_is_written_again(upstream, tmp_path, damage):
    delete(remember(clone(upstream, tmp_path / "old")))
    memories(new := clone(upstream, tmp_path / "new"))
    own = (new.root / ".git/cuecard-id").read_text("ascii").strip()
    Path(places.data_dir(), "projects", own, "checkout.json").write_bytes(damage)
    assert memories(new) == [FACT]


def test_a_known_clone_is_recognised_without_starting_git(upstream, tmp_path, at, monkeypatch):
    delete(remember(clone(upstream, tmp_path / "old")))
    found = at(new := clone(upstream, tmp_path / "new"), "path", "local")
    advance(new, 1)
    new.git("config", "branch.main.rebase", "true")
    monkeypatch.setattr(subprocess, "Popen", lambda *command, **_: pytest.fail(f"started {command}"))
    assert at(new, "path", "local") == found
