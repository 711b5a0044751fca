import pytest

from tests.support import SAMPLES, fill, text_of


def reflection(agent, trade_id):
    return agent.get("/trade/get_reflection", trade_id=trade_id)


@pytest.mark.parametrize("pnl", [50, -500])
@pytest.mark.parametrize(
    ("changes", "grade"),
    [
        ({"stop": 1990}, "A"),
        ({}, "B"),
        ({"stop": 1990, "session": "asian", "executed": True}, "C"),
        ({"stop": 1990, "lot_size": 2, "executed": True}, "D"),
        ({"lot_size": 2, "executed": True}, "F"),
    ],
)
def test_the_grade_is_for_the_process_whatever_the_pnl(desk, bot, pnl, changes, grade):
    desk.limit(max_lot_size=1, allowed_sessions=["london"], max_daily_loss=100)
    shown = reflection(bot, bot.trade(pnl, **changes))
    assert (shown["grade"], sum(one["worth"] for one in shown["rubric"])) == (grade, 100)


def test_there_is_no_grade_without_a_recorded_process(desk, bot):
    desk.load(SAMPLES / "mt4.htm")
    bot.remember()
    bot.decide()
    bot.trade(5, symbol="BTC-PERP")
    bot.fills(fill(1, "buy", 1, 5), fill(2, "sell", 1, 6))
    trades = bot.post("/trade/query_history", {"domain": "all"})["trades"]
    assert {trade["grade"] for trade in trades} == {None}
    assert len({reflection(bot, trade["id"])["no_grade_reason"] for trade in trades}) == 4


def test_tags_and_lessons_speak_of_process_and_a_later_stop_earns_nothing(desk, bot, browse):
    desk.limit(max_lot_size=1)
    trade_id = bot.decide(lot_size=2, expect=422)["trade_id"]
    bot.close(trade_id, 100)
    bot.annotate(trade_id, stop=1990)
    shown = reflection(bot, trade_id)
    assert shown["tags"] == ["Breakout", "london", "win", "broke-a-rule", "no-stop", "size-not-kept"]
    assert shown["lessons"].endswith("It won in spite of that, which is no reason to repeat it.")
    assert "Grade F 20 of 100" in text_of(browse.get(f"/trades/default/{trade_id}/"))


def test_the_traders_own_lesson_stands_beside_reflections(bot):
    bot.decide(trade_id="a", stop=1990)
    bot.close("a", -75, exit_price=1985, lessons="Mine.")
    shown = reflection(bot, "a")
    assert (shown["grade"], shown["lessons"], shown["reflection_tags"][-1]) == ("A", "Mine.", "stop-overrun")
