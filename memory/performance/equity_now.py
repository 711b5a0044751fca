"""Where equity stands now. After a change, only the end of the curve is worked out again."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from memory.facts.rows import Rows
from memory.models import CashMovement, Rate
from memory.performance.answers import until_results_change
from memory.performance.equity import BroughtForward, Curve, equity_curve, watched_curves, whole_domain
from memory.performance.frames import frame_time
from memory.performance.metrics import Figure
from memory.performance.realisations import realisations
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection

# So many of the latest points are never brought forward, since a close takes its position's steps off the curve.
UNSETTLED = 1000


@dataclass(frozen=True)
class _Settled:
    """The old part of a curve, with what tells whether it still holds."""

    brought: BroughtForward
    steps: list[list[Any]]  # of the open positions in it
    index: int  # of the ledger, when it last held


@dataclass(frozen=True)
class Standing:
    """Where equity stands, in the account's currency unless only another's can be judged."""

    currency: str
    drawdown: Figure  # from 0 to 1: how far the time-weighted index is under its peak now
    equity: float | None
    is_assumed: bool  # the account has no opening balance, so one was assumed
    settled: _Settled | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, curve: Curve, settled: _Settled | None) -> Self:
        return cls(curve.unit, curve.drawdown_now, curve.closing, curve.is_assumed, settled)

    @property
    def warnings(self) -> list[str]:
        """Whoever shows these figures, or advice that rests on them, shows this too."""
        if self.drawdown.value is None or not self.drawdown.reason:
            return []
        return [f"Equity and drawdown may be wrong: {self.drawdown.reason}."]

    @property
    def peak_equity(self) -> float | None:
        """What today's equity would be at the peak, so a withdrawal does not look like a loss."""
        if self.equity is None or self.drawdown.value is None or self.drawdown.value >= 1:
            return None
        return self.equity / (1 - self.drawdown.value)


@until_results_change
def standing(selection: Selection, assumed_balance: float | None, earlier: Standing | None = None) -> Standing:
    settled = earlier.settled if earlier else None
    if settled and _still_holds(settled, selection):
        curve = equity_curve(selection, None, assumed_balance, brought=settled.brought)
        # With no close on the converted curve, another currency's may be the one that counts.
        if curve.is_closed.any():
            return Standing.of(curve, _settled_part(curve, selection, settled))
    curves = watched_curves(selection, assumed_balance)
    worst = max(curves, key=lambda one: (one.drawdown_now.value or 0, one.is_closed.any()))
    return Standing.of(worst, _settled_part(worst, selection, None))


def _settled_part(curve: Curve, selection: Selection, before: _Settled | None) -> _Settled | None:
    """It moves on only once the rest of the curve has grown long."""
    if selection.index is None:
        return None
    if len(curve.results) > 2 * UNSETTLED and _can_settle(curve, selection):
        brought = curve.brought_forward_to(-UNSETTLED)
        if brought.since:
            return _Settled(brought, _steps_in(brought, selection), selection.index)
    return before and replace(before, index=selection.index)


def _can_settle(curve: Curve, selection: Selection) -> bool:
    # A caveat may come from the old points, and would be lost with them.
    is_whole = curve.is_converted and not curve.caveat and selection == whole_domain(selection)
    return is_whole and curve.closing is not None


def _still_holds(settled: _Settled, selection: Selection) -> bool:
    table, old_part = table_of(selection.account), selection.having(at__lt=settled.brought.since)
    is_restated = table.last_restated > settled.index
    has_late_close = table.passing(old_part, table.closed_since(settled.index)).any()
    has_new_cash_or_rates = Rows.as_of(selection.account, None).begun(settled.index, CashMovement, Rate)
    if is_restated or has_late_close or has_new_cash_or_rates:
        return False
    return _steps_in(settled.brought, selection) == settled.steps


def _steps_in(brought: BroughtForward, selection: Selection) -> list[list[Any]]:
    if brought.since is None:
        return []
    steps = realisations(selection)
    count = steps["at"].to_numpy().searchsorted(frame_time(brought.since))
    return [steps[name].to_numpy()[:count].tolist() for name in ("at", "net_pnl", "currency")]
