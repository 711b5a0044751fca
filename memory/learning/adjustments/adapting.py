"""Bringing the adjustments in line with their causes, and a reviewer's word on one."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from django.db.models import Q

from audit import clock, ledger
from audit.proofs.entry import Entry
from memory.errors import Conflict, Forbidden, NotFound, quoted
from memory.facts.actor import RUNNER, Actor, Right
from memory.facts.writing import Writer, writing
from memory.learning.adjustments import causes
from memory.learning.adjustments.facts import AdjustmentLifted, AdjustmentMade, AdjustmentReviewed
from memory.learning.adjustments.wanted import Wanted, wanted_in
from memory.models import Account, Adjustment, LimitSet
from memory.words import Mode, ReviewStatus

ADAPTED_MODES: tuple[str, ...] = (Mode.LIVE, Mode.PAPER)
NO_LIMIT = Adjustment.NO_LIMIT

_YES = (ReviewStatus.APPROVED, ReviewStatus.APPLIED)
_LIFTED = {
    "streak": "The losing streak is over.",
    "drawdown": "The drawdown is no longer that deep.",
    "pattern": "The pattern is no longer established.",
}


def adapt(account: Account, via: str, *, patterns: bool = True) -> list[str]:
    """Make and lift adjustments. Returns the ids of those made. The pattern search is the slow part."""
    index = ledger.size(account.log_id) - 1
    sets = sorted(LimitSet.objects.as_of(index).filter(account=account), key=lambda row: (row.agent, row.symbol))
    if not (patterns or any(row.limits for row in sets)) or account.settings.archived:
        return []
    found = [one for mode in ADAPTED_MODES for one in wanted_in(account, mode, index, sets, patterns)]

    def due(rows: list[Adjustment], now: datetime) -> tuple[dict[str, str], list[Wanted]]:
        """Return why to lift some, by their ids, and those to make."""
        rows = sorted(rows, key=lambda row: row.index)
        wanted = {(one.mode, one.cause.name): one for one in (_with_review(one, rows) for one in found)}
        stale = {}
        for row in rows:
            # A row that is newer than what we read was made by someone who knew more.
            is_judged = not row.lifted_at and row.index <= index and (patterns or not row.source_pattern_id)
            if is_judged and (reason := _why_over(row, wanted.get((row.mode, row.cause_name)), now)):
                stale[row.key] = reason
        answered = {(row.mode, row.cause_name) for row in rows if _is_answer(row, row.key in stale, now)}
        return stale, [one for name, one in wanted.items() if name not in answered and one.is_worth_making]

    telling = Q(cause__in=[one.name for one in found]) | Q(lifted_at=None) | Q(reviewed_by_person=True)
    if not any(due(list(Adjustment.objects.current().filter(telling, account=account).defer("evidence")), clock.now())):
        return []
    with writing(account, Actor(RUNNER, RUNNER, via), Right.REFLECT) as writer:
        stale, new = due(writer.rows.find(Adjustment), writer.now)
        for adjustment_id, reason in stale.items():
            writer.record(AdjustmentLifted(adjustment_id=adjustment_id, reason=reason))
        return [_make(writer, one) for one in new]


def _with_review(wanted: Wanted, rows: list[Adjustment]) -> Wanted:
    """Add a person's last review of its cause. The cause keeps the name that it was reviewed under."""
    cause, rows = wanted.cause, [row for row in rows if row.mode == wanted.mode]
    name = cause.name
    for row in rows:
        if row.cause_name == cause.name or (row.reviewed_by_person and cause.was_named(row.cause_name, row.at)):
            name = row.cause_name
    reviewed = [row for row in rows if row.cause_name == name and row.reviewed_by_person]
    return replace(wanted, cause=replace(cause, name=name), reviewed=reviewed[-1]) if reviewed else wanted


