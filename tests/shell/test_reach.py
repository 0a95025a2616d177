"""Guards hold however many files a call reaches, in PowerShell too. Commands are only tried, never run."""

import shlex

import pytest
import yaml
from click.testing import CliRunner
from support.commands import lay_out

from cuecard.doors.cli.main import cuecard
from cuecard.events import ToolCall
from cuecard.shell import disk, guards, powershell, selections

NOTE = """---
guards:
  - command: ["git push --force*", "git commit --no-verify", "git rebase --onto", "rm *.db", "Stop-Service -Force"]
    except: --force-with-lease
  - read: [.env, "*.pem"]
  - write: ["db/applied/**", "*.lock", "src/*/generated/**"]
---
Ask first.
"""
MANY = 700
UNCHECKED = "could not be checked"


@pytest.fixture
def shop(project, monkeypatch):
    project.write("rules.md", NOTE)
    lay_out(project.root, {".env": "KEY=hunter\n", "db/applied/1.sql": "one\n", "src/app.ts": "TODO\n"})
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def large(shop):
    lay_out(shop.root, {f"src/p{n % 7}/f{n}.ts": "" for n in range(MANY)})
    lay_out(shop.root, {f"flat/{n}.txt": "" for n in range(2500)})
    return shop


def verdict(text):
    """What `cuecard guard test` says is wrong, or ""."""
    result = CliRunner().invoke(cuecard, ["guard", "test", "--", text], catch_exceptions=False)
    assert result.exit_code == result.stdout.startswith("Blocked"), result.output
    return result.stdout if result.exit_code else ""


def assert_told_apart(blocked, allowed, say=verdict):
    said = {text: say(text) for text in (*blocked, *allowed)}
    assert [text[:99] for text in said if bool(said[text]) != (text in blocked)] == []
    assert [text[:99] for text in said if UNCHECKED in said[text]] == []


def denial(project, command):
    reply = project.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_the_hook_and_guard_test_agree_on_large_calls(large):
    (large.root / "src/p6/zz.pem").touch()
    for text, expected in [
        ("wc -l flat/*.txt", ""),
        ("wc -l flat/*.txt; cat .env", "`.env`"),
        ("wc -l src/*/*", "zz.pem"),
        ("(" * 99 + "ls", UNCHECKED),
    ]:
        for said in (denial(large, text), verdict(text)):
            assert expected in said and bool(said) == bool(expected)


def test_guard_test_tries_the_guards_of_every_project_that_the_hook_would(shop, monkeypatch):
    lay_out(shop.root, {"vendor/lib/knowledge/own.md": "---\nguards: [{write: a.txt}]\n---\n"})
    shop.git("-C", "vendor/lib", "init", "-q")
    assert "`a.txt`" in denial(shop, "touch vendor/lib/a.txt") and "`a.txt`" in verdict("touch vendor/lib/a.txt")
    assert verdict("touch a.txt") == ""
    monkeypatch.chdir(shop.root / "vendor/lib")
    assert "`.env`" in verdict("cat ../../.env")


def test_the_last_of_many_files_is_checked(large):
    cases = {
        "src/p6/zz.pem": [
            "cat src/*/*", "cat src/**/*", "find src -type f | xargs cat", "find src -type f -exec head {} +",
            'for f in src/*/*; do head "$f"; done', 'find src -type f | while read -r f; do cat "$f"; done',
            "find src -type f | sort | xargs -I{} sh -c 'cat {}'", "ls src/*/* | xargs cat", "tool src/*/*",
            "grep -rn TODO src", "rg TODO", "rg -g 'zz.*' -l x",
        ],
        "src/p6/zz.lock": [
            "rm -rf src", "rm src/*/*", "mv src old", "cp -r src copy", "cp src/*/* out/",
            "find . -path './src/*' -not -name '*.md' -type f -delete", "sed -i s/a/b/ src/*/*",
            "find . -name flat -prune -o -path './src/*' -type f -print | xargs rm", "prettier --write 'src/**/*'",
            'for f in src/*/*; do cp "$f" "out/$f"; done', "git clean -fd src",
            "grep -rl TODO src | xargs sed -i s/a/b/", "sed -i s/a/b/ $(rg -l TODO)",
            'for f in src/*/*; do touch "out/$(basename $f)"; done', 'for f in src/*/*; do touch "${f##*/}"; done',
        ],
        "src/p6/generated/zz.ts": ["prettier -w 'src/**/*.{ts,tsx}'", "find src -name '*.ts' -delete", "rm -r src/*/*"],
        "src/p6/zz.db": ["find src -type f | xargs rm -f", "for f in src/*/*; do rm $f; done"],
    }  # fmt: skip
    assert_told_apart([], [text for texts in cases.values() for text in texts])
    for name, texts in cases.items():
        lay_out(large.root, {name: "TODO\n"})
        assert_told_apart(texts, [])
        (large.root / name).unlink()


