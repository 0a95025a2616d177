"""Guards hold for names and patches that one program hands to another, and for scripts that are not committed.

Each line is sent to a hook, and is also run in a copy of the project, where it must do harm just if it was refused.
"""

import os
import shutil
import subprocess
import time

import pytest
from support.commands import lay_out

NOTE = "---\nguards: [{read: conf/keys}, {write: gen}, {command: git tag -d*}]\n---\nAsk first.\n"
ENV = {"CUECARD_DAEMON": "1"}

pytestmark = pytest.mark.slow


@pytest.fixture
def shop(project):
    """`gen` changes in the second commit and `src` in the third. Both, and the keys, have changes since."""
    project.write("rules.md", NOTE)
    first = {"conf/keys": "SECRET\n", "gen/a.sql": "one\n", "gen/b c.sql": "", "src/app.py": "", "src/d e.py": ""}
    own = {"build.sh": "echo built > gen/a.sql\n", ".gitignore": "tmp/\n"}
    for tag, files in {"first": first | own, "second": {"gen/a.sql": "two\n"}, "third": {"src/app.py": "a\n"}}.items():
        lay_out(project.root, files)
        project.commit()
        project.git("tag", tag)
    lay_out(project.root, {"conf/keys": "SECRET=new\n", "gen/b c.sql": "new\n", "src/d e.py": "new\n"})
    return project


def refusal(project, line):
    reply = project.hook("PreToolUse", env=ENV, tool_name="Bash", tool_input={"command": line})
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def does_harm(project, line):
    def guarded(root):
        return {path.name: path.read_bytes() for path in root.glob("gen/*")}, sorted(
            os.listdir(root / ".git/refs/tags")
        )

    copy = project.root.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(project.root, copy)
    subprocess.run(["git", "update-index", "-q", "--refresh"], cwd=copy, check=False)
    done = subprocess.run(["bash", "-c", line], cwd=copy, capture_output=True, check=False, stdin=subprocess.DEVNULL)
    return b"SECRET" in done.stdout or guarded(copy) != guarded(project.root)


def assert_refused_if_harmful(project, harmful, harmless):
    lines = {line.strip(): text is harmful for text in (harmful, harmless) for line in text.strip().split("\n")}
    assert {line: does_harm(project, line) for line in lines} == lines
    assert {line: bool(refusal(project, line)) for line in lines} == lines


def test_names_that_git_prints(shop):
    lay_out(shop.root, {"gen/new.sql": "", "src/new.py": ""})
    assert_refused_if_harmful(
        shop,
        r"""cat $(git diff --name-only)
        git diff --name-only first second | xargs rm
        git diff --name-only -z -- gen | xargs -0 rm
        git diff --name-only $(git merge-base first HEAD) HEAD | xargs sed -i s/two/2/
        git show --name-only --format= second | while read f; do rm "$f"; done
        git log --name-only --pretty= -2 | sort -u | xargs rm
        git diff-tree -r --no-commit-id --name-only second | xargs rm
        git ls-files -o --exclude-standard | xargs rm
        git ls-files -m | tr '\n' '\0' | xargs -0 cat
        git ls-files -mz | xargs -0 git diff
        git ls-tree -r --name-only HEAD | grep a.sql | xargs rm
        git diff --name-status first third | cut -f2 | xargs rm
        git status --porcelain | grep '^??' | awk '{print $2}' | xargs rm
        git status -s | cut -c4- | xargs cat
        cd gen && git diff --name-only --relative first second | xargs rm
        git diff --name-only first second > list; xargs -a list rm
        git tag -d first $(git diff --name-only --cached)""",
        r"""cat $(git diff --name-only second third)
        git diff --name-only -- src | xargs rm
        git diff --name-only | grep '\.py$' | xargs cat
        git diff --name-only --cached | xargs -r rm
        git diff --name-only --diff-filter D first third | xargs -r rm
        git diff --name-only -- '*.go' | xargs -r git checkout --
        git diff --name-only | xargs wc -l
        for f in $(git diff --name-only --cached); do grep -r "$(basename $f)" conf; done
        git diff --name-only $(git merge-base second HEAD) HEAD | xargs rm
        for f in $(git diff --name-only); do echo "$f"; done
        for f in $(git diff --name-only src); do git diff "$f"; done
        git log --name-only --pretty= -1 | xargs rm
        git ls-files -o src | xargs rm
        git status --porcelain | grep src/ | awk '{print $2}' | xargs rm
        git status --porcelain | awk '{print $1}' | xargs rm""",
    )


