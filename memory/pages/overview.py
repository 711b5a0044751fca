"""Every account that a person may see, side by side, and a search through all of them."""

from typing import Any

from django.core.paginator import Paginator

from memory.models import Account, Breach, Connection, DecisionEvent, Trade
from memory.operations.agreement import agreements_of
from memory.pages.audit_lists import trades_behind
from memory.pages.base import Page
from memory.pages.found_events import found_events
from memory.pages.open_items import open_items
from memory.performance.summary import Summary
from memory.replay.damage import Damaged, noticing_damage
from memory.replay.fetches import Fetches
from memory.replay.integrity import Integrity, Tally
from memory.selection.events import searched_events
from memory.selection.filters import ALL, Filters
from memory.selection.trades import Selection, searched
from memory.words import Domain, Mode, Status

PAGE_SIZE = 50
ACCOUNTS_A_PAGE = 20


class OverviewPage(Page):
    name = "overview"
    tab = "audit"
    has_past = False

    def controls(self) -> dict[str, Any]:
        return {"checks": Tally.of(self.accounts)}

    def content(self) -> dict[str, Any]:
        if text := self.request.GET.get("q", "").replace("\x00", " ").strip()[:200]:
            trades = Trade.objects.current().filter(account__in=self.accounts).exclude(status=Status.MERGED)
            found = searched(trades, text).order_by("-at", "-key").prefetch_related("account")
            matches = Paginator(found, PAGE_SIZE).get_page(self.request.GET.get("page"))
            events = searched_events(DecisionEvent.objects.current().filter(account__in=self.accounts), text)
            return {"page": matches, "text": text} | found_events(self.request, events)
        page = Paginator(self.accounts, ACCOUNTS_A_PAGE).get_page(self.request.GET.get("page"))
        checks = Integrity.of_each(self.accounts)
        standings = {account: _standing_if_readable(account, checks[account]) for account in page}
        # What needs attention is of every account, whichever page shows its figures.
        connected = set(Connection.objects.current().values_list("account", flat=True))
        healths = [
            standings.get(account) or _health(account, checks[account], is_connected=account.pk in connected)
            for account in self.accounts
        ]
        return {
            "page": page,
            "standings": list(standings.values()),
            "items": open_items(self.accounts, Mode.LIVE),
            "troubled": [one for one in healths if _is_troubled(one)],
        }


def _health(account: Account, verification: Integrity, *, is_connected: bool) -> dict[str, Any]:
    agreements = agreements_of(account) if is_connected and not verification.fault else []
    return {"account": account, "verification": verification, "agreements": agreements}


def _is_troubled(standing: dict[str, Any]) -> bool:
    has_lapsed = any(one.differences or one.is_stale for one in standing["agreements"])
    return bool(standing["verification"].fault) or has_lapsed


def _standing_if_readable(account: Account, verification: Integrity) -> dict[str, Any]:
    """One damaged account must not hide the others."""
    try:
        with noticing_damage(account):
            return standing(account) | {"verification": verification, "fetches": Fetches.of(account)}
    except Damaged:
        return {"account": account, "verification": Integrity.of(account), "agreements": [], "is_unreadable": True}


def standing(account: Account) -> dict[str, Any]:
    """Of its live trades in all three domains."""
    summary = Summary(Selection.pinned_now(account, Filters(domain=ALL)))
    figures, returns = summary.figures, summary.returns
    deepest, unit = returns.max_drawdown_pct.value, "%"
    if deepest is None:
        deepest, unit = returns.max_drawdown.value, returns.currency
    verdicts = Breach.objects.current().filter(account=account, mode=Mode.LIVE, voided=False)
    opened = Trade.objects.current().filter(account=account, mode=Mode.LIVE, status=Status.OPEN)
    return {
        "account": account,
        "agreements": agreements_of(account),
        "net": figures.net,
        "converted": summary.converted if summary.has_other_currencies else None,
        "caveat": returns.caveat,
        "breached": figures.only(breached=True),
        "refused": trades_behind(verdicts.filter(refused=True)),
        "open": figures.open,
        "without_stop": opened.filter(stop__isnull=True).count(),
        "quarantine": figures.only(domain=Domain.QUARANTINE),
        "drawdown": -(returns.drawdown_now.value or 0),
        "deepest": None if deepest is None else -deepest,
        "unit": unit,
    }
