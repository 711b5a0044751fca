"""The trade ids that the server makes: T-YYYY-NNNN, counted by account and year."""

from collections.abc import Iterator
from itertools import count

from memory.facts.rows import CHUNK, Rows
from memory.models import Trade

_PER_YEAR = 10**12


def serial(trade_id: str) -> int:
    _, year, number = trade_id.split("-")
    return int(year) * _PER_YEAR + int(number)


def free_ids(rows: Rows, year: int) -> Iterator[str]:
    """Unused ids in order. One that a caller has brought for itself is passed over."""
    base = year * _PER_YEAR
    first = (rows.highest(Trade, "serial", serial__gt=base, serial__lt=base + _PER_YEAR) or base) - base + 1
    spelt = f"T-{year}-{{:04}}".format
    for number in count(first):
        # A second request for an id means a batch, which is worth one look-up for many.
        if (number - first) % CHUNK == 1:
            rows.preload(Trade, map(spelt, range(number, number + CHUNK)))
        if rows.get(Trade, spelt(number)) is None:
            yield spelt(number)
