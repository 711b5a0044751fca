import csv
import io
import sqlite3
from contextlib import closing

import pytest

from memory.errors import Invalid, TooLarge
from memory.importers.given_files import named_bytes
from memory.importers.importing import ImportOptions, parse_statement
from memory.models import Import
from tests.importers.fixtures import FIXTURES
from tests.importers.variations import VARIATIONS, written, zipped
from tests.support import SAMPLES, SHARED_DATA, fill, text_of

TABLES = [name for name in FIXTURES if name.endswith(".csv")]


def floats(amounts):
    return {currency: float(amount) for currency, amount in amounts.items()}


@pytest.mark.parametrize("name", FIXTURES)
@pytest.mark.typical
def test_a_file_imports_to_its_total_once_and_can_be_voided(desk, bot, browse, name):
    kind, mode, closed, net, reconciled = FIXTURES[name]
    report = desk.load(SAMPLES / name, symbol="XAUUSD")
    assert (report["format"], report["mode"], report["closed_trades"], report["reconciled"]) == (
        kind,
        mode,
        closed,
        reconciled,
    )
    assert floats(report["realized_net"]) == bot.summary(domain="all", mode=mode)["realized_net"] == net
    for trade_id in bot.listed(domain="all", mode=mode):
        assert browse.get(desk.trade(trade_id).get_absolute_url()).status_code == 200
        assert bot.get(f"/audit/verify/{trade_id}")["differences"] == []
    size, again = desk.size, desk.load(SAMPLES / name, symbol="XAUUSD")
    assert (again["duplicates"], again["realized_net"], desk.size) == (report["recorded"], report["realized_net"], size)
    assert desk.void(report["import_id"]).trades == closed + report["open_trades"]
    assert not any(bot.summary(domain="all", mode=mode)["realized_net"].values())
    assert desk.load(SAMPLES / name, symbol="XAUUSD")["realized_net"] == report["realized_net"]


def content(desk, data):
    options = ImportOptions.parse({"timezone": "UTC", "symbol": "XAUUSD"})
    statement = parse_statement("file", data, desk.account, options).statement
    return (
        [one.ticket for one in statement.trades],
        [one.fill.digest() for one in statement.fills],
        [one for _, one in statement.cash],
    )


@pytest.mark.parametrize("name", TABLES)
def test_an_ordinary_variation_reads_the_same(desk, name):
    clean = (SAMPLES / name).read_bytes()
    rows = list(csv.reader(io.StringIO(clean.decode())))
    others = (
        {} if name == "ibkr.csv" else {"columns reversed": lambda rows: written(row[::-1] for row in rows).encode()}
    )
    for variation, vary in (VARIATIONS | others).items():
        assert content(desk, vary(rows)) == content(desk, clean), variation


@pytest.mark.parametrize("name", [name for name in FIXTURES if name not in TABLES])
def test_json_and_xml_read_the_same_in_any_encoding_or_archive(desk, name):
    text = (SAMPLES / name).read_text()
    for data in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        text.replace("\n", "\r\n").encode(),
        zipped(**{name: text}),
    ):
        assert content(desk, data) == content(desk, text.encode())


def test_a_hedging_close_goes_to_the_position_that_its_profit_fits(desk, bot):
    desk.load(SAMPLES / "mt5-deals.csv")
    assert bot.shown("trade_id", "net_pnl") == [("MT5-12", 9), ("MT5-14", -32.25), ("MT5-15", 39)]


def test_a_netting_account_reverses_and_a_close_from_before_the_report_still_counts(desk, bot):
    deals = [
        "2026.02.13 09:00:00,1,EURUSD,sell,out,1,1.1,11,0,0,7,7,",
        "2026.02.13 10:00:00,2,XAUUSD,buy,in,0.1,2000,12,0,0,0,7,",
        "2026.02.13 11:00:00,3,XAUUSD,buy,in,0.1,2002,13,0,0,0,7,",
        "2026.02.13 12:00:00,4,XAUUSD,sell,in/out,0.3,2005,14,0,0,80,87,",
        "2026.02.13 13:00:00,5,XAUUSD,buy,out,0.1,2004,15,0,0,10,97,",
    ]
    report = desk.load("\n".join([(SAMPLES / "mt5-deals.csv").read_text().splitlines()[0], *deals]))
    assert bot.shown("direction", "entry_price", "net_pnl") == [
        ("long", None, 7),
        ("long", 2001, 80),
        ("short", 2005, 10),
    ]
    assert report["rows_read"] == 5


