"""Recording what agents decide. Each request ends up recorded, recognised as a repeat, or refused."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from audit.proofs.entry import Entry
from memory.errors import Conflict, NotFound, Problem, quoted
from memory.facts.actor import TRUSTED_LOCAL, Actor, Right
from memory.facts.base import Fact, fact_of
from memory.facts.rows import CHUNK
from memory.facts.writing import Writer, writing
from memory.inputs import strict_json
from memory.instruments.matching import is_same_instrument
from memory.journal import facts, numbering
from memory.journal.events import event_fact
from memory.journal.origin import caller_evidence
from memory.journal.repeats import RepeatMark, answered_under, with_digest
from memory.journal.requests import (
    RESERVED_PREFIXES,
    Annotation,
    Batch,
    Confirmation,
    Decision,
    Event,
    Outcome,
    Preview,
    Remembrance,
    check_own_id,
)
from memory.journal.trade import apply
from memory.journal.witnesses import Witness
from memory.models import Account, DecisionEvent, Trade
from memory.recording import remembered_trades
from memory.recording.decisions import decision_fact, resolved
from memory.recording.exposure import Exposure
from memory.recording.hindsight import annotation_fact, standing_trade
from memory.recording.linking import (
    brokers_names,
    has_brokers_records,
    is_lone_broker,
    is_lone_decision,
    link_decision,
    pairs_for_decision,
    reopen_for_rival,
)
from memory.recording.outcomes import outcome_fact
from memory.recording.previews import Answer, confirmation_fact, preview_fact
from memory.words import DecisionType, Market, Status

AnyRequest = Decision | Outcome | Confirmation | Event | Annotation | Remembrance


@dataclass(frozen=True)
class Recorded:
    """The entry that answers a request, and its trade if it has one."""

    entry: Entry
    fact: facts.Answered
    trade: Trade | None
    duplicate: bool


@dataclass(frozen=True)
class RecordedBatch:
    results: list[Recorded]
    last: Entry
    warnings: list[str]
    duplicate: bool


def right_for(request: type[AnyRequest]) -> Right:
    if issubclass(request, Preview | Confirmation):
        return Right.CONFIRM
    return Right.ANNOTATE if issubclass(request, Annotation) else Right.DECIDE


def record(
    *,
    account: Account,
    actor: Actor,
    request: AnyRequest,
    idempotency_key: str | None = None,
    answer: Answer = Answer.RELAYED,
) -> Recorded:
    """A refusal or a rejected confirmation is a result, not an error, because it is recorded too.

    `answer` is how the person answered a confirmation. Only a door that asked them may give it.
    """
    with writing(account, actor, right_for(type(request))) as writer:
        desk = Recorder(writer, answer)
        desk.look_up([request])
        return desk.record(request, desk.digest_of(request), idempotency_key)


def record_batch(*, account: Account, actor: Actor, batch: Batch, idempotency_key: str | None = None) -> RecordedBatch:
    """All of the records or none. Each is judged with those before it in place."""
    with writing(account, actor, Right.DECIDE) as writer:
        return Recorder(writer).record_batch(batch, idempotency_key)


class Recorder:
    def __init__(self, writer: Writer, answer: Answer = Answer.RELAYED) -> None:
        self.writer, self.rows, self.answer = writer, writer.rows, answer
        self.exposure = Exposure(writer.rows, writer.settings, writer.now)
        self._free_ids: dict[int, Iterator[str]] = {}

    def digest_of(self, request: AnyRequest) -> str:
        # A sync script without a token recalls its references afresh for each attempt.
        return request.digest(without=("references",) if self.writer.actor.via == TRUSTED_LOCAL else ())

    def look_up(self, requests: Sequence[AnyRequest]) -> None:
        """Ask at once for the trades that these requests name, and for those that a broker would give their ids."""
        keys = {one.trade_id for one in requests if not isinstance(one, Confirmation) and one.trade_id}
        if has_brokers_records(self.rows):
            keys.update(brokers_names(one.trade_id for one in requests if isinstance(one, Decision) and one.trade_id))
        self.rows.preload_if_any(Trade, keys)

    def record(self, request: AnyRequest, digest: str, key: str | None = None) -> Recorded:
        first_new = self.writer.log.next_index
        mark = RepeatMark(request_digest=digest, idempotency_key=key)
        entry = answered_under(self.writer, key, digest) or self._answer(request, mark)
        return self._result(entry, duplicate=entry.index < first_new)

    def record_batch(self, batch: Batch, key: str | None) -> RecordedBatch:
        digest = batch.digest() if key else ""
        warnings = batch.unknown_fields("ignored")
        if first := answered_under(self.writer, key, digest):
            answers = facts.BatchRecorded.model_validate(first.body).results
            results = [self._result(self.writer.log.entry(one.index), duplicate=one.duplicate) for one in answers]
            return RecordedBatch(results, first, warnings, duplicate=True)

        results, digests = [], [self.digest_of(request) for request in batch.records]
        for number, request in enumerate(batch.records):
            if number % CHUNK == 0:
                self.look_up(batch.records[number : number + CHUNK])
            try:
                results.append(self.record(request, digests[number]))
            except Problem as problem:
                raise problem.within(f"records[{number}]") from None
        last = max((result.entry for result in results), key=lambda entry: entry.index)
        duplicate = all(result.duplicate for result in results)
        if key and not duplicate:
            answers = [facts.BatchResult(index=one.entry.index, duplicate=one.duplicate) for one in results]
            last = self.writer.record(facts.BatchRecorded(request_digest=digest, idempotency_key=key, results=answers))
        return RecordedBatch(results, last, warnings, duplicate)

    def _answer(self, request: AnyRequest, mark: RepeatMark) -> Entry:
        """A new entry, or the one that answered the same request before."""
        if isinstance(request, Decision):
            return self._decide(request, mark)
        if isinstance(request, Outcome):
            return self._close(request, mark)
        if isinstance(request, Event):
            return self._note_event(request, mark)
        if isinstance(request, Annotation):
            return self._annotate(request, mark)
        if isinstance(request, Remembrance):
            return self._remember(request, mark)
        fact = confirmation_fact(self.writer, self.exposure, request, self.answer, mark)
        entry = self.writer.record(fact)
        if isinstance(fact, facts.PreviewConfirmed):
            link_decision(self.writer, fact.trade_id)
        return entry

    def _decide(self, decision: Decision, mark: RepeatMark) -> Entry:
        decision.check_complete()
        at = decision.timestamp or self.writer.now
        known = self.rows.get(Trade, decision.trade_id) if decision.trade_id else None
        first = with_digest(self.writer, known.entries, mark["request_digest"]) if known else None
        # A refused id may be tried again, since the size or the limits may have changed.
        is_retry = known is not None and known.status == Status.REFUSED
        if first and not is_retry:
            return first
        if known and not is_retry:
            _check_awaits_its_decision(known, decision)

        trade_id = decision.trade_id or next(self._free_ids.setdefault(at.year, numbering.free_ids(self.rows, at.year)))
        filled = known if known and not is_retry else self._execution_of(decision, trade_id, at)
        fact = decision_fact(self.writer, self.exposure, decision, mark, trade_id=trade_id, filled=filled)
        if isinstance(decision, Preview):
            fact = preview_fact(self.writer, decision, fact)
        if first and isinstance(fact, facts.DecisionRefused) and _limits_in(fact_of(first)) == _limits_in(fact):
            return first
        return self._record_decision(fact, at, filled)

    def _execution_of(self, decision: Decision, trade_id: str, at: datetime) -> Trade | None:
        """The broker's trade that a decision is certain to be. A limit must not count that against the decision."""
        is_entry = decision.decision_type == DecisionType.ENTRY and not isinstance(decision, Preview)
        if not (is_entry and has_brokers_records(self.rows)):
            return None
        market = resolved(self.writer, decision).instrument.market
        about = (trade_id, decision.symbol, market, decision.direction, decision.mode)
        witness = Witness(*about, decision.lot_size, decision.market_context.price, at)
        pairs = [pair for pair in pairs_for_decision(self.rows, witness) if pair.decision.key == trade_id]
        return self.rows.require(Trade, pairs[0].broker.key) if pairs else None

    def _record_decision(self, fact: facts.DecisionRecorded, at: datetime | None, filled: Trade | None) -> Entry:
        entry = self.writer.record(fact, at)
        if filled:
            link_decision(self.writer, fact.trade_id)
        elif has_brokers_records(self.rows) and is_lone_decision(trade := self.rows.require(Trade, fact.trade_id)):
            reopen_for_rival(self.writer, Witness.of(trade))
        return entry

    def _close(self, outcome: Outcome, mark: RepeatMark) -> Entry:
        closing = self._closing(outcome, mark)
        if isinstance(closing, Entry):
            return closing
        fact, closed_at = closing
        entry = self.writer.record(fact, closed_at)
        if fact.entered_at:
            link_decision(self.writer, fact.trade_id)
        return entry

    def _closing(self, outcome: Outcome, mark: RepeatMark) -> Entry | tuple[facts.OutcomeRecorded, datetime]:
        """The entry that answered the same before, or the new fact and its time."""
        trade = self.rows.get(Trade, outcome.trade_id)
        name = quoted(outcome.trade_id)
        if trade is None:
            raise NotFound(f"There is no trade {name}. Record its decision first.", field="trade_id")
        if trade.is_absorbed:
            trade = self.rows.require(Trade, trade.merged_into)
        digest = mark["request_digest"]
        if trade.outcome_index is not None and (first := with_digest(self.writer, [trade.outcome_index], digest)):
            return first
        if trade.status == Status.VOID:
            raise Conflict(f"Trade {name} was voided.", field="trade_id")
        if trade.key.startswith(RESERVED_PREFIXES):
            raise Conflict(f"{name} has no decision, and only fills close it. Annotate it instead.", field="trade_id")
        if trade.outcome_index is not None or (trade.import_id and trade.closed_at and not trade.decided_at):
            message = f"Trade {name} already has an outcome. To replace it, a person must void it first."
            raise Conflict(message, field="trade_id")
        return outcome_fact(self.writer, self.exposure, outcome, trade, mark)

    def _remember(self, told: Remembrance, mark: RepeatMark) -> Entry:
        known = self.rows.get(Trade, told.trade_id) if told.trade_id else None
        trade_id, unknown = told.trade_id or remembered_trades.new_id(), dict(told.model_extra or {})
        if known and not (known.import_id and is_lone_broker(known)):
            closing = self._closing(remembered_trades.outcome_in(told, trade_id, closes=known), mark)
            if isinstance(closing, Entry):
                return closing
            fact, closed_at = closing
            unknown |= remembered_trades.kept_beside(told)
            warnings = ["This closed a recorded trade, whose own entry, context and confidence stand."]
            at_entry = []
        else:
            check_own_id(trade_id)
            entered, closed_at = remembered_trades.times(told, self.writer.now)
            decision = remembered_trades.decision_in(told, entered, closed_at)
            unkeyed = RepeatMark(request_digest=mark["request_digest"], idempotency_key=None)
            if known:
                _check_awaits_its_decision(known, decision)
            filled = known or (self._execution_of(decision, trade_id, entered) if entered else None)
            opening = decision_fact(
                self.writer, self.exposure, decision, unkeyed, trade_id=trade_id, filled=filled, told=True
            ).model_copy(update={"numbered": False, "timed": entered is not None})
            self._record_decision(opening, decision.timestamp, filled)
            trade, warnings, at_entry = self.rows.require(Trade, trade_id), opening.warnings, opening.breaches
            outcome = remembered_trades.outcome_in(told, trade_id)
            fact, _ = outcome_fact(self.writer, self.exposure, outcome, trade, mark, at=closed_at)
        told_too = {
            "remembered": True,
            "entry_breaches": at_entry,
            "evidence": caller_evidence(self.writer.actor, told.sources),
            "unknown_fields": strict_json.dumps(unknown) if unknown else None,
            "warnings": [*told.unknown_fields("kept"), *told.clock_warnings(), *warnings, *fact.warnings],
        }
        return self.writer.record(fact.model_copy(update=told_too), closed_at)

    def _note_event(self, event: Event, mark: RepeatMark) -> Entry:
        if known := event.event_id and self.rows.get(DecisionEvent, event.event_id):
            if first := with_digest(self.writer, [known.index], mark["request_digest"]):
                return first
            raise Conflict(f"Event {quoted(known.key)} is already recorded with other content.", field="event_id")
        fact = event_fact(self.writer, event, mark)
        entry = self.writer.record(fact, event.timestamp)
        trade = self.rows.get(Trade, event.trade_id) if event.trade_id else None
        if trade and trade.status != Status.VOID and any(item.body() not in trade.evidence for item in fact.evidence):
            self.writer.record(facts.OriginEvidenced(trade_id=trade.key, evidence=fact.evidence))
        return entry

    def _annotate(self, annotation: Annotation, mark: RepeatMark) -> Entry:
        trade = standing_trade(self.rows, annotation.trade_id)
        # Only the latest entry: the same words after another annotation are a change back.
        first = with_digest(self.writer, trade.entries[-1:], mark["request_digest"])
        return first or self.writer.record(annotation_fact(self.writer, trade, annotation, mark))

    def _result(self, entry: Entry, *, duplicate: bool) -> Recorded:
        fact = fact_of(entry)
        if not isinstance(fact, facts.Answered):
            raise TypeError(f"entry {entry.index} answers no request")
        if not isinstance(fact, facts.TradeFact):
            return Recorded(entry, fact, None, duplicate)
        row = None
        if not duplicate:
            row = self.rows.peek(Trade, fact.trade_id)
        if row and row.entries == [entry.index] and not row.position:
            return Recorded(entry, fact, row, duplicate)
        # A decision's reply is made from its own entry, so later facts do not change a repeat's.
        alone = None if isinstance(fact, facts.DecisionRecorded) and fact.after_fills else apply(None, fact, entry)
        return Recorded(entry, fact, alone or self.rows.require(Trade, fact.trade_id), duplicate)


def _limits_in(fact: Fact) -> list[str]:
    return [one.limit for one in fact.breaches] if isinstance(fact, facts.TradeFact) else []


def _check_awaits_its_decision(known: Trade, decision: Decision) -> None:
    """A broker's record may bear an id before its decision arrives. A preview is too late for it."""
    awaits = is_lone_broker(known) and known.outcome_index is None and not (known.import_id and known.reasoning)
    name = quoted(known.key)
    if not awaits or isinstance(decision, Preview):
        state = "was voided" if known.status == Status.VOID else "is already recorded with other content"
        raise Conflict(f"Trade {name} {state}. Use a new trade_id.", field="trade_id")
    is_same_thing = is_same_instrument((known.symbol, Market.OTHER), (decision.symbol, Market.OTHER))
    if known.import_id and not (is_same_thing and (known.mode, known.direction) == (decision.mode, decision.direction)):
        raise Conflict(f"Trade {name} is a {known.mode} {known.direction} in {known.symbol}.", field="trade_id")
    if not is_same_thing or known.mode != decision.mode:
        message = f"The fills that cite {name} are {known.mode} fills of {known.symbol}, and this decision is not."
        raise Conflict(f"{message} A fill that comes before its decision must give its own mode.", field="trade_id")
