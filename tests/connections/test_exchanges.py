"""Real ccxt in front of stand-ins for Binance, Bybit and OKX. Every one of their hosts is replaced."""

import json
import logging
from contextlib import ExitStack
from datetime import timedelta
from decimal import Decimal

import ccxt
import pytest

from audit import clock
from memory.connections.venues.exchanges import binance, bybit
from memory.connections.venues.exchanges.history import time_of
from memory.connections.venues.exchanges.session import Session
from memory.errors import Conflict, Invalid
from memory.evaluation.prices.ccxt_client import Client, Refused
from memory.evaluation.runner import evaluate
from memory.models import CashMovement, ConnectionState, Fill, Run, Trade
from tests.connections.exchange_books import DAY, HOUR, KEYS, MINUTE
from tests.connections.exchanges_stand_in import STAND_INS
from tests.connections.stand_in import FAULTS

each_exchange = pytest.mark.parametrize("name", STAND_INS)
FILLS_AT = ("userTrades", "execution/list", "fills-history")


@pytest.fixture
def link(connect, desk, monkeypatch):
    """Open a stand-in and connect to it. Candles and a long history take time, so a test asks for them."""

    def make(name, *, whole=False, **given):
        if not whole:
            monkeypatch.setattr("memory.connections.candles.wanted", lambda scope, now: {})
            for history in (bybit._Executions, bybit._Log, binance._Futures):
                monkeypatch.setattr(history, "DAYS", 13)
        books = stack.enter_context(STAND_INS[name]())
        given = ({"symbols": "BTC/USDT"} if name == "binance" else {}) | given
        return books, connect("ccxt", **{"exchange": name, "url": books.url, "origin": "manual"} | KEYS | given)

    desk.configure(currency="USDT")
    with ExitStack() as stack:
        yield make


def trade_a_little(books):
    """A long that pays funding, then after an empty week a short that stays open."""
    books.cash(123, 5000)
    books.fill(HOUR + 250, 1, 100)
    books.fill(HOUR + 250, 1, 100)
    books.funding(8 * HOUR, "-0.3")
    books.fill(9 * HOUR + 500, -2, 150)
    books.fill(10 * DAY + 750, -3, 120, base="ETH")
    books.funding(10 * DAY + 8 * HOUR, "0.2", base="ETH")
    books.cash(11 * DAY + 456, -1000)


def nets():
    return [one.net_pnl for one in Trade.objects.current().order_by("opened_at")]


def is_for_fills(request):
    return request.path.endswith(FILLS_AT)


@pytest.mark.slow
@each_exchange
@pytest.mark.typical
def test_a_first_sync_brings_everything_agrees_and_is_scored(link, desk, name):
    books, venue = link(name, whole=True)
    trade_a_little(books)

    report = venue.sync()
    evaluate(desk.account, "test")

    assert (report.error, report.recorded, report.agrees, report.warnings, report.unchecked) == (None, 8, True, [], [])
    assert nets() == [100 * books.LINEAR_SIZE - Decimal("0.6"), Decimal("0.1")]
    assert sorted(CashMovement.objects.current().values_list("amount", flat=True))[::3] == [-1000, 5000]
    run = Run.objects.current().filter(profile="direction").order_by("index").first()
    assert (run.quality, run.value) == ("complete", pytest.approx(10))
    assert "keeps" in report.reach
    assert {request.method for request in books.requests} == {"GET"}


@each_exchange
def test_a_quiet_sync_changes_nothing_and_a_late_record_counts_once(link, desk, name):
    with clock.stopped_at(now := clock.now()):
        books, venue = link(name)
        trade_a_little(books)
        recent = 12 * DAY - 20 * MINUTE
        books.cash(recent, 25, "bonus")
        first = venue.sync()
        before = desk.size, ConnectionState.objects.get().cursor
        assert (venue.sync().agrees, desk.size, ConnectionState.objects.get().cursor) == (True, *before)

    books.fill(recent + 1, 3, 110, base="ETH")
    with clock.stopped_at(now + timedelta(hours=3)):
        reports = venue.sync(), venue.sync()

    assert "which no trade's P&L and no deposit here includes" in first.warnings[0]
    assert [(one.recorded, one.agrees) for one in reports] == [(1, True), (0, True)]


