import json
from decimal import Decimal

import pytest

from audit import clock
from memory.connections import setup
from memory.errors import Invalid
from memory.evaluation.runner import evaluate
from memory.models import Candle, CashMovement, Fill, Run, Trade
from tests.connections.hyperliquid_stand_in import (
    ADDRESS,
    DAY,
    HOUR,
    STRANGER,
    HyperliquidStandIn,
    days_ago,
    moment,
    price_at,
)
from tests.connections.stand_in import FAULTS
from tests.support import SHARED_DATA

NO_CANDLES = {"candleSnapshot": (200, [])}


@pytest.fixture
def venue(noon):
    with HyperliquidStandIn() as stand_in:
        stand_in.replies |= NO_CANDLES
        stand_in.deposit(days_ago(900), 5000)
        yield stand_in


@pytest.fixture
def hl(venue, connect):
    return connect("hyperliquid", address=ADDRESS.replace("ab", "AB"), url=venue.url, origin="manual")


def agreeing(connected):
    report = connected.sync()
    assert (report.error, report.differences, report.agrees) == (None, [], True)
    return report


def trades():
    return list(Trade.objects.current().order_by("opened_at", "symbol").values_list("symbol", "status"))


def cash(kind):
    return list(CashMovement.objects.current().filter(kind=kind).order_by("at").values_list("amount", flat=True))


def a_bit_of_everything(venue):
    """Return the number of its fills."""
    at = days_ago(3) + 250
    venue.update(at, {"": -1000, "USDC": 1000}, type="accountClassTransfer", usdc="1000.0", toPerp=False)
    venue.trade(at + HOUR, "BTC", 2)
    venue.trade(at + HOUR, "BTC", 1)
    venue.trade(at + 2 * HOUR, "BTC", -1, twap=True)
    venue.trade(at + 3 * HOUR, "BTC", 2)
    venue.pay_funding(at + 4 * HOUR - 250, "BTC", "-0.25")
    venue.trade(at + 5 * HOUR, "BTC", -7)
    venue.trade(at + 6 * HOUR, "xyz:NVDA", 4)
    venue.trade(at + 7 * HOUR, "@107", 5)
    venue.trade(at + 8 * HOUR, "@107", -2)
    venue.trade(at + 9 * HOUR, "kPEPE", -3)
    venue.trade(at + 10 * HOUR, "kPEPE", 3)
    venue.marks["BTC"] = Decimal(90)
    return 10


@pytest.mark.typical
def test_an_address_brings_every_market_and_a_quiet_sync_appends_nothing(venue, hl, desk):
    fills = a_bit_of_everything(venue)

    report = agreeing(hl)
    size, cursor = desk.size, hl.health.state.cursor

    assert (report.recorded, report.unchecked, report.warnings[1:]) == (fills + 2, [], [])
    assert trades() == [
        ("BTC", "closed"),
        ("BTC", "open"),
        ("XYZ:NVDA", "open"),
        ("HYPE/USDC", "open"),
        ("KPEPE", "closed"),
    ]
    assert "from its first fill, on 2026-03-15" in report.reach
    assert {one["req"]["coin"] for one in venue.asked("candleSnapshot")} == {"BTC", "xyz:NVDA", "@107", "kPEPE"}
    assert agreeing(hl).recorded == 0
    assert (desk.size, hl.health.state.cursor) == (size, cursor)


@pytest.mark.parametrize(
    ("address", "why"),
    [("0x12", "40 hexadecimal"), ("vitalik.eth", "40 hexadecimal"), ("0x" + "7" * 64, "private key")],
)
def test_a_bad_address_is_refused_and_not_repeated(venue, connect, address, why):
    with pytest.raises(Invalid, match=why) as refusal:
        connect("hyperliquid", address=address, url=venue.url)

    assert "7777" not in refusal.value.message


def test_an_address_without_history_is_named(venue, connect):
    assert "API wallet" in connect("hyperliquid", address=STRANGER, url=venue.url).sync().warnings[0]


@pytest.mark.parametrize(
    ("lost", "named"),
    [
        (1, "BTC: the venue holds 3 short, and the ledger 4 short."),
        (4, "XYZ:NVDA: the venue holds 4 long, and the ledger none."),
        (6, "HYPE/USDC: the venue holds 2.9965 long, and the ledger 4.9965 long."),
        (7, "Balance"),
    ],
)
def test_a_missing_fill_is_a_named_difference(venue, hl, lost, named):
    a_bit_of_everything(venue)
    del venue.fills[lost]

    report = hl.sync()

    assert report.agrees is False
    assert report.differences[0].startswith(named)


