"""Database triggers that keep the entries append-only and their indexes gapless."""

from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper

_NEXT_INDEX = 'COALESCE((SELECT MAX("index") + 1 FROM audit_entry WHERE log_id = NEW.log_id), 0)'
_REFUSAL = "the ledger is append-only"

_SQLITE = {
    name: f"CREATE TRIGGER {name} BEFORE {event} BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
    for name, event in {
        "audit_entry_no_update": "UPDATE ON audit_entry",
        "audit_entry_no_delete": "DELETE ON audit_entry",
        # INSERT OR REPLACE removes the old row without firing the delete trigger.
        "audit_entry_next_only": f'INSERT ON audit_entry WHEN NEW."index" != {_NEXT_INDEX} '  # noqa: S608
        "OR EXISTS (SELECT 1 FROM audit_entry WHERE id = NEW.id)",
    }.items()
}

_POSTGRESQL_GUARD = f"""
CREATE OR REPLACE FUNCTION audit_entry_guard() RETURNS trigger LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        IF NEW."index" = {_NEXT_INDEX} THEN RETURN NEW; END IF;
    END IF;
    RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation';
END $$"""

_POSTGRESQL = {
    name: f"CREATE OR REPLACE TRIGGER {name} BEFORE {event} EXECUTE FUNCTION audit_entry_guard()"
    for name, event in {
        "audit_entry_no_update": "UPDATE ON audit_entry FOR EACH ROW",
        "audit_entry_no_delete": "DELETE ON audit_entry FOR EACH ROW",
        "audit_entry_next_only": "INSERT ON audit_entry FOR EACH ROW",
        "audit_entry_no_truncate": "TRUNCATE ON audit_entry",
    }.items()
}


def install(connection: BaseDatabaseWrapper) -> None:
    if "audit_entry" not in connection.introspection.table_names():
        return
    with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for name, statement in _SQLITE.items():
                cursor.execute(f"DROP TRIGGER IF EXISTS {name}")
                cursor.execute(statement)
        else:
            for statement in (_POSTGRESQL_GUARD, *_POSTGRESQL.values()):
                cursor.execute(statement)


def missing(connection: BaseDatabaseWrapper) -> list[str]:
    """The triggers that are absent or switched off, or on SQLite reworded."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
            found = dict(cursor.fetchall())
            return [name for name, statement in _SQLITE.items() if found.get(name) != statement]
        cursor.execute(
            "SELECT tgname FROM pg_trigger WHERE tgrelid = 'audit_entry'::regclass AND tgenabled IN ('O', 'A')"
        )
        enabled = {name for (name,) in cursor.fetchall()}
        return [name for name in _POSTGRESQL if name not in enabled]
