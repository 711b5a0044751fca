"""The search of every segment, and the patterns that it finds."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import cached_property

import numpy as np

from memory.amounts import money
from memory.learning.patterns import sequential
from memory.learning.patterns.observations import UNKNOWN, Dimension, Observations, Segment, segment_name
from memory.learning.patterns.sequential import Finding
from memory.learning.scope import Memory
from memory.learning.semantic import Record
from memory.performance.cache import moment_of
from memory.performance.columns import Closed, Mask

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
class Sides:
    """A segment's observations, and the others that it is compared with."""

    own: Closed
    rest: Closed
    in_r: bool

    def mean(self, trades: Closed) -> tuple[float, str] | None:
        """With its unit. Without R, in the currency of the segment's first trade."""
        unit = "R" if self.in_r else self.own.label("currency") if self.own else ""
        return trades.derive(("mean", unit), lambda: self._mean(trades, unit))

    def _mean(self, trades: Closed, unit: str) -> tuple[float, str] | None:
        values = trades["r"] if self.in_r else trades.having(currency=unit)["net_pnl"]
        values = values[np.isfinite(values)]
        return (float(values.mean()), unit) if len(values) else None

    @property
    def rows(self) -> list[tuple[Record, tuple[float, str] | None] | None]:
        return [(Record(trades), self.mean(trades)) if trades else None for trades in (self.own, self.rest)]

    def in_words(self, trades: Closed) -> str:
        record, mean = Record(trades), self.mean(trades)
        text = f"won {record.wins:,} of {record.n:,} ({record.win_rate:.0%})"
        if mean is None:
            return text
        return f"{text} at a mean of " + (
            f"{mean[0]:+.2f}R" if self.in_r else f"{money(mean[0], signed=True)} {mean[1]}"
        )

    @property
    def compared(self) -> str:
        """Continues a sentence that names the segment."""
        return self.in_words(self.own) + (f", where the rest {self.in_words(self.rest)}." if self.rest else ".")


@dataclass(frozen=True)
class Pattern:
    dimension: str
    segment: Segment
    finding: Finding
    round: int  # how many findings of this segment were retired before it
    compared: Closed  # every observation whose value in the dimension is known
    inside: Mask
    in_r: bool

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
    def evidence(self) -> Closed:
        return self.sides.own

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
        sides = self.sides
        own, rest = sides.mean(sides.own), sides.mean(sides.rest) or (0, "")
        if self.is_retired or (own and own[0] != rest[0] and (own[0] > rest[0]) != self.finding.is_better):
            return NEUTRAL
        return POSITIVE if self.finding.is_better else NEGATIVE

    @property
    def mean(self) -> float:
        return (self.sides.mean(self.sides.own) or (0, ""))[0]

    @property
    def has_limit(self) -> bool:
        """Whether a limit can be narrowed to the segment."""
        return self.segment.keys() <= _LIMITED

    @property
    def description(self) -> str:
        if self.is_retired and self.at_discovery and self.since:
            since = f"Since then they {self.since.compared}" if self.since.own else "The rest have since drawn level."
            return f"Retired, as it stopped holding. {self.name} had {self.at_discovery.compared} {since}"
        if self.status == ESTABLISHED:
            return f"{self.name} {self.sides.compared}"
        alone = "" if self.sides.rest else " There are no other trades to compare them with."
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
        trades, inside = self.compared.only(part), self.inside[part]
        return Sides(trades.only(inside), trades.only(~inside), self.in_r)

    def _time(self, position: int | None) -> datetime | None:
        return None if position is None else moment_of(self.compared.only(slice(position, position + 1))["at"][0])


@dataclass(frozen=True)
class Search:
    observations: Observations

    @classmethod
    def of(cls, trades: Closed, zone: tzinfo) -> "Search":
        return cls(Observations(trades.priced, zone))

    @cached_property
    def _contrasted(self) -> list[Dimension]:
        return [dimension for dimension in self.observations.dimensions if len(dimension.segments) > 1]

    @property
    def segments_searched(self) -> int:
        return sum(len(dimension.segments) for dimension in self.observations.dimensions)

    @property
    def in_words(self) -> str:
        counted, trades = len(self.observations.trades), len(self.observations.history)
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
        compared, codes = self.observations.trades.only(known), dimension.codes[known]
        results, count = self.observations.results[known], len(dimension.segments)
        # Each dimension has an equal share of the error, and the two sides of a pair are one test.
        searched = max(len(self._contrasted), 1) * (count if count > 2 else 1)
        for code, n in zip(*np.unique(codes, return_counts=True), strict=True):
            segment = dimension.segments[code]
            if n < FEWEST_TO_MENTION or segment == {"after_loss": "no"}:
                continue
            inside = codes == code
            *earlier, last = sequential.follow(compared.won, results, inside, searched)
            if last.established is None and earlier:
                last = earlier.pop()
            pattern = Pattern(dimension.name, segment, last, len(earlier), compared, inside, self.observations.in_r)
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
                whole = parent.compared.only(parent.inside)
                inside = np.isin(whole.rows, pattern.compared.only(pattern.inside).rows)
                if abs(sequential.Contrast(whole.won.astype(float), inside).z[-1]) < 3:
                    return True
        return False


def _on_its_own(pattern: Pattern) -> Iterator[Pattern]:
    """A striking record is worth a mention, even with too few other trades to test it against."""
    record = Record(pattern.sides.own)
    low, high = record.wilson
    is_alone = len(pattern.sides.rest) < FEWEST_TO_MENTION
    if (is_alone or record.n in (record.wins, record.losses)) and not low <= 0.5 <= high:
        yield replace(pattern, finding=replace(pattern.finding, measure=sequential.WIN_RATE, is_better=low > 0.5))


_latest: dict[tuple[int, str], Search] = {}


def search(memory: Memory) -> Search:
    """Of the memory's whole history. The last search of each account and mode is kept until a trade changes."""
    trades, zone = memory.history.priced, memory.selection.settings.zone
    key = (memory.account.pk, memory.selection.filters.mode)
    if kept := _latest.get(key):
        seen = kept.observations.history
        is_same_cache = seen.columns.names is trades.columns.names
        if is_same_cache and kept.observations.zone == zone and np.array_equal(seen.rows, trades.rows):
            return kept
    found = Search.of(trades, zone)
    if not (memory.selection.filters.end or memory.selection.filters.as_of):
        _latest[key] = found
    return found
