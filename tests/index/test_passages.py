import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuecard.index.entry import analyse
from cuecard.index.passages import LABEL, MAX_CHARACTERS

# Each @ becomes a word of its own.
BLOCKS = [
    *("# @", "## @", "### @ `@`", "@\n---", "@ " * 60 + "\n===", "@", "@:", "**@**", "é @. " * 150, "缓存 @ " * 20),
    *("- @", "1. @", "  - @", "- " + "@ " * 90, "  @", "    @", "\t@", "-", "> @", "> - @", "---", "<div>@</div>"),
    *("```@\n@\n```", "  ```\n  @\n  ```", "```", "| @ | @ |\n|-|-|", "| @ | @ |", "[@]: /@", "  [@]: /@", "[^@]: @"),
]


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(BLOCKS), st.sampled_from(["\n", "\n\n"])), max_size=12))
def test_passages_are_bounded_in_order_and_lose_no_word(blocks):
    numbers = iter(range(10**6))
    text = re.sub("@", lambda _: f"w{next(numbers)}x", "Start\n\n" + "".join(map("".join, blocks)))
    analysis = analyse(text.encode(), "n.md")
    body, kept, previous = analysis.content.body, [], 0
    for passage in analysis.passages:
        if passage != LABEL:
            assert previous <= passage.start <= passage.end <= passage.start + MAX_CHARACTERS
            previous = passage.end
            kept += [body[start:end] for start, end in (*passage.leads, (passage.start, passage.end))]
            kept += passage.headings
    assert set(re.findall(r"w\d+x", text)) == set(re.findall(r"w\d+x", " ".join(kept)))


@pytest.mark.parametrize(
    "text",
    [
        "See [the bug].\n\n[the bug]: https://tracker.example/walrus\n",
        "A paragraph with a rule right under it. " * 8 + "Walrus.\n---\n\nMore.\n",
        "- " + "A long step. " * 30 + "\n  ```\n  one\n  ```\n  walrus\n  ```\n  two\n  ```\n",
    ],
    ids=["link definition", "long heading", "between fences"],
)
def test_text_outside_ordinary_paragraphs_is_found(project, keyword_only, text):
    project.write("n.md", text)
    assert project.found("walrus") == ["n"]


def test_a_hit_shows_the_matching_passage_under_its_headings(project):
    filler = "Nothing of interest is said in this rather ordinary paragraph.\n\n" * 30
    project.write("n.md", f"# Guide\n\n{filler}## Zürich\n\n```\n# comment\n```\n\n### Zoo\n\nThe walrus eats at noon.")
    (hit,) = project.knowledge.search("walrus")
    assert (hit.section, hit.snippet) == ("Zürich > Zoo", "The walrus eats at noon.")
