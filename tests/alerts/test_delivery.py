from datetime import timedelta

import pytest
from cryptography.fernet import Fernet

from audit import clock
from memory.alerts import webhooks
from memory.alerts.courier import Courier
from memory.jobs.registry import alerting
from memory.models import AlertAddress, AlertCursor, AlertMessage
from memory.replay.epochs import start_epoch
from memory.replay.rebuild import rebuild
from memory.risk.halts import halt
from tests.alerts.conftest import SITE, collect, send, serve
from tests.replay.tampering import undone


def stop(desk, agent):
    halt(**desk.by_owner, agent=agent, reason="too fast")


def agents(receiver):
    return [[item["agent"] for item in data["items"]] for data in receiver.of("halt")]


def test_an_import_with_400_breaches_is_one_message(desk, listen, monkeypatch):
    monkeypatch.setattr("memory.alerts.entries._AT_ONCE", 150)
    desk.limit(max_lot_size=1)
    receiver = listen()
    rows = [f"{n},S{n},buy,2,2026-02-02 10:00,100,2026-02-02 11:00,101,2" for n in range(400)]
    desk.load("\n".join(["Trade ID,Symbol,Side,Quantity,Open Time,Open Price,Close Time,Close Price,Profit", *rows]))
    serve()

    [alert] = receiver.alerts
    assert (alert["type"], alert["data"]["count"], len(alert["data"]["items"])) == ("breach", 400, 5)
    assert (alert["data"]["title"], alert["data"]["url"]) == ("default: 400 breaches", f"{SITE}/audit/?account=default")


def test_a_bot_that_is_refused_in_a_loop_gets_a_message_each_half_minute(desk, bot, listen):
    desk.limit(max_lot_size=0.01)
    receiver, start = listen(), clock.now()
    for second in range(34):
        with clock.stopped_at(start + timedelta(seconds=second)):
            bot.decide(expect=422, trade_id=f"t{second}")
            serve(after=0)
    send(after=36)

    assert [data["count"] for data in receiver.of("refusal")] == [31, 3]


def test_slow_refusals_are_held_to_ten_messages_in_ten_minutes_and_none_is_lost(desk, bot, listen):
    desk.limit(max_lot_size=0.01)
    receiver = listen()
    for number in range(13):
        bot.decide(expect=422, trade_id=f"t{number}")
        serve()
    assert len(receiver.taken) == 10
    send(after=610)

    assert [request.json["data"]["count"] for request in receiver.taken] == [1] * 10 + [3]


def test_a_retry_is_the_same_message_after_ever_longer_waits(desk, listen, run):
    receiver, start = listen(), clock.now()
    receiver.status, tried_at = 503, []
    with clock.stopped_at(start):
        stop(desk, "first")
        collect()
        for second in range(2, 33):
            before = len(receiver.requests)
            send(after=second)
            tried_at += [second] * (len(receiver.requests) - before)
    assert tried_at == [2, 4, 8, 16, 32]

    for number in range(7):
        stop(desk, f"bot{number}")
        collect()
    [listed] = run("alert", "list", "--json")["alerts"]
    assert (listed["waiting"], listed["error"]) == (8, "The receiver answered HTTP 503.")
    assert AlertMessage.objects.count() == 2
    assert alerting.work(desk.account, {}) == ["hook: The receiver answered HTTP 503."]

    receiver.status = 204
    send(after=70)
    assert agents(receiver) == [["first"], ["bot0", "bot1", "bot2", "bot3", "bot6"]]
    assert len({(request.headers["webhook-id"], request.body) for request in receiver.requests}) == 2
    [listed] = run("alert", "list", "--json")["alerts"]
    assert (listed["waiting"], listed["error"], bool(listed["last_delivery"])) == (0, None, True)


def test_a_message_that_is_always_refused_lets_other_kinds_pass(desk, listen):
    receiver = listen()
    receiver.fault_for = lambda request: "503" if request.json["type"] == "halt" else None
    stop(desk, "scout")
    for size in (1, 2):
        desk.limit(max_lot_size=size)
    serve()
    send(after=10)

    assert [alert["type"] for alert in receiver.alerts] == ["loosened"]


def test_a_redirect_is_not_followed(desk, listen, monkeypatch):
    receiver = listen()
    monkeypatch.setattr(
        "tests.connections.stand_in._Handler._send",
        lambda handler, *reply: handler.wfile.write(b"HTTP/1.0 307 Moved\r\nLocation: /elsewhere\r\n\r\n"),
    )
    stop(desk, "scout")
    serve()

    assert [request.path for request in receiver.requests] == ["/t0ken"]
    assert "redirect (HTTP 307)" in AlertAddress.objects.get().error


def test_a_receiver_that_hangs_is_given_up_until_the_next_try(desk, listen, monkeypatch):
    monkeypatch.setattr(webhooks, "TIMEOUT", 0.05)
    listen().faults[1] = "hang"
    stop(desk, "scout")
    serve()

    assert "did not answer" in AlertAddress.objects.get().error
    assert AlertMessage.objects.get().tries == 1


def test_a_rebuild_and_a_new_epoch_repeat_nothing_and_lose_nothing(desk, listen):
    receiver = listen()
    stop(desk, "told")
    serve()
    stop(desk, "before")
    rebuild(desk.account)
    start_epoch(**desk.by_owner, reason="a new key")
    stop(desk, "after")
    serve()

    assert agents(receiver) == [["told"], ["before", "after"]]


def test_entries_that_take_the_place_of_lost_ones_are_told(desk, listen):
    stop(desk, "old")
    receiver = listen()
    with undone():
        stop(desk, "lost")
        stop(desk, "also-lost")
        collect()
        cursor = AlertCursor.objects.get()
    cursor.save()
    stop(desk, "new")
    serve()

    assert agents(receiver) == [["new"]]


def test_an_address_for_all_accounts_follows_later_ones_and_another_only_its_own(desk, open_desk, listen):
    everyone, own = listen("--all-accounts"), listen(name="own")
    stop(open_desk("gold"), "scout")
    serve()

    assert [data["url"] for data in everyone.of("halt")] == [f"{SITE}/audit/?account=gold"]
    assert own.alerts == []


def test_an_archived_account_still_delivers_what_happened_before(open_desk, listen, run):
    gold = open_desk("gold")
    receiver = listen("--account", "gold")
    stop(gold, "scout")
    gold.configure(archived=True)
    serve()

    assert agents(receiver) == [["scout"]]
    assert run("alert", "remove", "hook", "--account", "gold") == "Removed hook."


def test_an_address_of_another_home_says_so_and_keeps_its_alerts(desk, listen, settings, tmp_path):
    listen()
    settings.CONNECTION_KEY = tmp_path / "key"
    settings.CONNECTION_KEY.write_bytes(Fernet.generate_key())
    stop(desk, "scout")
    serve()

    assert "restore without keys" in AlertAddress.objects.get().error
    assert AlertMessage.objects.count() == 1


@pytest.mark.parametrize(("has_address", "queries"), [(False, 1), (True, 5)])
def test_an_idle_round_costs_a_few_reads(open_desk, listen, django_assert_num_queries, has_address, queries):
    gold = open_desk("gold")
    if has_address:
        listen()
    stop(gold, "unwatched")

    with django_assert_num_queries(queries):
        assert Courier().make_round() == []
