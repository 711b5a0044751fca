"""A person's or an agent's word on an adjustment."""

from audit.proofs.entry import Entry
from memory.errors import Conflict, Forbidden, NotFound, quoted
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.learning.adjustments import raises
from memory.learning.adjustments.adapting import adapt
from memory.learning.adjustments.causes import RAISE
from memory.learning.adjustments.facts import AdjustmentReviewed
from memory.models import Account, Adjustment
from memory.words import ReviewStatus

_YES = (ReviewStatus.APPROVED, ReviewStatus.APPLIED)


def review(*, account: Account, actor: Actor, adjustment_id: str, status: str) -> tuple[Adjustment, Entry, bool]:
    """The adjustment, the entry that last changed it, and whether it already had that status."""
    named = Adjustment.objects.current().filter(account=account, key=adjustment_id.upper())
    if actor.may(Right.EDIT) and named.filter(adjustment_type=RAISE, lifted_at=None).exists():
        adapt(account, actor.via)  # its evidence may have gone since the last reflection
    with writing(account, actor, Right.REFLECT) as writer:
        row = writer.rows.get(Adjustment, adjustment_id.upper())
        if row is None:
            raise NotFound(f"There is no adjustment {quoted(adjustment_id)}.", field="adjustment_id")
        in_force = status in _YES and row.parameter != Adjustment.NO_LIMIT
        is_raised = row.adjustment_type == RAISE and actor.is_person and status in _YES
        if is_raised:  # it becomes the person's own limit, which leaves the adjustment nothing to enforce
            status, in_force = ReviewStatus.APPLIED, False
        elif actor.is_person and status in _YES:
            status = ReviewStatus.APPLIED if in_force else ReviewStatus.APPROVED
        elif row.needs_person and row.applied_at is None:
            in_force = False
        is_first_by_person = actor.is_person and not row.reviewed_by_person
        if (status, in_force) == (row.status, row.applied_at is not None) and not is_first_by_person:
            return row, writer.log.entry(row.valid_from), True
        if not actor.is_person:
            _check_agent(row, status, in_force)
        if row.has_ended(writer.now):
            raise Conflict(
                f"{row.key} has ended, so there is nothing left to review. {row.lift_reason}".rstrip(), code="ended"
            )
        entry = writer.record(AdjustmentReviewed(adjustment_id=row.key, status=status, in_force=in_force))
        if is_raised:
            raises.approve(writer, row)
        return writer.rows.require(Adjustment, row.key), entry, False


def _check_agent(row: Adjustment, status: str, in_force: bool) -> None:
    where = "in Memory settings"
    if row.reviewed_by_person:
        raise Forbidden(f"{row.reviewed_by} has reviewed {row.key}. Only a person may change that, {where}.")
    if row.applied_at and not in_force:
        raise Forbidden(f"Only a person may loosen a limit, {where}.", code="loosens")
    if status == ReviewStatus.APPLIED and row.needs_person and not in_force:
        raise Forbidden(f"{row.key} waits for a person's approval, {where}.", code="needs_person")
