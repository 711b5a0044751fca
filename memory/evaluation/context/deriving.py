"""Recording the context that trades lack. It is worked out with no lock, and checked again under it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Max, Min, Q, QuerySet

from memory.evaluation.context.measures import METHOD
from memory.evaluation.context.reading import LOOKBACK, Entered, contexts
from memory.evaluation.prices.reading import Prices
from memory.facts.actor import Actor, Right
from memory.facts.cache import LedgerCache
from memory.facts.head import Head
from memory.facts.rows import Rows, chunks
from memory.facts.writing import writing
from memory.journal.derived_context import Context, ContextDerived
from memory.models import Account, AccountSettings, PriceBatch, Trade
from memory.words import Status

_NEVER = -1
_LACKING = Q(atr=None) | Q(volatility="") | Q(trend="") | Q(regime="") | ~Q(derived="")


class _Seen(LedgerCache[None, int]):
    """The ledger index up to which this process has derived all that it could."""

    def load(self, account: Account, question: None, index: int) -> int:
        return _NEVER

    def advance(self, answer: int, account: Account, question: None, since: int, index: int) -> int:
        return answer


_seen = _Seen()


class _Change(NamedTuple):
    row_id: int
    trade_id: str
    context: Context | None


def derive_context(account: Account, actor: Actor, *, dry_run: bool = False) -> int:
    """Return how many trades were given a context, or lost one."""
    head = Head.of(account)
    since = _seen.get_at(head, account, None)
    if since == head.index:
        return 0
    account, count, is_whole = Account.objects.get(pk=account.pk), 0, True
    for changes in chunks(_changes(account, since)):
        recorded = len(changes) if dry_run else _record(account, actor, changes, head.index)
        count, is_whole = count + recorded, is_whole and recorded == len(changes)
    if is_whole and not dry_run:
        _seen.put(head, account, None, head.index)
    return count


def _changes(account: Account, since: int) -> Iterator[_Change]:
    if not Rows.as_of(account, None).has_begun(PriceBatch, _NEVER):
        return
    prices = Prices(account)
    for symbol, market, trades in _due(prices, since):
        if not prices.series(symbol, market):
            trades = trades.filter(from_candles__isnull=False)
        rows = list(trades.order_by("opened_at").values_list("pk", "key", "from_candles", "opened_at", "entry_price"))
        found = contexts(prices, symbol, market, [Entered(*row[3:]) for row in rows])
        for (row_id, trade_id, kept, *_), context in zip(rows, found, strict=True):
            if (context and context.body() | {"index": kept and kept["index"]}) != kept:
                yield _Change(row_id, trade_id, context)


def _due(prices: Prices, since: int) -> Iterator[tuple[str, str, QuerySet[Trade]]]:
    """Yield by symbol and market the trades that have changed, or that new or voided candles could bear on."""
    account = prices.account
    trades = Trade.objects.current().filter(_LACKING, account=account, timed=True, dated=False)
    trades = trades.filter(status__in=(Status.OPEN, Status.CLOSED))
    if Rows.as_of(account, None).has_begun(AccountSettings, since):  # its aliases may have changed
        due = [trades]
    else:
        due = [trades.filter(valid_from__gt=since)]
        batches = PriceBatch.objects.filter(account=account, valid_from__gt=since)
        span = batches.aggregate(first=Min("first_at"), last=Max("last_at"))
        if span["first"]:
            reach = (span["first"], span["last"] + timedelta(seconds=LOOKBACK))
            due.append(trades.filter(valid_from__lte=since, opened_at__range=reach))
    for some in due:
        for symbol, market in sorted(some.values_list("symbol", "market").distinct()):
            yield symbol, market, some.filter(symbol=symbol, market=market)


def _record(account: Account, actor: Actor, changes: list[_Change], seen: int) -> int:
    """Leave out what a write has overtaken since `seen`. The next pass derives it again."""
    with writing(account, actor, Right.EVALUATE) as writer:
        if PriceBatch.objects.filter(account=account, valid_from__gt=seen, voided=True).exists():
            return 0
        writer.rows.preload(Trade, [one.trade_id for one in changes])
        standing = [one for one in changes if writer.rows.require(Trade, one.trade_id).pk == one.row_id]
        if standing:
            given = {one.trade_id: one.context for one in standing if one.context}
            withdrawn = [one.trade_id for one in standing if not one.context]
            writer.record(ContextDerived(method=METHOD, trades=given, withdrawn=withdrawn))
    return len(standing)
