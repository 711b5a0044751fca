"""What may be remembered: the closed trades of one account, mode, backtest run and domain, and never quarantine."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self, cast

from audit import clock
from memory.errors import quoted
from memory.instruments.matching import is_same_product
from memory.instruments.traded import spellings
from memory.models import Account
from memory.performance.totals import totals
from memory.selection.filters import RESULTS, Filters, last_moment
from memory.selection.trades import Selection
from memory.words import Domain, Mode, Status

_UNFILTERED = Filters()
_MOST_NAMED = 3


@dataclass(frozen=True)
class Memory:
    """One pinned view of it. `now` is the moment that ages and expiries count from."""

    selection: Selection
    now: datetime

    @classmethod
    def of(
        cls,
        account: Account,
        index: int | None = None,
        now: datetime | None = None,
        *,
        automated: bool = False,
        **filters: Any,
    ) -> Self:
        """Takes the values of Filters, but for `domain`. A symbol matches any spelling.

        Backtests are never pooled: without a `run`, their memory is that of the trades that name none.
        """
        domain = Domain.AUTOMATED if automated else Domain.LEARNING
        chosen = _UNFILTERED.model_copy(update=filters | {"domain": domain.value})
        if index is None and not chosen.as_of:
            index = account.last_index
        selection = replace(Selection.of(account, chosen.model_copy(update={"symbol": None}), index), filters=chosen)
        if chosen.symbol:
            selection = selection.having(symbol__in=spellings(account, chosen.symbol, is_same_product))
        if chosen.mode == Mode.BACKTEST:
            selection = selection.having(run=chosen.run or "")
        ends = [last_moment(bound, selection.settings) for bound in (chosen.as_of, chosen.end) if bound]
        return cls(selection, now or min([clock.now(), *ends]))

    @property
    def account(self) -> Account:
        return self.selection.account

    @property
    def domain(self) -> str:
        return self.selection.filters.domain

    @property
    def index(self) -> int:
        return cast("int", self.selection.index)

    @property
    def history(self) -> Selection:
        """Every trade in memory up to the end of the period, whatever else is filtered."""
        return self.selection.keeping_run("mode", "domain", "status", "at__lte")

    @property
    def runs_left_out(self) -> list[str]:
        """A warning for a question about backtests that names no run, if there are runs."""
        if self.selection.run != "":
            return []
        by_run = totals(self.history.without("run"), ("run",)).by("run")
        names = sorted(run for run, part in by_run.items() if run and part.trades)
        if not names:
            return []
        some = ", ".join(map(quoted, names[:_MOST_NAMED])) + (" and others" if names[_MOST_NAMED:] else "")
        return [f"Left out: the backtest runs {some}. Each has a memory of its own, so ask with run."]


def with_results(selection: Selection) -> Selection:
    """Narrow to the closed trades that are known to have won, lost or broken even."""
    return selection.having(status__in=(Status.CLOSED,), result__in=RESULTS)
