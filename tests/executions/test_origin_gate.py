import pytest

from memory.errors import Forbidden
from memory.facts.actor import Actor
from memory.recording.hindsight import attest
from tests.support import fill, perp, text_of

WEB = {"sources": ["manual_web"]}


def round_trip(**changes):
    return perp(1, "buy", 1, 100, **changes), perp(2, "sell", 1, 110, **changes)


def test_a_confirmed_trade_whose_fills_match_is_learned_from(assistant, feed):
    trade_id = assistant.confirmed()
    feed.fills(*round_trip(trade_id=trade_id))
    assert (feed.listed(), feed.summary()["realized_net"]) == ([trade_id], {"USD": 10})
    assert feed.shown("origin") == ["manual"]


@pytest.mark.parametrize(
    ("kind", "sources", "origin", "domain"),
    [
        *(("feed", [f"manual_{surface}"], "manual", "learning") for surface in ("web", "mobile", "desktop")),
        *(
            ("feed", [marker], "automated", "automated")
            for marker in ("autopilot", "XStrategy", "strategy_studio", "workflow", "agent")
        ),
        ("feed", ["manual_web", "autopilot"], "automated", "automated"),
        ("bot", ["manual_web"], "automated", "automated"),
        ("feed", [], "unknown", "quarantine"),
        ("feed", ["manual_web", "carrier pigeon"], "unknown", "quarantine"),
        ("assistant", ["manual_web"], "unknown", "quarantine"),
    ],
)
def test_each_origin_of_a_perp(desk, browse, kind, sources, origin, domain):
    agent = desk.agent("a", kind)
    agent.fills(*round_trip(sources=sources))
    assert agent.shown("origin", "domain") == [(origin, domain)]
    is_learned = domain == "learning"
    assert (agent.listed(), agent.summary()["realized_net"]) == ((["fill:1"], {"USD": 10}) if is_learned else ([], {}))
    assert ("fill:1" in text_of(browse.get("/activity/"))) == is_learned
    listed = browse.get("/audit/", {"section": "quarantine" if is_learned else domain})
    assert (desk.trade("fill:1").origin_reason in text_of(listed)) != is_learned


def test_an_agents_spot_trade_is_learned_from_with_its_origin_shown(bot):
    bot.fills(fill(1, "buy", 1, 100, market="spot"))
    assert bot.shown("origin", "domain") == [("automated", "learning")]


def test_a_venue_shows_a_perp_whatever_the_caller_says(feed):
    feed.fills(
        *(
            fill(n, "buy", 1, 1, symbol=symbol, market="spot", venue="hyperliquid")
            for n, symbol in enumerate(["ETH", "@107"])
        )
    )
    assert feed.shown("market", "domain") == [("perp", "quarantine"), ("spot", "learning")]


@pytest.mark.parametrize(
    "fills",
    [
        [("buy", 1, {"symbol": "ETH-PERP"})],
        [("sell", 1, {})],
        [("buy", 1.01, {})],
        [("buy", 0.6, {}), ("buy", 0.6, {})],
        [("buy", 1, {}), ("sell", 1, {}), ("buy", 1, {})],
        [("buy", 0.2, {}), ("sell", 0.5, {})],
    ],
    ids=["asset", "direction", "size", "size in sum", "entered again", "reversed"],
)
def test_a_fill_that_differs_does_not_inherit_the_confirmation(assistant, feed, fills):
    trade_id = assistant.confirmed()
    reply = feed.fills(
        *(perp(n, side, size, 100, trade_id=trade_id, **more) for n, (side, size, more) in enumerate(fills))
    )
    assert {result["domain"] for result in reply["results"]} == {"quarantine"}
    assert reply["warnings"]


def test_a_fill_in_another_account_does_not_inherit_it(assistant, open_desk):
    trade_id, other = assistant.confirmed(), open_desk("other").agent("relay", "feed")
    other.fills(*round_trip(trade_id=trade_id))
    assert (other.shown("domain"), assistant.shown("status")) == (["quarantine"], ["open"])


def test_a_marker_beats_a_confirmation(assistant, bot):
    bot.fills(*round_trip(trade_id=assistant.confirmed()))
    assert bot.shown("domain") == ["automated"]


