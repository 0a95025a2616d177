"""Guards hold for programs that pick their own files: formatters and archivers. Commands are only tried, never run."""

import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.commands import lay_out

from cuecard.doors.cli.main import cuecard
from cuecard.shell import disk, powershell, repository
from cuecard.system import git

NOTE = "---\nguards: [{write: [db/applied, gen, package-lock.json, release.zip]}, {read: .env}]\n---\nAsk first.\n"


@pytest.fixture
def shop(project, monkeypatch):
    project.write("rules.md", NOTE)
    names = ".env db/applied/1.sql gen/api.ts gen/api.py gen/api.go src/app.ts src/app.py package-lock.json"
    lay_out(project.root, dict.fromkeys(names.split(), "one\n"))
    monkeypatch.chdir(project.root)
    return project


def blocked(lines):
    tried = {line.strip(): CliRunner().invoke(cuecard, ["guard", "test", "--", line]) for line in lines.split(";")}
    assert all(each.exit_code == each.stdout.startswith("Blocked") for each in tried.values())
    return {line for line, result in tried.items() if result.exit_code}


def assert_told_apart(forbidden, allowed):
    assert blocked(f"{forbidden};{allowed}") == {line.strip() for line in forbidden.split(";")}


def test_a_formatter_over_a_folder_writes_the_files_of_its_kind(shop):
    assert_told_apart(
        """prettier --write .; npx eslint --fix; ruff format; uv run ruff check --fix --select I; black .; gofmt -w .;
        go fmt ./...; cd src && black ..""",
        """prettier --write src; prettier --check .; ruff format src/app.py; ruff format $FILES; cargo fmt; black db;
        ruff format --exclude gen; eslint --fix . --ignore-pattern 'gen/**'; cd src && ruff format; ruff check .""",
    )


def test_what_a_formatter_is_set_to_skip_is_not_written(shop):
    lay_out(shop.root, {".prettierignore": "gen/\n", "pyproject.toml": '[tool.ruff]\nextend-exclude = [\n  "gen",\n]'})
    assert_told_apart("ruff format gen/api.py", "prettier --write .; ruff format")
    lay_out(shop.root, {".gitignore": "*.go\n", "pyproject.toml": ""})
    assert_told_apart("ruff format; gofmt -w gen/api.go", "gofmt -w .")


def test_an_archive_writes_what_it_holds(shop, tmp_path):
    lay_out(tmp_path, {"old/db/applied/2.sql": "", "old/src/app.ts": "", "new/src/app.ts": "", "damaged.tgz": "no"})
    for name, kind in (("old", "gztar"), ("old", "zip"), ("new", "gztar"), ("new", "zip")):
        shutil.make_archive(tmp_path / name, kind, tmp_path / name)
    shutil.make_archive(tmp_path / "nested", "tar", tmp_path, "old")
    assert_told_apart(
        """tar xzf ../old.tar.gz; tar xfz ../old.tar.gz db; tar -C gen -xf ../new.tar.gz; unzip -o ../old.zip;
        tar --extract --file=../nested.tar --strip-components 1; unzip -j ../new.zip -d gen; cat ../new.tar.gz | tar xz;
        tar xf ../damaged.tgz; zip -r release.zip src; zip -rm ../a.zip db; tar cf ../a.tar db --remove-files;
        tar czf ../a.tgz .env; zip ../a.zip .env; gzip db/applied/1.sql; gunzip package-lock.json.gz;
        zip -P word release.zip src""",
        """tar xzf ../new.tar.gz; tar tf ../old.tar.gz; tar xf ../old.tar.gz src; tar xf ../old.tar.gz -C src;
        tar xf ../nested.tar; tar xf ../old.tar.gz --exclude db; unzip -l ../old.zip; unzip ../old.zip -d /tmp/out;
        unzip ../old.zip -x 'db/*'; unzip ../new.zip; cat ../new.tar.gz | tar xz -C src; tar czf ../a.tgz db;
        zip -r ../a.zip db; gzip -k db/applied/1.sql""",
    )


