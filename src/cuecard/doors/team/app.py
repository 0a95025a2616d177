"""The server's routes. Every one but health and metrics starts by admitting a token, before it reads a body."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import msgspec
import prometheus_client as prometheus
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cuecard.doors.team import pages, tools
from cuecard.doors.team.backend import Backend
from cuecard.doors.team.bodies import decoded
from cuecard.doors.team.mirror import Mirror
from cuecard.doors.team.reader import Reader
from cuecard.doors.team.tokens import Access, RefusedError
from cuecard.errors import CuecardError, NotFoundError
from cuecard.index.team import wire

_Question = TypeVar("_Question")
_Step = TypeVar("_Step", wire.Plan, wire.Upload, wire.Publish)


def create(backend: Backend) -> ASGIApp:
    registry, mcp = prometheus.CollectorRegistry(), tools.transport(backend)

    async def admitted(request: Request) -> Access:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return await backend.admit(token.strip() if scheme.lower() == "bearer" else "")

    def reading(name: str, kind: type[_Question], answer: Callable[[Reader, _Question], object]) -> Route:
        async def endpoint(request: Request) -> Response:
            access = await admitted(request)
            asked = await decoded(request, kind, wire.MAX_QUESTION_BYTES)
            return _json(await backend.read(access, lambda reader: answer(reader, asked)))

        return Route(wire.PREFIX + name, endpoint, methods=["POST"])

    def pushing(name: str, kind: type[_Step], answer: Callable[[Mirror, _Step], object]) -> Route:
        async def endpoint(request: Request) -> Response:
            access = await admitted(request)
            asked = await decoded(request, kind, wire.MAX_PUSH_BYTES)
            return _json(await backend.push(access, asked.space, lambda mirror: answer(mirror, asked)))

        return Route(f"{wire.PREFIX}push/{name}", endpoint, methods=["POST"])

    async def whoami(request: Request) -> Response:
        access = await admitted(request)
        return _json(wire.Identity(access.name, await backend.read(access, lambda reader: len(reader.snapshot.spaces))))

    class Mcp:
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            request = Request(scope)
            request.state.access = await admitted(request)
            await mcp.handle_request(scope, receive, send)

    async def alive(_request: Request) -> Response:
        return _json({"ok": True})

    async def ready(_request: Request) -> Response:
        await backend.check()
        return _json({"ok": True})

    async def metrics(_request: Request) -> Response:
        return Response(prometheus.generate_latest(registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        async with mcp.run():
            yield

    routes = [
        Route(wire.HEALTH, alive),
        Route("/readyz", ready),
        Route("/metrics", metrics),
        Route("/mcp", Mcp()),
        Route(f"{wire.PREFIX}whoami", whoami, methods=["POST"]),
        reading("search", wire.Search, Reader.hits),
        reading("notes", wire.Named, Reader.sources),
        reading("offers", wire.Prompt, Reader.offers),
        reading("graph", wire.Around, lambda reader, asked: reader.graph(asked.name, asked.depth)),
        pushing("plan", wire.Plan, Mirror.plan),
        pushing("upload", wire.Upload, Mirror.upload),
        pushing("publish", wire.Publish, Mirror.publish),
    ]
    web = [Route("/", lambda _: RedirectResponse(f"{pages.ROOT}/")), pages.mount(backend)]
    app = Starlette(routes=[*routes, *web], lifespan=lifespan, exception_handlers={CuecardError: _refused})
    return _measured(app, registry, {route.path for route in routes})


def _json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def _refused(_request: Request, error: Exception) -> Response:
    status, headers = 404 if isinstance(error, NotFoundError) else 400, {}
    if isinstance(error, RefusedError):
        status = error.status
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        headers |= {"Retry-After": str(error.retry_after)} if error.retry_after else {}
    return _json(wire.Refusal(str(error)), status, headers)


def _measured(app: ASGIApp, registry: prometheus.CollectorRegistry, paths: set[str]) -> ASGIApp:
    """Wrap the app to count and time requests. Metrics need no token, so they name no space, note or token."""
    prometheus.ProcessCollector(registry=registry)
    requests = prometheus.Counter("cuecard_requests", "Requests answered.", ("route", "status"), registry=registry)
    seconds = prometheus.Histogram("cuecard_request_seconds", "Time to answer.", ("route",), registry=registry)

    async def measured(scope: Scope, receive: Receive, send: Send) -> None:
        began, path = time.perf_counter(), scope.get("path", "")

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = path if path in paths else pages.ROOT if path.startswith(pages.ROOT) else "other"
                requests.labels(route, message["status"]).inc()
                seconds.labels(route).observe(time.perf_counter() - began)
            await send(message)

        await app(scope, receive, counted)

    return measured
