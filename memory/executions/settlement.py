"""Bringing trades up to date with the fills that were added, moved or voided.

A fill that comes in order continues from its position's stored sums, and no earlier fill is read. Any other change
nets its book again from the last fill before it that kept those sums, or else from the start of that position.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any

from memory.executions.book import Book
from memory.executions.funding import attribute_funding, pays_alike
from memory.executions.position import KEPT_EVERY, Place, Position
from memory.executions.position_ids import stored_books
from memory.executions.restatement import restate
from memory.executions.splits import Split, splits_of
from memory.facts.rows import Rows, chunks
from memory.journal.facts import TradeAnnotated, TradesLinked, TradesUnlinked
from memory.models import Breach, Fill, Trade
from memory.words import Status

_OWNED = "trade:"


def position_trade_id(position_id: str, venue: str | None) -> str:
    """MetaTrader's are those of its statements, so that a trade from both counts once."""
    return f"{venue.upper()}-{position_id}" if venue in ("mt4", "mt5") else f"position:{position_id}"


def book_of(fill: Fill) -> str:
    if owner := fill.owner or (fill.position_id and position_trade_id(fill.position_id, fill.venue)):
        return _OWNED + (fill.linked or owner)
    name = fill.instrument["id"] if fill.instrument else fill.symbol
    if fill.source_account:
        return shared_book(
            f"{name} in {fill.source_account}", fill.market, fill.mode, fill.currency, fill.position_side
        )
    return fill.old_book or shared_book(name, fill.market, fill.mode, fill.currency, fill.position_side)


def shared_book(name: str, market: str, mode: str, currency: str, position_side: str) -> str:
    """Return the book of the fills that name no trade."""
    return json.dumps([name, market, mode, currency, position_side])


def is_owned(book: str) -> bool:
    return book.startswith(_OWNED)


def fills_of(rows: Rows, trade_id: str) -> list[Fill]:
    fills = rows.find(Fill, trade_id=trade_id, voided=False) + rows.find(Fill, next_trade_id=trade_id, voided=False)
    return sorted(fills, key=lambda fill: Place.of(fill).order)


def settle(rows: Rows) -> None:
    changed = _with_their_positions(rows, rows.find(Fill, settled=False))
    earliest: dict[str, Place] = {}
    for fill in sorted(changed, key=lambda fill: Place.of(fill).order):
        for book in filter(None, (fill.book, fill.settled_book)):
            earliest.setdefault(book, Place.of(fill))
    rows.preload(Trade, [book.removeprefix(_OWNED) for book in earliest if is_owned(book)])
    reruns = [_Rerun(rows, book, place) for book, place in earliest.items()]

    # All of the reading comes first: a look-up slows down as this transaction's changes pile up.
    fills: dict[str, list[Fill]] = defaultdict(list)
    for rerun in reruns:
        if rerun.since:
            fills[rerun.name] = rows.find(Fill, book=rerun.name, voided=False, at__gte=rerun.since)
    for books in chunks(rerun.name for rerun in reruns if not rerun.since):
        for fill in rows.find(Fill, book__in=frozenset(books), voided=False):
            fills[fill.book].append(fill)
    rows.preload(Fill, [fill.key for listed in (changed, *fills.values()) for fill in listed])

    for rerun in reruns:
        rerun.net(fills[rerun.name])
    for fill in (rows.require(Fill, fill.key) for fill in changed if fill.voided):
        rows.put(fill.replaced(settled=True, settled_book=""))
    since: dict[tuple[str, str], datetime] = {}
    for rerun in reruns:
        rerun.retire()
        fill = rows.require(Fill, rerun.change.fill_id)
        since[fill.symbol, fill.mode] = min(since.get((fill.symbol, fill.mode), fill.at), rerun.changed_from)
    for (symbol, mode), moment in since.items():
        attribute_funding(rows, symbol, mode, moment)


def _with_their_positions(rows: Rows, changed: list[Fill]) -> list[Fill]:
    """Once any fill of a venue's position cites a decision, all of that position's fills belong to it."""
    by_key = {fill.key: fill for fill in changed}
    for owner, siblings in list(_unsettled_positions(rows, changed)):
        for fill in siblings:
            if fill.book != (book := _OWNED + owner if owner and not fill.owner else book_of(fill)):
                by_key[fill.key] = fill.replaced(book=book, settled=False)
                rows.put(by_key[fill.key])
    return list(by_key.values())


