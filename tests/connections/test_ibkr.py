import logging
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise
from types import SimpleNamespace

import pytest

from memory.connections import setup
from memory.models import Fill, Trade
from tests.connections.ibkr_stand_in import TOKEN, FlexStandIn, day, failure
from tests.support import SHARED_DATA

PUT = "SPY   260417P00500000"


@pytest.fixture
def venue():
    with FlexStandIn() as stand_in:
        stand_in.pay(0, 100_000)
        yield stand_in


@pytest.fixture
def ibkr(venue, connect):
    return connect("ibkr", **venue.settings)


def agreeing(connection):
    report = connection.sync()
    assert (report.error, report.differences, report.agrees) == (None, [], True)
    return report


def save(venue, desk, first, last):
    """Import the statement of other days as a file."""
    period, venue.period = venue.period, (day(first), day(last))
    report, venue.period = desk.load(venue.statement(), timezone="America/New_York"), period
    return report


@pytest.mark.typical
def test_a_statement_brings_trades_and_agrees_in_each_currency(venue, ibkr, desk):
    venue.trade(0, 100, 150)
    venue.trade(1, -100, 152)
    venue.trade(1, -2, "3.10", PUT, "OPT")
    venue.trade(2, 3, 5000, "MESM6", "FUT")
    venue.buy_euros(2, 10_000, 11_000)
    venue.trade(3, 20, 200, "SAP", currency="EUR", isAPIOrder="Y")
    venue.pay(3, "12.50", "Dividends", "EUR")
    venue.pay(4, -10, "Other Fees")
    venue.marks |= {PUT: "2.50", "MESM6": 5020, "SAP": 190}

    report = agreeing(ibkr)

    assert (report.recorded, report.unchecked, report.candles) == (6, [], 0)
    assert "2026-03-02 to 2026-03-06" in report.reach
    closed = Trade.objects.current().get(status="closed")
    assert (closed.net_pnl, closed.opened_at) == (198, datetime(2026, 3, 2, 15, tzinfo=UTC))
    assert Fill.objects.current().get(symbol="SAP").evidence[0]["sign"] == "program"
    assert {one["currency"]: Decimal(one["ledger"]) for one in ibkr.health.comparison.balances} == {
        "EUR": Decimal("9811.5"),  # 10,000 - 1 - 200 + 12.50
        "USD": 89_604,  # 100,000 + 198 + 119 + 299 - 11,002 - 10
    }
    assert len(venue.requests) == 2
    left_out = " ".join(warning for warning in report.warnings if "left out" in warning)
    assert "Dividends" in left_out
    assert "OpenPosition" not in left_out
    size, cursor = desk.size, ibkr.health.state.cursor
    assert (agreeing(ibkr).duplicates, desk.size, ibkr.health.state.cursor) == (0, size, cursor)


def test_overlapping_statements_count_each_dividend_once(venue, ibkr):
    venue.trade(0, 10, 100)
    for last in (2, 3, 4, 7, 8):
        venue.pay(last, 5, "Dividends"), venue.pay(last, 5, "Dividends")
        venue.period, venue.marks["AAPL"] = (day(last - 3), day(last)), 100 + last
        assert agreeing(ibkr).unchecked == []


def test_a_missing_fill_and_a_missing_round_trip_are_named(venue, ibkr):
    venue.trade(0, 10, 100)
    for booking in (venue.trade(1, 3, 100), venue.trade(1, 5, 40, "F"), venue.trade(2, -5, 44, "F")):
        booking["row"] = ""

    assert ibkr.sync().differences == [
        "AAPL: the venue holds 13 long, and the ledger 10 long.",
        "Balance: the venue has 100,016.00 USD, and the ledger 99,999.00, a difference of +17.00.",
    ]


def test_later_records_in_the_ledger_are_no_difference(venue, ibkr, desk):
    venue.trade(0, 10, 100)
    venue.trade(4, 5, 40, "F", clock="183000")
    venue.trade(7, 2, 5000, "MESM6", "FUT", dateTime="20260306;180500")  # an evening's trade is of the next day
    venue.trade(7, -10, 120)
    venue.trade(7, 4, 300, "TSLA"), venue.trade(8, -4, 310, "TSLA")
    venue.pay(8, -5000)
    venue.marks["AAPL"] = 104
    assert save(venue, desk, 7, 8)["recorded"] == 5

    assert agreeing(ibkr).unchecked == []

    comparison = ibkr.health.comparison
    assert comparison.at == datetime(2026, 3, 6, 21, tzinfo=UTC)
    assert {one["symbol"]: one["ledger"] for one in comparison.positions} == {"AAPL": "10", "F": "5"}
    assert Decimal(comparison.balances[0]["ledger"]) == 100_038


def test_later_records_do_not_hide_a_missing_fill(venue, ibkr, desk):
    venue.trade(0, 10, 100)["row"] = ""
    venue.trade(7, 10, 100)
    save(venue, desk, 7, 8)
    assert ibkr.sync().differences[0] == "AAPL: the venue holds 10 long, and the ledger none."


@pytest.mark.parametrize("is_file_first", [True, False])
def test_a_file_and_a_sync_share_their_ids(venue, ibkr, desk, is_file_first):
    venue.trade(0, 10, 100), venue.trade(1, -4, 110)
    steps = [lambda: save(venue, desk, 0, 4)["recorded"], lambda: agreeing(ibkr).recorded]
    assert [step() for step in steps[:: 1 if is_file_first else -1]] == [3, 0]


