"""The closed trades that a recall scores, as plain arrays, with all that does not depend on the query."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.journal.meanings import related, satisfying
from memory.learning.semantic import Belief
from memory.performance.answers import until_results_change
from memory.performance.figures import COLUMNS, Figures, added_up
from memory.performance.frames import Floats, Mask, Positions
from memory.performance.postings import ENTRY
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection

WEIGHTS = {"outcome": 0.4, "similarity": 0.3, "recency": 0.2, "calibration": 0.1}
HALF_LIFE = np.timedelta64(30, "D")
UNKNOWN = 0.5

_MOST_KEPT, _MOST_KEPT_BYTES = 128, 2**22


class Episodes:
    """Oldest close first. A position is a place in that order."""

    def __init__(self, selection: Selection) -> None:
        self._table = table_of(selection.account)
        self._rows = self._table.closed_rows(selection).astype(np.intp)
        self._columns: dict[str, NDArray[Any]] = {}
        self._behind: dict[tuple[str, ...], Positions] = {}
        self._answers: dict[Hashable, NDArray[Any]] = {}
        self._most_kept = min(_MOST_KEPT, _MOST_KEPT_BYTES // (len(self._rows) + 1))
        # This is its size once all of its arrays have been made.
        self.nbytes = (115 + self._most_kept) * len(self._rows) + 8 * len(self._table.columns["id"])

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            self._columns[name] = self._table.columns[name].take(self._rows)
        return self._columns[name]

    def ids(self, positions: Positions | slice) -> list[str]:
        return list(map(self._table.columns["key"].item, self._rows[positions].tolist()))

    def with_word(self, word: str, sources: Sequence[str] = ()) -> Mask:
        """Say which have a term, in any spelling, or a kind of it. By default only what was known at entry counts."""
        return self._having(satisfying(word), sources)

    def near_word(self, word: str, sources: Sequence[str] = ()) -> Mask:
        """Say which have a term that is related to it."""
        return self._having(related(word), sources)

    def _having(self, keys: frozenset[str], sources: Sequence[str]) -> Mask:
        def find() -> Mask:
            found = np.zeros(len(self) + 1, bool)
            for rows in self._table.postings.having(keys, sources or [ENTRY], len(self._positions)):
                found[self._positions.take(rows)] = True
            return found[:-1]

        return self.kept((keys, tuple(sources)), find)

    def kept(self, question: Hashable, work_out: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Keep an array of one byte for each episode. Queries draw on a small vocabulary, and few labels."""
        answer = self._answers.get(question)
        if answer is None:
            if len(self._answers) >= self._most_kept:
                self._answers.clear()
            answer = self._answers[question] = work_out()
            answer.flags.writeable = False
        return answer

    @cached_property
    def _positions(self) -> Positions:
        """For each row of the table. Those that are no episode share a spare position at the end."""
        positions = np.full(len(self._table.columns["id"]), len(self), np.intp)
        positions[self._rows] = np.arange(len(self))
        return positions

    def rated(self, name: str, rate: Callable[[str], int]) -> NDArray[np.int8]:
        """Apply a function to each trade's label. It is called once for each different label."""
        rates, codes = np.zeros(len(self), np.int8), self.column(name)
        for code, label in enumerate(self._table.labels[name]):
            # Few labels get a rate, and comparing with each is far quicker than looking up every trade's.
            if its_rate := rate(label):
                rates += (codes == code) * np.int8(its_rate)
        return rates

    def record(self, positions: Positions) -> Figures:
        kinds, r, net = (self.column(name).take(positions) for name in COLUMNS)
        return Figures(added_up(self._table.labels["kind"], kinds.astype(np.intp), r, [net]))

    def behind(self, belief: Belief) -> Positions:
        about = (belief.strategy.casefold(), belief.session, belief.regime, belief.volatility, belief.atr_band)
        if about not in self._behind:
            is_own = self.rated("result", bool) & self.rated("strategy_key", about[0].__eq__)
            for column, wanted in zip(("session", "regime", "volatility", "atr_band"), about[1:], strict=True):
                if wanted:
                    is_own &= self.rated(column, wanted.__eq__)
            self._behind[about] = np.flatnonzero(is_own)
        return self._behind[about]

    @cached_property
    def losses(self) -> Positions:
        return np.flatnonzero(self.column("lost"))

    @cached_property
    def outcome(self) -> Floats:
        result, net = (self._table.columns[name].take(self._rows) for name in ("r", "net_pnl"))
        if (no_r := np.isnan(result)).any():
            currency, is_priced = self.column("currency"), ~np.isnan(net)
            with np.errstate(invalid="ignore", divide="ignore"):
                usual = np.bincount(currency, np.where(is_priced, np.abs(net), 0)) / np.bincount(currency, is_priced)
                result = np.where(no_r, np.nan_to_num(net / usual[currency]), result)
        return 0.5 + 0.5 * np.tanh(result / 2)  # the logistic, in a form that cannot overflow

    @cached_property
    def calibration(self) -> Floats:
        confidence, net = (self._table.columns[name].take(self._rows) for name in ("confidence", "net_pnl"))
        agreement = 1 - np.abs(confidence - self.column("won"))
        return np.where(np.isnan(net) | np.isnan(agreement), UNKNOWN, agreement)

    @cached_property
    def standing(self) -> Floats:
        """The part of each score that depends on neither the query nor the time."""
        return WEIGHTS["outcome"] * self.outcome + WEIGHTS["calibration"] * self.calibration

    def recency(self, now: np.datetime64, among: Positions | slice = slice(None), weight: float = 1) -> Floats:
        if not len(self):
            return np.empty(0)
        latest = self.column("at")[-1]
        faded = self._recency_at_latest_close[among] * (weight * np.exp2((latest - now) / HALF_LIFE))
        return np.minimum(faded, weight) if latest > now else faded

    @cached_property
    def _recency_at_latest_close(self) -> Floats:
        """All fade alike from there, so a later moment costs one multiplication."""
        return np.exp2((self.column("at") - self.column("at")[-1]) / HALF_LIFE)


@until_results_change
def episodes_of(selection: Selection) -> Episodes:
    return Episodes(selection)
