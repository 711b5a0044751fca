import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from audit import clock, failures
from memory.errors import Invalid
from memory.installation import scheduled_backups
from memory.jobs.registry import backing_up
from tests.jobs.conftest import eventually


@pytest.fixture
def folder(settings, tmp_path):
    settings.HOME, settings.BACKUP_KEEP = tmp_path, 2
    return tmp_path / "backups"


@pytest.fixture
def on_day(noon, db, folder, monkeypatch):
    """Takes a turn so many days after 18 March. The copying itself is left to the test with a server."""
    monkeypatch.setattr(scheduled_backups, "backup", lambda target: target.write_text("a backup"))

    def take_turn(days):
        with clock.stopped_at(noon + timedelta(days=days)):
            return backing_up.work(None, {})

    return take_turn


def days_in(folder):
    return sorted(int(path.name[16:18]) for path in folder.glob("scheduled-2026*"))


def test_it_is_off_by_default():
    assert not backing_up.is_on


def test_one_is_made_each_interval_and_the_newest_are_kept(folder, on_day):
    assert on_day(0) == on_day(0.9) == []
    assert days_in(folder) == [18]
    assert on_day(1) == on_day(2) == on_day(3) == []
    assert days_in(folder) == [20, 21]


def test_no_file_that_it_did_not_make_is_deleted(folder, on_day):
    on_day(0)
    [replaced] = folder.iterdir()
    theirs = [replaced, folder / "scheduled-20260301-120000-abcdef.sqlite3", folder / "before-upgrade.sqlite3"]
    theirs.append(folder / ".scheduled-20260302-120000-abcdef.sqlite3.draft")
    for path in theirs:
        path.write_text("somebody else's")
    for day in range(1, 5):
        on_day(day)
    assert days_in(folder) == [1, 18, 21, 22]
    assert {path.read_text() for path in theirs} == {"somebody else's"}


def test_a_damaged_list_deletes_nothing(folder, on_day):
    assert on_day(0) == on_day(1) == []
    (folder.parent / "scheduled_backups.json").write_text("[{")
    assert on_day(2) == []
    assert days_in(folder) == [18, 19, 20]


def test_a_backup_that_fails_deletes_nothing_and_its_draft_is_cleared(folder, on_day, monkeypatch):
    def full(target):
        target.with_name(f".{target.name}.left").touch()
        raise Invalid("The backup failed: the disk is full.")

    assert on_day(0) == on_day(1) == []
    with monkeypatch.context() as patch:
        patch.setattr(scheduled_backups, "backup", full)
        assert on_day(2) == ["The backup failed: the disk is full."]
    assert days_in(folder) == [18, 19]
    assert on_day(2) == []
    assert (days_in(folder), len(list(folder.iterdir()))) == ([19, 20], 2)


def test_old_backups_stay_while_an_account_stands_as_failed(folder, on_day):
    assert on_day(0) == on_day(1) == []
    failures.mark_failed("gold", "entry 3 is missing", "a test")
    assert "gold stands as failed" in on_day(2)[0]
    assert days_in(folder) == [18, 19, 20]
    failures.clear(failures.standing("gold"))
    assert on_day(2) == []
    assert days_in(folder) == [19, 20]


def test_a_named_folder_is_not_made(folder, on_day, settings):
    settings.BACKUP_DIR = folder.parent / "unmounted"
    assert "TRADEMEMORY_BACKUP_DIR" in on_day(0)[0]
    assert not settings.BACKUP_DIR.exists()


def test_the_server_makes_one_without_keys(installation):
    installation.environment["TRADEMEMORY_BACKUP"] = "1"
    with installation.serving():
        [made] = eventually(lambda: list(installation.home.glob("backups/scheduled-*")))
    with closing(sqlite3.connect(made)) as copy:
        assert copy.execute("SELECT kind FROM audit_entry").fetchall() == [("account.configured",)]
    assert (installation.home / "signing_key").read_bytes() not in made.read_bytes()
