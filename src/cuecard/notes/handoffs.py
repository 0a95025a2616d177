"""Write and read the body of a handoff, which is a note of where work stopped."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from cuecard.notes import markdown
from cuecard.notes.note import Content

TYPE = "handoff"
FOLDER = "handoffs"
KB_FOLDER = "sesiones"  # mcp-knowledge's

# As that tool's users may have them too, which is in Spanish.
_HEADINGS = {
    "Summary": "summary|resumen",
    "Decisions": "decisi",
    "Pending": "pend|next|to.?do",
    "Modified files": "files|archivos|modifi",
}


def is_handoff(content: Content, name: str) -> bool:
    return content.type.lower() == TYPE or name.startswith(f"{KB_FOLDER}/")


def as_items(given: str | Iterable[str]) -> list[str]:
    """Read a caller's sentences: a list, a JSON list in a string, or one on each line. Commas are text here."""
    if not isinstance(given, str):
        return list(given)
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(given), list):
            return list(map(str, parsed))
    return [re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", line) for line in given.splitlines() if line.strip()]


def body(summary: str, decisions: Sequence[str], pending: Sequence[str], files: Sequence[str]) -> str:
    # A heading or an open fence in the summary would swallow the lists below it.
    texts = [re.sub(r"^( {0,3})(?=#|```|~~~|<|[-=]+\s*$)", r"\1\\", summary, flags=re.MULTILINE)]
    texts += ["\n".join(f"- {' '.join(item.split())}" for item in items) for items in (decisions, pending)]
    texts.append("\n".join(f"- `{' '.join(path.split()).replace('`', '')}`" for path in files))
    return "\n\n".join(f"## {heading}\n\n{text}" for heading, text in zip(_HEADINGS, texts, strict=True) if text)


def parts(content: Content) -> tuple[str, tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The summary, the decisions, the work not ticked off, and the files."""
    sections = [section for section in markdown.sections(content.body) if section.level > 1]
    texts = []
    for pattern in _HEADINGS.values():
        found = next((each for each in sections if re.match(pattern, each.path[-1], re.IGNORECASE)), None)
        texts.append(content.body[found.text_start : found.end].strip() if found else "")
    summary = re.sub(r"^( {0,3})\\(?=[#`~<=-])", r"\1", texts[0], flags=re.MULTILINE)
    decisions, pending, files = map(_items, texts[1:])
    return summary or content.description or content.title, decisions, pending, tuple(f.strip("`") for f in files)


def _items(text: str) -> tuple[str, ...]:
    items = re.findall(r"^(?:[-*+]|\d+[.)])[ \t]+(?!\[[xX]\])(?:\[ \] )?(.*\S)", text, re.MULTILINE)
    return tuple(item for item in items if not re.fullmatch(r"\W*(?:none|n/a|ningun[oa]|nada)\W*", item, re.IGNORECASE))
