"""Invented traders with a known edge, or none, as the columns that the pattern search reads."""

from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np
from numpy.random import Generator

from memory.learning.patterns.search import Search
from memory.performance.cache import Columns, micros
from memory.performance.columns import DAY, SECOND, Closed
from memory.performance.metrics import Floats

TRADES, A_DAY = 500, 5
EDGE = {"session": "london"}

_MINUTE = 60 * SECOND
_LABELS = {
    "strategy": ["Breakout", "Pullback", "Fade", "Trend"],
    "session": ["london", "asian", "newyork"],
    "symbol": ["XAUUSD", "EURUSD", "BTCUSDT"],
    "direction": ["long", "short"],
    "regime": ["trending", "ranging", "transitioning"],
    "volatility": ["low", "normal", "high"],
}

Results = Callable[[Generator, dict[str, np.ndarray]], Floats]


def _bets(random: Generator, chance: Floats) -> Floats:
    return np.where(random.random(len(chance)) < chance, 1.5, -1) + random.normal(0, 0.1, len(chance))


def no_edge(random: Generator, labels: dict[str, np.ndarray]) -> Floats:
    return _bets(random, np.full(len(labels["session"]), 0.4))


def heavy_tails(random: Generator, labels: dict[str, np.ndarray]) -> Floats:
    """Student's t with 2 degrees of freedom, which has no variance."""
    return random.standard_t(2, len(labels["session"]))


def rare_windfalls(random: Generator, labels: dict[str, np.ndarray]) -> Floats:
    """A quarter win, with Pareto sizes."""
    n = len(labels["session"])
    return np.where(random.random(n) < 0.25, 1 + random.pareto(1.5, n), -1)


def session_edge(random: Generator, labels: dict[str, np.ndarray]) -> Floats:
    return _bets(random, np.where(labels["session"] == 0, 0.6, 0.35))


def trader(seed: int, results: Results, *, most_in_burst: int = 1, in_r: bool = True) -> Closed:
    """A burst is one idea, entered up to `most_in_burst` times a minute apart. Its trades end alike."""
    random = np.random.default_rng(seed)
    labels = {name: random.integers(len(values), size=TRADES) for name, values in _LABELS.items()}
    idea = np.repeat(np.arange(TRADES), random.integers(1, most_in_burst + 1, TRADES))[:TRADES]
    r = results(random, labels)[idea] * random.uniform(0.95, 1.05, TRADES)
    day, slot = np.divmod(idea, A_DAY)
    start = micros(datetime(2025, 1, 6, tzinfo=UTC)) + (day + day // 5 * 2) * DAY
    opened = start + (slot * 240 + np.arange(TRADES) - idea.searchsorted(idea)) * _MINUTE
    arrays = {name: codes[idea] for name, codes in labels.items()} | {
        "key": np.array([f"T-{number:04}" for number in range(TRADES)], object),
        "strategy_key": labels["strategy"][idea],
        "currency": np.zeros(TRADES, int),
        "result": np.where(np.abs(r) <= 0.05, 2, r < 0),
        "r": r if in_r else np.full(TRADES, np.nan),
        "net_pnl": r * 100,
        "confidence": random.uniform(0.3, 0.9, TRADES)[idea],
        "relabelled": np.zeros(TRADES, bool),
        "opened_at": opened,
        "at": opened + 90 * _MINUTE,
        **dict.fromkeys(["sealed", "timed", "exit_timed"], np.ones(TRADES, bool)),
    }
    names = _LABELS | {"strategy_key": _LABELS["strategy"], "currency": ["USD"], "result": ["win", "loss", "breakeven"]}
    return Closed(Columns(0, arrays, names, np.arange(TRADES), {}), np.arange(TRADES))


def first_established(trades: Closed, segment: dict[str, str] | None = None, every: int = 1) -> int | None:
    """After how many trades a reflection first shows an established pattern. It runs after every `every` days."""
    ends = np.append(np.flatnonzero(np.diff(trades["at"] // DAY)) + 1, len(trades))
    for end in ends[::-every][::-1].tolist():
        found = Search.of(trades.only(slice(end)), UTC).established
        if any(segment in (None, pattern.segment) for pattern in found):
            return int(end)
    return None
