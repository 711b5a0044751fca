import hashlib
import json
from datetime import timedelta

import pytest

from audit.models import StoredEntry
from tests.support import OMIT, decision


def test_a_decision_gets_an_id_a_time_and_a_receipt(noon, bot):
    reply = bot.decide()
    stored = bytes(StoredEntry.objects.get(index=2).data)
    assert reply["receipt"] == {"index": 2, "leaf_hash": hashlib.sha256(b"\0" + stored).hexdigest()}
    assert (reply["success"], reply["status"], reply["duplicate"], reply["warnings"]) == (True, "recorded", False, [])
    assert (reply["trade_id"], reply["timestamp"]) == ("T-2026-0001", "2026-03-18T12:00:00Z")
    assert bot.listed() == ["T-2026-0001"]


def test_ids_count_by_account_and_year_and_pass_over_those_taken(noon, bot, open_desk):
    bot.decide(trade_id="T-2026-0002")
    made = [bot.decide(), bot.decide(), bot.decide(timestamp="2025-06-01T00:00:00"), open_desk("b").agent("x").decide()]
    assert [reply["trade_id"] for reply in made] == ["T-2026-0001", "T-2026-0003", "T-2025-0001", "T-2026-0001"]


@pytest.mark.parametrize(
    "field", ["symbol", "direction", "lot_size", "strategy", "confidence", "reasoning", "price", "session"]
)
def test_a_required_field_is_named(desk, bot, field):
    size = desk.size
    error = bot.decide(**{field: OMIT}, expect=400)["error"]
    assert (error["code"], error["field"].removeprefix("market_context.")) == ("required", field)
    assert desk.size == size


def test_with_its_own_id_and_no_size_a_trade_is_only_decided(bot):
    reply = bot.decide(trade_id="mine", lot_size=OMIT, session=OMIT)
    assert "only decided" in reply["warnings"][0]
    assert [item["status"] for item in bot.activity()] == ["decided"]
    assert bot.get("/trade/get_active")["count"] == bot.summary()["open_trades"] == 0
    bot.close("mine", 7)
    assert bot.summary()["realized_net"] == {"USD": 7}


def test_a_skip_opens_no_position(bot):
    bot.decide(decision_type="skip")
    assert [item["status"] for item in bot.activity()] == ["decided"]


@pytest.mark.parametrize(("sent", "kept"), [("LONG", "long"), ("Buy", "long"), (" sell ", "short"), ("Short", "short")])
def test_letter_case_and_buy_or_sell_are_ordinary(bot, sent, kept):
    bot.decide(direction=sent, symbol="xauusd", mode="LIVE", market="CFD")
    [item] = bot.activity(symbol="XauUsd", strategy="BREAKOUT")
    assert (item["direction"], item["symbol"], item["market"]) == (kept, "XAUUSD", "cfd")


def test_the_market_context_is_kept_whole(bot):
    context = {
        "regime": {"name": "TRENDING", "atr": 26.66},
        "stamp": 1774511700123456789,
        "gap": None,
        "l": [1e-7, "x"],
    }
    bot.decide(price="2000.5", context=context)
    [trade] = bot.post("/trade/query_history")["trades"]
    assert trade["market_context"].items() >= (context | {"price": 2000.5, "session": "london"}).items()


def test_unknown_fields_are_kept_and_named(desk, bot):
    assert "'stpo'" in bot.decide(stpo=1990)["warnings"][0]
    assert json.loads(desk.entries()[-1].body["unknown_fields"]) == {"stpo": 1990}


def test_amounts_keep_every_digit(desk, bot):
    body = json.dumps(decision(trade_id="a", lot_size="SIZE")).replace('"SIZE"', "123456789012345.123456789012345678")
    bot.post("/trade/record_decision", body)
    assert str(desk.trade("a").quantity) == desk.entries()[-1].body["lot_size"] == "123456789012345.123456789012345678"


@pytest.mark.parametrize("sent", ["2026-03-17T09:00:00", "2026-03-17 09:00:00", "2026-03-17T18:00:00+09:00"])
def test_a_time_without_a_zone_is_utc(noon, bot, sent):
    assert bot.decide(timestamp=sent)["timestamp"] == "2026-03-17T09:00:00Z"


@pytest.mark.parametrize(("seconds_ago", "sealed"), [(-30, True), (60, True), (61, False)])
def test_reasoning_is_sealed_within_a_minute_of_entry(noon, bot, seconds_ago, sealed):
    assert bot.decide(timestamp=(noon - timedelta(seconds=seconds_ago)).isoformat())["sealed"] is sealed


def test_a_repeat_returns_the_first_reply_even_after_the_outcome(desk, bot):
    first = bot.decide(trade_id="a", lot_size=1, context={"x": 2.0, "y": 1}, note="?")
    bot.close("a", hold_duration=90)
    size = desk.size
    again = bot.decide(trade_id="a", lot_size="1.00", direction="BUY", context={"y": 1, "x": 2}, note="?", stop=None)
    assert again == first | {"duplicate": True}
    assert desk.size == size


@pytest.mark.parametrize("change", [{"lot_size": 0.06}, {"reasoning": "Other."}, {"context": {"x": 1}}, {"more": 1}])
def test_the_same_id_with_other_content_is_a_conflict(bot, change):
    bot.decide(trade_id="a")
    assert bot.decide(trade_id="a", **change, expect=409)["error"]["field"] == "trade_id"


def test_an_idempotency_key_makes_a_decision_without_an_id_safe_to_retry(desk, bot):
    first = bot.decide(key="k")
    assert bot.decide(key="k") == first | {"duplicate": True}
    assert bot.decide(key="k", lot_size=2, expect=409)["error"]["field"] == "Idempotency-Key"
    assert desk.agent("another").decide(key="k")["duplicate"] is False
    assert len(bot.activity()) == 2
