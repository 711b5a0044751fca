import json
import re

import jsonschema
import pytest
from asgiref.sync import async_to_sync
from mcp import Client

from memory.facts.actor import Actor
from memory.facts.callers import Caller
from memory.mcp.profiles import PROFILES
from memory.mcp.server import build
from tests.mcp.conftest import Host
from tests.mcp.test_tools import answering
from tests.support import decision, fill, order, outcome, perp, told

READING = {"check_trade", "list_activity", "get_trade_reflection", "list_notes"}
OF_A_BOT = READING | {"before_trade", "record_decision", "record_fills", "record_outcome"}
CORE = {
    "reader": READING,
    "feed": READING | {"before_trade", "record_fills"},
    "bot": OF_A_BOT,
    "assistant": OF_A_BOT | {"preview", "confirm", "save_note"},
}
PROPOSAL = {"symbol": "XAUUSD", "direction": "long", "lot_size": 2, "strategy": "Breakout", "confidence": 0.6}


@pytest.fixture
def core(desk):
    return Host(desk.account, "assistant", "core")


def names_of(host):
    return {tool.name for tool in host.ask("list_tools").tools}


def test_the_whole_list_is_under_14000_characters(core):
    listing = core.ask("list_tools").model_dump(mode="json", by_alias=True)
    assert len(json.dumps(listing)) < 14_000


@pytest.mark.parametrize("kind", CORE)
def test_a_caller_is_listed_only_the_tools_that_it_may_use(desk, host, kind):
    assert names_of(Host(desk.account, kind, "core")) == CORE[kind]
    everything = Host(desk.account, kind)

    async def refused():
        async with Client(everything.server) as client:
            replies = {name: (await client.call_tool(name, {})).structured_content for name in every_name}
        return {name for name, reply in replies.items() if "may not" in reply.get("detail", "")}

    every_name = names_of(host)
    assert (len(every_name), names_of(everything)) == (35, every_name - async_to_sync(refused)())


@pytest.mark.parametrize(("tools", "kind"), [("core", "assistant"), ("core", "bot"), ("all", "bot"), ("all", "reader")])
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_instructions_and_the_review_name_only_tools_that_are_listed(desk, host, tools, kind, mode):
    async def told_to_the_model():
        async with Client(Host(desk.account, kind, tools).server, mode=mode) as client:
            review = (await client.get_prompt("daily-review")).messages[0].content.text
            return client.instructions, review, (await client.list_tools()).tools

    instructions, review, listed = async_to_sync(told_to_the_model)()
    descriptions = [tool.description for tool in listed] if tools == "core" else []
    named = set(re.findall("[a-z_]+", " ".join([instructions, review, *descriptions]))) & names_of(host)
    assert {"check_trade", "list_activity"} <= named <= {tool.name for tool in listed}
    assert ("before_trade" in instructions) == (kind != "reader")


@pytest.mark.parametrize("kind", ["assistant", "bot"])
def test_the_sdks_client_takes_a_trade_from_brief_to_outcome(noon, desk, kind):
    async def session():
        agreeing = answering("accept", {"confirm": True})
        async with Client(Host(desk.account, kind, "core").server, elicitation_callback=agreeing) as client:
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

            async def call(tool, most=700, /, **arguments):
                """As a model would, it sends only the arguments that are listed."""
                jsonschema.validate(arguments, schemas[tool] | {"additionalProperties": False})
                result = await client.call_tool(tool, arguments)
                text = result.content[0].text
                assert (result.is_error, len(text) < most) == (False, True), text
                assert text == json.dumps(result.structured_content, separators=(",", ":"), ensure_ascii=False)
                return result.structured_content

            asked = {"symbol": "BTC-PERP", "market_context": "London breakout"}
            asked["domain"] = "learning" if kind == "assistant" else "automated"
            brief = await call("before_trade", 3000, **asked)
            assert (await call("check_trade", **PROPOSAL | {"symbol": "BTC-PERP"}))["approved"]
            decided = decision(symbol="BTC-PERP", lot_size=2, price=100, stop=95, recall_ids=[brief["recall_id"]])
            if kind == "assistant":
                await call("save_note", statement="Never add to a loser.")
                assert [one["statement"] for one in (await call("list_notes"))["notes"]] == ["Never add to a loser."]
                preview = await call("preview", **decided | order())
                trade_id = (await call("confirm", **order(preview_id=preview["preview_id"])))["trade_id"]
            else:
                trade_id = (await call("record_decision", **decided))["trade_id"]
            [position] = (await call("list_activity", 1000, status="open"))["items"]
            assert position["trade_id"] == trade_id
            now = {"time": "2026-03-18T12:00:00Z", "trade_id": trade_id}
            filled = await call("record_fills", fills=[perp(1, "buy", 2, 100, **now)])
            assert filled["results"][0]["trade_id"] == trade_id
            assert (await call("list_activity", 1000, status="open"))["items"][0]["quantity"] == 2
            await call("record_fills", fills=[perp(2, "sell", 2, 96, **now)])
            await call("record_outcome", **outcome(trade_id, -8, exit_price=96, lessons="I chased it."))
            assert (await call("list_activity", status="open"))["items"] == []
            past = await call("get_trade_reflection", 1500, trade_id=trade_id)
            assert (past["pnl"], past["pnl_r"], past["lessons"]) == (-8, -0.8, "I chased it.")  # 2 × −4, of 2 × 5
            [loss] = (await call("before_trade", 3000, **asked))["nearest_losses"]
            assert (loss["trade_id"], loss["lesson"]) == (trade_id, "I chased it.")

    async_to_sync(session)()


