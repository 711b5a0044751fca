import pytest

from memory.models import LimitSet, Person
from memory.risk.limits import Limits
from tests.admin.test_memory_settings import change_url, submit
from tests.support import document, text_of

ADD = "/admin/memory/limitset/add/"


def form_values(response):
    return dict(document(response).get_element_by_id("limitset_form").form_values())


def test_every_limit_can_be_set_and_survives_an_edit_of_another(desk, browse):
    typed = {"max_lot_size": "1", "max_notional": "2", "risk_per_trade_percent": "3", "max_open_risk_percent": "4"}
    typed |= {"max_daily_loss": "5", "max_daily_loss_percent": "6", "max_drawdown": "7", "max_drawdown_percent": "8"}
    typed |= {"drawdown_from": "daily_close", "drawdown_stops_at": "9", "day_starts": "17:00 America/Chicago"}
    submit(browse, ADD, **typed, require_stop="on", count_open_risk="on")
    submit(browse, change_url(LimitSet), max_open_trades="2")
    assert desk.limit() == typed | {"require_stop": True, "count_open_risk": True, "max_open_trades": 2}
    page = document(browse.get(ADD))
    assert all(page.find_class(f"field-{name}") for name in Limits.model_fields)


def test_known_names_are_offered_and_an_unknown_one_is_warned_of(desk, browse):
    desk.agent("gold-bot").decide(strategy="<b>Up</b>")
    page = browse.get(ADD)
    offered = {one.get("id"): one.xpath("option/@value") for one in document(page).xpath("//datalist")}
    assert offered == {
        "agent-known": ["gold-bot"],
        "symbol-known": ["XAUUSD"],
        "session_constraints-known": ["asian", "london", "newyork"],
        "strategy_constraints-known": ["<b>Up</b>"],
    }
    assert "Known: <b>Up</b>." in text_of(page)
    saved = text_of(submit(browse, f"{ADD}?next=/notes/", agent="goldbot", allowed_sessions="london newyork"))
    assert "Did you mean 'gold-bot'?" in saved
    assert "Did you mean 'london' and 'newyork'" in saved


def test_the_last_reason_is_shown_and_not_brought_along(desk, browse):
    desk.limit(max_lot_size=5, reason="<i>News</i> week.")
    assert "The last was '<i>News</i> week.'" in text_of(browse.get(change_url(LimitSet)))
    size = desk.size
    submit(browse, change_url(LimitSet))
    assert desk.size == size
    submit(browse, change_url(LimitSet), max_lot_size="9")
    assert desk.entries()[-1].body["reason"] == ""


def test_an_allowed_risk_manager_tightens_and_keeps_what_was_typed_on_loosening(desk, client):
    desk.limit(max_lot_size=5)
    manager = Person.objects.create(username="rita", role="risk_manager")
    client.force_login(manager)
    assert client.get(change_url(LimitSet)).status_code == 200
    assert client.post(change_url(LimitSet), {"max_lot_size": "1"}).status_code == 403
    Person.objects.filter(pk=manager.pk).update(may_intervene=True)
    submit(client, change_url(LimitSet), max_lot_size="4")
    submit(client, ADD, symbol="XAUUSD", max_open_trades="1")
    assert [entry.actor["name"] for entry in desk.entries()[-2:]] == ["rita", "rita"]

    size = desk.size
    refused = submit(client, change_url(LimitSet), max_open_trades="2", max_notional="900", reason="Why not.")
    assert "Only an owner or a trader may loosen a limit. Max open trades: 1 → 2." in text_of(refused)
    assert form_values(refused).items() >= {"max_open_trades": "2", "max_notional": "900"}.items()
    assert "Why not." in form_values(refused)["reason"]
    assert desk.size == size
    assert client.get("/admin/memory/note/add/").status_code == 403


@pytest.mark.parametrize(
    ("asked", "lands"),
    [
        ("/notes/", "/notes/"),
        ("//elsewhere.invalid/", "/admin/memory/{}/?account=default"),
        ("javascript:x", "/admin/memory/{}/?account=default"),
    ],
)
def test_a_form_returns_to_the_page_of_this_site_that_linked_to_it(desk, browse, asked, lands):
    desk.limit(max_lot_size=5)
    changed = browse.post(f"{change_url(LimitSet)}?next={asked}", {"max_lot_size": "1"})
    note = {"account": desk.account.pk, "statement": "No Fridays.", "fact_type": "fact"}
    added = browse.post(f"/admin/memory/note/add/?next={asked}", note)
    assert (changed.url, added.url) == (lands.format("limitset"), lands.format("note"))


def test_the_way_back_survives_a_newer_version_and_a_list(desk, bot, browse):
    desk.limit(max_lot_size=5)
    stale = change_url(LimitSet)
    desk.limit(max_lot_size=1)
    assert browse.get(f"{stale}?next=/notes/").url == f"{change_url(LimitSet)}?next=%2Fnotes%2F"
    for _ in range(4):
        bot.trade(-10)
    listed = "/admin/memory/adjustment/?next=/notes/"
    chosen = document(browse.get(listed)).xpath('//input[@name="_selected_action"]/@value')
    assert browse.post(listed, {"action": "reject", "index": 0, "_selected_action": chosen}).url == "/notes/"


def test_a_link_may_name_the_account(open_desk, browse):
    gold = open_desk("gold")
    assert form_values(browse.get(f"{ADD}?account=gold"))["account"] == str(gold.account.pk)
