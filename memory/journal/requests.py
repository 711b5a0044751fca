"""What agents send. Every door checks its input with these."""

from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from memory import words
from memory.errors import Invalid, Problem, quoted
from memory.inputs import fields, strict_json
from memory.inputs.other_names import Lenient
from memory.inputs.schema import Request, Verbatim
from memory.journal.backtest_runs import OfARun
from memory.journal.checks import Conditions, Filters, Snapshot
from memory.journal.field_names import PRICE_IN_CONTEXT, SIZE, STOP, TARGET

MAX_BATCH = 5000
MAX_LIST = 1000

# The server makes ids with these, from a venue's own.
RESERVED_PREFIXES = ("fill:", "transfer:")

Sources = Annotated[
    list[fields.LowerLabel], Field(max_length=20, description=f"Evidence of origin: {', '.join(words.Source.values)}.")
]
_Names = Annotated[list[fields.Label], Field(max_length=MAX_LIST)]


def check_own_id(trade_id: str) -> None:
    if trade_id.startswith(RESERVED_PREFIXES):
        raise Invalid(f"trade_id must not start with {' or '.join(RESERVED_PREFIXES)}", field="trade_id")


class MarketContext(Verbatim):
    """The market at the time of the decision. Any other keys are welcome, and it is kept whole.

    Recall also matches on regime, volatility (low, normal, high), trend (up, down) and a description in words.
    """

    price: fields.Positive = Field(description="The entry price.")
    session: fields.Label | None = Field(
        None, description="asian, london, newyork or your own. Required unless the caller brings a trade_id."
    )
    atr: fields.NotNegative | None = Field(None, description="The daily average true range.")
    indicators: dict[str, Any] | None = None
    news_sentiment: fields.Number | None = None

    def whole(self) -> str:
        """As it was sent, except that our own numbers are numbers even if they came as strings."""
        numbers = ("price", "atr", "news_sentiment")
        spelt = {name: getattr(self, name) for name in numbers if isinstance(self.sent.get(name), str)}
        return strict_json.dumps(self.sent | spelt)


class Decision(OfARun):
    other_names = (STOP, TARGET, SIZE, PRICE_IN_CONTEXT)

    trade_id: fields.TradeId | None = Field(None, description="Your own id. Without one the server makes it.")
    timestamp: fields.ReportedMoment | None = Field(None, description="Default: now. Without a zone it is UTC.")
    symbol: fields.Symbol
    direction: fields.Direction = Field(description="Any letter case; buy and sell are taken too.")
    lot_size: fields.Positive | None = Field(None, description="Required unless the caller brings a trade_id.")
    strategy: fields.Label
    confidence: fields.Fraction = Field(description="The chance that it wins, from 0 to 1.")
    reasoning: fields.FilledText = Field(description="Why, in full. It cannot be changed later.")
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
    sources: Sources = []
    frameworks: _Names = Field([], description="The names of the saved methodologies that it follows.")
    recall_ids: _Names = Field([], description="The recalls that it used. Their methodologies become its Frameworks.")
    conditions: Conditions | None = None
    filters: Filters | None = None

    def check_complete(self) -> None:
        check_own_id(self.trade_id or "")
        needed = {"lot_size": self.lot_size, "market_context.session": self.market_context.session}
        for name, value in needed.items():
            if value is None and self.trade_id is None:
                raise Invalid(f"{name} is required, unless you send a trade_id.", field=name, code="required")


class Preview(Decision):
    """A decision that waits for a person's yes, and the order that it would send."""

    tool: fields.Label = Field(description="The name of the tool that would place the order.")
    session_id: fields.Id = Field(description="Any id of this conversation.")
    params: dict[str, Any] = Field({}, description="The arguments that the tool would get.")


class Confirmation(Request):
    preview_id: fields.Label
    tool: fields.Label
    session_id: fields.Id
    symbol: fields.Symbol
    direction: fields.Direction
    params: dict[str, Any] = {}
    lot_size: fields.Positive | None = Field(None, description="If sent, it must be the preview's too.")


def _no_side(value: Any) -> Any:
    """How a program says that there was no signal."""
    return None if isinstance(value, str) and value.strip().lower() in ("", "none", "flat", "neutral") else value


def _either_name(schema: dict[str, Any]) -> None:
    schema["required"].remove("decision_type")
    schema["anyOf"] = [{"required": [name]} for name in ("decision_type", "decision")]


def _or(*names: str) -> Any:
    return Field(None, validation_alias=AliasChoices(*names), description=f"Also read from {names[1]}.")


class Event(Verbatim):
    """What an agent saw and decided, whether or not it traded. Any other keys are welcome, and it is kept whole."""

    model_config = ConfigDict(json_schema_extra=_either_name)

    decision_type: fields.DecisionType = Field(
        validation_alias=AliasChoices("decision_type", "decision"), description="Also read from decision."
    )
    event_id: fields.TradeId | None = Field(None, description="Your own id, which makes a retry safe.")
    timestamp: fields.ReportedMoment | None = _or("timestamp", "ts")
    agent_id: fields.Label | None = Field(None, description="Default: the token's agent, which is recorded too.")
    model_version: fields.Label | None = None
    strategy: fields.Label | None = None
    symbol: fields.Symbol | None = None
    mode: fields.Mode = words.Mode.LIVE
    trade_id: fields.TradeId | None = Field(None, description="The trade on whose page it belongs.")
    signal_triggered: bool | None = None
    direction: Annotated[fields.Direction | None, BeforeValidator(_no_side)] = _or("direction", "signal_direction")
    conditions: Conditions | None = _or("conditions", "conditions_json")
    filters: Filters | None = _or("filters", "filters_json")
    indicators: Snapshot | None = _or("indicators", "indicators_json")


