"""The files of a watched folder, read whole while other programs write them. Nothing here opens one for writing."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from memory import patience
from memory.errors import Invalid
from memory.importers.given_files import MAX_FILE_BYTES
from memory.importers.reading.source import SQLITE, with_its_log

_UNFINISHED = ("~", ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".download", ".swp", ".lock")
# SQLite keeps logs beside a database, MetaTrader saves charts beside a report, and Freqtrade notes beside a backtest.
_COMPANIONS = ("-wal", "-shm", "-journal", ".png", ".gif", ".meta.json")
_OF_WINDOWS = ("desktop.ini", "thumbs.db")
_LOG_HEADER = 32  # bytes, which change whenever SQLite starts its log again
_JOURNAL_MARK = 8  # bytes, which are zero unless a transaction is under way
_TRIES = 40
_BETWEEN_TRIES = 0.05


class Unsettled(Exception):
    """A program wrote to the file while it was read."""


def is_our_own(path: Path) -> bool:
    """`path` is resolved. The database may have been set up outside the home."""
    database = Path(str(settings.DATABASES["default"]["NAME"])).resolve()
    return path.is_relative_to(settings.HOME.resolve()) or path == database


def files_in(folder: Path) -> list[Path]:
    """Oldest first, since a later export takes the trades of an earlier one further."""
    found = []
    for path in folder.iterdir():
        name = path.name.lower()
        if name.startswith((".", "~")) or name.endswith(_UNFINISHED + _COMPANIONS) or name in _OF_WINDOWS:
            continue
        with suppress(FileNotFoundError):
            about = path.lstat()
            is_hidden = getattr(about, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
            if not (is_hidden or stat.S_ISDIR(about.st_mode) or is_our_own(path)):
                found.append((about.st_mtime_ns, path))
    return [path for _, path in sorted(found)]


def stamp_of(path: Path) -> list[int]:
    """A copy may keep its source's mtime, so ctime is there too."""
    about = path.lstat()
    return [about.st_size, about.st_mtime_ns, about.st_ctime_ns]


def is_database(path: Path) -> bool:
    return _first_bytes(path, len(SQLITE)) == SQLITE


def settled_bytes(path: Path, stamp: list[int]) -> bytes:
    data = _all_bytes(path)
    if stamp_of(path) != stamp:
        raise Unsettled
    return data


def snapshot(path: Path) -> bytes:
    """Return a database as one commit left it. SQLite itself would lock it, and leave files beside it."""
    for _ in range(_TRIES):
        log = _beside(path, "-wal", _LOG_HEADER)
        data = _all_bytes(path)
        if log:
            # Whatever a checkpoint wrote meanwhile is also in the log, unless the log has started again.
            try:
                data = with_its_log(path, data, MAX_FILE_BYTES)
            except (Invalid, FileNotFoundError):
                if _beside(path, "-wal", _LOG_HEADER) == log:
                    raise
            is_whole = True
        else:
            is_whole = not any(_beside(path, "-journal", _JOURNAL_MARK)) and _all_bytes(path) == data
        if is_whole and _beside(path, "-wal", _LOG_HEADER) == log:
            return data
        patience.pause(_BETWEEN_TRIES)
    raise Invalid(f"{path.name} is in the middle of a write. If its bot was stopped abruptly, start it once more.")


def _beside(path: Path, ending: str, count: int) -> bytes:
    try:
        return _first_bytes(path.with_name(path.name + ending), count)
    except FileNotFoundError:
        return b""


def _all_bytes(path: Path) -> bytes:
    if path.lstat().st_size > MAX_FILE_BYTES:
        raise Invalid(f"{path.name} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB.")
    return _first_bytes(path, MAX_FILE_BYTES)


def _first_bytes(path: Path, count: int) -> bytes:
    """A link may lead out of the folder, and a pipe may never end."""
    about = path.lstat()
    if not stat.S_ISREG(about.st_mode):
        raise Invalid(f"{path.name} is a link or a device, and only plain files are read.")
    with path.open("rb") as file:
        if not os.path.samestat(about, os.fstat(file.fileno())):
            raise Unsettled
        return file.read(count)
