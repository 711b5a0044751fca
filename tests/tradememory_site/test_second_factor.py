import io
import json
from base64 import b32encode
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from cryptography.fernet import Fernet
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.test import Client

from audit import clock
from memory.accounts import people
from memory.models import SecondFactor
from memory.second_factor import factors
from tests.support import document, text_of
from tests.support.authenticator import code_at

SET_UP, CODE, PEOPLE = "/second-factor/", "/second-factor/code/", "/admin/memory/person/"
PASSWORD = "a long and odd phrase"
PAGES = ["/activity/", "/admin/", "/admin/memory/note/add/", "/api/docs/", "/password/", f"{SET_UP}recovery-codes/"]


def user(*arguments):
    output = io.StringIO()
    call_command("user", *arguments, "--json", stdout=output)
    return json.loads(output.getvalue())


def by_password(name="ann"):
    client = Client()
    assert client.post("/signin/", {"username": name, "password": PASSWORD}).status_code == 302
    return client


def by_link(name="ann", client=None):
    client = client or Client()
    client.get(f"/signin/{people.create_link(people.person_named(name))}/")
    return client


def stops_at(client):
    """The page at which a visit to the API's docs ends."""
    return client.get("/api/docs/", follow=True).request["PATH_INFO"]


def is_in(client):
    return stops_at(client) == "/api/docs/"


def enrol(client):
    key = document(client.get(SET_UP)).get_element_by_id("key").text
    shown = client.post(SET_UP, {"code": code_at(key, clock.now())}, follow=True)
    return SimpleNamespace(client=client, key=key, codes=codes_on(shown))


def codes_on(response):
    return document(response).get_element_by_id("recovery-codes").text.split()


@pytest.fixture
def person(noon, owner):
    made = people.create_person(username="ann", role="risk_manager")
    people.set_password(person=made, password=PASSWORD)
    return made


@pytest.fixture
def ann(noon, person):
    """She enrolled an hour ago."""
    with clock.stopped_at(noon - timedelta(hours=1)):
        return enrol(by_password())


def test_the_tests_app_gives_the_rfcs_own_codes():
    key = b32encode(b"12345678901234567890").decode()
    assert [code_at(key, datetime.fromtimestamp(at, UTC)) for at in (59, 1111111109)] == ["287082", "081804"]


def test_nothing_changes_until_a_code_confirms_the_key(noon, person):
    client = by_password()
    key = document(client.get(SET_UP)).get_element_by_id("key").text
    refused = client.post(SET_UP, {"code": code_at(key, noon - timedelta(minutes=5))})
    assert "does not fit this key" in text_of(refused)
    assert document(refused).get_element_by_id("key").text == key
    assert is_in(by_password())
    address = urlsplit(factors.app_address(person, key.replace(" ", "")))
    assert (address.scheme, address.netloc, address.path) == ("otpauth", "totp", "/Trading%20Memory:ann")
    assert parse_qs(address.query)["secret"] == [key.replace(" ", "")]


@pytest.mark.parametrize("sign_in", [by_password, by_link])
def test_every_way_in_asks_for_the_code(noon, ann, sign_in):
    client = sign_in()
    for page in [*PAGES, SET_UP]:
        assert client.get(page).url == client.post(page).url == f"{CODE}?next={page}"
    assert client.get("/api/schema/").status_code == 401
    assert client.get("/activity/", headers={"HX-Request": "true"})["HX-Redirect"].startswith(CODE)

    copied = Client()
    copied.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    assert client.post(f"{CODE}?next=/admin/", {"code": code_at(ann.key, noon)}).url == "/admin/"
    assert is_in(client)
    assert stops_at(copied) == "/signin/"
    assert stops_at(by_link(client=client)) == CODE


def test_the_code_page_leads_only_to_this_site(noon, ann):
    assert by_link().post(f"{CODE}?next=//example.com/", {"code": code_at(ann.key, noon)}).url == "/activity/"