def test_the_venues_rounded_entry_prices_are_no_difference(venue, hl):
    for hour, (size, price) in enumerate([(1_000_000, "0.001601"), (2_000_000, "0.001602"), (-3_000_000, "0.0017")]):
        venue.trade(days_ago(2) + hour * HOUR, "kPEPE", size, price)

    agreeing(hl)

    assert venue.fills[-1]["closedPnl"] == "297.000000"  # and the cash says 295


def test_each_kind_of_transfer_counts_as_the_venue_counts_it(venue, hl):
    at, out, back = days_ago(9), {"user": ADDRESS, "destination": STRANGER}, {"user": STRANGER, "destination": ADDRESS}
    own = {"user": ADDRESS, "destination": ADDRESS, "token": "USDC", "fee": "0.0", "feeToken": ""}
    rows = [
        ({"": -100}, {"type": "withdraw", "usdc": "99.0", "fee": "1.0"}),
        ({"": 19}, {"type": "internalTransfer", "usdc": "20.0", "fee": "1.0", **back}),
        ({"": -30}, {"type": "subAccountTransfer", "usdc": "30.0", **out}),
        ({"": -40, "xyz": 40}, {"type": "send", "amount": "40", "sourceDex": "", "destinationDex": "xyz", **own}),
        ({"USDC": 50}, {"type": "spotTransfer", "token": "USDC", "amount": "50", "fee": "1", **back}),
        ({"USDC": -7}, {"type": "spotTransfer", "token": "USDC", "amount": "6", "fee": "1", **out}),
        ({"": -200}, {"type": "vaultDeposit", "vault": STRANGER, "usdc": "200"}),
        ({"": 209}, {"type": "vaultWithdraw", "vault": STRANGER, "requestedUsd": "210", "netWithdrawnUsd": "209"}),
        ({"USDC": 3}, {"type": "rewardsClaim", "token": "USDC", "amount": "3"}),
        ({"USDC": -4}, {"type": "borrowLend", "token": "USDC", "operation": "supply", "amount": "4"}),
        ({"PURR": 77}, {"type": "spotGenesis", "token": "PURR", "amount": "77"}),
        ({}, {"type": "novelty"}),
    ]
    for minute, (changes, delta) in enumerate(rows):
        venue.update(at + minute * 60_000, changes, **delta)

    report = agreeing(hl)

    assert (cash("deposit"), sorted(cash("withdrawal"))) == ([5000, 19, 50, 209], [-200, -100, -30, -6, -1])
    assert all(word in " ".join(report.warnings) for word in ("Rewards", "PURR", "'novelty'"))
    assert agreeing(hl).recorded == 0


def test_a_file_of_transfers_brings_those_whose_direction_it_shows(venue, hl, desk):
    venue.update(days_ago(9), {"": -30}, type="subAccountTransfer", usdc="30", user=ADDRESS, destination=STRANGER)

    report = desk.load(json.dumps(venue.updates))

    assert (report["recorded"], "came or went" in report["skipped"][0]["reason"]) == (1, True)
    assert (agreeing(hl).recorded, cash("deposit"), cash("withdrawal")) == (1, [5000], [-30])


def test_staked_coins_are_no_difference(venue, hl):
    venue.update(days_ago(9), {"": -2000, "USDC": 2000}, type="accountClassTransfer", usdc="2000", toPerp=False)
    venue.trade(days_ago(8), "@107", 10)
    venue.update(days_ago(7), {"HYPE": -9}, type="cStakingTransfer", token="HYPE", amount="9", isDeposit=True)

    assert "HYPE were not compared exactly" in agreeing(hl).unchecked[0]


def test_a_unified_accounts_balance_is_its_spot_balance(venue, hl):
    venue.mode = "unifiedAccount"
    venue.trade(days_ago(2), "BTC", 1)
    venue.tokens["USDC"] = Decimal(5000)
    assert "only while no perp is open" in agreeing(hl).unchecked[0]

    venue.trade(days_ago(1), "BTC", -1)
    venue.tokens["USDC"] = venue.cash[""]
    assert agreeing(hl).unchecked == []


