"""Backups. One is always a SQLite file, so it restores into either database."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from django.conf import settings

from audit import clock
from memory.errors import Conflict, Invalid
from memory.inputs.drafts import drafting
from memory.installation import copying

KEYS = ("secret_key", "signing_key", "connection_key")

_FILES = "tradememory_files"


def backup(target: Path, *, with_keys: bool = False) -> None:
    """One consistent snapshot, taken while the database is in use."""
    if target.exists():
        raise Conflict(f"{target} already exists. A backup never overwrites a file.")
    # Read first, so that no checkpoint is ahead of the snapshot.
    signed = [*settings.CHECKPOINTS.glob("*/*.checkpoint"), *settings.CHECKPOINTS.glob("*/*.tsr")]
    paths = [*(settings.HOME / name for name in KEYS), *signed] * with_keys
    files = [("/".join(path.parts[-2:]) if path.suffix else path.name, path.read_bytes()) for path in paths]
    try:
        with drafting(target) as draft:
            copying.copy_out(draft)
            with closing(sqlite3.connect(draft)) as copy, copy:
                copy.execute("PRAGMA journal_mode=DELETE")  # one file, with no -wal beside it to forget
                if files:
                    copy.execute(f"CREATE TABLE {_FILES} (name TEXT, content BLOB)")
                    copy.executemany(f"INSERT INTO {_FILES} VALUES (?, ?)", files)  # noqa: S608
    except sqlite3.Error as error:
        raise Invalid(f"The backup failed: {error}.") from None


def safety_backup(occasion: str) -> Path:
    folder = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    backup(target := Path(folder, f"before-{occasion}-{clock.now():%Y%m%d-%H%M%S-%f}.sqlite3"))
    return target


def restore(source: Path) -> tuple[Path, bool]:
    """Put a backup in the database's place. Returns where the old data went, and whether keys came with it."""
    with tempfile.TemporaryDirectory(dir=settings.HOME) as folder:
        files = _unpack(source, copy := Path(folder, "copy"))
        copying.upgrade(copy)
        earlier = safety_backup("restore")
        copying.copy_in(copy)
    if files:
        _put_back(files, earlier)
    return earlier, bool(files)


def _unpack(source: Path, copy: Path) -> dict[str, bytes]:
    if not source.is_file():
        raise Invalid(f"There is no file {source}.")
    try:
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as given,
            closing(sqlite3.connect(copy)) as ours,
        ):
            given.backup(ours)
            tables = {name for (name,) in ours.execute("SELECT name FROM sqlite_master")}
            if "audit_entry" not in tables or ours.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged, or of another program")
            files = dict(ours.execute(f"SELECT * FROM {_FILES}")) if _FILES in tables else {}  # noqa: S608
            ours.executescript(f"PRAGMA secure_delete=ON; DROP TABLE IF EXISTS {_FILES}")
    except sqlite3.Error as error:
        raise Invalid(f"{source} is not a backup of Trading Memory: {error}.") from None
    return files


def _put_back(files: dict[str, bytes], beside: Path) -> None:
    """Another key, and what it signed, are set aside and never lost."""
    home, aside = settings.HOME, beside.with_suffix("")
    if files["signing_key"].strip() != (home / "signing_key").read_bytes().strip():
        aside.mkdir(mode=0o700)
        shutil.copy(settings.CONNECTION_KEY, aside)
        for path in filter(Path.exists, (home / "signing_key", settings.CHECKPOINTS)):
            shutil.move(path, aside)
    for name, content in files.items():
        path = home / name if name in KEYS else settings.CHECKPOINTS / name
        if name in KEYS or (path.resolve().parent.parent == settings.CHECKPOINTS.resolve() and not path.exists()):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with drafting(path) as draft:
                draft.write_bytes(content)
    settings.SIGNING_KEY = bytes.fromhex(files["signing_key"].decode())
