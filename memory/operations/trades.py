"""The operations that list trades."""

import json
from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PlainSerializer, WithJsonSchema

from memory.evaluation.prices.marks import Marks
from memory.evaluation.states import OutcomeState, outcome_states
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.instruments.instrument import Basis, Kind
from memory.journal.contracts import contract_of, is_past_expiry
from memory.journal.explorers import explorer_url
from memory.learning.grading import AfterTrade
from memory.learning.lessons import lessons_of
from memory.models import Trade
from memory.operations.base import Call, Output, Reply, operation
from memory.operations.context import DerivedContext, derived_context
from memory.operations.paging import Paged, page_of
from memory.operations.performance import Subtotal
from memory.operations.replies import Link, Timing
from memory.performance.totals import by_domain
from memory.recording.hindsight import trade_named
from memory.selection.filters import AnyDomain, Filters
from memory.selection.trades import IN_ACTIVITY, Selection
from memory.words import Direction, Domain, Market, Mode, Origin, Quality, Result, Status

# Clients of tradememory-protocol get +00:00 here, and before Python 3.11 could not parse a Z.
OffsetTime = Annotated[
    datetime, PlainSerializer(datetime.isoformat), WithJsonSchema({"type": "string", "format": "date-time"})
]


class TradedInstrument(BaseModel, from_attributes=True):
    id: str = Field(description="The same for every spelling.")
    kind: Kind
    multiplier: float | None
    basis: Basis | None = Field(description="Where the multiplier comes from.")
    currency: str | None
    price_scale: float | None = Field(description="0.01 for a price in pence.")
    inverse: bool | None
    root: str | None
    expiry: str | None = Field(description="An option's day, or a future's month.")
    strike: float | None
    right: str | None


class Reported(BaseModel):
    """The agent's own figures, where the broker's count in their place."""

    currency: str
    quantity: float | None = None
    entry_price: float | None = None
    exit_price: float | None = None
    net_pnl: float | None = None
    fees: float | None = None


class OpenPnl(BaseModel, from_attributes=True):
    """What is still held would make this at the latest stored price, before costs. It is in no net."""

    pnl: float | None
    currency: str | None = Field(description="It may differ from the trade's.")
    price: float | None
    priced_at: datetime | None
    priced_as: str | None = Field(description="The symbol of the candle.")
    reason: str | None = Field(description="Why there is no figure.")
    caveat: str | None = Field(description="What the figure assumes.")


class _Listed(Output):
    trade_id: str
    symbol: str
    direction: Direction | None = Field(description="Null for a transfer.")
    status: Status
    strategy: str
    agent: str
    model_version: str | None
    run: str | None = Field(description="The name of its backtest run.")
    currency: str
    market: Market
    mode: Mode
    origin: Origin
    origin_reason: str
    domain: Domain
    sealed: bool
    timing: Timing
    breached: bool
    confirmed: bool
    exit_price: float | None
    fees: float | None
    funding: float | None = Field(description="Paid.")
    other_fees: dict[str, float] = Field(description="By currency, fees that had no rate and are not in the P&L.")
    quality: Literal["complete", "partial"]
    gaps: list[str] = Field(description="What a partial P&L lacks.")
    remarks: list[str]
    tags: list[str]
    confidence_label: str = Field(description="low, medium or high, where a journal gave no number.")
    dated: bool = Field(description="Only its day is known.")
    exit_timed: bool = Field(description="False if its time of exit is an estimate.")
    annotated: list[str] = Field(description="The fields that were filled in with hindsight.")
    instrument: TradedInstrument | None = Field(description="Null for a transfer, and a trade of release 0.1.0.")
    past_expiry: bool = Field(description="It is an option that has expired, and nothing has closed it.")
    link: Link | None
    reported: Reported | None
    disagreement: str | None = Field(description="How the agent's result differs from the broker's.")
    contradiction: str | None = Field(description="How a reported P&L goes against its own prices.")
    open_pnl: OpenPnl | None = Field(description="Null unless it is open.")

    @classmethod
    def listing(cls, trade: Trade, marks: Marks, **given: Any) -> Self:
        return cls.of(
            trade,
            direction=trade.direction or None,
            model_version=trade.model_version or None,
            run=trade.run or None,
            quality="partial" if trade.gaps else "complete",
            instrument=contract_of(trade, marks.account.settings),
            past_expiry=is_past_expiry(trade),
            disagreement=trade.disagreement or None,
            contradiction=trade.contradiction or None,
            open_pnl=marks.of(trade),
            **given,
        )


class TradeRecord(_Listed):
    id: str
    timestamp: OffsetTime
    lot_size: float | None
    confidence: float | None
    reasoning: str
    market_context: dict[str, Any]
    derived_context: DerivedContext | None
    references: list[str]
    stop: float | None
    target: float | None
    exit_timestamp: OffsetTime | None
    pnl: float | None
    pnl_r: float | None
    hold_duration: int | None = Field(description="Minutes.")
    exit_reasoning: str | None
    slippage: float | None
    execution_quality: float | None
    lessons: str | None = Field(description="Those that were sent, or else reflection's. The same holds for tags.")
    grade: Literal["A", "B", "C", "D", "F"] | None = Field(description="For the process, and not for the P&L.")


class MarketOutcome(BaseModel):
    state: Literal["pending", "scored", "not_scored"]
    label: str
    return_pct: float | None = None
    quality: Quality | None = None
    run_id: str | None = None
    reason: str | None = Field(description="Why it has no result, or why that is partial.")


