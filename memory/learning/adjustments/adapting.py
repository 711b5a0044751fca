"""Bringing the adjustments in line with their causes."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from django.db.models import Q

from audit import clock, ledger
from memory.facts.actor import RUNNER, Actor, Right
from memory.facts.writing import Writer, writing
from memory.learning.adjustments import causes, raises
from memory.learning.adjustments.causes import RAISE
from memory.learning.adjustments.facts import AdjustmentLifted, AdjustmentMade
from memory.learning.adjustments.wanted import Wanted, explanations, has_size_limit, retired_by, wanted_in
from memory.learning.patterns.observations import Segment
from memory.learning.patterns.pattern import pattern_id
from memory.models import Account, Adjustment, LimitSet
from memory.risk.adaptive import HALF, STREAK_DAYS
from memory.words import Mode

ADAPTED_MODES: tuple[str, ...] = (Mode.LIVE, Mode.PAPER)

_LIFTED = {
    "streak": "The losing streak is over.",
    "drawdown": "The drawdown is no longer that deep.",
    "pattern": "The pattern is no longer established.",
    "edge": "Its edge is no longer shown to be negative.",
}


def adapt(account: Account, via: str, *, patterns: bool = True) -> list[str]:
    """Make and lift adjustments. Returns the ids of those made. The pattern search is the slow part."""
    index = ledger.size(account.log_id) - 1
    sets = sorted(LimitSet.objects.as_of(index).filter(account=account), key=lambda row: (row.agent, row.symbol))
    if not (patterns or any(row.limits for row in sets)) or account.settings.archived:
        return []
    standing = Adjustment.objects.current().filter(account=account, lifted_at=None)
    if not (patterns or has_size_limit(sets) or standing.exists()):
        return []  # there is nothing to cut and nothing to lift
    found = [one for mode in ADAPTED_MODES for one in wanted_in(account, mode, index, sets, patterns)]
    explained = {mode: explanations(account, mode, index) for mode in ADAPTED_MODES if patterns}

    def due(rows: list[Adjustment], now: datetime) -> tuple[dict[str, str], list[Wanted]]:
        """Return why to lift some, by their ids, and those to make."""
        rows = sorted(rows, key=lambda row: row.index)
        named = [_with_review(_as_proposed(one, rows), rows) for one in found if one.cause.adjustment_type != RAISE]
        wanted = {(one.mode, one.cause.name): one for one in named}
        # A row that is newer than what we read was made by someone who knew more.
        judged = [row for row in rows if not row.lifted_at and row.index <= index]
        stale = {}
        for row in judged:
            if row.adjustment_type != RAISE and (patterns or not causes.follows_reflection(row)):
                explanation = explained.get(row.mode, {}).get(row.source_pattern_id, "")
                if reason := _why_over(row, wanted.get((row.mode, row.cause_name)), explanation, now):
                    stale[row.key] = reason
        answered = {(row.mode, row.cause_name) for row in rows if _is_answer(row, row.key in stale, now)}
        new = [one for name, one in wanted.items() if name not in answered and one.is_worth_making]

        cuts = _live_cuts([row for row in rows if row.key not in stale and row.is_in_force(now)], new)
        offers = [one for one in found if one.cause.adjustment_type == RAISE]
        for row in judged:
            if row.adjustment_type == RAISE and (reason := _why_withdrawn(row, offers, sets, cuts, patterns)):
                stale[row.key] = reason
        uncut = [one for one in offers if one.is_worth_making and not raises.is_cut(one.cause.segment, cuts)]
        return stale, new + [one for one in uncut if raises.is_new(one.cause, rows)]

    telling = Q(cause__in=[one.name for one in found]) | Q(lifted_at=None) | Q(reviewed_by_person=True)
    telling |= Q(adjustment_type=RAISE)
    if not any(due(list(Adjustment.objects.current().filter(telling, account=account).defer("evidence")), clock.now())):
        return []
    with writing(account, Actor(RUNNER, RUNNER, via), Right.REFLECT) as writer:
        stale, new = due(writer.rows.find(Adjustment), writer.now)
        for adjustment_id, reason in stale.items():
            writer.record(AdjustmentLifted(adjustment_id=adjustment_id, reason=reason))
        return [_make(writer, one) for one in new]


def _as_proposed(wanted: Wanted, rows: list[Adjustment]) -> Wanted:
    """A retirement that stands answers every cause for it, so a person is asked about a strategy once."""
    strategy = retired_by(wanted.cause.adjustment_type, wanted.cause.segment)
    for row in rows if strategy else ():
        if row.mode == wanted.mode and not row.lifted_at and retired_by(row.adjustment_type, row.segment) == strategy:
            return replace(wanted, cause=replace(wanted.cause, name=row.cause))
    return wanted


def _live_cuts(in_force: list[Adjustment], new: list[Wanted]) -> list[Segment]:
    """Return the segment of each cut and retirement that will be in force on live trades."""
    coming = [one.cause for one in new if one.mode == Mode.LIVE and one.applies_at_once and one.cause.factor < 1]
    standing = [row for row in in_force if row.mode == Mode.LIVE and row.factor < 1]
    return [cause.segment for cause in coming] + [row.segment for row in standing]


def _why_withdrawn(
    row: Adjustment, offers: list[Wanted], sets: list[LimitSet], cuts: list[Segment], patterns: bool
) -> str:
    """Return nothing while a raise stands. One that a person rejected stands as long as its edge."""
    if not row.is_rejected and (reason := raises.why_lapsed(row, sets, cuts)):
        return reason
    if patterns and all(pattern_id(one.cause.segment) != pattern_id(row.segment) for one in offers):
        return "The results no longer call for it."
    return ""


def _with_review(wanted: Wanted, rows: list[Adjustment]) -> Wanted:
    """Add a person's last review of its cause. The cause keeps the name that it was reviewed under."""
    cause, rows = wanted.cause, [row for row in rows if row.mode == wanted.mode]
    name = cause.name
    for row in rows:
        if row.cause_name == cause.name or (row.reviewed_by_person and cause.was_named(row.cause_name, row.at)):
            name = row.cause_name
    reviewed = [row for row in rows if row.cause_name == name and row.reviewed_by_person]
    return replace(wanted, cause=replace(cause, name=name), reviewed=reviewed[-1]) if reviewed else wanted


def _why_over(row: Adjustment, wanted: Wanted | None, explanation: str, now: datetime) -> str:
    """Return nothing while it stands."""
    if row.adjustment_type == Adjustment.DISABLE and row.applied_at:
        return ""
    if row.has_ended(now):
        return f"{STREAK_DAYS} days have passed."
    if wanted is None:
        return f"{_LIFTED[row.cause.partition(':')[0]]} {explanation}".rstrip()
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
    # Sparing gives back what a general cut takes, so it is stated against the usual one.
    old, new = (own * HALF, own) if cause.factor == 1 else (own, own * cause.factor)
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
        in_force=wanted.applies_at_once,
        reviewed_as=reviewed.key if reviewed else None,
        limit_sets=wanted.limit_sets,
    )
    writer.record(fact, cause.at)
    return fact.adjustment_id
