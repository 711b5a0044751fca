"""A decision and the broker's record of it are one trade, at every door and in either order."""

from datetime import timedelta
from itertools import permutations

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.errors import Conflict, Forbidden, Invalid
from memory.facts.actor import Actor
from memory.facts.rows import Rows
from memory.recording import linking
from memory.recording.doubles import doubtful_pairs
from tests.support import OMIT, START, decision, fill, outcome, perp
from tests.support.agreement import assert_all_agree

HEADINGS = (
    "OpenTime,Position,Symbol,Type,Volume,OpenPrice,S / L,T / P,CloseTime,ClosePrice,Commission,Swap,Profit,Comment\n"
)
GOLD = {"symbol": "XAUUSD.m", "market": "cfd", "multiplier": 100}


def at(**since):
    return (START + timedelta(**since)).isoformat()


def row(ticket=7, opened="10:00:04", volume=0.05, price=2000.2, profit=99, symbol="XAUUSD.m", side="buy", comment=""):
    times = f"2026.02.02 {opened}", "2026.02.02 13:00:02"
    return f"{times[0]},{ticket},{symbol},{side},{volume},{price},,,{times[1]},2020,-1,0,{profit},{comment}\n"


def decide(bot, trade_id="d", **changes):
    return bot.decide(**{"trade_id": trade_id, "timestamp": at()} | changes)


def close(bot, trade_id="d", pnl=100):
    return bot.close(trade_id, pnl, exit_price=2020, exit_timestamp=at(hours=3))


def counted(bot):
    return bot.shown("trade_id", "net_pnl")


def doubtful(desk):
    pairs = doubtful_pairs(Rows.as_of(desk.account, None), "live", START - timedelta(1), START + timedelta(1))
    return [(pair.decision.key, pair.broker.key) for pair in pairs]


@pytest.fixture
def arrivals(desk, bot, feed):
    """Each way in which the broker's side can come. All of them net +98."""
    opening, closing = fill("in", "buy", 0.05, 2000.2, 0.1, **GOLD), fill("out", "sell", 0.05, 2020, 180, **GOLD, fee=1)
    table = "Time,Symbol,Side,Quantity,Price,Commission,Multiplier\n2026-02-02 10:00:04,XAU/USD,buy,0.05,2000.2,0,100\n"
    table += "2026-02-02 13:00:02,XAU/USD,sell,0.05,2020,1,100\n"
    desk.configure(multipliers={"XAUUSD": 100})
    return {
        "statement": lambda: desk.load(HEADINGS + row()),
        "fills": lambda: feed.fills(opening, closing),
        "fills one by one": lambda: (feed.fills(opening), feed.fills(closing)),
        "a position's fills": lambda: feed.fills(opening | {"position_id": "7"}, closing | {"position_id": "7"}),
        "a file of fills": lambda: desk.load(table),
    }


@pytest.mark.parametrize("place", [0, 1, 2], ids=["first", "between", "last"])
@pytest.mark.parametrize("way", ["statement", "fills", "fills one by one", "a position's fills", "a file of fills"])
def test_a_trade_counts_once_at_the_brokers_figures(desk, bot, browse, arrivals, way, place):
    steps = [lambda: decide(bot, stop=1990.2), lambda: close(bot)]
    steps.insert(place, arrivals[way])
    for step in steps:
        step()
    assert counted(bot) == [("d", 98)]
    trade = desk.trade("d")
    assert (trade.strategy, trade.status, trade.link["basis"]) == ("Breakout", "closed", "inferred")
    assert (trade.reported["net_pnl"], float(trade.r)) == ("100", pytest.approx(98 / 50))
    assert "reported +100.00 USD" in trade.disagreement
    assert_all_agree(desk, bot, browse)

    size = desk.size
    arrivals[way]()
    assert (desk.size, counted(bot)) == (size, [("d", 98)])


@pytest.mark.parametrize("way", ["statement", "fills", "a position's fills", "a file of fills"])
def test_unlinking_gives_two_trades_that_only_a_person_joins_again(desk, bot, arrivals, way):
    decide(bot)
    close(bot)
    arrivals[way]()
    broker_id = desk.trade("d").link["trade_id"]
    linking.unlink(trade_id=broker_id, **desk.by_owner)
    arrivals[way]()
    assert (counted(bot), doubtful(desk)) == ([("d", 100), (broker_id, 98)], [])
    assert (desk.trade("d").reported, desk.trade(broker_id).strategy) == (None, "")
    assert_all_agree(desk, bot)

    linking.link(trade_id=broker_id, other_id="d", **desk.by_owner)
    assert (counted(bot), desk.trade("d").link["basis"]) == ([("d", 98)], "person")
    assert_all_agree(desk, bot)


