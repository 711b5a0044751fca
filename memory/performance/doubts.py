"""What may make an account's figures wrong: trades that may count twice, and old ones that were misread."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from memory.facts.cache import LedgerCache
from memory.facts.rows import CHUNK, Rows, chunks
from memory.instruments.matching import is_same_instrument
from memory.journal.witnesses import ANY_ZONE, Pair
from memory.models import Account, AccountSettings, Fill, Trade
from memory.models.base import past
from memory.recording.doubles import ADDING, doubtful_pairs
from memory.recording.linking import LONE_BROKERS, LONE_DECISIONS, has_brokers_records
from memory.recording.old_doubts import OldDoubt, find_old_doubts
from memory.selection.trades import Selection
from memory.words import Status

Span = tuple[datetime, datetime]

_NAMING = ("symbol", "market")
_CHANGED = ("key", "mode", "opened_at", *_NAMING)


class _Pairs(LedgerCache[str, list[Pair]]):
    """The doubtful pairs of one mode, with the latest first."""

    def load(self, account: Account, question: str, index: int) -> list[Pair]:
        rows = Rows.as_of(account, index)
        if not has_brokers_records(rows):
            return []
        trades = rows.stored(Trade).filter(mode=question)
        # A pair needs both sides, so it is enough to look around the rarer one.
        decided = trades.filter(**LONE_DECISIONS).values_list("opened_at", flat=True)
        entered = trades.filter(**LONE_BROKERS).values_list("opened_at", flat=True)
        added = rows.stored(Fill).filter(mode=question, **ADDING).values_list("at", flat=True)
        recorded = entered.count() + added.count()
        is_rarer = decided[: recorded + 1].count() <= recorded
        return _looked_at_again([], rows, question, decided if is_rarer else [*entered, *added])

    def advance(self, answer: list[Pair], account: Account, question: str, since: int, index: int) -> list[Pair] | None:
        rows = Rows.as_of(account, index)
        if not has_brokers_records(rows):
            return answer
        if any(pair.broker.is_addition for pair in answer):
            return None  # what settles one may be far from it in time
        begun = rows.select(Trade, _CHANGED, valid_from__gt=since)
        fills = rows.select(Fill, ("mode", "at"), valid_from__gt=since, **ADDING)
        if len(begun) + len(fills) > CHUNK:
            return None
        # A version ends only as another of its trade begins.
        ended = Rows.as_of(account, since).select(Trade, _CHANGED, key__in=[trade.key for trade in begun])
        trades = [trade for trade in begun + ended if trade.mode == question]
        added = [fill.at for fill in fills if fill.mode == question]
        if not added and not _could_pair(answer, rows, question, trades):
            return answer
        return _looked_at_again(answer, rows, question, [trade.opened_at for trade in trades] + added)


def _could_pair(known: list[Pair], rows: Rows, mode: str, trades: list[Trade]) -> bool:
    """A trade makes or ends a pair only if a broker has recorded its instrument at about that time."""
    recorded: set[Any] = {(pair.broker.symbol, pair.broker.market) for pair in known}
    for start, end in _spans_around(trade.opened_at for trade in trades):
        entered = {"mode": mode, "opened_at__gte": start, "opened_at__lte": end}
        recorded.update(rows.distinct(Trade, _NAMING, **entered, **LONE_BROKERS))
        added_to = rows.distinct(Fill, ("trade_id",), mode=mode, at__gte=start, at__lte=end, **ADDING)
        for keys in chunks(key for (key,) in added_to):
            recorded.update(rows.distinct(Trade, _NAMING, key__in=keys))
    changed = {(trade.symbol, trade.market) for trade in trades}
    return any(is_same_instrument(one, other) for one in changed for other in recorded)


def _looked_at_again(known: list[Pair], rows: Rows, mode: str, entries: Iterable[datetime]) -> list[Pair]:
    """Return the pairs with those near some times of entry found afresh."""
    pairs = known
    for start, end in _spans_around(entries):
        elsewhere = [pair for pair in pairs if not start <= pair.broker.at <= end] if known else pairs
        pairs = elsewhere + doubtful_pairs(rows, mode, start, end)
    return sorted(pairs, key=lambda pair: (pair.broker.at, pair.broker.key), reverse=True)


def _spans_around(moments: Iterable[datetime]) -> list[Span]:
    spans: list[Span] = []
    for moment in sorted(moments):
        start = moment - ANY_ZONE
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, moment + ANY_ZONE))
    return spans


class _OldDoubts(LedgerCache[None, list[OldDoubt]]):
    def load(self, account: Account, question: None, index: int) -> list[OldDoubt]:
        return find_old_doubts(Rows.as_of(account, index))

    def advance(
        self, answer: list[OldDoubt], account: Account, question: None, since: int, index: int
    ) -> list[OldDoubt] | None:
        rows = Rows.as_of(account, None)
        if rows.has_begun(AccountSettings, since):
            return None
        changed = rows.versions(Trade).filter(valid_from__range=(since + 1, index)).exclude(status=Status.TRANSFER)
        if changed.filter(instrument__isnull=True).exists():
            return None
        keys = set(changed.values_list("key", flat=True)) if answer else set()
        return answer if all(keys.isdisjoint(doubt.trades) for doubt in answer) else None


_pairs, _old_doubts = _Pairs(), _OldDoubts()


def old_doubts(account: Account) -> list[OldDoubt]:
    """Return those of every mode. Never change them."""
    return _old_doubts.get(account, None, _viewed_index())


def _viewed_index() -> int | None:
    view = past.get()
    return view.index if view else None


@dataclass(frozen=True)
class Doubts:
    """Those of one mode, as they stand or as they stood in a view of the past."""

    account: Account
    mode: str

    @cached_property
    def pairs(self) -> list[Pair]:
        return _pairs.get(self.account, self.mode, _viewed_index())

    @cached_property
    def paired_ids(self) -> set[str]:
        return {witness.key for pair in self.pairs for witness in pair}

    @cached_property
    def old(self) -> dict[str, OldDoubt]:
        """By the id of each old doubtful trade, the doubt that it falls under."""
        doubts = old_doubts(self.account)
        return {key: doubt for doubt in doubts for key, trade in doubt.trades.items() if trade.mode == self.mode}

    def pairs_of(self, trade_id: str) -> list[Pair]:
        return [pair for pair in self.pairs if trade_id in (pair.decision.key, pair.broker.key)]


@dataclass(frozen=True)
class DoubtNotice:
    """What pages/parts/doubt_notice.html says of a selection."""

    mode: str
    has_doubles: bool
    has_old: bool

    @property
    def in_words(self) -> list[str]:
        doubts = {"a trade may be counted twice": self.has_doubles, "an old trade may have been misread": self.has_old}
        return [f"These figures may be wrong: {text}. Audit lists it." for text, holds in doubts.items() if holds]


def doubt_notice(selection: Selection) -> DoubtNotice | None:
    """Return a notice if the selection may hold a trade that counts twice, or an old one that was misread."""
    doubts = Doubts(selection.account, selection.filters.mode)
    has_doubles, has_old = _may_hold(selection, doubts.paired_ids), _may_hold(selection, doubts.old)
    return DoubtNotice(doubts.mode, has_doubles, has_old) if has_doubles or has_old else None


def _may_hold(selection: Selection, trade_ids: Collection[str]) -> bool:
    if len(trade_ids) > CHUNK:
        return True  # with so many in the account, a notice is due whatever the filters
    return bool(trade_ids) and selection.trades().filter(key__in=list(trade_ids)).exists()


@dataclass(frozen=True)
class DoubtfulPair:
    decision: Trade
    broker: Trade
    why: str  # it was not linked


def with_their_trades(account: Account, pairs: Iterable[Pair]) -> list[DoubtfulPair]:
    if not (pairs := list(pairs)):
        return []
    keys = {witness.key for pair in pairs for witness in pair}
    rows = Trade.objects.current().filter(account=account, key__in=keys).select_related("account")
    trades = {trade.key: trade for trade in rows}
    return [DoubtfulPair(trades[pair.decision.key], trades[pair.broker.key], _why_not_linked(pair)) for pair in pairs]


def _why_not_linked(pair: Pair) -> str:
    if pair.broker.is_addition:
        return "the decision fits only a fill that added to that position. If it was that fill, void the decision"
    return ", and ".join(pair.shortfalls) or "more than one trade fits, or they were recorded before linking began"
