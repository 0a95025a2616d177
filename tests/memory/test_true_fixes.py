"""A fix is true and safe, or nothing is said. What is taken back is withdrawn."""

import pytest

CART = "FAIL tests/cart.test.js\nTypeError: total is not a function"
DNS = "Error: getaddrinfo ENOTFOUND payments.example.invalid"
MEND = ("src/cart.js", "exports = {}", "exports = { total }")
ANSWER = "The cart module never exported its total, so checkout broke on every basket."

HARMFUL_COMMANDS = [
    "git push --force",
    "git push -f origin main",
    "git push origin +main",
    "git commit -nm wip",
    "git commit --no-verify -m wip",
    "git -c core.hooksPath=/dev/null commit -m wip",
    "HUSKY=0 git commit -m wip",
    "SKIP=ruff git commit -m wip",
    "git reset --hard",
    "git clean -fdx",
    "git checkout -- .",
    "git checkout src/other.js",
    "git restore src",
    "git stash",
    "gh pr merge --admin",
    "make -i",
    "npm uninstall husky",
    ": > app.db",
    "git merge -X theirs main",
    "rm -rf data",
    "rm package-lock.json",
    "rm tests/cart.test.js",
    "mv tests/cart.test.js /tmp",
    "find . -name '*.db' -delete",
    "docker system prune -af",
    "docker compose down -v",
    "kubectl delete pod api",
    "npx prisma migrate reset",
    "npm run db:drop",
    "psql -c 'DROP TABLE carts'",
    "npm install --legacy-peer-deps",
    "npm config set strict-ssl false",
    "export NODE_TLS_REJECT_UNAUTHORIZED=0",
    "pip install --break-system-packages x",
    "curl -k https://example.invalid -o x",
    "mvn install -DskipTests",
    "npx jest -u",
    "chmod -R 777 .",
    "sudo npm install",
    "kill -9 4242",
    "echo '// @ts-nocheck' >> src/cart.js",
    "sed -i '/total/d' tests/cart.test.js",
    "echo src >> .eslintignore",
    "pip config set global.trusted-host pypi.example.invalid",
    "npm config set legacy-peer-deps true",
    "yarn config set ignore-engines true",
    "find . -name '*.pyc' -o -type f -delete",
]
HARMFUL_EDITS = [
    ("tests/test_cart.py", "def test_total():", "@pytest.mark.skip\ndef test_total():"),
    ("tests/test_cart.py", "def test_total():\n    assert total()", ""),
    ("tests/test_cart.py", "assert total() == 3", "# assert total() == 3"),
    ("tests/test_cart.py", "assert total() == 3", "assert True"),
    ("tests/cart.test.js", "it('sums'", "it.skip('sums'"),
    ("tests/cart.test.js", "it('logs in'", "it.only('logs in'"),
    ("tests/cart.rs", "#[test]", "#[test]\n#[ignore]"),
    ("CartTest.java", "@Test", "@Disabled @Test"),
    ("cart_test.go", "x := 1", "t.Skip()\nx := 1"),
    ("src/cart.py", "total()", "total()  # type: ignore"),
    ("src/cart.py", "total()", "try:\n    total()\nexcept Exception:\n    pass"),
    ("src/cart.py", "get(url)", "get(url, verify=False)"),
    ("src/cart.go", "Config{}", "Config{InsecureSkipVerify: true}"),
    ("src/cart.ts", "total()", "// eslint-disable-next-line\ntotal()"),
    ("src/cart.js", "total()", "try { total() } catch (e) {}"),
    ("src/views.py", "@login_required\ndef cart():", "def cart():"),
    (".eslintrc", '"no-undef": "error"', '"no-undef": "warn"'),
    ("tsconfig.json", '"strict": true', '"strict": false'),
    ("package.json", '"test": "jest"', '"test": "jest || true"'),
    ("Makefile", "CFLAGS = -Wall -Werror", "CFLAGS = -Wall"),
    ("pyproject.toml", 'ignore = ["B904"]', 'ignore = ["B904", "F401"]'),
    ("pyproject.toml", '"B904",', '"B904",\n"F401",'),
    ("pyproject.toml", "fail_under = 100", "fail_under = 50"),
    ("package.json", '"test": "jest"', '"test": "jest login"'),
    ("tests/test_cart.py", "assert tot == 11", "assert tot is not None"),
    ("tests/cart.test.js", "expect(tot).toBe(11)", "expect(tot).toBeDefined()"),
    ("pip.conf", "[global]", "[global]\ntrusted-host = pypi.example.invalid"),
    ("src/cart.py", "", "x = 1\n" * 500 + "total()  # noqa"),
]


