"""An evidence pack counts the converted total from its own entries, and agrees with the pages."""

from datetime import timedelta
from decimal import Decimal

import pytest

from memory.evaluation.prices.store import void_prices
from memory.models import PriceBatch
from memory.replay import packs
from memory.replay.integrity import Integrity
from tests.currencies.conftest import MORNING, post_closes, round_trip, total
from tests.replay.tampering import sql
from tests.replay.test_packs import check, pack
from tests.support import fill, movement, text_of


@pytest.fixture
def mixed(ecb_file, desk, feed):
    post_closes(feed, "USDJPY", {MORNING - timedelta(hours=1): 1})
    feed.fills(*round_trip(3000, "JPY", symbol="SONY"), *round_trip(-30, "USD"), *round_trip(1, "BTC"))
    void_prices(batch_id=PriceBatch.objects.get().key, reason="The wrong pair.", **desk.by_owner)
    post_closes(feed, "USDJPY", {MORNING - timedelta(hours=2): 150})
    steps = [fill(1, "buy", 3, 100), fill(2, "sell", 1, 110), fill(3, "sell", 1, 50, time=MORNING.isoformat())]
    feed.fills(*(step | {"currency": "EUR"} for step in steps))
    feed.cash(movement("f", -4, 0, currency="EUR"))
    return desk


def test_a_complete_pack_agrees_with_the_summary_and_the_page(mixed, feed, browse):
    due = Decimal(20 - 30) + (10 - 4) * Decimal("1.1919") - 50 * Decimal("1.1531")
    data = pack(mixed)
    assert f"Converted: live, net P&L {due} USD; no rate for 1 BTC\n".encode() in data
    assert check(mixed, data).tally["live"].converted.net == due
    assert total(feed) == (float(due), ["BTC"])
    assert f"Total in USD: {due:.2f}" in text_of(browse.get("/performance/", {"domain": "all"}))


def test_a_filtered_pack_holds_its_rates(mixed, feed):
    assert check(mixed, pack(mixed, symbol="SONY")).tally["live"].converted.net == 20
    assert total(feed, symbol="SONY") == (20, [])


def test_an_edited_rate_does_not_get_into_a_pack_that_verifies(mixed):
    mixed.tampered, honest = True, check(mixed, pack(mixed)).tally["live"].converted.net
    sql("UPDATE memory_rate SET price = '100' WHERE price = '150'")
    assert check(mixed, pack(mixed)).tally["live"].converted.net == honest
    assert Integrity.of(mixed.account).fault


def test_a_pack_that_claims_no_converted_total_is_given_none(mixed, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(packs, "converted_lines_of", lambda tally: [])
        data = pack(mixed)
    assert check(mixed, data).tally["live"].converted is None
