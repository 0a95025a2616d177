"""The `knowledge://` resources, which every set of tools has."""

from urllib.parse import unquote

from mcp import types

from cuecard.delivery import wording
from cuecard.doors.mcp import core, replies
from cuecard.doors.mcp.tools import Caller, ToolSet
from cuecard.errors import NotFoundError
from cuecard.knowledge import Knowledge
from cuecard.results import Note

MARKDOWN = "text/markdown"
_SCHEME = "knowledge://"
_MAX_LISTED = 200
_HANDOFFS = 3

FIXED = [
    types.Resource(uri=_SCHEME + path, name=name, description=description, mime_type=MARKDOWN)
    for path, name, description in (
        ("index", "index", "The newest notes, one a line."),
        ("sessions/latest", "handoffs", "Where work last stopped."),
    )
]
TEMPLATES = [
    types.ResourceTemplate(uri_template=f"{_SCHEME}{name}/{{id}}", name=name, description=about, mime_type=MARKDOWN)
    for name, about in (("note", "One note."), ("graph", "The notes linked to one."))
]


def read(uri: str, knowledge: Knowledge, caller: Caller, tools: ToolSet) -> str:
    kind, _, rest = uri.removeprefix(_SCHEME).partition("/") if uri.startswith(_SCHEME) else ("", "", "")
    match kind, rest:
        case "index", "":
            return replies.listing(knowledge.notes(), _MAX_LISTED, tools.search)
        case "sessions", "latest":
            return core.latest_handoffs(knowledge, _HANDOFFS, None, tools.load)
        case "note", _:
            note = _note(knowledge, rest)
            caller.revisions.saw(note.path, note.revision, whole=True)
            facts = f"{note.id}: {note.title}{wording.marks(note.warnings)} ({note.scope}, revision {note.revision})"
            return wording.as_text(f"{' '.join((facts, *(f'#{tag}' for tag in note.tags)))}\n\n{note.body}")
        case "graph", _:
            return core.Graph(id=_note(knowledge, rest).id).run(knowledge, caller)
    known = [*(each.uri for each in FIXED), *(each.uri_template for each in TEMPLATES)]
    raise NotFoundError(f"There is no resource {uri[:200]}. Read one of: {', '.join(known)}.")


def _note(knowledge: Knowledge, written: str) -> Note:
    """Find a note by its id unescaped, then as written: only some clients escape, and an id may look escaped."""
    try:
        return knowledge.note(unquote(written))
    except NotFoundError:
        if unquote(written) == written:
            raise
        return knowledge.note(written)
