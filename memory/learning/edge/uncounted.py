"""The trades that a verdict does not rest on, in sentences."""

from memory.amounts import counted
from memory.performance.totals import by_domain, totals
from memory.selection.trades import Selection


def still_open(selection: Selection) -> list[str]:
    """One who closes winners and keeps losers has an edge in the closed trades alone."""
    if not (count := totals(selection).open):
        return []
    return [f"It leaves out {counted(count, 'open trade')}. Losers that are kept open flatter the closed ones."]


def in_other_domains(selection: Selection) -> list[str]:
    return [
        f"It leaves out {counted(part.closed, 'closed trade')} in {domain}. Send domain=all for those."
        for domain, part in by_domain(selection)[1].items()
        if part.closed
    ]
