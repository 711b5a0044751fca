"""The index, the header and the checklist of Memory settings."""

import pytest
from django.test import RequestFactory

from memory.accounts.accounts import NewAccount, create_account, visible_accounts
from memory.accounts.tokens import revoke_tokens
from memory.admin import site
from memory.admin.account_page import AccountPage
from memory.models import LimitSet
from memory.risk.notes import NoteInput, save_note
from tests.support import document, text_of
from tests.support.oversight import browsing_as
from tests.support.witnesses import brokers_row, link_named, press, rows_in

CANDLES = {"symbol": "XAUUSD", "interval": "1h", "candles": [["2026-01-01T00:00:00Z", 5, 5, 5, 5]]}


def in_header(response):
    return document(response).xpath("normalize-space(//*[@id='account-menu']/summary)").removeprefix("Account ")


def ticked(response):
    return [name.removeprefix("step-") for name in document(response).xpath("//*[@id='checklist']//li[@class]/@id")]


def test_each_link_of_the_index_says_what_it_is_for_and_keeps_the_account(noon, desk, open_desk, browse):
    open_desk("gold")
    index = document(browse.get("/admin/?account=gold"))
    assert index.xpath("//*[@class='tasks']//h2/text()") == [
        *("Journal", "Bring trades in", "Limits and notes", "Agents and people"),
        *("Scoring", "Mend the record", "Running it"),
    ]
    for entry in index.xpath("//*[@class='tasks']//li"):
        address = entry.find("a").get("href")
        assert entry.find("p").text, address
        assert in_header(browse.get(address, follow=True)) == "gold", address


def test_a_page_that_the_menu_does_not_know_is_listed_under_its_own_group(noon, owner, monkeypatch):
    class Diary(AccountPage):
        name, title, group, about = "link_trade", "Diary", "Dreams", "Write them down."

    monkeypatch.setattr(site, "pages", [*site.pages, Diary])
    request = RequestFactory().get("/admin/")
    request.user = owner
    [entry] = site.each_context(request)["menu"]["Dreams"]
    assert (entry["link"].about, entry["address"]) == ("Write them down.", "/admin/link-trade/?account=default")


def test_a_trader_is_offered_only_what_opens(noon, desk):
    trader = browsing_as(desk, "trader")
    offered = document(trader.get("/admin/")).xpath("//main//a[starts-with(@href, '/admin/')]/@href")
    assert {trader.get(address, follow=True).status_code for address in offered} == {200}


def test_an_account_without_notes_does_not_list_another_accounts(noon, desk, open_desk, browse):
    gold = open_desk("gold")
    save_note(note=NoteInput(statement="No Fridays."), **gold.by_owner)
    empty = browse.get(link_named(browse.get("/admin/"), "Notes"))
    assert "No Fridays." not in text_of(empty)
    switched = browse.get(document(empty).xpath("//*[@id='account-menu']//a[.='gold']/@href")[0])
    assert [row[0] for row in rows_in(switched, "result_list")] == ["No Fridays."]
    form = document(browse.get(link_named(switched, "Add note")))
    assert form.xpath("//select[@name='account']/option[@selected]/text()") == ["gold"]


def test_the_header_names_the_account_of_the_record_on_show(noon, desk, open_desk, browse):
    open_desk("gold").limit(max_lot_size=1)
    assert in_header(browse.get(f"/admin/memory/limitset/{LimitSet.objects.get().pk}/change/")) == "gold"


def test_the_steps_tick_themselves_off_and_the_checklist_goes(noon, desk, open_desk, browse):
    open_desk("other", starting_balance=5).limit(max_lot_size=1)
    assert ticked(browse.get("/admin/")) == []
    desk.configure(starting_balance=0)
    desk.limit(max_lot_size=1)
    feed = desk.agent("relay", "feed")
    assert ticked(browse.get("/activity/?account=default")) == ["balance", "limits", "agent"]
    brokers_row(desk)
    assert ticked(browse.get("/admin/")) == ["balance", "trades", "limits", "agent"]
    feed.post("/prices/record", CANDLES)
    assert "Set up default" not in text_of(browse.get("/admin/"))
    revoke_tokens(which=feed.token, **desk.by_owner)
    desk.limit(replace=True)
    assert ticked(browse.get("/admin/")) == ["balance", "trades", "prices"]


def test_a_step_leads_to_its_form_and_back(noon, open_desk, browse):
    open_desk("gold")
    form = link_named(browse.get("/activity/?account=gold"), "Set them")
    saved = press(browse, form, "Save", starting_balance="2500")
    assert (in_header(saved), ticked(saved)) == ("gold", ["balance"])


@pytest.fixture
def sample(desk):
    return create_account(actor=desk.actor, new=NewAccount(name="demo"), sample=True)


def test_an_owner_archives_the_sample_from_its_banner(noon, sample, owner, browse):
    page = link_named(browse.get("/activity/?account=demo"), "Archive the sample")
    assert "demo is archived" in text_of(press(browse, page, "Archive the sample"))
    assert [account.name for account in visible_accounts(owner)] == ["default"]


def test_that_page_archives_no_other_account_and_for_nobody_else(noon, desk, sample, owner, browse):
    assert "default is not a sample" in text_of(browse.post("/admin/archive-sample/?account=default"))
    assert browsing_as(desk, "risk_manager").post("/admin/archive-sample/?account=demo").status_code == 403
    assert visible_accounts(owner).count() == 2
