"""Importing again after a void: finding each trade's replacement, and handing on what people said about it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from memory.facts.rows import Rows, chunks
from memory.facts.writing import Writer
from memory.journal.facts import TradeAnnotated, TradesLinked, TradesUnlinked
from memory.journal.replacements import Replacement, TradesReplaced
from memory.journal.witnesses import Pair, Witness
from memory.models import Import, Trade, VoidedTrade
from memory.recording.doubles import doubts_about
from memory.recording.hindsight import following_merges
from memory.recording.linking import is_lone_broker, is_lone_decision
from memory.recording.statements import Clerk
from memory.words import LinkBasis

_ZONES_APART = timedelta(hours=26)  # at most
_ZONE_STEP = 15 * 60  # seconds: any two zones differ by a multiple of this
_COMPARED = (
    *("key", "link", "symbol", "direction", "quantity", "entry_price", "exit_price", "opened_at", "closed_at"),
    *("annotated", "tags", "pictures", "merged_into", "import_id"),
)


@dataclass
class Replaced:
    trades: int = 0
    annotated: int = 0  # those of them whose annotations or link were kept
    stranded: list[str] = field(default_factory=list)  # annotated or linked, and matched to no new trade


class _Match(NamedTuple):
    old: Trade  # as it stood before the void
    new: Trade


def replace_voided(clerk: Clerk) -> Replaced:
    """Call this once the clerk has recorded every line."""
    rows, replaced = clerk.rows, Replaced()
    voided_imports = rows.find(Import, voided=True)
    if not (voided_imports and clerk.tally.changed):
        return replaced
    clerk.writer.flush()
    arrivals = {_brokers_id(trade): trade for trade in _read(rows, clerk.tally.changed)}
    matches: list[_Match] = []
    for record in sorted(voided_imports, key=lambda one: one.valid_from, reverse=True):
        matches += _replace(clerk, record, arrivals, replaced)
    clerk.writer.flush()
    _keep_links(clerk, matches)
    return replaced


def _replace(clerk: Clerk, record: Import, arrivals: dict[str, Trade], replaced: Replaced) -> list[_Match]:
    """Match the trades of one voided import, and take their replacements out of `arrivals`."""
    # The void's transaction wrote the import's last version, and the VoidedTrade of each of its trades.
    waiting = clerk.rows.stored(VoidedTrade).filter(valid_from=record.valid_from, latest=True, replaced_by="")
    keys = dict(waiting.values_list("trade_id", "key"))
    before = Rows.as_of(clerk.writer.account, record.valid_from - 1)
    olds = _read(before, keys)
    # Linked fills had their figures in the decision's row.
    hosts = {old.merged_into: keys[old.key] for old in olds if old.is_absorbed and not old.import_id}
    olds = [old for old in olds if old.merged_into not in hosts] + _read(before, hosts)
    keys |= hosts
    is_same_file = not {file["sha256"] for file in record.files}.isdisjoint(file.sha256 for file in clerk.files)
    matches = _matches(olds, arrivals, is_same_file=is_same_file)
    for some in chunks(matches):
        trades = [Replacement(voided=keys[old.key], trade_id=new.key) for old, new in some]
        clerk.writer.record(TradesReplaced(import_id=clerk.import_id(), trades=trades))
    for old, new in matches:
        del arrivals[_brokers_id(new)]
        if _brokers_id(old) != _brokers_id(new) and (old.annotated or old.tags or old.pictures):
            _hand_on(clerk.writer, before.require(Trade, _brokers_id(old)), _brokers_id(new))
    replaced.trades += len(matches)
    replaced.annotated += sum(_has_own_word(old) for old, _ in matches)
    if matches or is_same_file:
        found = {old.key for old, _ in matches}
        replaced.stranded += [_brokers_id(old) for old in olds if old.key not in found and _has_own_word(old)]
    return matches


def _read(rows: Rows, keys: Collection[str]) -> list[Trade]:
    return [trade for some in chunks(sorted(keys)) for trade in rows.select(Trade, _COMPARED, key__in=some)]


def _brokers_id(trade: Trade) -> str:
    """Fills that are linked count under their decision's id."""
    return str(trade.link["trade_id"]) if trade.link and trade.link["is_decision"] else trade.key


def _persons_link(trade: Trade) -> str | None:
    """Return the decision that a person linked it to."""
    if not (trade.link and trade.link["basis"] == LinkBasis.PERSON):
        return None
    return trade.key if trade.link["is_decision"] else str(trade.link["trade_id"])


def _has_own_word(trade: Trade) -> bool:
    return bool(trade.annotated or trade.tags or trade.pictures or _persons_link(trade))


def _matches(olds: list[Trade], arrivals: dict[str, Trade], *, is_same_file: bool) -> list[_Match]:
    """By id, and then by the figures that no time zone changes."""
    free, matches, others = dict(arrivals), [], []
    for old in olds:
        new = free.get(_brokers_id(old))
        if new and _is_same_again(old, new):
            matches.append(_Match(old, free.pop(_brokers_id(old))))
        else:
            others.append(old)
    alike = _by_figures(free.values())
    for figures, group in _by_figures(others).items():
        matches += _paired(group, alike.get(figures, []), is_same_file=is_same_file)
    return matches


