"""The real program, with a home and a database of its own."""

import json
import os
import socket
import sqlite3
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.real_program import Installation
from tests.support import SAMPLES, decision, order

DECIDE = "/trade/record_decision"


def test_first_runs_at_once_make_one_private_home(new_installation):
    with ThreadPoolExecutor() as pool:
        tokens = list(pool.map(lambda name: new_installation.run("token", "create", name), "abc"))
    assert [len(token.split()) for token in tokens] == [1, 1, 1]
    assert new_installation.run("verify") == "default: verified, 4 entries"
    if os.name == "posix":
        private = [
            new_installation.home,
            *new_installation.home.glob("*_key"),
            *new_installation.home.glob("db.sqlite3"),
        ]
        assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in private)


def test_failures_have_no_traceback(installation, tmp_path):
    (tmp_path / "file").touch()
    assert "TRADEMEMORY_HOME" in installation.run("verify", expect=1, TRADEMEMORY_HOME=str(tmp_path / "file"))
    assert "DATABASE_URL" in installation.run("verify", expect=1, DATABASE_URL="mysql://x")
    assert "--timezone" in installation.run("import_trades", SAMPLES / "mt5.csv", expect=1)
    assert "loopback" in installation.run(
        "serve", "--port", "0", "--trust-local", "a", expect=1, TRADEMEMORY_BEHIND_PROXY="1"
    )


def test_an_upgrade_takes_a_backup_first(new_installation):
    new_installation.run("import_trades", SAMPLES / "mt5.csv", "--timezone", "-05:00")
    assert not (new_installation.home / "backups").exists()
    new_installation.run("migrate", "sessions", "zero")
    assert new_installation.run("verify") == "default: verified, 5 entries"
    assert len(list((new_installation.home / "backups").iterdir())) == 1


def test_the_server_under_eight_writers(installation, tmp_path):
    token = installation.run("token", "create", "scout")
    (tmp_path / "limits.json").write_text('{"max_open_trades": 25}')
    installation.run("set_limits", tmp_path / "limits.json")
    with installation.serving() as server, ThreadPoolExecutor(8) as pool:
        same = list(pool.map(lambda _: server.call(DECIDE, decision(trade_id="one"), token), range(16)))
        many = list(pool.map(lambda _: server.call(DECIDE, decision(), token), range(40)))
    assert sum(not reply["duplicate"] for _, reply in same) == 1
    assert sorted(status for status, _ in many) == [200] * 24 + [422] * 16
    assert sorted(reply["receipt"]["index"] for _, reply in many) == list(range(4, 44))
    assert installation.run("verify") == "default: verified, 44 entries"


def test_what_only_the_production_server_shows(installation):
    with installation.serving("--trust-local", "sync") as server:
        assert server.call("/health")[1]["status"] == "healthy"
        assert server.call(DECIDE, iter([json.dumps(decision()).encode()]))[0] == 200
        assert server.call(DECIDE, b" " * 3 * 2**20)[0] == 413
        assert server.call("/activity/list", headers={"Origin": "null"})[0] == 401
        assert server.call("/health", headers={"Host": "rebound.example"})[0] == 400
        assert "Cannot listen" in installation.run("serve", "--port", server.port, expect=1)


def test_a_killed_server_frees_its_port_and_has_kept_what_it_acknowledged(installation):
    with installation.serving("--trust-local", "sync") as server:
        server.call(DECIDE, decision(trade_id="a"))
        server.process.kill()
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", server.port)):
                break
        time.sleep(0.05)
    with installation.serving("--trust-local", "sync", "--port", server.port) as server:
        assert server.call(DECIDE, decision(trade_id="a"))[1]["duplicate"]


def test_a_backup_of_a_running_server_moves_to_another_database_with_the_same_checkpoint(
    installation, migrated, tmp_path
):
    file, source = tmp_path / "copy", installation
    with Installation(tmp_path / "sqlite") as on_sqlite:
        on_sqlite.environment.pop("DATABASE_URL", None)
        with source.serving("--trust-local", "sync") as server:
            server.call(DECIDE, decision())
            source.run("backup", file, "--with-keys")
        # The server signed as it stopped.
        signed = (source.home / "checkpoints/default/001-000000000002.checkpoint").read_text().strip()
        assert "already exists" in source.run("backup", file, expect=1)
        on_sqlite.run("restore", file)
        with closing(sqlite3.connect(on_sqlite.home / "db.sqlite3")) as database:
            assert database.execute("SELECT 1 FROM sqlite_stat1 WHERE idx = 'trade_by_time'").fetchall()
        stamp = "checkpoints/default/001-000000000002.tsr"
        (on_sqlite.home / stamp).parent.mkdir(parents=True, exist_ok=True)
        (on_sqlite.home / stamp).write_bytes(b"an authority's reply")
        on_sqlite.run("backup", tmp_path / "again", "--with-keys")
    with Installation(tmp_path / "restored", copy_of=migrated) as restored:
        restored.run("token", "create", "unrelated")
        assert "is not a backup" in restored.run("restore", SAMPLES / "mt5.csv", expect=1)
        restored.run("restore", tmp_path / "again")
        assert restored.run("checkpoint") == signed
        assert (restored.home / stamp).read_bytes() == b"an authority's reply"
        restored.run("token", "create", "new")
        assert restored.run("verify") == "default: verified, 3 entries"


