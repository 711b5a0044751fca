"""Semantic memory: what each strategy has done, by symbol, session and regime. It describes, and claims no edge."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from memory import sessions
from memory.amounts import money
from memory.evaluation.estimates import FEWEST_USES, Interval, mean_interval, wilson
from memory.performance.columns import Closed


@dataclass(frozen=True)
class _Sums:
    wins: int
    losses: int
    net: dict[str, float]
    with_r: int
    mean_r: float | None
    mean_r_interval: Interval | None

    @classmethod
    def of(cls, trades: Closed) -> Self:
        rs = trades["r"]
        rs = rs[np.isfinite(rs)]
        net = {name: round(float(part["net_pnl"].sum()), 8) for (name,), part in trades.groups("currency")}
        wins, losses = (int(np.count_nonzero(mask)) for mask in (trades.won, trades.lost))
        return cls(wins, losses, net, len(rs), float(rs.mean()) if len(rs) else None, mean_interval(rs))


@dataclass(frozen=True)
class Record:
    """How one or more trades with a known P&L went."""

    trades: Closed

    @property
    def n(self) -> int:
        return len(self.trades)

    @cached_property
    def _sums(self) -> _Sums:
        return self.trades.derive("record", lambda: _Sums.of(self.trades))

    @property
    def wins(self) -> int:
        return self._sums.wins

    @property
    def losses(self) -> int:
        return self._sums.losses

    @property
    def breakeven(self) -> int:
        return self.n - self.wins - self.losses

    @property
    def win_rate(self) -> float:
        return self.wins / self.n

    @property
    def wilson(self) -> Interval:
        return wilson(self.wins, self.n)

    @property
    def net(self) -> dict[str, float]:
        return dict(self._sums.net)

    @property
    def mean_r(self) -> float | None:
        return self._sums.mean_r

    @property
    def mean_r_interval(self) -> Interval | None:
        return self._sums.mean_r_interval

    @property
    def in_words(self) -> str:
        """Continues a sentence that names the trades."""
        low, high = self.wilson
        results = [
            f"{'made' if net > 0 else 'lost'} {money(abs(net))} {currency}" if net else f"broke even in {currency}"
            for currency, net in self.net.items()
        ]
        text = (
            f"won {self.wins:,} of {self.n:,} trade{'s' * (self.n != 1)} "
            f"({self.win_rate:.1%}; 95% interval {low:.1%} to {high:.1%}) and {' and '.join(results)}"
        )
        if self.mean_r is not None:
            text += f", at a mean of {self.mean_r:+.2f}R" + (
                f" over the {self._sums.with_r:,} with an R" if self._sums.with_r < self.n else ""
            )
        return f"{text}." + (" That is too few to tell from luck." if self.n < FEWEST_USES else "")


@dataclass(frozen=True)
class Belief:
    strategy: str
    symbol: str
    record: Record
    session: str = ""
    regime: str = ""

    @property
    def id(self) -> str:
        about = [self.strategy.casefold(), self.symbol, self.session, self.regime]
        return "belief-" + hashlib.sha256(json.dumps(about).encode()).hexdigest()[:12]

    @property
    def where(self) -> str:
        if self.session:
            return f"in the {sessions.label(self.session)} session"
        return f"in a {self.regime.replace('_', ' ')} regime" if self.regime else ""

    @property
    def proposition(self) -> str:
        subject = [self.strategy or "Trades with no strategy", f"on {self.symbol}", self.where]
        return " ".join(filter(None, [*subject, self.record.in_words]))


def beliefs(episodes: Closed, pooled_as: str = "") -> Iterator[Belief]:
    """Each strategy in each symbol, followed by the same in each session and each regime.

    `pooled_as` names the one symbol that they all are, under several brokers' spellings.
    """
    for _, trades in episodes.priced.groups("strategy_key", *([] if pooled_as else ["symbol"])):
        strategy, symbol = trades.label("strategy"), pooled_as or trades.label("symbol")
        yield Belief(strategy, symbol, Record(trades))
        for (session,), part in trades.groups("session"):
            if session:
                yield Belief(strategy, symbol, Record(part), session=session)
        for (regime,), part in trades.groups("regime"):
            if regime:
                yield Belief(strategy, symbol, Record(part), regime=regime)
