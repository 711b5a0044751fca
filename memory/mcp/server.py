"""The MCP server. It uses the SDK's low-level class, whose tools can share REST's schemas."""

import json
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.conf import settings
from django.db import close_old_connections, connection
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.context import CallNext, HandlerResult
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from memory.errors import quoted
from memory.facts.callers import Caller
from memory.mcp import asking, prompts, tools
from memory.mcp.profiles import ALL, Profile
from memory.operations import audit, writes
from memory.operations.errors import error_body, explained
from memory.recording.previews import Answer

logger = logging.getLogger(__name__)

NAME = "trading-memory"

T = TypeVar("T")
Context = ServerRequestContext[Any]


def in_thread(pool: ThreadPoolExecutor | None, work: Callable[..., T], *args: Any) -> Awaitable[T]:
    def run() -> T:
        # No request signal does this here. A transaction is open only under a test.
        if not connection.in_atomic_block:
            close_old_connections()
        return work(*args)

    return sync_to_async(run, thread_sensitive=pool is None, executor=pool)()


def build(
    caller: Callable[[], Caller],
    pool: ThreadPoolExecutor | None = None,
    profile: Profile = ALL,
    spend: Callable[[Caller], None] = lambda caller: None,
) -> Server[Any]:
    """`caller` says whose request is being handled, and `spend` counts a call against their rate."""

    def offered() -> list[types.Tool]:
        return profile.tools_for(caller().actor)

    async def instruct(ctx: Context, call_next: CallNext) -> HandlerResult:
        """The SDK holds one text for all callers, and over HTTP they are of several kinds."""
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            return result | {"instructions": prompts.instructions(offered())}
        return result

    async def list_tools(context: Context, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=offered())

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if (offer := profile.offers.get(params.name)) is None:
            return _result(_unknown(params.name), failed=True)
        operation, arguments = offer.operation, offer.with_defaults(params.arguments or {})
        answer: Answer | types.InputRequiredResult = Answer.RELAYED
        try:
            spend(caller())
            is_asked = operation is writes.confirm and asking.can_ask(context)
            if is_asked and (text := await in_thread(pool, asking.question, caller(), arguments)):
                answer = await asking.ask(context, params, text)
            if isinstance(answer, types.InputRequiredResult):
                return answer
            reply = await in_thread(pool, tools.run, caller(), operation, arguments, answer)
        except Exception as error:
            if (known := explained(error)) is None:
                logger.exception("The tool %s failed.", params.name)
            status, body = known or (500, error_body("server_error", "The server failed. Its log says why."))
            body = body | {"verified": False} if operation is audit.verify_audit_hash else body
            # To find nothing is an answer, as clients of tradememory-protocol expect.
            return _result(body, failed=status != 404 or operation.right is not None)
        return _result(offer.shorten(reply), failed=not reply["success"])

    async def list_prompts(context: Context, params: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[prompts.DAILY_REVIEW])

    async def get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != prompts.DAILY_REVIEW.name:
            raise MCPError(types.INVALID_PARAMS, f"There is no prompt {quoted(params.name)}.")
        spend(caller())
        return await in_thread(pool, prompts.daily_review, caller(), offered(), (params.arguments or {}).get("date"))

    server: Server[Any] = Server(
        NAME,
        version=settings.VERSION,
        title="Trading Memory",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    sealing = RequestStateSecurity(keys=[settings.SECRET_KEY], ttl=settings.PREVIEW_MINUTES * 60)
    server.middleware.append(RequestStateBoundary(sealing, default_audience=NAME))
    server.middleware.append(instruct)
    return server


def _unknown(name: str) -> dict[str, Any]:
    if name in tools.TOOLS:
        return error_body("unknown_tool", f"{name} is not a core tool. The server offers it with --tools all.")
    return error_body("unknown_tool", f"There is no tool {quoted(name)}.")


def _result(body: dict[str, Any], *, failed: bool) -> types.CallToolResult:
    text = types.TextContent(text=json.dumps(body, ensure_ascii=False, separators=(",", ":")))
    return types.CallToolResult(content=[text], structured_content=body, is_error=failed)
