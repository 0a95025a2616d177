"""Tell a test that fails by chance from one that an edit mended. Only its other runs can show the difference."""

from collections.abc import Iterable

from cuecard.memory import fixes, runs, tasks
from cuecard.memory.observation import COMMAND, EDIT, FAILURE, FIX, Draft, Sighting
from cuecard.memory.store import Step, Store

_MOST_RUNS = 20
_MOST_FIXES = 20


def after_success(store: Store, failed: Iterable[Step], success: Draft, now: Sighting) -> set[str]:
    """Remove the fixes, made only of edits, of those failures that are flaky. Returns the ids of those failures."""
    flaky = {step.draft.id: step.draft for step in failed if _is_flaky(store, step, success, now)}
    store.remove([fix.draft.id for failure in flaky.values() for fix in _edits_for(store, failure)])
    return set(flaky)


def _is_flaky(store: Store, failure: Step, success: Draft, now: Sighting) -> bool:
    """Whether the same test run has both failed and passed with nothing in between, now or before."""
    if not _is_check(failure.sighting):
        return False
    for step in store.steps("id = ?", failure.draft.id, order="at DESC", limit=_MOST_RUNS):
        session, at = step.sighting.session, step.sighting.at
        before = store.steps("session = ? AND at < ?", session, at, order="at DESC", limit=1)
        after = [each.draft for each in store.steps("session = ? AND at > ?", session, at, limit=1)]
        beside = [*(each.draft for each in before), *(after or [success] * (session == now.session))]
        if session and any(each.source == COMMAND and each.command == step.draft.command for each in beside):
            return True
    return False


def _edits_for(store: Store, failure: Draft) -> list[Step]:
    found = []
    for own_id in fixes.for_error(store, failure.causes)[:_MOST_FIXES]:
        for fix in store.steps(f"id = ? AND source = '{FIX}'", own_id, order="at DESC", limit=1):
            earlier = "id = ? AND at <= ?"
            parts = [store.steps(earlier, each, fix.sighting.at, order="at DESC", limit=1) for each in fix.draft.parts]
            if all(parts) and [step.draft.source for (step,) in parts] == [FAILURE, *[EDIT] * (len(parts) - 1)]:
                found += [fix] if parts[0][0].draft.id == failure.id else []
    return found


def _is_check(failed: Sighting) -> bool:
    return any(tasks.task_of(run.command) is tasks.Task.CHECK for run in runs.read(failed.key))
