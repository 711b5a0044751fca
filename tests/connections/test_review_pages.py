"""What Audit, Activity and the audit tool say of connections."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit import clock
from memory.connections import setup
from memory.connections.venue import Holdings, VenueError
from memory.models import Import
from memory.performance.trade_table import trade_tables
from memory.replay.rebuild import rebuild
from tests.connections.shelf import Shelf
from tests.mcp.conftest import Host
from tests.support import document, text_of
from tests.support.witnesses import link_named, rows_in

DIFFERENCE = "BTC-PERP: the venue holds 3 long, and the ledger 2 long."
NOTICES = "/activity/connections/"


@pytest.fixture
def agreeing(noon, shelf):
    Shelf.fill("buy", 2, 100)
    Shelf.holds(2)
    shelf.sync()
    return shelf


def part(response, element_id):
    return " ".join(document(response).get_element_by_id(element_id).text_content().split())


def fail(venue, at):
    raise VenueError("The shelf fell down.")


def test_audit_says_as_of_when_it_agrees(noon, agreeing, browse):
    assert "Agrees with the venue as of 2026-03-18 12:00." in part(browse.get("/audit/"), "connections")
    with clock.stopped_at(noon + timedelta(minutes=65)):
        agreeing.sync()
        assert "Agrees with the venue as of 2026-03-18 13:05." in part(browse.get("/audit/"), "connections")
        assert "venue Agrees" in part(browse.get("/audit/overview/"), "standings")
        assert part(browse.get("/activity/"), "connection-notices") == ""


@pytest.mark.parametrize("why", ["is paused", "sync failed", "missed its syncs", "was voided"])
def test_an_old_agreement_does_not_look_current(noon, agreeing, desk, browse, why):
    with clock.stopped_at(noon + timedelta(minutes=61 if why == "missed its syncs" else 5)):
        if why == "is paused":
            setup.set_status(**agreeing.named, status="paused")
        if why == "sync failed":
            Shelf.fill("buy", 1, 100)
            Shelf.before_page = fail
            agreeing.sync()
        if why == "was voided":
            desk.void(Import.objects.get().key)
        for path in ("/audit/", "/audit/period/", "/admin/connections/"):
            said = part(browse.get(path), "connections")
            assert "Last agreed with the venue on 2026-03-18 12:00. That may no longer hold." in said
            assert why in said
            assert "Agrees" not in said
        assert "venue last agreed on 2026-03-18" in part(browse.get("/audit/overview/"), "standings")


def test_a_fresh_sync_of_an_old_statement_is_no_current_agreement(noon, shelf, browse, monkeypatch):
    old = Holdings(noon - timedelta(days=9), [], unchecked=["The shelf shows no balance."])
    monkeypatch.setattr(Shelf, "holdings", lambda venue, cursor: old)
    shelf.sync()
    said = part(browse.get("/audit/"), "connections")
    assert "Last agreed with the venue on 2026-03-09 12:00. That may no longer hold." in said
    assert "What this does not cover:The shelf shows no balance." in said


def test_what_was_never_compared_does_not_agree(shelf, browse, monkeypatch):
    assert "Not compared with the venue yet." in part(browse.get("/audit/"), "connections")
    monkeypatch.setattr(Shelf, "holdings", lambda venue, cursor: None)
    shelf.sync()
    assert "Not compared: it gives no positions" in part(browse.get("/audit/"), "connections")


def test_a_difference_shows_wherever_the_account_is_judged(agreeing, desk, browse):
    Shelf.holds(3)
    agreeing.sync()
    audit, report = browse.get("/audit/"), browse.get("/audit/period/")
    assert document(audit).xpath("//*[contains(@class, 'finding')]/@id") == ["open-items", "differences"]
    assert part(audit, "open-items").startswith("1 difference from the venue needs your attention")
    assert [row[1] for row in rows_in(audit, "differences")] == [DIFFERENCE]
    assert "Agrees" not in text_of(audit)
    assert "Differences from the venue 1" in part(report, "findings")
    assert DIFFERENCE in part(report, "connections")
    assert "venue 1 difference" in part(browse.get("/audit/overview/"), "standings")
    assert DIFFERENCE in text_of(browse.get(link_named(browse.get("/activity/"), "See the difference")))
    chain = Host(desk.account, "reader").call("verify_audit_chain")
    [check] = chain["connections"]
    assert (chain["verified"], check["verdict"], check["differences"]) == (True, "differs", [DIFFERENCE])


def test_a_difference_that_has_gone_stays_in_the_history(agreeing, desk, browse):
    for held in (3, 2):
        Shelf.holds(held)
        agreeing.sync()
    setup.set_status(**agreeing.named, status="removed")
    results = [row[1] for row in rows_in(browse.get("/audit/?section=comparisons"), "comparisons")]
    assert results[0] == "venue agreed with the venue. BTC-PERP: 2 at the venue, 2 in the ledger."
    assert results[1].startswith(f"venue differed from the venue. {DIFFERENCE}")
    changes = [row[1] for row in rows_in(browse.get("/audit/?section=connected"), "connected")]
    by = desk.actor.name
    assert changes == [f"{by} removed venue. kind: shelf", f"{by} saved venue as active. kind: shelf"]


def test_activity_shows_a_stale_connection_unless_it_is_paused(noon, agreeing, browse):
    with clock.stopped_at(noon + timedelta(hours=2)):
        activity = browse.get("/activity/")
        assert "venue has not synced since 2026-03-18 12:00" in part(activity, "connection-notices")
        assert "Stale" in part(browse.get(link_named(activity, "See why")), "connection-venue")
        setup.set_status(**agreeing.named, status="paused")
        assert part(browse.get("/activity/"), "connection-notices") == ""


def test_activity_follows_a_first_sync_and_reloads_at_its_end(shelf, browse):
    Shelf.fill("buy", 1, 100)
    Shelf.fill("sell", 1, 100)
    assert "The first sync of venue is waiting to start." in text_of(browse.get("/activity/"))
    fetched = []
    Shelf.before_page = lambda venue, at: fetched.append(browse.get(NOTICES))
    shelf.sync()
    assert "is running: fill 1 (1 new records). Until it ends, the figures are incomplete." in text_of(fetched[1])
    assert browse.get(NOTICES).headers["HX-Refresh"] == "true"
    assert browse.post(NOTICES).status_code == 405


def test_activity_shows_a_stale_connection_while_the_server_warms(noon, agreeing, browse, monkeypatch):
    monkeypatch.setattr(trade_tables, "_warming", {})
    trade_tables.expect(agreeing.desk.account)
    with clock.stopped_at(noon + timedelta(hours=2)):
        activity = browse.get("/activity/?domain=all")
    assert "The server has just started" in part(activity, "warming")
    assert "Trades may be missing" in part(activity, "connection-notices")


def test_a_first_sync_that_fails_is_stale_at_once(shelf, browse):
    Shelf.fill("buy", 1, 100)
    Shelf.before_page = fail
    shelf.sync()
    assert "venue has never finished a sync" in part(browse.get("/activity/"), "connection-notices")


def test_the_past_shows_only_what_the_ledger_held_then(noon, agreeing, browse):
    def then():
        pages = [browse.get(path, {"as_of": "2026-03-18T15:00:00Z"}) for path in ("/audit/", "/audit/period/")]
        return [part(page, "connections") for page in pages]

    with clock.stopped_at(noon + timedelta(days=1)):
        before = then()
        Shelf.holds(3)
        agreeing.sync()
        Shelf.fill("buy", 1, 100)
        Shelf.before_page = fail
        agreeing.sync()
        assert then() == before
        assert before[0].endswith("venue The shelf Last agreed with the venue on 2026-03-18 12:00.")
        assert "connection-notices" not in browse.get("/activity/", {"as_of": "2026-03-18T15:00:00Z"}).text


def test_more_syncs_take_no_more_queries(agreeing, desk, browse):
    def queries_after(syncs):
        for _ in range(syncs):
            Shelf.fill("buy", 1, 100)
            agreeing.sync()
        rebuild(desk.account)  # which empties every cache
        with CaptureQueriesContext(connection) as queries:
            for path in ("/activity/", "/audit/", "/audit/overview/", "/audit/period/", "/admin/connections/"):
                assert browse.get(path).status_code == 200
        return len(queries)

    assert queries_after(1) >= queries_after(6)
