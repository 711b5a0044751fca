"""What a write answers. It is made from the ledger entry, so a repeat gets the same."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from audit.proofs.entry import Entry
from memory.journal import facts
from memory.journal.events import in_words
from memory.models import DecisionEvent, Trade
from memory.operations.base import Output, Reply
from memory.operations.errors import ErrorReply, error_body
from memory.recording.agent_records import Recorded
from memory.recording.previews import Answer
from memory.recording.voids import outcome_id
from memory.words import DecisionType, Direction, Domain, LinkBasis, Market, Mode, Origin

_STOP = " Do not send the order."
_WITHOUT_THE_QUESTION = (
    " If it never reached them and they tell you that they want the trade, call record_decision, with a new trade_id"
    " or none. That trade will not count as confirmed by a person."
)
_STILL_USABLE = f"{_STOP} Ask the person whether they saw the question. To put it again, call confirm again."
# What an assistant is to do after each answer that is no yes.
_WAYS_ON: dict[str, str] = {
    Answer.DECLINED: _STOP,
    Answer.CLIENT_DECLINED: (
        f"{_STOP} This preview is used up. Ask the person whether they declined the question, and if so, stop."
        + _WITHOUT_THE_QUESTION
    ),
    Answer.BLANK: _STILL_USABLE + _WITHOUT_THE_QUESTION,
    Answer.DISMISSED: _STILL_USABLE + _WITHOUT_THE_QUESTION,
}

Timing = Annotated[
    Literal["backtest"] | None,
    Field(exclude_if=lambda value: value is None, description="Only in a run, which is neither sealed nor hindsight."),
]


class Receipt(Output, from_attributes=True):
    """Where the fact is in the account's ledger, and the RFC 6962 leaf hash of its bytes."""

    index: int
    leaf_hash: str


class Violation(BaseModel, from_attributes=True):
    limit: str
    message: str
    allowed: float | None
    actual: float | None


class Link(BaseModel):
    """The broker's record that a decision was joined to. The trade counts once, under the decision's id."""

    trade_id: str = Field(description="The broker's id, which still leads to the trade.")
    basis: LinkBasis = Field(description="An inferred link gives no manual origin and no Frameworks.")
    index: int = Field(description="Of the ledger entry that made or confirmed it.")


class Written(Reply):
    duplicate: bool = Field(description="This was recorded before, and the reply is the first one.")
    receipt: Receipt


class Several(Written):
    recorded: int
    duplicates: int


class _Ruled(Written):
    trade_id: str
    timestamp: datetime
    market: Market
    mode: Mode
    origin: Origin
    origin_reason: str
    domain: Domain
    sealed: bool
    timing: Timing
    link: Link | None


class DecisionReply(_Ruled):
    status: Literal["recorded"] = "recorded"
    breaches: list[Violation]


class ConfirmationReply(_Ruled):
    status: Literal["confirmed"] = "confirmed"
    preview_id: str


class PreviewReply(Written):
    status: Literal["previewed"] = "previewed"
    preview_id: str
    trade_id: str
    expires_at: datetime


class RefusalReply(ErrorReply, Written):
    """The refusal is in the ledger."""

    status: Literal["refused"] = "refused"
    trade_id: str | None
    violations: list[Violation] = Field(description="The limits that refused it, if that was the cause.")


class OutcomeReply(Written):
    status: Literal["outcome_recorded"] = "outcome_recorded"
    trade_id: str
    outcome_id: str
    pnl: float
    pnl_r: float | None
    link: Link | None
    breaches: list[Violation]


class RememberedReply(Written):
    status: Literal["stored"] = "stored"
    memory_id: str
    trade_id: str
    symbol: str
    direction: Direction
    strategy: str
    stored_at: datetime
    memory_layers: list[str] = Field(description="Only trade_records, for a perp that is kept out of learning.")
    origin: Origin
    origin_reason: str
    domain: Domain
    pnl_r: float | None
    link: Link | None
    breaches: list[Violation]


class EventReply(Written):
    status: Literal["event_recorded"] = "event_recorded"
    event_id: str
    timestamp: datetime
    decision_type: DecisionType
    summary: str
    url: str = Field(description="The path of its page.")


class AnnotationReply(Written):
    status: Literal["annotated"] = "annotated"
    trade_id: str
    hindsight: bool = True


def reply_to(result: Recorded) -> Written:
    entry, fact, trade = result.entry, result.fact, result.trade
    shared = written(entry, result.duplicate)
    if isinstance(fact, facts.EventRecorded):
        url = DecisionEvent.url_of("events", entry.account, fact.event_id)
        return EventReply.of(fact, **shared, timestamp=entry.occurred_at, summary=in_words(fact), url=url)
    if isinstance(fact, facts.ConfirmationRejected):
        error = error_body(fact.code, fact.message + _WAYS_ON.get(fact.answered or "", ""), fact.field)
        return RefusalReply(**shared, **error, trade_id=fact.trade_id, violations=fact.breaches)
    if trade is None:
        raise TypeError(f"no reply is known for {entry.kind}")

    shared["trade_id"] = trade.key
    if isinstance(fact, facts.DecisionRefused):
        first = fact.breaches[0]
        error = error_body(first.code, " ".join(one.message for one in fact.breaches), first.field)
        return RefusalReply(**shared, **error, violations=fact.breaches)
    if isinstance(fact, facts.PreviewCreated):
        return PreviewReply.of(fact, **shared)
    if isinstance(fact, facts.DecisionRecorded):
        return DecisionReply.of(trade, **shared, timestamp=entry.occurred_at, breaches=fact.breaches)
    if isinstance(fact, facts.PreviewConfirmed):
        return ConfirmationReply.of(trade, **shared, timestamp=entry.occurred_at, preview_id=fact.preview_id)
    if isinstance(fact, facts.OutcomeRecorded) and fact.remembered:
        return _remembered(shared, entry, fact, trade)
    if isinstance(fact, facts.OutcomeRecorded):
        pnl_r = trade.r if trade.outcome_index == entry.index else fact.pnl_r
        return OutcomeReply.of(fact, **shared, outcome_id=outcome_id(entry.index), pnl_r=pnl_r, link=trade.link)
    return AnnotationReply(**shared)


def _remembered(shared: dict[str, Any], entry: Entry, fact: facts.OutcomeRecorded, trade: Trade) -> RememberedReply:
    layers = ["episodic", "semantic", "procedural", "affective"]
    if trade.domain != Domain.LEARNING:
        layers = []
        shared["warnings"] = [
            *fact.warnings,
            f"A perp in the {trade.domain} domain is never recalled. {trade.origin_reason}",
        ]
    return RememberedReply.of(
        trade,
        **shared,
        memory_id=trade.key,
        stored_at=entry.recorded_at,
        memory_layers=[*layers, "trade_records"],
        pnl_r=trade.r,
        breaches=[*fact.entry_breaches, *fact.breaches],
    )


def written(entry: Entry, duplicate: bool, warnings: list[str] | None = None) -> dict[str, Any]:
    """The fields of Written."""
    warnings = entry.body.get("warnings", []) if warnings is None else warnings
    return {"duplicate": duplicate, "receipt": vars(entry.receipt), "warnings": warnings}
