import sqlite3
from contextlib import closing

import pytest
from django.db.backends.sqlite3 import base
from django.db.utils import ConnectionHandler

from tradememory_site.apps import check_sqlite
from tradememory_site.old_sqlite import has_wal_reset_bug

MIB = 2**20


def test_the_releases_that_sqlites_notice_names():
    assert all(map(has_wal_reset_bug, [(3, 40, 1), (3, 44, 5), (3, 45, 9), (3, 50, 6), (3, 51, 2)]))
    assert not any(map(has_wal_reset_bug, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 53, 0)]))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "db.sqlite3"


@pytest.fixture
def database(path, django_db_blocker):
    handler = ConnectionHandler({"default": {"ENGINE": "tradememory_site.old_sqlite", "NAME": path}})
    with django_db_blocker.unblock(), closing(handler["default"]) as database:
        database.ensure_connection()
        database.connection.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=WAL; CREATE TABLE t (data)")
        yield database


def write(database, size):
    database.connection.execute("BEGIN IMMEDIATE")
    database.connection.execute("INSERT INTO t VALUES (zeroblob(?))", [size])
    database.commit()


def test_the_wal_stays_small(database, path):
    for _ in range(20):
        write(database, MIB)
    assert path.with_name("db.sqlite3-wal").stat().st_size < 6 * MIB
    assert path.stat().st_size > 14 * MIB


def test_no_checkpoint_runs_beside_another_writer(database, path, monkeypatch):
    with closing(sqlite3.connect(path, isolation_level=None)) as other, monkeypatch.context() as patch:
        patch.setattr(base.DatabaseWrapper, "commit", lambda self: (self._commit(), other.execute("BEGIN IMMEDIATE")))
        write(database, 5 * MIB)
        assert path.stat().st_size < MIB
    write(database, 1)
    assert path.stat().st_size > 5 * MIB


def test_no_writer_starts_beside_a_checkpoint(database, path):
    refusals = []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            try:
                other.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                refusals.append(str(error))

    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as other:
        database.connection.set_trace_callback(try_to_write)
        write(database, 5 * MIB)
    assert refusals == ["database is locked"]


def test_the_deployment_check_notes_it_without_failing(settings, monkeypatch):
    monkeypatch.setitem(settings.DATABASES["default"], "ENGINE", "tradememory_site.old_sqlite")
    [note] = check_sqlite()
    assert sqlite3.sqlite_version in note.msg
    assert not note.is_serious(level=30)
    monkeypatch.setitem(settings.DATABASES["default"], "ENGINE", "django.db.backends.sqlite3")
    assert check_sqlite() == []
