"""The tables of a new SQLite database, made straight from the models.

SQLite copies a table for each column that a migration adds, so going through them all takes ten times as long.
"""

from django.apps import apps
from django.core.management.sql import emit_post_migrate_signal
from django.db import transaction
from django.db.migrations.executor import MigrationExecutor


def create_tables(executor: MigrationExecutor) -> None:
    """All or nothing. Every migration counts as applied, so none may do anything that an empty database needs."""
    database, loader = executor.connection, executor.loader
    # SQLite's schema editor needs these checks off, and they cannot be switched inside a transaction.
    with database.constraint_checks_disabled(), transaction.atomic(database.alias):
        with database.schema_editor() as editor:
            for model in apps.get_models():
                if model._meta.can_migrate(database):
                    editor.create_model(model)
        for migration, _ in executor.migration_plan(loader.graph.leaf_nodes()):
            executor.recorder.record_applied(migration.app_label, migration.name)
        emit_post_migrate_signal(verbosity=0, interactive=False, db=database.alias)