def _is_same_again(old: Trade, new: Trade) -> bool:
    """Two brokers' tickets can collide, and an open trade does not make up for a closed one."""
    is_alike = old.direction == new.direction and (old.symbol == new.symbol or old.entry_price == new.entry_price)
    return is_alike and bool(new.closed_at or not old.closed_at)


def _by_figures(trades: Collection[Trade]) -> dict[Hashable, list[Trade]]:
    groups = defaultdict(list)
    for one in sorted(trades, key=lambda trade: (trade.opened_at, _brokers_id(trade))):
        times = (_past_the_step(one.opened_at), one.closed_at and _past_the_step(one.closed_at))
        groups[one.symbol, one.direction, one.quantity, one.entry_price, one.exit_price, times].append(one)
    return dict(groups.items())


def _past_the_step(moment: datetime) -> int:
    return int(moment.timestamp()) % _ZONE_STEP


def _paired(olds: list[Trade], news: list[Trade], *, is_same_file: bool) -> Iterator[_Match]:
    """Only the same file again shows which of several like trades is which, or that a date was misread."""
    if len(olds) != len(news):
        return
    matches = list(map(_Match, olds, news))
    are_near = all(abs(old.opened_at - new.opened_at) <= _ZONES_APART for old, new in matches)
    if (are_near or is_same_file) if len(matches) == 1 else (are_near and is_same_file):
        yield from matches


def _hand_on(writer: Writer, old: Trade, trade_id: str) -> None:
    """Under an unchanged id the annotations themselves still stand. Another id gets what they came to."""
    values = {name: getattr(old, name) for name in old.annotated}
    if old.pictures:
        values["pictures"] = old.pictures
    dropped = [tag for tag in writer.rows.require(Trade, trade_id).tags if tag not in old.tags]
    if values or old.tags:
        writer.record(
            TradeAnnotated(trade_id=trade_id, request_digest="", tags=old.tags, remove_tags=dropped, **values)
        )


def _keep_links(clerk: Clerk, matches: list[_Match]) -> None:
    """A person's word on which trades are one, and which are two, outranks what the import inferred."""
    rows, writer = clerk.rows, clerk.writer
    links = [(decision_id, _brokers_id(new)) for old, new in matches if (decision_id := _persons_link(old))]
    renamed = {_brokers_id(old): _brokers_id(new) for old, new in matches if _brokers_id(old) != _brokers_id(new)}
    decisions = rows.stored(Trade).exclude(apart=[]).order_by("key").values_list("key", "apart") if renamed else []
    apart = [(decision_id, renamed[key]) for decision_id, keys in decisions for key in keys if key in renamed]
    if not (links or apart):
        return
    for settled in _doubts(clerk):
        clerk.tally.warnings.pop(settled, None)
    for decision_id, broker_id in apart:
        clerk.tally.linked -= rows.require(Trade, broker_id).merged_into == decision_id
        writer.record(TradesUnlinked(decision_id=decision_id, broker_id=broker_id, for_good=True))
    for decision_id, broker_id in links:
        _link_again(clerk, decision_id, broker_id)
    writer.flush()
    clerk.tally.warnings |= dict.fromkeys(_doubts(clerk))


def _link_again(clerk: Clerk, decision_id: str, broker_id: str) -> None:
    rows, writer = clerk.rows, clerk.writer
    if rows.require(Trade, broker_id).merged_into != decision_id:
        for key in (decision_id, broker_id):
            link = rows.require(Trade, key).link
            if link and link["basis"] == LinkBasis.INFERRED:
                ends = (key, link["trade_id"]) if link["is_decision"] else (link["trade_id"], key)
                reason = "A person had linked it to another."
                writer.record(TradesUnlinked(decision_id=ends[0], broker_id=ends[1], for_good=False, reason=reason))
                clerk.tally.linked -= link["index"] >= writer.log.start
        decision, broker = rows.require(Trade, decision_id), rows.require(Trade, broker_id)
        is_free = is_lone_decision(decision) and is_lone_broker(broker)
        if not (is_free and Pair(Witness.of(decision), Witness.of(broker)).is_compatible):
            clerk.tally.warnings[f"{broker_id} could not be linked to the decision {decision_id} again."] = None
            return
        clerk.tally.linked += 1
    writer.record(TradesLinked(decision_id=decision_id, broker_id=broker_id, basis=LinkBasis.PERSON))


def _doubts(clerk: Clerk) -> list[str]:
    clerk.rows.preload(Trade, clerk.tally.touched)
    trades = (following_merges(clerk.rows, key) for key in clerk.tally.touched)
    return doubts_about(clerk.rows, [Witness.of(trade) for trade in trades if is_lone_broker(trade)])
