from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from audit import clock
from memory.accounts.tokens import caller_with
from memory.mcp.transports import VIA
from memory.models import Token
from tests.hooks.conftest import Sender
from tests.hooks.test_alerts import SKIP
from tests.support import Agent, decision, document, text_of


def secret_of(token):
    return token.split("_", 2)[2]


@pytest.fixture
def create(desk, capsys):
    def run(*options):
        call_command("token", "create", "scout", *options)
        return capsys.readouterr().out.strip()

    return run


def test_a_hook_token_and_the_others_keep_to_their_own_doors(hook, bot, settings):
    Agent(hook.token).get("/activity/list", expect=401)
    Agent(hook.token).post("/trade/record_decision", decision(), expect=401)
    assert caller_with(hook.token, VIA) is None
    Sender(bot.token).send(SKIP, expect=401)
    Agent(hook.token).post("/hooks/", SKIP, expect=401)
    assert Client().get(hook.url).status_code == 405
    settings.TRUST_LOCAL = ("default", "local")
    Sender("").send(SKIP, expect=401)


def test_a_token_works_to_the_end_of_its_last_day_in_the_accounts_zone(noon, desk, create, capsys):
    desk.configure(timezone="Asia/Tokyo")
    bot, hook = Agent(create("--expires", "2026-03-20")), Sender(create("--kind", "hook", "--expires", "2026-03-20"))
    midnight = datetime(2026, 3, 20, 15, tzinfo=UTC)
    for moment, status in [(midnight - timedelta(seconds=1), 200), (midnight, 401)]:
        with clock.stopped_at(moment):
            bot.get("/activity/list", expect=status)
            hook.send(SKIP, expect=status)
            assert (caller_with(bot.token, VIA) is None) == (status == 401)
            call_command("token", "list")
            assert capsys.readouterr().out.count("2026-03-20 15:00 UTC (expired)") == 2 * (status == 401)


@pytest.mark.parametrize("expires", ["2026-03-17", "soon", "9999-12-31"])
def test_a_bad_expiry_makes_no_token(noon, create, expires):
    with pytest.raises(CommandError, match="expires"):
        create("--expires", expires)
    assert not Token.objects.exists()


def test_memory_settings_gives_a_hooks_whole_address(noon, desk, browse):
    form = {"account": desk.account.pk, "agent": "chart", "kind": "hook"}
    assert "This day has passed" in text_of(browse.post("/admin/memory/token/add/", form | {"expires": "2026-03-17"}))
    assert browse.post("/admin/memory/token/add/", form | {"account": "", "expires": "2026-03-19"}).status_code == 200
    made = browse.post("/admin/memory/token/add/", form | {"expires": "2026-03-18"}, follow=True)
    Sender(document(made).get_element_by_id("hook").text.removeprefix("http://testserver/hooks/")).send(SKIP)
    assert Token.objects.get().expires_at == datetime(2026, 3, 19, tzinfo=UTC)


def test_a_crash_is_logged_without_the_token(hook, monkeypatch, caplog):
    monkeypatch.setattr("memory.api.hooks.take_alert", lambda call, sent: 1 / 0)
    client = Client(raise_request_exception=False, headers={"Accept": "text/html"})
    response = client.post(hook.url, SKIP)
    assert response.status_code == 500
    assert "/hooks/" in caplog.text
    assert secret_of(hook.token) not in caplog.text + response.content.decode()


@pytest.mark.parametrize("behind_proxy", [False, True])
def test_no_reply_to_a_mistyped_address_repeats_the_token(hook, settings, caplog, behind_proxy):
    settings.SECURE_SSL_REDIRECT = behind_proxy
    caplog.set_level("DEBUG", "django.request")
    for address in ("/hooks/{}", "/hooks/{}/x", "/hook/{}", "/admin/{}", "/hooks?token={}", "/hooks/{}%00"):
        response = Client(headers={"Accept": "text/html"}).get(address.format(hook.token))
        assert secret_of(hook.token) not in response.serialize().decode() + caplog.text
    hook.send(SKIP, expect=403 if behind_proxy else 200)


def test_a_token_in_the_message_stays_out_of_the_ledger_and_of_errors(desk, hook):
    hook.send(SKIP | {"secret": hook.token})
    said = hook.send({"op": hook.token}, expect=400)["detail"]
    assert secret_of(hook.token)[:20] not in said + "".join(entry.data.decode() for entry in desk.entries())
