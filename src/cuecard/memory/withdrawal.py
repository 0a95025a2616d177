"""Withdraw what is reverted or rejected, with its fix and the answer that reported it."""

import json
import re
from collections.abc import Sequence

from cuecard.actions.action import Action, Command
from cuecard.memory import changes, harm, tasks
from cuecard.memory.observation import ANSWER, COMMAND, EDIT, PROMPT, WITHDRAWN, Draft, Sighting
from cuecard.memory.store import Step, Store

_REFUSES = re.compile(r"(?i)\W*(?:no+|nope)\b(?:\s*[^\w\s]|\s*$| (?:no|not|don|do not|never|that|this|way)\b)")
_REJECTS = re.compile(
    r"""(?ix)^\W*(?:please\ )?(?:wrong\b|stop\W*(?:[!.,]|$)|undo\b|revert\b|roll\ ?back\W*$|I\ don['’]?t\ want\ that)
    | (?<!n't\ )(?<!not\ )\b(?:undo|revert|roll\ back|discard|(?:don['’]?t|do\ not|never)\ do)
      \ (?:that|this|it|those|your|what|the\ (?:last|change|edit|fix))\b
    | \b(?:put|change|roll|take)\ (?:it|that|this)\ (?:back|out)\b | \bdid(?:n['’]?t|\ not)\ (?:fix\ it|help)
    | \b(?:that|this)(?:['’]s|\ is|\ was|\ fix\ is)
      \ (?:wrong|incorrect|the\ wrong|a\ hack|not\ (?:right|correct|acceptable|(?:a|the)\ (?:\w+\ )?fix|what\ I))"""
)
_OPENING = 200  # characters of a prompt in which it may reject something
_RECENT = 5000  # sightings, within which a change can be taken back
_MOST_EDITS = 200


def rejects(prompt: str, answer: str) -> bool:
    """A plain "no" rejects the work, unless the answer before it ended with a question."""
    opening = prompt.strip()[:_OPENING]
    return bool(_REJECTS.search(opening) or (_REFUSES.match(opening) and not answer.rstrip().endswith("?")))


def after_prompt(store: Store, prompt: str, now: Sighting) -> None:
    if not now.session or not rejects(prompt, ""):
        return
    last = store.steps("session = ? AND at < ?", now.session, now.at, order="at DESC", limit=1)
    answer = [step for step in last if step.draft.source == ANSWER]
    if rejects(prompt, answer[0].draft.text if answer else ""):
        turn = store.turn_before(answer[0].sighting if answer else now)
        store.withdraw([*answer, *(step for step in turn if step.draft.source in (EDIT, COMMAND))])


def after_edit(store: Store, edit: Draft, now: Sighting) -> None:
    earlier = _edits_of(store, edit.files, now)
    undone = [step for step in earlier if changes.undoes(edit, step.draft)]
    # A file that is written whole does not say what it replaced, but the disk does.
    rewritten = "\n- " not in edit.text and not undone
    _withdraw(store, _gone_from_disk(earlier) if rewritten else undone, now)


def after_command(store: Store, action: Action, files: Sequence[str], now: Sighting) -> None:
    commands = tasks.innermost(action)
    if any(map(harm.discards_edits, commands)):
        edits = _edits_of(store, files, now) or (_recent(store, EDIT, now) if set(files) <= {"."} else [])
        unseen = [step for step in edits if not step.draft.checkout and step.sighting.session == now.session]
        _withdraw(store, [*_gone_from_disk(edits), *unseen], now)
    elif files and not any(command.program == "mv" or "stash" in command.words for command in commands):
        _withdraw(store, _gone_from_disk(_edits_of(store, files, now)), now)
    if removed := {name for command in commands for name in _uninstalled(command)}:
        installs = (
            step for step in _recent(store, COMMAND, now) if re.search(r" (?:install|add|i) ", step.draft.command)
        )
        _withdraw(store, [step for step in installs if removed & {*re.split(r"[ =<>@'\"]", step.draft.command)}], now)


def reply_to(store: Store, step: Step) -> list[Step]:
    """The answer that ended its turn, then the prompt after that, as far as there are any."""
    said = f"session = ? AND session != '' AND at > ? AND source IN ('{PROMPT}', '{ANSWER}')"
    return store.steps(said, step.sighting.session, step.sighting.at, limit=2)


def _withdraw(store: Store, steps: Sequence[Step], now: Sighting) -> None:
    replies = (reply for step in steps for reply in reply_to(store, step)[:1])
    answers = [each for each in replies if each.draft.source == ANSWER and each.sighting.at < now.at]
    store.withdraw([*steps, *answers])


def _gone_from_disk(edits: Sequence[Step]) -> list[Step]:
    return [step for step in edits[:50] if changes.undone_files([step])]


def _uninstalled(command: Command) -> list[str]:
    texts = [text for text in tasks.arguments(command).texts if text != "pip"]
    return texts[1:] if tasks.task_of(command) and texts[:1] in (["uninstall"], ["remove"]) else []


def _edits_of(store: Store, files: Sequence[str], now: Sighting) -> list[Step]:
    """The latest first. A name may be a folder's."""
    names = """EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(files, '"' || value || '"')
        OR instr(files, '"' || value || '/'))"""
    return _recent(store, EDIT, now, names, json.dumps(files))


def _recent(store: Store, source: str, now: Sighting, where: str = "1", *values: object) -> list[Step]:
    recent = f"""step > (SELECT max(step) FROM sightings) - {_RECENT} AND +at < ?1 AND branch = ?2
        AND source = '{source}' AND verdict IS NOT '{WITHDRAWN}' AND {where}"""
    return store.steps(recent, now.at, now.branch, *values, order="step DESC", limit=_MOST_EDITS)
