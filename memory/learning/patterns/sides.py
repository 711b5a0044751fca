"""A segment's observations beside the others that it is compared with."""

from dataclasses import dataclass
from functools import cached_property

from memory.currencies.wording import money_in
from memory.learning.patterns.observations import Observations
from memory.performance.figures import Figures, R, coded, figures_of
from memory.performance.frames import Column, Mask


@dataclass(frozen=True)
class Sides:
    observations: Observations
    inside: Mask
    outside: Mask

    @property
    def evidence(self) -> Column:
        """The times at which the segment's trades closed, by their rows in the trade table."""
        return self.observations.trades["at"][self.inside]

    @cached_property
    def own(self) -> Figures:
        return self._record(self.inside)

    @cached_property
    def rest(self) -> Figures:
        return self._record(self.outside)

    @cached_property
    def unit(self) -> str:
        """R, or else the currency of the segment's first trade."""
        if self.observations.in_r:
            return R
        return str(self.observations.trades["kind"].iloc[int(self.inside.argmax())].currency)

    @property
    def rows(self) -> list[tuple[Figures, float | None]]:
        """Each side's record, with its mean."""
        return [(record, record.mean(self.unit).value) for record in (self.own, self.rest)]

    def in_words(self, record: Figures) -> str:
        text = f"won {record.wins:,} of {record.trades:,} ({record.win_rate.value:.0%})"
        mean = record.mean(self.unit).value
        if mean is None:
            return text
        if self.unit == R:
            return f"{text} at a mean of {mean:+.2f}R"
        return f"{text} at a mean of {money_in(mean, self.unit)} {self.unit}"

    @property
    def compared(self) -> str:
        """Continues a sentence that names the segment."""
        rest = f", where the rest {self.in_words(self.rest)}" if self.rest.trades else ""
        return f"{self.in_words(self.own)}{rest}."

    def _record(self, chosen: Mask) -> Figures:
        trades = self.observations.trades
        kinds, r, net = coded(trades["kind"]), trades["r"].to_numpy(), trades["net_micros"].to_numpy()
        return figures_of(kinds._replace(codes=kinds.codes[chosen]), r[chosen], [net[chosen]], {})
