"""A view of the past keeps its moment, and says which of its parts are today's."""

from datetime import datetime, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from audit import clock
from memory.accounts import people
from memory.models import ReflectionReport
from memory.risk.halts import halt
from tests.learning.histories import found, losing_segment, record
from tests.support import document, text_of
from tests.support.witnesses import link_named, rows_in

A_DAY = timedelta(days=1)


def test_a_report_gives_the_time_at_which_it_was_made_and_the_entries_then(noon, desk, bot, browse):
    halt(agent="other", reason="A pause.", **desk.by_owner)
    size = desk.size
    with clock.stopped_at(noon + A_DAY):
        bot.trade(5)
        shown = text_of(browse.get("/audit/period/", {"as_of": noon.isoformat()}))
    assert "Made on 2026-03-19 12:00 for" in shown
    assert f"It is as of 2026-03-18 12:00:00, when the ledger had {size} entries." in shown
    assert "Today: Ledger not verified yet" in shown
    assert "had been halted since" in shown
    assert "stands now" not in shown


def test_switching_account_keeps_the_moment_and_not_the_day(noon, open_desk, browse):
    open_desk(timezone="Asia/Tokyo")
    open_desk("other", timezone="America/New_York")
    with clock.stopped_at(noon + A_DAY):
        link = link_named(browse.get("/performance/", {"account": "default", "as_of": "2026-03-18"}), "other")
        assert "As of 2026-03-18 10:59:59" in text_of(browse.get(link))


def test_no_link_or_form_drops_the_moment_unannounced(everything, browse):
    as_of, dropped = clock.now().isoformat(), set()
    pages = ["/audit/period/", "/audit/", "/learned/recall/", "/learned/reports/", "/events/default/e/"]
    pages += [f"/audit/{name}/" for name in ("scorecard", "reconciliation", "lists", "exports")] + ["/notes/"]
    for path in pages:
        page = document(browse.get(path, {"as_of": as_of, "symbol": "XAUUSD"}))
        for link in page.xpath(
            "//a[starts-with(@href, '/') or starts-with(@href, '?')][not(contains(@href, '/admin/'))]"
        ):
            kept = parse_qs(urlsplit(link.get("href")).query).get("as_of", [])
            if list(map(datetime.fromisoformat, kept)) != [datetime.fromisoformat(as_of)]:
                dropped.add(" ".join(link.text_content().split()))
        assert not page.xpath("//form[@method='get'][not(.//input[starts-with(@name, 'as_of')])]")
    not_of_the_record = {"API reference", "Set a password", "Change your password", "Download a checkpoint"}
    not_of_the_record.add("Second factor")
    assert dropped - not_of_the_record == {"Back to now", "All accounts as of now"}


@pytest.mark.parametrize("what", ["trade", "event", "report"])
def test_what_was_recorded_later_says_when(noon, bot, browse, what):
    with clock.stopped_at(noon + A_DAY):
        bot.trade(5, trade_id="a/b")
        bot.post("/decision/record_event", {"event_id": "a/b", "decision": "FILTERED", "strategy": "Carry"})
        bot.post("/reflect/run_daily", {"date": "2026-03-19"})
        recorded = ReflectionReport.objects.get().key
        path = f"/reports/default/{recorded}/" if what == "report" else f"/{what}s/default/a%2Fb/"
        early = browse.get(path, {"as_of": noon.isoformat()})
        assert early.status_code == 404
        assert f"This {what} had not been recorded yet" in text_of(early)
        assert "It was recorded on 2026-03-19 12:00:00" in text_of(early)
        for label in ("See it as it is now", "See it as first recorded"):
            assert browse.get(link_named(early, label)).status_code == 200


def test_a_pattern_that_was_found_later_links_to_today(bot, browse):
    as_of = clock.now().isoformat()
    record(bot, losing_segment(strategy="Fade"))
    early = browse.get(f"/learned/patterns/{found(bot, strategy='Fade')['pattern_id']}/", {"as_of": as_of})
    assert "This pattern was not found then" in text_of(early)
    assert browse.get(link_named(early, "See it as it is now")).status_code == 200
    assert "not found then" not in text_of(browse.get("/learned/patterns/PAT-none/", {"as_of": as_of}))


def test_someone_who_may_not_see_the_account_learns_nothing(bot):
    bot.trade(5, trade_id="a")
    stranger = Client(headers={"Accept": "text/html"})
    stranger.force_login(people.create_person(username="ann", role="trader"))
    answers = [stranger.get(path, {"as_of": "2020-01-01"}) for path in ("/trades/default/a/", "/trades/nobody/b/")]
    assert {one.status_code for one in answers} == {404}
    assert text_of(answers[0]) == text_of(answers[1])


def test_a_report_of_the_past_lists_every_restatement_once(noon, bot, browse):
    with clock.stopped_at(noon + A_DAY):
        for number in range(12):
            bot.trade(-number - 1, trade_id=f"late-{number:02}", closed="2026-02-10T00:00:00Z")
        page = browse.get("/audit/period/", {"as_of": noon.isoformat()})
    listed = [(row[0], row[2]) for row in rows_in(page, "restated")]
    assert listed == [(f"late-{number:02} XAUUSD", f"net -{number + 1}.00 USD") for number in range(12)]
    assert "12 trades have been restated since, as listed below." in text_of(page)
    assert text_of(page).count("late-00") == 1
