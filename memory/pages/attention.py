"""What needs a person's attention in one account, and the sentence that says so."""

from dataclasses import dataclass

from django.utils.text import get_text_list

from memory.operations.agreement import Agreement
from memory.performance.reconciliation import Reconciliation


@dataclass(frozen=True)
class Attention:
    fault: str  # what the last check of the ledger found
    halts: int
    breaches: int  # that nobody has signed off
    doubts: dict[str, int]  # the rows of each list in memory.pages.findings
    stale: list[Agreement]
    unbalanced: list[Reconciliation]
    stamp_error: str

    @property
    def headline(self) -> str:
        """Name the gravest first. It is empty when nothing needs attention."""
        differences = self.doubts.get("differences", 0)
        kinds = [
            (bool(self.fault), "failed check", "failed checks"),
            (self.halts, "halt", "halts"),
            (len(self.unbalanced), "total that does not add up", "totals that do not add up"),
            (differences, "difference from the venue", "differences from the venue"),
            (len(self.stale), "stale connection", "stale connections"),
            (self.breaches, "breach", "breaches"),
            (sum(self.doubts.values()) - differences, "doubt", "doubts"),
            (bool(self.stamp_error), "failed timestamp", "failed timestamps"),
        ]
        named = [f"{count:,} {one if count == 1 else several}" for count, one, several in kinds if count]
        if not named:
            return ""
        verb = "needs" if sum(count for count, _, _ in kinds) == 1 else "need"
        return f"{get_text_list([*named], 'and')} {verb} your attention"
