from datetime import timedelta

import pytest

from audit import clock
from tests.admin.journal.forms import as_shown, save, text_in
from tests.support import text_of
from tests.support.witnesses import link_named

DAY = "/admin/day-note/?day=2026-03-17"
DAYS_TRADES = "/activity/?start=2026-03-17&end=2026-03-17"


def test_words_on_a_day_are_shown_wherever_it_is_opened(noon, desk, browse):
    form = link_named(browse.get(DAYS_TRADES), "Write about this day")
    assert save(browse, form, words="Slept badly. <i>").redirect_chain == [(DAYS_TRADES, 302)]
    reports = [f"/reports/default/REFL-2026-{name}/" for name in ("03-17", "W12")]
    for page in (DAYS_TRADES, DAYS_TRADES.replace("activity", "performance"), *reports):
        assert "Slept badly. <i>" in text_in(browse.get(page), "own-words")
    for page in ("/activity/", "/activity/?start=2026-03-16&end=2026-03-16", "/reports/default/REFL-2026-W11/"):
        assert "Slept badly" not in text_of(browse.get(page))


def test_a_week_is_named_by_its_number_or_by_any_of_its_days(noon, desk, browse):
    save(browse, "/admin/day-note/?week=2026-W12", words="Patient.")
    assert as_shown(browse.get("/admin/day-note/?week=2026-03-22"))["words"] == "Patient."
    shown = text_in(browse.get("/activity/?start=2026-03-16&end=2026-03-18"), "own-words")
    assert "Week of 16 March 2026" in shown


def test_each_change_is_a_version_and_the_past_keeps_its_own(noon, desk, browse):
    sent, size = as_shown(browse.get(DAY)) | {"words": "First."}, desk.size
    assert [browse.post(DAY, sent).status_code for _ in range(2)] == [302, 302]
    with clock.stopped_at(noon + timedelta(hours=2)):
        assert "version 2 · Edit Second." in text_in(save(browse, DAY, words="Second."), "own-words")
        assert "First." in text_in(browse.get(f"{DAYS_TRADES}&as_of=2026-03-18T13:00:00Z"), "own-words")
        assert "Second." not in text_of(save(browse, DAY, words=""))
    assert desk.size == size + 3
    assert "First." in text_in(browse.get(DAY), "versions")


def test_a_stale_edit_keeps_its_text_and_shows_the_other(noon, desk, browse):
    stale = as_shown(browse.get(DAY))
    save(browse, DAY, words="From the phone.")
    refused = browse.post(DAY, stale | {"words": "From the desk."})
    assert "while you were writing" in text_of(refused)
    assert "From the phone." in text_in(refused, "versions")
    assert "From the desk." in text_in(browse.post(DAY, as_shown(refused), follow=True), "own-words")


def test_without_a_date_it_is_today_on_the_accounts_clock(noon, desk, browse):
    desk.configure(timezone="Pacific/Auckland")
    form = browse.get("/admin/day-note/")
    assert "Thursday 19 March 2026" in text_of(form)
    with clock.stopped_at(noon + timedelta(days=1)):
        saved = browse.post("/admin/day-note/", as_shown(form) | {"words": "Written past midnight."})
    assert saved.url.endswith("start=2026-03-19&end=2026-03-19")


@pytest.mark.parametrize("query", ["day=2026-02-30", "day=2026-W12", "week=2026-W60", "week=9999-12-31"])
def test_what_is_no_day_or_week_is_named(noon, desk, browse, query):
    assert f"'{query.partition('=')[2]}' is not a" in text_of(browse.get(f"/admin/day-note/?{query}"))
