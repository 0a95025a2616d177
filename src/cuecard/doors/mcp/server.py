"""Serve the tools, resources and prompts on one connection, with the official SDK."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, TextIO, TypeVar, cast

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from cuecard import __version__
from cuecard.doors.mcp import prompts, resources
from cuecard.doors.mcp.calls import READERS, Calls
from cuecard.doors.mcp.guarded import GuardedKnowledge
from cuecard.errors import CuecardError, NotFoundError
from cuecard.events import Inquiry
from cuecard.system.files import printable

_NO_SUCH_RESOURCE, _RETIRED_IN = -32002, "2026-07-28"

_Result = TypeVar("_Result")


def serve(calls: Calls) -> None:
    """Serve MCP until the relay leaves."""

    async def run() -> None:
        server, file = _Handlers(calls).server(), anyio.wrap_file(cast(TextIO, calls.channel))
        async with stdio_server(file, file) as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    try:
        anyio.run(run)
    except* OSError:
        pass  # the relay left


class _Handlers:
    def __init__(self, calls: Calls) -> None:
        self._calls, self._opened, self._caller = calls, calls.opened, calls.caller
        self._sets, self._tools = calls.sets, calls.tools
        # Writes take turns, so that each knows the revision left by the last. Neither kind may use up the
        # default threads, which carry the connection.
        self._reading, self._writing = anyio.CapacityLimiter(READERS), anyio.CapacityLimiter(1)

    def server(self) -> Server[Any]:
        return Server(
            "cuecard",
            version=__version__,
            instructions=self._sets[0].instructions,
            on_list_tools=always(types.ListToolsResult(tools=[tool.definition for _, tool in self._tools.values()])),
            on_call_tool=self._call_tool,
            on_list_resources=always(types.ListResourcesResult(resources=resources.FIXED)),
            on_list_resource_templates=always(
                types.ListResourceTemplatesResult(resource_templates=resources.TEMPLATES)
            ),
            on_read_resource=self._read_resource,
            on_list_prompts=always(types.ListPromptsResult(prompts=prompts.LISTED)),
            on_get_prompt=self._get_prompt,
        )

    def _know_client(self, context: ServerRequestContext[Any]) -> None:
        if client := context.session.client_params:
            self._calls.know_client(client.client_info.name, client.client_info.version)

    async def _get_prompt(
        self, context: ServerRequestContext[Any], params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        def inquire(inquiry: Inquiry) -> list[str]:
            with self._opened(self._sets[0].layout) as knowledge:
                return knowledge.inquire(inquiry, host=self._caller.host)

        self._know_client(context)
        try:
            return await anyio.to_thread.run_sync(prompts.get, params, inquire, limiter=self._reading)
        except CuecardError as error:
            raise MCPError(types.INTERNAL_ERROR, printable(str(error))) from error

    async def _call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in self._tools:
            raise unknown_tool(params.name, self._tools)
        self._know_client(context)
        self._calls.shortcut.accepted(context.params)
        limiter, given = self._reading, params.arguments or {}
        with suppress(Exception):  # `answer` meets the fault again, and words it
            limiter = self._writing if self._tools[params.name][1].parse(given).writes else self._reading
        text, failed = await anyio.to_thread.run_sync(
            self._calls.answer, params.name, given, context.request_id, limiter=limiter
        )
        return tool_result(text, failed=failed)

    async def _read_resource(
        self, context: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        tools = self._sets[0]

        def read() -> str:
            with self._opened(tools.layout) as knowledge:
                guarded = GuardedKnowledge(knowledge, tools.layout)
                return printable(resources.read(params.uri, guarded, self._caller, tools))

        try:
            text = await anyio.to_thread.run_sync(read, limiter=self._reading)
        except NotFoundError as error:
            code = _NO_SUCH_RESOURCE if context.protocol_version < _RETIRED_IN else types.INVALID_PARAMS
            raise MCPError(code, printable(f"{error} Call {tools.search} for ids."), {"uri": params.uri}) from error
        except CuecardError as error:
            raise MCPError(types.INTERNAL_ERROR, printable(str(error))) from error
        contents = types.TextResourceContents(uri=params.uri, mime_type=resources.MARKDOWN, text=text)
        return types.ReadResourceResult(contents=[contents])


def always(result: _Result) -> Callable[[object, object], Awaitable[_Result]]:
    """A handler that gives the same result to every request."""

    async def handler(_context: object, _params: object) -> _Result:
        return result

    return handler


def unknown_tool(name: str, known: Iterable[str]) -> MCPError:
    return MCPError(types.INVALID_PARAMS, printable(f"There is no tool {name[:80]}. Call one of: {', '.join(known)}."))


def tool_result(text: str, *, failed: bool) -> types.CallToolResult:
    # Text only: given structured content too, some hosts show the model nothing else.
    return types.CallToolResult(content=[types.TextContent(type="text", text=printable(text))], is_error=failed)
