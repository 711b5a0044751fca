"""What a feed or an agent sends about what has happened at a venue."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from memory import words
from memory.inputs import fields
from memory.inputs.schema import Request
from memory.journal.requests import MAX_BATCH, Sources


def _one_way(value: Any) -> Any:
    """How venues say that an account is not in hedge mode."""
    return None if isinstance(value, str) and value.strip().lower() in ("", "both", "net") else value


PositionSide = Annotated[fields.Direction | None, BeforeValidator(_one_way)]


class _AtVenue(Request):
    time: fields.ReportedMoment
    currency: fields.Currency | None = Field(None, description="That it settles in. GBp or GBX for a price in pence.")
    trade_id: fields.TradeId | None = Field(None, description="The decision that it belongs to.")
    position_side: PositionSide = Field(None, description="In hedge mode: long or short.")
    venue: fields.LowerLabel | None = None
    tx_hash: fields.Label | None = None


class NewFill(_AtVenue):
    fill_id: fields.VenueId
    symbol: fields.Symbol
    side: fields.Side
    quantity: fields.Positive
    price: fields.NotNegative
    market: fields.Market | None = None
    mode: fields.Mode | None = Field(None, description="Default: that of the decision it cites, or live.")
    fee: fields.Number | None = Field(None, description="Paid. A rebate is negative. Left out, it is unknown.")
    fee_currency: fields.Currency | None = None
    fee_rate: fields.Positive | None = Field(None, description="The price of fee_currency, in currency.")
    multiplier: fields.Positive | None = Field(None, description="What one point is worth. Default: the catalogue's.")
    notional: fields.Number | None = Field(None, description="Its value at the venue, which shows the multiplier.")
    event: Annotated[words.OptionEvent, fields.any_case()] | None = Field(
        None, description="An option ended without a trade. It closes what is held, on either side, usually at 0."
    )
    sequence: fields.Ordinal | None = Field(None, description="Orders fills that share a time.")
    start_position: fields.Number | None = Field(None, description="Held before it. A short is negative.")
    only_closes: bool | None = Field(None, description="It opens nothing. Beyond what is held, its cost is unknown.")
    source_account: fields.Label | None = Field(None, description="Keeps a second broker account's positions apart.")
    position_id: fields.VenueId | None = None
    realized_pnl: fields.Number | None = Field(None, description="The venue's figure, before fees.")
    sources: Sources = []


class Fills(Request):
    batches = {"fills": MAX_BATCH}

    fills: Annotated[list[NewFill], Field(min_length=1, max_length=MAX_BATCH)]


class Movement(_AtVenue):
    id: fields.VenueId
    kind: Annotated[words.CashKind, fields.any_case()]
    amount: fields.Number = Field(description="Money paid out is negative.")
    symbol: fields.Symbol | None = Field(None, description="For funding: the position that it was for.")
    mode: fields.Mode = words.Mode.LIVE
    comment: fields.Text = ""


class Movements(Request):
    batches = {"movements": MAX_BATCH}

    movements: Annotated[list[Movement], Field(min_length=1, max_length=MAX_BATCH)]


class NewSplit(Request):
    symbol: fields.Symbol
    time: fields.PastMoment = Field(description="Fills from then on are in new shares.")
    new: fields.Positive = Field(description="4 for a split of 4 for 1, and 1 for a reverse split of 1 for 10.")
    old: fields.Positive = Field(description="1 for a split of 4 for 1, and 10 for a reverse split of 1 for 10.")
    mode: fields.Mode = words.Mode.LIVE
