"""The cuts that a backtest run's results call for at one of its moments. Pure.

They are those of a live streak or drawdown. They are worked out for each question and never recorded, since a run may
be asked about any of its moments.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from memory.models import Adjustment
from memory.risk.adaptive import DRAWDOWNS, MOST_EVIDENCE, RECOVERING_WINS, STREAK_DAYS, STREAKS
from memory.words import Mode, Result, ReviewStatus

_STREAK_LASTS = timedelta(days=STREAK_DAYS)


class Close(NamedTuple):
    at: datetime
    trade_id: str
    result: str
    net: Decimal  # in the account's currency


class Cut(NamedTuple):
    name: str
    adjustment_type: str
    factor: Decimal
    reason: str
    recovery: str
    evidence: Sequence[Close]  # the last of them called for it
    expires_at: datetime | None = None

    def of(self, parameter: str, own: Decimal) -> Adjustment:
        """Return it as an adjustment of one of the user's limits. The row is never stored."""
        at = self.evidence[-1].at
        return Adjustment(
            **{name: getattr(self, name) for name in ("adjustment_type", "factor", "reason", "recovery", "expires_at")},
            key=self.name,
            mode=Mode.BACKTEST,
            segment={},
            parameter=parameter,
            old_value=own,
            new_value=own * self.factor,
            evidence=[one.trade_id for one in self.evidence[-MOST_EVIDENCE:]],
            status=ReviewStatus.APPLIED,
            at=at,
            created_at=at,
            applied_at=at,
        )


def cuts_at(moment: datetime, closes: Sequence[Close], balance: Decimal | None) -> list[Cut]:
    """`closes` are all up to that moment, oldest first. A drawdown needs the starting balance."""
    streaks = [cut for cut in _of_streaks(closes) if cut.expires_at and moment < cut.expires_at]
    return streaks + ([] if balance is None else _of_drawdown(closes, balance))


def _of_streaks(closes: Sequence[Close]) -> Iterator[Cut]:
    streaks: list[list[Close]] = [[]]
    for close in closes:
        if close.result == Result.WIN:
            streaks.append([])
        elif close.result == Result.LOSS:
            streaks[-1].append(close)
    for losses in streaks[-RECOVERING_WINS:]:
        for length, factor in STREAKS.items():
            if len(losses) >= length:
                counted = losses[: _latest_trigger(losses, length - 1) + 1]
                reason = f"{len(counted)} losses in a row."
                recovery = f"It ends after {RECOVERING_WINS} wins, or {STREAK_DAYS} days."
                ends = counted[-1].at + _STREAK_LASTS
                yield Cut(f"RUN-streak-{length}", "streak_reduce", factor, reason, recovery, counted, ends)


def _latest_trigger(losses: list[Close], first: int) -> int:
    """A streak that goes on after its cut has run out calls for another."""
    latest = first
    for number in range(first, len(losses)):
        if losses[number].at >= losses[latest].at + _STREAK_LASTS:
            latest = number
    return latest


def _of_drawdown(closes: Sequence[Close], balance: Decimal) -> list[Cut]:
    standing: dict[float, Cut] = {}
    equity = peak = balance
    after_peak = 0
    for count, close in enumerate(closes, 1):
        is_ruined = min(equity, equity + close.net) <= 0
        equity += close.net
        # Once nothing is owed any more, the drawdown starts afresh.
        peak = equity if is_ruined else max(peak, equity)
        depth = 1 if is_ruined else round(float(1 - equity / peak), 12)
        if not depth:
            after_peak = count
        for (deep, shallow), factor in DRAWDOWNS.items():
            if depth < shallow:
                standing.pop(deep, None)
            elif depth >= deep and deep not in standing:
                reason = f"Equity fell {depth:.1%} under its peak."
                recovery = f"It ends when the drawdown is under {shallow:.0%}."
                name = f"RUN-drawdown-{deep * 100:.0f}"
                standing[deep] = Cut(name, "drawdown_reduce", factor, reason, recovery, closes[after_peak:count])
    return list(standing.values())
