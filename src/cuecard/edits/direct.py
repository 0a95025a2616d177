"""Keep an agent's own tools from loosening a guard or a check by changing its note's file, or the settings."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cuecard.delivery.checks import calls
from cuecard.delivery.guard_notes import Block
from cuecard.delivery.view import View
from cuecard.edits import in_force
from cuecard.edits.protection import BlockedError, Protection
from cuecard.errors import CuecardError
from cuecard.events import ToolCall
from cuecard.index.entry import Entry
from cuecard.notes import note
from cuecard.notes.note import Content
from cuecard.shell import commands
from cuecard.shell.action import Action
from cuecard.shell.disk import UncheckedError
from cuecard.shell.globs import names_in
from cuecard.shell.selections import Scope
from cuecard.system import config
from cuecard.system.files import read_if_present
from cuecard.system.patterns import regex

_STEERS = regex(r"(?im)^\W*(?:except|paths|changed|agents|pause|status|superse\w+)\W*:")
_MOST_FILES = 200
_REMOVERS = frozenset({"rm", "mv", "rimraf", "trash", "git", "rsync", "find"})


def block(view: View, environ: Mapping[str, str], call: ToolCall) -> Block | None:
    """The refusal, if the call would loosen what a note enforces, or changes such a note in a way that is not known."""
    action, index, protection = call.action().with_aside, view.index, Protection(is_agents=True)
    if not (action.writes or action.selections):
        return None
    named = filter(None, (index.names.at(path) for path in action.writes[:_MOST_FILES] if path.suffix[:3] == ".md"))
    enforcing = [each for each in named if (cues := index.cued.get(each)) and (cues.guards or cues.checks)]
    settings = [path for path in (view.project.root / config.PROJECT_FILE, config.user_file()) if path in action.writes]
    if (enforcing or settings) and calls.brings_others(action):
        enforcing, settings = [], []
    advice = "Leave the notes out of what it removes; `git clean` takes `-e FOLDER`"
    try:
        if removed := _removed(view, action):
            protection.check_rules_stay(index, {(each.mount, each.name): None for each in removed})
        advice = "Change it with knowledge_edit"
        if enforcing:
            protection.check_rules_stay(index, {(each.mount, each.name): _afterwards(each, call) for each in enforcing})
        advice = "The settings say where it is; change their other keys with your edit tool"
        if settings:
            protection.check_change_in(
                view, environ, {path.resolve(): _settings_after(path, call) for path in settings}
            )
    except BlockedError as error:
        unsure = f"this may remove or loosen what it enforces, as only the user may. {advice}"
        return error.block if call.edits and not call.patch else Block(error.block.note, unsure)
    except CuecardError:  # settings that cannot be read count as they last were, so the guards hold
        return None
    return None


def _removed(view: View, action: Action) -> list[Entry]:
    """The enforcing notes that go with a folder, or that `git clean` deletes. A whole project may go."""
    is_removal = any(each.program in _REMOVERS for each in action.commands)
    folders = {path for path in action.writes if is_removal and os.path.isdir(path) and not os.path.islink(path)}
    folders -= {view.project.root, *view.project.root.parents}
    cleans = any(commands.matching("git clean", action.commands))
    notes = in_force.enforcing(view.index) if folders or cleans else []
    scope, cleaned = Scope(frozenset(names_in(each.path) for each in notes)), ""
    if cleans and notes:
        with suppress(UncheckedError):
            cleaned = "".join(each.joined(scope) for each in action.selections if each.kind == "write")
    return [each for each in notes if folders & {*Path(each.path).parents} or f"\0{each.path}\0" in cleaned]


def _settings_after(path: Path, call: ToolCall) -> bytes | None:
    if call.command or not call.edits:
        return None
    text = note.plain_text(read_if_present(path) or b"")
    for old, new in call.edits:
        text = text.replace(old, new) if old else f"{new}\n{text}" if call.patch else new
    return text.encode(errors="replace")


def _afterwards(entry: Entry, call: ToolCall) -> Content | None:
    """The note as the call would leave it. None if that cannot be told, which is taken for its loss."""
    if call.command or not call.edits:
        return None
    text = note.plain_text(read_if_present(Path(entry.path)) or b"")
    if call.patch:  # which does not say where a line goes, so it must keep to the body
        front = {line.strip() for line in text.split("\n")[: entry.content.body_line - 1]} - {""}
        touches = any(_STEERS.search(new) or front & {*map(str.strip, old.split("\n"))} for old, new in call.edits)
        is_moved = re.search(rf"(?:Delete File|Add File):.*{re.escape(Path(entry.path).name)}|Move to:", call.patch)
        return None if touches or is_moved else entry.content
    for old, new in call.edits:
        text = text.replace(old, new) if old else new
    return note.read(text.encode(errors="replace"), entry.name)[0]
