"""The production server, while its database is locked, full or gone."""

import json
import sqlite3
import sys
import time
from contextlib import closing, contextmanager
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from audit.models import Verification
from tests.support import decision

DECIDE = "/trade/record_decision"
HTML = {"Accept": "text/html"}


@pytest.fixture
def token(installation):
    installation.environment |= {
        "TRADEMEMORY_LOCK_SECONDS": "0.5",
        # The scheduled jobs would log their own failures.
        "BACKTEST_ENABLED": "0",
        "TRADEMEMORY_REFLECT": "0",
        "TRADEMEMORY_CHECKPOINT_SECONDS": "3600",
    }
    return installation.run("token", "create", "scout")


@contextmanager
def settled(installation, token):
    """A server whose verification at start-up has ended."""
    with installation.serving() as server, connected(installation) as database:
        for _ in range(20_000):
            if database.execute(f"SELECT 1 FROM {Verification._meta.db_table}").fetchall():
                break
            time.sleep(0.01)
        assert server.call("/activity/list", token=token)[0] == 200
        yield server


def connected(installation):
    if not installation.cluster:
        return closing(sqlite3.connect(installation.home / "db.sqlite3", isolation_level=None))
    import psycopg

    return closing(psycopg.connect(installation.environment["DATABASE_URL"], autocommit=True))


def cookies(headers):
    jar = SimpleCookie("; ".join(line.partition(";")[0] for line in headers.get_all("Set-Cookie")))
    return {"Cookie": "; ".join(f"{name}={one.value}" for name, one in jar.items())}


def sign_in(server):
    return server.send(urlsplit(server.link).path, headers=HTML)


def assert_unavailable(answer, *, page=False):
    status, headers, content = answer
    assert (status, headers["Retry-After"]) == (503, "5")
    if page:
        assert b"<h1>Back in a moment</h1>" in content
    else:
        assert json.loads(content)["error"]["code"] == "unavailable"


def assert_recovers(server, token):
    status, reply = server.call(DECIDE, decision(trade_id="refused"), token)
    assert (status, reply["duplicate"]) == (200, False)


def test_a_locked_database(installation, token):
    with settled(installation, token) as server:
        with connected(installation) as other:
            other.execute("BEGIN; LOCK audit_log IN EXCLUSIVE MODE" if installation.cluster else "BEGIN IMMEDIATE")
            assert_unavailable(server.send(DECIDE, decision(trade_id="refused"), token))
            assert server.call("/activity/list", token=token)[0] == 200
            if not installation.cluster:
                assert_unavailable(sign_in(server), page=True)
        assert_recovers(server, token)
        assert sign_in(server)[0] == 302


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit the files of a running process")
def test_a_full_disk(sqlite_only, installation, token):
    import resource

    def limit_files(server, size):
        pid = server.process.pid
        for worker in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            resource.prlimit(int(worker), resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with settled(installation, token) as server:
        limit_files(server, (installation.home / "db.sqlite3-wal").stat().st_size + 300_000)
        statuses = [server.call(DECIDE, decision(reasoning="why " * 5000), token)[0] for _ in range(15)]
        assert set(statuses) == {200, 503}
        limit_files(server, 1)
        assert_unavailable(server.send(DECIDE, decision(trade_id="refused"), token))
        assert_unavailable(sign_in(server), page=True)
        assert len(server.call("/activity/list", token=token)[1]["items"]) == statuses.count(200)
        limit_files(server, resource.RLIM_INFINITY)
        assert_recovers(server, token)
    assert installation.run("verify") == f"default: verified, {statuses.count(200) + 3} entries"


def test_a_database_that_goes_away_and_comes_back(postgres_only, installation, token):
    with settled(installation, token) as server:
        browser = HTML | cookies(sign_in(server)[1])
        installation.in_cluster(f"ALTER DATABASE {installation.database} ALLOW_CONNECTIONS false")
        installation.in_cluster(
            f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '{installation.database}'"
        )
        assert_unavailable(server.send(DECIDE, decision(trade_id="refused"), token))
        assert_unavailable(server.send("/audit/export", token=token))
        for page in ("/activity/", "/admin/"):
            assert_unavailable(server.send(page, headers=browser), page=True)
        assert server.call("/health")[0] == 200
        assert_unavailable(server.send("/ready"))
        installation.in_cluster(f"ALTER DATABASE {installation.database} ALLOW_CONNECTIONS true")
        assert_recovers(server, token)
        # Often enough to reach each thread's connection.
        assert {server.send("/activity/", headers=browser)[0] for _ in range(8)} == {200}
