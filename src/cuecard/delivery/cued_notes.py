"""Find the notes that must arrive whatever a search says: those cued always, or by a file, command or keyword."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cuecard.delivery.candidate import Candidate
from cuecard.delivery.queries import Queries
from cuecard.delivery.reasons import Reason, Why
from cuecard.index import memories, parts, recency
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.index.query import gist
from cuecard.index.terms import is_unspaced, terms
from cuecard.memory import commands as commands_run
from cuecard.notes import submodules
from cuecard.notes.cue_keys import Cues
from cuecard.notes.note import fold
from cuecard.shell import commands, paths
from cuecard.shell.action import Action
from cuecard.system.files import printable

MAX_FILES = 200  # of one call; a glob can name thousands
_MAX_NAMES = 20


def due(index: Index, root: Path, asked: Queries, most_memories: int, *, mandatory: bool) -> list[Candidate]:
    """The notes whose cues fit. A correction answers to the cues of the note that it supersedes, as well as its own."""
    found: dict[Entry, Candidate] = {}
    says = _phrase_finder((asked.prompt or "") if any(cues.keywords for cues in index.cued.values()) else "")
    named = (*asked.action.writes, *asked.action.reads)[:MAX_FILES]
    files = [spelling for path in named for spelling in paths.spellings(path, root)]
    for entry, cues in index.cued.items():
        top = submodules.top_for(entry.mount, root)
        if folder := parts.folder_of(entry):  # its rules come one by one, or a read would bring the whole file back
            cues = replace(cues, paths=tuple(pattern for pattern in cues.paths if pattern != f"{folder}**"))
        if cues.always and (not mandatory or index.gone_paths(entry)):
            cues = replace(cues, always=False)
        if not entry.content.excluded and (reason := next(_reasons(cues, top, asked, files, says), None)):
            entry = index.relations.successors.get(entry, entry)
            found.setdefault(entry, Candidate(entry, "text", reason, on_topic=True))
    cued = sorted(found.values(), key=lambda candidate: (Why.ALWAYS not in candidate.reason, candidate.entry.order))
    return [*cued, *_memories(index, asked.action, most_memories)] if asked.is_tool else cued


def reasons(cues: Cues, root: Path, asked: Queries) -> list[Reason]:
    """Every way in which these cues fit, whether or not a note has them yet."""
    named = (*asked.action.writes, *asked.action.reads)[:MAX_FILES] if cues.paths else ()
    files = [spelling for path in named for spelling in paths.spellings(path, root)]
    return list(_reasons(cues, root, asked, files, _phrase_finder((asked.prompt or "") if cues.keywords else "")))


def _memories(index: Index, action: Action, most: int) -> list[Candidate]:
    """The newest memories that name a file or a command of this call. A memory needs no cue to be written for it."""
    if not len(index):
        return []
    touched = (*action.writes, *action.reads)[:_MAX_NAMES]
    files = [path.name for path in touched if path.suffix or path.name[:1].isupper()]
    names = dict.fromkeys((*files, *commands_run.names(action)[: _MAX_NAMES // 2]))
    found = {entry: name for name in names for entry in memories.naming(index, name)}
    current = recency.newest_first(found.keys() - index.relations.retired, memories.TIME_KEYS)[:most]
    return [Candidate(entry, "text", Why.NAMED_BY_MEMORY(name=found[entry]), on_topic=True) for entry in current]


def _reasons(
    cues: Cues, root: Path, asked: Queries, files: list[Path], says: Callable[[str], bool]
) -> Iterator[Reason]:
    if cues.always and not asked.is_tool:
        yield Why.ALWAYS()
    if asked.prompt:
        yield from (Why.KEYWORD(keyword=keyword) for keyword in cues.keywords if says(keyword))
    for pattern in cues.commands:
        if any(commands.matching(pattern, asked.action.commands)):
            yield Why.COMMAND(pattern=pattern)
    for path in files if cues.paths else ():
        for pattern in cues.paths:
            if paths.matches_as_written(pattern, path, root):
                shown = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
                yield Why.PATH(path=printable(shown), pattern=pattern)


@lru_cache(maxsize=2)  # each private cue asks about the same prompt, or about none
def _phrase_finder(prompt: str) -> Callable[[str], bool]:
    """Make a test for a phrase in the prompt: whole words in any case, and near its ends in any inflection too."""
    folded, stemmed = " ".join(fold(prompt).split()), f" {' '.join(terms(gist(prompt)))} "

    def says(phrase: str) -> bool:
        words = " ".join(fold(phrase).split())
        if words in folded and (is_unspaced(words) or re.search(rf"(?<![^\W_]){re.escape(words)}(?![^\W_])", folded)):
            return True
        stems = terms(phrase)
        return bool(stems) and words.replace(" ", "").isalpha() and f" {' '.join(stems)} " in stemmed

    return says