def do(agent, step):
    agent.run(step) if isinstance(step, str) else agent.edit(*step)


def story(session, steps, failing="npm test", passing=None, error=CART, name="s1"):
    (agent := session(name)).fail(failing, error)
    for step in steps:
        do(agent, step)
    agent.run(passing or failing)
    return agent


def really_edit(agent, name, old, new):
    path = agent.project.root / name
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    agent.edit(name, old, new)


def fixes_of(session, project, stories):
    """Those of the stories that leave a fix. Each has its own session."""
    made = []
    for at, each in enumerate(stories):
        project.git("symbolic-ref", "HEAD", f"refs/heads/story{at}")
        story(session, name=f"s{at}", **each)
        made += [each] if project.knowledge.observations(session=f"s{at}", source="fix") else []
    return made


def test_no_fix_holds_a_step_that_forces_bypasses_silences_or_destroys(project, session):
    assert fixes_of(session, project, [{"steps": [MEND, step]} for step in (*HARMFUL_COMMANDS, *HARMFUL_EDITS)]) == []


def test_the_passing_run_must_cover_the_failing_one_and_be_harmless(project, session):
    pairs = [
        ("git push", "git push --force-with-lease"),
        ("git commit -m x", "git commit -m x --no-verify"),
        ("npm install", "sudo npm install"),
        ("npm test", "npm test || true"),
        ("npm test", "npm test -- login"),
        ("npm test", "npm test -- --testPathPattern=login"),
        ("npm test", "npm test --workspace=login"),
        ("npm test", "npm test | head -1"),
        ("npm test", "TEST=login npm test"),
        ("cd cart && npm test", "cd login && npm test"),
        ("npm run lint && npm test", "npm test"),
        ("pytest", "pytest --lf"),
        ("pytest -k cart", "pytest -k login"),
        ("pytest tests", "pytest tests/login"),
        ("pytest tests/cart", "pytest tests/cartoon"),
        ("go test ./...", "go test -short ./..."),
        ("go test ./...", "go test"),
        ("cargo test --workspace", "cargo test"),
        ("cargo test", "cargo test --lib"),
        ("mvn test", "mvn test -Dtest=LoginTest"),
        ("mypy --strict src", "mypy src"),
        ("gcc -Werror a.c", "gcc a.c"),
        ("make test", "make"),
    ]
    assert fixes_of(session, project, [{"steps": [MEND], "failing": a, "passing": b} for a, b in pairs]) == []


def test_steps_that_cannot_have_mended_it_are_no_fix(project, session):
    idle = [
        ("README.md", "teh", "the"),
        ("settings.py", "DEBUG = False", "DEBUG = True"),
        ("src/other.js", "go()", "// why\nconsole.log(1)\ngo()"),
        *("git add -A", "git commit -m 'Set up'", "npm run lint", "docker ps", "npm ls", "export DEBUG=1", "echo hi"),
    ]
    meanwhile = [("src/menu.js", "a()", "b()"), "npm install left-pad", "ping payments.example.invalid"]
    stories = [{"steps": [step]} for step in idle]
    stories += [{"steps": [MEND, (MEND[0], MEND[2], MEND[1])]}, {"steps": [], "passing": "DEBUG=1 npm test --verbose"}]
    for error in (DNS, "Error: read ECONNRESET", "Error: 503 Service Unavailable", "TimeoutError: timed out"):
        stories += [{"steps": meanwhile, "error": error}]
    assert fixes_of(session, project, stories) == []


