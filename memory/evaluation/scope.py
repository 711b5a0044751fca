"""What may be scored, and which runs still speak of it."""

from django.db.models import Q, QuerySet

from memory.models import Account, Run, Signal, Trade
from memory.words import Domain, Status

_TRADED = (Status.OPEN, Status.CLOSED)


def scorable(trades: QuerySet[Trade]) -> QuerySet[Trade]:
    return trades.filter(domain=Domain.LEARNING, status__in=_TRADED, timed=True)


def not_traded(signals: QuerySet[Signal], account: Account) -> QuerySet[Signal]:
    """A signal that was traded after all, or voided, is no longer hypothetical."""
    overtaken = Trade.objects.current().filter(account=account, status__in=(*_TRADED, Status.VOID))
    return signals.exclude(trade_id__in=overtaken.values("key"))


def scorable_signals(signals: QuerySet[Signal], account: Account) -> QuerySet[Signal]:
    return not_traded(signals, account).filter(price__isnull=False).exclude(symbol="").exclude(direction="")


def standing_runs(account: Account, trades: QuerySet[Trade], index: int | None = None) -> QuerySet[Run]:
    """The runs that hold for these trades as they are now. Late evidence, a void or a changed entry withdraws one."""
    trades = scorable(trades).order_by()
    holds = Q(basis__in=trades.values("entry_basis")) | Q(basis__in=trades.values("result_basis"))
    return Run.objects.as_of(index).filter(holds, account=account, stale=False)
