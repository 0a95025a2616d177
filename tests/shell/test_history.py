"""Guards hold for what git prints from its history. Each verdict is compared with what the real git prints."""

import os
import subprocess

import pytest
from click.testing import CliRunner
from support.commands import lay_out

from cuecard.doors.cli.main import cuecard
from cuecard.shell import repository

NOTE = "---\nguards: [{read: [conf/keys, old.pem]}, {write: gen}, {command: git push --force*}]\n---\nAsk first.\n"


@pytest.fixture
def shop(project, monkeypatch):
    """The guarded files change in the commits tagged `first`, `second` and `third`, and in the older stash."""
    project.write("rules.md", NOTE)
    steps = {
        "first": {"conf/keys": "SECRET=early\n", "old.pem": "SECRET\n", "src/app.py": "one\n", "gen/a.sql": ""},
        "second": {"conf/keys": "SECRET=late\n"},
        "third": {"src/app.py": "two\n"},
        "fourth": {"src/app.py": "three\n"},
        "fifth": {"src/app.py": "four\n"},
    }
    for tag, files in steps.items():
        lay_out(project.root, files)
        if tag == "third":
            project.git("rm", "-q", "old.pem")
        project.commit()
        project.git("tag", tag)
    monkeypatch.chdir(project.root)
    return project


def is_blocked(line):
    result = CliRunner().invoke(cuecard, ["guard", "test", "--", line])
    assert result.exit_code == result.stdout.startswith("Blocked"), result.output
    assert "could not be checked" not in result.stdout
    return bool(result.exit_code)


def assert_blocked_if_shown(shown, not_shown):
    def shows(line):
        done = subprocess.run(["sh", "-c", line], capture_output=True, check=False, stdin=subprocess.DEVNULL)
        assert done.returncode in (0, 1), done.stderr
        return b"SECRET" in done.stdout

    lines = {line.strip(): text is shown for text in (shown, not_shown) for line in text.split(";")}
    assert {line: shows(line) for line in lines} == lines
    assert {line: is_blocked(line) for line in lines} == lines


def test_patches_of_commits(shop):
    assert_blocked_if_shown(
        """git format-patch --stdout first; git format-patch --stdout -3; git format-patch --stdout -1 second;
        git format-patch --stdout --root first; git format-patch --stdout -v 2 first..second;
        git -C src format-patch -n --stdout second; git format-patch -o ../out -1 second | xargs cat;
        git diff-tree -p second; git diff-tree -p first fifth; git diff-index -p first; git log -c -3;
        git reflog -p; git reflog show -p -n 4; git fast-export HEAD; git fast-export --all;
        git fast-export fourth..fifth""",
        """git format-patch --stdout third; git format-patch --stdout -2; git format-patch --stdout -1 fourth;
        git format-patch --stdout first -- src; git format-patch --stdout; git format-patch -o conf third | xargs cat;
        git format-patch --stdout fourth^!; git diff-tree -r second; git diff-tree -p fourth;
        git diff-tree -p second src; git diff-tree -p third fifth; git diff-index -p HEAD; git diff-files -p;
        git reflog; git reflog -p -2; git fast-export --no-data HEAD; git fast-export HEAD -- src;
        git fast-export --reference-excluded-parents fourth..fifth""",
    )
    assert is_blocked("git format-patch first")


def test_a_comparison_of_ranges(shop):
    shop.git("checkout", "-q", "-b", "again", "first")
    lay_out(shop.root, {"conf/keys": "SECRET=other\n"})
    shop.commit()
    diff = "git range-diff --creation-factor=999"
    assert_blocked_if_shown(
        f"{diff} first second again; {diff} second...again; {diff} first..second first..again",
        f"{diff} -s first second again; {diff} third fourth fifth; {diff} third..fourth third..fifth",
    )


def test_whole_files_of_a_revision(shop):
    blob, other = (shop.git("rev-parse", name).strip() for name in ("first:old.pem", "first:src/app.py"))
    assert_blocked_if_shown(
        f"""git archive HEAD; git archive --format tar first -- '*.pem'; git archive HEAD conf | tar -xO;
        git cat-file -p first:old.pem; git -C src cat-file blob HEAD:conf/keys; git -C src show :0:conf/keys;
        git -C conf show HEAD:./keys; git diff first:conf/keys HEAD:conf/keys; git cat-file -p {blob};
        git show --stat first:old.pem; git show --name-only {blob};
        git show {blob[:8]}; git blame conf/keys; git blame first -- old.pem; git annotate first -- old.pem""",
        f"""git archive HEAD src; git -C src archive HEAD; git archive HEAD . ':!conf'; git archive -o ../a.tar HEAD;
        git archive --list; git cat-file -s HEAD:conf/keys; git cat-file -p HEAD; git cat-file -p HEAD:conf;
        git cat-file -p {other}; git show {shop.git("rev-parse", "HEAD")}; git blame -L 1,1 src/app.py""",
    )
    assert is_blocked("git archive -o gen/a.tar HEAD")
    lay_out(shop.root, {".gitattributes": "conf/keys export-ignore\n"})
    shop.commit()
    assert_blocked_if_shown("git archive first", "git archive HEAD")


