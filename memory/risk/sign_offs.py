"""A person's word that they have reviewed a breach. The breach stays, and counts as before."""

from collections.abc import Iterable

from audit.proofs.entry import Entry
from memory.facts.base import Fact, projects
from memory.facts.rows import Rows, chunks
from memory.models import Account, Breach, Trade
from memory.models.base import Versions


class BreachesSignedOff(Fact):
    """It names the breaches, so that it follows them through a merge or a link, and covers no later one."""

    KIND = "breaches.signed_off"

    trade_id: str
    breach_ids: list[str]
    comment: str


@projects(BreachesSignedOff)
def _sign(rows: Rows, fact: BreachesSignedOff, entry: Entry) -> None:
    signature = {"signed_index": entry.index, "signed_at": entry.recorded_at, "signed_by": entry.actor["name"]}
    for breach_id in fact.breach_ids:
        rows.put(rows.require(Breach, breach_id).replaced(comment=fact.comment, **signature))


def open_breaches(accounts: Iterable[Account], mode: str = "") -> Versions[Breach]:
    """Return those that wait for a sign-off, newest first. With no mode, they are of every mode."""
    waiting = Breach.objects.current().filter(account__in=accounts, refused=False, voided=False, signed_at=None)
    return (waiting.filter(mode=mode) if mode else waiting).order_by("-at", "-index", "key")


def with_trades(breaches: Iterable[Breach]) -> list[tuple[Breach, Trade]]:
    """Pair breaches, of any accounts, with their trades."""
    shown = list(breaches)
    theirs = Trade.objects.current().filter(account__in={one.account_id for one in shown}).select_related("account")
    named = (trade for keys in chunks({one.trade_id for one in shown}) for trade in theirs.filter(key__in=keys))
    trades = {(trade.account_id, trade.key): trade for trade in named}
    return [(one, trades[one.account_id, one.trade_id]) for one in shown]
