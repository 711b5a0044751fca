import pytest

from memory.models import Account, AccountSettings, LimitSet, Note, Person, Token
from tests.support import Agent, document, text_of


def submit(client, path, **changes):
    """Send a page's form as a browser would, with some fields changed."""
    [form] = document(client.get(path, follow=True)).xpath('//form[contains(@id, "_form")]')
    return client.post(path, dict(form.form_values()) | changes, follow=True)


def change_url(model):
    return f"/admin/memory/{model._meta.model_name}/{model.objects.current().order_by('pk').last().pk}/change/"


def test_limits_are_set_in_plain_fields_and_then_enforced(desk, bot, browse):
    rows = {"session_constraints-0-0": "Asia", "session_constraints-0-2": "0"}
    submit(browse, "/admin/memory/limitset/add/", max_lot_size="0.1", restricted_strategies='Grid, "Up, down"', **rows)
    submit(browse, change_url(LimitSet), max_lot_size="", max_open_trades="0", reason="Pause.")
    assert desk.entries()[-1].body["limits"] == {
        "max_open_trades": 0,
        "restricted_strategies": ["Grid", "Up, down"],
        "session_constraints": {"asian": {"max_trades_per_session": 0}},
    }
    assert desk.entries()[-1].actor == {"name": "owner", "kind": "owner", "via": "admin"}
    assert bot.refused() == ["max_open_trades"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"max_lot_size": "NaN"}, "Enter a number"),
        ({"strategy_constraints-0-0": "A", "strategy_constraints-0-2": "7"}, "between 0 and 1"),
        ({"strategy_constraints-0-1": "1"}, "Each row needs a strategy"),
        ({"strategy_constraints-0-0": "A\0"}, "NUL"),
        ({"symbol": "taken"}, "already limits for TAKEN"),
    ],
)
def test_a_bad_limit_is_explained_and_stores_nothing(desk, browse, changes, message):
    desk.limit(symbol="TAKEN", max_lot_size=1)
    assert message in text_of(submit(browse, "/admin/memory/limitset/add/", **changes))
    assert desk.size == 2


def test_an_edit_of_a_version_that_has_been_replaced_is_not_saved(desk, browse):
    desk.limit(max_lot_size=5)
    stale = change_url(LimitSet)
    desk.limit(max_lot_size=1)
    assert "was not saved" in text_of(submit(browse, stale, max_lot_size="6"))
    assert desk.limit() == {"max_lot_size": "1"}


def test_a_note_keeps_its_history(desk, browse):
    submit(browse, "/admin/memory/note/add/", statement="No Fridays.", fact_type="constraint", tickers="xauusd")
    submit(browse, change_url(Note), statement="No Friday afternoons.")
    submit(browse, change_url(Note))
    assert [entry.body["statement"] for entry in desk.entries()[1:]] == ["No Fridays.", "No Friday afternoons."]
    assert all(part in text_of(browse.get("/notes/")) for part in ("No Fridays.", "No Friday afternoons.", "XAUUSD"))


def test_not_even_the_owner_can_delete_or_reach_history(desk, browse):
    desk.limit(max_lot_size=1)
    assert browse.post(change_url(LimitSet).replace("change", "delete"), {"post": "yes"}).status_code == 403
    assert [browse.get(f"/admin/{path}/").status_code for path in ("memory/fill", "audit/storedentry")] == [404, 404]


def test_the_owner_adds_a_trader_and_an_account_for_them(open_desk, browse, client):
    submit(browse, "/admin/memory/person/add/", username="trader", usable_password="false")
    trader = Person.objects.get(username="trader")
    contract = {"contracts-0-0": "mes", "contracts-0-1": "5"}
    submit(
        browse,
        "/admin/memory/accountsettings/add/",
        name="Futures",
        timezone="asia/tokyo",
        members=trader.pk,
        **contract,
    )
    submit(browse, change_url(AccountSettings), starting_balance="2500")
    settings = Account.objects.get(name="futures").settings
    assert (settings.timezone, settings.multipliers, settings.starting_balance) == ("Asia/Tokyo", {"MES": "5"}, 2500)
    assert [entry.kind for entry in open_desk("futures").entries()] == [
        "account.configured",
        "member.changed",
        "account.configured",
    ]
    client.force_login(trader)
    assert "futures" in text_of(client.get("/activity/"))


def test_the_last_owner_stays_an_owner(owner, browse):
    assert "only owner" in text_of(submit(browse, f"/admin/memory/person/{owner.pk}/change/", role="trader"))


def test_a_token_is_shown_once_and_can_be_revoked(desk, browse):
    response = submit(browse, "/admin/memory/token/add/", agent="helper", kind="assistant")
    agent = Agent(document(response).get_element_by_id("token").text)
    agent.decide()
    assert agent.token not in text_of(browse.get(change_url(Token)))
    browse.post("/admin/memory/token/", {"action": "revoke", "_selected_action": Token.objects.get().pk})
    agent.decide(expect=401)
