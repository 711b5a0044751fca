"""Money that is in no closed trade: what open positions have realised so far, and funding that fell in no position."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from memory.amounts import ZERO, exactly, total
from memory.executions.position import fill_order
from memory.facts.rows import chunks
from memory.models import CashMovement, Fill, Trade
from memory.performance.answers import until_results_change
from memory.performance.figures import AMOUNTS, GAIN, LOOSE_FUNDING, REALISED, Kind, kind_column, micros
from memory.performance.frames import Frame
from memory.performance.trade_columns import FLAGS, LABELS
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection
from memory.words import Status

NO_TRADE = -1
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_OF_FILLS = ("trade_id", "key", "index", "at", "sequence", "fee_value", "money_so_far", "points_so_far")


class Realisation(NamedTuple):
    id: int  # a fill's or a payment's ledger index, negated, or else its trade's row in the table
    at: datetime
    net: Decimal
    fees: Decimal = ZERO
    funding: Decimal = ZERO  # paid
    by_agent: bool = False  # it is a payment that only an agent reported


Labels = dict[str, Any]  # the columns of a trade with its `row` in the table, or of a payment that has no trade
Source = tuple[Labels, list[Realisation]]


@until_results_change
def realisations(selection: Selection) -> Frame:
    """Return them oldest first, each dated by its fill or its payment, with the columns that figures need."""
    with exactly():
        found = [*_of_open_positions(selection), *_of_loose_funding(selection)]
    table = table_of(selection.account)
    for labels, _ in found:
        labels["product"] = table.product(labels["symbol"])
    return _frame(found) if found else _empty_frame()


@cache
def _empty_frame() -> Frame:
    """Most selections have none, and making a frame takes a good part of a recall's time."""
    return _frame([])


def _frame(found: list[Source]) -> Frame:
    """A position may have thousands of steps, so its labels are read once and repeated."""
    import pandas as pd

    steps = [one for _, own in found for one in own]
    source = np.repeat(np.arange(len(found)), np.array([len(own) for _, own in found], int))
    trade = np.array([labels["row"] for labels, _ in found], int)[source]
    at = np.array([(one.at - _EPOCH) // _MICROSECOND for one in steps], np.int64).astype("datetime64[us]")
    # The sort is stable, so the steps of one position keep their order within a moment.
    order = np.lexsort((trade, at))
    steps, source = [steps[number] for number in order.tolist()], source[order]
    columns: dict[str, Any] = {
        "at": at[order],
        "net_pnl": np.array([one.net for one in steps], float),
        "trade": trade[order],
        "by_agent": np.array([one.by_agent for one in steps], bool),
        "r": np.full(len(steps), np.nan),
    }
    in_micros = cache(micros)
    for column, name in zip(AMOUNTS, ("net", "fees", "funding"), strict=True):
        columns[column] = np.array([in_micros(getattr(one, name)) for one in steps], object)

    @cache
    def kind(number: int, has_fees: bool, has_funding: bool) -> Kind:
        labels = found[number][0]
        status = LOOSE_FUNDING if labels["row"] == NO_TRADE else REALISED
        return Kind(labels["currency"], status, pnl=GAIN, has_fees=has_fees, has_funding=has_funding)

    kinds = [
        kind(number, bool(one.fees), bool(one.funding)) for number, one in zip(source.tolist(), steps, strict=True)
    ]
    labelled = pd.DataFrame([labels for labels, _ in found], None, [*LABELS, "product", *FLAGS], object).take(source)
    labelled.index = pd.Index(np.array([one.id for one in steps], int))
    return labelled.assign(kind=kind_column(kinds), **columns)


def _of_loose_funding(selection: Selection) -> Iterator[Source]:
    blank: Labels = dict.fromkeys(LABELS, "") | dict.fromkeys(FLAGS, False)
    for one in selection.loose_funding():
        yield blank | vars(one) | {"row": NO_TRADE}, [_paid(one)]


def _paid(payment: CashMovement) -> Realisation:
    return Realisation(-payment.index, payment.at, payment.amount, funding=-payment.amount, by_agent=payment.by_agent)


def _of_open_positions(selection: Selection) -> Iterator[Source]:
    """A position counts wherever its last fill falls, since an earlier one may be within the period."""
    table, period = table_of(selection.account), selection.period
    rows = np.flatnonzero(table.in_status(Status.OPEN) & ~np.isnan(table.columns["net_pnl"]))
    rows = rows[table.passing(selection.without("at"), rows)]
    row_of = dict(zip(table.columns["id"][rows].tolist(), rows.tolist(), strict=True))
    for ids in chunks(row_of):
        trades = list(Trade.objects.filter(pk__in=ids))
        own = {"account": selection.account, "trade_id__in": [trade.key for trade in trades], "voided": False}
        fills = _by_trade(Fill.objects.as_of(selection.index).filter(**own).values_list(*_OF_FILLS, named=True))
        payments = _by_trade(CashMovement.objects.as_of(selection.index).filter(**own).order_by("index"))
        for trade in trades:
            steps = _steps(trade, row_of[trade.pk], fills[trade.key], payments[trade.key])
            steps = [one for one in steps if period.get("at__gte", one.at) <= one.at <= period.get("at__lte", one.at)]
            if steps := [one for one in steps if one.net or one.fees or one.funding]:
                yield vars(trade) | {"row": row_of[trade.pk]}, steps


def _by_trade(rows: Any) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.trade_id].append(row)
    return grouped


def _steps(trade: Trade, row: int, fills: list[Any], payments: list[CashMovement]) -> list[Realisation]:
    """Split a position's net by date. Its last fill takes what is left, so the parts add up to its row exactly."""
    steps = [_paid(one) for one in payments]
    before = ZERO
    for fill in sorted(fills, key=lambda fill: fill_order(fill.at, fill.sequence or ZERO, fill.key))[:-1]:
        so_far = fill.money_so_far + fill.points_so_far * (trade.multiplier or 0)
        steps.append(Realisation(-fill.index, fill.at, so_far - before, fill.fee_value or ZERO))
        before = so_far
    net = (trade.net_pnl or ZERO) - total(one.net for one in steps)
    fees = (trade.fees or ZERO) - total(one.fees for one in steps)
    funding = (trade.funding or ZERO) - total(one.funding for one in steps)
    return [*steps, Realisation(row, trade.at, net, fees, funding)]
