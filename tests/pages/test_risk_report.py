"""The report's parts add up, and each count agrees with the list that it opens."""

import re
from collections import Counter
from decimal import Decimal

import pytest

from memory.pages import report_lists
from tests.pages.test_audit import cells
from tests.pages.test_receipts import behind
from tests.support import document, fill, movement, perp, text_of

DAY = 24 * 60
FEBRUARY = {"start": "2026-02-01", "end": "2026-02-28"}


def report(browse, **query):
    return document(browse.get("/audit/period/", query))


def words(element):
    return " ".join(element.text_content().split())


def amounts(text):
    return {currency: Decimal(amount.replace(",", "")) for amount, currency in re.findall(r"(\S+)\s([A-Z]{3})", text)}


@pytest.fixture
def mixed(desk, bot, feed):
    desk.limit(max_lot_size=50)
    bot.trade(100, closed="2026-02-10T00:00:00Z", lot_size=60, executed=True)
    bot.trade(-30, closed="2026-02-10T00:00:00Z", symbol="SOL-PERP")
    bot.trade(9, closed="2026-03-10T00:00:00Z")
    desk.void(bot.trade(1000, closed="2026-02-11T00:00:00Z"))
    bot.decide(timestamp="2026-02-12T00:00:00Z")
    feed.fills(perp(1, "buy", 1, 100), perp(9, "sell", 1, 104))
    feed.cash(movement("in-position", -1, 5), movement("loose", -7, 50), movement("later", -5, 40 * DAY))
    feed.cash(movement("deposit", 500, 0, "deposit"))
    # It realises 40 in February and 30 in March, and is still open.
    feed.fills(fill(11, "buy", 10, 100), fill(12, "sell", 4, 110), fill(13, "sell", 3, 110, minute=40 * DAY))
    feed.fills(*(fill(*one, symbol="SAP", currency="EUR") for one in [(21, "buy", 1, 100), (22, "sell", 1, 125)]))


@pytest.mark.parametrize(
    ("period", "net", "closed"), [(FEBRUARY, 100 - 30 + 4 - 1 - 7 + 40, 4), ({}, 100 - 30 + 9 + 4 - 1 - 7 - 5 + 70, 5)]
)
def test_the_parts_add_up_to_net(mixed, browse, period, net, closed):
    page = report(browse, **period)
    parts, added = cells(page, "//*[@id='parts']/tbody/tr"), Counter()
    for _, _, text in parts:
        added.update(amounts(text))
    [(_, trades, total)] = cells(page, "//*[@id='parts']/tfoot/tr")
    assert dict(added) == amounts(total) == {"USD": net, "EUR": 25}
    assert sum(int(count or 0) for _, count, _ in parts) == int(trades) == closed
    assert f"Net+{net}.00 USD" in words(page.get_element_by_id("result"))
    payments = cells(page, "//*[@id='funding']//tbody/tr")
    assert sum(amounts(row[-1])["USD"] for row in payments) == amounts(parts[-1][2])["USD"]


@pytest.mark.parametrize("query", [FEBRUARY, FEBRUARY | {"currency": "EUR"}])
def test_each_count_is_that_of_its_list(mixed, browse, query):
    page = report(browse, **query)
    counts = [(row[0][0].get("href"), row[1].text) for row in page.xpath("//*[@id='parts' or @id='marked']/tbody/tr")]
    counts += [(link.get("href"), link.text.split()[0]) for link in page.xpath("//dt[.='Trades']/../dd/a")]
    counts = [(url, int(count)) for url, count in counts if count]
    assert len(counts) >= 8
    assert [(url, len(behind(browse, url))) for url, _ in counts] == counts


def test_a_list_of_trades_has_only_their_net(mixed, browse):
    heading = document(browse.get("/audit/?section=quarantine")).xpath("//*[@id='quarantine']//h2")[0]
    assert words(heading) == "Quarantine 1 · net +3.00 USD"


def test_a_breach_in_march_by_a_trade_of_april(desk, bot, browse):
    desk.limit(max_lot_size=1, allowed_sessions=["asian"])
    bot.trade(-5, trade_id="a", lot_size=2, executed=True, timestamp="2026-03-31T20:00:00Z", closed="2026-04-01T09:00Z")
    march, april = report(browse, start="2026-03-01", end="2026-03-31"), report(browse, start="2026-04-01")
    assert [cells(page, "//*[@id='marked']/tbody/tr")[0][1] for page in (march, april)] == ["0", "1"]
    of_march = words(march.get_element_by_id("breaches"))
    assert of_march.startswith("Breaches 2Each is one limit that was broken in this period, by 1 trade in all.")
    assert "The result above leaves out 1 trade" in of_march
    assert words(april.get_element_by_id("breaches")) == "Breaches 0"
    assert "By 1 trade in the result above" in words(april.get_element_by_id("other-breaches"))
    assert [row[:2] for row in cells(april, "//*[@id='other-breaches']//tbody/tr")] == [
        ["2026-03-31 20:00", "XAUUSD a"]
    ] * 2


def test_audit_counts_verdicts_and_their_trades(desk, bot, browse):
    desk.limit(max_lot_size=1, allowed_sessions=["asian"])
    in_london = {"timestamp": "2026-03-31T10:00:00Z"}
    bot.decide(lot_size=2, executed=True, **in_london)
    bot.decide(executed=True, **in_london)
    bot.refused(lot_size=2, **in_london)
    for name, heading, rows in [
        ("breaches", "Breaches 3 · of 2 trades", 3),
        ("unsigned", "Breaches not signed off 3 · of 2 trades", 3),
        ("refusals", "Refusals 1 decision · 2 reasons", 2),
    ]:
        section = document(browse.get("/audit/", {"section": name})).get_element_by_id(name)
        assert (words(section.find(".//h2")), len(section.xpath(".//tbody/tr"))) == (heading, rows)


def test_no_list_is_cut(desk, feed, browse, monkeypatch):
    desk.limit(max_lot_size=1)
    feed.fills(*(perp(n, "buy" if n % 2 else "sell", 2, 100) for n in range(1, 403)))

    def rows(page):
        return [len(page.xpath(f"//*[@id='{name}']//tbody/tr")) for name in ("breaches", "quarantine")]

    assert rows(report(browse)) == [201, 201]
    monkeypatch.setattr(report_lists, "MOST_UNASKED", 200)
    [link, _] = report(browse).xpath("//a[.='list all 201']/@href")
    assert rows(document(browse.get(f"/audit/period/{link}"))) == [201, 201]


def test_every_agent_has_a_row(desk, browse):
    for number in range(13):
        desk.agent(f"bot-{number}").trade(number)
    page = report(browse)
    assert len(page.xpath("//*[contains(@class, 'breakdown')]/table/tbody/tr")) == 13


def test_a_refused_decision_counts_once_on_every_page(desk, bot, browse):
    desk.limit(max_lot_size=1, require_stop=True)
    for trade_id, size in [("a", 3), ("a", 2), ("b", 1)]:
        bot.refused(trade_id=trade_id, lot_size=size)
    assert "Refusals 2 decisions · 5 reasons" in text_of(browse.get("/audit/"))
    for path in ("/audit/?section=refusals", "/audit/period/"):
        [heading] = document(browse.get(path)).xpath("//*[@id='refusals']//h2")
        assert words(heading) == "Refusals 2 decisions · 5 reasons"
    [cell] = document(browse.get("/audit/overview/")).xpath("//td[@data-label='Refusals']")
    assert words(cell) == "2 decisions"