def test_short_replies_keep_warnings_reasons_and_ids(noon, desk, host, core):
    desk.limit(max_lot_size=1, max_daily_loss=50, risk_per_trade_percent=1)
    keyed = {"idempotency_key": "a"}
    for tool, arguments, fails, needed in [
        ("check_trade", PROPOSAL, False, "reasons violations room adjusted_lot_size warnings"),
        ("record_decision", decision(lot_size=2) | keyed, True, "detail error violations trade_id"),
        ("confirm", order(preview_id="pv_none"), True, "detail error"),
        ("record_decision", decision(lot_size=2, trade_id="a", executed=True), False, "breaches warnings trade_id"),
        ("record_outcome", outcome("a", -60, exit_price=2100), False, "outcome_id breaches warnings"),
        ("get_trade_reflection", {"trade_id": "a"}, False, "breached contradiction pnl currency"),
        ("list_activity", {"domain": "automated"}, False, "left_out"),
    ]:
        short, whole = core.call(tool, arguments, fails=fails), host.call(tool, arguments, fails=fails)
        assert len(json.dumps(short)) <= len(json.dumps(whole))
        assert short["warnings"] == whole["warnings"]
        for name in needed.split():
            assert short[name] == whole[name], (tool, name)
            assert whole[name], (tool, name)
    filled = core.call("record_fills", {"fills": [fill(1, "buy", 5, 10)]})
    assert ("over the limit of 1" in filled["warnings"][0], filled["breaches"][0]["limit"]) == (True, "max_lot_size")


def test_a_core_tool_takes_the_arguments_that_it_does_not_list(desk, core):
    core.call("record_decision", decision(trade_id="a", model_version="v2", context={"atr": 30}))
    assert desk.trade("a").model_version == "v2"
    assert core.call("record_decision", decision(stopp=1), fails=True)["detail"].endswith("Did you mean stop?")


def test_a_tool_that_is_not_listed_is_refused_with_the_reason(desk, core):
    assert "--tools all" in core.call("remember_trade", told(), fails=True)["detail"]
    refused = Host(desk.account, "bot", "core").call("preview", decision() | order(), fails=True)
    assert refused["detail"] == "A bot token may not preview or confirm."


def test_a_call_counts_once_against_the_rate_and_a_listing_does_not(desk, core):
    spent = []
    core.server = build(
        lambda: Caller(desk.account, Actor("helper", "bot", "mcp")), profile=PROFILES["core"], spend=spent.append
    )
    core.ask("list_tools")
    core.call("list_notes")
    assert len(spent) == 1


def test_the_core_lists_what_runs_and_lessons_need(core):
    listed = {tool.name: set(tool.input_schema["properties"]) for tool in core.ask("list_tools").tools}
    assert {"run", "at"} <= listed["check_trade"] & listed["before_trade"]
    assert "search_in" in listed["before_trade"]
