"""Invented traders with a known edge, or none, as the columns that the pattern search reads."""

from collections.abc import Callable
from datetime import UTC

import numpy as np
import pandas as pd
from numpy.random import Generator

from memory.learning.patterns.observations import Observations
from memory.learning.patterns.search import Search
from memory.performance.figures import GAIN, LOSS, Kind, kind_column
from memory.performance.frames import Floats, Frame

TRADES, A_DAY = 500, 5
EDGE = {"session": "london"}
BAD_STRATEGY, ITS_SESSION = {"strategy": "Fade"}, {"session": "asian"}

_MINUTE, _DAY = np.timedelta64(1, "m"), np.timedelta64(1, "D")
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


def bad_strategy(random: Generator, labels: dict[str, np.ndarray], session_costs: bool = False) -> Floats:
    """It wins 15% and the others 50%. It moves about 80% of its trades to one session, and as many to one symbol."""
    is_bad = labels["strategy"] == 2
    for name in ("session", "symbol"):
        labels[name][is_bad & (random.random(len(is_bad)) < 0.7)] = 1
    cost = np.where(is_bad, 0.1, 0.25) * (labels["session"] == 1) * session_costs
    return _bets(random, np.where(is_bad, 0.15, 0.5) - cost)


def bad_strategy_and_session(random: Generator, labels: dict[str, np.ndarray]) -> Floats:
    """That session also costs 25 points of win rate by itself, and 10 in the bad strategy."""
    return bad_strategy(random, labels, session_costs=True)


def trader(seed: int, results: Results, *, most_in_burst: int = 1, in_r: bool = True) -> Frame:
    """A burst is one idea, entered up to `most_in_burst` times a minute apart. Its trades end alike."""
    random = np.random.default_rng(seed)
    labels = {name: random.integers(len(values), size=TRADES) for name, values in _LABELS.items()}
    idea = np.repeat(np.arange(TRADES), random.integers(1, most_in_burst + 1, TRADES))[:TRADES]
    r = results(random, labels)[idea] * random.uniform(0.95, 1.05, TRADES)
    day, slot = np.divmod(idea, A_DAY)
    start = np.datetime64("2025-01-06", "us") + (day + day // 5 * 2) * _DAY
    opened = start + (slot * 240 + np.arange(TRADES) - idea.searchsorted(idea)) * _MINUTE
    result, side = np.where(np.abs(r) <= 0.05, "breakeven", np.where(r < 0, "loss", "win")), np.where(r < 0, LOSS, GAIN)
    kinds = [Kind("USD", "closed", str(won), str(pnl), str(pnl) * in_r) for won, pnl in zip(result, side, strict=True)]
    named = {name: pd.Categorical.from_codes(codes[idea], pd.Index(_LABELS[name])) for name, codes in labels.items()}
    return pd.DataFrame(
        {
            **named,
            "kind": kind_column(kinds),
            "product": named["symbol"],
            "strategy_key": named["strategy"].rename_categories(str.casefold),
            "currency": "USD",
            "won": result == "win",
            "lost": result == "loss",
            "r": r if in_r else np.nan,
            "net_pnl": r * 100,
            "net_micros": (r * 10**8).astype(int),
            "confidence": random.uniform(0.3, 0.9, TRADES)[idea],
            "opened_at": opened,
            "at": opened + 90 * _MINUTE,
            "relabelled": False,
            "sealed": True,
            "timed": True,
        }
    )


def day_ends(trades: Frame, every: int = 1) -> list[int]:
    """How many trades had closed by the end of every `every` days, up to the last."""
    ends = np.append(np.flatnonzero(np.diff(trades["at"].dt.floor("D").astype(int))) + 1, len(trades))
    return [int(end) for end in ends[::-every][::-1]]


def first_established(trades: Frame, segment: dict[str, str] | None = None, every: int = 1) -> int | None:
    """After how many trades a reflection first shows an established pattern. It runs after every `every` days."""
    whole = _search(trades)
    # The last search retraces every earlier one with the same segments, unless results are scaled by their median.
    is_quiet = whole.observations.in_r and all(pattern.finding.established is None for pattern in whole.patterns)
    for end in day_ends(trades, every):
        done = _search(trades.head(end))
        if any(segment in (None, pattern.segment) for pattern in done.established):
            return int(end)
        if is_quiet and done.segments_searched == whole.segments_searched:
            break
    return None


def established(trades: Frame) -> list[dict[str, str]]:
    return [pattern.segment for pattern in _search(trades).established]


def _search(trades: Frame) -> Search:
    return Search(Observations.of(trades, np.arange(len(trades)), UTC))
