from decimal import Decimal

import pytest

from memory.errors import Conflict
from memory.models import Breach
from tests.importers.tables import csv_of, deposit, position
from tests.support import SAMPLES, SHARED_DATA, text_of

MT4 = SAMPLES / "mt4.htm"
CLOSING_504 = MT4.read_text().replace("<td>503</td><td>2026.01.09 16:30:00</td><td>sell</td><td>0.50</td><td>eurusd", (
    "<td>504</td><td>2026.01.12 11:00:00</td><td>buy</td><td>0.20</td><td>gbpusd"
)).replace("2026.01.09 16:30:00", "2026.01.13 16:30:00").partition("<tr><td colspan=10>")[0] + "</table>"  # fmt: skip

pytestmark = pytest.mark.typical


def test_a_second_import_adds_nothing(desk):
    first = desk.load(MT4)
    size = desk.size
    second = desk.load(MT4)
    assert (second["recorded"], second["duplicates"], desk.size) == (0, 4, size)
    assert (second["import_id"], second["realized_net"]) == (first["import_id"], first["realized_net"])


def test_a_dry_run_reports_and_stores_nothing(desk):
    dry = desk.load(MT4, dry_run=True)
    assert desk.size == 1
    assert dry == desk.load(MT4) | {"import_id": None, "dry_run": True}


def test_overlapping_files_count_each_trade_once(desk):
    report = desk.load(csv_of(position(1, 5), position(2, 7)), csv_of(position(2, 7), position(3, 11)))
    assert (report["recorded"], report["duplicates"], report["realized_net"]) == (3, 1, {"USD": 23})


def test_the_same_ticket_with_other_figures_is_reported_and_not_taken(desk):
    desk.load(csv_of(position(1, 5)))
    report = desk.load(csv_of(position(1, 500), position(2, 1)))
    assert "MT5-1 was recorded by import I-0001 with another net P&L" in report["skipped"][0]["reason"]
    assert (report["recorded"], report["reconciled"], desk.trade("MT5-1").net_pnl) == (1, False, 5)


def test_an_import_with_the_wrong_zone_is_voided_and_made_again(desk, bot):
    desk.limit(max_lot_size=0.5)
    wrong = desk.load(MT4, timezone="UTC")
    assert desk.load(MT4, timezone="broker")["conflicts"] == 4
    assert desk.void(wrong["import_id"]).net_pnl == {"USD": Decimal("1126.25")}
    assert (bot.listed(), bot.summary()["voided"]["trades"]) == ([], 3)
    assert desk.load(MT4, timezone="broker")["recorded"] == 4
    assert desk.trade("MT4-501").opened_at.hour == 0
    assert bot.summary()["return_pct"] == pytest.approx(1126.25 / 20_000 * 100)  # the deposit counts once
    assert Breach.objects.current().filter(voided=False).count() == 1
    with pytest.raises(Conflict, match="already void"):
        desk.void(wrong["import_id"])


def test_a_later_statement_closes_an_open_trade_and_its_void_reopens_it(desk):
    desk.load(MT4)
    later = desk.load(CLOSING_504)
    assert (later["recorded"], desk.trade("MT4-504").net_pnl) == (1, Decimal("-103.5"))
    assert desk.load(MT4)["recorded"] == 0
    desk.void(later["import_id"])
    assert desk.trade("MT4-504").status == "open"


def test_a_trade_that_a_person_voided_stays_void_in_the_next_statement(desk):
    desk.load(csv_of(position(1)))
    desk.void("MT5-1")
    assert desk.load(csv_of(position(1), position(2)))["skipped"][0]["reason"] == "MT5-1 was voided"


def test_a_trade_from_an_agent_and_from_its_statement_counts_once(desk, bot):
    bot.trade(5, trade_id="MT5-1")
    bot.decide(trade_id="MT5-2", stop=1998, timestamp="2026-02-02T10:00:00Z")
    report = desk.load(csv_of(position(1, 5), position(2, 10)))
    assert (report["duplicates"], report["recorded"], bot.summary()["realized_net"]) == (1, 1, {"USD": 15})
    assert (desk.trade("MT5-2").strategy, desk.trade("MT5-2").r) == ("Breakout", Decimal("0.5"))


