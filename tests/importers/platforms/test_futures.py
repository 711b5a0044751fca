"""Futures platforms. Every value is invented, and each answer was worked out on paper."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from memory.errors import Invalid
from memory.models import Fill, Trade
from tests.importers.platforms.checks import EXPORTS, Export, check_export, nets
from tests.support import SHARED_DATA

NEW_YORK = {"timezone": "America/New_York"}
FILES = [
    # A long of 10 points and a short of 20, at 2, less 2 of commission
    Export("ninjatrader-executions-reversal.csv", "ninjatrader-executions", {"USD": 58}, closed=2),
    Export(
        "ninjatrader-two-accounts.csv",
        "ninjatrader-executions",
        {"USD": -100},
        closed=1,
        options=NEW_YORK | {"source_account": "Sim102"},
    ),
    # 50 - 2, -20 - 2, and 8.5 thirty-seconds at 1,000 less 4
    Export("ninjatrader-trades.csv", "ninjatrader-trades", {"USD": 287.63}, closed=3),
    Export("tradovate-performance.csv", "tradovate-performance", {"USD": 30}, closed=2),
    Export("tradovate-position-history.csv", "tradovate-position-history", {"USD": 30}, closed=2),
    # 10 and 9.5 points at 5, and 0.25 a contract each way
    Export("tradovate-fills-in-parts.csv", "tradovate-fills", {"USD": 96.5}, closed=1),
    Export("tradovate-orders-in-parts.csv", "tradovate-orders", {"USD": 97.5}, closed=1),
    # 40 - 1.48 - 1, and -10 - 1.04
    Export("topstepx-trades.csv", "topstepx-trades", {"USD": 26.48}, closed=2),
    # 2 long for 10 points and 1 short for 5, at 2
    Export("topstepx-orders.csv", "topstepx-orders", {"USD": 50}, closed=2),
    # 2 contracts, 10 points at 5, and 0.50 a contract each way
    Export("rithmic-orders.csv", "rithmic-orders", {"USD": 98}, closed=1),
    Export("rithmic-order-history.csv", "rithmic-orders", {"USD": 98}, closed=1),
    # 3 short for 4 points at 5, less 3.30
    Export("rithmic-trades.csv", "rithmic-trades", {"USD": 56.7}, closed=1),
    # 20 - 2 in shares, 10 in gold, 20 in euros and 10 in bitcoin
    Export("tradingview-orders.csv", "tradingview-orders", {"USD": 58}, closed=4),
]
TRADES = "Trade number,Instrument,Account,Market pos.,Qty,Entry price,Exit price,Entry time,Exit time,Profit"


def text_of(name):
    return (EXPORTS / name).read_text()


def warned(report, words):
    return [warning for warning in report["warnings"] if words in warning]


def trades():
    return list(Trade.objects.current().order_by("opened_at", "closed_at"))


def first_fill_at():
    return Fill.objects.current().order_by("at").first().at


def grid(profit, headings="", cells="", account="Sim101", symbol="ES 03-26", prices="6000,6004"):
    times = "3/16/2026 9:35:00 AM,3/16/2026 9:45:00 AM"
    return f"{TRADES}{headings}\n1,{symbol},{account},Long,2,{prices},{times},{profit}{cells}\n"


@pytest.mark.parametrize("export", FILES, ids=str)
@pytest.mark.typical
def test_an_export_gives_its_net_however_it_was_saved(desk, bot, export):
    check_export(desk, bot, export)


@pytest.mark.parametrize(
    ("name", "mapped", "net"),
    [
        ("rithmic-orders.csv", "time=Update Time,price=Avg Fill Price,commission=Commission Fill Rate", 98),
        ("tradovate-fills-in-parts.csv", "id=Fill ID,time=Timestamp", 96.5),
        ("tradovate-orders-in-parts.csv", "time=Fill Time,side=B/S,quantity=Quantity", 97.5),
        (
            "tradovate-performance.csv",
            "time=boughtTimestamp,close_time=soldTimestamp,price=buyPrice,close_price=sellPrice",
            30,
        ),
    ],
)
def test_a_map_that_was_once_needed_changes_nothing(desk, name, mapped, net):
    assert nets(desk.load(EXPORTS / name, map=[mapped], **NEW_YORK)) == {"USD": net}


def test_two_ninjatrader_accounts_are_not_netted(desk):
    with pytest.raises(Invalid, match=r"'Sim101', 'Sim102'\. Pick one with --source-account"):
        desk.load(EXPORTS / "ninjatrader-two-accounts.csv")


@pytest.mark.parametrize(
    "lines",
    [
        "Numéro d’ordre;Instrument;Compte;Pos. marché.;Qté;Prix d'entrée;Prix de sortie;Heure d'entrée;Heure de sortie;"
        "Profit;Commission;\n1;ES MAR26;A;Short;1;6 000,25;6 004,25;04/03/2026 15:35:00;04/03/2026 15:45:00;"
        "-204,50 $;4,50 $;",
        "Número de trade;Instrumento;Cuenta;Mercado pos.;Cant.;Precio de entrada;Precio de salida;Tiempo de entrada;"
        "Tiempo de salida;Ganancias;Comisión;\n1;ES MAR26;A;Short;1;6000,25;6004,25;4/3/2026 3:35:00 p. m.;"
        "4/3/2026 3:45:00 p. m.;-$ 204,50;$ 4,50;",
        "Trade-#;Instrument;Market pos.;Quantity;Entry price;Exit price;Entry time;Exit time;Profit;Commission;\n"
        "1;ES 03-26;Short;1;6.000,25;6.004,25;04.03.2026 15:35:00;04.03.2026 15:45:00;$ -204,50;$ 4,50;",
        "Instrument,Market pos.,Qty,Entry price,Exit price,Entry time,Exit time,Profit,Commission\n"
        "ESH6,Short,1,6000.25,6004.25,3/4/2026 3:35:00 PM,3/4/2026 3:45:00 PM,-204.50,4.50",
    ],
    ids=["French", "Spanish", "German region", "no signs"],
)
def test_ninjatrader_follows_the_computers_language_and_region(desk, lines):
    report = desk.load(lines + "\n")
    assert (report["format"], nets(report), warned(report, "P&L")) == ("ninjatrader-trades", {"USD": -204.5}, [])
    assert (trades()[0].opened_at, trades()[0].fees) == (datetime(2026, 3, 4, 15, 35, tzinfo=UTC), Decimal("4.5"))


def test_a_date_that_no_region_explains_is_refused(desk):
    with pytest.raises(Invalid, match="--date-order"):
        desk.load(f"{TRADES}\n1,ES 03-26,A,Long,1,6000,6004,3/4/2026 9:35,3/4/2026 9:45,$200.00\n")


@pytest.mark.parametrize("profit", ["4.00", "16", "0.07%"])
def test_a_profit_in_points_ticks_or_percent_is_not_money(desk, profit):
    report = desk.load(grid(profit))
    assert nets(report) == {"USD": 400}
    assert warned(report, "may be in points, ticks or percent")


def test_a_profit_with_no_sign_can_be_confirmed(desk):
    assert nets(desk.load(grid("77", symbol="XYZ 03-26"), map=["net=Profit"])) == {"USD": 77}


@pytest.mark.parametrize(
    ("profit", "running", "net", "reconciled"),
    [("$392.00", "$392.00", 392, True), ("$400.00", "$392.00", 392, True), ("$392.00", "$500.00", 392, False)],
)
def test_the_running_total_checks_the_net(desk, profit, running, net, reconciled):
    report = desk.load(grid(profit, ",Cum. net profit,Commission", f",{running},$8.00"))
    assert (nets(report), report["reconciled"]) == ({"USD": net}, reconciled)


def test_a_dollar_sign_is_not_the_quoted_dollar(desk):
    assert nets(desk.load(grid("$14.00", symbol="USDCAD", prices="1.4000,1.4020"))) == {"USD": 14}


def test_the_strategy_analyzers_trades_are_a_backtest(desk):
    assert desk.load(grid("$400.00", account="Backtest"))["mode"] == "backtest"


@pytest.mark.parametrize(
    ("symbol", "quote", "price"),
    [("ZB 06-26", "118'16", "118.5"), ("ZT 06-26", "104'013", "104.04296875"), ("ZC 05-26", "450'2", "450.25")],
)
def test_prices_in_fractions(desk, symbol, quote, price):
    desk.load(grid("$0.00", symbol=symbol, prices=f"{quote},{quote}"))
    assert trades()[0].entry_price == Decimal(price)


def test_a_fraction_that_is_none_is_refused(desk):
    with pytest.raises(Invalid, match="Entry price must be in thirty-seconds"):
        desk.load(grid("$0.00", symbol="ZB 06-26", prices="118'400,118'16"))


def test_an_exit_from_before_the_file_opens_nothing(desk):
    report = desk.load(
        "Instrument,Action,Quantity,Price,Time,E/X\n"
        "ES 03-26,Sell,1,6000,2026-03-16 09:00:00,Exit\n"
        "ES 03-26,Buy,1,6010,2026-03-16 10:00:00,Entry\n"
        "ES 03-26,Sell,1,6011,2026-03-16 11:00:00,Exit\n"
    )
    assert (nets(report), report["open_trades"]) == ({"USD": 50}, 0)
    assert warned(report, "no known cost")


def test_a_pair_within_one_second_goes_by_its_fill_ids(desk):
    desk.load(text_of("tradovate-performance.csv").replace("10:20:00", "10:10:00"))
    assert [(one.direction, one.entry_price) for one in trades()] == [("long", 6000), ("short", 6020)]


def test_ids_that_a_spreadsheet_cut_do_not_merge_rows(desk):
    text = text_of("topstepx-trades.csv").replace("901,", "1.54E+09,").replace("902,", "1.54E+09,")
    report = desk.load(text)
    assert (nets(report), report["conflicts"]) == ({"USD": 26.48}, 0)
    assert warned(report, "cut the digits")


def test_tradovates_fills_show_the_zone_of_its_other_reports(desk):
    report = desk.load(EXPORTS / "tradovate-fills-in-parts.csv", timezone="Asia/Tokyo")
    assert first_fill_at() == datetime(2026, 3, 16, 13, 35, 7, 120000, tzinfo=UTC)
    assert warned(report, "local times are UTC-04:00")
    assert not desk.load(EXPORTS / "tradovate-fills-in-parts.csv", **NEW_YORK)["warnings"]


def test_performance_and_position_history_count_once(desk):
    desk.load(EXPORTS / "tradovate-performance.csv")
    again = desk.load(EXPORTS / "tradovate-position-history.csv")
    assert (again["duplicates"], again["recorded"], again["conflicts"]) == (2, 0, 0)


@pytest.mark.parametrize(
    ("named", "given", "hour", "warning"),
    [
        ("EDT", None, 13, ""),
        ("EDT", "-04:00", 13, ""),
        ("PDT", "America/New_York", 16, "--timezone was not used"),
        ("CST", "Asia/Shanghai", 1, ""),
        ("CST", "Europe/London", 9, "America/Chicago or Asia/Shanghai"),
        ("RDT", "Europe/Paris", 8, ""),
    ],
)
def test_rithmics_heading_names_the_zone(desk, named, given, hour, warning):
    report = desk.load(text_of("rithmic-order-history.csv").replace("EDT", named), timezone=given)
    assert first_fill_at() == datetime(2026, 3, 16, hour, 35, 10, tzinfo=UTC)
    assert [warning in one for one in report["warnings"]] == [True] * bool(warning)


def test_rithmics_completed_orders_are_found_without_their_remarks(desk):
    text = text_of("rithmic-order-history.csv").replace('"Remarks"', '"User Id"')
    assert nets(desk.load(text)) == {"USD": 98}


def test_rithmic_without_the_filled_size_or_the_rate(desk):
    report = desk.load(
        "Account,Status,Buy/Sell,Qty To Fill,Symbol,Avg Fill Price,Update Time\n"
        "A,Filled,B,2,MESH6,6000,2026-03-16 09:35:00\n"
        "A,Cancelled,S,2,MESH6,,2026-03-16 09:40:00\n"
        "A,Filled,S,2,MESH6,6010,2026-03-16 09:45:00\n"
        "A,Cancelled,B,5,MNQH6,21000,2026-03-16 09:50:00\n"
    )
    assert (nets(report), len(report["skipped"])) == ({"USD": 100}, 2)
    assert warned(report, "row 5 is 'cancelled' but has a fill price")
    assert warned(report, "before costs")


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "net"),
    [
        ("topstepx/trades_export.csv", -1478.56),
        ("tradovate/Performance.csv", 136.25),
        ("tradovate/Fills.csv", 130.17),
        ("tradovate/Orders.csv", 136.25),
    ],
)
def test_real_exports(desk, name, net):
    report = desk.load(SHARED_DATA / "platforms" / name, timezone="Asia/Tokyo")
    assert (nets(report), report["open_trades"], warned(report, "not read")) == ({"USD": net}, 0, [])