def test_funding_of_a_builders_market_is_in_the_coin_that_it_settles_in(venue, hl):
    venue.trade(days_ago(2), "flx:TSLA", 1)
    venue.pay_funding(days_ago(2) + HOUR, "flx:TSLA", "-0.5")

    agreeing(hl)

    assert Trade.objects.current().values_list("currency", "funding_paid").get() == ("USDH", Decimal("0.5"))


@pytest.mark.parametrize("samples", [None, 1])
def test_hours_of_funding_and_their_later_sum_count_once(venue, hl, samples):
    venue.trade(days_ago(30), "BTC", 1)
    for hours in (range(22, 24), range(24, 25), range(25, 28)):
        for hour in hours:
            venue.pay_funding(days_ago(30) + hour * HOUR, "BTC", "-1", samples)
        agreeing(hl)
    for hour in range(28, 52):
        venue.pay_funding(days_ago(30) + hour * HOUR, "BTC", "-1", samples)
    venue.merge_funding()

    agreeing(hl)
    setup.ask_for_sync(**hl.named, again=True)

    assert (agreeing(hl).recorded, sum(cash("funding"))) == (0, -30)


@pytest.mark.parametrize("export", ["json", "csv"])
@pytest.mark.parametrize("file_first", [True, False])
def test_a_file_and_a_sync_are_the_same_trades(venue, hl, desk, export, file_first):
    def load():
        newest_first = sorted(venue.fills + venue.slices, key=lambda one: -one["time"])
        return desk.load(venue.as_csv() if export == "csv" else json.dumps(newest_first))

    fills = a_bit_of_everything(venue)
    if file_first:
        load()
    assert agreeing(hl).recorded == 2 + (0 if file_first else fills)
    assert (load()["recorded"], load()["conflicts"]) == (0, 0)

    # Each route goes on with the position that the other began, whatever it calls the market.
    venue.trade(days_ago(2), "@107", -1)
    assert agreeing(hl).recorded == 1
    venue.trade(days_ago(1), "@107", -venue.tokens["HYPE"])
    assert (load()["recorded"], agreeing(hl).recorded) == (1, 0)
    assert list(Trade.objects.current().filter(market="spot").values_list("status", flat=True)) == ["closed"]


def test_fills_that_share_a_tid_all_count_once(venue, hl, desk):
    venue.trade(days_ago(3), "BTC", 1, tid=5)
    venue.trade(days_ago(3), "ETH", 1, tid=5)
    agreeing(hl)
    venue.trade(days_ago(2), "BTC", 1, tid=5)
    venue.trade(days_ago(1), "BTC", 1, tid=5)

    assert (agreeing(hl).recorded, desk.load(json.dumps(venue.fills))["duplicates"]) == (2, 4)


def test_a_fill_that_appears_late_and_a_slice_that_is_listed_twice_count_once(venue, hl):
    venue.update(days_ago(9), {"": -2000, "USDC": 2000}, type="accountClassTransfer", usdc="2000", toPerp=False)
    venue.fills.append(venue.trade(days_ago(1), "@107", 1, twap=True))
    venue.trade(days_ago(1) + 60_000, "BTC", 1)
    agreeing(hl)
    venue.trade(days_ago(1) + 1000, "ETH", 1)

    assert (agreeing(hl).recorded, Fill.objects.current().count()) == (1, 3)


def test_fills_beyond_the_venues_reach_are_named(venue, hl):
    venue.reach = 2
    venue.trade(days_ago(9), "BTC", 1)
    agreeing(hl)
    for days in (8, 7, 6):
        venue.trade(days_ago(days), "BTC", 1)

    report = hl.sync()

    assert "from 2026-03-09 00:00 to 2026-03-11 00:00 UTC are missing" in report.warnings[0]
    assert report.differences[0] == "BTC: the venue holds 4 long, and the ledger 3 long."


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_tried_again(venue, hl, settings, pauses, fault):
    settings.SYNC_TIMEOUT = 0.5 if fault == "hang" else 15
    venue.trade(days_ago(1), "BTC", 1)
    venue.faults = {2: fault}

    assert (agreeing(hl).recorded, pauses[0]) == (2, 7 if fault == "429" else 1)


@pytest.mark.parametrize(
    ("call", "junk"),
    [
        ("userFillsByTime", {}),
        ("userFillsByTime", [{"coin": "BTC", "px": "NaN", "sz": "1", "side": "B", "time": 1}]),
        ("userTwapSliceFillsByTime", {}),
        ("userFunding", [1, 2]),
        ("userNonFundingLedgerUpdates", [{"time": "soon", "delta": {"type": "deposit"}}]),
        ("clearinghouseState", {}),
    ],
)
def test_a_reply_of_another_shape_is_an_error_and_loses_nothing(venue, hl, call, junk):
    venue.trade(days_ago(1), "BTC", 1)
    venue.replies[call] = 200, junk
    assert "cannot be read" in hl.sync().error

    del venue.replies[call]
    agreeing(hl)


