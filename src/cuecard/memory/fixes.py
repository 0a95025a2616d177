"""Make and find fixes: what was done between a command's failure and its next success, whole in one observation."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from cuecard.memory import changes, excerpts, failures, relevance, runs, tasks
from cuecard.memory.observation import COMMAND, EDIT, FAILURE, FIT, FIX, Draft, Sighting
from cuecard.memory.runs import Run
from cuecard.memory.store import Step, Store
from cuecard.system import git
from cuecard.system.patterns import regex

_PASSED_AFTER = "It passed after:"
_SELECTING_VARIABLE = regex(r"\w*(?:ADDOPTS|FILTER|GREP|PATTERN|TESTS?|SPECS?|ONLY|SHARD)=")
_OTHER_SESSION_SECONDS = 86_400  # within which another session's success still answers a failure
_REMOVES = regex(r"rm [^;&|*$`]+")
_GIT_SECONDS = 0.5
_MOST_OPEN = 100
_MOST_FAILURES = 5
_MOST_STEPS = 8


def key(failed: Sequence[Run]) -> str:
    """What must pass to settle a line's failure: its last command, and any build or check before that."""
    checks = (run for run in failed[:-1] if tasks.task_of(run.command) in (tasks.Task.BUILD, tasks.Task.CHECK))
    return runs.written([*checks, *failed[-1:]][-5:])


def settled_by(store: Store, success: Draft, passed: Sequence[Run], now: Sighting) -> list[Step]:
    """Settle the failures that this success covers, and return them, the latest first."""
    where = f"""step IN (SELECT step FROM sightings INDEXED BY unsettled WHERE key != '') AND source = '{FAILURE}'
        AND at < ?1 AND (session = ?2 OR (branch = ?3 AND at > ?1 - {_OTHER_SESSION_SECONDS}))"""
    unsettled = store.steps(where, now.at, now.session, now.branch, order="at DESC", limit=_MOST_OPEN) if passed else []
    if failed := [step for step in unsettled if _is_covered(step, success, passed)]:
        store.settle(failed)
    return failed


def made_by(
    store: Store, root: Path, success: Draft, failed: Sequence[Step], flaky: Collection[str], now: Sighting, room: int
) -> Iterator[Draft]:
    """Give the fix of each settled failure that has a true and safe one. Edits prove nothing of the `flaky` ones."""
    first_of_each = {step.draft.causes: step for step in failed if step.draft.causes}
    for failure in list(first_of_each.values())[:_MOST_FAILURES]:
        between = f"session IN (?, ?) AND at > ? AND at < ? AND source IN ('{COMMAND}', '{EDIT}')"
        steps = changes.lasting(
            store.steps(between, failure.sighting.session, now.session, failure.sighting.at, now.at)
        )
        steps = _without_scratch(store, root, failure.draft, steps)
        drafts = [success, *(step.draft for step in steps)]
        # A harmful step cannot just be left out, since it may be what made the command pass.
        if any(draft.verdict != FIT for draft in (failure.draft, *drafts)):
            continue
        switched_unseen = failure.sighting.branch != now.branch and not any(now.branch in d.command for d in drafts)
        if switched_unseen or relevance.changes_the_question(failure.draft, drafts):
            continue
        last_seen = max(step.sighting.at for step in failed if step.draft.causes == failure.draft.causes)
        telling = relevance.on(failure.draft, [step.draft for step in steps])
        telling = relevance.without_bystanders(failure.draft, telling, root)
        done = _likeliest([step for step in steps if step.draft in telling], last_seen)
        if relevance.of_rerun(failure.draft, success):
            done.append(success)
        is_chance = failure.draft.id in flaky and all(draft.source == EDIT for draft in done)
        if done and not is_chance:  # with no steps, too, it only passed by chance
            yield _fix(failure.draft, done, room)


def for_error(store: Store, causes: Sequence[str]) -> list[str]:
    """The ids of the fixes for this error, the newest first. Later lines may be mere advice, so a first must agree."""
    select = f"""SELECT number, id, causes FROM observations INDEXED BY fixes
        WHERE source = '{FIX}' AND instr(causes, ?) ORDER BY number DESC"""
    found = (
        (at, -number, fix)
        for at, cause in enumerate(causes)
        for form in (cause, failures.digest(cause))
        for number, fix, own in store.rows(select, json.dumps(form, ensure_ascii=False))
        if at == 0 or form == json.loads(own)[0]
    )
    return list(dict.fromkeys(fix for *_, fix in sorted(found)))


