"""A venue's fills count once, whether they come from its own export or through ccxt."""

import json
from dataclasses import replace

import pytest

from memory.importers.importing import ImportOptions, import_statements, parse_statement
from tests.importers.test_contracts import warned

NOON = 1770984000000  # on 13 February 2026
FILLS = [(0, "buy", 100), (1, "sell", 110)]  # 2 coins each time, so 20, less two fees of 0.5
INFO = {
    "binance": {"qty": "2", "commissionAsset": "USDT"},
    "hyperliquid": {"coin": "", "px": "", "sz": ""},
    "bybit": {"execId": "", "execPrice": ""},
    "okx": {"instId": "", "fillPx": ""},
    "kraken": {"ordertxid": "", "vol": ""},
    "coinbase": {"product_id": "", "trade_id": ""},
    None: {},
}


def ccxt(venue, symbol, fills=FILLS):
    coin = symbol.replace(":", "/").rpartition("/")[2]
    trades = [
        {"info": INFO[venue], "id": f"7{hour}", "timestamp": NOON + hour * 3600000 + 7250, "symbol": symbol}
        | {"side": side, "price": price, "amount": 2, "cost": 2 * price, "fee": {"cost": 0.5, "currency": coin}}
        for hour, side, price in fills
    ]
    return json.dumps(trades)


def table(header, row):
    rows = (
        row.format(id=f"7{at}", time=f"2026-02-13 1{2 + at}:00:07", side=s, price=p, value=2 * p) for at, s, p in FILLS
    )
    return "\n".join([header, *rows]) + "\n"


def api(coin):
    shared = {"coin": coin, "sz": "2", "fee": "0.5", "feeToken": "USDC"}
    fills = [
        shared | {"tid": f"7{at}", "time": NOON + at * 3600000 + 7250, "side": "BA"[at], "px": price}
        for at, _, price in FILLS
    ]
    return json.dumps(fills)


SPOT = table("Date(UTC),Pair,Side,Price,Executed,Amount,Fee", "{time},SOLUSDT,{side},{price},2SOL,{value}USDT,0.5USDT")
FUTURES = table(
    "Date(UTC),Symbol,Side,Price,Quantity,Amount,Fee,Realized Profit", "{time},SOLUSDT,{side},{price},2,{value},0.5,0"
).replace("220,0.5,0", "220,0.5,20")
SITE = """time,coin,dir,px,sz,ntl,fee,closedPnl
13/02/2026 12:00:07,SOL,Open Long,100,2,200,0.5,-0.5
13/02/2026 13:00:07,SOL,Close Long,110,2,220,0.5,19.5
"""


def net(bot):
    return list(bot.summary(domain="all")["realized_net"].values())


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        [SPOT, ccxt("binance", "SOL/USDT")],
        [SPOT, ccxt(None, "SOL/USDT")],
        [FUTURES, ccxt("binance", "SOL/USDT:USDT")],
        [SITE, ccxt("hyperliquid", "SOL/USDC:USDC")],
        [api("SOL"), ccxt("hyperliquid", "SOL/USDC:USDC")],
        [api("SOL"), ccxt(None, "SOL/USDC:USDC")],
        [api("xyz:NVDA"), ccxt("hyperliquid", "XYZ-NVDA/USDC:USDC")],
        [api("@107"), ccxt("hyperliquid", "HYPE/USDC")],
    ],
    ids=range(8),
)
def test_the_same_fills_by_both_routes(desk, bot, files, together, step):
    reports = [desk.load(*files[::step])] if together else [desk.load(file) for file in files[::step]]
    assert (reports[-1]["duplicates"], net(bot)) == (2, [19])
    assert [desk.load(file)["duplicates"] for file in files] == [2, 2]


def load_as(desk, venue, text, market):
    """Import a plain table as a venue's own reader would give it."""
    options = ImportOptions.parse({"timezone": "UTC", "market": market})
    file = parse_statement("export", text.encode(), desk.account, options)
    file.statement.fills = [
        replace(one, fill=one.fill.model_copy(update={"venue": venue})) for one in file.statement.fills
    ]
    return import_statements(files=[file], options=options, **desk.by_owner)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("prefix", ["", "bill-"])
@pytest.mark.parametrize(
    ("venue", "own", "unified", "market"),
    [
        ("bybit", "SOLUSDT", "SOL/USDT:USDT", "perp"),
        ("okx", "SOL-USDT", "SOL/USDT", "spot"),
        ("kraken", "XXBTZUSD", "BTC/USD", "spot"),
        ("coinbase", "SOL-USD", "SOL/USD", "spot"),
    ],
)
def test_an_export_may_spell_and_number_them_otherwise(desk, bot, venue, own, unified, market, prefix, step):
    text = table("Id,Time,Symbol,Side,Qty,Price,Fee", prefix + "{id},{time}," + own + ",{side},2,{price},0.5")
    loads = [lambda: load_as(desk, venue, text, market), lambda: desk.load(ccxt(venue, unified))]
    reports = [load() for load in loads[::step]]
    assert (reports[-1]["duplicates"], net(bot)) == (2, [19])


@pytest.mark.typical
def test_a_position_opened_by_one_route_is_closed_by_the_other(desk, bot):
    desk.load("\n".join(SITE.splitlines()[:2]) + "\n")
    desk.load(ccxt("hyperliquid", "SOL/USDC:USDC"))
    assert bot.shown("status", "net_pnl", domain="all") == [("closed", 19)]


@pytest.mark.parametrize("other", [ccxt("bybit", "SOL/USDT"), ccxt("binance", "SOL/USDT:USDT"), FUTURES])
def test_another_venue_or_market_is_no_repeat(desk, other):
    desk.load(SPOT)
    assert desk.load(other)["recorded"] == 2


def test_fills_that_cannot_be_matched_get_a_warning(desk):
    desk.load(SPOT)
    assert warned(desk.load(ccxt("binance", "SOL/USDT", [(0, "buy", 101)])), "fall within the period of I-0001")


@pytest.mark.parametrize("step", [1, -1])
def test_an_export_may_count_coins_where_ccxt_counts_contracts(desk, bot, step):
    text = table("Time,Symbol,Side,Qty,Price,Fee,Multiplier", "{time},SOL-USDT-SWAP,{side},2,{price},0.5,1")
    contracts = ccxt("okx", "SOL/USDT:USDT").replace('"amount": 2', '"amount": 20')
    loads = [lambda: load_as(desk, "okx", text, "perp"), lambda: desk.load(contracts)]
    reports = [load() for load in loads[::step]]
    assert (reports[-1]["duplicates"], net(bot)) == (2, [19])
