import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.shell.guards import Guard, parse, violation
from cuecard.shell.walk import of_command

FORCE = Guard("command", ("git push --force*",))


def verdict(value, text, root):
    guards, faults = parse(value)
    assert faults == []
    return violation(guards, of_command(text, root), root)


@pytest.mark.parametrize("value", [
    [{"command": "git push --force*"}], {"command": "git push --force*"}, {"Commands": ["git push --force*"]},
    "git push --force*", ["git push --force*"],
])  # fmt: skip
def test_what_is_plainly_meant_is_accepted(value):
    assert parse(value) == ([FORCE], [])


@pytest.mark.parametrize("text", ["command: git push", '- command: "a"', "{command: a}", "[a, b]", "'git push'"])
def test_yaml_inside_a_string_is_a_fault_and_not_a_pattern_that_never_matches(text):
    guards, (fault,) = parse([text, "dist/**"])
    assert guards == [Guard("write", ("dist/**",))]
    assert "needs command, read or write" in fault


@pytest.mark.parametrize("value", [None, "", []])
def test_no_guards_is_no_fault(value):
    assert parse(value) == ([], [])


@pytest.mark.parametrize(("bad", "fix"), [
    ({"comand": "a"}, "you may mean command"), ({"edit": "a"}, "you may mean write"), ({"zzz": "a"}, "use command"),
    ({"read": ""}, "empty"), ({"command": []}, "empty"), ({"write": {"a": "b"}}, "in quotes"), ({}, "needs command"),
    ({"except": "a"}, "beside it"), ({"command": "a 'b"}, "close it"), ({"command": "a > b"}, "read or write"),
    ({"command": "A=1 b"}, "start with the program"),
])  # fmt: skip
def test_a_bad_guard_is_reported_with_its_fix_and_the_good_one_kept(bad, fix):
    guards, (fault,) = parse([{"command": "git push --force*"}, bad])
    assert guards == [FORCE]
    assert fault.startswith("guard 2: ") and fix in fault


KEYS = st.sampled_from(["command", "read", "write", "except", "x"])
TEXTS = st.text("ab -*/{},.[]'\\|:~\n", max_size=12)


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6))
def test_any_value_gives_guards_that_parse_again_without_fault(value):
    for guard in parse(value)[0]:
        again = {guard.kind: list(guard.patterns)} | ({"except": list(guard.exempt)} if guard.exempt else {})
        assert parse(again) == ([guard], [])


@pytest.mark.parametrize(("guard", "blocked", "allowed"), [
    *(
        (
            {"command": pattern, "except": exempt},
            ["git push --force-with-lease && git push --force", "git push --force-with-lease --force",
             "git push -f --force-with-lease", "sudo git push --force-with-lease -f"],
            ["git push --force-with-lease", "git push o --force-with-lease=main:abc"],
        )
        for pattern in ("git push --force*", "git push --force", "git push -f")
        for exempt in ("--force-with-lease", "git push --force-with-lease*")
    ),
    ({"command": "git push --force*", "except": "--dry-run"}, ["git push -f"],
     ["git push -fn", "git push --dry-run -f"]),
    (
        {"command": "rm -rf *", "except": ["rm -rf {build,dist}", "rm -rf /tmp/*"]},
        ["rm -rf build src", "rm -rf build; rm -rf src", "rm -rf /tmp/../etc", "xargs rm -rf"],
        ["rm -fr ./build/", "rm -rf dist", "rm -rf build dist /tmp/a"],
    ),
    ({"command": "terraform *", "except": "terraform plan"}, ["terraform apply plan"], ["terraform plan -out a"]),
    ({"command": "pytest", "except": "uv run pytest"}, ["uv run pytest; pytest"], ["uv run --frozen pytest -q"]),
    (
        {"read": ".env*", "except": ".env.example"},
        ["cat .env.example .env", "cp .env /tmp/a", "cat src/../.env", "cat .e*"],
        ["cp .env.example .env", "echo .env >> .gitignore", "grep -r .env src", "ls -a .env", "git commit -m .env"],
    ),
    (
        {"write": "db/applied/**"},
        ["echo > shortcut/3.sql", "cd db/new && sed -i s/a/b/ ../applied/*", "rm -rf db", "mv db old", "rm -rf *",
         "cp README.md db/applied", "git restore db/applied", "chmod -R 700 .", "find . -name '*.sql' -delete",
         "mv db/new/002.sql shortcut/", "rsync -a --delete src/ db"],
        ["cat db/applied/*", "cp db/applied/001.sql db/new", "rm -rf db/new src", "mv README.md db",
         "mkdir -p db/applied",
         "sed s/a/b/ db/applied/001.sql > a", "git add db", "git checkout .", "cp -r src db", "touch db/applied.md",
         "find . -name '*.pyc' -delete", "chmod 755 db", "git restore --staged db/applied", "cd $X && rm -rf db"],
    ),
    ({"write": "*.sql", "except": "db/new"}, ["rm -r db"], ["rm -r db/new src"]),
    ({"write": "src/absent/**"}, ["mkdir src/absent"], ["rm -r src"]),
])  # fmt: skip
def test_a_guard_blocks_what_it_names_and_nothing_else(root, guard, blocked, allowed):
    assert [text for text in blocked + allowed if verdict(guard, text, root)] == blocked


@pytest.mark.parametrize(("guard", "text", "phrase"), [
    ("git push --force*", "ls; git push --force", "the command `git push --force` matches `git push --force*`"),
    ({"read": ".env"}, "cat .env", "reading `.env` matches `.env`"),
    ({"write": "db/applied"}, "touch shortcut/a", "writing `db/applied/a` matches `db/applied`"),
    ({"write": "001.sql"}, "rm -r db", "the folder `db` holds `db/applied/001.sql`, which matches `001.sql`"),
])  # fmt: skip
def test_a_violation_names_the_deed_and_the_pattern(root, guard, text, phrase):
    assert verdict(guard, text, root) == phrase


def test_an_exempt_name_that_links_to_a_protected_file_is_blocked(root):
    (root / ".env.sample").symlink_to(".env")
    assert verdict({"read": ".env*", "except": ".env.sample"}, "cat .env.sample", root)


@pytest.mark.parametrize(("pattern", "text", "blocked"), [
    (".env", "grep -r x --include=.env .", True), (".env", "rg -g .env x", True), (".env", "rg -g '.env*' x", True),
    (".env", "rg --glob '**/{a,.env}' x", True), ("*.pem", "grep -r --include '*.pem' x src", True),
    ("db/applied", "rg -g 001.sql x", True), ("db/applied", "rg -g 'db/applied/*' x db", True),
    ("db/applied", "rg -g 001.sql x src", False), (".env", "rg -g '!.env' x", False), (".env", "rg -g '*' x", False),
    (".env", "rg -g '**/*.py' x", False), ("db/applied", "grep -r --include='*.sql' y .", False),
    (".env", "rg --files -g .env", False), (".env", "grep --include=.env x README.md", False),
])  # fmt: skip
def test_a_search_reads_what_its_filter_names(root, pattern, text, blocked):
    assert bool(verdict([{"read": pattern}], text, root)) == blocked


def test_an_exempt_operand_does_not_cover_what_is_below_it(root):
    assert verdict([{"command": "rm -rf *", "except": "rm -rf build"}], "rm -rf build/cache", root)