def test_the_uses_of_a_loops_variable_are_checked_together(large):
    """Every source with every target would be past the limit, and would name files that no round does."""
    lay_out(large.root, {"other/a.lock.txt": "", "other/db/b.txt": "", "other/applied": ""})
    lay_out(large.root, {f"many/{n}/a.txt": "" for n in range(1500)})
    large.commit()
    assert_told_apart(
        ['for f in $(git ls-files flat other); do git mv "$f" "${f%.txt}"; done',
         'git ls-files flat other | while read f; do cp "$f" "out/$(basename $f .txt)"; done',
         'for d in $(git ls-files other | xargs -n1 dirname); do cp $d/*.txt "$(basename $d)/applied/"; done',
         'l=$(git ls-files other); for a in $l; do for b in $l; do d=${a%/*}; rm -r "${d#*/}/${b#*/}"; done; done'],
        ['for f in $(git ls-files flat); do git mv "$f" "${f%.txt}.md"; done',
         'for f in flat/*; do cp "$f" "/tmp/o/$(basename $f)"; done',
         'for f in $(git ls-files flat); do mv "$f" "$(dirname $f)/$(basename $f .txt).md"; done',
         'for f in $(git ls-files flat); do for g in ${f%.txt}.a ${f%.txt}.b; do cp $f $g; done; done',
         'for f in $(git ls-files flat); do mv "$(grep -l x $f)" "${f%.txt}.md"; done',
         'for d in $(git ls-files many | xargs -n1 dirname); do cp $d/*.txt "/tmp/o/$(basename $d)"; done',
         'find flat -type f | while read f; do g=${f%.txt}; mv "$f" "${g#flat/}.md"; done',
         "git ls-files flat | xargs -I{} sh -c 'mv {} $(basename {} .txt).md'",
         'for a in $(git ls-files other); do d=${a%/*}; rm -r "${d#*/}/${a#*/}"; done'],
    )  # fmt: skip


def test_an_archive_that_is_not_there_yet_is_refused_with_the_cause_and_the_remedy(shop):
    for text, flag in (("npm pack && tar xzf x.tgz", "-C"), ("curl -O x.test/x.zip && unzip x.zip", "-d")):
        assert "archive cannot be read" in (said := verdict(text)) and f"`{flag} FOLDER`" in said
        assert verdict(f"{text} {flag} out") == ""


def test_a_link_among_many_files_is_seen_through(large):
    (large.root / "flat/zz.txt").symlink_to("../.env")
    assert "`.env`" in verdict("wc -l flat/*.txt")


def test_counting_through_a_list_of_files_is_no_read(shop):
    shop.commit()
    assert_told_apart(
        ["wc -l .env", "wc --files0-from=.env", "git ls-files | xargs cat", "git ls-files | xargs wc -l; cat .env"],
        ["git ls-files | xargs wc -l", "wc -l $(git ls-files)", "find . -type f -exec wc -c {} +"],
    )


def test_a_long_range_is_listed_only_where_it_could_meet_a_guard(shop):
    shop.write("more.md", "---\nguards: [{write: f70000}, {command: kill 4000}]\n---\n")
    assert_told_apart(
        ["echo {1..100000}; cat .env", "touch f{1..99999}", "echo f{1..99999} | xargs rm", "kill {1..5000}"],
        ["echo {1..100000} | wc -w", "printf '%s\\n' {1..9999999} | tail -1", "touch f{1..60000}"],
    )
    assert UNCHECKED in verdict("touch f{1..9999999}")


def test_many_folders_are_entered_one_by_one(shop):
    lay_out(shop.root, {f"packages/p{n}/dist/a.js": "" for n in range(MANY)})
    texts = [
        "for d in packages/*; do (cd $d && rm -rf dist); done",
        "for d in packages/*/; do cd $d; rm -f dist/*; cd ../..; done",
        "for d in packages/*; do find $d/dist -type f -delete; done",
    ]
    assert_told_apart([f"{text}; touch db/applied/2.sql" for text in texts], texts)
    lay_out(shop.root, {"packages/p99/dist/z.lock": ""})
    assert_told_apart(texts, [])


