"""The SDK's client against the real command."""

import re
import sys
from datetime import UTC, datetime

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.mcp.test_core import CORE
from tests.mcp.test_tools import answering
from tests.support import ROOT, decision, order, outcome, perp

AGREEING = {"elicitation_callback": answering("accept", {"confirm": True})}


async def whole_trade(client, name, recalling, frameworks):
    async def call(tool, arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    for framework in frameworks:
        await call("save_methodology", {"name": framework, "description": "Fade crowded funding."})
    recall = await call(recalling, {"symbol": "BTC-PERP", "market_context": "a squeeze on funding"})
    preview = await call("preview", decision(lot_size=1, price=100, recall_ids=[recall["recall_id"]]) | order())
    confirmed = await call("confirm", order(preview_id=preview["preview_id"]))
    assert "when the server asked them" in confirmed["origin_reason"]
    trade_id = preview["trade_id"]
    await call(
        "record_fills", {"fills": [perp(name, "buy", 1, 100, 0, trade_id=trade_id, time=datetime.now(UTC).isoformat())]}
    )
    await call("record_outcome", outcome(trade_id, 4, exit_price=104))
    item = (await call("list_activity", {}))["items"][0]
    assert [item[key] for key in ("trade_id", "status", "origin")] == [trade_id, "closed", "manual"]
    assert item.get("frameworks", []) == frameworks
    return item["agent"]


def test_over_stdio(installation):
    async def session():
        command = [str(ROOT / "manage.py"), "mcp", "--agent", "desk"]
        started = StdioServerParameters(command=sys.executable, args=command, env=installation.environment)
        async with Client(started, **AGREEING) as client:
            return await whole_trade(client, "a", "recall_memories", ["Funding squeeze"])

    assert anyio.run(session) == "desk"


def test_the_core_tools_over_http_go_by_each_requests_token(installation):
    reader = installation.run("token", "create", "onlooker", "--kind", "reader")
    token = installation.run("token", "create", "remote", "--kind", "assistant")
    installation.environment["TRADEMEMORY_ALLOWED_HOSTS"] = ".example.test,ported.test:8443"
    bearer = {"Authorization": f"Bearer {token}"}

    async def session(url, mode, kind):
        headers = {"Authorization": f"Bearer {reader if kind == 'reader' else token}", "Host": "mcp.example.test"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode, **AGREEING) as client,
        ):
            assert {tool.name for tool in (await client.list_tools()).tools} == CORE[kind]
            assert ("before_trade" in client.instructions) == (kind == "assistant")
            if kind == "assistant":
                assert await whole_trade(client, mode, "before_trade", []) == "remote"

    def status(url, headers):
        return httpx2.post(url, json={}, headers=headers, trust_env=False).status_code

    with installation.start("mcp", "--http", "--port", "0", "--tools", "core") as process:
        try:
            url = re.search(r"http://\S+/mcp", process.stdout.readline())[0]
            for mode in ("auto", "legacy"):
                for kind in ("assistant", "reader"):
                    anyio.run(session, url, mode, kind)
            assert (status(url, {}), status(url, {"Authorization": "Bearer tm_no_such"})) == (401, 401)
            assert status(url, bearer | {"Origin": "https://elsewhere.example"}) == 403
            names = ["a.example.test:8001", "EXAMPLE.test", "ported.test:8443", "[::1]:8001", "other.test"]
            assert [status(url, {"Host": name}) for name in names] == [401, 401, 401, 401, 421]
            installation.run("token", "revoke", "remote")
            assert status(url, bearer) == 401
        finally:
            process.terminate()
            _, errors = process.communicate(timeout=60)
    assert "Traceback" not in errors, errors
