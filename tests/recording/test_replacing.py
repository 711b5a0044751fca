"""Voiding an import and importing again."""

import pytest

from memory.recording.linking import keep_apart, link
from memory.replay.one_trade import TradeCheck
from tests.importers.tables import csv_of, deposit, position
from tests.support import text_of
from tests.support.witnesses import agents_trade

SAID = {"strategy": "Fade", "stop": 1999, "tags": ["late", "news"], "reasoning": "It had run too far."}
TICKETS = csv_of(position(1, 10), deposit(9, 500))
ROWS = "symbol,side,quantity,open time,open price,close time,close price,net pnl\n"
ROW = "XAUUSD,buy,0.1,2026-02-02 10:00:00,2000,2026-02-02 11:00:00,2001,10\n"
FILLS = """symbol,side,quantity,time,price,fee
XAUUSD,buy,0.1,2026-02-02 10:00:00,2000,0
XAUUSD,sell,0.1,2026-02-02 11:00:00,2001,0
"""


def moved(table):
    """The same trades as a platform on another clock writes them, so that rows with no id get other ids."""
    return table.replace(" 11:00", " 13:00").replace(" 10:00", " 12:00")


each_way = pytest.mark.parametrize(
    ("first", "second"),
    [(TICKETS, TICKETS), (FILLS, FILLS), (ROWS + ROW, moved(ROWS + ROW)), (FILLS, moved(FILLS))],
    ids=["ticket", "fills", "row with a new id", "fills with new ids"],
)


@pytest.fixture(autouse=True)
def _lots_of_gold(desk):
    desk.configure(multipliers={"XAUUSD": 100})


def said(desk, trade_id):
    trade = desk.trade(trade_id)
    return {name: getattr(trade, name) for name in SAID}


@each_way
def test_annotations_outlast_a_void_and_the_old_trade_is_not_announced(desk, bot, browse, first, second):
    wrong = desk.load(first)
    (old,) = bot.listed()
    bot.annotate(old, **SAID)
    desk.void(wrong["import_id"])
    assert bot.summary()["voided"]["trades"] == 1

    report = desk.load(second, timezone="+05:00")
    (new,) = bot.listed()
    assert (new == old) == (first == second)
    assert (report["replaced"], report["annotations_kept"], said(desk, new)) == (1, 1, SAID)
    assert bot.shown("r") == [1]  # it made 1 point on a stop of 1
    assert (bot.summary()["voided"]["trades"], bot.listed(voided=True)) == (0, [])
    assert "1 voided" not in text_of(browse.get("/", follow=True)) + text_of(browse.get("/performance/"))
    reconciliation = browse.get("/audit/reconciliation/")
    audit = text_of(browse.get("/audit/")) + text_of(reconciliation)
    assert ("Voids 1" in audit, audit.count("Adds up"), "Voided1" in audit) == (True, 4, False)
    assert b"status=void" not in reconciliation.content
    assert new == old or f"imported again, as {new}" in text_of(browse.get(desk.trade(old).get_absolute_url()))
    assert [TradeCheck(desk.account, key).run().faults for key in (old, new)] == [[], []]


@each_way
def test_a_persons_link_outlasts_a_void(desk, bot, first, second):
    agents_trade(bot, "mine", pnl=10)
    wrong = desk.load(first, timezone="+01:00")
    (old,) = set(bot.listed()) - {"mine"}
    link(trade_id="mine", other_id=old, **desk.by_owner)
    desk.void(wrong["import_id"])
    report = desk.load(second, timezone="+05:00")
    assert (bot.listed(), desk.trade("mine").link["basis"]) == (["mine"], "person")
    assert (report["linked"], report["annotations_kept"], bot.summary()["voided"]["trades"]) == (1, 1, 0)
    assert not [warning for warning in report["warnings"] if "counts twice" in warning]


def test_linked_fills_are_announced_until_they_are_replaced(desk, bot):
    agents_trade(bot, "mine", pnl=10)
    report = desk.load(FILLS)
    assert (report["linked"], desk.void(report["import_id"]).trades, bot.summary()["voided"]["trades"]) == (1, 1, 1)
    assert (desk.load(FILLS)["replaced"], bot.listed(), bot.summary()["voided"]["trades"]) == (1, ["mine"], 0)


def test_a_persons_link_outranks_one_that_the_right_zone_suggests(desk, bot):
    agents_trade(bot, "mine", day=-1)
    agents_trade(bot, "alike")
    wrong = desk.load(TICKETS, timezone="+05:00")
    link(trade_id="mine", other_id="MT5-1", **desk.by_owner)
    desk.void(wrong["import_id"])
    assert desk.load(TICKETS)["linked"] == 1
    assert (desk.trade("MT5-1").merged_into, desk.trade("alike").link) == ("mine", None)


def test_two_that_a_person_kept_apart_stay_apart_under_a_new_id(desk, bot):
    agents_trade(bot, "mine")
    wrong = desk.load(moved(ROWS + ROW))
    (old,) = set(bot.listed()) - {"mine"}
    keep_apart(trade_id="mine", other_id=old, **desk.by_owner)
    desk.void(wrong["import_id"])
    assert (desk.load(ROWS + ROW)["linked"], len(bot.listed())) == (0, 2)


def test_like_trades_in_another_file_are_not_guessed_at(desk, bot):
    other = "EURUSD,buy,1,2026-02-02 10:00:00,1.1,2026-02-02 11:00:00,1.2,5\n"
    table = ROWS + ROW + ROW.replace("02-02", "02-03") + other
    wrong = desk.load(table)
    old = bot.listed(symbol="XAUUSD")[0]
    bot.annotate(old, tags=["late"])
    desk.void(wrong["import_id"])
    report = desk.load(moved(table))
    assert (report["replaced"], bot.listed(tag="late"), bot.summary()["voided"]["trades"]) == (1, [], 2)
    assert f"1 voided trade that had annotations or a link: {old}" in report["warnings"][-1]


def test_a_loss_that_the_second_file_lacks_is_still_announced(desk, bot):
    desk.void(desk.load(csv_of(position(1, 10), position(2, -40, day=3)))["import_id"])
    desk.load(csv_of(position(1, 10)))
    assert bot.summary()["voided"] == {"trades": 1, "net": {"USD": -40}}


def test_a_trade_that_was_voided_by_itself_is_still_announced(desk, bot):
    desk.load(TICKETS)
    desk.void("MT5-1")
    desk.load(csv_of(position(1, 99)))
    assert bot.summary()["voided"]["trades"] == 1


def test_going_back_to_the_first_id_keeps_the_latest_annotations(desk, bot):
    first = desk.load(ROWS + ROW)
    bot.annotate(bot.listed()[0], **SAID)
    desk.void(first["import_id"])
    second = desk.load(moved(ROWS + ROW))
    bot.annotate(bot.listed()[0], strategy="Trend", remove_tags=["news"])
    desk.void(second["import_id"])
    desk.load(ROWS + ROW)
    assert said(desk, bot.listed()[0]) == SAID | {"strategy": "Trend", "tags": ["late"]}
    assert bot.summary()["voided"]["trades"] == 0


def test_a_dry_run_replaces_nothing(desk, bot):
    desk.void(desk.load(TICKETS)["import_id"])
    assert (desk.load(TICKETS, dry_run=True)["replaced"], bot.summary()["voided"]["trades"]) == (1, 1)
