"""Audit and Your notes lead with one sentence, and no warning is lost to a sub-page."""

from decimal import Decimal

import pytest

from memory.currencies.wording import money_in
from memory.performance.reconciliation import Books, Reconciliation
from memory.risk.halts import halt
from tests.pages.test_receipts import behind
from tests.support import document, fill, text_of

PAGES = [
    *(f"/audit/{name}" for name in ("", "integrity/", "exposure/", "scorecard/", "reconciliation/", "lists/")),
    *("/audit/exports/", "/audit/period/", "/audit/overview/"),
    *(f"/notes/{name}" for name in ("", "limits/", "breaches/", "facts/", "plans/")),
]


def answers(response):
    return [" ".join(one.text_content().split()) for one in document(response).xpath("//main//h2")]


def test_an_empty_account_has_no_empty_section_and_names_no_command(noon, desk, browse):
    assert answers(browse.get("/audit/")) == ["Nothing needs your attention", "Integrity"]
    assert answers(browse.get("/notes/")) == ["No limits, so nothing is refused"]
    for path in PAGES:
        response = browse.get(path)
        assert (response.status_code, "tradememory " in text_of(response)) == (200, False), path


def test_audit_names_all_that_waits_with_the_gravest_first(noon, desk, bot, browse, monkeypatch):
    desk.limit(max_lot_size=1)
    for net in (5, 6):
        bot.trade(net, lot_size=2, executed=True)
    halt(reason="News.", **desk.by_owner)
    monkeypatch.setattr(Books, "reconciliations", lambda _: [Reconciliation("Fills", 3, [])])
    response = browse.get("/audit/")
    assert answers(response)[0] == "1 halt, 1 total that does not add up and 2 breaches need your attention"
    assert "Fills do not add up: 3 unexplained." in text_of(response)


def test_positions_that_the_first_page_leaves_out_are_still_counted(noon, feed, browse):
    feed.fills(*(fill(number, "buy", 1, 10, symbol=f"CO{number}") for number in range(1, 8)))
    text = text_of(browse.get("/audit/"))
    assert "7 trades are open, 7 with no stop, and 7 cannot be valued." in text
    assert ("These are 5 of 7 positions" in text, "CO7" in text) == (True, False)
    assert "CO7" in text_of(browse.get("/audit/exposure/"))


@pytest.mark.parametrize(
    ("net", "answer"),
    [
        (-10, "There is room under every limit"),
        (-95, "Max daily loss is nearly used up"),
        (-100, "Max daily loss is used up"),
    ],
)
def test_your_notes_says_how_close_the_nearest_limit_is(noon, desk, bot, browse, net, answer):
    desk.limit(max_daily_loss=100, max_open_trades=5)
    bot.trade(net)
    assert answers(browse.get("/notes/"))[0] == answer


def test_a_limit_that_cannot_be_checked_is_not_said_to_have_room(noon, desk, browse):
    desk.limit(max_open_risk_percent=1, max_open_trades=5)
    assert answers(browse.get("/notes/"))[0] == "1 limit could not be checked in full"


def test_a_trade_that_broke_two_limits_costs_once(noon, desk, bot, browse):
    desk.limit(max_lot_size=1, require_stop=True)
    bot.trade(-40, lot_size=2, executed=True)
    bot.trade(15, lot_size=1, executed=True)
    response = browse.get("/notes/")
    assert answers(response)[0] == "2 trades broke a limit, for a net of -25.00 USD"
    [url] = document(response).xpath("//a[text()='Open the trades']/@href")
    assert len(behind(browse, url)) == 2


def test_a_report_and_each_row_of_trades_with_no_strategy_open_their_trades(noon, feed, browse):
    times = {"time": noon.isoformat()}
    feed.fills(fill(1, "buy", 1, 100) | times, fill(2, "sell", 1, 104) | times)
    report = document(browse.get("/reports/default/REFL-2026-W12/"))
    urls = report.xpath("//a[@class='button'][text()='Open the 1 closed trade']/@href")
    for path in ("/performance/", "/learned/strategies/", "/learned/behaviour/"):
        urls += document(browse.get(path)).xpath("//a[contains(@href, 'without=strategy')]/@href")[:1]
    assert [len(behind(browse, url)) for url in urls] == [1, 1, 1, 1]


def test_a_small_expectancy_is_in_cents(noon, bot, browse):
    for net in (10, -5, -5.25):  # a mean of -0.08333
        bot.trade(net)
    for path in ("/performance/", "/learned/", "/audit/period/"):
        text = text_of(browse.get(path))
        assert ("-0.08" in text, "-0.083" in text) == (True, False), path


@pytest.mark.anywhere
@pytest.mark.parametrize(
    ("value", "currency", "written"),
    [
        (-0.07936319, "USD", "-0.08"),
        (-0.00123456, "USDT", "-0.001"),
        (0.07936319, "BTC", "+0.07936"),
        (Decimal("0.07936319"), "BTC", "+0.07936319"),
        (1234.567, "EUR", "+1,234.57"),
        (0.0, "USD", "0.00"),
    ],
)
def test_a_mean_loses_the_digits_that_nobody_reads(value, currency, written):
    assert money_in(value, currency) == written
