"""From an outcome to its fact. It has already happened, so a limit can flag it and never refuse it."""

from datetime import UTC, datetime, timedelta

from memory.amounts import ZERO, money
from memory.errors import Invalid
from memory.executions.realised import vouched_net
from memory.executions.splits import splits_of
from memory.facts.base import fact_of
from memory.facts.writing import Writer
from memory.inputs.fields import FIRST_YEAR
from memory.journal.discrepancies import WORTH_SHOWING, contradiction
from memory.journal.facts import ConfirmationRejected, DecisionRecorded, DecisionRefused, OutcomeRecorded
from memory.journal.origin import caller_evidence
from memory.journal.repeats import RepeatMark
from memory.journal.requests import Outcome
from memory.journal.trade import SEALING_TIME, minutes
from memory.journal.witnesses import Witness
from memory.models import Trade
from memory.recording.decisions import candidate_of
from memory.recording.doubles import doubts_about_decision
from memory.recording.exposure import Exposure
from memory.recording.linking import is_lone_decision
from memory.risk.facts import Violation
from memory.words import DecisionType, Status

_EARLIEST = datetime(FIRST_YEAR, 1, 1, tzinfo=UTC)


def outcome_fact(
    writer: Writer, exposure: Exposure, outcome: Outcome, trade: Trade, mark: RepeatMark, at: datetime | None = None
) -> tuple[OutcomeRecorded, datetime]:
    """The fact, and when the trade closed: at `at`, if that is settled already."""
    decision = decision_of(writer, trade)
    is_witnessed = bool(trade.position or trade.import_id)
    timed = is_witnessed or decision is None or decision.timed
    entered_at, closed_at = (None, at) if at else _times(outcome, trade, writer.now, timed=timed)
    # Fills and statements were judged as they came.
    breaches = [] if is_witnessed else entry_breaches(writer, exposure, trade)
    warnings = outcome.unknown_fields("kept") + outcome.clock_warnings()
    if outcome.pnl < 0 and not trade.closed_at:
        verdict = exposure.judge_loss(trade, at=closed_at, unrecorded=outcome.pnl - vouched_net(trade))
        at_entry = {one.limit for one in breaches}
        breaches += [one for one in verdict.violations if one.limit not in at_entry]
        warnings += verdict.warnings
    warnings += [f"Recorded as a breach. {one.message}" for one in breaches]
    if outcome.pnl_r and outcome.pnl_r * outcome.pnl < 0:
        warnings.append("pnl and pnl_r have opposite signs. The sign of pnl decides between win and loss.")
    splits = splits_of(writer.rows, trade.instrument["id"], trade.mode) if trade.instrument and not is_witnessed else []
    is_past_a_split = any(trade.opened_at < split.at <= closed_at for split in splits)
    warnings += [] if is_past_a_split else _doubts(outcome, trade)
    if entered_at is None and is_lone_decision(trade):
        warnings += doubts_about_decision(writer.rows, Witness.of(trade))
    fact = OutcomeRecorded(
        **{name: getattr(outcome, name) for name in Outcome.model_fields if name not in ("exit_timestamp", "trade_id")},
        trade_id=trade.key,
        **mark,
        entered_at=entered_at,
        is_past_a_split=is_past_a_split or None,
        unknown_fields=outcome.unknown_as_json(),
        evidence=caller_evidence(writer.actor),
        breaches=breaches,
        warnings=warnings,
    )
    return fact, closed_at


def _doubts(outcome: Outcome, trade: Trade) -> list[str]:
    if (trade.position or trade.import_id) and trade.closed_at and trade.net_pnl is not None:
        brokers = f"The broker's {money(trade.net_pnl, signed=True)} {trade.currency} counts. This is kept beside it."
        return [brokers] if abs(outcome.pnl - trade.net_pnl) > WORTH_SHOWING else []
    told = {name: getattr(outcome, name) for name in ("exit_price", "fees", "funding")}
    found = contradiction(trade.replaced(net_pnl=outcome.pnl, **told))
    return [f"The P&L contradicts its own prices: {found}. It counts as sent, and Audit lists it."] if found else []


def decision_of(writer: Writer, trade: Trade) -> DecisionRecorded | None:
    fact = None if trade.decision_index is None else fact_of(writer.log.entry(trade.decision_index))
    return fact if isinstance(fact, DecisionRecorded) else None


def defied(writer: Writer, trade: Trade) -> list[Violation]:
    """The limits that refused a trade's decision, or its confirmation, if that was their last word."""
    standing = [
        index for index in trade.entries if index >= (trade.decision_index or 0) and index not in trade.withdrawn
    ]
    for fact in (fact_of(writer.log.entry(index)) for index in reversed([] if trade.confirmed else standing)):
        if isinstance(fact, DecisionRefused | ConfirmationRejected) and fact.breaches:
            return list(fact.breaches)
    return []


def entry_breaches(writer: Writer, exposure: Exposure, trade: Trade) -> list[Violation]:
    """What the entry went over, if it turns out to have been made after a refusal or without a check."""
    if trade.status in (Status.REFUSED, Status.PREVIEWED) and (refusing := defied(writer, trade)):
        return refusing
    decision = None if trade.status == Status.OPEN else decision_of(writer, trade)
    if decision is None or (decision.decision_type == DecisionType.ENTRY and trade.status != Status.PREVIEWED):
        return []
    candidate = candidate_of(decision, trade.agent, exposure, executed=True)
    return exposure.judge_entry(candidate, at=trade.opened_at).violations


def _times(outcome: Outcome, trade: Trade, now: datetime, *, timed: bool) -> tuple[datetime | None, datetime]:
    """An earlier entry, if the hold shows one, and the exit."""
    opened_at, closed_at = trade.opened_at, outcome.exit_timestamp
    if closed_at and closed_at <= opened_at:
        message = f"exit_timestamp must be after the entry at {opened_at:%Y-%m-%d %H:%M:%S} UTC."
        hint = "" if timed else " The decision gave no timestamp, so its entry is the time it was recorded."
        raise Invalid(message + hint, field="exit_timestamp", code="exit_before_entry")
    if (outcome.hold_duration or 0) >= ((closed_at or now) - _EARLIEST) / timedelta(minutes=1):
        raise Invalid(f"hold_duration reaches back before {FIRST_YEAR}. It is in minutes.", field="hold_duration")

    held = minutes(outcome.hold_duration or ZERO)
    if closed_at is None:
        reported_late = timed and outcome.hold_duration is not None and opened_at + held < now
        closed_at = max(opened_at + held if reported_late else now, opened_at + timedelta(microseconds=1))
    sent_in_hindsight = not timed and closed_at - held < opened_at - SEALING_TIME
    return closed_at - held if sent_in_hindsight else None, closed_at
