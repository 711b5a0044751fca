"""Equity and drawdown that go on from the old part of the curve must equal those of the whole curve."""

import random
from datetime import timedelta
from fractions import Fraction

import pytest

from memory.jobs.rates import record_rates
from memory.performance import equity_now
from memory.performance.equity_now import standing
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection
from tests.currencies.conftest import post_closes, round_trip
from tests.support import START, fill


@pytest.fixture(autouse=True)
def _short_end(monkeypatch):
    monkeypatch.setattr(equity_now, "UNSETTLED", 2)


@pytest.fixture
def whole_curves(monkeypatch):
    """It grows by one each time that the curve is worked out from its start."""
    calls, real = [], equity_now.watched_curves
    monkeypatch.setattr(equity_now, "watched_curves", lambda *given: calls.append(given) or real(*given))
    return calls


def at(minute):
    return (START + timedelta(minutes=minute)).isoformat()


def everything(desk, **filters):
    return Selection.pinned_now(desk.account, Filters(domain=ALL, **filters))


def close(bot, *results, first=10, **changes):
    """Close trades ten minutes apart, and return their ids."""
    return [bot.trade(pnl, closed=at(first + 10 * number), **changes) for number, pnl in enumerate(results)]


def close_in_pesos(feed, result, minute):
    """No rate for these comes with the program."""
    feed.fills(*round_trip(result, "ARS", START + timedelta(minutes=minute)))


def deposit(feed, amount, minute):
    feed.cash({"id": f"d{minute}", "kind": "deposit", "amount": amount, "currency": "USD", "time": at(minute)})


def reckoned(balance, moves):
    """Return equity and drawdown, exactly. A move is a minute, an amount and whether it is a result."""
    equity, under_peak = Fraction(balance), Fraction(1)
    for _, amount, is_result in sorted(moves):
        if is_result:
            under_peak = min(under_peak * (equity + amount) / equity, 1)
        equity += amount
    return float(equity), float(1 - under_peak)


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_a_plain_reckoning_after_each_change(noon, desk, bot, feed, whole_curves, seed):
    desk.configure(starting_balance=10_000)
    dice, moves, held, went_on = random.Random(seed), {}, [], 0
    for number in range(1, 51):
        # Most things come in order. The fraction keeps any two moments apart.
        minute = dice.choice([number] * 6 + [max(number - 2, 1), dice.randint(1, number)]) + number / 60
        kind = dice.choice(["trade"] * 6 + ["open", "open", "sell", "sell", "cash", "void"])
        amount = dice.randint(-400, 400) or 1
        if kind == "open":
            feed.fills(fill(f"b{number}", "buy", 1, 500, number + number / 60, symbol=f"S{number}", fee=3))
            moves[number] = (number + number / 60, -3, True)
            held.append(number)
        elif kind == "sell" and held:
            bought = held.pop(dice.randrange(len(held)))
            feed.fills(fill(f"s{number}", "sell", 1, 500 + amount, number + number / 60, symbol=f"S{bought}"))
            moves[bought] = (number + number / 60, amount - 3, True)
        elif kind == "cash":
            deposit(feed, abs(amount), minute)
            moves[number] = (minute, abs(amount), False)
        elif kind == "void" and (trades := [key for key in moves if isinstance(key, str)]):
            desk.void(voided := dice.choice(trades))
            del moves[voided]
        else:
            moves[bot.trade(amount, closed=at(minute))] = (minute, amount, True)
        before = len(whole_curves)
        found = standing(everything(desk), None)
        went_on += len(whole_curves) == before
        assert (found.equity, found.drawdown.value) == pytest.approx(reckoned(10_000, moves.values()), abs=1e-9)
        assert found == standing.__wrapped__(everything(desk), None)  # to the last bit
    assert went_on > 15


CHANGES = {
    "a close": (lambda desk, bot, feed: close(bot, -110, first=90), 990, 0.34, 0),
    "a new peak": (lambda desk, bot, feed: close(bot, 900, -200, first=90), 1800, 0.1, 0),
    "a close at the first moment that is worked out again": (
        lambda desk, bot, feed: close(bot, -50, first=50), 1050, 0.3, 0,
    ),
    "a close long ago": (lambda desk, bot, feed: close(bot, 500, first=5), 1600, 0.2, 1),
    "a void long ago": (lambda desk, bot, feed: desk.void("peak"), 600, 0.4, 1),
    "a deposit long ago": (lambda desk, bot, feed: deposit(feed, 500, 5), 1600, 0.2, 1),
    "an open position's fee long ago": (
        lambda desk, bot, feed: feed.fills(fill(15, "buy", 1, 100, fee=200)), 900, 0.4, 1,
    ),
    "ruin": (lambda desk, bot, feed: close(bot, -1100, first=90), 0, 1, 0),
    "another mode's close long ago": (lambda desk, bot, feed: close(bot, 500, first=5, mode="paper"), 1100, 4 / 15, 0),
}  # fmt: skip


