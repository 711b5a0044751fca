from decimal import Decimal

import pytest

from memory.errors import Invalid
from memory.models import CashMovement, Trade
from tests.importers.metatrader_reports import LANGUAGES, html, mt4_tester
from tests.importers.variations import VARIATIONS

# A point is worth 1 a lot.
EVENTS = """
1|2026.02.02 09:00|buy stop|1|1.00|24000.0|23900.0|24300.0||
2|2026.02.02 09:00|sell stop|2|1.00|23800.0|23900.0|0.0||
3|2026.02.02 10:00|buy|1|1.00|24000.0|23900.0|24300.0||
4|2026.02.02 10:00|delete|2|1.00|23800.0|23900.0|0.0||
5|2026.02.02 11:00|modify|1|1.00|24000.0|24000.0|24300.0||
6|2026.02.02 12:00|close|1|0.40|24100.0|24000.0|24300.0|40.00|5040.00
7|2026.02.02 12:00|buy|3|0.60|24000.0|24000.0|24300.0||
8|2026.02.02 14:00|t/p|3|0.60|24300.0|24000.0|24300.0|180.00|5220.00
9|2026.02.03 10:00|sell|4|2.00|24200.0|0.0|0.0||
10|2026.02.03 10:00|modify|4|2.00|24200.0|24250.0|0.0||
11|2026.02.03 11:00|s/l|4|2.00|24250.0|24250.0|0.0|-100.00|5120.00
12|2026.02.04 10:00|sell|5|1.00|24200.0|0.0|0.0||
13|2026.02.05 00:00|swap close|5|1.00|24190.0|0.0|0.0|10.00|5130.00
14|2026.02.05 00:00|swap open|6|1.00|24189.0|0.0|0.0||
15|2026.02.05 23:59|close at stop|6|1.00|24209.0|0.0|0.0|-20.00|5110.00"""


def run_of(events=EVENTS):
    return mt4_tester(LANGUAGES["German"], events, net="110.00|+|230.00|-|-120.00")


def listed(*names):
    return list(Trade.objects.current().order_by("closed_at").values_list(*names))


@pytest.mark.typical
def test_each_close_is_a_trade_of_a_backtest(desk, bot, browse):
    report = desk.load(html(run_of()))
    assert (report["format"], report["mode"], report["reconciled"]) == ("mt4-tester", "backtest", True)
    assert (report["open_trades"], [row["row"] for row in report["skipped"]], report["rows_read"]) == (0, [7, 9], 16)
    assert listed("direction", "quantity", "entry_price", "net_pnl", "stop") == [
        ("long", Decimal("0.4"), 24000, 40, 23900),
        ("long", Decimal("0.6"), 24000, 180, 23900),
        ("short", 2, 24200, -100, 24250),
        ("short", 1, 24200, 10, None),
        ("short", 1, 24189, -20, None),
    ]
    assert [r for (r,) in listed("r")] == [1, 3, -1, None, None]
    assert [at.hour for (at,) in listed("opened_at")[:2]] == [10, 10]
    assert (set(listed("symbol", "origin")), CashMovement.objects.get().amount) == ({("DE40", "automated")}, 5000)
    assert bot.summary(mode="backtest")["realized_net"] == {"USD": 110}
    assert browse.get(Trade.objects.current().first().get_absolute_url()).status_code == 200


def test_a_run_counts_once_however_it_was_saved_and_another_run_counts_too(desk):
    rows = run_of()
    desk.load(html(rows))
    saved = [vary(rows[4:]) for vary in VARIATIONS.values()] + [html(rows[:5] + rows[:4:-1])]
    for data in saved:
        again = desk.load(data, symbol="DE40")
        assert (again["recorded"], again["conflicts"], again["realized_net"]) == (0, 0, {"USD": 110})
    assert desk.load(html(run_of(EVENTS.replace("24209.0", "24210.0"))))["closed_trades"] == 5


def test_orders_that_close_each_other(desk):
    events = """
    1|2026.02.02 09:00|buy|1|1.00|24000.0|0.0|0.0||
    2|2026.02.02 10:00|sell|2|1.00|24110.0|0.0|0.0||
    3|2026.02.02 11:00|close by|1|1.00|24110.0|0.0|0.0|110.00|5110.00
    4|2026.02.02 11:00|close by|2|0.00|24110.0|0.0|0.0|0.00|5110.00"""
    report = desk.load(html(run_of(events)))
    assert (report["closed_trades"], report["open_trades"], report["reconciled"]) == (2, 0, True)


def test_an_order_that_is_closed_in_steps_under_one_number(desk):
    events = EVENTS.replace("7|2026.02.02 12:00|buy|3|0.60|24000.0|24000.0|24300.0||\n", "").replace("t/p|3", "t/p|1")
    report = desk.load(html(run_of(events)))
    assert (report["closed_trades"], report["open_trades"], report["reconciled"]) == (5, 0, True)


def test_a_report_that_lacks_its_end(desk):
    report = desk.load(html(run_of()[:-1]))
    assert (report["open_trades"], report["reconciled"]) == (1, False)
    assert "no row closes order 6" in " ".join(report["warnings"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("s/l|4", "s/l|9", "row 16: Auftrag is 9, which no earlier row leaves open"),
        ("s/l|4|2.00", "s/l|4|3.00", "row 16: Volumen is 3, but order 4 has 2 open"),
        ("02.03 11:00|s/l", "02.01 11:00|s/l", "row 16: Zeit is before order 4 was opened"),
        ("swap close", "close", "row 19: Typ is 'swap open', with no 'swap close'"),
        ("buy|3", "buy|1", "row 12: Auftrag is 1, which is already open"),
    ],
)
def test_rows_that_contradict_each_other(desk, old, new, message):
    with pytest.raises(Invalid, match=message):
        desk.load(html(run_of(EVENTS.replace(old, new))))


def test_a_table_alone_needs_its_symbol(desk):
    with pytest.raises(Invalid, match="give --symbol"):
        desk.load(html(run_of()[4:]))


def test_many_pending_orders_may_come_before_the_first_fill(desk):
    pending = "".join(f"\n0|2026.02.02 08:00|buy limit|{100 + n}|1.00|23000.0|0.0|0.0||" for n in range(300))
    assert desk.load(html(run_of(pending + EVENTS)))["reconciled"] is True


def test_a_plain_list_of_fills_with_as_many_columns_is_not_taken_for_it(desk):
    fills = """id,time,side,order,quantity,price,fee,value,symbol,note
1,2026-02-02 10:00,buy,11,1,100,0,100,ACME,
2,2026-02-02 11:00,sell,12,1,105,0,105,ACME,"""
    assert desk.load(fills)["format"] == "table-of-fills"
