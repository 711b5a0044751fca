"""Affective memory: confidence, drawdown, streaks, risk appetite and signs of tilt."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from memory.amounts import ZERO, plain
from memory.learning.scope import Memory
from memory.models import Trade
from memory.performance.cache import micros, moment_of
from memory.performance.columns import Closed
from memory.performance.equity import UNKNOWN, Equity
from memory.performance.metrics import Figure
from memory.words import Status

NEWEST_WEIGHT = 0.3
WATCHED_ENTRIES = 5
LOOKED_BACK = 10  # closed trades, for the last one in the same symbol
SIZING_UP = 1.5
FAST_REENTRY = timedelta(minutes=15)
LONG_STREAK = 3
DEEP_DRAWDOWN, RUINOUS_DRAWDOWN = 0.1, 0.3

_FORGOTTEN = 120  # results further back weigh less than a float can show


@dataclass(frozen=True)
class TiltSign:
    sign: str  # sized_up or fast_reentry
    trade_id: str
    after_trade_id: str
    at: datetime
    message: str
    is_latest: bool


def streak(trades: Closed) -> int:
    """Wins in a row, or below 0 losses. A breakeven neither adds to it nor ends it."""
    won = trades.won[trades.won | trades.lost][::-1]
    if not len(won):
        return 0
    return (int((won != won[0]).argmax()) or len(won)) * (1 if won[0] else -1)


@dataclass(frozen=True)
class Mood:
    memory: Memory
    stopped: bool = False  # today's loss has reached a limit
    assumed_balance: float | None = None

    @cached_property
    def trades(self) -> Closed:
        return self.memory.history.priced

    @cached_property
    def equity(self) -> Equity:
        return replace(self.memory.equity, assumed=self.assumed_balance)

    @cached_property
    def streak(self) -> int:
        return self.trades.derive("streak", lambda: streak(self.trades))

    @property
    def wins(self) -> int:
        return max(self.streak, 0)

    @property
    def losses(self) -> int:
        return max(-self.streak, 0)

    @property
    def confidence(self) -> float:
        """A moving average of results from 0.5: a win is 1, a breakeven 0.5 and a loss 0."""
        recent, level = self.trades.only(slice(-_FORGOTTEN, None)), 0.5
        for result in np.where(recent.won, 1, np.where(recent.lost, 0, 0.5)):
            level += NEWEST_WEIGHT * (float(result) - level)
        return level

    @cached_property
    def drawdown(self) -> Figure:
        """From 0 to 1: how far the time-weighted index is under its peak now."""
        trades = self.trades.having(currency=self.equity.currency)
        if not trades:
            return Figure(0)
        drawdown = self.equity.drawdown_now(trades)
        return Figure(None, UNKNOWN) if drawdown is None else Figure(drawdown)

    @cached_property
    def current_equity(self) -> float | None:
        end = self.memory.selection.period.get("at__lte")
        return self.equity.at(micros(end) if end else np.iinfo(np.int64).max)

    @property
    def peak_equity(self) -> float | None:
        """What today's equity would be at the peak, so a withdrawal does not look like a loss."""
        if self.current_equity is None or self.drawdown.value is None or self.drawdown.value >= 1:
            return None
        return self.current_equity / (1 - self.drawdown.value)

    @property
    def risk_appetite(self) -> float:
        """1 when nothing weighs on it, and never under 0.1."""
        by_drawdown = 1 - ((self.drawdown.value or 0) / RUINOUS_DRAWDOWN) ** 2
        return max(min(by_drawdown, 1 - 0.15 * max(self.losses - 1, 0)), 0.1)

    @cached_property
    def tilt(self) -> list[TiltSign]:
        """In the latest entries, open ones included, newest first."""
        selection = self.memory.selection
        entered = selection.of_domain().filter(status__in=(Status.OPEN, Status.CLOSED))
        if end := selection.period.get("at__lte"):
            entered = entered.filter(opened_at__lte=end)
        latest = entered.order_by("-opened_at", "-valid_from")[:WATCHED_ENTRIES]
        return [sign for number, trade in enumerate(latest) for sign in self._signs(trade, is_latest=not number)]

    @cached_property
    def verdict(self) -> tuple[str, list[str]]:
        """A word on risk and process, with its reasons."""
        drawdown = self.drawdown.value or 0
        stop = ["Today's loss has reached its limit."] * self.stopped
        under = [f"Equity is {drawdown:.1%} under its peak."]
        if stop or drawdown >= RUINOUS_DRAWDOWN:
            return "stop_trading", stop + under * (drawdown >= RUINOUS_DRAWDOWN)
        reasons = [f"{self.losses} losses in a row."] * (self.losses >= LONG_STREAK) + under * (
            drawdown >= DEEP_DRAWDOWN
        )
        reasons += [sign.message for sign in self.tilt if sign.is_latest and sign.sign == "sized_up"]
        return "reduce_size" if reasons else "normal", reasons

    def _signs(self, trade: Trade, *, is_latest: bool) -> list[TiltSign]:
        ended = self.trades.closed_by(micros(trade.opened_at))
        earlier = self.trades.only(slice(max(ended - LOOKED_BACK, 0), ended))
        earlier = earlier.only(earlier["key"] != trade.key)
        last, alike = earlier.only(slice(-1, None)), earlier.having(symbol=trade.symbol).only(slice(-1, None))
        found = {}
        if alike.lost.any() and float(trade.quantity or 0) >= (size := alike["quantity"][0]) * SIZING_UP - 1e-12:
            found["sized_up"] = alike["key"][0], f"went from a size of {size:g} to {plain(trade.quantity or ZERO)}"
        if trade.timed and last.lost.any() and (gap := trade.opened_at - moment_of(last["at"][0])) <= FAST_REENTRY:
            found["fast_reentry"] = last["key"][0], f"was entered {gap // timedelta(minutes=1)} min"
        return [
            TiltSign(
                sign, trade.key, loser, trade.opened_at, f"{trade.key} {text} after the loss of {loser}.", is_latest
            )
            for sign, (loser, text) in found.items()
        ]
