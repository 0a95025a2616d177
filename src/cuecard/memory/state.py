"""Where a session's work stands, read from its observations. Nothing has to be saved when it ends."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cuecard.index import recency
from cuecard.memory import changes, excerpts, fitness
from cuecard.memory.observation import ANSWER, COMMAND, EDIT, FAILURE, FIX, PROMPT, TODO, WITHDRAWN
from cuecard.memory.store import Step, Store, timestamp
from cuecard.results import Handoff
from cuecard.system.classes import dataclass

PREFIX = "session:"

_STEPS = 2000  # the latest of a session, which are all that is read
_MOST_FILES = 12


@dataclass(frozen=True, slots=True)
class State:
    session: str
    at: float  # of its last change, failure or to-do
    host: str
    branch: str
    goal: str
    request: str  # the latest, if that is not the goal
    todos: tuple[str, ...]
    failure: str
    files: tuple[str, ...]  # the latest first
    fixes: tuple[str, ...]
    answer: str

    def lines(self) -> list[str]:
        """The state as labelled lines, the most needed first."""
        more = f" and {len(self.files) - _MOST_FILES} more" if len(self.files) > _MOST_FILES else ""
        labelled = (
            ("Goal", self.goal),
            ("Files changed", ", ".join(self.files[:_MOST_FILES]) + more),
            ("Last failure", self.failure.removeprefix("Failed: ")),
            *(("To do", todo) for todo in self.todos),
            ("Latest request", self.request),
            ("Last answer", self.answer),
            *(("Solved", fix.removeprefix("Failed: ")) for fix in self.fixes),
        )
        return [f"{label}: {excerpts.cut(' '.join(text.split()), 400)}" for label, text in labelled if text]

    def handoff(self) -> Handoff:
        pending = (*self.todos, *filter(None, (" ".join(self.failure.split()),)))
        body = "\n".join(f"- {line}" for line in self.lines())
        return Handoff(
            PREFIX + self.session, "local", timestamp(self.at), self.branch, self.goal, (), pending, self.files, body
        )


def of_session(store: Store, session: str, may_read: Callable[[Step], bool]) -> State | None:
    return _state(store, steps, may_read) if (steps := _steps(store, session)) else None


def left_open(store: Store, session: str, root: Path, may_read: Callable[[Step], bool]) -> State | None:
    """A session's state, checked against the work tree as it is now. None if nothing is left to do."""
    if not (steps := _steps(store, session)):
        return None
    own = _state(store, steps, may_read)
    edits = [step for step in reversed(steps) if step.draft.source == EDIT]
    lasting = [step for step in changes.lasting(edits) if _is_in_force(step)]
    edited = {name for step in lasting for name in step.draft.files}
    undone = changes.undone_files(lasting, root)
    if edits and edited <= undone:
        # It was thrown away, and with it what had been planned, unless the session went on afterwards.
        later = (step for step in steps if step.sighting.key and step.sighting.at > edits[-1].sighting.at)
        return own if not edited and any(later) else None
    commits = (step for step in steps if step.draft.source == COMMAND and "git commit" in step.draft.command)
    committed_at = next((step.sighting.at for step in commits), 0)
    uncommitted = changes.uncommitted_files(lasting, root, committed_at) - undone
    own = replace(own, files=tuple(name for name in own.files if name in uncommitted or name not in edited))
    if edited and not uncommitted and own.failure and changes.last_commit_at(root) + 1 > own.at:
        own = replace(own, failure="")
    return own if uncommitted or own.failure or own.todos else None


def _is_in_force(step: Step) -> bool:
    """Whether a step still counts: it was not withdrawn, or is a rejected edit that the work tree still holds."""
    return step.draft.verdict != WITHDRAWN or (bool(step.draft.checkout) and not changes.undone_files([step]))


def _steps(store: Store, session: str) -> list[Step]:
    return store.steps("session = ?", session, order="at DESC, step DESC", limit=_STEPS)


def _state(store: Store, steps: list[Step], may_read: Callable[[Step], bool]) -> State:
    session = steps[0].sighting.session

    def latest(source: str, *, unsettled: bool = False) -> list[Step]:
        return [step for step in steps if step.draft.source == source and (step.sighting.key or not unsettled)]

    def texts(found: list[Step]) -> list[str]:
        return [fit.draft.text for step in found if may_read(step) and (fit := fitness.unasked(store, step))]

    edits, failures, todos = latest(EDIT), latest(FAILURE, unsettled=True), latest(TODO, unsettled=True)
    first = store.steps(f"session = ? AND source = '{PROMPT}'", session, limit=1)
    goal, request = "".join(texts(first)), "".join(texts(latest(PROMPT)[:1]))
    worked = [step for step in steps if step.draft.source in (EDIT, COMMAND) and _is_in_force(step)]
    times, horizon = (step.sighting.at for step in (*edits, *failures, *todos, steps[-1])), recency.horizon()
    return State(
        session,
        max((at for at in times if at <= horizon), default=0),
        steps[0].sighting.host,
        steps[0].sighting.branch,
        goal,
        "" if request == goal else request,
        tuple(dict.fromkeys(texts(todos[::-1]))),
        excerpts.failure_in_brief("".join(texts(failures[:1]))),
        tuple(dict.fromkeys(name for step in worked for name in step.draft.files)),
        tuple(texts(latest(FIX)[:3])),
        "".join(texts(latest(ANSWER)[:1])),
    )


def latest_sessions(store: Store, since: float, branch: str | None, limit: int) -> list[str]:
    """The sessions that edited something or left a failure or to-do open, the latest first."""
    select = f"""SELECT session FROM sightings INDEXED BY sightings_by_time CROSS JOIN observations USING (id)
        WHERE at > ?1 AND at <= ?4 AND session != '' AND ifnull(branch = ?2, 1)
        AND (source = '{EDIT}' OR key != '') ORDER BY at DESC LIMIT ?3"""
    rows = store.rows(select, since, branch, 1 if limit == 1 else _STEPS, recency.horizon())
    return list(dict.fromkeys(session for (session,) in rows))[:limit]
