"""The team scope as a project sees it. Only queries, prompts and names are sent, each with its secrets masked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from cuecard.errors import CuecardError
from cuecard.index import rank
from cuecard.index.entry import Analysis, analyse
from cuecard.index.filters import Filters, UnknownTag
from cuecard.index.find import ON_SUBJECT, Ranked
from cuecard.index.index import Index
from cuecard.index.query import gist
from cuecard.index.relations import Relations
from cuecard.index.team import calls, repository, spaces, wire
from cuecard.index.team.breaker import Pending
from cuecard.index.team.login import Login
from cuecard.index.team.spaces import TeamEntry, TeamNames, TeamRelations
from cuecard.notes.note import fold, strip_suffix
from cuecard.results import Graph, Hit, Hits
from cuecard.system import redaction
from cuecard.system.files import printable, revision_of
from cuecard.system.project import Project

_PATIENT_SECONDS = 10  # when only the team's notes are asked for, so that nothing local is kept waiting
_Answer = TypeVar("_Answer")


class Team:
    def __init__(self, login: Login, project: Project) -> None:
        self._login, self._project = login, project

    def search(self, query: str, filters: Filters, limit: int, *, regex: bool) -> Pending[wire.Hits]:
        """Start a search, for `merged`. It asks for more than the limit, as some hits may be this checkout's own."""
        asked = _search(query, filters, min(2 * limit, limit + 10), regex)
        asked.seconds = self._login.deadline_ms / 4000

        def ask(seconds: float) -> wire.Hits:
            found = calls.call(self._login, "search", asked, wire.Hits, seconds)
            if asked.tags and found.unknown_tags is None:
                found.notices = ()  # any of them may call a tag unknown that a local note has
            return found

        return Pending(self._login, ask)

    def search_alone(self, query: str, filters: Filters, limit: int, *, regex: bool) -> Hits:
        found = self._patiently("search", _search(query, filters, limit, regex), wire.Hits)
        return Hits((_hit(hit, 1) for hit in found.hits), found.notices)

    def merged(
        self, index: Index, own: list[Hit], notices: Sequence[str], asked: Pending[wire.Hits], limit: int
    ) -> Hits:
        """Merge the local hits and the team's into one list, dropping team notes that this checkout has itself."""
        if (found := asked.answer()) is None:
            return Hits(own, (*notices, left_out(asked.why)))
        with index.lock:
            new = [h for h in found.hits if not self.has(index, h.path, h.title, h.repository, h.body_digest)]
        if not new:
            return Hits(own, notices)
        own_weight, team_weight = _weights(own, found)
        hits = [replace(hit, score=round(hit.score * own_weight, 4)) for hit in own]
        hits += [_hit(hit, team_weight) for hit in new]
        if isinstance(own, Ranked):  # by tags or by pattern, a score does not compare
            hits.sort(key=lambda hit: -hit.score)
        return Hits(hits[:limit], _joined_notices(notices, found))

    def offers(self, prompt: str, previous: str) -> Pending[tuple[wire.Offers, list[TeamEntry]]]:
        def ask(seconds: float) -> tuple[wire.Offers, list[TeamEntry]]:
            found = calls.call(self._login, "offers", wire.Prompt(_sent(prompt), _sent(previous)), wire.Offers, seconds)
            return found, list(map(_entry, found.notes))

        return Pending(self._login, ask)

    def fetch(self, names: Sequence[str]) -> tuple[list[TeamEntry], str]:
        """Fetch the team notes among these names. If some names are local, a failure is returned, not raised."""
        asked = wire.Named([_sent(name) for name in names if spaces.is_team(name)][: wire.MAX_NAMES])
        if len(asked.names) == len(names):
            return list(map(_entry, self._patiently("notes", asked, wire.Sources).notes)), ""
        pending = Pending(self._login, lambda seconds: calls.call(self._login, "notes", asked, wire.Sources, seconds))
        found = pending.answer()
        return (list(map(_entry, found.notes)), "") if found else ([], left_out(pending.why))

    def graph(self, name: str, depth: int) -> Graph:
        return self._patiently("graph", wire.Around(_sent(name), depth), Graph)

    def has(self, index: Index, path: str, title: str, pushed_from: str, body_digest: str) -> bool:
        """Whether the checkout has this text, or its own version of this file of its repository."""
        name = spaces.split(path)[1]
        for own in index.names.called(strip_suffix(name.rpartition("/")[2])) | index.names.called(title):
            same_file = own.mount.scope == "project" and fold(Path(own.path).as_posix()).endswith(f"/{fold(name)}")
            if (same_file and pushed_from == self._repository) or wire.digest(own.content.body.encode()) == body_digest:
                return True
        return False

    @cached_property
    def _repository(self) -> str:
        return repository.name_of(self._project)

    def _patiently(self, route: str, question: msgspec.Struct, kind: type[_Answer]) -> _Answer:
        return calls.call(self._login, route, question, kind, max(_PATIENT_SECONDS, self._login.deadline_ms / 1000))


