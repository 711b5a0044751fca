"""What may be remembered: the closed trades of one account, mode, backtest run and domain, and never quarantine."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self, cast

from audit import clock
from memory.instruments.matching import is_same_product
from memory.instruments.traded import spellings
from memory.models import Account
from memory.selection.filters import RESULTS, Filters, last_moment
from memory.selection.trades import Selection
from memory.words import Domain, Mode, Status

_UNFILTERED = Filters()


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
        of_run = ("run",) if self.selection.filters.mode == Mode.BACKTEST else ()
        return self.selection.keeping("mode", "domain", "status", "at__lte", *of_run)


def with_results(selection: Selection) -> Selection:
    """Narrow to the closed trades that are known to have won, lost or broken even."""
    return selection.having(status__in=(Status.CLOSED,), result__in=RESULTS)