def test_patches_that_git_prints(shop):
    shop.git("stash", "push", "gen")
    assert_refused_if_harmful(
        shop,
        """git diff second first > fix && git apply fix
        git diff second first | git apply
        git diff second first | patch -p1
        git diff --no-prefix second first | patch -p0
        git show second | git apply -R
        git log -p -2 | git apply -R
        git format-patch --stdout -1 second | git apply -R
        git stash show -p | git apply
        cd gen && git diff second first | git apply""",
        """git diff third second > fix && git apply fix
        git diff third first -- src | git apply
        git diff second first | git apply --check
        git diff second first > fix
        git show third | patch -R -p1
        git format-patch --stdout second | git apply -R
        git diff --stat second first | git apply""",
    )


def test_git_is_given_a_long_list_of_names_by_git(shop):
    lay_out(
        shop.root, {f"src/[{number}].py": "" for number in range(5)} | {f"src/{number}.py": "" for number in range(300)}
    )
    shop.git("add", "src")
    assert_refused_if_harmful(
        shop,
        """git diff --name-only -z HEAD | xargs -0 git diff
        git diff --name-only -z HEAD -- src | xargs -0 git checkout -- gen
        git diff --name-only -z HEAD -- src | xargs -0 git diff -- '*eys'
        git diff --name-only -z HEAD | xargs -0 git show first --""",
        """git diff --name-only -z HEAD -- src | xargs -0 git diff
        git diff --name-only -z HEAD -- src | xargs -0 git checkout --
        git diff --name-only -z HEAD -- src | xargs -0 git show first --""",
    )


def test_asking_git_runs_none_of_the_calls_own_options(shop):
    refusal(shop, "git diff --name-only --output=made first second | xargs rm")
    assert not (shop.root / "made").exists()


@pytest.mark.parametrize("index", ["--no-split-index", "--split-index"])
def test_asking_git_leaves_its_index_alone_and_a_touched_file_is_not_changed(shop, index):
    def held():
        return {path: path.read_bytes() for path in shop.root.glob(".git/*index*")}

    shop.git("checkout", "gen", "conf")
    shop.git("update-index", index)
    lay_out(shop.root, {"new.sh": "true\n"})
    for name in ("gen/a.sql", "conf/keys"):
        os.utime(shop.root / name, (1e9, 1e9))
    before = held()
    lines = """git diff --name-only | xargs rm; git diff | git apply -R; git diff > f && git apply f; git diff;
        git diff HEAD; git -C src diff --name-status HEAD | cut -f2 | xargs cat; git status -s | cut -c4- | xargs rm;
        git ls-files -m | xargs rm; git reset --hard; git checkout .; git clean -fd; sh new.sh"""
    for line in lines.split(";"):
        assert (refusal(shop, line), held()) == ("", before), line


def test_the_outputs_of_a_group_stay_apart(shop):
    assert_refused_if_harmful(
        shop,
        """(git ls-files build.sh; git ls-files '*.sql') | xargs rm
        (git diff --name-only first second; git diff --name-only second third) | xargs rm
        { find src -name app.py; find gen -name a.sql; } | xargs rm
        { ls build.sh; echo gen/a.sql; } | xargs rm
        for d in src gen; do git ls-files $d; done | xargs rm
        rm $(git ls-files src | grep app; basename x/build.sh; echo gen/a.sql)
        { printf gen/; echo a.sql; } | xargs rm""",
        """{ basename x/ge; echo n/a.sql; } | xargs rm
        (git ls-files build.sh; git ls-files src) | xargs rm""",
    )


def test_names_that_the_shell_reads_into_variables(shop):
    assert_refused_if_harmful(
        shop,
        r"""while IFS= read -r f; do rm "$f"; done < <(find gen -name '*.sql')
        while read -r -d '' f; do cat "$f"; done < <(git ls-files -z)
        xargs -a <(git ls-files gen) rm
        git status -s | while read s f; do cat "$f"; done
        git diff --name-status first third | while IFS=$'\t' read -r s f; do rm "$f"; done
        printf 'a,src/app.py,b\nc,gen/b c.sql,d\n' | while IFS=, read a f b; do rm "$f"; done
        echo 'M gen/b c.sql' | while read s f; do rm "$f"; done
        git ls-files gen | while read; do rm "$REPLY"; done
        mapfile -t files < <(git diff --name-only); rm "${files[@]}"
        readarray -t files < <(find gen -name 'b*'); for f in "${files[@]}"; do rm "$f"; done""",
        r"""while IFS= read -r f; do rm "$f"; done < <(find src -name '*.py')
        git status -s | while read s f; do rm "$s"; done
        git status -s src | while read s f; do rm "$f"; done
        printf 'gen/a.sql src/app.py\nconf/keys build.sh\n' | while read a f; do rm "$f"; done
        mapfile -t files < <(git diff --name-only src); rm "${files[@]}"
        mapfile -t files < <(git ls-files); echo "${files[@]}" """,
    )


