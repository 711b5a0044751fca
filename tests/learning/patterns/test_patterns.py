import json
from datetime import timedelta

import pytest

from memory.learning.patterns.observations import OBSERVED, first_of_overlaps
from memory.performance.trade_table import closed_trades, table_of
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.learning.histories import MONDAY, alternating, found, losing_segment, record, results
from tests.support import document, fill, text_of


def test_five_wins_of_five_are_tentative_and_raise_no_limit(desk, bot):
    desk.limit(max_lot_size=0.05)
    ids = record(bot, results("WWWWW"))
    pattern = found(bot, session="london")
    assert (pattern["status"], pattern["type"], pattern["evidence"]) == ("tentative", "positive", ids)
    assert "won 5 of 5" in pattern["description"]
    assert "may be luck" in pattern["description"]
    assert bot.post("/reflect/generate_adjustments")["adjustments"] == []
    assert bot.post("/state/load")["curated_insights"] == []
    assert bot.refused(lot_size=0.06) == ["max_lot_size"]


@pytest.mark.parametrize(
    ("changes", "segment"),
    [
        ({"strategy": "Fade"}, {"strategy": "Fade"}),
        ({"session": "Asia"}, {"session": "asian"}),
        ({"symbol": "EURUSD"}, {"symbol": "EURUSD"}),
        ({"direction": "short"}, {"direction": "short"}),
    ],
)
def test_a_segment_that_keeps_losing_is_established_with_its_trades(bot, changes, segment):
    ids = record(bot, losing_segment(**changes))
    pattern = found(bot, **segment)
    assert (pattern["status"], pattern["type"], pattern["evidence"]) == ("established", "negative", ids[1::2])
    assert "won 4 of 40 (10%) at a mean of -0.80R, where the rest won 36 of 40 (90%)" in pattern["description"]
    assert pattern["confidence"] >= 0.95
    assert pattern["metrics"]["at_discovery"]["n"] + pattern["metrics"]["since_discovery"]["n"] == 40
    assert pattern["description"] in [one["pattern"] for one in bot.post("/state/load")["curated_insights"]]


def test_regime_volatility_and_the_trade_before_are_searched_and_the_segments_are_counted(bot):
    good, bad = (
        {"context": {"regime": regime, "volatility": level}}
        for regime, level in [("trending", "high"), ("ranging", "low")]
    )
    record(bot, alternating(results("W", 30, **good), results("L", 30, **bad)))
    assert found(bot, regime="ranging")["status"] == "established"
    for segment in ({"volatility": "low"}, {"after_loss": "yes"}):
        assert segment in found(bot, regime="ranging")["same_as"]
    reply = bot.post("/reflect/discover_patterns", {"starting_balance": 10000})
    # One strategy, session, symbol and direction; two regimes and volatilities; seven weekdays; after a loss or not.
    assert (reply["segments_searched"], reply["observations"]) == (4 + 4 + 7 + 2, 60)
    assert json.loads(reply["patterns"][0]["metrics"])["n"] >= 29


def test_a_weekday_follows_the_accounts_clock(desk, bot):
    desk.configure(timezone="Pacific/Auckland")
    record(bot, results("LWWWWWW", 140), MONDAY.replace(year=2025, day=6, hour=20), timedelta(days=1))
    assert found(bot, weekday="tuesday")["status"] == "established"


def test_a_strategy_can_differ_in_one_session_alone(bot):
    cells = [("A", "london", "W"), ("A", "asian", "L"), ("B", "london", "L"), ("B", "asian", "W")]
    record(bot, alternating(*(results(spelt, 30, strategy=name, session=session) for name, session, spelt in cells)))
    assert (found(bot, strategy="A"), found(bot, session="asian")) == (None, None)
    assert found(bot, strategy="A", session="asian")["status"] == "established"


def test_the_mean_result_can_establish_what_the_win_rate_cannot(bot):
    large, small = (
        [(r, {"strategy": name}) for r in rs * 70] for name, rs in [("Big", [3, -0.3]), ("Small", [0.3, -2])]
    )
    record(bot, alternating(large, small))
    pattern = found(bot, strategy="Small")
    assert (pattern["status"], pattern["metrics"]["measure"]) == ("established", "mean_result")


def test_overlapping_trades_are_one_observation(bot):
    record(bot, results("W", 40, held=timedelta(days=1)), apart=timedelta(minutes=1))
    record(bot, results("L", 40, session="asian"), MONDAY + timedelta(days=3))
    reply = bot.post("/patterns/query")
    assert reply["observations"] == 41
    assert "80 trades, with those that overlap counted once" in reply["search"]
    assert {one["status"] for one in reply["patterns"]} == {"tentative"}


