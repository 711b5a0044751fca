import json
import sqlite3
from contextlib import closing

import pytest
from django.db import OperationalError, connection

from memory.jobs.registry import JOBS, Job
from memory.jobs.scheduler import Scheduler
from memory.models import JobState
from tests.jobs.conftest import eventually
from tests.support import SAMPLES, decision

# Threads need a database that they can share, so these jobs run in an installation of their own.
ON = {name for name, job in JOBS.items() if job.is_on} - {"Watching desks"}  # it has no turn without a desk
THREE_JOBS = """
import sys, threading
from memory.jobs.registry import Job
from memory.jobs.scheduler import Scheduler

def count(account, cursor):
    cursor["turns"] = cursor.get("turns", 0) + 1
    return []

Scheduler().start([
    Job(lambda *_: threading.Event().wait(), "Slow", 0.01),
    Job(lambda *_: 1 / 0, "Failing", 0.01),
    Job(count, "Off", 0.01, is_on=False),
    Job(count, "Healthy", 0.01),
])
print(flush=True)
sys.stdin.read()
"""


def connected(installation):
    if not installation.cluster:
        return closing(sqlite3.connect(installation.home / "db.sqlite3", isolation_level=None, timeout=60))
    import psycopg

    return closing(psycopg.connect(installation.environment["DATABASE_URL"], autocommit=True))


def stored(installation, column):
    """One column of the default account's states, by job."""
    with connected(installation) as database:
        query = f"SELECT job, CAST({column} AS TEXT) FROM memory_jobstate WHERE account_name = 'default'"
        return dict(database.execute(query).fetchall())


def test_a_slow_job_and_a_failing_job_do_not_hold_up_a_healthy_one(installation):
    installation.run("verify")
    with installation.start("shell", "--verbosity", "0", "--command", THREE_JOBS) as process:
        eventually(lambda: json.loads(stored(installation, "cursor").get("Healthy", "{}")).get("turns", 0) >= 3)
        _, log = process.communicate()
    assert stored(installation, "error") == {"Healthy": "", "Failing": "ZeroDivisionError: division by zero"}
    assert log.count("Failing default failed") == 1


def test_a_failure_in_one_account_does_not_stop_the_next(open_desk, turn, monkeypatch):
    monkeypatch.setattr("memory.jobs.scheduler.logger.disabled", True)  # xdist cannot pass on a log with a surrogate

    def work(account, cursor):
        if account.name == "default":
            raise ValueError("bad \0 and \ud800" + "x" * 5000)
        return []

    open_desk(), open_desk("gold")
    states = turn(Job(work, "Picky", 1))
    assert (states["default"].error[:23], len(states["default"].error)) == ("ValueError: bad ? and ?", 1000)
    assert (states["gold"].is_failing, states["gold"].failed_at) == (False, None)


def test_an_error_that_could_not_be_saved_is_saved_later(desk):
    def full_disk(execute, sql, *rest):
        if sql.startswith("INSERT"):
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    scheduler, answers = Scheduler(), iter([["No luck."], []])
    job = Job(lambda *_: next(answers), "Flaky", 1)
    scheduler.run(job)
    with connection.execute_wrapper(full_disk), pytest.raises(OperationalError):
        scheduler.save()
    scheduler.run(job)
    scheduler.save()
    assert JobState.objects.values_list("is_failing", "error").get() == (False, "No luck.")


def test_signing_goes_on_while_its_state_cannot_be_saved(installation):
    installation.environment |= {"TRADEMEMORY_CHECKPOINT_SECONDS": "0.05", "TRADEMEMORY_LOCK_SECONDS": "3600"}
    with installation.serving() as _, connected(installation) as other:
        eventually(lambda: stored(installation, "ran_at").keys() == ON)
        other.execute("BEGIN; LOCK memory_jobstate IN EXCLUSIVE MODE" if installation.cluster else "BEGIN IMMEDIATE")
        before = stored(installation, "ran_at")["Signing"]
        for _ in range(30):
            eventually(lambda: list(installation.home.glob("checkpoints/default/*.checkpoint")))[0].unlink()
        other.execute("ROLLBACK")
        assert eventually(lambda: stored(installation, "ran_at")["Signing"] > before)


def test_a_server_runs_every_job_and_goes_on_from_a_restored_backup(installation, tmp_path):
    def serve_until_reflected():
        def has_caught_up():
            cursor = json.loads(stored(installation, "cursor").get("Reflecting", "{}"))
            with connected(installation) as database:
                [(last,)] = database.execute('SELECT leaf_hash FROM audit_entry ORDER BY "index" DESC LIMIT 1')
            return last in cursor.get("head", [])

        started = stored(installation, "ran_at")
        with installation.serving("--trust-local", "sync") as server:
            assert server.call("/trade/record_decision", decision())[0] == 200
            eventually(has_caught_up)
            eventually(lambda: len(stored(installation, "ran_at").items() - started.items()) == len(ON))
        return stored(installation, "error")

    installation.environment["TRADEMEMORY_REFLECT_SECONDS"] = "0.05"
    installation.run("import_trades", SAMPLES / "mt5.csv", "--timezone", "UTC")
    assert serve_until_reflected() == dict.fromkeys(ON, "")
    installation.run("backup", backup := tmp_path / "backup")
    cursors = stored(installation, "cursor")
    serve_until_reflected()

    installation.run("restore", backup)
    assert stored(installation, "cursor") == cursors
    errors = serve_until_reflected()
    assert "new_epoch" in errors["Signing"]
    assert (errors["Reflecting"], errors["Scoring"]) == ("", "")

    installation.run("new_epoch", "--reason", "restored")
    serve_until_reflected()
    assert set(stored(installation, "CAST(is_failing AS INTEGER)").values()) == {"0"}
