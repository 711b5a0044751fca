"""The bug needs one connection to commit while another starts a checkpoint, so checkpoints take the write lock."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

_PAGE_BYTES = 4096


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        connection: sqlite3.Connection = super().get_new_connection(conn_params)
        [(pages,)] = connection.execute("PRAGMA wal_autocheckpoint")
        self._most_wal_bytes = pages * _PAGE_BYTES  # where SQLite would checkpoint by itself
        # SQLite's own checkpoints run without the write lock. The one on closing the last connection has every lock.
        connection.execute("PRAGMA wal_autocheckpoint=0")
        # The file is cut back when SQLite starts it afresh, so its size says whether a checkpoint is due.
        connection.execute(f"PRAGMA journal_size_limit={self._most_wal_bytes}")
        self._wal = Path(f"{self.settings_dict['NAME']}-wal")
        return connection

    def commit(self) -> None:
        super().commit()
        # The commit stands whatever happens here, and the next one tries again.
        with suppress(OSError, sqlite3.Error):
            if self.connection and self._wal.stat().st_size > self._most_wal_bytes:
                self.checkpoint()

    def checkpoint(self) -> None:
        """A FULL checkpoint would not do, because it goes on without the lock if another connection has that."""
        with closing(sqlite3.connect(self.settings_dict["NAME"], timeout=0, isolation_level=None)) as guard:
            guard.execute("BEGIN IMMEDIATE")
            self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
