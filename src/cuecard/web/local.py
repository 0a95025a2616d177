"""A project's own notes, as the pages read them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cuecard.cues import wording
from cuecard.errors import NotFoundError
from cuecard.knowledge import Knowledge
from cuecard.phrases import path_from
from cuecard.remote import spaces
from cuecard.results import Graph, Hits
from cuecard.search import find
from cuecard.search.filters import Filters
from cuecard.search.index import Index
from cuecard.web import images
from cuecard.web.reader import Overview, Page, listed, page_of
from cuecard.web.survey import Survey
from cuecard.workspace import WITHOUT_MODEL, Workspace

# A list does not wait for a large vault. It shows the notes so far, and the rest are read in the background.
GLANCE = replace(WITHOUT_MODEL, notes=0.5)


class LocalReader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Or the audit would report each half-typed word as a missing note.
        self._knowledge = Knowledge(workspace, records_misses=False)
        self._last_survey: Survey | None = None

    def overview(self) -> Overview:
        with self._workspace.current(GLANCE) as view:
            return replace(self._survey(view.index).overview, unfinished=view.index.reading)

    def search(self, query: str, filters: Mapping[str, str], limit: int) -> Hits:
        tags = (filters["tag"],) if "tag" in filters else ()
        wanted = Filters(tags, filters.get("folder"), None, filters.get("type"), filters.get("scope"))
        reading = self._workspace.view.index.reading
        if query and not reading:
            return self._knowledge.search(
                query, tags, limit, folder=wanted.folder, type=wanted.type, scope=wanted.scope
            )
        with self._workspace.current(GLANCE if reading else WITHOUT_MODEL) as view:
            if query:
                return Hits(find.by_text(view.index, query, wanted, limit))
            newest = self._survey(view.index).newest
            if filters:
                fitting = set(wanted.select(view.index))
                newest = [entry for entry in newest if entry in fitting]
            return Hits([listed(view.index, entry) for entry in newest[:limit]], view.warnings)

    def note(self, id: str) -> Page:
        if spaces.is_team(id) and (own := self._knowledge.note(id)).commit:
            return Page(own, {"Repository": own.repository, "Commit": own.commit[:12]})
        with self._workspace.current(WITHOUT_MODEL) as view:
            index = view.index
            entry = index.names.resolve(id)
            page = page_of(index, entry)
            note = page.note
            facts = {
                "Type": note.type,
                "Status": note.status,
                "Stale after": note.stale_after,
                "Size": f"about {wording.tokens(note.body):,} tokens",
                "File": path_from(view.project.root, note.path),
            }
            faults = (f"line {fault.line}: {fault.message}" for fault in entry.content.faults)
            return replace(
                page,
                note=replace(note, warnings=(*note.warnings, *faults)),
                facts=facts,
                cues=index.cued.get(entry),
                images=frozenset(link.target for link in entry.content.links if images.find(view, entry, link)),
                muted=entry.key in view.ledger.muted(),
                editable=not entry.mount.read_only,
            )

    def graph(self, id: str, depth: int) -> Graph:
        if id:
            return self._knowledge.graph(id, depth)
        with self._workspace.current(WITHOUT_MODEL) as view:
            return self._survey(view.index).graph

    def image(self, id: str, target: str) -> Path:
        with self._workspace.current(WITHOUT_MODEL) as view:
            entry = view.index.names.resolve(id)
            for link in entry.content.links:
                if link.target == target and (path := images.find(view, entry, link)):
                    return path
        raise NotFoundError(f"{id} shows no such image.")

    def _survey(self, index: Index) -> Survey:
        if self._last_survey is None or self._last_survey.entries != set(index):
            self._last_survey = Survey(index)
        return self._last_survey
