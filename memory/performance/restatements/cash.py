"""Deposits, withdrawals, transfers and funding in no position. A position's own funding is restated with its trade."""

from decimal import Decimal

from django.db.models import Exists, OuterRef, Q

from memory.models import CashMovement
from memory.performance.restatements.restatement import Restatement, Tellings, differences, moved
from memory.words import CashKind

_COMPARED = ("kind", "amount", "currency", "at", "mode", "domain")


def touched_cash(tellings: Tellings, since: int) -> set[str]:
    """Return the movements that may have been restated after a ledger index."""
    own = CashMovement.objects.filter(account=tellings.account)
    earlier = own.filter(key=OuterRef("key"), valid_from__lte=since)
    is_about_then = Q(at__lte=tellings.moment) | Exists(earlier)
    changed = own.as_of(tellings.now).filter(is_about_then, valid_from__gt=since)
    return set(changed.values_list("key", flat=True))


def restated_cash(tellings: Tellings, keys: list[str]) -> dict[str, Restatement]:
    before = {one.key: one for one in tellings.earlier.select(CashMovement, key__in=keys, voided=False, trade_id="")}
    now = tellings.later.select(CashMovement, key__in=keys)
    return {one.key: found for one in now if (found := _restatement(before.get(one.key), one, tellings))}


def _restatement(before: CashMovement | None, now: CashMovement, tellings: Tellings) -> Restatement | None:
    until = max(tellings.moment, before.at) if before else tellings.moment
    counted = now if not (now.voided or now.trade_id) and now.at <= until else None
    changes = differences(before, now, (*_COMPARED, "trade_id")) if before else {}
    if before is None:
        kind = "late" if counted else ""
    elif now.voided:
        kind = "voided"
    elif now.trade_id:
        kind = "attributed"
    else:
        kind = "changed" if changes else ""
    if not kind:
        return None
    net = moved(_amount(before, is_funding=True), _amount(counted, is_funding=True))
    cash = moved(_amount(before, is_funding=False), _amount(counted, is_funding=False))
    return Restatement("cash", now.key, kind, changes, now.kind, now.mode, net, cash)


def _amount(movement: CashMovement | None, *, is_funding: bool) -> dict[str, Decimal | None]:
    if movement is None or (movement.kind == CashKind.FUNDING) != is_funding:
        return {}
    return {movement.currency: movement.amount}
