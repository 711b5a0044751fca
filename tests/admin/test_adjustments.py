"""Deciding on an adjustment's own page."""

import pytest

from memory.models import Adjustment
from tests.learning.adjustments.steps import most, play
from tests.support import document, text_of
from tests.support.oversight import browsing_as
from tests.support.witnesses import press


@pytest.fixture
def page(noon, desk, bot, browse):
    """That of a cut, which a streak of losses has put in force."""
    desk.limit(max_lot_size=1)
    play(bot, "LLLLL")
    assert float(most(bot)) < 1
    return document(browse.get("/admin/memory/adjustment/")).xpath("//*[@id='result_list']//tbody//a/@href")[0]


def row_of(page):
    key = Adjustment.objects.get(pk=page.split("/")[4]).key
    return Adjustment.objects.current().get(key=key)


def test_it_is_rejected_and_then_approved_there(page, browse):
    press(browse, page, "Reject")
    assert (row_of(page).status, row_of(page).applied_at) == ("rejected", None)
    press(browse, browse.get(page).url, "Approve")
    assert (row_of(page).status, row_of(page).reviewed_by) == ("applied", "owner")


def test_a_decision_on_what_has_changed_meanwhile_is_not_recorded(page, desk, browse):
    press(browse, page, "Reject")
    size = desk.size
    assert "nothing was recorded" in text_of(browse.post(page, {"do": "approve"}, follow=True))
    assert desk.size == size


def test_one_that_has_ended_says_so_and_has_no_buttons(page, bot, browse):
    play(bot, "WWWWW")
    shown = browse.get(page, follow=True)
    assert "Ended" in text_of(shown)
    assert not document(shown).xpath("//main//button")


def test_a_risk_manager_reads_it_and_cannot_decide(page, desk):
    reader = browsing_as(desk, "risk_manager")
    assert "In force" in text_of(reader.get(page))
    assert not document(reader.get(page)).xpath("//main//button")
    assert reader.post(page, {"do": "reject"}).status_code == 403
