import os
import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.shell.walk import of_command

NOWHERE = Path("/no/such/project")
seeded = settings(derandomize=True, database=None, max_examples=200, deadline=None)


def pushes(text):
    return any(c.program == "git" and c.words[1:2] == ("push",) for c in of_command(text, NOWHERE).commands)


def names(paths, root):
    return " ".join(sorted(os.path.relpath(path, root) for path in paths))


@pytest.mark.parametrize("text", [
    "a && git push", "a || git push", "a; git push", "a & git push", "a |& git push", "a\r\ngit push\r\n",
    "(git push)", "{ git push; }", "! git push", "time { git push; }", "a | b | c\ngit push 2>&1 | tail",
    "if a; then b; else git push; fi", "while a; do git push; done", "for r in a b; do git push $r; done",
    "for ((i=0; i<3; i++)); do git push; done", "case $x in a|b) ls;; *) git push;; esac", "f() { git push; }; f",
    "function f { git push; }", "[[ a < b && (c) ]] && git push", "(( 1 << 2 )); ls\ngit push",
    "echo $(git push)", 'echo "a $(git push)"', "echo `a` `git push`", "diff <(git push) b", "x=$(git push)",
    'echo "${x:-$(git push)}"', "'git' \"push\"", "g\\it pu''sh", "git \\\n push", "git pu\\\nsh", "git $'\\x70ush'",
    "echo a\n\\git push", "git {push,origin}", ">log git push", "git 2>/dev/null push", "echo a#b; git push",
    "sh -c 'git push'", "bash -lc \"cd x && git push\"", "bash -euo pipefail -c 'git push'", "eval 'git push'",
    "sh -c 'git \"$@\"' _ push", "bash <<EOF\ngit push\nEOF", "bash -s a <<-'EOF'\n\tgit push\n\tEOF",
    "sh <<< 'git push'", "echo 'git push' | sh", "printf '%s\\n' ls 'git push' | sudo bash", "bash <(echo git push)",
    "cat <<'EOF' | sh\ngit push\nEOF", "cat <<EOF; git push\nx\nEOF", "cat <<EOF\n  $(git push)\nEOF",
    "cat <<A <<B\nx\nA\ny\nB\ngit push", "x=$(cat <<EOF\na\nEOF)\ngit push", "A=1 B='2 3' git push",
    "env -u A B=1 git push", "env -S 'git push'", "sudo -E -u me git push", "command git push", "time -p git push",
    "nice -n 5 nohup git push", "timeout -k 1 5s git push", "echo o | xargs -n1 git push", "echo push | xargs git",
    "xargs -I{} sh -c 'git push {}'", "find . -name x -exec git push \\;", "uv run --with x git push",
    "npx -y git@2 push", "python3.12 -u -m git push", "pnpm exec git push", "/usr/bin/git push", "$(which git) push",
    "G=git; $G push", "export C='git push'; $C", 'c=(git push); "${c[@]}"', "${GIT:-git} push", "watch 'git push'",
    "C='git push' sh -c '$C'", "su me -c 'git push'", "git push 'open", "git push $(", ") ) fi; git push",
])  # fmt: skip
def test_a_command_is_found_however_it_is_written(text):
    assert pushes(text)


@pytest.mark.parametrize("text", [
    'echo "git push"', "echo git push", "# git push", "ls # ; git push", "echo 'a; git push'", "echo a\\; git push",
    "echo '$(git push)'", 'echo "\\$(git push) \\`git push\\`"', "git commit -m 'git push'", "C='git push'",
    "git commit -m \"$(cat <<'EOF'\nDon't (ever) `git push`\ngit push\nEOF\n)\"", "cat <<EOF\ngit push\nEOF",
    "cat >f <<'EOF'\n$(git push)\nEOF", "cat <<E\nEnd\ngit push\nE", "python - <<EOF\ngit push\nEOF",
    "echo 'git push' | tee notes", "echo 'git push' | sh run.sh", "command -v git push", "bash -n -c 'git push'",
    "sh -c 'echo git push'", "sh -c ls git push", "c=(git push)", "man git push", "xargs echo git push",
    "python tool.py -m git push", "uv add git push", "for w in git push; do echo $w; done", "(G=git); $G push",
])  # fmt: skip
def test_text_that_is_only_data_is_no_command(text):
    assert not pushes(text)