@each_exchange
def test_missing_fills_are_named(link, name):
    books, venue = link(name)
    trade_a_little(books)
    books.hidden = {books.fill(11 * DAY, *figures).id for figures in ((1, 100), (-1, 200), (4, 100))}

    position, balance = venue.sync().differences

    assert position == "BTC/USDT:USDT: the venue holds 4 long, and the ledger none."
    assert balance.endswith(f"a difference of +{100 * books.LINEAR_SIZE - Decimal('0.3'):.2f}.")


@each_exchange
def test_full_pages_with_equal_times_arrive_once_through_every_fault(link, name, settings, pauses, monkeypatch):
    monkeypatch.setattr("memory.connections.venues.exchanges.binance._PAGE", 100)
    monkeypatch.setattr("memory.connections.venues.exchanges.venue._ROWS_A_PAGE", 50)
    books, venue = link(name)
    books.cash(0, 5000)
    for count in range(230):
        books.fill(HOUR + max(count, 120) // 7, -1 if count % 4 == 3 else 1, 100 + count % 9)
    faults = [one for fault in FAULTS for one in (fault, None)]
    books.fault_for = lambda request: faults.pop(0) if faults and is_for_fills(request) else None
    settings.SYNC_TIMEOUT = 0.5

    report = venue.sync()

    assert (report.error, report.agrees, report.unchecked, faults) == (None, True, [], [])
    assert (Fill.objects.current().count(), 7 in pauses) == (230, True)


@each_exchange
def test_junk_is_never_the_end_of_a_history(link, name):
    books, venue = link(name)
    trade_a_little(books)
    wrapped = {"retCode": 0, "code": "0", "result": {"list": [{"a": 1}]}, "data": [{"a": 1}]}
    for junk in (b"{}", b"null", b"[1, 2]", b'{"retCode": 0, "code": "0"}', json.dumps(wrapped).encode()):
        books.spoil = lambda request, junk=junk: junk if is_for_fills(request) else None
        assert "cannot be read" in venue.sync().error
        assert ConnectionState.objects.get().cursor == {}

    books.spoil = lambda request: None
    assert venue.sync().recorded == 8


@each_exchange
def test_an_expired_key_is_said_plainly_and_shown_nowhere(link, desk, name, caplog):
    caplog.set_level(logging.DEBUG)
    books, venue = link(name)
    books.is_expired = True
    errors = [venue.sync().error]
    books.is_expired = False
    assert venue.sync().error is None
    books.is_expired = True
    errors.append(venue.sync().error)

    assert all("refused the key" in error for error in errors)
    shown = f"{errors} {caplog.text} {[entry.body for entry in desk.entries()]}"
    assert not [secret for secret in KEYS.values() if secret in shown]


@each_exchange
def test_hedges_liquidations_inverse_contracts_and_delisted_markets(link, name):
    books, venue = link(name)
    books.cash(0, 5000)
    books.cash(1, 2, coin="ETH")
    books.fill(1 * HOUR, 5, 100, hedge="long")
    books.fill(2 * HOUR, -3, 110, hedge="short")
    books.fill(3 * HOUR, -5, 120, hedge="long")
    for hour in (4, 5):
        books.fill(hour * HOUR, 1, 140, hedge="short", kind="liquidation")
    books.fill(6 * HOUR, 10, 100, "0.001", base="ETH", form="inverse")
    books.fill(7 * HOUR, -10, 125, "0.001", base="ETH", form="inverse")
    books.fill(8 * HOUR, 10, 2, base="GONE")
    books.fill(9 * HOUR, -10, 3, base="GONE")

    report, size = venue.sync(), books.LINEAR_SIZE

    assert (report.error, report.differences) == (None, [])
    assert nets() == [
        100 * size - Decimal("0.2"),
        -60 * size - Decimal("0.3"),
        Decimal("0.02") * books.INVERSE_SIZE - Decimal("0.002"),
        10 * size - Decimal("0.2"),
    ]
    assert set(Trade.objects.current().values_list("market", flat=True)) == {"perp"}


@each_exchange
def test_a_hedges_funding_goes_to_its_side_or_is_warned_of(link, name):
    books, venue = link(name)
    books.cash(0, 5000)
    books.fill(HOUR, 5, 100, 0, hedge="long")
    books.fill(2 * HOUR, -3, 100, 0, hedge="short")
    books.funding(8 * HOUR, -5, side="Buy")
    books.funding(8 * HOUR, 3, side="Sell")
    books.fill(9 * HOUR, 1, 100, 0, base="ETH", hedge="long")
    books.fill(10 * HOUR, -1, 100, 0, base="ETH", hedge="long")
    books.fill(11 * HOUR, -1, 100, 0, base="ETH", hedge="short")

    report = venue.sync()

    (warning,) = report.warnings
    assert (report.agrees, nets()[:2]) == (True, [-5, 3] if name == "bybit" else [-2, 0])
    assert ("may have netted them" if name == "bybit" else "the funding of both") in warning


@pytest.mark.parametrize("short", [2, 3])
def test_two_bills_of_one_trade_at_okx_both_count(link, short):
    books, venue = link("okx")
    books.cash(0, 5000)
    books.fill(HOUR, 2, 1000)
    books.fill(2 * HOUR, -2, 1100, tradeId="77")
    books.fill(2 * HOUR, -short, 1100, tradeId="77")
    books.fill(3 * HOUR, short, 1000)

    report = venue.sync()

    assert (report.agrees, report.warnings, nets()) == (True, [], [Decimal("1.8"), short - Decimal("0.2")])


@each_exchange
def test_spot_is_compared_with_the_coins_that_are_held(link, name):
    books, venue = link(name, **({"symbols": "btc/usdt, ETHUSDT"} if name == "binance" else {}))
    books.fill(HOUR, 2, 100, form="spot")
    books.fill(2 * HOUR, -1, 130, form="spot")
    books.fill(3 * HOUR, 1, 50, base="ETH", form="spot")
    first = venue.sync()
    books.hidden = {books.fill(12 * DAY - MINUTE, -1, 60, base="ETH", form="spot").id}

    assert (first.recorded, first.agrees, nets()[0]) == (3, True, Decimal("29.8"))
    assert venue.sync().differences == ["ETH/USDT: the venue holds none, and the ledger 1 long."]


@pytest.mark.parametrize(("sold", "held"), [(1, 6), (4, 3)])
def test_coins_deposited_at_binance_or_in_earn_are_no_difference(link, sold, held):
    books, venue = link("binance", symbols="BTC/USDT,ETH/USDT")
    books.coins["BTC"] += 5
    books.fill(HOUR, 2, 100, form="spot")
    books.fill(2 * HOUR, -sold, 100, form="spot")
    books.fill(3 * HOUR, 3, 50, base="ETH", form="spot")
    books.coins.update(ETH=1, LDETH=2)

    report = venue.sync()

    assert report.agrees
    assert report.unchecked[0].startswith(f"Binance holds {held} BTC, and the fills of BTC/USDT come to {2 - sold}.")


def test_binances_futures_wallet_is_compared_beside_spot_trades(link):
    books, venue = link("binance")
    books.cash(0, 5000)
    books.fill(HOUR, 2, 100, form="spot")
    books.fill(2 * HOUR, -2, 130, form="spot")
    books.hidden = {books.fill(3 * HOUR, *figures).id for figures in ((1, 100), (-1, 110))}

    assert venue.sync().differences == [
        "Balance: the venue has 5,009.80 USDT, and the ledger 5,000.00, a difference of +9.80."
    ]


def test_coins_from_before_the_history_are_no_difference(link):
    books, venue = link("bybit")
    books.fill(-30 * DAY, 5, 100, form="spot")
    books.fill(HOUR, 2, 100, form="spot")
    report = venue.sync()
    assert report.agrees
    assert "Some BTC was held before the history begins, so it was not compared." in report.unchecked


def test_binance_says_that_it_read_no_spot_and_prices_the_trades_of_its_files(link, desk):
    books, venue = link("binance", whole=True, symbols="")
    trade_a_little(books)
    desk.load(binance_exports(books)[0], origin="manual")

    report = venue.sync()
    evaluate(desk.account, "test")

    assert report.unchecked == ["Spot was not read, since the setting symbols names no pair."]
    assert Run.objects.current().filter(profile="direction", quality="complete").count() == 2


def test_binance_pages_spot_by_id_and_finds_a_future_that_left_no_income(link, monkeypatch):
    monkeypatch.setattr("memory.connections.venues.exchanges.binance._PAGE", 10)
    books, venue = link("binance", symbols="BTC/USDT")
    for count in range(35):
        books.fill(-400 * DAY + count // 15, 1, 100, form="spot")
    books.fill(HOUR, 1, 100, fee=0, base="ETH")

    first, second = venue.sync(), venue.sync()

    assert (first.recorded, first.agrees, second.recorded, second.duplicates) == (36, True, 0, 0)


@pytest.mark.parametrize(
    ("name", "refused"),
    [("binance", ("/dapi/", "klines")), ("bybit", ("transaction-log", "kline")), ("okx", ("instruments",))],
)
def test_what_is_optional_may_be_refused(link, name, refused, monkeypatch):
    monkeypatch.setattr(bybit._Executions, "DAYS", 13)
    books, venue = link(name, whole=True)
    trade_a_little(books)
    books.refuses = refused

    report = venue.sync()

    assert (report.error, report.agrees, Fill.objects.current().count()) == (None, True, 4)
    assert any("HTTP 404" in one for one in report.warnings)
    assert any(one.startswith("No candles of") for one in report.warnings)


def test_a_pause_longer_than_the_history_is_named(link):
    _, venue = link("okx")
    with clock.stopped_at(clock.now() - timedelta(days=120)):
        venue.sync()
    assert "OKX no longer has its swap fills from" in venue.sync().warnings[0]


@pytest.mark.parametrize(("name", "sign"), [("bybit", {"createType": "CreateByFGridBot"}), ("okx", {"tag": None})])
def test_a_sign_of_a_program_beats_the_attestation(link, name, sign):
    books, venue = link(name)
    books.fill(HOUR, 1, 100, **{key: value or ccxt.okx().options["brokerId"] for key, value in sign.items()})
    books.fill(2 * HOUR, 1, 100, base="ETH")
    venue.sync()
    assert [one.domain for one in Trade.objects.current().order_by("opened_at")] == ["automated", "learning"]


def test_a_fee_in_a_coin_of_one_letter_is_valued_in_the_quote(link):
    books, venue = link("okx")
    books.fill(HOUR, 100, 2, base="S", form="spot", feeCcy="S")
    assert (venue.sync().error, nets()) == (None, [Decimal("-0.2")])


@pytest.mark.parametrize("form", ["linear", "spot"])
def test_a_fee_in_a_third_coin_is_warned_of(link, form):
    books, venue = link("binance")
    books.fill(HOUR, 2, 100, "0.01", form=form).coin = "BNB"
    assert venue.sync().warnings[0].startswith("Fees that were paid in BNB have no rate")


def binance_exports(books):
    def when(one):
        return f"{time_of(one.at):%Y-%m-%d %H:%M:%S}"

    futures = ["Date(UTC),Symbol,Side,Price,Quantity,Amount,Fee,Fee Coin,Realized Profit,Quote Asset"]
    spot, income = ["Date(UTC),Pair,Side,Price,Executed,Amount,Fee"], ["Time(UTC),Type,Amount,Asset,Symbol"]
    for one in reversed(books.entries):
        side, size = "BUY" if one.quantity > 0 else "SELL", abs(one.quantity)
        start = f"{when(one)},{one.base}USDT,{side},{one.price},{size}"
        if one.form == "spot":
            spot.append(f"{start}{one.base},{size * one.price}USDT,{one.fee}USDT")
        elif one.is_fill:
            futures.append(f"{start},{size * one.price},{one.fee},USDT,{one.realised:f},USDT")
        income += [f"{when(one)},{row['incomeType']},{row['income']},USDT,{row['symbol']}" for row in books.income(one)]
    return ["\n".join(lines) for lines in (futures, spot, income)]


def ccxt_dump(books, name):
    """What a trader's own script would save."""
    exchange = Client(
        name, books.url, apiKey=KEYS["api_key"], secret=KEYS["secret"], password=KEYS["password"]
    ).exchange
    exchange.has["fetchCurrencies"] = False
    exchange.options |= {"fetchMargins": False, "fetchMarkets": {"types": ["swap" if name == "okx" else "linear"]}}
    trades = []
    for symbol, since in (("BTC/USDT:USDT", books.start), ("ETH/USDT:USDT", books.start + 7 * DAY)):
        trades += exchange.fetch_my_trades(symbol, since, 100, {"until": since + 6 * DAY})
    return [json.dumps(trades)]


@pytest.mark.parametrize("is_file_first", [True, False])
@pytest.mark.parametrize("name", [*STAND_INS, "binance's own"])
def test_a_file_and_a_sync_of_the_same_trades_count_once(link, desk, name, is_file_first):
    is_export = name not in STAND_INS
    books, venue = link("binance", symbols="BTC/USDT") if is_export else link(name)
    trade_a_little(books)
    if is_export:
        books.fill(11 * DAY + 10, 1, 100, form="spot")
    files = binance_exports(books) if is_export else ccxt_dump(books, name)

    if is_file_first:
        imported, synced = desk.load(*files, origin="manual"), venue.sync()
        assert synced.recorded == len(books.entries) - imported["recorded"]
        assert imported["recorded"] == (9 if is_export else 4)
    else:
        venue.sync()
        imported = desk.load(*files, origin="manual")
        assert (imported["recorded"], imported["conflicts"]) == (0, 0)
    books.fill(12 * DAY - MINUTE, 3, 110, base="ETH")
    last = venue.sync()

    assert (last.recorded, last.differences) == (1, [])
    assert nets()[:2] == [100 * books.LINEAR_SIZE - Decimal("0.6"), 30 * books.LINEAR_SIZE]
    assert (Fill.objects.current().count(), CashMovement.objects.current().count()) == (5 + is_export, 4)


def test_settings_are_checked_before_anything_is_asked(link, connect, monkeypatch):
    books, _ = link("binance", exchange="binanceusdm")
    given = KEYS | {"name": "other", "url": books.url}
    with pytest.raises(Conflict, match="already brings binance"):
        connect("ccxt", exchange="binance", **given)
    with pytest.raises(Invalid, match="passphrase"):
        connect("ccxt", exchange="okx", **given | {"password": ""})
    with pytest.raises(Invalid, match="pairs such as"):
        connect("ccxt", exchange="binance", symbols="BTC&x=1", **given)
    monkeypatch.setattr("memory.connections.venues.exchanges.venue.find_spec", lambda name: None)
    with pytest.raises(Invalid, match="needs ccxt, which is not installed"):
        connect("ccxt", exchange="bybit", **given)
    assert books.requests == []


@pytest.mark.anywhere
@each_exchange
def test_every_address_is_replaced_and_only_reading_gets_out(name):
    with STAND_INS[name]() as books:
        exchange = Session(name, books.url, 0, {}).exchange
        assert all(address.startswith(books.url) for address in exchange.urls["api"].values())
        with pytest.raises(Refused, match="only reads"):
            exchange.fetch(f"{books.url}/order", "POST")
        assert books.requests == []
