import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.db.models import F

from audit import clock
from memory.connections import setup
from memory.errors import Invalid
from memory.evaluation.runner import evaluate
from memory.models import Candle, CashMovement, Run, Trade
from tests.connections import mt5_stand_in as mt5
from tests.connections.mt5_stand_in import BUY, SELL
from tests.importers.metatrader_reports import html, xlsx


@pytest.fixture
def broker(monkeypatch):
    monkeypatch.setitem(sys.modules, "MetaTrader5", broker := mt5.Broker())
    broker.book(5000.0)
    yield broker
    assert not broker.is_open


@pytest.fixture
def link(broker, connect):
    return connect("mt5", timezone="broker")


def trades(*names):
    rows = Trade.objects.current().order_by("opened_at", "key")
    return list(rows.values_list(*names or ("status", "direction", "quantity", "net_pnl")))


def hedge(broker):
    """A long that is closed in two steps, a short that is closed whole, and one of each that is open."""
    long, short = broker.open(BUY, 0.3, 2000.0, commission=-3.0), broker.open(SELL, 0.1, 2001.0, magic=77)
    broker.close(long, 0.1, 2010.0)
    broker.close(short, 0.1, 2003.0, swap=-1.5)
    broker.close(long, 0.2, 2005.0, commission=-2.0)
    broker.close(broker.open(BUY, 0.5, 2000.0, commission=-5.0), 0.25, 2002.0)
    broker.open(SELL, 0.25, 2004.0)
    broker.book(-100.0)
    return [
        ("closed", "long", Decimal("0.3"), 195),
        ("closed", "short", Decimal("0.1"), Decimal("-21.5")),
        ("open", "long", Decimal("0.25"), 45),
        ("open", "short", Decimal("0.25"), None),
    ]


def net(broker):
    """A long that is added to and then reversed, and a long that is added to after a partial close."""
    broker.margin_mode = 0
    first = broker.open(BUY, 1, 2000.0)
    broker.open(BUY, 2, 2001.0, to=first)
    broker.close(first, 4, 2002.0, mt5.REVERSAL)
    broker.close(first, 1, 2003.0)
    second = broker.open(BUY, 2, 2000.0)
    broker.close(second, 1, 2001.0)
    broker.open(BUY, 1, 2010.0, to=second)
    return [("closed", "long", 3, 400), ("closed", "short", 1, -100), ("open", "long", 2, 100)]


@pytest.mark.parametrize("history", [hedge, net])
@pytest.mark.typical
def test_a_history_arrives_once_and_agrees(desk, broker, link, history):
    expected = history(broker)
    report = link.sync()
    assert (report.recorded, report.agrees, report.error, trades()) == (len(broker.deals), True, None, expected)
    assert (report.unchecked, report.reach) == ([], "The terminal's history begins on 2026-03-02.")
    size = desk.size
    assert (link.sync().duplicates, desk.size) == (0, size)


@pytest.mark.parametrize("history", [hedge, net])
def test_a_sync_after_every_deal_ends_the_same(broker, link, history, monkeypatch):
    reports = []

    def then_sync(act):
        def both(*given, **more):
            result = act(*given, **more)
            reports.append(link.sync())
            return result

        return both

    for name in ("open", "close", "book"):
        monkeypatch.setattr(broker, name, then_sync(getattr(broker, name)))
    assert history(broker) == trades()
    assert (sum(one.recorded for one in reports), {one.agrees for one in reports}) == (len(broker.deals), {True})


def test_costs_cash_marks_and_the_brokers_clock(broker, link):
    broker.close(broker.open(BUY, 0.1 + 0.2, 2000.0, commission=-3.0, fee=-0.5), 0.3, 2001.0, swap=-1.25)
    broker.now = datetime(2026, 3, 9, 12, tzinfo=UTC)  # New York has changed its clocks
    broker.open(SELL, 1, 2000.0)
    broker.book(-100.0)
    assert link.sync().agrees
    assert trades("fees", "funding", "net_pnl")[0] == (Decimal("3.5"), Decimal("1.25"), Decimal("25.25"))
    assert [f"{at:%d %H:%M:%S.%f}" for (at,) in trades("opened_at")] == ["02 10:02:00.000000", "09 09:01:00.000000"]
    cash = CashMovement.objects.current().order_by("at").values_list("kind", "amount")
    assert list(cash) == [("deposit", 5000), ("withdrawal", -100)]
    assert [(one["symbol"], one["price"]) for one in link.health.state.marks] == [("XAUUSD.M", "2010")]


