"""What agents send. Every door checks its input with these."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidatorFunctionWrapHandler, model_validator

from memory import words
from memory.errors import Invalid, Problem, TooLarge, quoted
from memory.inputs import fields
from memory.inputs.schema import Request

MAX_BATCH = 5000
MAX_LIST = 1000


def as_json(value: Any) -> str:
    return json.dumps(value, default=float, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


class MarketContext(Request):
    """The market at the time of the decision. Any other keys are welcome, and it is kept whole."""

    price: fields.Positive
    session: fields.Label | None = Field(None, description="Required unless the caller brings a trade_id.")
    atr: fields.NotNegative | None = None
    indicators: dict[str, Any] | None = None
    news_sentiment: fields.Number | None = None

    _sent: dict[str, Any] = PrivateAttr(default_factory=dict)

    @model_validator(mode="wrap")
    @classmethod
    def _keep_as_sent(cls, data: Any, check: ValidatorFunctionWrapHandler) -> Self:
        context: Self = check(data)
        if isinstance(data, dict):
            context._sent = data
        return context

    def whole(self) -> str:
        """As it was sent, except that our own numbers are numbers even if they came as strings."""
        numbers = ("price", "atr", "news_sentiment")
        spelt = {name: getattr(self, name) for name in numbers if isinstance(self._sent.get(name), str)}
        return as_json(self._sent | spelt)


class Decision(Request):
    trade_id: fields.TradeId | None = Field(None, description="Your own id. Without one the server makes it.")
    timestamp: fields.PastMoment | None = Field(None, description="Default: now. Without a zone it is UTC.")
    symbol: fields.Symbol
    direction: fields.Direction = Field(description="Any letter case; buy and sell are taken too.")
    lot_size: fields.Positive | None = Field(None, description="Required unless the caller brings a trade_id.")
    strategy: fields.Label
    confidence: fields.Fraction
    reasoning: fields.FilledText
    market_context: MarketContext
    references: Annotated[list[fields.Text], Field(max_length=MAX_LIST)] = []
    stop: fields.NotNegative | None = Field(None, description="The initial stop. 0 means none, as in MetaTrader.")
    target: fields.NotNegative | None = None
    multiplier: fields.Positive | None = Field(None, description="Units in one lot, for risk_per_trade_percent.")
    market: fields.Market | None = None
    mode: fields.Mode = words.Mode.LIVE
    decision_type: fields.DecisionType = words.DecisionType.ENTRY
    executed: bool = Field(False, description="The order has gone out, so a limit flags it and cannot refuse it.")
    model_version: fields.Label | None = None
    sources: Annotated[list[fields.Source], Field(max_length=20)] = []
    frameworks: Annotated[list[fields.Label], Field(max_length=MAX_LIST)] = []
    recall_ids: Annotated[list[fields.Label], Field(max_length=MAX_LIST)] = []

    def check_complete(self) -> None:
        needed = {"lot_size": self.lot_size, "market_context.session": self.market_context.session}
        for name, value in needed.items():
            if value is None and self.trade_id is None:
                raise Invalid(f"{name} is required, unless you send a trade_id.", field=name, code="required")


class Outcome(Request):
    trade_id: fields.TradeId
    exit_price: fields.NotNegative
    pnl: fields.Number = Field(description="Net of fees and funding, in the account's currency.")
    pnl_r: fields.Number | None = Field(None, description="Default: worked out from the decision's stop.")
    exit_timestamp: fields.PastMoment | None = None
    hold_duration: fields.NotNegative | None = Field(None, description="Minutes.")
    fees: fields.Number | None = Field(None, description="Paid. A rebate is negative.")
    funding: fields.Number | None = Field(None, description="Paid. Funding received is negative.")
    slippage: fields.Number | None = None
    execution_quality: fields.Fraction | None = None
    exit_reasoning: fields.Text = ""
    lessons: fields.Text = ""


class DecisionRecord(Decision):
    op: Literal["record_decision"]


class OutcomeRecord(Outcome):
    op: Literal["record_outcome"]


class Batch(Request):
    records: Annotated[list[DecisionRecord | OutcomeRecord], Field(min_length=1, max_length=MAX_BATCH)]

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Each record goes through its own schema, so that an error speaks of that operation alone."""
        if isinstance(data, dict) and isinstance(records := data.get("records"), list):
            if len(records) > MAX_BATCH:
                raise TooLarge(f"records has more than {MAX_BATCH:,} items.", field="records")
            data = data | {"records": [_record(record, number) for number, record in enumerate(records)]}
        return super().parse(data)


def _record(data: Any, number: int) -> DecisionRecord | OutcomeRecord:
    try:
        if not isinstance(data, dict):
            raise Invalid("A record must be a JSON object.")
        op = str(data.get("op")).lower()
        if op not in ("record_decision", "record_outcome"):
            raise Invalid(f"op must be record_decision or record_outcome, not {quoted(data.get('op'))}.", field="op")
        return (DecisionRecord if op == "record_decision" else OutcomeRecord).parse(data | {"op": op})
    except Problem as problem:
        raise problem.within(f"records[{number}]") from None
