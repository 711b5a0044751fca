"""Joining a decision and the broker's record of it, so that the trade counts once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from memory.errors import Conflict, Invalid, NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.facts.rows import Rows
from memory.facts.totals import Filter
from memory.facts.writing import Writer, writing
from memory.journal.facts import TradesLinked, TradesUnlinked
from memory.journal.trade import is_inferred
from memory.journal.witnesses import AFTER, BEFORE, BROKERS_PREFIXES, Pair, Witness, certain_pairs
from memory.models import Account, Fill, Import, Trade
from memory.words import DecisionType, LinkBasis

# A rival may lie a whole window beyond the trade that it would fit, and have a rival of its own beyond that.
_REACH = 3 * (BEFORE + AFTER)
LONE_DECISIONS = {"decision_type": DecisionType.ENTRY, "book": "", "import_id": "", "status__in": Trade.COUNTED}
LONE_BROKERS = {"decision_type": "", "status__in": Trade.COUNTED}


def is_lone_decision(trade: Trade) -> bool:
    return trade.decision_type == DecisionType.ENTRY and trade.status in Trade.COUNTED and not _is_brokers(trade)


def is_lone_broker(trade: Trade) -> bool:
    return not trade.decision_type and trade.status in Trade.COUNTED and _is_brokers(trade)


def _is_brokers(trade: Trade) -> bool:
    return bool(trade.book or trade.import_id)


def has_brokers_records(rows: Rows) -> bool:
    """Most accounts that only agents write to have none, and their decisions need no search."""
    return rows.has_stored(Import) or rows.has_stored(Fill)


def pairs_for_brokers(rows: Rows, arrivals: Sequence[Witness]) -> list[Pair]:
    """Return the certain pairs of some brokers' trades, which need not be recorded yet."""
    pairs = []
    for mode in sorted({one.mode for one in arrivals}):
        own = {one.key: one for one in arrivals if one.mode == mode}
        start, end = min(one.at for one in own.values()) - _REACH, max(one.at for one in own.values()) + _REACH
        decisions = lone_between(rows, LONE_DECISIONS, mode, start, end)
        decisions |= _named(rows, LONE_DECISIONS, (name for one in own.values() for name in one.other_names))
        if decisions:
            brokers = lone_between(rows, LONE_BROKERS, mode, start, end) | own
            pairs += [pair for pair in certain_pairs(decisions.values(), brokers.values()) if pair.broker.key in own]
    return pairs


def pairs_for_decision(rows: Rows, decision: Witness) -> list[Pair]:
    """Return the certain pairs around a decision, which need not be recorded yet. Its own may settle its rivals'."""
    start, end = decision.at - _REACH, decision.at + _REACH
    brokers = _named(rows, LONE_BROKERS, brokers_names([decision.key]))
    if _is_any_around(rows, LONE_BROKERS, decision):
        brokers |= lone_between(rows, LONE_BROKERS, decision.mode, start, end)
    if not any(Pair(decision, broker).is_compatible for broker in brokers.values()):
        return []
    decisions = lone_between(rows, LONE_DECISIONS, decision.mode, start, end) | {decision.key: decision}
    pairs = certain_pairs(decisions.values(), brokers.values())
    return pairs if any(pair.decision.key == decision.key for pair in pairs) else []


def brokers_names(decision_ids: Iterable[str]) -> list[str]:
    """Return the ids that a broker's trade would have, if one of these decisions were named after it."""
    return [prefix + key for key in decision_ids for prefix in BROKERS_PREFIXES]


def _is_any_around(rows: Rows, wanted: dict[str, Any], decision: Witness) -> bool:
    """Whether a search within reach of a decision could find such a trade.

    The decisions of one hour all ask the same, so a running total answers them without a query.
    """
    hour = decision.at.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    span = {"opened_at__gte": hour - _REACH, "opened_at__lte": hour + timedelta(hours=1) + _REACH}
    return rows.count(Trade, mode=decision.mode, **span, **wanted) > 0


def link_brokers(writer: Writer, trades: Iterable[Trade]) -> list[Pair]:
    """Link those of the trades that a decision is certain to be."""
    pairs = pairs_for_brokers(writer.rows, [Witness.of(one) for one in trades if is_lone_broker(one)])
    for pair in pairs:
        record_link(writer, pair)
    return pairs


def link_decision(writer: Writer, trade_id: str) -> None:
    """Link a decision to the broker's trade that came before it, if one is certain to be it."""
    if not has_brokers_records(writer.rows):
        return
    trade = writer.rows.require(Trade, trade_id)
    for pair in pairs_for_decision(writer.rows, Witness.of(trade)) if is_lone_decision(trade) else []:
        # A preview that is named after a trade already made would let a token attest to it.
        record_link(writer, pair, trusts_id=not trade.confirmed)


def record_link(writer: Writer, pair: Pair, *, trusts_id: bool = True) -> None:
    basis = LinkBasis.SHARED_ID if pair.shares_an_id and trusts_id else LinkBasis.INFERRED
    writer.record(TradesLinked(decision_id=pair.decision.key, broker_id=pair.broker.key, basis=basis))


def reopen_for_rival(writer: Writer, rival: Witness) -> None:
    """Undo an inferred link if a decision that arrives late fits as well, so that order of arrival decides nothing.

    One that was made after the entry is the weaker claim, and is most likely the next trade's.
    """
    span = {"opened_at__gte": rival.at - AFTER, "opened_at__lte": rival.at + BEFORE, "mode": rival.mode}
    linked = {"decision_type": DecisionType.ENTRY, "status__in": Trade.COUNTED, "link__isnull": False}
    if not _is_any_around(writer.rows, linked, rival):
        return
    for trade in writer.rows.find(Trade, **linked, **span):
        if trade.link and is_inferred(trade):
            pair = Pair(rival, replace(Witness.of(trade), key=trade.link["trade_id"]))
            is_as_good = rival.at <= trade.opened_at or trade.link["index"] >= writer.log.start
            if is_as_good and pair.is_compatible and not pair.shortfalls:
                _part(writer, trade, for_good=False, reason=f"The decision {rival.key} fits as well.")