def test_a_long_part_neither_excuses_the_next_nor_is_refused(shop):
    patch = "".join(f"--- a/f{n}\n+++ b/f{n}\n@@ -1 +1 @@\n-{'a' * 500}\n+b\n" for n in range(2500))
    last = "--- a/z.lock\n+++ b/z.lock\n"
    lay_out(shop.root, {"fine.patch": patch, "bad.patch": patch + last})
    names = " ".join(f"f{n}" for n in range(2500))
    long = [
        "cat > big.ts <<EOF\n" + 'const a = "${b}";\n' * 300_000 + "EOF",
        "echo " + "word " * 25_000,
        "touch f{1..3000}.txt",
        "for i in {1..20000}; do echo $i; done",
        "for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do echo $a$b$c; done; done; done",
        "git apply fine.patch",
    ]
    assert_told_apart(
        [
            *(f"{text}\ncat .env" for text in long),
            f"cat {names} .env",
            f"for f in {names} .env; do cat $f; done",
            f"for f in {names} --force; do git push $f; done",
            f"printf '%s\\n' {names} .env | xargs -I@ sh -c 'cat @'",
            f'x="{names} .env"; cat $x',
            "cat {" + names.replace(" ", ",") + ",.env}",
            "sh -c 'cat \"${12}\"' " + "a " * 12 + ".env",
            "git push -" + "v" * 99 + "f",
            "cat " + "./" * 600 + ".env",
            "git apply bad.patch",
            "git apply *.patch",
            "cat fine.patch bad.patch | patch -p1",
        ],
        long,
    )
    action = ToolCall(str(shop.root), patch=patch + last).action()
    assert "z.lock" in guards.violation([guards.Guard("write", ("*.lock",))], action, shop.root)


@pytest.mark.parametrize("text", [
    "(" * 99 + "ls", "echo " + "$(" * 99, "eval " * 99 + "ls", "sudo " * 99 + "ls", "echo " + "{a,b}" * 99,
    "sh -c " + shlex.quote("{ " * 99), "a=x; " + "a=$a$a; " * 99, "pwsh -c " + shlex.quote("& {" * 99),
], ids=lambda text: text[:12])  # fmt: skip
def test_what_cannot_be_followed_is_refused_only_where_there_are_guards(shop, text):
    assert UNCHECKED in (said := verdict(text)) and "; " in said
    assert "`git push -f`" in verdict(f"git push -f; {text}")
    shop.write("rules.md", "Ask first.\n")
    assert verdict(text) == ""


def test_too_many_files_are_refused_only_for_a_guard_that_could_lie_among_them(large, monkeypatch):
    for module in (disk, selections):
        monkeypatch.setattr(module, "MAX_ENTRIES", 500)
    texts = ["rm -rf flat", "find flat -name '*.txt' -delete"]
    assert all("too many files" in verdict(text) for text in texts)
    large.write("rules.md", "---\nguards: [{read: .env}, {write: db/applied}, {command: git push}]\n---\n")
    assert_told_apart([], texts)
    assert "too many files" in verdict("cat flat/*")


def test_a_note_with_very_many_patterns_is_obeyed_or_refuses(shop):
    shop.write("rules.md", "---\nguards:\n" + "".join(f"  - write: a{n}\n" for n in range(400)) + "---\n")
    assert_told_apart(["touch a399"], ["touch b"])
    shop.write("rules.md", "---\nguards:\n" + "".join(f"  - write: a{n}-{{1..99}}\n" for n in range(30)) + "---\n")
    assert "2048 patterns" in verdict("touch a29-5")
    assert verdict("cat a29-5") == ""


def test_a_search_is_blocked_when_it_would_show_a_guarded_line(shop):
    lay_out(shop.root, {".gitignore": "certs\n", "certs/a.pem": "BEGIN\n"})
    assert_told_apart(
        ["grep -r KEY .", "grep -rni key", r"grep -r 'TODO\|hunter' .", "grep -rE 'a{9}|KEY' .", "grep -rv TODO .",
         "rg --hidden KEY", "rg -uu KEY", "rg --no-ignore BEGIN", "rg BEGIN certs", "grep -rF -e . -e = ."],
        ["grep -rn TODO .", "grep -r KEY src", "grep -rl KEY .", "grep -r KEY --exclude=.env .", "rg KEY", "rg BEGIN",
         "grep -r BEGIN --exclude-dir=certs .", "grep -r KEY --include='*.ts' .", "grep -r 'a|KEY' .", "git grep KEY",
         "rg --hidden -g '!.env' KEY", "grep -rw KE .", "grep -rF K.Y ."],
    )  # fmt: skip
    shop.commit()
    assert_told_apart(["git grep KEY"], ["git grep KEY -- ':!.env'", "git grep BEGIN"])


