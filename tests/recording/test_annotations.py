import pytest

from memory.models import Trade
from tests.importers.tables import csv_of, position
from tests.support import document, perp, text_of

CHANGELIST = "/admin/memory/trade/"


def test_an_imported_trade_gets_a_strategy_a_stop_tags_and_reasoning(desk, bot, browse):
    desk.load(csv_of(position(1, 10), position(2)))
    added = {"strategy": "Fade", "stop": 1999.5, "tags": ["News", "late"], "reasoning": "It had run too far."}
    first = bot.annotate("MT5-1", **added)
    assert bot.annotate("MT5-1", **added) == first | {"duplicate": True}
    bot.annotate("MT5-1", tags=["NEWS", "tired"], remove_tags=["LATE"])
    assert bot.shown("r", "tags", "sealed", "origin", "frameworks", strategy="fade", tag="news") == [
        (2, ["News", "tired"], False, "unknown", [])
    ]
    assert bot.listed(tag="new") == []
    assert "Annotation Hindsight" in text_of(browse.get("/trades/default/MT5-1/"))


def test_a_token_does_not_overwrite_what_was_decided(desk, bot):
    bot.trade(10, trade_id="a", stop=1999)
    assert len(bot.annotate("a", strategy="Other", stop=1999.9, reasoning="I knew it.")["warnings"]) == 3
    trade = desk.trade("a")
    assert (trade.strategy, trade.r, trade.reasoning, trade.sealed) == (
        "Breakout",
        2,
        "The overnight high gave way.",
        True,
    )


def test_what_cannot_be_annotated(desk, bot, feed):
    bot.annotate("none", tags=["x"], expect=404)
    bot.decide(trade_id="a")
    bot.annotate("a", expect=400)
    feed.annotate("a", tags=["x"], expect=403)
    assert "not below the entry" in bot.annotate("a", stop=2001)["warnings"][0]
    desk.void("a")
    bot.annotate("a", tags=["x"], expect=409)


def act(browse, action, between=lambda: None, **fields):
    """Select every trade, choose an action and fill in its page."""
    selected = list(Trade.objects.current().values_list("pk", flat=True))
    form = document(browse.post(CHANGELIST, {"action": action, "_selected_action": selected})).get_element_by_id(
        "action_form"
    )
    between()
    return text_of(
        browse.post(
            CHANGELIST, dict(form.form_values()) | {"_selected_action": selected, "apply": "1"} | fields, follow=True
        )
    )


def test_many_trades_at_once_in_memory_settings(desk, bot, browse):
    desk.load(csv_of(position(1, 10), position(2, -10, side="sell", day=3)))
    bot.trade(10, trade_id="decided")
    assert "Annotated: 3" in act(browse, "annotate", strategy="Fade", distance="2", tags="a, b")
    assert bot.shown("strategy", "r", "tags") == [("Fade", r, ["a", "b"]) for r in (0.5, -0.5, 1)]
    assert len({entry.transaction for entry in desk.entries()[-3:]}) == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "at least one"),
        ({"stop": "NaN"}, "Enter a number"),
        ({"stop": "1", "distance": "1"}, "not both"),
        ({"distance": "3000"}, "MT5-2: Initial stop must be"),
    ],
)
def test_a_bad_annotation_changes_none_of_them(desk, browse, fields, message):
    desk.load(csv_of(position(1, side="sell"), position(2)))
    size = desk.size
    assert message in act(browse, "annotate", **fields)
    assert desk.size == size


def test_a_trade_that_changed_meanwhile_is_not_silently_left_out(desk, bot, browse):
    desk.load(csv_of(position(1), position(2)))
    assert "changed meanwhile" in act(browse, "annotate", lambda: bot.annotate("MT5-1", tags=["x"]), strategy="Fade")
    assert bot.shown("strategy") == ["", ""]


def test_attesting_in_memory_settings(feed, browse):
    feed.fills(perp(1, "buy", 1, 1), perp(2, "buy", 1, 1, symbol="ETH-PERP", sources=["autopilot"]))
    assert "Manual now: 1 of 2" in act(browse, "attest_as_manual")
    assert feed.shown("domain") == ["learning", "automated"]