def test_a_close_follows_its_entry_across_a_change_of_the_clocks(broker, link):
    broker.now = datetime(2026, 3, 8, 9, 57, tzinfo=UTC)  # an hour that New York skips, and this broker does not
    position = broker.open(BUY, 1, 2000.0)
    for _ in range(2):
        broker.close(position, 0.5, 2001.0)
    report = link.sync()
    assert (report.agrees, trades()) == (True, [("closed", "long", 1, 100)])
    assert "2 deals are in such an hour" in report.warnings[0]


def test_an_open_position_is_held_at_the_brokers_mean_price(broker, link):
    net(broker)
    link.sync()
    assert trades("entry_price")[-1] == (2005,)


def test_positions_that_close_each_other_and_one_that_is_rolled_over(broker, link):
    long, short, kept = broker.open(BUY, 1, 2000.0), broker.open(SELL, 1, 2002.0), broker.open(BUY, 1, 2000.0)
    broker.close(long, 1, 2002.0, mt5.OUT_BY)
    broker.close(short, 1, 2002.0, mt5.OUT_BY)
    link.sync()
    broker.close(kept, 1, 2001.0, reason=mt5.ROLLOVER)
    broker.open(BUY, 1, 2001.0, to=kept, reason=mt5.ROLLOVER)
    assert link.sync().agrees
    broker.close(kept, 1, 2004.0)
    assert (link.sync().agrees, trades("net_pnl")) == (True, [(200,), (0,), (100,), (300,)])


@pytest.mark.parametrize(
    ("entry", "exit_", "origin"),
    [
        ({"reason": mt5.MOBILE}, {"reason": mt5.STOP_LOSS}, "manual"),
        ({"reason": mt5.EXPERT}, {}, "automated"),
        ({"magic": 7}, {}, "automated"),
        ({}, {"reason": mt5.EXPERT}, "automated"),
        ({"reason": mt5.ROLLOVER}, {}, "unknown"),
    ],
)
def test_origin(broker, link, entry, exit_, origin):
    position = broker.open(BUY, 1, 2000.0, **entry)
    link.sync()
    broker.close(position, 1, 2001.0, **exit_)
    link.sync()
    assert trades("origin") == [(origin,)]


def test_money_that_belongs_to_no_trade_is_named(broker, link):
    broker.book(-7.0, mt5.DAILY_COMMISSION)
    broker.book(500.0, mt5.CREDIT)
    report = link.sync()
    assert report.agrees
    assert "-7.00 USD that belongs to no trade (commission)" in report.unchecked[0]
    assert any("credit" in warning for warning in report.warnings)


def test_a_missing_deal_is_a_difference_until_it_comes_late(broker, link):
    expected = hedge(broker)
    broker.hidden = {5}
    held, balance = link.sync().differences
    assert "the venue holds 0.25 short, and the ledger 0.35 short" in held
    assert "a difference of -21.50" in balance
    broker.hidden = set()
    report = link.sync()
    assert (report.recorded, report.agrees, trades()) == (1, True, expected)


def test_a_deal_that_the_broker_changed_is_named(broker, link):
    broker.close(broker.open(BUY, 1, 2000.0), 1, 2001.0)
    link.sync()
    broker.deals[-1], broker.balance = broker.deals[-1]._replace(profit=90.0), 5090.0
    report = link.sync()
    assert (report.agrees, trades("net_pnl")) == (False, [(100,)])
    assert any("deal 3 was recorded" in warning for warning in report.warnings)


@pytest.mark.parametrize("history", [hedge, net])
def test_pages_with_equal_times_across_their_edges(broker, link, history, monkeypatch):
    monkeypatch.setattr("memory.connections.venues.mt5.venue.PAGE", 2)
    expected = history(broker)
    broker.deals = [deal._replace(time=broker.deals[0].time) for deal in broker.deals]
    report = link.sync()
    assert (report.recorded, report.duplicates, report.agrees, trades()) == (len(broker.deals), 0, True, expected)


