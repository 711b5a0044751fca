import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from memory.errors import Invalid
from memory.models import CashMovement, Fill, Trade
from tests.importers.platforms.checks import EXPORTS, Export, check_export, nets
from tests.support import SHARED_DATA

NO_OPTIONS = {"timezone": None}
IN_UTC = {"timezone": "UTC"}
FILES = [
    # 1095.60 - 1004.00, and the fee of an open purchase
    Export("coinbase-fills.csv", "coinbase-fills", {"EUR": 91.6, "BTC": -0.0004}, 1, 1, NO_OPTIONS),
    # 2030 was paid for ETH, which became SOL and was sold for 2394
    Export("coinbase-transactions.csv", "coinbase-transactions", {"USD": 364}, 2, 0, NO_OPTIONS),
    # 147.01 - 102.99, although the prices are rounded to 0
    Export("coinbase-transactions-older.csv", "coinbase-transactions", {"GBP": 44.02}, 1, 0, NO_OPTIONS),
    # 100 - 9.60 - 9.76, and -10 - 2
    Export("kraken-trades-older.csv", "kraken-trades", {"USD": 80.64, "EUR": -12}, 2, 0, NO_OPTIONS),
    # A margin short makes 100 - 15, beside a holding that cost a fee of 5
    Export("kraken-trades.csv", "kraken-trades", {"USD": 80}, 1, 1, NO_OPTIONS),
    # 1098.90 - 1.0989 - 1000
    Export("bybit-spot.csv", "bybit-spot", {"USDT": 97.8011}, 1, 0, NO_OPTIONS),
    Export("bybit-spot-older.csv", "bybit-spot", {"USDT": 97.8011}, 1, 0, NO_OPTIONS),
    # 100 - 2.20 - 0.78 + 0.40
    Export("bybit-derivatives.csv", "bybit-derivatives", {"USDT": 97.42}, 1, 0, NO_OPTIONS),
    # 10000 x (1/40000 - 1/50000) - 0.0002 - 0.00002
    Export("bybit-derivatives-older.csv", "bybit-derivatives", {"BTC": 0.04978}, 1, 0, NO_OPTIONS),
    Export("bybit-closed-pnl.csv", "bybit-closed-pnl", {"USDT": 96.42}, 2, 0, NO_OPTIONS),
    Export("bybit-closed-pnl-older.csv", "bybit-closed-pnl", {"USDT": 96.42, "BTC": 0.04978}, 3, 0, NO_OPTIONS),
    # The changes in each wallet, without the transfer
    Export("bybit-transaction-log.csv", "bybit-transaction-log", {"USDT": 195.22, "USDC": 43.5}, 3, 0, NO_OPTIONS),
    Export("okx-trading-history.csv", "okx-trading-history", {"USDT": 194.22, "BTC": 0.0498}, 3, 0, NO_OPTIONS),
    Export("okx-trading-history-older.csv", "okx-trading-history", {"USDT": 97.8}, 1, 0, IN_UTC),
    # 97.80 on spot, and 100 - 3.95
    Export("okx-orders.csv", "okx-orders", {"USDT": 193.85}, 2, 0, IN_UTC),
]
COINBASE = (
    "Timestamp,Transaction Type,Asset,Quantity Transacted,Price Currency,Price at Transaction,Subtotal,"
    "Total (inclusive of fees and/or spread),Fees and/or Spread,Notes\n"
)
KRAKEN = "txid,ordertxid,pair,time,type,ordertype,price,cost,fee,vol,margin,misc,ledgers\n"


def text_of(name, without="\0"):
    return "".join(line for line in (EXPORTS / name).read_text().splitlines(keepends=True) if without not in line)


def warned(report, words):
    return any(words in warning for warning in report["warnings"])


def trades():
    return list(Trade.objects.current().order_by("opened_at"))


@pytest.mark.parametrize("export", FILES, ids=str)
@pytest.mark.typical
def test_an_export_gives_its_net_however_it_was_saved(desk, bot, export):
    check_export(desk, bot, export)


@pytest.mark.parametrize("export", FILES, ids=str)
def test_an_export_leaves_no_doubt_about_its_figures(desk, export):
    report = desk.load(EXPORTS / export.name, **export.options)
    for words in ("not read", "multiplier", "differs", "was not used", "taken to settle", "neither spot"):
        assert not warned(report, words), report["warnings"]


@pytest.mark.realdata
def test_real_coinbase_fills_match_their_own_totals(desk):
    report = desk.load(SHARED_DATA / "platforms/coinbase-pro/fills.csv", timezone=None)
    assert (report["fills"], report["checked_rows"], report["skipped"]) == (161, 161, [])
    assert warned(report, "no known cost")


