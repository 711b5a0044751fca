from datetime import timedelta

import pytest
from django.test import Client

from audit import clock
from memory.accounts import people
from memory.models import SignInLink, TokenSecret
from tradememory_site.links import link_for

PASSWORD = "a long and odd phrase"


def is_signed_in(client):
    return client.get("/activity/").status_code == 200


def sign_in(password, username="owner", **extra):
    return Client().post("/signin/", {"username": username, "password": password}, **extra).status_code


@pytest.fixture
def with_password(owner):
    people.set_password(person=owner, password=PASSWORD)


def test_a_link_works_once(owner):
    link, first, second = link_for(owner, ""), Client(), Client()
    first.head(link)
    assert (first.get(link).url, second.get(link).status_code) == ("/activity/", 403)
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


def test_a_link_expires(noon, owner, client):
    link = link_for(owner, "")
    with clock.stopped_at(noon + timedelta(minutes=30)):
        assert client.get(link).status_code == 403


def test_someone_who_was_switched_off_is_out(owner, browse):
    link = link_for(owner, "")
    owner.is_active = False
    owner.save()
    assert (is_signed_in(browse), Client().get(link).status_code) == (False, 403)


def test_secrets_are_stored_as_digests(desk, owner, bot):
    secret = people.create_link(owner)
    stored = str([*SignInLink.objects.values(), *TokenSecret.objects.values(), *(one.data for one in desk.entries())])
    assert secret not in stored
    assert bot.token.split("_", 2)[2] not in stored


def test_a_link_lets_a_person_set_a_password_and_then_the_old_one_is_needed(owner, client):
    client.get(link_for(owner, ""))
    client.post("/password/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    client.post("/password/", {"new_password1": "something else again", "new_password2": "something else again"})
    assert sign_in(PASSWORD, "OWNER") == 302


def test_failed_attempts_are_throttled_for_a_while(noon, with_password):
    assert [sign_in("wrong", name) for name in ("owner", "Owner", " owner", "ｏwner", "OWNER")] == [200] * 5
    assert sign_in(PASSWORD) == sign_in(PASSWORD, headers={"X-Forwarded-For": "192.0.2.9"}) == 429
    assert sign_in(PASSWORD, REMOTE_ADDR="192.0.2.7") == 302
    with clock.stopped_at(noon + timedelta(minutes=15)):
        assert sign_in(PASSWORD) == 302


def test_guesses_across_names_or_addresses_are_throttled(with_password):
    assert [sign_in("wrong", f"user{n}") for n in range(31)][-2:] == [200, 429]
    assert [sign_in("wrong", REMOTE_ADDR=f"192.0.2.{n}") for n in range(31)][-2:] == [200, 429]


def test_bad_links_are_throttled_and_a_good_one_still_works(owner, client):
    assert [client.get(f"/signin/guess{n}/").status_code for n in range(6)] == [403] * 5 + [429]
    assert client.get(link_for(owner, "")).status_code == 302


def test_the_admin_has_no_sign_in_of_its_own(with_password, client):
    client.post("/admin/login/", {"username": "owner", "password": PASSWORD})
    assert not is_signed_in(client)


def test_sign_in_leads_to_no_other_site(with_password, client):
    assert (
        client.post("/signin/?next=//elsewhere.example/", {"username": "owner", "password": PASSWORD}).url
        == "/activity/"
    )


def test_htmx_is_sent_to_sign_in_and_not_given_the_page(db, client):
    response = client.get("/activity/", headers={"HX-Request": "true"})
    assert (response.status_code, response.headers["HX-Redirect"]) == (401, "/signin/?next=/activity/&expired=1")
