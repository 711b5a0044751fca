"""cTrader and Myfxbook. Every value is invented, and each answer was worked out on paper."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from memory.models import CashMovement, Trade
from tests.importers.platforms.checks import EXPORTS, Export, check_export, nets

FILES = [
    Export("ctrader-statement.csv", "ctrader-history", {"USD": 26.4}, closed=2),
    Export("ctrader-full-statement.csv", "ctrader-history", {"EUR": -65}, closed=2),
    Export("myfxbook.csv", "myfxbook-statement", {"USD": 47}, closed=1),
    Export("myfxbook-with-open-trades.csv", "myfxbook-statement", {"EUR": 22}, closed=2, open=1),
]


def cash():
    return [(one.amount, one.currency) for one in CashMovement.objects.current().order_by("at")]


def deal(size="1 Lots", result="Net USD", amount="10.00"):
    return (
        f"Symbol,Opening direction,Closing time,Entry price,Closing price,Closing volume,Commission,{result}\n"
        f"USDCAD,Buy,16/03/2026 10:00:00.100,1.40000,1.40020,{size},-4.00,{amount}\n"
    )


@pytest.mark.parametrize("export", FILES, ids=str)
@pytest.mark.typical
def test_an_export_gives_its_net_however_it_was_saved(desk, bot, export):
    check_export(desk, bot, export)


@pytest.mark.parametrize(
    ("name", "mapped", "net"),
    [
        ("myfxbook.csv", "quantity=Units/Lots,net=Profit", 47),
        (
            "ctrader-statement.csv",
            "time=Closing Time (UTC+2),side=Opening Direction,close_price=Closing price,quantity=Closing Quantity,"
            "net=Net USD",
            26.4,
        ),
    ],
)
def test_a_map_that_was_once_needed_changes_nothing(desk, name, mapped, net):
    assert nets(desk.load(EXPORTS / name, map=[mapped])) == {"USD": net}


def test_a_ctrader_statement_has_its_total_its_zone_and_its_transactions(desk):
    report = desk.load(EXPORTS / "ctrader-full-statement.csv", timezone=None)
    trade = desk.trade("ROW-DID2")
    assert (report["reconciled"], cash()) == (True, [(2000, "EUR"), (-300, "EUR")])
    assert (trade.opened_at, trade.fees, trade.funding) == (datetime(2026, 3, 17, 7, tzinfo=UTC), 6, 2)
    assert not [warning for warning in report["warnings"] if warning.startswith("report:")]


def test_a_ctrader_statement_that_lost_a_deal_is_not_reconciled(desk):
    lines = (EXPORTS / "ctrader-full-statement.csv").read_text().splitlines()
    assert desk.load("\n".join(line for line in lines if "DID1" not in line))["reconciled"] is False


@pytest.mark.parametrize(
    ("written", "size"),
    [("0.5", "0.5"), ("1 428 Lots", "1428"), ("USD 50k", "50000"), ("$ 1.5m", "1500000"), ("10 Oz", "10")],
)
def test_sizes_in_lots_or_units(desk, written, size):
    report = desk.load(deal(size=written))
    assert Trade.objects.current().get().quantity == Decimal(size)
    assert any("no opening times" in warning for warning in report["warnings"])


@pytest.mark.parametrize(
    ("result", "net"),
    [("Net $", {"USD": 10}), ("Net CZK", {"CZK": 10}), ("Net (GBP)", {"GBP": 10}), ("Gross USD", {"USD": 6})],
)
def test_the_heading_gives_the_currency(desk, result, net):
    assert nets(desk.load(deal(result=result))) == net


def test_ctrader_in_spanish_as_a_web_page(desk):
    rows = [
        "Totales|Símbolo|Dirección de apertura|Hora de cierre (UTC-5)|Precio de entrada|Precio de cierre|"
        "Cantidad de Cierre|USD neto|Saldo USD",
        "|XAUUSD|Sell|16/03/2026 14:00:00.500|3000.00|2998.00|0.02 Lotes|4.00|1 004.00",
        "Totales|||||||4.00|",
    ]
    page = "".join(f"<tr><td>{row.replace('|', '</td><td>')}</td></tr>" for row in rows)
    report = desk.load(f"<html><table>{page}</table></html>")
    assert (nets(report), report["reconciled"]) == ({"USD": 4}, True)


def test_a_later_myfxbook_statement_closes_an_open_trade(desk):
    text = (EXPORTS / "myfxbook-with-open-trades.csv").read_text()
    first = desk.load(text)
    assert cash() == [(1000, "EUR"), (-200, "EUR")]
    assert (desk.trade("ROW-16").status, desk.trade("ROW-13").funding) == ("open", Decimal("0.4"))
    assert not [warning for warning in first["warnings"] if warning.startswith("report:")]
    closed = ",16,03/19/2026 09:00,03/20/2026 09:00,GBPUSD,Sell,0.20,0,0,1.30000,1.29900,0,0,10.0,18.00,1,,0,,,,,,\n"
    later = desk.load(text.partition("\nOpen Trades")[0] + closed)
    assert (later["conflicts"], desk.trade("ROW-16").net_pnl, nets(later)) == (0, 18, {"EUR": 40})


def test_a_myfxbook_statement_with_no_currency_takes_the_given_one(desk):
    assert any("taken as USD" in one for one in desk.load(EXPORTS / "myfxbook.csv", dry_run=True)["warnings"])
    assert (nets(desk.load(EXPORTS / "myfxbook.csv", currency="GBP")), cash()) == ({"GBP": 47}, [(1000, "GBP")])
