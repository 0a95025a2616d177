"""Carry out each write under the lock, on the files as they are at that moment."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cuecard.delivery import corrections
from cuecard.delivery.checks import rules
from cuecard.edits import deletion, moves, new_notes, note_edit, provenance, trial, two_way_links
from cuecard.edits.draft import Draft
from cuecard.edits.ledger_erasure import Traces, erase_note
from cuecard.edits.link_repair import Location
from cuecard.edits.new_notes import NewNote
from cuecard.edits.note_edit import Edit
from cuecard.edits.protection import Protection
from cuecard.edits.trash import Trash
from cuecard.errors import CuecardError
from cuecard.index import cache, recency
from cuecard.index.entry import Entry
from cuecard.notes.note import strip_suffix
from cuecard.results import Change
from cuecard.system import transaction, veto
from cuecard.system.files import printable, revision_of
from cuecard.system.project import Mount
from cuecard.workspace import WITHOUT_MODEL, Timeouts, Workspace

_Result = TypeVar("_Result")
_ATTEMPTS = 200
_FOR_DUPLICATES = Timeouts(notes=None, model=5, download=0, vectors=1)


class Writer:
    """Makes every change to notes. `layout` sends new project notes to another tool's vault, made if need be.

    An agent's writer `obeys_guards`; a person's does not. Its edits are put down to `author`.
    """

    def __init__(
        self, workspace: Workspace, layout: str = "", *, obeys_guards: bool = False, author: str = provenance.PROGRAM
    ) -> None:
        self._workspace = workspace
        self._layout = layout
        self._obeys_guards = obeys_guards
        self._author = author

    def save(self, scope: str, new: NewNote) -> Change:
        self._prepare(scope)
        if not new.force:
            with self._workspace.current(_FOR_DUPLICATES):
                pass  # the model loads before the lock is taken, so other writers do not wait for it
        return self._tried(lambda d: Location(mount := self._vault(d, scope), new_notes.create(d, mount, new)))

    def remember(self, scope: str, text: str, author: str) -> Change:
        if scope not in ("local", "user"):
            raise CuecardError(
                f'A memory is private, so its scope is local or user, not "{scope}". Save a note instead.'
            )
        self._prepare(scope)
        return self._change(lambda d: Location(mount := d.vault(scope), new_notes.memory(d, mount, text, author)))

    def save_handoff(self, scope: str, summary: str, lists: Sequence[Sequence[str]], author: str) -> Change:
        self._prepare(scope)
        project = self._workspace.project
        extra = {"branch": project.branch, "project": project.name if scope == "user" else ""}

        def plan(draft: Draft) -> Location:
            mount = self._vault(draft, scope)
            for earlier in recency.latest_handoffs(draft.index, project.name, project.branch)[:1]:
                if draft.may_read(earlier):
                    draft.notices += new_notes.ended_work(recency.handoff(draft.index, earlier), lists[1])
            return Location(mount, new_notes.handoff(draft, mount, summary, lists, author, extra))

        return self._change(plan)

    def edit(self, name: str, wanted: Edit, revision: str | None, author: str | None) -> Change:
        def plan(draft: Draft) -> Location:
            note_edit.edit(draft, entry := draft.names.resolve(name), wanted, revision, author or self._author)
            return Location(entry.mount, entry.name)

        return self._tried(plan)

    def rewrite(self, name: str, change: Callable[[Draft, Entry], None]) -> Change:
        """Make a change that starts from the named note."""

        def plan(draft: Draft) -> Location:
            change(draft, entry := draft.names.resolve(name))
            return Location(entry.mount, entry.name)

        return self._change(plan)

    def link(self, name: str, other: str) -> Change:
        return self.rewrite(name, lambda draft, entry: two_way_links.link(draft, entry, draft.names.resolve(other)))

    def unlink(self, name: str, other: str) -> Change:
        return self.rewrite(name, lambda draft, entry: two_way_links.unlink(draft, entry, other))

    def move(self, name: str, to: str, scope: str | None) -> Change:
        self._prepare(scope)
        keys = []

        def plan(draft: Draft) -> Location:
            keys.append((entry := draft.names.resolve(name)).key)
            location = moves.move(draft, entry, to, scope)
            note_id = entry.content.id if entry.content.fields.get("id") else strip_suffix(printable(location.name))
            deletion.follow(draft, Trash(self._workspace.project), entry.key, f"{location.mount.scope}:{note_id}")
            return location

        change = self._change(plan)
        with self._workspace.current(WITHOUT_MODEL) as view:
            if moved := view.index.names.at(change.path):
                corrections.follow(view.ledger.path.parent, keys[-1], moved.key)
            if moved and keys[-1] in view.ledger.muted():
                view.ledger.set_muted(keys[-1], False)
                view.ledger.set_muted(moved.key, True)
        return change

    def delete(self, name: str) -> Change:
        return self.rewrite(name, lambda draft, entry: deletion.delete(draft, Trash(self._workspace.project), entry))

    def restore(self, name: str) -> Change:
        return self._change(lambda draft: deletion.restore(draft, Trash(self._workspace.project), name))

    def purge(self, name: str) -> Change:
        change, traces = self.purge_files(name)
        for ledger in self._workspace.ledgers(every_project=traces.scope == "user"):
            erase_note(ledger, traces, with_prompts=True)
        return change

    def purge_files(self, name: str) -> tuple[Change, Traces]:
        """Erase a note from its vault, the trash and the caches, and leave the ledgers to the caller."""
        erased: list[tuple[str, str, str, list[bytes]]] = []

        def plan(draft: Draft) -> Location:
            trash = Trash(self._workspace.project)
            items = trash.named(name)
            live = draft.names.candidates(name)
            # A deleted note's id must not take a living note with it just because that has it as a title.
            if items and not any(entry.key == f"{items[0].slip.scope}:{items[0].slip.id}" for entry in live):
                if any(entry.content.id == name for entry in live):
                    raise CuecardError(f'"{name}" names a note and another in the trash. Write it as scope:id.')
                location, note_id, versions = deletion.location_of(draft, trash, items[0]), items[0].slip.id, []
            else:
                entry = draft.names.resolve(name)
                location, note_id, items = Location(entry.mount, entry.name), entry.content.id, trash.named(entry.key)
                deletion.delete(draft, None, entry)
                versions = [location.path.read_bytes()]
            versions += deletion.purge(draft, trash, items, location, f"{location.mount.scope}:{note_id}")
            erased.append((location.mount.scope, note_id, location.name, versions))
            return location

        change = self._change(plan)
        cache.erase((traces := Traces.of(*erased[-1])).cache_keys)
        return change, traces

    def batch(self, plan: Callable[[Draft], _Result], *, dry_run: bool) -> tuple[_Result, tuple[str, ...]]:
        """Make any number of writes to the private vaults as one change. Returns `plan`'s result, and the notices."""
        if dry_run:
            with self._workspace.current(WITHOUT_MODEL) as view:
                return plan(Draft(view.index)), ()

        def work(draft: Draft) -> tuple[_Result, tuple[str, ...]]:
            result = plan(draft)
            draft.commit()
            return result, tuple(dict.fromkeys(draft.notices))

        self._prepare("local")
        return self._attempt(work)

    def keep_listings(self) -> None:
        def plan(draft: Draft) -> Location:
            draft.keep_listings(mount := draft.vault("project"))
            return Location(mount, "")

        self._change(plan)

    def _prepare(self, scope: str | None) -> None:
        project = self._workspace.project
        with _explained(project.root):
            if scope == "local" and not self._workspace.lone_vault:
                project.make_data_dir()
            if scope == "project" and self._layout and not self._workspace.lone_vault:
                folder = project.root / os.path.expanduser(self._workspace.environ.get("KNOWLEDGE_DIR") or ".knowledge")
                if self._obeys_guards and not (folder / "notes").exists():  # even empty, it would become a vault
                    with self._workspace.current(WITHOUT_MODEL) as view:
                        Protection.of(self._workspace, view.index).check(writes=[folder / "notes"])
                project.make_kb_vault(self._workspace.environ)

    def _vault(self, draft: Draft, scope: str) -> Mount:
        wanted = (m for m in draft.index.mounts if self._layout and (m.scope, m.layout) == (scope, self._layout))
        return next(wanted, None) or draft.vault(scope)

    def _change(self, plan: Callable[[Draft], Location]) -> Change:
        return self._attempt(lambda draft: _committed(draft, plan(draft)))

    def _tried(self, plan: Callable[[Draft], Location]) -> Change:
        """Make a change, and then try the checks that it adds, once other writers need not wait."""

        change, checks = self._attempt(lambda draft: (_committed(draft, plan(draft)), draft.new_checks))
        if not checks or self._workspace.lone_vault:
            return change
        with self._workspace.current(WITHOUT_MODEL) as view:
            entry, protection = view.index.names.at(change.path), Protection.of(self._workspace, view.index)
            new = [r for r in rules.holding(view.index, view.project.root) if r.entry is entry and r.check in checks]
        verdicts = trial.verdicts(new, view, protection) if new else []
        said = list(map(str, verdicts)) or ["Its checks are off, as the note is superseded, deprecated or excluded."]
        if self._obeys_guards and (doubted := [each.rule.check.pattern for each in verdicts if each.is_doubtful]):
            removal = shlex.join(("cuecard", "edit", change.id, "--remove", doubted[0]))
            said.append(f"If that is not what you meant, add a better check. Only the user can take one out: {removal}")
        return replace(change, notices=(*change.notices, *said))

    def _attempt(self, work: Callable[[Draft], _Result]) -> _Result:
        """Run `work` on a new draft under the lock, and again whenever someone without it changes a file first."""
        root = self._workspace.project.root
        is_agents = self._obeys_guards or veto.guards.get()() is not None  # as for an import that an agent runs
        with _explained(root), transaction.locked(root):
            for _ in range(_ATTEMPTS):
                with self._workspace.current(WITHOUT_MODEL) as view:
                    protection = Protection.of(self._workspace, view.index) if is_agents else None
                    try:
                        return work(Draft(view.index, protection))
                    except transaction.DisturbedError:
                        continue
        raise CuecardError("Nothing was changed, as another program keeps changing or holding the files. Try again.")


@contextmanager
def _explained(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = os.fsdecode(error.filename or root)
        in_the_way = isinstance(error, FileExistsError | NotADirectoryError | IsADirectoryError)
        advice = "Choose another name" if in_the_way else "Check the free space and the permissions"
        raise CuecardError(f"{place}: cannot be written ({error.strerror}). {advice}.") from error


def _committed(draft: Draft, location: Location) -> Change:
    names, subject = draft.names, draft.names.at(location.path)
    others = tuple(names.id_of(entry) for entry in draft.touched if entry is not subject)
    note_id = names.id_of(subject) if subject else strip_suffix(printable(location.name))
    if not draft.files.changed:
        draft.notices.append("Nothing needed changing.")
    draft.commit()
    change = Change(note_id, location.mount.scope, location.path, "", others, tuple(dict.fromkeys(draft.notices)))
    draft.index.refresh()
    if (entry := names.at(location.path)) is None:
        return change
    # The revision of what was written, since a person may have changed the file again already.
    return replace(
        change, id=names.id_of(entry), revision=revision_of(draft.files.read(location.path.resolve()) or b"")
    )
