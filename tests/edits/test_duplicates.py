import pytest

from cuecard.errors import DuplicateError

PNPM = ("Package manager", "Use pnpm to install dependencies in this repository.")
PORT = ("Dev port", "The dev server listens on port 4100.")
TESTS = ("Run tests before pushing", "Always run the unit tests before you push to main.")
UTC = ("Timestamps", "Store all timestamps in UTC in the database.")
OWNER = ("Billing service", "The billing service is owned by the payments team and deploys from the main branch.")
CACHE = ("Cache in staging", "The cache is enabled in staging and is cleared on every deploy.")
SQUASH = ("Merging", "We squash commits when merging a pull request.")
TABS = ("Indentation", "Use spaces, not tabs, for indentation.")
ORDER = ("Release order", "Run the migrations before the deploy.")
RETRY = ("Retries", "The worker retries a failed job three times, waiting longer after each attempt.")

REWORDINGS = [
    (PNPM, PNPM),
    (PNPM, ("Installing dependencies", "In this repository, dependencies are installed with pnpm.")),
    (PNPM, ("Use pnpm", "We use pnpm for installing dependencies.")),
    (PORT, ("Dev server port", "Port 4100 is where the dev server listens.")),
    (PORT, ("Dev port", "the dev server listens on port 4100")),
    (TESTS, ("Tests before a push", "Before pushing to main, always run the unit tests.")),
    (TESTS, ("Unit tests", "Make sure that the unit tests are run before pushing to main.")),
    (UTC, ("UTC timestamps", "Timestamps in the database should all be stored in UTC.")),
    (UTC, ("Database times", "In the database, every timestamp is kept in UTC.")),
    (SQUASH, ("Squash merges", "When a pull request is merged, its commits get squashed.")),
    (
        RETRY,
        ("Job retries", "A failed job is retried three times by the worker, with a longer wait after each attempt."),
    ),
    (TABS, ("Spaces", "For indentation we use spaces, not tabs.")),
    (("Package manager", "Use pnpm, not npm."), ("Pnpm preference", "Use pnpm instead of npm.")),
    (("Indentation", "Use spaces rather than tabs."), ("Spaces", "Use spaces, not tabs.")),
]
SOMETHING_ELSE = [
    (PNPM, ("Package manager", "Use yarn to install dependencies in this repository.")),
    (PNPM, ("Package manager", "Dependencies in this repository are now installed with yarn.")),
    (PNPM, ("Package manager", "Do not use pnpm to install dependencies in this repository.")),
    (PNPM, ("Package manager", "Stop using pnpm to install dependencies in this repository.")),
    (PNPM, ("Updating", "Use pnpm to update dependencies in this repository.")),
    (PORT, ("Dev port", "The dev server listens on port 4200.")),
    (PORT, ("Test port", "The test server listens on port 4100.")),
    (TESTS, ("Run tests before pushing", "Always run the integration tests before you push to main.")),
    (TESTS, ("Run tests after pushing", "Always run the unit tests after you push to main.")),
    (TESTS, ("Run the linter before pushing", "Always run the linter before you push to main.")),
    (UTC, ("Timestamps", "Store all timestamps in local time in the database.")),
    (UTC, ("Timestamps in logs", "Store all timestamps in UTC in the logs.")),
    (OWNER, ("Search service", "The search service is owned by the payments team and deploys from the main branch.")),
    (OWNER, ("Billing service", "The billing service is owned by the growth team and deploys from the main branch.")),
    (OWNER, ("Invoice service", OWNER[1])),
    (CACHE, ("Cache in production", "The cache is enabled in production and is cleared on every deploy.")),
    (CACHE, ("Cache in staging", "The cache is disabled in staging and is cleared on every deploy.")),
    (CACHE, ("Cache in staging", "In staging, every deploy clears the cache, which is disabled.")),
    (SQUASH, ("Merging", "We rebase commits when merging a pull request.")),
    (TABS, ("Indentation", "Use tabs, not spaces, for indentation.")),
    (TABS, ("Indentation", "For indentation we use tabs, not spaces.")),
    (TABS, ("Indentation", "Use tabs instead of spaces for indentation.")),
    (ORDER, ("Release order", "Run the deploy before the migrations.")),
    (ORDER, ("Release order", "Run the migrations after the deploy.")),
    (RETRY, ("Retries", "The worker retries a failed job five times, waiting longer after each attempt.")),
    (("Flag", "The new checkout is on for all users."), ("Flag", "The new checkout is off for all users.")),
    (("Shard A", "Shard A holds the archived orders."), ("Shard B", "Shard B holds the archived orders.")),
    (("Step 1", "Check the queue and drain it."), ("Step 2", "Check the queue and drain it.")),
    (("Sync", "Sync the same branch."), ("Sync", "Sync the other branch.")),
    (("Calls", "The gateway calls the scheduler."), ("Calls", "The scheduler calls the gateway.")),
    (("C++ style", "Format it with clang-format."), ("C# style", "Format it with clang-format.")),
    (("Redis", "Runs in Docker on each laptop."), ("Postgres", "Runs in Docker on each laptop.")),
    (("Limit", "Keep the pool size < 10."), ("Limit", "Keep the pool size > 10.")),
    (("Pools", "Use 2 readers and 8 writers."), ("Pools", "Use 8 readers and 2 writers.")),
    (("缓存", "部署前先清空缓存目录"), ("日志", "部署前先清空日志目录")),
]


@pytest.mark.parametrize(("old", "new"), REWORDINGS, ids=lambda note: note[1][:40])
def test_a_rewording_is_refused_and_the_edit_to_make_is_named(project, old, new):
    first = project.knowledge.save(*old)
    with pytest.raises(DuplicateError, match=f"Edit {first.id} instead") as refusal:
        project.knowledge.save(*new)
    assert refusal.value.existing == first.id
    assert len(project.knowledge.notes()) == 1


@pytest.mark.parametrize(("old", "new"), SOMETHING_ELSE, ids=lambda note: note[1][:40])
def test_a_correction_or_a_sibling_is_saved(project, old, new):
    project.knowledge.save(*old)
    project.knowledge.save(*new)
    assert len(project.knowledge.notes()) == 2


def test_a_likely_correction_is_told_what_to_supersede(project):
    project.knowledge.save(*PORT)
    change = project.knowledge.save("Dev port", "The dev server listens on port 4200.")
    assert any("supersede dev-port" in notice for notice in change.notices)


def test_force_another_scope_or_a_deprecated_original_lets_a_copy_through(project):
    project.write("old.md", f"---\ntitle: {UTC[0]}\nstatus: deprecated\n---\n{UTC[1]}\n")
    project.knowledge.save(*UTC)
    project.knowledge.save(*UTC, force=True)
    project.knowledge.save(*UTC, scope="user")
    assert len(project.knowledge.notes()) == 4


def test_a_retry_is_noticed_without_the_model(project, monkeypatch):
    monkeypatch.setenv("CUECARD_MODEL", "none")
    project.knowledge.save(*PNPM)
    with pytest.raises(DuplicateError):
        project.knowledge.save(*PNPM)
