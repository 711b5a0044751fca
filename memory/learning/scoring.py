"""The recall score of every episode at once. Pure. docs/memory.md gives the same in words."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.journal.meanings import contrary
from memory.journal.setups import Setup, regime_parts
from memory.journal.terms import session_words, stem
from memory.learning.coverage import Coverage, contradicting, coverage
from memory.learning.episodes import UNKNOWN, WEIGHTS, Episodes
from memory.learning.meaning.blend import blend
from memory.performance.frames import Floats, Mask, Positions, frame_time

LIKENESS = {
    "words": 0.4,
    "regime": 0.15,
    "session": 0.15,
    "direction": 0.1,
    "volatility": 0.1,
    "atr": 0.05,
    "trend": 0.05,
}
SIMILAR_FROM = 0.5

_POINTS = {name: round(200 * weight) for name, weight in LIKENESS.items()}  # whole even when halved
_TIE = 1e-12
_DEFINING = ("session", "regime", "direction")
_DEGREES = ("low", "normal", "medium", "moderate", "high", "extreme")
_OF_VOLATILITY = frozenset(map(stem, (*_DEGREES, "volatility", "low volatility", "high volatility")))


@dataclass(frozen=True)
class Scores:
    episodes: Episodes
    setup: Setup
    direction: str
    now: datetime
    cosines: Floats | None = None  # given if the method is meaning

    @cached_property
    def words(self) -> list[str]:
        return list(self.setup.words)

    @cached_property
    def hits(self) -> dict[str, Mask]:
        return {word: self.episodes.with_word(word, self.setup.search_in) for word in self.words}

    @cached_property
    def contradicts(self) -> Mask:
        return contradicting(self.episodes, self.hits, self.setup.search_in)

    @cached_property
    def similarity(self) -> Floats:
        if not self._stated_points:
            return np.full(len(self.episodes), UNKNOWN)
        if not self.words:
            return self._points_without_words / self._stated_points
        parts, whole = self._covered
        # The factors are 32 bits wide, or the small integers would overflow.
        points = parts * np.int32(_POINTS["words"]) + self._points_without_words * np.int32(whole)
        similarity: Floats = points * (1 / (whole * self._stated_points))
        return similarity

    @cached_property
    def total(self) -> Floats:
        total = self.episodes.recency(frame_time(self.now), weight=WEIGHTS["recency"])
        total += self.episodes.standing
        total += self.similarity * WEIGHTS["similarity"]
        return total

    def parts(self, positions: Positions) -> dict[str, Floats]:
        """The parts of some episodes' scores, before their weights."""
        return {
            "outcome": self.episodes.outcome[positions],
            "similarity": self.similarity[positions],
            "recency": self.episodes.recency(frame_time(self.now), positions),
            "calibration": self.episodes.calibration[positions],
        }

    def likeness(self, positions: Positions) -> dict[str, Floats]:
        """The parts of their similarity, for whatever the query states."""
        parts = {name: halves[positions] / 2 for name, halves in self._labels.items()}
        if self.words:
            parts["words"] = self._covered.parts[positions] / self._covered.whole
        if self._atr is not None:
            parts["atr"] = self._atr[positions]
        return {name: parts[name] for name in LIKENESS if name in parts}

    @cached_property
    def is_similar(self) -> Mask:
        """Something agrees, and no defining label differs. Only a word other than a session's shows the setup."""
        if telling := [hit for word, hit in self.hits.items() if stem(word) not in session_words()]:
            # Two shared words are enough, and one needs the rest to agree. Related terms and the model only rank.
            needed = (SIMILAR_FROM - _TIE / 2) * self._stated_points - _POINTS["words"] / len(self.words)
            is_close = self._points_without_words >= needed
            agrees = reduce(np.logical_or, telling) & (is_close | (self._shared >= 2)) & ~self.contradicts
            if self.setup.volatility and {stem(word) for word in self.words} <= _OF_VOLATILITY | session_words():
                agrees = self._labels["volatility"] == 2  # the words only spell the label
            elif self.setup.volatility:
                # Sharing "high volatility" is sharing the label, which does not show the setup.
                spelling = _OF_VOLATILITY | session_words()
                agrees &= reduce(np.logical_or, (hit for word, hit in self.hits.items() if stem(word) not in spelling))
        else:
            same = [halves == 2 for halves in self._labels.values()] + ([] if self._atr is None else [self._atr == 1])
            agrees = reduce(np.logical_or, same) if same else np.ones(len(self.episodes), bool)
        return reduce(np.logical_and, (self._labels[name] > 0 for name in _DEFINING if name in self._labels), agrees)

    @cached_property
    def _covered(self) -> Coverage:
        by_words = coverage(self.episodes, self.hits, self.contradicts, self.setup.search_in)
        if self.cosines is None:
            return by_words
        # The model reads every word, so here the contrary of any counts, and not only of a telling one.
        opposed = (self.episodes.with_word(contrary(word)) & ~hit for word, hit in self.hits.items())
        return Coverage(blend(by_words.parts / by_words.whole, self.cosines, reduce(np.logical_or, opposed)), 1)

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
        return {column: self._alike(column, wanted) for column, wanted in stated.items() if wanted}

    def _alike(self, column: str, wanted: str) -> NDArray[np.int8]:
        def halves(name: str) -> int:
            if not name:
                return 1
            return 2 * (wanted == (regime_parts(name)[0] if column == "regime" else name))

        return self.episodes.kept((column, wanted), lambda: self.episodes.rated(column, halves))

    @cached_property
    def _atr(self) -> Floats | None:
        if not self.setup.atr:
            return None
        ratio = self.episodes.column("atr") / float(self.setup.atr)
        alike: Floats = np.minimum(ratio, 1 / ratio)
        alike[np.isnan(alike)] = UNKNOWN
        return alike

    @cached_property
    def _stated_points(self) -> int:
        """Those of an episode that agrees with all that the query states."""
        stated = [*self._labels, *["words"] * bool(self.words), *["atr"] * (self._atr is not None)]
        return sum(_POINTS[name] for name in stated)

    @cached_property
    def _points_without_words(self) -> NDArray[Any]:
        points = np.zeros(len(self.episodes), np.int8)
        for name, halves in self._labels.items():
            points += halves * np.int8(_POINTS[name] // 2)
        return points if self._atr is None else points + self._atr * _POINTS["atr"]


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
