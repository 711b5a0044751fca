from datetime import timedelta

import pytest
from django.core.management import CommandError

from audit import clock
from memory.connections.venue import VenueError
from memory.jobs.registry import reflecting, syncing, verifying
from memory.models import Trade
from memory.risk.halts import halt, resume
from tests.alerts.conftest import SITE, serve
from tests.connections.conftest import connect, empty_shelf, shelf  # noqa: F401
from tests.connections.shelf import Shelf
from tests.learning.histories import MONDAY, losing_segment, record
from tests.support import fill, text_of

AUDIT = f"{SITE}/audit/?account=default"


def opened(browse, data):
    response = browse.get(data["url"].removeprefix(SITE))
    assert response.status_code == 200
    return text_of(response)


def test_a_refusal_is_one_alert_that_links_to_its_trade(desk, bot, listen, browse):
    desk.limit(max_lot_size=0.01, allowed_sessions=["asian"])
    bot.decide(expect=422, trade_id="before")
    receiver = listen()
    bot.decide(expect=422, trade_id="a/b c")
    serve()
    serve()

    [alert] = receiver.alerts
    [item] = alert["data"]["items"]
    assert (alert["type"], alert["data"]["count"], alert["data"]["account"]) == ("refusal", 1, "default")
    assert alert["data"]["url"] == f"{SITE}/trades/default/a%2Fb%20c/"
    assert (item["trade_id"], item["agent"], item["symbol"]) == ("a/b c", "scout", "XAUUSD")
    assert {"limit": "max_lot_size", "allowed": "0.01", "actual": "0.05"} in item["limits"]
    assert len(item["limits"]) == 2
    assert "The overnight high gave way." in opened(browse, alert["data"])


def test_a_breach_goes_only_to_addresses_that_want_it(desk, feed, listen):
    desk.limit(max_lot_size=1)
    breaches, halts = listen("--on", "Breach,report"), listen("--on", "halt", name="other")
    feed.fills(fill(1, "buy", 5, 100))
    serve()

    [trade_id] = feed.shown("trade_id")
    assert [(one["count"], one["items"][0]["trade_id"]) for one in breaches.of("breach")] == [(1, trade_id)]
    assert halts.alerts == []


def test_a_burst_of_halts_ends_with_how_things_stand(desk, listen):
    receiver = listen()
    for number in range(4):
        halt(**desk.by_owner, agent="scout", reason=f"stop {number}")
        resume(**desk.by_owner, agent="scout", reason=f"go {number}")
    halt(**desk.by_owner, reason="the last word")
    serve()

    [data] = receiver.of("halt")
    assert (data["count"], data["url"]) == (9, AUDIT)
    assert [item["reason"] for item in data["items"]] == ["stop 0", "go 0", "stop 1", "go 1", "the last word"]
    assert [item["event"] for item in data["items"]] == ["halted", "resumed", "halted", "resumed", "halted"]


def test_only_an_edit_that_loosens_is_told(desk, listen, browse):
    receiver = listen()
    for size in (2, 1, 3):
        desk.limit(max_lot_size=size)
    serve()

    [data] = receiver.of("loosened")
    assert (data["count"], data["items"][0]["changes"]) == (1, ["Max lot size: 1 → 3"])
    assert "Max lot size: 1 → 3" in opened(browse, data)


def test_a_daily_limit_is_told_once_a_day_from_four_fifths(desk, bot, listen):
    desk.limit(max_daily_loss=1000)
    receiver = listen("--on", "near_limit")
    today = clock.now().replace(hour=12) + timedelta(days=1)

    def told_after(pnl, days=0):
        with clock.stopped_at(today + timedelta(days=days)):
            bot.trade(pnl)
            serve()
        return len(receiver.taken)

    assert [told_after(pnl) for pnl in (-799, -1, -50, 600, -600)] == [0, 1, 1, 1, 1]
    assert told_after(-900, days=1) == 2
    assert [request.json["data"]["items"][0]["text"] for request in receiver.taken] == [
        f"Max daily loss for the whole account has {used} of 1,000.00 USD used." for used in ("800.00", "900.00")
    ]


