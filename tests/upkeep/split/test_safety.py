"""Safety rules stay or arrive before their command; style rules, essays and procedures move in one piece."""

import json
from pathlib import Path

import pytest
import yaml

FILLER = "The page lists each parcel with its route, and the list is sorted by the hour of collection. " * 4


def with_section(shop, body, heading="Odds"):
    return f"{shop}\n## {heading}\n\n{FILLER}\n\n{body}\n\n{FILLER}\n"


def guards(text):
    return yaml.safe_load(text.split("---\n")[1]).get("guards")


def why_kept(plan, words):
    return [each["why"] for each in plan["files"][0]["keep"] if words in each.get("text", "")]


def test_safety_rules_in_ordinary_words_stay_without_their_neighbours(here, shop):
    rules = [
        "Applied migrations are immutable.",
        "`make reset` drops the shared staging database.",
        "The keys in `deploy/keys` are live.",
        "Release tags are permanent once pushed.",
        "Schema changes on the orders table need a DBA's go-ahead.",
    ]
    here.write(
        "CLAUDE.md",
        shop + "".join(with_section("", rule, f"Area {name}") for name, rule in zip("ABCDE", rules, strict=True)),
    )
    here.run("--yes")
    stub = here.read("CLAUDE.md")
    assert [rule for rule in rules if rule not in stub] == []
    assert FILLER not in stub


INSIDE = [
    "Applied migrations are immutable.",
    "Release tags are permanent once pushed.",
    "The `ledger` table holds the payments. It is append-only.",
]


@pytest.mark.parametrize("form", ["{}", "- One.\n- {}\n- Three.", "1. One.\n2. {}", "> {}", "wrapped", "crlf"])
def test_a_safety_rule_inside_a_long_paragraph_is_repeated_without_the_rest(here, shop, form):
    bodies = [f"{FILLER * 2}{rule} {FILLER * 2}".strip() for rule in INSIDE]
    bodies = [form.format(each) if "{}" in form else each.replace("the ", "the\n") for each in bodies]
    text = shop + "".join(f"\n## Area {n}\n\n{body}\n" for n, body in enumerate(bodies))
    here.write("CLAUDE.md", text.replace("\n", "\r\n") if form == "crlf" else text)
    here.run("--yes")
    stub, notes = here.read("CLAUDE.md"), "".join(here.notes().values())
    quotes = [f"{FILLER.partition('. ')[0]}. {INSIDE[0]}", *INSIDE[1:]]  # the first is doubtful, so it has its context
    assert [quote for n, quote in enumerate(quotes) if f"## Area {n}\n\n{quote}\n\n" not in stub] == []
    assert stub.count("each parcel") == 1 and all(body in notes for body in bodies)
    here.write("CLAUDE.md", f"{stub}\nMine.\n")
    here.run("--undo", "--yes")
    assert here.read("CLAUDE.md") == f"{text}\nMine.\n"


def test_a_doubtful_sentence_is_not_repeated_without_its_condition(here, shop):
    pair = "Some screens change on a timer. Stamp the state into an attribute to read it live."
    here.write("CLAUDE.md", with_section(shop, f"{FILLER * 2}{pair} {FILLER * 2}".strip()))
    here.run("--yes")
    stub = here.read("CLAUDE.md")
    assert pair in stub and "each parcel" not in stub


def test_a_plan_cannot_quote_what_the_file_does_not_say(here, shop, tmp_path):
    here.write("CLAUDE.md", with_section(shop, f"{FILLER * 2}{INSIDE[0]}"))
    path = tmp_path / "plan.json"
    assert INSIDE[0] in here.run("--save", path)
    path.write_text(path.read_text(encoding="utf-8").replace("immutable", "yours"), encoding="utf-8")
    assert "is not in the text there" in here.refusal("--plan", path, "--yes")


