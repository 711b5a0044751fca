"""Context from candles, from the doors: what is recorded, where it shows, and when it goes."""

import csv
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from memory.evaluation.context import deriving
from memory.evaluation.prices.store import void_prices
from memory.evaluation.runner import evaluate
from memory.learning.patterns.search import search
from memory.learning.scope import Memory
from memory.models import Trade
from memory.replay.one_trade import TradeCheck
from memory.replay.record_rows import data_hash
from tests.evaluation.test_prices import load
from tests.support import OMIT, SHARED_DATA, START, fill, text_of

SYMBOL = "BTC/USDT"
MIDNIGHT = START.replace(hour=0, minute=0)
# Fourteen days end with thirteen of 10 and one of 38, which closes 30 up.
SURGE = {"atr": 12, "volatility": "high", "trend": "up", "regime": "trending_up"}
NOTHING = {"atr": None, "volatility": "", "trend": "", "regime": ""}


def send_days(feed, first=-20, last=0):
    prices = {day: [1000, 1005, 995, 1000] for day in range(-70, -1)} | {-1: [1000, 1033, 995, 1030]}
    candles = [[(MIDNIGHT + timedelta(days=day)).isoformat(), *prices[day]] for day in range(first, last)]
    return feed.post("/prices/record", {"symbol": SYMBOL, "interval": "1d", "candles": candles})["batch_id"]


def enter(bot, trade_id="a", **changes):
    told = {"symbol": SYMBOL, "price": 1030, "timestamp": START.isoformat(), "reasoning": "It looked right."}
    return bot.trade(5, closed=(START + timedelta(hours=1)).isoformat(), trade_id=trade_id, **told | changes)


def derive(desk, **options):
    return evaluate(desk.account, "test", **options).derived


def context(desk, trade_id="a"):
    return {name: getattr(desk.trade(trade_id), name) for name in SURGE}


@pytest.mark.parametrize("candles_first", [True, False])
def test_it_is_derived_in_either_order_and_once(desk, bot, feed, candles_first):
    steps = [lambda: send_days(feed), lambda: enter(bot)]
    for step in steps if candles_first else reversed(steps):
        assert derive(desk) == 0
        step()
    assert (derive(desk, dry_run=True), context(desk)) == (1, NOTHING)
    assert (derive(desk), derive(desk), context(desk)) == (1, 0, SURGE)
    [entry] = [one for one in desk.entries() if one.kind == "context.derived"]
    assert "closed by the entry" in entry.body["method"]
    assert TradeCheck(desk.account, "a").run().faults == []


def test_it_is_marked_wherever_it_shows_and_changes_nothing_that_was_said(desk, bot, feed, browse):
    def said():
        record = bot.post("/trade/query_history")["trades"][0]
        return record.pop("derived_context"), record, data_hash(desk.trade("a"))

    enter(bot)
    send_days(feed)
    _, *before = said()
    assert bot.recall("high volatility uptrend breakout", symbol=SYMBOL)["memories"][0]["derived"] == []
    derive(desk)
    assert said() == (SURGE | {"candles": "BTCUSDT", "interval": "1d", "days": 19}, *before)
    for words in ("high volatility uptrend breakout", "high volatility"):
        found = bot.recall(words, symbol=SYMBOL)
        assert (found["base_rate"]["n"], found["memories"][0]["derived"]) == (1, list(SURGE))
    assert bot.recall("low volatility", symbol=SYMBOL)["base_rate"]["n"] == 0
    searched = {one.name: one.segments for one in search(Memory.of(desk.account).history).observations.dimensions}
    assert list(searched["volatility"].values()) == [{"volatility": "high"}]
    assert [one["derived_trades"] for one in bot.get("/owm/semantic")["knowledge"] if one["atr_band"]] == [1, 1]
    page = text_of(browse.get(desk.trade("a").get_absolute_url()))
    assert "Volatility DerivedHigh" in page
    assert "Derived from 19 days of 1d candles of BTCUSDT" in page
    assert "By volatilityDerived from candles for 1" in text_of(browse.get("/performance/"))


@pytest.mark.parametrize(
    ("stated", "kept", "derived"),
    [
        ({"atr": 40, "regime": "news"}, {"atr": 40, "regime": "news"}, "volatility trend"),
        ({"description": "a quiet morning"}, {"volatility": "low"}, "atr trend regime"),
        ({"trend": "down"}, {"trend": "down", "regime": ""}, "atr volatility"),
    ],
)
def test_what_was_said_wins_field_by_field(desk, bot, feed, stated, kept, derived):
    enter(bot, context=stated)
    batch = send_days(feed)
    derive(desk)
    assert (context(desk), desk.trade("a").derived) == (SURGE | kept, derived)
    void_prices(batch_id=batch, reason="wrong", **desk.by_owner)
    assert context(desk) == NOTHING | kept