@pytest.mark.parametrize("broker_is_first", [True, False])
def test_a_batch_and_a_remembered_trade_are_linked_too(open_desk, broker_is_first):
    times = {"entry_timestamp": at(), "exit_timestamp": at(hours=3)}
    records = [
        decision(trade_id="d", timestamp=at()) | {"op": "record_decision"},
        outcome("d", 100, exit_price=2020, exit_timestamp=at(hours=3)) | {"op": "record_outcome"},
    ]
    doors = {
        "batch": lambda bot: bot.post("/trade/record_batch", {"records": records}),
        "remember": lambda bot: bot.remember(100, trade_id="d", lot_size=0.05, exit_price=2020, **times),
    }
    for name, door in doors.items():
        desk = open_desk(name)
        bot = desk.agent("scout")
        if broker_is_first:
            desk.load(HEADINGS + row())
        door(bot)
        desk.load(HEADINGS + row())
        assert counted(bot) == [("d", 98)], name


def test_the_import_reports_its_links(desk, bot):
    decide(bot)
    assert desk.load(HEADINGS + row(), dry_run=True)["linked"] == 1
    assert desk.trade("d").link is None
    assert desk.load(HEADINGS + row() + row(8, "12:00:00", symbol="EURUSD"))["linked"] == 1


@pytest.mark.parametrize(
    ("changes", "is_linked"),
    [
        ({"opened": "10:15:00"}, True),
        ({"opened": "10:15:01"}, False),
        ({"opened": "09:59:00"}, True),
        ({"opened": "09:58:59"}, False),
        ({"price": 2010}, True),
        ({"price": 2010.2}, False),
        ({"volume": 0.06}, False),
        ({"opened": "12:00:04"}, False),
    ],
    ids=str,
)
def test_anything_less_than_a_fit_waits_for_a_person(desk, bot, changes, is_linked):
    decide(bot)
    report = desk.load(HEADINGS + row(**changes))
    assert len(counted(bot)) == (1 if is_linked else 2)
    assert doubtful(desk) == ([] if is_linked else [("d", "MT5-7")])
    assert any("may be the same trade as the decision d" in one for one in report["warnings"]) != is_linked


@pytest.mark.parametrize("changes", [{"direction": "short"}, {"symbol": "XAGUSD"}, {"mode": "paper"}], ids=str)
def test_another_direction_instrument_or_mode_is_another_trade(desk, bot, changes):
    decide(bot, **changes)
    desk.load(HEADINGS + row())
    assert (desk.trade("d").link, doubtful(desk)) == (None, [])
    with pytest.raises(Conflict, match="cannot be one trade"):
        linking.link(trade_id="d", other_id="MT5-7", **desk.by_owner)


@pytest.mark.parametrize("order", list(permutations(["d", "e", "row"])), ids=" ".join)
def test_two_decisions_that_fit_are_left_to_a_person_in_any_order(desk, bot, order):
    for name in order:
        if name == "row":
            desk.load(HEADINGS + row())
        else:
            decide(bot, name, timestamp=at(seconds=-30 if name == "e" else 0))
    assert sorted(doubtful(desk)) == [("d", "MT5-7"), ("e", "MT5-7")]

    linking.keep_apart(trade_id="e", other_id="MT5-7", **desk.by_owner)
    assert doubtful(desk) == [("d", "MT5-7")]


def test_two_rows_that_fit_one_decision_are_left_to_a_person(desk, bot):
    decide(bot)
    assert desk.load(HEADINGS + row() + row(8, "10:02:00"))["linked"] == 0
    assert doubtful(desk) == [("d", "MT5-7"), ("d", "MT5-8")]


@pytest.mark.parametrize(("trade_id", "comment"), [("MT5-7", ""), ("7", ""), ("d", "d")])
def test_a_shared_id_needs_no_resemblance(desk, bot, trade_id, comment):
    decide(bot, trade_id, lot_size=1, timestamp=at(hours=-3))
    close(bot, trade_id)
    desk.load(HEADINGS + row(comment=comment))
    assert counted(bot) == [(trade_id, 98)]
    assert_all_agree(desk, bot)


def test_an_inferred_link_gives_no_manual_origin_or_frameworks_until_it_is_confirmed(noon, desk, assistant, feed):
    assistant.post("/methodology/save", {"name": "Retest"})
    trade_id = assistant.confirmed(frameworks=["Retest"])
    feed.fills(perp(1, "buy", 1, 100, time=(noon + timedelta(seconds=2)).isoformat()))
    assert assistant.shown("trade_id", "origin", "domain", "frameworks") == [(trade_id, "unknown", "quarantine", [])]

    linking.link(trade_id=trade_id, other_id="fill:1", **desk.by_owner)
    trade = desk.trade(trade_id)
    assert (trade.origin, trade.domain, [one["name"] for one in trade.frameworks]) == ("manual", "learning", ["Retest"])


def test_a_marker_wins_over_a_persons_link(noon, desk, assistant, feed):
    trade_id = assistant.confirmed()
    feed.fills(perp(1, "buy", 1, 100, time=noon.isoformat(), sources=["autopilot"]))
    linking.link(trade_id=trade_id, other_id="fill:1", **desk.by_owner)
    assert desk.trade(trade_id).origin == "automated"


