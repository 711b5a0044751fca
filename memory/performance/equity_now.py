"""Where equity stands now. After a change, only the end of the curve is worked out again."""

from dataclasses import dataclass, field
from typing import Any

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
            return _at_end_of(curve, selection, settled.steps)
    curves = watched_curves(selection, assumed_balance)
    worst = max(curves, key=lambda one: (one.drawdown_now.value or 0, one.is_closed.any()))
    return _at_end_of(worst, selection, [])


def _at_end_of(curve: Curve, selection: Selection, steps: list[list[Any]]) -> Standing:
    """`steps` are those in what the curve brought forward."""
    brought, settled = curve.brought, None
    if len(curve.results) > 2 * UNSETTLED and _can_settle(curve, selection):
        brought = curve.brought_forward_to(-UNSETTLED)
        steps = _steps_in(brought, selection)
    if brought.since and selection.index is not None:
        settled = _Settled(brought, steps, selection.index)
    return Standing(curve.unit, curve.drawdown_now, curve.closing, curve.is_assumed, settled)


def _can_settle(curve: Curve, selection: Selection) -> bool:
    # A caveat may come from the old points, and would be lost with them.
    is_whole = curve.is_converted and not curve.caveat and selection == whole_domain(selection)
    return is_whole and curve.closing is not None


def _still_holds(settled: _Settled, selection: Selection) -> bool:
    table = table_of(selection.account)
    if table.last_restated > settled.index:
        return False
    if table.passing(selection.having(at__lt=settled.brought.since), table.closed_since(settled.index)).any():
        return False
    if Rows.as_of(selection.account, None).begun(settled.index, CashMovement, Rate):
        return False
    return _steps_in(settled.brought, selection) == settled.steps


def _steps_in(brought: BroughtForward, selection: Selection) -> list[list[Any]]:
    if brought.since is None:
        return []
    steps = realisations(selection)
    count = steps["at"].to_numpy().searchsorted(frame_time(brought.since))
    return [steps[name].to_numpy()[:count].tolist() for name in ("at", "net_pnl", "currency")]
