import pytest


@pytest.mark.parametrize(
    ("text", "kind", "severity"),
    [
        ("---\ntitle: a: b: c\n---\nText.", "yaml", "warning"),
        ("---\nstale_after: soon\n---\nText.", "expiry", "error"),
        ("---\nalways: perhaps\n---\nText.", "cue", "error"),
        ("Text.\n\n<!-- never closed", "unread", "warning"),
        ("<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> other\n", "conflict", "error"),
        pytest.param("word " * 2_000_000, "skipped", "warning", id="too large"),
    ],
)
def test_a_problem_says_what_kind_it_is(project, text, kind, severity):
    project.write("n.md", text)
    assert [(each.kind, each.severity) for each in project.knowledge.problems()] == [(kind, severity)]
