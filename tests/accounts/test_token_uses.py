import io
import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from audit import clock
from memory.accounts import tokens
from memory.accounts.token_uses import Uses
from memory.models import Token, TokenUse
from tests.support import document, text_of

MINUTE = timedelta(minutes=1)


@pytest.fixture
def uses(monkeypatch):
    monkeypatch.setattr(tokens, "uses", made := Uses())
    return made


def listed(*options):
    output = io.StringIO()
    call_command("token", "list", *options, stdout=output)
    return output.getvalue()


def test_the_first_use_is_saved_at_once_and_later_ones_each_minute(noon, desk, bot, browse, uses):
    assert json.loads(listed("--json"))["tokens"][0]["last_used_at"] is None
    with CaptureQueriesContext(connection) as queries:
        bot.decide()
    assert not [query for query in queries if "tokenuse" in query["sql"]]
    size = desk.size
    uses.save()
    assert "2026-03-18 12:00 UTC" in listed().split("Last used")[1]

    with clock.stopped_at(noon + MINUTE / 2):
        tokens.caller_with(bot.token, "mcp")
        uses.save()
    assert TokenUse.objects.get().at == noon
    with clock.stopped_at(noon + MINUTE):
        uses.save()
    assert (TokenUse.objects.get().at, desk.size) == (noon + MINUTE / 2, size)

    tokens.revoke_tokens(which=bot.token, **desk.by_owner)
    row = document(browse.get("/admin/memory/token/"))
    assert row.find_class("field-last_used_at")[0].text == "2026-03-18 12:00 UTC"
    assert row.find_class("field-state")[0].text == "Revoked"


@pytest.mark.parametrize(("kind", "via"), [("bot", "api"), ("bot", "mcp"), ("hook", "hook")])
def test_an_expired_token_is_refused_at_each_door_and_that_is_no_use(noon, desk, browse, uses, kind, via):
    new = tokens.NewToken.parse({"agent": "brief", "kind": kind, "expires": "2026-03-18"})
    token = tokens.create_token(new=new, **desk.by_owner)
    assert tokens.caller_with(token, via)
    with clock.stopped_at(noon + timedelta(hours=12)):
        assert tokens.caller_with(token, via) is None
        uses.save()
        assert "Expired" in text_of(browse.get("/admin/memory/token/"))
        assert "(expired)" in listed()
    assert TokenUse.objects.get().at == noon


def test_a_use_outlasts_a_locked_database_and_never_goes_back(noon, db, uses):
    def locked(*arguments):
        raise OperationalError("database is locked")

    slower = Uses()
    with clock.stopped_at(noon - MINUTE):
        slower.note("abc")
    uses.note("abc")
    with connection.execute_wrapper(locked), pytest.raises(OperationalError):
        uses.save()
    uses.save()
    slower.save()
    assert TokenUse.objects.get().at == noon


@pytest.mark.parametrize(("kind", "element"), [("bot", "token"), ("hook", "hook")])
def test_reloading_the_new_tokens_page_issues_no_other(desk, browse, kind, element):
    sent = browse.post("/admin/memory/token/add/", {"account": desk.account.pk, "agent": "scout", "kind": kind})
    assert sent.status_code == 302
    kept = str(dict(browse.session)) + sent.serialize().decode()
    secret = document(browse.get(sent.url)).get_element_by_id(element).text[-43:]
    reloaded = text_of(browse.get(sent.url))
    assert "has been shown" in reloaded
    assert secret not in reloaded + kept
    assert Token.objects.count() == 1


def test_no_token_is_issued_that_cannot_be_shown(desk, browse, settings, tmp_path):
    settings.CONNECTION_KEY = tmp_path / "missing"
    sent = browse.post("/admin/memory/token/add/", {"account": desk.account.pk, "agent": "scout", "kind": "bot"})
    assert "connection_key in the home is damaged" in text_of(sent)
    assert not Token.objects.exists()


def test_a_form_that_is_sent_twice_issues_one_token(desk, browse):
    def blank():
        [key] = document(browse.get(path)).xpath("//input[@name='request_key']/@value")
        return {"account": desk.account.pk, "agent": "scout", "kind": "bot", "request_key": key}

    path, size = "/admin/memory/token/add/", desk.size
    form = blank()
    first, second = browse.post(path, form), browse.post(path, form)
    assert (second.url, desk.size) == (first.url, size + 1)
    assert document(browse.get(second.url)).get_element_by_id("token").text.startswith("tm_")
    browse.post(path, form | {"agent": "another"})
    browse.post(path, blank())
    assert desk.size == size + 3
