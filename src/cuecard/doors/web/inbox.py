"""The audit as an inbox. It runs in the background, and its findings are kept while they are worked through."""

import threading
from collections import Counter
from concurrent.futures import Future, wait
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from cuecard.doors.web.site import MOST_ITEMS, Site, number, paged, redirect, refused
from cuecard.edits import provenance, text_edits
from cuecard.edits.draft import Draft
from cuecard.edits.writer import Writer
from cuecard.errors import CuecardError
from cuecard.index.drift import dismissals
from cuecard.index.drift.monitor import Monitor
from cuecard.index.entry import Entry
from cuecard.results import Change
from cuecard.system.phrases import counted, path_from
from cuecard.upkeep.audit import KINDS, Finding, Findings, decay, runner
from cuecard.workspace import WITHOUT_MODEL, Workspace

_WAIT_SECONDS = 2
_FINDINGS = 50
_RENEWED_FOR = timedelta(days=180)  # unless another date is chosen


class Inbox:
    def __init__(self, site: Site, workspace: Workspace) -> None:
        self._site, self._workspace = site, workspace
        self._run: Future[Findings] | None = None
        self._acting = threading.Lock()

    def show(self, request: Request) -> Response:
        """Show the findings. With no `show` in the address, the audit runs again."""
        chosen = request.query_params.get("show", "")
        if self._run is None or (self._run.done() and not chosen):
            self._run = self._start()
        if not wait([run := self._run], _WAIT_SECONDS).done:
            return self._site.page(request, "audit.html", chosen=chosen or "all")
        dismissed = dismissals.read(self._workspace.project)
        found = runner.with_few_questions(run.result(), dismissed)
        boxes = [("dismissed" if each.id in dismissed else each.kind, each) for each in found]
        counts = Counter[str](box for box, _ in boxes)
        chosen = chosen if counts[chosen] else "all"
        listed = [each for box, each in boxes if box == chosen or (chosen == "all" and box != "dismissed")]
        findings, more = paged(request, listed, _FINDINGS, show=chosen)
        return self._site.page(
            request,
            "audit.html",
            findings=findings,
            more=more,
            limit=number(request, "limit", _FINDINGS, MOST_ITEMS),
            chosen=chosen,
            counts={"all": len(boxes) - counts["dismissed"]}
            | {box: counts[box] for box in (*KINDS, "dismissed") if counts[box]},
            notices=run.result().notices,
            waiting=len(run.result()) - len(found) if chosen in ("all", "conflicting") else 0,
            places=self._places(findings),
            renewal=date.today() + _RENEWED_FOR,
        )

    def act(self, request: Request) -> Response:
        try:
            return self._act(request)
        except CuecardError as error:
            form = request.state.form
            return self.show(refused(request, error, "/audit", show=form["show"] or "all", limit=form["limit"]))

    def _act(self, request: Request) -> Response:
        """Act on a finding. Actions take turns, so that the same request sent again finds its finding settled."""
        form, news = request.state.form, self._site.news
        with self._acting:
            if (action := form["action"]) in ("dismiss", "restore"):
                dismissals.change(self._workspace.project, {form["id"]}, dismissed=action == "dismiss")
                news.append(
                    "Dismissed. To undo that, look under Dismissed."
                    if action == "dismiss"
                    else "It is back in the inbox."
                )
            elif action not in ("verify", "renew", "accept"):
                raise CuecardError("That is not something to do with a finding.")
            elif (finding := next((each for each in self._findings() if each.id == form["id"]), None)) is None:
                news.append("That finding is settled already.")
            elif action == "accept":
                change = runner.accept(self._workspace, finding.id)
                news.append(" ".join(("Saved as a project note.", *change.notices)))
                self._settle(finding)
                return redirect(request, "/note", id=change.id)
            elif finding.kind == "expired":
                change = self._renew(finding.path, form["stale_after"])
                news.append(" ".join((f"Renewed {change.id}.", *change.notices)))
                self._settle(finding)
            elif self._has_drifted_further(finding.path):
                news.append("Not marked: the note has drifted further since this list was made. Here it is anew.")
                self._run = self._start()
            else:
                change = runner.verify(self._workspace, str(finding.path), author=provenance.person())
                settled = self._settle(finding)
                effect = f", which settles {counted(settled, 'finding')}" if settled > 1 else ""
                news.append(" ".join((f"Marked {change.id} as verified{effect}.", *change.notices)))
        return redirect(request, "/audit", show=form["show"] or "all", limit=form["limit"])

    def _has_drifted_further(self, path: Path) -> bool:
        """Whether a stamp would settle drift that the list does not show."""
        listed = {(each.id, each.evidence) for each in self._findings()}
        with closing(Monitor(self._workspace.project)) as monitor:
            monitor.history()
            with self._workspace.current(WITHOUT_MODEL) as view:
                drifts = monitor.drifts(view.index.names.resolve(str(path)))
                return any((each.id, each.evidence) not in listed for each in drifts)

    def _renew(self, path: Path, until: str) -> Change:
        """Give a note a new expiry date, and a verified stamp unless it has drift, which a stamp would settle too."""

        def renew(draft: Draft, entry: Entry) -> None:
            if not any(monitor.drifts(entry)):
                return decay.stamp(draft, entry, monitor.seen(entry), provenance.person(), until)
            draft.update(entry, text_edits.set_expiry(draft.source(entry), until))
            return draft.log(entry.mount, "Update", entry.name)

        with closing(Monitor(self._workspace.project)) as monitor:
            monitor.history()  # read before the lock is taken, so that other writers do not wait for git
            return Writer(self._workspace).rewrite(str(path), renew)

    def _findings(self) -> Findings:
        self._run = self._run or self._start()
        return self._run.result()

    def _settle(self, finding: Finding) -> int:
        """Drop the file's findings of that kind, so that a long audit need not run again. Returns how many."""
        findings = self._findings()
        before = len(findings)
        findings[:] = [each for each in findings if (each.path, each.kind) != (finding.path, finding.kind)]
        return before - len(findings)

    def _start(self) -> Future[Findings]:
        """Start the audit on a daemon thread, as an executor's thread would hold up Ctrl-C."""
        run: Future[Findings] = Future()

        def work() -> None:
            try:
                run.set_result(runner.run(self._workspace, with_dismissed=True, every_question=True))
            except Exception as error:  # noqa: BLE001 - the page raises it again
                run.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return run

    def _places(self, findings: list[Finding]) -> dict[Path, tuple[str, str]]:
        """Each file's name from the project's top, and its id if it is a note."""
        places = {}
        with self._workspace.current(WITHOUT_MODEL) as view:
            for path in {path for each in findings for path in (each.path, each.other_path) if path}:
                entry = view.index.names.at(path)
                places[path] = path_from(view.project.root, path), view.index.names.id_of(entry) if entry else ""
        return places