def test_the_brokers_id_keeps_resolving_with_its_annotations(desk, bot, assistant, browse):
    desk.load(HEADINGS + row())
    assistant.annotate("MT5-7", tags=["chased"])
    decide(bot)
    assistant.annotate("MT5-7", reasoning="It ran without me.")
    trade = desk.trade("d")
    assert trade.tags == ["chased"]
    assert desk.size - 1 in trade.entries
    assert browse.get("/trades/default/MT5-7/", follow=True).status_code == 200
    assert bot.get("/audit/verify/MT5-7")["verified"]

    linking.unlink(trade_id="d", **desk.by_owner)
    assert (desk.trade("MT5-7").tags, desk.trade("d").tags) == (["chased"], [])


@pytest.mark.parametrize("way", ["statement", "a file of fills"])
def test_voiding_the_import_leaves_the_agents_account_of_it(desk, bot, arrivals, way):
    decide(bot)
    close(bot)
    arrivals[way]()
    desk.void("I-0001")
    assert counted(bot) == [("d", 100)]
    assert_all_agree(desk, bot)
    arrivals[way]()
    assert counted(bot) == [("d", 98)]
    assert_all_agree(desk, bot)


@pytest.mark.parametrize("way", ["statement", "fills"])
def test_voiding_the_trade_voids_both_witnesses(desk, bot, arrivals, way):
    decide(bot)
    close(bot)
    arrivals[way]()
    assert desk.void("d").net_pnl == {"USD": 98}
    assert counted(bot) == []


@pytest.mark.parametrize("broker_is_first", [True, False])
def test_limits_count_a_linked_trade_once(desk, bot, feed, broker_is_first):
    desk.limit(max_open_trades=1, max_daily_loss=150)
    steps = [lambda: decide(bot), lambda: feed.fills(fill("in", "buy", 0.05, 2000, 0.1, **GOLD))]
    for step in reversed(steps) if broker_is_first else steps:
        step()
    bot.close("d", -100, exit_price=1980, exit_timestamp=at(hours=3))
    feed.fills(fill("out", "sell", 0.05, 1980, 180, **GOLD))
    assert (counted(bot), desk.trade("d").breached, desk.trade("d").disagreement) == ([("d", -100)], False, "")


def test_an_entry_without_a_size_is_not_linked_unasked(desk, bot):
    decide(bot, lot_size=OMIT)
    close(bot)
    desk.load(HEADINGS + row())
    assert doubtful(desk) == [("d", "MT5-7")]


def test_what_cannot_be_linked_says_why(desk, bot):
    decide(bot)
    desk.load(HEADINGS + row() + row(8, "11:00:00"))
    decide(bot, "e", timestamp=at(hours=-2))
    for ids, problem, message in [
        (("d", "e"), Invalid, "both have a decision"),
        (("d", "MT5-8"), Conflict, "d is already linked to MT5-7"),
        (("e", "MT5-7"), Conflict, "MT5-7 is already linked to d"),
    ]:
        with pytest.raises(problem, match=message):
            linking.link(trade_id=ids[0], other_id=ids[1], **desk.by_owner)
    with pytest.raises(Conflict, match="not linked"):
        linking.unlink(trade_id="e", **desk.by_owner)
    with pytest.raises(Forbidden):
        linking.unlink(trade_id="d", account=desk.account, actor=Actor("scout", "bot", "api"))


def test_a_link_lapses_when_a_late_fill_makes_another_position_of_it(desk, bot, feed):
    decide(bot)
    feed.fills(fill("in", "buy", 0.05, 2000, 0.1, **GOLD))
    feed.fills(fill("earlier", "buy", 1, 1990, -120, **GOLD))
    assert bot.shown("trade_id", "quantity") == [("fill:earlier", 1.05), ("d", 0.05)]
    assert (desk.trade("d").link, desk.trade("fill:in").merged_into) == (None, "fill:earlier")


def test_a_batch_far_from_any_brokers_trade_does_not_search_for_each_decision(noon, bot, feed):
    def queries(count):
        records = [decision(op="record_decision", trade_id=f"d{count}-{number}") for number in range(count)]
        with CaptureQueriesContext(connection) as made:
            bot.post("/trade/record_batch", {"records": records})
        return sum(one["sql"].startswith("SELECT") for one in made)

    feed.fills(fill(1, "buy", 1, 100))
    assert queries(2) >= queries(40)


@pytest.mark.parametrize(("decided", "entered"), [(3599, 3599 + 15 * 60), (3600, 3540)])
def test_a_decision_finds_its_entry_in_another_hour(noon, bot, feed, decided, entered):
    feed.fills(fill(1, "buy", 0.05, 2000, time=at(seconds=entered), **GOLD))
    decide(bot, timestamp=at(seconds=decided))
    assert [trade_id for trade_id, _ in counted(bot)] == ["d"]