def test_of_trades_entered_together_the_first_id_stands_and_not_the_first_to_close(desk, bot):
    symbols = ("XAUUSD", "EURUSD", "XAUUSD", "EURUSD")
    trades = [(1, {"symbol": symbol, "held": timedelta(hours=4 - n)}) for n, symbol in enumerate(symbols)]
    ids = record(bot, trades, apart=timedelta(0))
    closed = closed_trades(Selection.of(desk.account, Filters()), *OBSERVED)
    keys = table_of(desk.account).columns["key"]
    assert sorted(keys[closed.index[first_of_overlaps(closed, keys)]]) == ids[:2]


@pytest.mark.parametrize("sealed", [True, False])
def test_only_sealed_confidence_can_be_an_edge(bot, browse, sealed):
    trades = alternating(results("W", 20, confidence=0.9), results("L", 20, confidence=0.3))
    if sealed:
        for r, changes in trades:
            bot.trade(r, **changes)
    else:
        record(bot, trades)
    pattern = found(bot, confidence="low")
    assert (pattern and pattern["status"]) == ("established" if sealed else None)
    # (0.1² + 0.3²) ÷ 2, against 0.5 × 0.5.
    page = document(browse.get("/learned/calibration/")).get_element_by_id("calibration")
    assert f"{'Sealed' if sealed else 'Hindsight'} Brier score 0.050, against 0.250" in page.text_content()
    assert browse.get(page.xpath(".//a/@href")[0]).context["page"].paginator.count == 20


def test_a_pattern_is_retired_when_it_stops_holding_and_its_cut_ends(desk, bot, browse):
    desk.limit(max_lot_size=1)
    record(bot, losing_segment(session="asian"))
    bot.post("/reflect/generate_adjustments")
    assert bot.refused(session="asian", lot_size=0.6)
    recovered = alternating(results("WWWWLWWWWW", 20), results("WWWWWWWWLW", 20, session="asian"))
    record(bot, recovered, MONDAY + timedelta(days=30))
    pattern = found(bot, session="asian")
    assert (pattern["status"], pattern["retired"], pattern["type"]) == ("tentative", True, "neutral")
    assert pattern["retired_at"] > "2026-02-04"
    bot.post("/reflect/generate_adjustments")
    bot.decide(session="asian", lot_size=1)
    assert "Retired, as it stopped holding" in text_of(browse.get(f"/learned/patterns/{pattern['pattern_id']}/"))


def test_behaviour_is_described_and_never_established(bot):
    early = [(1, {"lot_size": 0.1})] * 20
    late = [(-1, {"lot_size": 0.2, "held": timedelta(hours=3)})] * 20
    record(bot, early + late)
    described = {
        one["pattern_type"]: one for one in bot.post("/patterns/query")["patterns"] if "behaviour" in one["segment"]
    }
    assert {(one["status"], one["type"]) for one in described.values()} == {("tentative", "neutral")}
    assert "held 3.0 times as long" in described["disposition_effect"]["description"]
    # 19 of size 0.2, against 19 of 0.1 and one of 0.2: 2 ÷ 2^(1/20).
    assert described["size_after_losses"]["metrics"]["size_ratio"] == pytest.approx(2 ** (19 / 20))
    assert "won 0 of 20" in described["strategy_decay"]["description"]


def test_other_modes_and_domains_make_no_pattern(bot):
    record(bot, losing_segment(symbol="BTC-PERP"))
    record(bot, results("L", 40, mode="paper", session="asian"))
    assert bot.post("/patterns/query", {"status": "established"})["patterns"] == []
    assert bot.post("/patterns/query")["observations"] == 40


def test_the_pages_lead_from_a_pattern_to_its_trades(bot, browse):
    ids = record(bot, losing_segment(strategy="<b>Fade"))
    page = document(browse.get("/learned/patterns/"))
    (link,) = page.xpath("//*[@id='patterns']//a[text()='<b>Fade trades']/@href")
    assert document(browse.get(link)).xpath("//a[starts-with(@href, '/trades/')]/text()") == ids[:0:-2]
    assert browse.get("/learned/patterns/PAT-none/").status_code == 404


def test_a_strategy_that_was_given_afterwards_is_no_edge(bot):
    for number in range(30):
        bot.fills(fill(2 * number, "buy", 1, 100), fill(2 * number + 1, "sell", 1, 99 + number % 2 * 2))
    for trade_id, net in bot.shown("trade_id", "net_pnl"):
        bot.annotate(trade_id, strategy="Perfect" if net > 0 else "FOMO")
    about = bot.post("/patterns/query", {"strategy": "FOMO"})["patterns"]
    assert [(one["pattern_type"], one["status"]) for one in about] == [("hindsight_label", "tentative")]


def test_one_move_told_many_times_is_one_observation_and_a_long_position_swallows_nothing(bot):
    for pnl in range(1, 6):
        bot.remember(pnl, symbol="EURUSD", timestamp="2026-02-02T10:00:00Z")
    record(bot, losing_segment(strategy="Fade"))
    record(bot, results("W", held=timedelta(days=60)), MONDAY - timedelta(days=1))
    assert bot.post("/patterns/query")["observations"] == 81
    assert found(bot, strategy="Fade")["status"] == "established"
