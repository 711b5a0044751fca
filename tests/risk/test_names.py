"""A limit binds a session or a strategy however it is spelt, and says when it names nobody."""

import io
import json
from decimal import Decimal

import pytest
from django.core.management import call_command

from memory import sessions
from memory.errors import Invalid
from memory.facts.actor import Right
from memory.facts.writing import writing
from memory.models import Adjustment, LimitSet
from memory.risk import names, wording
from memory.risk.adaptive import Adaptation
from memory.risk.facts import LimitsSet
from memory.risk.idle_limits import limit_warnings, unknown_names
from memory.risk.limits import Limits, strictest
from memory.spelling import name_key
from tests.support import decision

FULL_WIDTH = "".join(chr(ord(letter) + 0xFEE0) for letter in "MeanReversion")
REVERSIONS = ["mean_reversion", "MeanReversion", "mean-reversion", FULL_WIDTH, "Mean\u200b Re\u00adversion\ufe0f"]


def test_names_that_differ_stay_apart():
    apart = ["EMA 1.5", "EMA 15", "EMA .15", "EMA -15", "A setup", "A+ setup", "A- setup", "突破", "回调", "कल", "काल"]
    apart += ["пробой", "откат", "?", "!", "🚀", "🐻", "Risk 1%", "Risk 1"]
    assert len(set(map(name_key, apart))) == len(apart)
    assert name_key("EMA 9/21") == name_key("ema_9_21") == name_key("EMA-9-21")
    assert len({sessions.key(name) for name in ("london", "london newyork", "session", "session 1", "session 2")}) == 5


def test_a_ban_and_a_cap_hold_under_each_spelling(desk, bot):
    desk.limit(restricted_strategies=["Mean Reversion"], strategy_constraints={"Mean Reversion": {"max_lot_size": 0}})
    for spelt in REVERSIONS:
        assert bot.refused(strategy=spelt) == [
            "strategy_constraints.Mean Reversion.max_lot_size",
            "restricted_strategies",
        ]
    bot.decide(strategy="Mean Reversion 2")


def test_a_session_is_allowed_and_capped_under_each_spelling(desk, bot):
    desk.limit(allowed_sessions=["London Session"], session_constraints={"london": {"max_lot_size": 0.1}})
    for spelt in ("London Session", "LONDON_SESSION", "the London session", "Lon\u200bdon"):
        assert bot.refused(session=spelt, lot_size=1) == ["session_constraints.london.max_lot_size"]
    assert bot.decide(session="london")["warnings"] == []
    assert bot.refused(session="NY session") == ["allowed_sessions"]


@pytest.mark.parametrize(
    ("capped", "spellings"),
    [
        ("london", ["London Session", "london", "LondonSession"]),
        ("power hour", ["Power_Hour", "power-hour", "PowerHour"]),
    ],
)
def test_a_days_count_takes_in_earlier_spellings_and_a_batchs_own(noon, desk, bot, capped, spellings):
    bot.decide(session=spellings[0])
    bot.decide(session="asian")
    desk.limit(session_constraints={capped: {"max_trades_per_session": 3}})
    records = [decision(session=spelt, op="record_decision") for spelt in (*spellings[1:], capped)]
    results = bot.post("/trade/record_batch", {"records": records})["results"]
    assert [one["success"] for one in results] == [True, True, False]
    assert bot.refused(session=spellings[0]) == [f"session_constraints.{capped}.max_trades_per_session"]


def test_an_unknown_session_under_caps_is_named(desk, bot):
    desk.limit(session_constraints={"london": {"max_lot_size": 0.01}})
    assert "the session 'londn' is not known" in bot.decide(session="Londn")["warnings"][0]
    assert bot.decide(session="Asia")["warnings"] == []


def test_cuts_and_retirements_hold_under_each_spelling():
    cut = Adjustment(segment={"session": "london session"}, factor=Decimal("0.5"))
    adaptation = Adaptation([cut, Adjustment(segment={"strategy": "Mean Reversion"}, factor=Decimal(0))])
    assert all(adaptation.retirements(spelt) for spelt in REVERSIONS)
    assert (adaptation.cut(session="london"), adaptation.cut(session="asian")) == (cut, None)
    limits = {"session_constraints": {"london": {"max_lot_size": 2}}, "restricted_strategies": ["mean_reversion"]}
    assert adaptation.shown(Limits.parse(limits), "").stored() == limits | {
        "session_constraints": {"london": {"max_lot_size": "1"}}
    }


