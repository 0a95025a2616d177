"""mcp-knowledge's eleven tools. It documents few of its argument names, so the obvious spellings are all taken."""

from collections.abc import Mapping
from contextlib import suppress
from typing import ClassVar

from cuecard.delivery import wording
from cuecard.doors.mcp import core, replies
from cuecard.doors.mcp.steps import Editing, Steps
from cuecard.doors.mcp.tools import Arguments, Caller, Listed, Tool, ToolSet, Writing, note_names, texts
from cuecard.errors import CuecardError, NotFoundError
from cuecard.knowledge import Knowledge
from cuecard.notes.note import as_list


def _spelled(**others: str) -> dict[str, str]:
    """Each argument's other names, in snake case and in camel case."""
    spellings: dict[str, str] = {}
    for name, listed in others.items():
        for other in (name, *listed.split()):
            first, *rest = other.split("_")
            spellings |= dict.fromkeys((other, first + "".join(map(str.title, rest))), name)
    return spellings


_ID = _spelled(id="note_id note name path")
_TAGS = _spelled(tags="tag")
_CONTENT = _spelled(content="body text")


class Create(Writing):
    spellings: ClassVar[Mapping[str, str]] = _TAGS | _CONTENT
    title: str
    content: str
    tags: Listed = ""
    folder: str = ""
    related: Listed = ""
    supersedes: Listed = ""
    force: bool = False

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        given = {name: getattr(self, name) for name in self.__struct_fields__}
        return core.Save(**given).run(knowledge, caller)


class Read(Arguments):
    spellings: ClassVar[Mapping[str, str]] = _ID
    id: str
    page: int = 1

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        note = knowledge.note(self.id)
        text = core.Load(paths=[note.id], page=self.page, force=True, session=self.session).run(knowledge, caller)
        lists = {"Tags": note.tags, "Related": _related(knowledge, note.id)}  # which an update replaces whole
        lines = [wording.as_text(f"{label}: {', '.join(items)}") for label, items in lists.items() if items]
        return "\n".join((text, *lines))


class Update(Editing):
    spellings: ClassVar[Mapping[str, str]] = _ID | _TAGS | _CONTENT
    id: str
    title: str | None = None
    content: str | None = None
    append: str | None = None
    tags: Listed | None = None
    related: Listed | None = None
    revision: str | None = None

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        steps = Steps(knowledge, caller.revisions, self.id, self.revision)
        tags = None if self.tags is None else texts(self.tags)
        steps.edit(TOOLS.load, title=self.title, content=self.content, append=self.append, tags=tags)
        if self.related is not None:
            present, wanted = _related(knowledge, steps.note.id), []
            for name in note_names(knowledge, self.related):
                try:
                    wanted.append(knowledge.note(name).id)
                    steps.link(wanted[-1])
                except NotFoundError:
                    if name not in present:  # a link to a note not written yet may stay
                        raise
                    wanted.append(name)
            for other in present:
                if other not in wanted:
                    steps.unlink(other)
            if not steps:
                return f"{steps.note.id} is related to just those already, at revision {steps.note.revision}."
        return steps.run()


class Delete(Writing):
    spellings: ClassVar[Mapping[str, str]] = _ID
    id: str

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        return f"{replies.changed('Trashed', [knowledge.delete(self.id)])}\n`cuecard restore` brings it back."


class Search(Arguments):
    spellings: ClassVar[Mapping[str, str]] = _TAGS | _spelled(query="text pattern regex q search", limit="max_results")
    query: str | int = ""
    tags: Listed = ""
    folder: str | None = None
    limit: int = 20

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        query, tags, limit = str(self.query), as_list(texts(self.tags)), core.hit_limit(self.limit)
        if not (query.strip() or tags or self.folder):
            raise CuecardError("Give a query, tags or a folder; kb_list shows every note.")
        missed = "That is not a valid pattern"
        with suppress(CuecardError):  # any other fault comes up again below
            hits = knowledge.search(query, tags, limit, regex=True, folder=self.folder)
            if hits or not query.strip():
                return replies.hits(hits, core.untold(hits.notices, caller))
            missed = "The pattern matches nothing"
        hits = knowledge.search(query, tags, limit, folder=self.folder)
        return replies.hits(hits, (f"{missed}, so it was searched for as text.", *core.untold(hits.notices, caller)))


class List(Arguments):
    spellings: ClassVar[Mapping[str, str]] = _TAGS
    tags: Listed = ""
    folder: str | None = None
    limit: int = 50

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        return replies.listing(knowledge.notes(texts(self.tags), folder=self.folder), max(self.limit, 1), TOOLS.search)


class Link(Writing):
    spellings: ClassVar[Mapping[str, str]] = _spelled(
        source="source_id from from_id id id1 id_1 id_a a note_id note1 note_a note_id1 note_id_a",
        target="target_id to to_id other other_id id2 id_2 id_b b related_id note2 note_b note_id2 note_id_b",
    )
    source: str
    target: str

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        return core.Edit(id=self.source, link=[self.target]).run(knowledge, caller)


class Unlink(Link):
    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        return core.Edit(id=self.source, unlink=[self.target]).run(knowledge, caller)


class Graph(core.Graph):
    spellings: ClassVar[Mapping[str, str]] = _ID | _spelled(depth="levels level max_depth")


class SessionSave(Writing):
    spellings: ClassVar[Mapping[str, str]] = _spelled(files_modified="files modified_files")
    summary: str
    decisions: Listed = ""
    pending: Listed = ""
    files_modified: Listed = ""

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        lists = (self.decisions, self.pending, self.files_modified)
        return core.save_handoff(knowledge, caller, self.summary, lists, "project")


class SessionLoad(Arguments):
    spellings: ClassVar[Mapping[str, str]] = _spelled(limit="count n")
    limit: int = 3

    def run(self, knowledge: Knowledge, caller: Caller) -> str:
        return core.latest_handoffs(knowledge, self.limit, None, TOOLS.load)


def _related(knowledge: Knowledge, note_id: str) -> list[str]:
    edges = [edge for edge in knowledge.graph(note_id).edges if edge.kind == "related"]
    return list(dict.fromkeys(edge.target if edge.source == note_id else edge.source for edge in edges))


TOOLS = ToolSet(
    (
        Tool("kb_create", Create, "adds", "Create a note. related: ids. force: even if another note says the same."),
        Tool("kb_read", Read, "reads", "Read a note by id."),
        Tool("kb_update", Update, "alters", "Replace a note's title, content, tags or related ids, or append to it."),
        Tool("kb_delete", Delete, "alters", "Put a note in the trash, and clean references to it."),
        Tool("kb_search", Search, "reads", "Find notes by regular expression or text, tags and folder."),
        Tool("kb_list", List, "reads", "List notes by tags and folder, newest first."),
        Tool("kb_link", Link, "adds", "Relate two notes, by id, both ways."),
        Tool("kb_unlink", Unlink, "alters", "Remove the relation between two notes, both ways."),
        Tool("kb_graph", Graph, "reads", "Show a note's links. depth: 1-3. format: text, json, mermaid."),
        Tool("kb_session_save", SessionSave, "adds", "Save where work stopped, for the next session."),
        Tool("kb_session_load", SessionLoad, "reads", "Load the latest saved sessions."),
    ),
    instructions=(
        "The user's standards and know-how, kept as notes. Before each task, call kb_search, "
        "then kb_read for the notes that fit, and follow them. Keep lasting lessons with kb_create. "
        "When you stop with work pending, save a handoff with kb_session_save."
    ),
    layout="kb",
    search="kb_search",
    load="kb_read",
    edit="kb_update",
)
