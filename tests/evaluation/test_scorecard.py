from datetime import timedelta

import pytest

from tests.evaluation.conftest import hours
from tests.pages.test_audit import cells
from tests.support import START, document


def test_each_rule_is_scored_on_what_it_stopped_and_counts_nowhere_else(lab, browse):
    def event(**changes):
        blocked = {
            "decision": "FILTERED",
            "symbol": "XAUUSD",
            "direction": "short",
            "price": 100,
            "filters": {"spread": False},
        }
        lab.agent.post("/decision/record_event", blocked | changes)

    with hours(0):
        lab.desk.limit(max_lot_size=1)
        for day, price in enumerate([100, 101] * 5):
            event(price=price, ts=(START - timedelta(days=day)).isoformat())
        event(price=50, ts=(START - timedelta(hours=23)).isoformat())  # the same move as the day before's
        event(symbol=None)
        event(price=None)
        event(symbol="EURUSD")
        event(decision="SKIP", filters=None, direction="long")
        event(decision="SKIP", filters=None, signal_triggered=False)
        lab.agent.refused(price=100, lot_size=2, frameworks=["Retest"])
        lab.agent.refused(price=100, lot_size=2, trade_id="traded anyway", symbol="GBPUSD")
    lab.agent.close("traded anyway", 0)
    lab.prices([102] * 270, first=-240)
    lab.evaluate()
    lab.promote()

    table = document(browse.get("/audit/scorecard/")).get_element_by_id("scores")
    # The mean of -2% and -0.990% is -1.495%, and Student's t for 9 degrees of freedom puts it within 0.381.
    assert [row[:5] + row[6:] for row in cells(table, ".//tbody/tr")] == [
        ["spread filter", "14", "2", "1", "10", "-1.50% in 24h", "-1.88% to -1.11%", "Saved"],
        ["Max lot size limit", "1", "0", "0", "1", "+2.00% in 24h", "—", "Cannot tell"],
        ["Skipped by the agent skip", "1", "0", "0", "1", "+2.00% in 24h", "—", "Cannot tell"],
    ]
    plot = document(browse.get("/audit/")).get_element_by_id("scorecard")
    assert plot.findtext(".//h2") == "spread stopped signals that would have lost"
    [bar] = plot.find_class("interval")
    drawn = [float(bar.get(f"data-{part}")) for part in ("low", "value", "high")]
    assert drawn == pytest.approx([-1.876, -1.495, -1.114], abs=0.001)
    assert cells(plot, ".//li")[0][-1] == "Saved 10 counted, 2 not scorable, 1 waiting"
    for part in (table, plot):
        assert len(document(browse.get(part.xpath(".//a/@href")[0])).xpath("//tbody/tr")) == 14
    assert (lab.agent.summary()["realized_net"], lab.record("trades", "n")) == ({"USD": 0}, (0, 0))