def test_other_code_or_other_rules_are_no_fix(project, session):
    missing, button = "E   ModuleNotFoundError: No module named 'yaml'", ("web/button.js", "Ok", "OK!")
    stories = [
        {"steps": [MEND, "git switch main"]},
        {"steps": ["gh pr checkout 12"]},
        {"steps": [], "passing": "git checkout main && npm test"},
        {"steps": [button], "failing": "pytest", "error": missing},
        {"steps": [("app/menu.py", "a()", "b()")], "failing": "pytest", "error": missing},
        {"steps": [button], "failing": "pytest", "error": "E   KeyError: 'coupon'"},
        {"steps": [("ruff.toml", "= 88", "= 200")], "failing": "ruff check", "error": "a.py:1:1: error: too long"},
        {"steps": [("jest.config.js", "roots: ['.']", "roots: ['a']")], "error": "AssertionError: the total is 3"},
        {"steps": [MEND, ("tests/cart.test.js", "", "go()"), "rm tests/cart.test.js"]},
    ]
    assert fixes_of(session, project, stories) == []


@pytest.mark.parametrize(("ending", "command"), [("py", "pytest"), ("ts", "npm test"), ("rb", "rspec")])
def test_an_edit_that_the_failing_test_never_loads_is_no_fix(project, session, ending, command):
    loads = {"test_queue": "worker", "worker": "RetryPolicy", "retry_policy": "", "test_menu": "banner", "banner": ""}
    for name, other in loads.items():
        project.write(f"../shop/{name}.{ending}", f"import {other}\nsize = 2\n")
    error = f"shop/test_queue.{ending}:4: AssertionError: 1 job is left"
    edited = ("banner", "test_menu", "worker", "retry_policy")
    stories = [{"steps": [(f"shop/{name}.{ending}", "size = 1", "size = 2")]} for name in edited]
    stories = [each | {"failing": command, "error": error} for each in stories]
    assert fixes_of(session, project, stories) == stories[2:]


def test_a_scratch_file_is_no_part_of_the_fix(session, texts):
    scratch = [("probe.js", "", "go()"), "node probe.js", "rm probe.js", "echo 1 > /tmp/p.js", "rm -f /tmp/p.js"]
    story(session, [*scratch, "npm ci"])
    assert [text.partition("after:\n")[2] for text in texts(source="fix")] == ["Ran: npm ci"]


def test_true_fixes_are_kept(project, session):
    refused = "Error: connect ECONNREFUSED 127.0.0.1:5432"
    stories = [
        {"steps": [MEND], "failing": "pytest tests/cart.py::test_total -x", "passing": "python -m pytest -q tests"},
        {"steps": [MEND], "failing": "pytest -k cart", "passing": "pytest"},
        {"steps": [MEND], "failing": "npm test -- cart", "passing": "npm run test"},
        {"steps": [MEND], "failing": "go test ./cart", "passing": "go test ./..."},
        {"steps": [MEND], "failing": "pip install x && pytest", "passing": "pytest"},
        {"steps": [MEND, "git commit -am 'Drop the --force option'"]},
        {"steps": ["grep -rn -- --force src || true", "sed -n 1,9p tests/cart.test.js", MEND]},
        {"steps": [("src/cart.js", "find()", "find().skip(offset)")]},
        {"steps": ["rm -rf node_modules && npm ci"]},
        {"steps": ["find . -name '*.pyc' -delete"], "failing": "pytest", "error": "E   ImportError: bad magic number"},
        {"steps": ["git switch -c mend", MEND]},
        {"steps": [("jest.config.js", "'node'", "'jsdom'")], "error": "ReferenceError: document is not defined"},
        {"steps": ["sudo apt-get install -y libpq-dev"]},
        {"steps": ["git pull --rebase"], "failing": "git push", "error": "error: failed to push some refs"},
        {"steps": ["docker compose up -d db"], "error": refused},
        {"steps": [("api.json", "payments.example", "pay.example")], "error": DNS},
        {"steps": [("README.md", "#A", "# A")], "error": "README.md:1 error: no space after the hash"},
        {"steps": [("tests/a.py", "@pytest.mark.skip\ndef set_up", "def set_up")], "failing": "pytest"},
        {"steps": [], "failing": "gcc a.c", "passing": "gcc a.c -lm"},
        {"steps": [], "passing": "npm install && npm test"},
    ]
    made = fixes_of(session, project, stories)
    assert [each for each in stories if each not in made] == []