def test_fills_are_kept_when_other_calls_are_refused(venue, hl):
    fills = a_bit_of_everything(venue)
    refused = ("userTwapSliceFillsByTime", "spotMeta", "spotClearinghouseState", "candleSnapshot")
    venue.replies |= dict.fromkeys(refused, (422, b"Failed to deserialize"))

    report = agreeing(hl)

    assert Fill.objects.current().count() == fills
    assert all(words in " ".join(report.warnings) for words in ("spot market @107", "No candles of BTC"))
    assert "did not give the spot balances" in report.unchecked[0]


def test_slices_that_were_refused_come_later(venue, hl):
    a_bit_of_everything(venue)
    venue.replies |= dict.fromkeys(("userTwapSliceFillsByTime", "userTwapSliceFills"), (422, b""))
    assert "TWAP" in hl.sync().warnings[0]

    venue.replies = NO_CANDLES
    assert agreeing(hl).recorded == 1


@pytest.mark.parametrize(("days", "seconds"), [(2, 900), (52, 3600), (208, 4 * 3600), (850, 12 * 3600)])
def test_a_trade_of_any_age_is_scored_on_the_finest_candles_that_remain(venue, hl, desk, days, seconds):
    """At 52 and 208 days a finer interval begins within the trade's horizon, or just after it."""
    opened = days_ago(days + 1) + 5 * 60_000
    venue.replies = {}
    venue.trade(opened, "kPEPE", 1, 100)
    venue.trade(opened + 60_000, "kPEPE", -1, 101)

    agreeing(hl)
    evaluate(desk.account, "test")

    run = Run.objects.current().get(primary=True)
    assert (run.quality, run.value) == ("complete", pytest.approx(price_at(opened + DAY - 5 * 60_000) - 100))
    assert min(Candle.objects.filter(ends=(opened + DAY) // 1000 - 300).values_list("seconds", flat=True)) == seconds
    assert not Candle.objects.filter(ends__gte=(days_ago(0) + 12 * HOUR) // 1000).exists()


def test_perps_are_scored_once_their_origin_is_attested(venue, connect, desk):
    venue.replies = {}
    venue.trade(days_ago(300), "BTC", 1)
    venue.trade(days_ago(299), "BTC", -1, cloid="0x" + "1" * 32)
    hl = connect("hyperliquid", address=ADDRESS, url=venue.url)

    assert "set this connection's origin to manual" in agreeing(hl).warnings[0]
    evaluate(desk.account, "test")
    assert (Trade.objects.current().get().domain, Run.objects.current().count()) == ("quarantine", 0)

    setup.change_connection(**hl.named, given={"origin": "manual"})
    assert "client order id" in agreeing(hl).warnings[0]
    evaluate(desk.account, "test")
    assert Run.objects.current().get(primary=True).quality == "complete"


def test_a_coin_without_candles_stops_no_other(venue, hl, desk):
    venue.replies = {}
    for coin in ("AAA", "kSHIB"):
        venue.trade(days_ago(300), coin, 1)
        venue.trade(days_ago(299), coin, -1)
    desk.load(venue.as_csv())
    del venue.fills[2:], venue.marks["AAA"]  # so only the file has KSHIB, in capitals

    report = agreeing(hl)

    assert report.warnings[-1].startswith("No candles of AAA")
    assert set(Candle.objects.values_list("symbol", flat=True)) == {"KSHIB"}


@pytest.mark.realdata
def test_real_replies_give_their_known_totals(venue, hl, desk):
    fills, funding = (SHARED_DATA / f"hyperliquid-{name}" / f"user-{name}.json" for name in ("fills", "funding"))
    venue.fills, venue.funding = json.loads(fills.read_text()), json.loads(funding.read_text())

    with clock.stopped_at(moment(days_ago(-60))):
        assert hl.sync().error is None
        assert desk.load(fills, funding)["recorded"] == 0

    assert sum(Trade.objects.current().values_list("net_pnl", flat=True)) == Decimal("698.111883")
    assert sum(cash("funding")) == Decimal("695.136103")
