"""Cued notes arrive whatever a search would say."""

import re

import pytest

BODY = "Quokkas nap after lunch.\n"
IN_PROCESS = {"CUECARD_DAEMON": "0"}


def cued(project, frontmatter, name="rule.md", body=BODY):
    project.write(name, f"---\n{frontmatter}\n---\n{body}")


def ids(context):
    return [note.id for note in context.notes]


def tool(project, name, session="s1", event="PreToolUse", **tool_input):
    return project.told(event, session=session, tool_name=name, tool_input=tool_input)


def test_a_mandatory_note_comes_at_the_start_once_and_again_after_compaction(project):
    cued(project, "always: true")
    assert BODY in project.told("SessionStart", source="startup")
    assert project.told("UserPromptSubmit", prompt="when do quokkas nap") == ""
    assert project.told("SessionStart", source="resume") == ""
    assert BODY in project.told("SessionStart", source="compact")
    assert BODY in project.told("SubagentStart", agent_id="a1", agent_type="Explore")


def test_the_command_shows_a_mandatory_note_only_for_its_topic_or_in_a_session(project):
    cued(project, "always: true")
    asked = [("rename the parser",), ("when do quokkas nap",), ("rename the parser", "--session", "s")]
    assert [BODY in project.json("context", *each)["text"] for each in asked] == [False, True, True]


def test_a_note_made_mandatory_midway_comes_with_the_next_prompt(project):
    project.write("other.md", "Something else.\n")
    assert project.knowledge.context("thanks", "s").text == ""
    cued(project, "always: yes")
    assert [(note.id, note.reason) for note in project.knowledge.context("thanks", "s").notes] == [
        ("rule", "marked always")
    ]


@pytest.mark.parametrize(
    ("frontmatter", "fits", "other"),
    [
        ('paths: ["db/migrations/**"]', "db/migrations/2/up.py", "db/seeds/up.py"),
        ("paths: {api,web}/**/*.go", "web/x/y.go", "cli/y.go"),
        ("paths: *.sql, *.prisma", "deep/down/a.prisma", "a.sqlx"),
        ("paths: [.tsx]", "ui/Button.tsx", "ui/button.ts"),
        ("file_patterns:\n  - '*.tsx'", "ui/Button.tsx", "ui/button.ts"),
    ],
)
def test_a_file_brings_the_notes_whose_paths_it_fits(project, frontmatter, fits, other):
    cued(project, frontmatter)
    [note] = project.knowledge.context("ok", files=[fits]).notes
    assert note.reason.startswith(f"{fits} fits")
    assert project.knowledge.context("ok", files=[other]).text == ""


def test_a_file_cue_fires_once_through_any_tool(project):
    cued(project, "paths: ['*.sql']")
    path = str(project.write("../db/a.sql", "select 1;\n"))
    assert BODY in tool(project, "Read", "read", file_path=path)
    assert tool(project, "Read", "read", "PostToolUse", file_path=path) == ""
    assert BODY in tool(project, "Edit", "edit", "PostToolUse", file_path=path)
    assert BODY in tool(project, "Bash", "shell", command="cd db && sed -i s/1/2/ a.sql")
    assert tool(project, "Bash", "other", command="echo a.sql is fine") == ""
    assert [record.session for record in project.knowledge.ledger()] == ["read", "edit", "shell"]


def test_a_command_brings_its_note_and_a_mention_of_it_does_not(project):
    cued(project, 'commands: ["alembic *"]')
    assert tool(project, "Bash", command='git commit -m "alembic upgrade head"') == ""
    assert BODY in tool(project, "Bash", command="cd api && uv run alembic upgrade head")


@pytest.mark.parametrize(
    ("keyword", "prompt", "fires"),
    [
        ("hotfix", "Ship the HOTFIX.", True),
        ("deploy", "we are deploying now", True),
        ("on call", "who is on\ncall", True),
        ("C++", "port it to c++", True),
        ("发布", "明天发布吧", True),
        ("api", "a rapid fix", False),
        ("on call", "call on me", False),
        ("hotfix", f"{'lorem ' * 900} hotfix {'ipsum ' * 900}", True),
    ],
    ids=range(8),
)
def test_a_keyword_is_a_whole_word_or_phrase_in_any_form(project, keyword, prompt, fires):
    cued(project, f'keywords: ["{keyword}"]')
    assert any("keyword" in note.reason for note in project.knowledge.context(prompt).notes) == fires


