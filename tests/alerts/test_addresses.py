import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError
from django.test import Client

from memory.accounts import people
from memory.alerts import addresses
from memory.errors import Forbidden
from memory.facts.actor import Actor
from memory.jobs.registry import alerting
from memory.models import AlertAddress, AlertMessage
from memory.risk.halts import halt
from tests.alerts.conftest import collect
from tests.alerts.receiver import Receiver
from tests.support import document, text_of

PAGE = "/admin/alerts/"
URL = "http://127.0.0.1:9/t0ken"  # nothing is sent to it


def test_an_address_is_tested_listed_and_removed(desk, listen, run):
    size, receiver = desk.size, listen("--on", "sync,halt")
    assert run("alert", "test", "--json") == {"tests": [{"name": "hook", "delivered": True, "error": None}]}
    assert [alert["type"] for alert in receiver.alerts] == ["test"]
    assert desk.size == size

    halt(**desk.by_owner, reason="news")
    [listed] = run("alert", "list", "--json")["alerts"]
    assert (listed["kinds"], listed["scheme"], listed["unread_entries"]) == (["halt", "sync"], "http", 1)
    shown = f"{listed} {run('alert', 'list')} {list(AlertAddress.objects.values())}"
    assert [secret for secret in ("t0ken", "127.0.0.1", receiver.secret) if secret in shown] == []

    collect()
    run("alert", "remove", "HOOK")
    assert (run("alert", "list"), AlertMessage.objects.count()) == ("There are no alert addresses.", 0)


def test_a_url_can_come_from_the_environment(run, monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv("WHERE", receiver.url)
        receiver.secret = run("alert", "add", "hook", "--url-env", "WHERE").splitlines()[-1]
        run("alert", "test", "hook")
    assert len(receiver.alerts) == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--url", URL, "--on", "breach,braech"], "'braech' is no kind of alert. The kinds are breach, refusal, halt"),
        (["--url", "t0ken"], "must be one address"),
        (["--url", f"{URL} {URL}"], "must be one address"),
        (["--url", "http:///t0ken"], "valid host and port"),
        (["--url", "http://127.0.0.1:99999/t0ken"], "valid host and port"),
        (["--url", "nothing://t0ken"], "Apprise cannot use it"),
        (["--url", "file:///t0ken.yml"], "Apprise cannot use it"),
        (["--url", "discord://t0ken"], "Apprise cannot use it"),
        (["--url", "SYSLOG://"], "desktop, a device or a log"),
        (["--url-env", "NOT_SET_ANYWHERE"], "is not set"),
        (["--url", URL, "--all-accounts", "--account", "default"], "not both"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(run, options, complaint):
    with pytest.raises(CommandError, match=complaint) as raised:
        run("alert", "add", "hook", *options)
    assert "t0ken" not in str(raised.value)
    assert not AlertAddress.objects.exists()


def test_a_name_means_one_address_in_any_account(open_desk, run):
    open_desk("gold")
    run("alert", "add", "hook", "--url", URL, "--account", "gold")
    with pytest.raises(CommandError, match="already an address hook for gold"):
        run("alert", "add", "hook", "--url", URL, "--all-accounts")
    with pytest.raises(CommandError, match="default has no alert address 'hook'"):
        run("alert", "remove", "hook")


def test_an_owner_does_the_same_in_memory_settings(desk, browse):
    assert f"{PAGE}?account=default" in document(browse.get("/admin/")).xpath("//a/@href")
    with Receiver() as receiver:
        form = {"do": "add", "name": "Desk", "url": f"{receiver.url}/t0ken", "kinds": ["halt", "breach"]}
        added = browse.post(PAGE, form, follow=True)
        receiver.secret = document(added).get_element_by_id("secret").text
        assert "no-store" in added["Cache-Control"]
        assert added.redirect_chain == [(PAGE, 302)]
        assert receiver.secret not in text_of(browse.get(PAGE))
        again = browse.post(PAGE, form)
        assert "already an address desk" in text_of(again)
        assert b"t0ken" not in again.content

        test = {"do": "test", "address": "desk"}
        assert "The test of desk was delivered." in text_of(browse.post(PAGE, test, follow=True))
        receiver.status = 500
        assert browse.post(PAGE, test).url == PAGE
    halt(**desk.by_owner, reason="news")
    collect()

    page = text_of(browse.get(PAGE))
    for words in ("Breaches · Halts and resumptions", "The receiver answered HTTP 500.", "1 alert,"):
        assert words in page
    assert (len(receiver.alerts), receiver.secret in page) == (1, False)
    assert "nobody is alerted" in text_of(browse.post(PAGE, {"do": "remove", "address": "desk"}, follow=True))


@pytest.mark.parametrize("role", ["trader", "risk_manager"])
def test_nobody_else_sees_or_sets_addresses(desk, run, role):
    run("alert", "add", "hook", "--url", URL)
    run("user", "create", "pat", "--role", role, *["--account", "default"] * (role == "trader"))
    person, client = people.person_named("pat"), Client()
    person.may_intervene = True
    person.save()
    client.force_login(person)

    assert PAGE not in client.get("/admin/").text
    assert client.get(PAGE).status_code == 403
    assert client.post(PAGE, {"do": "remove", "address": "hook"}).status_code == 403
    by = {"account": desk.account, "actor": Actor.person(person, "test")}
    with pytest.raises(Forbidden):
        addresses.add_address(**by, name="mine", url=URL)
    with pytest.raises(Forbidden):
        addresses.remove_address(**by, name="hook")
    assert AlertAddress.objects.get().name == "hook"


def test_the_menu_lists_alerts_under_agents_and_people(desk, browse):
    assert document(browse.get("/admin/")).xpath(f"//section[h2='Agents and people']//a[starts-with(@href, '{PAGE}')]")


def test_an_address_from_another_home_is_failing_before_an_alert_needs_it(desk, listen, run, settings, tmp_path):
    listen()
    assert alerting.work(desk.account, {}) == []
    settings.CONNECTION_KEY = tmp_path / "connection_key"
    settings.CONNECTION_KEY.write_bytes(Fernet.generate_key())
    [listed], [error] = run("alert", "list", "--json")["alerts"], alerting.work(desk.account, {})
    assert "restore without keys" in listed["error"]
    assert "restore without keys" in error
