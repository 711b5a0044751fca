import pytest
from django.test import Client

from tests.support import decision


@pytest.fixture
def local(desk, settings):
    settings.TRUST_LOCAL = ("default", "mt5-sync")
    return Client(headers={"Host": "localhost:8000"})


def test_a_local_client_records_as_that_bot_and_is_flagged_not_refused(desk, local):
    desk.limit(max_lot_size=0.01)
    reply = local.post("/trade/record_decision", decision(trade_id="MT5-1"), "application/json").json()
    assert (reply["origin"], reply["breaches"][0]["limit"]) == ("automated", "max_lot_size")
    assert desk.trade("MT5-1").agent == "mt5-sync"


@pytest.mark.parametrize(
    "header",
    [
        "Origin",
        "Sec-Fetch-Site",
        "Forwarded",
        "X-Forwarded-For",
        "X-Forwarded-Host",
        "X-Real-IP",
        "Via",
        "Authorization",
    ],
)
def test_a_request_that_may_be_relayed_is_refused(local, header):
    assert local.get("/activity/list", headers={header: "x"}).status_code == 401


def test_only_loopback_is_trusted_and_only_for_the_api(local):
    assert local.get("/activity/list").status_code == 200
    assert local.get("/activity/list", headers={"Host": "testserver"}).status_code == 401
    assert local.get("/activity/list", REMOTE_ADDR="192.0.2.1").status_code == 401
    assert local.get("/activity/").status_code == 302
