"""Notes that must arrive, whatever a search would say: those for always, or for this file, command or word."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from cuecard.actions import commands, paths
from cuecard.actions.action import Action
from cuecard.cues.events import Audience
from cuecard.cues.gate import Candidate
from cuecard.files import printable
from cuecard.memory import commands as commands_run
from cuecard.notes import submodules
from cuecard.notes.cueing import Cues
from cuecard.notes.note import fold
from cuecard.project import RULES
from cuecard.search import memories, recency
from cuecard.search.entry import Entry
from cuecard.search.index import Index
from cuecard.search.query import gist
from cuecard.search.terms import is_unspaced, terms

ALWAYS = "marked always"

_MAX_FILES = 200  # of one call; a glob can name thousands
_MAX_MEMORIES = 2


@dataclass(frozen=True, slots=True)
class Occasion:
    """What is happening. The mandatory notes are due at a start and at a prompt, unless they are there already."""

    mandatory: bool = True
    prompt: str = ""
    action: Action | None = None


def due(index: Index, root: Path, occasion: Occasion) -> list[Candidate]:
    """A correction answers to the cues of the note that it supersedes, as well as its own."""
    found: dict[Entry, Candidate] = {}
    says = _phrase_finder(occasion.prompt if any(cues.keywords for cues in index.cued.values()) else "")
    named = (*occasion.action.writes, *occasion.action.reads)[:_MAX_FILES] if occasion.action else ()
    files = [spelling for path in named for spelling in paths.spellings(path, root)]
    for entry, cues in index.cued.items():
        top = submodules.top_for(entry.mount, root)
        if not entry.content.excluded and (reason := next(_reasons(cues, top, occasion, files, says), "")):
            entry = index.relations.successors.get(entry, entry)
            found.setdefault(entry, Candidate(entry, "text", reason, on_topic=True))
    return sorted(found.values(), key=lambda candidate: (candidate.reason != ALWAYS, candidate.entry.order))


def remembered(index: Index, action: Action) -> list[Candidate]:
    """The newest memories that name a file or a command of this call. A memory needs no cue to be written for it."""
    if not len(index):
        return []
    files = [path.name for path in (*action.writes, *action.reads)[:20] if path.suffix or path.name[:1].isupper()]
    names = dict.fromkeys((*files, *commands_run.names(action)[:10]))
    found = {entry: name for name in names for entry in memories.naming(index, name)}
    current = recency.newest_first(found.keys() - index.relations.retired, memories.TIME_KEYS)[:_MAX_MEMORIES]
    return [Candidate(entry, "text", f"a memory that names {found[entry]}", on_topic=True) for entry in current]


def not_for(index: Index, root: Path, entry: Entry, audience: Audience) -> str:
    """Why a note is never delivered to this audience, if that is so."""
    cues = index.cued.get(entry)
    if cues is not None and not is_for(cues, audience):
        return f"only for the agents {', '.join(cues.agents)}"
    # A folder of rules may be a link, and the host knows it by its usual name.
    path = root / RULES[entry.mount.layout] / entry.name if entry.mount.layout in RULES else Path(entry.path)
    if any(paths.matches_as_written(pattern, path, root, anchored=True) for pattern in audience.loaded):
        return f"{audience.host} loads this file by itself"
    return ""


def is_for(cues: Cues, audience: Audience) -> bool:
    return not cues.agents or audience.agent.casefold() in cues.agents or audience.host in cues.agents


def _reasons(
    cues: Cues, root: Path, occasion: Occasion, files: list[Path], says: Callable[[str], bool]
) -> Iterator[str]:
    if cues.always and occasion.mandatory:
        yield ALWAYS
    if occasion.prompt:
        yield from (f"the prompt has the keyword {keyword}" for keyword in cues.keywords if says(keyword))
    if (action := occasion.action) is not None:
        yield from (
            f"the command fits {each}" for each in cues.commands if any(commands.matching(each, action.commands))
        )
        for path in files if cues.paths else ():
            for pattern in cues.paths:
                if paths.matches_as_written(pattern, path, root, anchored=cues.anchored):
                    shown = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
                    yield f"{printable(shown)} fits {pattern}"


def _phrase_finder(prompt: str) -> Callable[[str], bool]:
    """Whole words in any case; near the prompt's ends, in any inflection too."""
    folded, stemmed = " ".join(fold(prompt).split()), f" {' '.join(terms(gist(prompt)))} "

    def says(phrase: str) -> bool:
        words = " ".join(fold(phrase).split())
        if words in folded and (is_unspaced(words) or re.search(rf"(?<![^\W_]){re.escape(words)}(?![^\W_])", folded)):
            return True
        stems = terms(phrase)
        return bool(stems) and words.replace(" ", "").isalpha() and f" {' '.join(stems)} " in stemmed

    return says
