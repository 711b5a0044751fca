"""How trades were handled. Much of it is known only after entry, so it describes and is never established."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from memory.learning.patterns.observations import UNKNOWN, Observations, Segment, previous
from memory.learning.patterns.search import NEUTRAL, NOTABLE_Z, TENTATIVE, Sides, pattern_id
from memory.learning.patterns.sequential import Contrast
from memory.performance.columns import Closed

FEWEST = 5  # on each side
HELD_LONGER = 1.5
SIZED_UP = 1.2
FEWEST_FOR_DECAY = 40
DECAY_Z = 2


@dataclass(frozen=True)
class Behaviour:
    pattern_type: str
    segment: Segment
    name: str
    finding: str
    recommendation: str
    evidence: Closed
    figures: dict[str, float]

    status, kind, confidence, is_retired = TENTATIVE, NEUTRAL, 0.0, False

    @property
    def id(self) -> str:
        return pattern_id(self.segment)

    @property
    def description(self) -> str:
        return f"{self.finding} This describes behaviour, is tentative, and claims no edge."


def behaviours(observations: Observations) -> list[Behaviour]:
    trades = observations.history
    return [*_disposition(trades), *_size_after_losses(trades), *_decay(observations), *_relabelled(observations)]


def _disposition(trades: Closed) -> Iterator[Behaviour]:
    timed = trades.only(trades.held > 0)
    winners, losers = timed.only(timed.won), timed.only(timed.lost)
    if min(len(winners), len(losers)) < FEWEST:
        return
    won, lost = float(np.median(winners.held)) / 60, float(np.median(losers.held)) / 60
    if lost >= won * HELD_LONGER:
        yield Behaviour(
            "disposition_effect",
            {"behaviour": "disposition"},
            "Losers are held longer than winners",
            f"The disposition effect: {len(losers):,} losers were held {lost / won:.1f} times as long as "
            f"{len(winners):,} winners (medians of {lost:,.0f} and {won:,.0f} minutes).",
            "Set the stop with the decision, and record the reason whenever a loser is held past it.",
            losers,
            {"winners_minutes": won, "losers_minutes": lost},
        )


def _size_after_losses(trades: Closed) -> Iterator[Behaviour]:
    """Each size is taken against the median of its symbol, since sizes in two symbols cannot be compared."""
    relative, symbols = np.where(trades["quantity"] > 0, trades["quantity"], np.nan), trades["symbol"]
    sized = np.flatnonzero(np.isfinite(relative))
    sized = sized[symbols[sized].argsort(kind="stable")]
    for own in np.split(sized, np.flatnonzero(np.diff(symbols[sized])) + 1) if len(sized) else ():
        relative[own] /= np.median(relative[own])
    last = previous(trades)
    known = (last != UNKNOWN) & np.isfinite(relative)
    after_loss, otherwise = known & trades.lost[last], known & ~trades.lost[last]
    if min(after_loss.sum(), otherwise.sum()) < FEWEST:
        return
    ratio = float(np.exp(np.log(relative[after_loss]).mean() - np.log(relative[otherwise]).mean()))
    if ratio >= SIZED_UP:
        yield Behaviour(
            "size_after_losses",
            {"behaviour": "size_after_losses"},
            "Size goes up after a loss",
            f"The {after_loss.sum():,} trades after a loss were {ratio:.1f} times the size of the "
            f"{otherwise.sum():,} others.",
            "Decide the size before the session, and consider a size limit that a loss cannot move.",
            trades.only(after_loss),
            {"size_ratio": ratio},
        )


def _decay(observations: Observations) -> Iterator[Behaviour]:
    """A strategy's later half against its earlier one."""
    for strategies in observations.dimensions[:1]:
        for code, n in zip(*np.unique(strategies.codes, return_counts=True), strict=True):
            if code == UNKNOWN or n < FEWEST_FOR_DECAY:
                continue
            own, later, name = strategies.codes == code, np.arange(n) >= n // 2, strategies.segments[code]["strategy"]
            z = float(Contrast(observations.results[own], later).z[-1])
            if z <= -DECAY_Z:
                trades = observations.trades.only(own)
                sides = Sides(trades.only(later), trades.only(~later), observations.in_r)
                yield Behaviour(
                    "strategy_decay",
                    {"behaviour": "decay", "strategy": name},
                    f"{name} has faded",
                    f"The later half of {name}'s trades {sides.in_words(sides.own)}, where the earlier half "
                    f"{sides.in_words(sides.rest)}.",
                    f"Check whether {name} is still traded by its rules, and in the conditions that it was made for.",
                    sides.own,
                    {"z": z},
                )


def _relabelled(observations: Observations) -> Iterator[Behaviour]:
    trades, strategies = observations.trades, observations.relabelled
    for code, segment in strategies.segments.items():
        own, name = strategies.codes == code, segment["strategy"]
        if (
            min(own.sum(), (~own).sum()) >= FEWEST
            and abs(z := Contrast(trades.won.astype(float), own).z[-1]) >= NOTABLE_Z
        ):
            yield Behaviour(
                "hindsight_label",
                {"behaviour": "hindsight_label", "strategy": name},
                f"Trades labelled {name} afterwards",
                f"Trades that were labelled {name} with hindsight "
                + Sides(trades.only(own), trades.only(~own), observations.in_r).compared,
                "Name the strategy before the entry, so that its record can be tested.",
                trades.only(own),
                {"z": float(z)},
            )