class Annotation(Lenient):
    """What is added to a trade with hindsight."""

    other_names = (STOP,)

    trade_id: fields.TradeId
    strategy: fields.Label | None = None
    stop: fields.Positive | None = Field(None, description="The initial stop, which gives the trade an R.")
    tags: Annotated[list[fields.Label], Field(max_length=100, description="Added to those that it has.")] = []
    remove_tags: Annotated[list[fields.Label], Field(max_length=100)] = []
    reasoning: fields.FilledText | None = None


class Outcome(Request):
    trade_id: fields.TradeId
    exit_price: fields.NotNegative
    pnl: fields.Number = Field(description="Net of fees and funding, in the account's currency.")
    pnl_r: fields.Number | None = Field(None, description="Default: worked out from the decision's stop.")
    exit_timestamp: fields.ReportedMoment | None = None
    hold_duration: fields.NotNegative | None = Field(None, description="Minutes.")
    fees: fields.Number | None = Field(None, description="Paid. A rebate is negative.")
    funding: fields.Number | None = Field(None, description="Paid. Funding received is negative.")
    slippage: fields.Number | None = None
    execution_quality: fields.Fraction | None = None
    max_adverse_excursion: fields.Number | None = None
    exit_reasoning: fields.Text = ""
    lessons: fields.Text = ""


class Remembrance(OfARun):
    """A closed trade, told in one piece."""

    other_names = (STOP, SIZE)

    symbol: fields.Symbol
    direction: fields.Direction
    strategy_name: fields.Label
    market_context: fields.Text = Field(description="The market at entry, in words: session, volatility, trend, setup.")
    entry_price: fields.Positive
    exit_price: fields.NotNegative
    pnl: fields.Number = Field(description="Net of fees and funding, in the account's currency.")
    pnl_r: fields.Number | None = Field(None, description="In multiples of the initial risk. Default: from stop.")
    context_regime: fields.Text | None = Field(None, description="Such as trending_up, trending_down or ranging.")
    context_atr_d1: fields.NotNegative | None = Field(None, description="The daily average true range.")
    confidence: fields.Fraction | None = Field(None, description="As it was at entry, from 0 to 1.")
    reflection: fields.Text = Field("", description="What was expected, what happened, and the lesson.")
    max_adverse_excursion: fields.Number | None = None
    trade_id: fields.TradeId | None = Field(
        None, description="Your own id, which makes a retry safe. That of a recorded decision closes it."
    )
    timestamp: fields.ReportedMoment | None = Field(None, description="When it closed. Default: now.")
    entry_timestamp: fields.ReportedMoment | None = Field(None, description="Without it there is no hold and no score.")
    exit_timestamp: fields.ReportedMoment | None = None
    lot_size: fields.NotNegative | None = None
    stop: fields.NotNegative | None = Field(None, description="The initial stop.")
    session: fields.Label | None = Field(None, description="Default: the one that market_context names.")
    market: fields.Market | None = None
    mode: fields.Mode = Field(words.Mode.LIVE, description="Keep paper trades out of live memory.")
    sources: Sources = []
    recall_ids: _Names = []


class DecisionRecord(Decision):
    op: Literal["record_decision"]


class OutcomeRecord(Outcome):
    op: Literal["record_outcome"]


class EventRecord(Event):
    op: Literal["record_event"]


class RemembranceRecord(Remembrance):
    op: Literal["remember"]


Record = DecisionRecord | OutcomeRecord | EventRecord | RemembranceRecord
_RECORDS: dict[str, type[Record]] = {
    "record_decision": DecisionRecord,
    "record_outcome": OutcomeRecord,
    "record_event": EventRecord,
    "remember": RemembranceRecord,
}


class Batch(Request):
    batches = {"records": MAX_BATCH}

    records: Annotated[list[Record], Field(min_length=1, max_length=MAX_BATCH)]

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Each record goes through its own schema, so that an error speaks of that operation alone."""
        if isinstance(data, dict) and isinstance(records := data.get("records"), list):
            cls.refuse_too_many(data)
            checked = [_record(record, number) for number, record in enumerate(records)]
            # The first stands for all, or each would be tried against every schema again.
            return super().parse(data | {"records": checked[:1]}).model_copy(update={"records": checked})
        return super().parse(data)


def _record(data: Any, number: int) -> Record:
    try:
        if not isinstance(data, dict):
            raise Invalid("A record must be a JSON object.")
        op = str(data.get("op")).lower()
        if op not in _RECORDS:
            raise Invalid(f"op must be one of {', '.join(_RECORDS)}, not {quoted(data.get('op'))}.", field="op")
        return _RECORDS[op].parse(data | {"op": op})
    except Problem as problem:
        raise problem.within(f"records[{number}]") from None
