"""The routes that record."""

from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api.authentication import TRUSTED_LOCAL
from memory.api.endpoint import Endpoint, documented, reply
from memory.api.errors import ErrorReply, error_body
from memory.facts.actor import Right
from memory.journal import recording
from memory.journal.facts import DecisionRecorded, DecisionRefused, OutcomeRecorded
from memory.journal.requests import Batch, Decision, Outcome
from memory.journal.voids import outcome_id
from memory.words import Domain, Market, Mode, Origin

MAX_BATCH_BYTES = 32 * 2**20

D = TypeVar("D", bound=Decision | Outcome)


class Receipt(BaseModel):
    """Where the fact is in the account's ledger, and the RFC 6962 leaf hash of its bytes."""

    index: int
    leaf_hash: str


class Violation(BaseModel):
    limit: str
    message: str
    allowed: float | None
    actual: float | None


class Written(BaseModel):
    success: bool = True
    duplicate: bool = Field(description="This was recorded before, and the reply is the first one.")
    receipt: Receipt
    warnings: list[str]


class DecisionReply(Written):
    status: Literal["recorded"] = "recorded"
    trade_id: str
    timestamp: datetime
    market: Market
    mode: Mode
    origin: Origin
    domain: Domain
    sealed: bool
    breaches: list[Violation]


class RefusalReply(ErrorReply, Written):
    """A limit refused the decision. The refusal is in the ledger under `trade_id`."""

    status: Literal["refused"] = "refused"
    trade_id: str
    violations: list[Violation]


class OutcomeReply(Written):
    status: Literal["outcome_recorded"] = "outcome_recorded"
    trade_id: str
    outcome_id: str
    pnl: float
    pnl_r: float | None
    breaches: list[Violation]


class BatchReply(Written):
    recorded: int
    duplicates: int
    refused: int
    results: list[DecisionReply | OutcomeReply | RefusalReply]


def _written(result: recording.Recorded) -> DecisionReply | OutcomeReply | RefusalReply:
    entry, fact, trade = result.entry, result.fact, result.trade
    violations = [{"allowed": None, "actual": None} | one for one in entry.body["breaches"]]
    shared: dict[str, Any] = {
        "trade_id": trade.key,
        "duplicate": result.duplicate,
        "receipt": asdict(entry.receipt),
        "warnings": fact.warnings,
    }
    if isinstance(fact, DecisionRefused):
        first = fact.breaches[0]
        message = " ".join(one.message for one in fact.breaches)
        error = error_body(first.limit.rpartition(".")[2], message, first.field)
        return RefusalReply(**shared, **error, violations=violations)
    if isinstance(fact, DecisionRecorded):
        standing = {name: getattr(trade, name) for name in ("market", "mode", "origin", "domain", "sealed")}
        return DecisionReply(**shared, **standing, timestamp=entry.occurred_at, breaches=violations)
    if isinstance(fact, OutcomeRecorded):
        pnl_r = trade.r if trade.outcome_index == entry.index else fact.pnl_r
        return OutcomeReply(
            **shared, outcome_id=outcome_id(entry.index), pnl=fact.pnl, pnl_r=pnl_r, breaches=violations
        )
    raise TypeError(f"no reply is known for {entry.kind}")


class _Recording(Endpoint):
    def json(self) -> Any:
        # A caller that may not write hears that, and not what is wrong with its request.
        self.caller.actor.require(Right.DECIDE)
        return super().json()

    def as_meant(self, request: D) -> D:
        """Clients without a token report a trade after its close, when there is nothing left to refuse."""
        if isinstance(request, Decision) and self.caller.actor.via == TRUSTED_LOCAL:
            return request.model_copy(update={"executed": True})
        return request

    def record(self, request: Decision | Outcome) -> Response:
        account, actor, key = self.caller.account, self.caller.actor, self.idempotency_key()
        body = _written(
            recording.record(account=account, actor=actor, request=self.as_meant(request), idempotency_key=key)
        )
        return reply(body, 200 if body.success else 422)


class RecordDecision(_Recording):
    @documented("record_decision", body=Decision, replies=DecisionReply, refusal=RefusalReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record a decision and its reasoning. Send it before the order, so that a limit can refuse it."""
        return self.record(Decision.parse(self.json()))


class RecordOutcome(_Recording):
    @documented("record_outcome", body=Outcome, replies=OutcomeReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record how a trade ended. A trade has one outcome."""
        return self.record(Outcome.parse(self.json()))


class RecordBatch(_Recording):
    max_body_bytes = MAX_BATCH_BYTES

    @documented("record_batch", body=Batch, replies=BatchReply, writes=True)
    def post(self, request: Request) -> Response:
        """Record up to 5,000 decisions and outcomes, all or none. A refusal by a limit is one of the results."""
        batch = Batch.parse(self.json())
        batch = batch.model_copy(update={"records": [self.as_meant(record) for record in batch.records]})
        account, actor, key = self.caller.account, self.caller.actor, self.idempotency_key()
        done = recording.record_batch(account=account, actor=actor, batch=batch, idempotency_key=key)
        results = [_written(result) for result in done.results]
        refused = sum(not result.success for result in results)
        duplicates = sum(result.success and result.duplicate for result in results)
        return reply(
            BatchReply(
                duplicate=done.duplicate,
                receipt=asdict(done.last.receipt),
                warnings=done.warnings,
                recorded=len(results) - refused - duplicates,
                duplicates=duplicates,
                refused=refused,
                results=results,
            )
        )
