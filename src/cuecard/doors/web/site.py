"""What every page shares: the frame, the headers that confine it, and errors as pages."""

import secrets
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

import jinja2
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from cuecard import __version__
from cuecard.doors.web import template_filters
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index import background
from cuecard.notes.vault import MAX_NOTE_BYTES
from cuecard.system.files import printable

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under "no-referrer" a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
}
STATIC = Path(__file__).with_name("static")
MOST_ITEMS = 5000  # on one page
_AT_THE_MOST = "#"  # in place of the address of more items
_REFUSED_FORMS = 50
_Item = TypeVar("_Item")
_MAX_FORM_BYTES = 6 * MAX_NOTE_BYTES  # a line end is sent as six characters

# A page of another package can extend "base.html" from an overlay of this environment.
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cuecard.doors.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(template_filters.FILTERS)
TEMPLATES.globals.update(AT_THE_MOST=_AT_THE_MOST, MOST_ITEMS=MOST_ITEMS, MOST_FORM_BYTES=_MAX_FORM_BYTES)


@dataclass(frozen=True, slots=True)
class Tab:
    label: str
    path: str
    key: str  # pressed after `g`


READING_TABS = (Tab("Notes", "/", "n"), Tab("Graph", "/graph", "g"))


@dataclass(frozen=True, slots=True)
class Site:
    name: str  # of the project or the team
    tabs: tuple[Tab, ...] = READING_TABS
    editable: bool = False
    sign_out: str = ""  # the address that a "Sign out" button posts to, if there is one
    # What an action has to say, for the next page to show. Only a site with one user may add to it.
    news: list[str] = field(default_factory=list)
    # The latest forms that came back refused, by their address. A browser cannot go back to the answer to a POST.
    _refused: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=_REFUSED_FORMS))

    def page(self, request: Request, template: str | jinja2.Template, status: int = 200, /, **values: Any) -> Response:
        news, self.news[:] = self.news[:], []
        shared = {"site": self, "url": partial(url, request), "version": __version__, "news": news}
        refusal = getattr(request.state, "refusal", "")
        shared |= {"refusal": refusal, "sent": getattr(request.state, "form", {})}
        status = 400 if refusal and status == 200 else status
        again = url(request, "/refused", page=secrets.token_hex(8)) if self.editable and "error" in values else ""
        html = printable(TEMPLATES.get_template(template).render(shared | values, again=again))
        if again:
            self._refused.append((again, html))
        return HTMLResponse(html, status, HEADERS)

    def refused_form(self, request: Request) -> Response:
        """Show a refused form again, as it came back."""
        if html := dict(self._refused).get(url(request, "/refused", page=request.query_params.get("page"))):
            return HTMLResponse(html, 200, HEADERS)
        raise NotFoundError("This form is no longer kept.")

    def error(self, request: Request, status: int, message: str) -> Response:
        return self.page(request, "error.html", status, missing=status == 404, message=message)

    def route(self, path: str, answer: Callable[[Request], Response], method: str = "GET") -> Route:
        """Make a route. `answer` runs on a worker thread, and finds a posted form in `request.state.form`."""

        async def endpoint(request: Request) -> Response:
            try:
                if method == "POST":
                    request.state.form = await _form(request)
                # Marked on the worker's own thread, or long work in `answer` would stand aside for itself.
                return await run_in_threadpool(background.held_back()(answer), request)
            except CuecardError as error:
                return self.error(request, 404 if isinstance(error, NotFoundError) else 400, str(error))

        return Route(path, endpoint, methods=[method])


def url(request: Request, path: str, /, **query: object) -> str:
    """An address in the site, wherever that is mounted. Empty values are left out."""
    encoded = urlencode({name: printable(str(value)) for name, value in query.items() if value}, safe="/:")
    return f"{request.scope.get('root_path', '')}{path}{'?' if encoded else ''}{encoded}"


def redirect(request: Request, path: str, /, **query: object) -> Response:
    return RedirectResponse(url(request, path, **query), 303, HEADERS)


def refused(request: Request, error: CuecardError, path: str, /, **query: str) -> Request:
    """A request for the page that a form came from. That page then shows the error, and has what was `sent`."""
    request.state.refusal = str(error)
    path, _, encoded = url(request, path, **query).partition("?")
    return Request({**request.scope, "path": path, "query_string": encoded.encode()})


def number(request: Request, name: str, default: int, most: int) -> int:
    text = request.query_params.get(name, "")
    return min(max(int(text), 1), most) if text.isdecimal() and len(text) < 10 else default


def paged(request: Request, items: Sequence[_Item], size: int, **query: str) -> tuple[list[_Item], str]:
    """The items up to the address's `limit` and, if there are more, the address that asks for twice as many."""
    limit = number(request, "limit", size, MOST_ITEMS)
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    more = url(request, path, **{**request.query_params, **query, "limit": 2 * limit})
    return list(items[:limit]), "" if len(items) <= limit else more if limit < MOST_ITEMS else _AT_THE_MOST


async def _form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise CuecardError("That is more text than a note can hold. Split it into several notes.")
    return defaultdict(str, parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
