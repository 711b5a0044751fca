from argparse import ArgumentParser
from importlib import import_module
from ipaddress import ip_address
from typing import Any

from django.conf import settings

from memory.accounts.token_uses import uses
from memory.accounts.tokens import NewToken, spelling_of
from memory.errors import Invalid
from memory.facts.actor import Actor
from memory.facts.callers import Caller
from memory.jobs.registry import signing
from memory.jobs.scheduler import Scheduler
from memory.management.base import AccountCommand
from memory.management.listening import listen, name_of
from memory.models import Token
from memory.words import TokenKind


class Command(AccountCommand):
    help = "Run the MCP server, on stdio or streamable HTTP."
    has_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--agent", metavar="NAME", help="who calls on stdio; default: assistant")
        parser.add_argument("--kind", help="one of bot, assistant, feed, reader; default: assistant")
        parser.add_argument(
            "--tools", choices=("all", "core"), default="all", help="core is the few that a trade needs; default: all"
        )
        parser.add_argument("--http", action="store_true", help="serve /mcp, where each call brings a bearer token")
        parser.add_argument("--host", help="default: 127.0.0.1")
        parser.add_argument("--port", type=int, help="default: 8001; 0 picks a free one")

    def run(
        self,
        agent: str | None,
        kind: str | None,
        http: bool,
        host: str | None,
        port: int | None,
        tools: str,
        **options: Any,
    ) -> None:
        transports = import_module("memory.mcp.transports")  # the SDK takes a second to load
        Scheduler().start([signing])
        if not http:
            if host or port is not None:
                raise Invalid("--host and --port need --http.")
            named = NewToken.parse(
                {"agent": "assistant" if agent is None else agent, "kind": kind or TokenKind.ASSISTANT}
            )
            if named.kind == TokenKind.HOOK:
                raise Invalid("--kind cannot be hook, which only posts to /hooks/.")
            if named.kind == TokenKind.MONITOR:
                raise Invalid("--kind cannot be monitor, which only reads /metrics.")
            name = spelling_of(named.agent, Token.objects.current().filter(account=self.account))
            transports.serve_stdio(Caller(self.account, Actor(name, named.kind, transports.VIA)), tools)
            return
        if agent or kind or "account" in options:
            self.warn("With --http each token names its own agent, kind and account, so those options do nothing.")
        host = host or "127.0.0.1"
        with listen(host, 8001 if port is None else port) as listener:
            address, port = listener.getsockname()[:2]
            if not ip_address(address).is_loopback:
                self.warn("This serves plain HTTP to other machines. docs/deployment.md says how to put TLS in front.")
            name = name_of(host, address)
            print(
                f"MCP is at http://{name}:{port}/mcp. Send `Authorization: Bearer TOKEN`. Ctrl+C stops it.", flush=True
            )
            uses.start_saving()
            transports.serve_http(listener, f"http://{name}:{port}", [*settings.ALLOWED_HOSTS, name], tools)
