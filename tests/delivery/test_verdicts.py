"""The right note, and nothing else."""

from pathlib import Path

import pytest

from cuecard import Knowledge

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("vault", "prompt", "note"),
    [
        ("engineering", "write a test for the parser", "testing"),
        ("engineering", "commit this and open a PR", "git-workflow"),
        ("finance", "can I claim the hotel minibar", "travel-reimbursement"),
        ("finance", "how long do we keep receipts", "tax-records"),
        ("writing", "announce version 3", "release-announcements"),
    ],
)
def test_a_prompt_gets_its_note_and_no_other(vault, prompt, note):
    with Knowledge.open(vault=EXAMPLES / vault) as knowledge:
        context = knowledge.context(prompt)
        assert [delivered.id for delivered in context.notes] == [note]
        assert knowledge.note(note).body.strip() in context.text
    assert context.tokens == -(-len(context.text.encode()) // 4)
    assert "evidence" in context.notes[0].reason


def test_unrelated_prompts_and_small_talk_get_nothing_and_a_reason(engineering):
    for prompt in (
        "what is the capital of France",
        "how do I bake bread",
        "thanks!",
        "same error again",
        "",
        "👍",
        "好的，继续",
    ):
        context = engineering.knowledge.context(prompt)
        assert (context.text, context.tokens, context.notes, context.pointers) == ("", 0, (), ()), prompt
        assert context.reason


def test_an_empty_project_is_silent(project):
    assert project.knowledge.context("add a migration").reason == "There are no notes."


def test_a_request_is_found_on_either_side_of_a_long_paste(engineering):
    paste = "```\n" + "0x7f3a lorem ipsum dolor sit amet\n" * 600 + "```"
    request = "write a database migration that adds a nullable column"
    for prompt in (f"{request}\n{paste}", f"{paste}\n{request}"):
        assert engineering.knowledge.context(prompt).notes[0].id == "database-migrations"


def test_a_rare_identifier_brings_its_passage_whatever_the_model_thinks(handbook):
    path = handbook.vault / "handbook.md"
    handbook.write(
        path, path.read_bytes() + b"\n## Odds\n\nOPS-4417 is why the kettle in the kitchen stays unplugged.\n"
    )
    context = handbook.knowledge.context("my aunt, the opera singer from Vienna, once mentioned OPS-4417 over dinner")
    assert "kettle" in context.text


def test_a_tag_in_the_prompt_counts_and_is_named(project):
    project.write("a.md", "---\ntags: [kafka]\n---\n# Events\n\nEvery topic has twelve partitions.\n")
    project.write("b.md", "# Lunch\n\nThe canteen closes at two.\n")
    [note] = project.knowledge.context("set up a kafka consumer").notes
    assert note.id == "a"
    assert "tag: kafka" in note.reason


def test_a_script_that_the_model_cannot_read_is_judged_by_its_words(project):
    project.write("cache.md", "# 缓存\n\n部署前先清空缓存目录，否则旧页面会继续显示。\n")
    project.write("logs.md", "# 日志\n\n日志文件保存三十天，然后自动删除。\n")
    assert [note.id for note in project.knowledge.context("怎么清空缓存").notes] == ["cache"]
    assert project.knowledge.context("给我讲个笑话吧").text == ""


def test_the_previous_prompt_helps_a_follow_up_but_not_a_new_subject(engineering):
    knowledge = engineering.knowledge
    knowledge.context("write a database migration that adds a column", "s")
    assert "from the previous prompt" in knowledge.why("database-migrations", "and how do I undo it?", "s").delivery
    assert knowledge.context("is it sunny in Lisbon", "s").text == ""


def test_without_the_model_only_exact_matches_get_text(engineering, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    loose = engineering.knowledge.context("add a nullable column to the orders table")
    assert (loose.notes, [pointer.id for pointer in loose.pointers]) == ((), ["database-migrations"])
    assert "keyword only" in loose.pointers[0].reason
    assert [note.id for note in engineering.knowledge.context("follow our git workflow").notes] == ["git-workflow"]


def test_why_agrees_with_what_is_delivered(engineering):
    prompt = "add an endpoint to list parcels"
    context = engineering.knowledge.context(prompt)
    outcomes = {decision.id: decision.outcome for decision in (*context.notes, *context.pointers)}
    assert outcomes["api-design"] == "note"
    for note in engineering.knowledge.notes():
        told = engineering.knowledge.why(note.id, prompt)
        assert told.outcome == outcomes.get(note.id, "withheld")
        assert "evidence" in told.delivery


def test_muting_and_the_off_switch_stop_delivery_but_not_search(engineering, monkeypatch):
    knowledge, prompt = engineering.knowledge, "write a test for the parser"
    knowledge.mute("Testing")
    assert knowledge.context(prompt).text == ""
    assert knowledge.why("testing", prompt).delivery.startswith("muted")
    assert engineering.found(prompt)[0] == "testing"
    knowledge.mute("testing", muted=False)
    assert knowledge.context(prompt).text
    monkeypatch.setenv("CUECARD_OFF", "1")
    assert knowledge.context(prompt).text == ""


def test_question_words_do_not_hide_a_chinese_subject(project):
    project.write("deploy.md", "# 发布\n\n部署前先清空缓存目录，否则旧页面会继续显示。\n")
    project.write("logs.md", "# 日志\n\n日志文件保存三十天，然后自动删除。\n")
    [note] = project.knowledge.context("怎么部署呢？").notes
    assert (note.id, note.reason.endswith("words: 部署")) == ("deploy", True)


@pytest.mark.parametrize(
    "apparatus",
    [
        "[publish-to-github-pages]: publish-to-github-pages.md 'Publish to GitHub Pages'",
        '<img src="publish-github-pages.png">',
    ],
)
def test_link_definitions_and_bare_html_neither_win_nor_are_delivered(project, apparatus):
    filler = "".join(
        f"Recipe {number} is a way to keep a reading list tidy over the years.\n\n" for number in range(40)
    )
    project.write("recipes.md", f"# Recipes\n\n{filler}{apparatus}\n")
    project.write("site.md", "# Your site\n\nGitHub Pages can publish the notes once you enable it in the settings.\n")
    assert project.found("publish to github pages")[0] == "site"
    assert [note.id for note in project.knowledge.context("publish to github pages").notes] == ["site"]


def test_a_deprecated_note_comes_after_a_current_one(project):
    project.write(
        "a.md", "---\nstatus: deprecated\n---\n# Gross margin\n\nGross margin is revenue less the cost of goods.\n"
    )
    project.write("b.md", "# Margin\n\nGross margin is revenue less the cost of goods, shipping and fees.\n")
    assert project.knowledge.context("how is gross margin computed").notes[0].id == "b"