def test_a_daily_limit_that_is_raised_is_told_again_when_it_fills(desk, bot, listen):
    desk.limit(max_daily_loss=1000)
    receiver = listen("--on", "near_limit")
    with clock.stopped_at(clock.now().replace(hour=12) + timedelta(days=1)):
        bot.trade(-900)
        serve()
        desk.limit(max_daily_loss=5000)
        serve()
        bot.trade(-3100)
        serve()
    told = [request.json["data"]["items"][0] for request in receiver.taken]
    assert [(item["used"], item["allowed"]) for item in told] == [("900", "1000"), ("4000", "5000")]


def test_another_limit_is_told_each_time_that_it_fills(desk, bot, listen):
    desk.limit(max_open_trades=2)
    first, second = (bot.decide(trade_id=name)["trade_id"] for name in "ab")
    receiver = listen("--on", "near_limit")
    bot.annotate(first, tags=["seen"])
    serve()
    assert receiver.alerts == []

    bot.close(second)
    serve()
    bot.decide(trade_id="c")
    serve()
    [data] = receiver.of("near_limit")
    assert (data["items"][0]["used"], data["url"]) == ("2", f"{SITE}/notes/?account=default")


def test_a_failed_verification_is_told_once_even_if_it_clears_before_a_server_runs(desk, bot, listen, run):
    receiver = listen()
    bot.trade(10, trade_id="t1")
    rows = Trade.objects.current().filter(key="t1")
    rows.update(strategy="Forged")
    with pytest.raises(CommandError):
        run("verify")
    assert verifying.work(desk.account, {})
    rows.update(strategy="Breakout")
    run("verify")
    serve()
    [data] = receiver.of("verification")
    assert (data["count"], data["url"]) == (1, AUDIT)
    assert "t1" in data["items"][0]["text"]

    rows.update(strategy="Forged again")
    verifying.work(desk.account, {})
    rows.update(strategy="Breakout")
    serve()
    assert len(receiver.of("verification")) == 2


def test_a_failing_connection_is_told_when_it_begins(desk, shelf, listen, run):  # noqa: F811
    def refuse(venue, at):
        raise VenueError("The shelf is shut.")

    receiver = listen()
    Shelf.fill("buy", 2, 100)
    Shelf.holds(2)
    Shelf.before_page = refuse
    syncing.work(desk.account, {})
    serve()
    with pytest.raises(CommandError):
        run("sync")
    serve()
    assert [one["items"][0]["text"] for one in receiver.of("sync")] == ["The sync of venue failed. The shelf is shut."]

    Shelf.before_page = None
    run("sync")
    Shelf.fill("buy", 2, 100)
    Shelf.before_page = refuse
    with pytest.raises(CommandError):
        run("sync")
    serve()
    assert [one["count"] for one in receiver.of("sync")] == [1, 1]


def test_a_disagreement_is_told_when_it_begins(shelf, listen):  # noqa: F811
    receiver = listen()
    Shelf.fill("buy", 2, 100)
    for held in (2, 3, 4, 2, 5):
        Shelf.holds(held)
        shelf.sync()
    serve()

    [data] = receiver.of("sync")
    assert [item["text"].partition("holds ")[2][0] for item in data["items"]] == ["3", "5"]


def test_a_pattern_is_told_once_and_only_to_addresses_older_than_it(desk, bot, listen, browse, run):
    early = listen("--on", "pattern")
    record(bot, losing_segment(n=30, strategy="Fade"))
    late = listen("--on", "pattern", name="late")
    reflecting.work(desk.account, {})
    serve()
    run("reflect", "daily")
    serve()

    [data] = early.of("pattern")
    [fade] = [item for item in data["items"] if item["text"].startswith("Fade trades")]
    assert "Fade trades" in opened(browse, fade)
    assert "Fade trades" in opened(browse, data)
    assert late.alerts == []


def test_a_week_is_reported_once_however_often_it_is_revised(bot, listen, run, browse):
    receiver = listen("--on", "report")
    for pnl in (25, -5):
        bot.trade(pnl, closed=(MONDAY + timedelta(hours=3)).isoformat(), timestamp=MONDAY.isoformat())
        run("reflect", "weekly", "--date", MONDAY.date())
        run("reflect", "daily", "--date", MONDAY.date())
        serve()

    [data] = receiver.of("report")
    assert data["count"] == 1
    assert data["items"][0]["text"].endswith("of which 1 won. Net in USD, without any other currency: +25.00.")
    assert "20.00" in opened(browse, data)