@pytest.mark.parametrize(
    ("second", "domain"),
    [
        (("sell", []), "learning"),
        (("sell", ["liquidation"]), "learning"),
        (("sell", ["autopilot"]), "automated"),
        (("buy", []), "quarantine"),
        (("buy", ["workflow"]), "automated"),
    ],
)
def test_a_position_takes_its_strictest_fill_and_a_stop_is_no_evidence(feed, second, domain):
    feed.fills(perp(1, "buy", 1, 100, **WEB), perp(2, second[0], 1, 90, sources=second[1]))
    assert feed.shown("domain") == [domain]


def test_a_manual_close_does_not_vouch_for_the_entry(feed):
    feed.fills(perp(1, "buy", 1, 100), perp(2, "sell", 1, 90, **WEB))
    assert feed.shown("domain") == ["quarantine"]


def test_late_evidence_moves_a_trade_and_its_totals(feed):
    feed.fills(*round_trip())
    for sources, net in [(["manual_mobile"], {"USD": 10}), (["autopilot"], {}), ([], {})]:
        feed.fills(perp(1, "buy", 1, 100, sources=sources))
        assert feed.summary()["realized_net"] == net
    assert feed.shown("domain") == ["automated"]


def test_a_late_confirmation_or_citation_moves_a_trade(assistant, feed):
    preview = assistant.preview()
    feed.fills(*round_trip())
    feed.fills(*round_trip(trade_id=preview["trade_id"]))
    assert feed.shown("trade_id", "domain") == [(preview["trade_id"], "quarantine")]
    assistant.confirm(preview)
    assert feed.summary()["realized_net"] == {"USD": 10}


def test_an_attestation_covers_the_fills_that_there_were(desk, feed):
    feed.fills(perp(1, "buy", 1, 100), perp(2, "sell", 2, 100))
    with pytest.raises(Forbidden):
        attest(account=desk.account, actor=Actor("relay", "feed", "api"), trade_ids=["fill:1"])
    attest(trade_ids=["fill:1"], **desk.by_owner)
    assert (feed.shown("domain"), feed.summary()["attested"]["trades"]) == (["learning", "quarantine"], 1)
    attest(trade_ids=["fill:2"], **desk.by_owner)
    assert feed.shown("domain") == ["learning", "learning"]
    feed.fills(perp(3, "sell", 1, 100))
    assert feed.shown("domain") == ["learning", "quarantine"]


def test_a_bots_entry_event_marks_the_trade(assistant, bot):
    trade_id = assistant.confirmed()
    bot.post("/decision/record_event", {"decision": "HOLD", "trade_id": trade_id})
    assert bot.shown("domain") == ["learning"]
    bot.post("/decision/record_event", {"decision": "ENTRY", "trade_id": trade_id})
    assert bot.shown("domain") == ["automated"]


def test_a_preview_made_for_recorded_fills_does_not_adopt_them(assistant, feed):
    feed.fills(*round_trip())
    assert "stands apart" in assistant.fills(*round_trip(trade_id=assistant.confirmed()))["warnings"][0]
    assert feed.listed(domain="quarantine") == ["fill:1"]


def test_an_attested_decision_does_not_cover_fills_that_differ(desk, assistant, feed):
    assistant.decide(trade_id="a", symbol="BTC-PERP", lot_size=1)
    attest(trade_ids=["a"], **desk.by_owner)
    feed.fills(perp(1, "sell", 500, 100, trade_id="a"))
    assert feed.shown("domain") == ["quarantine"]


def test_a_confirmed_skip_covers_no_fill(assistant, feed):
    feed.fills(perp(1, "buy", 1, 100, trade_id=assistant.confirmed(decision_type="SKIP")))
    assert feed.shown("domain") == ["quarantine"]


@pytest.mark.parametrize("attested", ["fill:1", "fill:1:before"])
def test_an_attestation_stays_on_its_side_of_a_flip(desk, feed, attested):
    feed.fills(perp(1, "sell", 5, 100, start_position=2))
    attest(trade_ids=[attested], **desk.by_owner)
    assert feed.listed() == [attested]


def test_a_bots_entry_event_marks_a_trade_that_comes_later(assistant, bot, feed):
    preview = assistant.preview(trade_id="between")
    for trade_id in ("before", "between", "filled"):
        bot.post("/decision/record_event", {"decision": "ENTRY", "trade_id": trade_id})
    assistant.confirm(preview)
    assistant.confirmed(trade_id="before")
    feed.fills(perp(1, "buy", 1, 100, trade_id="filled", **WEB))
    assert bot.shown("domain") == ["automated"] * 3