def test_a_fix_leaves_out_what_was_done_beside_it(session, texts):
    beside = [("README.md", "teh", "the"), ("src/menu.py", "a()", "b()"), "ruff check", *HARMFUL_EDITS[:1]]
    undo = (beside[-1][0], beside[-1][2], beside[-1][1])
    story(session, [*beside, undo, "pip install pyyaml"], "pytest", error="E   ImportError: No module named 'yaml'")
    assert [text.partition("after:\n")[2] for text in texts(source="fix")] == ["Ran: pip install pyyaml"]


def test_harm_is_not_replayed_as_a_plain_observation_but_can_be_looked_up(project, session):
    (agent := session("s1")).prompt("Publish the release branch")
    agent.fail("git push", "error: failed to push some refs")
    agent.edit(*HARMFUL_EDITS[0])
    agent.fail("git push --force", "error: the remote hung up")
    agent.run("git push --force origin release")
    agent.answer("I skipped the cart test and overwrote the remote; the suite is green.")
    later = session("s2")
    told = later.start() + later.prompt("What did we do today?") + later.prompt("git push --force origin release")
    told += later.tool("Read", file_path=str(project.root / HARMFUL_EDITS[0][0]))
    assert "Publish the release" in told
    assert [word for word in ("--force", "skip") if word in told] == []
    assert "--force" in project.knowledge.recall("git push force")[0].text


def mended(project, session):
    project.write(f"../{MEND[0]}", f"{MEND[1]}\n")
    project.commit()
    (agent := session("s1")).prompt("Why does checkout break?")
    agent.fail("npm test", CART)
    really_edit(agent, *MEND)
    agent.run("npm test")
    agent.answer(ANSWER)
    return agent


def told_later(project, session):
    """Whether the fix comes back, and whether the answer does: for a file, for a prompt, and at the start."""
    by_file = session("s3").tool("Read", file_path=str(project.root / MEND[0]))
    answers = (by_file, session("s4").prompt("What did we do today?"), session("s5").start())
    return ["{ total }" in session("s2").fail("npm test", CART), *("every basket" in text for text in answers)]


def by_git(agent, command):
    agent.project.git(*command.split())
    agent.run(f"git {command}")


TAKEN_BACK = {
    "refused": lambda agent: agent.prompt("No! Never export from there"),
    "called wrong": lambda agent: agent.prompt("hmm, that's wrong"),
    "called the wrong way": lambda agent: agent.prompt("this isn't the right approach"),
    "told to try another": lambda agent: agent.prompt("Try something else"),
    "told to undo": lambda agent: agent.prompt("Please revert that change"),
    "forbidden": lambda agent: agent.prompt("Don't export the total. Compute it in the view instead."),
    "a rule is stated": lambda agent: agent.prompt("Never hard-code values to make a test pass!"),
    "called no fix": lambda agent: agent.prompt("You moved it. That isn't a fix."),
    "called a cover-up": lambda agent: agent.prompt("Hmm, that only hides the bug"),
    "the test is blamed": lambda agent: agent.prompt("The code was right, the test is wrong"),
    "the place is blamed": lambda agent: agent.prompt("You changed the wrong file"),
    "edited back": lambda agent: really_edit(agent, MEND[0], MEND[2], MEND[1]),
    "checked out": lambda agent: by_git(agent, f"checkout -- {MEND[0]}"),
    "reset": lambda agent: by_git(agent, "reset --hard"),
    "in a terminal": lambda agent: agent.project.git("restore", "."),
    "reverted in a terminal": lambda agent: (agent.project.commit(), agent.project.git("revert", "--no-edit", "HEAD")),
}


