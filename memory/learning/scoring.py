"""The recall score of every episode at once. Pure. docs/memory.md gives the same in words."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial, reduce

import numpy as np
from numpy.typing import NDArray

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

_TIE = 1e-12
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
    def hits(self) -> dict[str, Mask]:
        return {word: self.episodes.derive(("word", stem(word)), partial(self._having, word)) for word in self.words}

    @cached_property
    def parts(self) -> dict[str, Floats]:
        return {
            "outcome": self.episodes.derive("outcome", self._outcome),
            "similarity": self._similarity(),
            "recency": self._recency(),
            "calibration": self.episodes.derive("calibration", self._calibration),
        }

    @cached_property
    def total(self) -> Floats:
        return np.asarray(reduce(np.add, (weight * self.parts[name] for name, weight in WEIGHTS.items())))

    def likeness_at(self, position: int) -> dict[str, float]:
        """The parts of one episode's similarity, for whatever the query states."""
        parts = {name: int(halves[position]) / 2 for name, halves in self._labels.items()}
        if self.words:
            parts["words"] = int(self._shared[position]) / len(self.words)
        if self._atr is not None:
            parts["atr"] = float(self._atr[position])
        return {name: parts[name] for name in LIKENESS if name in parts}

    @cached_property
    def is_similar(self) -> Mask:
        """Something agrees, and no defining label differs. Only a word other than a session's shows the setup."""
        if telling := [hit for word, hit in self.hits.items() if stem(word) not in SESSION_WORDS]:
            is_close = self.parts["similarity"] >= SIMILAR_FROM - _TIE / 2
            agrees = reduce(np.logical_or, telling) & (is_close | (self._shared >= 2))
        else:
            same = [halves == 2 for halves in self._labels.values()] + ([] if self._atr is None else [self._atr == 1])
            agrees = reduce(np.logical_or, same) if same else np.ones(len(self.episodes), bool)
        return reduce(np.logical_and, (self._labels[name] > 0 for name in _DEFINING if name in self._labels), agrees)

    def _having(self, word: str) -> Mask:
        return self.episodes.columns.with_word(word).take(self.episodes.rows)

    @cached_property
    def _shared(self) -> NDArray[np.int8]:
        """How many of the query's words each has."""
        return reduce(np.add, (hit.view(np.int8) for hit in self.hits.values()))

    @cached_property
    def _labels(self) -> dict[str, NDArray[np.int8]]:
        """In halves, since small integers are quick to add: 2 agrees, 1 is unknown and 0 differs."""
        setup = self.setup
        stated = {"session": setup.session, "volatility": setup.volatility, "trend": setup.trend}
        # A regime's direction counts as the trend.
        stated |= {"direction": self.direction, "regime": regime_parts(setup.regime)[0]}
        return {
            column: self.episodes.derive(("alike", column, wanted), partial(self._alike, column, wanted))
            for column, wanted in stated.items()
            if wanted
        }

    def _alike(self, column: str, wanted: str) -> NDArray[np.int8]:
        def halves(name: str) -> np.int8:
            return np.int8(2 * ((regime_parts(name)[0] if column == "regime" else name) == wanted) if name else 1)

        return self.episodes.rated(column, halves)

    @cached_property
    def _atr(self) -> Floats | None:
        if not self.setup.atr:
            return None
        ratio = self.episodes.derive("atr", lambda: self.episodes["atr"]) / float(self.setup.atr)
        alike: Floats = np.minimum(ratio, 1 / ratio)
        alike[np.isnan(alike)] = UNKNOWN
        return alike

    def _similarity(self) -> Floats:
        stated = [*self._labels, *["words"] * bool(self.words), *["atr"] * (self._atr is not None)]
        if not stated:
            return np.full(len(self.episodes), UNKNOWN)
        weight, parts = sum(LIKENESS[name] for name in stated), []
        if self._labels:
            percents = (halves * np.int8(round(100 * LIKENESS[name])) for name, halves in self._labels.items())
            parts.append(reduce(np.add, percents) * (1 / 200 / weight))
        if self.words:
            parts.append(self._shared * (LIKENESS["words"] / len(self.words) / weight))
        if self._atr is not None:
            parts.append(self._atr * (LIKENESS["atr"] / weight))
        return np.asarray(reduce(np.add, parts), float)

    def _recency(self) -> Floats:
        """That at the latest close is kept, and all fade alike from there."""
        episodes, half_life = self.episodes, HALF_LIFE_DAYS * DAY
        latest = int(episodes.only(slice(-1, None))["at"].sum())
        then: Floats = episodes.derive("recency", lambda: np.exp2((episodes["at"] - latest) / half_life))
        faded: Floats = then * np.exp2((latest - micros(self.now)) / half_life)
        return np.minimum(faded, 1) if latest > micros(self.now) else faded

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


def best(values: Floats, most: int, among: Positions | None = None) -> Positions:
    """The positions of the highest `most`. Of two that are equal, the later comes first."""
    values = values if among is None else values.take(among)
    if 0 < most < len(values):
        # The lowest of the stretches' highs is a floor that few values reach.
        floor = np.maximum.reduceat(values, np.arange(most) * (len(values) // most)).min()
        near = np.flatnonzero(values >= floor - _TIE)
    else:
        near = np.arange(len(values))
    # Rounded, so that the order of a sum decides no tie.
    chosen = near[values[near].round(12).argsort(kind="stable")[::-1][:most]]
    return chosen if among is None else among[chosen]
