import io
import re
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pytest

from memory.errors import Invalid, TooLarge
from memory.models import CashMovement
from tests.importers.tables import HEADER, csv_of, position
from tests.support import SAMPLES

MT4, MT5, CSV = ((SAMPLES / name).read_text("utf-8") for name in ("mt4.htm", "mt5.html", "mt5.csv"))
CSV_NET = {"USD": Decimal("918.86")}  # 1248.25 − 340.69 + 11.30


@pytest.mark.typical
def test_an_mt4_statement(desk):
    report = desk.load(MT4, timezone="broker")
    assert (report["format"], report["realized_net"], report["reconciled"]) == (
        "mt4-statement",
        {"USD": Decimal("1126.25")},
        True,
    )
    assert [report[name] for name in ("rows_read", "recorded", "closed_trades", "open_trades", "cash_movements")] == [
        5,
        4,
        2,
        1,
        1,
    ]
    assert [row["row"] for row in report["skipped"]] == [7]
    gold = desk.trade("MT4-501")
    assert (gold.symbol, gold.market, gold.fees, gold.funding, gold.net_pnl) == (
        "XAUUSD",
        "cfd",
        8,
        Decimal("12.25"),
        Decimal("1229.75"),
    )
    assert (gold.opened_at, gold.session) == (datetime(2026, 1, 6, 0, 15, tzinfo=UTC), "asian")
    assert (gold.comment, gold.stop, gold.r) == ("night robot[tp]", None, None)
    assert [desk.trade(f"MT4-{n}").origin for n in (501, 503, 504)] == ["automated", "unknown", "automated"]


@pytest.mark.typical
def test_an_mt5_report(desk):
    report = desk.load(MT5.encode("utf-16"))
    assert (report["realized_net"], report["reconciled"], report["mode"]) == ({"EUR": Decimal("1193.50")}, True, "live")
    assert (desk.trade("MT5-9001").comment, desk.trade("MT5-9003").status) == ("gap fill", "open")
    assert CashMovement.objects.get().amount == 5000
    assert all(cause in " ".join(report["warnings"]) for cause in ("demo account", "money is in EUR"))


@pytest.mark.parametrize(("sample", "recorded"), [(MT4, 4), (MT5, 3)], ids=["mt4", "mt5"])
def test_headings_in_another_language(desk, sample, recorded):
    headings = (
        "Ticket|Open Time|Close Time|Time|Position|Symbol|Item|Type|Size|Volume|Price|Profit|Deal|Direction|Taxes"
    )
    translated = re.sub(f">({headings})<", lambda found: f">Ж{found[1][::-1]}<", sample)
    report = desk.load(translated.encode("cp1251"))
    assert (report["recorded"], report["reconciled"]) == (recorded, True)


@pytest.mark.parametrize(
    ("comment", "encoding"), [("Пробой уровня на золоте", "cp1251"), ("stratégie café", "cp1252"), ("金", "utf-16-le")]
)
def test_an_encoding_that_is_not_declared(desk, comment, encoding):
    desk.load(MT4.replace("night robot[tp]", comment).encode(encoding))
    assert desk.trade("MT4-501").comment == comment


def workbook(rows):
    """As MetaTrader writes one, with its parts in UTF-16."""
    book, saved, rewritten = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(rewritten, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).decode().replace('encoding="UTF-8"', "").encode("utf-16"))
    return rewritten.getvalue()


def test_a_workbook_with_typed_cells(desk):
    opened = datetime(2026, 2, 2, 10)  # noqa: DTZ001
    row = [
        opened,
        35000001,
        "EURUSD.Z",
        "sell",
        "0.1",
        1.125,
        None,
        None,
        "2026.02.02 12:00:00",
        1.124,
        -0.7,
        0,
        0.1 + 10.2,
    ]
    assert desk.load(workbook([["Report"], [], HEADER.split(","), row]))["realized_net"] == {"USD": Decimal("9.6")}
    assert desk.trade("MT5-35000001").entry_price == Decimal("1.125")


def with_decimal_commas(text):
    return re.sub(r"(?<=;)(-?\d+)\.(\d+)(?=;)", r"\1,\2", text.replace(",", ";"))


def reordered(text):
    return "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())


RESAVED = {
    "as it is": CSV,
    "title and total rows": f"Exported by hand\n\n{CSV},,,,,,,,,,-9.45,-12.40,940.71,\nTotal,3\n",
    "tabs and CRLF": CSV.replace(",", "\t").replace("\n", "\r\n"),
    "decimal commas": "sep=;\n" + with_decimal_commas(CSV),
    "spaces in numbers": CSV.replace("1250.00", "1\xa0250.00").replace("-321.29", "− 321.29"),
    "accounting": CSV.replace("1250.00", '"$1,250.00"').replace("-321.29", "(321.29)"),
    "upper case": CSV.upper(),
    "columns reversed": reordered(CSV),
    "month first": re.sub(r"2026\.02\.(\d\d)", r"2/\1/2026", CSV),
    "day first": re.sub(r"2026\.02\.(\d\d)", r"\1-Feb-26", CSV),
    "its own zone": re.sub(r"2026\.02\.(\d\d) ([\d:]+)", r"2026-02-\1T\2Z", CSV),
    "a row of units": CSV.replace("\n", "\ntime,id,name,side,lots,USD,USD,USD,time,USD,USD,USD,USD,\n", 1),
    "summed tickets": CSV + "Total,93000006,,,1.35,4556.79,,,,4607.28,-9.45,-12.40,940.71,\n",
    "a currency in a heading": CSV.replace("Commission", "Commission USD"),
    "no final newline": CSV.strip(),
    "the header twice": CSV + CSV.splitlines()[0],
}


