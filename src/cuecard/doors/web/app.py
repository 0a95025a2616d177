"""The app that `cuecard ui` serves."""

import os
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from cuecard.doors.web import attachments, note_pages
from cuecard.doors.web.activity import Activity
from cuecard.doors.web.corrections import CorrectionPages
from cuecard.doors.web.editor import Editor
from cuecard.doors.web.inbox import Inbox
from cuecard.doors.web.local import LocalReader
from cuecard.doors.web.memory import MemoryPages
from cuecard.doors.web.note_forms import NoteForms
from cuecard.doors.web.palette import Palette
from cuecard.doors.web.site import READING_TABS, Site, Tab
from cuecard.knowledge import Knowledge
from cuecard.system import places
from cuecard.system.files import revision_of
from cuecard.workspace import Workspace

_TABS = (
    *READING_TABS,
    Tab("Sessions", "/sessions", "s"),
    Tab("Memory", "/memory", "m"),
    Tab("Audit", "/audit", "a"),
    Tab("Usage", "/usage", "u"),
)


def create(workspace: Workspace) -> Starlette:
    site, reader = Site(workspace.project.root.name, _TABS, editable=True), LocalReader(workspace)
    editor, activity = Editor(site, workspace), Activity(site, workspace)
    forms = NoteForms(site, workspace)
    memory, inbox = MemoryPages(site, Knowledge(workspace)), Inbox(site, workspace)
    corrections = CorrectionPages(site, workspace)

    def file(request: Request) -> Response:
        asked = request.query_params
        return attachments.response(reader.file(asked.get("id", ""), asked.get("target", "")))

    palette = Palette(Path(places.cache_dir(), "colours", f"{revision_of(os.fsencode(workspace.project.root))}.json"))
    routes = [
        *note_pages.routes(site, lambda _: reader, palette),
        site.route("/file", file),
        site.route("/new", forms.blank),
        site.route("/new", forms.create, "POST"),
        site.route("/cues", forms.show),
        site.route("/cues", forms.save, "POST"),
        site.route("/try", forms.tried, "POST"),
        site.route("/edit", editor.show),
        site.route("/edit", editor.save, "POST"),
        site.route("/refused", site.refused_form),
        site.route("/sessions", activity.sessions),
        site.route("/session", activity.timeline),
        site.route("/correct", corrections.show),
        site.route("/correct", corrections.save, "POST"),
        site.route("/corrections", corrections.listed),
        site.route("/corrections", corrections.drop, "POST"),
        site.route("/usage", activity.usage),
        site.route("/memory", memory.show),
        site.route("/forget", memory.forget, "POST"),
        site.route("/promote", memory.draft),
        site.route("/promote", memory.promote, "POST"),
        site.route("/audit", inbox.show),
        site.route("/audit", inbox.act, "POST"),
    ]
    handlers = {
        404: lambda request, _: site.error(request, 404, "There is no page at this address."),
        Exception: lambda request, error: site.error(
            request, 500, f"This page failed with {type(error).__name__}. The terminal of `cuecard ui` has the details."
        ),
    }
    return Starlette(routes=routes, exception_handlers=handlers)
