"""Memories and observations: find them, forget one, or make a project note of it."""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response

from cuecard.doors.web import as_markdown
from cuecard.doors.web.site import MOST_ITEMS, Site, number, paged, redirect, refused
from cuecard.edits.new_notes import first_sentence
from cuecard.errors import CuecardError, DuplicateError, NotFoundError
from cuecard.index import memories
from cuecard.knowledge import Knowledge
from cuecard.memory import observation
from cuecard.recollection import MOST_MEMORIES
from cuecard.results import Forgotten, Observation
from cuecard.system.phrases import shortened

_ITEMS = 30
_FILTERS = ("q", "source", "session")


class _UnseenError(Exception):
    """More would be erased than the page has shown."""


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    source: str
    text: str
    at: str = ""
    session: str = ""
    remark: str = ""


@dataclass(frozen=True, slots=True)
class MemoryPages:
    site: Site
    knowledge: Knowledge

    def show(self, request: Request) -> Response:
        asked = {name: request.query_params.get(name, "").strip() for name in _FILTERS}
        limit = number(request, "limit", _ITEMS, MOST_ITEMS)
        id = request.query_params.get("id")
        try:
            found = [self._item(id)] if id else self._items(asked, limit + 1)
        except CuecardError as error:
            if id:
                raise
            found, request.state.refusal = [], str(error)
        items, more = paged(request, found, _ITEMS)
        recalled = sum(item.source == memories.TYPE for item in items) if asked["q"] else 0
        going = self.knowledge.forgotten_with(id) if id else Forgotten()
        shown: dict[str, object] = {"items": items, "more": more, "going": going, "sources": observation.CAPTURED}
        shown["most_memories"] = recalled if recalled >= MOST_MEMORIES else 0
        return self.site.page(request, "memory.html", 200, asked=asked, limit=limit, **shown)

    def forget(self, request: Request) -> Response:
        """Erase a memory or an observation. If more would go than the page has shown, show that first instead."""
        form = request.state.form
        place = {name: form[name] for name in (*_FILTERS, "limit")}
        going: list[Observation] = []

        def check(found: Forgotten) -> None:
            going.extend(found)
            if {each.id for each in found} - set(form.get("going", "").split()):
                raise _UnseenError

        try:
            change = self.knowledge.forget(form["id"], check=check)
        except _UnseenError:
            self.site.news.append("Nothing is erased yet. More would go with this: see below, then press Forget again.")
            return redirect(request, "/memory", id=form["id"], **place)
        except CuecardError as error:
            return self.show(refused(request, error, "/memory", **place))
        went = "; ".join(f"the {each.source or 'observation'} “{shortened(each.text, 60)}”" for each in going)
        self.site.news.append(" ".join((f"Forgotten, with {went}." if went else "Forgotten.", *change.notices)))
        return redirect(request, "/memory", **place)

    def draft(self, request: Request) -> Response:
        item = self._item(request.query_params.get("id", ""))
        title, text = item.text.partition("\n")[0], item.text
        if item.source in as_markdown.SOURCES:
            text = as_markdown.of(text)
        else:
            title = first_sentence(title).rstrip(".")
        return self.site.page(request, "promote.html", id=item.id, title=shortened(title, 100), text=text)

    def promote(self, request: Request) -> Response:
        """Save a memory or observation as a project note. The memory is trashed, so it is not delivered twice.

        A memory in the user scope stays, since other projects have it too. So does an observation, as history.
        """
        typed = {name: request.state.form[name] for name in ("id", "title", "text")}
        try:
            memory = self.knowledge.note(typed["id"]) if self._item(typed["id"]).source == memories.TYPE else None
            tags, force = memory.tags if memory else (), bool(request.state.form["force"])
            change = self.knowledge.save(typed["title"], typed["text"], tags, force=force)
        except CuecardError as error:
            twin = error.existing if isinstance(error, DuplicateError) else ""
            return self.site.page(request, "promote.html", 400, **typed, error=error, twin=twin)
        done = ["Saved as a project note. Commit it to share it."]
        if memory and memory.scope == "user":
            done.append("The memory stays, for your other projects.")
        elif memory:
            try:
                self.knowledge.delete(str(memory.path))
            except CuecardError as error:
                done.append(f"The memory stays: {error}")
        # Not that the memory says the same.
        notices = (each for each in change.notices if not (memory and each.startswith(memory.id)))
        self.site.news.append(" ".join((*done, *notices)))
        return redirect(request, "/note", id=change.id)

    def _items(self, asked: dict[str, str], limit: int) -> list[Item]:
        query, source, session = asked["q"], asked["source"], asked["session"]
        if query:
            found = self.knowledge.recall(query, MOST_ITEMS if source or session else limit, typing=True)
            items = [Item(each.id, each.source, each.text, each.at, each.session, each.reason) for each in found]
            return [item for item in items if source in ("", item.source) and session in ("", item.session)]
        items = []
        if source in ("", memories.TYPE) and not session:
            kept = self.knowledge.memories(limit=limit)
            items += [Item(each.id, memories.TYPE, each.text, each.saved, remark=each.scope) for each in kept]
        observed = self.knowledge.observations(session=session, source=source, limit=limit)
        return sorted([*items, *map(_observed, observed)], key=lambda item: item.at, reverse=True)

    def _item(self, id: str) -> Item:
        if observation.is_id(id):
            return _observed(self.knowledge.observation(id))
        note = self.knowledge.note(id)
        if note.type.lower() != memories.TYPE:
            raise NotFoundError(f"{note.id} is a note, not a memory or an observation.")
        return Item(note.id, memories.TYPE, note.body.strip(), remark=note.scope)


def _observed(seen: Observation) -> Item:
    remarks = ((f"{seen.count:,} times" if seen.count > 1 else ""), seen.host, seen.branch)
    return Item(seen.id, seen.source, seen.text, seen.at, seen.session, "; ".join(filter(None, remarks)))
