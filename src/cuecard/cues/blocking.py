"""Check a tool call against a project's guards, and word the block."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cuecard import config, sharing, unchecked
from cuecard.actions.action import Action
from cuecard.cues import guarding
from cuecard.cues.events import Audience
from cuecard.cues.guarding import Block, Guarded
from cuecard.notes import submodules
from cuecard.project import Project
from cuecard.search.index import Index
from cuecard.search.names import Names

_READING_COMMANDS = frozenset({"show"})
_CHANGING_COMMANDS = frozenset({"edit", "mv", "rm", "forget", "link", "unlink", "verify"})


def notes_in_files(project: Project, environ: Mapping[str, str]) -> list[Guarded]:
    """The notes with guards, read without an index: a slip in the settings or any other fault must not hide them."""
    mounts, _ = sharing.mounts(project, config.load_vaults(project.root, environ), environ)
    return list(guarding.read_from([*mounts, *submodules.inherited_mounts(project)]))


def by_notes(notes: Sequence[Guarded], action: Action, root: Path, audience: Audience | None) -> Block | None:
    unchecked.mark(root, guarded=bool(notes))
    return guarding.block_for(notes, action, root, audience)


def by_index(index: Index, action: Action, root: Path, audience: Audience | None) -> Block | None:
    notes = guarding.guarded_notes(index)
    return by_notes(notes, Action.joined((action, _on_notes(action, index.names))) if notes else action, root, audience)


def _on_notes(action: Action, names: Names) -> Action:
    """The files that cuecard's own commands would read or change, which name them by id."""
    reads, writes = list[Path](), list[Path]()
    for command in action.commands:
        if command.program == "cuecard":
            operands = [word for word in command.words[1:] if not word.startswith("-")]
            for number, word in enumerate(operands):
                if word in _READING_COMMANDS | _CHANGING_COMMANDS:
                    named = operands[number + 1 : number + (3 if word.endswith("link") else 2)]
                    files = [Path(entry.path) for name in named for entry in names.candidates(name)]
                    (reads if word in _READING_COMMANDS else writes).extend(files)
                    break
    return Action(reads=tuple(reads), writes=tuple(writes))
