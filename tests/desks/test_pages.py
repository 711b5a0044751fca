"""The review page, the list on All accounts, and the forms in Memory settings."""

from datetime import timedelta

from audit import clock
from audit.failures import mark_failed
from memory.desks.desk import all_desks, desk_named
from memory.desks.halting import halt_desk
from tests.connections.conftest import connect, empty_shelf, shelf  # noqa: F401
from tests.connections.shelf import Shelf
from tests.currencies.conftest import round_trip
from tests.desks.conftest import someone
from tests.support import document, text_of
from tests.support.oversight import run

PAGE, LIST = "/audit/desks/macro/", "/admin/memory/deskstate/"


def link(response, text):
    return document(response).xpath(f"//a[normalize-space()='{text}']/@href")[0]


def test_the_page_gives_the_total_and_what_it_lacks_and_its_links_open(floor, browse):
    floor.york_bot.fills(*round_trip(-100, "USD"), *round_trip(-7, "XYZ"))
    floor.paris_bot.fills(*round_trip(-400, "EUR"))
    floor.york_bot.decide(multiplier=100)
    response = browse.get(PAGE)
    page, text = document(response), text_of(response)
    assert [page.get_element_by_id(name).text_content() for name in ("desk-net", "desk-today")] == ["-600.00"] * 2
    for said in ("400.00 USD left", "was not checked in full", "Leaves out -7.00 XYZ", "not atomic", "1 at cost"):
        assert said in text
    for address in page.xpath("//*[@id='parts' or @id='desk-exposure']//a[contains(@href, 'activity')]/@href"):
        assert browse.get(address).status_code == 200
    assert "400.00 left of 1,000.00 USDNot checked in full." in text_of(browse.get("/audit/overview/"))
    assert (browse.post(PAGE).status_code, browse.get(PAGE, {"mode": "x"}).status_code) == (405, 400)


def test_a_trader_sees_a_desk_only_with_all_its_accounts(floor):
    partly, wholly = someone("trader", floor.york).client, someone("trader", floor.york, floor.paris).client
    assert [client.get(PAGE).status_code for client in (partly, wholly)] == [404, 200]
    assert partly.get(LIST, {"desk": "macro"}).status_code == 404
    for address in ("/audit/overview/", LIST):
        assert ["macro" in text_of(client.get(address)) for client in (partly, wholly)] == [False, True]
    assert wholly.post(LIST, {"desk": "macro", "do": "halt", "reason": "Why not."}).status_code == 403


def test_all_accounts_leads_with_a_desks_halt_once_and_offers_a_reader_no_form(floor):
    halt_desk(**floor.order)
    response = someone("risk_manager").client.get("/audit/overview/")
    [item] = document(response).xpath("//*[@id='open-items']/p")
    assert item.text_content().startswith("paris, york · The desk macro is halted")
    assert not document(response).xpath("//main//a[contains(@href, '/admin/')]")


def test_a_desk_names_an_account_whose_connection_is_stale_or_differs(floor, shelf, browse):  # noqa: F811
    floor.change(accounts=["york", "default"])
    differs, stale = "The ledger of default differs from", "Trades may be missing from default: its connection venue"
    Shelf.fill("buy", 2, 100)
    Shelf.holds(3)
    shelf.sync()
    assert [said in text_of(browse.get(PAGE, {"account": "york"})) for said in (differs, stale)] == [True, False]
    with clock.stopped_at(clock.now() + timedelta(days=1)):
        overview = browse.get("/audit/overview/")
        for text in (text_of(browse.get(PAGE, {"account": "york"})), text_of(overview), run("desk", "show", "macro")):
            assert stale in text
        assert "venue has not synced since" in document(overview).get_element_by_id("open-items").text_content()


def test_a_risk_manager_halts_resumes_and_tightens_from_the_page_and_returns_to_it(floor):
    client = someone("risk_manager", allowed=True).client
    form = link(client.get(PAGE), "Halt the desk")
    assert "must not be empty" in text_of(client.post(form, {"desk": "macro", "do": "halt", "reason": ""}))
    assert client.post(form, {"desk": "macro", "do": "halt", "reason": "<b>News</b>"}).url == PAGE
    assert "“<b>News</b>” It stays halted" in text_of(client.get(PAGE))
    client.post(link(client.get(PAGE), "Resume the desk"), {"desk": "macro", "do": "resume", "reason": "Over."})
    floor.york_bot.decide()
    form = link(client.get(PAGE), "Tighten")
    assert "Only an owner may loosen it" in text_of(client.post(form, {"max_daily_loss": "2000"}))
    assert client.post(form, {"max_daily_loss": "500"}).url == PAGE
    assert desk_named("macro").max_daily_loss == 500
    assert [client.get(f"{LIST}{page}").status_code for page in ("edit/", "remove/?desk=macro")] == [403, 403]


def test_an_owner_adds_changes_and_removes_a_desk(floor, browse):
    assert link(browse.get("/admin/"), "Desks") == f"{LIST}?account=default"
    form = link(browse.get(LIST), "Add a desk")
    given = {"name": "FX", "accounts": ["paris"], "currency": "eur", "day_starts": "17:00 Mars"}
    assert document(browse.post(form, given)).xpath("//*[@id='id_day_starts_error']")
    browse.post(form, given | {"day_starts": "17:00 Europe/Paris"})
    form = link(browse.get(LIST, {"desk": "fx"}), "Edit")
    filled = dict(document(browse.get(form)).xpath("//form[@class='desk-form']")[0].form_values())
    assert browse.post(form, filled | {"max_daily_loss": "250"}).status_code == 302
    again = browse.post(form, filled)
    assert "changed while you were editing" in text_of(again)
    assert "Daily loss limit is now “250”, and yours is empty." in text_of(again)
    retyped = dict(document(again).xpath("//form[@class='desk-form']")[0].form_values())
    assert browse.post(form, retyped | {"max_daily_loss": "€ 250"}).status_code == 302
    desk = desk_named("fx")
    assert (desk.account_names, desk.currency, desk.max_daily_loss) == (["paris"], "EUR", 250)
    removal = link(browse.get(LIST, {"desk": "fx"}), "Remove")
    assert "ends its daily loss limit" in text_of(browse.get(removal))
    browse.post(removal)
    assert [desk.name for desk in all_desks()] == ["macro"]


def test_the_page_says_when_any_member_has_failed_a_check(floor, browse):
    mark_failed("paris", "a row differs", "a test")
    text = text_of(browse.get(PAGE, {"account": "york"}))
    assert "The account paris failed its last check." in text
    assert "1 of 2 accounts failed a check" in text


def test_a_halt_that_missed_an_account_says_so_on_a_page_that_is_safe_to_reload(floor, browse, monkeypatch):
    monkeypatch.setattr("memory.risk.halts.halt", lambda **order: 1 / 0)
    response = browse.post(LIST, {"desk": "macro", "do": "halt", "reason": "News."}, follow=True)
    assert response.redirect_chain == [(LIST, 302)]
    assert "york could not be halted" in text_of(response)