class ActivityItem(_Listed):
    kind: Literal["trade", "transfer"]
    quantity: float | None = Field(
        description="What is open, or once closed all that was entered. A transfer's amount."
    )
    entry_price: float | None
    opened_at: datetime
    closed_at: datetime | None
    net_pnl: float | None
    r: float | None
    result: Result | None
    frameworks: list[str]
    explorer_url: str | None
    outcome: MarketOutcome


class _List(Reply):
    count: int = Field(description="In this reply.")
    left_out: dict[str, Subtotal] = Field(description="By domain, the trades that the domain filter hides.")


class TradeList(_List):
    trades: list[TradeRecord]


class History(TradeList):
    total: int
    next: str | None


class Activity(_List):
    items: list[ActivityItem]
    total: int
    next: str | None


class TradeQuery(AsOf):
    trade_id: fields.TradeId


class Criterion(BaseModel, from_attributes=True):
    name: str
    points: int
    worth: int
    finding: str


class Reflection(Reply, TradeRecord):
    rubric: list[Criterion]
    no_grade_reason: str | None
    reflection_tags: list[str]
    reflection_lessons: list[str]
    frameworks: list[str]


class ActiveFilters(Filters):
    domain: AnyDomain = Field("all", description="Every domain by default, as limits count them.")


def _record(trade: Trade, marks: Marks) -> TradeRecord:
    seen = {"price": None if trade.entry_price is None else float(trade.entry_price), "session": trade.session or None}
    absent: dict[str, Any] = {"atr": None, "indicators": {}, "news_sentiment": None}
    held = trade.held.total_seconds() / 60 if trade.held is not None else None
    minutes = held if trade.hold_duration is None else trade.hold_duration
    after = AfterTrade(trade)
    return TradeRecord.listing(
        trade,
        marks,
        id=trade.key,
        timestamp=trade.decided_at or trade.opened_at,
        lot_size=trade.quantity,
        market_context=seen | absent | json.loads(trade.market_context or "{}"),
        derived_context=derived_context(trade),
        exit_timestamp=trade.closed_at,
        pnl=trade.net_pnl if trade.closed_at else None,
        pnl_r=trade.r,
        hold_duration=None if minutes is None else int(minutes),
        exit_reasoning=trade.exit_reasoning or None,
        lessons=trade.lessons or " ".join(after.lessons) or None,
        tags=trade.tags or after.tags,
        grade=after.grade,
    )


def _item(trade: Trade, outcome: OutcomeState, marks: Marks) -> ActivityItem:
    is_transfer = trade.status == Status.TRANSFER
    return ActivityItem.listing(
        trade,
        marks,
        kind="transfer" if is_transfer else "trade",
        status=Status.CLOSED if is_transfer else trade.status,
        result=trade.result or None,
        frameworks=[one["name"] for one in trade.frameworks],
        explorer_url=explorer_url(trade.venue, trade.tx_hash),
        outcome=_market_outcome(outcome),
    )


def _market_outcome(outcome: OutcomeState) -> MarketOutcome:
    run = outcome.run
    scored = (
        {"return_pct": run.value if run.unit == "%" else None, "quality": run.quality, "run_id": run.key} if run else {}
    )
    return MarketOutcome.model_validate(
        {"state": outcome.state, "label": outcome.label, "reason": outcome.reason or None} | scored
    )


def _about(selection: Selection, listed: list[Trade]) -> dict[str, Any]:
    shown, hidden = by_domain(selection)
    return {
        "count": len(listed),
        "total": shown.trades,
        "left_out": hidden,
        "warnings": selection.filters.unknown_fields("ignored"),
    }


@operation()
def query_history(call: Call, request: Paged) -> History:
    """Trades with their reasoning, newest entry first."""
    page = page_of(call.account, request, newest="opened_at")
    marks = Marks(call.account)
    trades = [_record(trade, marks) for trade in page.trades]
    return History(trades=trades, next=page.next, **_about(page.selection, page.trades))


@operation()
def get_trade_reflection(call: Call, request: TradeQuery) -> Reflection:
    """One trade in depth: its context, its reasoning, how it ended, its lessons and its grade."""
    trade = trade_named(call.account, request.trade_id)
    after, lessons = AfterTrade(trade), lessons_of(call.account, trade)
    return Reflection(
        **dict(_record(trade, Marks(call.account))) | {"lessons": trade.lessons or " ".join(lessons) or None},
        rubric=after.rubric,
        no_grade_reason=after.no_grade_reason or None,
        reflection_tags=after.tags,
        reflection_lessons=lessons,
        frameworks=[one["name"] for one in trade.frameworks],
        warnings=request.unknown_fields("ignored"),
    )


@operation()
def get_active(call: Call, request: ActiveFilters) -> TradeList:
    """Every open trade, however old."""
    selection = Selection.of(call.account, request, statuses=(Status.OPEN,))
    trades = sorted(selection.trades(), key=attrgetter("opened_at", "key"), reverse=True)
    marks = Marks(call.account)
    return TradeList(trades=[_record(trade, marks) for trade in trades], **_about(selection, trades))


@operation()
def list_activity(call: Call, request: Paged) -> Activity:
    """Trades, latest first, with their P&L, market outcome and Frameworks: the rows of the Activity page."""
    page = page_of(call.account, request, newest="at", statuses=IN_ACTIVITY)
    outcomes = outcome_states(call.account, page.trades, page.selection.index)
    marks = Marks(call.account)
    items = [_item(trade, outcomes[trade.key], marks) for trade in page.trades]
    return Activity(items=items, next=page.next, **_about(page.selection, page.trades))
