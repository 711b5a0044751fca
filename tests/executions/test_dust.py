"""A spot position is closed by a sale that leaves under 1% of its largest size."""

from decimal import Decimal
from random import Random

import pytest

from memory.amounts import total
from memory.models import Trade
from tests.executions.test_properties import trades_of
from tests.support import fill
from tests.support.agreement import assert_all_agree


def spot(*args, **changes):
    return fill(*args, **{"symbol": "BTC/USD", "market": "spot"} | changes)


def test_a_loss_that_leaves_dust_is_a_closed_loss(desk, feed, browse):
    desk.configure(starting_balance=10_000)
    feed.fills(
        spot(1, "buy", 1, 10_000), spot(2, "sell", 0.999, 6_000), fill(3, "buy", 1, 100), fill(4, "sell", 1, 200)
    )
    assert feed.shown("status", "net_pnl") == [("closed", -3996), ("closed", 100)]
    summary = feed.summary()
    assert (summary["win_rate"], summary["max_drawdown_pct"]) == (0.5, pytest.approx(39.96))
    assert feed.get("/owm/state")["drawdown_pct"] == pytest.approx(0.3896)
    assert_all_agree(desk, feed, browse)


def test_the_dust_moves_at_its_cost_into_the_next_position(desk, feed):
    feed.fills(spot(1, "buy", 1, 10_000), spot(2, "sell", 0.999, 6_000))
    feed.fills(spot(3, "buy", 1, 5_000, symbol="BTC-USD"), spot(4, "sell", 1.001, 7_000, symbol="BTCUSD"))
    # 7,007 came in for what cost 5,000, and 10 for the dust.
    assert feed.shown("net_pnl") == [-3996, 1997]
    assert_all_agree(desk, feed)


@pytest.mark.parametrize(("sold", "status"), [(0.99, "open"), (0.9901, "closed")])
def test_exactly_one_percent_is_no_dust(feed, sold, status):
    feed.fills(spot(1, "buy", 1, 100), spot(2, "sell", sold, 110))
    assert feed.shown("status") == [status]


@pytest.mark.parametrize("kind", [{"symbol": "ACME", "market": "stock"}, {"symbol": "BTC-PERP", "market": "perp"}])
def test_only_spot_has_dust(feed, kind):
    feed.fills(fill(1, "buy", 1000, 100, **kind), fill(2, "sell", 999, 110, **kind))
    assert feed.shown("status") == ["open"]


def test_one_exit_in_several_fills_is_one_trade(feed):
    feed.fills(spot(1, "buy", 1, 100), spot(2, "sell", 0.995, 110))
    feed.fills(spot(3, "sell", 0.005, 110))
    assert feed.shown("status", "net_pnl") == [("closed", 10)]


def test_round_trips_whose_fee_comes_out_of_the_coin_each_close(feed):
    pair = {"symbol": "ETHUSDT", "currency": "USDT"}
    for trip in range(20):
        bought = spot(2 * trip + 1, "buy", 1.0005, 2000, fee="0.0010005", fee_currency="ETH", **pair)
        feed.fills(bought, spot(2 * trip + 2, "sell", 0.999, 1900, **pair))
    assert feed.shown("status", "result") == [("closed", "loss")] * 20


def trips(random):
    """Round trips that each leave a crumb, or overshoot into the crumbs before them, and a last sale of all."""
    fills, held, cash = [], Decimal(0), Decimal(0)

    def trade(side, quantity):
        nonlocal held, cash
        price = Decimal(random.randrange(9000, 11000)) / 100
        fee = {"fee": str(Decimal(random.randrange(30)) / 100)}
        if side == "buy" and random.random() < 0.5:
            fee = {"fee": str(quantity / 1000), "fee_currency": "BTC"}
            held -= quantity / 1000
        else:
            cash -= Decimal(fee["fee"])
        held, cash = (
            (held + quantity, cash - quantity * price) if side == "buy" else (held - quantity, cash + quantity * price)
        )
        symbol = random.choice(["BTC/USD", "BTCUSD", "XBT-USD"])
        fills.append(spot(len(fills) + 1, side, str(quantity), str(price), symbol=symbol, **fee))

    for _ in range(random.randrange(2, 7)):
        for _ in range(random.randrange(1, 3)):
            trade("buy", Decimal(random.choice([1, 5, 40, 300])) / 10)
        for share in random.choice([["0.999"], ["0.5", "0.995"], ["0.995", "0.5"], ["0.98"]]):
            trade("sell", (held * Decimal(share)).quantize(Decimal("1e-12")))
    trade("sell", held)
    return fills, cash


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_net_equals_cash_flow_in_any_order_of_arrival(open_desk, seed):
    random = Random(seed)
    fills, cash_flow = trips(random)
    orderly, shuffled = open_desk("orderly"), open_desk("shuffled")
    orderly.agent("relay", "feed").fills(*fills)
    feed, arriving = shuffled.agent("relay", "feed"), random.sample(fills, len(fills))
    for start in range(0, len(arriving), 3):
        feed.fills(*arriving[start : start + 3])

    trades = Trade.objects.current().filter(account=shuffled.account, status__in=Trade.COUNTED)
    assert {trade.status for trade in trades} == {"closed"}
    assert total(trade.net_pnl for trade in trades) == cash_flow
    assert trades_of(shuffled) == trades_of(orderly)
