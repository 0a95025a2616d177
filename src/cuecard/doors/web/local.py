"""A project's own notes, as the pages read them."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from cuecard.delivery import lookup, wording
from cuecard.doors.web import attachments, graph_layout
from cuecard.doors.web.reader import Overview, Page, listed, page_of
from cuecard.edits.protection import Protection
from cuecard.errors import NotFoundError
from cuecard.index import find, recency
from cuecard.index.entry import Entry
from cuecard.index.filters import Filters
from cuecard.index.index import Index
from cuecard.index.team import spaces
from cuecard.knowledge import Knowledge
from cuecard.notes import near_misses
from cuecard.notes.links import Link
from cuecard.notes.note import MAX_FAULTS, fold
from cuecard.results import Edge, Graph, Hits
from cuecard.system.phrases import path_from
from cuecard.upkeep import tallies
from cuecard.workspace import WITHOUT_MODEL, View, Workspace

# A list does not wait for a large vault. It shows the notes so far, and the rest are read in the background.
GLANCE = replace(WITHOUT_MODEL, notes=0.5)


class Survey:
    """The cached order, counts and graph of all notes, valid until one changes. Use it under the index's lock."""

    def __init__(self, index: Index) -> None:
        self.index, self.entries = index, set(index)

    @cached_property
    def newest(self) -> list[Entry]:
        return recency.newest_first(self.entries)

    @cached_property
    def overview(self) -> Overview:
        filters = {
            "tag": {tag: len(entries) for tag, entries in self.index.tagged.items()},
            "type": _tally(fold(entry.content.type) for entry in self.entries),
            "folder": _tally(folder for entry in self.entries for folder in _folders(entry)),
            "scope": _tally(entry.mount.scope for entry in self.entries),
        }
        return Overview(len(self.entries), filters)

    @cached_property
    def graph(self) -> Graph:
        ids = {entry: self.index.names.id_of(entry) for entry in self.entries}
        by_file = {(entry.mount, entry.name): entry for entry in self.entries}
        edges = []
        for entry, id in ids.items():
            for link in entry.content.links:
                # Most paths name a note's file exactly, and that is far quicker to look up.
                file = posixpath.normpath(posixpath.join(entry.folder, link.target)) if link.is_path else ""
                target = by_file.get((entry.mount, file)) or self.index.relations.target(
                    entry.mount, entry.folder, link
                )
                if target:
                    edges.append(Edge(id, ids[target], link.kind))
        return graph_layout.busiest({id: entry.content.title for entry, id in ids.items()}, edges)


def _folders(entry: Entry) -> set[str]:
    parts = entry.folder.split("/")
    return {parts[0], "/".join(parts[:2])}


def _tally(values: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, values))


def faults_of(entry: Entry) -> list[str]:
    """What is wrong with a note, or seems to be, in words."""
    own = entry.content
    found = [f"line {fault.line}: {fault.message}" for fault in own.faults]
    if len(found) == MAX_FAULTS:
        found.append(f"Only {MAX_FAULTS} faults are listed at a time, so there may be more.")
    return found if own.is_template else [*found, *map(str, near_misses.among(own.fields, entry.mount))]


class LocalReader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Or the audit would report each half-typed word as a missing note.
        self._knowledge = Knowledge(workspace, records_misses=False)
        self._attachments = attachments.Attachments(workspace.project.root)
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
                query, tags, limit, folder=wanted.folder, type=wanted.type, scope=wanted.scope, typing=True
            )
        with self._workspace.current(GLANCE if reading else WITHOUT_MODEL) as view:
            if query:
                return Hits(find.by_text(view.index, query, wanted, limit, is_typing=True))
            newest = self._survey(view.index).newest
            if filters:
                fitting = set(wanted.select(view.index))
                newest = [entry for entry in newest if entry in fitting]
            return Hits([listed(view.index, entry) for entry in newest[:limit]], view.warnings)

    def note(self, id: str) -> Page:
        if spaces.is_team(id) and (own := self._knowledge.note(id)).commit:
            return Page(own, {"Repository": own.repository, "Commit": own.commit[:12]})
        with self._workspace.current(WITHOUT_MODEL) as view:
            entry = lookup.relations_for(view, id, view.index.relations).names.resolve(id)
            page = page_of(view.holder(entry), entry)
            note = page.note
            facts = {
                "Type": note.type,
                "Status": note.status,
                "Stale after": note.stale_after,
                "Size": f"about {wording.tokens(note.body):,} tokens",
                "File": path_from(view.project.root, note.path),
            }
            files = self._files(view, entry, [link for link in entry.content.links if link not in page.links])
            cues = view.index.cued.get(entry)
            counts = tallies.by_note(view.ledger.log.naming([note.id])) if cues and cues.checks else ()
            return replace(
                page,
                note=replace(note, warnings=(*note.warnings, *faults_of(entry))),
                is_warned=bool(note.warnings),
                facts=facts,
                cues=cues,
                tally=next((each for each in counts if each.id == note.id), None),
                files=frozenset(files),
                images=frozenset(link for link, path in files.items() if attachments.is_image(path)),
                muted=entry.key in view.ledger.muted(),
                editable=not entry.mount.read_only,
            )

    def graph(self, id: str, depth: int) -> Graph:
        if id:
            return self._knowledge.graph(id, depth)
        with self._workspace.current(WITHOUT_MODEL) as view:
            return self._survey(view.index).graph

    def file(self, id: str, target: str) -> Path:
        with self._workspace.current(WITHOUT_MODEL) as view:
            entry = lookup.relations_for(view, id, view.index.relations).names.resolve(id)
            for path in self._files(
                view, entry, [link for link in entry.content.links if link.target == target]
            ).values():
                return path
        raise NotFoundError(f"{id} links to no such file, or it is one that is not shown here.")

    def _files(self, view: View, entry: Entry, links: Iterable[Link]) -> dict[Link, Path]:
        return self._attachments.of(entry, links, view.index.relations, Protection.of(self._workspace, view.index))

    def _survey(self, index: Index) -> Survey:
        if self._last_survey is None or self._last_survey.entries != set(index):
            self._last_survey = Survey(index)
        return self._last_survey
