import csv
import io
import json

import pytest

from tests.learning import histories
from tests.support import document


def charts(page):
    return json.loads(page.get_element_by_id("chart-data").text)


def opened(browse, link):
    export = browse.get(link.replace("/activity/", "/activity/export.csv"))
    rows = csv.DictReader(io.StringIO(b"".join(export.streaming_content).decode("utf-8-sig")))
    return sorted(row["trade_id"] for row in rows)


def test_each_point_of_the_evidence_is_the_mean_of_the_trades_that_it_opens(bot, browse):
    results = [2, -1, -1, 3, -1, 1, -1, 2]
    ids = histories.record(bot, [(r, {}) for r in results])
    growth = charts(document(browse.get("/learned/")))["growth"]
    assert growth["x"] == [5, 6, 7, 8]
    assert growth["y"] == pytest.approx([2 / 5, 3 / 6, 2 / 7, 4 / 8])
    assert [opened(browse, link) for link in growth["links"]] == [sorted(ids[:count]) for count in growth["x"]]


def test_each_point_of_the_calibration_curve_opens_its_trades(bot, browse):
    timid = histories.record(bot, [(1, {"confidence": 0.4})] * 2)
    bold = [(r, {"confidence": 0.9}) for r in (1, -1, -1, -1)]
    sure = histories.record(bot, bold, start=histories.MONDAY.replace(month=histories.MONDAY.month + 1))
    curve = charts(document(browse.get("/learned/calibration/")))["calibration"]
    assert [(round(point["x"]), point["y"]) for point in curve["points"]] == [(40, 100), (90, 25)]
    assert [opened(browse, link) for link in curve["links"]] == [timid, sure]


def test_the_sub_pages_keep_the_filters_and_answer_for_an_empty_account(desk, browse):
    page = document(browse.get("/learned/?mode=paper&strategy=A%26B&all=yes"))
    for link in page.get_element_by_id("sections").iter("a"):
        assert link.get("href").endswith("/?mode=paper&strategy=A%26B&account=default")
        assert browse.get(link.get("href")).status_code == 200
    swapped = browse.get("/learned/?mode=shadow", headers={"HX-Target": "results", "HX-Request": "true"})
    assert "mode=shadow" in document(swapped).xpath("//nav[@hx-swap-oob]/a/@href")[0]


def test_recall_does_not_deny_losses_that_are_merely_unlike_the_market(noon, desk, bot, browse):
    bot.trade(-40)
    shown = browse.get("/learned/recall/", {"market_context": "okapi"}).text
    assert "No losing trade resembles this market." in shown
