from datetime import UTC, datetime

import pytest

from memory.models import Trade
from tests.importers.platforms.checks import EXPORTS, Export, check_export, nets

HEADER = (EXPORTS / "zerodha-tradebook.csv").read_text().splitlines()[0]


def tradebook(*rows):
    """Each row is a symbol, its segment, the day in February, the side, the size, the price and the id."""
    lines = (
        f"{symbol},,2026-02-{day},NSE,{segment},,{side},false,{size},{price},{id_},1,2026-02-{day}T10:00:0{at},"
        + ("2026-02-24" if segment != "EQ" else "")
        for at, (symbol, segment, day, side, size, price, id_) in enumerate(map(str.split, rows))
    )
    return "\n".join([HEADER, *lines, ""])


@pytest.mark.typical
def test_a_tradebook_gives_its_net_however_it_was_saved(desk, bot):
    # 10 x 10 on a day's short, 65 x 20 on a future, and 130 x 20 on a written call
    export = Export("zerodha-tradebook.csv", "zerodha-tradebook", {"INR": 4000}, 3, options={"timezone": None})
    check_export(desk, bot, export)
    assert Trade.objects.current().get(symbol="ACME").opened_at == datetime(2026, 2, 16, 4, 30, tzinfo=UTC)


def test_a_sale_that_stands_overnight_is_no_short(desk):
    report = desk.load(tradebook("ACME EQ 16 sell 10 1050 1", "ACME EQ 17 buy 10 1000 2"))
    assert [(one.direction, one.status) for one in Trade.objects.current().order_by("opened_at")] == [
        ("long", "closed"),
        ("long", "open"),
    ]
    assert "no known cost" in str(report["warnings"])


def test_an_id_that_comes_again_on_another_day_is_another_fill(desk):
    report = desk.load(tradebook("ACME EQ 16 buy 1 100 7", "ACME EQ 17 buy 1 110 7", "ACME EQ 18 sell 2 120 8"))
    assert (report["conflicts"], nets(report)) == (0, {"INR": 30})


def test_commodities_wait_for_the_size_of_their_lot(desk):
    report = desk.load(tradebook("CRUDEOIL26FEBFUT COM 16 buy 1 6000 1", "CRUDEOIL26FEBFUT COM 17 sell 1 6010 2"))
    assert "No multiplier is known for CRUDEOIL26FEBFUT" in str(report["warnings"])


def test_a_contract_that_was_left_to_expire_is_named(desk):
    report = desk.load(tradebook("NIFTY26FEB25000CE FO 16 buy 65 80 1"))
    assert "have expired, and its rows do not close them: NIFTY26FEB25000CE" in str(report["warnings"])
