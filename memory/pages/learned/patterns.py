"""Patterns: where results differ from the rest by more than luck explains."""

from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from memory import sessions
from memory.amounts import counted
from memory.learning.edge.results import edges
from memory.learning.lessons import recommendation_for
from memory.learning.patterns.behaviour import behaviours
from memory.learning.patterns.pattern import ESTABLISHED, NEGATIVE, POSITIVE, Pattern
from memory.learning.patterns.search import search
from memory.learning.scope import Memory
from memory.pages.intervals import Plot, Row, rate_row
from memory.pages.learned.base import LearnedSection
from memory.pages.performance.charts import amount
from memory.pages.performance.receipts import Receipts
from memory.selection.trades import Selection

MOST_DRAWN = 12

_VERDICTS = {POSITIVE: ("Established, better", "win"), NEGATIVE: ("Established, worse", "loss")}


class PatternsPage(LearnedSection):
    section = "patterns"
    title = "Patterns"
    question = "Where your results differ from the rest by more than luck explains."

    def findings(self, selection: Selection) -> dict[str, Any]:
        history, patterns = self.memory.history, patterns_among(self.memory)
        tested = [one for one in patterns if one.finding.established is not None]
        return {
            "search": search(history),
            "plot": pattern_plot(patterns[:MOST_DRAWN], self.receipts),
            "tested": [(one, recommendation_for(one, edges(history))) for one in tested],
            "tentative": patterns[len(tested) :],
            "behaviours": behaviours(history),
        }


def patterns_among(memory: Memory) -> list[Pattern]:
    """Filters pick among the patterns. A search of fewer segments would flatter what it found."""
    filters = memory.selection.filters
    asked = {name: getattr(filters, name) for name in ("strategy", "symbol", "direction")}
    asked["session"] = filters.session and sessions.fold(filters.session)
    wanted = {name: value.casefold() for name, value in asked.items() if value}
    found = search(memory.history).patterns
    return [one for one in found if all(one.segment.get(name, "").casefold() == wanted[name] for name in wanted)]


def pattern_plot(patterns: list[Pattern], receipts: Receipts) -> Plot | None:
    caption = (
        "The dot is how often those trades won, and the bar is its 95% interval. The tick is how often the rest won. "
        "Only an established pattern has passed a test that allows for every segment that was searched."
    )
    return Plot([_row(one, receipts) for one in patterns], caption) if patterns else None


def _row(pattern: Pattern, receipts: Receipts) -> Row:
    (own, own_mean), (rest, rest_mean) = pattern.sides.rows
    unit, asked = pattern.sides.unit, {name: value for name, value in receipts.filters.items() if value}
    url = f"{reverse('pattern', args=[pattern.id])}?{urlencode(asked)}"
    verdict, tone = "Retired" if pattern.is_retired else "Tentative", ""
    if pattern.status == ESTABLISHED:
        verdict, tone = _VERDICTS.get(pattern.kind, ("Established", ""))
    remark = "" if own_mean is None else f"{amount(own_mean, unit)} a trade"
    if remark and rest_mean is not None:
        remark += f", against {amount(rest_mean, unit)}"
    sample, rate = counted(own.trades, "trade"), own.win_rate.value or 0
    row = rate_row(pattern.name, url, sample, rate, own.wilson, verdict=verdict, tone=tone, remark=remark)
    return row.against(rest.win_rate.value)