def test_a_note_for_named_agents_reaches_only_them(project):
    cued(project, "always: true\nagents: [Review]")
    assert project.knowledge.context("when do quokkas nap").text == ""
    assert "only for the agents review" in project.knowledge.why("rule", "when do quokkas nap").delivery
    assert ids(project.knowledge.context("ok", agent="review")) == ["rule"]
    assert BODY in project.told("SubagentStart", agent_id="a1", agent_type="review", env=IN_PROCESS)
    assert BODY not in project.told("SubagentStart", agent_id="a2", agent_type="Explore", env=IN_PROCESS)


@pytest.mark.parametrize("count", [3, 12, 400])
def test_cued_notes_that_do_not_fit_are_named_or_counted(project, count, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    for number in range(count):
        cued(project, "always: true", f"mandatory-rule-{number}.md", f"Rule {number}. " + "word " * 500)
    context = project.knowledge.context("ok", "s")
    counted = int((re.search(r"and (\d+) more", context.text) or [0, 0])[1])
    assert context.notes
    assert context.tokens <= 1200
    assert len(context.notes) + len(context.pointers) + counted == count
    assert all(pointer.id in context.text for pointer in context.pointers)
    assert not set(ids(context)) & set(ids(project.knowledge.context("ok", "s")))


def test_a_mandatory_note_outlasts_the_session_budget(project, monkeypatch):
    monkeypatch.setenv("CUECARD_SESSION_TOKENS", "1")
    cued(project, "always: true", "a.md")
    cued(project, "keywords: [hotfix]", "b.md", "Tag it first.\n")
    context = project.knowledge.context("a hotfix", "s")
    assert (ids(context), [pointer.id for pointer in context.pointers]) == (["a"], ["b"])


def test_a_correction_takes_over_the_cues_of_what_it_supersedes(project):
    cued(project, "paths: ['*.sql']", "old.md")
    cued(project, "supersedes: [old]", "new.md", "Quokkas no longer nap.\n")
    assert ids(project.knowledge.context("ok", files=["a.sql"])) == ["new"]


def test_other_tools_rules_are_read_in_place_with_their_own_meaning(project):
    cued(project, "paths:\n  - '*.md'", "../.claude/rules/top.md", "Top.\n")
    project.write("../.claude/rules/sub/plain.md", "Plain.\n")
    cued(project, "description:\nglobs: *.py,pyproject.toml\nalwaysApply: false", "../.cursor/rules/py.mdc", "Py.\n")
    cued(project, "applyTo: '*.go,**/go.mod'", "../.github/instructions/go.instructions.md", "Go.\n")

    def brought(file):
        return ids(project.knowledge.context("ok", files=[file]))[1:]

    assert ids(project.knowledge.context("ok")) == [".claude/rules/sub/plain"]
    assert brought("README.md") == brought("docs/a.md") == [".claude/rules/top"]
    assert brought("src/a.py") == [".cursor/rules/py"]
    assert brought("cmd/go.mod") == brought("cmd/app/main.go") == [".github/instructions/go.instructions"]
    assert project.knowledge.problems() == []
    assert project.knowledge.save("A note", "New text.").path.parent == project.vault


def test_a_host_is_never_given_the_rules_that_it_loads_itself(project):
    project.write("../.claude/rules/plain.md", BODY)
    cued(project, "alwaysApply: true", "../.cursor/rules/all.mdc", "From Cursor.\n")
    told = project.told("SessionStart", source="startup") + project.told(
        "UserPromptSubmit", prompt="when do quokkas nap"
    )
    assert "From Cursor." in told
    assert BODY not in told


def test_a_cue_that_cannot_work_is_reported_with_its_line(project):
    cued(project, "title: T\nalways: sometimes\nguards:\n  - comand: rm *")
    assert [(problem.line, "always" in problem.message) for problem in project.knowledge.problems()] == [
        (3, True),
        (4, False),
    ]


def test_rules_behind_a_linked_folder_are_still_known_as_the_hosts_own(project):
    project.write("../shared-rules/plain.md", BODY)
    (project.root / ".claude").mkdir()
    (project.root / ".claude/rules").symlink_to("../shared-rules")
    assert BODY in project.knowledge.context("ok").text
    assert BODY not in project.told("SessionStart", source="startup", env=IN_PROCESS)
