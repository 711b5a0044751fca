"""Connections in Memory settings."""

from typing import Literal

import pytest
from django.test import Client
from django.views.debug import ExceptionReporter
from pydantic import Field, SecretStr, field_validator

from memory.accounts.accounts import set_membership
from memory.connections import keys, setup
from memory.connections.kinds import KINDS
from memory.connections.venue import VenueError, WebSettings
from memory.jobs.registry import ALARMS
from memory.models import Connection, Person
from tests.connections.conftest import Connected
from tests.connections.shelf import Shelf
from tests.support import document, text_of
from tests.support.witnesses import brokers_row, link_named, press, rows_in

LIST = "/admin/connections/"
ADD = "/admin/add-connection/?kind=safe"
CHANGE = "/admin/change-connection/?connection=safe"
REMOVE = "/admin/remove-connection/?connection=safe"
KEY, PHRASE = "k3y-of-the-safe", "open-sesame"
POLL = {"HX-Request": "true", "HX-Target": "connections"}


class SafeSettings(WebSettings):
    branch: Literal["north", "south"] = Field(description="Where the safe stands.")
    api_key: SecretStr
    passphrase: SecretStr | None = None
    with_coins: bool | None = None

    @field_validator("api_key")
    @classmethod
    def _is_whole(cls, key):
        if key.get_secret_value().endswith("..."):
            raise ValueError(f"is cut short: {key.get_secret_value()}")
        return key


class Safe(Shelf):
    KIND, TITLE, SETTINGS = "safe", "The safe", SafeSettings


@pytest.fixture(autouse=True)
def kinds(empty_shelf, monkeypatch):
    monkeypatch.setitem(KINDS, "safe", f"{__name__}.Safe")
    for name in KINDS.keys() - {"shelf", "safe"}:
        monkeypatch.delitem(KINDS, name)


@pytest.fixture
def safe(connect):
    return connect("safe", "safe", branch="north", api_key=KEY, passphrase=PHRASE)


@pytest.fixture
def alarm():
    ALARMS["Syncing"].clear()
    return ALARMS["Syncing"]


def member(desk, role):
    person, client = Person.objects.create(username=role, role=role), Client(headers={"Accept": "text/html"})
    if role == "trader":
        set_membership(person=person, active=True, **desk.by_owner)
    client.force_login(person)
    return client


def buttons(response):
    return document(response).xpath(
        "//*[@class='account-page']//*[contains(@class, 'button ') or @class='button']/text()"
    )


def test_a_newcomer_gets_from_an_empty_activity_to_their_trades(desk, browse, alarm):
    Shelf.fill("buy", 1, 100)
    Shelf.fill("sell", 1, 130)
    size = desk.size
    choice = link_named(browse.get("/activity/"), "Add a connection")
    form = "/admin/add-connection/" + link_named(browse.get(choice), "The shelf")
    assert "Without it, perps whose origin the venue does not show go to quarantine" in text_of(browse.get(form))
    added = press(browse, form, "Connect", origin="on")
    assert "Its sync is about to start" in text_of(added)
    assert alarm.is_set()
    assert desk.size == size + 1  # the request itself read nothing from the venue
    Connected(desk, "shelf").sync()
    assert f"Placed by hand, on the word of {desk.actor.name}." in text_of(browse.get(LIST))
    assert "1 trade · net +30.00" in text_of(browse.get("/activity/"))


