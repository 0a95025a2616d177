"""Play commits through delivery, and see what each task would be given and which rules never arrive."""

from collections.abc import Iterator, Set
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from cuecard.delivery import pipeline, wording
from cuecard.delivery.ledger import POINTED_TO
from cuecard.delivery.queries import Recipient
from cuecard.delivery.view import View
from cuecard.events import Audience, ContextId
from cuecard.index.entry import Entry
from cuecard.index.passages import LABEL, Passage
from cuecard.index.rules import orders, traits
from cuecard.index.rules.rulebook import is_said, without_targets
from cuecard.memory.history import History
from cuecard.memory.store import Store
from cuecard.notes import prose
from cuecard.system.phrases import shortened
from cuecard.system.project import Project
from cuecard.upkeep import startup
from cuecard.upkeep.evaluation import commits
from cuecard.upkeep.evaluation.commits import Commit

COMMITS = 20


@dataclass(frozen=True, slots=True)
class Task:
    commit: str
    subject: str
    files: tuple[str, ...]
    delivered_tokens: int  # all that hooks say, the map included
    rules: int  # that arrive


@dataclass(frozen=True, slots=True)
class Rule:
    note: str
    text: str


@dataclass(frozen=True, slots=True)
class Replay:
    tasks: tuple[Task, ...]
    rules: int  # in the project's notes, and not always-on too
    never_arrived: tuple[Rule, ...]  # the firmest first


def tasks_of(project: Project, vaults: Set[Path], count: int = COMMITS) -> list[Commit]:
    """The last commits, without their changes to notes, instruction files and hosts' settings."""
    own = {path for file in startup.project_files(project) for path in (file.path, *file.links)}
    own |= {*vaults, *(project.root / name for name in (".cuecard", ".claude", ".codex", ".gemini", ".opencode"))}
    return commits.last(project, count, lambda path: own.isdisjoint((path, *path.parents)))


def run(real: View, played: list[Commit], always_on: str, audience: Audience) -> Replay:
    """Play each commit as a new session, with no observations. Nothing is recorded."""
    found = list(_rules(real, without_targets(always_on)))
    missing, tasks = set(range(len(found))), []
    with real.rehearsal() as empty:
        store = Store(empty.ledger.path.with_name("observations.sqlite"), lambda: None)
        with closing(History(store, real.past.model)) as past:
            view = replace(empty, past=past)
            for commit in played:
                to = Recipient(context := ContextId(commit.id), audience, room=wording.HOOK_BYTES)
                told = [pipeline.deliver(view, event, to).context.text for event in commit.events(view.project.root)]
                spans = view.ledger.given(context).spans
                arrived = {
                    number
                    for number, (entry, passage) in enumerate(found)
                    for span in spans.get(entry.revision, ())
                    if span != POINTED_TO and span[0] < passage.end and passage.start < span[1]
                }
                missing -= arrived
                files = tuple(each.path for each in commit.edits)
                tokens = wording.tokens("".join(told))
                tasks.append(Task(commit.id, prose.masked(commit.subject), files, tokens, len(arrived)))
    never = sorted((found[number] for number in sorted(missing)), key=lambda rule: _softness(*rule))
    return Replay(tuple(tasks), len(found), tuple(Rule(real.index.names.id_of(e), _shown(e, p)) for e, p in never))


def _rules(view: View, always_on: str) -> Iterator[tuple[Entry, Passage]]:
    """The rules that only delivery can bring. A note with a guard comes with the call that it stops."""
    for entry in sorted(view.index, key=lambda entry: entry.order):
        cues = view.index.cued.get(entry)
        if entry.mount.scope == "project" and not (entry.mount.is_reference or (cues and cues.guards)):
            for passage in (each for each in entry.analysis.passages if each != LABEL):
                if not is_said(entry.text(passage), always_on) and traits.of(entry, passage).is_rule:
                    yield entry, passage


def _softness(entry: Entry, passage: Passage) -> tuple[bool, bool, bool, int]:
    """Prohibitions come first, then other binding rules. A long passage more often has such words by chance."""
    text, signs = entry.text(passage), traits.of(entry, passage).signs
    forbids = any(map(orders.forbids, prose.sentences(text)[:1]))
    return not signs.isdisjoint(("fence", "table_row")), not forbids, "binding_words" not in signs, len(text)


def _shown(entry: Entry, passage: Passage) -> str:
    return shortened(prose.plain(prose.masked(entry.text(passage)), ticks=True), 100)
