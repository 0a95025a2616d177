"""What the public API does with observations: keep one, and find them beside memories."""

import math
import re
import time
from collections import Counter
from dataclasses import replace
from datetime import datetime
from itertools import islice

from cuecard.delivery import settled
from cuecard.delivery.policy import POLICY
from cuecard.delivery.verdicts import Judge
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index import find, memories, recency, smalltalk
from cuecard.index.embedder import Embedder
from cuecard.index.filters import Filters
from cuecard.index.index import Index
from cuecard.index.query import STOP_WORDS
from cuecard.memory import excerpts, periods, withdrawal
from cuecard.memory.observation import AGENT, USER, Draft, Sighting, role_of
from cuecard.memory.rank import Ranking
from cuecard.memory.store import Step, timestamp
from cuecard.notes.note import instant
from cuecard.results import Observation, Recollection
from cuecard.system.files import printable
from cuecard.system.patterns import regex
from cuecard.workspace import WITHOUT_MODEL, View, Workspace, is_looked_at

_MOST_CHARACTERS = 16_000_000
_FILE_NAME = regex(r"(?<![\w/.:-])(?:[\w.-]{1,80}/){0,12}[\w-]{1,80}\.[A-Za-z]\w{0,7}\b")
_LAST_WORD = regex(r"(?<![^\W_])[^\W_]{2,40}\Z")
_MOST_SCANNED, _MOST_COMPLETIONS = 1000, 8
MOST_MEMORIES = 50
_EMBEDDING_SECONDS = 0.5
_MEMORY_SCORE = 4.0  # above any observation's
_OUTCOME = "how a conversation that fits ended"
_OUTCOMES, _OUTCOME_TURNS = 4, 2
_ON_REQUEST = replace(POLICY, conversations=replace(POLICY.conversations, bar=0.25))  # somebody is looking for it


def observe(view: View, text: str, session: str, source: str, at: datetime | str | float | None) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise CuecardError(f"The text is over {_MOST_CHARACTERS:,} characters. Give the part that matters.")
    capture, root = view.capture, view.project.root
    if not (text := excerpts.prose(capture.clean(text), view.settings.observation_characters)):
        raise CuecardError("There is no text to observe.")
    files = tuple(dict.fromkeys(name for name in _FILE_NAME.findall(text) if (root / name).is_file()))
    draft = Draft(capture.clean(source[:100]), text, files)
    view.past.add(draft, Sighting(_seconds(at), capture.clean(session), branch=view.project.branch), view.settings)
    return draft.id


def recall(workspace: Workspace, query: str, limit: int, *, wait: bool) -> list[Recollection]:
    """Find the memories and observations that fit a query. Memories come first, since somebody chose to keep them."""
    view = workspace.view
    past, timeouts = view.past, workspace.timeouts
    past.catch_up(None)
    if not is_looked_at(view.index):
        view.index.refresh()
    with view.index.lock:
        saved = bool(view.index.relations.typed[memories.TYPE])
    if not query.strip() or (past.is_empty and not saved):
        return []
    past.embed_for(timeouts.model, timeouts.download, math.inf if wait else _EMBEDDING_SECONDS)
    found = []
    if saved:
        with workspace.current(timeouts) as view:
            found = _memories(view.index, query)[:limit]
    with past.ranked(query) as ranking:
        index, period = ranking.index, ranking.period
        scores = {index.ids[at]: round(score, 4) for at, score in ranking.best(limit - len(found))}
        within, hits = (period.start, period.end) if period else (0, 0), []
        for own_id, source, text, at, session in past.store.latest([*scores], within):
            position = index.ids.position(own_id)
            fit = scores[own_id], round(ranking.closeness(position), 4), ranking.reason(position)
            hits.append(Recollection(own_id, source, text, timestamp(at), session, *fit))
        return [*found, *_marked(_with_outcomes(hits, ranking, past.model.embedder), ranking)][:limit]


def as_typed(workspace: Workspace, query: str, limit: int, *, wait: bool) -> list[Recollection]:
    """`recall`, and then what the words that begin with the query's last one find. If no text has it, those lead."""
    found = recall(workspace, query, limit, wait=wait)
    if (last := _LAST_WORD.search(query)) is None or (begun := last[0].lower()) in STOP_WORDS:
        return found
    with workspace.current(WITHOUT_MODEL) as view:
        texts = [entry.content.body for entry in view.index.relations.typed[memories.TYPE]]
    select = "SELECT text FROM observations WHERE text LIKE ? OR text LIKE ? ORDER BY number DESC LIMIT ?"
    # LIKE ignores the case of ASCII letters only.
    rows = view.past.store.read(lambda: view.past.store.rows(select, f"%{begun}%", f"%{begun.title()}%", _MOST_SCANNED))
    words = Counter(re.findall(rf"(?<![^\W_]){begun}[^\W_]*", "\n".join((*texts, *(row[0] for row in rows))).lower()))
    is_whole = bool(words.pop(begun, 0)) or periods.named_in(query, time.time()) is not None
    if not words:
        return found
    longer = " ".join(word for word, _ in words.most_common(_MOST_COMPLETIONS))
    more = recall(workspace, query[: last.start()] + longer, limit, wait=wait)
    ordered: dict[str, Recollection] = {}
    for each in (*found, *more) if is_whole else (*more, *found):
        ordered.setdefault(each.id, each)
    return list(ordered.values())[:limit]