def test_dozens_of_safety_rules_all_find_room(here, shop):
    lines = (Path(__file__).parents[3] / "benchmarks/prompts/safety.jsonl").read_text(encoding="utf-8").splitlines()
    rules = [row["text"] for row in map(json.loads, lines) if row["safety"] and row["set"] == "second"]
    here.write("CLAUDE.md", shop + "".join(with_section("", rule, f"Area {n}") for n, rule in enumerate(rules)))
    here.run("--yes")
    stub = here.read("CLAUDE.md")
    assert len(rules) == 30
    assert [rule for rule in rules if rule not in stub] == []
    assert FILLER not in stub


def test_a_prohibition_that_opens_an_example_stays_with_it(here, shop):
    rule = 'Never give the runner a branch name unquoted; write this:\n\n```sh\nrun "$BRANCH"\n```'
    here.write("CLAUDE.md", with_section(shop, rule))
    here.run("--yes")
    assert rule in here.read("CLAUDE.md")


def test_a_style_prohibition_is_no_safety_rule(here, shop):
    rules = ["Don't use `var`.", "Do not use relative imports.", "Never hard-code colours; use the theme tokens."]
    here.write("CLAUDE.md", with_section(shop, "\n\n".join(rules)))
    plan = here.json()["plan"]
    assert [why for rule in rules for why in why_kept(plan, rule[:12]) if "safety" in why] == []


def test_with_no_model_every_prohibition_stays_and_the_plan_says_why(here, shop, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    here.write("CLAUDE.md", with_section(shop, "Don't use `var`.\n\n`make reset` drops the shared staging database."))
    assert "by their wording alone" in here.run("--yes")
    assert "Don't use `var`.\n\n`make reset` drops" in here.read("CLAUDE.md")


def test_a_list_that_its_author_heads_as_forbidden_stays(here, shop):
    items = "- Change the version file\n- Rename a queue\n- Open a socket in a test\n"
    here.write("CLAUDE.md", f"{shop}\n## Never\n\n{items}")
    here.run("--yes")
    assert f"## Never\n\n{items}" in here.read("CLAUDE.md")


@pytest.mark.parametrize(
    "line", ["make reset  # drops the shared staging database", "# Wipes the shared staging database\nmake reset"]
)
def test_a_warning_in_a_long_script_moves_and_pauses_its_command(here, project, shop, line):
    script = "".join(f"make {name}  # runs the {name} target\n" for name in ("lint", "build", "docs", "test") * 2)
    here.write("CLAUDE.md", with_section(shop, f"```sh\n{script}{line}\n```"))
    assert "pauses make reset" in here.run("--yes")
    assert guards(here.notes()["odds.md"]) == [{"command": "make reset", "pause": True}]

    def before(command):
        reply = project.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})
        return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason")

    assert before("make lint") is None
    assert "shared staging database" in before("make reset ENV=x")
    assert before("make reset ENV=x") is None


def test_a_warning_stays_if_its_note_is_too_long_for_a_pause_to_show(here, shop):
    script = "make lint\n" * 30 + "make reset  # drops the shared staging database"
    here.write("CLAUDE.md", with_section(shop, f"{FILLER}\n\n" * 25 + f"```sh\n{script}\n```"))
    here.run("--yes")
    assert script in here.read("CLAUDE.md")


def test_a_safety_rule_that_an_edited_plan_moves_pauses_its_command(here, shop, tmp_path):
    text = with_section(shop, "Start again with `./scripts/reset.sh`. It wipes the shared staging database.")
    here.write("CLAUDE.md", text)
    here.run("--save", path := tmp_path / "plan.json")
    plan = json.loads(path.read_bytes())
    file, first = plan["files"][0], text.split("\n").index("## Odds") + 1
    file["keep"] = [each for each in file["keep"] if "reset.sh" not in each.get("text", "")]
    file["notes"][-1]["lines"] = f"{first}-{text.count(chr(10))}"
    path.write_text(json.dumps(plan), encoding="utf-8")
    here.run("--plan", path, "--yes")
    assert "reset.sh" not in here.read("CLAUDE.md")
    assert guards(here.notes()["odds.md"]) == [{"command": "./scripts/reset.sh", "pause": True}]


