"""The forms for a new note and for a note's cues, guards and checks, with their live trial."""

import secrets
from collections.abc import Mapping
from dataclasses import replace

from starlette.requests import Request
from starlette.responses import Response

from cuecard.delivery.checks.rules import Rule
from cuecard.doors.web import cue_trial
from cuecard.doors.web.cue_form import CueForm
from cuecard.doors.web.local import faults_of
from cuecard.doors.web.new_note import ABOUT, UNWRITTEN, NewNotes, UnclearError
from cuecard.doors.web.site import Site, redirect
from cuecard.edits import provenance, trial
from cuecard.edits.draft import Draft
from cuecard.edits.protection import Protection
from cuecard.edits.source import Source
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError, DuplicateError, NotFoundError
from cuecard.index.entry import Entry, analyse
from cuecard.notes import near_misses, submodules
from cuecard.notes.cue_keys import Cues, cues_of
from cuecard.system.files import printable
from cuecard.system.phrases import path_from
from cuecard.system.project import WRITABLE
from cuecard.workspace import WITHOUT_MODEL, Workspace

_NO_CUES = Cues(False, (), (), (), (), (), ())
_SAMPLE_CHARACTERS = 2000


class NoteForms:
    def __init__(self, site: Site, workspace: Workspace) -> None:
        self._site, self._workspace = site, workspace
        self._saved: dict[str, dict[str, str]] = {}  # what each page last wrote, by its token
        self._new_notes = NewNotes(workspace)

    def blank(self, request: Request) -> Response:
        about = dict.fromkeys(ABOUT, "") | {"title": request.query_params.get("title", ""), "scope": "project"}
        return self._new_page(request, 200, about=about, form=CueForm.of({}), token=secrets.token_hex(8))

    def create(self, request: Request) -> Response:
        sent = request.state.form
        about, form = {name: sent[name].replace("\r\n", "\n") for name in ABOUT}, CueForm.sent(sent)
        try:
            change = self._new_notes.save(sent, about)
        except CuecardError as error:
            twin = error.existing if isinstance(error, DuplicateError) else ""
            refusal = {"error": error, "twin": twin, "is_unclear": isinstance(error, UnclearError)}
            return self._new_page(request, 400, about=about, form=form, token=sent["token"], **refusal)
        place = path_from(self._workspace.project.root, change.path)
        self._site.news.append(" ".join((f"Saved as `{place}`.", *change.notices)))
        return redirect(request, "/note", id=change.id)

    def show(self, request: Request) -> Response:
        with self._workspace.current(WITHOUT_MODEL) as view:
            entry = view.index.names.resolve(request.query_params.get("id", ""))
            fields, id = Draft(view.index).source(entry).front.fields, view.index.names.id_of(entry)
        values = {"id": id, "file": entry.path, "token": secrets.token_hex(8), "warnings": faults_of(entry)}
        return self._site.page(request, "cues.html", form=CueForm.of(fields), **values)

    def save(self, request: Request) -> Response:
        form, sent = self._form(request), request.state.form

        def rewrite(draft: Draft, entry: Entry) -> None:
            before = draft.source(entry)
            if (after := form.applied(draft, before)).data != before.data:
                draft.update(entry, provenance.updated(draft, before, after, provenance.person()))
                draft.log(entry.mount, "Update", entry.name)

        try:
            # By its path, since once the file is renamed its id may mean another note.
            change = Writer(self._workspace).rewrite(sent["file"] or sent["id"], rewrite)
        except CuecardError as error:
            gone = f'Not saved. No note is called "{sent["id"]}" any more: its file was moved or deleted.'
            values = {"id": sent["id"], "file": sent["file"], "token": secrets.token_hex(8)}
            said = gone if isinstance(error, NotFoundError) else error
            return self._site.page(request, "cues.html", 400, form=form, error=said, **values)
        if sent["token"]:
            self._saved[sent["token"]] = form.as_saved()
        self._site.news.append(" ".join(("Saved.", *change.notices)))
        return redirect(request, "/note", id=change.id)

    def tried(self, request: Request) -> Response:
        """Try the form as it stands on its samples, or if `count` is asked for, its checks on the repository."""
        sent, root = request.state.form, self._workspace.project.root
        try:
            with self._workspace.current(WITHOUT_MODEL) as view:
                entry = self._as_typed(Draft(view.index), self._form(request), sent)
                protection = Protection.of(self._workspace, view.index)
        except CuecardError as error:
            fault = str(error).removeprefix("Nothing was written: ").removeprefix("Not saved: ")
            return self._tried(request, faults=[fault])
        cues = cues_of(entry.content.fields, entry.mount.layout) or _NO_CUES
        rules = [Rule(entry.content.id, entry, cues, check, root) for check in cues.checks]
        if sent["count"]:
            verdicts = trial.verdicts(rules, view, protection) if rules and not self._workspace.lone_vault else []
            return self._tried(request, verdicts=verdicts)
        samples = {
            name: printable(sent[f"try.{name}"][:_SAMPLE_CHARACTERS]).replace("\0", "") for name in cue_trial.SAMPLES
        }
        top, path = submodules.top_for(entry.mount, root), samples["path"].strip()
        found = {
            "path": cue_trial.of_path(cues, rules, top, path),
            "command": cue_trial.of_command(cues, rules, top, samples["command"]),
            "prompt": cue_trial.of_prompt(cues, top, samples["prompt"]),
            "line": cue_trial.of_line(rules, path, samples["line"]),
        }
        answers = {name: list(each) for name, each in found.items() if samples[name].strip()}
        slips = [] if sent["file"] else list(map(str, near_misses.among(entry.content.fields, entry.mount)))
        return self._tried(request, faults=slips, answers=answers)

    def _tried(self, request: Request, **found: object) -> Response:
        site = replace(self._site, news=[])  # the news is for a whole page
        return site.page(request, "tried.html", 200, **{"faults": [], "answers": {}, "verdicts": [], **found})

    def _as_typed(self, draft: Draft, form: CueForm, sent: Mapping[str, str]) -> Entry:
        """The note as a save would leave it. It is in no index."""
        if sent["file"]:
            entry = draft.names.resolve(sent["file"])
            mount, name, source = entry.mount, entry.name, draft.source(entry)
        else:
            mount, name = draft.vault(sent["scope"] or "project"), UNWRITTEN
            source = Source(mount.root / name, printable(sent["text"]).encode())
        front = (source := form.applied(draft, source)).text[: source.front.end]
        return Entry(mount, name, "", b"", analyse(front.encode(), name))

    def _form(self, request: Request) -> CueForm:
        sent = request.state.form
        return CueForm.sent(sent | self._saved.get(sent["token"], {}))

    def _new_page(self, request: Request, status: int, **values: object) -> Response:
        present = {mount.scope for mount in self._workspace.configure().index.mounts}
        scopes = [scope for scope in WRITABLE if scope in present]
        return self._site.page(request, "new.html", status, scopes=scopes, **values)
