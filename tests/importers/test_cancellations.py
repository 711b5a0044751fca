"""Trades that Interactive Brokers cancels or corrects, in one statement or across two."""

from itertools import permutations

import pytest

from memory.importers.report import in_words
from memory.models import Trade
from memory.replay import row_check
from tests.importers.test_contracts import CASES, nets, warned
from tests.importers.test_interactive_brokers import order, statement

DAY_1, DAY_2 = CASES / "ibkr-day-1.xml", CASES / "ibkr-day-2-cancels.xml"
HEADER = "CurrencyPrimary,AssetClass,Symbol,TradeID,OrigTradeID,TransactionType,DateTime,Buy/Sell,Quantity,TradePrice,"
HEADER += "IBCommission"
BOUGHT = "USD,STK,ACME,71,,ExchTrade,20260302;100000,BUY,400,5,-4"
CANCELLED = "USD,STK,ACME,,71,TradeCancel,20260302;100000,BUY (Ca.),-400,5,0"
REBOOKED = "USD,STK,ACME,71,,ExchTrade,20260302;100000,BUY,400,{},0"
SOLD = "USD,STK,ACME,72,,ExchTrade,20260309;100000,SELL,-400,6,-4"


def flex(*rows):
    return "\n".join([HEADER, *rows]) + "\n"


def shown(bot):
    return bot.shown("status", "quantity", "entry_price", "net_pnl")


def test_a_trade_that_is_booked_again_keeps_its_commission(desk, bot):
    report = desk.load(CASES / "ibkr-cancel-rebook-origtradeid.xml")
    assert (report["fills"], report["rows_read"], report["warnings"]) == (2, 4, [])
    assert shown(bot) == [("closed", 400, 5, 392)]


def test_a_later_cancellation_voids_the_fill_and_says_so(desk, bot):
    desk.load(DAY_1)
    report = desk.load(DAY_2)
    assert (shown(bot), nets(report), report["cancelled"]) == ([("closed", 100, 199, 1098)], {"USD": 1098}, 1)
    assert warned(report, "cancels fill 1 of I-0001 (buy 100 AAPL at 200), so that fill is voided")
    assert "the broker cancelled them: 1" in "\n".join(in_words(report, "main"))


def test_an_earlier_cancellation_keeps_the_fill_out(desk, bot):
    assert warned(desk.load(DAY_2), "neither before it in the file nor recorded")
    report = desk.load(DAY_1)
    assert [row["reason"] for row in report["skipped"]] == ["a trade that the broker cancelled, as I-0001 shows"]
    assert shown(bot) == [("closed", 100, 199, 1098)]


def activity(price):
    rows = [order("ACME", 2, 400, 5, "O", fee=4), order("ACME", 2, -400, 5, "Ca"), order("ACME", 2, 400, price, "Co;O")]
    return [*rows, order("ACME", 9, -400, 6, "C", fee=4)]


@pytest.mark.parametrize(("price", "net"), [(5, 392), (4, 792)])
@pytest.mark.parametrize("is_flex", [True, False])
@pytest.mark.parametrize("sequence", [*permutations(range(3)), "together"])
def test_any_order_of_import_gives_one_answer(desk, bot, sequence, is_flex, price, net):
    rows = [BOUGHT, CANCELLED, REBOOKED.format(price), SOLD] if is_flex else activity(price)
    files = [flex(*part) if is_flex else statement("", *part) for part in (rows[:1], rows[1:], rows)]
    if sequence == "together":
        assert desk.load(*files)["conflicts"] == 0
    for done, at in enumerate(() if sequence == "together" else sequence, 1):
        assert desk.load(files[at])["conflicts"] == 0
        if done > 1:
            assert shown(bot) == [("closed", 400, price, net)]
    size = desk.size
    assert [desk.load(file)["conflicts"] for file in files] == [0, 0, 0]
    assert (shown(bot), desk.size) == ([("closed", 400, price, net)], size)


def test_a_trade_that_one_import_opens_and_cancels_fails_no_account(desk, monkeypatch):
    monkeypatch.setattr(row_check, "_MOST_REPLAYED", 0)  # as for an import that is too long to replay for a page
    rows = [BOUGHT, CANCELLED, REBOOKED.format(5), SOLD]
    for part in (rows[1:], rows[:1], rows):
        desk.load(flex(*part))
    for key in Trade.objects.current().values_list("key", flat=True):
        assert row_check.check_row(desk.account, key, "a trade's page").faults == []


def test_a_statement_with_nothing_but_a_cancellation(desk, bot):
    desk.load(flex(BOUGHT))
    report = desk.load(flex(CANCELLED))
    assert (report["import_id"], shown(bot)) == ("I-0002", [])
    assert warned(report, "kept 4.00 of commission")


def test_voiding_the_cancellation_lets_the_trade_come_again(desk, bot):
    desk.load(DAY_1)
    desk.void(desk.load(DAY_2)["import_id"])
    desk.load(DAY_1)
    assert shown(bot) == [("open", 100, 200, -1)]


def test_one_of_two_like_trades_is_cancelled(desk, bot):
    bought = order("ACME", 2, 10, 5, "O")
    files = [statement("", bought, bought), statement("", order("ACME", 2, -10, 5, "Ca"))]
    for file in files * 2:
        desk.load(file)
    assert shown(bot) == [("open", 10, 5, 0)]


def test_an_activity_statement_may_mark_both_rows(desk, bot):
    rows = order("ACME", 2, 10, 5, "Ca;O", fee=1), order("ACME", 2, -10, 5, "Ca", fee=-1), order("ACME", 2, 10, 4, "O")
    assert desk.load(statement("", *rows))["warnings"] == []
    assert shown(bot) == [("open", 10, 4, 0)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_correction_replaces_the_trade_that_it_names(desk, bot, step):
    corrected = "USD,STK,ACME,75,71,TradeCorrect,20260302;100000,BUY,400,4,-3"
    for file in [flex(BOUGHT), flex(corrected, SOLD)][::step]:
        desk.load(file)
    assert shown(bot) == [("closed", 400, 4, 793)]


def test_a_cancellation_that_was_recorded_as_a_sale_is_left_as_it_is(desk, bot):
    text = statement("", *activity(4))
    desk.load(text.replace(",Ca", ","))
    size, report = desk.size, desk.load(text)
    assert (desk.size, report["conflicts"], len(warned(report, "tradememory void I-0001"))) == (size, 0, 1)
