"""Money that is in no closed trade: what open positions have realised so far, and funding that fell in no position."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from memory.amounts import exactly
from memory.facts.cache import LedgerCache
from memory.facts.rows import Rows, chunks
from memory.models import Account, CashMovement, Fill, Trade
from memory.performance.figures import AMOUNTS, GAIN, LOOSE_FUNDING, REALISED, Kind, kind_column
from memory.performance.frames import Frame, Mask, Positions
from memory.performance.position_steps import Realisation, Steps, microseconds, read_steps
from memory.performance.trade_columns import FLAGS, LABELS
from memory.performance.trade_table import TradeTable, table_of
from memory.selection.trades import Selection
from memory.words import Status

NO_TRADE = -1
_OF_TRADES = ("id", "key", "at", "multiplier", "net_pnl", "fees", "funding", *LABELS, *FLAGS)
_LABELLED = (*LABELS, "product", *FLAGS)
_TYPES = dict(zip(Realisation._fields, (int, np.int64, float, object, object, object, bool), strict=True))

Labels = dict[str, Any]  # the columns of a trade with its `row` in the table, or of a payment that has no trade
Source = tuple[Labels, list[Realisation]]


class _Realised(NamedTuple):
    frame: Frame
    made_at: int | None  # the ledger index. Later entries that changed nothing here leave it as it is
    steps: dict[str, Steps]  # of its open positions, whatever its period
    row_of: dict[int, int]  # of those positions, by primary key
    symbols: int  # how many the account had. A new one can rename the product of a loose payment


class _KeptRealisations(LedgerCache[Selection, _Realised]):
    capacity = 200_000  # steps

    def weigh(self, kept: _Realised) -> int:
        return 1000 + max(len(kept.frame), sum(len(own.fills) + len(own.payments) for own in kept.steps.values()))

    def load(self, account: Account, selection: Selection, index: int) -> _Realised:
        return _topped_up({}, replace(selection, index=index), -1)

    def advance(
        self, kept: _Realised, account: Account, selection: Selection, since: int, index: int
    ) -> _Realised | None:
        selection, table, rows = replace(selection, index=index), table_of(account), Rows.as_of(account, None)
        is_same = kept.row_of == _open_positions(table, selection) and kept.symbols == len(table.labels["symbol"])
        if is_same and not rows.begun(since, Fill, CashMovement):
            return kept  # only other trades have changed
        if index - since > self.weigh(kept):
            return None  # reading all that has changed would take longer than reading the positions
        return _topped_up(kept.steps, selection, since)


_kept = _KeptRealisations()


def realisations(selection: Selection) -> Frame:
    """Return them oldest first, each dated by its fill or its payment, with the columns that figures need.

    Never change the frame.
    """
    return dated_realisations(selection)[0]


def dated_realisations(selection: Selection) -> tuple[Frame, int | None]:
    """Return them with the ledger index that they were read at. While that stays the same, so do they."""
    if Status.OPEN not in dict(selection.lookups).get("status__in", Trade.COUNTED):
        return _empty_frame(), None  # it takes neither an open position nor loose funding
    head = table_of(selection.account).last_change(selection, of_results=True)
    kept = _kept.get(selection.account, selection, head)
    return kept.frame, kept.made_at


def _topped_up(known: dict[str, Steps], selection: Selection, since: int) -> _Realised:
    table, rows = table_of(selection.account), Rows.as_of(selection.account, selection.index)
    row_of = _open_positions(table, selection)
    trades = [trade for ids in chunks(row_of) for trade in rows.select(Trade, _OF_TRADES, id__in=ids)]
    found: list[Source] = []
    with exactly():
        steps = read_steps(rows, trades, known, since)
        for trade in trades:
            if own := _counted(steps[trade.key].adding_up_to(trade, row_of[trade.pk]), selection):
                found.append((vars(trade) | {"row": row_of[trade.pk]}, own))
        found += _of_loose_funding(selection)
    for labels, _ in found:
        labels["product"] = table.product(labels["symbol"])
    frame = _frame(found) if found else _empty_frame()
    return _Realised(frame, selection.index, steps, row_of, len(table.labels["symbol"]))


def _open_positions(table: TradeTable, selection: Selection) -> dict[int, int]:
    """Return their rows by their primary keys. One counts wherever its last fill falls, as an earlier one may count."""
    rows = np.flatnonzero(table.in_status(Status.OPEN) & ~np.isnan(table.columns["net_pnl"]))
    rows = rows[table.passing(selection.without("at"), rows)]
    return dict(zip(table.columns["id"][rows].tolist(), rows.tolist(), strict=True))


def _counted(steps: list[Realisation], selection: Selection) -> list[Realisation]:
    """Keep those that moved money within the period."""
    if period := {lookup: microseconds(moment) for lookup, moment in selection.period.items()}:
        steps = [one for one in steps if period.get("at__gte", one.at) <= one.at <= period.get("at__lte", one.at)]
    return [one for one in steps if one.net_micros or one.fees_micros or one.funding_micros]


def _of_loose_funding(selection: Selection) -> Iterator[Source]:
    blank: Labels = dict.fromkeys(LABELS, "") | dict.fromkeys(FLAGS, False)
    for one in selection.loose_funding():
        yield blank | vars(one) | {"row": NO_TRADE}, [Realisation.paid(one)]


@cache
def _empty_frame() -> Frame:
    """Most selections have none, and making a frame takes a good part of a recall's time."""
    return _frame([])


def _frame(found: list[Source]) -> Frame:
    """A position may have thousands of steps, so its labels are read once and repeated."""
    import pandas as pd

    steps = [one for _, own in found for one in own]
    columns: dict[str, Any] = {
        name: np.fromiter(map(attrgetter(name), steps), dtype, len(steps)) for name, dtype in _TYPES.items()
    }
    source = np.repeat(np.arange(len(found)), np.array([len(own) for _, own in found], int))
    columns["trade"] = np.array([labels["row"] for labels, _ in found], int)[source]
    # The sort is stable, so the steps of one position keep their order within a moment.
    order = np.lexsort((columns["trade"], columns["at"]))
    columns, source = {name: column[order] for name, column in columns.items()}, source[order]
    columns |= {"at": columns["at"].astype("datetime64[us]"), "r": np.full(len(steps), np.nan)}
    columns["kind"] = _kinds(found, source, *(columns[name].astype(bool) for name in AMOUNTS[1:]))
    index = pd.Index(columns.pop("id"))
    labels = np.array([[own[name] for name in _LABELLED] for own, _ in found], object).reshape(-1, len(_LABELLED))
    labelled = pd.DataFrame(labels[source], index, list(_LABELLED), object, copy=False)
    return pd.concat([labelled, pd.DataFrame(columns, index, copy=False)], axis=1)


def _kinds(found: list[Source], source: Positions, has_fees: Mask, has_funding: Mask) -> Any:
    """The steps of one source are of four kinds at most, so each kind is made once."""
    import pandas as pd

    places, codes = pd.factorize(source * 4 + has_fees * 2 + has_funding)
    kinds = []
    for code in codes.tolist():
        labels = found[code // 4][0]
        status = LOOSE_FUNDING if labels["row"] == NO_TRADE else REALISED
        kinds.append(Kind(labels["currency"], status, pnl=GAIN, has_fees=bool(code & 2), has_funding=bool(code & 1)))
    return kind_column(kinds).take(places)
