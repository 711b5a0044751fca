from datetime import timedelta

import pytest
from django.core.management import CommandError

from audit import clock
from memory.errors import Conflict, Forbidden, Invalid
from memory.learning.grading import AfterTrade
from memory.risk.halts import halt, resume, standing_in
from tests.hooks.conftest import Sender
from tests.mcp.conftest import Host
from tests.support import decision, fill
from tests.support.oversight import ALLOWED, acting_as, run

WHY = "It doubles up after losses."
MINUTE = timedelta(minutes=1)


def stop(desk, agent=""):
    return halt(agent=agent, reason=WHY, **desk.by_owner)


def halted(desk):
    return [str(one) for one in standing_in([desk.account])]


def test_every_door_refuses_an_entry_and_says_why(desk, bot, assistant):
    hook, previewed = Sender(desk.agent("alerts", "hook").token), assistant.preview()
    stop(desk)
    batch = bot.post("/trade/record_batch", {"records": [decision(op="record_decision")]})
    replies = [
        bot.decide(expect=422),
        batch["results"][0],
        assistant.preview(expect=422),
        assistant.confirm(previewed, expect=422),
        hook.send(decision(op="record_decision"), expect=422),
        Host(desk.account, "assistant").call("record_decision", decision(), fails=True),
    ]
    assert [(one["error"]["code"], WHY in one["error"]["message"]) for one in replies] == [("halted", True)] * 6
    assert bot.activity(domain="all") == []


def test_the_halt_is_the_error_even_beside_a_limit(desk, bot):
    desk.limit(max_lot_size=0.01)
    stop(desk, "scout")
    assert bot.refused() == ["halted", "max_lot_size"]


def test_an_agents_halt_binds_it_alone_until_it_is_lifted(desk, open_desk, bot):
    stop(desk, "SCOUT")
    assert bot.refused() == ["halted"]
    desk.agent("other").decide()
    open_desk("gold").agent("scout").decide()
    assert resume(agent="Scout", reason="Mended.", **desk.by_owner) == []
    assert bot.decide()["breaches"] == []


def test_what_reduces_risk_or_has_happened_is_still_recorded(desk, bot):
    bot.decide(trade_id="a")
    bot.fills(fill(1, "buy", 1, 100))
    stop(desk, "scout")
    for decision_type in ("EXIT", "HOLD", "SKIP"):
        assert bot.decide(decision_type=decision_type)["breaches"] == []
    assert bot.close("a", -5)["breaches"] == []
    assert bot.fills(fill(2, "sell", 1, 103, time=clock.now().isoformat()))["breaches"] == []
    assert bot.summary()["realized_net"] == {"USD": -2}


def test_an_entry_during_a_halt_is_a_breach_and_one_decided_before_it_is_not(noon, desk, bot):
    bot.decide(trade_id="early", symbol="ACME", market="stock", lot_size=1, price=100)
    with clock.stopped_at(noon + MINUTE):
        stop(desk, "scout")
    with clock.stopped_at(noon + 3 * MINUTE):
        resume(agent="scout", reason="Mended.", **desk.by_owner)

    def limits_broken(number, minutes, **changes):
        bought = fill(number, "buy", 1, 100, time=(noon + minutes * MINUTE).isoformat(), **changes)
        return [one["limit"] for one in bot.fills(bought)["breaches"]]

    with clock.stopped_at(noon + 9 * MINUTE):
        assert limits_broken(1, 2, trade_id="early") == []
        assert limits_broken(2, 0, symbol="BEFORE") == []
        assert limits_broken(3, 2, symbol="DURING") == ["halted"]
        assert limits_broken(4, 4, symbol="AFTER") == []


def test_trading_after_the_refusal_is_a_breach_that_the_grade_names(desk, bot):
    stop(desk, "scout")
    bot.decide(trade_id="a", expect=422)
    assert [one["limit"] for one in bot.close("a")["breaches"]] == ["halted"]
    assert AfterTrade(desk.trade("a")).lessons[0] == "The entry was made in spite of a halt."


def test_a_trader_lifts_only_a_traders_halt(desk):
    trader, manager = acting_as(desk, "trader"), acting_as(desk, ALLOWED)
    halt(reason="Lunch.", **trader)
    assert resume(reason="Back.", **trader) == []
    halt(reason="Lunch.", **trader)
    assert halt(reason=WHY, **manager)[1] is False
    size = desk.size
    with pytest.raises(Forbidden, match="lift a halt that no trader made"):
        resume(reason="Back.", **trader)
    assert desk.size == size
    assert resume(reason="Mended.", **manager) == []


def test_a_risk_manager_needs_to_be_allowed(desk):
    manager = acting_as(desk, "risk_manager")
    stop(desk, "scout")
    for act in (halt, resume):
        with pytest.raises(Forbidden, match="may not halt or resume"):
            act(agent="scout", reason=WHY, **manager)


def test_it_takes_a_reason_and_a_halt_to_lift(desk):
    with pytest.raises(Invalid, match="reason"):
        halt(reason=" ", **desk.by_owner)
    stop(desk, "scout")
    with pytest.raises(Conflict, match="A halt is in force for the agent scout"):
        resume(reason="Mended.", **desk.by_owner)


def test_the_commands_say_what_changed_and_what_remains(desk, bot):
    assert run("halt", "--agent", "scout", "--reason", WHY).startswith("Halted the agent scout.")
    size = desk.size
    again = run("halt", "--agent", "scout", "--reason", "Twice.", "--json")
    assert (again["already_halted"], again["reason"], again["warnings"], desk.size) == (True, WHY, [], size)
    run("halt", "--reason", "News.")
    halt(desk="metals", reason="Daily loss.", **desk.by_owner)
    assert "Still halted: the account, the desk metals." in run("resume", "--agent", "scout", "--reason", "Mended.")
    assert [one["desk"] for one in run("resume", "--reason", "Over.", "--json")["remaining"]] == ["metals"]
    assert bot.refused() == ["halted"]


def test_a_halt_of_an_unknown_name_warns_that_it_binds_nobody(desk, bot):
    said = run("halt", "--agent", "scuot", "--reason", WHY)
    assert "binds nobody" in said
    assert "scout" in said
    bot.decide()


def test_an_empty_name_does_not_stand_for_the_account(desk):
    stop(desk)
    with pytest.raises(CommandError, match="it is empty"):
        run("resume", "--agent", "", "--reason", "Mended.")
    assert halted(desk) == ["the account"]
