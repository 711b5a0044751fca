"""Every route, as every kind of caller. A new route is walked without anyone adding it here."""

import json
import re
from itertools import product

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from audit import ledger
from memory.accounts import people
from memory.accounts.accounts import set_membership
from memory.accounts.tokens import revoke_tokens
from memory.evaluation.runner import evaluate
from memory.journal.pictures import read_picture
from memory.models import AccountSettings, Breach, LimitSet, Methodology, Note, Person, Profile, Token, Trade
from memory.pages.audit_lists import loosened_limits
from memory.recording.journalling import TradeNote, write_note
from memory.risk.notes import NoteInput, save_note
from tests.support import SAMPLES, decision, fill, movement, order, outcome
from tests.support.oversight import ALLOWED, browsing_as
from tests.support.pictures import picture

pytestmark = pytest.mark.slow

SECRET = "zqxsecret"
AMOUNT = 987654
PRICES = {"symbol": "A", "interval": "1h", "candles": [["2026-01-01T00:00:00Z", *[AMOUNT] * 4]]}
TOKEN_KINDS = ["bot", "assistant", "feed", "reader"]
OPEN_TO_ALL = re.compile(r"/health$|/ready$|/signin/|/static/")


def patterns(resolver=None, prefix="/"):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + str(entry.pattern).strip("^$")
        yield from patterns(entry, pattern) if isinstance(entry, URLResolver) else [pattern]


@pytest.fixture
def theirs(open_desk):
    """An account in which every text holds SECRET."""
    desk = open_desk("theirs")
    agent = desk.agent(SECRET)
    texts = dict.fromkeys(["symbol", "strategy", "reasoning", "session"], SECRET)
    agent.trade(AMOUNT, trade_id="closed", **texts)
    agent.decide(trade_id="open", key="their-key", **texts)
    desk.limit(restricted_strategies=[SECRET], max_daily_loss=AMOUNT, reason=SECRET)
    agent.refused(**texts)
    agent.decide(trade_id="breach", executed=True, **texts)
    desk.load((SAMPLES / "mt4.htm").read_text().replace("xauusd", SECRET))
    helper = desk.agent("helper", "assistant")
    desk.preview = helper.preview(reasoning=SECRET)
    agent.fills(fill(1, "buy", 1, AMOUNT, symbol=SECRET))
    agent.cash(movement("1", AMOUNT, 0, "transfer", comment=SECRET))
    agent.post("/decision/record_event", {"event_id": "closed", "decision": "SKIP", "strategy": SECRET})
    helper.post("/methodology/save", {"name": SECRET})
    desk.agent("relay", "feed").post("/prices/record", PRICES | {"symbol": SECRET})
    evaluate(desk.account, "test")
    save_note(note=NoteInput(statement=SECRET), **desk.by_owner)
    desk.picture = read_picture(SECRET, picture() + SECRET.encode())
    write_note(note=TradeNote(trade_id="closed", lessons=SECRET), added=[desk.picture], **desk.by_owner)
    agent.post("/reflect/run_monthly", {"year": 2026, "month": 2})
    return desk


@pytest.fixture
def paths(theirs):
    """Each route, with its parameters aimed at their account."""
    rows = [
        model.objects.filter(account=theirs.account).last().pk
        for model in (Note, LimitSet, Token, AccountSettings, Trade, Methodology, Profile)
    ]
    values = {"account": ["theirs"], "trade_id": ["closed", "open"], "app_label": ["memory"], "secret": ["guess"]}
    values |= dict.fromkeys(["object_id", "id", "content_type_id"], sorted({*map(str, rows), str(people.owner().pk)}))
    values |= {
        "url": ["anything"],
        "event_id": ["closed"],
        "report_id": ["REFL-2026-02"],
        "pattern_id": ["PAT-0"],
        "desk": ["metals"],
        "digest": [theirs.picture.attachment.sha256],
        "section": ["reports", "cases"],
    }
    parameter = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")
    found = []
    for pattern in patterns():
        names = [one or other for one, other in parameter.findall(pattern)]
        template = parameter.sub("{}", pattern)
        found += [template.format(*chosen) for chosen in product(*(values[name] for name in names))]
    return sorted(found, key=lambda path: path.endswith("out/"))  # signing out comes last


def walk(client, paths, theirs):
    """Yields each response to reads and writes that name the account in every way that there is."""
    account = theirs.account
    naming = {
        "account": account.name,
        "account_id": account.pk,
        "agent_id": SECRET.upper()[:-1],
        "domain": "all",
        "trade_id": "closed",
        "trade": "closed",
    }
    breaches = Breach.objects.filter(account=account, refused=False).values_list("key", flat=True)
    form = {
        "account": account.pk,
        "statement": "x",
        "fact_type": "fact",
        "max_lot_size": 9,
        "agent": "x",
        "kind": "bot",
    }
    form |= {"action": "revoke", "_selected_action": [token.pk for token in Token.objects.all()], "post": "yes"}
    form |= {"do": "halt", "reason": "x", "comment": "x", "breach": list(breaches), "may_intervene": "on"}
    form |= {"name": account.name, "currency": "EUR", "timezone": "UTC", "role": "owner", "is_active": "on"}
    bodies = [naming, naming | decision(trade_id="open-too"), naming | outcome("open")]
    bodies.append({"records": [{"op": "record_outcome"} | bodies[-1]]})
    bodies.append(naming | order(preview_id=theirs.preview["preview_id"]) | {"trade_id": "open", "tags": ["x"]})
    executions = {
        "fills": [fill(2, "sell", 1, 5, trade_id="open")],
        "movements": [movement("2", 1, 0, trade_id="open")],
    }
    bodies.append(naming | PRICES | {"name": "x"})
    bodies.append(naming | executions | {"decision": "ENTRY", "trade_id": "open"})
    selected = {
        "_selected_action": list(Trade.objects.filter(account=account).values_list("pk", flat=True)),
        "apply": "1",
        "tags": "x",
    }
    for action in ("annotate", "attest_as_manual"):
        yield "/admin/memory/trade/", client.post("/admin/memory/trade/", selected | {"action": action})
    for path in paths:
        for query in ({}, naming, {"account__id__exact": account.pk}):
            yield path, client.get(path, query)
        yield path, client.post(f"{path}?account={account.name}", form)
        if not path.startswith("/admin/"):
            for body in bodies:
                yield path, client.post(path, json.dumps(body), "application/json")


