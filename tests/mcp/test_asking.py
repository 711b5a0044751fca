import pytest
from mcp import types

from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.journal.facts import ConfirmationRejected
from tests.mcp.test_tools import answering
from tests.support import decision, order, text_of


def previewed(host):
    preview = host.call("preview", decision(lot_size=1, price=100, stop=95, trade_id="one") | order())
    return order(preview_id=preview["preview_id"])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_confirm_asks_the_person_and_the_page_says_so(desk, host, browse, mode):
    asked = []
    reply = host.call(
        "confirm", previewed(host), mode=mode, elicitation_callback=answering("accept", {"confirm": True}, asked)
    )
    assert [text.splitlines()[0] for text in asked] == [
        "Confirm a live long of 1 BTC-PERP at 100, stop 95, in the account default?"
    ]
    assert (reply["origin"], desk.entries()[-1].body["answered"]) == ("manual", "elicited")
    assert "The server put the question to the person itself" in text_of(browse.get("/trades/default/one/"))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("answer", [("decline",), ("accept", {"confirm": False})])
def test_a_no_is_recorded_and_cannot_be_relayed_as_a_yes(desk, host, mode, answer):
    confirmation = previewed(host)
    assert (
        host.call("confirm", confirmation, fails=True, mode=mode, elicitation_callback=answering(*answer))["error"][
            "code"
        ]
        == "declined"
    )
    assert host.call("confirm", confirmation, fails=True)["error"]["code"] == "preview_used"
    assert desk.trade("one").status == "previewed"


def test_nobody_is_asked_about_a_changed_order_and_a_dismissal_leaves_the_preview_usable(desk, host):
    confirmation, asked = previewed(host), []
    options = {"fails": True, "elicitation_callback": answering("cancel", asked=asked)}
    assert (host.call("confirm", confirmation | {"params": {}}, **options)["error"]["code"], asked) == (
        "params_changed",
        [],
    )
    assert host.call("confirm", confirmation, **options)["error"]["code"] == "not_answered"
    host.call("confirm", confirmation)
    assert desk.entries()[-1].body["answered"] == "relayed"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_only_an_explicit_true_is_a_yes(desk, host, browse, mode):
    confirmation = previewed(host)
    for content in [{}, None, {"confirm": None}, {"confirm": "true"}, {"confirm": 1}, {"confirm": 0}, {"ok": True}]:
        reply = host.call(
            "confirm", confirmation, fails=True, mode=mode, elicitation_callback=answering("accept", content)
        )
        assert (reply["error"]["code"], "record_decision" in reply["detail"]) == ("not_answered", True)
    trade, page = desk.trade("one"), text_of(browse.get("/trades/default/one/"))
    assert (trade.status, trade.origin != "manual", trade.confirmed) == ("previewed", True, False)
    assert ("A person confirmed" in page, "with no yes or no" in page) == (False, True)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_that_sends_the_forms_defaults_has_not_said_yes(host, mode):
    async def defaults(context, params):
        fields = params.requested_schema["properties"]
        content = {name: field["default"] for name, field in fields.items() if "default" in field}
        return types.ElicitResult(action="accept", content=content)

    reply = host.call("confirm", previewed(host), fails=True, mode=mode, elicitation_callback=defaults)
    assert reply["error"]["code"] == "not_answered"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_decline_is_the_clients_and_the_way_on_that_the_reply_names_works(desk, host, browse, mode):
    declining = {"mode": mode, "elicitation_callback": answering("decline", {"confirm": True})}
    reply = host.call("confirm", previewed(host), fails=True, **declining)
    assert desk.entries()[-1].body["answered"] == "client_declined"
    assert all(words in reply["detail"] for words in ("MCP client declined", "Do not send", "record_decision"))
    for address in ("/trades/default/one/", "/audit/?section=rejected"):
        page = text_of(browse.get(address))
        assert "The MCP client declined the question" in page
        assert ("person said no" in page, "record_decision" in page) == (False, False)
    recorded = host.call("record_decision", decision(lot_size=1, price=100, stop=95), **declining)
    assert (recorded["status"], recorded["origin"] != "manual") == ("recorded", True)


def test_a_decline_that_was_recorded_without_its_source_reads_as_before(desk, host, browse):
    confirmation = previewed(host)
    old = {"code": "declined", "message": "The person said no. Do not send the order.", "request": "{}"}
    with writing(desk.account, Actor("helper", "assistant", "mcp"), Right.CONFIRM) as writer:
        writer.record(
            ConfirmationRejected(**old, request_digest="0", preview_id=confirmation["preview_id"], trade_id="one")
        )
    assert "answered" not in desk.entries()[-1].body
    assert old["message"] in text_of(browse.get("/trades/default/one/"))
    assert host.call("confirm", confirmation, fails=True)["error"]["code"] == "preview_used"
