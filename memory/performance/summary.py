"""The performance of a selection, as the API, the Performance page and the reports for risk managers show it."""

from dataclasses import dataclass
from functools import cached_property

from memory.currencies.par import at_par
from memory.currencies.sums import ConvertedSum
from memory.performance.conversion import converted_total
from memory.performance.figures import Costs, Figures
from memory.performance.metrics import Figure
from memory.performance.returns import Returns, returns
from memory.performance.totals import Subtotal, subtotal, totals
from memory.selection.trades import Selection


@dataclass(frozen=True)
class Summary:
    """Counts and R cover every currency. So do `converted` and `returns`. Other money is in `currency` alone."""

    selection: Selection

    @cached_property
    def figures(self) -> Figures:
        return totals(self.selection, ("domain", "attested", "breached"))

    @cached_property
    def currency(self) -> str:
        return self.selection.filters.currency or self.figures.main_currency(self.selection.settings.currency)

    @cached_property
    def costs(self) -> Costs:
        return self.figures.costs(self.currency)

    @cached_property
    def returns(self) -> Returns:
        return returns(self.selection)

    @cached_property
    def max_drawdown(self) -> Figure:
        """The deepest fall in `currency`. Where the converted curve is in another, that of its own trades."""
        if self.returns.currency in at_par(self.currency, self.selection.settings):
            return self.returns.max_drawdown
        return returns(self.selection, self.currency).max_drawdown

    @cached_property
    def converted(self) -> ConvertedSum:
        return converted_total(self.selection)

    @property
    def has_other_currencies(self) -> bool:
        return any(currency != self.selection.settings.currency for currency in self.figures.net)

    @cached_property
    def attested(self) -> Figures:
        return self.figures.only(attested=True)

    @cached_property
    def voided(self) -> Subtotal:
        return subtotal(self.selection.voided(), "net_pnl")
