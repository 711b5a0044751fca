"""A proposed raise of the size limits. It enforces nothing: a person's approval makes it their own limit."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from memory.amounts import plain
from memory.errors import Conflict
from memory.facts.actor import Right
from memory.facts.writing import Writer
from memory.inputs.schema import digest_of
from memory.learning.adjustments.causes import RAISE, Cause
from memory.learning.adjustments.facts import AdjustmentLifted, AdjustmentMade
from memory.learning.patterns.observations import Segment, segment_name
from memory.learning.patterns.pattern import pattern_id
from memory.models import Adjustment, LimitSet
from memory.performance.frames import frame_time
from memory.risk import wording
from memory.risk.facts import LimitsSet
from memory.risk.limits import SIZE_LIMITS, Limits, applies
from memory.risk.multiples import own_limits, raised
from memory.words import ReviewStatus

MULTIPLE = Decimal("1.5")
NEW_TRADES = 30  # after a proposal has ended, before there is another


def sets_to_raise(cause: Cause, sets: list[LimitSet]) -> list[LimitSet]:
    """Those that limit the size of these trades. The limits of another agent or symbol have not earned it."""
    sized = [(row, sizes) for row in sets if (sizes := _sizes(row, cause.segment))]
    binding = [
        (row, sizes)
        for row, sizes in sized
        if any(applies(row, agent=agent, symbol=symbol) for agent, symbol in cause.traded_by)
    ]
    # A size of 0 forbids these trades, and a multiple has raised them already.
    if any("size_multiple" in sizes or "0" in sizes.values() for _, sizes in binding):
        return []
    return [row for row, _ in binding]


def offer(cause: Cause, chosen: list[LimitSet], sets: list[LimitSet]) -> Cause:
    """Its reason names every limit that would change, so that nobody approves more than they read."""
    changes = []
    for row in chosen:
        scope = f" ({row})" if row.agent or row.symbol else ""
        names = {"own": "its own max lot size"} | {name: wording.NAMES[name].lower() for name in SIZE_LIMITS}
        for name, size in _sizes(row, cause.segment).items():
            unit = "%" * name.endswith("percent")
            changes.append(f"{names[name]}{scope} from {size}{unit} to {plain(Decimal(size) * MULTIPLE)}{unit}")
    reason = f"{cause.reason} For these trades alone, approval would raise {', and '.join(changes)}."
    return replace(cause, name=_name(cause.segment, sets), factor=MULTIPLE, reason=reason)


def why_lapsed(row: Adjustment, sets: list[LimitSet], cuts: Iterable[Segment]) -> str:
    """Return nothing if a person may still approve it. `cuts` has the segment of each cut that is in force."""
    if row.cause != _name(row.segment, sets):
        return "The size limits were changed."
    return "A cut now applies to these trades." if is_cut(row.segment, cuts) else ""


def is_cut(segment: Segment, cuts: Iterable[Segment]) -> bool:
    """A cut of another strategy cannot touch a strategy's trades, but one of a session or a symbol can."""
    ((dimension, name),) = segment.items()
    return any(cut.get(dimension, name).casefold() == name.casefold() for cut in cuts)


def is_new(cause: Cause, rows: list[Adjustment]) -> bool:
    """Whether earlier proposals leave room for this one. Each segment is raised once at most."""
    for row in rows:
        if row.adjustment_type != RAISE or pattern_id(row.segment) != pattern_id(cause.segment):
            continue
        if row.status == ReviewStatus.APPLIED or row.lifted_at is None:
            return False
        if (cause.closes > frame_time(row.lifted_at)).sum() < NEW_TRADES:
            return False
    return True


def approve(writer: Writer, row: Adjustment) -> None:
    writer.actor.require(Right.EDIT)
    sets = writer.rows.find(LimitSet)
    in_force = [one for one in writer.rows.find(Adjustment) if one.mode == row.mode and one.is_in_force(writer.now)]
    if reason := why_lapsed(row, sets, [one.segment for one in in_force if one.factor < 1]):
        raise Conflict(f"{row.key} has lapsed. {reason}", code="ended")
    ((dimension, name),) = row.segment.items()
    why = f"{segment_name(row.segment)} have {plain(row.factor)} times the size limits, as {row.key} proposed."
    for key in AdjustmentMade(**writer.log.entry(row.index).body).limit_sets or ():
        before = writer.rows.require(LimitSet, key)
        limits = Limits.parse(raised(Limits.parse(before.limits), dimension, name, row.factor).stored()).stored()
        writer.record(LimitsSet(agent=before.agent, symbol=before.symbol, limits=limits, reason=why))
    writer.record(AdjustmentLifted(adjustment_id=row.key, reason=f"{writer.actor.name} made it their own limit."))


def _name(segment: Segment, sets: list[LimitSet]) -> str:
    """It changes with any size limit that these trades could meet, and with no other limit."""
    sizes = {row.key: sizes for row in sorted(sets, key=lambda row: row.key) if (sizes := _sizes(row, segment))}
    return f"raise:{pattern_id(segment)}:{digest_of(sizes)}"


def _sizes(row: LimitSet, segment: Segment) -> dict[str, str]:
    ((dimension, name),) = segment.items()
    limits = Limits.parse(row.limits)
    _, own = own_limits(limits, dimension, name)
    sizes = {shared: getattr(limits, shared) for shared in SIZE_LIMITS}
    sizes |= {"own": own.max_lot_size, "size_multiple": own.size_multiple}
    return {name: plain(size) for name, size in sizes.items() if size is not None}
