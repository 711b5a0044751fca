from datetime import timedelta

import pytest

from audit import clock


def test_a_cursor_gives_every_trade_once_whatever_is_written_meanwhile(bot):
    ids = [bot.decide(timestamp=f"2026-01-0{1 + n // 3}T10:00:00Z")["trade_id"] for n in range(7)]
    page = bot.get("/activity/list", limit=2)
    seen = page["items"]
    bot.close(ids[0])
    bot.decide(timestamp="2025-12-01T10:00:00Z")
    while page["next"]:
        page = bot.get("/activity/list", limit=2, cursor=page["next"])
        seen += page["items"]
    assert [item["trade_id"] for item in seen] == ids[::-1]


def test_history_says_when_there_is_more(bot):
    for name in "abc":
        bot.decide(trade_id=name)
    first = bot.post("/trade/query_history", {"limit": 2, "strategy": None})
    rest = bot.post("/trade/query_history", {"cursor": first["next"]})
    assert (first["count"], first["total"], [trade["id"] for trade in rest["trades"]], rest["next"]) == (
        2,
        3,
        ["a"],
        None,
    )


def test_a_trade_has_every_key_that_existing_clients_read(bot):
    bot.decide()
    keys = (
        "id timestamp symbol direction lot_size strategy confidence reasoning market_context references exit_timestamp "
        "exit_price pnl pnl_r hold_duration exit_reasoning slippage execution_quality lessons tags grade"
    )
    [trade] = bot.get("/trade/get_active")["trades"]
    assert trade.keys() >= set(keys.split())
    assert trade["timestamp"].endswith("+00:00")


def test_days_are_those_of_the_accounts_time_zone(desk, bot):
    desk.configure(timezone="Asia/Tokyo")
    trade_id = bot.trade(5, closed="2026-02-10T16:30:00Z")
    assert bot.listed(start="2026-02-11", end="2026-02-11") == [trade_id]
    assert bot.listed(end="2026-02-10") == []
    assert bot.listed(end="2026-02-10T16:30:00Z") == [trade_id]


def test_as_of_answers_from_what_had_been_recorded(noon, desk, bot):
    bot.decide(trade_id="a")
    with clock.stopped_at(noon + timedelta(hours=1)):
        bot.close("a", 40)
    with clock.stopped_at(noon + timedelta(hours=2)):
        desk.void("a")
    statuses = [
        [item["status"] for item in bot.activity(as_of=f"2026-03-18T{hour}:30:00Z")] for hour in (11, 12, 13, 14)
    ]
    assert statuses == [[], ["open"], ["closed"], []]
    assert bot.summary(as_of="2026-03-18T13:30:00+00:00")["realized_net"] == {"USD": 40}


def test_modes_are_never_pooled(bot):
    bot.trade(10)
    bot.trade(500, mode="paper")
    assert [bot.summary(**query)["realized_net"] for query in ({}, {"mode": "paper"})] == [{"USD": 10}, {"USD": 500}]


@pytest.mark.parametrize("words", ["100%", "FALSE break"])
def test_search_takes_its_words_literally(bot, words):
    bot.decide(trade_id="a", reasoning="A break, 100% false.")
    bot.decide(trade_id="b", reasoning="Up 100 points on the break.")
    assert bot.listed(q=words) == ["a"]