def latest(view: View, session: str | None, source: str | None, limit: int | None) -> list[Observation]:
    wanted = {name: printable(value) for name, value in {"session": session, "source": source}.items() if value}
    where = " AND ".join(f"{name} = ?" for name in wanted) or "1"
    return view.past.store.observations(where, *wanted.values(), limit=-1 if limit is None else min(limit, 1 << 62))


def named(view: View, own_id: str) -> Observation:
    for observation in view.past.store.observations("id = ?", own_id):
        return observation
    raise NotFoundError(f"There is no observation {own_id}. It may have aged out; `cuecard recall` finds others.")


def _with_outcomes(hits: list[Recollection], ranking: Ranking, embedder: Embedder | None) -> list[Recollection]:
    """Put after the best hit how the conversations that fit ended, or after the hits by word a period's tasks."""
    if not hits:
        return hits

    def hit(step: Step, closeness: float, reason: str) -> Recollection:
        draft, seen = step.draft, step.sighting
        fit = 0, round(max(closeness, ranking.closeness(ranking.index.ids.position(draft.id))), 4), reason
        return Recollection(draft.id, draft.source, draft.text, timestamp(seen.at), seen.session, *fit)

    talks = settled.conversations(ranking, embedder, _ON_REQUEST, "", _OUTCOMES, is_dated=ranking.period is not None)
    if ranking.period and (recap := settled.recap(ranking, talks, POLICY)):
        first = [each for each in hits if ranking.coverage[ranking.index.ids.position(each.id)]]
        first += [hit(turn.step, 0, f"time: {ranking.period.words}") for turn in recap.turns]
    else:
        first = hits[:1]
        for talk in talks:
            by_worth = (turn.step for turn in sorted(talk.turns, key=lambda turn: -turn.worth))
            steps = {step.draft.id: step for step in (talk.step, *by_worth) if step.draft.id != hits[0].id}
            first += [hit(step, talk.evidence, _OUTCOME) for step in islice(steps.values(), _OUTCOME_TURNS)]
    ordered: dict[str, Recollection] = {}
    for each in (*first, *hits):
        above = next(reversed(ordered.values()), hits[0]).score  # a score tells a hit's place
        ordered.setdefault(each.id, replace(each, score=min(each.score or above, above)))
    return list(ordered.values())


def _marked(hits: list[Recollection], ranking: Ranking) -> list[Recollection]:
    """Mark the answers that the user's next words turned down."""
    index, roles = ranking.index, ranking.index.column("role")
    answers = (index.ids.position(hit.id) for hit in hits if role_of(hit.source) == AGENT)
    replies = {index.ids[at]: index.ids[then] for at in answers if roles[then := index.column("next")[at]] == USER}
    said = {row[0]: row[2] for row in index.store.latest([*replies.values()], (0, 0))} if replies else {}
    return [
        replace(hit, reason=f"{hit.reason}; rejected by the user", is_rejected=True)
        if hit.id in replies and withdrawal.rejects(said.get(replies[hit.id], ""), hit.text)
        else hit
        for hit in hits
    ]


def _memories(index: Index, query: str) -> list[Recollection]:
    period = periods.named_in(query, time.time())
    saved = [entry for entry in index if memories.is_memory(entry) and entry not in index.relations.successors]
    if period:
        saved = recency.newest_first(saved, memories.TIME_KEYS)
        saved = [entry for entry in saved if period.start <= (instant(memories.saved_at(entry)) or 0) < period.end]
    reasons = dict.fromkeys(saved, f"time: {period.words}") if period else {}
    judge = Judge.of(index, subject := period.rest if period else query)
    if not period or not smalltalk.is_only_small_talk(subject):
        search = find.TextSearch(index, subject, Filters(type=memories.TYPE))
        found = (entry for entry in search.best(MOST_MEMORIES) if entry in saved)
        fitting = (entry for entry in found if search.shares_words(entry) or judge.judge(entry).verdict != "nothing")
        reasons = {entry: search.hit(entry).reason for entry in fitting}
    return [
        Recollection(
            index.names.id_of(entry),
            memories.TYPE,
            entry.content.body.strip(),
            memories.saved_at(entry),
            "",
            _MEMORY_SCORE,
            1.0,
            reason,
        )
        for entry, reason in reasons.items()
    ]


def _seconds(at: datetime | str | float | None) -> float:
    """Convert a time to seconds since the epoch. None means now, and a time without a zone is local."""
    try:
        moment = datetime.fromisoformat(at) if isinstance(at, str) else at
        seconds = (
            moment.timestamp() if isinstance(moment, datetime) else time.time() if moment is None else float(moment)
        )
        timestamp(seconds)
    except (ValueError, TypeError, OverflowError, OSError) as error:
        raise CuecardError(f"{str(at)[:60]!r} is not a time. Give a datetime, ISO 8601 text, or seconds.") from error
    return seconds