def test_an_older_backup_put_back_is_caught_and_needs_a_new_epoch(installation, tmp_path):
    run = installation.run
    run("backup", tmp_path / "old")
    run("import_trades", SAMPLES / "mt5.csv", "--timezone", "UTC")
    (tmp_path / "outside").write_text(run("checkpoint"))
    run("restore", tmp_path / "old")
    assert "1 of 5 entries are present" in run("verify", expect=1)
    assert "new_epoch" in run("checkpoint", expect=1)
    run("new_epoch", "--reason", "The disk died.")
    assert run("verify") == "default: verified, 2 entries, in epoch 2"
    assert "2 of 5 entries are present" in run("verify", "--checkpoint", tmp_path / "outside", expect=1)


def test_a_pack_is_checked_with_no_home_and_no_database(installation, tmp_path):
    installation.run("import_trades", SAMPLES / "mt5.csv", "--timezone", "UTC")
    installation.run("export_evidence", pack := tmp_path / "pack")
    elsewhere = {"TRADEMEMORY_HOME": str(tmp_path / "unused"), "DATABASE_URL": "mysql://none"}
    checking = ("verify_evidence", pack, "--key", installation.run("public_key"))
    assert json.loads(installation.run(*checking, "--json", **elsewhere))["trades"] == 3
    pack.write_bytes(pack.read_bytes().replace(b'"long"', b'"LONG"'))
    assert "does not verify" in installation.run(*checking, expect=1, **elsewhere)
    assert not (tmp_path / "unused").exists()


def test_serve_signs_and_verifies_while_it_is_written_to(installation):
    installation.environment |= {"TRADEMEMORY_CHECKPOINT_SECONDS": "0.05", "TRADEMEMORY_VERIFY_SECONDS": "0.05"}
    with installation.serving("--trust-local", "sync") as server, ThreadPoolExecutor(1) as pool:
        checked = pool.submit(installation.run, "verify")
        while not (checked.done() and len(list(installation.home.glob("checkpoints/*/*"))) > 3):
            trade_id = server.call(DECIDE, decision())[1]["trade_id"]
            verdict = server.call(f"/audit/verify/{trade_id}")[1]
            assert (verdict["verified"], verdict["account_fault"]) == (True, None)
        assert "verified" in checked.result()


def test_twenty_confirmations_at_once_give_one_success(installation):
    token = installation.run("token", "create", "helper", "--kind", "assistant")
    with installation.serving() as one, installation.serving() as other, ThreadPoolExecutor(20) as pool:
        confirmation = order(preview_id=one.call("/trade/preview", decision(**order()), token)[1]["preview_id"])
        start = threading.Barrier(20)

        def confirm(server):
            start.wait()
            return server.call("/trade/confirm", confirmation, token)

        replies = list(pool.map(confirm, [one, other] * 10))
    assert sorted(status for status, _ in replies) == [200] + [409] * 19
    assert {reply["error"]["code"] for status, reply in replies if status == 409} == {"preview_used"}
    assert installation.run("verify") == "default: verified, 23 entries"


def test_serve_catches_up_unless_it_is_switched_off_and_two_runners_score_once(installation, tmp_path):
    candles = (f"2026.02.{2 + hour // 24:02} {hour % 24:02}:00,4400,4500,4300,4488.51" for hour in range(72))
    (tmp_path / "XAUUSD_H1.csv").write_text("\n".join(["time,open,high,low,close", *candles]))
    installation.run("import_trades", SAMPLES / "mt5.csv", "--timezone", "UTC")
    installation.run("import_prices", tmp_path / "XAUUSD_H1.csv", "--timezone", "UTC")
    token = installation.run("token", "create", "auditor", "--kind", "reader")

    def outcome(server):
        return server.call("/activity/list?symbol=XAUUSD", token=token)[1]["items"][0]["outcome"]

    # Reports would add entries, if the server lived long enough to write them.
    installation.environment |= {"BACKTEST_ENABLED": "0", "TRADEMEMORY_REFLECT": "0"}
    with installation.serving() as server:
        assert "runner is off" in outcome(server)["reason"]
    installation.environment["BACKTEST_ENABLED"] = "1"
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(installation.run, "evaluate") for _ in range(2)]
        with installation.serving() as server:
            assert all(other.result() for other in others)
            assert outcome(server)["label"] == "+2.00% in 24h"
    # The account, the import and its 3 trades, the candles, the token; 1 market outcome and 3 nets.
    assert installation.run("verify") == "default: verified, 11 entries"

    installation.run("import_trades", SAMPLES / "mt4.htm", "--timezone", "UTC")
    with installation.serving() as server:
        for _ in range(600):
            if runs := server.call("/evaluation/runs?trade_id=MT4-501", token=token)[1]["runs"]:
                break
            time.sleep(0.05)
    assert [run["value"] for run in runs] == [1229.75]