def _unsettled_positions(rows: Rows, changed: list[Fill]) -> Iterator[tuple[str, list[Fill]]]:
    """Yield the owner of each position that is not all in one book or has lost a fill, and the fills that may move."""
    touched: dict[str, dict[str, Fill]] = defaultdict(dict)
    for fill in changed:
        if fill.position_id:
            touched[fill.position_id][fill.key] = fill
    for _, row in rows.changes() if touched else ():
        if isinstance(row, Fill) and row.position_id in touched:
            touched[row.position_id][row.key] = row
    stored, unsettled = stored_books(rows, touched), {}
    for position_id, by_key in touched.items():
        fills = list(by_key.values())
        if any(fill.voided for fill in fills) or len({*stored[position_id], *(fill.book for fill in fills)}) > 1:
            unsettled[position_id] = fills
    rows.preload(Fill, [key for position_id in unsettled for key in stored[position_id].values()])
    unknown = []
    for position_id, fills in unsettled.items():
        settled = [rows.require(Fill, key) for key in stored[position_id].values()]
        if len(settled) == 1 and (owner := _lasting_owner(settled[0], fills)):
            yield owner, fills
        else:
            unknown.append(position_id)
    positions: dict[tuple[str, ...], list[Fill]] = defaultdict(list)
    for position_ids in chunks(sorted(unknown)):
        for fill in rows.find(Fill, position_id__in=frozenset(position_ids), voided=False):
            positions[fill.position_id, fill.symbol, fill.mode, fill.currency].append(fill)
    for siblings in positions.values():
        yield min(filter(None, (fill.linked or fill.owner for fill in siblings)), default=""), siblings


def _lasting_owner(settled: Fill, fills: list[Fill]) -> str:
    """Return the decision that a position is known to belong to, if these fills are new and name no other."""
    if not settled.settled or not (settled.linked or settled.owner or settled.book != book_of(settled)):
        return ""
    owner, asset = settled.book.removeprefix(_OWNED), attrgetter("symbol", "mode", "currency")
    for fill in fills:
        is_new = not (fill.voided or fill.settled_book)
        if not is_new or asset(fill) != asset(settled) or (fill.linked or fill.owner) not in ("", owner):
            return ""
    return owner


