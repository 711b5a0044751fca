"""The search of every segment, and the patterns that it finds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from memory.learning.patterns import sequential
from memory.learning.patterns.bystanders import as_explained, told_apart
from memory.learning.patterns.observations import OBSERVED, UNKNOWN, Dimension, Observations
from memory.learning.patterns.pattern import ESTABLISHED, NEGATIVE, Pattern, pattern_id
from memory.learning.scope import with_results
from memory.performance.answers import until_results_change
from memory.performance.frames import Frame, begins_with
from memory.performance.trade_table import closed_trades, table_of, unclaimed_trades
from memory.selection.trades import Selection

__all__ = ["ESTABLISHED", "NEGATIVE", "NOTABLE_Z", "Pattern", "Search", "search", "search_for_limits"]

FEWEST_TO_MENTION = 5
NOTABLE_Z = 1.5


class _Test(NamedTuple):
    dimension: str
    code: int
    searched: int  # a new segment raises the bar for the others, so their tests start again


@dataclass(frozen=True)
class Search:
    observations: Observations
    followed: dict[_Test, list[sequential.Followed]] = field(default_factory=dict)  # as far as each has gone

    def extended_to(self, observations: Observations) -> "Search":
        """Return the search of later observations. Where these have only been added to, its tests go on from here."""
        old, new = self.observations, observations
        was_won, is_won = old.trades["won"].to_numpy(), new.trades["won"].to_numpy()
        if not (begins_with(is_won, was_won) and begins_with(new.results, old.results)):
            return Search(new)
        pairs = zip(old.dimensions, new.dimensions, strict=False)  # with no trades there are none
        same = {after.name for before, after in pairs if begins_with(after.codes, before.codes)}
        # Another thread may be adding to the dictionary, hence the copy.
        return Search(new, {test: so_far for test, so_far in self.followed.copy().items() if test.dimension in same})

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
        found = told_apart([pattern for pattern, parent in self._found if parent is None])
        return sorted(
            found, key=lambda one: (one.status != ESTABLISHED, not one.is_retired, -abs(one.finding.z), one.id)
        )

    @property
    def explained(self) -> list[Pattern]:
        """With the strategies in a session that only repeat either, which `patterns` leaves out."""
        repeats = [as_explained(pattern, parent) for pattern, parent in self._found if parent]
        return [pattern for pattern in self.patterns if pattern.explained_by] + repeats

    @cached_property
    def _found(self) -> list[tuple[Pattern, Pattern | None]]:
        """Each segment's own finding, and the one that it repeats."""
        found = [pattern for dimension in self.observations.dimensions for pattern in self._in(dimension)]
        parents = {pattern.id: pattern for pattern in found if pattern.status == ESTABLISHED}
        return [(pattern, self._repeated_by(pattern, parents)) for pattern in found]

    @property
    def established(self) -> list[Pattern]:
        return [pattern for pattern in self.patterns if pattern.status == ESTABLISHED]

    def _in(self, dimension: Dimension) -> Iterator[Pattern]:
        known = dimension.codes != UNKNOWN
        won, codes = self.observations.trades["won"].to_numpy()[known], dimension.codes[known]
        measures, count = sequential.Measures.of(won, self.observations.results[known]), len(dimension.segments)
        # Each dimension has an equal share of the error, and the two sides of a pair are one test.
        searched = max(len(self._contrasted), 1) * (count if count > 2 else 1)
        for code, segment in dimension.segments.items():
            inside = codes == code
            n = np.count_nonzero(inside)
            if n < FEWEST_TO_MENTION or segment == {"after_loss": "no"}:
                continue
            test = _Test(dimension.name, code, searched)
            self.followed[test] = sequential.follow(measures, inside, searched, self.followed.get(test, ()))
            *earlier, last = (one.finding for one in self.followed[test])
            if last.established is None and earlier:
                last = earlier.pop()
            pattern = Pattern(
                dimension.name, segment, last, len(earlier), self.observations, known, dimension.codes == code
            )
            if last.established is not None or (abs(last.z) >= NOTABLE_Z and len(codes) - n >= FEWEST_TO_MENTION):
                yield pattern
            elif dimension.name in ("strategy", "session"):
                yield from _on_its_own(pattern)

    def _repeated_by(self, pattern: Pattern, parents: dict[str, Pattern]) -> Pattern | None:
        """A strategy in a session says nothing new if either is established, and it is like the rest of that one."""
        if pattern.dimension != "strategy_session":
            return None
        for name, value in pattern.segment.items():
            parent = parents.get(pattern_id({name: value}))
            if parent and parent.finding.is_better == pattern.finding.is_better:
                won = self.observations.trades["won"].to_numpy(float)[parent.inside]
                if abs(sequential.Contrast(sequential.Measure(won), pattern.inside[parent.inside]).z[-1]) < 3:
                    return parent
        return None


def _on_its_own(pattern: Pattern) -> Iterator[Pattern]:
    """A striking record is worth a mention, even with too few other trades to test it against."""
    record = pattern.sides.own
    low, high = record.wilson
    is_alone = pattern.sides.outside.sum() < FEWEST_TO_MENTION
    if (is_alone or record.trades in (record.wins, record.losses)) and not low <= 0.5 <= high:
        yield replace(pattern, finding=replace(pattern.finding, measure=sequential.WIN_RATE, is_better=low > 0.5))


@until_results_change
def search(history: Selection, *, earlier: Search | None = None) -> Search:
    """Give it a memory's whole history. A search of fewer segments would flatter what it found."""
    return _search(history, closed_trades(with_results(history), *OBSERVED), earlier)


def search_for_limits(history: Selection) -> Search:
    """The same search, without the funding that only an agent claims to have received."""
    return _search_unclaimed(history) if table_of(history.account).has_claims else search(history)


@until_results_change
def _search_unclaimed(history: Selection, *, earlier: Search | None = None) -> Search:
    return _search(history, unclaimed_trades(with_results(history), *OBSERVED), earlier)


def _search(history: Selection, trades: Frame, earlier: Search | None) -> Search:
    observations = Observations.of(trades, table_of(history.account).columns["key"], history.settings.zone)
    return earlier.extended_to(observations) if earlier else Search(observations)
