"""The replies of the operations that read semantic, procedural and affective memory."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from memory import words
from memory.learning.correlations import FEWEST_DAYS, Verdict
from memory.operations.base import Output, Reply, Success
from memory.operations.performance import Subtotal


class TrackRecord(BaseModel):
    n: int = 0
    wins: int = 0
    losses: int = 0
    breakeven: int = 0
    win_rate: float | None = Field(None, description="0 to 1.")
    wilson: list[float] | None = Field(None, description="The win rate's 95% interval.")
    mean_r: float | None = None
    mean_r_interval: list[float] | None = None
    net: dict[str, float] = Field({}, description="By currency.")


class Knowledge(TrackRecord):
    memory_id: str
    proposition: str
    strategy: str
    symbol: str
    session: str | None
    regime: str | None
    volatility: str | None
    atr_band: str | None = Field(description='Of the daily ATR, such as "40 to 60".')
    derived_trades: int = Field(description="Those of its trades whose regime, volatility or ATR came from candles.")
    sample_size: int
    confidence: float = Field(description="The chance that the next such trade wins: (wins + 1) / (n + 2).")


class KnowledgeReply(Reply):
    count: int
    knowledge: list[Knowledge]
    total: int | None = Field(None, exclude_if=lambda value: value is None, description="In a page: all the rows.")
    next: str | None = Field(None, exclude_if=lambda value: value is None, description="In a page: the next `cursor`.")


class KnowledgePage(KnowledgeReply):
    next: str | None  # the last page says null, as in the other lists


class Behavior(Output):
    strategy: str
    symbol: str
    sample_size: int
    avg_hold_winners: float | None = Field(description="Seconds.")
    avg_hold_losers: float | None
    disposition_ratio: float | None = Field(description="Winners' hold over losers'. Under 1, losers are held longer.")
    lot_sizing_variance: float | None
    size_variation: float | None = Field(description="The deviation of the size over its mean.")
    stop_rate: float | None = Field(description="The share of trades with an initial stop.")
    stop_adherence: float | None = Field(description="The share of such losers that were closed by their stop.")
    entry_delay: float | None = Field(description="Seconds from a sealed decision to its execution.")
    entry_slippage_bps: float | None = Field(description="How much worse than decided that entry was.")
    reported_slippage: float | None
    kelly_fraction_suggested: float | None = Field(description="Kelly's fraction for this record. It is no advice.")
    kelly_fraction_low: float | None = Field(description="The same at the low end of the win rate's interval.")
    lot_vs_kelly_ratio: float | None = Field(description="The share of equity that a loss took, over Kelly's.")
    reasons: dict[str, str] = Field(description="Why a figure is null, or may be wrong.")


class Correlation(Output):
    strategies: list[str]
    days: int = Field(description="On which both closed a trade. No other day counts.")
    correlation: float | None = Field(description=f"Null under {FEWEST_DAYS} days, or if one's result never varied.")
    interval: list[float] | None = Field(description="95%.")
    verdict: Verdict = Field(description="It allows for the number of pairs, and is tentative.")


class Correlations(Output):
    unit: str = Field(description="R or a currency.")
    pairs: list[Correlation]
    trades_left_out: int = Field(description="They have no result in the unit.")
    strategies_left_out: int = Field(description="Those that traded on the fewest days, where there are many.")


class HoldRecord(TrackRecord):
    hold_band: words.HoldBand


class HoldTimes(BaseModel):
    bands: list[HoldRecord]
    trades_left_out: int = Field(description="Their time of entry or exit is unknown.")


class BehaviorReply(Reply):
    status: Literal["ok", "no_data"]
    message: str | None
    count: int
    behaviors: list[Behavior]
    hold_times: HoldTimes = Field(description="A hold is known only afterwards, so these show no edge.")
    correlations: Correlations = Field(description="Between strategies' daily results.")


class Tilt(BaseModel):
    sign: Literal["sized_up", "fast_reentry"]
    trade_id: str
    after_trade_id: str
    at: datetime
    message: str


class AgentState(Reply):
    status: Literal["ok"] = "ok"
    agent: str | None = Field(description="Null for the whole account. Equity and drawdown are always the account's.")
    closed_trades: int
    confidence_level: float = Field(description="A moving average of results, from 0 to 1.")
    risk_appetite: float = Field(description="From 0.1 to 1. Drawdown and a losing streak lower it.")
    drawdown_pct: float | None = Field(description="A fraction: how far equity is under its peak now.")
    consecutive_wins: int
    consecutive_losses: int
    currency: str
    current_equity: float | None
    peak_equity: float | None
    tilt_signs: list[Tilt]
    recommended_action: Literal["normal", "reduce_size", "stop_trading"]
    reasons: list[str]
    left_out: dict[str, Subtotal] = Field(description="By domain, the trades that memory does not hold.")


class Extreme(BaseModel):
    id: str
    pnl: float


class StrategyPerformance(TrackRecord):
    """Money is in `currency` alone, but for `net`."""

    trade_count: int
    win_rate: float = Field(description="0 to 100.")
    wilson: list[float] = Field(description="The win rate's 95% interval, 0 to 100.")
    currency: str
    unpriced_trades: int = Field(description="Their P&L is unknown, so money leaves them out.")
    total_pnl: float | None = Field(description="Of its closed trades. Null if none has a known P&L.")
    open_net: dict[str, float] = Field(description="By currency, what its open trades have realised beside that.")
    avg_pnl: float | None
    avg_winner: float | None
    avg_loser: float | None
    best_trade: Extreme | None
    worst_trade: Extreme | None
    profit_factor: float | None = Field(description="Null without a loss.")


class Strategies(Reply):
    strategy: str
    symbol: str
    total_closed_trades: int
    trade_count: int
    strategies: dict[str, StrategyPerformance]
    message: str | None


class Migrated(Success):
    episodic_migrated: int = 0
    semantic_migrated: int = 0
    affective_initialized: bool = True
    message: str = "There is nothing to migrate: every closed trade is a memory already."
