"""Once the server has seen an edited row, no page, report, export or pack vouches for it."""

import csv
import json
from io import BytesIO, StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from audit.epochs import Epoch
from memory.pages import urls
from memory.replay import packs
from memory.replay.integrity import Integrity
from memory.replay.packs import check_pack
from memory.replay.verify import verify
from tests.mcp.conftest import Host
from tests.replay.tampering import sql, undone
from tests.support import fill, perp, text_of

FOUND = "trade 'a': net_pnl is '400', but the ledger gives '-400'"
PACK = "/audit/download/?format=pack"


@pytest.fixture
def books(desk, bot):
    """Two trades that net -370, under a green label."""
    bot.trade(-400, trade_id="a", strategy="Fade")
    bot.trade(30, trade_id="b", strategy="Fade")
    bot.post("/decision/record_event", {"event_id": "e", "decision": "FILTERED"})
    verify(desk.account)
    desk.tampered = True
    return desk


def edit(change="net_pnl = '400'"):
    sql(f"UPDATE memory_trade SET {change} WHERE key = 'a' AND valid_to IS NULL")


def body(response):
    return b"".join(response.streaming_content)


def rows_of(response):
    return list(csv.DictReader(StringIO(body(response).decode("utf-8-sig"))))


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()), stderr=(warnings := StringIO()))
    return output.getvalue(), warnings.getvalue()


def test_each_door_that_reads_the_trades_entries_marks_the_account(books, bot, browse):
    host = Host(books.account, "reader")
    doors = {
        "its page": lambda: FOUND in text_of(browse.get("/trades/default/a/")),
        "verify": lambda: bot.get("/audit/verify/a")["account_fault"] == FOUND,
        "its record": lambda: bot.get("/audit/decision-record/a")["pnl"] == -400,
        "the tool that verifies": lambda: host.call("verify_audit_hash", {"trade_id": "a"})["account_fault"] == FOUND,
        "the trail": lambda: host.call("export_audit_trail", {"trade_id": "a"})["records"][0]["pnl"] == -400,
        "a complete pack": lambda: b"net P&L -370 USD" in body(browse.get(PACK)),
        "its own pack": lambda: FOUND in text_of(browse.get(f"{PACK}&trade_id=a")),
        "a filtered pack": lambda: FOUND in text_of(browse.get(f"{PACK}&strategy=fade")),
    }
    for name, tells_the_truth in doors.items():
        with undone():
            edit()
            assert tells_the_truth(), name
            assert Integrity.of(books.account).fault == FOUND, name


def test_no_page_or_download_vouches_for_it_afterwards(books, bot, browse, tmp_path):
    edit()
    browse.get("/trades/default/a/")

    plain = {one.name for one in urls.urlpatterns if one.name and not one.pattern.regex.groups}
    pages = [reverse(name) for name in plain - {"activity-csv", "download", "plotly-js", "connection-notices"}]
    assert len(pages) >= 8
    pages += ["/trades/default/a/", "/trades/default/b/", "/events/default/e/", "/learned/reports/"]
    for path in [*pages, "/audit/period/?as_of=2100-01-01"]:
        text = text_of(browse.get(path))
        assert "failed its last check" in text or "failed a check" in text, path
        assert not any(claim in text for claim in ("Ledger verified", "passed verification")), path

    exports = {
        "/audit/export?format=json": lambda response: json.loads(body(response)),
        "/audit/export-jsonl?": lambda response: list(map(json.loads, body(response).splitlines())),
        "/audit/export?format=csv": rows_of,
    }
    fetched = [(bot.client.get, path, read) for path, read in exports.items()]
    fetched += [(browse.get, "/audit/download/?format=csv", rows_of), (browse.get, "/activity/export.csv", rows_of)]
    for get, path, read in fetched:
        records = read(response := get(path))
        assert response["X-Ledger-Check"] == "failed", path
        assert "FAILED-CHECK" in response["Content-Disposition"], path
        assert {one["account_fault"] for one in records} == {FOUND}, path
        assert not any(one.get("data_hash") or one.get("receipt") for one in records), path

    trail = Host(books.account, "reader").call("export_audit_trail")
    assert (trail["account_fault"], {one["data_hash"] for one in trail["records"]}) == (FOUND, {""})
    assert FOUND in run("export_journal", tmp_path / "journal", "--mode", "live")[1]

    contents = check_pack(BytesIO(body(response := browse.get(PACK))), Epoch("default").verifier_key)
    assert contents.tally["live"].net == {"USD": -370}
    assert ("FAILED-CHECK" in response["Content-Disposition"], "Warning" in dict(contents.summary)) == (True, True)
    assert browse.get(f"{PACK}&trade_id=b").status_code == 409

    run("rebuild")
    assert "X-Ledger-Check" not in (response := bot.client.get("/audit/export"))
    assert all(one["data_hash"] and "account_fault" not in one for one in json.loads(body(response)))


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("net_pnl = '400'", "net_pnl is '400'"),
        ("net_pnl = 'NaN'", "net_pnl is not a number"),
        ("status = 'void'", "status is 'void'"),
        ("strategy_key = 'other'", "strategy_key is 'other'"),
        ("key = 'c'", "'a' is missing"),
    ],
)
def test_the_command_signs_the_ledgers_total_or_nothing(books, tmp_path, change, found):
    edit(change)
    with undone(), pytest.raises(CommandError, match=found):
        run("export_evidence", tmp_path / "filtered", "--strategy", "fade")
    assert not (tmp_path / "filtered").exists()
    printed, warnings = run("export_evidence", tmp_path / "complete")
    assert "2 trades, 2 closed, net P&L -370 USD" in printed
    assert found in warnings


def test_a_long_log_still_holds_the_trades_of_a_filtered_pack_to_their_entries(books, browse, monkeypatch):
    monkeypatch.setattr(packs, "_MOST_REPLAYED", 0)
    edit()
    assert browse.get(f"{PACK}&strategy=fade").status_code == 409
    assert Integrity.of(books.account).fault == FOUND


def test_a_trade_of_fills_has_the_receipt_of_its_first(desk, bot, feed):
    feed.fills(perp(1, "buy", 1, 100), perp(2, "sell", 3, 110), fill(3, "buy", 1, 5))
    fills = [one for one in desk.entries() if one.kind == "fill.recorded"]
    expected = {f"fill:{one.body['fill_id']}": vars(one.receipt) for one in fills}
    records = json.loads(body(bot.client.get("/audit/export")))
    assert {one["record_id"]: one["receipt"] for one in records} == expected