def _why_over(row: Adjustment, wanted: Wanted | None, now: datetime) -> str:
    """Return nothing while it stands."""
    if row.adjustment_type == Adjustment.DISABLE and row.applied_at:
        return ""
    if row.has_ended(now):
        return f"{causes.STREAK_DAYS} days have passed."
    if wanted is None:
        return _LIFTED[row.cause.partition(":")[0]]
    if row.cause != wanted.name:
        return "The size limits were changed."
    if wanted.reviewed and not row.reviewed_by_person:
        return f"{wanted.reviewed.reviewed_by} had already reviewed it, as {wanted.reviewed.key}."
    return ""


def _is_answer(row: Adjustment, is_stale: bool, now: datetime) -> bool:
    """A cause that returns gets a new adjustment, unless its last ran its time."""
    has_run_out = row.expires_at is not None and row.expires_at <= (row.lifted_at or now)
    return has_run_out or not (row.lifted_at or is_stale)


def _make(writer: Writer, wanted: Wanted) -> str:
    cause, own, pattern, reviewed = wanted.cause, wanted.own, wanted.cause.pattern, wanted.reviewed
    applies = reviewed.status in _YES if reviewed else 0 < cause.factor < 1
    # A raise gives back what a general cut takes, so it is stated against the usual one.
    old, new = (own * causes.HALF, own) if cause.factor == 1 else (own, own * cause.factor)
    spared = " These trades would keep your own limit while a streak or a drawdown cuts the rest."
    fact = AdjustmentMade(
        adjustment_id=f"ADJ-{writer.rows.count(Adjustment) + 1:04}",
        mode=wanted.mode,
        cause=wanted.name,
        adjustment_type=cause.adjustment_type,
        segment=cause.segment,
        factor=cause.factor,
        parameter=wanted.parameter,
        old_value=old,
        new_value=new,
        reason=cause.reason + spared * (cause.factor == 1),
        recovery=cause.recovery,
        evidence=wanted.evidence,
        source_pattern_id=pattern.id if pattern else "",
        confidence=Decimal(f"{pattern.confidence:.4f}") if pattern else None,
        expires_at=writer.now + cause.lasts if cause.lasts else None,
        in_force=applies and wanted.has_limit,
        reviewed_as=reviewed.key if reviewed else None,
    )
    writer.record(fact, cause.at)
    return fact.adjustment_id


def review(*, account: Account, actor: Actor, adjustment_id: str, status: str) -> tuple[Adjustment, Entry, bool]:
    """The adjustment, the entry that last changed it, and whether it already had that status."""
    with writing(account, actor, Right.REFLECT) as writer:
        row = writer.rows.get(Adjustment, adjustment_id.upper())
        if row is None:
            raise NotFound(f"There is no adjustment {quoted(adjustment_id)}.", field="adjustment_id")
        in_force = status in _YES and row.parameter != NO_LIMIT
        if actor.is_person and status in _YES:
            status = ReviewStatus.APPLIED if in_force else ReviewStatus.APPROVED
        elif row.needs_person and row.applied_at is None:
            in_force = False
        is_first_by_person = actor.is_person and not row.reviewed_by_person
        if (status, in_force) == (row.status, row.applied_at is not None) and not is_first_by_person:
            return row, writer.log.entry(row.valid_from), True
        if not actor.is_person:
            _check_agent(row, status, in_force)
        if row.has_ended(writer.now):
            raise Conflict(f"{row.key} has ended, so there is nothing left to review.", code="ended")
        entry = writer.record(AdjustmentReviewed(adjustment_id=row.key, status=status, in_force=in_force))
        return writer.rows.require(Adjustment, row.key), entry, False


def _check_agent(row: Adjustment, status: str, in_force: bool) -> None:
    where = "in Memory settings"
    if row.reviewed_by_person:
        raise Forbidden(f"{row.reviewed_by} has reviewed {row.key}. Only a person may change that, {where}.")
    if row.applied_at and not in_force:
        raise Forbidden(f"Only a person may loosen a limit, {where}.", code="loosens")
    if status == ReviewStatus.APPLIED and row.needs_person and not in_force:
        raise Forbidden(f"{row.key} waits for a person's approval, {where}.", code="needs_person")
