from audit.proofs.entry import Entry
from memory.facts.actor import Actor
from memory.facts.base import Amount, Fact, Moment, projects
from memory.facts.rows import Rows
from memory.models import Adjustment
from memory.words import ReviewStatus


class AdjustmentMade(Fact):
    """It occurred at the close of the trade that called for it."""

    KIND = "adjustment.made"

    adjustment_id: str
    mode: str
    cause: str
    adjustment_type: str
    segment: dict[str, str]
    factor: Amount
    parameter: str
    old_value: Amount
    new_value: Amount
    reason: str
    recovery: str
    evidence: list[str]
    source_pattern_id: str
    confidence: Amount | None = None
    expires_at: Moment | None = None
    in_force: bool
    reviewed_as: str | None = None  # an earlier adjustment for the same cause, whose review by a person still holds
    limit_sets: list[str] | None = None  # the keys of those that a raise would change


class AdjustmentReviewed(Fact):
    KIND = "adjustment.reviewed"

    adjustment_id: str
    status: str
    in_force: bool


class AdjustmentLifted(Fact):
    KIND = "adjustment.lifted"

    adjustment_id: str
    reason: str


@projects(AdjustmentMade)
def _add(rows: Rows, fact: AdjustmentMade, entry: Entry) -> None:
    row = Adjustment(
        **{name: value for name, value in fact if name in Adjustment.content_fields()},
        key=fact.adjustment_id,
        index=entry.index,
        at=entry.occurred_at,
        created_at=entry.recorded_at,
        status=ReviewStatus.PROPOSED,
    )
    if fact.reviewed_as:
        earlier = rows.require(Adjustment, fact.reviewed_as)
        row.reviewed_by, row.reviewed_by_person = earlier.reviewed_by, True
        row.status = ReviewStatus.APPROVED if earlier.status == ReviewStatus.APPLIED else earlier.status
    if fact.in_force:
        row.status, row.applied_at = ReviewStatus.APPLIED, entry.recorded_at
    rows.add(row)


@projects(AdjustmentReviewed)
def _review(rows: Rows, fact: AdjustmentReviewed, entry: Entry) -> None:
    row, reviewer = rows.require(Adjustment, fact.adjustment_id), Actor.of(entry)
    row.status, row.reviewed_by, row.reviewed_by_person = fact.status, reviewer.name, reviewer.is_person
    row.applied_at = (row.applied_at or entry.recorded_at) if fact.in_force else None
    rows.put(row)


@projects(AdjustmentLifted)
def _lift(rows: Rows, fact: AdjustmentLifted, entry: Entry) -> None:
    row = rows.require(Adjustment, fact.adjustment_id)
    row.lifted_at, row.lift_reason = min(entry.recorded_at, row.expires_at or entry.recorded_at), fact.reason
    rows.put(row)
