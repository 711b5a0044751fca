"""A throw-away SQLite database, so that a replay holds its rows on disk and touches nobody's data."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

from django.db import connections
from django.db.utils import ConnectionHandler

from memory.replay.projectors import projection_models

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
def _empty_tables() -> bytes:
    """The file is made once, as copying it is far quicker than creating each table and index."""
    with tempfile.TemporaryDirectory(prefix="tradememory-") as folder:
        with sqlite_at(path := Path(folder, "rows")) as alias, connections[alias].schema_editor() as editor:
            for model in projection_models():
                editor.create_model(model)
        return path.read_bytes()


@contextmanager
def scratch_rows() -> Iterator[str]:
    """Yields the alias of empty projection tables."""
    with tempfile.TemporaryDirectory(prefix="tradememory-") as folder, sqlite_at(path := Path(folder, "rows")) as alias:
        path.write_bytes(_empty_tables())
        connection = connections[alias]
        connection.ensure_connection()
        # Its rows name an account that it does not hold, and nothing in it has to survive.
        connection.connection.executescript("PRAGMA foreign_keys=OFF; PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;")
        connection.connection.executescript(f"PRAGMA ignore_check_constraints=ON; PRAGMA cache_size=-{_CACHE_KIB};")
        connection.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
        yield alias
