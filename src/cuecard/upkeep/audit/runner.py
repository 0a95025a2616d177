"""Run the detectors, and act on what they find. The slow work is done on a snapshot, so it holds up no hook."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from cuecard.delivery.checks.events import EVENTS
from cuecard.edits import keys
from cuecard.edits.provenance import PROGRAM
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index import find
from cuecard.index.drift import dismissals
from cuecard.index.drift.monitor import Monitor
from cuecard.index.filters import Filters
from cuecard.index.meaning import Meaning
from cuecard.knowledge import Knowledge
from cuecard.results import Change
from cuecard.system import veto
from cuecard.system.project import WRITABLE
from cuecard.upkeep.audit import breaches, conflicts, decay, documents, drafts, duplicates, repeats, usage
from cuecard.upkeep.audit.documents import Document
from cuecard.upkeep.audit.finding import KINDS, Finding, Findings
from cuecard.workspace import WITHOUT_MODEL, View, Workspace

_QUESTIONS = 3


def run(
    workspace: Workspace, kinds: Iterable[str] = (), *, with_dismissed: bool = False, every_question: bool = False
) -> Findings:
    """The findings of these kinds, or of all, the most pressing kind first."""
    wanted = set(kinds) or set(KINDS)
    if unknown := sorted(wanted - set(KINDS)):
        raise CuecardError(f'"{unknown[0]}" is not a kind of finding. Use one of: {", ".join(KINDS)}.')
    needs_model = not wanted.isdisjoint(("conflicting", "duplicate", "repeated", "unused", "missing"))
    with workspace.current(workspace.timeouts if needs_model else WITHOUT_MODEL) as view:
        texts, notices = documents.notes(view.index), list(view.notices if needs_model else view.warnings)
    if wanted & {"conflicting", "repeated"} and not texts:  # with no notes, nothing else has loaded the model
        view.index.model.start()
        view.index.model.wait(workspace.timeouts.model, workspace.timeouts.download)
    texts += [] if workspace.lone_vault else documents.instruction_files(view.project, view.index)
    hidden = veto.unreadable(each.path for each in texts)
    texts = [each for each in texts if each.path not in hidden]
    dismissed = dismissals.read(view.project)
    found = {each.id: each for each in (*_in_texts(view, texts, wanted, notices), *_in_use(workspace, texts, wanted))}
    marked = (replace(each, dismissed=each.id in dismissed) for each in found.values())
    shown = (each for each in marked if with_dismissed or not each.dismissed)
    ordered = sorted(shown, key=lambda each: KINDS.index(each.kind))
    return Findings(ordered if every_question else with_few_questions(ordered, dismissed), notices)


def with_few_questions(findings: list[Finding], dismissed: set[str]) -> list[Finding]:
    """Drop the open `conflicting` questions after the first three. They come up as those are answered."""
    waiting = [each.id for each in findings if each.kind == "conflicting" and each.id not in dismissed][_QUESTIONS:]
    return [each for each in findings if each.id not in waiting]


def dismiss(workspace: Workspace, ids: str | Iterable[str], *, undo: bool = False) -> list[Finding]:
    """Stop reporting and warning of these findings. Raises NotFoundError, and changes nothing, if one is unknown."""
    found = _named(run(workspace, with_dismissed=True, every_question=True), [ids] if isinstance(ids, str) else ids)
    dismissals.change(workspace.project, {each.id for each in found}, dismissed=not undo)
    return [replace(each, dismissed=not undo) for each in found]


def accept(workspace: Workspace, id: str, *, scope: str = "project", author: str = PROGRAM) -> Change:
    """Save the draft of a `repeated` finding as a note, with a cue that makes it arrive."""
    (found,) = _named(run(workspace, ["repeated"], with_dismissed=True), [id], "with a draft ")
    title, paths = repeats.title_of(found.draft), drafts.paths_of(found.draft, workspace.project.root)
    cue = f"paths: {keys.flow_list([paths])}" if paths else "always: true"
    text = f"---\n{cue}\n---\n\n{found.draft}"
    change = Knowledge(workspace).save(title, text, scope=scope, type="standard", force=True, author=author)
    when = "when an agent reads or edits such a file" if paths else "at the start of every session"
    return replace(change, notices=(*change.notices, f"It has `{cue}`, so it arrives {when}."))


def verify(workspace: Workspace, note: str, *, stale_after: str | None = None, author: str = PROGRAM) -> Change:
    """Add a stamp to the note's `verified`, which ends its present drift."""
    with closing(Monitor(workspace.project)) as monitor:
        monitor.history()  # read before the lock is taken, so that other writers do not wait for git
        return Writer(workspace).rewrite(
            note, lambda draft, entry: decay.stamp(draft, entry, monitor.seen(entry), author, stale_after)
        )


def _in_texts(view: View, texts: list[Document], wanted: set[str], notices: list[str]) -> Iterator[Finding]:
    ours = [each for each in texts if each.entry.mount.scope in WRITABLE]
    if "expired" in wanted:
        yield from (finding for each in ours for finding in decay.expired(each))
    if "drifted" in wanted:
        with closing(Monitor(view.project)) as monitor:
            yield from (finding for each in ours for finding in decay.drifted(each, monitor))
            notices += monitor.shortfall()
    if "conflicting" in wanted:
        yield from conflicts.find(texts, Meaning(view.index.embedder))
    if "duplicate" in wanted:
        paths = {each.path for each in ours}  # a shared vault cannot be mended from here
        yield from (each for each in duplicates.find(texts, Meaning(view.index.embedder)) if each.path in paths)


def _in_use(workspace: Workspace, texts: list[Document], wanted: set[str]) -> Iterator[Finding]:
    view = workspace.configure()
    meaning = Meaning(view.index.embedder)
    vault = next(mount.root for mount in view.index.mounts if mount.scope == "project")
    prompts = Knowledge(workspace).observations(source="prompt", limit=None) if wanted & {"repeated", "unused"} else []

    def is_found(query: str) -> bool:
        with view.index.lock:
            return bool(find.by_text(view.index, query, Filters(), 1))

    if wanted & {"ignored", "noisy"}:
        yield from (each for each in breaches.find(texts, view.ledger.log.scan(EVENTS)) if each.kind in wanted)
    if "repeated" in wanted:
        yield from repeats.find(prompts, texts, meaning, vault, dismissals.read(view.project))
    if "missing" in wanted:
        yield from usage.missing(view.ledger.log.scan(["miss"]), is_found, vault)
    if "unused" in wanted:
        yield from usage.always_on(texts, prompts, meaning)
        yield from usage.never_delivered(texts, view.ledger.log.scan(), view.ledger.muted())


def _named(findings: Findings, ids: Iterable[str], which: str = "") -> list[Finding]:
    by_id = {each.id: each for each in findings}
    wanted = [re.sub(r"[\s\[\]]", "", each).lower() for each in ids]
    for each in wanted:
        if each not in by_id:
            raise NotFoundError(f'No finding {which}has the id "{each[:40]}". `cuecard audit` lists them.')
    return [by_id[each] for each in wanted]
