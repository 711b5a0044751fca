import json

import pytest

from tests.support import document, text_of


def chart(browse, **query):
    response = browse.get("/trades/default/a/", query)
    return text_of(response), json.loads(document(response).get_element_by_id("chart-data").text)["candles"]


def closed_at(lab, time):
    lab.enter()
    lab.agent.close("a", 3, exit_price=103, exit_timestamp=f"2026-02-02T{time}:00Z")
    lab.prices([100] * 48, first=-24)


@pytest.mark.parametrize(("exit_time", "interval"), [("10:07", "1m"), ("15:00", "1m"), ("15:01", "1h")])
def test_the_finest_interval_that_shows_the_trade_in_300_candles_is_drawn(lab, browse, exit_time, interval):
    closed_at(lab, exit_time)
    lab.prices([100] * 480, first=-1, interval="1m", step=1)
    assert f"XAUUSD {interval} candles" in chart(browse)[0]


def test_another_interval_can_be_chosen_and_an_unknown_one_is_passed_over(lab, browse):
    closed_at(lab, "10:07")
    lab.prices([100] * 480, first=-1, interval="1m", step=1)
    text, candles = chart(browse, interval="nonsense")
    assert (candles["text"][0], candles["text"][-1]) == ("2026-02-02 09:20", "2026-02-02 10:47")
    assert "do not cover" not in text
    assert "XAUUSD 1h candles" in chart(browse, interval="1h")[0]


def test_fine_candles_that_stop_before_the_exit_are_not_preferred_and_say_so(lab, browse):
    closed_at(lab, "13:00")
    lab.prices([100] * 90, first=-1, interval="1m", step=1)
    assert "XAUUSD 1h candles" in chart(browse)[0]
    assert "do not cover all of the trade" in chart(browse, interval="1m")[0]
