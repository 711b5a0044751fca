import json
from contextlib import ExitStack
from datetime import timedelta
from unittest import mock

import pytest
from django.db import OperationalError, connection
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from audit import clock, failures
from memory.accounts.tokens import revoke_tokens
from memory.alerts.addresses import add_address
from memory.jobs.registry import JOBS, Job
from memory.models import AlertAddress
from memory.replay.verify import verify
from tests.connections.conftest import connect, empty_shelf, shelf  # noqa: F401
from tests.connections.shelf import Shelf
from tests.faults.test_load import answer_on, begun, posting
from tests.faults.test_outages import connected
from tests.jobs.conftest import eventually, turn  # noqa: F401
from tests.support import decision, document


def parsed(content):
    """Each sample, by its name and then its labels' values in the order of their names."""
    families = text_string_to_metric_families(content.decode())
    return {
        (sample.name.removeprefix("tradememory_"), *dict(sorted(sample.labels.items())).values()): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.fixture
def scrape(desk):
    monitor = desk.agent("prometheus", "monitor")
    return lambda: parsed(monitor.client.get("/metrics").content)


def test_only_a_monitor_reads_metrics(desk, browse, settings):
    for kind in ("bot", "assistant", "feed", "reader", "hook"):
        assert "token of a monitor" in desk.agent(kind, kind).get("/metrics", expect=401)["detail"]
    assert browse.get("/metrics").status_code == 401
    settings.TRUST_LOCAL = ("default", "local")
    assert Client().get("/metrics", headers={"Host": "localhost"}).status_code == 401
    monitor = desk.agent("prometheus", "monitor")
    assert monitor.client.get("/metrics")["Content-Type"].startswith("text/plain; version=0.0.4")
    revoke_tokens(which="prometheus", **desk.by_owner)
    monitor.get("/metrics", expect=401)


def test_a_monitor_opens_nothing_else(desk):
    monitor = desk.agent("prometheus", "monitor")
    monitor.get("/trade/get_active", expect=401)
    monitor.get("/audit/export", expect=401)
    monitor.decide(expect=401)
    monitor.post(f"/hooks/{monitor.token}", decision(), expect=401)


def test_memory_settings_makes_a_monitor(desk, browse):
    form = {"account": desk.account.pk, "agent": "prometheus", "kind": "monitor"}
    page = document(browse.post("/admin/memory/token/add/", form, follow=True))
    assert "name every account" in page.text_content()
    token = page.get_element_by_id("token").text
    assert Client().get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_a_job_is_late_once_its_interval_has_passed(noon, scrape, turn, monkeypatch):  # noqa: F811
    errors = ["the venue said zqx"]
    monkeypatch.setitem(JOBS, "Syncing", job := Job(lambda account, cursor: errors, "Syncing", 90))
    turn(job)
    assert (scrape()["job_lag_seconds", "default", "Syncing"], scrape()["job_failing", "default", "Syncing"]) == (0, 1)
    errors.clear()
    with clock.stopped_at(noon + timedelta(seconds=100)):
        assert scrape()["job_lag_seconds", "default", "Syncing"] == 10
        turn(job)
        found = scrape()
    assert found["job_lag_seconds", "default", "Syncing"] == found["job_failing", "default", "Syncing"] == 0
    assert found["job_last_failure_timestamp_seconds", "default", "Syncing"] == noon.timestamp()
    assert ("job_failing", "default", "Backing up") not in found


def test_verification_of_every_account(desk, open_desk, scrape):
    other = open_desk("other")
    verify(other.account)
    other.agent("late")
    failures.mark_failed("gone", "the account is gone", "a test")
    found = scrape()
    assert found["verification_unchecked_entries", "default"] == found["ledger_entries", "default"] == desk.size
    assert found["verification_last_run_timestamp_seconds", "default"] == 0
    assert found["verification_unchecked_entries", "other"] == 1
    assert (found["verification_failed", "other"], found["verification_failed", "gone"]) == (0, 1)


def test_a_connection_that_differs_and_then_goes_stale(noon, shelf, scrape):  # noqa: F811
    assert ("connection_differences", "default", "venue") not in scrape()
    Shelf.fill("buy", 1, 100)
    Shelf.holds(3)
    shelf.sync()
    found = scrape()
    assert found["connection_differences", "default", "venue"] == 1
    assert found["connection_last_success_timestamp_seconds", "default", "venue"] == noon.timestamp()
    assert found["connection_stale", "default", "venue"] == found["connection_failing", "default", "venue"] == 0
    with clock.stopped_at(noon + timedelta(days=2)):
        assert scrape()["connection_stale", "default", "venue"] == 1


def test_alerts_that_wait(noon, desk, scrape):
    address, _ = add_address(name="desk", url="http://127.0.0.1:9/zqx", **desk.by_owner)  # nothing is sent
    for count in (2, 3):
        address.messages.create(account_name="default", kind="halt", count=count, began_at=noon, grew_at=noon)
    AlertAddress.objects.update(failures=4, error="zqx")
    found = scrape()
    assert (found["alerts_waiting", "default", "desk"], found["alert_failures", "default", "desk"]) == (5, 4)
    assert "zqx" not in str(found)


def test_a_wait_for_the_lock_that_fails_is_counted(desk, scrape):
    before = scrape()
    locked = mock.patch("audit.deadline.database_deadline", side_effect=OperationalError("database is locked"))
    with locked, pytest.raises(OperationalError):
        desk.agent("late")
    desk.agent("in time")
    after = scrape()
    assert after["lock_failures_total",] - before["lock_failures_total",] == 1
    assert after["lock_wait_seconds_count",] - before["lock_wait_seconds_count",] == 2
    assert after["lock_waiters",] == 0


def test_ready_asks_the_database_and_is_not_redirected(db, settings):
    settings.SECURE_SSL_REDIRECT = True
    client = Client()
    assert client.get("/ready").json()["status"] == "ready"
    assert client.get("/metrics").status_code == 301

    def away(*statement):
        raise OperationalError("the server at db.example.com is away")

    with connection.execute_wrapper(away):
        response = client.get("/ready")
        assert client.get("/health").status_code == 200
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert b"example" not in response.content


def test_the_server_counts_requests_and_waiters(installation):
    bot, monitor = (installation.run("token", "create", kind, "--kind", kind) for kind in ("bot", "monitor"))
    with installation.serving() as server, ExitStack() as clients:

        def scrape():
            return parsed(server.send("/metrics", token=monitor)[2])

        with connected(installation) as database:
            database.execute("BEGIN" if installation.cluster else "BEGIN IMMEDIATE")
            database.execute("UPDATE audit_log SET size = size")
            bodies = [json.dumps(decision(trade_id=f"t{number}")) for number in range(6)]
            writes = [clients.enter_context(begun(server, posting(bot, body))) for body in bodies]
            eventually(lambda: scrape()["lock_waiters",] >= 4 and scrape()["requests_waiting", "writes"] == 2)
            assert scrape()["requests_running", "writes"] == 4
            assert server.call("/ready")[0] == 200
            database.execute("ROLLBACK")
        assert [answer_on(client).status for client in writes] == [200] * 6
        server.send("/trade/get_active")
        found = scrape()
    assert found["requests_total", "writes", "200"] == found["request_seconds_count", "writes"] == 6
    assert (found["requests_total", "reads", "401"], found["requests_waiting", "writes"]) == (1, 0)