def test_a_session_from_before_enrolment_is_asked_too(person):
    earlier = by_password()
    assert is_in(enrol(by_password()).client)
    assert stops_at(earlier) == CODE


def test_a_code_works_once_and_not_after_a_later_one(noon, person):
    key, client, step = enrol(by_password()).key, by_password(), timedelta(seconds=30)
    assert "has been used" in text_of(client.post(CODE, {"code": code_at(key, noon)}))
    assert "is wrong" in text_of(client.post(CODE, {"code": code_at(key, noon + 2 * step)}))
    assert client.post(CODE, {"code": code_at(key, noon + step)}).status_code == 302
    for moment in (noon + step, noon - step):
        assert "has been used" in text_of(by_password().post(CODE, {"code": code_at(key, moment)}))


@pytest.mark.parametrize("code", ["", "\x00", "é" * 6, "é" * 16, "1" * 5000, "-", "<b>"])
def test_nonsense_is_refused_on_the_form(ann, code):
    client = by_link()
    assert document(client.post(CODE, {"code": code})).xpath('//*[@role="alert"]')
    assert stops_at(client) == CODE


def test_guesses_wait_ever_longer_whatever_the_session(noon, ann):
    for _ in range(5):
        assert by_password().post(CODE, {"code": "wrong"}).status_code == 200
    client, moment = by_link(), noon
    for minutes in (1, 2, 4, 8, 16, 32, 60, 60):
        with clock.stopped_at(moment):
            refused = client.post(CODE, {"code": code_at(ann.key, moment)})
        assert (refused.status_code, refused["Retry-After"]) == (429, str(minutes * 60))
        moment += timedelta(minutes=minutes)
        with clock.stopped_at(moment):
            assert ann.client.post(SET_UP, {"code": "wrong", "do": "remove"}).status_code == 200
    client.post(CODE, {"code": ann.codes[0]})
    assert is_in(client)
    assert by_link().post(CODE, {"code": code_at(ann.key, noon)}).status_code == 302


def test_recovery_codes_are_shown_once_work_once_and_can_be_renewed(noon, ann):
    assert len(set(ann.codes)) == 10
    assert "shown only once" in text_of(ann.client.get(f"{SET_UP}recovery-codes/"))
    assert "9 recovery codes left" in text_of(by_link().post(CODE, {"code": ann.codes[0].upper()}, follow=True))
    assert "has been used" in text_of(by_link().post(CODE, {"code": ann.codes[0]}))

    assert "is wrong" in text_of(ann.client.post(SET_UP, {"do": "renew", "code": "wrong"}))
    renewed = codes_on(ann.client.post(SET_UP, {"do": "renew", "code": code_at(ann.key, noon)}, follow=True))
    assert "is wrong" in text_of(by_link().post(CODE, {"code": ann.codes[1]}))
    assert by_link().post(CODE, {"code": renewed[0]}).status_code == 302


def test_one_persons_codes_do_not_let_in_another(ann):
    enrol(by_link("owner"))
    assert "is wrong" in text_of(by_link("owner").post(CODE, {"code": ann.codes[0]}))


def test_turning_it_off_needs_a_code_and_lets_no_waiting_session_in(noon, ann):
    waiting = by_password()
    for form in ({"do": "remove"}, {"do": "remove", "code": "wrong"}, {"code": code_at(ann.key, noon)}):
        ann.client.post(SET_UP, form)
        assert SecondFactor.objects.exists()
    ann.client.post(SET_UP, {"do": "remove", "code": code_at(ann.key, noon)})
    assert is_in(ann.client)
    assert is_in(by_password())
    assert stops_at(waiting) == "/signin/"