def test_git_is_blocked_when_it_would_discard_a_guarded_file(shop):
    lay_out(shop.root, {".gitignore": "cache\n"})
    shop.commit()
    lay_out(shop.root, {"src/app.ts": "changed\n", "notes.txt": ""})
    changed = ["git checkout .", "git restore .", "git checkout -- db", "git checkout HEAD -- .", "git checkout -f"]
    changed += ["git reset --hard", "git -C src reset --har HEAD", "git restore '*.sql'"]
    new, ignored = ["git clean -fd", "git clean -f"], ["git clean -fdx", "git clean -fdX"]
    assert_told_apart([], changed + new + ignored)
    lay_out(shop.root, {"db/applied/1.sql": "changed\n"})
    spared = ["git checkout main", "git checkout -b db", "git restore src", "git restore --staged .", "git reset"]
    assert_told_apart(changed, [*spared, "cd src && git checkout .", *new])
    lay_out(shop.root, {"cache/deep/a.lock": ""})
    assert_told_apart(ignored, [*new, "git clean -fdxn", "git clean -fdx -e cache", "git clean -fx"])
    lay_out(shop.root, {"db/applied/2.sql": ""})
    assert_told_apart(new, ["git clean -fd src"])


def test_names_that_other_commands_print_are_followed(shop):
    shop.commit()
    assert_told_apart(
        ["git ls-files | xargs sed -i s/a/b/", "git ls-files -z '*.sql' | xargs -0 rm", "git grep -l one | xargs rm",
         "grep -rl one . | while read f; do sed -i s/a/b/ $f; done", "f=a.txt; touch ${f%.*}.lock",
         "rm -r $(dirname db/a)", "ls | xargs rm -r", "rm -r $(ls | grep -v src)", "ls db | xargs -I{} rm -r db/{}",
         "ls -A | xargs cat", "ls -d db | xargs rm -r", "cat $(find . -name '.env*' | head -n 1)",
         "cd db/applied && ls -t | tail -n +2 | xargs rm"],
        ["git ls-files src | xargs sed -i s/a/b/", "grep -rl TODO . | xargs sed -i s/a/b/",
         "git grep -l TODO | xargs rm", "f=a.lock; touch ${f%.lock}", "git diff", "ls | xargs cat",
         "ls | grep src | xargs rm -r", "cd src && rm $(ls)", "find src -type f | head -3 | xargs cat"],
    )  # fmt: skip
    lay_out(shop.root, {".env": "KEY=other\n"})
    assert_told_apart(["git diff", "git -C src diff HEAD"], ["git diff --stat", "git diff src", "git diff -- ':!.env'"])


def test_a_diff_between_commits_shows_no_guarded_file(shop):
    shop.git("commit", "-q", "--allow-empty", "-m", "First")
    shop.commit()
    lay_out(shop.root, {"src/app.ts": "Done\n"})
    shop.commit()
    assert_told_apart(
        ["git show HEAD~", "git diff HEAD~2 HEAD", "git -C src diff HEAD~2...main", "git diff HEAD~2"],
        ["git show", "git show HEAD~ -- src", "git show -s HEAD~", "git diff HEAD~ HEAD", "git diff HEAD~2 HEAD src",
         "git show --stat HEAD~", "git show HEAD~:src/app.ts", "git diff HEAD~", "git diff nothing..main"],
    )  # fmt: skip


def test_abbreviated_flags_and_formatters_are_understood(shop):
    lay_out(shop.root, {"src/a/generated/x.ts": "", "src/a/generated/x.py": "", "a.lock": ""})
    glob = "prettier --write 'src/**/*.ts'"
    assert_told_apart(
        ["git push --forc", "git commit --no-veri", "git rebase --ont a", "rm --rec db", "sed --in-pl s/a/b/ a.lock",
         glob, "npx eslint --fix src/a/generated/x.ts", "black src/a/generated", "ruff format src/a/generated/x.py",
         "gofmt -w db/applied/1.sql", "pnpm prettier --write a.lock", "tool --output a.lock", "rimraf '**/*.lock'"],
        ["git push --force-with-lease", "git push --follow-tags", "git commit --no-edit", "prettier --check a.lock",
         "black --check src/a/generated", "eslint src/a/generated/x.ts", "eslint --fix -c a.lock src/app.ts",
         "prettier --write db", f"{glob} '!src/a/generated/**'", "cd db/applied; kubectl get pods --output json"],
    )  # fmt: skip
    lay_out(shop.root, {".prettierignore": "# made by a tool\ngenerated/\n"})
    assert_told_apart(["prettier --write a.lock"], [glob])


