"""The operations on adjustments: the changes that results have made, or proposed, to the user's limits."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from audit import clock
from memory import words
from memory.facts.actor import Right
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.inputs.schema import Query, Request
from memory.learning.adjustments import adapting, reviewing
from memory.models import Account, Adjustment
from memory.operations.base import Call, Output, Reply, operation
from memory.operations.replies import Written, written

ReviewStatus = Annotated[words.ReviewStatus, fields.any_case()]


class AdjustmentRecord(Output):
    adjustment_id: str
    adjustment_type: str
    mode: words.Mode
    segment: dict[str, str] = Field(description="The trades that it is about. Empty for all of them.")
    parameter: str
    old_value: float
    new_value: float
    factor: float = Field(description="Of the user's own size limits.")
    reason: str
    recovery: str
    evidence: list[str] = Field(description="At most the last 200 of the trades that called for it.")
    source_pattern_id: str | None
    confidence: float | None
    status: words.ReviewStatus
    in_force: bool = Field(description="Whether decisions are held to it now.")
    needs_person: bool
    reviewed_by: str | None
    created_at: datetime
    applied_at: datetime | None
    expires_at: datetime | None
    lifted_at: datetime | None
    lift_reason: str | None


class AdjustmentQuery(AsOf):
    status: ReviewStatus | None = None
    adjustment_type: fields.Label | None = None
    in_force: bool | None = None
    mode: fields.Mode = words.Mode.LIVE


class Generation(Query):
    mode: fields.Mode = words.Mode.LIVE


class StatusUpdate(Request):
    adjustment_id: fields.Label
    status: ReviewStatus
    applied_at: fields.Text | None = Field(None, description="No effect: the server's own time is recorded.")


class _Adjustments(Reply):
    adjustments: list[AdjustmentRecord]


class AdjustmentList(_Adjustments):
    count: int


class Generated(_Adjustments):
    adjustments_generated: int = Field(description="Those that stand, which are all listed.")
    new: list[str] = Field(description="The ids of those that this call made.")


class Reviewed(Written):
    adjustment_id: str
    status: words.ReviewStatus
    in_force: bool


def described(row: Adjustment, now: datetime | None = None) -> AdjustmentRecord:
    optional = {name: getattr(row, name) or None for name in ("source_pattern_id", "reviewed_by", "lift_reason")}
    return AdjustmentRecord.of(row, **optional, adjustment_id=row.key, in_force=row.is_in_force(now or clock.now()))


def _newest_first(account: Account, **wanted: object) -> list[Adjustment]:
    return list(Adjustment.objects.current().filter(account=account, **wanted).order_by("-index"))


@operation()
def query_adjustments(call: Call, request: AdjustmentQuery) -> AdjustmentList:
    """Every change that results have made or proposed to the person's limits, newest first, with its evidence."""
    wanted = {name: value for name in ("mode", "status", "adjustment_type") if (value := getattr(request, name))}
    listed = [
        one for one in map(described, _newest_first(call.account, **wanted)) if request.in_force in (None, one.in_force)
    ]
    return AdjustmentList(count=len(listed), adjustments=listed, warnings=request.unknown_fields("ignored"))


@operation(Right.REFLECT, keyed=False)
def generate_adjustments(call: Call, request: Generation) -> Generated:
    """Bring the adjustments up to date with streaks, drawdown, patterns and edges. A review is never undone."""
    new = adapting.adapt(call.account, call.actor.via)
    standing = [described(row) for row in _newest_first(call.account, mode=request.mode, lifted_at=None)]
    return Generated(
        adjustments_generated=len(standing), adjustments=standing, new=new, warnings=request.unknown_fields("ignored")
    )


@operation(Right.REFLECT, keyed=False)
def update_adjustment_status(call: Call, request: StatusUpdate) -> Reviewed:
    """Record an agent's review. Only a person can end a cut, raise a limit or retire a strategy."""
    row, entry, duplicate = reviewing.review(adjustment_id=request.adjustment_id, status=request.status, **call.by)
    warnings, in_force = request.unknown_fields("ignored"), row.is_in_force(clock.now())
    if row.parameter == Adjustment.NO_LIMIT:
        warnings.append(f"{row.key} enforces nothing until a size limit is set.")
    elif row.needs_person and not row.reviewed_by_person:
        warnings.append(f"{row.key} is settled once a person approves or rejects it, in Memory settings.")
    return Reviewed(**written(entry, duplicate, warnings), adjustment_id=row.key, status=row.status, in_force=in_force)
