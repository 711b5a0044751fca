"""Every version of an account's trades, as columns in this process. A past ledger index is only another filter."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.facts.cache import LedgerCache
from memory.facts.head import Head
from memory.facts.rows import Rows, versions_by_id
from memory.facts.totals import COMPARISONS
from memory.instruments.matching import product_of
from memory.models import Account, CashMovement, Rate, Trade
from memory.performance.column_store import ColumnStore
from memory.performance.figures import kind_column
from memory.performance.frames import Frame, Mask, Positions, frame_time
from memory.performance.postings import Postings
from memory.performance.trade_columns import FLAGS, LABELS, TYPES, UNCLAIMED, read_columns, read_ends, read_unclaimed
from memory.selection.trades import Selection
from memory.words import Status


@dataclass(frozen=True)
class TradeTable:
    """The table at one moment. Later ones share its store and its postings, and only add to them."""

    store: ColumnStore
    columns: dict[str, NDArray[Any]]
    labels: dict[str, list[Any]]
    postings: Postings
    first_spellings: dict[str, str]  # by product
    by_close: Positions  # the rows of closed trades, by time and then id
    unclaimed_store: ColumnStore
    unclaimed: dict[str, NDArray[Any]]  # by name, the columns of UNCLAIMED
    changed: int = 0  # the ledger index at which a trade, a cash movement or a rate last changed
    results_changed: int = 0  # the same, leaving out trades that have no result yet
    _label_types: dict[str, Any] = field(default_factory=dict)
    _heads: dict[int, Head] = field(default_factory=dict)  # the table is dropped if the ledger no longer has them

    @property
    def has_claims(self) -> bool:
        """Whether any closed trade has held funding that only an agent claims to have received."""
        return len(self.unclaimed["row"]) > 0

    @cached_property
    def unclosed_rows(self) -> Positions:
        return np.flatnonzero(~self.in_status(Status.CLOSED))

    @cached_property
    def last_restated(self) -> int:
        """The last ledger index at which a closed trade was changed or voided, or -1."""
        ends = self.columns["valid_to"]
        return int(ends[self.in_status(Status.CLOSED) & (ends <= self.changed)].max(initial=-1))

    def last_change(self, selection: Selection, *, of_results: bool) -> Head:
        """Return the head at the last change that a selection can see. What was worked out then still holds."""
        index = self.results_changed if of_results else self.changed
        if selection.index is not None and selection.index < index:
            return Head.of(selection.account, selection.index)
        if index not in self._heads:
            self._heads[index] = Head.of(selection.account, index)
        return self._heads[index]

    def closed_since(self, index: int) -> Positions:
        """Return the rows of the closed versions that began after a ledger index. Rows are in order of beginning."""
        first = bisect_right(self.columns["valid_from"], index)
        return first + np.flatnonzero(self.in_status(Status.CLOSED, slice(first, None)))

    def passing(self, selection: Selection, among: Positions | slice = slice(None)) -> Mask:
        """Say which of the rows in `among` a selection takes."""
        index = self.changed if selection.index is None else min(selection.index, self.changed)
        passes = (self.columns["valid_from"][among] <= index) & (self.columns["valid_to"][among] > index)
        needs_database = bool(selection.refinements)
        for lookup, wanted in selection.lookups:
            name, _, comparison = lookup.partition("__")
            if name in LABELS:
                by_label = np.array([COMPARISONS[comparison](label, wanted) for label in self.labels[name]], bool)
                if not by_label.all():
                    passes &= by_label.take(self.columns[name][among])
            elif name in FLAGS:
                passes &= self.columns[name][among] == wanted
            elif name == "at":
                passes &= COMPARISONS[comparison](self.columns[name][among], frame_time(wanted))
            else:
                needs_database = True
        if needs_database and passes.any():
            ids = np.fromiter(selection.trades().values_list("id", flat=True), np.int64)
            passes &= np.isin(self.columns["id"][among], ids)
        return passes

    def closed_rows(self, selection: Selection) -> Positions:
        """Return the rows of the selection's closed trades, oldest close first."""
        return self.by_close[self.passing(selection).take(self.by_close)]

    def in_status(self, status: str, among: slice = slice(None)) -> Mask:
        return self.columns["status"][among] == self.store.labels["status"].get(status, -1)

    def frame(self, rows: Positions, *names: str) -> Frame:
        """Return a copy of some rows and columns, indexed by row. Labels are categorical."""
        import pandas as pd

        rows = rows.astype(np.intp, copy=False)  # once, and not for each column
        index, columns = pd.Index(rows, copy=False), {}
        for name in names:
            values: Any = self.columns[name].take(rows)
            if name in self.labels:
                if name not in self._label_types:
                    categories = pd.Index(self.labels[name], dtype=object, tupleize_cols=False)
                    self._label_types[name] = pd.CategoricalDtype(categories)
                values = pd.Categorical.from_codes(values, dtype=self._label_types[name], validate=False)
            columns[name] = values
        return pd.DataFrame(columns, index, copy=False)

    def product(self, symbol: str) -> str:
        """Return the name that a symbol is grouped under: its first spelling in the account, or a future's root."""
        product = product_of(symbol) if symbol else ""
        return product if product.startswith("/") else self.first_spellings.get(product, symbol)


