import pytest
from asgiref.sync import async_to_sync
from mcp import Client

from memory.facts.actor import Actor
from memory.facts.callers import Caller
from memory.mcp.profiles import PROFILES
from memory.mcp.server import build


class Host:
    """The SDK's client, connected to the server in this process."""

    def __init__(self, account, kind, tools="all"):
        self.server = build(lambda: Caller(account, Actor("helper", kind, "mcp")), profile=PROFILES[tools])

    def ask(self, method, *args, **options):
        async def session():
            async with Client(self.server, **options) as client:
                return await getattr(client, method)(*args)

        return async_to_sync(session)()

    def call(self, tool, arguments=None, *, fails=False, **options):
        result = self.ask("call_tool", tool, arguments or {}, **options)
        assert result.is_error == fails, result.structured_content
        return result.structured_content


@pytest.fixture
def host(desk):
    return Host(desk.account, "assistant")
