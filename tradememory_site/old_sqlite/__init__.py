"""A database backend for the releases of SQLite that have the WAL-reset bug (sqlite.org/wal.html, section 11)."""


def has_wal_reset_bug(version: tuple[int, int, int]) -> bool:
    mended_in = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get(version[:2], (3, 51, 3))
    return version < mended_in
