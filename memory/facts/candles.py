"""Reading candles in plain SQL, since scoring asks about them for each trade."""

from collections.abc import Collection
from typing import Any

from audit.tables import table_of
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
    """In order of end and then length, without the batches in `leaving_out`.

    A view of the past gets those that had been stored by then. Voided ones are gone from it too.
    """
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
    ending = "ORDER BY ends DESC, seconds DESC" if newest_first else "ORDER BY ends, seconds"
    if most is not None:
        ending += f" LIMIT {most:d}"
    return table.fetch(", ".join(f'"{name}"' for name in columns), (clause, values), ending)
