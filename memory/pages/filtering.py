"""The filter bar that Activity and Performance share. Its state is the URL."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from memory import sessions
from memory.models import Trade
from memory.pages.base import Page
from memory.pages.periods import usual_periods
from memory.performance.figures import Figures
from memory.performance.totals import by_domain, subtotal, totals
from memory.performance.trade_table import table_of
from memory.selection.filters import Filters
from memory.selection.trades import Selection
from memory.words import Direction, Domain, Mode, Origin, Status

MOST_OPTIONS = 500
_VIEWS = {"by", "sort", "page", "as_of", "unit", "month"}  # they leave no trade out
_DEFAULTS = {"mode": Mode.LIVE, "domain": Domain.LEARNING}
# Most accounts have none of these, so the bar offers each only where trades have it.
_OPTIONAL = {"model_version": "Model version", "run": "Run"}


@dataclass(frozen=True)
class Dropdown:
    name: str
    label: str
    options: list[tuple[str, str]]
    chosen: str


class FilteredPage(Page):
    swaps = True
    schema: ClassVar[type[Filters]]
    dropdowns: ClassVar[tuple[str, ...]]

    def selection(self) -> Selection:
        return Selection.of(self.account, self.schema.parse(self.request.GET.dict()))

    def controls(self) -> dict[str, Any]:
        return {"dropdowns": [self._dropdown(name) for name in (*self.dropdowns, *self._optional)]}

    @cached_property
    def narrowing(self) -> dict[str, str]:
        """The filters that are set, as the address gives them."""
        names = self.schema.model_fields.keys() - _VIEWS
        asked = {name: str(value) for name, value in self.request.GET.items() if name in names and value}
        return {name: value for name, value in asked.items() if value.lower() != _DEFAULTS.get(name)}

    def asked(self) -> dict[str, Any]:
        in_bar = {*self.dropdowns, *self._optional, "start", "end", "q"}
        return {
            "has_bar": True,
            "periods": usual_periods(),
            "chips": {name: value for name, value in self.narrowing.items() if name not in in_bar},
            "sort": self.request.GET.get("sort") if "sort" in self.schema.model_fields else None,
            "filter_count": len(self.narrowing),
            "is_filtered": bool(self.narrowing),
        }

    def scope(self, selection: Selection) -> dict[str, Any]:
        """What the page leaves out."""
        modes = totals(selection.keeping().having(status__in=Trade.COUNTED), ("mode",)).by("mode")
        return {
            "filters": selection.filters,
            "lists_voided": selection.lists_voided,
            "left_out": by_domain(selection)[1],
            "voided": subtotal(selection.voided(), "net_pnl"),
            "other_modes": [mode for mode in Mode if mode != selection.filters.mode and mode in modes],
            "is_empty": not modes,
        }

    @cached_property
    def _optional(self) -> dict[str, list[str]]:
        """The latest names of each optional label that some trade has."""
        labels = table_of(self.account).labels
        return {name: names[-MOST_OPTIONS:] for name in _OPTIONAL if (names := self._in_use(name, labels[name]))}

    def _in_use(self, column: str, names: list[str]) -> list[str]:
        if not any(names):
            return []
        used = totals(self._everything, (column,)).by(column)
        return [name for name in names if name and name in used]

    @cached_property
    def _everything(self) -> Selection:
        """Every trade of the account that is not void, in any mode."""
        statuses = tuple(status for status in Status if status != Status.VOID)
        return Selection.of(self.account, Filters(), self.account.last_index, statuses).keeping("status")

    @cached_property
    def _labelled(self) -> Figures:
        return totals(self._everything, ("product", "strategy", "session"))

    def _dropdown(self, name: str) -> Dropdown:
        label, options = self._options(name)
        asked = self.request.GET.get(name, "")
        if name in _OPTIONAL:  # their letter case counts
            return Dropdown(name, label, list(dict.fromkeys([*options, (asked, asked or "All")])), asked)
        chosen = next((value for value, _ in options if value.casefold() == asked.casefold()), None)
        if chosen is None and asked.lower() not in ("", "live", "money"):
            options.append((asked, asked))
        return Dropdown(name, label, options, chosen or asked)

    def _options(self, name: str) -> tuple[str, list[tuple[str, str]]]:
        if name in _OPTIONAL:
            return _OPTIONAL[name], [("", "All"), *((one, one) for one in sorted(self._optional[name]))]
        if name == "unit":
            return "Results in", [("", "Money"), ("r", "R")]
        if name in ("symbol", "strategy", "session"):
            labels = self._labelled.by("product" if name == "symbol" else name)
            spellings = {spelt.casefold(): spelt for spelt in reversed(labels) if spelt}
            values = [spelt for _, spelt in sorted(spellings.items())[:MOST_OPTIONS]]
            shown = map(sessions.label, values) if name == "session" else values
            return name.title(), [("", "All"), *zip(values, shown, strict=True)]
        label, choices = {
            "direction": ("Side", Direction.choices),
            "origin": ("Origin", Origin.choices),
            "status": ("Status", [choice for choice in Status.choices if choice[0] != Status.MERGED]),
            "mode": ("Mode", Mode.choices),
        }[name]
        options = [(str(value), str(text)) for value, text in choices]
        return label, [("", "Live"), *options[1:]] if name == "mode" else [("", "All"), *options]