def test_two_tester_runs_are_backtests_that_do_not_collide(desk, bot):
    text = "Strategy Tester Report\n" + (SAMPLES / "mt5-deals.csv").read_text()
    report = desk.load(text, text.replace("2007.00", "2006.00"))
    assert (report["mode"], report["closed_trades"], set(bot.shown("origin", mode="backtest"))) == (
        "backtest",
        6,
        {"automated"},
    )


def test_perps_wait_in_quarantine_until_the_same_file_is_attested(desk, bot):
    files = SAMPLES / "hyperliquid.csv", SAMPLES / "hyperliquid-funding.csv"
    assert "--origin manual" in " ".join(desk.load(*files)["warnings"])
    assert bot.listed() == []
    report = desk.load(*files, origin="manual")
    assert (report["recorded"], report["attested"], report["domains"]["learning"]) == (0, 2, 2)
    assert bot.shown("domain", "funding", "net_pnl") == [("learning", 0.07, 17.93), ("learning", None, 3)]


@pytest.mark.typical
def test_overlapping_exports_add_what_is_new_and_a_wrong_zone_is_a_conflict(desk, bot):
    header, *rows = (SAMPLES / "hyperliquid.csv").read_text().splitlines()
    desk.load("\n".join([header, *rows[:3]]))
    report = desk.load("\n".join([header, *rows[2:]]))
    assert (report["recorded"], report["duplicates"], bot.summary(domain="all")["realized_net"]) == (1, 1, {"USDC": 21})
    assert desk.load(SAMPLES / "hyperliquid.csv", timezone="+01:00")["conflicts"] == 4


@pytest.mark.typical
def test_one_fill_by_two_routes(desk, feed):
    feed.fills(fill("77", "buy", 1, 20, minute=0))
    text = "Id,Time,Symbol,Side,Qty,Price\n77,2026-02-02 10:00:00,ACME,buy,1,{}\n"
    assert desk.load(text.format(20))["duplicates"] == 1
    assert "with another price" in desk.load(text.format(21))["skipped"][0]["reason"]


def test_a_position_from_an_earlier_statement_is_not_charged_its_commission_twice(desk, bot):
    lines = (SAMPLES / "ibkr.csv").read_text().splitlines()
    desk.load("\n".join([lines[2], lines[3]]))
    assert desk.load("\n".join([lines[2], lines[4], lines[5]]))["reconciled"]
    assert bot.shown("status", "net_pnl", "remarks") == [("closed", 240, [])]


@pytest.mark.typical
def test_a_bots_database_is_read_with_its_log_and_left_untouched(desk, bot, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "trades.sqlite", isolation_level=None)) as database:
        database.executescript("""
            PRAGMA journal_mode=WAL;
            CREATE TABLE trades (id, pair, is_open, is_short, stake_amount, amount, open_rate, close_rate, fee_open,
                fee_close, close_profit_abs, open_date, close_date, strategy);
            INSERT INTO trades VALUES (1, 'BTC/USDT:USDT', 0, 1, 100, 1, 100, 90, 0.001, 0.001, 9.81,
                '2026-02-13 09:00:00.5', '2026-02-13 10:00:00', 'Dip');
        """)
        before = {file: file.read_bytes() for file in tmp_path.glob("trades.sqlite*")}
        desk.load(named_bytes(path)[1])
        assert {file: file.read_bytes() for file in before} == before
    assert bot.shown("direction", "domain", "fees", "net_pnl") == [("short", "automated", 0.19, 9.81)]


