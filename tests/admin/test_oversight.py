"""Halts and sign-offs as people meet them: from a review page to its form, and back."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from audit import clock
from memory.models import Person
from memory.pages.open_items import open_items
from memory.risk.halts import halt, resume
from tests.support import document, text_of
from tests.support.oversight import ALLOWED, acting_as, breach, browsing_as, person_in, run, signatures
from tests.support.witnesses import link_named, press, rows_in

TRADE, SIGN_OFF, HALTS = "/trades/default/a/", "/admin/sign-off/", "/admin/halts/"
SIZE = "max_lot_size"
MARKUP = "<b>Too</b> big & late"


@pytest.fixture
def breached(desk, bot):
    desk.limit(max_lot_size=1)
    breach(bot, "a")


def part(response, element_id):
    found = document(response).get_element_by_id(element_id, None)
    return None if found is None else " ".join(found.text_content().split())


def test_a_breach_offers_to_halt_its_agent_under_a_wider_halt_or_a_traders(breached, desk, browse):
    halt(**desk.by_owner, reason="News.")
    halt(**desk.by_owner, desk="macro", reason="At its limit.")
    halt(**acting_as(desk, "trader"), agent="scout", reason="A pause.")
    page = press(browse, link_named(browse.get(TRADE), "Halt scout"), "Halt", reason="It was the cause.")
    assert "It was the cause." in part(browse.get("/audit/"), "open-items")
    assert "Halt scout" not in part(page, "verdicts")


def test_from_a_breach_to_its_forms_and_back(breached, desk, bot):
    client = browsing_as(desk, ALLOWED)
    page = press(client, link_named(client.get(TRADE), "Halt scout"), "Halt", reason=MARKUP)
    assert page.redirect_chain == [(TRADE, 302)]
    assert "The agent scout is halted" in part(page, "halted")
    assert f"by the-allowed: “{MARKUP}”" in part(page, "halted")
    assert bot.refused() == ["halted"]
    page = press(client, link_named(page, "Sign off"), "Sign off", comment=MARKUP)
    assert "Signed off by the-allowed" in part(page, "verdicts")
    assert f"Breach signed off {clock.now():%Y-%m-%d}" in text_of(page)
    page = press(client, link_named(page, "Resume"), "Resume", reason="Mended.")
    assert (page.redirect_chain, part(page, "halted")) == ([(TRADE, 302)], None)
    audit = client.get("/audit/")
    assert part(audit, "open-items") is None
    [[whose, began, ended]] = rows_in(
        client.get("/audit/" + document(audit).get_element_by_id("halts").get("href")), "halts"
    )
    assert (whose, began.startswith(MARKUP), ended.startswith("Mended.")) == ("The agent scout", True, True)
    for path in ("/audit/?section=breaches", "/audit/period/", "/notes/breaches/"):
        assert f": “{MARKUP}”" in text_of(client.get(path))
    assert "Halts 1" in text_of(client.get("/audit/period/"))


def test_a_refusal_offers_the_halt_and_no_sign_off(desk, bot, browse):
    desk.limit(max_lot_size=1)
    bot.decide(trade_id="a", lot_size=2, expect=422)
    assert part(browse.get(TRADE), "verdicts").startswith("Why it was refused Halt scout Lot size 2")
    assert part(browse.get("/audit/"), "open-items") is None


def test_a_halt_shows_on_every_page_of_its_account_alone(open_desk, desk, bot, browse):
    open_desk("gold")
    halt(desk="metals", reason="News.", **desk.by_owner)
    bot.decide(trade_id="a", expect=422)
    for path in ("/activity/", "/learned/", "/notes/", "/performance/", "/audit/", "/audit/period/", TRADE):
        assert text_of(browse.get(path, {"account": "default"})).count("The desk metals is halted") == 1, path
    assert "is halted" not in text_of(browse.get("/activity/?account=gold"))
    assert link_named(browse.get(TRADE), "Resume").startswith(f"{reverse('admin:desks')}?account=default&desk=metals")
    assert "A halt refused this decision" in text_of(browse.get(TRADE))
    assert rows_in(browse.get("/audit/scorecard/"), "scores")[0][:2] == ["Halt", "1"]


@pytest.mark.parametrize(("kind", "offered"), [("trader", {HALTS}), ("risk_manager", set())])
def test_links_show_only_to_those_who_may_act(breached, desk, kind, offered):
    client = browsing_as(desk, kind)
    halt(agent="other", reason="News.", **desk.by_owner)
    links = [link for path in (TRADE, "/audit/", "/audit/overview/") for link in document(client.get(path)).iter("a")]
    assert {link.get("href").partition("?")[0] for link in links} & {HALTS, SIGN_OFF} == offered
    assert "Resume" not in [link.text for link in links]
    assert {path for path in (HALTS, SIGN_OFF) if client.post(path).status_code != 403} == offered


def test_all_means_those_that_were_shown(breached, desk, bot, browse):
    breach(bot, "b")
    breach(bot, "paper", mode="paper")
    path = link_named(browse.get("/audit/"), "Review and sign off")
    [form] = document(browse.get(path)).xpath("//form[@id='sign_off_form']")
    breach(bot, "late", timestamp="2026-01-01T00:00:00Z")
    sent = dict(form.form_values()) | {"do": "all", "comment": "Seen."}
    page = browse.post(path, sent, follow=True)
    assert "Signed off 2 breaches of 2 trades. The account has 1 more to sign off." in text_of(page)
    assert "1 breach is not signed off" in part(page, "open-items")
    assert "sent twice" in text_of(browse.post(path, sent, follow=True))
    assert "None of these breaches is open any more" in text_of(browse.post(path, sent | {"comment": "Again."}))
    assert signatures(desk) == {("a", SIZE): "Seen.", ("b", SIZE): "Seen.", ("paper", SIZE): "", ("late", SIZE): ""}


def test_only_the_ticked_are_signed_off_and_a_fault_keeps_what_was_typed(breached, desk, bot, browse):
    breach(bot, "b")
    newest, _ = document(browse.get(SIGN_OFF)).xpath("//input[@name='breach']/@value")
    size = desk.size
    for sent, fault in [
        ({}, "Tick the breaches"),
        ({"breach": [newest, "0.9"]}, "There is no breach"),
        ({"breach": "\x00"}, "NUL"),
        ({"do": "all", "through": "soon"}, "not 'soon'"),
    ]:
        page = document(browse.post(SIGN_OFF, {"comment": "Seen."} | sent))
        assert fault in page.xpath("//*[@class='notice bad'][@role='status']")[0].text
        assert (page.get_element_by_id("comment").value, desk.size) == ("Seen.", size)
    press(browse, SIGN_OFF, "Sign off the ticked", breach=newest, comment="Seen.")
    assert signatures(desk) == {("a", SIZE): "", ("b", SIZE): "Seen."}


def test_the_past_shows_what_was_open_then_and_offers_no_form(noon, breached, desk, browse):
    halt(reason="News.", **desk.by_owner)
    with clock.stopped_at(noon + timedelta(hours=2)):
        run("sign_off", "a", "--comment", "Agreed by phone.")
        resume(reason="Over.", **desk.by_owner)
        then = {"as_of": (noon + timedelta(hours=1)).isoformat()}
        audit, trade = browse.get("/audit/", then), browse.get(TRADE, then)
    assert "The account had been halted" in part(audit, "open-items")
    assert "1 breach is not signed off" in part(audit, "open-items")
    assert "Agreed by phone." not in text_of(trade)
    assert not any(form.encode() in page.content for form in (HALTS, SIGN_OFF) for page in (audit, trade))


def test_all_accounts_leads_with_open_items_in_a_fixed_number_of_queries(open_desk, browse):
    desks = [open_desk(name) for name in ("default", "gold", "oil")]
    for desk, trade_ids in zip(desks, ("a", "ab", "abc"), strict=True):
        desk.limit(max_lot_size=1)
        breach(desk.agent("scout"), *trade_ids)
    halt(agent="scout", reason="News.", **desks[1].by_owner)
    page = browse.get("/audit/overview/")
    for line in ("gold · The agent scout is halted", "default · 1 breach is", "oil · 3 breaches are", "latest 3 of 6"):
        assert line in part(page, "open-items")
    assert link_named(page, "Resume").startswith(f"{HALTS}?account=gold&agent=scout&next=")
    assert len(rows_in(browse.get(link_named(page, "2 breaches")), "unsigned")) == 2
    with CaptureQueriesContext(connection) as queries:
        open_items([desk.account for desk in desks], "live")
    assert len(queries) == 4


def test_the_form_never_takes_an_unknown_agent_for_the_whole_account(desk, bot, browse):
    assert "binds nobody" in text_of(press(browse, f"{HALTS}?agent=scuot", "Halt", reason="News."))
    bot.decide()


def test_an_owner_allows_a_risk_manager_by_command(desk):
    assert run("user", "create", "rita", "--role", "risk_manager", "--json")["may_intervene"] is False
    assert run("user", "allow", "rita", "--json")["may_intervene"] is True
    assert run("user", "disallow", "rita", "--json")["may_intervene"] is False
    assert "may intervene" in run("user", "create", "raj", "--role", "risk_manager", "--may-intervene")
    with pytest.raises(CommandError, match="Only a risk manager"):
        run("user", "create", "tom", "--may-intervene")
    assert not Person.objects.filter(username="tom").exists()


def test_an_owner_allows_a_risk_manager_in_the_form(desk, browse):
    person = person_in(desk, "risk_manager")
    path = f"/admin/memory/person/{person.pk}/change/"
    assert "Only a risk manager" in text_of(press(browse, path, "Save", role="trader", may_intervene="on"))
    press(browse, path, "Save", may_intervene="on")
    person.refresh_from_db()
    assert (person.role, person.may_intervene) == ("risk_manager", True)
