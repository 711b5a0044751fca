import json
from decimal import Decimal

import pytest

from memory.errors import Invalid
from memory.models import Fill, Trade


def fill(id, side, qty, price, time="2026-03-02T15:00:00.123456789Z", symbol="AAPL"):
    figures = {"symbol": symbol, "side": side, "qty": qty, "price": price}
    return {"id": id, "activity_type": "FILL", "transaction_time": time, "order_id": f"order-{id}", **figures}


def row(id, kind, amount="0", date="2026-03-02", **more):
    return {"id": id, "activity_type": kind, "date": date, "net_amount": amount, "status": "executed", **more}


def fees():
    return {one.key: one.fee for one in Fill.objects.current()}


DAY = [fill("1", "buy", "40", "100"), fill("2", "sell", "10", "100"), fill("3", "sell", "30", "100")]
REG = row("r", "FEE", "-0.12", activity_sub_type="REG")


@pytest.mark.typical
def test_a_days_fee_is_shared_by_its_sales_and_every_row_is_accounted_for(desk):
    wire = row("w", "FEE", "-25", description="Wire fee")
    cancelled = REG | {"id": "c", "status": "canceled"}

    report = desk.load(json.dumps([*DAY, REG, REG, wire, cancelled]))

    assert (report["format"], report["rows_read"], report["recorded"]) == ("alpaca-activities", 7, 3)
    assert fees() == {"1": 0, "2": Decimal("0.03"), "3": Decimal("0.09")}
    assert report["warnings"] == ["report: 25.00 USD of fees fit none of its fills, and are in no trade's net."]


@pytest.mark.parametrize("part", [DAY, [DAY[1], REG]], ids=["no fees", "some fills"])
@pytest.mark.parametrize("is_part_first", [True, False])
def test_part_of_a_day_gives_way_to_the_whole(desk, part, is_part_first):
    for rows in [part, [*DAY, REG]][:: 1 if is_part_first else -1]:
        assert desk.load(json.dumps(rows))["conflicts"] == 0
    assert fees() == {"1": 0, "2": Decimal("0.03"), "3": Decimal("0.09")}


def test_a_fee_in_coins_finds_the_fill_whose_size_it_fits(desk):
    late = "2026-03-03T04:00:00Z"
    rows = [fill("a", "buy", "4", "2000", late, "ETH/USD"), fill("b", "buy", "2", "2000", symbol="ETHUSD")]
    rows += [fill("c", "buy", "7", "2000", late, "ETH/USD")]
    rows += [
        row("x", "CFEE", symbol="ETHUSD", qty="-0.003"),
        row("y", "CFEE", "0", "2026-03-03", symbol="ETHUSD", qty="-0.01"),
    ]

    desk.load(json.dumps(rows))

    assert fees() == {"a": Decimal("0.01"), "b": Decimal("0.003"), "c": None}
    assert Trade.objects.current().get().quantity == Decimal("12.987")


def test_an_exercise_and_its_delivery_may_share_an_id(desk):
    call = "AAPL260306C00150000"
    ends = [
        row("e", "OPEXC", date="2026-03-06", symbol=call, qty="-2"),
        row("e", "OPTRD", "-30000", "2026-03-06", symbol="AAPL", qty="200", price="90"),
    ]
    desk.load(json.dumps([fill("1", "buy", "2", "3", symbol=call), *ends]))

    assert Trade.objects.current().get(symbol=call).net_pnl == -600
    assert Trade.objects.current().get(symbol="AAPL").entry_price == 150


def test_a_reverse_split_of_a_short(desk):
    legs = [
        row("s1", "SPLIT", date="2026-03-03", symbol="AAPL", qty="-10", description="ADD"),
        row("s2", "SPLIT", date="2026-03-03", symbol="AAPL", qty="100", description="REMOVE"),
    ]
    cover = fill("2", "buy", "10", "9", "2026-03-03T15:00:00Z")
    assert desk.load(json.dumps([fill("1", "sell_short", "100", "1"), *legs, cover]))["realized_net"] == {"USD": 10}


@pytest.mark.parametrize("kind", ["SPLIT", "MA", "ACATS"])
def test_a_change_of_holding_that_cannot_be_recorded_is_named(desk, kind):
    report = desk.load(json.dumps([DAY[0], row("m", kind, symbol="AAPL", qty="-40")]))
    assert "rows that change what is held of AAPL were skipped" in report["warnings"][0]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [({"side": "hold"}, "side must be buy"), ({"qty": "NaN"}, "row 2: qty"), ({"transaction_time": None}, "is empty")],
)
def test_a_bad_row_refuses_the_file(desk, change, complaint):
    with pytest.raises(Invalid, match=complaint):
        desk.load(json.dumps([DAY[0], DAY[1] | change]))
    assert not Fill.objects.exists()
