"""The search of every segment, and the patterns that it finds."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from memory.learning.patterns import sequential
from memory.learning.patterns.observations import OBSERVED, UNKNOWN, Dimension, Observations, Segment, segment_name
from memory.learning.patterns.sequential import Finding
from memory.learning.patterns.sides import Sides
from memory.learning.scope import with_results
from memory.performance.answers import until_results_change
from memory.performance.frames import Column, Frame, Mask, moment_of
from memory.performance.trade_table import closed_trades, table_of, unclaimed_trades
from memory.selection.trades import Selection

ESTABLISHED, TENTATIVE = "established", "tentative"
POSITIVE, NEGATIVE, NEUTRAL = "positive", "negative", "neutral"

FEWEST_TO_MENTION = 5
NOTABLE_Z = 1.5

_TYPES = {"strategy": "strategy_ranking", "direction": "direction_bias", "symbol": "symbol_fit"}
_LIMITED = {"strategy", "session", "symbol", "direction"}


def pattern_id(about: Segment) -> str:
    spelt = json.dumps(sorted((name, value.casefold()) for name, value in about.items()))
    return "PAT-" + hashlib.sha256(spelt.encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Pattern:
    dimension: str
    segment: Segment
    finding: Finding
    round: int  # how many findings of this segment were retired before it
    observations: Observations
    compared: Mask  # the observations whose value in the dimension is known; a finding's positions count these
    inside: Mask

    @property
    def id(self) -> str:
        return pattern_id(self.segment)

    @property
    def name(self) -> str:
        return segment_name(self.segment)

    @property
    def pattern_type(self) -> str:
        return _TYPES.get(self.dimension, f"{self.dimension}_effect")

    @property
    def is_retired(self) -> bool:
        return self.finding.retired is not None

    @property
    def status(self) -> str:
        return ESTABLISHED if self.finding.established is not None and not self.is_retired else TENTATIVE

    @property
    def confidence(self) -> float:
        """1 − a p-value that is corrected for every look and every segment. Nothing is left of it at retirement."""
        return 0 if self.is_retired else min(self.finding.confidence, 0.9999)

    @property
    def established_at(self) -> datetime | None:
        return self._time(self.finding.established)

    @property
    def retired_at(self) -> datetime | None:
        return self._time(self.finding.retired)

    @cached_property
    def sides(self) -> Sides:
        return self._sides(slice(self.finding.start, None))

    @property
    def evidence(self) -> Column:
        return self.sides.evidence

    @cached_property
    def at_discovery(self) -> Sides | None:
        found = self.finding.established
        return None if found is None else self._sides(slice(self.finding.start, found + 1))

    @cached_property
    def since(self) -> Sides | None:
        """The trades that closed after it was established, and so had no part in finding it."""
        return None if self.finding.established is None else self._sides(slice(self.finding.established + 1, None))

    @cached_property
    def kind(self) -> str:
        """Neutral if retired, or if it wins more often and earns less, or the reverse."""
        (_, own), (_, rest) = self.sides.rows
        rest = rest or 0
        if self.is_retired or (own is not None and own != rest and (own > rest) != self.finding.is_better):
            return NEUTRAL
        return POSITIVE if self.finding.is_better else NEGATIVE

    @property
    def mean(self) -> float:
        return self.sides.own.mean(self.sides.unit).value or 0

    @property
    def has_limit(self) -> bool:
        """Whether a limit can be narrowed to the segment."""
        return self.segment.keys() <= _LIMITED

    @property
    def description(self) -> str:
        if self.is_retired and self.at_discovery and self.since:
            since = (
                f"Since then they {self.since.compared}"
                if self.since.own.trades
                else "The rest have since drawn level."
            )
            return f"Retired, as it stopped holding. {self.name} had {self.at_discovery.compared} {since}"
        if self.status == ESTABLISHED:
            return f"{self.name} {self.sides.compared}"
        alone = "" if self.sides.rest.trades else " There are no other trades to compare them with."
        return f"{self.name} {self.sides.compared}{alone} This is tentative, and may be luck."

    @property
    def recommendation(self) -> str:
        if self.status == TENTATIVE:
            return "Change no limit for this. Keep recording, and let more trades decide."
        if self.kind == NEUTRAL:
            return "Win rate and mean result disagree here, so judge these trades by their mean result."
        if self.kind == POSITIVE:
            return "Keep the same process and limits, and watch whether its record since discovery holds."
        if self.mean < 0 and self.has_limit:
            return "Keep a lower size limit on these trades while this holds, and review how they are decided."
        return "Review how these trades are decided, and consider a note or a limit that covers them."

    def _sides(self, part: slice) -> Sides:
        chosen = np.zeros_like(self.compared)
        chosen[np.flatnonzero(self.compared)[part]] = True
        return Sides(self.observations, chosen & self.inside, chosen & ~self.inside)

    def _time(self, position: int | None) -> datetime | None:
        if position is None:
            return None
        return moment_of(self.observations.trades["at"].to_numpy()[self.compared][position])


@dataclass(frozen=True)
class Search:
    observations: Observations

    @property
    def nbytes(self) -> int:
        return 100 * len(self.observations.trades)  # with the masks of its patterns

    @cached_property
    def _contrasted(self) -> list[Dimension]:
        return [dimension for dimension in self.observations.dimensions if len(dimension.segments) > 1]

    @property
    def segments_searched(self) -> int:
        return sum(len(dimension.segments) for dimension in self.observations.dimensions)

    @property
    def in_words(self) -> str:
        counted = len(self.observations.trades)
        trades = counted + self.observations.overlapping
        overlaps = f" ({trades:,} trades, with those that overlap counted once)" if counted < trades else ""
        segments = f"{self.segments_searched:,} segment{'s were' if self.segments_searched != 1 else ' was'}"
        return f"{segments} searched over {counted:,} observation{'s' * (counted != 1)}{overlaps}."

    @cached_property
    def patterns(self) -> list[Pattern]:
        """Established, then retired, then tentative, and within each the strongest first."""
        found = [pattern for dimension in self.observations.dimensions for pattern in self._in(dimension)]
        parents = {pattern.id: pattern for pattern in found if pattern.status == ESTABLISHED}
        found = [pattern for pattern in found if not self._is_explained(pattern, parents)]
        return sorted(
            found, key=lambda one: (one.status != ESTABLISHED, not one.is_retired, -abs(one.finding.z), one.id)
        )

    @property
    def established(self) -> list[Pattern]:
        return [pattern for pattern in self.patterns if pattern.status == ESTABLISHED]

    def _in(self, dimension: Dimension) -> Iterator[Pattern]:
        known = dimension.codes != UNKNOWN
        won, codes = self.observations.trades["won"].to_numpy()[known], dimension.codes[known]
        results, count = self.observations.results[known], len(dimension.segments)
        # Each dimension has an equal share of the error, and the two sides of a pair are one test.
        searched = max(len(self._contrasted), 1) * (count if count > 2 else 1)
        for code, segment in dimension.segments.items():
            inside = codes == code
            n = np.count_nonzero(inside)
            if n < FEWEST_TO_MENTION or segment == {"after_loss": "no"}:
                continue
            *earlier, last = sequential.follow(won, results, inside, searched)
            if last.established is None and earlier:
                last = earlier.pop()
            pattern = Pattern(
                dimension.name, segment, last, len(earlier), self.observations, known, dimension.codes == code
            )
            if last.established is not None or (abs(last.z) >= NOTABLE_Z and len(codes) - n >= FEWEST_TO_MENTION):
                yield pattern
            elif dimension.name in ("strategy", "session"):
                yield from _on_its_own(pattern)

    def _is_explained(self, pattern: Pattern, parents: dict[str, Pattern]) -> bool:
        """A strategy in a session says nothing new if either is established, and it is like the rest of that one."""
        if pattern.dimension != "strategy_session":
            return False
        for name, value in pattern.segment.items():
            parent = parents.get(pattern_id({name: value}))
            if parent and parent.finding.is_better == pattern.finding.is_better:
                won = self.observations.trades["won"].to_numpy(float)[parent.inside]
                if abs(sequential.Contrast(won, pattern.inside[parent.inside]).z[-1]) < 3:
                    return True
        return False


def _on_its_own(pattern: Pattern) -> Iterator[Pattern]:
    """A striking record is worth a mention, even with too few other trades to test it against."""
    record = pattern.sides.own
    low, high = record.wilson
    is_alone = pattern.sides.outside.sum() < FEWEST_TO_MENTION
    if (is_alone or record.trades in (record.wins, record.losses)) and not low <= 0.5 <= high:
        yield replace(pattern, finding=replace(pattern.finding, measure=sequential.WIN_RATE, is_better=low > 0.5))


@until_results_change
def search(history: Selection) -> Search:
    """Give it a memory's whole history. A search of fewer segments would flatter what it found."""
    return _search(history, closed_trades(with_results(history), *OBSERVED))


def search_for_limits(history: Selection) -> Search:
    """The same search, without the funding that only an agent claims to have received."""
    return _search_unclaimed(history) if table_of(history.account).has_claims else search(history)


@until_results_change
def _search_unclaimed(history: Selection) -> Search:
    return _search(history, unclaimed_trades(with_results(history), *OBSERVED))


def _search(history: Selection, trades: Frame) -> Search:
    return Search(Observations.of(trades, table_of(history.account).columns["key"], history.settings.zone))
