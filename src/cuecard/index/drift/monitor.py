"""Tells what has drifted under a note, working only on the notes that it is asked about."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from cuecard.errors import CuecardError
from cuecard.index.drift import dismissals, names, sources
from cuecard.index.drift.history import History
from cuecard.index.drift.names import Outdated
from cuecard.index.drift.repository import Repository
from cuecard.index.drift.sources import Sources, described
from cuecard.index.entry import Entry
from cuecard.index.relations import expiry_warnings
from cuecard.notes.handoffs import is_handoff
from cuecard.system import git
from cuecard.system.classes import dataclass
from cuecard.system.project import Project

_logger = logging.getLogger(__name__)
_IN_A_WARNING = 2
_WARNING_CHARACTERS = 240


@dataclass(frozen=True, slots=True)
class Drift:
    id: str
    name: str  # as the note writes it
    line: int  # 0 in the frontmatter
    summary: str
    evidence: str
    successor: str = ""
    is_source: bool = False


class Monitor:
    """Finds the drift under a project's notes. Use it under the index's lock."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._top = git.checkout(project.root)
        self._repository = Repository(self._top) if self._top else None
        self._history: History | None = None
        self._candidates: dict[str, tuple[str, list[Outdated]]] = {}  # by path, with the revision
        self._dismissed: set[str] | None = None

    def begin(self, project: Project, timeout: float | None) -> None:
        """Start a call that may wait `timeout` seconds for git in all. None waits as long as it takes."""
        self._project, self._dismissed = project, None
        if self._repository is None and (top := git.checkout(self._project.root)):
            self._top, self._repository = top, Repository(top)
        if self._repository:
            self._repository.begin(timeout)

    def close(self) -> None:
        if self._repository:
            self._repository.close()

    def history(self) -> History | None:
        history = self._repository.history() if self._repository else None
        if history is not self._history:
            self._history, self._candidates = history, {}
        return history

    def shortfall(self) -> list[str]:
        """Notices of why some drift may go unseen: no repository, no commit, or a shallow clone."""
        if self._top is None or (history := self.history()) is None:
            cause = "Git shows no commit here" if self._top else "This is not a git repository"
            return [f"{cause}, so renamed and removed code is not looked for."]
        if git.output(self._top, "rev-parse", "--is-shallow-repository") == b"true\n":
            return [f"This clone is shallow, so drift is seen only in its {len(history.age):,} latest commits."]
        return []

    def warnings(self, entry: Entry) -> list[str]:
        found = [warning for warning in expiry_warnings(entry) if not self._is_dismissed(expiry_id(entry))]
        try:
            drifts = [drift.summary for drift in self.drifts(entry) if not self._is_dismissed(drift.id)]
        except Exception:  # a note without its warning is better than none
            _logger.exception("%s: could not be checked for drift", entry.path)
            return found
        if drifts:
            more = [f"and {len(drifts) - _IN_A_WARNING} more"] if len(drifts) > _IN_A_WARNING else []
            line = ", ".join((*drifts[:_IN_A_WARNING], *more))[:_WARNING_CHARACTERS]
            found.append(f"drifted: {''.join(each if each.isprintable() else ' ' for each in line)}")
        return found

    def drifts(self, entry: Entry) -> Iterator[Drift]:
        stamp = sources.latest(entry.content.fields)
        for each in self._outdated(entry):
            name, gone = _written(each), each.gone
            if stamp and (stamp.seen.get(name) == sources.GONE or gone.commit.time < stamp.time):
                continue
            where = f" in {gone.file}" if gone.file else (f" ({gone.name})" if gone.name != name.rstrip("/") else "")
            evidence = f"The {gone.kind} {name}{where} was {gone.fate} in {described(gone.commit)}."
            summary = f"{'script ' if gone.kind == 'script' else ''}{name} was {gone.fate}"
            finding = dismissals.finding_id("drifted", entry.key, gone.kind, gone.name)
            yield Drift(finding, name, each.mention.line, summary, evidence, gone.successor)
        if "sources" in entry.content.fields:
            for resource, what in self._sources(entry).changed(stamp):
                since = f"verified on {stamp.at[:10]}" if stamp else "last edited"
                evidence = f"Its source {resource} {what}, after the note was {since}."
                summary = f"its source {resource} {what.partition(' in commit ')[0].partition(',')[0]}"
                finding = dismissals.finding_id("drifted", entry.key, "source", resource)
                yield Drift(finding, resource, 0, summary, evidence, is_source=True)

    def seen(self, entry: Entry) -> dict[str, str]:
        """What a stamp must record for all present drift to count as checked."""
        return dict.fromkeys(map(_written, self._outdated(entry)), sources.GONE) | self._sources(entry).seen()

    def _sources(self, entry: Entry) -> Sources:
        return Sources(entry, self._project.root, self._top, self.history())

    def _outdated(self, entry: Entry) -> Iterator[Outdated]:
        # The user's own notes serve every project, and a handoff is a record of its day.
        is_about_here = entry.mount.scope in ("project", "local") and not is_handoff(entry.content, entry.name)
        if is_about_here and not entry.mount.is_reference and self._repository and (history := self.history()):
            revision, found = self._candidates.get(entry.path, ("", []))
            if revision != entry.revision:
                found = names.candidates(entry, history, self._repository.top, self._project.root)
                self._candidates[entry.path] = entry.revision, found
            yield from names.confirmed(found, history, self._repository)

    def _is_dismissed(self, finding: str) -> bool:
        if self._dismissed is None:
            self._dismissed = set()
            with suppress(CuecardError):  # the audit reports it
                self._dismissed = dismissals.read(self._project)
        return finding in self._dismissed


def expiry_id(entry: Entry) -> str:
    return dismissals.finding_id("expired", entry.key, entry.content.stale_after)


def _written(outdated: Outdated) -> str:
    name = outdated.mention.name
    return name.partition(" ")[2] if outdated.gone.kind == "script" else name
