"""Totals by the account's clock, which are topped up as trades close."""

from datetime import date, timedelta

from memory.performance.figures import R
from memory.performance.totals import BY_DAY, BY_ENTRY_TIME, totals
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from memory.words import Status
from tests.support import fill


def test_days_and_hours_follow_each_close_a_void_and_a_change_of_zone(noon, desk, bot):
    def nets():
        closed = Selection.of(desk.account, Filters()).having(status__in=(Status.CLOSED,))
        days, hours = totals(closed, BY_DAY).by("day"), totals(closed, BY_ENTRY_TIME).by("hour")
        by_day = {str(date(1970, 1, 1) + timedelta(day)): part.net["USD"] for day, part in days.items()}
        return by_day, {hour: part.net["USD"] for hour, part in hours.items()}

    desk.configure(timezone="America/New_York")  # five hours behind until 8 March, and then four
    bot.trade(10, trade_id="a", timestamp="2026-03-02T02:10:00Z", closed="2026-03-02T04:30:00Z")
    assert nets() == ({"2026-03-01": 10}, {21: 10})
    bot.trade(-4, trade_id="b", timestamp="2026-03-10T01:10:00Z", closed="2026-03-10T04:30:00Z")
    assert nets() == ({"2026-03-01": 10, "2026-03-10": -4}, {21: 6})
    desk.void("a")
    assert nets() == ({"2026-03-10": -4}, {21: -4})
    desk.configure(timezone="America/Chicago")
    assert nets() == ({"2026-03-09": -4}, {20: -4})


def test_open_trades_and_what_they_realise_follow_changes_between_other_closes(noon, desk, bot):
    def standing():
        figures = totals(Selection.of(desk.account, Filters()))
        return figures.open, figures.closed, figures.open_net.get("USD"), figures.net.get("USD")

    bot.fills(fill("f1", "buy", 4, 100, 0))
    assert standing() == (1, 0, None, 0)
    bot.fills(fill("f2", "sell", 1, 110, 1))
    assert standing() == (1, 0, 10, 10)
    bot.trade(5)
    assert standing() == (1, 1, 10, 15)
    bot.decide(trade_id="held", executed=True)
    assert standing() == (2, 1, 10, 15)
    bot.fills(fill("f3", "sell", 3, 101, 2))
    assert standing() == (1, 2, None, 18)


def test_a_total_in_r_is_the_same_in_any_order(noon, desk, bot):
    for strategy, results in {"rising": (0.1, 0.2, 0.3), "falling": (0.3, 0.2, 0.1)}.items():
        for r in results:
            bot.trade(1, pnl_r=r, strategy=strategy)
    by_strategy = totals(Selection.of(desk.account, Filters()), ("strategy_key",)).by("strategy_key")
    assert {name: part.total(R) for name, part in by_strategy.items()} == {"rising": 0.6, "falling": 0.6}
