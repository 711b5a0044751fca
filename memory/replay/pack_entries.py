"""Which entries a filtered pack needs, so that its trades come out the same from those alone."""

from collections.abc import Iterable, Iterator
from itertools import chain

from django.db.models import Q, QuerySet

from audit import ledger
from audit.proofs.entry import Entry
from memory.facts.rows import Rows, chunks
from memory.instruments.traded import resolved_alike
from memory.models import Account, Breach, CashMovement, DecisionEvent, Fill, Run, Trade, TradedSymbol
from memory.replay.pack_period import OF_HALTS, OF_LIMITS, Period
from memory.replay.pack_totals import Chosen
from memory.words import CashKind

# Every filtered pack holds these, since what its entries mean depends on them.
_ALWAYS = ("account.configured", "epoch.started", "rates.recorded", "rates.voided")
_OF_LINKS = ("trade.linked", "trade.unlinked")
_OF_BOOKS = ("fill.recorded", "fill.evidenced", "fill.charged", "executions.settled", "cash.moved", "cash.voided")
_OF_SYMBOLS = ("split.recorded", "split.voided", "fills.corrected")
_OF_IMPORTS = ("import.recorded", "import.voided")


def needed_entries(account: Account, chosen: Chosen, index: int) -> set[int]:
    return _Gathering(account, index).around(chosen)


class _Gathering:
    def __init__(self, account: Account, index: int) -> None:
        self.account, self.index = account, index
        self.trades = Trade.objects.as_of(index).filter(account=account)
        self.fills = Fill.objects.filter(account=account, valid_from__lte=index)
        self.funding = CashMovement.objects.filter(account=account, kind=CashKind.FUNDING, valid_from__lte=index)

    def around(self, chosen: Chosen) -> set[int]:
        own = chosen.among(self.trades)
        wanted = set(own.values_list("key", flat=True))
        needed = set(self._indexes(_ALWAYS)) | set(self._about(own))
        if (period := Period(self.account, chosen, self.index)).bounds:
            wanted.update(period.verdicts().values_list("trade_id", flat=True))
            needed.update(self._of_period(period, own))
        trade_ids, netted = self._tied_to(wanted)
        for keys in chunks(trade_ids):
            needed.update(chain.from_iterable(self.trades.filter(key__in=keys).values_list("entries", flat=True)))
        return needed | set(self._of_books(netted)) if netted else needed

    def _of_period(self, period: Period, own: QuerySet[Trade]) -> Iterator[int]:
        verdicts = period.verdicts()
        decisions = filter(None, own.values_list("decision_index", flat=True))
        yield from period.events()
        yield from filter(None, verdicts.values_list("signed_index", flat=True))
        yield from period.limits(self._entries(OF_LIMITS), chain(decisions, verdicts.values_list("index", flat=True)))
        yield from period.halts(list(self._entries(OF_HALTS)))

    def _tied_to(self, own: set[str]) -> tuple[set[str], set[str]]:
        """Return the trades that bear on these, and the symbols whose fills or funding do.

        A position depends on the others in its instrument, however spelt, and a trade on any that it was linked to.
        """
        pairs = [{one.body["decision_id"], one.body["broker_id"]} for one in self._entries(_OF_LINKS)]
        trade_ids, netted, new = set[str](), set[str](), own
        while new:
            trade_ids |= new
            symbols = self._netted_with(new) - netted
            netted |= symbols
            filled = self.fills.filter(symbol__in=symbols).values("trade_id")
            tied = self.trades.filter(Q(symbol__in=symbols) | Q(key__in=filled)).values_list("key", flat=True)
            new = set(tied).union(*(pair for pair in pairs if not pair.isdisjoint(new))) - trade_ids
        return trade_ids, netted

    def _netted_with(self, trade_ids: set[str]) -> set[str]:
        symbols: set[str] = set()
        for keys in chunks(trade_ids):
            trades = self.trades.filter(key__in=keys)
            in_books = self.fills.filter(Q(trade_id__in=keys) | Q(book__in=trades.exclude(book="").values("book")))
            symbols.update(*(rows.values_list("symbol", flat=True).distinct() for rows in (trades, in_books)))
        rows = Rows.as_of(self.account, self.index)
        netted: set[str] = set()
        for spellings in {resolved_alike(rows, symbol) for symbol in symbols}:
            if any(executions.filter(symbol__in=spellings).exists() for executions in (self.fills, self.funding)):
                netted |= spellings
        return netted

    def _about(self, own: QuerySet[Trade]) -> Iterator[int]:
        for model, field in ((Run, "subject"), (DecisionEvent, "trade_id")):
            about = model.objects.as_of(self.index).filter(account=self.account, **{f"{field}__in": own.values("key")})
            yield from about.values_list("index", flat=True)
        breaches = Breach.objects.as_of(self.index).filter(account=self.account, trade_id__in=own.values("key"))
        yield from filter(None, breaches.values_list("signed_index", flat=True))
        for decision in self._read(filter(None, own.values_list("decision_index", flat=True))):
            yield from decision.body.get("recalls", ())

    def _of_books(self, symbols: set[str]) -> Iterator[int]:
        traded = TradedSymbol.objects.as_of(self.index).filter(account=self.account, symbol__in=symbols)
        names = {
            "fill_id": set(self.fills.filter(symbol__in=symbols).values_list("key", flat=True)),
            "movement_id": set(self.funding.filter(symbol__in=symbols).values_list("key", flat=True)),
            "symbol": symbols,
            "instrument_id": symbols.union(traded.values_list("name", flat=True)),
        }
        transactions, imports = set(), set()
        for entry in self._entries(_OF_BOOKS + _OF_SYMBOLS):
            fields = ("symbol", "instrument_id") if entry.kind in _OF_SYMBOLS else ("fill_id", "movement_id")
            if any(entry.body.get(field) in names[field] for field in fields):
                transactions.add(entry.transaction)
                imports.add(entry.body.get("import_id"))
                yield entry.index
            elif entry.kind == "executions.settled" and entry.transaction in transactions:
                yield entry.index
        # The void of an import takes its fills along. An import that stands adds nothing to them.
        of_imports = [one for one in self._entries(_OF_IMPORTS) if one.body["import_id"] in imports]
        voided = {one.body["import_id"] for one in of_imports if one.kind == "import.voided"}
        yield from (one.index for one in of_imports if one.body["import_id"] in voided)

    def _indexes(self, kinds: tuple[str, ...]) -> list[int]:
        log = self.account.log.entries.filter(index__lte=self.index, kind__in=kinds)
        return sorted(log.values_list("index", flat=True))

    def _entries(self, kinds: tuple[str, ...]) -> Iterator[Entry]:
        return self._read(self._indexes(kinds))

    def _read(self, indexes: Iterable[int]) -> Iterator[Entry]:
        return chain.from_iterable(ledger.read(self.account.log_id, part) for part in chunks(indexes))