def test_two_spellings_that_were_stored_apart_load_as_the_strictest(desk, bot, assistant):
    stored = {
        "session_constraints": {"london": {"max_lot_size": "1"}, "london session": {"max_lot_size": "5"}},
        "strategy_constraints": {"A b": {"min_confidence": "0.2"}, "a_b": {"min_confidence": "0.9"}},
    }
    with writing(desk.account, desk.actor, Right.EDIT) as writer:
        writer.record(LimitsSet(agent="", symbol="", limits=stored, reason=""))
    assert bot.refused(session="London Session", lot_size=2, strategy="A b") == [
        "session_constraints.london.max_lot_size",
        "strategy_constraints.A b.min_confidence",
    ]
    between = {"session_constraints": {"london session": {"max_lot_size": 3}}}
    assistant.post("/risk/tighten", {"limits": between}, expect=403)
    assistant.post("/risk/tighten", {"limits": {"max_open_trades": 3}})
    assert wording.changes(stored, desk.limit()) == ["Max open trades: 3"]


def test_a_patch_finds_its_subject_under_another_spelling(desk):
    desk.limit(strategy_constraints={"Mean Reversion": {"max_lot_size": 1}, "EMA 15": {"max_lot_size": 1}})
    patch = {"mean_reversion": {"max_lot_size": 2}, "ema15": None, "EMA 1.5": {"max_lot_size": 3}}
    assert desk.limit(strategy_constraints=patch)["strategy_constraints"] == {
        "Mean Reversion": {"max_lot_size": "2"},
        "EMA 1.5": {"max_lot_size": "3"},
    }
    with pytest.raises(Invalid, match=r"'a_b' twice.*'A b'"):
        desk.limit(strategy_constraints={"A b": {"max_lot_size": 1}, "a_b": {"max_lot_size": 2}})


def test_the_strictest_joins_spellings_and_knows_what_a_drawdown_defaults_to():
    one = {"allowed_sessions": ["power hour", "ny"], "restricted_strategies": ["A b"], "max_drawdown": 5}
    other = {"allowed_sessions": ["Power_Hour"], "restricted_strategies": ["a_b"], "max_drawdown": 9}
    other |= {"drawdown_from": "daily_close", "drawdown_stops_at": 100}
    assert strictest(map(Limits.parse, (one, other))).stored() == {
        "allowed_sessions": ["power hour"],
        "restricted_strategies": ["A b"],
        "max_drawdown": "5",
        "drawdown_from": "peak",
    }


DRAWDOWN, DAILY = {"max_drawdown": "100"}, {"max_daily_loss_percent": "5"}
AMOUNTS = ["max_notional", "max_open_risk_percent", "max_daily_loss_percent", "max_drawdown", "max_drawdown_percent"]


@pytest.mark.parametrize(
    ("looser", "stricter"),
    [
        *(({name: "10"}, {name: "9"}) for name in AMOUNTS),
        *(({}, {name: "9"}) for name in AMOUNTS),
        ({}, {"require_stop": True}),
        (DAILY, DAILY | {"count_open_risk": True}),
        (DRAWDOWN | {"drawdown_from": "start"}, DRAWDOWN | {"drawdown_from": "daily_close"}),
        (DRAWDOWN | {"drawdown_from": "daily_close"}, DRAWDOWN),
        (DRAWDOWN | {"drawdown_stops_at": "900"}, DRAWDOWN | {"drawdown_stops_at": "1000"}),
        (DRAWDOWN | {"drawdown_stops_at": "900"}, DRAWDOWN),
        ({}, DRAWDOWN | {"drawdown_from": "start", "drawdown_stops_at": "900"}),
        ({}, DAILY | {"day_starts": "17:00"}),
        ({"drawdown_from": "start"}, {}),
        ({"drawdown_stops_at": "1"}, {}),
        ({"restricted_strategies": ["a_b"]}, {"restricted_strategies": ["A b", "C"]}),
    ],
)
def test_what_counts_as_loosening(looser, stricter):
    assert wording.changes(stricter, looser, only_loosened=True)
    assert wording.changes(looser, stricter, only_loosened=True) == []


@pytest.mark.parametrize(
    ("limits", "loosens"),
    [
        (DAILY, True),
        ({"session_constraints": {"london": {"max_trades_per_session": 1}}}, True),
        (DRAWDOWN | {"drawdown_from": "daily_close"}, True),
        (DRAWDOWN, False),
    ],
)
def test_moving_the_day_either_way_loosens_what_counts_days(limits, loosens):
    moved = limits | {"day_starts": "17:00"}
    assert bool(wording.changes(limits, moved, only_loosened=True)) == loosens
    assert bool(wording.changes(moved, limits, only_loosened=True)) == loosens