def test_an_attestation_names_who_vouches_and_never_beats_a_magic_number(desk, bot):
    desk.load(MT4)
    assert desk.load(MT4, origin="manual")["attested"] == 3
    assert [desk.trade(f"MT4-{n}").origin for n in (501, 503)] == ["automated", "manual"]
    assert desk.trade("MT4-503").origin_reason == "owner attested that it was placed by hand."
    assert bot.summary()["attested"] == {"trades": 1, "net": {"USD": -103.5}}


def test_an_import_is_flagged_as_things_stood_at_each_trade(desk):
    desk.limit(
        max_lot_size=1,
        max_open_trades=1,
        max_daily_loss=100,
        session_constraints={"london": {"max_trades_per_session": 2}},
    )
    rows = [
        position(1, -101, day=2),
        position(2, day=2, opened="2026.02.02 12:00:00", closed="2026.02.02 12:10:00"),
        position(3, day=2, opened="2026.02.02 12:20:00", closed="2026.02.02 12:30:00"),
        position(4, day=3, volume="2"),
        position(5, day=3, opened="2026.02.03 10:30:00"),
        position(6, day=4),
    ]
    assert desk.load(csv_of(*rows[::-1]))["recorded"] == 6
    assert sorted(Breach.objects.values_list("trade_id", "limit")) == [
        ("MT5-1", "max_daily_loss"),
        ("MT5-2", "max_daily_loss"),
        ("MT5-3", "session_constraints.london.max_trades_per_session"),
        ("MT5-4", "max_lot_size"),
        ("MT5-5", "max_open_trades"),
    ]


def test_a_mode_keeps_an_import_apart(desk, bot):
    desk.load(csv_of(deposit(1, 100), position(2, 10)), mode="Paper")
    assert (bot.listed(), bot.summary(mode="paper")["return_pct"]) == ([], pytest.approx(10))


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("file", "trades", "net", "reconciled"),
    [
        ("mt4-statement/DetailedStatement.htm", 422, "172,705.68", True),
        ("mt5-history-xlsx/ReportHistory.xlsx", 9, "-49.67", True),
        ("mt5-positions-csv/ReportHistory.csv", 104, "1,964.75", None),
    ],
)
def test_real_files_give_the_brokers_totals(desk, bot, browse, file, trades, net, reconciled):
    amount = Decimal(net.replace(",", ""))
    report = desk.load(SHARED_DATA / file, timezone="broker")
    assert (report["closed_trades"], report["realized_net"], report["reconciled"]) == (
        trades,
        {"USD": amount},
        reconciled,
    )
    assert desk.load(SHARED_DATA / file, timezone="broker")["recorded"] == 0
    assert (bot.summary()["closed_trades"], bot.summary()["realized_net"]) == (trades, {"USD": float(amount)})
    assert f"{net} USD {trades} closed" in text_of(browse.get("/performance/"))


@pytest.mark.realdata
def test_ratios_match_those_that_the_mt4_statement_prints(desk, bot):
    report = desk.load(SHARED_DATA / "mt4-statement/DetailedStatement.htm", timezone="broker")
    assert (len(report["skipped"]), report["cash_movements"]) == (413, 3)
    assert desk.trade("MT4-42037919").comment == "预测未来版通道指标"
    printed = {
        "profit_factor": 3.17,
        "expectancy": 409.26,
        "max_drawdown": 8832,
        "max_drawdown_pct": 21.03,
        "losses": 62,
    }
    summary = bot.summary()
    assert {name: round(summary[name], 2) for name in printed} == printed


def test_another_currency_is_a_conflict(desk):
    desk.load(csv_of(position(1)))
    assert "another currency" in desk.load(csv_of(position(1)), currency="EUR")["skipped"][0]["reason"]