class TradeTables(LedgerCache[None, TradeTable]):
    def load(self, account: Account, question: None, index: int) -> TradeTable:
        store = ColumnStore(TYPES, (*LABELS, "product", "kind"))
        empty = _snapshot(store, ColumnStore(UNCLAIMED, ()), Postings(), {}, np.empty(0, np.int32))
        return self.advance(empty, account, question, -1, index)

    def advance(self, table: TradeTable, account: Account, question: None, since: int, index: int) -> TradeTable:
        # A version ends only as another begins, so beginnings alone tell whether anything has changed.
        begun = Rows.as_of(account, None).begun(since, Trade, CashMovement, Rate)
        if Trade in begun:
            table = _with_new_versions(table, account, since, index)
        if table.results_changed < index and begun - {Trade}:
            table = replace(table, changed=index, results_changed=index, _heads={})
        return table


def _snapshot(
    store: ColumnStore, unclaimed: ColumnStore, postings: Postings, first_spellings: dict[str, str], by_close: Positions
) -> TradeTable:
    labels = {name: list(codes) for name, codes in store.labels.items()}
    return TradeTable(store, store.views(), labels, postings, first_spellings, by_close, unclaimed, unclaimed.views())


def _with_new_versions(table: TradeTable, account: Account, since: int, index: int) -> TradeTable:
    store, span = table.store, (since + 1, index)
    touched = np.empty(0, np.intp)
    if store.size:
        ends = read_ends(account, span)
        touched = np.flatnonzero(np.isin(store["id"], list(ends)))
        store["valid_to"][touched] = [ends[pk] for pk in store["id"][touched].tolist()]
    first = store.size
    for chunk in read_columns(account, span):
        table.postings.add(chunk, store.size)
        products = {}
        for symbol in dict.fromkeys(chunk["symbol"]):
            products[symbol] = table.product(symbol)
            table.first_spellings.setdefault(symbol and product_of(symbol), symbol)
        if any(chunk["claimed"]):
            table.unclaimed_store.append(read_unclaimed(chunk, store.size))
        store.append(chunk | {"product": [products[symbol] for symbol in chunk["symbol"]]})

    closed = store.labels["status"].get(Status.CLOSED, -1)
    new = np.arange(first, store.size, dtype=np.int32)
    touched = np.concatenate([touched, new])
    has_result = (store["status"][touched] == closed) | ~np.isnan(store["net_pnl"][touched])
    by_close = _merged(store, table.by_close, new[store["status"][new] == closed])
    grown = _snapshot(store, table.unclaimed_store, table.postings, table.first_spellings, by_close)
    return replace(grown, changed=index, results_changed=index if has_result.any() else table.results_changed)


