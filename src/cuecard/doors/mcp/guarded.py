"""Apply the user's guards to the notes that an agent's tools and commands reach."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from cuecard.delivery import lookup, wording
from cuecard.delivery.ledger import Delivery
from cuecard.edits import deletion, provenance
from cuecard.edits.draft import Draft
from cuecard.edits.protection import Protection, without_unreadable
from cuecard.edits.trash import Trash
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError
from cuecard.events import ContextId
from cuecard.index.entry import Entry, analyse
from cuecard.index.relations import Relations
from cuecard.index.team import repository, spaces
from cuecard.knowledge import Knowledge
from cuecard.memory import observation, quoted_files
from cuecard.notes.note import fold
from cuecard.results import (
    Context,
    Decision,
    Explanation,
    Graph,
    Handoff,
    Hit,
    Hits,
    Node,
    Note,
    Observation,
    Problem,
    Recollection,
    Record,
    Trashed,
)
from cuecard.system.files import revision_of
from cuecard.system.project import Mount
from cuecard.workspace import WITHOUT_MODEL, View, Workspace

_Item = TypeVar("_Item", Hit, Note, Handoff, Recollection, Observation, Node)


class GuardedKnowledge(Knowledge):
    """`Knowledge` that refuses guarded writes and named notes that may not be read. Lists leave such notes out."""

    def __init__(self, knowledge: Knowledge, layout: str = "", author: str = provenance.PROGRAM) -> None:
        super().__init__(knowledge._workspace, layout)
        self._writer = Writer(self._workspace, layout, obeys_guards=True, author=author)

    def search(self, query: str = "", tags: str | Iterable[str] = (), limit: int = 10, **filters: Any) -> Hits:
        search, notices = super().search, list[str]()

        def best(count: int) -> Hits:
            notices[:] = (hits := search(query, tags, count, **filters)).notices
            return hits

        return Hits(self._first_readable(best, limit), notices)

    def count_search(self, session: str, answer: str) -> None:
        """Put the size of a search's answer in the ledger, where it counts against any saving."""
        ledger, context_id = self._workspace.view.ledger, ContextId.named(session)
        with suppress(CuecardError):
            if ledger.knows(context_id):  # or the connection would count as a session of its own
                ledger.deliver(context_id, "search", "", lambda _: Delivery(Context(tokens=wording.tokens(answer))))

    def latest_session(self) -> str:
        """The likeliest caller of a tool that no hook tells its session. Empty if there is none."""
        with suppress(CuecardError):
            return self._workspace.view.ledger.latest_session()
        return ""

    def notes(self, tags: str | Iterable[str] = (), **filters: str | None) -> list[Note]:
        return self._readable(super().notes(tags, **filters))

    def tags(self) -> dict[str, int]:
        counts = Counter(sorted(fold(tag) for note in self.notes() for tag in note.tags))
        return dict(counts.most_common())

    def problems(self) -> list[Problem]:
        return without_unreadable(super().problems())

    def why(self, id: str, query: str, session: str | None = None, **work: Any) -> Explanation:
        self.note(id)  # is refused if it may not be read
        return super().why(id, query, session, **work)

    def context(self, *arguments: Any, **options: Any) -> Context:
        context = super().context(*arguments, **options)
        withheld = tuple(map(_screen(self._workspace), context.withheld))
        return replace(context, withheld=withheld, reason=_requoted(context.reason, context.withheld, withheld))

    def ledger(self, session: str | None = None) -> list[Record]:
        return list(screened(self._workspace, super().ledger(session)))

    def trash(self) -> list[Trashed]:
        trash = Trash(self._workspace.project)
        with self._workspace.current(WITHOUT_MODEL) as view:
            draft, protection = Draft(view.index), Protection.of(self._workspace, view.index)
            items = trash.items() if protection.notes else []
            hidden = {
                (item.slip.scope, item.slip.id)
                for item in items
                if any(mount.scope == item.slip.scope for mount in view.index.mounts)
                and protection.block(reads=[deletion.location_of(draft, trash, item).path])
            }
        return [replace(each, title=each.id) if (each.scope, each.id) in hidden else each for each in super().trash()]

    def handoffs(self, limit: int = 1) -> list[Handoff]:
        return self._first_readable(super().handoffs, limit)

    def recall(self, query: str, limit: int = 10, *, wait: bool = True, typing: bool = False) -> list[Recollection]:
        recall = super().recall
        return self._first_readable(lambda count: recall(query, count, wait=wait, typing=typing), limit)

    def observation(self, id: str) -> Observation:
        found = super().observation(id)
        with self._workspace.current(WITHOUT_MODEL) as view:
            Protection.of(self._workspace, view.index).check(reads=_files_of(view, found))
        return found

    def observations(self, *, limit: int | None = 50, **filters: Any) -> list[Observation]:
        latest = partial(super().observations, **filters)
        if limit is None:
            return self._readable(latest(limit=None))
        return self._first_readable(lambda count: latest(limit=count), limit)

    def graph(self, id: str, depth: int = 1) -> Graph:
        """The graph around a note. A note that may not be read keeps its place, with its id for a title."""
        with self._reaching([id]):  # is refused if it may not be read, since its links are part of its text
            pass
        graph = super().graph(id, depth)
        readable = self._readable(graph.nodes)
        hidden = {node.id for node in graph.nodes if node not in readable}
        # The name of a note that is not written exists only in the text that links to it.
        named = {edge.target for edge in graph.edges if edge.source not in hidden}
        unnamed = {node.id for node in graph.nodes if not node.exists and node.id not in named} if hidden else set()
        nodes = (replace(node, title=node.id, warnings=()) if node.id in hidden else node for node in graph.nodes)
        edges = tuple(edge for edge in graph.edges if edge.target not in unnamed)
        return replace(graph, nodes=tuple(node for node in nodes if node.id not in unnamed), edges=edges)

    @contextmanager
    def _reaching(self, names: Sequence[str]) -> Iterator[tuple[View, Relations]]:
        with super()._reaching(names) as (view, relations):
            protection = Protection.of(self._workspace, view.index)
            named = (lookup.relations_for(view, name, relations).names.candidates(name) for name in names)
            protection.check(reads=[path for found in named if len(found) == 1 for path in _sources(view, found[0])])
            yield view, _with_stand_ins(view, relations, protection)

    def _first_readable(self, fetch: Callable[[int], Sequence[_Item]], limit: int) -> list[_Item]:
        """The first `limit` readable items. Fetches more as needed, to fill the places of guarded notes."""
        count = limit
        while len(readable := self._readable(found := fetch(count))) < limit and len(found) >= count:
            count *= 4
        return readable[:limit]

    def _readable(self, items: Sequence[_Item]) -> list[_Item]:
        if not items:
            return []
        with self._workspace.current(WITHOUT_MODEL) as view:
            protection = Protection.of(self._workspace, view.index)
            if not protection.notes:
                return list(items)
            files = [_files_of(view, item) for item in items]
        unreadable = protection.unreadable([path for paths in files for path in paths])
        return [item for item, paths in zip(items, files, strict=True) if unreadable.isdisjoint(paths)]


