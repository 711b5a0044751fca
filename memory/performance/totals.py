"""The figures of a selection: its trades in any status, what its open positions have realised, and its funding."""

from collections import defaultdict
from dataclasses import replace
from datetime import tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, QuerySet
from numpy.typing import NDArray

from memory.facts.cache import LedgerCache
from memory.models import Account
from memory.models.exact import ExactSum
from memory.performance.figures import AMOUNTS, Coded, Figures, figures, figures_of
from memory.performance.frames import Positions, local_hours
from memory.performance.realisations import dated_realisations
from memory.performance.trade_table import TradeTable, table_of
from memory.selection.entry_time import THURSDAY
from memory.selection.trades import Selection

# Two groupings by the account's clock, which are no columns of the table.
BY_DAY = ("day",)  # of the result, counted from 1970
BY_ENTRY_TIME = ("weekday", "hour")  # of closed trades alone. Monday is 0
UNTIMED = 99  # in place of a weekday or an hour, so that it comes last


class _Question(NamedTuple):
    selection: Selection
    by: tuple[str, ...]


class _Part(NamedTuple):
    source: object  # it tells whether the part has to be added up again
    figures: Figures


class _Totals(NamedTuple):
    closed: Figures = Figures()
    unclosed: _Part | None = None
    realised: _Part | None = None
    whole: Figures = Figures()


class _KeptTotals(LedgerCache[_Question, _Totals]):
    """New closes are added to the old ones. The other trades are few, and are counted afresh when any has changed."""

    capacity = 200_000

    def weigh(self, kept: _Totals) -> int:
        return 100 + len(kept.whole.cells) + (kept.unclosed.figures.trades // 50 if kept.unclosed else 0)

    def load(self, account: Account, question: _Question, index: int) -> _Totals:
        return _topped_up(_Totals(), table_of(account), question, -1, index)

    def advance(self, kept: _Totals, account: Account, question: _Question, since: int, index: int) -> _Totals | None:
        table = table_of(account)
        # R is summed in floats, so taking a trade out again could leave a trace of it.
        if question.selection.refinements or table.last_restated > since:
            return None
        return _topped_up(kept, table, question, since, index)


def _topped_up(kept: _Totals, table: TradeTable, question: _Question, since: int, index: int) -> _Totals:
    selection, by = replace(question.selection, index=index), question.by
    zone, closes, others = selection.settings.zone, table.closed_since(since), table.unclosed_rows
    closed = kept.closed + _of_rows(table, closes[table.passing(selection, closes)], by, zone)
    others = others[table.columns["valid_to"][others] > index]  # most have ended, and need no filter
    others = others[table.passing(selection, others)]

    unclosed, versions = kept.unclosed, table.columns["id"][others].tobytes()
    if unclosed is None or unclosed.source != versions:
        unclosed = _Part(versions, _of_rows(table, others, by, zone))
    realised, (steps, made_at) = kept.realised, dated_realisations(selection)
    if realised is None or realised.source != made_at:
        if by == BY_DAY:
            steps = steps.assign(day=local_hours(steps["at"].to_numpy(), zone) // 24)
        realised = _Part(made_at, figures(steps, by))
    return _Totals(closed, unclosed, realised, closed + unclosed.figures + realised.figures)


def _of_rows(table: TradeTable, rows: Positions, by: tuple[str, ...], zone: tzinfo) -> Figures:
    if not len(rows):
        return Figures()

    def column(name: str) -> NDArray[Any]:
        return table.columns[name].take(rows)

    if by == BY_DAY:
        labels = [Coded.of(local_hours(column("at"), zone) // 24)]
    elif by == BY_ENTRY_TIME:
        days, hours = np.divmod(local_hours(column("opened_at"), zone), 24)
        weekdays = np.where(column("timed") | column("dated"), (days + THURSDAY) % 7, UNTIMED)
        labels = [Coded.of(weekdays), Coded.of(np.where(column("timed"), hours, UNTIMED))]
    else:
        labels = [
            Coded(column(name), table.labels[name]) if name in table.labels else Coded.of(column(name)) for name in by
        ]
    kinds = Coded(column("kind"), table.labels["kind"])
    return figures_of(kinds, column("r"), map(column, AMOUNTS), dict(zip(by, labels, strict=True)))


_kept = _KeptTotals()


def totals(selection: Selection, by: tuple[str, ...] = ()) -> Figures:
    """Return the figures of a selection. `by` names labels or flags of a trade, or is BY_DAY or BY_ENTRY_TIME."""
    head = table_of(selection.account).last_change(selection, of_results=False)
    return _kept.get(selection.account, _Question(selection, by), head).whole


def by_strategy(account: Account, figures: Figures) -> dict[str, Figures]:
    """Split figures that are by "strategy". Those that differ only in letter case are one, spelt as first recorded."""
    parts, spellings = figures.by("strategy"), defaultdict(list)
    for name in table_of(account).labels["strategy"]:
        if name in parts:
            spellings[name.casefold()].append(name)
    return {names[0]: sum(map(parts.__getitem__, names), Figures()) for _, names in sorted(spellings.items())}


def by_domain(selection: Selection) -> tuple[Figures, dict[str, Figures]]:
    """Return the figures of a selection, and of each domain that its filter hides."""
    everywhere, shown = totals(selection.without("domain"), ("domain",)), dict(selection.lookups).get("domain")
    if shown is None:
        return everywhere, {}
    hidden = {domain: part for domain, part in everywhere.by("domain").items() if domain != shown}
    return everywhere.only(domain=shown), hidden


class Subtotal(NamedTuple):
    trades: int
    net: dict[str, Decimal]


def subtotal(rows: QuerySet[Any], amount: str) -> Subtotal:
    """Count and add up rows that are no part of the figures, such as voided trades or deposits."""
    sums = rows.order_by("currency").values_list("currency").annotate(n=Count("*"), net=ExactSum(amount))
    return Subtotal(sum(n for _, n, _ in sums), {currency: net for currency, _, net in sums if net is not None})
