"""The trade ids that the server makes: T-YYYY-NNNN, counted by account and year."""

from collections.abc import Iterator
from itertools import count

from django.db.models import Max

from memory.facts.rows import CHUNK, Rows
from memory.models import Trade

_PER_YEAR = 10**12


def serial(trade_id: str) -> int:
    _, year, number = trade_id.split("-")
    return int(year) * _PER_YEAR + int(number)


def free_ids(rows: Rows, year: int) -> Iterator[str]:
    """Unused ids in order. One that a caller has brought for itself is passed over."""
    base = year * _PER_YEAR
    of_year = rows.stored(Trade).filter(serial__gt=base, serial__lt=base + _PER_YEAR)
    first = (of_year.aggregate(last=Max("serial"))["last"] or base) - base + 1
    for start in count(first, CHUNK):
        ids = [f"T-{year}-{number:04}" for number in range(start, start + CHUNK)]
        for position, trade_id in enumerate(ids):
            # A second request for an id means a batch, which is worth one look-up for all.
            if position == 1:
                rows.preload(Trade, ids)
            if rows.get(Trade, trade_id) is None:
                yield trade_id
