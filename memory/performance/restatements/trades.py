"""Trades whose past has changed. One that merely went on, as an open trade does when it closes, has not."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from memory.amounts import ZERO, exactly
from memory.facts.rows import Rows
from memory.models import Trade
from memory.performance.restatements.progress import Progress, causes_between, progress_of
from memory.performance.restatements.restatement import Changes, Restatement, Tellings, differences, moved
from memory.words import Status

# Later trading leaves these alone, or else changes them for the trade's whole life.
_LABELS = ("strategy", "tags", "domain", "mode")
_OF_POSITION = ("origin", "currency", "symbol", "multiplier", "attested")
_OF_ENTRY = ("opened_at", "quantity", "entry_price", "direction")
_EVERY = (
    *("status", "net_pnl", "r", "result", "exit_price", "fees", "funding", "closed_at", "breached", "agent"),
    *(*_OF_ENTRY, *_LABELS, *_OF_POSITION, "stop", "regime", "confidence", "session"),
)
_READ = ("key", "at", "position", "funding_paid", "annotated", *_EVERY)
_ENDINGS: dict[str, str] = {Status.VOID: "voided", Status.MERGED: "merged"}


def restated_trades(tellings: Tellings, keys: list[str], *, with_causes: bool = True) -> dict[str, Restatement]:
    """Return those of a chunk of trades that are restated. Without causes, no closed trade's fills are read."""
    earlier, later = tellings.earlier, tellings.later
    before = {trade.key: trade for trade in earlier.select(Trade, _READ, key__in=keys)}
    now = later.select(Trade, _READ, key__in=keys)
    # The view showed all that had been recorded, even what a fast clock had dated after its moment.
    until = dict.fromkeys(keys, tellings.moment) | {key: max(tellings.moment, one.at) for key, one in before.items()}
    unfinished = {key for key, trade in before.items() if trade.status != Status.CLOSED}

    def progress(rows: Rows, trades: list[Trade]) -> dict[str, Progress]:
        counted = [trade for trade in trades if trade.status in Trade.COUNTED]
        return progress_of(rows, [trade for trade in counted if with_causes or trade.key in unfinished], until)

    with exactly():
        had, has = progress(earlier, list(before.values())), progress(later, now)
        pairs = [
            _Pair(before.get(one.key), one, had.get(one.key, Progress()), has.get(one.key, Progress()), until[one.key])
            for one in now
        ]
        return {pair.now.key: found for pair in pairs if (found := pair.restatement())}


@dataclass(frozen=True)
class _Pair:
    before: Trade | None
    now: Trade
    had: Progress
    has: Progress
    until: datetime

    def restatement(self) -> Restatement | None:
        before, now = self.before, self.now
        if before is None or before.status not in Trade.COUNTED:
            return self._late()
        causes = causes_between(self.had, self.has) if now.status in Trade.COUNTED else []
        if self._went_on and before.status != Status.CLOSED:
            changes = self._lasting_changes(before)
        else:
            changes = differences(before, now, _EVERY)
        if not (changes or causes):
            return None
        net = self._net_by_then()
        if self._went_on:
            changes.pop("net_pnl", None)
            changes = ({"net_pnl": (before.net_pnl, net)} if net != before.net_pnl else {}) | changes
        amounts = moved({before.currency: before.net_pnl}, {now.currency: net})
        kind = _ENDINGS.get(now.status, "changed")
        return Restatement("trade", now.key, kind, changes, now.symbol, now.mode, amounts, causes=causes)

    @property
    def _went_on(self) -> bool:
        if self.now.status not in Trade.COUNTED:
            return False
        return self.now.at > self.until or (self.now.status != Status.CLOSED and self.has.has_later_steps)

    def _late(self) -> Restatement | None:
        before, now = self.before, self.now
        if now.status not in Trade.COUNTED or now.opened_at > self.until:
            return None
        is_done = now.closed_at is not None and now.closed_at <= self.until
        if before and before.status == Status.PREVIEWED and not (self.has.steps or is_done):
            return None  # a preview that was confirmed later has only gone on
        amounts = moved({}, {now.currency: self._net_by_then()})
        return Restatement("trade", now.key, "late", {}, now.symbol, now.mode, amounts)

    def _lasting_changes(self, before: Trade) -> Changes:
        names = list(_LABELS)
        if before.position:
            names += _OF_POSITION
        if self.now.opened_at <= self.until:
            # Fills and splits give a position its size, and they are compared one by one.
            names += ["opened_at"] if self.now.position else _OF_ENTRY
        if "stop" in self.now.annotated:
            names.append("stop")  # one that came with the decision moves only with a split
        return differences(before, self.now, names)

    def _net_by_then(self) -> Decimal | None:
        if self.now.status not in Trade.COUNTED:
            return None
        if not self._went_on:
            return self.now.net_pnl
        before = self.before
        if before is None or before.status != Status.OPEN or before.net_pnl is None:
            return self.has.net
        if self.has.net is None and self.now.position and self.has.steps:
            return None
        # An open trade from a statement has costs that are in no step.
        return before.net_pnl - (self.had.net or ZERO) + (self.has.net or ZERO)