@pytest.mark.parametrize("door", ["command", "settings"])
@pytest.mark.parametrize("whom", ["ann", "--everyone"])
def test_once_it_is_required_a_person_can_only_enrol_or_sign_out(person, browse, door, whom):
    earlier, leaving = by_password(), by_link()
    if door == "command":
        user("require_second_factor", whom)
    elif whom == "ann":
        browse.post(f"{PEOPLE}{person.pk}/change/", {"role": person.role, "is_active": 1, "needs_second_factor": 1})
    else:
        browse.post(f"{PEOPLE}second-factor/", {"do": "require"})
    for page in [*PAGES, CODE]:
        assert earlier.get(page).url == earlier.post(page).url == f"{SET_UP}?next={page}"
    assert earlier.get("/api/schema/").status_code == 401
    assert is_in(browse) == (whom == "ann")
    leaving.post("/signout/")
    assert stops_at(leaving) == "/signin/"

    codes = enrol(earlier).codes
    assert is_in(earlier)
    earlier.post(SET_UP, {"do": "remove", "code": codes[0]})
    assert stops_at(earlier) == SET_UP
    user("waive_second_factor", whom)
    assert is_in(earlier)


@pytest.mark.parametrize("door", ["command", "settings"])
def test_a_reset_removes_it_and_signs_the_lost_phone_out(person, ann, browse, door):
    assert [one["has_second_factor"] for one in user("list")["people"]] == [True, False]
    if door == "command":
        user("reset_second_factor", "ann")
    else:
        browse.post(PEOPLE, {"action": "reset_second_factor", "_selected_action": person.pk})
    assert stops_at(ann.client) == "/signin/"
    assert is_in(by_password())
    with pytest.raises(CommandError, match="ann has no second factor"):
        user("reset_second_factor", "ann")


def test_only_an_owner_requires_or_resets_and_not_their_own(owner, ann):
    reset, client = {"action": "reset_second_factor", "_selected_action": owner.pk}, enrol(by_link("owner")).client
    assert ann.client.post(PEOPLE, reset).status_code == 403
    assert ann.client.post(f"{PEOPLE}second-factor/", {"do": "require"}).status_code == 403
    assert "your own needs a code" in text_of(client.post(PEOPLE, reset, follow=True))
    assert [(one["has_second_factor"], one["needs_second_factor"]) for one in user("list")["people"]] == [
        (True, False)
    ] * 2


def test_no_secret_lies_readable_in_a_session_or_a_table(noon, person):
    def stored():
        output = io.StringIO()
        call_command("dumpdata", "memory", "audit", stdout=output)
        return output.getvalue() + str([one.get_decoded() for one in Session.objects.all()])

    client = by_password()
    key = document(client.get(SET_UP)).get_element_by_id("key").text.replace(" ", "")
    seen = stored()
    onward = client.post(SET_UP, {"code": code_at(key, noon)}).url
    seen += stored()
    codes = codes_on(client.get(onward))
    assert [secret for secret in [key, *codes, *(code.replace("-", "") for code in codes)] if secret in seen] == []


def test_in_a_home_without_the_key_only_a_recovery_code_gets_in(noon, ann, settings, tmp_path):
    settings.CONNECTION_KEY = tmp_path / "connection_key"
    settings.CONNECTION_KEY.write_bytes(Fernet.generate_key())
    assert factors.people_with_unreadable_keys() == ["ann"]
    client = by_password()
    said = text_of(client.post(CODE, {"code": code_at(ann.key, noon)}))
    assert "restore that left the keys out" in said
    assert "an owner can reset your second factor" in said
    assert stops_at(client) == CODE
    assert "set it up again" in text_of(client.post(CODE, {"code": ann.codes[0]}, follow=True))
    client.post(SET_UP, {"do": "remove", "code": ann.codes[1]})
    assert enrol(client).key != ann.key


def test_a_damaged_key_file_is_named(person, settings, tmp_path):
    settings.CONNECTION_KEY = tmp_path / "missing"
    assert "connection_key in the home is damaged" in text_of(by_password().get(SET_UP))