def test_coinbase_records_cash_and_says_that_coins_moved(desk):
    report = desk.load(EXPORTS / "coinbase-transactions.csv")
    assert sorted(CashMovement.objects.current().values_list("amount", flat=True)) == [-500, 3000]
    assert [one["reason"] for one in report["skipped"]] == ["no trade ('send')", "no trade ('staking income')"]
    assert warned(report, "without a trade")
    assert [(one.symbol, one.net_pnl) for one in trades()] == [("ETH-USD", 150), ("SOL-USD", 214)]


def test_a_convert_with_a_row_for_each_coin_counts_once(desk):
    report = desk.load(
        COINBASE + "2026-02-16 10:00:00 UTC,Convert,SOL,10,CAD,CA$100.00,CA$1000.00,CA$1010.00,CA$10.00,\n"
        "2026-02-16 10:00:00 UTC,Convert,USDC,-750,CAD,CA$1.3467,CA$1010.00,CA$1010.00,CA$0.00,\n"
        "2026-02-17 10:00:00 UTC,Sell,SOL,-10,CAD,CA$110.00,-CA$1100.00,-CA$1090.00,CA$10.00,\n"
    )
    assert (report["fills"], nets(report)) == (2, {"CAD": 80})


def test_a_coin_that_paid_for_another_was_sold(desk):
    report = desk.load(
        COINBASE + "2026-02-16 10:00:00 UTC,Buy,BTC,0.1,USD,50000,5000,5000,0,\n"
        "2026-02-17 10:00:00 UTC,Advanced Trade Buy,ETH,2,USD,2995,5990,6000,10,Bought 2 ETH for 0.1 BTC on ETH-BTC\n"
    )
    assert (report["closed_trades"], report["open_trades"], nets(report)) == (1, 1, {"USD": 990})


def test_a_convert_that_names_no_coins_is_refused(desk):
    with pytest.raises(Invalid, match="row 2: Notes must say what was converted"):
        desk.load(COINBASE + "2026-02-16 10:00:00 UTC,Convert,SOL,10,USD,100,1000,1010,10,\n")


@pytest.mark.parametrize(
    ("pair", "instrument", "currency"),
    [
        ("XETHXXBT", "ETHBTC", "BTC"),
        ("XXDGXXBT", "DOGEBTC", "BTC"),
        ("XDGUSD", "DOGEUSD", "USD"),
        ("XTZUSD", "XTZUSD", "USD"),
        ("USDTZUSD", "USDTUSD", "USD"),
        ("ZEURZUSD", "EURUSD", "USD"),
        ("ADAEUR", "ADAEUR", "EUR"),
        ("TRXXBT", "TRXBTC", "BTC"),
        ("DOTUSDT", "DOTUSDT", "USDT"),
    ],
)
def test_each_of_krakens_spellings_is_its_pair(desk, pair, instrument, currency):
    desk.load(f"{KRAKEN}T1,O1,{pair},2026-02-16 10:00:00,buy,limit,2,20,0,10,0,,L1\n")
    assert [(one.instrument["id"], one.currency) for one in trades()] == [(instrument, currency)]


def test_a_margin_short_is_apart_from_the_holding_and_lacks_its_rollover(desk):
    report = desk.load(EXPORTS / "kraken-trades.csv")
    assert [(one.direction, one.status) for one in trades()] == [("long", "open"), ("short", "closed")]
    assert warned(report, "rollover")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            "txid,refid,time,type,subtype,aclass,asset,amount,fee,balance\n"
            "L1,T1,2026-02-16 10:00:00,trade,,currency,ZUSD,-100,0.2,900\n",
            "Kraken's ledgers.*trades.csv",
        ),
        (
            "Trade ID,Trade Time,Symbol,Filled Amount,Filled Amount Unit,Filled Price,Fill Price Unit,"
            "Trading Volume Unit,taker/maker\n1,2026-02-16 10:00:00,SOL-USDT,1,SOL,100,USDT,USDT,taker\n",
            "OKX's trade details.*Trading history",
        ),
        (text_of("bybit-transaction-log.csv", without=",ETH,"), "row 6: Currency is one coin of a spot fill"),
        (text_of("okx-trading-history.csv", without="Sell,1000"), "Balance Unit is one coin of a spot fill"),
        (text_of("bybit-derivatives.csv").replace("Funding", "Gift"), "Filled Type is 'gift'"),
    ],
    ids=["ledgers", "details", "one Bybit coin", "one OKX coin", "unknown type"],
)
def test_a_file_that_cannot_give_its_trades_says_why(desk, text, advice):
    with pytest.raises(Invalid, match=advice):
        desk.load(text)