def lone_between(rows: Rows, lone: dict[str, Any], mode: str, start: datetime, end: datetime) -> dict[str, Witness]:
    trades = rows.find(Trade, Witness.FIELDS, mode=mode, opened_at__gte=start, opened_at__lte=end, **lone)
    return {trade.key: Witness.of(trade) for trade in trades}


def _named(rows: Rows, lone: dict[str, Any], keys: Iterable[str]) -> dict[str, Witness]:
    rows.preload_if_any(Trade, names := sorted(set(keys)))
    found = filter(None, (rows.get(Trade, name) for name in names))
    return {trade.key: Witness.of(trade) for trade in found if Filter(lone).passes(vars(trade))}


def link(*, account: Account, actor: Actor, trade_id: str, other_id: str) -> Trade:
    """A person says that two ids, in either order, are one trade. That also confirms an inferred link."""
    with writing(account, actor, Right.LINK) as writer:
        decision, broker = _as_pair(writer.rows, trade_id, other_id)
        if broker.merged_into != decision.key:
            _check_linkable(decision, broker)
        if not decision.link or decision.link["basis"] != LinkBasis.PERSON:
            writer.record(TradesLinked(decision_id=decision.key, broker_id=broker.key, basis=LinkBasis.PERSON))
        return writer.rows.require(Trade, decision.key)


def unlink(*, account: Account, actor: Actor, trade_id: str, reason: str = "") -> tuple[Trade, Trade]:
    """Part a linked trade, named by either id. Returns the decision and the broker's trade."""
    with writing(account, actor, Right.LINK) as writer:
        trade = _trade(writer.rows, trade_id)
        if not trade.link:
            joined = " Its fills or its statement bear its own id: void those that are wrong." * bool(
                trade.decision_type and _is_brokers(trade)
            )
            raise Conflict(f"Trade {quoted(trade_id)} is not linked to another.{joined}", field="trade_id")
        keys = _part(writer, trade, for_good=True, reason=reason)
        return writer.rows.require(Trade, keys[0]), writer.rows.require(Trade, keys[1])


def keep_apart(*, account: Account, actor: Actor, trade_id: str, other_id: str) -> None:
    """A person says that a doubtful pair is two trades."""
    with writing(account, actor, Right.LINK) as writer:
        decision, broker = _as_pair(writer.rows, trade_id, other_id)
        if broker.key not in decision.apart:
            writer.record(TradesUnlinked(decision_id=decision.key, broker_id=broker.key, for_good=True))


def part_before_void(writer: Writer, trade: Trade) -> tuple[str, str]:
    """A void is of what one witness said, so each must stand alone again first."""
    return _part(writer, trade, for_good=False, reason="One of the two is being voided.")


def _part(writer: Writer, trade: Trade, *, for_good: bool, reason: str) -> tuple[str, str]:
    other = (trade.link or {})["trade_id"]
    decision_id, broker_id = (other, trade.key) if trade.is_absorbed else (trade.key, other)
    writer.record(TradesUnlinked(decision_id=decision_id, broker_id=broker_id, for_good=for_good, reason=reason))
    return decision_id, broker_id


def _trade(rows: Rows, trade_id: str) -> Trade:
    trade = rows.get(Trade, trade_id)
    while trade and trade.merged_into and not trade.is_absorbed:
        trade = rows.get(Trade, trade.merged_into)
    if trade is None:
        raise NotFound(f"There is no trade {quoted(trade_id)}.", field="trade_id")
    return trade


def _as_pair(rows: Rows, trade_id: str, other_id: str) -> tuple[Trade, Trade]:
    one, other = _trade(rows, trade_id), _trade(rows, other_id)
    if bool(one.decision_type) == bool(other.decision_type):
        both = "both have a decision" if one.decision_type else "neither has a decision"
        raise Invalid(f"A link joins a decision to a broker's trade, and of {one.key} and {other.key} {both}.")
    return (one, other) if one.decision_type else (other, one)


def _check_linkable(decision: Trade, broker: Trade) -> None:
    for trade in (decision, broker):
        if trade.link:
            advice = "Unlink it first" if trade is decision else f"Unlink it, or void {decision.key} if it added to it"
            raise Conflict(f"Trade {trade.key} is already linked to {trade.link['trade_id']}. {advice}.")
        if trade.status not in Trade.COUNTED:
            raise Conflict(f"Trade {trade.key} is {trade.get_status_display().lower()}, so it counts nowhere.")
    if _is_brokers(decision):
        raise Conflict(f"Trade {decision.key} already has a broker's record of its own.")
    if not is_lone_decision(decision):
        raise Conflict(f"The decision {decision.key} was {decision.decision_type}, which opens nothing.")
    if broker.key.endswith(":before") and broker.position:
        raise Conflict(f"Trade {broker.key} was opened before its history starts, so no fill of it can be linked.")
    if not Pair(Witness.of(decision), Witness.of(broker)).is_compatible:
        told = (
            f"{one.key} is a {one.mode} {one.direction} in {one.symbol} ({one.market})" for one in (decision, broker)
        )
        raise Conflict(f"These cannot be one trade: {', and '.join(told)}.")