def _files_of(view: View, item: _Item) -> list[Path]:
    """The file of a note, or those that an observation tells of."""
    if spaces.is_team(item.id):
        return _mirrored(view, item.id, getattr(item, "repository", ""))
    if not observation.is_id(item.id):
        return [Path(entry.path) for entry in view.index.names.candidates(item.id)]
    stored = view.past.store.steps("id = ?", item.id, limit=1)
    return [path for each in stored for path in quoted_files.of(each.draft, view.project.root)]


def _sources(view: View, entry: Entry) -> list[Path]:
    return _mirrored(view, entry.key, entry.repository) if entry.scope == "team" else [Path(entry.path)]


def _mirrored(view: View, note_id: str, pushed_from: str) -> list[Path]:
    """The files of this checkout that a team note may be a copy of. A graph does not say where it was pushed from."""
    if pushed_from not in ("", repository.name_of(view.project)):
        return []
    alike = view.index.names.candidates(spaces.split(note_id)[1])
    return [Path(entry.path) for entry in alike if entry.mount.scope == "project"]


def screened(workspace: Workspace, records: Iterable[Record]) -> Iterator[Record]:
    """The ledger's records, in which a note that may not be read has only its id."""
    screen = _screen(workspace)

    def screened_one(record: Record) -> Record:
        decisions = tuple(map(screen, record.decisions))
        return replace(record, decisions=decisions, reason=_requoted(record.reason, record.decisions, decisions))

    return map(screened_one, records)


def _requoted(reason: str, before: Sequence[Decision], after: Sequence[Decision]) -> str:
    """The reason for a silence, which quotes that of the closest note, as it is once the decisions are screened."""
    for old, new in zip(before, after, strict=True):
        reason = reason.replace(f"{old.id}: {old.reason}", f"{new.id}: {new.reason}")
    return reason


def _screen(workspace: Workspace) -> Callable[[Decision], Decision]:
    with workspace.current(WITHOUT_MODEL) as view:
        protection = Protection.of(workspace, view.index)

    @cache
    def is_hidden(name: str) -> bool:
        with view.index.lock:
            paths = [Path(entry.path) for entry in view.index.names.candidates(name)]
        return bool(protection.block(reads=paths))

    def screen(each: Decision) -> Decision:
        if not (protection.notes and is_hidden(each.id)):
            return each
        # How it matched would tell which of a prompt's words it holds.
        return replace(each, title=each.id, reason="a guard forbids reading it", features={})

    return screen


def _with_stand_ins(view: View, relations: Relations, protection: Protection) -> Relations:
    """Copy the relations so that a required note that may not be read holds only the guard's refusal."""

    @cache
    def meant_by(mount: Mount, folder: str, name: str) -> Entry | None:
        if (named := relations.names.meant_by(mount, folder, name)) is None:
            return None
        entry = relations.successors.get(named, named)
        if (block := protection.block(reads=_sources(view, entry))) is None:
            return named
        text = f"Blocked by the user's note {block.note.id}: {block.violation}.".encode()
        return replace(entry, revision=revision_of(text), analysis=analyse(text, entry.name))

    screened = copy(relations)
    screened.names = copy(relations.names)
    screened.names.meant_by = meant_by  # type: ignore[method-assign]
    return screened
