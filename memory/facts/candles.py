"""Reading candles in plain SQL, since scoring asks about them for each trade."""

from collections.abc import Collection
from typing import Any

from audit.tables import Where, table_of
from memory.models import Account, Candle, PriceBatch
from memory.models.base import past

BAR = ("seconds", "ends", "open", "high", "low", "close")


def read_candles(
    account: Account,
    columns: tuple[str, ...],
    *,
    leaving_out: Collection[str] = (),
    newest_first: bool = False,
    most: int | None = None,
    **lookups: Any,
) -> list[tuple[Any, ...]]:
    """In order of end and then length."""
    ending = "ORDER BY ends DESC, seconds DESC" if newest_first else "ORDER BY ends, seconds"
    if most is not None:
        ending += f" LIMIT {most:d}"
    names = ", ".join(f'"{name}"' for name in columns)
    return table_of(Candle).fetch(names, _where(account, leaving_out, lookups), ending)


def read_extremes(account: Account, *, leaving_out: Collection[str], **lookups: Any) -> tuple[Any, ...]:
    """Return the highest high, the lowest low and the first and last ends. With no candle, each is None."""
    extremes = "MAX(high), MIN(low), MIN(ends), MAX(ends)"
    return table_of(Candle).fetch(extremes, _where(account, leaving_out, lookups))[0]


def _where(account: Account, leaving_out: Collection[str], lookups: dict[str, Any]) -> Where:
    """`leaving_out` names batches. A view of the past gets the candles stored by then, but not the voided ones."""
    table = table_of(Candle)
    clause, values = table.where(account_id=account.pk, **lookups)
    if leaving_out:
        unwanted, names = table.where(batch__in=leaving_out)
        clause, values = f"{clause} AND NOT ({unwanted})", values + names
    if view := past.get():
        batches = table_of(PriceBatch)
        by_then, limits = batches.where(account_id=account.pk, valid_from__lte=view.index)
        clause += f' AND batch IN (SELECT "key" FROM {batches.name} WHERE {by_then})'  # noqa: S608
        values += limits
    return clause, values
