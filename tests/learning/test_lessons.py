from datetime import timedelta

import pytest

from memory.facts.actor import RUNNER, Actor, Right
from memory.facts.writing import writing
from memory.learning.cases.facts import CaseMade
from memory.learning.cases.role_cases import make_cases
from memory.models import RoleCase
from tests.learning.histories import alternating, losing_segment, record, results
from tests.support import text_of

CONDEMNED = "Fade has a negative edge, established over {} trades."


def lessons(agent, trade_id):
    return " ".join(agent.get("/trade/get_reflection", trade_id=trade_id)["reflection_lessons"])


def test_no_lesson_or_recommendation_excuses_the_only_strategy_when_it_loses(bot, browse):
    record(bot, results("LLLLLLLLWL", 60, strategy="Fade"))
    loss, win = (bot.trade(10 * r, pnl_r=r, strategy="Fade", stop=1990) for r in (-1, 1))
    assert lessons(bot, loss) == f"The process was kept. {CONDEMNED.format(62)}"
    assert lessons(bot, win).endswith(f"{CONDEMNED.format(62)} One win does not change that.")
    assert CONDEMNED.format(62) in text_of(browse.get(f"/trades/default/{loss}/"))
    report = bot.post("/reflect/get_insights", {"month": "2026-01"})
    (pattern,) = (one for one in report["patterns"] if one["segment"] == {"strategy": "Fade"})
    assert pattern["recommendation"].startswith(CONDEMNED.format(60))
    assert pattern["recommendation"] in report["action_items"]


def test_a_strategy_with_an_edge_is_not_told_to_cut_back_for_trailing_a_better_one(bot):
    modest = results("WWWWWWWWWL", 60, strategy="Modest")
    stars = [(3, {"strategy": name}) for name in ("Star", "Nova")] * 30
    record(bot, alternating(modest, stars), apart=timedelta(hours=2))
    patterns = bot.post("/reflect/get_insights", {"month": "2026-01"})["patterns"]
    (pattern,) = (one for one in patterns if one["segment"] == {"strategy": "Modest"})
    assert (pattern["status"], pattern["type"]) == ("established", "negative")
    assert pattern["recommendation"].startswith("Modest has a positive edge")


def test_a_lesson_names_the_pattern_that_its_trade_falls_in(bot):
    london, asian, *_ = record(bot, losing_segment(session="asian"))
    assert "Asian session do worse than the rest" in lessons(bot, asian)
    assert "worse" not in lessons(bot, london)


@pytest.mark.slow
def test_an_old_case_keeps_its_bytes_and_is_shown_and_recalled_with_the_verdict(
    desk, bot, assistant, manual, browse, settings
):
    settings.ROLE_MEMORY_MODE = "active"
    record(bot, results("LLLLLLLLWL", 60, strategy="Fade"))
    trade_id = manual(strategy="Fade")
    make_cases(desk.account, "test")
    case = RoleCase.objects.current().get()
    old = {name: getattr(case, name) for name in CaseMade.model_fields if name != "trade_id"}
    old["lesson"] = "Zebra lesson. The process was kept. One loss is no reason to change it."
    with writing(desk.account, Actor(RUNNER, RUNNER, "test"), Right.REFLECT) as writer:
        writer.record(CaseMade(trade_id=trade_id, **old), case.at)
    assert make_cases(desk.account, "test") == 0
    mended = f"Zebra lesson. The process was kept. {CONDEMNED.format(61)}"
    recalled = assistant.recall("overnight high", symbol="BTC-PERP", role="trader")
    assert recalled["role_cases"][0]["lesson"] == mended
    assert recalled["precedence"][-1]["items"][0].endswith(mended)
    for path in ("/learned/cases/", f"/trades/default/{trade_id}/"):
        page = text_of(browse.get(path))
        assert (mended in page, "no reason to change" in page) == (True, False)
