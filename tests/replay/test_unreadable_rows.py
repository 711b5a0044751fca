"""An amount that is no number, where a page has no frame for the banner or has begun to stream."""

import io
import json

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import Trade
from memory.replay.integrity import Integrity
from memory.replay.verify import verify
from tests.replay.tampering import sql
from tests.support import text_of

FAULT = "trade 'a': net_pnl is not a number"


@pytest.fixture
def spoilt(desk, bot):
    bot.trade(-400, trade_id="a")
    pk = Trade.objects.current().get().pk
    desk.tampered = True
    sql(f"UPDATE memory_trade SET net_pnl = 'NaN' WHERE id = {pk}")
    return pk


@pytest.mark.parametrize("path", ["memory/trade/", "memory/trade/{}/change/", "link-trade/?trade=a"])
def test_memory_settings_names_the_row(desk, browse, spoilt, path):
    response = browse.get(f"/admin/{path.format(spoilt)}")
    assert response.status_code == 409
    assert FAULT in text_of(response)
    assert Integrity.of(desk.account).fault == FAULT


def test_the_activity_csv_gives_the_banner_and_no_broken_file(browse, spoilt):
    assert f"This account failed its last check: {FAULT}" in text_of(browse.get("/activity/export.csv?domain=all"))


def test_an_export_of_records_gives_it_no_receipt(browse, spoilt):
    response = browse.get("/audit/download/?format=json")
    [record] = json.loads(b"".join(response.streaming_content))
    assert response["X-Ledger-Check"] == "failed"
    assert (record["receipt"], record["data_hash"], record["account_fault"]) == (None, "", FAULT)


@pytest.mark.parametrize("path", ["/activity/", "/audit/?account=default", "/audit/overview/", "/admin/check/"])
def test_settings_that_are_no_number_are_named(desk, browse, path):
    desk.tampered = True
    sql("UPDATE memory_accountsettings SET starting_balance = 'NaN'")
    response = browse.get(path)
    assert response.status_code == 409
    assert "starting_balance is not a number" in text_of(response)
    assert Integrity.of(desk.account).fault
    call_command("rebuild", stdout=io.StringIO())
    assert browse.get(path).status_code == 200


def test_a_check_reads_only_that_row_value_by_value(desk, bot, spoilt):
    costs = []
    for more in (0, 5):
        for _ in range(more):
            bot.decide()
        with CaptureQueriesContext(connection) as queries:
            assert "net_pnl is 'unreadable'" in verify(desk.account).fault
        costs.append(len(queries))
    assert costs[1] - costs[0] < 20
