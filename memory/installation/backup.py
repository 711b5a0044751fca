"""Copying the database while it is in use."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from django.db import connection

from memory.errors import Conflict, Invalid


def backup(target: Path) -> None:
    """One consistent snapshot. The file appears whole or not at all, and only its owner can read it."""
    if target.exists():
        raise Conflict(f"{target} already exists. A backup never overwrites a file.")
    try:
        handle, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    except OSError as error:
        raise Invalid(f"Cannot write {target}: {error.strerror}.") from None
    os.close(handle)
    draft = Path(name)
    try:
        (_copy_sqlite if connection.vendor == "sqlite" else _dump_postgresql)(draft)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def suffix() -> str:
    return ".sqlite3" if connection.vendor == "sqlite" else ".pgdump"


def _copy_sqlite(target: Path) -> None:
    connection.ensure_connection()
    try:
        with closing(sqlite3.connect(target)) as copy:
            connection.connection.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")  # one file, with no -wal beside it to forget
    except sqlite3.Error as error:
        raise Invalid(f"The backup failed: {error}.") from None


def _dump_postgresql(target: Path) -> None:
    program = shutil.which("pg_dump")
    if program is None:
        raise Invalid("A PostgreSQL backup needs pg_dump on the PATH.")
    # psql takes the same connection arguments, and Django knows how to spell them.
    (_, *arguments), secrets = connection.client.settings_to_cmd_args_env(connection.settings_dict, [])
    command = [program, "--format=custom", "--no-password", f"--file={target}", *arguments]
    done = subprocess.run(command, env=os.environ | (secrets or {}), capture_output=True, text=True)  # noqa: S603
    if done.returncode:
        raise Invalid(f"pg_dump failed: {done.stderr.strip()}")
