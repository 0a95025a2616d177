"""What a context learns of the notes at its start: the map, and all of a vault that is too small to search."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from cuecard.delivery import guard_notes, wording
from cuecard.delivery.candidate import Candidate
from cuecard.delivery.policy import POLICY, Policy
from cuecard.delivery.reasons import Why
from cuecard.index import folders, memories, recency
from cuecard.index.entry import Entry
from cuecard.index.index import Index
from cuecard.notes.note import fold
from cuecard.results import Decision
from cuecard.system.phrases import counted, shortened
from cuecard.system.project import RULES

MAX_BYTES = 1200
IN_MAP = "map"  # the cause, in the ledger
WITHOUT_TOOLS = "If you lack the knowledge_ tools, use the shell: `cuecard search`, `cuecard show` and `cuecard new`."

_FOLLOW = "Follow those that arrive; knowledge_search finds more."
_ADVICE = (
    "Search before each task, and read with knowledge_load. "
    "Keep lessons with knowledge_save, and pending work with knowledge_handoff."
)
_PRIVATE = "Private notes"
_LONGEST_NAME, _LONGEST_TITLE = 40, 60
_MOST_NAMES = 24  # of categories, and of tags
_LEAST_BYTES = 50  # that a note counts for, as its id and tags take room too
_MIDDLING = 80  # notes; past that, a few of their titles say less than categories and tags do


def small_vault(index: Index, policy: Policy = POLICY) -> list[Candidate]:
    """All of the project's uncued notes, if they are so short that guessing which apply would save little."""
    due, room = list[Entry](), policy.sizes.small_vault
    for folder in folders.of(index):
        notes = [entry for entry in folder if _is_projects(entry) and _is_current(index, entry)]
        notes = [entry for entry in notes if not _is_cued(index, entry)]
        if len(notes) > room or (room := room - sum(map(_size, notes))) < 0:
            break
        due += sorted(notes, key=lambda entry: entry.order)
    return [Candidate(entry, "text", Why.SMALL_VAULT(), on_topic=True) for entry in due]


def knowledge_map(index: Index, root: Path, is_withheld: Callable[[Entry], object] = lambda _: False) -> str:
    """The map. It names no note that `is_withheld`, that arrives with it, or that a stub already points to."""
    hidden = set[str]()
    if guards := guard_notes.forbidding_reads(index):
        hidden = set(map(str, guard_notes.unreadable(guards, [Path(entry.path) for entry in index], root)))
    shown = [[e for e in folder if not (e.content.excluded or e.path in hidden)] for folder in folders.of(index)]
    notes = [entry for folder in shown for entry in folder if not entry.mount.is_reference]
    lines = [f"The user keeps standards and know-how in {counted(len(notes), 'note')}. {_FOLLOW}"] if notes else []
    if pages := sum(map(len, shown)) - len(notes):
        lines.append(f"knowledge_search {'also ' if notes else ''}finds {counted(pages, 'page')} of documentation.")
    if unsplit := {entry for entry in notes if not index.relations.parts.beside(entry)}:
        arriving = {each.entry for each in small_vault(index)} | {e for e, cues in index.cued.items() if cues.always}
        listed = [[entry for entry in folder if entry in unsplit and entry not in arriving] for folder in shown]
        advice = [_ADVICE] if len(unsplit) == len(notes) else []  # a stub has advice of its own
        room = MAX_BYTES - wording.size(wording.wrapped("\n".join((*lines, *advice))))
        lines += [*_lists(index, listed, is_withheld, room), *advice]
    return wording.wrapped("\n".join(lines)) if lines else ""


def memories_in(index: Index, text: str) -> tuple[Decision, ...]:
    """The memories that a map names. A memory's title is its fact, so `forget` has to know who saw it."""
    line = text.partition(f"\n{_PRIVATE}:")[2].partition("\n")[0] + ","
    return tuple(
        Decision(index.names.id_of(e), e.content.title, "pointer", "named in the map", 0, e.revision, (IN_MAP,))
        for e in filter(memories.is_memory, index)
        if f" {wording.as_text(shortened(e.content.title, _LONGEST_TITLE))}," in line
    )


