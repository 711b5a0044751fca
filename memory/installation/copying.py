"""Copying the whole database to a SQLite file, and back."""

import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from audit import triggers
from memory.errors import Conflict
from memory.facts.rows import CHUNK
from memory.models import PictureFile
from memory.models.planning import fix_statistics
from memory.replay.scratch import sqlite_at


def newer_release() -> Conflict:
    return Conflict("This database was written by a newer release of Trading Memory. Upgrade to open it.")


def executor_for(database: BaseDatabaseWrapper) -> MigrationExecutor:
    executor = MigrationExecutor(database)
    loader = executor.loader
    known = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    known |= loader.disk_migrations.keys()
    if any(key[0] in ("audit", "memory") and key not in known for key in loader.applied_migrations):
        raise newer_release()
    return executor


def upgrade(path: Path) -> None:
    with sqlite_at(path) as alias:
        executor = executor_for(connections[alias])
        if executor.migration_plan(latest := executor.loader.graph.leaf_nodes()):
            executor.migrate(latest)
            triggers.install(connections[alias])


def copy_out(path: Path) -> None:
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
        return
    # By the schema that the database has, which before an upgrade is not that of our models.
    loader = MigrationExecutor(connection).loader
    applied = [key for key in loader.graph.nodes if key in loader.applied_migrations]
    with sqlite_at(path) as alias:
        executor = MigrationExecutor(connections[alias])
        in_order = executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)
        state = executor.migrate(applied, [step for step in in_order if (step[0].app_label, step[0].name) in applied])
        with transaction.atomic(), transaction.atomic(using=alias):
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            _copy(state.apps.get_models(include_auto_created=True), DEFAULT_DB_ALIAS, alias)
        triggers.install(connections[alias])


def copy_in(path: Path) -> None:
    """All at once, or not at all."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(path)) as copy:
            copy.backup(connection.connection)
        fix_statistics(DEFAULT_DB_ALIAS)  # a backup of PostgreSQL has none
        return
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    tables = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models)
    with sqlite_at(path) as alias, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE audit_entry DISABLE TRIGGER USER; TRUNCATE {tables}")
        _copy(models, alias, DEFAULT_DB_ALIAS)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        cursor.execute("ALTER TABLE audit_entry ENABLE TRIGGER USER")
        cursor.execute("ANALYZE")


def _copy(models: list[Any], source: str, target: str) -> None:
    for model in models:
        # Hundreds of pictures at once would not fit in memory.
        size = 1 if model._meta.db_table == PictureFile._meta.db_table else CHUNK
        stored = model._base_manager.using(source).order_by("pk").iterator(size)
        while rows := list(islice(stored, size)):
            model._base_manager.using(target).bulk_create(rows)
