import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from memory.importers.legacy.migrating import migrate
from tests.support import SHARED_DATA, text_of

COLUMNS = [
    "id",
    "timestamp",
    "symbol",
    "direction",
    "lot_size",
    "strategy",
    "confidence",
    "reasoning",
    "market_context",
    "exit_timestamp",
    "pnl",
]


def old_trade(id, symbol="XAUUSD", pnl=10, context=None, **changes):
    values = [
        id,
        "2026-02-13T10:00:00+08:00",
        symbol,
        "long",
        0,
        "Old",
        0.5,
        "Why.",
        json.dumps({"price": 5} | (context or {})),
        None,
        pnl,
    ]
    return list((dict(zip(COLUMNS, values, strict=True)) | changes).values())


def edited(script, data=None, trades=()):
    with closing(sqlite3.connect(":memory:")) as database:
        if data:
            database.deserialize(data)
        database.executescript(script)
        for trade in trades:
            database.execute(f"INSERT INTO trade_records VALUES ({', '.join('?' * len(trade))})", trade)
        database.commit()
        return database.serialize()


OURS = edited(
    f"""CREATE TABLE trade_records ({", ".join(COLUMNS)});
    CREATE TABLE episodic_memory (id, timestamp, context_json, context_regime, strategy, direction, entry_price,
        pnl, embedding);
    INSERT INTO episodic_memory VALUES ('gold', '', '{{}}', 'ranging', 'Old', 'long', 5, 10, x'00ff'),
        ('orphan', '2026-02-14', '{{"symbol": "EURUSD"}}', NULL, 'Old', 'short', 1.1, -3, NULL);
    CREATE TABLE semantic_memory (id, alpha); INSERT INTO semantic_memory VALUES ('belief', 9e999);
    CREATE TABLE session_state (agent_id, warm_memory); INSERT INTO session_state VALUES ('old-agent', '{{"a": 1}}');
    CREATE TABLE prospective_memory (id, trigger_type, trigger_condition, planned_action, status, expiry);
    INSERT INTO prospective_memory VALUES ('p1', 't', '{{"regime": "ranging"}}', '{{}}', 'active', NULL),
        ('p2', 't', '{{}}', '{{}}', 'cancelled', NULL), ('p3', 't', 'junk', '{{}}', 'active', NULL);""",
    trades=[
        old_trade("gold"),
        old_trade("T-2026-0001", pnl=None),
        old_trade("bot", "BTC-PERP", context={"magic_number": 7}),
        old_trade("perp", "BTC-PERP"),
        old_trade("", pnl=1),
        old_trade("when", timestamp="last week"),
        old_trade("lots", lot_size=float("inf")),
        old_trade("nan", market_context='{"price": NaN}'),
    ],
)


def run(desk, data, **options):
    return migrate(name="old.db", data=data, **desk.by_owner, **options)


@pytest.mark.typical
def test_every_row_reaches_exactly_one_destination_and_a_second_run_adds_nothing(desk, bot, browse):
    bot.decide(timestamp="2026-03-01T00:00:00Z")
    size = desk.size
    assert (run(desk, OURS, dry_run=True)["source_rows"], desk.size) == (9, size)
    report = run(desk, OURS)
    assert report["destinations"] == {"learning": 3, "automated": 1, "quarantine": 5}
    backup = Path(report["backup"])
    assert backup.with_suffix(".db.sha256").read_text().split()[0] == hashlib.sha256(backup.read_bytes()).hexdigest()
    assert backup.read_bytes() == OURS
    assert (bot.summary()["realized_net"], bot.summary()["open_trades"]) == ({"USD": 7}, 2)
    assert (desk.trade("gold").regime, desk.trade("gold").at.hour, desk.trade("gold").quantity) == ("ranging", 2, None)
    assert "estimated" in text_of(browse.get("/trades/default/gold/"))
    page = "".join(text_of(browse.get(f"/audit/?section={name}")) for name in ("migrations", "snapshots", "unreadable"))
    assert all(
        part in page for part in ("9 trades: 3 to learning", "last week", "Old snapshots 4", "Old rows in quarantine 5")
    )
    size = desk.size
    assert (run(desk, OURS)["destinations"], desk.size) == (report["destinations"], size)


def test_plans_and_state_come_along(desk, bot):
    run(desk, OURS)
    assert [plan["plan_id"] for plan in bot.get("/owm/plans", regime="ranging")["triggered"]] == ["p1"]
    assert bot.post("/state/load", {"agent_id": "old-agent"})["warm_memory"] == {"a": 1}
    bot.post("/state/save", {"state": {"agent_id": "old-agent"}})


@pytest.mark.realdata
@pytest.mark.parametrize(("version", "trades", "closed", "net"), [("0.5.6", 62, 56, 1945), ("0.5.1", 64, 57, 1955)])
def test_the_real_databases(desk, bot, version, trades, closed, net):
    report = run(desk, (SHARED_DATA / "legacy" / f"tradememory-{version}.db").read_bytes())
    assert (report["source_rows"], report["destinations"]["learning"], report["hash_mismatches"]) == (
        trades,
        trades,
        [],
    )
    summary = bot.summary()
    assert (summary["closed_trades"], summary["realized_net"]) == (closed, {"USD": net})
    assert bot.summary(strategy="亞洲區間")["realized_net"] == {"USD": -50}
    assert bot.post("/trade/query_history")["count"] == trades


@pytest.mark.realdata
def test_an_edited_reasoning_and_a_deleted_trade_are_reported(desk, browse):
    script = """UPDATE trade_records SET reasoning = 'Foresight' WHERE id = 'T-2026-0002';
        DELETE FROM trade_records WHERE id = 'T-2026-0005';"""
    report = run(desk, edited(script, (SHARED_DATA / "legacy" / "tradememory-0.5.6.db").read_bytes()))
    assert [one["trade_id"] for one in report["hash_mismatches"]] == ["T-2026-0002", "T-2026-0005"]
    assert "not the one that was hashed" in text_of(browse.get("/trades/default/T-2026-0002/"))
