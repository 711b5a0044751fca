"""A throw-away SQLite database, so that a replay holds its rows on disk and touches nobody's data."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

from django.db import connections
from django.db.utils import ConnectionHandler

from memory.replay.projectors import projection_models

# SQLite gives such a database a file once it outgrows its cache, and even a killed process leaves none behind.
_NAMELESS = "file:"
_CACHE_KIB = 16 * 1024


@contextmanager
def sqlite_at(path: Path | str) -> Iterator[str]:
    """Yields an alias that this thread can use."""
    alias = f"scratch-{uuid4().hex}"
    handler = ConnectionHandler({"default": {}, alias: {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path)}})
    connections[alias] = connection = handler.create_connection(alias)
    try:
        yield alias
    finally:
        if connection.connection:
            connection.connection.close()
        del connections[alias]


@cache
def _empty_tables() -> sqlite3.Connection:
    """They are made once, as copying them is far quicker than creating each table and index."""
    kept = sqlite3.connect(":memory:", check_same_thread=False)
    with sqlite_at(":memory:") as alias:
        with connections[alias].schema_editor() as editor:
            for model in projection_models():
                editor.create_model(model)
        connections[alias].connection.backup(kept)
    return kept


@contextmanager
def scratch_rows() -> Iterator[str]:
    """Yields the alias of empty projection tables."""
    with sqlite_at(_NAMELESS) as alias:
        connection = connections[alias]
        connection.ensure_connection()
        _empty_tables().backup(connection.connection)
        # Its rows name an account that it does not hold, and nothing in it has to survive.
        connection.connection.executescript("PRAGMA foreign_keys=OFF; PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;")
        connection.connection.executescript(f"PRAGMA ignore_check_constraints=ON; PRAGMA cache_size=-{_CACHE_KIB};")
        connection.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
        yield alias
