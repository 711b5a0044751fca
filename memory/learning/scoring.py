"""The recall score of every episode at once. Pure. docs/memory.md gives the same in words."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from memory.journal.setups import Setup, regime_parts
from memory.journal.terms import SESSION_WORDS, stem
from memory.performance.cache import Positions, micros
from memory.performance.columns import DAY, Closed, Mask
from memory.performance.metrics import Floats

WEIGHTS = {"outcome": 0.4, "similarity": 0.3, "recency": 0.2, "calibration": 0.1}
LIKENESS = {
    "words": 0.4,
    "regime": 0.15,
    "session": 0.15,
    "direction": 0.1,
    "volatility": 0.1,
    "atr": 0.05,
    "trend": 0.05,
}
HALF_LIFE_DAYS = 30
UNKNOWN = 0.5
SIMILAR_FROM = 0.5

_DEFINING = ("session", "regime", "direction")


@dataclass(frozen=True)
class Scores:
    episodes: Closed
    setup: Setup
    direction: str
    now: datetime

    @cached_property
    def words(self) -> list[str]:
        """One for each stem."""
        return list({stem(word): word for word in reversed(self.setup.words)}.values())[::-1]

    @cached_property
    def hits(self) -> dict[str, np.ndarray]:
        return {word: self.episodes.columns.with_word(word)[self.episodes.rows] for word in self.words}

    @cached_property
    def likeness(self) -> dict[str, Floats]:
        """The parts of similarity, for whatever the query states."""
        episodes, setup = self.episodes, self.setup
        parts: dict[str, Floats] = {"words": np.mean(list(self.hits.values()), axis=0)} if self.words else {}
        wanted = {
            "session": setup.session,
            "direction": self.direction,
            "volatility": setup.volatility,
            "trend": setup.trend,
        }
        parts |= {column: self._alike(column, value) for column, value in wanted.items() if value}
        if setup.regime:
            # Its direction counts as the trend.
            family = regime_parts(setup.regime)[0]
            parts["regime"] = episodes.rated(
                "regime", lambda name: float(regime_parts(name)[0] == family) if name else UNKNOWN
            )
        if setup.atr:
            ratio = episodes["atr"] / float(setup.atr)
            parts["atr"] = np.nan_to_num(np.minimum(ratio, 1 / ratio), nan=UNKNOWN)
        return {name: parts[name] for name in LIKENESS if name in parts}

    @cached_property
    def parts(self) -> dict[str, Floats]:
        episodes = self.episodes
        age = np.maximum(micros(self.now) - episodes["at"], 0) / DAY
        return {
            "outcome": episodes.derive("outcome", self._outcome, len),
            "similarity": self._similarity(),
            "recency": np.exp2(-age / HALF_LIFE_DAYS),
            "calibration": episodes.derive("calibration", self._calibration, len),
        }

    @cached_property
    def total(self) -> Floats:
        return np.asarray(sum(weight * self.parts[name] for name, weight in WEIGHTS.items()))

    @cached_property
    def is_similar(self) -> Mask:
        """Something agrees, and no defining label differs. Only a word other than a session's shows the setup."""
        labels = np.array([part for name, part in self.likeness.items() if name != "words"] or [self._all(1)])
        defining = [self.likeness[name] > 0 for name in _DEFINING if name in self.likeness]
        telling = [hit for word, hit in self.hits.items() if stem(word) not in SESSION_WORDS]
        agrees = (labels == 1).any(axis=0)
        if telling:
            is_close = self.parts["similarity"].round(12) >= SIMILAR_FROM
            agrees = np.any(telling, axis=0) & (is_close | (np.sum(list(self.hits.values()), axis=0) >= 2))
        return np.all([agrees, *defining], axis=0)

    def _all(self, value: float) -> Floats:
        return np.full(len(self.episodes), value, float)

    def _alike(self, column: str, wanted: str) -> Floats:
        return self.episodes.rated(column, lambda name: float(name == wanted) if name else UNKNOWN)

    def _similarity(self) -> Floats:
        if not self.likeness:
            return self._all(UNKNOWN)
        weighted = sum(LIKENESS[name] * part for name, part in self.likeness.items())
        return np.asarray(weighted) / sum(LIKENESS[name] for name in self.likeness)

    def _calibration(self) -> Floats:
        episodes = self.episodes
        missed = np.where(np.isnan(episodes["net_pnl"]), np.nan, np.abs(episodes["confidence"] - episodes.won))
        return np.nan_to_num(1 - missed, nan=UNKNOWN)

    def _outcome(self) -> Floats:
        episodes = self.episodes
        result, net, currency = episodes["r"], episodes["net_pnl"], episodes["currency"]
        if (no_r := np.isnan(result)).any():
            known = ~np.isnan(net)
            with np.errstate(invalid="ignore", divide="ignore"):
                usual = np.bincount(currency, np.where(known, np.abs(net), 0)) / np.bincount(currency, known)
                result = np.where(no_r, np.nan_to_num(net / usual[currency]), result)
        return 0.5 + 0.5 * np.tanh(result / 2)  # the logistic, in a form that cannot overflow


def best(values: Floats, among: Positions, most: int) -> Positions:
    """The highest `most` of some positions. Of two that are equal, the later comes first."""
    rounded = values[among].round(12)  # so that the order of a sum decides no tie
    if 0 < most < len(among):
        kept = rounded >= np.partition(rounded, -most)[-most]
        among, rounded = among[kept], rounded[kept]
    return among[np.lexsort((among, rounded))[::-1][:most]]
