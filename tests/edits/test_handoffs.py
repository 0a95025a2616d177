import pytest

from cuecard.errors import CuecardError


def opening(project, session):
    return project.told("SessionStart", session=session, source="startup")


def test_a_handoff_comes_back_as_it_was_given_and_stays_private(project, k):
    summary = "Moved auth.\n\n## Pending\n```\nnot a section"
    k.save_handoff("Earlier.")
    k.save_handoff(summary, '["Keep JWT, for now"]', "- Test it, twice\n- Ship", "a.py, b c.py")
    latest, earlier = k.handoffs(5)
    assert (latest.summary, latest.decisions) == (summary, ("Keep JWT, for now",))
    assert (latest.pending, latest.files_modified) == (("Test it, twice", "Ship"), ("a.py", "b c.py"))
    assert (latest.scope, latest.branch, earlier.summary) == ("local", "main", "Earlier.")
    assert project.git("status", "--porcelain") == ""


def test_a_handoff_needs_a_summary(k):
    with pytest.raises(CuecardError, match="summary"):
        k.save_handoff(" ", pending=["x"])


def test_a_session_starts_with_what_is_pending_on_its_own_branch(project, k):
    project.commit()
    k.save_handoff("On main.", pending=["Finish the parser"])
    project.git("checkout", "-q", "-b", "feature/1.10")
    assert "Finish the parser" not in opening(project, "a")
    k.save_handoff("On the feature.", pending=["Polish the button"])
    assert "Polish the button" in opening(project, "b")
    project.git("checkout", "-q", "main")
    told = opening(project, "c")
    assert "Finish the parser" in told
    assert "Polish the button" not in told
    k.save_handoff("All done.")
    assert "Finish the parser" not in opening(project, "d")


def test_a_long_handoff_keeps_to_its_budget_and_says_what_is_left(project, k):
    project.write("../.cuecard/config.toml", "handoff_tokens = 100\n")
    change = k.save_handoff("Much. " * 200, pending=[f"Step {number} of the long plan" for number in range(60)])
    told = opening(project, "a")
    (given,) = k.ledger("a")[0].decisions
    assert (given.id, 50 < given.tokens <= 100) == (change.id, True)
    assert f"and {60 - told.count('- Step')} more" in told
    assert "- Step 0 " in told


def test_work_ticked_off_is_no_longer_pending(k):
    change = k.save_handoff("Begun.", pending=["First", "Second"])
    k.edit(change.id, old="- First", new="- [x] First")
    assert k.handoffs()[0].pending == ("Second",)


def test_a_handoff_names_the_pending_work_that_it_ends(project, k):
    project.commit()
    first = k.save_handoff("First.", pending=["Add tests", "Write docs"])
    (notice,) = k.save_handoff("Second.", pending=["add tests."]).notices
    assert first.id in notice and notice.endswith("Not carried over: Write docs")
    assert k.save_handoff("Third.", pending=["Add tests"]).notices == ()
    project.git("checkout", "-q", "-b", "other")
    assert k.save_handoff("Elsewhere.").notices == ()
