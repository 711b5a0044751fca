"""Making and changing a desk, and what that leaves in its accounts' ledgers."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from memory.desks.desk import all_desks, desk_named
from memory.desks.halting import halt_desk, resume_desk
from memory.desks.setup import add_desk, change_desk, remove_desk
from memory.errors import Conflict, Forbidden, Problem
from memory.replay.rebuild import rebuild
from tests.desks.conftest import facts, someone


def loosened(books):
    return facts(books, "desk.saved")[-1].body["loosened"]


def test_each_loosening_is_on_record_in_every_account(floor):
    for changes, expected in [
        ({"max_daily_loss": 800}, []),
        ({"max_daily_loss": 900}, ["The desk's daily loss limit: 800.00 USD → 900.00 USD"]),
        ({"currency": "EUR", "max_daily_loss": 850}, ["The desk's daily loss limit: 900.00 USD → 850.00 EUR"]),
        ({"day_starts": "17:00"}, ["The desk's day starts: 00:00 UTC → 17:00 UTC"]),
        ({"max_daily_loss": None}, ["The desk's daily loss limit: removed (was 850.00 EUR)"]),
        ({"day_starts": "18:00"}, []),
    ]:
        floor.change(**changes)
        assert loosened(floor.york) == loosened(floor.paris) == expected


def test_a_ledger_records_that_another_account_left_and_never_names_it(floor):
    floor.paris_bot.trade(-123)
    halt_desk(**floor.order)
    floor.change(accounts=["york"])
    assert loosened(floor.york) == ["Another account left the desk, so its losses no longer count"]
    assert loosened(floor.paris) == [
        "This account left the desk, so its daily loss limit of 1,000.00 USD no longer binds",
        "This account left the desk, so its halt was lifted",
    ]
    assert "paris" not in json.dumps([entry.body for entry in floor.york.entries()])


def test_bad_terms_name_their_cause_and_write_nothing(floor, open_desk):
    open_desk("old", archived=True)
    size = floor.york.size
    for changes, cause in [
        ({"accounts": []}, "at least one account"),
        ({"accounts": ["york", "rome"]}, "no account named 'rome'"),
        ({"accounts": ["york", "old"]}, "old is archived"),
        ({"max_daily_loss": 0}, "greater than 0"),
        ({"day_starts": "5pm"}, "a time and a zone"),
        ({"currency": "JPY"}, "limit again, in JPY"),
    ]:
        with pytest.raises(Problem, match=cause):
            floor.change(**changes)
    with pytest.raises(Conflict, match="already exists"):
        add_desk(actor=floor.owner, given={"name": "MACRO", "accounts": ["york"]})
    with pytest.raises(Conflict, match="changed while you were editing"):
        change_desk(name="macro", actor=floor.owner, changes={"max_daily_loss": 5}, revision=0)
    floor.change(max_daily_loss="1000.0")
    assert floor.york.size == size


def test_an_allowed_risk_manager_may_only_tighten(floor):
    allowed = someone("risk_manager", allowed=True).actor
    floor.york.configure(archived=True)
    floor.change(allowed, max_daily_loss=600)
    assert desk_named("macro").max_daily_loss == 600
    for changes in [{"max_daily_loss": 601}, {"max_daily_loss": None}, {"accounts": ["paris"]}, {"day_starts": "1:00"}]:
        with pytest.raises(Forbidden):
            floor.change(allowed, **changes)
    with pytest.raises(Forbidden):
        remove_desk(name="macro", actor=allowed)
    with pytest.raises(Forbidden):
        add_desk(actor=allowed, given={"name": "other", "accounts": ["paris"]})


def test_nobody_else_acts_on_a_desk(floor):
    halt_desk(**floor.order)
    for actor in (someone("risk_manager").actor, someone("trader", floor.york, floor.paris).actor):
        for service in (halt_desk, resume_desk):
            with pytest.raises(Forbidden):
                service(**floor.order | {"actor": actor})
        with pytest.raises(Forbidden):
            floor.change(actor, max_daily_loss=1)


def test_a_halted_desk_survives_a_rebuild(floor):
    halt_desk(**floor.order)
    rebuild(floor.york.account)
    rebuild(floor.paris.account)
    (desk,) = all_desks()
    assert (desk.account_names, desk.max_daily_loss, desk.is_halted) == (["paris", "york"], 1000, True)
    assert floor.york_bot.refused() == ["halted"]


def test_the_command_changes_halts_shows_and_removes_a_desk(floor):
    def run(*words):
        call_command("desk", *words, stdout=(printed := io.StringIO()))
        return " ".join(printed.getvalue().split())

    floor.york_bot.trade(-40)
    run("set", "Macro", "--max-daily-loss", "none", "--day-starts", "17:00 America/Chicago")
    assert run("halt", "macro", "--reason", "News.") == "The desk macro is halted."
    assert "macro paris, york none 17:00 America/Chicago halted" in run("list")
    assert "york -40.00 -40.00 - All -40.00 -40.00 -" in run("show", "macro")
    run("remove", "macro")
    with pytest.raises(CommandError, match="no desk named 'macro'"):
        run("show", "macro")