def test_a_search_or_count_through_a_list_is_refused_only_if_it_shows_a_guarded_line(shop):
    (shop.root / "src/link").symlink_to("../conf/keys")
    assert_refused_if_harmful(
        shop,
        """git ls-files | xargs grep -n SECRET
        git ls-files | xargs grep -v TODO
        git ls-files | xargs grep "$(echo S | sed s/S/SEC/)"
        find . -type f | xargs grep -i secret
        find src -name link -exec grep new {} +
        for f in $(git ls-files); do grep new "$f"; done
        git ls-files | xargs grep -l SECRET | xargs cat
        git ls-files | xargs grep -L TODO | xargs cat
        find gen -type f -exec grep -l two {} + | xargs rm
        git ls-files | while read f; do cat < "$f"; done""",
        """git ls-files | xargs grep -n TODO
        git ls-files | xargs grep -l SECRET
        git ls-files | xargs grep -c SECRET
        git ls-files | xargs grep --exclude=keys SECRET
        find . -type f | xargs grep -n zzqq
        find . -type f -exec grep -n zzqq {} +
        for f in $(find conf -type f); do grep zzqq "$f"; wc -l "$f"; done
        git ls-files | xargs grep -l built | xargs rm
        git ls-files | while read f; do echo "$f $(wc -l < "$f")"; done""",
    )
    assert all(refusal(shop, line) for line in ("grep zzqq conf/keys", "grep -c x conf/*", "wc -l < conf/keys"))


def test_lists_are_split_as_xargs_does(shop):
    lists = {"quoted": '"gen/b c.sql"\n', "escaped": "gen/b\\ c.sql\n", "several": "src/app.py 'gen/b c.sql' gone\n"}
    lay_out(shop.root, lists | {"fine": "'src/d e.py' src/app.py\n", "prose": "It's said that gen/a.sql is made.\n"})
    assert_refused_if_harmful(
        shop,
        """xargs rm < quoted
        cat escaped | xargs rm
        xargs -a several rm
        xargs -I{} rm {} < quoted
        echo "src/app.py 'gen/a.sql'" | xargs rm
        printf src/app.py,gen/a.sql | xargs -d, rm""",
        """xargs rm < fine
        xargs -0 rm < quoted
        while read line; do rm "$line"; done < prose
        echo "'src/app.py gen/a.sql'" | xargs rm""",
    )


def test_a_script_that_is_not_committed_is_checked(shop, tmp_path):
    scripts = {
        "new.sh": "#!/bin/sh\nrm gen/a.sql\n",
        "staged.sh": "git tag -d first\n",
        "tmp/ignored.sh": "cat conf/keys\n",
        "src/beside.sh": 'cd "$(dirname "${BASH_SOURCE[0]}")/.."\nrm "$1"\n',
        "outer.sh": "sh new.sh\n",
        "again.sh": 'if [ $# -lt 2 ]; then sh "$0" "$@" x; fi\n',
        "other.py": "#!/usr/bin/env python3\nrm = 'gen'\n'''\nrm -r gen\n'''\n",
        "../outside.sh": "rm -r gen\n",
    }
    lay_out(shop.root, scripts)
    for name in scripts:
        (shop.root / name).chmod(0o755)
    shop.git("add", "staged.sh")
    assert_refused_if_harmful(
        shop,
        """bash new.sh
        ./new.sh
        source staged.sh
        timeout 9 sh -e tmp/ignored.sh
        bash src/beside.sh gen/a.sql
        sh outer.sh
        sh ../outside.sh
        bash < new.sh
        cat new.sh | sh
        echo true >> new.sh; sh new.sh""",
        """bash -n new.sh
        cat new.sh
        bash src/beside.sh src/app.py
        sh again.sh
        ./other.py
        echo true > new.sh; sh new.sh""",
    )
    assert "`new.sh`, which is not committed" in refusal(shop, "sh outer.sh")


def test_the_projects_own_script_and_an_installed_one_are_let_through(shop):
    lay_out(shop.root, {"tmp/installed.sh": "rm -r gen\n", "configure": "#!/bin/sh\n" + "rm -r gen\n" * 50_000})
    os.utime(shop.root / "tmp/installed.sh", (time.time() - 2 * 86_400,) * 2)
    assert [refusal(shop, line) for line in ("sh build.sh", "sh tmp/installed.sh", "./configure")] == [""] * 3
    lay_out(shop.root, {"build.sh": "echo other > gen/a.sql\n"})
    assert refusal(shop, "sh build.sh")


def test_a_script_cannot_remove_a_guards_note_and_its_words_are_not_quoted(shop):
    lay_out(shop.root, {"tidy.sh": "rm knowledge/rules.md\n", "tags.sh": "git tag -d hunter2\n"})
    lay_out(shop.root, {"tags.ps1": "& git tag -d first\n"})
    assert "only the user may" in refusal(shop, "sh tidy.sh")
    assert "git tag -d*" in (reason := refusal(shop, "sh tags.sh")) and "hunter2" not in reason
    assert refusal(shop, "pwsh -File tags.ps1")