def test_any_table_goes_by_map_and_what_is_ambiguous_names_its_option(desk):
    text = "When,What,Px,Lots,Result,Cost\n01/02/2026 10:00,ACME,5,2,0,1\n01/02/2026 11:00,ACME,7,-2,4,1\n"
    mapped = "time=When,symbol=What,price=Px,fee=Cost"
    for options, hint in [
        ({}, "--map time=HEADING"),
        ({"map": ["time=Wen"]}, "no row has the headings"),
        ({"map": [mapped]}, "--date-order"),
        ({"map": [mapped, "pnl=Result"], "date_order": "dmy"}, "before or after costs"),
        ({"map": ["colour=Red"]}, "The fields are"),
    ]:
        with pytest.raises(Invalid, match=hint):
            desk.load(text, **options)
    assert desk.load(text, map=[mapped, "gross=Result"], date_order="dmy")["realized_net"] == {"USD": 2}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'<!DOCTYPE FlexQueryResponse [<!ENTITY a "b">]><FlexQueryResponse>&a;</FlexQueryResponse>', "entities"),
        (zipped(**{"a.json": b" " * 2**25}), "unpacks to more than"),
        (zipped(**{"a.csv": "", "b.csv": ""}), "unpack it first"),
        (b"SQLite format 3\0" + b"x" * 999, "damaged SQLite"),
        ((SAMPLES / "ccxt.json").read_bytes()[:-9], "cut short"),
        (b'[{"a": ' + b"[" * 10**5, "damaged"),
    ],
    ids=range(6),
)
@pytest.mark.typical
def test_a_hostile_or_damaged_file_is_refused(desk, data, cause):
    with pytest.raises((Invalid, TooLarge), match=cause):
        desk.load(data)


@pytest.mark.typical
def test_an_upload_is_previewed_and_then_imported(desk, bot, browse):
    def post(**changes):
        return browse.post("/admin/memory/import/add/", sent | changes)

    sent = {"account": desk.account.pk}
    assert "Choose a file" in text_of(post())
    with (SAMPLES / "fills.csv").open("rb") as file:
        unplaced = post(chosen=file)
    assert "its times have no zone" in text_of(unplaced)
    sent |= {"upload": unplaced.context["form"].data["upload"], "timezone": "UTC"}
    preview = post()
    assert ("Net: 5.00 USD" in text_of(preview), bot.listed()) == (True, [])
    sent |= {"confirm": "Import", "seen": preview.context["seen"]}
    assert (post(mode="paper").status_code, bot.listed(mode="paper")) == (200, [])  # not what was previewed
    assert (post().status_code, bot.summary()["realized_net"]) == (302, {"USD": 5})
    assert (post().status_code, Import.objects.count()) == (302, 1)
    voiding = {
        "action": "void_imports",
        "_selected_action": [Import.objects.get().pk],
        "apply": "1",
        "reason": "Wrong.",
    }
    browse.post("/admin/memory/import/", voiding)
    assert bot.listed() == []


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("folder", "mode", "closed", "net", "reconciled"),
    [
        ("mt5-history-html", "live", 8, 1333.77, True),
        ("mt5-tester", "backtest", 401, 36877.30, True),
        ("hyperliquid-fills", "live", 7, 698.111883, None),
        ("hyperliquid-funding", "live", 0, 695.136103, None),
        ("hyperliquid-funding-csv", "live", 0, 3.695383, None),
        ("binance-futures", "live", 85, 193.20506333, None),
        ("tradingview-trades", "backtest", 1027, -958.75, True),
        ("ibkr-flex-xml", "live", 0, -137.0956, None),
        ("ibkr-activity-csv", "live", 2, 551.629075, True),
        ("freqtrade-backtest", "backtest", 775, 421.95203684, True),
        ("freqtrade-sqlite", "live", 47, -122.305025, None),
        ("ccxt-trades", "live", 0, -0.023154, None),
    ],
)
def test_a_real_file_gives_its_platforms_total(desk, folder, mode, closed, net, reconciled):
    report = desk.load(*(SHARED_DATA / folder).iterdir(), symbol="ETHUSDT", dry_run=True)
    assert (report["mode"], report["closed_trades"], report["reconciled"]) == (mode, closed, reconciled)
    assert [float(amount) for amount in report["realized_net"].values()] == pytest.approx([net], abs=1e-6)


@pytest.mark.realdata
def test_the_real_files_that_print_no_usable_total(desk, bot):
    desk.tampered = True  # too long to replay twice
    assert desk.load(*(SHARED_DATA / "hyperliquid-trades-csv").iterdir())["fills"] == 1524
    assert bot.summary(domain="quarantine")["realized_net"]["USDC"] == pytest.approx(-31.391722, abs=1e-6)
    assert bot.summary()["realized_net"]["USDC"] == pytest.approx(279, abs=0.5)
    assert desk.load(*(SHARED_DATA / "binance-spot").iterdir())["fills"] == 313
    assert len(set(bot.shown("symbol", limit=1000, domain="learning"))) == 24 + 1
