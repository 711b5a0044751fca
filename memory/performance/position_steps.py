"""The steps in which open positions realised their money. Only those since a change are read again."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from operator import attrgetter
from typing import Any, NamedTuple, Self

from memory.amounts import ZERO
from memory.executions.position import fill_order
from memory.facts.rows import Rows, chunks
from memory.models import CashMovement, Fill, Trade
from memory.performance.figures import micros

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_PLACE = ("key", "trade_id", "at")
_READ: dict[Any, tuple[str, ...]] = {
    Fill: (*_PLACE, "index", "sequence", "fee_value", "money_so_far", "points_so_far"),
    CashMovement: (*_PLACE, "index", "amount", "by_agent"),
}


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


class Realisation(NamedTuple):
    """One row of the frame, in the units of its columns."""

    id: int  # a fill's or a payment's ledger index, negated, or else its trade's row in the table
    at: int  # in microseconds
    net_pnl: float
    net_micros: int | Decimal
    fees_micros: int | Decimal
    funding_micros: int | Decimal  # paid
    by_agent: bool = False  # it is a payment that only an agent reported

    @classmethod
    def of(cls, number: int, at: datetime, net: Decimal, fees: Decimal = ZERO, funding: Decimal = ZERO) -> Self:
        return cls(number, microseconds(at), float(net), micros(net), micros(fees), micros(funding))

    @classmethod
    def paid(cls, payment: CashMovement) -> Self:
        step = cls.of(-payment.index, payment.at, payment.amount, funding=-payment.amount)
        return step._replace(by_agent=payment.by_agent)


class Steps(NamedTuple):
    """Those of one position, oldest first. Other threads may be reading them, so the lists never change."""

    multiplier: Decimal | None
    fills: list[Realisation]
    payments: list[Realisation]

    def adding_up_to(self, trade: Trade, row: int) -> list[Realisation]:
        """The last fill takes what is left, so the parts add up to the trade's row exactly."""
        steps = self.payments + self.fills[:-1]
        net = (trade.net_pnl or ZERO) - _sum(steps, "net_micros")
        fees = (trade.fees or ZERO) - _sum(steps, "fees_micros")
        funding = (trade.funding or ZERO) - _sum(steps, "funding_micros")
        return [*steps, Realisation.of(row, trade.at, net, fees, funding)]


def read_steps(rows: Rows, trades: list[Trade], known: dict[str, Steps], since: int) -> dict[str, Steps]:
    """Return the steps of each trade by its id. `known` holds some as they stood at the ledger index `since`."""
    by_id = {trade.key: trade for trade in trades}
    known = {key: own for key, own in known.items() if key in by_id and own.multiplier == by_id[key].multiplier}
    new = [key for key in by_id if key not in known]
    found = known | {key: Steps(by_id[key].multiplier, [], []) for key in new}
    for key, start, fills in _unread(rows, Fill, new, known, since):
        kept = _before(found[key].fills, start)
        found[key] = found[key]._replace(fills=kept + _of_fills(fills, by_id[key], _sum(kept, "net_micros")))
    for key, start, payments in _unread(rows, CashMovement, new, known, since):
        paid = [Realisation.paid(one) for one in sorted(payments, key=attrgetter("at", "index"))]
        found[key] = found[key]._replace(payments=_before(found[key].payments, start) + paid)
    return found


def _unread(
    rows: Rows, model: Any, new: list[str], known: dict[str, Steps], since: int
) -> Iterator[tuple[str, datetime | None, list[Any]]]:
    """Yield each position that is new or has changed, the time from which it is read, and its rows from then on."""
    by_start: dict[datetime | None, list[str]] = defaultdict(list, {None: new})
    for key, moment in _first_changes(rows, model, since).items() if known else ():
        if key in known:
            by_start[moment].append(key)
    for start, keys in by_start.items():
        span = {"at__gte": start} if start else {}
        for some in chunks(keys):
            by_trade = defaultdict(list)
            for row in rows.select(model, _READ[model], trade_id__in=some, voided=False, **span):
                by_trade[row.trade_id].append(row)
            yield from ((key, start, by_trade[key]) for key in some)


def _first_changes(rows: Rows, model: Any, since: int) -> dict[str, datetime]:
    """By trade, the time of the earliest row that has joined it, changed in it or left it."""
    begun = rows.select(model, _PLACE, valid_from__gt=since)
    then = Rows.as_of(rows.account, since)
    ended = [row for keys in chunks(one.key for one in begun) for row in then.select(model, _PLACE, key__in=keys)]
    first: dict[str, datetime] = {}
    for row in begun + ended:
        first[row.trade_id] = min(row.at, first.get(row.trade_id, row.at))
    return first


def _before(steps: list[Realisation], start: datetime | None) -> list[Realisation]:
    return steps[: bisect_left(steps, microseconds(start), key=attrgetter("at"))] if start else []


def _of_fills(fills: list[Fill], trade: Trade, before: Decimal) -> list[Realisation]:
    """`before` is what the earlier fills had realised."""
    steps = []
    for fill in sorted(fills, key=lambda fill: fill_order(fill.at, fill.sequence or ZERO, fill.key)):
        so_far = fill.money_so_far + fill.points_so_far * (trade.multiplier or 0)
        steps.append(Realisation.of(-fill.index, fill.at, so_far - before, fill.fee_value or ZERO))
        before = so_far
    return steps


def _sum(steps: list[Realisation], column: str) -> Decimal:
    return Decimal(sum(map(attrgetter(column), steps))).scaleb(-6)