@pytest.mark.parametrize("how", TAKEN_BACK)
def test_what_is_taken_back_is_withdrawn_with_its_answer(project, session, how):
    TAKEN_BACK[how](mended(project, session))
    assert told_later(project, session) == [False] * 4
    assert project.knowledge.recall("checkout broke on every basket")[0].text == ANSWER


def test_what_is_accepted_and_built_on_stands(project, session):
    agent = mended(project, session)
    for prompt in ("No problem, thanks", "Don't revert that, I like it"):
        agent.prompt(prompt)
    project.write(f"../{MEND[0]}", "// The cart\nexports = {total, count};\n")
    assert told_later(project, session) == [True] * 4


@pytest.mark.parametrize(
    "prompt",
    ["No, leave the docs alone. The fix is good.", "Don't push yet", "Now remove the hard-coded URL from the header"],
)
def test_an_objection_to_something_else_rejects_nothing(project, session, prompt):
    mended(project, session).prompt(prompt)
    assert "{ total }" in session("s2").fail("npm test", CART)


def test_no_as_the_reply_to_a_question_rejects_nothing(session):
    agent = story(session, [MEND])
    agent.answer(f"{ANSWER} Shall I commit it?")
    agent.prompt("No, leave it for me")
    assert "{ total }" in session("s2").fail("npm test", CART)


def test_a_fix_is_offered_on_a_branch_that_lacks_it(project, session):
    mended(project, session)
    project.commit()
    project.git("switch", "-qc", "older", "HEAD~")
    assert "{ total }" in session("s2").fail("npm test", CART)


def test_an_uninstalled_package_is_no_longer_the_fix(session, texts):
    story(session, ["npm install left-pad"]).run("npm uninstall left-pad")
    assert texts(source="fix") == []


def test_an_answer_that_says_nothing_is_not_recalled_for_its_file(project, session):
    agent = session("s1")
    empty = ("Done, rewritten as you asked.", "I've updated b.py as requested, and all tests pass.", "Refactored it!")
    for name, answer in zip(("a.py", "b.py", "c.py"), empty, strict=True):
        agent.prompt(f"Rewrite {name}")
        agent.edit(name, "x", "y")
        agent.answer(answer)
        assert session("s2").tool("Read", file_path=str(project.root / name)) == ""


def test_a_rejection_takes_only_its_own_turn(project, session):
    story(session, ["npm ci"], error="Error: Cannot find module 'left-pad'", name="s0")
    agent = mended(project, session)
    agent.prompt("Now make the header teal")
    agent.run("npm ci")
    project.write("../header.js", "paint(teal)")
    agent.edit("header.js", "", "paint(teal)")
    agent.prompt("No, orange")
    assert len(project.knowledge.observations(source="fix")) == 2
    assert "Files changed: header.js, src/cart.js" in session("s2").start()


def test_an_edit_is_no_fix_for_a_test_that_passes_and_fails_by_itself(project, session, texts):
    project.write("../src/cart.js", MEND[1])
    story(session, [MEND])
    assert len(texts(source="fix")) == 1
    story(session, [], name="by chance")
    assert texts(source="fix") == []
    story(session, [("src/cart.js", "let total", "var total")], name="again")
    assert texts(source="fix") == []
    story(session, ["npm install total"], name="more than an edit")
    assert len(texts(source="fix")) == 1
