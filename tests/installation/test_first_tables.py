import pytest
from django.db import connection, connections, migrations
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from audit import triggers
from memory.installation import first_tables
from memory.replay.scratch import sqlite_at


def schema_of(database):
    """A migration adds its column at the end of the table, so the order of columns is left out."""
    with database.cursor() as cursor:

        def rows(query):
            return cursor.execute(query).fetchall()

        return {
            table: (
                sorted(column[1:] for column in rows(f"PRAGMA table_info({table})")),
                sorted(key[2:] for key in rows(f"PRAGMA foreign_key_list({table})")),
                sorted(
                    (name, one["columns"], one["unique"], one["check"])
                    for name, one in database.introspection.get_constraints(cursor, table).items()
                    if not name.startswith(("__", "fk_"))
                ),
            )
            for table in database.introspection.table_names(cursor)
        }


@pytest.fixture
def empty(db, tmp_path):
    with sqlite_at(tmp_path / "new.sqlite3") as alias:
        yield connections[alias]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL always runs the migrations")
def test_a_new_database_is_what_the_migrations_make(empty):
    first_tables.create_tables(MigrationExecutor(empty))
    assert schema_of(empty) == schema_of(connection)
    assert triggers.missing(empty) == []
    executor = MigrationExecutor(empty)
    assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []


def test_a_first_start_that_fails_leaves_no_table(empty, monkeypatch):
    monkeypatch.setattr(first_tables, "emit_post_migrate_signal", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        first_tables.create_tables(MigrationExecutor(empty))
    assert empty.introspection.table_names() == []


def test_no_migration_of_ours_does_more_than_change_tables():
    ours = [one for (app, _), one in MigrationLoader(None).disk_migrations.items() if app in ("audit", "memory")]
    steps = [step for migration in ours for step in migration.operations]
    assert steps
    assert not [step for step in steps if isinstance(step, migrations.RunPython | migrations.RunSQL)]