@pytest.mark.parametrize(
    ("history", "save", "with_positions"),
    [(hedge, xlsx, True), (net, html, True), (hedge, html, False), (net, xlsx, False)],
)
@pytest.mark.parametrize("is_report_first", [True, False])
def test_a_report_and_a_sync_add_nothing_to_each_other(
    desk, broker, link, history, save, with_positions, is_report_first
):
    expected = history(broker)
    report = broker.report(save, with_positions=with_positions)
    if is_report_first:
        desk.load(report, timezone="broker")
        synced = link.sync()
        assert (synced.recorded, synced.agrees) == (0, True)
        assert not [warning for warning in synced.warnings if "candles" not in warning]
    else:
        link.sync()
        imported = desk.load(report, timezone="broker")
        assert (imported["recorded"], imported["conflicts"], link.sync().agrees) == (0, 0, True)
    assert trades() == expected


def test_a_sync_takes_a_report_further_and_the_report_does_not_undo_it(desk, broker, link):
    broker.margin_mode = 0
    broker.close(broker.open(BUY, 1, 2000.0, magic=9), 1, 2001.0)
    position = broker.open(BUY, 1, 2000.0)
    desk.load(old := broker.report(), timezone="broker", origin="manual")
    broker.open(BUY, 1, 2002.0, to=position)
    assert link.sync().agrees
    broker.close(position, 0.5, 2003.0)
    link.sync()
    assert desk.load(old, timezone="broker")["recorded"] == 0
    assert trades("origin", "quantity", "net_pnl") == [("automated", 1, 100), ("manual", Decimal("1.5"), 100)]


def test_a_reversal_that_a_report_listed_as_open_keeps_its_id(desk, broker, link):
    broker.margin_mode = 0
    broker.close(position := broker.open(BUY, 1, 2000.0), 3, 2001.0, mt5.REVERSAL)
    desk.load(broker.report(), timezone="broker")
    report = link.sync()
    assert (report.recorded, report.agrees) == (0, True)
    for _ in range(2):
        broker.close(position, 1, 2000.0)
        assert link.sync().agrees
    assert trades("key", "status", "net_pnl") == [("MT5-100002", "closed", 100), ("MT5-100003", "closed", 200)]


def test_a_position_that_a_report_lists_whole_is_not_added_to_by_its_rollovers(desk, broker, link):
    broker.close(position := broker.open(BUY, 1, 2000.0), 1, 2001.0, reason=mt5.ROLLOVER)
    broker.open(BUY, 1, 2001.0, to=position, reason=mt5.ROLLOVER)
    broker.close(position, 1, 2004.0)
    whole, rolled = broker.positions
    whole.deals, whole.outs, broker.positions = whole.deals + rolled.deals, rolled.outs, [whole]
    desk.load(broker.report(), timezone="broker")
    report = link.sync()
    assert (report.recorded, report.agrees, trades("net_pnl")) == (0, True, [(400,)])


def test_a_demo_account_is_as_in_a_report(broker, link, connect, open_desk):
    broker.trade_mode = 0
    broker.open(BUY, 1, 2000.0)
    assert "demo account" in link.sync().warnings[0]
    report = connect("mt5", to=open_desk("practice"), timezone="broker", mode="paper").sync()
    assert report.agrees
    assert not any("demo" in warning for warning in report.warnings)
    assert sorted(trades("mode")) == [("live",), ("paper",)]


def test_another_login_is_refused(desk, broker, link):
    link.sync()
    broker.open(BUY, 1, 2000.0)
    broker.server = "Other-Live"
    assert "was at Sample-Live before" in link.sync().error
    broker.server, broker.login = "Sample-Live", 9
    assert "another login, 9, and the trades here are those of login 700200" in link.sync().error
    setup.ask_for_sync(**link.named, again=True)
    assert ("another login" in link.sync().error, trades()) == (True, [])
    broker.login = 700200
    assert link.sync().recorded == 1