@pytest.mark.parametrize("variant", RESAVED)
def test_however_a_table_was_saved(desk, variant):
    assert desk.load(RESAVED[variant])["realized_net"] == CSV_NET
    yen = desk.trade("MT5-31000002")
    assert (yen.entry_price, yen.opened_at) == (Decimal("155.125"), datetime(2026, 2, 3, 9, 15, tzinfo=UTC))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"profit": "NaN"}, "row 3: Profit must be a finite number, not 'NaN'"),
        ({"profit": "1.2.3"}, "row 3: Profit must be a finite number"),
        ({"profit": ""}, "row 3: Profit is empty"),
        ({"volume": "-1"}, "row 3: Volume must be greater than 0"),
        ({"side": "hold"}, "row 3: Type must be buy, sell or balance"),
        ({"symbol": ""}, "row 3: Symbol"),
        ({"ticket": "1.38144E+09"}, "row 3: Position .* cut its digits"),
        ({"opened": "last Monday"}, "row 3: Time must be a date and time"),
        ({"opened": "2026.02.31 10:00:00"}, "row 3: Time must be a date and time"),
        ({"opened": "01/02/2026 10:00"}, "row 3: Time .* --date-order"),
        ({"closed": "2199.01.01 00:00:00"}, "row 3: Time is in the future"),
        ({"closed": "2026.01.01 00:00:00"}, "row 3: Time is before the open time"),
        ({"symbol": "A\0B"}, "line 3 has a NUL"),
    ],
)
@pytest.mark.typical
def test_a_bad_row_is_named_and_nothing_is_stored(desk, changes, message):
    with pytest.raises(Invalid, match=message):
        desk.load(CSV, csv_of(position(1), position(**{"ticket": 2} | changes)))
    assert desk.size == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"name,age\nAda,36\n", "no known format"),
        (b"%PDF-1.7\n\x00\x01\x02", "no known format"),
        (b"<html><p>Hello</p></html>", "These are read"),
        (b"PK\x03\x04 cut short", "damaged workbook"),
        (CSV[:-45], "row 4"),
        (CSV.partition("2.00,second")[0], "row 4 .* cut short"),
        (MT4.partition("0.00</td></tr>\n<tr><td colspan=9>")[0], "cut short"),
        (CSV.replace("1250.00", "1,250.00"), "row 2 has more cells"),
        (CSV.replace("-321.29", "-321,29"), "row 3 has more cells"),
        (CSV.replace("Commission", "Commission paid"), "looks like a cost"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_cannot_be_read(desk, content, message):
    with pytest.raises(Invalid, match=message):
        desk.load(content)


def test_a_sheet_with_one_far_off_cell_is_refused_before_it_is_opened(desk):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1000000"] = 1, 1
    book.save(saved)
    with pytest.raises(TooLarge, match="spans"):
        desk.load(saved.getvalue())


def test_times_without_a_zone_need_one(desk):
    with pytest.raises(Invalid, match="--timezone"):
        desk.load(CSV, timezone=None)
    assert desk.load(RESAVED["its own zone"], timezone=None)["recorded"] == 3


@pytest.mark.parametrize(
    ("zone", "local", "utc"),
    [
        ("broker", "2026.03.06 10:00:00", "2026-03-06 08:00"),
        ("broker", "2026.03.09 10:00:00", "2026-03-09 07:00"),  # New York has changed its clocks, and Europe has not
        ("+08:00", "2026.03.09 10:00:00", "2026-03-09 02:00"),
        ("america/new_york", "2026.03.09 10:00 PM", "2026-03-10 02:00"),
    ],
)
def test_time_zones(desk, zone, local, utc):
    desk.load(csv_of(position(1, opened=local, closed=local)), timezone=zone)
    assert f"{desk.trade('MT5-1').opened_at:%Y-%m-%d %H:%M}" == utc


def test_a_time_that_occurs_twice_is_reported(desk):
    table = csv_of(position(1, opened="2025.10.26 01:50:00", closed="2025.10.26 01:10:00"))
    assert "row 2: 2025-10-26 01:50:00 occurs twice" in desk.load(table, timezone="Europe/London")["warnings"][1]
    assert desk.trade("MT5-1").held.seconds == 20 * 60


def test_a_total_that_does_not_match_is_reported(desk):
    report = desk.load(MT4.replace("1 126.25", "1 126.35"))
    assert (report["reconciled"], "states 1,126.35" in report["warnings"][0]) == (False, True)


def test_a_position_closed_in_steps_is_one_trade(desk):
    later = position(1, 30, volume="0.30", exit="2005.00", closed="2026.02.02 12:00:00")
    desk.load(csv_of(position(1, 10), later))
    trade = desk.trade("MT5-1")
    assert (trade.quantity, trade.exit_price, trade.net_pnl, trade.closed_at.hour) == (Decimal("0.4"), 2004, 40, 12)
