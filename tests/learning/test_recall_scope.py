"""What a recall reaches, and what it says of the rest."""

from memory.models import Trade
from tests.support import OMIT, perp, text_of


def test_without_a_symbol_every_symbol_is_searched(noon, bot, assistant, browse):
    bot.remember(-5, trade_id="gold", market_context="chased the spike", context_atr_d1=40)
    bot.remember(-5, trade_id="euro", symbol="EURUSD", market_context="chased the spike", context_atr_d1=0.007)
    assistant.post("/methodology/save", {"name": "Spike", "description": "Never chase a spike."})
    reply = bot.recall("chased a spike", symbol=OMIT, context_atr_d1=40, memory_types=OMIT)
    assert {one["memory_id"]: one["components"]["similarity"] for one in reply["similar_losses"]} == {
        "gold": 1,
        "euro": 1,
    }
    assert "on all symbols won 0 of 2" in reply["knowledge"][0]
    assert reply["left_out"] == ["Left out: the ATR, which is only compared within one symbol."]
    bot.decide(trade_id="next", recall_ids=[reply["recall_id"]])
    assert [one["name"] for one in Trade.objects.current().get(key="next").frameworks] == ["Spike"]
    assert "2 trades were scored" in text_of(browse.get("/learned/recall/?market_context=spike"))


def test_a_perp_bot_is_told_of_its_trades_and_can_ask_for_them(noon, bot, feed):
    bot.remember(-5, symbol="BTC-PERP", trade_id="own")
    feed.fills(perp("a", "buy", 1, 100, 0), perp("b", "sell", 1, 110, 5))
    reply = bot.recall(symbol="BTC-PERP")
    assert reply["scored"] == 0
    assert (
        sorted(reply["left_out"])
        == sorted(reply["warnings"])
        == [
            "Left out: 1 automated live perp. Ask with domain automated.",
            "Left out: 1 live perp of unknown origin. Quarantine is never recalled.",
        ]
    )
    bot.remember(5, trade_id="gold")
    assert bot.recalled(symbol=OMIT, domain="Automated") == ["own"]
    assert bot.recalled(symbol=OMIT) == ["gold"]
    for domain in ("quarantine", "all"):
        reply = bot.recall(symbol="BTC-PERP", domain=domain)
        assert (reply["scored"], reply["warnings"][0][:18]) == (0, "domain was ignored")


def test_a_thin_recall_names_another_mode_spelling_and_strategy(noon, bot):
    bot.remember(mode="paper", strategy_name="Fade")
    bot.remember(symbol="XAUUSDT", strategy_name="Fade")
    bot.remember(strategy_name="Breakout")
    assert bot.recall(strategy_name="Fade")["left_out"] == [
        "Left out: 1 paper trade. Ask with mode paper.",
        "Left out: 1 trade in 'XAUUSDT', which counts as another instrument.",
        "Left out: 1 trade of other strategies. Leave out strategy_name to see them.",
    ]
    assert bot.recall(symbol="AAPL")["left_out"] == [
        "Left out: 2 trades in other symbols. Leave out symbol to search them all."
    ]


def test_a_recall_with_ten_similar_trades_is_not_thin(noon, bot):
    bot.remember(mode="paper")
    for number in range(10):
        bot.remember(trade_id=f"t{number}")
    assert bot.recall("London breakout")["left_out"] == []
