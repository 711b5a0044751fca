"""Semantic memory, a page at a time."""

import pytest

from memory.operations import memories
from tests.mcp.conftest import Host


@pytest.fixture
def whole(noon, bot):
    """Each symbol has two records: as a whole, and in the London session."""
    for symbol in ("XAUUSD", "US500", "EURUSD"):
        bot.trade(10, symbol=symbol)
    return bot.get("/owm/semantic")


def test_pages_add_up_to_the_whole_list_as_it_stood_at_the_first(bot, whole):
    assert (list(whole), whole["count"]) == (["success", "warnings", "count", "knowledge"], 6)
    first = bot.get("/owm/semantic", limit=3)
    bot.trade(-10, symbol="AUDUSD")
    bot.trade(-10, symbol="XAUUSD")
    last = bot.get("/owm/semantic", limit=3, cursor=first["next"])
    assert first["knowledge"] + last["knowledge"] == whole["knowledge"]
    assert (first["count"], first["total"], last["total"], last["next"], last["warnings"]) == (3, 6, 6, None, [])
    assert bot.get("/owm/semantic", limit=3)["total"] == 8


def test_the_tool_pages_too_and_describes_only_the_rows_of_the_page(desk, whole, monkeypatch):
    described, describe = [], memories.knowledge
    monkeypatch.setattr(memories, "knowledge", lambda belief: described.append(belief) or describe(belief))
    host = Host(desk.account, "assistant")
    first = host.call("get_strategy_knowledge", {"limit": 2})
    assert len(described) == 2
    rest = host.call("get_strategy_knowledge", {"cursor": first["next"]})
    assert first["knowledge"] + rest["knowledge"] == whole["knowledge"]


def test_a_bad_limit_or_a_cursor_of_another_question_is_refused(bot, whole):
    cursor = bot.get("/owm/semantic", limit=1)["next"]
    of_trades = bot.get("/activity/list", limit=1)["next"]
    for asked, field in [
        ({"limit": 0}, "limit"),
        ({"limit": 1001}, "limit"),
        ({"cursor": "junk"}, "cursor"),
        ({"cursor": of_trades}, "cursor"),
        ({"cursor": cursor, "symbol": "US500"}, "cursor"),
    ]:
        assert bot.get("/owm/semantic", expect=400, **asked)["error"]["field"] == field
