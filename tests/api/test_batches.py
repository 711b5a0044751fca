import pytest

from tests.support import decision, outcome


def deciding(**changes):
    return {"op": "record_decision"} | decision(**changes)


def closing(*args, **changes):
    return {"op": "record_outcome"} | outcome(*args, **changes)


def send(agent, *records, **options):
    return agent.post("/trade/record_batch", {"records": list(records)}, **options)


def test_a_batch_records_in_order_in_one_transaction(noon, desk, bot):
    reply = send(bot, deciding(trade_id="a"), closing("a", 5), deciding(), deciding(), deciding(trade_id="a"))
    assert [result["trade_id"] for result in reply["results"]] == ["a", "a", "T-2026-0001", "T-2026-0002", "a"]
    assert (reply["recorded"], reply["duplicates"], reply["receipt"]["index"]) == (4, 1, 5)
    assert {entry.transaction for entry in desk.entries()[2:]} == {2}


@pytest.mark.parametrize(
    ("bad", "status", "field"),
    [
        (deciding(confidence=7), 400, "records[1].confidence"),
        (deciding(session=None), 400, "records[1].market_context.session"),
        (closing("unknown"), 404, "records[1].trade_id"),
        (deciding(trade_id="a", lot_size=9), 409, "records[1].trade_id"),
        ({"op": "explode"}, 400, "records[1].op"),
        ("text", 400, "records[1]"),
    ],
)
def test_one_bad_record_stores_none(desk, bot, bad, status, field):
    size = desk.size
    assert send(bot, deciding(trade_id="a"), bad, expect=status)["error"]["field"] == field
    assert (desk.size, bot.activity()) == (size, [])


def test_a_refusal_is_a_result_and_limits_see_the_earlier_records(noon, desk, bot):
    desk.limit(max_open_trades=1, max_daily_loss=50)
    records = [
        deciding(trade_id="a"),
        deciding(),
        closing("a", -20),
        deciding(trade_id="b"),
        closing("b", -30),
        deciding(),
    ]
    reply = send(bot, *records)
    codes = [result.get("error", {}).get("code") for result in reply["results"]]
    assert codes == [None, "max_open_trades", None, None, None, "max_daily_loss"]
    assert (reply["success"], reply["recorded"], reply["refused"]) == (True, 4, 2)


def test_a_batch_may_be_sent_again(desk, bot):
    keyed = send(bot, deciding(), deciding(), key="k")
    send(bot, deciding(trade_id="a"), closing("a"))
    size = desk.size
    assert send(bot, deciding(), deciding(), key="k") == keyed | {"duplicate": True}
    assert send(bot, deciding(trade_id="a"), closing("a"))["duplicate"]
    assert bot.decide(trade_id="a")["duplicate"]
    assert desk.size == size


def test_a_batch_larger_than_one_flush(noon, desk, bot):
    desk.limit(max_open_trades=600)
    reply = send(bot, *[deciding()] * 601, *[closing(f"T-2026-{n:04}", "0.1") for n in range(1, 601)])
    assert reply["refused"] == 1
    assert (bot.summary()["closed_trades"], bot.summary()["realized_net"]) == (600, {"USD": 60})


def test_a_batch_holds_from_one_to_five_thousand_records(bot):
    assert send(bot, expect=400)["error"]["field"] == "records"
    assert "5,000" in send(bot, *[{}] * 5001, expect=413)["detail"]


def test_each_decision_of_a_batch_meets_the_equity_of_its_own_moment(noon, open_desk):
    desk = open_desk("small", starting_balance=1000)
    desk.limit(risk_per_trade_percent=5)
    risking_fifty = {"stop": 1990, "multiplier": 100}
    records = [deciding(trade_id="a", **risking_fifty), deciding(**risking_fifty), closing("a", -1)]
    reply = send(desk.agent("scout"), *records, deciding(**risking_fifty))
    assert [result["success"] for result in reply["results"]] == [True, True, True, False]