def test_no_time_of_entry_and_a_price_on_another_scale_give_nothing(desk, bot, feed):
    send_days(feed)
    bot.remember(symbol=SYMBOL, entry_price=1030, exit_price=1040, timestamp=START.isoformat())
    enter(bot, price=1.03)
    assert derive(desk) == 0


def test_a_void_withdraws_what_came_from_its_batch_and_the_rest_is_derived_again(desk, bot, feed):
    enter(bot)
    send_days(feed, first=-8)
    derive(desk)
    assert context(desk)["atr"] == 14  # six days of 10 and one of 38
    older, unused = send_days(feed, last=-8), send_days(feed, -70, -60)
    assert (derive(desk), context(desk)) == (1, SURGE)
    void_prices(batch_id=unused, reason="wrong", **desk.by_owner)
    assert context(desk) == SURGE
    void_prices(batch_id=older, reason="wrong", **desk.by_owner)
    assert context(desk) == NOTHING
    assert (derive(desk), context(desk)["atr"]) == (1, 14)


def test_it_outlasts_fills_until_one_moves_the_entry(desk, bot, feed):
    def send(*arguments, **changes):
        feed.fills(fill(*arguments, symbol=SYMBOL, market=OMIT, trade_id="a", **changes))

    send_days(feed)
    bot.decide(trade_id="a", symbol=SYMBOL, price=1030, timestamp=START.isoformat())
    send(1, "buy", 1, 1030)
    derive(desk)
    send(2, "buy", 1, 1031)
    assert (context(desk), derive(desk)) == (SURGE, 0)
    send(3, "buy", 1, 1000, minute=-24 * 60)
    assert context(desk) == NOTHING
    derive(desk)
    assert context(desk) == {"atr": 10, "volatility": "normal", "trend": "flat", "regime": "ranging"}


def test_a_void_during_a_pass_is_not_overtaken(desk, bot, feed, monkeypatch):
    enter(bot)
    batch, contexts = send_days(feed), deriving.contexts

    def then_void(*arguments):
        found = contexts(*arguments)
        void_prices(batch_id=batch, reason="wrong", **desk.by_owner)
        return found

    monkeypatch.setattr(deriving, "contexts", then_void)
    assert (derive(desk), context(desk)) == (0, NOTHING)


def test_an_idle_turn_reads_no_trade_and_no_candle(desk, bot, feed, django_assert_max_num_queries):
    enter(bot)
    send_days(feed)
    derive(desk), derive(desk), derive(desk)
    with django_assert_max_num_queries(2) as queries:
        deriving.derive_context(desk.account, desk.actor)
    assert not any(table in query["sql"] for query in queries for table in ("memory_trade", "memory_candle"))


@pytest.mark.slow
@pytest.mark.realdata
def test_a_real_statement_has_something_to_recall_and_to_learn_from(desk, bot):
    source = SHARED_DATA / "candles-xauusd/XAUUSD_H1.csv"
    header, *lines = source.read_text().splitlines()
    lines = [line for line in lines if line >= "2025-07"]
    desk.load(SHARED_DATA / "mt5-positions-csv/ReportHistory.csv", timezone="broker")
    load(desk, "\n".join([header, *lines]), source.name, timezone="broker")
    assert bot.recall("high volatility uptrend breakout")["base_rate"]["n"] == 0
    assert derive(desk) == 104

    # The file is on the broker's clock, so its own dates are MetaTrader's daily bars.
    days = defaultdict(list)
    for time, _, *prices, _ in csv.reader(lines):
        days[datetime.fromisoformat(time).date()].append([float(price) for price in prices])
    trades = list(Trade.objects.current())
    for trade in trades:
        earlier = [bars for day, bars in days.items() if day < (trade.opened_at + timedelta(hours=2)).date()]
        ranges = [
            max(before[-1][2], *(bar[0] for bar in day)) - min(before[-1][2], *(bar[1] for bar in day))
            for before, day in zip(earlier[-15:-1], earlier[-14:], strict=True)
        ]
        assert float(trade.atr) == pytest.approx(sum(ranges) / 14, rel=1e-5)

    found = bot.recall("high volatility uptrend breakout", memory_types=["episodic", "semantic"], order="losses_first")
    assert found["base_rate"]["n"] == sum((one.volatility, one.trend) == ("high", "up") for one in trades) > 0
    assert any("in high volatility" in sentence for sentence in found["knowledge"])
    assert not any("trending down" in sentence for sentence in found["knowledge"])
    searched = {one.name: len(one.segments) for one in search(Memory.of(desk.account).history).observations.dimensions}
    assert (searched["regime"], searched["volatility"]) == (3, 3)