def test_the_form_follows_the_settings_of_its_kind(desk, browse):
    [form] = document(browse.get(ADD)).xpath("//form[@id='connection_form']")
    assert form.xpath("fieldset/div//*/@name") == ["branch", "api_key", "passphrase", "with_coins", "origin"]
    folded = form.xpath(".//details[not(@open)]//*/@name")
    assert set(folded) == {"name", "mode", "timezone", "minutes", "url"}
    assert form.xpath(".//*[@required]/@name") == ["branch", "api_key"]
    assert form.xpath(".//*[@type='password']/@name") == ["api_key", "passphrase"]
    assert form.inputs["branch"].value_options == ["", "north", "south"]
    assert "paper" in form.inputs["mode"].value_options
    assert not form.inputs["origin"].checked
    assert "Where the safe stands." in form.text_content()


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"url": "ftp://127.0.0.1"}, "Web address must be an http or https address"),
        ({"minutes": "0"}, "Minutes between syncs must be greater than or equal to 1"),
        ({"api_key": f"{KEY}..."}, "API key is cut short: [secret]"),
        ({"api_key": f"{KEY}é"}, "API key holds a character that no key has"),
        ({"api_key": f"{KEY}\0"}, "Null characters are not allowed"),
        ({"name": "my safe"}, "letters, digits, dots"),
        ({"branch": ""}, "This field is required"),
    ],
)
def test_a_refused_form_says_why_and_holds_no_key(desk, browse, wrong, complaint):
    typed = {"branch": "south", "api_key": KEY, "passphrase": PHRASE, "timezone": "Asia/Tokyo"}
    response = press(browse, ADD, "Connect", **typed | wrong)
    [error] = document(response).xpath("//*[@name=$name]/ancestor::div[@class='form-row']/ul", name=next(iter(wrong)))
    assert complaint in error.text_content()
    assert document(response).xpath("//details[@open]//*[@name='timezone']/@value") == ["Asia/Tokyo"]
    assert KEY not in response.text
    assert PHRASE not in response.text
    assert not Connection.objects.exists()


def test_an_error_report_holds_no_key(desk, browse, monkeypatch):
    monkeypatch.setattr(Safe, "check", lambda self: 1 / 0)
    browse.raise_request_exception = False
    response = browse.post(ADD, {"branch": "north", "api_key": KEY})
    report = ExceptionReporter(response.wsgi_request, *response.exc_info).get_traceback_html()
    assert "ZeroDivisionError" in report
    assert KEY not in report + response.text


def test_saving_an_untouched_form_keeps_the_keys_and_the_cursor(connect, browse):
    safe = connect("safe", "safe", branch="north", api_key=KEY, with_coins="no", minutes="7", origin="manual")
    Shelf.fill("buy", 1, 100)
    safe.sync()
    before = safe.health
    assert KEY not in browse.get(CHANGE).text + browse.get(LIST).text
    assert "Changed safe." in text_of(press(browse, CHANGE, "Save"))
    assert safe.health.connection.options == before.connection.options
    assert (keys.opened(safe.health.state.secrets), safe.health.state.cursor) == ({"api_key": KEY}, {"next": 1})


def test_a_key_is_replaced_or_forgotten(safe, browse, alarm):
    press(browse, CHANGE, "Save", api_key="another", forget_passphrase="on")
    assert keys.opened(safe.health.state.secrets) == {"api_key": "another"}
    assert alarm.is_set()


def test_a_new_address_asks_for_the_key_again(safe, browse):
    assert "API key is required" in text_of(press(browse, CHANGE, "Save", url="http://127.0.0.1:9"))
    assert "url" not in safe.health.connection.options


def test_attesting_later_brings_its_perps_out_of_quarantine(safe, browse, bot):
    Shelf.fill("buy", 1, 100)
    safe.sync()
    assert bot.shown("domain", domain="all") == ["quarantine"]
    press(browse, CHANGE, "Save", origin="on")
    safe.sync()
    assert bot.shown("domain", domain="all") == ["learning"]


@pytest.mark.parametrize(("button", "cursor"), [("Sync now", {"next": 1}), ("Read everything again", {})])
def test_a_button_makes_a_sync_due_and_wakes_the_job(safe, browse, alarm, button, cursor):
    Shelf.fill("buy", 1, 100)
    safe.sync()
    press(browse, LIST, button)
    assert (safe.health.state.due_at, safe.health.state.cursor, alarm.is_set()) == (None, cursor, True)


