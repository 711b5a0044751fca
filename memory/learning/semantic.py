"""Semantic memory: what each strategy has done, by symbol, session and state of the market. It claims no edge."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from memory import sessions
from memory.amounts import money
from memory.journal.atr_bands import lower_edge
from memory.learning.scope import with_results
from memory.performance.answers import until_results_change
from memory.performance.estimates import FEWEST_USES
from memory.performance.figures import Figures, R
from memory.performance.totals import by_strategy, totals
from memory.selection.trades import Selection


def in_words(record: Figures) -> str:
    """Say how one or more trades went, continuing a sentence that names them."""
    n, (low, high) = record.with_result, record.wilson
    text = (
        f"won {record.wins:,} of {n:,} trade{'s' * (n != 1)} "
        f"({record.win_rate.value:.1%}; 95% interval {low:.1%} to {high:.1%})"
    )
    for currency, net in record.net.items():
        if net:
            text += f" and {'made' if net > 0 else 'lost'} {money(abs(net))} {currency}"
        else:
            text += f" and broke even in {currency}"
    if record.net and record.unpriced:
        text += f" over the {record.closed - record.unpriced:,} with a known P&L"
    if record.average_r.value is not None:
        text += f", at a mean of {record.average_r.value:+.2f}R"
        if (with_r := record.measured(R).trades) < n:
            text += f" over the {with_r:,} with an R"
    return f"{text}." + " That is too few to tell from luck." * (n < FEWEST_USES)


@dataclass(frozen=True)
class Belief:
    strategy: str
    symbol: str
    record: Figures
    session: str = ""
    regime: str = ""
    volatility: str = ""
    atr_band: str = ""

    @property
    def id(self) -> str:
        about = [self.strategy.casefold(), self.symbol, self.session, self.regime]
        about += [self.volatility, self.atr_band] if self.is_of_a_band else []
        return "belief-" + hashlib.sha256(json.dumps(about).encode()).hexdigest()[:12]

    @property
    def is_of_a_band(self) -> bool:
        return bool(self.volatility or self.atr_band)

    @cached_property
    def derived(self) -> int:
        """How many of its trades have its regime, volatility or ATR from candles."""
        field = "regime" if self.regime else "volatility" if self.volatility else "atr" if self.atr_band else ""
        parts = self.record.by("derived") if field else {}
        return sum(part.with_result for fields, part in parts.items() if field in fields.split())

    @property
    def where(self) -> str:
        phrases = (
            self.session and f"in the {sessions.label(self.session)} session",
            self.regime and f"in a {self.regime.replace('_', ' ')} regime",
            self.volatility and f"in {self.volatility.replace('_', ' ')} volatility",
            self.atr_band and f"with a daily ATR of {self.atr_band}",
        )
        return " ".join(filter(None, phrases))

    @cached_property
    def proposition(self) -> str:
        subject = [self.strategy or "Trades with no strategy", f"on {self.symbol}", self.where]
        sentences = [*subject, in_words(self.record)]
        if self.derived:
            sentences.append(f"The context of {self.derived:,} of them was derived from candles.")
        if self.is_of_a_band and self.record.with_result >= FEWEST_USES:
            sentences.append("It is one band of many, and luck alone makes some stand out.")
        return " ".join(filter(None, sentences))


@until_results_change
def beliefs(selection: Selection, pooled_as: str = "") -> list[Belief]:
    """Return each strategy in each symbol, followed by the same in each session and each regime.

    `pooled_as` names the one symbol that they all are, as a recall spelt it.
    """
    found = []
    for strategy, symbol, record in _records(selection, pooled_as, "regime"):
        found.append(Belief(strategy, symbol, record))
        for column in ("session", "regime"):
            parts = record.by(column).items()
            found += [Belief(strategy, symbol, part, **{column: label}) for label, part in parts if label]
    return found


@until_results_change
def band_beliefs(selection: Selection, column: str, pooled_as: str = "") -> list[Belief]:
    """Return each strategy in each symbol by "volatility" or "atr_band", each band followed by its sessions."""
    found = []
    for strategy, symbol, record in _records(selection, pooled_as, column):
        bands = record.by(column)
        for band in sorted(filter(None, bands), key=lower_edge if column == "atr_band" else _from_low_to_high):
            parts = {"": bands[band]} | {name: part for name, part in bands[band].by("session").items() if name}
            found += [Belief(strategy, symbol, part, session, **{column: band}) for session, part in parts.items()]
    return found


@until_results_change
def all_beliefs(selection: Selection) -> list[list[Belief]]:
    """Return a list for each strategy in each symbol, which begins with its whole record."""
    grouped = defaultdict(list)
    for belief in (*beliefs(selection), *band_beliefs(selection, "volatility"), *band_beliefs(selection, "atr_band")):
        grouped[belief.strategy, belief.symbol].append(belief)
    return list(grouped.values())


def _records(selection: Selection, pooled_as: str, column: str) -> Iterator[tuple[str, str, Figures]]:
    """Symbols are kept apart, so no band holds the ATRs of two instruments."""
    figures = totals(with_results(selection), ("strategy", "product", "session", column, "derived"))
    for strategy, of_strategy in by_strategy(selection.account, figures).items():
        by_symbol = {pooled_as: of_strategy} if pooled_as else of_strategy.by("product")
        yield from ((strategy, symbol, record) for symbol, record in by_symbol.items())


def _from_low_to_high(volatility: str) -> int:
    return {"low": 0, "normal": 1, "high": 2}.get(volatility, 3)
