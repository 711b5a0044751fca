"""The operations that remember and recall trades."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal

import orjson
from pydantic import BaseModel, Field

from memory.facts.actor import Right
from memory.journal.requests import Remembrance
from memory.journal.setups import setup_of
from memory.learning import recall
from memory.learning.affective import form
from memory.learning.conditions import Reading
from memory.learning.left_out import kept_apart, left_out
from memory.learning.meaning.method import MethodName
from memory.learning.plans import check_plans
from memory.learning.recall_query import RecallQuery
from memory.learning.recollection import Match, Recollection
from memory.models import Trade
from memory.operations import cases, memories, notes, plans, replies
from memory.operations.base import Call, Output, operation
from memory.operations.memory_replies import Behavior, Knowledge, TrackRecord
from memory.operations.notes import NoteRecord
from memory.operations.plans import Plans
from memory.operations.risk import enforced_limits
from memory.performance.answers import until_results_change
from memory.performance.equity_now import standing
from memory.recording import agent_records
from memory.recording.exposure import Exposure
from memory.risk.limits import Limits
from memory.selection.past import as_it_stood
from memory.selection.trades import Selection
from memory.words import Direction, Result

# The names that clients of tradememory-protocol read.
_SHORT = {"Q": "outcome", "Sim": "similarity", "Rec": "recency", "Conf": "calibration"}
_CLOSE, _FAR = 0.6, 0.4


class RememberReply(replies.RememberedReply):
    plans: Plans = Field(description="The active plans, checked against the exit price and the context.")


class Drift(BaseModel):
    delta_s: float = Field(description="1 − similarity.")
    zone: Literal["safe", "transit", "risk"]
    warning: str | None


class _Scored(Output):
    memory_id: str
    score: float
    components: dict[str, float] = Field(description="0.4 outcome + 0.3 similarity + 0.2 recency + 0.1 calibration.")
    context_drift: Drift


class Episode(_Scored):
    memory_type: Literal["episodic"] = "episodic"
    similarity_parts: dict[str, float]
    matched_words: list[str]
    symbol: str
    strategy: str
    direction: Direction | None
    result: Result | None
    pnl: float | None
    currency: str
    pnl_r: float | None
    lot_size: float | None
    confidence: float | None
    sealed: bool = Field(description="False if its reasoning and confidence are hindsight, or a backtest run's.")
    timing: replies.Timing
    closed_at: datetime
    session: str | None
    regime: str | None
    volatility: str | None
    trend: str | None
    atr: float | None
    derived: list[str] = Field(description="Those of the last four that came from candles, and that nobody stated.")
    context: str
    reflection: str | None
    tags: list[str]


class Belief(Knowledge, _Scored):
    memory_type: Literal["semantic"] = "semantic"


class BaseRate(TrackRecord):
    summary: str


class MatchedMethodology(Output):
    name: str
    version: int
    description: str
    matched_words: list[str]


class Affect(BaseModel):
    drawdown_state: float | None
    consecutive_losses: int


class DriftSummary(BaseModel):
    avg_delta_s: float | None
    usable_count: int
    risky_count: int


class _NotesFirst(BaseModel):
    notes: list[NoteRecord] = Field(description="The person's own, hard ones first. They outrank the rest.")
    precedence: list[cases.Guidance] | None = Field(description="If a role was given: what outranks what.")


class RecallReply(replies.Written, _NotesFirst):
    recall_id: str = Field(description="Cite it in a decision's recall_ids.")
    query_symbol: str = Field(description='"all" if none was given.')
    query_context: str
    query_regime: str | None
    understood: dict[str, Any] = Field(description="What was read from the query.")
    memory_types_queried: list[str]
    order: str
    scored: int = Field(description="The episodes that were eligible. All of them were scored.")
    method: MethodName = Field(description="meaning if an embedding model joined the words.")
    model: str | None = Field(description="That model.")
    without_vector: int | None = Field(description="With meaning: the episodes that the model has yet to read.")
    matches_found: int
    affective_state: Affect | None
    base_rate: BaseRate
    memories: list[Episode | Belief]
    similar_losses: list[Episode]
    knowledge: list[str] = Field(description="The semantic memories that bear on it, in words.")
    methodologies: list[MatchedMethodology]
    role_cases: list[cases.Case] = Field(description="Only for a matching role, and with ROLE_MEMORY_MODE=active.")
    behaviors: list[Behavior] | None = Field(description="If memory_types has procedural.")
    plans: Plans | None = Field(description="If memory_types has prospective.")
    drift_summary: DriftSummary
    left_out: list[str] = Field(description="What came after `at`, and what a thin recall could find elsewhere.")


@operation(Right.DECIDE)
def remember_trade(call: Call, request: Remembrance) -> RememberReply:
    """Store a trade after it has closed. It shows in all five memories at once, and the active plans are checked.

    Describe the market in full, since recall matches on those words. A trade that record_outcome or its fills have
    closed is a memory already.
    """
    result = agent_records.record(request=request, **call.writing)
    entry, trade = result.entry, result.trade
    setup = setup_of(
        {"description": request.market_context, "regime": request.context_regime, "session": request.session}
    )
    reading = Reading(request.symbol, request.exit_price, request.context_atr_d1, setup.directed_regime, setup.session)
    mode = trade.mode if trade else request.mode
    run = trade.own_run if trade else ""
    checked = check_plans(call.account, reading, mode=mode, now=entry.occurred_at, index=entry.index, run=run)
    return RememberReply(**dict(replies.reply_to(result)), plans=plans.described(checked))


@operation(Right.RECALL)
def recall_memories(call: Call, request: RecallQuery) -> RecallReply:
    """Before a trade, ask what happened in setups like this one.

    The person's notes come first and outrank the rest. Winners rank high, so judge by base_rate and similar_losses
    too. Cite the recall_id in the decision, which then gets the returned methodologies as its Frameworks.
    """
    found, entry, duplicate = recall.recall(query=request, **call.writing)
    memory, setup, wanted = found.memory, found.scores.setup, request.memory_types
    shown = [_episode(match, match.trade) if match.trade else _belief(match) for match in found.memories]
    drifts = [one.context_drift for one in shown]
    active = "prospective" in wanted and plans.described(found.plans())
    warnings = entry.body.get("warnings", []) + ([] if len(found.scores.episodes) else kept_apart(found))
    limits = _limits(call, found) if request.role else None
    affect, of_equity = _affect(memory.history, memories.mood_of(call, memory).assumed_balance)
    return RecallReply(
        **replies.written(entry, duplicate, warnings + found.method_warnings + of_equity),
        notes=notes.described(found.notes),
        precedence=cases.precedence(found, limits) if limits else None,
        role_cases=[cases.described(case) for case in found.cases],
        recall_id=entry.body["recall_id"],
        query_symbol=request.symbol or "all",
        query_context=request.market_context,
        query_regime=request.context_regime,
        understood={name: value for name, value in vars(setup).items() if value and name != "atr"},
        memory_types_queried=wanted,
        order=request.order,
        scored=len(found.scores.episodes),
        method=found.method,
        model=found.matching.model,
        without_vector=found.matching.without_vector,
        matches_found=len(shown),
        affective_state=affect,
        base_rate=BaseRate(**memories.track_record(found.base_rate), summary=found.base_rate_in_words),
        memories=shown,
        similar_losses=[_episode(match, match.trade) for match in found.similar_losses if match.trade],
        knowledge=[match.belief.proposition for match in found.knowledge if match.belief],
        methodologies=[MatchedMethodology.of(one, matched_words=shared) for one, shared in found.methodologies],
        behaviors=memories.behaviors(memory) if "procedural" in wanted else None,
        plans=active or None,
        left_out=left_out(found),
        drift_summary=DriftSummary(
            avg_delta_s=round(sum(one.delta_s for one in drifts) / len(drifts), 6) if drifts else None,
            usable_count=sum(one.zone != "risk" for one in drifts),
            risky_count=sum(one.zone == "risk" for one in drifts),
        ),
    )


def _limits(call: Call, found: Recollection) -> Limits:
    with exposure_at(found) as exposure:
        return enforced_limits(exposure, agent=call.actor.name, symbol=found.query.symbol or "", mode=found.query.mode)


@contextmanager
def exposure_at(found: Recollection) -> Iterator[Exposure]:
    """Yield what the limits saw at the moment that a recall looks back from. A run meets today's limits."""
    query, moment = found.query, found.memory.now
    as_of = moment if query.at and not query.own_run else query.as_of
    with as_it_stood(found.memory.account, as_of) as account:
        yield Exposure.now_of(account).in_run(query.own_run, moment if query.at else None)


