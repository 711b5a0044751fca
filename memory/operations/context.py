"""How replies show the context that a trade has from candles."""

from pydantic import BaseModel, Field

from memory.evaluation.prices.intervals import interval_name
from memory.journal.derived_context import context_of
from memory.models import Trade


class DerivedContext(BaseModel):
    """Worked out from candles that had closed by the entry. A field that the trade's author stated is null here."""

    atr: float | None = Field(None, description="The daily average true range.")
    volatility: str | None = None
    trend: str | None = None
    regime: str | None = None
    candles: str = Field(description="Their symbol.")
    interval: str
    days: int = Field(description="The trading days of candles behind it. Under 14, the ATR is of that many.")


def derived_context(trade: Trade) -> DerivedContext | None:
    context = context_of(trade) if trade.derived else None
    if context is None:
        return None
    values = {field: getattr(context, field) for field in trade.derived_fields}
    return DerivedContext(**values, candles=context.candles, interval=interval_name(context.seconds), days=context.days)
