"""An invented MetaTrader 5 table of trades placed by hand, with a deposit and a withdrawal."""

from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

from memory.demo.market import EURO, GOLD, STEP, Market

_HEADER = "Time,Position,Symbol,Type,Volume,Price,S / L,T / P,Time,Price,Commission,Swap,Profit,Comment"
_TIME = "%Y.%m.%d %H:%M:%S"


def sample_statement(days: list[datetime], prices: Market, random: Random) -> bytes:
    lines = [_HEADER]
    for number, day in enumerate(days[1:-2:3]):
        instrument, size = random.choice([(GOLD, Decimal("0.05")), (EURO, Decimal("0.4"))])
        opened = day + timedelta(hours=random.randrange(8, 15), seconds=random.randrange(3600))
        steps, side = random.randrange(4, 24), random.choice([1, -1])
        path = prices.path(instrument, opened, steps)
        entry, exit_ = instrument.price(path[0]), instrument.price(path[-1])
        profit = side * (exit_ - entry) * size * instrument.multiplier
        lines.append(
            f"{opened:{_TIME}},{58_200_140 + number * 377},{instrument.symbol},{'buy' if side > 0 else 'sell'},{size},"
            f"{entry},,,{opened + STEP * steps:{_TIME}},{exit_},{-7 * size:.2f},0.00,{profit:.2f},"
        )
    for ticket, day, amount, comment in [
        (58_100_001, days[8], 5000, "Bank transfer"),
        (58_100_002, days[-3], -1500, "Payout"),
    ]:
        lines.append(f"{day + timedelta(hours=7):{_TIME}},{ticket},,balance,,,,,,,0.00,0.00,{amount}.00,{comment}")
    return "\n".join(lines).encode()