def test_a_cancellation_on_a_later_day_voids_its_fill(venue, ibkr):
    venue.trade(4, 10, 100)
    agreeing(ibkr)
    undone = {"buySell": "BUY (Ca.)", "transactionType": "TradeCancel", "dateTime": "20260306;100000"}
    venue.trade(7, -10, 100, fee=-1, origTradeID=2, **undone)
    for venue.period in ((day(7), day(7)), (day(0), day(8))):
        agreeing(ibkr)
        assert Fill.objects.current().get().voided


def test_a_gap_is_named_until_a_statement_covers_it(venue, ibkr):
    agreeing(ibkr)
    venue.trade(8, 10, 100), venue.trade(9, -10, 105), venue.pay(9, 3, "Broker Interest Received")
    venue.period = day(7), day(7)
    assert agreeing(ibkr).unchecked == []  # a weekend is no gap

    venue.period = day(10), day(11)
    assert any("covers 2026-03-10 to 2026-03-11" in warning for warning in ibkr.sync().warnings)
    report = ibkr.sync()
    assert "covers 2026-03-10 to 2026-03-11" in report.unchecked[0]
    assert report.differences[0].endswith("a difference of +51.00.")

    venue.period = day(7), day(11)
    report = agreeing(ibkr)
    assert (report.recorded, report.unchecked) == (2, [])


def test_a_longer_period_takes_the_opening_balance_afresh(venue, ibkr):
    venue.trade(1, 10, 100), venue.trade(2, -10, 105), venue.pay(3, 7, "Dividends"), venue.pay(8, 1, "Dividends")
    venue.period = day(7), day(11)
    assert "compared by its changes" in agreeing(ibkr).unchecked[0]
    venue.period = day(1), day(11)
    assert agreeing(ibkr).recorded == 2


def test_a_query_without_positions_or_cash_says_what_to_add(venue, ibkr):
    venue.trade(0, 10, 100)
    venue.sections = ("Trades",)
    report = ibkr.sync()
    assert (report.error, report.recorded, report.agrees) == (None, 1, None)
    assert any("Add Open Positions" in warning for warning in report.warnings)
    venue.sections = ("Trades", "OpenPositions")
    assert "Add Cash Report" in agreeing(ibkr).unchecked[0]


def test_several_accounts_need_a_choice(venue, ibkr):
    venue.trade(0, 10, 100)
    first = venue.statement()
    other = first[first.index(b"<FlexStatement ") : first.index(b"</FlexStatements>")].replace(b"U7654321", b"U2")
    venue.fixed = first.replace(b"</FlexStatements>", other + b"</FlexStatements>")
    assert "Pick one with the setting source_account" in ibkr.sync().error
    setup.change_connection(**ibkr.named, given={"source_account": "U2"})
    assert agreeing(ibkr).recorded == 2


def test_polling_and_retries_keep_to_the_tokens_limits(venue, ibkr, monkeypatch, settings):
    waited, times = [], []
    monkeypatch.setattr("memory.patience.pause", waited.append)
    monkeypatch.setattr("memory.connections.web.time", SimpleNamespace(monotonic=lambda: sum(waited)))
    settings.SYNC_TIMEOUT, venue.polls = 0.3, 7
    faults = {1: "503", 2: "junk", 5: "hang", 7: "cut", 9: "429", 11: "503", 12: "503"}
    venue.replies = [failure(1009), None, failure(1018)]
    venue.fault_for = lambda request: times.append(sum(waited)) or faults.get(len(times))

    assert agreeing(ibkr).recorded == 1

    assert len(times) > 15
    assert all(later - earlier >= 1 for earlier, later in pairwise(times))
    assert all(later - earlier > 60 for earlier, later in zip(times, times[10:], strict=False))


def test_a_statement_that_never_comes_ends_the_sync(venue, ibkr):
    venue.polls = 1000
    assert "is still making the statement (code 1019)" in ibkr.sync().error


@pytest.mark.parametrize(
    ("code", "words"), [(1012, "token has expired"), (1013, "IP address"), (1014, "Query ID"), (1099, "No such")]
)
def test_a_final_error_is_asked_once_and_never_shows_the_token(venue, ibkr, desk, caplog, code, words):
    caplog.set_level(logging.DEBUG)
    venue.replies = [failure(code, f"No such token as {TOKEN}.")]

    error = ibkr.sync().error

    assert words in error
    assert len(venue.requests) == 1
    assert TOKEN not in f"{error}{caplog.text}{ibkr.health.in_words}{[entry.body for entry in desk.entries()]}"


def test_the_token_does_not_follow_the_replys_address(venue, ibkr):
    with FlexStandIn() as other:
        venue.elsewhere = other.url
        agreeing(ibkr)
        assert other.requests == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"<FlexQueryResponse/>", "cannot be read"),
        (b"{}", "cannot be read"),
        (b"<FlexQueryResponse><FlexStatements><FlexStatement>", "cannot be read"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><FlexQueryResponse>&b;</FlexQueryResponse>', "cannot be read"),
        (b'"ClientAccountID","Symbol"\n', "format is not XML"),
    ],
)
def test_a_reply_that_is_no_statement_moves_nothing(venue, ibkr, body, words):
    venue.fixed = body
    assert words in ibkr.sync().error
    assert ibkr.health.state.cursor == {}


@pytest.mark.realdata
def test_a_real_statement(venue, ibkr):
    venue.fixed = (SHARED_DATA / "ibkr-flex-xml" / "flex-statement.xml").read_bytes()
    assert ibkr.sync().error is None
    fills = Fill.objects.current()
    assert (len(fills), round(sum(fill.fee for fill in fills), 4)) == (14, Decimal("137.0956"))
