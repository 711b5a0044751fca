"""A position can break a rule again after it has been entered."""

from datetime import timedelta

from django.core.management import call_command

from audit import clock
from memory.risk.halts import halt
from memory.risk.sign_offs import open_breaches
from tests.support import fill


def test_adding_during_a_halt_is_a_breach_and_leaving_is_not(noon, desk, bot, feed):
    feed.fills(fill(1, "buy", 10, 50), fill(2, "buy", 10, 50, symbol="BOLT"))
    halt(reason="Enough.", **desk.by_owner)
    with clock.stopped_at(later := noon + timedelta(hours=1)):
        time = (later - timedelta(minutes=1)).isoformat()
        feed.fills(fill(3, "buy", 1, 50, time=time), fill(4, "sell", 1, 50, symbol="BOLT", time=time))
    assert bot.listed(breached=True) == ["fill:1"]


def test_a_sign_off_covers_only_the_size_that_was_seen(desk, feed):
    desk.limit(max_lot_size=5)
    feed.fills(fill(1, "buy", 10, 50))
    call_command("sign_off", "fill:1", "--comment", "Agreed by phone.")
    feed.fills(fill(2, "sell", 2, 50), fill(3, "buy", 1, 50))
    assert not open_breaches([desk.account])
    feed.fills(fill(4, "buy", 91, 50))
    feed.fills(fill(5, "buy", 1, 50))
    assert [one.actual for one in open_breaches([desk.account])] == [100]