def quoted(fix: Draft) -> tuple[Draft, list[Draft]]:
    """Read a fix's failure and steps back from its text, as far as that gives them."""
    failure, _, rest = fix.text.partition(f"\n{_PASSED_AFTER}\n")
    steps = []
    for text in filter(None, re.split(r"\n(?=Ran: |Changed: )", rest)):
        step = Draft(COMMAND if text.startswith("Ran: ") else EDIT, text, verdict=fix.verdict)
        steps.append(replace(step, files=tuple(step.command.split(", "))) if step.source == EDIT else step)
    return Draft(FAILURE, failure, verdict=fix.verdict), steps


def without_output(fix: Draft, steps: Sequence[Draft]) -> str:
    return "\n".join((f"Failed: {fix.command}", _PASSED_AFTER, *(step.text for step in steps)))


def _is_covered(failure: Step, success: Draft, passed: Sequence[Run]) -> bool:
    if any(map(_SELECTING_VARIABLE.match, relevance.new_variables(failure.draft, success))):
        return False
    failed = runs.read(failure.sighting.key)
    return bool(failed) and all(any(run.covers(each, failure.draft.text) for run in passed) for each in failed)


def _without_scratch(store: Store, root: Path, failure: Draft, steps: list[Step]) -> list[Step]:
    """Drop the steps that wrote, ran and removed a file which the agent made for its own use."""

    def is_scratch(name: str, removal: Sighting) -> bool:
        if re.search(rf"\b{re.escape(PurePath(name).stem)}\b", failure.text):
            return False
        if PurePath(name).is_absolute():
            return name.startswith("/tmp/") and PurePath(name).suffix != ""
        wrote = "session = ? AND at < ? AND instr(files, ?)"
        first = store.steps(wrote, removal.session, removal.at, json.dumps(name, ensure_ascii=False), limit=1)
        is_new = any("\n- " not in step.draft.text and ">>" not in step.draft.command for step in first)
        return is_new and not git.output(root, "--literal-pathspecs", "ls-files", "--", name, seconds=_GIT_SECONDS)

    removals = (step for step in steps if step.draft.source == COMMAND and _REMOVES.fullmatch(step.draft.command))
    own = (step.draft for step in removals if all(is_scratch(name, step.sighting) for name in step.draft.files))
    scratch = {name for draft in own for name in draft.files}

    def is_about_scratch(draft: Draft) -> bool:
        if draft.files:
            return set(draft.files) <= scratch
        return draft.verdict == FIT and any(PurePath(name).name in draft.command for name in scratch)

    return [step for step in steps if not is_about_scratch(step.draft)]


def _likeliest(steps: list[Step], last_seen: float) -> list[Draft]:
    """Pick the few steps nearest to when the error was last seen, and keep their order."""
    after = [step for step in steps if step.sighting.at > last_seen]
    kept = {step.draft.id for step in (*after, *reversed(steps))[: _MOST_STEPS - 2]} | {s.draft.id for s in steps[-2:]}
    return list({step.draft.id: step.draft for step in steps if step.draft.id in kept}.values())


def _fix(failure: Draft, done: list[Draft], room: int) -> Draft:
    lines = [excerpts.failure_in_brief(failure.text), _PASSED_AFTER]
    texts = [draft.text if draft.source == EDIT else draft.text.partition("\n")[0] for draft in done]
    room -= sum(map(len, lines))
    shown = {}
    for left, text in zip(range(len(texts), 0, -1), sorted(texts, key=len), strict=True):
        shown[text] = excerpts.cut(text, max(room // left, 80))  # short steps leave their room to long ones
        room -= len(shown[text]) + 1
    files = tuple(dict.fromkeys(name for draft in done for name in draft.files))
    parts = (failure.id, *(draft.id for draft in done))
    text = "\n".join((*lines, *(shown[text] for text in texts)))
    return Draft(FIX, text, files, " ".join((*failure.causes, *parts[1:])), failure.causes, parts)
