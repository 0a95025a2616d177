"""Withdraw what is reverted or rejected, with its fix and the answer that reported it."""

import json
import re
from collections.abc import Sequence

from cuecard.index import terms
from cuecard.index.query import STOP_WORDS
from cuecard.memory import changes, harm, tasks
from cuecard.memory.observation import ANSWER, COMMAND, EDIT, FAILURE, FIX, PROMPT, WITHDRAWN, Draft, Sighting
from cuecard.memory.store import Step, Store
from cuecard.shell.action import Action, Command
from cuecard.system.patterns import regex

_REFUSES = regex(r"(?i)\W*(?:no+|nope)\b(?:\s*[^\w\s]|\s*$| (?:no|not|don|do not|never|that|this|way)\b)")
_REJECTS = regex(
    r"""(?ix)^\W*(?:please\ )?(?:wrong\b|stop\W*(?:[!.,]|$)|undo\b|revert\b|roll\ ?back\W*$|I\ don['’]?t\ want\ that)
    | (?<!n't\ )(?<!not\ )\b(?:undo|revert|roll\ back|discard|(?:don['’]?t|do\ not|never)\ do)
      \ (?:that|this|it|those|your|what|the\ (?:last|change|edit|fix))\b
    | \b(?:put|change|roll|take)\ (?:it|that|this)\ (?:back|out)\b | \bdid(?:n['’]?t|\ not)\ (?:fix\ it|help)
    | \b(?:that|this)(?:['’]s|\ is|\ was|\ fix\ is)
      \ (?:wrong|incorrect|the\ wrong|a\ hack|not\ (?:right|correct|acceptable|(?:a|the)\ (?:\w+\ )?fix|what\ I))
    | \b(?:that|this|it)(?:\ (?:is|was)n['’]?t|(?:['’]s|\ is|\ was)\ not)
      \ (?:right|correct|what\ I|the\ (?:right|way))\b
    | ^\W*try\ (?:something\ else|(?:another|a\ different)\ (?:way|approach))"""
)
_APPROVES = regex(
    r"(?i)\b(?:fix|change|that|this|it)(?: is| was| looks|['’]s) (?:good|fine|right|correct|great)\b"
    r"|\bI like it\b|\bkeep (?:it|that|the (?:fix|change))\b|\blgtm\b"
)
_OBJECTS = regex(r"(?i)\b(?:never|(?:do|should|must)(?:n['’]?t| not)|stop|instead|rather|no need)\b(?! forget)")
# These find fault with a fix, whatever it was.
_FAULTS = regex(
    r"""(?ix)\b(?:you|that|this|it|never|not|don['’]?t|stop|no)\b(?:\W+\w+){0,3}?\W+
      (?:hard.?cod|hack|cheat|work.?around|band.?aid|paper\w*\ over
        |(?:hid|mask)\w*\ the\ (?:\w+\ )?(?:bug|problem|error))
    | (?:n['’]?t|\bnot)\ (?:really\ )?(?:an?|the)\ (?:\w+\ )?(?:fix|solution)\b
    | \bthe\ (?:test|assertion|expectation)s?\ (?:is|was|are|were)\ (?:wrong|incorrect|outdated|out\ of\ date|stale)
    | \b(?:was|were)\ (?:right|correct|fine)\ (?:before|already|as\ (?:it|they))\b
    | \byou(?:['’]ve|\ have)?\ (?:broke|(?:changed|edited|fixed)\ the\ wrong)"""
)
_OPENING = 200  # characters of a prompt in which it may reject something
_RECENT = 5000  # sightings, within which a change can be taken back
_MOST_EDITS = 200


def rejects(prompt: str, answer: str) -> bool:
    """Whether a prompt rejects the work. A plain "no" does, unless it replies to a question or comes with approval."""
    opening = prompt.strip()[:_OPENING]
    refuses = _REFUSES.match(opening) and not answer.rstrip().endswith("?") and not _APPROVES.search(opening)
    return bool(refuses or _REJECTS.search(opening))


def objects_to(prompt: str, work: Sequence[Step]) -> bool:
    """Whether a prompt finds fault with a fix, or forbids something in words that the work also has."""
    opening, done = prompt.strip()[:_OPENING], _stems(" ".join(step.draft.text for step in work))
    forbids = any(_OBJECTS.search(clause) and done & _stems(clause) for clause in re.split(r"[.,;!?]\s", opening))
    return bool(_FAULTS.search(opening) or (forbids and not _APPROVES.search(opening)))


def _stems(text: str) -> set[str]:
    return set(terms.stems([word for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in STOP_WORDS]))


def after_prompt(store: Store, prompt: str, now: Sighting) -> None:
    opening = prompt.strip()[:_OPENING]
    if not now.session or not (rejects(prompt, "") or _OBJECTS.search(opening) or _FAULTS.search(opening)):
        return
    last = store.steps("session = ? AND at < ?", now.session, now.at, order="at DESC", limit=1)
    answer = [step for step in last if step.draft.source == ANSWER]
    turn = store.turn_before(answer[0].sighting if answer else now)
    work = [*answer, *(step for step in turn if step.draft.source in (EDIT, COMMAND))]
    mended = any(step.draft.source in (FAILURE, FIX) for step in turn)
    if rejects(prompt, answer[0].draft.text if answer else "") or (mended and objects_to(prompt, work)):
        store.withdraw(work)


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
    """The next two prompts or answers in a step's session: usually its turn's answer, then the prompt after that."""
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
    """The recent edits of these files, the latest first. A name may be a folder's."""
    names = """EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(files, '"' || value || '"')
        OR instr(files, '"' || value || '/'))"""
    return _recent(store, EDIT, now, names, json.dumps(files))


def _recent(store: Store, source: str, now: Sighting, where: str = "1", *values: object) -> list[Step]:
    recent = f"""step > (SELECT max(step) FROM sightings) - {_RECENT} AND +at < ?1 AND branch = ?2
        AND source = '{source}' AND verdict IS NOT '{WITHDRAWN}' AND {where}"""
    return store.steps(recent, now.at, now.branch, *values, order="step DESC", limit=_MOST_EDITS)
