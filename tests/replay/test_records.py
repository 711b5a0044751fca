import csv
import io
import json

import pytest

from tests.mcp.conftest import Host
from tests.support import decision


def exported(agent, path="/audit/export", **query):
    response = agent.client.get(path, query)
    assert response.status_code == 200
    return b"".join(response.streaming_content).decode()


def ids(agent, **query):
    return [record["record_id"] for record in json.loads(exported(agent, **query))]


def test_a_record_holds_what_was_recalled_then_and_not_what_is_known_now(desk, bot):
    earlier = bot.remember(-20)["memory_id"]
    recall = bot.recall("London breakout")
    context = {
        "regime": {"regime": "TRENDING", "atr_h1": 26.66},
        "decision_data": {"indicators": {"atr_m5": 8.53, "spread_pts": 12}},
    }
    bot.trade(5, trade_id="a/b", recall_ids=[recall["recall_id"]], model_version="2.1", stop=1990, context=context)
    record = bot.get("/audit/decision-record/a/b")
    desk.void(earlier)
    bot.remember(70)
    assert bot.get("/audit/decision-record/a/b") == record
    memory = record["memory"]
    assert (memory["similar_trades"], memory["negative_ratio"], memory["recalls"][0]["memories"][0]["pnl"]) == (
        [earlier],
        1,
        -20,
    )
    assert (record["agent_id"], record["model_version"], record["pnl"], record["risk"]["position_size"]) == (
        "scout",
        "2.1",
        5,
        0.05,
    )
    market = {"price": 2000, "regime": "TRENDING", "atr_h1": 26.66, "atr_m5": 8.53, "spread_points": 12}
    assert record["market"] | market == record["market"]
    for route in ("decision-record", "verify"):
        bot.get(f"/audit/{route}/none", expect=404)


def test_an_export_is_complete_in_each_format_and_filters_before_any_limit(desk, bot):
    old = [
        {"op": "record_decision"} | decision(trade_id=f"old{n}", timestamp=f"2026-03-{n}T23:00:00Z") for n in (30, 31)
    ]
    bot.post("/trade/record_batch", {"records": old + [{"op": "record_decision"} | decision(strategy="New")] * 1100})
    bot.decide(
        trade_id="perp", symbol="BTC-PERP", mode="paper", reasoning="=1+1", context={"x_json": "{", "big": "1e999"}
    )
    filters = json.dumps({"filters": [{"name": "spread", "blocked": True}]})
    event = {
        "event_id": "e",
        "ts": "2026-03-31 07:55:00",
        "strategy": "BREAKOUT",
        "decision": "FILTERED",
        "filters_json": filters,
    }
    bot.post("/decision/record_event", event)
    assert ids(bot, strategy="breakout", start="2026-03-01", end="2026-03-31") == ["old31", "e", "old30"]
    assert ids(bot, end="2026-03-31", limit=1) == ["old31"]
    records = json.loads(exported(bot))
    assert (len(records), records[-2]["filters"]) == (1104, [{"name": "spread", "blocked": True}])
    for lines in (exported(bot, format="jsonl"), exported(bot, "/audit/export-jsonl")):
        assert list(map(json.loads, lines.splitlines())) == records
    rows = list(csv.DictReader(io.StringIO(exported(bot, format="csv").removeprefix("\ufeff"))))
    assert (len(rows), rows[0]["signal_source"], rows[0]["data_hash"]) == (1104, "'=1+1", records[0]["data_hash"])
    assert exported(bot, strategy="none") == "[]\n"


@pytest.mark.parametrize("query", [{"format": "xml"}, {"start": "soon"}, {"start": "2026-02-02", "end": "2026-01-01"}])
def test_a_bad_export_is_refused_before_it_starts(bot, query):
    assert bot.get("/audit/export", expect=400, **query)["error"]["field"] in query


def test_exports_leave_threads_for_other_requests(bot):
    running = [bot.client.get("/audit/export") for _ in range(2)]
    assert bot.get("/audit/export", expect=503)["error"]["code"] == "busy"
    for response in running:
        assert list(response.streaming_content)
    assert ids(bot) == []


def test_the_protocols_audit_tools(desk, bot):
    host = Host(desk.account, "reader")
    trade_id = bot.trade(5)
    trail = host.call("export_audit_trail", {"strategy": "Breakout"})
    assert (trail["count"], trail["records"][0]["record_id"]) == (1, trade_id)
    assert host.call("export_audit_trail", {"trade_id": "none"})["error"]
    verdict = host.call("verify_audit_hash", {"trade_id": trade_id})
    assert (verdict["verified"], verdict["chain_entry"]["sequence_num"]) == (True, 2)
    assert host.call("verify_audit_hash", {"trade_id": "none"})["verified"] is False
    chain = host.call("verify_audit_chain")
    assert (chain["verified"], chain["checked_count"], chain["first_break_at"]) == (True, 4, None)


def test_an_export_keeps_long_integers_line_separators_and_microseconds(bot):
    context, times = (
        {"ticket": 2**70, "note": "a\u2028é"},
        ["2026-02-02T10:00:00.000120+00:00", "2026-02-02T10:00:00+00:00"],
    )
    for at in times:
        bot.decide(context=context, timestamp=at)
    records = [json.loads(line) for line in exported(bot, format="jsonl").splitlines()]
    assert [record["timestamp"] for record in records] == times
    for record in records:
        assert record["market_context"].items() >= context.items()
        assert record["data_hash"] == bot.get(f"/audit/verify/{record['record_id']}")["computed_hash"]
