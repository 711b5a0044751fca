"""Halting a desk by hand, and by its daily loss limit."""

from datetime import timedelta
from uuid import uuid4

import pytest

from audit import clock
from memory.desks.desk import desk_named
from memory.desks.halting import halt_desk, resume_desk
from memory.desks.setup import remove_desk
from memory.errors import Conflict, Invalid
from memory.jobs.registry import watching_desks
from memory.jobs.scheduler import Scheduler
from memory.models import Account, AccountSettings
from memory.replay.rebuild import rebuild
from memory.risk import halts
from tests.currencies.conftest import round_trip
from tests.desks.conftest import facts, someone, watched
from tests.support import movement


def is_halted():
    assert watched() == []
    return desk_named("macro").is_halted


def test_a_desk_is_halted_and_resumed_in_every_account(floor):
    allowed = someone("risk_manager", allowed=True).actor
    with pytest.raises(Invalid, match="reason"):
        halt_desk(**floor.order | {"reason": " "})
    assert halt_desk(**floor.order | {"actor": allowed}).accounts == ["paris", "york"]
    assert halt_desk(**floor.order).accounts == []
    for bot in (floor.york_bot, floor.paris_bot):
        assert "The data is wrong." in bot.decide(expect=422)["violations"][0]["message"]
    halts.halt(reason="Its own.", **floor.paris.by_owner)
    assert "still in force in paris" in resume_desk(**floor.order | {"actor": allowed}).said
    floor.york_bot.decide()
    assert floor.paris_bot.refused() == ["halted"]
    with pytest.raises(Conflict, match="not halted"):
        resume_desk(**floor.order)


def test_joining_halts_an_account_and_leaving_or_removal_frees_it(floor, open_desk):
    rome = open_desk("rome").agent("scout")
    halt_desk(**floor.order)
    floor.paris.configure(archived=True)
    floor.change(accounts=["york", "rome"])
    floor.paris.configure(archived=False)
    assert is_halted()
    assert rome.refused() == ["halted"]
    floor.paris_bot.decide()
    remove_desk(name="macro", actor=floor.owner)
    rome.decide()
    floor.york_bot.decide()


def test_an_archived_account_holds_up_no_halt_and_is_halted_when_it_returns(floor):
    floor.paris.configure(archived=True)
    outcome = halt_desk(**floor.order)
    assert (outcome.accounts, outcome.failures) == (["york"], [])
    floor.paris.configure(archived=False)
    assert is_halted()
    assert floor.paris_bot.refused() == ["halted"]


def test_a_halt_that_a_resumption_missed_can_still_be_lifted(floor):
    halt_desk(**floor.order)
    floor.paris.configure(archived=True)
    resume_desk(**floor.order)
    floor.paris.configure(archived=False)
    assert not is_halted()
    assert resume_desk(**floor.order).accounts == ["paris"]
    floor.paris_bot.decide()


def test_a_damaged_account_holds_up_no_halt_and_is_tried_again(floor):
    floor.york_bot.trade(-1000)
    AccountSettings.objects.filter(account=floor.paris.account).delete()
    Account.objects.filter(name="paris").update(generation=uuid4())  # or a cache would still hold them
    (error,) = watched()
    assert "paris could not be halted" in error
    assert "not checked in full: paris could not be read" in error
    assert floor.york_bot.refused() == ["halted"]
    rebuild(floor.paris.account)
    assert is_halted()
    assert floor.paris_bot.refused() == ["halted"]


def test_the_limit_counts_two_currencies_and_live_trades_only(floor):
    floor.york_bot.trade(-5000, mode="paper")
    floor.york_bot.trade(-5000, closed="2026-03-17T23:59:00Z")
    floor.york_bot.trade(-499)
    floor.paris_bot.fills(*round_trip(-400, "EUR"))  # 500 dollars
    assert not is_halted()
    floor.york_bot.trade(-1)
    assert is_halted()
    for books in (floor.york, floor.paris):
        (entry,) = facts(books, "trading.halted")
        assert (entry.actor["kind"], entry.body["desk"]) == ("runner", "macro")
        assert entry.body["reason"] == (
            "The desk has lost 1,000.00 USD since 2026-03-18 00:00 UTC, and its daily loss limit is 1,000.00 USD."
        )


def test_the_desk_keeps_its_own_day(floor):
    floor.york_bot.trade(-900, closed="2026-03-17T21:59:00Z")
    floor.york_bot.trade(-700, closed="2026-03-17T22:00:00Z")  # 17:00 in Chicago
    floor.change(day_starts="17:00 America/Chicago")
    assert not is_halted()
    floor.york_bot.trade(-300)
    assert is_halted()


def test_only_a_deeper_loss_halts_a_resumed_desk_that_day(floor, noon):
    floor.york_bot.trade(-1200)
    assert is_halted()
    assert "grows past 1,200.00 USD" in resume_desk(**floor.order).said
    floor.york_bot.trade(100)
    floor.york_bot.trade(-100)
    assert not is_halted()
    floor.york_bot.trade(-0.01)
    assert is_halted()
    with clock.stopped_at(noon + timedelta(days=1)):
        assert is_halted()
        resume_desk(**floor.order)
        floor.york_bot.trade(-1000)
        assert is_halted()


def test_what_was_accepted_yesterday_does_not_count_today(floor, noon):
    floor.york_bot.trade(-3000)
    assert is_halted()
    resume_desk(**floor.order)
    with clock.stopped_at(noon + timedelta(days=1)):
        floor.york_bot.trade(-1000)
        assert is_halted()


def test_a_loss_that_left_with_its_account_is_no_allowance_for_the_others(floor):
    floor.york_bot.trade(-3000)
    assert is_halted()
    resume_desk(**floor.order)
    floor.change(accounts=["paris"])
    floor.paris_bot.fills(*round_trip(-800, "EUR"))
    assert is_halted()


def test_a_bots_word_of_funding_does_not_offset_the_loss(floor, noon):
    floor.york_bot.trade(-1000)
    floor.paris_bot.cash(movement("f", 500, 0, time=noon.isoformat(), currency="EUR"))
    assert is_halted()


def test_money_with_no_rate_is_named_and_the_rest_still_halts(floor):
    floor.york_bot.fills(*round_trip(-9000, "XYZ"))
    assert watched() == [
        "The daily loss limit of the desk macro was not checked in full: "
        "money in XYZ that has no rate into USD is left out."
    ]
    floor.york_bot.trade(-1000)
    watched()
    assert floor.paris_bot.refused() == ["halted"]
    remove_desk(name="macro", actor=floor.owner)
    assert watched() == []


def test_the_job_reads_no_trade_until_a_ledger_grows(floor, django_assert_max_num_queries, django_assert_num_queries):
    floor.york_bot.trade(-10)
    watched()
    with django_assert_max_num_queries(6) as asked:
        Scheduler().run(watching_desks)
    assert not [query for query in asked.captured_queries if "memory_trade" in query["sql"]]
    remove_desk(name="macro", actor=floor.owner)
    with django_assert_num_queries(1):
        Scheduler().run(watching_desks)