def test_a_fill_that_came_through_ccxt_counts_once(desk):
    fill = {"id": "TBBBBB-BBBBB-BBBBB1", "datetime": "2026-02-16T10:00:00.250Z", "symbol": "ETH/USD", "side": "buy"}
    desk.load(json.dumps([fill | {"price": 2000, "amount": 1, "fee": {"cost": 5, "currency": "USD"}}]))
    report = desk.load(EXPORTS / "kraken-trades.csv")
    assert (report["recorded"], report["duplicates"], report["conflicts"]) == (2, 1, 0)


def test_bybits_history_and_its_log_count_once(desk):
    desk.load(EXPORTS / "bybit-derivatives.csv")
    report = desk.load(EXPORTS / "bybit-transaction-log.csv")
    assert (report["duplicates"], report["conflicts"]) == (3, 0)


@pytest.mark.parametrize(
    ("name", "fundings"),
    [
        ("bybit-derivatives-older.csv", ["0.00002"]),
        ("bybit-transaction-log.csv", ["-0.4", None, "0.5"]),
        ("okx-trading-history.csv", ["-0.37", None, None]),
    ],
)
def test_funding_reaches_its_position(desk, name, fundings):
    desk.load(EXPORTS / name)
    assert [one.funding for one in trades()] == [one and Decimal(one) for one in fundings]


@pytest.mark.parametrize(
    "text",
    [
        text_of("bybit-closed-pnl.csv"),
        text_of("bybit-closed-pnl-older.csv", without="BTCUSD"),
        text_of("bybit-closed-pnl-older.csv", without="BTCUSD").replace("SELL", "Buy").replace("BUY", "Sell"),
    ],
    ids=["no sides", "the closing side", "the position's side"],
)
def test_a_closed_pnl_has_the_direction_that_its_figures_show(desk, text):
    assert warned(desk.load(text), "no entry times")
    assert [one.direction for one in trades()] == ["short", "long"]


@pytest.mark.parametrize(
    ("contract", "instrument", "net"),
    [
        ("ETHPERP", "ETHUSDC.P", {"USDC": 97.42}),
        ("ETH-27MAR26", "ETHUSDC-260327", {"USDC": 97.42}),
        ("ETHUSDT-27MAR26", "ETHUSDT-260327", {"USDT": 97.42}),
    ],
)
def test_each_of_bybits_contracts_settles_in_its_own_coin(desk, contract, instrument, net):
    report = desk.load(text_of("bybit-derivatives.csv").replace("ETHUSDT", contract).replace(",USDT,", ",,"))
    assert (nets(report), trades()[0].instrument["id"]) == (net, instrument)


def test_a_quarterly_inverse_contract_ends_on_the_last_friday(desk):
    report = desk.load(text_of("bybit-derivatives-older.csv", without="Funding").replace("BTCUSD", "BTCUSDH26"))
    assert (nets(report), trades()[0].instrument["id"]) == ({"BTC": 0.0498}, "BTCUSD-260327")


def test_a_fee_in_a_coin_of_one_letter_is_valued_in_the_quote(desk):
    report = desk.load(text_of("bybit-spot.csv", without="SELL").replace("SOL", "S"))
    assert nets(report) == {"USDT": -1}


def test_ids_that_a_spreadsheet_has_cut_do_not_join_fills(desk):
    text = text_of("bybit-spot-older.csv", without="Sell").replace("60000001", "2.2000E+18")
    assert desk.load(text + text.splitlines()[1])["fills"] == 2


def test_okx_takes_its_zone_from_the_title_and_its_sizes_from_the_results(desk):
    report = desk.load(EXPORTS / "okx-trading-history.csv", timezone="Europe/Paris")
    assert warned(report, "--timezone was not used")
    assert trades()[0].opened_at == datetime(2026, 2, 16, 10, 0, 5, tzinfo=UTC)
    assert [one.multiplier for one in trades()] == [Decimal("0.1"), 1, 100]
    assert set(Fill.objects.current().values_list("venue", flat=True)) == {"okx"}


def test_an_okx_close_without_its_entry_keeps_the_stated_result(desk):
    report = desk.load(text_of("okx-trading-history.csv", without="Open short"))
    assert (nets(report)["USDT"], report["open_trades"]) == (196.22, 0)


def test_options_on_coins_are_skipped_with_a_warning(desk):
    report = desk.load(text_of("okx-trading-history.csv").replace("BTC-USD-SWAP", "BTC-USD-260327-50000-C"))
    assert (nets(report), warned(report, "options were skipped")) == ({"USDT": 194.22}, True)