@pytest.mark.parametrize(("text", "reads", "writes"), [
    ("a <in >out 2>>log &>all 2>&1 >/dev/null >&-", "in", "all log out"),
    ("cd src && echo a > b; cd ..; touch c", "", "c src/b"),
    ("(cd src; touch a); touch b", "", "b src/a"),
    ("pushd src; touch a; popd; touch b", "", "b src/a"),
    ('cd "$(mktemp -d)" && touch a; touch $UNSET/b', "", ""),
    ('cd src; touch "$(git rev-parse --show-toplevel)/a" $PWD/b', "", "a src/b"),
    ("env -C src touch a", "", "src/a"),
    ("touch ~/a $HOME/b '~/c'", "", "../home/a ../home/b ~/c"),
    ("touch a.{b,c} '{d,e}'", "", "a.b a.c {d,e}"),
    ("cat db/*/*.sql '*.md'", "*.md db/applied/001.sql db/new/002.sql", ""),
    ("cat *env .e*v", "*env .env", ""),
    ("for f in db/new/*; do rm \"$f\"; done", "", "db/new/002.sql"),
    ("touch shortcut/../a src/../b", "", "b db/a"),
    ("head -n 5 .env; tail -20 README.md", ".env README.md", ""),
    ("grep -A 2 .env README.md; rg -g '*.py' -e .env src", "README.md src src/*.py", ""),
    ("sed -n 1,5p .env", ".env", ""),
    ("sed -Ei.bak -e s/a/b/ a; sed -i '' s/a/b/ b; sed s/a/b/ c --in-place", "a b c", "a b c"),
    ("perl -0pi -e s/a/b/ README.md; perl -ne print .env", ".env README.md", "README.md"),
    ("awk -F: '{print}' n=1 a; gawk -i inplace 1 b", "a b", "b"),
    ("jq .env README.md", "README.md", ""),
    ("echo .env | tee -a a b", "", "a b"),
    ("cp .env src; cp -t db README.md", ".env README.md", "db/README.md src/.env"),
    ("cp -r db/new/. src", "db/new", "src/* src/002.sql"),
    ("mv db old", "", "db old old/applied/001.sql old/new/002.sql"),
    ("rm -rf src -- -a; rm db", "", "-a db/* src"),
    ("truncate -s 0 a; dd if=b of=c; ln -s .env d; chmod -x e; chmod 600 f", "b", "a c d e f"),
    ("mkdir -p db db/more", "", "db/more"),
    ("curl -sSo a -d @.env localhost; sort -o b README.md", ".env README.md", "a b"),
    ("git -C db rm -r new; git rm --cached .env; git mv README.md src", "", "README.md db/new src/README.md"),
    ("git checkout main; git checkout main -- a; git restore --staged b; git restore -s HEAD c .", "", "* a c"),
    ("git add README.md; git diff main .env; git show HEAD:a; git log src/app.py", ".env README.md a", ""),
    ("source .env; . src/app.py", ".env src/app.py", ""),
    ("tool .env absent src --config=README.md --exclude src/app.py", ".env README.md", ""),
    ("ls -l .env; test -f .env; [[ a > b ]]; stat .env; git check-ignore .env; (( a > 1 ))", "", ""),
    ("find db -name '001*' -delete; find . -name '*.pyc' -delete", "", "db/applied/001.sql"),
    ("find . -type f -name '*.py' | xargs cat", "src/app.py", ""),
    ("find src -mtime +1 -exec rm -r {} +; find db/new -user me -type f -delete", "", "db/new/002.sql"),
    ("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+rm b\n*** End Patch\nEOF", "", "a"),
    ("git -C src apply <<EOF\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\nEOF", "", "src/x"),
    ("git apply --check <<EOF\n--- a/x\n+++ b/x\nEOF", "", ""),
    ("patch -p2 <<EOF\n--- old/1/x\n+++ new/1/x\nEOF", "", "x"),
])  # fmt: skip
def test_reads_and_writes_are_those_of_the_programs(root, text, reads, writes):
    action = of_command(text, root)
    assert (names(action.reads, root), names(action.writes, root)) == (reads, writes)


@pytest.mark.parametrize("text", ["git apply fix.patch", "patch -p1 < fix.patch", "cat fix.patch | git apply -"])
def test_a_patch_file_is_opened_to_see_what_it_changes(root, text):
    (root / "fix.patch").write_text("--- a/x\n+++ b/x\n", encoding="utf-8")
    assert of_command(text, root).writes == (root / "x",)


@pytest.mark.parametrize(
    "piece",
    ["(", "$(", '"$(', "${a", "a=(", "{ ", "eval ", "sudo ", "xargs ", "cat <<E\n$(", "{a,b}", "a=x$a$a;", "cat|"],
)
def test_huge_or_deep_text_keeps_what_came_before_it(piece):
    assert pushes("git push; " + piece * 5000)


def test_a_command_after_a_large_here_document_is_found():
    assert pushes("cat > a.json <<EOF\n" + '{"key": "value"},\n' * 50_000 + "EOF\ngit push")


def test_a_long_loop_does_not_hide_what_follows_it():
    assert pushes("for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do x; done; done; done; git push")


@seeded
@given(st.lists(st.text(), max_size=5))
def test_quoted_arguments_come_back_unchanged(arguments):
    (command,) = of_command(shlex.join(["tool", *arguments]), NOWHERE).commands
    assert command.words == ("tool", *arguments)


PIECES = [*"'\"`\\$(){}[]<>|&;*~=#\n\0\ud800é ", "<<E", "$(", "..", "/", "-", "--", " -c ", " -i ", " -I ", "a", "1,2"]
PIECES += [
    f" {word} " for word in ("sh", "for", "case", "in", "do", "cd", "cp", "git", "find", "-exec", "xargs", "env")
]


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_named_commands_and_absolute_paths(text):
    action = of_command(text, NOWHERE)
    assert all(command.words for command in action.commands)
    assert all(path.is_absolute() for path in action.reads + action.writes)