def _lists(index: Index, by_folder: list[list[Entry]], is_withheld: Callable[[Entry], object], room: int) -> list[str]:
    """Lines that fit in `room` bytes. Titles have first call on it, but only those of folders that are not large."""
    notes, titled = [entry for folder in by_folder for entry in folder], list[Entry]()
    private = recency.newest_first(filter(_is_private, notes), memories.TIME_KEYS)
    is_large = False
    for folder in by_folder:
        others = [entry for entry in folder if not _is_private(entry)]
        if not (is_large := is_large or len(titled) + len(others) > _MIDDLING):
            titled += sorted(others, key=lambda entry: (_is_cued(index, entry), entry.order))

    def titles(label: str, entries: Sequence[Entry], room: int) -> str:
        current = [entry for entry in entries if _is_current(index, entry)]
        named = [*islice((entry for entry in current if not is_withheld(entry)), _MIDDLING)]
        more = max(len(current) - _MIDDLING, 0) if len(named) == _MIDDLING else 0
        return _line(label, [shortened(entry.content.title, _LONGEST_TITLE) for entry in named], more, room)

    for_titles = room // 2 if is_large else room
    least_private = wording.size(titles(_PRIVATE, private, for_titles // 3))
    lines = [titles("Titles", titled, for_titles - least_private - 1)]
    lines.append(titles(_PRIVATE, private, for_titles - wording.size(lines[0]) - 1))
    categories = Counter(entry.content.category for entry in notes if entry.content.category)
    tags = Counter(fold(tag) for entry in notes for tag in entry.content.tags)
    for label, counts, share in (("Categories", categories, 2 if tags else 1), ("Top tags", tags, 1)):
        left = room - sum(wording.size(line) + 1 for line in lines if line)
        lines.append(_line(label, _most_used(counts), max(len(counts) - _MOST_NAMES, 0), left // share))
    return list(filter(None, lines))


def _most_used(counts: Counter[str]) -> list[str]:
    top = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_MOST_NAMES]
    return [shortened(name, _LONGEST_NAME) + (f" ({count})" if count > 1 else "") for name, count in top]


def _line(label: str, names: Sequence[str], more: int, room: int) -> str:
    """As many names as fit in `room` bytes with a line break, and how many are left. Empty if none fits."""

    def text(kept: Iterable[str]) -> str:
        left = len(names) + more - len(kept := list(kept))
        return wording.as_text(f"{label}: {', '.join((*kept, *([f'and {left} more'] if left else ())))}")

    return text(kept) if (kept := wording.fitting(names, text, room - 1, may_skip=False)) else ""


def _is_projects(entry: Entry) -> bool:
    """Whether it is a note of the project, and not a page or a rule that another tool leaves to be asked for."""
    return entry.scope == "project" and not entry.mount.is_reference and entry.mount.layout not in RULES


def _is_private(entry: Entry) -> bool:
    return entry.scope in ("local", "user") and not entry.mount.is_added


def _is_current(index: Index, entry: Entry) -> bool:
    relations = index.relations
    is_past = entry in relations.successors or entry in relations.handoffs or relations.how_ended(entry)
    return not (is_past or entry.content.why_withheld)


def _is_cued(index: Index, entry: Entry) -> bool:
    """Whether its frontmatter says when it arrives. A guard counts, since a pause is skipped once its note is given."""
    cues = index.cued.get(entry)
    return cues is not None and bool(cues.always or cues.paths or cues.commands or cues.keywords or cues.guards)


def _size(entry: Entry) -> int:
    own = entry.content
    return max(wording.size(own.body.strip() or own.description) + wording.size(own.properties), _LEAST_BYTES)
