"""Where a reported result goes against its own prices, or against the broker's. Pure."""

from decimal import Decimal
from typing import NamedTuple

from memory.amounts import money, plain, total
from memory.currencies.par import DOLLARS
from memory.instruments.instrument import Kind
from memory.journal.facts import DecisionRecorded, OutcomeRecorded
from memory.journal.prices import points_between
from memory.models import Trade
from memory.words import Status

WORTH_SHOWING = Decimal("0.005")


class _Leeway(NamedTuple):
    """Shares of the entry price. A decision's price is not its fill's, and an outcome may leave its costs out."""

    slippage: Decimal
    costs: Decimal


_OF_CURRENCIES = _Leeway(Decimal("0.0003"), Decimal("0.001"))
_OF_FUTURES = _Leeway(Decimal("0.0005"), Decimal("0.0002"))
_OF_METALS = _Leeway(Decimal("0.0005"), Decimal("0.001"))
_OF_THE_REST = _Leeway(Decimal("0.001"), Decimal("0.005"))


def contradiction(trade: Trade, *, by_sign_alone: bool = False) -> str:
    """Say how a reported P&L cannot follow from its entry and exit, if it cannot."""
    entry, exit_price, net = trade.entry_price, trade.exit_price, trade.net_pnl
    if not entry or exit_price is None or net is None:
        return ""
    gross, points = total([net, trade.fees, trade.funding]), points_between(trade, entry, exit_price)
    slippage, costs = _leeway(trade)
    leeway = max(costs, slippage) if gross < 0 and (trade.fees is None or by_sign_alone) else slippage

    def although(by_prices: str) -> str:
        moved = f"a {trade.direction} from {plain(entry)} to {plain(exit_price)}"
        return f"{moved} {by_prices}, and its P&L was reported as {money(net, signed=True)}"

    if gross * points < 0 and abs(exit_price - entry) > entry * leeway:
        return although("gains" if points > 0 else "loses")
    settles_in = (trade.instrument or {}).get("currency") or trade.currency
    if by_sign_alone or not (trade.multiplier and trade.quantity and _is_same_money(settles_in, trade.currency)):
        return ""
    size = trade.quantity * trade.multiplier
    by_price = points * size
    # A trade may be scaled out of, so only a result of another order of magnitude counts.
    if abs(gross - by_price) > abs(by_price) * Decimal("0.8") + abs(gross) / 10 + entry * size * costs:
        return although(f"makes {money(by_price, signed=True)} before costs")
    return ""


def _leeway(trade: Trade) -> _Leeway:
    kind = trade.instrument and trade.instrument["kind"]
    if kind == Kind.PAIR and not trade.instrument["id"].startswith("X"):
        return _OF_CURRENCIES
    if kind == Kind.FUTURE:
        return _OF_FUTURES
    return _OF_METALS if kind == Kind.PAIR else _OF_THE_REST


def compare_witnesses(trade: Trade, decision: DecisionRecorded, outcome: OutcomeRecorded | None) -> None:
    """Keep the agent's figures beside the broker's, which the trade now holds, and say where they differ."""
    figures = {"quantity": decision.lot_size, "entry_price": decision.price}
    if outcome:
        figures |= {"exit_price": outcome.exit_price, "net_pnl": outcome.pnl, "fees": outcome.fees}
    trade.reported = {name: plain(value) for name, value in figures.items() if value is not None}
    trade.reported["currency"] = decision.currency
    if outcome is None or trade.status != Status.CLOSED or trade.net_pnl is None:
        return
    if _is_same_money(decision.currency, trade.currency):
        is_apart = abs(outcome.pnl - trade.net_pnl) > WORTH_SHOWING
    else:  # no rate turns a win into a loss
        is_apart = outcome.pnl * trade.net_pnl < 0
    if is_apart:
        trade.disagreement = (
            f"The agent reported {money(outcome.pnl, signed=True)} {decision.currency}. "
            f"The broker's {money(trade.net_pnl, signed=True)} {trade.currency} counts."
        )


def _is_same_money(one: str, other: str) -> bool:
    return one == other or {one, other} <= DOLLARS
