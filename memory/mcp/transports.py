"""stdio, where whoever starts the process holds the database, and streamable HTTP, where each call brings a token."""

import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import anyio
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings

from memory.accounts.tokens import caller_with
from memory.facts.callers import Caller
from memory.mcp.hosts import HostGuard
from memory.mcp.profiles import PROFILES
from memory.mcp.server import build, in_thread
from memory.operations import rates
from memory.operations.base import MAX_BATCH_BYTES

VIA = "mcp"
THREADS = 4


def serve_stdio(caller: Caller, tools: str) -> None:
    async def serve() -> None:
        server = build(lambda: caller, profile=PROFILES[tools])
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


class _Grant(AccessToken):
    caller: Any


class _Tokens:
    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self.pool = pool

    async def verify_token(self, token: str) -> AccessToken | None:
        caller = await in_thread(self.pool, caller_with, token, VIA)
        return _Grant(token=token, client_id=caller.actor.token_id, scopes=[], caller=caller) if caller else None


def _calling() -> Caller:
    caller: Caller = cast("_Grant", get_access_token()).caller
    return caller


def serve_http(listener: socket.socket, url: str, hosts: list[str], tools: str) -> None:
    """`hosts` are the names that it may be called by."""
    pool = ThreadPoolExecutor(THREADS)
    # Sessions are kept, since an older client can only be asked a question within one.
    application = build(_calling, pool, PROFILES[tools], rates.spend).streamable_http_app(
        auth=AuthSettings(issuer_url=url, resource_server_url=None),
        token_verifier=_Tokens(pool),
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # HostGuard does it
        max_request_body_size=MAX_BATCH_BYTES,
    )
    config = uvicorn.Config(HostGuard(application, hosts), log_config=None, timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])
