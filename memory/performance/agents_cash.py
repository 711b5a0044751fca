"""Results as the cuts count them: cash that only an agent reported can tighten a limit, and never loosen one."""

from memory.facts.rows import Rows
from memory.models import CashMovement
from memory.performance.curve_points import AgentsCash
from memory.performance.equity import Curve, watched_curves
from memory.selection.trades import Selection

LEFT_OUT = "Cash that only an agent reported does not count in its favour."


def has_agents_cash(selection: Selection) -> bool:
    rows = Rows.as_of(selection.account, selection.index)
    if selection.run or not rows.has_stored(CashMovement):
        return False
    return rows.stored(CashMovement).filter(by_agent=True, mode=selection.filters.mode, voided=False).exists()


def limiting_curves(selection: Selection, assumed_balance: float | None = None) -> list[Curve]:
    """Return the curves of an account that has such cash. A drawdown in any of them counts.

    One curve would not do. A withdrawal makes a loss look larger, but also the win that ends a cut.
    """
    return [
        *watched_curves(selection, None, AgentsCash.NONE),
        *watched_curves(selection, assumed_balance, AgentsCash.OPENING),
        *watched_curves(selection, assumed_balance, AgentsCash.OPENING_AND_OUT),
    ]
