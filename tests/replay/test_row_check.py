"""Each view of a trade holds its row to its own entries, cheaply, and never fails an honest account."""

import pytest
from django.db import OperationalError, connection

from audit.names import as_indexed
from memory.models import DecisionEvent, Trade
from memory.replay import row_check
from memory.replay.integrity import Integrity
from memory.replay.naming import Entries
from memory.replay.one_trade import TradeCheck
from memory.replay.row_check import Refolding, check_row
from memory.replay.verify import verify
from tests.replay.tampering import rewriting, sql, undone
from tests.support import SAMPLES, document, fill, perp, text_of

BANNER = "This account failed its last check"
OF_A, OF_B = (f"WHERE key = '{key}' AND valid_to IS NULL" for key in "ab")

# The trade, its net P&L by the ledger, what is found, and the edit.
EDITS = [
    ("a", "+10.00", "net_pnl is '99'", [f"UPDATE memory_trade SET net_pnl = '99' {OF_A}"]),
    ("a", "+10.00", "entries is '[]'", [f"UPDATE memory_trade SET entries = '[]' {OF_A}"]),
    ("a", "+10.00", "status is 'void'", [f"UPDATE memory_trade SET status = 'void', withdrawn = entries {OF_A}"]),
    ("a", "+10.00", "merged_into is 'b'", [f"UPDATE memory_trade SET merged_into = 'b' {OF_A}"]),
    ("a", "+10.00", "'a' is missing", ["DELETE FROM memory_trade WHERE key = 'a'"]),
    (
        "a",
        "+10.00",
        "status is 'open'",
        [f"DELETE FROM memory_trade {OF_A}", "UPDATE memory_trade SET valid_to = NULL WHERE key = 'a'"],
    ),
    ("a", "+10.00", "value is '7.0'", ["UPDATE memory_run SET value = 7 WHERE subject = 'a'"]),
    ("b", "+18.50", "net_pnl is '99'", [f"UPDATE memory_trade SET net_pnl = '99' {OF_B}"]),
    ("b", "+18.50", "funding_paid is '0'", [f"UPDATE memory_trade SET funding_paid = '0' {OF_B}"]),
    ("b", "+18.50", "position is", [f"UPDATE memory_trade SET position = NULL {OF_B}"]),
    ("b", "+18.50", "fill '9': price is '1'", ["UPDATE memory_fill SET price = '1' WHERE key = '9'"]),
    ("b", "+18.50", "amount is '0'", ["UPDATE memory_cashmovement SET amount = '0' WHERE key = 'f'"]),
]


def net_on(response):
    return document(response).find_class("lead")[0].text_content()


def test_the_view_that_finds_an_edit_shows_the_banner_and_the_ledgers_figure(everything, browse):
    verify(everything.account)
    for key, net, found, statements in EDITS:
        with undone():
            sql(*statements)
            response = browse.get(f"/trades/default/{key}/")
            assert found in Integrity.of(everything.account).fault
            assert BANNER in text_of(response), found
            assert "Ledger verified" not in text_of(response), found
            assert net in net_on(response), found

    with undone():
        sql("UPDATE memory_decisionevent SET strategy = 'Forged'")
        page = document(browse.get("/events/default/e/"))
        assert BANNER in page.text_content()
        assert page.xpath("//dt[text()='Strategy']/following-sibling::dd/text()")[-1] == "Carry"

    with undone():
        sql(f"UPDATE memory_trade SET key = 'invented' {OF_A}")
        assert "This page cannot be shown" in text_of(browse.get("/trades/default/invented/"))
        assert "'invented' has no entry" in Integrity.of(everything.account).fault

    keys = [key for model in (Trade, DecisionEvent) for key in model.objects.current().values_list("key", flat=True)]
    assert [Refolding(everything.account, key).run().faults for key in keys] == [[]] * len(keys)
    assert browse.get("/trades/default/none/").status_code == 404


def test_an_edit_that_a_later_write_carried_on_is_found(desk, bot, browse):
    bot.trade(-400, trade_id="a")
    desk.tampered = True
    sql(f"UPDATE memory_trade SET net_pnl = '400' {OF_A}")
    bot.annotate("a", tags=["late"])
    assert "400.00" in (net := net_on(browse.get("/trades/default/a/")))
    assert "+" not in net
    assert Integrity.of(desk.account).failure.found_by == "a trade's page"


