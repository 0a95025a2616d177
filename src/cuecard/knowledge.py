"""The public API. It only wires the parts below it."""

import logging
import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from cuecard import hook_answers, hosts, recollection
from cuecard.delivery import (
    inquiries,
    loader,
    lookup,
    pipeline,
    queries,
    skill_search,
    team_offers,
    working_state,
)
from cuecard.delivery.hook import Hook
from cuecard.delivery.ledger import AlreadyDelivered
from cuecard.delivery.queries import Recipient
from cuecard.edits import cues, erasure
from cuecard.edits.cues import Entries
from cuecard.edits.new_notes import NewNote
from cuecard.edits.note_edit import Edit
from cuecard.edits.provenance import PROGRAM
from cuecard.edits.trash import Trash
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError
from cuecard.events import (
    MAIN_AGENT,
    Audience,
    Caller,
    ContextId,
    Event,
    Inquiry,
    Prompt,
    Response,
)
from cuecard.index import find, graph, memories, recency
from cuecard.index.filters import Filters, unknown_tag_notices
from cuecard.index.relations import Relations
from cuecard.index.team import spaces
from cuecard.index.team.client import joined
from cuecard.memory import observation
from cuecard.notes.handoffs import as_items
from cuecard.notes.note import as_list, distinct_tags, fold
from cuecard.results import (
    Change,
    Context,
    Explanation,
    Forgotten,
    Graph,
    Handoff,
    Hits,
    Memory,
    Note,
    Observation,
    Problem,
    Recollection,
    Record,
    Trashed,
)
from cuecard.system import places
from cuecard.system.files import printable
from cuecard.workspace import WITHOUT_MODEL, View, Workspace

_MOST_UNSAVED = 20
FOR_DOORS = frozenset({"handle", "inquire", "plan_to_forget", "carry_out"})  # no part of the documented API
OFF = "cuecard is off: CUECARD_OFF is set."


# Warnings reach callers as notices; without this, `logging` would print them a second time.
logging.getLogger("cuecard").addHandler(logging.NullHandler())