@pytest.mark.parametrize(("change", "equity", "drawdown", "from_start"), CHANGES.values(), ids=CHANGES)
def test_only_a_change_to_the_old_part_takes_the_whole_curve(
    noon, desk, bot, feed, whole_curves, change, equity, drawdown, from_start
):
    desk.configure(starting_balance=1000)
    close(bot, 500, trade_id="peak")
    close(bot, -100, -100, -100, -50, -50, first=20)
    assert standing(everything(desk), None).drawdown.value == pytest.approx(4 / 15)
    change(desk, bot, feed)
    whole_curves.clear()
    found = standing(everything(desk), None)
    assert (found.equity, found.drawdown.value) == pytest.approx((equity, drawdown))
    assert len(whole_curves) == from_start


@pytest.mark.parametrize("before", [6, 10], ids=["ruin in the new part", "ruin in the old part"])
def test_after_ruin_the_old_peak_is_forgotten(noon, desk, bot, feed, whole_curves, before):
    desk.configure(starting_balance=1000)
    deposit(feed, 240, 75)
    results = [100, 100, 300, -100, -100, -100, -1200, 10, -10, -20, -20, -50]
    close(bot, *results[:before])
    standing(everything(desk), None)
    whole_curves.clear()
    close(bot, *results[before:], first=10 * (before + 1))
    assert standing(everything(desk), None).drawdown.value == pytest.approx(0.4)
    assert not whole_curves


def test_a_large_balance_has_the_same_last_digits_either_way(noon, desk, bot):
    desk.configure(starting_balance=25_000_000_000)
    dice = random.Random(7)
    for minute in range(30):
        close(bot, dice.randint(-(10**10), 10**10) / 100, first=minute)
        assert standing(everything(desk), None) == standing.__wrapped__(everything(desk), None)


def test_closes_at_one_moment_are_counted_once(noon, desk, bot):
    desk.configure(starting_balance=1000)
    for minute in (10, 20, 30, 30, 30, 30):
        close(bot, 10, first=minute)
    standing(everything(desk), None)
    close(bot, 10, first=30)
    assert standing(everything(desk), None).equity == 1070


def test_another_currency_counts_only_until_the_converted_curve_has_a_close(noon, desk, bot, feed):
    def judged():
        found = standing(everything(desk), 1000)
        return found.currency, found.equity

    feed.fills(*(fill(minute, "buy", 1, 100, symbol="HELD", fee=1) for minute in range(1, 6)))
    assert judged() == ("USD", 995)
    for minute in range(10, 60, 10):
        close_in_pesos(feed, -100, minute)
    assert judged() == ("ARS", 500)
    close(bot, 15, first=90)
    assert judged() == ("USD", 1010)


def test_an_assumed_balance_stays_assumed_after_a_later_deposit(noon, desk, bot, feed, whole_curves):
    deposit(feed, 100, 25)
    close(bot, 10, 10, 10, 10, 10, 50)
    standing(everything(desk), 1000)
    close(bot, -120, first=90)
    whole_curves.clear()
    found = standing(everything(desk), 1000)
    assert (found.is_assumed, found.equity, found.drawdown.value) == (True, 1080, pytest.approx(0.1))
    assert not whole_curves


def test_an_old_result_with_no_rate_is_still_named(noon, desk, bot, feed):
    desk.configure(starting_balance=1000)
    close_in_pesos(feed, 200, 5)
    close(bot, 10, 10, 10, 10, 10, 10)
    standing(everything(desk), None)
    close(bot, -10, first=90)
    assert "ARS" in standing(everything(desk), None).drawdown.reason


def test_a_new_close_in_another_currency_is_converted(noon, desk, bot, feed):
    desk.configure(starting_balance=1000)
    post_closes(feed, "USDARS", {START - timedelta(hours=1): 4})
    close_in_pesos(feed, 200, 5)
    close(bot, 10, 10, 10, 10, 10)
    assert standing(everything(desk), None).equity == 1100
    close_in_pesos(feed, -440, 90)
    found = standing(everything(desk), None)
    assert (found.equity, found.drawdown.value) == pytest.approx((990, 0.1))


def test_a_late_rate_changes_the_old_part(noon, desk, bot, feed):
    desk.configure(starting_balance=1000)
    post_closes(feed, "USDARS", {START - timedelta(hours=2): 4})
    close_in_pesos(feed, 200, 5)
    close(bot, 10, 10, 10, 10, 10)
    assert standing(everything(desk), None).equity == 1100
    post_closes(feed, "USDARS", {START - timedelta(hours=1): 2})
    record_rates(desk.account, "test")
    assert standing(everything(desk), None).equity == 1150


def test_a_part_of_the_domain_counts_only_its_own_results(noon, desk, bot):
    desk.configure(starting_balance=1000)
    close(bot, 1000, first=5, strategy="Fade")
    close(bot, -100, -100, -100, -100, -100, strategy="Trend")
    standing(everything(desk, strategy="Trend"), None)
    close(bot, -100, first=90, strategy="Trend")
    found = standing(everything(desk, strategy="Trend"), None)
    assert (found.equity, found.drawdown.value) == pytest.approx((1400, 0.3))
