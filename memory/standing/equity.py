"""An account's equity, as its limits count it."""

from dataclasses import dataclass
from datetime import datetime

from memory.amounts import ZERO
from memory.currencies.rates import AT_PAR
from memory.currencies.sums import ConvertedSum
from memory.executions.realised import STEP_FIELDS, steps_of, vouched_net
from memory.models import CashMovement, Trade
from memory.standing.money import TRADED, Money, Scope, takes_cash, until
from memory.words import CashKind, Status

_PAID_IN = (CashKind.DEPOSIT, CashKind.TRANSFER)


@dataclass(frozen=True)
class Opening:
    """The money that an account began with. `is_claimed` if only an agent says so."""

    amount: ConvertedSum
    is_claimed: bool = False


def opening_of(money: Money, whole: Scope, moment: datetime, now: datetime) -> Opening | None:
    """Return nothing while equity is unknown.

    An agent's deposit counts only as the first money of an account that has none, since it then starts a check.
    """
    settings = money.settings
    stated = Opening(ConvertedSum(settings.currency, settings.starting_balance or ZERO))
    if settings.starting_balance is not None:
        return stated
    if not takes_cash(whole):
        return None
    held = {"mode": whole["mode"], "voided": False, "kind__in": _PAID_IN} | until("at", moment, now)
    paid_in = money.rows.find(CashMovement, ("key", "index", "at", "amount", "currency", "claimed"), **held)
    claims = [one for one in paid_in if one.claimed]
    if not claims or any(one.amount > 0 and not one.claimed for one in paid_in):
        return stated if paid_in else None
    first = min(claims, key=lambda one: one.index)
    return Opening(money.converted(first.amount, first.currency, first.at), is_claimed=True)


def equity_of(money: Money, opening: Opening, whole: Scope, moment: datetime, now: datetime) -> ConvertedSum:
    # All but what came later, since the whole is a running total and a part of it is not.
    equity = money.net_of_trades(**whole)
    if moment < now:
        equity.add(money.net_of_trades(**whole, at__gt=moment).exact.copy_negate(), equity.currency, AT_PAR)
    if money.needs_rates:
        equity.include(_rerated(money, whole | until("at", moment, now)))
    if takes_cash(whole) and money.has_cash:
        cash = {"mode": whole["mode"], "voided": False, "claimed": False, "trade_id": ""} | until("at", moment, now)
        money.add_total(equity, CashMovement, "amount", **cash)
    equity.include(opening.amount)
    return equity


def has_claims(money: Money, whole: Scope, moment: datetime, now: datetime) -> bool:
    """Whether money that an agent reported is being left out."""
    if not (takes_cash(whole) and money.has_cash):
        return False
    claims = money.rows.count(CashMovement, mode=whole["mode"], claimed=True, voided=False)
    opening = opening_of(money, whole, moment, now) if claims == 1 else None
    return claims > 0 and not (opening and opening.is_claimed)


def may_count_twice(money: Money, whole: Scope) -> bool:
    """Whether a deposit before the first trade equals the starting balance, as a full statement's first line does."""
    if not money.has_cash:
        return False
    balance, rows = money.settings.starting_balance, money.rows
    mode = whole["mode"]
    deposits = {"mode": mode, "kind": CashKind.DEPOSIT, "voided": False, "claimed": False}
    if not (balance and takes_cash(whole) and rows.count(CashMovement, **deposits)):
        return False

    def first_equal() -> datetime | None:
        found = rows.find(CashMovement, ("key", "at", "amount"), **deposits)
        return min((one.at for one in found if one.amount == balance), default=None)

    paid_at = money.kept(("twice", mode), [(CashMovement, "amount", deposits)], first_equal)
    return paid_at is not None and not rows.count(Trade, **whole, status__in=TRADED, opened_at__lt=paid_at)


def _rerated(money: Money, lookups: dict[str, object]) -> ConvertedSum:
    """The correction by which each fill of an open position counts at its own rate."""
    foreign = lookups | {"status": Status.OPEN, "currency__in": money.foreign}

    def read() -> ConvertedSum:
        correction = money.nothing()
        for trade, steps in steps_of(money.rows, money.rows.find(Trade, STEP_FIELDS, **foreign)):
            money.add(correction, vouched_net(trade).copy_negate(), trade.currency, trade.at)
            for step in steps:
                money.add(correction, ZERO if step.claimed else step.amount, step.currency, step.at)
        return correction

    return money.kept(("rerated", *foreign.items()), [(Trade, "net_pnl", foreign)], read)