def test_a_login_that_is_named_or_that_changes_midway(broker, connect, monkeypatch):
    link = connect("mt5", timezone="broker", login="9")
    assert "those of login 9" in link.sync().error
    broker.login = 9
    monkeypatch.setattr(broker, "history_deals_get", lambda *span: setattr(broker, "login", 8) or broker.deals)
    assert ("during this sync" in link.sync().error, CashMovement.objects.count()) == (True, 0)


@pytest.mark.parametrize(
    ("call", "failures", "said"),
    [
        ("initialize", [-10005], "Start the terminal"),
        ("history_deals_get", [-1], "did not answer (It failed, code -1)"),
        ("history_deals_get", [-10004] * 5, "did not answer"),
        ("history_deals_get", [()], "a balance and no history"),
        ("history_deals_get", [{}], "not a list"),
        ("history_deals_get", [("junk",)], "unexpected"),
        ("history_deals_get", [(mt5.Deal(*[1] * 10, float("nan"), 0, 0, 0, 0, "", "", ""),)], "unexpected price"),
    ],
)
def test_a_fault_moves_nothing(broker, link, call, failures, said):
    broker.failures[call] = list(failures)
    assert (said in link.sync().error, link.health.state.cursor) == (True, {})
    broker.failures["history_deals_get"] = [-10001]
    assert link.sync().recorded == 1


def test_nothing_is_compared_with_a_terminal_that_cannot_know(broker, link):
    broker.failures["positions_get"] = [-1]
    report = link.sync()
    assert (report.agrees, "did not answer" in report.error) == (None, True)
    broker.connected = False
    report = link.sync()
    assert (report.agrees, "not connected" in report.error) == (None, True)


def test_a_zone_that_puts_a_deal_in_the_future(broker, connect):
    with clock.stopped_at(broker.now - timedelta(hours=2)):
        assert "Set timezone" in connect("mt5", timezone="UTC").sync().error


def test_a_wrong_zone_is_noticed_by_a_quote_though_the_deals_are_old(broker, connect):
    broker.close(broker.open(BUY, 1, 2000.0), 1, 2001.0)
    now = broker.now + timedelta(days=2)
    broker.quoted_at = int((now + timedelta(hours=2)).timestamp())
    with clock.stopped_at(now):
        link = connect("mt5", timezone="UTC")
        assert ("last quote of XAUUSD.m would be in the future" in link.sync().error, trades()) == (True, [])
        broker.quoted_at = int(now.timestamp())
        assert link.sync().error is None


def test_trades_are_scored_on_the_terminals_candles(desk, broker, link, monkeypatch):
    broker.close(broker.open(BUY, 1, 2000.0), 1, 2001.0)
    assert "No candles of XAUUSD.M" in link.sync().warnings[-1]
    broker.has_rates, broker.fine_from = True, int(datetime(2026, 3, 1, tzinfo=UTC).timestamp())
    monkeypatch.setattr("memory.connections.venues.mt5.venue._WINDOW", timedelta(days=2))
    assert link.sync().candles == Candle.objects.count()
    assert set(Candle.objects.values_list("symbol", "seconds")) == {("XAUUSD", 900), ("XAUUSD", 3600)}
    starts, ends = zip(*Candle.objects.order_by("ends").values_list(F("ends") - F("seconds"), "ends"), strict=True)
    assert starts[1:] == ends[:-1]
    evaluate(desk.account, "test")
    # A day after 12:02 on the broker's clock, the last finished bar is of the 3rd, in the hour from 11.
    run = Run.objects.current().get(profile="direction")
    assert (run.quality, float(run.value)) == ("complete", pytest.approx(3.11 / 2000 * 100))


def test_what_cannot_work_is_refused_at_once(broker, connect, monkeypatch):
    with pytest.raises(Invalid, match="timezone is needed"):
        connect("mt5")
    with pytest.raises(Invalid, match=r"must end in terminal64\.exe"):
        connect("mt5", timezone="broker", path=r"C:\Programs\other.exe")
    monkeypatch.setitem(sys.modules, "MetaTrader5", None)
    with pytest.raises(Invalid, match="exists only for Windows"):
        connect("mt5")
