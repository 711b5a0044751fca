"""Edits by someone who owns the database."""

import hashlib
from contextlib import contextmanager

from django.db import connection, transaction

from audit import triggers


def sql(*statements):
    """With the triggers dropped meanwhile, and put back so that their absence gives nothing away."""
    connection.check_constraints()
    with connection.cursor() as cursor:
        for name in ("audit_entry_no_update", "audit_entry_no_delete", "audit_entry_next_only"):
            cursor.execute(f"DROP TRIGGER {name}" + ("" if connection.vendor == "sqlite" else " ON audit_entry"))
        for statement in statements:
            cursor.execute(*([statement] if isinstance(statement, str) else statement))
    connection.check_constraints()
    triggers.install(connection)


def rewriting(entry, old, new):
    """The statement that edits an entry and its leaf hash."""
    assert old in entry.data
    data = entry.data.replace(old, new)
    digest = hashlib.sha256(b"\0" + data).hexdigest()
    return 'UPDATE audit_entry SET data = %s, leaf_hash = %s WHERE "index" = %s', [data, digest, entry.index]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
