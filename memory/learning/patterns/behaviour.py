"""How trades were handled. Much of it is known only after entry, so it describes and is never established."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from memory.learning.correlations import correlations, trades_behind
from memory.learning.patterns.observations import UNKNOWN, Observations, Segment, previous
from memory.learning.patterns.pattern import NEUTRAL, TENTATIVE, pattern_id
from memory.learning.patterns.search import NOTABLE_Z, search
from memory.learning.patterns.sequential import Contrast, Measure
from memory.learning.patterns.sides import Sides
from memory.learning.procedural import HOLD_COLUMNS, seconds_held
from memory.learning.scope import with_results
from memory.performance.answers import until_results_change
from memory.performance.frames import Column, Frame
from memory.performance.trade_table import closed_trades
from memory.selection.trades import Selection
from memory.words import HoldBand

FEWEST = 5  # on each side
HELD_LONGER = 1.5
SIZED_UP = 1.2
FEWEST_FOR_DECAY = 40
DECAY_Z = 2
FEWEST_FOR_HOLD = 10  # on each side
HOLD_Z = 2.5  # the best of several edges is taken
MOST_PAIRS = 3

_BAND_EDGES = ("5 minutes", "30 minutes", "2 hours", "8 hours", "a day", "a week")


@dataclass(frozen=True)
class Behaviour:
    pattern_type: str
    segment: Segment
    name: str
    finding: str
    recommendation: str
    evidence: Column  # as a pattern's
    figures: dict[str, float]

    status, kind, confidence, is_retired = TENTATIVE, NEUTRAL, 0.0, False
    explained_by, same_as = None, ()

    @property
    def id(self) -> str:
        return pattern_id(self.segment)

    @property
    def is_reported(self) -> bool:
        """A new kind of finding in reports would restate every old one, with no new fact."""
        return self.pattern_type not in ("hold_time", "strategy_correlation")

    @property
    def description(self) -> str:
        return f"{self.finding} This describes behaviour, is tentative, and claims no edge."


@until_results_change
def behaviours(history: Selection) -> list[Behaviour]:
    observations, columns = search(history).observations, ("won", "lost", "symbol", "quantity", *HOLD_COLUMNS)
    trades = closed_trades(with_results(history), *columns, "hold_band")
    return [
        *(*_disposition(trades), *_size_after_losses(trades), *_decay(observations), *_relabelled(observations)),
        *(*_hold_time(observations, trades["hold_band"]), *_correlated(history)),
    ]


def _disposition(trades: Frame) -> Iterator[Behaviour]:
    minutes = seconds_held(trades) / 60
    winners, losers = minutes[trades["won"] & (minutes > 0)], minutes[trades["lost"] & (minutes > 0)]
    if min(len(winners), len(losers)) < FEWEST:
        return
    won, lost = float(winners.median()), float(losers.median())
    if lost >= won * HELD_LONGER:
        yield Behaviour(
            "disposition_effect",
            {"behaviour": "disposition"},
            "Losers are held longer than winners",
            f"The disposition effect: {len(losers):,} losers were held {lost / won:.1f} times as long as "
            f"{len(winners):,} winners (medians of {lost:,.0f} and {won:,.0f} minutes).",
            "Set the stop with the decision, and record the reason whenever a loser is held past it.",
            trades["at"][trades["lost"] & (minutes > 0)],
            {"winners_minutes": won, "losers_minutes": lost},
        )


def _size_after_losses(trades: Frame) -> Iterator[Behaviour]:
    """Each size is taken against the median of its symbol, since sizes in two symbols cannot be compared."""
    sizes = trades["quantity"].where(trades["quantity"] > 0)
    relative = (sizes / sizes.groupby(trades["symbol"], observed=True).transform("median")).to_numpy()
    last = previous(trades)
    known, follows_loss = (last != UNKNOWN) & np.isfinite(relative), trades["lost"].to_numpy()[last]
    after_loss, otherwise = known & follows_loss, known & ~follows_loss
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
            trades["at"][after_loss],
            {"size_ratio": ratio},
        )


def _decay(observations: Observations) -> Iterator[Behaviour]:
    """A strategy's later half against its earlier one."""
    for strategies in observations.dimensions[:1]:
        for code, n in zip(*np.unique(strategies.codes, return_counts=True), strict=True):
            if code == UNKNOWN or n < FEWEST_FOR_DECAY:
                continue
            own, later, name = strategies.codes == code, np.arange(n) >= n // 2, strategies.segments[code]["strategy"]
            z = float(Contrast(Measure(observations.results[own]), later).z[-1])
            if z <= -DECAY_Z:
                is_later = own & (own.cumsum() > n // 2)
                sides = Sides(observations, is_later, own & ~is_later)
                yield Behaviour(
                    "strategy_decay",
                    {"behaviour": "decay", "strategy": name},
                    f"{name} has faded",
                    f"The later half of {name}'s trades {sides.in_words(sides.own)}, where the earlier half "
                    f"{sides.in_words(sides.rest)}.",
                    f"Check whether {name} is still traded by its rules, and in the conditions that it was made for.",
                    sides.evidence,
                    {"z": z},
                )


def _relabelled(observations: Observations) -> Iterator[Behaviour]:
    won, strategies = observations.trades["won"].to_numpy(float), observations.relabelled
    for code, segment in strategies.segments.items():
        own, name = strategies.codes == code, segment["strategy"]
        if min(own.sum(), (~own).sum()) >= FEWEST and abs(z := Contrast(Measure(won), own).z[-1]) >= NOTABLE_Z:
            sides = Sides(observations, own, ~own)
            yield Behaviour(
                "hindsight_label",
                {"behaviour": "hindsight_label", "strategy": name},
                f"Trades labelled {name} afterwards",
                f"Trades that were labelled {name} with hindsight {sides.compared}",
                "Name the strategy before the entry, so that its record can be tested.",
                sides.evidence,
                {"z": float(z)},
            )


def _hold_time(observations: Observations, bands: Column) -> Iterator[Behaviour]:
    """Longer holds against shorter ones, at the edge between two bands where their results differ most."""
    ranks = bands.cat.set_categories(HoldBand.values).cat.codes.loc[observations.trades.index].to_numpy()
    results = np.where(ranks >= 0, observations.results, np.nan)
    measured = ranks[~np.isnan(results)]
    scores = {
        edge: float(Contrast(Measure(results), ranks > edge).z[-1])
        for edge in np.unique(measured).tolist()
        if FEWEST_FOR_HOLD <= (measured > edge).sum() <= len(measured) - FEWEST_FOR_HOLD
    }
    edge = max(scores, key=lambda one: abs(scores[one]), default=None)
    if edge is None or abs(scores[edge]) < HOLD_Z:
        return
    sides, length = Sides(observations, ranks > edge, (ranks >= 0) & (ranks <= edge)), _BAND_EDGES[edge]
    unknown = int((bands == "").sum())
    left_out = f" Trades with no known time of entry or exit are left out: {unknown:,}." if unknown else ""
    yield Behaviour(
        "hold_time",
        {"behaviour": "hold_time"},
        f"Trades held {length} or more did {'better' if scores[edge] > 0 else 'worse'}",
        f"Trades held {length} or more {sides.in_words(sides.own)}, where shorter ones {sides.in_words(sides.rest)}. "
        f"A hold is known only afterwards, and the result often decides it, as when a stop is hit early.{left_out}",
        "Record the reason for each exit, so that planned exits can be told from others.",
        sides.evidence,
        {"z": scores[edge], "left_out": unknown},
    )


def _correlated(history: Selection) -> Iterator[Behaviour]:
    found = correlations(history)
    for pair in [one for one in found.pairs if one.verdict == "together"][:MOST_PAIRS]:
        (one, other), (low, high) = pair.strategies, pair.interval or (0, 0)
        yield Behaviour(
            "strategy_correlation",
            {"behaviour": "correlation", "strategy": one, "with": other},
            f"{one} and {other} win and lose together",
            f"On the {pair.days:,} days when both closed trades, the results of {one} and {other} in {found.unit} had "
            f"a correlation of {pair.correlation:+.2f} (95% interval {low:+.2f} to {high:+.2f}).",
            f"Check that the daily loss limit allows for {one} and {other} losing on the same day.",
            trades_behind(history, pair),
            {"correlation": pair.correlation or 0, "low": low, "high": high, "days": pair.days},
        )
