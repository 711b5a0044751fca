import json

import pytest

from tests.support import document, text_of

PATH = "/decision/record_event"
CONDITIONS = [
    {"name": "breakout_up", "passed": False, "current_value": 3310.5, "threshold": 3352.0, "operator": ">"},
    {"name": "breakout_down", "passed": True, "current_value": 3310.5, "threshold": 3311.25, "operator": "<"},
]
FILTERS = [
    {"name": "spread", "passed": True, "blocked": False, "current_value": 9.0, "threshold": 0.0},
    {"name": "sell_allowed", "passed": False, "blocked": True, "current_value": 0.0, "threshold": 0.0},
]
BLOCKED = {
    "ts": "2026-03-05 08:10:00",
    "strategy": "Range",
    "decision": "FILTERED",
    "signal_triggered": True,
    "signal_direction": "SHORT",
    "conditions_json": {"conditions": CONDITIONS},
    "filters_json": {"filters": FILTERS},
    "indicators_json": {"atr_d1": 61.5},
    "regime": "TRENDING",
    "consec_losses": 0,
}


def table(response):
    return [
        [" ".join(cell.text_content().split()) for cell in row]
        for row in document(response).xpath('//table[@class="checks"]/tbody/tr')
    ]


@pytest.mark.parametrize(
    "spelling", [{}, {"conditions_json": json.dumps({"conditions": CONDITIONS}), "filters_json": FILTERS}]
)
def test_a_filtered_event_reads_as_what_happened(bot, browse, spelling):
    reply = bot.post(PATH, BLOCKED | spelling)
    response = browse.get(reply["url"])
    assert (
        document(response).findtext(".//h1") == reply["summary"] == "A valid short breakout, blocked by sell_allowed."
    )
    assert table(response) == [
        ["breakout_up", "Not met", "3,310.5 is not above 3,352"],
        ["breakout_down", "Met", "3,310.5 is below 3,311.25"],
        ["spread", "Passed", "value 9, threshold 0"],
        ["sell_allowed", "Blocked", "value 0, threshold 0"],
    ]
    assert all(part in text_of(response) for part in ("atr_d161.5", "TRENDING", "2026-03-05 08:10:00"))
    assert reply["summary"] in text_of(browse.get("/audit/?section=events"))
    assert (reply["warnings"], bot.listed(domain="all")) == ([], [])


@pytest.mark.parametrize(
    ("event", "summary"),
    [
        ({"decision_type": "entry", "direction": "buy"}, "A long signal, and the agent entered."),
        ({"decision_type": "ENTRY", "filters": {"news": False}}, "The agent entered although news blocked it."),
        ({"decision_type": "EXIT"}, "The agent exited."),
        ({"decision": "HOLD", "signal_triggered": False, "signal_direction": "NONE"}, "No signal, and the agent held."),
        ({"decision": "SKIP", "signal_triggered": True}, "A valid signal, and the agent did not trade."),
    ],
)
def test_each_type_is_kept_whole(desk, bot, browse, event, summary):
    about = {
        "agent_id": "ea-7",
        "model_version": "1.2",
        "execution": {"ticket": 2**60},
        "risk_state": {"cooldown": True},
    }
    sent = event | about | {"memory_context": [{"trade_id": "T-2026-0001"}], "regime": None}
    reply = bot.post(PATH, sent)
    assert (reply["summary"], json.loads(desk.entries()[-1].body["content"])) == (summary, sent)
    assert all(part in text_of(browse.get(reply["url"])) for part in ("ea-7", "by scout", str(2**60), "T-2026-0001"))


def test_an_event_is_recorded_once_alone_or_in_a_batch(bot):
    event = BLOCKED | {"event_id": "e1"}
    first = bot.post(PATH, event)
    assert bot.post("/trade/record_batch", {"records": [event | {"op": "record_event"}]})["results"] == [
        first | {"duplicate": True}
    ]
    bot.post(PATH, event | {"regime": "RANGING"}, expect=409)


@pytest.mark.parametrize(
    "change", [{"decision": "MAYBE"}, {"ts": "soon"}, {"filters_json": "{"}, {"conditions_json": 5}]
)
def test_a_bad_event_names_its_field(bot, change):
    assert [bot.post(PATH, BLOCKED | change, expect=400)["error"]["field"]] == list(change)


def test_a_trades_page_shows_the_checks_of_its_decision_and_its_events(bot, browse):
    lie = {"name": "<b>rsi</b>", "passed": True, "current_value": 80, "operator": "<", "threshold": 70}
    bot.decide(trade_id="a", conditions=[lie], context={"decision_data": {"filters": FILTERS[:1]}})
    bot.post(PATH, {"decision": "HOLD", "trade_id": "a", "conditions": {"trend_intact": True}})
    assert table(browse.get("/trades/default/a/")) == [
        ["<b>rsi</b>", "Met", "80 is not below 70, which is not what the agent reported"],
        ["spread", "Passed", "value 9, threshold 0"],
        ["trend_intact", "Met", ""],
    ]
