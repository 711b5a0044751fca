"""A desk's daily loss limit that is 80% used. Each address is told once, however many of its accounts it follows."""

from decimal import Decimal

from django.urls import reverse

from audit import clock
from memory.alerts import outbox
from memory.alerts.kinds import Alert, Kind
from memory.amounts import money, plain
from memory.desks.day import today_of
from memory.desks.desk import Desk, desks_of
from memory.models import Account, AlertAddress
from memory.risk.gauges import NEARLY_FULL
from memory.words import Mode


def tell(account: Account) -> None:
    """A loss in one account fills the desk's limit for the addresses of the others too."""
    for desk in desks_of(account):
        addresses = AlertAddress.objects.filter(account_name__in=["", *desk.account_names])
        if wanting := [address for address in addresses if address.wants(Kind.NEAR_LIMIT)]:
            holds, lingers = _reached(desk)
            for address in wanting:
                account_name = address.account_name or desk.oldest.name
                outbox.tell_once(address, account_name, Kind.NEAR_LIMIT, holds, lingers, topic=_topic(desk))


def standing(account: Account) -> dict[str, list[str]]:
    """Return what holds already, as a new cursor keeps it."""
    return {_topic(desk): sorted(_reached(desk)[0]) for desk in desks_of(account)}


def _topic(desk: Desk) -> str:
    return f"desk {desk.name}"


def _reached(desk: Desk) -> tuple[dict[str, Alert], set[str]]:
    if (allowed := desk.max_daily_loss) is None:
        return {}, set()
    day = today_of(desk)
    key = f"{day.start.isoformat()} {plain(allowed)} {desk.currency}"
    if day.loss < allowed * Decimal(str(NEARLY_FULL)):
        return {}, {key}
    amounts = f"{money(day.loss)} of {money(allowed)} {desk.currency}"
    text = f"Max daily loss for the desk {desk.name} has {amounts} used. {day.doubt}".strip()
    title = "A limit is used up" if day.is_at_limit else "A limit is nearly used up"
    details = {"limit": "max_daily_loss", "agent": "", "symbol": "", "desk": desk.name, "mode": Mode.LIVE}
    details |= {"currency": desk.currency, "used": plain(day.loss), "allowed": plain(allowed)}
    return {key: Alert(Kind.NEAR_LIMIT, title, text, reverse("desk", args=[desk.name]), clock.now(), details)}, set()
