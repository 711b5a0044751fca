"""The trade count and net P&L of an evidence pack, from the stored rows or from the pack's own entries."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from django.db.models import Count, Q, QuerySet

from audit.proofs.entry import Entry
from memory.amounts import ZERO, plain, total
from memory.currencies.facts import recorded_quotes
from memory.currencies.par import at_par
from memory.currencies.rates import AT_PAR, Rates
from memory.currencies.sums import ConvertedSum
from memory.executions.realised import steps_of
from memory.facts.rows import Read, Rows
from memory.models import Account, AccountSettings, CashMovement, Rate, Trade
from memory.models.exact import ExactSum
from memory.replay.scratch import scratch_rows
from memory.replay.transactions import replay
from memory.selection.dating import moment_of
from memory.words import CashKind, Status

# The first parts of the kinds that trades are made from.
_OF_TRADES = ("account", "decision", "preview", "confirmation", "outcome", "import", "trade", "origin", "limit")
_OF_EXECUTIONS = ("fill", "cash", "transfer", "executions", "split", "fills", "rates")

BOUNDS = {"start": "at__gte", "end": "at__lte"}


@dataclass(frozen=True)
class Chosen:
    """Which trades a pack is about. With nothing set it is complete."""

    values: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(dict(json.loads(text)))

    def __str__(self) -> str:
        return json.dumps(self.values, sort_keys=True)

    def among(self, trades: QuerySet[Trade]) -> QuerySet[Trade]:
        lookups = {"trade_id": "key", "strategy": "strategy_key", "mode": "mode"}
        wanted: dict[str, Any] = {lookup: self.values[name] for name, lookup in lookups.items() if name in self.values}
        if "symbol" in self.values:
            wanted["symbol__in"] = [self.values["symbol"], *self.values.get("also_spelt", ())]
        for name, lookup in BOUNDS.items():
            wanted |= {f"dated_{lookup}": datetime.fromisoformat(self.values[name])} if name in self.values else {}
        return trades.alias(dated_at=moment_of(self.values.get("dated_by", "close"))).filter(**wanted)


@dataclass
class Result:
    trades: int = 0
    closed: int = 0
    net: dict[str, Decimal] = field(default_factory=dict)
    converted: ConvertedSum | None = field(default=None, compare=False)  # a pack of release 0.1.0 has none

    def add(self, currency: str, net: Decimal | None, trades: int = 0, closed: int = 0) -> None:
        self.trades, self.closed = self.trades + trades, self.closed + closed
        if net is not None:
            self.net[currency] = total([self.net.get(currency), net])

    def __str__(self) -> str:
        net = ", ".join(f"{plain(amount)} {currency}" for currency, amount in sorted(self.net.items()))
        return f"{self.trades} trades, {self.closed} closed, net P&L {net or 'none'}"


ResultsByMode = dict[str, Result]  # over all three domains


def lines_of(tally: ResultsByMode) -> list[str]:
    return [f"{mode}, {result}" for mode, result in sorted(tally.items())] or ["no trades"]


def converted_lines_of(tally: ResultsByMode) -> list[str]:
    lines = []
    for mode, result in sorted(tally.items()):
        if converted := result.converted:
            left_out = ", ".join(f"{plain(converted.unconverted[name])} {name}" for name in converted.missing)
            line = f"{mode}, net P&L {plain(converted.net)} {converted.currency}"
            line += f"; no rate for {left_out}" if left_out else ""
            line += f"; stale rates for {', '.join(sorted(converted.stale))}" if converted.stale else ""
            lines.append(line)
    return lines


def tally_of(account: Account, chosen: Chosen, index: int | None = None, using: str | None = None) -> ResultsByMode:
    tally: ResultsByMode = {}
    trades = chosen.among(Trade.objects.using(using).as_of(index).filter(account=account, status__in=Trade.COUNTED))
    sums = {"net": ExactSum("net_pnl"), "n": Count("*"), "closed": Count("key", filter=Q(status=Status.CLOSED))}
    for mode, *row in trades.order_by().values_list("mode", "currency").annotate(**sums):
        tally.setdefault(mode, Result()).add(*row)
    loose = CashMovement.objects.using(using).as_of(index)
    loose = loose.filter(account=account, kind=CashKind.FUNDING, trade_id="", voided=False).order_by()
    for mode, *row in () if chosen.values else loose.values_list("mode", "currency").annotate(net=ExactSum("amount")):
        tally.setdefault(mode, Result()).add(*row)
    _convert(tally, trades, loose.none() if chosen.values else loose, Rows.as_of(account, index, using))
    return tally


def _convert(tally: ResultsByMode, trades: QuerySet[Trade], loose: QuerySet[CashMovement], rows: Rows) -> None:
    """Give each result its total in the account's currency, adding one amount at a time."""
    settings = rows.require(AccountSettings, AccountSettings.KEY)
    rates = Rates(recorded_quotes(rows.stored(Rate)), settings)
    for mode, result in tally.items():
        result.converted = converted = ConvertedSum(settings.currency)
        for currency, net in result.net.items():
            if currency in at_par(settings.currency, settings):
                converted.add(net, currency, AT_PAR)
                continue
            priced = trades.filter(mode=mode, currency=currency, net_pnl__isnull=False)
            amounts = list(priced.exclude(status=Status.OPEN).values_list("at", "net_pnl"))
            amounts += loose.filter(mode=mode, currency=currency).values_list("at", "amount")
            for _, steps in steps_of(rows, priced.filter(status=Status.OPEN)):
                amounts += [(step.at, step.amount) for step in steps]
            for at, amount in amounts:
                converted.add(amount or ZERO, currency, rates.at(currency, at))


@contextmanager
def replayed(entries: Iterable[Entry], read: Read) -> Iterator[str]:
    """Yield the alias of a scratch database with the trades that these entries make."""
    kinds = (*_OF_TRADES, *_OF_EXECUTIONS)
    with scratch_rows() as scratch:
        of_trades = (one for one in entries if one.kind.partition(".")[0] in kinds)
        replay(scratch_account(), of_trades, using=scratch, read=read)
        yield scratch


def scratch_account() -> Account:
    return Account(pk=1, log_id=1)


def recount(entries: Iterable[Entry], read: Read, chosen: Chosen) -> ResultsByMode:
    """It needs no database but a scratch one of its own."""
    with replayed(entries, read) as scratch:
        return tally_of(scratch_account(), chosen, using=scratch)
