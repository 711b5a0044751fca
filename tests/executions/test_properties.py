"""Seeded sequences of fills. The expected total is the cash that changed hands, added up here."""

from decimal import Decimal
from random import Random

import pytest

from memory.amounts import total
from memory.models import CashMovement, Trade
from memory.replay.rebuild import rebuild
from tests.replay.test_verify import every_row
from tests.support import movement, perp

COMPARED = ("key", "status", "direction", "quantity", "entry_price", "exit_price", "opened_at", "closed_at")
COMPARED += ("fees", "funding", "net_pnl", "origin", "domain", "origin_reason")


def round_trip(random, first_id, **book):
    """Fills that end flat. Small sizes make for many flips, and minutes repeat."""
    fills, held, minute = [], Decimal(0), 0
    for number in range(random.randrange(1, 14), -1, -1):
        change = Decimal(random.choice([-7, -3, -2, -1, 1, 2, 3, 7])) / 10 if number else -held
        minute += random.randrange(3)
        held += change
        if change:
            price, fee = Decimal(random.randrange(9000, 11000)) / 100, Decimal(random.randrange(-5, 50)) / 100
            sources = random.choice([["manual_web"]] * 6 + [[], ["autopilot"]])
            side = "buy" if change > 0 else "sell"
            fills.append(
                perp(
                    first_id + len(fills),
                    side,
                    str(abs(change)),
                    str(price),
                    minute,
                    fee=str(fee),
                    sources=sources,
                    **book,
                )
            )
    return fills


def history(random):
    fills = (
        round_trip(random, 100) + round_trip(random, 200, symbol="ETH-PERP") + round_trip(random, 300, position_id="7")
    )
    payments = [
        movement(f"f{n}", str(Decimal(random.randrange(-30, 30)) / 100), random.randrange(16)) for n in range(4)
    ]
    traded = sum(
        Decimal(one["quantity"]) * Decimal(one["price"]) * (1 if one["side"] == "sell" else -1) for one in fills
    )
    return (
        fills,
        payments,
        traded - sum(Decimal(one["fee"]) for one in fills) + sum(Decimal(one["amount"]) for one in payments),
    )


def trades_of(desk):
    return sorted(Trade.objects.current().filter(account=desk.account, status__in=Trade.COUNTED).values_list(*COMPARED))


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_the_net_is_the_cash_flow_in_any_order_and_a_rebuild_changes_nothing(open_desk, seed):
    random = Random(seed)
    fills, payments, cash_flow = history(random)
    orderly, shuffled = open_desk("orderly"), open_desk("shuffled")
    feed = orderly.agent("relay", "feed")
    feed.fills(*fills)
    feed.cash(*payments)

    feed, arriving = shuffled.agent("relay", "feed"), random.sample(fills + payments, len(fills + payments))
    # A wrong fill that is voided on the way must leave no trace.
    feed.fills(perp("wrong", "buy", 0.5, 1, random.randrange(12)))
    while arriving:
        count = random.randrange(1, 4)
        batch, arriving = arriving[:count], arriving[count:]
        for send, key in ((feed.fills, "fill_id"), (feed.cash, "id")):
            if part := [one for one in batch if key in one]:
                send(*part)
    shuffled.void("wrong", "fill")

    trades = Trade.objects.current().filter(account=shuffled.account, status__in=Trade.COUNTED)
    loose = CashMovement.objects.current().filter(account=shuffled.account, trade_id="")
    assert {trade.status for trade in trades} == {"closed"}
    assert total([*(trade.net_pnl for trade in trades), *(payment.amount for payment in loose)]) == cash_flow
    assert trades_of(shuffled) == trades_of(orderly)

    before = every_row()
    rebuild(shuffled.account)
    assert every_row() == before


@pytest.mark.slow
def test_a_request_larger_than_one_flush(feed):
    fills = [
        perp(n, "sell" if n % 2 else "buy", 1, 100 + n % 2, trade_id=f"d{n // 2}" if n < 600 else None)
        for n in range(1200)
    ]
    feed.fills(*Random(1).sample(fills, len(fills)))
    summary = feed.summary(domain="all")
    assert (summary["closed_trades"], summary["realized_net"]) == (600, {"USD": 600})
