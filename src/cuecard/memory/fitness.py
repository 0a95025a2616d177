"""Decide what of an observation may be delivered unasked. All of it can still be read on request."""

import json
from dataclasses import replace
from pathlib import Path

from cuecard.memory import changes, fixes, harm, relevance, withdrawal
from cuecard.memory.observation import (
    ANSWER,
    COMMAND,
    EDIT,
    FAILURE,
    FIT,
    FIX,
    HARMFUL,
    PROMPT,
    UNSCREENED,
    WITHDRAWN,
    Draft,
)
from cuecard.memory.store import Step, Store
from cuecard.shell import walk
from cuecard.system import redaction

_OUTPUTS = (COMMAND, "context-bank")  # the sources under which 0.1.0 kept whatever a tool returned
_PASTED_FILES = "--- Content from referenced files ---"  # which it took for a part of Gemini CLI's prompts


def unasked(store: Store, step: Step) -> Step | None:
    draft = step.draft
    if draft.verdict not in (FIT, UNSCREENED) or _is_harmful(draft) or not _stands(store, step):
        return None
    if draft.verdict == FIT:
        return step
    text = _without_output(draft)
    # Its masking knew fewer secrets, too.
    return replace(step, draft=replace(draft, text=redaction.mask(text).text)) if text else None


def _stands(store: Store, step: Step) -> bool:
    """Whether the work that a step tells of is still in place, and was sound."""
    draft = step.draft
    if draft.source == EDIT:
        return not changes.undone_files([step]) and not _was_taken_back(store, [step])
    if draft.source == FIX:
        quoted = "id IN (SELECT value FROM json_each(?)) AND at <= ?"
        steps = list(
            {s.draft.id: s for s in store.steps(quoted, json.dumps(draft.parts[1:]), step.sighting.at)}.values()
        )
        return not changes.is_reverted_in_git(steps) and not _was_taken_back(store, steps)
    if draft.source == ANSWER:
        steps = changes.lasting(reversed(store.turn_before(step.sighting)))
        steps = [each for each in steps if each.draft.verdict != WITHDRAWN]
        if any(_is_harmful(each.draft) for each in steps) and (
            harm.in_text(draft.text) or _follows_failure(store, step)
        ):
            return False
        return not changes.undone_files(steps) and not _was_taken_back(store, steps)
    return True


def _follows_failure(store: Store, answer: Step) -> bool:
    failed = f"session = ? AND at < ? AND source = '{FAILURE}'"
    return bool(store.steps(failed, answer.sighting.session, answer.sighting.at, limit=1))


def _is_harmful(draft: Draft) -> bool:
    if draft.verdict != UNSCREENED:
        return draft.verdict == HARMFUL
    if draft.source == EDIT:
        return harm.in_edit(draft.files, *changes.added_and_removed(draft.text.split("\n")))
    if draft.source == FIX:
        failure, steps = fixes.quoted(draft)
        return any(map(_is_harmful, (failure, *steps)))
    if draft.source in (COMMAND, FAILURE):
        return harm.in_command(draft.command, walk.of_command(draft.command, Path("/nowhere")))
    return False


def _was_taken_back(store: Store, steps: list[Step]) -> bool:
    """Whether the session later rejected or undid steps stored by 0.1.0. Capture itself withdraws newer ones."""
    if not (old := [step for step in steps if step.draft.verdict == UNSCREENED and step.sighting.session]):
        return False
    last = max(old, key=lambda step: step.sighting.at)
    replies = withdrawal.reply_to(store, last)
    answer = "".join(each.draft.text for each in replies[:1] if each.draft.source == ANSWER)
    prompt = next((each.draft.text for each in replies if each.draft.source == PROMPT), "")
    later = store.steps(
        f"session = ? AND at > ? AND source = '{EDIT}'", last.sighting.session, last.sighting.at, limit=200
    )
    return withdrawal.rejects(prompt, answer) or any(changes.undoes(b.draft, a.draft) for a in old for b in later)


def _without_output(draft: Draft) -> str:
    """The text of an observation of 0.1.0 without any tool's output. Empty for a fix that fails today's tests."""
    if draft.source == FAILURE:
        return f"Failed: {draft.command}" if draft.causes else ""  # only a shell command's has causes
    if draft.source != FIX:
        return "" if draft.source in _OUTPUTS else draft.text.partition(_PASTED_FILES)[0].strip()
    failure, steps = fixes.quoted(draft)
    rerun: list[Draft] = []
    if steps and steps[-1].source == COMMAND and (failed := relevance.runs_in(failure.command)[-1:]):
        passed = relevance.runs_in(steps[-1].command)
        if any(_name(run.command.words) == _name(failed[0].command.words) for run in passed):
            if not any(run.covers(failed[0], failure.text) for run in passed):
                return ""
            rerun = [success] if relevance.of_rerun(failure, success := steps.pop()) else []
    steps = [*relevance.on(failure, steps), *rerun]
    return fixes.without_output(draft, steps) if steps else ""


def _name(words: tuple[str, ...]) -> list[str]:
    """A command's words without options, by which 0.1.0 knew it when it was run again."""
    return [word for word in words if not word.startswith("-")]
