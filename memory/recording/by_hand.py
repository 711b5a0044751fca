"""A trade that a person types in. It becomes the same facts as an agent's, and is held to the same limits."""

from dataclasses import dataclass
from typing import Any

from memory import sessions, words
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.inputs import fields
from memory.inputs.schema import Input, digest_of
from memory.journal.requests import Decision, MarketContext, Outcome
from memory.models import Account, Trade
from memory.recording.agent_records import Recorder
from memory.recording.hindsight import attestation, standing_trade


class TypedEntry(Input):
    symbol: fields.Symbol
    direction: fields.Direction
    lot_size: fields.Positive
    price: fields.Positive
    timestamp: fields.PastMoment | None = None
    stop: fields.Positive | None = None
    target: fields.Positive | None = None
    strategy: fields.Label = ""
    reasoning: fields.Text = ""
    market: fields.Market | None = None
    mode: fields.Mode = words.Mode.LIVE
    is_manual: bool = False


class TypedExit(Input):
    exit_price: fields.NotNegative
    exit_timestamp: fields.PastMoment | None = None
    pnl: fields.Number
    fees: fields.Number | None = None
    lessons: fields.Text = ""

    def outcome_of(self, trade_id: str) -> Outcome:
        return Outcome.parse(dict(self) | {"trade_id": trade_id})


@dataclass(frozen=True)
class Typed:
    trade: Trade
    warnings: list[str]


def record_by_hand(
    *, account: Account, actor: Actor, entry: TypedEntry, closing: TypedExit | None, form_id: str
) -> Typed:
    """Record the entry and any exit together. The same form with the same content is recorded once."""
    digest = digest_of([form_id, entry, closing])
    with writing(account, actor, Right.DECIDE) as writer:
        context = {"price": entry.price, "session": sessions.session_at(entry.timestamp or writer.now)}
        stated: dict[str, Any] = {name: value for name, value in entry if name in Decision.model_fields}
        stated["confidence"] = None
        # Its fields are checked already, and unlike an agent's it may lack a strategy and a confidence.
        decision = Decision.model_construct(**stated, market_context=MarketContext.parse(context), executed=True)
        recorder = Recorder(writer)
        opened = recorder.record(decision, digest, key=digest)
        trade, warnings = standing_trade(writer.rows, opened.entry.body["trade_id"]), opened.fact.warnings
        if opened.duplicate:
            return Typed(trade, warnings)
        if entry.is_manual and trade.origin == words.Origin.UNKNOWN:
            actor.require(Right.ATTEST)
            writer.record(attestation(writer, trade))
        if closing:
            outcome = closing.outcome_of(trade.key)
            warnings = warnings + recorder.record(outcome, outcome.digest()).fact.warnings
        return Typed(writer.rows.require(Trade, trade.key), warnings)


def can_be_closed_by_hand(trade: Trade) -> bool:
    """Say whether it is open on someone's word alone. A broker's trade is closed by the broker's record."""
    return trade.status == words.Status.OPEN and not (trade.position or trade.import_id)
