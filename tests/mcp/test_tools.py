import json
import re

import jsonschema
import pytest
from mcp import types

from tests.mcp.conftest import Host
from tests.support import OMIT, decision, fill, told


def answering(action, content=None, asked=None):
    async def answer(context, params):
        (asked if asked is not None else []).append(params.message)
        return types.ElicitResult(action=action, content=content)

    return answer


def test_usual_arguments_fit_the_schemas_and_a_tool_says_whether_it_writes(host):
    tools = {tool.name: tool for tool in host.ask("list_tools").tools}
    for name, arguments in {
        "record_decision": decision(),
        "remember_trade": told(),
        "record_fills": {"fills": [fill(1, "buy", 1, 1)]},
    }.items():
        jsonschema.validate(arguments, tools[name].input_schema)
    assert (tools["get_agent_state"].annotations.read_only_hint, tools["confirm"].annotations.read_only_hint) == (
        True,
        False,
    )


def test_a_result_is_the_rest_reply_as_text_and_as_structure(host, bot):
    host.call("remember_trade", told(pnl=0.1))
    result = host.ask("call_tool", "get_strategy_performance", {})
    assert json.loads(result.content[0].text) == result.structured_content == bot.get("/performance/strategies")


@pytest.mark.parametrize(
    ("tool", "arguments", "hint"),
    [
        ("record_decision", decision(stopp=1990), "Did you mean stop?"),
        ("recall_memories", {"symbol": "X", "market_context": "", "strategy_nam": "S"}, "Did you mean strategy_name?"),
        ("record_event", {"decision": "SKIP", "model_verison": "2"}, "Did you mean model_version?"),
        ("get_agent_state", {"zzz": 1}, "It takes run, as_of, mode, at, agent, agent_id."),
    ],
)
def test_a_misspelt_argument_is_reported_and_nothing_is_recorded(desk, host, tool, arguments, hint):
    size = desk.size
    assert host.call(tool, arguments, fails=True)["detail"].endswith(hint)
    assert desk.size == size


def test_an_event_keeps_keys_of_its_own(desk, host):
    own = {
        "decision": "FILTERED",
        "regime": "TRENDING",
        "consec_losses": 0,
        "execution": {},
        "risk_state": {},
        "signal_strength": 2,
    }
    host.call("record_event", own)
    assert json.loads(desk.entries()[-1].body["content"]) == own


def test_refusals_rights_and_retries_are_as_in_rest(desk, host):
    desk.limit(max_lot_size=1)
    assert host.call("record_decision", decision(lot_size=2), fails=True)["error"]["code"] == "max_lot_size"
    assert host.call("record_decision", decision(lot_size=-1), fails=True)["error"]["field"] == "lot_size"
    assert [host.call("record_decision", decision(idempotency_key="k"))["duplicate"] for _ in range(2)] == [False, True]
    for kind, tool in [("bot", "confirm"), ("bot", "save_note"), ("reader", "recall_memories"), ("feed", "save_state")]:
        refused = Host(desk.account, kind).call(tool, fails=True, elicitation_callback=answering("accept"))
        assert refused["error"]["code"] == "forbidden"
    desk.configure(archived=True)
    assert host.call("list_notes", fails=True)["error"]["code"] == "archived"


def test_the_daily_review_names_only_tools_that_exist(noon, host):
    assert [prompt.name for prompt in host.ask("list_prompts").prompts] == ["daily-review"]
    text = host.ask("get_prompt", "daily-review").messages[0].content.text
    named = set(re.findall("[a-z]+_[a-z_]+", text))
    assert ("2026-03-18" in text, len(named) > 3) == (True, True)
    assert named <= {tool.name for tool in host.ask("list_tools").tools}


def test_a_near_miss_inside_an_argument_is_refused_and_a_loaded_state_can_be_saved(host):
    assert host.call("save_state", {"state": {"warm_memroy": {}}}, fails=True)["detail"].endswith("warm_memory?")
    misspelt = fill(1, "buy", 1, 10, fee=OMIT, fees=3)
    assert host.call("record_fills", {"fills": [misspelt]}, fails=True)["detail"].endswith("fee?")
    host.call("save_state", {"state": {"warm_memory": {"bias": "flat"}}})
    host.call("save_state", host.call("load_state", {}))
    assert host.call("load_state", {})["warm_memory"] == {"bias": "flat"}


def test_a_stop_is_taken_under_its_other_names(desk, host):
    host.call("record_decision", decision(trade_id="a", stop_loss=1990))
    assert desk.trade("a").stop == 1990
