"""Letting a person or an agent in, without a terminal."""

import json
import shlex
from urllib.parse import urlsplit

from django.test import Client

from memory.models import Person, SignInLink
from tests.support import document, text_of
from tests.support.oversight import browsing_as, person_in
from tests.support.witnesses import press


def link_page(person):
    return f"/admin/memory/person/{person.pk}/signin-link/"


def test_a_sign_in_link_is_shown_once_and_works_once(noon, desk, browse):
    trader = person_in(desk, "trader")
    assert link_page(trader) in document(browse.get("/admin/memory/person/")).xpath("//a/@href")
    link = document(press(browse, link_page(trader), "Make a sign-in link")).get_element_by_id("signin-link").text
    assert link not in text_of(browse.get(link_page(trader)))
    assert SignInLink.objects.count() == 1
    assert Client().get(link, follow=True).context["user"] == trader
    assert Client().get(link).status_code == 403


def test_only_an_owner_makes_one_and_only_for_someone_who_may_sign_in(noon, desk, owner, browse):
    for kind in ("trader", "allowed"):
        assert browsing_as(desk, kind).post(link_page(owner)).status_code == 403
    gone = Person.objects.create(username="gone", is_active=False)
    assert "gone may not sign in" in text_of(browse.post(link_page(gone), follow=True))
    assert browse.post("/admin/memory/person/nobody/signin-link/").status_code == 404
    assert not SignInLink.objects.exists()


def test_a_new_token_comes_with_a_configuration_and_a_request_that_works(noon, open_desk, browse, settings):
    open_desk("gold").agent("scout").decide(trade_id="still-open")
    page = document(press(browse, "/admin/memory/token/add/?account=gold&kind=assistant", "Save", agent="helper"))
    server = json.loads(page.get_element_by_id("mcp").text)["mcpServers"]["trading-memory"]
    assert server["args"] == ["mcp", "--tools", "core", "--account=gold", "--agent=helper", "--kind=assistant"]
    assert server["env"] == {"TRADEMEMORY_HOME": str(settings.HOME)}
    _, address, _, header = shlex.split(page.get_element_by_id("curl").text)
    assert "still-open" in Client().get(urlsplit(address).path, headers=dict([header.split(": ")])).text
