import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from memory.management.files import checkpoint_from, key_from
from tests.following.conftest import run_follow
from tests.support import decision

TRIGGERS = ("audit_entry_no_update", "audit_entry_no_delete")


def tamper(installation, change):
    """`change` gets a function that runs SQL, as someone who owns the database would."""
    if installation.cluster:
        import psycopg

        database, mark, table = psycopg.connect(installation.environment["DATABASE_URL"]), "%s", " ON audit_entry"
    else:
        database, mark, table = sqlite3.connect(installation.home / "db.sqlite3", timeout=60), "?", ""
    with closing(database):
        for name in TRIGGERS:
            database.execute(f"DROP TRIGGER IF EXISTS {name}{table}")
        change(lambda statement, *values: database.execute(statement.replace("?", mark), values))
        database.execute("DELETE FROM audit_node")
        database.commit()


def rewrite(sql):
    found = sql('SELECT "index", data FROM audit_entry WHERE kind = ? ORDER BY "index"', "decision.recorded")
    index, data = found.fetchall()[0]
    data = bytes(data).replace(b"overnight high", b"overnight low")
    digest = hashlib.sha256(b"\0" + data).hexdigest()
    sql('UPDATE audit_entry SET data = ?, leaf_hash = ? WHERE "index" = ?', data, digest, index)


def test_a_rewritten_and_re_signed_history_and_a_rollback_are_caught(installation, tmp_path, monkeypatch):
    installation.environment |= {"TRADEMEMORY_VERIFY": "0", "TRADEMEMORY_CHECKPOINT_SECONDS": "3600"}
    reader = installation.run("token", "create", "auditor", "--kind", "reader")
    bot = installation.run("token", "create", "scout")
    monkeypatch.setenv("TRADEMEMORY_TOKEN", reader)
    kept, no_home = tmp_path / "kept", tmp_path / "no-home"

    def poll(name):
        """Each fault meets a follower that has seen only the honest log."""
        code, printed, _ = run_follow(server.url, key, shutil.copytree(kept, tmp_path / name), "--once", "--json")
        report = json.loads(printed)
        return (code, report["status"]), report

    def decide():
        assert server.call("/trade/record_decision", decision(), bot)[0] == 200

    def roll_back(sql):
        sql('DELETE FROM audit_entry WHERE "index" >= ?', first["size"])
        sql("UPDATE audit_log SET size = ?", first["size"])

    with installation.serving() as server:
        first = server.call("/audit/proof", token=reader)[1]
        key = first["key"]
        assert run_follow(server.url, key, kept, "--once")[0] == 0
        for _ in range(20):
            decide()
        outside = {"TRADEMEMORY_HOME": str(no_home), "TRADEMEMORY_TOKEN": reader, "DATABASE_URL": "none"}
        printed = installation.run("follow", server.url, "--key", key, "--dir", kept, "--once", **outside)
        assert (f"contains the kept checkpoint of {first['size']} " in printed, no_home.exists()) == (True, False)

        tamper(installation, rewrite)
        assert poll("honest refusal")[0] == (1, "refused")
        shutil.rmtree(installation.home / "checkpoints")
        assert poll("re-signed")[0] == (1, "fork")
        decide()
        outcome, report = poll("re-signed and grown")
        assert outcome == (1, "fork")
        ours, theirs = (Path(one) for one in report["evidence"][:2])
        assert theirs.read_text("utf-8") == server.call("/audit/proof", token=reader)[1]["checkpoint"]
        assert checkpoint_from(ours, key_from(key).public).note == max(kept.glob("*.checkpoint")).read_text("utf-8")

        tamper(installation, roll_back)
        assert poll("honest rollback")[0] == (1, "refused")
        shutil.rmtree(installation.home / "checkpoints")
        assert poll("rolled back")[0] == (1, "rollback")
