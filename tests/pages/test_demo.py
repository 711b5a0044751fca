from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from audit import clock
from memory.demo.seed import adding_the_sample
from memory.evaluation.runner import evaluate
from memory.evaluation.scorecard import scorecard
from memory.instruments.price_keys import price_key
from memory.learning.edge.results import edges
from memory.models import Account, Breach, Candle, Halt, PeriodNote, Trade
from memory.recording.exposure import Exposure
from memory.risk.sign_offs import open_breaches
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from tests.support import text_of

pytestmark = pytest.mark.slow


@contextmanager
def filling_bar(description, total):
    steps = []
    yield lambda: steps.append(description)
    assert len(steps) == total


def ensure_demo(actor, say):
    with adding_the_sample(actor, say, filling_bar):
        pass


@pytest.fixture
def tuesday():
    """The sample is at its shortest, and so its verdicts at their weakest, early on a Tuesday."""
    with clock.stopped_at(datetime(2026, 7, 14, 0, 5, tzinfo=UTC)):
        yield


def test_the_sample_is_labelled_shows_every_state_and_hides_once_archived(tuesday, desk, open_desk, browse):
    said = []
    ensure_demo(desk.actor, said.append)
    demo = open_desk("demo")
    assert evaluate(demo.account, "test").failed == []
    trades = Trade.objects.current()
    assert not trades.filter(account=desk.account).exists()
    for field, values in {
        "status": {"open", "closed", "refused", "previewed", "transfer"},
        "domain": {"learning", "automated", "quarantine"},
        "origin": {"manual", "automated", "unknown"},
        "mode": {"live", "paper"},
        "breached": {True, False},
    }.items():
        assert set(trades.values_list(field, flat=True)) >= values
    for path in (
        "/activity/",
        "/notes/",
        "/performance/",
        "/audit/",
        "/learned/",
        *(trade.get_absolute_url() for trade in trades[::30]),
    ):
        text = text_of(browse.get(path))
        assert "Sample data." in text
        assert "half written" not in text

    assert Breach.objects.current().filter(signed_by="owner").exists()
    assert list(Halt.objects.current().values_list("agent", "resumed_by")) == [("gold-scout", "owner")]
    assert "These figures may be wrong" not in text_of(browse.get("/performance/"))
    assert "Established, worse" in text_of(browse.get("/learned/"))

    check_findings(demo.account, browse)
    check_habits(demo.account, trades)
    check_prices(trades)

    demo.configure(archived=True)
    ensure_demo(desk.actor, said.append)
    assert (Account.objects.count(), "archived" in said[-1]) == (2, True)
    assert "Sample" not in text_of(browse.get("/activity/"))
    assert browse.get("/activity/?account=demo").status_code == 404


def check_findings(account, browse):
    verdicts = {name: edge.verdict for name, edge in edges(Selection.of(account, Filters())).by_strategy.items()}
    assert (verdicts["VolBreakout"], verdicts["Pullback"]) == ("positive", "undecided")
    assert "Supported a mean of" in text_of(browse.get("/learned/methodologies/"))
    assert "Overconfident" in text_of(browse.get("/learned/calibration/"))
    rules = {score.name: score.measures[0].verdict for score in scorecard(account, "live") if score.kind == "filter"}
    assert rules == {"max_spread": "saved", "news_window": "cost", "min_volume": "unclear"}


def check_habits(account, trades):
    counted = trades.filter(status__in=Trade.COUNTED)
    assert list(counted.filter(origin="unknown").values_list("symbol", flat=True)) == ["ETH-PERP"] * 2
    assert sum(trade.net_pnl for trade in counted if "chased" in trade.tags) < -500
    assert len({breach.trade_id for breach in open_breaches([account])}) == 1
    assert len([trade for trade in counted if trade.recall]) == 3
    assert [trade.tags for trade in counted if trade.pictures] == [["chased"]]
    assert PeriodNote.objects.current().get().report_type == "weekly"
    gauges = Exposure.now_of(account).gauges("live")
    assert any(0 < gauge.realised + gauge.at_stake < gauge.allowed for gauge in gauges)


def check_prices(trades):
    """Each entry and exit lies in the finest candle of its moment."""
    candles = {(one.symbol, one.seconds, one.ends): one for one in Candle.objects.all()}
    short = trades.filter(status="closed", symbol="BTCUSD").latest("closed_at")
    assert short.closed_at - short.opened_at == timedelta(minutes=7)
    for trade in trades.filter(status="closed").exclude(market="perp"):
        seconds = 60 if trade == short else 3600
        for at, price in [(trade.opened_at, trade.entry_price), (trade.closed_at, trade.exit_price)]:
            if (ends := (int(at.timestamp()) // seconds + 1) * seconds) <= clock.now().timestamp():
                candle = candles[price_key(trade.symbol), seconds, ends]
                assert candle.low <= float(price) <= candle.high, (trade.key, at)
