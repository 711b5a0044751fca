"""Affective memory: confidence, drawdown, streaks, risk appetite and signs of tilt."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from memory.amounts import ZERO, plain
from memory.learning.scope import Memory, with_results
from memory.models import Trade
from memory.performance.agents_cash import LEFT_OUT, has_agents_cash, limiting_curves
from memory.performance.answers import until_results_change
from memory.performance.equity_now import Standing, standing
from memory.performance.frames import Frame
from memory.performance.trade_table import closed_trades, unclaimed_trades
from memory.selection.filters import RESULTS
from memory.selection.trades import Selection
from memory.words import Result, Status

NEWEST_WEIGHT = 0.3
WATCHED_ENTRIES = 5
LOOKED_BACK = 10  # closed trades, for the last one in the same symbol
SIZING_UP = Decimal("1.5")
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


@dataclass(frozen=True)
class Form:
    """How the latest trades went."""

    trades: int
    streak: int  # wins in a row, or below 0 losses; a breakeven neither adds to it nor ends it
    confidence: float  # a moving average of results from 0.5: a win is 1, a breakeven 0.5 and a loss 0
    has_just_lost: bool

    @property
    def wins(self) -> int:
        return max(self.streak, 0)

    @property
    def losses(self) -> int:
        return max(-self.streak, 0)


@until_results_change
def form(selection: Selection) -> Form:
    return _form_of(closed_trades(with_results(selection), "won", "lost"))


def _form_of(trades: Frame) -> Form:
    won, lost = trades["won"].to_numpy(), trades["lost"].to_numpy()
    level = 0.5
    for is_win, is_loss in zip(won[-_FORGOTTEN:].tolist(), lost[-_FORGOTTEN:].tolist(), strict=True):
        level += NEWEST_WEIGHT * ((1 + is_win - is_loss) / 2 - level)
    newest_first = won[won | lost][::-1]
    if not len(newest_first):
        return Form(len(trades), 0, level, False)
    length = int(np.argmax(newest_first != newest_first[0])) or len(newest_first)
    return Form(len(trades), length if newest_first[0] else -length, level, bool(lost[-1]))


@dataclass(frozen=True)
class Strain:
    """What the advice on size rests on. As with the cuts, an agent's word on cash cannot ease it."""

    losses: int
    drawdown: float


@until_results_change
def strain(selection: Selection, assumed_balance: float | None) -> Strain:
    losses, drawdown = _losses_in_a_row(selection), standing(selection, assumed_balance).drawdown.value or 0
    if has_agents_cash(selection):
        drawdown = max(drawdown, *(one.drawdown_now.value or 0 for one in limiting_curves(selection, assumed_balance)))
    return Strain(losses, round(drawdown, 12))  # as a float, a fall from 1,000 to 900 is just under 10%


def _losses_in_a_row(selection: Selection) -> int:
    losses = form(selection).losses
    if has_agents_cash(selection):
        return max(losses, _form_of(unclaimed_trades(with_results(selection), "won", "lost")).losses)
    return losses


@dataclass(frozen=True)
class Mood:
    memory: Memory
    stops: tuple[str, ...] = ()  # why the limits refuse entries
    assumed_balance: float | None = None
    agent: str | None = None  # whose streaks and tilt these are. Equity is shared, so it stays the account's

    @cached_property
    def history(self) -> Selection:
        return self.memory.history.having(agent=self.agent) if self.agent else self.memory.history

    @cached_property
    def form(self) -> Form:
        return form(self.history)

    @cached_property
    def standing(self) -> Standing:
        return standing(self.memory.history, self.assumed_balance)

    @cached_property
    def strain(self) -> Strain:
        shared = strain(self.memory.history, self.assumed_balance)
        return Strain(_losses_in_a_row(self.history), shared.drawdown) if self.agent else shared

    @property
    def risk_appetite(self) -> float:
        """1 when nothing weighs on it, and never under 0.1."""
        by_drawdown = 1 - (self.strain.drawdown / RUINOUS_DRAWDOWN) ** 2
        return max(min(by_drawdown, 1 - 0.15 * max(self.strain.losses - 1, 0)), 0.1)

    @cached_property
    def tilt(self) -> list[TiltSign]:
        """In the latest entries, open ones included, newest first."""
        history = self.history
        entered = history.without("at", "status").trades().filter(status__in=(Status.OPEN, Status.CLOSED))
        if end := history.period.get("at__lte"):
            entered = entered.filter(opened_at__lte=end)
        # A later close gives a trade a new row, which must not reorder a run's past.
        latest = entered.order_by("-opened_at", "-decision_index" if history.run else "-valid_from")
        watched = latest.only("key", "symbol", "quantity", "timed", "opened_at")[:WATCHED_ENTRIES]
        closed = history.trades().filter(result__in=RESULTS).order_by("-at", "-key")
        results = closed.values_list("at", "key", "symbol", "quantity", "result", named=True)
        return [sign for number, trade in enumerate(watched) for sign in _signs(trade, results, is_latest=not number)]

    @cached_property
    def verdict(self) -> tuple[str, list[str]]:
        """A word on risk and process, with its reasons."""
        drawdown, losses, reasons = self.strain.drawdown, self.strain.losses, list(self.stops)
        under = f"Equity is {drawdown:.1%} under its peak."
        if drawdown > round(self.standing.drawdown.value or 0, 12):
            under += f" {LEFT_OUT}"
        if drawdown >= RUINOUS_DRAWDOWN:
            reasons.append(under)
        if reasons:
            return "stop_trading", reasons
        if losses >= LONG_STREAK:
            reasons.append(f"{losses} losses in a row." + f" {LEFT_OUT}" * (losses > self.form.losses))
        if drawdown >= DEEP_DRAWDOWN:
            reasons.append(under)
        reasons += [sign.message for sign in self.tilt if sign.is_latest and sign.sign == "sized_up"]
        return "reduce_size" if reasons else "normal", reasons


def _signs(trade: Trade, results: QuerySet[Trade, Any], *, is_latest: bool) -> list[TiltSign]:
    earlier = results.filter(at__lte=trade.opened_at).exclude(key=trade.key)
    newest_first = sorted(earlier[:LOOKED_BACK], key=attrgetter("at", "key"), reverse=True)
    last = next(iter(newest_first), None)
    alike = next((one for one in newest_first if one.symbol == trade.symbol), None)
    found, size = {}, trade.quantity or ZERO
    if alike and alike.result == Result.LOSS and alike.quantity and size >= alike.quantity * SIZING_UP:
        found["sized_up"] = alike.key, f"went from a size of {plain(alike.quantity)} to {plain(size)}"
    if trade.timed and last and last.result == Result.LOSS and trade.opened_at - last.at <= FAST_REENTRY:
        found["fast_reentry"] = last.key, f"was entered {(trade.opened_at - last.at) // timedelta(minutes=1)} min"
    signs = []
    for sign, (loser, text) in found.items():
        message = f"{trade.key} {text} after the loss of {loser}."
        signs.append(TiltSign(sign, trade.key, loser, trade.opened_at, message, is_latest))
    return signs
