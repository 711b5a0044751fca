"""Whatever changes the figures up to a moment is listed with its amount, and later trading is not."""

from datetime import timedelta
from itertools import count
from random import Random

import pytest

from audit import clock
from tests.support import START, fill, movement

SYMBOLS = ("BTC-PERP", "ETH-PERP")
MOMENT = 44 * 24 * 60 + 120  # the fixture `noon`, in minutes from START


class Books:
    """The plain reference: lists of what stands, added up with average costs."""

    def __init__(self):
        self.fills, self.cash, self.closes, self.multiplier = {}, {}, {}, dict.fromkeys(SYMBOLS, 1)

    def figures(self):
        net = sum(pnl for minute, pnl in self.closes.values() if minute <= MOMENT)
        for symbol in SYMBOLS:
            size = cost = 0
            for minute, of, quantity, price, fee in sorted(self.fills.values()):
                if of == symbol and minute <= MOMENT:
                    closing = 0 if size * quantity >= 0 else max(min(-quantity, max(size, 0)), min(size, 0))
                    average = cost / size if size else 0
                    net += closing * (price - average) * self.multiplier[symbol] - fee
                    size, cost = size + quantity, cost - closing * average + (quantity + closing) * price
        moved = [(kind, amount) for minute, kind, amount in self.cash.values() if minute <= MOMENT]
        funding = sum(amount for kind, amount in moved if kind == "funding")
        return net + funding, sum(amount for _, amount in moved) - funding


class Trader:
    """Does the same to the account and to the books."""

    def __init__(self, seed, desk, feed, bot):
        self.random, self.desk, self.feed, self.bot = Random(seed), desk, feed, bot
        self.books, self.ids = Books(), count(1)
        self.early = iter(self.random.sample(range(1, MOMENT), 200))
        self.later = count(MOMENT + 1)

    def record(self, minutes):
        self.random.choice([self.fill, self.fill, self.fill, self.move, self.move, self.close])(next(minutes))

    def fill(self, minute):
        name, symbol, side = f"f{next(self.ids)}", self.random.choice(SYMBOLS), self.random.choice([1, -1])
        quantity, price, fee = self.random.randint(1, 3), self.random.randint(90, 110), self.random.randint(0, 2)
        told = fill(name, "buy" if side > 0 else "sell", quantity, price, minute, symbol=symbol, market="perp", fee=fee)
        self.feed.fills(told | {"currency": "USD"})
        self.books.fills[name] = (minute, symbol, side * quantity, price, fee)

    def move(self, minute):
        name, kind = f"m{next(self.ids)}", self.random.choice(["funding", "funding", "deposit", "withdrawal"])
        amount = self.random.randint(1, 50) * (1 if kind == "deposit" else -1)
        self.feed.cash(movement(name, amount, minute, kind, symbol=self.random.choice(SYMBOLS)))
        self.books.cash[name] = (minute, kind, amount)

    def close(self, minute):
        name, pnl, at = f"t{next(self.ids)}", self.random.randint(1, 50), START + timedelta(minutes=minute)
        self.bot.trade(pnl, trade_id=name, timestamp=(at - timedelta(seconds=1)).isoformat(), closed=at.isoformat())
        self.books.closes[name] = (minute, pnl)

    def void(self):
        books = self.books
        kinds = {"fill": books.fills, "movement": books.cash, "outcome": books.closes}
        only, name = self.random.choice([(only, name) for only, kept in kinds.items() for name in kept])
        self.desk.void(name, only=only)
        del kinds[only][name]

    def resize(self):
        self.books.multiplier[self.random.choice(SYMBOLS)] += 1
        self.desk.configure(multipliers=self.books.multiplier)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_the_list_explains_the_difference_from_a_past_view(noon, seed, desk, feed, bot):
    trader = Trader(seed, desk, feed, bot)
    late, later = (lambda: trader.record(trader.early)), (lambda: trader.record(trader.later))
    for _ in range(10):
        late()
    net, cash = trader.books.figures()

    def listed():
        return feed.get("/audit/restatements", as_of=noon.isoformat())["restatements"]

    with clock.stopped_at(noon + timedelta(days=1)):
        for _ in range(4):
            later()
        assert listed() == []
        for _ in range(10):
            trader.random.choice([late, late, late, trader.void, trader.void, trader.resize, later, later])()
            restated, now = listed(), trader.books.figures()
            assert sum(sum(one["net"].values()) for one in restated) == pytest.approx(now[0] - net, abs=1e-6)
            assert sum(sum(one["cash"].values()) for one in restated) == now[1] - cash