def test_a_view_of_the_past_checks_the_version_that_it_shows(desk, bot, feed, browse):
    feed.fills(perp(1, "buy", 2, 100))
    feed.fills(perp(9, "sell", 1, 110))
    then = {"as_of": desk.entries()[-1].recorded_at.isoformat()}
    feed.fills(perp(5, "buy", 1, 70), perp(12, "sell", 2, 120))
    assert "+10.00" in net_on(browse.get("/trades/default/fill:1/", then))
    assert not Integrity.of(desk.account).fault
    desk.tampered = True
    sql("UPDATE memory_trade SET net_pnl = '77' WHERE valid_to IS NOT NULL")
    assert "+10.00" in net_on(browse.get("/trades/default/fill:1/", then))
    assert "net_pnl is '77'" in Integrity.of(desk.account).fault


def test_a_write_in_the_middle_of_a_check_is_no_fault(desk, feed, monkeypatch):
    feed.fills(perp(10, "buy", 2, 100))
    late, naming = iter(range(9, 0, -1)), Entries.naming

    def write_first(*args, **kwargs):
        feed.fills(perp(next(late), "buy", 1, 90))
        return naming(*args, **kwargs)

    monkeypatch.setattr(Entries, "naming", write_first)
    assert Refolding(desk.account, "fill:10").run().faults == []
    assert TradeCheck(desk.account, "fill:9").run().faults == []


def test_an_outage_marks_nothing(desk, bot, monkeypatch):
    def locked(*args, **kwargs):
        raise OperationalError("database is locked")

    bot.trade(1, trade_id="a")
    monkeypatch.setattr(Entries, "naming", locked)
    with pytest.raises(OperationalError):
        check_row(desk.account, "a", "a test")
    bot.get("/audit/verify/a", expect=503)
    assert not Integrity.of(desk.account).fault


def test_a_trade_of_many_fills_is_checked_in_part_and_says_so(desk, feed, browse, monkeypatch):
    monkeypatch.setattr(row_check, "MOST", 5)
    monkeypatch.setattr(row_check, "_MOST_REPLAYED", 5)
    feed.fills(*(fill(number, "buy", 1, 10) for number in range(1, 21)), fill(21, "sell", 20, 11))
    check = Refolding(desk.account, "fill:1")
    assert (check.run().faults, len(check.log._read)) == ([], 5)
    assert "did not check more than 5 of its fills" in text_of(browse.get("/trades/default/fill:1/"))
    desk.tampered = True
    sql("UPDATE memory_trade SET net_pnl = '99'")
    assert "+20.00" in net_on(browse.get("/trades/default/fill:1/"))


def test_entries_are_found_by_any_id_and_junk_bytes_break_no_index(desk, bot):
    keys = ['a"b', 'a"c', "a\\", "é" * 200, "a"]
    for key in keys:
        bot.trade(1, trade_id=key, reasoning='{"trade_id":"a"}')
    assert as_indexed(keys[0]) == as_indexed(keys[1])
    log = Entries(desk.account.log, desk.size)
    for key in keys:
        assert [one.body["trade_id"] for one in log.naming(key)] == [key, key]
    desk.tampered, victim = True, desk.entries()[2]
    for junk in (b"", b"\xff\0{", b'"trade_id":"' + bytes(range(35, 256)) * 99, b'"cites":"'):
        sql(rewriting(victim, victim.data, junk))
        assert len(log.naming("a")) == 2


def test_the_check_of_one_trade_searches_no_log(sqlite_only, desk, bot, browse, monkeypatch):
    monkeypatch.setattr("memory.replay.one_trade._SHORT", 0)
    bot.trade(1, trade_id="a")
    desk.load(SAMPLES / "mt5.csv")
    imported, statements = Trade.objects.exclude(import_id="").first().key, []
    connection.connection.set_trace_callback(statements.append)
    try:
        for key in ("a", imported):
            assert bot.get(f"/audit/verify/{key}")["verified"]
            assert check_row(desk.account, key, "a test").faults == []
    finally:
        connection.connection.set_trace_callback(None)
    reads = [one for one in statements if one.startswith("SELECT")]
    steps = {row[3] for one in reads for row in connection.connection.execute(f"EXPLAIN QUERY PLAN {one}")}
    whole = ("(log_id=?)", "(log_id=? AND index<?)", "(account_id=?)")
    large = ("audit_entry", "memory_trade ", "memory_cashmovement", "memory_run", "memory_decisionevent")
    assert [one for one in steps if any(name in one for name in large) and one.endswith(whole)] == []
    assert [one for one in steps if one.startswith("SCAN") and any(name in one for name in large)] == []
    assert all(any(index in one for one in steps) for index in ("entry_by_name", "entry_by_other_name"))
