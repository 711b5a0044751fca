"""Real ccxt against stand-ins for Binance and OKX on loopback. Every one of their hosts is replaced."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from audit import clock
from memory.evaluation.prices.provider import Provider
from memory.models import Candle
from tests.connections.stand_in import StandIn
from tests.evaluation.conftest import hours
from tests.support import START

HOUR_MS = 3_600_000


def listing(base):
    status = {"status": "TRADING", "permissions": ["SPOT"], "filters": [], "isSpotTradingAllowed": True}
    return {"symbol": f"{base}USDT", "baseAsset": base, "quoteAsset": "USDT"} | status


class Exchange(BaseHTTPRequestHandler):
    """Serves at most 100 hourly candles a call, the forming one included. ETH closes at 103, and SOL is broken."""

    def do_GET(self):
        address, server = urlsplit(self.path), self.server
        query = dict(parse_qsl(address.query))
        if address.path != "/api/v3/klines":
            return self.answer(
                200, {"symbols": [listing(base) for base in ("ETH", "SOL") if address.path == "/api/v3/exchangeInfo"]}
            )
        if server.refusals:
            return self.answer(429, {"code": -1003, "msg": "Too many requests."}, server.refusals.pop(0))
        if query["symbol"] == "SOLUSDT":
            return self.answer(503, {})
        first = -(-int(query["startTime"]) // HOUR_MS) * HOUR_MS
        times = range(first, int(server.now.timestamp() * 1000), HOUR_MS)[: min(int(query["limit"]), 100)]
        return self.answer(
            200, [[at, "103", "103", "103", "103", "1", at + HOUR_MS - 1, "1", 1, "1", "1", "0"] for at in times]
        )

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


class Okx(StandIn):
    """As OKX does, it answers with the newest candles between two times. NEW was listed two days before START."""

    def answer(self, request):
        query, rows = request.query, []
        if request.path.endswith("/instruments") and query["instType"] == "SPOT":
            rows = [{"instType": "SPOT", "instId": "NEW-USDT", "baseCcy": "NEW", "quoteCcy": "USDT", "state": "live"}]
        elif request.path.endswith("candles"):
            times = range(int((START - timedelta(days=2)).timestamp() * 1000), int(query["after"]), HOUR_MS // 4)
            times = [at for at in reversed(times) if at > int(query["before"])][: min(int(query["limit"]), 300)]
            rows = [[str(at), "103", "103", "103", "103", "1", "1", "1", "1"] for at in times]
        return 200, {"code": "0", "msg": "", "data": rows}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    asked = []
    monkeypatch.setattr("memory.patience.pause", asked.append)
    return asked


@pytest.fixture
def okx(settings):
    with Okx() as server:
        settings.PRICE_PROVIDER, settings.PRICE_PROVIDER_URL, settings.PRICE_INTERVAL = "okx", server.url, "15m"
        yield server


@pytest.fixture
def exchange(settings):
    with HTTPServer(("127.0.0.1", 0), Exchange) as server:
        server.refusals, server.now = [], START + timedelta(hours=24.5)
        settings.PRICE_PROVIDER, settings.PRICE_PROVIDER_URL = "binance", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_runner_pages_drops_the_forming_candle_and_outlives_a_failure(lab, exchange, caplog):
    lab.enter("broken", symbol="SOLUSDT", market="spot")
    lab.enter(symbol="ETH/USDT", market="spot")
    with clock.stopped_at(exchange.now):
        assert lab.evaluate(dry_run=True).fetched == 0
        done = lab.evaluate()
    assert lab.outcome()["label"] == "+3.00% in 24h"
    ends = sorted(Candle.objects.values_list("ends", flat=True))
    assert (len(ends), ends[-1]) == (8 * 24 + 24 + 2, (START + timedelta(hours=24)).timestamp())
    assert len(done.failed) == 1
    assert "Binance is having trouble (HTTP 503)" in caplog.text


def test_it_backs_off_when_its_rate_is_limited(exchange, pauses):
    exchange.refusals = [{"Retry-After": "7"}, {}, {}]
    [page] = Provider().pages("ETH/USDT", START, START + timedelta(hours=2), exchange.now)
    assert ([pause for pause in pauses if pause >= 1.9], page[-1].close) == ([7, 2, 4], 103)


def test_a_trade_two_days_after_a_listing_is_scored_through_passing_faults(lab, okx):
    faults = ["503", "junk", None, "cut", "429"]
    okx.fault_for = lambda request: faults.pop(0) if faults and request.path.endswith("candles") else None
    lab.enter(symbol="NEW/USDT", market="spot")
    with hours(24.1):
        lab.evaluate()
    assert lab.outcome()["label"] == "+3.00% in 24h"
    assert Candle.objects.count() == 3 * 96


def test_the_pages_before_a_lasting_failure_are_kept(lab, exchange, monkeypatch):
    answer = Exchange.answer

    def fail_after_a_page(handler, status, body, headers=()):
        answer(handler, status, body, headers)
        exchange.refusals = [{}] * 9 if "klines" in handler.path else []

    monkeypatch.setattr(Exchange, "answer", fail_after_a_page)
    lab.enter(symbol="ETH/USDT", market="spot")
    with clock.stopped_at(exchange.now):
        done = lab.evaluate()
    assert (done.fetched, Candle.objects.count(), len(done.failed)) == (100, 100, 1)


def test_a_provider_that_does_not_exist_is_logged_and_stored_prices_still_score(lab, settings):
    settings.PRICE_PROVIDER = "no_such_exchange"
    lab.enter("waiting", symbol="ETHUSDT", market="spot")
    lab.enter()
    lab.prices([101] * 24)
    with hours(30):
        done = lab.evaluate()
    assert (done.scored, "cannot be used" in done.failed[0]) == (1, True)
