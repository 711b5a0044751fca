"""Recording decisions and outcomes. Each request ends up recorded, recognised as a repeat, or refused."""

from collections.abc import Iterator
from dataclasses import dataclass

from audit.proofs.entry import Entry
from memory.errors import Conflict, NotFound, Problem, quoted
from memory.facts.actor import Actor, Right
from memory.facts.base import fact_of
from memory.facts.rows import CHUNK
from memory.facts.writing import Writer, writing
from memory.journal import numbering
from memory.journal.decisions import decision_fact
from memory.journal.exposure import Exposure
from memory.journal.facts import Answered, BatchRecorded, BatchResult, DecisionRefused, TradeFact
from memory.journal.outcomes import outcome_fact
from memory.journal.projectors import request_key
from memory.journal.requests import Batch, Decision, Outcome
from memory.journal.trade import apply
from memory.models import Account, RequestKey, Trade
from memory.words import Status


@dataclass(frozen=True)
class Recorded:
    """The entry that answers a request, and its trade."""

    entry: Entry
    fact: Answered
    trade: Trade
    duplicate: bool


@dataclass(frozen=True)
class RecordedBatch:
    results: list[Recorded]
    last: Entry
    warnings: list[str]
    duplicate: bool


def record(
    *, account: Account, actor: Actor, request: Decision | Outcome, idempotency_key: str | None = None
) -> Recorded:
    """A refusal by a limit is a result, not an error: its fact is a DecisionRefused."""
    with writing(account, actor, Right.DECIDE) as writer:
        return _Desk(writer).record(request, idempotency_key)


def record_batch(*, account: Account, actor: Actor, batch: Batch, idempotency_key: str | None = None) -> RecordedBatch:
    """All of the records or none. Each is judged with those before it in place."""
    with writing(account, actor, Right.DECIDE) as writer:
        return _Desk(writer).record_batch(batch, idempotency_key)


class _Desk:
    def __init__(self, writer: Writer) -> None:
        self.writer, self.rows = writer, writer.rows
        self.exposure = Exposure(writer.rows, writer.settings, writer.now)
        self._free_ids: dict[int, Iterator[str]] = {}

    def record(self, request: Decision | Outcome, key: str | None = None) -> Recorded:
        digest = request.digest()
        if first := self._answered_under(key, digest):
            return self._result(first, duplicate=True)
        if isinstance(request, Decision):
            return self._decide(request, digest, key)
        return self._close(request, digest, key)

    def record_batch(self, batch: Batch, key: str | None) -> RecordedBatch:
        digest = batch.digest() if key else ""
        warnings = batch.unknown_fields("ignored")
        if first := self._answered_under(key, digest):
            answers = BatchRecorded.model_validate(first.body).results
            results = [self._result(self.writer.log.entry(one.index), duplicate=one.duplicate) for one in answers]
            return RecordedBatch(results, first, warnings, duplicate=True)

        results = []
        for number, request in enumerate(batch.records):
            if number % CHUNK == 0:
                coming = batch.records[number : number + CHUNK]
                self.rows.preload(Trade, {one.trade_id for one in coming if one.trade_id})
            try:
                results.append(self.record(request))
            except Problem as problem:
                raise problem.within(f"records[{number}]") from None
        last = max((result.entry for result in results), key=lambda entry: entry.index)
        duplicate = all(result.duplicate for result in results)
        if key and not duplicate:
            answers = [BatchResult(index=one.entry.index, duplicate=one.duplicate) for one in results]
            last = self.writer.record(BatchRecorded(request_digest=digest, idempotency_key=key, results=answers))
        return RecordedBatch(results, last, warnings, duplicate)

    def _decide(self, decision: Decision, digest: str, key: str | None) -> Recorded:
        decision.check_complete()
        at = decision.timestamp or self.writer.now
        known = self.rows.get(Trade, decision.trade_id) if decision.trade_id else None
        first = self._with_digest(known.entries, digest) if known else None
        if known and known.status != Status.REFUSED:
            if first:
                return self._result(first, duplicate=True)
            state = "was voided" if known.status == Status.VOID else "is already recorded with other content"
            raise Conflict(f"Trade {quoted(known.key)} {state}. Use a new trade_id.", field="trade_id")

        trade_id = decision.trade_id or self._next_id(at.year)
        fact = decision_fact(self.writer, self.exposure, decision, trade_id=trade_id, digest=digest, key=key)
        # A refused id may be tried again, since the size or the limits may have changed.
        if first and isinstance(fact, DecisionRefused):
            return self._result(first, duplicate=True)
        return self._result(self.writer.record(fact, at), duplicate=False)

    def _close(self, outcome: Outcome, digest: str, key: str | None) -> Recorded:
        trade = self.rows.get(Trade, outcome.trade_id)
        name = quoted(outcome.trade_id)
        if trade is None:
            raise NotFound(f"There is no trade {name}. Record its decision first.", field="trade_id")
        if trade.outcome_index is not None and (first := self._with_digest([trade.outcome_index], digest)):
            return self._result(first, duplicate=True)
        if trade.status == Status.VOID:
            raise Conflict(f"Trade {name} was voided.", field="trade_id")
        if trade.status == Status.CLOSED:
            message = f"Trade {name} already has an outcome. To replace it, a person must void it first."
            raise Conflict(message, field="trade_id")
        fact, closed_at = outcome_fact(self.writer, self.exposure, outcome, trade, digest=digest, key=key)
        return self._result(self.writer.record(fact, closed_at), duplicate=False)

    def _next_id(self, year: int) -> str:
        return next(self._free_ids.setdefault(year, numbering.free_ids(self.rows, year)))

    def _answered_under(self, key: str | None, digest: str) -> Entry | None:
        used = self.rows.get(RequestKey, request_key(self.writer.actor.name, key)) if key else None
        if used is None:
            return None
        if first := self._with_digest([used.index], digest):
            return first
        raise Conflict("This Idempotency-Key was already used for another request.", field="Idempotency-Key")

    def _with_digest(self, indexes: list[int], digest: str) -> Entry | None:
        entries = (self.writer.log.entry(index) for index in reversed(indexes))
        return next((entry for entry in entries if entry.body.get("request_digest") == digest), None)

    def _result(self, entry: Entry, *, duplicate: bool) -> Recorded:
        fact = fact_of(entry)
        if not (isinstance(fact, Answered) and isinstance(fact, TradeFact)):
            raise TypeError(f"entry {entry.index} answers no request about a trade")
        # A decision's reply is made from its own entry, so later facts do not change a repeat's.
        trade = apply(None, fact, entry) or self.rows.require(Trade, fact.trade_id)
        return Recorded(entry, fact, trade, duplicate)
