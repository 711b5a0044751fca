"""What open positions have realised is kept, and advances by the fills and payments that have changed."""

import random

import pytest
from pandas.testing import assert_frame_equal

from memory.performance import position_steps
from memory.performance.realisations import realisations
from memory.replay.rebuild import rebuild
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from tests.learning.adjustments.steps import most
from tests.support import fill, movement, perp


def realised(desk, index=None):
    return realisations(Selection.of(desk.account, Filters(domain=ALL), index))


def test_steps_follow_late_fills_voids_and_funding(noon, desk, feed):
    def nets():
        return realised(desk)["net_pnl"].tolist()

    feed.fills(perp(1, "buy", 10, 100, fee=1), perp(3, "sell", 1, 110), perp(5, "sell", 1, 130))
    assert nets() == [-1, 10, 30]
    then = desk.size - 1
    feed.fills(perp(7, "sell", 1, 90, fee=2))
    assert nets() == [-1, 10, 30, -12]
    feed.fills(perp(4, "sell", 1, 105))
    assert nets() == [-1, 10, 5, 30, -12]
    feed.cash(movement("b", -3, 6))
    feed.cash(movement("a", -4, 2))
    assert nets() == [-1, -4, 10, 5, 30, -3, -12]
    desk.void("3")
    assert nets() == [-1, -4, 5, 30, -3, -12]
    desk.void("7")
    assert nets() == [-1, -4, 5, 30, -3]
    assert realised(desk, then)["net_pnl"].tolist() == [-1, 10, 30]


@pytest.mark.parametrize("seed", range(3))
def test_an_advanced_answer_is_the_one_worked_out_afresh(noon, desk, feed, seed):
    dice, standing, advanced = random.Random(seed), [], {}
    for number in range(25):
        minute, symbol, chance = dice.randrange(12), dice.choice(["BTC-PERP", "ETH-PERP"]), dice.random()
        if chance < 0.2 and standing:
            desk.void(str(standing.pop(dice.randrange(len(standing)))))
        elif chance < 0.35:
            feed.cash(movement(f"p{number}", dice.choice([-2, 1]), minute, symbol=symbol))
        else:
            side, size, price = dice.choice(["buy", "buy", "sell"]), dice.randint(1, 3), dice.randint(90, 110)
            feed.fills(perp(number, side, size, price, minute, symbol=symbol, fee=dice.choice([0, 0.1])))
            standing.append(number)
        if dice.random() < 0.7:
            advanced[desk.size - 1] = realised(desk)
    assert max(map(len, advanced.values())) > 3
    rebuild(desk.account)  # which empties every cache
    for index in sorted(advanced, reverse=True):  # an answer never advances backwards
        assert_frame_equal(advanced[index], realised(desk, index))


def test_another_trades_close_leaves_the_steps_as_they_are_and_a_loose_payment_joins_them(noon, desk, bot, feed):
    feed.fills(perp(1, "buy", 10, 100, fee=1))
    bot.trade(20)
    before = realised(desk)
    bot.trade(50)
    assert realised(desk) is before
    feed.cash(movement("loose", -3, 6, symbol="DOGE-PERP"))
    assert realised(desk)["net_pnl"].tolist() == [-1, -3]


def test_a_new_fill_leaves_the_earlier_ones_unread(noon, desk, feed, monkeypatch):
    feed.fills(*(fill(number, "buy", 1, 100, fee=1) for number in range(30)))
    realised(desk)
    read, of_fills = [], position_steps._of_fills

    def noting(fills, *rest):
        read.extend(one.key for one in fills)
        return of_fills(fills, *rest)

    monkeypatch.setattr(position_steps, "_of_fills", noting)
    feed.fills(fill(30, "sell", 1, 105))
    assert (realised(desk)["net_pnl"].tolist(), read) == ([-1] * 30 + [5], ["30"])


@pytest.mark.parametrize(
    "last", [fill(3, "sell", 1, 98), fill(3, "buy", 1, 100, fee=2)], ids=["a partial close", "a fee"]
)
def test_a_cut_applies_as_soon_as_an_open_position_takes_the_drawdown_over(noon, desk, bot, feed, last):
    desk.configure(starting_balance=1000)
    desk.limit(max_lot_size=100)
    feed.fills(fill(1, "buy", 10, 100))
    feed.fills(fill(2, "sell", 1, 1))
    assert most(bot) == 100  # 9.9% is lost
    feed.fills(last)
    assert most(bot) == 50
