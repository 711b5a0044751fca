"""Limits that are 80% used. A daily one is told once in a trading day, and any other once each time that it fills."""

import json
from decimal import Decimal

from audit import clock
from memory.alerts import outbox
from memory.alerts.kinds import Alert, Kind, in_mode, page_path
from memory.amounts import ZERO, money, plain
from memory.models import Account, AlertAddress, LimitSet
from memory.recording.exposure import Exposure
from memory.risk.gauges import Gauge
from memory.words import Mode

_CLEAR = 0.7  # a gauge must fall below this to be told again, so that one that hovers is told once


def tell(account: Account, addresses: list[AlertAddress]) -> None:
    if wanting := [address for address in addresses if address.wants(Kind.NEAR_LIMIT)]:
        holds, lingers = reached(account)
        for address in wanting:
            outbox.tell_once(address, account.name, Kind.NEAR_LIMIT, holds, lingers)


def reached(account: Account) -> tuple[dict[str, Alert], set[str]]:
    """Return the alerts of the gauges that are nearly full, by key, and the keys that may not be told again yet."""
    holds: dict[str, Alert] = {}
    lingers: set[str] = set()
    if account.settings.archived:
        return holds, lingers
    exposure = Exposure.now_of(account)
    for mode in (Mode.LIVE, Mode.PAPER):
        for gauge in exposure.gauges(mode):
            # A daily limit that is changed during the day fills anew.
            today = gauge.day and [gauge.day.isoformat(), plain(gauge.allowed or ZERO)]
            key = json.dumps([mode, gauge.limit_set, gauge.limit, today])
            if gauge.allowed is not None and gauge.is_nearly_full:
                holds[key] = _alert(account, gauge, gauge.allowed, mode)
            elif gauge.day or gauge.share >= _CLEAR:
                lingers.add(key)
    return holds, lingers


def _alert(account: Account, gauge: Gauge, allowed: Decimal, mode: str) -> Alert:
    agent, symbol = json.loads(gauge.limit_set)
    amounts = f"{gauge.used} of {allowed}"
    if gauge.currency:
        amounts = f"{money(gauge.used)} of {money(allowed)} {gauge.currency}"
    said = f"{gauge.name} for {LimitSet(agent=agent, symbol=symbol)} has {amounts} used."
    details = {"limit": gauge.limit, "agent": agent, "symbol": symbol, "desk": "", "mode": mode}
    details |= {"currency": gauge.currency, "used": plain(gauge.used), "allowed": plain(allowed)}
    title = "A limit is used up" if gauge.share >= 1 else "A limit is nearly used up"
    text = in_mode(" ".join([said, *(f"In doubt: {doubt}." for doubt in gauge.doubts)]), mode)
    return Alert(Kind.NEAR_LIMIT, title, text, page_path("notes", account.name, mode), clock.now(), details)