def _merged(store: ColumnStore, order: Positions, new: Positions) -> Positions:
    """Sort new rows into the order of closing. Only its end moves, unless a trade arrives that closed long ago."""
    if not len(new):
        return order
    at, keys = store["at"], store["key"]
    kept = bisect_left(order, at[new].min(), key=at.__getitem__)
    rest = np.concatenate([order[kept:], new])
    rest = rest[at[rest].argsort(kind="stable")]
    same = at[rest[1:]] == at[rest[:-1]]
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
    # Ids break ties here, because databases sort text differently.
    by_id = rest[tied][keys[rest[tied]].argsort(kind="stable")]
    rest[tied] = by_id[at[by_id].argsort(kind="stable")]
    return np.concatenate([order[:kept], rest])


trade_tables = TradeTables()


def table_of(account: Account) -> TradeTable:
    """Return the table with all that any process has committed so far."""
    return trade_tables.get(account, None)


def closed_trades(selection: Selection, *columns: str, in_order: bool = True) -> Frame:
    """Return some columns of the selection's closed trades, oldest close first. In any order it is quicker."""
    table = table_of(selection.account)
    if in_order:
        return table.frame(table.closed_rows(selection), *columns)
    return table.frame(np.flatnonzero(table.passing(selection) & table.in_status(Status.CLOSED)), *columns)


def unclaimed_trades(selection: Selection, *columns: str) -> Frame:
    """Return what `closed_trades` does, with each result as it would be without its claimed funding."""
    import pandas as pd

    trades, table = closed_trades(selection, *columns), table_of(selection.account)
    if not table.has_claims:
        return trades
    unclaimed = table.unclaimed
    places = trades.index.get_indexer(pd.Index(unclaimed["row"]))
    is_selected = places >= 0
    for name in unclaimed.keys() & columns:
        own, theirs = trades[name].to_numpy(), unclaimed[name][is_selected]
        values = own.astype(np.result_type(own, theirs))
        values[places[is_selected]] = theirs
        trades[name] = kind_column(list(values)) if name == "kind" else values
    return trades


def best_and_worst(selection: Selection) -> dict[tuple[str, str], list[tuple[str, float]]]:
    """By strategy key and currency, return the ids and nets of those two closed trades. The older wins a tie."""
    table = table_of(selection.account)
    rows = table.closed_rows(selection).astype(np.intp)
    rows = rows[~np.isnan(table.columns["net_pnl"].take(rows))]
    strategies, currencies = table.labels["strategy_key"], table.labels["currency"]
    nets, groups = table.columns["net_pnl"].take(rows), table.columns["strategy_key"].take(rows).astype(np.intp)
    groups = groups * len(currencies) + table.columns["currency"].take(rows)
    found: dict[tuple[str, str], list[tuple[str, float]]] = defaultdict(list)
    for extreme, start in ((np.maximum, -np.inf), (np.minimum, np.inf)):
        reached = np.full(len(strategies) * len(currencies), start)
        extreme.at(reached, groups, nets)
        places = np.flatnonzero(nets == reached.take(groups))
        for place in places[np.unique(groups[places], return_index=True)[1]].tolist():
            strategy, currency = divmod(groups.item(place), len(currencies))
            trade_id = table.columns["key"].item(rows.item(place))
            found[strategies[strategy], currencies[currency]].append((trade_id, nets.item(place)))
    return dict(found)


def open_trades(selection: Selection) -> list[Trade]:
    table = table_of(selection.account)
    rows = np.flatnonzero(table.in_status(Status.OPEN))
    ids = table.columns["id"][rows[table.passing(selection, rows)]].tolist()
    return versions_by_id(Trade, ids)


def trade_ids(account: Account, rows: Any) -> list[str]:
    """Return the ids of some rows, such as a frame's index."""
    return list(table_of(account).columns["key"][np.asarray(rows, np.intp)])
