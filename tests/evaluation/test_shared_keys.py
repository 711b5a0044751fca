"""Each symbol is scored on its own candles, also those that release 0.1.0 stored."""

import pytest

from memory.errors import Conflict
from memory.evaluation.facts import PricesRecorded
from memory.evaluation.prices import store
from memory.evaluation.prices.shared_keys import assign_prices, doubtful_batches
from tests.evaluation.conftest import hours


def stored_by_the_release(lab, monkeypatch, key, closes):
    """It kept no spelling, and had its own keys."""
    with monkeypatch.context() as patch:
        patch.setattr(store, "price_key", lambda symbol: key)
        patch.setattr(store, "PricesRecorded", lambda spelt, **fields: PricesRecorded(**fields))
        return lab.prices(closes)["batch_id"]


@pytest.mark.parametrize(("own", "other"), [("xyz:MSFT", "xyz:NVDA"), ("NASDAQ:MSFT", "NASDAQ:AAPL")])
def test_a_ticker_is_not_scored_on_another_of_its_exchange(lab, own, other):
    lab.enter(symbol=own, price=400, market="stock")
    with hours(30):
        lab.prices([180] * 26, other)
        lab.evaluate()
        assert lab.outcome()["label"] == "Not scored yet"
        lab.prices([404] * 26, own)
        lab.evaluate()
        assert lab.outcome()["label"] == "+1.00% in 24h"


def test_old_candles_are_found_under_their_old_key(lab, monkeypatch):
    lab.enter(symbol="MESH26")
    with hours(30):
        stored_by_the_release(lab, monkeypatch, "MESH26", [102] * 26)
        lab.evaluate()
        assert (lab.outcome()["label"], doubtful_batches(lab.desk.account)) == ("+2.00% in 24h", {})


def test_a_shared_batch_scores_nothing_until_a_person_says_whose_it_is(lab, monkeypatch):
    for name, price in (("MSFT", 400), ("NVDA", 200)):
        lab.enter(name, symbol=f"NASDAQ:{name}", price=price)
    with hours(30):
        batch_id = stored_by_the_release(lab, monkeypatch, "NASDAQ.P", [180] * 26)
        lab.evaluate()
        assert f"Batch {batch_id} may hold them" in lab.outcome("MSFT")["reason"]
        assert list(doubtful_batches(lab.desk.account).values()) == [["NASDAQ:MSFT", "NASDAQ:NVDA"]]

        assign_prices(batch_id=batch_id, symbol="NASDAQ:NVDA", **lab.desk.by_owner)
        lab.evaluate()
        assert [lab.outcome(name)["label"] for name in ("MSFT", "NVDA")] == ["Not scored yet", "-10.00% in 24h"]
        assert doubtful_batches(lab.desk.account) == {}


def test_a_score_on_a_shared_batch_is_doubted_and_then_withdrawn(lab, monkeypatch):
    lab.enter(symbol="NASDAQ:MSFT", price=400)
    with hours(30):
        batch_id = stored_by_the_release(lab, monkeypatch, "NASDAQ.P", [180] * 26)
        with monkeypatch.context() as patch:
            patch.setattr("memory.evaluation.prices.reading.keys_of_trade", lambda *_: ["NASDAQ.P"])
            patch.setattr("memory.evaluation.prices.reading.doubtful_batches", lambda _: {})
            lab.evaluate()
        assert (lab.outcome()["label"], lab.outcome()["reason"][:8]) == ("-55.00% in 24h", "Doubtful")
        assign_prices(batch_id=batch_id, symbol="NVDA", **lab.desk.by_owner)
        assert lab.outcome()["label"] == "Not scored yet"


def test_candles_that_disagree_with_the_symbols_own_stay_where_they_are(lab, monkeypatch):
    with hours(30):
        batch_id = stored_by_the_release(lab, monkeypatch, "XYZ.P", [180] * 3)
        lab.prices([400] * 3, "xyz:MSFT")
        with pytest.raises(Conflict, match="3 of its candles disagree"):
            assign_prices(batch_id=batch_id, symbol="xyz:MSFT", **lab.desk.by_owner)
    assert [batch.key for batch in doubtful_batches(lab.desk.account)] == [batch_id]
