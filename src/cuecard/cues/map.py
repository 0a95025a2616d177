"""The knowledge map: what a session is told at its start, in the same few bytes whatever the vault's size."""

from collections import Counter
from pathlib import Path

from cuecard.cues import guarding, wording
from cuecard.phrases import counted
from cuecard.search.index import Index

MAX_BYTES = 1200

_ADVICE = (
    "Before each task, call knowledge_search(query, tags) and read what fits with knowledge_load(paths). "
    "Follow what the notes say. Clear matches also arrive with prompts, unasked. "
    "Keep lasting lessons with knowledge_save. When you stop with work pending, save a handoff with knowledge_handoff."
)
_LONGEST_NAME = 40


def knowledge_map(index: Index, root: Path) -> str:
    hidden = set[str]()
    if guards := guarding.forbidding_reads(index):
        hidden = set(map(str, guarding.unreadable(guards, [Path(entry.path) for entry in index], root)))
    if not (notes := [entry.content for entry in index if not (entry.content.excluded or entry.path in hidden)]):
        return ""
    categories = Counter(note.category for note in notes if note.category)
    tags = Counter(tag for tag, entries in index.tagged.items() for entry in entries if entry.path not in hidden)
    lines = [f"The user keeps standards and know-how in {counted(len(notes), 'note')}."]
    room = MAX_BYTES - wording.size(wording.wrapped(f"{lines[0]}\n{_ADVICE}"))
    lists = [("Categories", categories), ("Top tags", tags)]
    if not tags:
        lists[1] = ("Titles", Counter(note.title for note in notes if not (note.ended or note.conflicted)))
    lists = [(label, counts) for label, counts in lists if counts]
    for number, (label, counts) in enumerate(lists):
        lines.append(_line(label, counts, room // (len(lists) - number) - 1))
        room -= wording.size(lines[-1]) + 1
    return wording.wrapped("\n".join((*lines, _ADVICE)))


def _line(label: str, counts: Counter[str], room: int) -> str:
    items: list[str] = []
    room -= wording.size(f"{label}: , and {len(counts)} more")
    for name, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:24]:
        name = " ".join(name.split())
        item = wording.as_text(f"{name[:_LONGEST_NAME]}{'…' * (len(name) > _LONGEST_NAME)} ")
        item = f"{item}({count})" if count > 1 else item.rstrip()
        room -= wording.size(item) + 2
        if room < 0:
            break
        items.append(item)
    if len(items) < len(counts):
        items.append(f"and {len(counts) - len(items)} more")
    return f"{label}: {', '.join(items)}"
