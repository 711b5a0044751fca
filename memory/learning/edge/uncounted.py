"""The trades that a verdict does not rest on, in sentences."""

from django.template.defaultfilters import pluralize

from memory.performance.totals import by_domain, totals
from memory.selection.trades import Selection


def still_open(selection: Selection) -> list[str]:
    """One who closes winners and keeps losers has an edge in the closed trades alone."""
    if not (count := totals(selection).open):
        return []
    return [f"It leaves out {count:,} open trade{pluralize(count)}. Losers that are kept open flatter the closed ones."]


def in_other_domains(selection: Selection) -> list[str]:
    return [
        f"It leaves out {part.closed:,} closed trade{pluralize(part.closed)} in {domain}. Send domain=all for those."
        for domain, part in by_domain(selection)[1].items()
        if part.closed
    ]