class Knowledge:
    """A project's notes. Every call sees the files as they are now, and any thread may call."""

    def __init__(self, workspace: Workspace, layout: str = "", *, records_misses: bool = True) -> None:
        self._workspace = workspace
        self._records_misses = records_misses and not workspace.lone_vault
        self._writer = Writer(workspace, layout)

    @classmethod
    def open(
        cls, project_dir: str | os.PathLike[str] | None = None, *, vault: str | os.PathLike[str] | None = None
    ) -> Self:
        """Open the project around a folder (by default the current one), or one folder of Markdown by itself."""
        if project_dir is not None and vault is not None:
            raise CuecardError("Give a project folder or a vault, not both.")
        folder = Path(os.path.expanduser(vault if vault is not None else project_dir or "."))
        return cls(Workspace(folder, os.environ, lone_vault=vault is not None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def indexing(self) -> bool:
        """Whether notes are still being read or embedded in the background."""
        return self._workspace.busy

    def close(self) -> None:
        self._workspace.close()

    def search(
        self,
        query: str = "",
        tags: str | Iterable[str] = (),
        limit: int = 10,
        *,
        regex: bool = False,
        folder: str | None = None,
        category: str | None = None,
        type: str | None = None,
        scope: str | None = None,
        typing: bool = False,
    ) -> Hits:
        """Search by text, by regular expression, or with no query by tags. One hit a note, best first.

        A last word that no note has is taken for the start of one. While the user is `typing`, any last word is.
        """
        _check_limit(limit)
        filters = Filters(distinct_tags(as_list(tags)), folder, category, type, scope)
        by_text = bool(query and query.strip()) and not regex
        if by_text:
            find.expect(self._workspace.view.index, query)
        # Memories are private, and so is looking for one.
        team = self._workspace.team if limit and (query or filters) and type != memories.TYPE else None
        if scope and fold(scope) == "team":
            if team:
                return team.search_alone(query, filters, limit, regex=regex)
            if self._workspace.team is None:
                return Hits((), ("Team notes need `cuecard team login URL`, and are left out with --vault.",))
        asked = team.search(query, filters, limit, regex=regex) if team and not scope else None
        with self._workspace.current(self._workspace.timeouts if by_text else WITHOUT_MODEL) as view:
            if by_text:
                hits = find.by_text(view.index, query, filters, limit, is_typing=typing)
            elif query and regex:
                hits = find.by_pattern(view.index, query, filters, limit)
            else:
                hits = find.by_tags(view.index, filters, limit) if filters else []
            hits = skill_search.among(view, hits, query or "", filters, limit, regex=regex)
            notices = (*unknown_tag_notices(view.index, filters.tags), *(view.notices if by_text else view.warnings))
            named = (view.index.names.at(hit.path) for hit in hits if view.index.relations.typed[memories.TYPE])
            shown = [entry.key for entry in named if entry and memories.is_memory(entry)]
        found = team.merged(view.index, hits, notices, asked, limit) if team and asked else Hits(hits, notices)
        view.past.looked_up(shown)
        is_miss = by_text and limit and not found and not filters and self._records_misses
        if is_miss and not view.past.is_just_hushed:  # an agent may check that what it erased is gone
            pipeline.record_miss(view, query)
        return found

    def context(
        self,
        prompt: str,
        session: str | None = None,
        *,
        files: str | Iterable[str] = (),
        agent: str = MAIN_AGENT,
        edits: str | Iterable[str] = (),
        command: str = "",
        host: str = "",
        mandatory: bool = True,
    ) -> Context:
        """What a prompt hook would deliver. With a session it is recorded, and never delivered there again.

        `files`, named from the project's top, bring the notes that reading them would. With `edits` (files too) or a
        shell `command`, and an empty prompt, it is what that tool call would get. Nothing is run. With a `host`,
        it has the instruction files that this host does not load, and lacks what it does. Without `mandatory`, the
        notes that a session's start gives come only if the prompt calls for them.
        """
        if places.switched_on("CUECARD_OFF"):
            return Context(reason=OFF)
        with self._workspace.current(self._workspace.timeouts) as view:
            to = Recipient(
                _context_id(session), _audience(host, agent), self._workspace.team, has_mandatory=not mandatory
            )
            asked = queries.supposed(view.project.root, prompt, _strings(files), _strings(edits), command)
            return pipeline.deliver(view, asked, to).context

    def handle(self, caller: Caller, event: Event, hook: Hook, *, is_visit: bool = False) -> Response:
        """Answer a hook's event. On a visit, the session belongs to another project."""
        return hook_answers.answer(self._workspace, caller, event, hook, is_visit=is_visit)

    def inquire(self, inquiry: Inquiry, session: str = "", host: str = "", *, is_agents: bool = False) -> list[str]:
        """Answer a user inside a host, about a session that a hook has seen or else the latest."""
        with self._workspace.current(self._workspace.timeouts if inquiry.name else WITHOUT_MODEL) as view:
            known = ContextId(ContextId.named(session).session)
            to = Recipient(known if session and view.ledger.knows(known) else None, _audience(host))
            return inquiries.answer(view, inquiry, to, is_agents=is_agents)

    def load(
        self,
        ids: str | Iterable[str],
        section: str | None = None,
        *,
        page: int = 1,
        force: bool = False,
        session: str | None = None,
    ) -> Context:
        """Notes as an agent gets them: with what they require, in pages, and in a session only once."""
        context_id = _context_id(session)
        request = loader.Request(self._names(ids), printable(section) if section else None, page, force)
        with self._reaching(request.names) as (view, relations):
            load = partial(loader.load, lambda name: lookup.relations_for(view, name, relations), request)
            if context_id is None:
                return load(AlreadyDelivered()).context
            return view.ledger.deliver(context_id, "load", "", load).context

    def note(self, id: str) -> Note:
        """The note with this id, path, file name, title or alias."""
        with self._reaching([id]) as (view, relations):
            relations = lookup.relations_for(view, id, relations)
            return relations.note(relations.names.resolve(id))

    def notes(
        self,
        tags: str | Iterable[str] = (),
        *,
        folder: str | None = None,
        category: str | None = None,
        type: str | None = None,
        scope: str | None = None,
    ) -> list[Note]:
        """Every note that fits the filters, newest first."""
        filters = Filters(distinct_tags(as_list(tags)), folder, category, type, scope)
        with self._workspace.current(WITHOUT_MODEL) as view:
            return [view.index.relations.note(entry) for entry in recency.newest_first(filters.select(view.index))]

    def tags(self) -> dict[str, int]:
        """Each tag, in lower case, with its number of notes; the most used first."""
        with self._workspace.current(WITHOUT_MODEL) as view:
            counts = Counter({tag: len(view.index.tagged[tag]) for tag in sorted(view.index.tagged)})
            return dict(counts.most_common())

    def problems(self) -> list[Problem]:
        """Files that were skipped or only partly understood."""
        with self._workspace.current(WITHOUT_MODEL) as view:
            return view.index.problems()

    def index(self, progress: Callable[[int, int], None] | None = None) -> tuple[str, ...]:
        """Return once every note is embedded, calling `progress(done, total)`. Gives notices if it cannot."""
        view = self._workspace.configure()
        view.index.refresh()
        if len(view.index):
            view.index.embed_all(progress)
        if len(view.instructions):
            view.instructions.embed_all(None)
        if view.skills.read(view.prepare):
            view.skills.index.embed_all(None)
        if view.past.store.count():
            view.past.age(view.settings)
            view.past.embed_for(None, None, math.inf)
        view.ledger.log.index()
        return view.notices

    def why(
        self,
        id: str,
        query: str,
        session: str | None = None,
        *,
        files: str | Iterable[str] = (),
        edits: str | Iterable[str] = (),
        command: str = "",
        host: str = "",
    ) -> Explanation:
        """Why a search for `query` finds the note or not, and why that prompt would deliver it or not.

        `files`, `edits`, `command` and `host` are as for `context`.
        """
        if spaces.is_team(id) and (team := self._workspace.team):
            note_id, hits = self.note(id).id, self.search(query, limit=50)
            with self._workspace.current(self._workspace.timeouts) as view:
                context = pipeline.deliver(view, Prompt(query), Recipient(team=team)).context
            return team_offers.explained(note_id, hits, context)
        with self._workspace.current(self._workspace.timeouts) as view:
            names = lookup.relations_for(view, id, view.index.relations).names
            entry = names.resolve(id)
            rank, search = None, "an instruction file is delivered, but is not among the notes that are searched"
            if (holder := view.holder(entry)) is view.skills.index:
                rank, search = skill_search.explained(view, entry, query)
            elif holder is not view.instructions:
                rank, search = find.explain(holder, query, entry)
            asked = queries.supposed(view.project.root, query, _strings(files), _strings(edits), command)
            outcome, delivery = pipeline.explain(view, entry, asked, Recipient(_context_id(session), _audience(host)))
            if places.switched_on("CUECARD_OFF"):
                outcome, delivery = "withheld", OFF
            return Explanation(names.id_of(entry), rank, search, outcome, delivery, view.notices)

    def ledger(self, session: str | None = None) -> list[Record]:
        """What this project's sessions, or one of them, were given and why; oldest first."""
        return self._workspace.configure().ledger.records(session and printable(session))

    def mute(self, id: str, muted: bool = True) -> Note:
        """Stop delivering a note unasked in this project, for this user. Search and load still find it."""
        with self._reaching([id]) as (view, relations):
            relations = lookup.relations_for(view, id, relations)
            entry = relations.names.resolve(id)
            view.ledger.set_muted(entry.key, muted)
            return relations.note(entry)

    def save(
        self,
        title: str,
        content: str,
        tags: str | Iterable[str] = (),
        *,
        scope: str = "project",
        folder: str = "",
        description: str = "",
        type: str = "",
        related: str | Iterable[str] = (),
        supersedes: str | Iterable[str] = (),
        force: bool = False,
        author: str = PROGRAM,
        paths: str | Iterable[str] = (),
        commands: str | Iterable[str] = (),
        keywords: str | Iterable[str] = (),
        always: bool = False,
        guards: Entries = (),
        checks: Entries = (),
    ) -> Change:
        """Write a new note, never over an old one. Raises `DuplicateError` for a rewording, unless forced.

        Cues, `guards` and `checks` are as in frontmatter; those two may also be YAML or JSON text. The notices say
        what each new check matches.
        """
        named = (self._names(related), self._names(supersedes))
        new = NewNote(title, content, author, _strings(tags), folder, description, type, *named, force)
        given = cues.as_fields(paths, commands, keywords, guards, checks, always=always)
        return self._writer.save(scope, replace(new, cues=given))

    def edit(
        self,
        id: str,
        *,
        append: str | None = None,
        section: str | None = None,
        content: str | None = None,
        old: str | None = None,
        new: str | None = None,
        title: str | None = None,
        description: str | None = None,
        tags: str | Iterable[str] | None = None,
        add_tags: str | Iterable[str] = (),
        remove_tags: str | Iterable[str] = (),
        supersedes: str | Iterable[str] = (),
        revision: str | None = None,
        author: str | None = None,
        paths: str | Iterable[str] = (),
        commands: str | Iterable[str] = (),
        keywords: str | Iterable[str] = (),
        always: bool = False,
        guards: Entries = (),
        checks: Entries = (),
        remove: str | Iterable[str] = (),
    ) -> Change:
        """Change only what is asked. `content` replaces the body; `section` confines it, `append` and `old`.

        Raises `OutdatedError` if `revision` is given and the note has changed since. `author` goes into OKF's
        `generated`, if the note has that. Cues, guards and checks are added to the note's own; `remove` takes out
        those with a pattern, or a whole key such as `checks`.
        """
        tag_lists = (None if tags is None else _strings(tags), _strings(add_tags), _strings(remove_tags))
        wanted = Edit(append, section, content, old, new, title, description, *tag_lists, self._names(supersedes))
        given = cues.as_fields(paths, commands, keywords, guards, checks, always=always)
        return self._writer.edit(id, replace(wanted, cues=given, remove=_strings(remove)), revision, author)

    def move(self, id: str, to: str | None = None, *, scope: str | None = None) -> Change:
        """Give a note a new name, folder (ending in a slash) or scope, and repair the links to and from it."""
        return self._writer.move(id, to or "", scope)

    def delete(self, id: str, *, purge: bool = False) -> Change:
        """Put a note in the trash and clean references to it. `purge` erases it from trash, index and ledger."""
        return self._writer.purge(id) if purge else self._writer.delete(id)

    def restore(self, id: str) -> Change:
        """Bring a note back from the trash, with the references to it."""
        return self._writer.restore(id)

    def trash(self) -> list[Trashed]:
        """The deleted notes, the latest first."""
        slips = (item.slip for item in Trash(self._workspace.project).items())
        return [Trashed(slip.id, slip.title, slip.scope, slip.deleted) for slip in slips]

    def link(self, id: str, other: str) -> Change:
        """Add each note to the other's `related`."""
        return self._writer.link(id, other)

    def unlink(self, id: str, other: str) -> Change:
        """Take each note out of the other's `related`."""
        return self._writer.unlink(id, other)

    def graph(self, id: str, depth: int = 1) -> Graph:
        """The notes that are up to three links away, in either direction."""
        if spaces.is_team(id) and (team := self._workspace.team):
            return team.graph(id, depth)
        with self._workspace.current(WITHOUT_MODEL) as view:
            return graph.around(view.index.relations, view.index.names.resolve(id), depth)

    def save_handoff(
        self,
        summary: str,
        decisions: str | Iterable[str] = (),
        pending: str | Iterable[str] = (),
        files_modified: str | Iterable[str] = (),
        *,
        scope: str = "local",
        author: str = PROGRAM,
    ) -> Change:
        """Record where work stopped. The next session on this branch starts with what is pending."""
        lists = (as_items(decisions), as_items(pending), as_list(files_modified))
        return self._writer.save_handoff(scope, summary, lists, author)

    def handoffs(self, limit: int = 1) -> list[Handoff]:
        """The latest handoffs, of any branch. A session that left work open without saving one has one made for it."""
        with self._workspace.current(WITHOUT_MODEL) as view:
            latest = recency.latest_handoffs(view.index, self._workspace.project.name)
            saved = [recency.handoff(view.index, entry) for entry in latest[: max(limit, 0)]]
            unsaved = working_state.unsaved(
                view.past.store, view.index, view.project, view.settings, None, _MOST_UNSAVED
            )
            made = [state.handoff() for state in islice(unsaved, min(max(limit, 0), _MOST_UNSAVED))]
            return sorted((*saved, *made), key=working_state.created_at, reverse=True)[: max(limit, 0)]

    def remember(self, text: str, *, scope: str = "local", author: str = PROGRAM) -> Change:
        """Keep a fact as a private note, in the local or the user scope."""
        return self._writer.remember(scope, text, author)

    def memories(self, query: str = "", limit: int = 20, *, scope: str | None = None) -> list[Memory]:
        """The memories that fit a query, best first; without one, the newest."""
        _check_limit(limit)
        with self._workspace.current(WITHOUT_MODEL) as view:
            others = sum(not memories.is_memory(entry) for entry in view.index.relations.typed[memories.TYPE])
        hits = self.search(query, limit=limit + others, type=memories.TYPE, scope=scope)
        with self._workspace.current(WITHOUT_MODEL) as view:
            found = [(hit, e) for hit in hits if (e := view.index.names.at(hit.path)) and memories.is_memory(e)]
            return [Memory(hit.id, hit.scope, memories.saved_at(e), e.content.body.strip()) for hit, e in found[:limit]]

    def observe(
        self, text: str, session: str | None = None, source: str = "", at: datetime | str | float | None = None
    ) -> str:
        """Record that something happened, masked and trimmed, and give its id. A repeat has the id of the first."""
        return recollection.observe(self._workspace.view, text, session or "", source or "", at)

    def recall(self, query: str, limit: int = 10, *, wait: bool = True, typing: bool = False) -> list[Recollection]:
        """The memories and observations that fit a query's words, meaning and time, best first.

        Without `wait`, a long backlog of observations is matched by keyword, and embedded in the background.
        With `typing`, the last word also finds those that begin with it.
        """
        _check_limit(limit)
        if typing:
            return recollection.as_typed(self._workspace, printable(query), limit, wait=wait)
        return recollection.recall(self._workspace, printable(query), limit, wait=wait)

    def observation(self, id: str) -> Observation:
        return recollection.named(self._workspace.configure(), printable(id))

    def observations(
        self, *, session: str | None = None, source: str | None = None, limit: int | None = 50
    ) -> list[Observation]:
        """The latest first. With a limit of None, all of them."""
        _check_limit(limit or 0)
        return recollection.latest(self._workspace.configure(), session, source, limit)

    def forget(self, id: str, *, check: Callable[[Forgotten], object] | None = None) -> Change:
        """Erase a memory or an observation from every store, with all that `forgotten_with` lists.

        Any other note is refused. The notices name the notes that still hold some of it. `check` is given that list
        before anything is erased, and may raise to call it off.
        """
        plan = self.plan_to_forget(id)
        if check:
            check(plan.going)
        return self.carry_out(plan)

    def forgotten_with(self, id: str) -> Forgotten:
        """What else `forget` would erase: the prompt that it came from, and what repeated it. Nothing is changed."""
        return self.plan_to_forget(id).going

    def plan_to_forget(self, id: str, earlier: erasure.Plan | None = None) -> erasure.Plan:
        """Work out what `forget` does. An `earlier` plan, on which the user has been asked, stands if it can."""
        if earlier and not earlier.is_outdated(self._workspace):
            return earlier
        if observation.is_id(id):
            self._workspace.configure().past.catch_up(None)
            return erasure.of_observation(self._workspace, self.observation(id))
        with self._reaching([id]) as (_, relations):
            note = relations.note(entry := relations.names.resolve(id))
        if not memories.is_memory(entry):
            raise CuecardError(f"{note.id} is a note, not a memory, so it is kept. Delete it as a note instead.")
        return erasure.of_memory(self._workspace, entry, note)

    def carry_out(self, plan: erasure.Plan, *, is_begun: bool = False) -> Change:
        return plan.carry_out(self._workspace, self._writer, is_begun=is_begun)

    def keep_listings(self) -> None:
        """From now on keep OKF's index.md and log.md in the project's vault, as in one that cuecard created."""
        self._writer.keep_listings()

    @contextmanager
    def _reaching(self, names: Sequence[str]) -> Iterator[tuple[View, Relations]]:
        """The notes, joined by those of the team that are named."""
        team = self._workspace.team if any(map(spaces.is_team, names)) else None
        fetched = team.fetch(names) if team else None
        with self._workspace.current(WITHOUT_MODEL) as view:
            yield view, joined(view.index.relations, *fetched) if fetched else view.index.relations

    def _names(self, given: str | Iterable[str]) -> list[str]:
        """A list of notes from a caller. A file's name may have a comma in it."""
        if not (names := _strings(given)):
            return []
        with self._workspace.current(WITHOUT_MODEL) as view:
            return [each for name in names for each in ([name] if view.index.names.candidates(name) else as_list(name))]


def _check_limit(limit: int) -> None:
    if limit < 0:
        raise CuecardError(f"The limit is {limit}, but must be 0 or more.")


def _strings(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _context_id(session: str | None) -> ContextId | None:
    return ContextId.named(session) if session else None


def _audience(host: str, agent: str = MAIN_AGENT) -> Audience:
    return Audience(host and hosts.named(host).name, agent)
