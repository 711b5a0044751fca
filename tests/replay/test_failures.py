"""What the site says once a mismatch has been found, and the check that goes on from the last verified entry."""

import io
import json

import pytest
from django.core.management import call_command
from django.db import connection
from django.test import Client

from audit import checkpoints
from audit.errors import Fault
from memory.accounts import people
from memory.jobs.registry import checking_new_entries
from memory.replay import verify as verifying
from memory.replay.integrity import Integrity
from memory.replay.verify import verify, verify_new
from tests.replay.tampering import rewriting, sql
from tests.support import document, fill, text_of

BANNER = "This account failed its last check"
PAGES = ("/activity/", "/learned/", "/notes/", "/performance/", "/audit/", "/audit/period/", "/trades/default/a/")


def edit(desk, change, key="a"):
    desk.tampered = True
    sql(f"UPDATE memory_trade SET {change} WHERE key = '{key}' AND valid_to IS NULL")


def label(browse, path="/notes/"):
    return " ".join(document(browse.get(path)).find_class("ledger")[0].text_content().split())


def test_the_label_says_how_far_each_check_went_and_when(noon, desk, bot, browse):
    bot.trade(-400, trade_id="a")
    last = desk.entries()[-1].index
    verify(desk.account)
    whole = f"Ledger verified up to entry {last} on 2026-03-18 12:00"
    assert label(browse) == whole
    bot.trade(5)
    assert label(browse) == f"{whole} · 2 newer not checked yet"
    verify_new(desk.account)
    assert label(browse) == f"{whole}, and later entries up to {last + 2} on 2026-03-18 12:00"


def test_going_on_agrees_with_every_kind_of_entry(desk, request):
    verify(desk.account)
    request.getfixturevalue("everything")
    integrity = verify_new(desk.account)
    assert (integrity.fault, integrity.check.reach) == ("", len(desk.entries()))
    assert integrity.check.root == desk.checkpoint.root.hex()


def test_going_on_costs_the_same_however_long_the_ledger(desk, bot):
    costs = []
    for older in (3, 40):
        for _ in range(older):
            bot.trade(1)
        checkpoints.sign(desk.account.log_id)
        verify(desk.account)
        bot.trade(1)
        read = []
        verify_new(desk.account, lambda: read.append(1))  # noqa: B023
        costs.append(len(read))
    assert costs == [2, 2]


@pytest.mark.parametrize(
    ("tamper", "found"),
    [
        (lambda desk: edit(desk, "net_pnl = '400'"), "net_pnl is '400', but the ledger gives '-400'"),
        (lambda desk: sql("DELETE FROM memory_trade WHERE key = 'a' AND valid_to IS NULL"), "trade 'a' is missing"),
        (lambda desk: sql(rewriting(desk.entries()[-1], b'"-400"', b'"400"')), "the ledger gives '400'"),
        (lambda desk: sql(rewriting(desk.entries()[1], b"scout", b"other")), "is not the one that was verified"),
        (lambda desk: sql('DELETE FROM audit_entry WHERE "index" = (SELECT size - 1 FROM audit_log)'), "is missing"),
    ],
)
def test_going_on_finds_what_was_changed_since(desk, bot, tamper, found):
    verify(desk.account)
    bot.trade(-400, trade_id="a")
    checkpoints.sign(desk.account.log_id)
    desk.tampered = True
    tamper(desk)
    assert found in verify_new(desk.account).fault


def test_a_failure_stands_until_a_whole_check_and_then_stays_in_the_history(desk, bot, browse):
    bot.trade(-400, trade_id="a")
    edit(desk, "net_pnl = '400'")
    verify(desk.account)
    bot.trade(1)
    assert verify_new(desk.account).fault
    assert all(BANNER in text_of(browse.get(path)) for path in PAGES)
    assert label(browse, "/audit/overview/") == "1 of 1 account failed a check"

    call_command("rebuild", stdout=io.StringIO())
    assert "1 failed, and a later one passed" in text_of(browse.get("/audit/"))
    for page in map(text_of, map(browse.get, ("/audit/integrity/", "/audit/period/"))):
        assert BANNER not in page
        assert "net_pnl is '400', but the ledger gives '-400'. Then its rows were rebuilt from the entries." in page


def test_a_page_that_was_open_before_a_failure_is_loaded_again_and_only_once(desk, bot, browse):
    bot.trade(-400, trade_id="a")
    edit(desk, "net_pnl = '400'")
    verify(desk.account)
    path, swap = "/activity/?domain=all", {"HX-Request": "true", "HX-Target": "results"}
    assert browse.get(path, headers=swap)["HX-Redirect"] == path
    [sent] = document(browse.get(path)).xpath("//main/@hx-headers")
    assert "400.00" in text_of(browse.get(path, headers=swap | json.loads(sent)))


def test_a_check_does_not_clear_what_was_found_while_it_ran(desk, bot):
    bot.trade(-400, trade_id="a")
    checkpoints.sign(desk.account.log_id)
    desk.tampered, entry = True, desk.entries()[-1]

    def tamper_once_it_was_read():
        read.append(1)
        if len(read) == entry.index + 1:
            sql(rewriting(entry, b'"-400"', b'"400"'))
            with pytest.raises(Fault):
                checkpoints.sign(desk.account.log_id)

    read = []
    assert verify(desk.account, tamper_once_it_was_read).fault == ""
    assert Integrity.of(desk.account).failure.found_by == "the signing of a checkpoint"


def test_any_risk_manager_can_start_a_check(desk, bot, monkeypatch):
    bot.trade(-400, trade_id="a")
    rita = Client(headers={"Accept": "text/html"})
    rita.force_login(people.create_person(username="rita", role="risk_manager"))
    [button] = document(rita.get("/audit/")).xpath("//a[text()='Check now']/@href")
    assert "The check passed" in text_of(rita.post(button, follow=True))

    edit(desk, "net_pnl = '400'")
    monkeypatch.setattr(verifying, "_AT_ONCE", 0)
    assert "rita asked for a check" in text_of(rita.post(button, follow=True))
    assert checking_new_entries.work(desk.account, {})
    assert "1 failed check needs your attention" in text_of(rita.get("/audit/"))
    page = text_of(rita.get("/audit/integrity/"))
    assert "as found by a check that rita started" in page
    assert "rita asked" not in page


@pytest.mark.parametrize("path", [*PAGES, "/audit/overview/"])
@pytest.mark.parametrize("change", ["net_pnl = 'NaN'", "net_pnl = 'lots'"])
def test_a_row_that_is_no_number_gives_the_banner(desk, bot, feed, browse, path, change):
    if "NaN" not in change and connection.vendor != "sqlite":
        pytest.skip("only SQLite stores any text in any column")
    desk.limit(max_drawdown=1000)
    bot.trade(-400, trade_id="a")
    edit(desk, change)
    sql("UPDATE memory_account SET generation = '00000000000000000000000000000001'")  # as after a restart
    response = browse.get(path)
    assert response.status_code == 200
    assert "failed" in text_of(response)
    assert f"trade 'a': {change.split()[0]} is" in Integrity.of(desk.account).fault


def test_a_call_that_meets_such_a_row_says_so(desk, bot, feed):
    feed.fills(fill(1, "buy", 1, 5))
    desk.tampered = True
    sql("UPDATE memory_trade SET quantity = 'NaN'")
    assert bot.get("/activity/list", expect=409)["error"]["code"] == "verification_failed"