def joined(local: Relations, entries: Sequence[TeamEntry], absence: str = "") -> Relations:
    """Build the names and relations of the local notes and these team notes together."""
    names = TeamNames(local.names, absence)
    relations = TeamRelations(names, local)
    for entry in entries:
        names.add(entry)
        relations.add(entry)
    return relations


def left_out(why: str) -> str:
    return f"Team notes are left out: {why}"


def _weights(own: list[Hit], found: wire.Hits) -> tuple[float, float]:
    """Factors for the local and the team's scores, which are relative. The team's rank lower, unless only they fit."""
    if not own:
        return 1, 1
    if not isinstance(own, Ranked):
        return 1, rank.SHARED_WEIGHT
    exact = own[0].score > 1  # it has the name or an identifier
    if not exact and own.meaning <= ON_SUBJECT * found.meaning and own.words < found.words:
        return ON_SUBJECT * rank.SHARED_WEIGHT, 1
    behind = min(found.meaning / own.meaning, 1) if own.meaning > 0 < found.meaning else 1
    return 1, rank.SHARED_WEIGHT * behind * min(own[0].score / max(found.hits[0].score, 1e-3), 1)


def _joined_notices(own: Sequence[str], found: wire.Hits) -> list[str]:
    """Merge both sides' notices. A tag is reported as unknown only if it is to both, and with the local advice."""
    unknown = found.unknown_tags or {}
    kept = [each for each in own if not isinstance(each, UnknownTag) or each.tag in unknown]
    return kept + [each for each in found.notices if each not in unknown.values()]


def _search(query: str, filters: Filters, limit: int, regex: bool) -> wire.Search:
    folder, category, type = (each and printable(each) for each in (filters.folder, filters.category, filters.type))
    text = redaction.mask(printable(query)).text if regex else _sent(query)
    return wire.Search(text, filters.tags[: wire.MAX_NAMES], min(limit, wire.MAX_HITS), regex, folder, category, type)


def _sent(text: str) -> str:
    """The text as it leaves this machine. It is masked before it is cut, since half a secret is not recognised."""
    return gist(redaction.mask(printable(text)).text).replace(redaction.MASK, " ")


def _hit(hit: wire.Hit, weight: float) -> Hit:
    own = msgspec.structs.asdict(hit)
    own.update(path=Path(hit.path), score=round(hit.score * weight, 4))
    del own["body_digest"]
    return Hit(scope="team", **own)


def _entry(source: wire.Source) -> TeamEntry:
    mount, revision = spaces.mount_of(wire.checked_space(source.space), "team"), revision_of(source.data)
    if len(source.data) > wire.MAX_NOTE_BYTES:
        raise CuecardError(f"The server sent a note of over {wire.MAX_NOTE_BYTES >> 20} MB. Upgrade cuecard.")
    analysis = _analysed(source.data, source.name)
    return TeamEntry(mount, source.name, revision, b"", analysis, -1, source.repository, source.commit)


@lru_cache(maxsize=64)
def _analysed(data: bytes, name: str) -> Analysis:
    return analyse(data, name)
