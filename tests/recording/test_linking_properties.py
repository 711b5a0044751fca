"""Seeded days on which an agent and its broker each tell of the same trades, in any order."""

from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest

from memory.recording import linking
from tests.support import START, fill
from tests.support.agreement import assert_all_agree

HEADINGS = "OpenTime,Position,Symbol,Type,Volume,OpenPrice,S / L,T / P,CloseTime,ClosePrice,Commission,Swap,Profit\n"
SPELLINGS = ("XAUUSD", "XAU/USD", "XAUUSD.m")


def tellings(random, desk, bot, feed, number):
    """Return what each side sends of one trade, with the P&L by the broker and by the agent."""
    start, sign, move = number * 120, random.choice([1, -1]), random.randrange(-20, 20)
    entered, left = START + timedelta(minutes=start), START + timedelta(minutes=start + 45)
    true, claimed = Decimal(sign * move * 10 - 1), Decimal(sign * move * 10)
    direction, sides = ("long", ("buy", "sell")) if sign > 0 else ("short", ("sell", "buy"))
    said = {"trade_id": f"d{number}", "symbol": random.choice(SPELLINGS), "direction": direction, "lot_size": 0.1}
    agents = [
        lambda: bot.decide(**said, timestamp=(entered - timedelta(seconds=20)).isoformat()),
        lambda: bot.close(f"d{number}", str(claimed), exit_price=2000 + move, exit_timestamp=left.isoformat()),
    ]
    way = random.choice(["statement", "netted", "by position"])
    if way == "statement":
        times = [f"{one:%Y.%m.%d %H:%M:%S}" for one in (entered, left)]
        row = f"{times[0]},{number + 1},XAUUSD.m,{sides[0]},0.1,2000,,,{times[1]},{2000 + move},-1,0,{claimed}\n"
        return agents, [lambda: desk.load(HEADINGS + row)], true, claimed
    terms = {"market": "cfd"} | ({"position_id": f"p{number}"} if way == "by position" else {})
    terms["symbol"] = random.choice(SPELLINGS)
    fills = [
        fill(f"in{number}", sides[0], 0.1, 2000, start, **terms),
        fill(f"out{number}", sides[1], 0.1, 2000 + move, start + 45, fee=1, **terms),
    ]
    return agents, [lambda: feed.fills(*fills)], true, claimed


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_each_trade_counts_once_whatever_comes_first(desk, bot, feed, seed):
    random = Random(seed)
    desk.configure(multipliers={"XAUUSD": 100})
    trades = [tellings(random, desk, bot, feed, number) for number in range(4)]
    queues = [list(queue) for agents, brokers, *_ in trades for queue in (agents, brokers)]
    while queues := [queue for queue in queues if queue]:
        random.choice(queues).pop(0)()
    assert bot.shown("trade_id", "net_pnl") == [(f"d{number}", true) for number, (*_, true, _) in enumerate(trades)]

    number = random.randrange(4)
    _, broker = linking.unlink(trade_id=f"d{number}", **desk.by_owner)
    assert sum(bot.shown("net_pnl")) == sum(true for *_, true, _ in trades) + trades[number][3]
    assert_all_agree(desk, bot)
    linking.link(trade_id=broker.key, other_id=f"d{number}", **desk.by_owner)
    assert sum(bot.shown("net_pnl")) == sum(true for *_, true, _ in trades)