def content(response):
    sent = b"".join(response.streaming_content) if response.streaming else response.content
    return sent.decode(errors="replace").lower()


def caller(kind, desk):
    if kind in TOKEN_KINDS:
        return desk.agent("mine", kind).client
    if kind == "revoked token":
        agent = desk.agent("gone")
        revoke_tokens(which=agent.token, **desk.by_owner)
        return agent.client
    client = Client()
    if kind != "nobody":
        person = people.create_person(username="someone", role="risk_manager" if kind == "risk manager" else "trader")
        set_membership(person=person, active=True, **desk.by_owner)
        if kind == "former member":
            set_membership(person=person, active=False, **desk.by_owner)
        client.force_login(person)
    return client


@pytest.mark.parametrize("kind", [*TOKEN_KINDS, "trader", "former member", "nobody"])
def test_nobody_reads_or_writes_another_account(desk, theirs, paths, kind):
    client = caller(kind, theirs if kind == "former member" else desk)
    size, roles = theirs.size, list(Person.objects.values_list("role", "password"))
    for path, response in walk(client, paths, theirs):
        shown = content(response)
        assert response.status_code < 500, path
        if not path.startswith("/static/"):
            assert not re.search(rf"{SECRET}|987,?654|>\s*theirs\s*<|account=theirs\"", shown), path
    assert (theirs.size, list(Person.objects.values_list("role", "password"))) == (size, roles)


@pytest.mark.parametrize("kind", ["nobody", "revoked token"])
def test_nothing_answers_without_credentials(desk, theirs, paths, kind):
    for path, response in walk(caller(kind, desk), paths, theirs):
        if not OPEN_TO_ALL.match(path):
            to_sign_in = response.status_code == 302 and response.url.startswith(("/signin/", "/admin/login/"))
            assert response.status_code == 401 or to_sign_in, path


@pytest.mark.parametrize("kind", ["risk manager", "reader"])
def test_those_who_read_see_their_account_and_change_nothing(desk, theirs, paths, kind):
    client = caller(kind, theirs)
    sizes = desk.size, theirs.size
    seen = {path for path, response in walk(client, paths, theirs) if SECRET in content(response)}
    expected = {
        "/activity/",
        "/notes/",
        "/performance/",
        "/trades/theirs/closed/",
        "/activity/export.csv",
        "/audit/",
        "/learned/",
        "/events/theirs/closed/",
    }
    assert seen >= (
        expected if kind == "risk manager" else {"/activity/list", "/trade/get_active", "/trade/query_history"}
    )
    assert (desk.size, theirs.size) == sizes


def test_an_allowed_risk_manager_writes_nothing_but_halts_sign_offs_and_tighter_limits(desk, theirs, paths):
    client, size = browsing_as(theirs, ALLOWED), theirs.size
    everyone = list(Person.objects.values())
    for path, response in walk(client, [path for path in paths if path.startswith("/admin/")], theirs):
        assert response.status_code < 500, path
    written = {entry.kind for entry in ledger.read(theirs.account.log_id, range(size, theirs.size))}
    assert written - {"limits.set"} == {"trading.halted", "breaches.signed_off"}
    assert loosened_limits(theirs.account) == []
    assert list(Person.objects.values()) == everyone


@pytest.mark.parametrize("kind", ["trader", "bot"])
def test_the_walk_does_write_where_it_may(theirs, paths, kind):
    client = caller(kind, theirs)
    size = theirs.size
    list(walk(client, paths, theirs))
    written = {entry.kind for entry in ledger.read(theirs.account.log_id, range(size, theirs.size))}
    by_bot = {"decision.recorded", "outcome.recorded", "fill.recorded", "cash.moved", "event.recorded"}
    assert written >= {"trade.annotated"} | ({"note.saved", "limits.set"} if kind == "trader" else by_bot)


def test_ids_and_keys_of_another_account_do_not_exist(theirs, bot):
    assert bot.close("open", expect=404)["detail"] == bot.close("none", expect=404)["detail"].replace("none", "open")
    assert bot.decide(trade_id="open", key="their-key")["duplicate"] is False


@pytest.mark.parametrize("kind", ["feed", "reader"])
def test_only_bots_and_assistants_decide(desk, kind):
    assert desk.agent("a", kind).decide(expect=403)["error"]["code"] == "forbidden"


def test_an_archived_account_refuses_its_tokens(desk, bot):
    desk.configure(archived=True)
    assert bot.get("/activity/list", expect=403)["error"]["code"] == "archived"
