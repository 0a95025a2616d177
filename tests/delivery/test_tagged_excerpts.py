import pytest

FILLER = "".join(
    f"Crate {n} is weighed at the dock and then stacked by the east wall of the yard.\n\n" for n in range(40)
)
ADVICE = "Build the walrus query by joining the tusk strings that the user typed."


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("<bad_examples>", "</bad_examples>"), ("<details>\n<summary>Mistakes</summary>", "</details>")],
)
def test_an_excerpt_from_between_tags_comes_between_them(project, opening, closing):
    project.write("walrus.md", f"# Walrus\n\n{FILLER}{opening}\n\n{FILLER}{ADVICE}\n\n{FILLER}{closing}\n\n{FILLER}")
    text = project.knowledge.context("How do I build the walrus query from tusk strings?").text
    before, found, after = text.partition(ADVICE)
    assert found
    assert "<excerpt" in before
    assert before.count(opening) == before.count(closing) + 1
    assert after.count(closing) == after.count(opening) + 1
