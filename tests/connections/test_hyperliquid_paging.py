import json
import random
import signal
from decimal import Decimal
from subprocess import TimeoutExpired

import pytest

from memory.connections.venues.hyperliquid.history import FILLS, FUNDING, Walk
from memory.connections.venues.hyperliquid.info import Info
from tests.connections.hyperliquid_stand_in import ADDRESS, HOUR, HyperliquidStandIn, days_ago
from tests.connections.stand_in import FAULTS
from tests.real_program import TIMEOUT

_RECORDED = """
import json
from memory.models import Fill, Trade
fills = list(Fill.objects.current().values_list("key", flat=True))
trades = Trade.objects.current()
gaps = [one.key for one in trades if one.position["gap_at"]]
print(json.dumps([fills, str(sum(one.net_pnl for one in trades)), gaps]))
"""


@pytest.fixture
def venue():
    with HyperliquidStandIn() as stand_in:
        yield stand_in


def walked(venue, history):
    info, walk = Info(venue.url, lambda text: None), Walk(history)
    try:
        return list(walk.replies(info, ADDRESS)), walk.warnings
    finally:
        info.web.close()


@pytest.mark.parametrize("count", [0, 1999, 2000, 2001, 4500])
def test_an_instant_across_the_edge_of_a_reply_stays_on_one_page(venue, count):
    for number in range(count):
        venue.trade(days_ago(9) + number // 7, "BTC", 1)

    pages, warnings = walked(venue, FILLS)

    assert ([row for page in pages for row in page], warnings) == (venue.fills, [])
    assert sum(len({row["time"] for row in page}) for page in pages) == len({row["time"] for row in venue.fills})


def test_an_instant_that_fills_a_whole_reply_is_passed_with_a_warning(venue):
    for number in range(2002):
        venue.trade(days_ago(9) + number // 2001, "BTC", 1)

    pages, warnings = walked(venue, FILLS)

    assert [row for page in pages for row in page] == [*venue.fills[:2000], venue.fills[-1]]
    assert "2,000 records of one instant" in warnings[0]


def test_a_long_history_waits_before_it_would_pass_1200_weight_in_a_minute(venue, monkeypatch):
    for hour in range(15_000):
        venue.pay_funding(days_ago(900) + hour * HOUR, "BTC", "-1")
    waits = []
    monkeypatch.setattr("memory.patience.pause", lambda seconds: waits.append(len(venue.requests)))
    monkeypatch.setattr("memory.connections.venues.hyperliquid.info._MINUTE", 3600)

    pages, _ = walked(venue, FUNDING)

    assert sum(map(len, pages)) == 15_000
    assert 900 < waits[0] * (20 + 500 / 20) <= 1200


def trade_a_lot(venue, count):
    """Three coins, with many fills in one millisecond and some TWAP slices."""
    chance, at = random.Random(16), days_ago(6)
    venue.deposit(at, 1_000_000)
    while venue.trades < count:
        at += chance.choice([1, 900, 60_000, 600_000])
        coin, side = chance.choice(["BTC", "kPEPE", "xyz:NVDA"]), chance.choice([1, -1])
        is_twap = chance.random() < 0.05
        for _ in range(min(chance.randint(1, 9), count - venue.trades)):
            venue.trade(at, coin, side * chance.randint(1, 4), twap=is_twap)


@pytest.mark.typical
def test_ten_thousand_fills_arrive_once_through_every_fault_and_a_kill(venue, installation):
    trade_a_lot(venue, 10_000)
    installation.run(
        "connection", "add", "hl", "--kind=hyperliquid", f"--set=address={ADDRESS}", f"--set=url={venue.url}"
    )
    planned = []
    venue.fault_for = lambda request: planned.pop(0) if planned and request.json["type"] == FILLS.call else None

    # The first kill comes while it waits for the venue, and the second while it records a page.
    planned += [None, "hang"]
    with installation.start("sync") as process:
        assert venue.hanging.wait(TIMEOUT)
        process.kill()
    with installation.start("sync") as process:
        assert "fills up to" in process.stderr.readline()
        with pytest.raises(TimeoutExpired):
            process.wait(0.5)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    planned += [step for fault in FAULTS for step in (fault, None)]
    [report] = json.loads(installation.run("sync", "--json", TRADEMEMORY_SYNC_TIMEOUT="2", BACKTEST_ENABLED="0"))

    fills, net, gaps = json.loads(installation.run("shell", "--verbosity=0", "-c", _RECORDED))
    theirs = venue.fills + venue.slices
    assert (report["error"], report["differences"], report["agrees"], planned[1:]) == (None, [], True, [])
    assert 0 < report["recorded"] <= 7100  # the second run read 1,000 again
    assert "Import anything older" in report["reach"]
    assert (sorted(fills), gaps) == (sorted(str(one["tid"]) for one in theirs), [])
    assert Decimal(net) == sum(Decimal(one["closedPnl"]) - Decimal(one["fee"]) for one in theirs)
