"""What a journal's entries must hold, for reading and for writing."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from memory import sessions
from memory.errors import Invalid, quoted
from memory.inputs import fields
from memory.inputs.schema import Request

SESSIONS = sessions.OF_JOURNALS
RESULTS = {"Win": "win", "Loss": "loss", "BE": "breakeven"}
CONFIRMED, SHADOW = "trades", "shadowTrades"

_FORBIDDEN = {
    **{"entry_price": "entry", "sl_price": "stop", "tp_price": "target", "pnl_r": "r"},
    **{"pd_array": "pd", "fib_alignment": "fib", "reason": "notes"},
}


def _spelt_as(*allowed: str) -> BeforeValidator:
    return BeforeValidator(
        lambda value: next((one for one in allowed if one.lower() == str(value).strip().lower()), value)
    )


def _day(value: Any) -> date:
    try:
        day = date.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError(f"must be a date such as 2026-01-06, not {quoted(value)}") from None
    fields.past_moment(f"{day}T00:00:00+14:00")
    return day


Side = Annotated[Literal["Long", "Short"], _spelt_as("Long", "Short")]


class Metadata(Request):
    symbol: fields.Symbol | None = None
    currency: fields.Currency | None = None
    risk_per_r: fields.Positive | None = Field(None, alias="riskPerR")
    starting_balance: fields.NotNegative | None = Field(None, alias="startingBalance")
    is_dummy: bool = Field(False, alias="isDummy")


class _Entry(Request):
    id: fields.VenueId
    date: Annotated[date, BeforeValidator(_day)]
    timestamp: fields.PastMoment | None = None
    symbol: fields.Symbol | None = None
    r: fields.Number
    confidence: Annotated[Literal["High", "Medium", "Low"], _spelt_as("High", "Medium", "Low")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _canonical_names(cls, data: Any) -> Any:
        for name in sorted(_FORBIDDEN.keys() & data.keys()) if isinstance(data, dict) else ():
            canonical = "note" if name == "reason" and "note" in cls.model_fields else _FORBIDDEN[name]
            raise ValueError(f"has {name}, which the schema forbids: the canonical name is {canonical}")
        return data


class Confirmed(_Entry):
    strategy: fields.Label
    direction: Side
    session: Annotated[Literal["Asia", "London", "NY AM", "London Close", "NY PM"], _spelt_as(*SESSIONS)]
    entry: fields.Positive
    stop: fields.Positive
    target: fields.Positive
    fib: Any
    pd: Any
    outcome: Annotated[Literal["Win", "Loss", "BE"], _spelt_as(*RESULTS)]
    notes: fields.Text


class Shadow(_Entry):
    type: fields.Label
    note: fields.Text
    strategy: fields.Label | None = None
    direction: Side | None = None
    session: fields.Label | None = None
    entry: fields.Positive | None = None
    stop: fields.Positive | None = None
    target: fields.Positive | None = None


def checked_file(given: Any, key: str) -> tuple[Metadata, list[Confirmed | Shadow]]:
    if not isinstance(given, dict) or not isinstance(given.get(key), list):
        raise Invalid(f"it must be a JSON object with a list under {key}")
    place = "metadata"
    try:
        metadata, entries = Metadata.parse(given.get("metadata", {})), []
        for number, entry in enumerate(given[key]):
            place = f"{key}[{number}]"
            entries.append((Confirmed if key == CONFIRMED else Shadow).parse(entry))
    except Invalid as problem:
        raise Invalid(
            f"{place}: {problem.message.rstrip('.').replace('The input', 'it')}", field=problem.field
        ) from None
    if metadata.is_dummy or any(given_entry.get("isDummy") is True for given_entry in [given, *given[key]]):
        raise Invalid("it is marked isDummy, and sample trades do not belong in a real record", field="isDummy")
    return metadata, entries
