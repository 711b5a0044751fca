"""The parts of a brief. A part with nothing to say is not sent, since every character costs an agent context."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from memory.learning.meaning.method import MethodName
from memory.operations.base import Reply
from memory.operations.risk import Room
from memory.words import Direction


def _if_any(description: str | None = None) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value in (None, "", []))


class BriefNote(BaseModel):
    note_id: str
    statement: str = Field(description="It is never shortened.")
    hard: bool = Field(description="A constraint or a standing instruction. It outranks everything learned.")


class BriefBaseRate(BaseModel):
    """The record of every similar trade."""

    n: int
    wins: int
    losses: int
    win_rate: float | None = Field(description="0 to 1.")
    wilson: list[float] | None = Field(description="The win rate's 95% interval.")
    mean_r: float | None
    mean_r_interval: list[float] | None
    summary: str


class NearTrade(BaseModel):
    trade_id: str
    symbol: str | None = _if_any("If the query named none.")
    direction: Direction | None = _if_any()
    closed: date
    similarity: float
    pnl_r: float | None = _if_any()
    pnl: float | None = _if_any("If it has no R.")
    currency: str | None = _if_any()
    context: str | None = _if_any("A text that was shortened ends in an ellipsis.")
    lesson: str | None = _if_any()


class BriefPattern(BaseModel):
    pattern_id: str
    finding: str


class BriefMethodology(BaseModel):
    name: str
    description: str | None = _if_any()


class BriefPlan(BaseModel):
    plan_id: str
    triggered: bool
    action: str
    unchecked: str | None = _if_any("The conditions that the query gave no value for.")


class BriefState(BaseModel):
    recommended_action: Literal["normal", "reduce_size", "stop_trading"]
    reasons: list[str] | None = _if_any()
    consecutive_losses: int
    drawdown_pct: float | None = Field(description="A fraction: how far equity is under its peak.")
    tilt: list[str] = Field(description="Signs in the latest entries, newest first.")


class BriefReply(Reply):
    recall_id: str = Field(description="Cite it in a decision's recall_ids.")
    duplicate: bool
    notes: list[BriefNote] = Field(description="The person's own, binding ones first. They outrank the rest.")
    halts: list[str] = Field(description="Why entries are refused until a person resumes. Stop if there is any.")
    room: Room
    status: Literal["active", "reduced", "stopped"] = Field(
        description="Reduced while a cut is in force. check_trade gives the size that a trade may have."
    )
    base_rate: BriefBaseRate
    nearest_wins: list[NearTrade]
    nearest_losses: list[NearTrade]
    patterns: list[BriefPattern] = Field(description="Those that are established, and are about this trade.")
    methodologies: list[BriefMethodology]
    plans: list[BriefPlan]
    state: BriefState
    method: MethodName = Field(description="meaning if an embedding model joined the words.")
    without_vector: int | None = _if_any("The trades that the model has yet to read.")
    scored: int = Field(description="The closed trades that were compared.")
    left_out: list[str] = Field(description="What did not fit, and what a thin recall could find elsewhere.")