@until_results_change
def _affect(history: Selection, assumed_balance: float | None) -> tuple[Affect | None, list[str]]:
    """Return it with the warnings about its drawdown."""
    latest = form(history)
    if not latest.trades:
        return None, []
    equity = standing(history, assumed_balance)
    return Affect(drawdown_state=equity.drawdown.value, consecutive_losses=latest.losses), equity.warnings


def _scored(match: Match) -> dict[str, Any]:
    parts = match.parts
    similarity = parts["similarity"]
    zone = "safe" if similarity >= _CLOSE else "transit" if similarity >= _FAR else "risk"
    warning = "Its setup differs from this one." if zone == "risk" else None
    return {
        "memory_id": match.memory_id,
        "score": round(match.score, 6),
        "components": parts | {short: parts[name] for short, name in _SHORT.items()} | {"Aff": 1},
        "context_drift": Drift(delta_s=round(1 - similarity, 6), zone=zone, warning=warning),
    }


def _episode(match: Match, trade: Trade) -> Episode:
    return Episode.of(
        trade,
        **_scored(match),
        direction=trade.direction or None,
        result=trade.result or None,
        session=trade.session or None,
        regime=trade.regime or None,
        volatility=trade.volatility or None,
        trend=trade.trend or None,
        derived=trade.derived_fields,
        similarity_parts=match.likeness,
        matched_words=match.words,
        pnl=trade.net_pnl,
        pnl_r=trade.r,
        lot_size=trade.quantity,
        context=context_of(trade),
        reflection=trade.lessons or trade.exit_reasoning or None,
    )


def context_of(trade: Trade) -> str:
    description = orjson.loads(trade.market_context or "{}").get("description")
    if not (description and isinstance(description, str)) or description == trade.reasoning:
        return trade.reasoning
    return f"{description} {trade.reasoning}" if trade.reasoning else description


def _belief(match: Match) -> Belief:
    return Belief(**_scored(match) | (memories.knowledge(match.belief) if match.belief else {}))