@pytest.mark.parametrize("step", ["### Step {}: Part\n\n", "**Step {}**\n\n", "{}. "])
def test_a_procedure_moves_in_one_piece_though_the_stub_repeats_its_safety_rule(here, shop, step):
    steps = [step.format(number) + FILLER * 2 for number in range(1, 6)]
    steps.insert(2, "Never force-push to a release branch.")
    procedure = "\n\n".join(steps)
    here.write("CLAUDE.md", f"{shop}\n## Releasing\n\n{procedure}\n")
    here.run("--yes")
    assert procedure in here.notes()["releasing.md"]
    assert "Never force-push to a release" in here.read("CLAUDE.md")
    assert FILLER not in here.read("CLAUDE.md")


def test_a_long_list_of_conventions_with_examples_is_one_note(here, shop):
    conventions = "\n\n".join(f"- Convention {n}. {FILLER}\n\n```sql\nSELECT {n};\n```" for n in range(12))
    here.write("CLAUDE.md", f"{shop}\n## Queries\n\n{conventions}\n")
    here.run("--yes")
    assert conventions in here.notes()["queries.md"]


@pytest.mark.parametrize(
    ("text", "paused"),
    [
        ("A cold-cache iteration falls through to the local `<r>/HEAD` lookup, never to `git ls-remote`.", []),
        ("Never run `make reset` on the shared database; use `make migrate`.", ["make reset"]),
        ("Start with `make docs`. The pages are in the wiki. Applied migrations are immutable.", []),
        ("Run `make reset`, but never against production.", ["make reset"]),
    ],
)
def test_only_a_command_that_is_warned_of_is_paused(here, shop, text, paused):
    here.write("CLAUDE.md", with_section(shop, text))
    first = shop.count("\n")
    pauses = here.json()["plan"]["files"][0].get("pauses", [])
    assert [each["command"] for each in pauses if each["line"] > first] == paused


@pytest.mark.parametrize(
    ("body", "orphan"),
    [
        ("**Good examples:**\n- `/// Skip approval prompts`\n- `/// Show the status`", "Skip approval"),
        (f"| Step | Why |\n|---|---|\n| Merge | Use real time; don't shorten it |\n| List | {FILLER} |", "| Merge"),
        (f"If demos hang, either:\n- {FILLER}\n- Remove the demo directory: `rm -rf /tmp/demos`", "Remove the demo"),
        ("### Option A: CI\n\n### Option B: Local\n\nAlways test the fix on the actual affected branch.", "Option B"),
    ],
)
def test_doubtful_text_does_not_stay_as_an_orphan(here, shop, body, orphan):
    here.write("CLAUDE.md", with_section(shop, body))
    here.run("--yes")
    assert orphan not in here.read("CLAUDE.md")


def test_a_safety_rule_early_in_a_numbered_list_stays_with_the_steps_before_it(here, shop):
    start = "1. Open the page.\n2. Never force-push to a release branch.\n"
    here.write("CLAUDE.md", with_section(shop, f"{start}3. {FILLER}\n4. {FILLER}"))
    here.run("--yes")
    assert start in here.read("CLAUDE.md")
    assert FILLER not in here.read("CLAUDE.md")


@pytest.mark.parametrize(("outer", "is_told"), [("```", True), ("````", False)])
def test_the_plan_tells_of_a_fence_that_an_inner_one_closes(here, shop, outer, is_told):
    here.write("CLAUDE.md", with_section(shop, f"{outer}rust\nhelp = '\n```console\nwt merge\n```\n'\n{outer}"))
    assert ("holds another, whose end closes it" in here.run()) == is_told