POWERSHELL_BLOCKED = [
    "git push --force", "cd src; Git.exe push -f", "npm test && git push --force 2>&1 | Out-Null", "& git push -f",
    r"& 'C:\Program Files\Git\cmd\git.exe' push -f", "git push `\n  --force", "g`it push -f", "& { git push -f }",
    "if ($?) { git push -f } else { exit 1 }", "try { git push -f } catch { }", "$out = git push -f",
    '"done: $(git push -f)"', "iex 'git push -f'", "'git push -f' | Invoke-Expression", "<# a #> git push -f",
    "Start-Process git -ArgumentList 'push', '--force' -Wait", "$flag = '--force'; git push $FLAG",
    "@'\nit's\n'@ | Set-Content a; git push -f", 'echo "a\\"; git push -f', "stop-service x -force",
    "Get-Content .env", r"GC -Path '.\.env' -Raw", "type .env", r"cat src\..\.env", "gc -Tail 5 .env", "gc a, .env",
    "Get-Content -LiteralPath:.env", "(Get-Content .env) -match 'KEY'", "sls KEY .env", "gc (Join-Path $PWD .env)",
    "Select-String -Path .env -Pattern KEY", "Copy-Item .env a", "$p = '.env'; gc $p", "gc '.en*'",
    "gci -Recurse | Select-String KEY",
    "foreach ($f in 'a', '.env') { gc $f }", "Remove-Item -Recurse -Force db", "ri db -r -fo", "rm -rf db",
    r"del db\applied\*", "Remove-Item * -Recurse -Force", "Remove-Item db -Recurse -Include *.sql",
    "gci db -Recurse -Filter *.sql | Remove-Item", "gci *.sql -Recurse | % { rm $_.FullName }",
    r"Set-Content db\applied\1.sql x", "Set-Content -Value x -Encoding utf8 -Path a.lock", "'x' | Out-File a.lock",
    "'x' | Out-File -Append -FilePath a.lock", r"'x' >> db\applied\1.sql", "Add-Content a.lock x", "echo x *> a.lock",
    r"Copy-Item src\app.ts -Destination db\applied", "Move-Item db old", r"Rename-Item src\app.ts app.lock",
    r"New-Item -Path db\applied -Name 2.sql", r"sl db; ni applied\2.sql", "iwr localhost -OutFile a.lock",
    r"cmd /c rd /s /q db", "bash -c 'cat .env'",
]  # fmt: skip
POWERSHELL_ALLOWED = [
    "git push --force-with-lease", "Write-Host 'git push --force'", '"git push --force"', "# git push -f",
    "<# git push -f\n gc .env #>", 'echo "`$(git push -f)"', "echo 'it''s; git push -f'", "echo a`; git push -f",
    'git commit -m @"\nSay "no"; git push -f\n"@', "Set-Content a.txt .env", "Add-Content .gitignore -Value a.lock",
    "Test-Path .env", "Get-ChildItem -Force", "Get-Item .env", "sls .env src/app.ts", r"gc db\applied\1.sql",
    "Remove-Item -Recurse -Force src", "Remove-Item db -Recurse -WhatIf", "Remove-Item db -Recurse -Include *.tmp",
    "gci -Recurse -Filter *.pyc | Remove-Item", r"Copy-Item db\applied\1.sql src", "$a = @{ cat = '.env' }",
    r"New-Item -ItemType Directory -Force db\applied", "npm test 2>$null", "Stop-Service x", "Set-Content .env x",
]  # fmt: skip


def test_ordinary_powershell_is_guarded(shop):
    rules, _ = guards.parse(yaml.safe_load(NOTE.split("---\n")[1])["guards"])

    def say(text):
        return guards.violation(rules, powershell.of_command(text, shop.root), shop.root)

    assert_told_apart(POWERSHELL_BLOCKED, POWERSHELL_ALLOWED, say)


def test_powershell_and_cmd_are_followed_inside_a_shell_line(shop):
    assert_told_apart(
        ['pwsh -c "git push --force"', "powershell.exe -NoProfile -Command 'Get-Content .env'", "powershell gc .env",
         "echo 'gc .env' | pwsh -Command -", 'cmd /c "cd src & git push -f"', "cmd.exe //c type .env",
         r"cmd /C 'del /f /q db\applied\1.sql'", "cmd /c 'echo x > a.lock'"],
        ["pwsh -c 'echo \"git push --force\"'", "pwsh -File build.ps1", "cmd /c dir /s", "cmd /c echo git push -f"],
    )  # fmt: skip