class _Rerun:
    """One book, netted again from the last point that a change leaves as it was."""

    def __init__(self, rows: Rows, name: str, change: Place) -> None:
        self.rows, self.name, self.change = rows, name, change
        self.owner = name.removeprefix(_OWNED) if is_owned(name) else ""
        stored = sorted(self._stored_positions(), key=lambda one: (one.first.order, one.split is not None))
        earlier = [one for one in stored if one.first.order < change.order]
        self.start = earlier[-1] if earlier else None
        self.stale = stored[max(len(earlier) - 1, 0) :]
        self.is_in_order = self.start is not None and self.start.last.order < change.order
        self.resumed: Position | None = None
        self.since: datetime | None = None  # no earlier fill is read
        self._long_trade: Trade | None = None  # as it was, if the change falls inside one
        if self.start and self.is_in_order:
            self.resumed, self.since = self.start, change.at
        elif self.start:
            if self.start.fill_count > KEPT_EVERY:
                self.resumed, self._long_trade = self._kept_sums(self.start), rows.require(Trade, self.start.trade_id)
            self.since = self.resumed.last.at if self.resumed else self.start.first.at
        dust = self.start.carried if self.start else None
        self.book = Book(self.owner, self.resumed.model_copy() if self.resumed else None, dust, self._splits_of)
        self._splits: dict[str, list[Split]] = {}

    def _kept_sums(self, position: Position) -> Position | None:
        """Return the position as it stood shortly before the change."""
        before = {"at__gte": position.first.at, "at__lt": self.change.at}
        keeping = self.rows.stored(Fill).filter(book=self.name, voided=False, position_so_far__isnull=False, **before)
        key = keeping.order_by("-at").values_list("key", flat=True).first()
        # An earlier change in this same transaction may have moved that fill, or netted it again.
        fill = self.rows.get(Fill, key) if key else None
        if not (fill and fill.position_so_far) or fill.voided or fill.book != self.name or fill.at >= self.change.at:
            return None
        kept = Position.model_validate(fill.position_so_far)
        return kept if (kept.trade_id, kept.first) == (position.trade_id, position.first) else None

    def _splits_of(self, position: Position) -> list[Split]:
        if position.instrument_id not in self._splits:
            self._splits[position.instrument_id] = splits_of(self.rows, position.instrument_id, position.mode)
        return self._splits[position.instrument_id]

    def _stored_positions(self) -> list[Position]:
        if self.owner:
            trades = list(filter(None, [self.rows.get(Trade, self.owner)]))
        else:
            of_book: dict[str, Any] = {"book": self.name, "position__isnull": False}
            begun = self.rows.stored(Trade).filter(**of_book, opened_at__lt=self.change.at)
            hint = begun.order_by("-opened_at").values_list("opened_at", flat=True).first()
            trades = self.rows.find(Trade, **of_book, opened_at__gte=hint or self.change.at)
            # An earlier change in this same transaction may have taken the hinted trade away.
            if not any(trade.opened_at < self.change.at for trade in trades):
                trades = self.rows.find(Trade, **of_book)
        return [Position.model_validate(trade.position) for trade in trades if trade.position]

    def net(self, fills: list[Fill]) -> None:
        start, resumed = self.start, self.resumed
        for fill in sorted(fills, key=lambda fill: Place.of(fill).order):
            order = Place.of(fill).order
            if start and (order <= resumed.last.order if resumed else order < start.first.order):
                continue
            if start and start.split and order == start.first.order:
                self.book.take_rest(fill, start.split)
                continue
            netted = self.book.take(fill)
            netted.settled, netted.settled_book = True, self.name
            self.rows.put_if_changed(netted)
        self.rows.preload(Trade, [position.trade_id for position in self.book.positions])
        for position in self.book.positions:
            draft = self.rows.get(Trade, position.trade_id) or Trade(key=position.trade_id)
            if draft.position != (stored := position.stored()):
                draft.book, draft.position, draft.merged_into = self.name, stored, ""
                restate(self.rows, draft)

    def retire(self) -> None:
        """Deal with the trades that no fill opens any more."""
        kept = {position.trade_id for position in self.book.positions}
        for position in self.stale:
            if position.trade_id not in kept:
                self._retire(position)

    @property
    def changed_from(self) -> datetime:
        """No position began or ended differently before this."""
        if self.is_in_order:
            return self.change.at
        if before := self._long_trade:
            after = self.rows.require(Trade, before.key)
            if pays_alike(before, after):
                return min(filter(None, (self.change.at, before.closed_at, after.closed_at)))
        # Until its first fill came, an owned trade was held to be open since its decision.
        trade = self.rows.get(Trade, self.owner) if self.owner else None
        return min(
            self.start.first.at if self.start else self.change.at, (trade and trade.decided_at) or self.change.at
        )

    def _retire(self, position: Position) -> None:
        lost, opener = self.rows.require(Trade, position.trade_id), self.rows.require(Fill, position.first.fill_id)
        if lost.book != self.name:
            return  # a fill of the same id, recorded after a void, has opened it in another book
        heir = "" if opener.voided else opener.next_trade_id or opener.trade_id
        broker = self.rows.require(Trade, lost.link["trade_id"]) if lost.link else None
        if broker and broker.is_absorbed and not broker.import_id:
            self._drop_link(lost, broker, opener, heir)
        lost.book, lost.position, lost.merged_into = "", None, heir
        inherited = [index for index in lost.entries if index not in lost.withdrawn]
        status, last = restate(self.rows, lost).status, self.rows.require(Fill, position.last.fill_id)
        if status == Status.VOID and not last.voided:
            # Only its opening fill was wrong. What was said about the trade still fits the rest.
            said = [entry.index for entry in self.rows.entries(inherited) if entry.kind == TradeAnnotated.KIND]
            _pass_on(self.rows, said, last.trade_id)
        if status == Status.MERGED:
            merge(self.rows, lost, heir)

    def _drop_link(self, decision: Trade, broker: Trade, opener: Fill, heir: str) -> None:
        """A late fill or a void has made another position of the one that was linked, so the link lapses."""
        decision.link, decision.entries = None, own_entries(self.rows, decision, broker)
        self.rows.put(opener.replaced(linked=""))
        if restate(self.rows, broker.replaced(link=None, merged_into=heir)).status == Status.MERGED:
            merge(self.rows, broker, heir)


def merge(rows: Rows, lost: Trade, heir: str) -> None:
    """Give what was said of a trade, and its breaches, to the one that it is now part of."""
    _pass_on(rows, [index for index in lost.entries if index not in lost.withdrawn], heir)
    for breach in rows.find(Breach, trade_id=lost.key) if lost.breached else []:
        rows.put(breach.replaced(trade_id=heir))


def own_entries(rows: Rows, decision: Trade, broker: Trade) -> list[int]:
    """Return a decision's entries without those that its link brought."""
    linking = (TradesLinked.KIND, TradesUnlinked.KIND)
    brought = {entry.index for entry in rows.entries(broker.entries) if entry.kind not in linking}
    return [index for index in decision.entries if index not in brought]


def _pass_on(rows: Rows, entries: list[int], trade_id: str) -> None:
    if entries:
        survivor = rows.require(Trade, trade_id)
        restate(rows, survivor.replaced(entries=sorted({*entries, *survivor.entries})))