def test_pausing_resuming_and_removing(safe, desk, browse):
    assert buttons(press(browse, LIST, "Pause")) == ["Resume", "Change", "Remove", "Add a connection"]
    assert "safe is paused. An owner can" in text_of(browse.post(LIST, {"connection": "safe", "do": "sync"}))
    press(browse, LIST, "Resume")
    assert not safe.health.is_paused
    removal = link_named(browse.get(LIST), "Remove")
    assert "This account has no connections." in text_of(press(browse, removal, "Remove"))
    assert not setup.connections_of(desk.account)
    assert browse.get(removal).status_code == browse.post(CHANGE).status_code == 404


@pytest.mark.parametrize(("role", "offered"), [("trader", ["Sync now"]), ("risk_manager", [])])
def test_others_see_how_it_goes_and_change_nothing(safe, desk, role, offered):
    client = member(desk, role)
    size, listed = desk.size, client.get(LIST)
    assert "No sync has finished yet." in text_of(listed)
    assert buttons(listed) == offered
    for path in (ADD, CHANGE, REMOVE):
        assert client.get(path).status_code == client.post(path, {"branch": "south"}).status_code == 403
    for choice in ("pause", "resume", "again"):
        assert client.post(LIST, {"connection": "safe", "do": choice}).status_code == 403
    assert client.post(LIST, {"connection": "safe", "do": "sync"}).status_code == (302 if offered else 403)
    assert desk.size == size


def test_a_trader_sees_no_connection_of_another_account(desk, open_desk, connect):
    connect("shelf", to=open_desk("private"))
    assert member(desk, "trader").get(f"{LIST}?account=private", headers=POLL).status_code == 404


def test_the_list_follows_a_sync_and_is_not_sent_again_unchanged(shelf, browse):
    def next_fetch(response):
        return browse.get(document(response).xpath("//*[@id='connections']/@hx-get")[0], headers=POLL)

    Shelf.fill("buy", 1, 100)
    Shelf.fill("buy", 1, 100)
    fetched = [browse.get(LIST)]
    assert next_fetch(fetched[0]).status_code == 204
    Shelf.before_page = lambda venue, at: at and fetched.append(next_fetch(fetched[0]))
    shelf.sync()
    assert "Syncing Fill 1 (1 new records)" in text_of(fetched[1])
    finished = text_of(next_fetch(fetched[1]))
    assert all(part in finished for part in ("Working", "The shelf keeps everything.", "the ledger 2 long."))


def test_an_error_is_text_and_names_the_forms_field(shelf, browse):
    def refuse(venue, at):
        raise VenueError("<b>No zone</b>. Give --timezone.")

    Shelf.fill("buy", 1, 100)
    Shelf.before_page = refuse
    shelf.sync()
    assert "failed. <b>No zone</b>. Give “Time zone”." in text_of(browse.get(LIST))


def test_the_list_says_when_syncing_is_switched_off(shelf, browse, settings):
    settings.SYNC_ENABLED = False
    listed = text_of(browse.get(LIST))
    assert "syncing switched off" in listed
    assert "about to start" not in listed


def test_what_a_connection_brought_is_listed_apart(desk, connect, browse):
    uploaded = brokers_row(desk)["import_id"]
    for _ in range(3):
        Shelf.fill("buy", 1, 100)
    Shelf.close_price = 100
    connect("shelf", "123", origin="manual").sync()
    imports = browse.get("/admin/memory/import/")
    assert [row[1] for row in rows_in(imports, "result_list")] == [uploaded]
    own = browse.get("/admin/memory/import/" + link_named(imports, "Connection 123"))
    assert len(rows_in(own, "result_list")) == 3
    candles = browse.get("/admin/candles/")
    assert "connection:123" not in text_of(candles)
    assert "connection:123" in text_of(browse.get("/admin/candles/" + link_named(candles, "Show those")))
    assert [row[1] for row in rows_in(browse.get("/audit/?section=imports"), "imports")] == [uploaded]
    assert "Imports by connections 3" in text_of(browse.get("/audit/lists/"))
    assert "connection:123" not in text_of(browse.get("/audit/?section=prices"))
    assert len(rows_in(browse.get("/audit/?section=synced"), "synced")) == 3
    assert "connection:123" in text_of(browse.get("/audit/?section=synced_prices"))