def test_an_assistant_cannot_loosen_in_two_steps(desk, assistant):
    def tighten(expect, **limits):
        assistant.post("/risk/tighten", {"limits": limits}, expect=expect)

    tighten(403, drawdown_stops_at=1)  # it would lie in wait for the person's limit
    tighten(403, drawdown_from="start")
    kept = desk.limit(max_drawdown=100, max_daily_loss=50, count_open_risk=True, require_stop=True)
    tighten(403, max_drawdown_percent=99, drawdown_from="start")
    tighten(403, max_drawdown=None, max_drawdown_percent=1)
    tighten(403, max_daily_loss=49, day_starts="11:59")
    tighten(403, count_open_risk=False)
    tighten(403, require_stop=None)
    assert desk.limit() == kept


def test_a_person_hears_of_a_low_floor_that_an_assistant_left_behind(desk, assistant):
    desk.configure(starting_balance=50_000)
    assistant.post("/risk/tighten", {"limits": {"max_drawdown": 10**9, "drawdown_stops_at": 1}})
    desk.limit(max_drawdown=2000)
    [warning] = limit_warnings(desk.account, LimitSet.objects.current().get())
    assert "stays at 48,000.00" in warning


def test_the_known_names_follow_the_ledger(desk, bot):
    desk.agent("viewer", "reader")
    assert (names.known_agents(desk.account), names.known_strategies(desk.account)) == (["scout"], [])
    bot.decide(strategy="Mean Reversion", session="Sydney")
    bot.decide(strategy="mean_reversion", session="London Session")
    assert names.known_strategies(desk.account) == ["Mean Reversion"]
    assert names.known_sessions(desk.account) == ["asian", "london", "newyork", "sydney"]
    assert names.known_symbols(desk.account) == ["XAUUSD"]


def test_the_command_warns_of_each_unknown_name_with_the_nearest(desk, tmp_path):
    desk.agent("gold-bot").decide()
    limits = {"allowed_sessions": ["london newyork", "NY"], "restricted_strategies": ["Brekout", "break_out"]}
    (tmp_path / "limits.json").write_text(json.dumps(limits))

    def run(*options):
        call_command("set_limits", tmp_path / "limits.json", *options, stdout=(out := io.StringIO()))
        return out.getvalue()

    warnings = json.loads(run("--agent", "goldbot", "--symbol", "XAUUDS", "--json"))["warnings"]
    assert [one.partition("Did you mean ")[2] for one in warnings] == [
        "'gold-bot'?",
        "'XAUUSD'?",
        "'london' and 'newyork', with a comma between them?",
        "'Breakout'?",
    ]
    assert unknown_names(desk.account, LimitSet.objects.current().get()) == warnings
    assert run("--agent", "Gold-Bot", "--symbol", "XAU/USD").count("Warning: ") == 2


def test_tightening_warns_too(assistant):
    reply = assistant.post("/risk/tighten", {"limits": {"max_lot_size": 1}, "agent_id": "helpr"})
    assert "Did you mean 'helper'?" in reply["warnings"][0]


def test_a_setting_with_nothing_to_act_on_is_named(desk):
    def warned(**limits):
        desk.limit(replace=True, **limits)
        return " ".join(limit_warnings(desk.account, LimitSet.objects.current().get()))

    assert "without a drawdown limit" in warned(drawdown_from="start")
    assert "without a daily loss or drawdown limit" in warned(count_open_risk=True)
    assert "without a drawdown that trails" in warned(max_drawdown=5, drawdown_from="start", drawdown_stops_at=9)
    assert "counts by the day" in warned(day_starts="17:00")
    assert "starting balance or a deposit" in warned(max_daily_loss_percent=5)
    assert warned(max_daily_loss=5, count_open_risk=True, day_starts="17:00") == ""


def test_a_reason_that_came_back_with_the_old_limits_is_not_recorded_again(desk, assistant):
    desk.limit(max_lot_size=5, reason="A calm month.")
    shown = assistant.post("/risk/get_constraints")
    echo = {name: shown[name] for name in ("reason", "last_updated")}
    assistant.post("/risk/tighten", {"limits": echo | {"max_lot_size": 4}})
    assistant.post("/risk/tighten", {"limits": echo | {"max_lot_size": 3}, "reason": "News."})
    assert [entry.body["reason"] for entry in desk.entries()[-2:]] == ["", "News."]