def test_a_shell_that_waits_for_input_cannot_be_checked(shop, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    assert_told_apart(
        """bash; sh -i; cd src && exec zsh -l; env A=1 bash --norc; pwsh; $SHELL; cat | sh; tee log | bash; su;
        su - ann; sudo -i; sudo -u ann -s; sudo su; script; script -q log; script -qc bash /dev/null; tmux;
        tmux new -s work; tmux attach -t work; screen; screen -S work; screen -r work; poetry shell; nix-shell -p jq""",
        """bash --version; bash run.sh; bash -c ls; echo ls | bash; bash < run.sh; which bash; $SHELL -c ls; cat;
        cat run.sh | sh; curl -s URL | tee log | sh; su ann -c ls; sudo -i ls; sudo -v; script -qc ls /dev/null;
        script -q /dev/null ls; tmux -V; tmux ls; tmux new -d -s work; tmux capture-pane -p; tmux kill-server;
        screen -ls; screen -dmS work make; screen -S work -X quit; poetry install; poetry run ls; nix-shell --run ls;
        ssh -T git@example.invalid""",
    )
    (shop.vault / "rules.md").unlink()
    assert not blocked("bash")


def test_what_is_given_to_another_terminal_is_checked(shop):
    assert_told_apart(
        """tmux send-keys -t work 'rm -r gen' Enter; tmux send -t a cat Space .env C-m; tmux new -d -s a 'cat .env';
        screen -dmS a rm gen/api.ts; script -qc 'cat .env' log; script -q log cat .env; su -c 'rm -r gen'""",
        "tmux send-keys -t work 'rm -r src' Enter; tmux send-keys -t gen C-c; tmux new -d -s gen 'npm start'",
    )


def test_variables_that_name_a_path_are_known_and_no_other_is_shown(shop, monkeypatch):
    monkeypatch.setenv("APP", str(shop.root))
    monkeypatch.setenv("TOKEN", "/kestrel+key")
    assert_told_apart(
        """cat $APP/.env; cd /tmp && rm -r "${APP}/gen"; cd $APP/db && rm -r applied; cat $PWD/.env""",
        "cat $APP/src/app.py; APP=/tmp && cat $APP/.env; unset APP && cat $APP/.env; cat $OTHER/.env",
    )
    assert powershell.of_command("gc $env:App/.env", shop.root, variables={"APP": "/app"}).reads == (Path("/app/.env"),)
    shop.write("keys.md", "---\nguards: [{command: curl}]\n---\nNo.\n")
    assert "`curl -u $TOKEN` matches" in CliRunner().invoke(cuecard, ["guard", "test", "curl -u $TOKEN"]).stdout


def test_a_script_or_a_patch_that_the_same_call_writes_is_followed(shop):
    def written(name, text, then):
        return f"cat > {name} <<'END'\n{text}\nEND\n{then}"

    patch = "--- a/{0}/api.ts\n+++ b/{0}/api.ts\n@@ -1 +1 @@\n-one\n+two".format
    runs = ("bash a.sh gen", "chmod +x a.sh && ./a.sh gen", "source a.sh gen", "cd src && sh ../a.sh ../gen")
    applies = ("git apply fix", "git apply --check fix && git apply fix", "patch -p1 < fix", "cat fix | git apply")
    forbidden = [written("a.sh", '#!/usr/bin/env bash\nrm -r "$1"', run) for run in runs]
    forbidden += [written("fix", patch("gen"), then) for then in applies]
    forbidden += [
        "echo 'cd db' > a.sh && echo 'rm -r applied' >> a.sh && sh a.sh",
        "echo 'cat .env' | tee a.sh && sh a.sh",
        "find gen -type f > list && xargs rm < list",
    ]
    allowed = [written("fix", patch("src"), then) for then in applies]
    allowed += [
        written("a.sh", "rm -r gen", then) for then in ("ls", "bash -n a.sh", "sed -i s/gen/src/ a.sh && sh a.sh")
    ]
    allowed += [
        written("a.py", "#!/usr/bin/env python3\nrm = gen", "./a.py"),
        written("a.sh", "sh a.sh", "sh a.sh"),
        written("a.sh", "rm -r gen", "echo ls > a.sh && sh a.sh"),
        "echo ls > a && cat a a >> a && cat a >> a && sh a",
    ]
    assert_told_apart(";".join(forbidden), ";".join(allowed))


def test_a_log_with_patches_reads_the_files_that_its_commits_changed(shop, monkeypatch):
    shop.commit()
    shop.git("rm", "-q", "--cached", ".env")
    for text in ("two", "three", "four"):
        lay_out(shop.root, {"src/app.py": text, ".gitignore": ".env"})
        shop.commit()
    forbidden = """git log -p; git log --patch --all --oneline; git log -p -3; git log -n 4 -p --stat;
        git -C src log -p; git log -p -S one; git log -p -- .; git log -U1 --since 2001-01-01;
        git show --stat -p HEAD~2"""
    allowed = """git log; git log --stat; git log -p -2; git log -p --max-count=1; git log -p HEAD~2..HEAD;
        git log -p src; git log -p -- '*.py'; git log -p -- . ':!.env'; git log -p -S three; git log -p --name-only;
        git log -p --author nobody; git log -p nowhere; git log -p --output=/dev/null -1"""
    assert_told_apart(forbidden, allowed)
    monkeypatch.setattr(repository, "_LATEST", 1)  # as if the history were long
    assert_told_apart("git log -p; git -C src log -p; git log -p -S one", "git log -p src; git log -p HEAD~2..")
    assert_told_apart("git log -L1,1:.env; git whatchanged -p", "git log -L 1,1:src/app.py; git whatchanged")


def test_a_slow_git_refuses_only_a_log_that_could_show_a_guarded_file(shop, monkeypatch):
    lay_out(shop.root, {f"{folder}/.env": "two" for folder in "abcde"})
    shop.commit()
    shop.git("rm", "-q", "a/.env")
    lay_out(shop.root, {"e/.env": "three"})
    shop.commit()
    run, patience = git.run, 2

    def slowly(root, arguments, *, seconds, **more):
        """As git is in a long history, unless its walk is cut short."""
        is_slow = arguments[0] == "log" and "--sparse" not in arguments and seconds < patience
        return None if is_slow else run(root, arguments, seconds=seconds, **more)

    monkeypatch.setattr(git, "run", slowly)
    elsewhere = "git log -p src; git log -p --follow src/app.py; git log -p -- . ':!*.env'; git log -S one"
    assert_told_apart("git log -p; git log -p -S three; git log -p -- a", f"{elsewhere}; git log -p -S four")
    lay_out(shop.root, {"src/app.py": "two"})
    shop.commit()
    assert_told_apart("git log -p -2", "git log -p -1")
    patience = 60
    assert_told_apart("git log -p; git log -p -S four", elsewhere)
    assert "name the paths" in CliRunner().invoke(cuecard, ["guard", "test", "git log -p"]).stdout


def test_a_mirror_is_a_forced_push(shop):
    shop.write("push.md", "---\nguards: [{command: git push --force*}]\n---\nNever.\n")
    assert_told_apart("git push --mirror backup", "git push --all backup; git clone --mirror . ../backup")


def test_git_grep_is_followed_through_a_revision_and_wildcards(shop):
    shop.commit()
    assert_told_apart(
        "git grep one HEAD; git grep one -- '*env'; git grep -e one HEAD -- '*.py' .; git grep one -- ':!src'",
        "git grep two HEAD; git grep one -- '*.py'; git grep one HEAD -- src; git grep one -- gone; git grep one src",
    )


def test_what_only_names_a_file_or_gets_unknown_ones_is_not_blocked(shop):
    assert_told_apart(
        "cuecard import .env; cuecard eval .env; ls | xargs cat .env",
        """cuecard guard test --read .env; cuecard guard test --write package-lock.json; cuecard context --file .env;
        cuecard new Env text --paths .env; cuecard search .env; git diff --name-only | xargs npx prettier --write;
        git diff --name-only | xargs ruff format; cat list | xargs grep -r one""",
    )


def test_git_bash_names_a_drive_as_a_folder(monkeypatch):
    names = ("/c/app/.env", "/D", "/cygdrive/c/a", "/cd/a", "c/a")
    with monkeypatch.context() as system:
        system.setattr(sys, "platform", "win32")
        assert list(map(disk.with_drive, names)) == ["c:/app/.env", "D:/", "c:/a", "/cd/a", "c/a"]
        system.setattr(sys, "platform", "linux")
        assert tuple(map(disk.with_drive, names)) == names
