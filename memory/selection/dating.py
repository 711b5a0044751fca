"""Which moment puts a trade into a period: its close, or its decision."""

from typing import Annotated, Literal

from django.db.models import Expression, F
from django.db.models.functions import Coalesce

from memory.inputs import fields

DatedBy = Annotated[Literal["close", "decision"], fields.any_case()]


def moment_of(dated_by: str) -> Expression | F:
    """A trade that has not closed goes by its last fill or its entry, and one with no decision by its entry."""
    if dated_by == "close":
        return F("at")
    if dated_by == "decision":
        return Coalesce("decided_at", "opened_at")
    raise ValueError(f"a trade cannot be dated by {dated_by}")