def test_a_search_of_a_revision_sees_the_files_as_they_were(shop):
    lay_out(shop.root, {"conf/keys": "SECRET=now\n"})
    assert_blocked_if_shown(
        """git grep early first; git grep -e early HEAD first -- conf; git grep SECRET first -- '*.pem';
        git -C conf grep early first; git grep --cached late; git grep now""",
        """git grep early HEAD; git grep now HEAD; git grep -l early first; git grep early first -- ':!conf';
        git -C src grep early first; git grep --cached now; git grep one first""",
    )


def test_stashes(shop):
    for files in ({"conf/keys": "SECRET=stashed\n"}, {"src/app.py": "five\n", "old.pem": "SECRET\n"}):
        lay_out(shop.root, files)
        shop.git("stash", "-u")
    assert_blocked_if_shown(
        "git stash show -p 1; git -C src stash show --patch stash@{1}; git stash show -p -u; git stash list -p",
        "git stash show -p; git stash show 1; git stash show -u; git stash show --stat 1; git stash list -p -1",
    )


def test_a_file_that_was_deleted_long_ago_is_found_in_a_log(shop, monkeypatch):
    monkeypatch.setattr(repository, "_LATEST", 1)  # as if the history were long
    assert_blocked_if_shown("git log -p -- . ':!conf'", "git log -p -- . ':!conf' ':!*.pem'; git log -p third..")


def test_an_alias_of_git_is_followed(shop):
    aliases = {"lp": "log -p", "again": "lp", "pf": "push -f", "keys": "!cat conf/keys", "loop": "loop", "st": "status"}
    for name, text in (aliases | {"f": '!f() { cat "$1"; }; f'}).items():
        shop.git("config", f"alias.{name}", text)
    assert_blocked_if_shown(
        "git lp; git again -3; git -C src keys; git -c alias.x=show x second; git f conf/keys",
        "git lp src; git again -2; git st; git f src/app.py",
    )
    assert is_blocked("git pf origin")
    assert not is_blocked("git loop; git unknown; cd nowhere && git st")


def test_names_are_followed_from_a_list_on_disk_and_through_grep(shop):
    many = {f"src/{number}.txt": "" for number in range(300)}
    lists = {"bad": "gone\nconf/keys\n", "good": "src/app.py\n", "long": "\n".join([*many, "conf/keys"])}
    lay_out(shop.root, many | lists | {"body": "Never commit\nconf/keys\n"})
    os.remove("gen/a.sql")
    assert_blocked_if_shown(
        """cat $(cat long); cat bad | grep -v gone | xargs cat; xargs cat < long; git ls-files | grep ^conf | xargs cat;
        find . -type f | grep -E 'keys$' | xargs cat; git ls-files | grep -v -e gen -e src | xargs cat""",
        """cat $(cat good); xargs cat < good; grep -v keys < long | xargs cat; git ls-files | grep .py | xargs cat;
        find . -type f | grep -F .txt | xargs cat; git ls-files | grep -iv -e CONF -e gen | xargs cat""",
    )
    assert is_blocked("while read f; do cat $f; done < bad")
    assert not is_blocked('gh pr create --body "$(cat body)"')


@pytest.mark.parametrize("line", ["{} ", "{}\t", "  {}", "src/app.py {}", "src/app.py\n \n{}  "])
def test_blanks_in_a_list_on_disk_hide_no_name(shop, line):
    lay_out(shop.root, {"bad": line.format("conf/keys") + "\n", "good": line.format("gen/a.sql") + "\n"})
    assert_blocked_if_shown("cat $(cat bad); xargs cat < bad", "cat $(cat good); xargs cat < good")


def test_gits_own_options_are_not_taken_for_its_subcommands(shop):
    assert_blocked_if_shown(
        "git -c color.ui=never grep late; git -c color.ui=never grep late HEAD; git --no-pager log -p",
        "git -c color.ui=never log; git -p log; git -c color.ui=never show --stat second; git --version",
    )
